"""The properties that a measure may be wanted to have: how a pair is changed, and what the score should then do."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, get_args

import numpy as np
from numpy.random import Generator

from explorer._options import Choice, Number, checked
from explorer.errors import InputError
from explorer.metrics.core import arrays
from explorer.studies.lab.choosing import chosen_from, require_no_greys
from explorer.studies.lab.pairs import Pair
from explorer.studies.own import register, registered

Expectation = Literal["same", "no worse", "different", "defined"]
Change = Callable[[np.ndarray, np.ndarray, Generator], tuple[Any, Any]]
Trials = Iterator[tuple[Pair, Pair]]
"""Pairs before and after a change."""

ROUNDING = 1e-7
_PATCHES, _NUDGED = 4, 5
_PADDING = {2: 40, 3: 8}  # On every side, by the number of axes.


@dataclass(frozen=True)
class Property:
    """A property of your own, for `check_properties`.

    Parameters
    ----------
    name : str
        How tables name it.
    change : callable
        ``function(pred, gt, rng) -> (pred, gt)``. It gets copies: a map in [0, 1] and a boolean GT, or label maps.
    expect : {"same", "no worse", "different", "defined"}, default "same"
        What the score of the changed pair should be.
    tolerance : float, default 1e-7
        The change that counts as none. For scores beyond ±1, it is a share of the score.
    meaning : str, optional
        The words that end "The score should …".

    Examples
    --------
    >>> import explorer
    >>> symmetric = explorer.Property("symmetric", lambda pred, gt, rng: (gt, pred >= 0.5))
    >>> explorer.check_properties(["dice", "recall"], properties=symmetric, progress=False).summary["holds"].tolist()
    [True, False]
    """

    name: str
    change: Change
    expect: Expectation = "same"
    tolerance: float = ROUNDING
    meaning: str = ""

    def __post_init__(self) -> None:
        checked("expect", self.expect, Choice(*get_args(Expectation)))
        checked("tolerance", self.tolerance, Number())
        if not callable(self.change):
            raise InputError("A property needs a name, then a function: Property('mine', change).")

    def _trials(self, pair: Pair, random: Generator) -> Trials:
        made = self.change(pair.values, pair.gt.copy(), random)
        if not isinstance(made, tuple | list) or len(made) != 2:
            raise InputError(f"Your property {self.name!r} must return the changed pair, as (pred, gt).")
        try:
            pred, gt = arrays.as_array(made[0], "prediction"), arrays.as_array(made[1], "ground truth")
            arrays.require_same_shape(pred.shape, gt.shape)
            pred, gt = (pred, gt.astype(pair.gt.dtype)) if pair.holds_labels else (_grey(pred), arrays.as_mask(gt))
        except InputError as error:
            raise InputError(f"Your property {self.name!r} returned what cannot be scored. {error}") from error
        # Nothing says where void pixels have moved to, so they count on both sides.
        before = pair if pair.void is None else replace(pair, void=None, scores={})
        photo = pair.photo if gt.shape == pair.gt.shape else None
        yield before, replace(before, name="Changed", pred=pred, gt=gt, photo=photo, scores={})


def _grey(pred: np.ndarray) -> np.ndarray:
    levels = arrays.as_levels(pred)
    return levels / np.float64(arrays.full_scale(levels))


@dataclass(frozen=True)
class _BuiltIn(Property):
    """Its `change` takes a whole pair, and gives any number of trials."""

    needs_greys: bool = False

    def _trials(self, pair: Pair, random: Generator) -> Trials:
        return self.change(pair, random)  # type: ignore[call-arg, return-value, arg-type, misc]


def _perfect(pair: Pair) -> np.ndarray:
    """The GT, on the prediction's scale."""
    is_eight_bit = pair.pred.dtype == np.uint8 and not pair.holds_labels
    return pair.gt * np.uint8(255) if is_eight_bit else pair.gt.astype(np.result_type(pair.pred, pair.gt))


def _best_at_truth(pair: Pair, random: Generator) -> Trials:
    truth = pair.with_pred("The GT itself", pair.gt)
    yield pair, truth
    for name, side in {"One pixel missed": pair.gt != 0, "One pixel added": pair.gt == 0}.items():
        if side.any():  # A close rival is the likeliest to win.
            pred, pixel = pair.gt.copy(), random.choice(np.flatnonzero(side))
            pred.flat[pixel] = 0 if pred.flat[pixel] else max(pair.gt.max(), 1)
            yield pair.with_pred(name, pred), truth


def _flip(pair: Pair, _: Generator) -> Trials:
    names = ("Upside down", "Mirrored") if pair.gt.ndim == 2 else [f"Mirrored on axis {axis}" for axis in range(3)]
    for axis, name in enumerate(names):
        yield pair, pair.moved(name, partial(np.flip, axis=axis))
    spacing = (*pair.spacing[1::-1], *pair.spacing[2:])
    yield pair, pair.moved("Transposed", lambda each: each.swapaxes(0, 1), spacing)


def _padding(pair: Pair, _: Generator) -> Trials:
    widths = [(_PADDING[pair.gt.ndim],) * 2] * pair.gt.ndim
    yield pair, pair.moved("Padded", lambda each: np.pad(each, widths + [(0, 0)] * (each.ndim - len(widths))))


