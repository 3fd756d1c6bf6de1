"""Whether a classifier's probabilities mean what they say. For all of these, lower is better.

Each takes `(scores, gt)` or one `Predictions`. The scores are an (n, K) matrix, or the probabilities
of the second of two classes. Definitions follow Metrics Reloaded (arXiv 2206.01653).
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from explorer._options import Number, checked
from explorer.metrics.classes import formulas
from explorer.metrics.classes.classification import Given
from explorer.metrics.classes.predictions import Predictions
from explorer.metrics.counts import ratio

_MOST_BINS = 10_000
_PAIRS_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class Reliability:
    """The bins of a reliability diagram. An empty bin has count 0, and NaN for both means.

    Attributes:
        edges: The bins' bounds. A bin holds its upper bound, and the first also holds 0.
        count: The weight of the cases in each bin.
        confidence: Their mean probability.
        frequency: The share of them for which the event came true.
    """

    edges: np.ndarray
    count: np.ndarray
    confidence: np.ndarray
    frequency: np.ndarray

    @property
    def error(self) -> float:
        """The gap between frequency and confidence, averaged over cases."""
        held = np.flatnonzero(self.count)
        weigh = formulas.calibration_error(self.confidence[held], self.frequency[held], held, len(self.count))
        return float(weigh(self.count[held]))


def brier(scores: Given, gt: ArrayLike | None = None) -> float:
    """Mean squared distance from the one-hot truth, from 0 to 2; lower is better. Always defined.

    For two classes it is twice scikit-learn's default, which counts only the positive class.
    """
    cases = Predictions.of(scores, gt, scored=True)
    return float(np.average(formulas.squared_error(cases.true, cases.probabilities()), weights=cases.counted))


def root_brier(scores: Given, gt: ArrayLike | None = None) -> float:
    """The square root of the Brier score, from 0 to √2; lower is better. Always defined."""
    return math.sqrt(brier(scores, gt))


def nll(scores: Given, gt: ArrayLike | None = None) -> float:
    """The mean of −ln(the true class's probability), from 0 up; lower is better.

    Infinite if a true class was given probability 0: unlike scikit-learn's log loss, it clips nothing.
    """
    cases = Predictions.of(scores, gt, scored=True)
    kept = cases.counted > 0
    losses = formulas.negative_log_likelihood(cases.true, cases.probabilities())[kept]
    return float(np.average(losses, weights=cases.counted[kept]))


def ece(scores: Given, gt: ArrayLike | None = None, *, bins: int = 10) -> float:
    """Top-label expected calibration error, from 0 to 1; lower is better. Always defined.

    The highest probability is binned against whether its class is right, whatever the risk
    threshold. The MetricsReloaded package bins the second class's probability instead, as
    `class_ece(..., positive=1)` does. Few cases in a bin bias it upwards, so report the bins.
    """
    return reliability(scores, gt, bins=bins).error


def class_ece(scores: Given, gt: ArrayLike | None = None, *, bins: int = 10, positive: Hashable | None = None) -> float:
    """Class-wise expected calibration error, from 0 to 1; lower is better. Always defined.

    It is the mean over all K classes of each one's error against the rest, or that of the `positive`
    class alone. Probabilities of exactly 0 count, where the MetricsReloaded package drops them.
    """
    cases = Predictions.of(scores, gt, scored=True)
    chosen = cases.classes if positive is None else (positive,)
    return float(np.mean([reliability(cases, bins=bins, positive=name).error for name in chosen]))


def reliability(
    scores: Given, gt: ArrayLike | None = None, *, bins: int = 10, positive: Hashable | None = None
) -> Reliability:
    """Equal-width bins of the highest probability, or of the `positive` class's."""
    bins = checked("bins", bins, Number(1, _MOST_BINS, whole=True))
    cases = Predictions.of(scores, gt, scored=True)
    matrix = cases.probabilities()
    claimed = matrix.argmax(axis=1) if positive is None else cases.index(positive)
    confidence = matrix[np.arange(len(matrix)), claimed]
    edges, which = np.arange(bins + 1) / bins, formulas.bin_of(confidence, bins)
    count, stated, happened = (
        np.bincount(which, cases.counted * values, bins) for values in (1, confidence, cases.true == claimed)
    )
    return Reliability(edges, count, ratio(stated, count, np.nan), ratio(happened, count, np.nan))


def kce(scores: Given, gt: ArrayLike | None = None, *, bandwidth: float = 0.5) -> float:
    """The squared kernel calibration error, without bins; lower is better.

    It is the mean over pairs of different cases of exp(−‖p − q‖ / bandwidth) times the dot product of
    their residuals, one-hot truth minus probabilities. That is unbiased, so it scatters around 0 for
    a calibrated classifier and can be negative; it lies within ±2. NaN with fewer than two cases.

    The estimator is the one that the MetricsReloaded package credits to Widmann et al., NeurIPS 2019,
    but with the identity as the kernel's matrix: a matrix of ones gives 0, as residuals sum to 0.

    Compare classifiers at one bandwidth; the default is ours. The time grows with the square of the number of cases.
    """
    bandwidth = checked("bandwidth", bandwidth, Number(0, above=True))
    cases = Predictions.of(scores, gt, scored=True)
    kept = cases.counted > 0
    matrix = cases.probabilities()[kept]
    errors, rows = formulas.residuals(cases.true[kept], matrix), max(_PAIRS_AT_ONCE // len(matrix), 1)
    starts = range(0, len(matrix), rows)
    blocks = (formulas.case_pairs(matrix, errors, slice(start, None), rows, bandwidth) for start in starts)
    return float(formulas.kernel_error(blocks, cases.counted[kept]))
