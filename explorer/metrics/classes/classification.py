"""Image-level classification: measures of the predicted classes, and of how scores rank the cases.

Each takes `(pred, gt)` or one `Predictions`, which also carries class names, weights and a risk
threshold. `pred` holds labels, or probabilities whose most probable class is predicted. Definitions
follow Metrics Reloaded (arXiv 2206.01653). What is undefined is NaN, without a warning.

A measure with a `positive` option scores that class against the rest. Without it, it scores the
second of two classes, or takes the mean over the classes in the truth, which is NaN if any term is.
"""

from collections.abc import Callable, Hashable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from explorer._options import Choice, Number, checked
from explorer.errors import InputError
from explorer.metrics.classes import formulas
from explorer.metrics.classes.cases import as_numbers
from explorer.metrics.classes.predictions import Predictions
from explorer.metrics.counts import Counts
from explorer.metrics.labels.confusion import macc_of, recall_from
from explorer.metrics.maps.options import Conventions

Given = ArrayLike | Predictions


def balanced_accuracy(pred: Given, gt: ArrayLike | None = None) -> float:
    """Mean sensitivity, from 0 to 1; higher is better. Classes that the truth lacks are left out."""
    return float(macc_of(Predictions.of(pred, gt).confusion))


def expected_cost(
    pred: Given, gt: ArrayLike | None = None, *, costs: ArrayLike | None = None, normalised: bool = False
) -> float:
    """The mean cost of a case, from 0 up; lower is better.

    `costs[i][j]` is the cost of predicting class j for class i. By default an error costs the inverse
    of its true class's share, scaled to give 1 − balanced accuracy. `normalised` divides by the cost
    of the best constant answer, so that 1 is no better than that; NaN if that answer is free.
    """
    cases = Predictions.of(pred, gt)
    table = _cost_table(costs, len(cases.classes))
    weigh = formulas.expected_cost(cases.true, cases.predicted, table, balanced=costs is None, normalised=normalised)
    return float(weigh(cases.counted))


def net_benefit(
    pred: Given, gt: ArrayLike | None = None, *, threshold: float = 0.5, positive: Hashable | None = None
) -> float:
    """(TP − FP·θ/(1 − θ)) / N at a risk threshold θ, at most the prevalence; higher is better.

    With scores, a case is positive where its probability is at least θ; without, the predicted
    labels stand. Calling no case positive gives 0.
    """
    cases = Predictions.of(pred, gt)
    threshold = checked("threshold", threshold, Number(0, 1))
    if threshold == 1:
        raise InputError("At threshold 1 a false positive costs infinitely much. Use a number below 1.")
    weigh = formulas.net_benefit(cases.true, cases.predicted, cases.scores, len(cases.classes), threshold)
    return cases.against_rest(weigh(cases.counted).item, positive)


def weighted_kappa(
    pred: Given, gt: ArrayLike | None = None, *, costs: ArrayLike | Literal["linear", "quadratic"] | None = None
) -> float:
    """1 − the cost of the errors over their cost by chance; at most 1, 0 is chance, higher is better.

    `costs` is the weight matrix (true class down), or "linear" or "quadratic" in how far apart two
    classes are listed; by default all errors cost 1, which is Cohen's kappa. If a grade never
    occurs, list the grades in a `Predictions`. NaN when chance costs nothing.
    """
    cases = Predictions.of(pred, gt)
    if isinstance(costs, str):
        costs = formulas.named_costs(checked("costs", costs, Choice("linear", "quadratic")), len(cases.classes))
    weigh = formulas.weighted_kappa(cases.true, cases.predicted, _cost_table(costs, len(cases.classes)))
    return float(weigh(cases.counted))


def class_sensitivity(pred: Given, gt: ArrayLike | None = None, *, positive: Hashable | None = None) -> float:
    """TP / (TP + FN), from 0 to 1; higher is better. NaN without positives."""
    return _of_counts(pred, gt, positive, recall_from)


