"""The catalogue: every measure by name, the built-in ones and users' own."""

import difflib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module

import numpy as np

from explorer.errors import InputError
from explorer.metrics.maps.extra_measures import EXTRA_MEASURES
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.measure import Evidence, Measure

UserFunction = Callable[[np.ndarray, np.ndarray], float]
MeasureLike = str | Measure | UserFunction

FAMILIES = {
    "map": "grey maps and binary masks",
    "labels": "label maps and volumes",
    "parcels": "parcels",
    "ridges": "parcel edge maps",
    "edges": "edge maps",
    "instances": "instance masks",
    "boxes": "detections",
    "referring": "language-guided masks",
    "classes": "image-level classes",
}
"""The kinds of data. Each has its entries in `_<family>_measures` here, and its protocols in `protocols.<family>`."""

_OWN: dict[str, Measure] = {}
# Result tables use these as column names.
_RESERVED = {"dataset", "method", "image", "group", "label", "name", "n", "failed", "signature", "area"}


def folder_of(family: str) -> str:
    """The name of a family's folder or file in each layer."""
    return {"map": "maps"}.get(family, family)


@cache
def _built_in(family: str) -> dict[str, Measure]:
    entries = import_module(f"explorer.metrics.{folder_of(family)}.entries").MEASURES
    return {entry.name: entry for entry in (*entries, *(EXTRA_MEASURES if family == "map" else ()))}


def _entries(family: str) -> dict[str, Measure]:
    if family not in FAMILIES:
        raise InputError(f"family is {family!r}. Use one of: {', '.join(FAMILIES)}.")
    return _built_in(family) | _OWN if family == "map" and _OWN else _built_in(family)


def measures(family: str | None = None) -> tuple[Measure, ...]:
    """The measures of one family of data, or each name once. A name such as `dice` serves several families."""
    found: dict[str, Measure] = {}
    for each in [family] if family else FAMILIES:
        found |= {name: entry for name, entry in _entries(each).items() if name not in found}
    return tuple(found.values())


def get_measure(name: str, family: str | None = None) -> Measure:
    """The catalogue's entry for a name, in one family of data or in the first that has it."""
    for each in [family] if family else FAMILIES:
        if name in (entries := _entries(each)):
            return entries[name]
    if family and (homes := [noun for each, noun in FAMILIES.items() if name in _entries(each)]):
        reason = getattr(import_module(f"explorer.metrics.{folder_of(family)}.entries"), "REFUSED", {}).get(name)
        raise InputError(
            f"{name} does not score {FAMILIES[family]}: {reason or f'it is a measure of {homes[0]}'}. Choose another "
            f"--protocol, or one of: {', '.join(list(_entries(family))[:24])}."
        )
    known = [entry.name for entry in measures(family)]
    close = [each for each in known if each.endswith("_ap")] if name == "ap" else []
    close = close or difflib.get_close_matches(str(name).lower(), known, n=3)
    hint = f"Did you mean {' or '.join(close)}? " if close else ""
    raise InputError(f"There is no measure named {name!r}. {hint}`seg-explorer measures` lists them all.")


def register_measure(
    name: str, function: UserFunction, *, higher_is_better: bool = True, label: str | None = None
) -> Measure:
    """Add your own `function(pred, gt) -> float` to the catalogue, for use wherever a name goes.

    It receives the map as the protocol prepared it (float64 in [0, 1]) and a boolean ground truth,
    and may return NaN for "undefined". Registering a name again replaces your earlier function.
    """
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z]\w*", name) or not callable(function):
        raise InputError('Pass a name of letters, digits and _, then a function: register_measure("mine", f).')
    if name in _RESERVED or any(name in _built_in(family) for family in FAMILIES):
        raise InputError(f"The name {name!r} is taken by a built-in measure or a column. Choose another.")
    _OWN[name] = _own_measure(name, function, label or name, higher_is_better)
    return _OWN[name]


def stored_measure(name: str, label: str, higher_is_better: bool) -> Measure:
    """A user's measure as a saved result knows it: its values are there, its function is not."""

    def gone(*_: np.ndarray) -> float:
        raise InputError(f"A saved result does not hold the function of {name!r}. Register it and score again.")

    return _own_measure(name, gone, str(label), bool(higher_is_better))


def _own_measure(name: str, function: UserFunction, label: str, higher_is_better: bool) -> Measure:
    return Measure(
        name=name,
        label=label,
        meaning=(function.__doc__ or "").strip().partition("\n")[0] or "A measure of your own.",
        higher_is_better=higher_is_better,
        range=(-np.inf, np.inf),
        builtin=False,
        _evidence=Evidence(f"user:{name}", _UserGather(name, function)),
    )


def measure_names(chosen: str | Iterable[MeasureLike], family: str = "map") -> tuple[str, ...]:
    """Checked names from a comma-separated string, or from names, entries and named functions."""
    items = [part.strip() for part in chosen.split(",") if part.strip()] if isinstance(chosen, str) else chosen
    names = tuple(dict.fromkeys(get_measure(_name_of(item), family).name for item in items))
    if not names:
        raise InputError("No measure was chosen. Name at least one, such as s_measure.")
    return names


def _name_of(item: MeasureLike) -> str:
    if isinstance(item, Measure):
        return item.name
    if not callable(item):
        return item
    name = getattr(item, "__name__", "")
    if not name.isidentifier():
        raise InputError('That function has no name. Give it one: explorer.register_measure("mine", function).')
    if getattr(item, "__module__", "").startswith("explorer.metrics"):
        return name
    known = _OWN.get(name)
    return register_measure(name, item, higher_is_better=known is None or known.higher_is_better).name


@dataclass(frozen=True)
class _UserGather:
    name: str
    function: UserFunction

    def __call__(self, pair: MapPair, _: Conventions) -> np.ndarray:
        try:
            result = self.function(pair.values(), pair.truth.mask.copy())
        except Exception as error:
            error.add_note(f"Your measure {self.name!r} raised this, on a GT of {pair.truth.area:,} foreground pixels.")
            raise
        try:
            return np.array([float(result)])
        except (TypeError, ValueError) as error:
            raise InputError(
                f"Your measure {self.name!r} returned {type(result).__name__}. It must return one number."
            ) from error
