"""The classification formulas, for the public functions and the bootstrap alike.

There are n cases and K classes. `true` and `predicted` hold class indices, and `scores` (n, K) probabilities.
Cases carry weights, shaped (..., n): one row for a plain score, or a row for each resample. So a formula
does the work that no weight changes, such as sorting, and returns a `Weigh` for the rest. What is undefined is NaN.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from explorer.metrics.classes.cases import require_small_matrix
from explorer.metrics.core.compiling import frozen, kernel
from explorer.metrics.counts import Counts, ratio

Weigh = Callable[[np.ndarray], np.ndarray]
AUROC, AP, AT_TARGET = range(3)
_TINY = 1e-300


def precision(counts: Counts) -> np.ndarray:
    return ratio(counts.tp, counts.tp + counts.fp, np.nan)


def likelihood_ratio(counts: Counts) -> np.ndarray:
    """Sensitivity / (1 − specificity)."""
    return ratio(counts.tp * (counts.fp + counts.tn), counts.fp * (counts.tp + counts.fn), np.nan)


def named_costs(name: str, count: int) -> np.ndarray:
    """The K×K costs that are "linear" or "quadratic" in how far apart two classes are listed, or else all equal."""
    require_small_matrix(count)
    apart = np.abs(np.subtract(*np.indices((count, count), float)))
    return {"linear": apart, "quadratic": apart**2}.get(name, np.sign(apart))


def expected_cost(
    true: np.ndarray, predicted: np.ndarray, costs: np.ndarray, *, balanced: bool, normalised: bool
) -> Weigh:
    """The mean cost. If `balanced`, each class in the truth weighs the same."""
    case_costs = costs[true, predicted]

    def weigh(weights: np.ndarray) -> np.ndarray:
        sizes, paid = sum_by(weights, true, len(costs)), sum_by(weights, true, len(costs), case_costs)
        if balanced:
            paid, sizes = ratio(paid, sizes), np.sign(sizes)
        baseline = (sizes @ costs).min(axis=-1) if normalised else sizes.sum(axis=-1)
        return ratio(paid.sum(axis=-1), baseline, np.nan)

    return weigh


def weighted_kappa(true: np.ndarray, predicted: np.ndarray, costs: np.ndarray) -> Weigh:
    """1 − observed cost / cost by chance (Cohen, 1968)."""
    case_costs = costs[true, predicted]

    def weigh(weights: np.ndarray) -> np.ndarray:
        sizes, called = sum_by(weights, true, len(costs)), sum_by(weights, predicted, len(costs))
        by_chance = (sizes @ costs * called).sum(axis=-1)
        return 1 - ratio(sizes.sum(axis=-1) * (weights @ case_costs), by_chance, np.nan)

    return weigh


def net_benefit(true: np.ndarray, predicted: np.ndarray, scores: np.ndarray | None, count: int, risk: float) -> Weigh:
    """Each class's (TP − FP·risk / (1 − risk)) / N (Vickers and Elkin, 2006)."""
    is_called = one_hot(predicted, count) if scores is None else scores >= risk
    gains = np.where(is_called, np.where(one_hot(true, count), 1, -risk / (1 - risk)), 0)
    return lambda weights: weights @ gains / weights.sum(axis=-1, keepdims=True)


def ranking(is_positive: np.ndarray, scores: np.ndarray, summary: int, specificity: float) -> Weigh:
    """`AUROC`, `AP` or the sensitivity `AT_TARGET` specificity, for each column of two (n, classes) arrays."""
    orders = np.ascontiguousarray(np.argsort(-scores.T, axis=1, kind="stable"))
    ends_tie = np.ascontiguousarray(np.diff(np.take_along_axis(scores.T, orders, axis=1), append=-1.0) != 0)
    is_hit = np.ascontiguousarray(np.take_along_axis(is_positive.T, orders, axis=1))
    # The margin lets 1 false positive in 10 meet a target of 0.9, though 1 − 0.9 rounds below 0.1.
    allowed_share = np.where(is_positive, 0, 1 - specificity + 1e-12)

    def weigh(weights: np.ndarray) -> np.ndarray:
        rows = _as_rows(weights)
        allowed_fp = rows @ allowed_share if summary == AT_TARGET else np.zeros((len(rows), len(orders)))
        return _walk_rankings(rows, orders, is_hit, ends_tie, summary, allowed_fp).reshape(*weights.shape[:-1], -1)

    return weigh


