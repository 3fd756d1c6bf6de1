"""The loss map of a grey map or a mask under one measure: the user's own, a closed form, or else an estimate."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from explorer.errors import InputError
from explorer.metrics.core.arrays import as_array
from explorer.metrics.loss.closed_forms import NEGLIGIBLE, absolute_error, closed_form
from explorer.metrics.loss.estimate import Effort, estimated_loss
from explorer.metrics.maps import steps
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.measure import Measure, score_pair


class UndefinedLossError(InputError):
    """There is no loss map, as when a score that it needs is undefined."""


@dataclass(frozen=True)
class Loss:
    """A loss map. `values` sum to `lost`, which is how far `score` falls short of `best`, the GT's own score."""

    measure: Measure
    score: float
    best: float
    estimated: bool
    values: np.ndarray = field(repr=False)

    @property
    def lost(self) -> float:
        return points_lost(self.measure, self.score, self.best)


def points_lost(measure: Measure, score: float, best: float) -> float:
    return best - score if measure.higher_is_better else score - best


def is_estimated(measure: Measure) -> bool:
    """Whether the measure's loss map is an estimate, which takes up to a hundred scores."""
    return not _has_own_map(measure) and closed_form(measure) is None


def loss_of(pair: MapPair, measure: Measure, options: Conventions) -> Loss:
    """The loss map of a checked pair. If a score on the way is undefined, `UndefinedLossError` says which."""

    def score_of(each: MapPair, subject: str) -> float:
        score = score_pair(each, [measure], options)[measure.name]
        if not math.isfinite(score):
            raise UndefinedLossError(
                f"{measure.label} is undefined for {subject}, so it has no loss map here. Choose another measure."
            )
        return score

    score = score_of(pair, "this prediction")
    if measure._evidence is steps.WEIGHTED:  # Known, and as dear to compute as the map itself.
        best = 1.0 if pair.truth.area else 0.0
    else:
        best = score_of(pair.perfect, "the ground truth itself")

    def still_lost(fixed: MapPair) -> float:
        return points_lost(measure, score_of(fixed, "this prediction once partly fixed"), best)

    lost = points_lost(measure, score, best)
    if _has_own_map(measure):
        values = _own_map(pair, measure, options, lost)
    elif form := closed_form(measure):
        values = _summing_to(lost, form(pair, options), pair)
    else:
        values = estimated_loss(pair, options, still_lost, Effort.of(measure, pair.size))
    return Loss(measure, score, best, is_estimated(measure), values)


def loss_maps(pair: MapPair, measures: Iterable[Measure], options: Conventions) -> dict[str, np.ndarray]:
    """The loss maps of those measures that have one here, by name."""
    found = {}
    for measure in measures:
        with suppress(UndefinedLossError):
            found[measure.name] = loss_of(pair, measure, options).values
    return found


def _summing_to(lost: float, weights: np.ndarray, pair: MapPair) -> np.ndarray:
    """The weights, scaled in place.

    A rule for empty masks can take points though no pixel is wrong at the cut. They are then spread by |d|.
    """
    if (total := weights.sum()) < NEGLIGIBLE:
        weights = absolute_error(pair)
        total = weights.sum()
    weights *= lost / max(total, NEGLIGIBLE)
    return weights


def _has_own_map(measure: Measure) -> bool:
    """A mask measure's max, mean and adaptive forms share its function, but its map does not explain them."""
    return measure._own is not None and measure._own.loss_map is not None and measure._own.name == measure.name


def _own_map(pair: MapPair, measure: Measure, options: Conventions, lost: float) -> np.ndarray:
    """The user's map, which need only be in proportion to the loss."""
    assert measure._own is not None
    owner = f"loss map of your measure {measure.name!r}"
    weights = as_array(measure._own.loss_of(pair, options), owner).astype(np.float64)
    if weights.shape != pair.levels.shape or not np.isfinite(weights).all():
        found = "values that are not finite" if weights.shape == pair.levels.shape else f"shape {weights.shape}"
        raise UndefinedLossError(f"The {owner} has {found}. Return finite numbers of shape {pair.levels.shape}.")
    weights[absolute_error(pair) == 0] = 0
    if lost == 0:
        return np.zeros_like(weights)
    if abs(total := weights.sum()) <= 1e-6 * np.abs(weights).sum():
        raise UndefinedLossError(
            f"The {owner} sums to 0 over the pixels that differ from the GT, though {lost:.4g} points were lost. "
            "Return a map that is in proportion to the loss."
        )
    return weights * (lost / total)
