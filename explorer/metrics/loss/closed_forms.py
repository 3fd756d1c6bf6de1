"""How the measures whose formula can be split share their loss among the pixels.

Each form returns a float64 map in proportion to the loss, which is 0 wherever the prediction equals the ground truth.
d is the prediction less the ground truth.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from explorer.metrics.core.compiling import kernel
from explorer.metrics.counts import Counts, pack, ratio
from explorer.metrics.maps import steps
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.maps.scans import COUNT, MEAN, SQUARES
from explorer.metrics.maps.structure import structure_evidence
from explorer.metrics.maps.weighted import weighted_evidence
from explorer.metrics.measure import Measure

Form = Callable[[MapPair, Conventions], np.ndarray]
Costs = Callable[[Counts, Conventions], tuple[np.ndarray | float, np.ndarray | float]]
"""What a formula charges for one false positive and for one false negative, up to a common factor."""
_OfPixel = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""A function of a pixel's value, and of whether it is foreground."""

NEGLIGIBLE = 1e-290
"""A sum of weights below this is taken for none, as dividing by it could overflow."""
_BAND = 32  # Rows at a time, so that the arrays in between stay in the cache.


def _misalignment(counts: Counts, _: Conventions) -> tuple[np.ndarray, np.ndarray]:
    alignment = counts.alignment()
    return 1 - alignment.fp, 1 - alignment.fn


_COSTS: dict[str, Costs] = {
    # 1 − F = (FP + β²·FN) / (β²·(TP + FN) + TP + FP)
    "f": lambda _, options: (1, options.beta_squared),
    "f2": lambda _, options: (1, 4 if options.f2 == "true" else 1),
    "dice": lambda *_: (1, 1),
    "iou": lambda *_: (1, 1),
    "accuracy": lambda *_: (1, 1),
    "precision": lambda *_: (1, 0),
    "specificity": lambda *_: (1, 0),
    "fpr": lambda *_: (1, 0),
    "recall": lambda *_: (0, 1),
    "e": _misalignment,
}
_RATIO_OF_STEP = {steps.CURVES[name]: name for name in _COSTS} | {steps.precision_and_recall: "f"}


def closed_form(measure: Measure) -> Form | None:
    """The measure's form, found from the steps that it is made of. None if it has none."""
    evidence, name = measure._evidence, _RATIO_OF_STEP.get(measure._terms)
    if evidence is steps.STRUCTURE:
        return _structure
    if evidence is steps.WEIGHTED:
        return lambda pair, _: weighted_evidence(pair).error.astype(np.float64)
    if evidence is steps.SOFT:  # MAE and the soft overlaps lose Σ|d| over a denominator.
        return lambda pair, _: absolute_error(pair)
    if measure.name == "miou":  # Each wrong pixel counts once against either class.
        name = "iou"
    if name is None:
        return None
    if evidence is steps.CUT:
        return lambda pair, options: _at_cut(name, pair.cut(options.threshold), pair, options)
    if evidence is steps.ADAPTIVE:
        return lambda pair, options: _at_cut(name, pair.cut("adaptive"), pair, options)
    if evidence is steps.SWEEP:
        return partial(_mean_of_cuts if measure._reduce is steps.average else _at_best_cut, name)
    return None


def absolute_error(pair: MapPair) -> np.ndarray:
    """|d|."""
    return _of_each_pixel(pair, lambda value, true: np.abs(value - true))


def _structure(pair: MapPair, options: Conventions) -> np.ndarray:
    """S has six parts. What each of them lost is spread over its pixels in proportion to d²."""
    evidence = structure_evidence(pair, options)
    if evidence.one_class:
        return absolute_error(pair)
    moments, alpha = pair.moments(evidence.split), evidence.alpha
    # Σd² of each block's background and foreground, whose true values are 0 and 1.
    squared_errors = moments[..., SQUARES] + moments[..., COUNT] * (moments[..., MEAN] - [0, 1]) ** 2
    object_loss = [alpha * term.weight * (1 - term.score) for term in (evidence.background, evidence.foreground)]
    block_loss = [(1 - alpha) * block.weight * (1 - block.score) for block in evidence.blocks]
    rates = _rate(block_loss, squared_errors.sum(axis=1))[:, None] + _rate(object_loss, squared_errors.sum(axis=0))
    loss = np.empty(pair.levels.shape)
    for block, rate in zip(evidence.blocks, rates, strict=True):
        window = np.s_[block.rows.start : block.rows.stop, block.columns.start : block.columns.stop]
        _fill(loss, window, pair, partial(_times_squared_error, *rate))
    return loss