@kernel
def _walk_rankings(
    weights: np.ndarray, orders: np.ndarray, is_hit: np.ndarray, ends_tie: np.ndarray, summary: int, allowed: np.ndarray
) -> np.ndarray:
    """Lower the cut down each class's ranking, taking tied cases together. `allowed` bounds the false positives."""
    result = np.full(allowed.shape, np.nan)
    for row in range(len(weights)):
        for k in range(len(orders)):
            total = tp = fp = last_tp = last_fp = 0.0
            for rank in range(orders.shape[1]):
                weight = weights[row, np.uint64(orders[k, rank])]  # Unsigned, to skip the test for negative indices.
                gain = weight if is_hit[k, rank] else 0.0
                tp, fp = tp + gain, fp + (weight - gain)
                if ends_tie[k, rank]:
                    if summary == AUROC:
                        total += (fp - last_fp) * (tp + last_tp) / 2  # A trapezoid of the ROC curve.
                    elif summary == AP:
                        total += (tp - last_tp) * tp / max(tp + fp, _TINY)  # The step in recall, times precision.
                    elif fp <= allowed[row, k]:
                        total = tp
                    last_tp, last_fp = tp, fp
            positives, negatives = tp, fp
            if positives > 0 and (negatives > 0 or summary == AP):
                result[row, k] = total / (positives * negatives if summary == AUROC else positives)
    return result


def one_hot(indices: np.ndarray, count: int) -> np.ndarray:
    return indices[:, None] == np.arange(count)


def residuals(true: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return one_hot(true, scores.shape[1]) - scores


def squared_error(true: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each case's term of the Brier score."""
    return (residuals(true, scores) ** 2).sum(axis=1)


def negative_log_likelihood(true: np.ndarray, scores: np.ndarray, least_probability: float = 0) -> np.ndarray:
    """Each case's −ln(the true class's probability)."""
    with np.errstate(divide="ignore"):
        return -np.log(np.maximum(scores[np.arange(len(true)), true], least_probability))


def bin_of(confidence: np.ndarray, bins: int) -> np.ndarray:
    """Which of some equal bins holds each probability. A bin holds its upper bound, and the first also 0."""
    return (np.arange(1, bins + 1) / bins).searchsorted(confidence)


def calibration_error(confidence: np.ndarray, frequency: np.ndarray, which: np.ndarray, bins: int) -> Weigh:
    """Σ over bins of the bin's share × |mean frequency − mean confidence| (Guo et al., 2017)."""
    gaps = frequency - confidence
    return lambda weights: np.abs(sum_by(weights, which, bins, gaps)).sum(axis=-1) / weights.sum(axis=-1)


class CasePairs(NamedTuple):
    """The `terms` of some `cases`: row i pairs the i-th with each later one. There may be fewer rows than cases."""

    cases: np.ndarray | slice
    terms: np.ndarray


def case_pairs(
    scores: np.ndarray, errors: np.ndarray, cases: np.ndarray | slice, rows: int, bandwidth: float
) -> CasePairs:
    """The terms of the kernel calibration error (Widmann et al., 2019). `errors` are the `residuals`."""
    from scipy.spatial.distance import cdist

    scores, errors = scores[cases], errors[cases]
    terms = cdist(scores[:rows], scores)
    terms /= -bandwidth
    np.exp(terms, out=terms)
    terms *= errors[:rows] @ errors.T
    # A case drawn twice never meets itself, which would bias a bootstrap.
    terms[:, :rows][np.tri(len(terms), dtype=bool)] = 0
    return CasePairs(cases, terms)


def kernel_error(blocks: Iterable[CasePairs], weights: np.ndarray) -> np.ndarray:
    """The mean term, where a pair weighs the product of its cases' weights."""
    total = pairs = np.zeros(weights.shape[:-1])
    for cases, terms in blocks:
        every = weights[..., cases]
        first, rest = np.split(every, [len(terms)], axis=-1)
        total = total + np.einsum("...i,...i", first @ terms, every)
        size = first.sum(axis=-1)
        pairs = pairs + (size**2 - np.einsum("...i,...i", first, first)) / 2 + size * rest.sum(axis=-1)
    return ratio(total, pairs, np.nan)


def sum_by(weights: np.ndarray, which: np.ndarray, count: int, values: np.ndarray | None = None) -> np.ndarray:
    """`np.bincount` of the weights, or of the weighted values, along the last axis."""
    values = np.ones(len(which)) if values is None else values
    return _bincount(_as_rows(weights), frozen(which), values, count).reshape(*weights.shape[:-1], count)


def _as_rows(weights: np.ndarray) -> np.ndarray:
    return frozen(np.asarray(weights, np.float64).reshape(-1, weights.shape[-1]))


@kernel
def _bincount(weights: np.ndarray, which: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    sums = np.zeros((len(weights), count))
    for row in range(len(weights)):
        for case in range(len(which)):
            sums[row, which[case]] += weights[row, case] * values[case]
    return sums
