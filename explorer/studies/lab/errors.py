"""The kinds of error that a response study can make, and their tuning to equal pixel counts."""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from explorer._options import Number, checked
from explorer.data.notes import listed
from explorer.errors import InputError
from explorer.metrics.core import arrays
from explorer.studies.lab.choosing import chosen_from, require_no_greys
from explorer.studies.own import register, registered
from explorer.synthetic import errors
from explorer.synthetic.errors import Shape

LENGTH, SHARE, OWN = "length", "share of the object", "severity"
MISSED, EXTRA, BOTH = "missed", "extra", "missed and extra"
_LENGTHS, _SHARES = (1.0, 2.0, 4.0, 8.0, 16.0), (0.025, 0.05, 0.1, 0.2, 0.4)
_DOUBLINGS, _HALVINGS = 3, 4

OwnError = Callable[[np.ndarray, float, np.random.Generator], Any]
Errors = str | OwnError | Iterable[str | OwnError | Mapping[str, OwnError]] | Mapping[str, OwnError]
Severities = Sequence[float] | Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Error:
    """`wrong` says which pixels it gets wrong, which decides the errors that it is set beside at equal counts."""

    spoil: Callable[[Shape, float, np.random.Generator], np.ndarray]
    unit: str
    severities: tuple[float, ...]
    wrong: str | None
    is_grey: bool = False


ERRORS = {
    "dilate": Error(errors.dilate, LENGTH, _LENGTHS, EXTRA),
    "erode": Error(errors.erode, LENGTH, _LENGTHS, MISSED),
    "shift": Error(errors.shift, LENGTH, _LENGTHS, BOTH),
    "jitter": Error(errors.jitter, LENGTH, _LENGTHS, BOTH),
    "simplify": Error(errors.simplify, LENGTH, _LENGTHS, None),  # On a slender object, few corners miss too little.
    "holes": Error(errors.holes, SHARE, _SHARES, MISSED),
    "specks": Error(errors.specks, SHARE, _SHARES, MISSED),
    "cut": Error(errors.cut, LENGTH, _LENGTHS, MISSED),
    "miss": Error(errors.miss, SHARE, _SHARES, MISSED),
    "false_object": Error(errors.false_object, SHARE, _SHARES, EXTRA),
    "blur": Error(errors.blur, LENGTH, _LENGTHS, None, is_grey=True),
    "noise": Error(errors.noise, "standard deviation", _SHARES, None, is_grey=True),
    "fade": Error(errors.fade, "share of the contrast", (0.05, 0.1, 0.2, 0.4, 0.8), None, is_grey=True),
}
_MEANINGS = {
    "dilate": "The object grows by a disc.",
    "erode": "The object shrinks by a disc.",
    "shift": "The object moves in a random direction.",
    "jitter": "The outline moves in and out at random.",
    "simplify": "Each outline becomes a Douglas–Peucker polygon; in a volume, slice by slice.",
    "holes": "Five round holes are cut out of the object.",
    "specks": "Single pixels of the object are dropped at random.",
    "cut": "A straight cut severs the largest object where it is thinnest.",
    "miss": "The smallest objects are dropped first. One that is too large to go whole loses an end.",
    "false_object": "A round object is added, away from the true one.",
    "blur": "The mask is blurred by a Gaussian of that σ.",
    "noise": "Gaussian noise is added to the mask.",
    "fade": "The mask loses that share of its contrast.",
}


def meaning_of(error: str) -> str:
    return _MEANINGS.get(error, "An error of the study's author.")


def register_error(name: str, function: OwnError, *, severities: Sequence[float] = _LENGTHS) -> None:
    """Add your own kind of error, for use by name. From a plugin, that brings it to the commands and the app.

    Parameters
    ----------
    name : str
        Registering a name again replaces your earlier function.
    function : callable
        ``function(gt, severity, rng) -> prediction``, from a boolean mask to a mask, or a map in [0, 1].
    severities : list of float, default 1, 2, 4, 8 and 16
        Its usual severities.

    Examples
    --------
    >>> import numpy as np
    >>> import explorer
    >>> explorer.register_error("drop_rows", lambda gt, n, rng: gt & (np.arange(len(gt)) % 16 >= n)[:, None])
    >>> study = explorer.error_response([explorer.synthetic.blob(64)], "recall", "drop_rows", progress=False)
    >>> float(study.summary["score"].iloc[-1])
    0.0
    """
    register("error", name, function, ERRORS, _at(name, _own(name, function), severities))


def known_errors(*, greys: bool) -> dict[str, Error]:
    return _built_in(greys) | registered("error")


