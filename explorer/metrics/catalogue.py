"""The catalogue: every measure by name, the built-in ones and users' own."""

import copyreg
import difflib
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType
from typing import Any, get_args

from explorer._moved import moved_names
from explorer._options import Choice, Options, checked
from explorer.errors import InputError
from explorer.metrics.measure import Measure
from explorer.metrics.own.function import Missing, Takes, UserFunction, UserMeasure, require_callable
from explorer.metrics.own.naming import on_grid

__getattr__ = moved_names(__name__)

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
"""That of a protocol that names none."""

_OWN: dict[str, tuple[UserMeasure, ...]] = {}
"""By registered name, a measure for each point of its grid of parameters."""
# Result tables use these as column names.
_RESERVED = {"dataset", "method", "image", "group", "label", "name", "n", "failed", "signature", "area"}
# Programs may have registered these before they were built in, so a user's measure takes their place.
_REPLACEABLE = {"boundary_f", "betti_error"}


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


@lru_cache(4096)
def own_entries(own: UserMeasure, family: str) -> dict[str, Measure]:
    """None, in a family that takes no users' measures or cannot give this one what it takes."""
    build = getattr(_part(family, "entries"), "own_entries", lambda _: ())
    return {entry.name: entry for entry in build(own)}


def takes_own(family: str) -> bool:
    return hasattr(_part(family, "entries"), "own_entries")


def taken_by(entry: Measure, keywords: Mapping[str, Any], family: str) -> Takes:
    """What a built-in function must be given in a family, once a user has fixed some of its keywords."""
    return _part(family, "entries").taken_by(entry, keywords) if takes_own(family) else "map"


def _entries(family: str) -> dict[str, Measure]:
    found = dict(_built_in(family))
    for grid in list(_OWN.values()):
        for own in grid:
            found |= own_entries(own, family)
    return found


class BoundName(str):
    """A name that holds its entry, so that a protocol keeps its function when another gets that name."""

    entry: Measure

    @classmethod
    def of(cls, entry: Measure) -> "BoundName":
        name = cls(entry.name)
        name.entry = entry
        return name

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (self.entry.name,)


def find_measure(name: str, family: str) -> Measure | None:
    """`get_measure`, without loading plugins or refusing."""
    if isinstance(name, BoundName):
        return name.entry
    listed = _entries(family) if _OWN else _built_in(family)  # `_entries` copies, and every pair comes here.
    return listed.get(name) or getattr(_part(family, "entries"), "UNLISTED", {}).get(name)


def load_installed_plugins() -> None:
    import_module("explorer.metrics.own.plugins").load_installed()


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
    load_installed_plugins()
    found: dict[str, Measure] = {}
    for each in [family] if family else FAMILIES:
        for name, entry in _entries(each).items():
            if family or not _is_borrowed(name, each):
                found.setdefault(name, entry)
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
        if (family or not _is_borrowed(name, each)) and (entry := find_measure(name, each)):
            return entry
    known = [entry.name for entry in measures(family)]  # This loads the installed plugins.
    if entry := next(filter(None, (find_measure(name, each) for each in ([family] if family else FAMILIES))), None):
        return entry
    if family and (homes := [noun for each, noun in FAMILIES.items() if name in _entries(each)]):
        reason = getattr(_part(family, "entries"), "REFUSED", {}).get(name)
        raise InputError(
            f"{name} does not score {FAMILIES[family]}: {reason or f'it is a measure of {homes[0]}'}. Choose another "
            f"--protocol, or one of: {', '.join(list(_entries(family))[:24])}."
        )
    close = [each for each in known if each.endswith("_ap")] if name == "ap" else []
    close = close or difflib.get_close_matches(str(name).lower(), known, n=3)
    hint = f"Did you mean {' or '.join(close)}? " if close else ""
    raise InputError(
        f"There is no measure named {name!r}. {hint}`seg-explorer measures` lists them all, and --plugin adds yours."
    )