def _resolution(pair: Pair, _: Generator) -> Trials:
    def doubled(each: np.ndarray) -> np.ndarray:
        for axis in range(pair.gt.ndim):
            each = each.repeat(2, axis)
        return each

    before = pair if pair.spacing else replace(pair, spacing=(1.0,) * pair.gt.ndim, scores={})
    yield before, before.moved("Pixels doubled", doubled, [step / 2 for step in before.spacing])


def _fixing_helps(pair: Pair, random: Generator) -> Trials:
    perfect = _perfect(pair)
    wrong = np.flatnonzero(pair.pred != perfect)
    for pixel in random.choice(wrong, _PATCHES) if wrong.size else ():
        reach = np.ceil(np.array(perfect.shape) * random.uniform(0.02, 0.2)).astype(int)
        centre = np.unravel_index(pixel, perfect.shape)
        patch = tuple(np.s_[max(at - far, 0) : at + far] for at, far in zip(centre, reach, strict=True))
        pred = pair.pred.astype(perfect.dtype)
        pred[patch] = perfect[patch]
        yield pair, pair.with_pred("A patch fixed", pred)


def _continuity(pair: Pair, random: Generator) -> Trials:
    perfect = pair.gt * np.uint8(255)
    nudged = perfect.copy()
    nudged.flat[random.choice(perfect.size, min(_NUDGED, perfect.size), replace=False)] ^= 1  # To 1, or to 254.
    yield pair.with_pred("Perfect", perfect), pair.with_pred(f"{_NUDGED} pixels off by 1/255", nudged)


def _sees_position(pair: Pair, random: Generator) -> Trials:
    scored, pred = np.ones(pair.gt.shape, bool) if pair.void is None else ~pair.void, pair.pred.copy()
    for label in np.unique(pair.gt):
        pixels = (pair.gt == label) & scored
        pred[pixels] = random.permutation(pred[pixels])
    after = pair.with_pred("Errors scattered", pred)
    if moved_share(pair, after):
        yield pair, after


def moved_share(before: Pair, after: Pair) -> float:
    """The share of the pixels that changed side or class. Where shapes differ, all did."""
    if before.pred.shape != after.pred.shape:
        return 1.0
    first, second = (each.pred if each.holds_labels else each.values >= 0.5 for each in (before, after))
    return float(np.mean(first != second))


def _defined(pair: Pair, _: Generator) -> Trials:
    empty = np.zeros(pair.gt.shape, pair.gt.dtype)
    masks = {"empty": empty, "full": np.ones_like(empty), "one-pixel": empty.copy()}
    masks["one-pixel"][tuple(side // 3 for side in empty.shape)] = 1
    for gt_name, gt in masks.items():
        for pred_name, pred in masks.items():
            name = f"{pred_name.capitalize()} on {gt_name} GT"
            case = replace(pair, name=name, pred=pred, gt=gt, void=None, scores={})
            yield case, case


def _built_in(name: str, trials: Any, expect: Expectation, meaning: str, **more: Any) -> tuple[str, Property]:
    return name, _BuiltIn(name, trials, expect, meaning=meaning, **more)


PROPERTIES = dict(
    [
        _built_in("best_at_truth", _best_at_truth, "no worse", "be best for the GT itself"),
        _built_in("flip", _flip, "same", "not change when both sides are mirrored or transposed"),
        _built_in("padding", _padding, "same", "not change when both sides get more background"),
        _built_in("resolution", _resolution, "same", "not change when every pixel is doubled along each axis"),
        _built_in("fixing_helps", _fixing_helps, "no worse", "never get worse when a patch is set to the GT"),
        _built_in(
            "continuity",
            _continuity,
            "same",
            "move by at most 0.01 when a few pixels of a perfect map move by 1/255",
            tolerance=0.01,
            needs_greys=True,
        ),
        _built_in("sees_position", _sees_position, "different", "change when the same errors move within their class"),
        _built_in("defined", _defined, "defined", "be a number on empty, full and one-pixel masks"),
    ]
)

Properties = str | Property | Change | Iterable[Any] | Mapping[str, Change | Property]


def register_property(own: Property) -> None:
    """Add your own property, for use by name. From a plugin, that brings it to the commands and the app.

    Parameters
    ----------
    own : Property
        Registering its name again replaces the earlier one.

    Examples
    --------
    >>> import explorer
    >>> explorer.register_property(explorer.Property("inverse", lambda pred, gt, rng: (1 - pred, ~gt)))
    >>> explorer.check_properties(["mae", "dice"], properties="inverse", progress=False).summary["holds"].tolist()
    [True, False]
    """
    if not isinstance(own, Property):
        raise InputError("Pass a Property, as in register_property(explorer.Property('mine', change)).")
    register("property", own.name, own.change, PROPERTIES, own)


def known_properties(*, greys: bool) -> dict[str, Property]:
    return _possible(greys) | registered("property")


def chosen_properties(given: Properties | None, *, greys: bool) -> dict[str, Property]:
    require_no_greys(given, PROPERTIES.keys() - _possible(greys).keys())
    return chosen_from(given, _possible(greys), Property, "property", Property)


def _possible(greys: bool) -> dict[str, Property]:
    return {name: each for name, each in PROPERTIES.items() if greys or not getattr(each, "needs_greys", False)}
