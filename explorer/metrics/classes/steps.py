"""The catalogue's steps for classification: `formulas`, fed from a run's evidence and options.

A case's evidence is its true class, its predicted class, and then its K probabilities, or NaN without any.
A per-class measure's terms are each class's value, and then the headline.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from explorer.metrics.classes import formulas
from explorer.metrics.classes.formulas import Weigh, sum_by
from explorer.metrics.classes.options import ClassOptions
from explorer.metrics.counts import Counts
from explorer.metrics.labels.confusion import against_rest
from explorer.metrics.measure import Evidence, Weighing

_LEAST_PROBABILITY = float(np.finfo(float).eps)
_KERNEL_PAIRS = 4_000_000


class ClassPair(NamedTuple):
    """One case: its row of evidence, and the classes to which the row's indices point."""

    row: np.ndarray
    classes: tuple[str, ...]


def _width(_: ClassOptions, classes: int) -> int:
    return 2 + classes


CASES: Evidence[ClassPair, ClassOptions] = Evidence("cases", lambda pair, _: pair.row, width=_width, class_columns=2)


def parts(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The true classes, the predicted classes and the probabilities."""
    return rows[:, 0].astype(np.intp), rows[:, 1].astype(np.intp), rows[:, 2:]


def has_scores(rows: np.ndarray) -> bool:
    return not np.isnan(rows[:, 2]).any()


def is_right(rows: np.ndarray, _: ClassOptions) -> np.ndarray:
    true, predicted, _scores = parts(rows)
    return (true == predicted).astype(float)[:, None]


def squared_error(rows: np.ndarray, _: ClassOptions) -> np.ndarray:
    true, _predicted, scores = parts(rows)
    return formulas.squared_error(true, scores)[:, None]


def true_probability(rows: np.ndarray) -> np.ndarray:
    true, _, scores = parts(rows)
    return scores[np.arange(len(rows)), true]


def negative_log_likelihood(rows: np.ndarray, _: ClassOptions) -> np.ndarray:
    """Clipped as in scikit-learn: a table's rounded 0 would make the score and every interval infinite."""
    true, _predicted, scores = parts(rows)
    return formulas.negative_log_likelihood(true, scores, _LEAST_PROBABILITY)[:, None]


def of_counts(formula: Callable[[Counts, ClassOptions], np.ndarray], *, per_class: bool = True) -> Weighing:
    """A measure of each class's four counts against the rest."""

    def weighing(rows: np.ndarray, count: int, options: ClassOptions) -> Weigh:
        true, predicted, _ = parts(rows)
        # Only the cells that occur: a whole K×K matrix for each resample would not fit.
        cells, which = np.unique(true * count + predicted, return_inverse=True)
        down, across = np.divmod(cells, count)

        def weigh(weights: np.ndarray) -> np.ndarray:
            sums = sum_by(weights, which, len(cells))
            sizes, tp = sum_by(sums, down, count), sum_by(np.where(down == across, sums, 0), down, count)
            values = formula(against_rest(tp, sizes, sum_by(sums, across, count)), options)
            return _with_headline(values, sizes) if per_class else values[..., None]

        return weigh

    return weighing


def of_costs(kind: str) -> Weighing:
    """The "mean" cost, that cost "normalised" by the best constant answer's, or "kappa"."""

    def weighing(rows: np.ndarray, count: int, options: ClassOptions) -> Weigh:
        true, predicted, _ = parts(rows)
        given = options.costs
        costs = formulas.named_costs(given, count) if isinstance(given, str) else np.array(given, float)
        if kind == "kappa":
            weigh = formulas.weighted_kappa(true, predicted, costs)
        else:
            balanced, normalised = given == "balanced", kind == "normalised"
            weigh = formulas.expected_cost(true, predicted, costs, balanced=balanced, normalised=normalised)
        return lambda weights: weigh(weights)[..., None]

    return weighing


def net_benefit(rows: np.ndarray, count: int, options: ClassOptions) -> Weigh:
    true, predicted, scores = parts(rows)
    risk = 0.5 if options.threshold is None else options.threshold
    weigh = formulas.net_benefit(true, predicted, scores if has_scores(rows) else None, count, risk)
    return lambda weights: _with_headline(weigh(weights), sum_by(weights, true, count))


def of_scores(formula: Callable[[np.ndarray, np.ndarray, ClassOptions], Weigh], *, per_class: bool = True) -> Weighing:
    """A measure of the true classes and the probabilities, which is undefined without those."""

    def weighing(rows: np.ndarray, count: int, options: ClassOptions) -> Weigh:
        true, _, scores = parts(rows)
        if has_scores(rows):
            return formula(true, scores, options)
        return lambda weights: np.full((*weights.shape[:-1], count + 1 if per_class else 1), np.nan)

    return weighing


def of_ranking(summary: int) -> Weighing:
    def ranking(true: np.ndarray, scores: np.ndarray, options: ClassOptions) -> Weigh:
        count = scores.shape[1]
        weigh = formulas.ranking(formulas.one_hot(true, count), scores, summary, options.specificity)
        return lambda weights: _with_headline(weigh(weights), sum_by(weights, true, count))

    return of_scores(ranking)


def top_label_error(true: np.ndarray, scores: np.ndarray, options: ClassOptions) -> Weigh:
    weigh = _binned_error(scores.max(axis=1), scores.argmax(axis=1) == true, options.bins)
    return lambda weights: weigh(weights)[..., None]


def class_wise_error(true: np.ndarray, scores: np.ndarray, options: ClassOptions) -> Weigh:
    errors = [_binned_error(column, true == k, options.bins) for k, column in enumerate(scores.T)]

    def weigh(weights: np.ndarray) -> np.ndarray:
        values = [error(weights) for error in errors]
        return np.stack([*values, np.mean(values, axis=0)], axis=-1)

    return weigh


def _binned_error(confidence: np.ndarray, happened: np.ndarray, bins: int) -> Weigh:
    return formulas.calibration_error(confidence, happened, formulas.bin_of(confidence, bins), bins)


def kernel_error(true: np.ndarray, scores: np.ndarray, options: ClassOptions) -> Weigh:
    """Over all pairs of up to 2,000 cases. Beyond that, over the pairs within random blocks, which stays unbiased."""
    size = max(2, _KERNEL_PAIRS // len(true))
    groups = np.array_split(np.random.default_rng(0).permutation(len(true)), math.ceil(len(true) / size))
    errors = formulas.residuals(true, scores)
    blocks = [formulas.case_pairs(scores, errors, group, len(group), options.bandwidth) for group in groups]
    return lambda weights: formulas.kernel_error(blocks, weights)[..., None]


def headline(terms: np.ndarray, _: ClassOptions) -> np.ndarray:
    return terms[..., -1]


def _with_headline(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Each class's value, and then the second of two classes' or the mean of those in the truth."""
    mean = np.where(sizes > 0, values, 0).sum(axis=-1) / np.count_nonzero(sizes, axis=-1)
    return np.concatenate([values, (values[..., 1] if values.shape[-1] == 2 else mean)[..., None]], axis=-1)
