"""The classification measures under many weightings of the cases at once, as a bootstrap needs them.

A case's evidence is its true class, its predicted class, and then its K probabilities, or NaN without any.
The functions in `classification` and `calibration` give the same values for one weighting.
"""

from collections.abc import Callable

import numpy as np

from explorer.metrics.classes.options import ClassOptions
from explorer.metrics.core.compiling import kernel
from explorer.metrics.counts import Counts, ratio
from explorer.metrics.measure import Evidence, Weighing

Weigh = Callable[[np.ndarray], np.ndarray]
CASES = Evidence("cases", lambda pair, _: pair.row)
AUROC, AP, AT_TARGET = range(3)
_LEAST_PROBABILITY = np.finfo(float).eps
_KERNEL_PAIRS = 4_000_000


def parts(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The true classes, the predicted classes and the probabilities."""
    return rows[:, 0].astype(np.intp), rows[:, 1].astype(np.intp), rows[:, 2:]


def has_scores(rows: np.ndarray) -> bool:
    return not np.isnan(rows[:, 2]).any()


def is_right(rows: np.ndarray, _: ClassOptions) -> np.ndarray:
    return 1.0 * (rows[:, :1] == rows[:, 1:2])


def squared_error(rows: np.ndarray, _: ClassOptions) -> np.ndarray:
    return (_residuals(rows) ** 2).sum(axis=1, keepdims=True)


def true_probability(rows: np.ndarray) -> np.ndarray:
    true, _, scores = parts(rows)
    return scores[np.arange(len(rows)), true]


def surprise(rows: np.ndarray, _: ClassOptions) -> np.ndarray:
    """Clipped as in scikit-learn: a table's rounded 0 would make the score and every interval infinite."""
    return -np.log(np.maximum(true_probability(rows), _LEAST_PROBABILITY))[:, None]


def of_counts(formula: Callable[[Counts, ClassOptions], np.ndarray], *, per_class: bool = True) -> Weighing:
    """A measure of each class's four counts against the rest."""

    def weighing(rows: np.ndarray, count: int, options: ClassOptions) -> Weigh:
        true, predicted, _ = parts(rows)
        cells, which = np.unique(true * count + predicted, return_inverse=True)
        down, across = np.divmod(cells, count)

        def weigh(weights: np.ndarray) -> np.ndarray:
            sums = _sum_by(weights, which, len(cells))
            sizes, called = _sum_by(sums, down, count), _sum_by(sums, across, count)
            tp = _sum_by(sums * (down == across), down, count)
            tn = sizes.sum(axis=-1, keepdims=True) - sizes - called + tp
            values = formula(Counts(tp, called - tp, sizes - tp, tn), options)
            return _with_headline(values, sizes) if per_class else values[..., None]

        return weigh

    return weighing


def sensitivity(counts: Counts, _: ClassOptions) -> np.ndarray:
    return ratio(counts.tp, counts.tp + counts.fn, np.nan)


def precision(counts: Counts, _: ClassOptions) -> np.ndarray:
    return ratio(counts.tp, counts.tp + counts.fp, np.nan)


def likelihood_ratio(counts: Counts, _: ClassOptions) -> np.ndarray:
    return ratio(counts.tp * (counts.fp + counts.tn), counts.fp * (counts.tp + counts.fn), np.nan)


def mean_sensitivity(counts: Counts, options: ClassOptions) -> np.ndarray:
    return np.nanmean(sensitivity(counts, options), axis=-1)


def correlation(counts: Counts, _: ClassOptions) -> np.ndarray:
    tp, fp, fn, tn = counts.tp, counts.fp, counts.fn, counts.tn
    spread = ((tp + fn) * (fp + tn)).sum(axis=-1) * ((tp + fp) * (fn + tn)).sum(axis=-1)
    return ratio((tp * tn - fp * fn).sum(axis=-1), np.sqrt(spread), np.nan)


def of_costs(kind: str) -> Weighing:
    """The "mean" cost, that cost "normalised" by the best constant answer's, or "kappa"."""

    def weighing(rows: np.ndarray, count: int, options: ClassOptions) -> Weigh:
        true, predicted, _ = parts(rows)
        apart = np.abs(np.subtract(*np.indices((count, count))))
        named = {"balanced": apart > 0, "equal": apart > 0, "linear": apart, "quadratic": apart**2}
        table = np.array(named[options.costs] if isinstance(options.costs, str) else options.costs, float)
        paid = table[true, predicted]

        def weigh(weights: np.ndarray) -> np.ndarray:
            sizes, costs = _sum_by(weights, true, count), _sum_by(weights, true, count, paid)
            total = sizes.sum(axis=-1, keepdims=True)
            if kind == "kappa":
                chance = (sizes @ table * _sum_by(weights, predicted, count)).sum(axis=-1, keepdims=True)
                return 1 - ratio(total * costs.sum(axis=-1, keepdims=True), chance, np.nan)
            if options.costs == "balanced":
                costs, sizes = ratio(costs, sizes), np.sign(sizes)
            whole = (sizes @ table).min(axis=-1) if kind == "normalised" else sizes.sum(axis=-1)
            return ratio(costs.sum(axis=-1), whole, np.nan)[..., None]

        return weigh

    return weighing


def net_benefit(rows: np.ndarray, count: int, options: ClassOptions) -> Weigh:
    true, predicted, scores = parts(rows)
    risk, classes = 0.5 if options.threshold is None else options.threshold, np.arange(count)
    called = scores >= risk if has_scores(rows) else predicted[:, None] == classes
    gains = called * np.where(true[:, None] == classes, 1, -risk / (1 - risk))
    return lambda weights: _with_headline(
        weights @ gains / weights.sum(axis=-1, keepdims=True), _sum_by(weights, true, count)
    )


def of_ranking(kind: int) -> Weighing:
    def weighing(rows: np.ndarray, count: int, options: ClassOptions) -> Weigh:
        true, _, scores = parts(rows)
        if not has_scores(rows):
            return _undefined(count + 1)
        orders = np.ascontiguousarray(np.argsort(-scores.T, axis=1, kind="stable"))
        is_last = np.diff(np.take_along_axis(scores.T, orders, axis=1), append=-1.0) != 0
        is_own = true[orders] == np.arange(count)[:, None]
        # The margin lets 1 false positive in 10 meet a target of 0.9, though 1 − 0.9 rounds below 0.1.
        allowed = 1 - options.specificity + 1e-12

        def weigh(weights: np.ndarray) -> np.ndarray:
            sizes = _sum_by(weights, true, count)
            flat = _as_rows(weights)
            values = _walk(flat, orders, is_own, np.ascontiguousarray(is_last), _as_rows(sizes), kind, allowed)
            return _with_headline(values.reshape(sizes.shape), sizes)

        return weigh

    return weighing


@kernel
def _walk(
    weights: np.ndarray,
    orders: np.ndarray,
    is_own: np.ndarray,
    is_last: np.ndarray,
    sizes: np.ndarray,
    kind: int,
    allowed: float,
) -> np.ndarray:
    """Down each class's ranking, taking tied cases together."""
    result = np.full(sizes.shape, np.nan)
    for row in range(len(weights)):
        own, total = weights[row], sizes[row].sum()
        for k in range(len(orders)):
            positives, negatives = sizes[row, k], total - sizes[row, k]
            if positives == 0 or (negatives == 0 and kind != AP):
                continue
            value = tp = fp = last_tp = last_fp = 0.0
            for i in range(orders.shape[1]):
                weight = own[orders[k, i]]
                tp += weight * is_own[k, i]
                fp += weight * (not is_own[k, i])
                if is_last[k, i]:
                    if kind == AUROC:
                        value += (fp - last_fp) * (tp + last_tp)
                    elif kind == AP:
                        value += (tp - last_tp) * tp / max(tp + fp, 1e-300)
                    elif fp <= allowed * negatives:
                        value = tp
                    last_tp, last_fp = tp, fp
            result[row, k] = value / (2 * positives * negatives if kind == AUROC else positives)
    return result


def top_label_error(rows: np.ndarray, _: int, options: ClassOptions) -> Weigh:
    true, _predicted, scores = parts(rows)
    if not has_scores(rows):
        return _undefined(1)
    gap = _binned_gap(scores.max(axis=1), scores.argmax(axis=1) == true, options.bins)
    return lambda weights: gap(weights)[..., None]


def class_wise_error(rows: np.ndarray, count: int, options: ClassOptions) -> Weigh:
    true, _, scores = parts(rows)
    if not has_scores(rows):
        return _undefined(count + 1)
    gaps = [_binned_gap(scores[:, k], true == k, options.bins) for k in range(count)]

    def weigh(weights: np.ndarray) -> np.ndarray:
        values = [gap(weights) for gap in gaps]
        return np.stack([*values, np.mean(values, axis=0)], axis=-1)

    return weigh


def _binned_gap(stated: np.ndarray, happened: np.ndarray, bins: int) -> Weigh:
    which, gaps = (np.arange(1, bins + 1) / bins).searchsorted(stated), happened - stated
    return lambda weights: np.abs(_sum_by(weights, which, bins, gaps)).sum(axis=-1) / weights.sum(axis=-1)


def kernel_error(rows: np.ndarray, _: int, options: ClassOptions) -> Weigh:
    """Over all pairs of up to 2,000 cases. Beyond that, over the pairs within random blocks, which stays unbiased."""
    from scipy.spatial.distance import cdist

    if not has_scores(rows):
        return _undefined(1)
    scores, residuals, size = rows[:, 2:], _residuals(rows), max(2, _KERNEL_PAIRS // len(rows))
    blocks = np.array_split(np.random.default_rng(0).permutation(len(rows)), -(-len(rows) // size))
    pairs = [
        np.triu(
            np.exp(cdist(scores[each], scores[each]) / -options.bandwidth) * (residuals[each] @ residuals[each].T), 1
        )
        for each in blocks
    ]

    def weigh(weights: np.ndarray) -> np.ndarray:
        total = count = np.zeros(weights.shape[:-1])
        for block, terms in zip(blocks, pairs, strict=True):
            own = weights[..., block]
            total = total + (own @ terms * own).sum(axis=-1)
            count = count + (own.sum(axis=-1) ** 2 - (own * own).sum(axis=-1)) / 2
        return ratio(total, count, np.nan)[..., None]

    return weigh


def headline(terms: np.ndarray, _: ClassOptions) -> np.ndarray:
    return terms[..., -1]


def _with_headline(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Each class's value, and then the second of two classes' or the mean of those in the truth."""
    mean = np.where(sizes > 0, values, 0).sum(axis=-1) / np.count_nonzero(sizes, axis=-1)
    return np.concatenate([values, (values[..., 1] if values.shape[-1] == 2 else mean)[..., None]], axis=-1)


def _undefined(width: int) -> Weigh:
    return lambda weights: np.full((*weights.shape[:-1], width), np.nan)


def _residuals(rows: np.ndarray) -> np.ndarray:
    return (rows[:, :1] == np.arange(rows.shape[1] - 2)) - rows[:, 2:]


def _as_rows(weights: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(weights, np.float64).reshape(-1, weights.shape[-1])


def _sum_by(weights: np.ndarray, which: np.ndarray, count: int, values: np.ndarray | None = None) -> np.ndarray:
    """`np.bincount` of the weights, or of the weighted values, along the last axis."""
    values = np.ones(len(which)) if values is None else values
    return _bincount(_as_rows(weights), which, values, count).reshape(*weights.shape[:-1], count)


@kernel
def _bincount(weights: np.ndarray, which: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    sums = np.zeros((len(weights), count))
    for row in range(len(weights)):
        for i in range(len(which)):
            sums[row, which[i]] += weights[row, i] * values[i]
    return sums
