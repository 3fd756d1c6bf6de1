"""Whether a classifier's probabilities mean what they say. For all of these, lower is better.

Each takes `(scores, gt)` or one `Predictions`. The scores are an (n, K) matrix, or the probabilities
of the second of two classes. Definitions follow Metrics Reloaded (arXiv 2206.01653).
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from explorer.errors import InputError
from explorer.metrics.classes.classification import Given
from explorer.metrics.classes.predictions import Predictions
from explorer.metrics.core.arguments import require_whole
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
        return float(np.nansum(self.count * np.abs(self.frequency - self.confidence)) / self.count.sum())


def brier(scores: Given, gt: ArrayLike | None = None) -> float:
    """Mean squared distance from the one-hot truth, from 0 to 2; lower is better. Always defined.

    For two classes it is twice scikit-learn's default, which counts only the positive class.
    """
    cases = Predictions.of(scores, gt, scored=True)
    return float(np.average((_residuals(cases) ** 2).sum(axis=1), weights=cases.counted))


def root_brier(scores: Given, gt: ArrayLike | None = None) -> float:
    """The square root of the Brier score, from 0 to √2; lower is better. Always defined."""
    return math.sqrt(brier(scores, gt))


def nll(scores: Given, gt: ArrayLike | None = None) -> float:
    """The mean of −ln(the true class's probability), from 0 up; lower is better.

    Infinite if a true class was given probability 0: unlike scikit-learn's log loss, it clips nothing.
    """
    cases = Predictions.of(scores, gt, scored=True)
    kept = np.flatnonzero(cases.counted)
    with np.errstate(divide="ignore"):
        losses = -np.log(cases.probabilities()[kept, cases.true[kept]])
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
    require_whole("bins", bins, 1, _MOST_BINS)
    cases = Predictions.of(scores, gt, scored=True)
    matrix = cases.probabilities()
    claimed = matrix.argmax(axis=1) if positive is None else cases.index(positive)
    confidence = matrix[np.arange(len(matrix)), claimed]
    edges = np.arange(bins + 1) / bins
    which = edges[1:].searchsorted(confidence)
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
    from scipy.spatial.distance import cdist

    if not (isinstance(bandwidth, Real) and 0 < bandwidth < math.inf):
        raise InputError(f"bandwidth is {bandwidth!r}. Use a number above 0.")
    cases = Predictions.of(scores, gt, scored=True)
    kept = cases.counted > 0
    matrix, weights = cases.probabilities()[kept], cases.counted[kept]
    if len(matrix) < 2:
        return math.nan
    residuals = _residuals(cases)[kept] * weights[:, None]
    total, step = 0.0, max(_PAIRS_AT_ONCE // len(matrix), 1)
    for start in range(0, len(matrix), step):
        # Each case meets only later ones. A case drawn twice never meets itself, which would bias a bootstrap.
        kernel = np.triu(np.exp(cdist(matrix[start : start + step], matrix[start:]) / -bandwidth), 1)
        total += (kernel @ residuals[start:] * residuals[start : start + step]).sum()
    return float(total / (weights[1:] @ weights.cumsum()[:-1]))


def _residuals(cases: Predictions) -> np.ndarray:
    return (cases.true[:, None] == np.arange(len(cases.classes))) - cases.probabilities()
