"""How the measures whose formula can be split share their loss among the pixels.

Each form returns a float64 map in proportion to the loss, which is 0 wherever the prediction equals the ground truth.
d is the prediction less the ground truth.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from explorer.metrics.counts import Counts, pack, ratio
from explorer.metrics.maps import steps
from explorer.metrics.maps.absolute import signed_error
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.maps.structure import structure_evidence
from explorer.metrics.maps.weighted import weighted_evidence
from explorer.metrics.measure import Measure

Form = Callable[[MapPair, Conventions], np.ndarray]
Costs = Callable[[Counts, Conventions], tuple[np.ndarray | float, np.ndarray | float]]
"""What a formula charges for one false positive and for one false negative, up to a common factor."""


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
    squared, mask = signed_error(pair), pair.truth.mask
    squared *= squared
    loss = np.zeros(mask.shape)
    for term, own in ((evidence.foreground, mask), (evidence.background, ~mask)):
        _add_share(loss, squared * own, evidence.alpha * term.weight * (1 - term.score))
    for block in evidence.blocks:
        window = np.s_[block.rows.start : block.rows.stop, block.columns.start : block.columns.stop]
        _add_share(loss[window], squared[window], (1 - evidence.alpha) * block.weight * (1 - block.score))
    return loss


def _add_share(loss: np.ndarray, weights: np.ndarray, lost: float) -> None:
    """Add `lost` to `loss`, in proportion to `weights`, which are overwritten."""
    if (total := weights.sum()) > 0:
        weights /= total
        weights *= max(lost, 0.0)  # A part that is all but perfect can round to just above 1.
        loss += weights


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


def _of_each_pixel(pair: MapPair, function: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
    """function(value, whether it is foreground) at every pixel. An 8-bit map has only 512 cases to work out."""
    if pair.levels.dtype != np.uint8:
        return function(pair.values(), pair.truth.mask)
    table = function(pair.level_values, np.array([[False], [True]]))
    return table.take(pair.truth.bytes * np.uint16(256) + pair.levels)