def register_measure(
    name: str,
    function: UserFunction,
    *,
    higher_is_better: bool = True,
    label: str | None = None,
    takes: Takes = "map",
    parameters: Mapping[str, Any] | None = None,
    version: str | int | None = None,
    loss_map: UserFunction | None = None,
) -> Any:
    """Add your own measure to the catalogue, for use wherever a name goes.

    Parameters
    ----------
    name : str
        Letters, digits and underscores. Registering a name again replaces your earlier function.
    function : callable
        ``function(pred, gt) -> float``, which may return NaN for "undefined". If it has an argument named
        ``photo`` it receives the image (8-bit RGB, or a volume's scan), and if it has one named ``spacing``, a
        pixel's size along each axis.
    higher_is_better : bool, default True
        Its direction, for ranks and studies.
    label : str, optional
        How tables head it. By default, its name.
    takes : {"map", "mask", "labels"}, default "map"
        What the function receives.

        - "map": the prediction as the protocol prepared it (float64 in [0, 1]), and a boolean ground truth.
        - "mask": two boolean masks, the prediction cut at the protocol's threshold. This also gives
          ``max_<name>`` (``min_<name>`` if lower is better), ``mean_<name>`` and ``adaptive_<name>``.
        - "labels": two whole label maps or volumes.

        On label maps and volumes, the first two are called for each class that either side holds.
    parameters : mapping, optional
        Keywords for the function. Lists of values make a grid, with a measure for each combination, named as in
        ``near_sigma=2``. `name` then stands for all of them.
    version : str or int, optional
        With one, its values are cached. Change it whenever the function changes.
    loss_map : callable, optional
        Called like `function`, it returns each pixel's share of the score that is lost, for `metrics.loss_map`.

    Returns
    -------
    Measure
        For a grid, a tuple of them.

    Examples
    --------
    >>> from explorer import metrics
    >>> def worst_error(pred, gt):
    ...     return abs(pred - gt).max()
    >>> worst = metrics.register_measure("worst_error", worst_error, higher_is_better=False)
    >>> worst([[0.75, 0.5]], [[1, 0]])
    0.5
    >>> def near(pred, gt, within):
    ...     return (abs(pred - gt) <= within).mean()
    >>> [each.name for each in metrics.register_measure("near", near, parameters={"within": [0.1, 0.5]})]
    ['near_within=0.1', 'near_within=0.5']
    """
    require_a_name(name, function)
    if not isinstance(parameters, Mapping | None) or not (loss_map is None or callable(loss_map)):
        raise InputError('parameters must be a dict, such as {"sigma": [1, 2]}, and loss_map a function.')
    takes = checked("takes", takes, Choice(*get_args(Takes)))
    stamp = None if version is None else str(version)
    own = UserMeasure(name, function, takes, bool(higher_is_better), label or "", version=stamp, loss_map=loss_map)
    grid = add_own(name, on_grid(replace(own, is_declared=True), parameters or {}))
    entries = tuple(get_measure(each.name) for each in grid)
    return entries[0] if grid[0].name == name else entries


def require_a_name(name: object, function: object) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z]\w*", name) or not callable(function):
        raise InputError('Pass a name of letters, digits and _, then a function: register_measure("mine", f).')


def add_own(name: str, grid: tuple[UserMeasure, ...]) -> tuple[UserMeasure, ...]:
    for own in grid:
        require_callable(own)
    for each in {name, *own_entries(grid[0], DEFAULT_FAMILY)} - _REPLACEABLE:
        if each in _RESERVED or is_built_in(each):
            raise InputError(f"The name {each!r} is taken by a built-in measure or a column. Choose another.")
    _OWN.pop(name, None)  # The latest comes last, and so wins if two give the same name.
    _OWN[name] = grid
    return grid


def registered() -> Mapping[str, tuple[UserMeasure, ...]]:
    return _OWN


def _is_borrowed(name: str, family: str) -> bool:
    return name in getattr(_part(family, "entries"), "BORROWED", ())


def is_built_in(name: str) -> bool:
    return any(name in _built_in(family) for family in FAMILIES)


def described(entry: Measure) -> list[Any]:
    """What a saved file keeps of a user's measure: the arguments of `stored_measure` after the name."""
    own = entry._own
    return [entry.label, entry.higher_is_better, *([own.takes, own.name, "spacing" in own.arguments] if own else [])]


def stored_measure(
    name: str,
    label: str,
    higher_is_better: bool,
    takes: Takes = "map",
    base: str = "",
    takes_spacing: bool = False,
    *,
    family: str = DEFAULT_FAMILY,
) -> Measure:
    """A user's measure as a saved file knows it: its values are there, its function is not.

    `base` is the mask measure of which it is the max, min, mean or adaptive form.
    """
    own = UserMeasure(str(base or name), Missing(name, bool(takes_spacing)), takes, bool(higher_is_better))
    return replace(own_entries(own, family)[name], label=str(label))
