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

    Parameters
    ----------
    edges : ndarray
        The bins' bounds. A bin holds its upper bound, and the first also holds 0.
    count : ndarray
        The weight of the cases in each bin.
    confidence : ndarray
        Their mean probability.
    frequency : ndarray
        The share of them for which the event came true.

    Examples
    --------
    >>> from explorer import metrics
    >>> found = metrics.reliability([0.8, 0.8, 0.8, 0.8], [1, 1, 1, 0], bins=2)
    >>> found.frequency.tolist()
    [nan, 0.75]
    """

    edges: np.ndarray
    count: np.ndarray
    confidence: np.ndarray
    frequency: np.ndarray

    @property
    def error(self) -> float:
        """The gap between frequency and confidence, averaged over cases.

        Returns
        -------
        float
            The expected calibration error over these bins.

        Examples
        --------
        >>> from explorer import metrics
        >>> found = metrics.reliability([0.8, 0.8, 0.8, 0.8], [1, 1, 1, 0], bins=2)
        >>> round(found.error, 3)
        0.05
        """
        held = np.flatnonzero(self.count)
        weigh = formulas.calibration_error(self.confidence[held], self.frequency[held], held, len(self.count))
        return float(weigh(self.count[held]))


def brier(scores: Given, gt: ArrayLike | None = None) -> float:
    """Mean squared distance from the one-hot truth, from 0 to 2; lower is better. Always defined.

    For two classes it is twice scikit-learn's default, which counts only the positive class.

    Parameters
    ----------
    scores : array_like or Predictions
        Probabilities shaped (n, K), or the n probabilities of the second of two classes.
    gt : array_like, optional
        The n true labels. Leave it out with a `Predictions`.

    Returns
    -------
    float
        The mean over cases of Σₖ (pₖ − yₖ)², with y the one-hot truth.

    References
    ----------
    .. [1] Brier, "Verification of forecasts expressed in terms of probability", Monthly Weather Review, 1950.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.brier([0.8, 0.8, 0.8, 0.8], [1, 1, 1, 0]), 3)
    0.38
    """
    cases = Predictions.of(scores, gt, scored=True)
    return float(np.average(formulas.squared_error(cases.true, cases.probabilities()), weights=cases.counted))


def root_brier(scores: Given, gt: ArrayLike | None = None) -> float:
    """The square root of the Brier score, from 0 to √2; lower is better. Always defined.

    Parameters
    ----------
    scores : array_like or Predictions
        Probabilities shaped (n, K), or the n probabilities of the second of two classes.
    gt : array_like, optional
        The n true labels. Leave it out with a `Predictions`.

    Returns
    -------
    float
        An upper bound on the calibration error that needs no bins.

    References
    ----------
    .. [1] Maier-Hein et al., "Metrics reloaded: recommendations for image analysis validation", Nature Methods,
       2024. arXiv:2206.01653.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.root_brier([0.8, 0.8, 0.8, 0.8], [1, 1, 1, 0]), 3)
    0.616
    """
    return math.sqrt(brier(scores, gt))


def nll(scores: Given, gt: ArrayLike | None = None) -> float:
    """Negative log-likelihood: the mean of −ln(the true class's probability), from 0 up; lower is better.

    Infinite if a true class was given probability 0: unlike scikit-learn's log loss, it clips nothing.

    Parameters
    ----------
    scores : array_like or Predictions
        Probabilities shaped (n, K), or the n probabilities of the second of two classes.
    gt : array_like, optional
        The n true labels. Leave it out with a `Predictions`.

    Returns
    -------
    float
        The negative log-likelihood per case, in nats.

    References
    ----------
    .. [1] Maier-Hein et al., "Metrics reloaded: recommendations for image analysis validation", Nature Methods,
       2024. arXiv:2206.01653.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.nll([0.5, 0.5], [0, 1]), 3)
    0.693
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

    Parameters
    ----------
    scores : array_like or Predictions
        Probabilities shaped (n, K), or the n probabilities of the second of two classes.
    gt : array_like, optional
        The n true labels. Leave it out with a `Predictions`.
    bins : int, default 10
        How many bins of equal width, from 1 to 10,000.

    Returns
    -------
    The sum over bins of the bin's share ×
        share right − mean top probability|.

    References
    ----------
    .. [1] Guo et al., "On calibration of modern neural networks", ICML, 2017. arXiv:1706.04599.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.ece([0.8, 0.8, 0.8, 0.8], [1, 1, 1, 0]), 3)
    0.05
    """
    return reliability(scores, gt, bins=bins).error


def class_ece(scores: Given, gt: ArrayLike | None = None, *, bins: int = 10, positive: Hashable | None = None) -> float:
    """Class-wise expected calibration error, from 0 to 1; lower is better. Always defined.

    It is the mean over all K classes of each one's error against the rest, or that of the `positive`
    class alone. Probabilities of exactly 0 count, where the MetricsReloaded package drops them.

    Parameters
    ----------
    scores : array_like or Predictions
        Probabilities shaped (n, K), or the n probabilities of the second of two classes.
    gt : array_like, optional
        The n true labels. Leave it out with a `Predictions`.
    bins : int, default 10
        How many bins of equal width, from 1 to 10,000.
    positive : hashable, optional
        The one class to score. By default all K are averaged.

    Returns
    -------
    float
        The mean over classes of the binned gap between a class's probability and its frequency.

    References
    ----------
    .. [1] Maier-Hein et al., "Metrics reloaded: recommendations for image analysis validation", Nature Methods,
       2024. arXiv:2206.01653.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.class_ece([0.8, 0.8, 0.8, 0.8], [1, 1, 1, 0]), 3)
    0.05
    """
    cases = Predictions.of(scores, gt, scored=True)
    chosen = cases.classes if positive is None else (positive,)
    return float(np.mean([reliability(cases, bins=bins, positive=name).error for name in chosen]))


def reliability(
    scores: Given, gt: ArrayLike | None = None, *, bins: int = 10, positive: Hashable | None = None
) -> Reliability:
    """Equal-width bins of the highest probability, or of the `positive` class's.

    Parameters
    ----------
    scores : array_like or Predictions
        Probabilities shaped (n, K), or the n probabilities of the second of two classes.
    gt : array_like, optional
        The n true labels. Leave it out with a `Predictions`.
    bins : int, default 10
        How many bins of equal width, from 1 to 10,000.
    positive : hashable, optional
        The class whose probability is binned. By default each case's most probable one.

    Returns
    -------
    Reliability
        The count, mean probability and observed frequency of each bin.

    References
    ----------
    .. [1] Guo et al., "On calibration of modern neural networks", ICML, 2017. arXiv:1706.04599.

    Examples
    --------
    >>> from explorer import metrics
    >>> found = metrics.reliability([0.8, 0.8, 0.8, 0.8], [1, 1, 1, 0], bins=2)
    >>> found.count.tolist()
    [0.0, 4.0]
    """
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

    Parameters
    ----------
    scores : array_like or Predictions
        Probabilities shaped (n, K), or the n probabilities of the second of two classes.
    gt : array_like, optional
        The n true labels. Leave it out with a `Predictions`.
    bandwidth : float, default 0.5
        The kernel's width, above 0, as a distance between vectors of probabilities.

    Returns
    -------
    float
        The estimate of the squared error.

    References
    ----------
    .. [1] Widmann, Lindsten and Zachariah, "Calibration tests in multi-class classification: a unifying
       framework", NeurIPS, 2019. arXiv:1910.11385.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.kce([0.8, 0.8], [0, 0]), 3)
    1.28
    """
    bandwidth = checked("bandwidth", bandwidth, Number(0, above=True))
    cases = Predictions.of(scores, gt, scored=True)
    kept = cases.counted > 0
    matrix = cases.probabilities()[kept]
    errors, rows = formulas.residuals(cases.true[kept], matrix), max(_PAIRS_AT_ONCE // len(matrix), 1)
    starts = range(0, len(matrix), rows)
    blocks = (formulas.case_pairs(matrix, errors, slice(start, None), rows, bandwidth) for start in starts)
    return float(formulas.kernel_error(blocks, cases.counted[kept]))
