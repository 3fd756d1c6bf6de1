"""The loss map of a grey map or a mask under one measure: the user's own, a closed form, or else an estimate."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from explorer.errors import InputError
from explorer.metrics.loss.closed_forms import NEGLIGIBLE, absolute_error, closed_form
from explorer.metrics.loss.estimate import Effort, estimated_loss
from explorer.metrics.maps import steps
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.measure import Measure, score_pair


class UndefinedLossError(InputError):
    """A score that a loss map needs is undefined."""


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
    return measure._loss_map is None and closed_form(measure) is None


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

    lost, form = points_lost(measure, score, best), measure._loss_map or closed_form(measure)
    values = (
        estimated_loss(pair, options, still_lost, Effort.of(measure, pair.size))
        if form is None
        else _summing_to(lost, form(pair, options), pair)
    )
    return Loss(measure, score, best, form is None, values)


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