def class_specificity(pred: Given, gt: ArrayLike | None = None, *, positive: Hashable | None = None) -> float:
    """TN / (TN + FP), from 0 to 1; higher is better. NaN without negatives."""
    return _of_counts(pred, gt, positive, Counts.specificity)


def class_precision(pred: Given, gt: ArrayLike | None = None, *, positive: Hashable | None = None) -> float:
    """TP / (TP + FP), from 0 to 1; higher is better. NaN when the class is never predicted."""
    return _of_counts(pred, gt, positive, formulas.precision)


def class_f_beta(
    pred: Given, gt: ArrayLike | None = None, *, beta_squared: float = 1.0, positive: Hashable | None = None
) -> float:
    """The F-measure, F1 by default, from 0 to 1; higher is better. NaN for a class on neither side."""
    weight = Conventions(beta_squared=beta_squared).beta_squared
    return _of_counts(pred, gt, positive, lambda counts: counts.f_beta(beta_squared=weight, empty="skip"))


def lr_plus(pred: Given, gt: ArrayLike | None = None, *, positive: Hashable | None = None) -> float:
    """The positive likelihood ratio, sensitivity / (1 − specificity), from 0 up; higher is better.

    1 is chance. NaN without positives, and without false positives.
    """
    return _of_counts(pred, gt, positive, formulas.likelihood_ratio)


def auroc(scores: Given, gt: ArrayLike | None = None, *, positive: Hashable | None = None) -> float:
    """The chance that a positive outscores a negative, a tie counting half; higher is better.

    It runs from 0 to 1, and is NaN without positives or without negatives.
    """
    return _of_ranking(scores, gt, positive, formulas.AUROC)


def class_ap(scores: Given, gt: ArrayLike | None = None, *, positive: Hashable | None = None) -> float:
    """Average precision as scikit-learn's step sum, from 0 to 1; higher is better.

    Chance is the prevalence. NaN without positives. The MetricsReloaded package sums trapezoids.
    """
    return _of_ranking(scores, gt, positive, formulas.AP)


def sensitivity_at_specificity(
    scores: Given, gt: ArrayLike | None = None, *, specificity: float = 0.9, positive: Hashable | None = None
) -> float:
    """The best sensitivity of any cut with at least a target specificity, from 0 to 1; higher is better.

    Nothing is interpolated. The cut is chosen on the cases that it is scored on, which flatters it.
    NaN without positives or without negatives.
    """
    return _of_ranking(scores, gt, positive, formulas.AT_TARGET, checked("specificity", specificity, Number(0, 1)))


def _of_counts(
    pred: Given, gt: ArrayLike | None, positive: Hashable | None, formula: Callable[[Counts], np.ndarray]
) -> float:
    cases = Predictions.of(pred, gt)

    def value(index: int) -> float:
        # Sums and not differences, so that fractional weights leave an empty count at exactly 0.
        matrix, rest = cases.confusion, np.arange(len(cases.classes)) != index
        fp, fn, tn = matrix[rest, index].sum(), matrix[index, rest].sum(), matrix[np.ix_(rest, rest)].sum()
        return float(formula(Counts(matrix[index, index], fp, fn, tn)))

    return cases.against_rest(value, positive)


def _of_ranking(
    scores: Given, gt: ArrayLike | None, positive: Hashable | None, summary: int, target: float = 0
) -> float:
    cases = Predictions.of(scores, gt, scored=True)

    def value(index: int) -> float:
        weigh = formulas.ranking(cases.true[:, None] == index, cases.probabilities()[:, [index]], summary, target)
        return weigh(cases.counted).item()

    return cases.against_rest(value, positive)


def _cost_table(costs: ArrayLike | None, size: int) -> np.ndarray:
    table = formulas.named_costs("equal", size) if costs is None else as_numbers(costs, "costs")
    if table.shape != (size, size):
        raise InputError(f"The costs have shape {table.shape}. Pass {size}×{size}: true class down, predicted across.")
    return table
