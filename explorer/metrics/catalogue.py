"""The catalogue: every measure by name, the built-in ones and users' own."""

import copyreg
import difflib
import re
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from types import ModuleType

import numpy as np

from explorer._options import Choice, Options, checked
from explorer.errors import InputError
from explorer.metrics.maps.on_arrays import GREY, UserFunction, _UserGather
from explorer.metrics.measure import Evidence, Measure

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
"""The kinds of data. Each has `options`, `pair` and `entries` in its folder here."""
DEFAULT_FAMILY = "map"
"""That of a protocol that names none, and of users' own measures."""

_OWN: dict[str, Measure] = {}
# Result tables use these as column names.
_RESERVED = {"dataset", "method", "image", "group", "label", "name", "n", "failed", "signature", "area"}


def folder_of(family: str) -> str:
    """The name of a family's folder or file in each layer."""
    return {"map": "maps"}.get(family, family)


def _part(family: str, name: str) -> ModuleType:
    """One of a family's modules, which are imported only when it is used."""
    family = checked("family", family, Choice(*FAMILIES))
    return import_module(f"explorer.metrics.{folder_of(family)}.{name}")


def default_options(family: str) -> Options:
    return _part(family, "options").DEFAULTS


@cache
def _built_in(family: str) -> dict[str, Measure]:
    return {entry.name: entry for entry in _part(family, "entries").MEASURES}


def _entries(family: str) -> dict[str, Measure]:
    return _built_in(family) | _OWN if _OWN and family == DEFAULT_FAMILY else _built_in(family)


@cache
def measure_options(family: str) -> frozenset[str]:
    """The options that belong to particular measures. The family's others apply whatever is measured."""
    return frozenset(name for entry in _built_in(family).values() for name in entry._options)


def _pickled(measure: Measure) -> str | tuple[object, ...]:
    """A built-in entry goes to another process by name, as its steps are closures."""
    for family in FAMILIES if measure.builtin else ():
        if _built_in(family).get(measure.name) is measure:
            return get_measure, (measure.name, family)
    return measure.__reduce_ex__(2)


copyreg.pickle(Measure, _pickled)  # type: ignore[arg-type]


def measures(family: str | None = None) -> tuple[Measure, ...]:
    """List the catalogue.

    Parameters
    ----------
    family : str, optional
        One kind of data: "map", "labels", "parcels", "ridges", "edges", "instances", "boxes", "referring" or
        "classes". Without it each name is listed once, though one such as `dice` serves several families.

    Returns
    -------
    tuple of Measure

    Examples
    --------
    >>> from explorer import metrics
    >>> [each.name for each in metrics.measures("edges")]
    ['ods', 'ois', 'edge_ap']
    """
    found: dict[str, Measure] = {}
    for each in [family] if family else FAMILIES:
        found |= {name: entry for name, entry in _entries(each).items() if name not in found}
    return tuple(found.values())


def get_measure(name: str, family: str | None = None) -> Measure:
    """Look up one entry of the catalogue.

    Parameters
    ----------
    name : str
        The measure's name, such as "s_measure".
    family : str, optional
        The kind of data, as in `measures`. By default, the first that has the name.

    Returns
    -------
    Measure

    Examples
    --------
    >>> from explorer import metrics
    >>> hd95 = metrics.get_measure("hd95", "labels")
    >>> hd95.label, hd95.higher_is_better
    ('HD95', False)
    """
    for each in [family] if family else FAMILIES:
        if name in (entries := _entries(each)):
            return entries[name]
    if family and (homes := [noun for each, noun in FAMILIES.items() if name in _entries(each)]):
        reason = getattr(_part(family, "entries"), "REFUSED", {}).get(name)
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
    """Add your own measure of grey maps to the catalogue, for use wherever a name goes.

    Parameters
    ----------
    name : str
        Letters, digits and underscores. Registering a name again replaces your earlier function.
    function : callable
        ``function(pred, gt) -> float``. It receives the map as the protocol prepared it (float64 in [0, 1])
        and a boolean ground truth, and may return NaN for "undefined".
    higher_is_better : bool, default True
        Its direction, for ranks and studies.
    label : str, optional
        How tables head it. By default, its name.

    Returns
    -------
    Measure

    Examples
    --------
    >>> from explorer import metrics
    >>> def worst_error(pred, gt):
    ...     return abs(pred - gt).max()
    >>> worst = metrics.register_measure("worst_error", worst_error, higher_is_better=False)
    >>> worst([[0.75, 0.5]], [[1, 0]])
    0.5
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
        kind=GREY,
        builtin=False,
        _evidence=Evidence(f"user:{name}", _UserGather(name, function)),
    )


def measure_names(chosen: str | Iterable[MeasureLike], family: str = DEFAULT_FAMILY) -> tuple[str, ...]:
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