def _built_in(greys: bool) -> dict[str, Error]:
    return {name: error for name, error in ERRORS.items() if greys or not error.is_grey}


def chosen_errors(given: Errors | None, severities: Severities | None, *, greys: bool) -> dict[str, Error]:
    require_no_greys(given, ERRORS.keys() - _built_in(greys).keys())
    chosen = chosen_from(given, _built_in(greys), _own, "error", Error)
    if severities is None:
        return chosen
    by_error = severities if isinstance(severities, Mapping) else dict.fromkeys(chosen, severities)
    if unknown := by_error.keys() - chosen.keys():
        raise InputError(f"There are severities for {listed(unknown)}, but the errors are {listed(chosen, 15)}.")
    return chosen | {name: _at(name, chosen[name], values) for name, values in by_error.items()}


def _at(name: str, error: Error, severities: Any) -> Error:
    limit = Number(0, 1 if error.unit.startswith("share") else 1000)
    values = {checked(f"A severity of {name}", each, limit) for each in np.atleast_1d(severities).tolist()} - {0}
    if not values:
        raise InputError(f"{name} has no severity above 0. Give some, such as {list(error.severities)}.")
    return replace(error, severities=tuple(sorted(values)))


def _own(name: str, function: OwnError) -> Error:
    def spoil(shape: Shape, severity: float, random: np.random.Generator) -> np.ndarray:
        whole = int(severity) if severity.is_integer() else severity  # So that it can count pixels.
        made = function(shape.mask.copy(), whole, random)
        try:
            pred = arrays.as_array(made, "prediction")
            arrays.require_same_shape(pred.shape, shape.mask.shape)
            if pred.dtype == np.bool_ or np.isin(pred, (0, 1)).all():
                return arrays.as_mask(pred, "prediction")
            return arrays.as_levels(pred)
        except InputError as error:
            raise InputError(f"Your error {name!r} returned what cannot be scored. {error}") from error

    return Error(spoil, OWN, _LENGTHS, None)


def with_sides(chosen: Mapping[str, Error], shape: Shape, seed: int) -> dict[str, Error]:
    """A user's error is tried on one shape, to see which pixels it gets wrong."""
    found = dict(chosen)
    for name, error in chosen.items():
        pred = spoilt(name, error, shape, error.severities[-1], (seed,)) if error.unit == OWN else None
        if pred is not None and pred.dtype == np.bool_:
            sides = bool((shape.mask & ~pred).any()), bool((pred & ~shape.mask).any())
            found[name] = replace(error, wrong={(True, True): BOTH, (True, False): MISSED}.get(sides, EXTRA))
    return found


def spoilt(name: str, error: Error, shape: Shape, severity: float, seed: tuple[int, ...]) -> np.ndarray:
    """The draws hang on the name, so choosing other errors beside it changes nothing."""
    return error.spoil(shape, severity, np.random.default_rng([*seed, zlib.crc32(name.encode())]))


def tuned(
    name: str, error: Error, shape: Shape, share: float, seed: tuple[int, ...], void: np.ndarray | None
) -> np.ndarray | None:
    """The error with exactly a share of the object's area missed, extra or both. None if it cannot get that far."""
    count, mask = shape.count(share), shape.mask
    background = ~mask if void is None else ~(mask | void)
    sides = {MISSED: [mask], EXTRA: [background], BOTH: [mask, background]}[error.wrong or ""]

    def wrong_at(severity: float) -> np.ndarray:
        return spoilt(name, error, shape, severity, seed).astype(bool) != mask

    def surplus(wrong: np.ndarray) -> int:
        return min(int(np.count_nonzero(wrong & side)) for side in sides) - count

    further = [error.severities[-1] * 2**step for step in range(1, _DOUBLINGS + 1)] if error.unit == LENGTH else []
    low, too_few = 0.0, np.zeros_like(mask)
    for high in [share, 2 * share] if error.unit == SHARE else [*error.severities, *further]:
        if surplus(enough := wrong_at(high)) >= 0:
            break
        low, too_few = high, enough
    else:
        return None
    for _ in range(_HALVINGS if error.unit != OWN and surplus(enough) else 0):
        middle = (low + high) / 2
        if surplus(wrong := wrong_at(middle)) >= 0:
            high, enough = middle, wrong
        else:
            low, too_few = middle, wrong
    pred = mask.copy()
    for side in sides:  # What is too much is put right, sparing the pixels that the milder error has too.
        pixels = np.flatnonzero(enough & side)
        pred.flat[pixels[np.argsort(~too_few.flat[pixels], kind="stable")[:count]]] ^= True
    return pred