def _rate(lost: list[float], squared_errors: np.ndarray) -> np.ndarray:
    """Each part's loss per unit of d². One that is all but perfect can round to a score just above 1."""
    return np.maximum(lost, 0) / np.maximum(squared_errors, NEGLIGIBLE)


def _times_squared_error(background: float, foreground: float, value: np.ndarray, true: np.ndarray) -> np.ndarray:
    return np.where(true, foreground, background) * (value - true) ** 2


def _at_cut(name: str, cut: float, pair: MapPair, options: Conventions) -> np.ndarray:
    """The wrong pixels at one cut, as the formula weighs them."""
    strict = options.compare == ">"
    [false_positive], [false_negative] = _costs(name, pair.counts(cut, strict=strict), options)

    def cost(value: np.ndarray, true: np.ndarray) -> np.ndarray:
        predicted = value > cut if strict else value >= cut
        wrong = (predicted != true) & (value != true)  # A cut at 0 selects even the pixels that are exactly right.
        return np.where(wrong, np.where(true, false_negative, false_positive), 0.0)

    return _of_each_pixel(pair, cost)


def _at_best_cut(name: str, pair: MapPair, options: Conventions) -> np.ndarray:
    curve = steps.CURVES[name](steps.SWEEP.gather(pair, options), options)
    best = np.nanargmin(curve) if name == "fpr" else np.nanargmax(curve)
    return _at_cut(name, options.sweep[best], pair, options)


def _mean_of_cuts(name: str, pair: MapPair, options: Conventions) -> np.ndarray:
    """The sum of every cut's map. A pixel's share depends only on its class and on how many cuts it passes."""
    cuts, strict = options.sweep, options.compare == ">"
    counts = pair.counts(cuts, strict=strict)
    own, perfect = (
        steps.CURVES[name](pack(each), options) for each in (counts, pair.perfect.counts(cuts, strict=strict))
    )
    lost = np.nan_to_num(np.abs(perfect - own))
    false_positive, false_negative = _costs(name, counts, options)
    per_cost = ratio(lost, false_positive * counts.fp + false_negative * counts.fn)
    # A background pixel is wrong at the cuts that it passes, and a foreground pixel at the others.
    background = np.concatenate([[0], np.cumsum(per_cost * false_positive)])
    foreground = np.concatenate([np.cumsum((per_cost * false_negative)[::-1])[::-1], [0]])

    def share(value: np.ndarray, true: np.ndarray) -> np.ndarray:
        passed = cuts.searchsorted(value, "left" if strict else "right")
        return np.where(true, foreground[passed], background[passed])

    return _of_each_pixel(pair, share)


def _costs(name: str, counts: Counts, options: Conventions) -> tuple[np.ndarray, np.ndarray]:
    """The two costs at each cut. Where they charge for no wrong pixel, as for an empty mask's precision, both are 1."""
    false_positive, false_negative = _COSTS[name](counts, options)
    free = false_positive * counts.fp + false_negative * counts.fn == 0
    return np.where(free, 1.0, false_positive), np.where(free, 1.0, false_negative)


def _of_each_pixel(pair: MapPair, function: _OfPixel) -> np.ndarray:
    loss = np.empty(pair.levels.shape)
    _fill(loss, np.s_[:, :], pair, function)
    return loss


def _fill(loss: np.ndarray, window: tuple[slice, slice], pair: MapPair, function: _OfPixel) -> None:
    """Work a function out on each pixel of a window. An 8-bit map has only 512 cases, so they are looked up."""
    (top, bottom, _), (left, right, _) = (side.indices(size) for side, size in zip(window, loss.shape, strict=True))
    if pair.levels.dtype == np.uint8:
        table = function(pair.level_values, np.array([[False], [True]]))
        _look_up(loss, top, bottom, left, right, pair.levels, pair.truth.bytes, table)
        return
    for row in range(top, bottom, _BAND):
        band = np.s_[row : min(row + _BAND, bottom), left:right]
        loss[band] = function(pair.values(band), pair.truth.mask[band])


@kernel
def _look_up(
    loss: np.ndarray,
    top: int,
    bottom: int,
    left: int,
    right: int,
    levels: np.ndarray,
    mask: np.ndarray,
    table: np.ndarray,
) -> None:
    for row in range(top, bottom):
        for column in range(left, right):
            loss[row, column] = table[mask[row, column], levels[row, column]]
