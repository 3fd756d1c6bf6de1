"""A protocol: everything that decides a score, as immutable data."""

import difflib
import json
from collections.abc import Iterator, Set
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, Literal, Self

from explorer._files import write_atomically
from explorer._options import Choice, Kind, Spec
from explorer.data.datasets.dataset import Dataset
from explorer.data.formats.decode import PathLike
from explorer.data.formats.encodings import reading_text, text_encoding
from explorer.data.notes import Notice
from explorer.data.reading import Reading
from explorer.errors import InputError
from explorer.metrics import catalogue
from explorer.metrics.catalogue import DEFAULT_FAMILY, FAMILIES
from explorer.metrics.choosing import measure_names
from explorer.metrics.measure import Measure, OptionsT
from explorer.protocols.family import Family, family_named

# Rises only when a definition changes, so that equal signatures mean comparable numbers.
VERSION = "0.1"
FILE_FORMAT, FILE_VERSION = "segmentation-explorer-protocol", 1
_PARTS = ("reading", "conventions")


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
class Protocol(Generic[OptionsT]):
    """How files are prepared, which measures are taken under which conventions, and how they are averaged.

    Get one from `explorer.get_protocol`.

    Attributes
    ----------
    name, summary, source : str
        Its name, what it does in a sentence, and whose practice it follows.
    measures : tuple of str
        The names of its measures.
    family : str
        The kind of data that it scores.
    stretch : bool
        Whether predictions are stretched from their minimum to their maximum, in a family that offers that.
    average : {"image", "pooled", "group", "score"}
        Over each image, over all pixels pooled, or within and then over each group. Curves are averaged before
        they are reduced; "score" reduces each image's own curve first.
    reading
        The options for reading files.
    conventions
        The options of its family's measures. By default, that family's defaults.
    class_field : int or None
        Which dash-separated field of an image's name is its class, if any.

    Examples
    --------
    >>> import explorer
    >>> protocol = explorer.get_protocol("saliency").override(measures="dice", threshold=0.3)
    >>> protocol.option("threshold")
    0.3
    >>> protocol.signature
    'saliency|stretch:minmax|cut:0.3|empty:zero|mean:image|resize:bilinear|measures:dice|v:0.1'
    """

    name: str
    summary: str = field(compare=False)  # A pickle keeps the words of its release.
    source: str = field(compare=False)
    measures: tuple[str, ...]
    family: str = DEFAULT_FAMILY
    stretch: bool = True
    average: Literal["image", "pooled", "group", "score"] = "image"
    reading: Reading = field(default_factory=Reading)
    conventions: OptionsT = None  # type: ignore[assignment]
    class_field: int | None = None

    def __post_init__(self) -> None:
        if self.conventions is None:
            object.__setattr__(self, "conventions", catalogue.default_options(self.family))

    @property
    def signature(self) -> str:
        """One line that states the protocol and every override that its measures read. `get_protocol` accepts it."""
        return self._with(self._unread_overrides())._settings

    @property
    def options(self) -> dict[str, Any]:
        """The value of every option that `override` takes."""
        return {spec.name: self.option(spec.name) for spec in self._specs()}

    def option(self, name: str) -> Any:
        """Look up one option.

        Parameters
        ----------
        name : str
            A key of `options`.

        Returns
        -------
        object
            Its value.
        """
        return getattr(self._owner(name), name)

    def override(self, **options: object) -> Self:
        """Make a copy with other values for some options.

        Parameters
        ----------
        **options
            Any keys of `options`, with values as Python holds them or as text. None leaves one as it is.

        Returns
        -------
        Protocol
        """
        return self._with({name: value for name, value in options.items() if value is not None})

    def save(self, path: PathLike) -> Path:
        """Write a file that `get_protocol` and ``--protocol`` accept.

        Parameters
        ----------
        path : str or Path
            Its name, which ends in .json.

        Returns
        -------
        Path
            The file written.
        """
        if Path(path).suffix.lower() != ".json":
            raise InputError(f"{path}: a saved protocol is a JSON file. End its name in .json.")
        return write_atomically(path, protocol_json(self) + "\n")

    @property
    def _family(self) -> Family["Protocol", Any, Any]:
        return family_named(self.family)

    @property
    def _settings(self) -> str:
        """The signature with the unread overrides too, for a protocol that is kept and may get other measures."""
        return self._written(in_full=False)

    def _written(self, *, in_full: bool) -> str:
        base, stated, parts = named(self.name), self._stated(), [self.name]
        for spec in self._specs():
            value = self.option(spec.name)
            usual = value == base.option(spec.name) and (spec.name == "measures" or value == spec.default)
            if spec.key and (spec.name in stated or not usual):
                text = spec.kind.write_in_full(value) if in_full else spec.kind.write(value)
                parts.append(f"{spec.key}:{text.replace('%', '%25').replace('|', '%7C')}")
        return "|".join([*parts, f"v:{VERSION}"])

    def _settled(self, dataset: Dataset) -> "Protocol":
        """With whatever only the data can tell filled in. Pairing and reading tell of any guessed encoding."""
        with reading_text(self.reading.encoding):
            return self._family.settle(self, dataset)

    def _unread(self) -> Set[str]:
        """The options of other measures than its own."""
        chosen = filter(None, (catalogue.find_measure(name, self.family) for name in self.measures))
        return catalogue.measure_options(self.family).difference(*(entry._options for entry in chosen))

    def _stated(self) -> set[str]:
        """The options that are signed even at their defaults."""
        specs = self._specs()
        read = {spec.name for spec in specs} - self._unread()
        return {
            spec.name
            for spec in specs
            if (spec.stated(self.conventions, read) if callable(spec.stated) else spec.stated and spec.name in read)
        }

    def _unread_overrides(self) -> dict[str, Any]:
        """The overridden options that no chosen measure reads, each with the value that it had before."""
        base = next((each for each in named_protocols() if each.name == self.name), self)
        if base.conventions is self.conventions:
            return {}
        changed = {name: value for name, value in vars(base.conventions).items() if value != self.option(name)}
        return {name: value for name, value in changed.items() if name in self._unread()}

    def _unread_notices(self) -> list[Notice]:
        """A warning of overrides that change no score. Ask once the measures are final."""
        if not (idle := list(self._unread_overrides())):
            return []
        readers = [entry.name for entry in catalogue.measures(self.family) if entry._options.intersection(idle)]
        text = (
            f"No chosen measure reads {' or '.join(idle)}, so that changes no score and is not in the signature. "
            f"Drop it, or add a measure that reads it, such as {readers[0]}."
        )
        return [Notice(text, warning=True)]

    def _specs(self) -> list[Spec]:
        """Its options, in a signature's order."""
        return [
            *self._family.preparation,
            *self.conventions._specs(),
            Spec("average", "image", Choice(*self._family.averages), "What the mean is over", "mean", True),
            *(spec for spec in Reading._specs() if spec.name in self._family.reads),
            Spec("measures", None, _Measures(self.family), "The measures", "measures", False),
        ]

    def _owner(self, name: str) -> object:
        return next((part for part in (self.conventions, self.reading) if name in part.__dataclass_fields__), self)

    def _with(self, options: dict[str, Any]) -> Self:
        if not options:
            return self
        specs = {spec.name: spec for spec in self._specs()}
        if unknown := options.keys() - specs.keys():
            raise self._unknown(min(unknown), list(specs))

        def of(owner: object) -> dict[str, Any]:
            return {name: specs[name].read(value) for name, value in options.items() if self._owner(name) is owner}

        # Some options name a file, which is read here.
        encoding = specs["encoding"].read(options["encoding"]) if "encoding" in options else self.reading.encoding
        with text_encoding(encoding):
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
        labelled = self._family.labelled
        return [labelled(catalogue.get_measure(name, self.family), self) for name in self.measures]


def named_protocols() -> Iterator[Protocol]:
    """Every built-in protocol. A family is imported only when the search reaches it."""
    for name in FAMILIES:
        yield from family_named(name).protocols


def named(name: str) -> Protocol:
    """A built-in protocol."""
    for protocol in named_protocols():
        if protocol.name == name:
            return protocol
    known = [protocol.name for protocol in named_protocols()]
    hint = "".join(f"Did you mean {each}? " for each in difflib.get_close_matches(name.lower(), known, n=1))
    raise InputError(f"There is no protocol named {name!r}. {hint}Choose from: {', '.join(known)}.")


def protocol_json(protocol: Protocol) -> str:
    return json.dumps({"format": FILE_FORMAT, "version": FILE_VERSION, "signature": protocol._settings}, indent=2)
