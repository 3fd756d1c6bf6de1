"""A protocol: everything that decides a score, as immutable data."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from explorer._options import Choice, Kind, Spec
from explorer.data.formats.decode import PathLike
from explorer.data.reading import Reading
from explorer.errors import InputError
from explorer.metrics.catalogue import FAMILIES, get_measure, measure_names
from explorer.metrics.maps.options import Conventions
from explorer.metrics.measure import Measure
from explorer.protocols.family import Family, family_named, named_protocols


def names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


@dataclass(frozen=True)
class _Measures(Kind):
    family: str

    @property
    def advice(self) -> str:
        return "Use a list of names, or names with commas between."

    def read(self, value: Any) -> tuple[str, ...]:
        return measure_names(value, self.family)

    def write(self, value: tuple[str, ...]) -> str:
        return ",".join(value)


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """How files are prepared, which measures are taken under which conventions, and how they are averaged.

    Get one from `explorer.get_protocol`.

    Attributes:
        family: The kind of data that it scores.
        stretch: Whether each grey map is stretched from its minimum to its maximum.
        average: Over each "image", over all pixels "pooled", or within and then over each "group".
            Curves are averaged before they are reduced; "score" reduces each image's own curve first.
        conventions: The options of its family's measures.
        class_field: Which dash-separated field of an image's name is its class, if any.
    """

    name: str
    summary: str
    source: str
    measures: tuple[str, ...]
    family: str = "map"
    stretch: bool = True
    average: Literal["image", "pooled", "group", "score"] = "image"
    reading: Reading = field(default_factory=Reading)
    conventions: Any = field(default_factory=Conventions)
    class_field: int | None = None

    @property
    def signature(self) -> str:
        """One line that states the protocol and every override. `get_protocol` accepts it back."""
        from explorer.protocols.signature import write_signature

        return write_signature(self)

    @property
    def options(self) -> dict[str, Any]:
        """The value of every option that `override` takes."""
        return {spec.name: self.option(spec.name) for spec in self._specs()}

    def option(self, name: str) -> Any:
        """The value of one option."""
        return getattr(self._owner(name), name)

    def override(self, **options: Any) -> "Protocol":
        """A copy with other values for some `options`. None leaves one as it is."""
        return self._with({name: value for name, value in options.items() if value is not None})

    def save(self, path: PathLike) -> Path:
        """Write a JSON file that `get_protocol` and `--protocol` accept."""
        from explorer.protocols.signature import save_protocol

        return save_protocol(self, path)

    @property
    def _family(self) -> Family:
        return family_named(self.family)

    def _specs(self) -> list[Spec]:
        """Its options, in a signature's order."""
        stretch = Spec("stretch", True, Choice(minmax=True, none=False), "Stretch each map to 0–1", "stretch", True)
        return [
            *[stretch] * (self.family == "map"),
            *self.conventions._specs(),
            Spec("average", "image", Choice(*self._family.averages), "What the mean is over", "mean", True),
            *(spec for spec in Reading._specs() if spec.name in self._family.reads),
            Spec("measures", None, _Measures(self.family), "The measures", "measures", False),
        ]

    def _owner(self, name: str) -> Any:
        return next((part for part in (self.conventions, self.reading) if name in vars(part)), self)

    def _with(self, options: dict[str, Any]) -> "Protocol":
        if not options:
            return self
        specs = {spec.name: spec for spec in self._specs()}
        if unknown := options.keys() - specs.keys():
            raise self._unknown(min(unknown), list(specs))

        def of(owner: Any) -> dict[str, Any]:
            return {name: specs[name].read(value) for name, value in options.items() if self._owner(name) is owner}

        parts = {name: replace(part, **of(part)) for name, part in vars(self).items() if name in _PARTS}
        return replace(self, **parts, **of(self))

    def _unknown(self, name: str, known: list[str]) -> Exception:
        others = [each.name for each in named_protocols() if name in each.options]
        if not others:
            return TypeError(f"There is no option {name!r}. Those of {self.name} are: {', '.join(known)}.")
        return InputError(
            f"The protocol {self.name} scores {FAMILIES[self.family]}, and has no option {name}. "
            f"Drop it, or choose a --protocol that has it: {', '.join(others[:8])}."
        )

    def _entries(self) -> list[Measure]:
        return [self._family.labelled(get_measure(name, self.family), self) for name in self.measures]


_PARTS = ("reading", "conventions")
