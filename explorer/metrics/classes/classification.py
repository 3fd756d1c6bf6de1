"""Image-level classification: measures of the predicted classes, and of how scores rank the cases.

Each takes `(pred, gt)` or one `Predictions`, which also carries class names, weights and a risk
threshold. `pred` holds labels, or probabilities whose most probable class is predicted. Definitions
follow Metrics Reloaded (arXiv 2206.01653). What is undefined is NaN, without a warning.

A measure with a `positive` option scores that class against the rest. Without it, it scores the
second of two classes, or takes the mean over the classes in the truth, which is NaN if any term is.
"""

import math
from collections.abc import Callable, Hashable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from explorer.errors import InputError
from explorer.metrics.classes import cases as _cases
from explorer.metrics.classes.predictions import Predictions
from explorer.metrics.maps.options import Conventions

Given = ArrayLike | Predictions


def balanced_accuracy(pred: Given, gt: ArrayLike | None = None) -> float:
    """Mean sensitivity, from 0 to 1; higher is better. Classes that the truth lacks are left out."""
    matrix = Predictions.of(pred, gt).confusion
    sizes = matrix.sum(axis=1)
    return float(np.mean(matrix.diagonal()[sizes > 0] / sizes[sizes > 0]))


def expected_cost(
    pred: Given, gt: ArrayLike | None = None, *, costs: ArrayLike | None = None, normalised: bool = False
) -> float:
    """The mean cost of a case, from 0 up; lower is better.

    `costs[i][j]` is the cost of predicting class j for class i. By default an error costs the inverse
    of its true class's share, scaled to give 1 − balanced accuracy. `normalised` divides by the cost
    of the best constant answer, so that 1 is no better than that; NaN if that answer is free.
    """
    matrix = Predictions.of(pred, gt).confusion
    sizes = matrix.sum(axis=1)
    if costs is None:
        per_error = matrix.sum() / (np.count_nonzero(sizes) * np.where(sizes > 0, sizes, np.inf))
        costs = per_error[:, None] * (1 - np.eye(len(matrix)))
    table = _square(costs, len(matrix), "costs")
    return _share((table * matrix).sum(), (sizes @ table).min() if normalised else matrix.sum())


def net_benefit(
    pred: Given, gt: ArrayLike | None = None, *, threshold: float = 0.5, positive: Hashable | None = None
) -> float:
    """(TP − FP·θ/(1 − θ)) / N at a risk threshold θ, at most the prevalence; higher is better.

    With scores, a case is positive where its probability is at least θ; without, the predicted
    labels stand. Calling no case positive gives 0.
    """
    cases = Predictions.of(pred, gt)
    if _cases.as_share(threshold, "threshold") == 1:
        raise InputError("At threshold 1 a false positive costs infinitely much. Use a number below 1.")

    def benefit(index: int) -> float:
        called = cases.predicted == index if cases.scores is None else cases.scores[:, index] >= threshold
        gains = np.where(cases.true == index, 1, -threshold / (1 - threshold))
        return float(np.average(gains * called, weights=cases.counted))

    return cases.against_rest(benefit, positive)


def weighted_kappa(
    pred: Given, gt: ArrayLike | None = None, *, costs: ArrayLike | Literal["linear", "quadratic"] | None = None
) -> float:
    """1 − the cost of the errors over their cost by chance; at most 1, 0 is chance, higher is better.

    `costs` is the weight matrix (true class down), or "linear" or "quadratic" in how far apart two
    classes are listed; by default all errors cost 1, which is Cohen's kappa. If a grade never
    occurs, list the grades in a `Predictions`. NaN when chance costs nothing.
    """
    matrix = Predictions.of(pred, gt).confusion
    apart = np.abs(np.subtract(*np.indices(matrix.shape)))
    if isinstance(costs, str):
        if costs not in ("linear", "quadratic"):
            raise InputError(f"costs is {costs!r}. Use linear, quadratic or a matrix.")
        costs = apart if costs == "linear" else apart**2
    table = _square(apart > 0 if costs is None else costs, len(matrix), "costs")
    return 1 - _share(matrix.sum() * (table * matrix).sum(), matrix.sum(axis=1) @ table @ matrix.sum(axis=0))


def class_sensitivity(pred: Given, gt: ArrayLike | None = None, *, positive: Hashable | None = None) -> float:
    """TP / (TP + FN), from 0 to 1; higher is better. NaN without positives."""
    return _of_counts(pred, gt, positive, lambda tp, fp, fn, tn: _share(tp, tp + fn))


def class_specificity(pred: Given, gt: ArrayLike | None = None, *, positive: Hashable | None = None) -> float:
    """TN / (TN + FP), from 0 to 1; higher is better. NaN without negatives."""
    return _of_counts(pred, gt, positive, lambda tp, fp, fn, tn: _share(tn, tn + fp))


def class_precision(pred: Given, gt: ArrayLike | None = None, *, positive: Hashable | None = None) -> float:
    """TP / (TP + FP), from 0 to 1; higher is better. NaN when the class is never predicted."""
    return _of_counts(pred, gt, positive, lambda tp, fp, fn, tn: _share(tp, tp + fp))


def class_f_beta(
    pred: Given, gt: ArrayLike | None = None, *, beta_squared: float = 1.0, positive: Hashable | None = None
) -> float:
    """The F-measure, F1 by default, from 0 to 1; higher is better. NaN for a class on neither side."""
    weight = Conventions(beta_squared=beta_squared).beta_squared
    return _of_counts(pred, gt, positive, lambda tp, fp, fn, tn: _share(tp, tp + (weight * fn + fp) / (1 + weight)))


def lr_plus(pred: Given, gt: ArrayLike | None = None, *, positive: Hashable | None = None) -> float:
    """The positive likelihood ratio, sensitivity / (1 − specificity), from 0 up; higher is better.

    1 is chance. NaN without positives, and without false positives.
    """
    return _of_counts(pred, gt, positive, lambda tp, fp, fn, tn: _share(tp * (fp + tn), fp * (tp + fn)))


def auroc(scores: Given, gt: ArrayLike | None = None, *, positive: Hashable | None = None) -> float:
    """The chance that a positive outscores a negative, a tie counting half; higher is better.

    It runs from 0 to 1, and is NaN without positives or without negatives.
    """
    from sklearn.metrics import roc_auc_score

    return _of_ranking(scores, gt, positive, roc_auc_score)


def class_ap(scores: Given, gt: ArrayLike | None = None, *, positive: Hashable | None = None) -> float:
    """Average precision as scikit-learn's step sum, from 0 to 1; higher is better.

    Chance is the prevalence. NaN without positives. The MetricsReloaded package sums trapezoids.
    """
    from sklearn.metrics import average_precision_score

    return _of_ranking(scores, gt, positive, average_precision_score, needs_negatives=False)


def sensitivity_at_specificity(
    scores: Given, gt: ArrayLike | None = None, *, specificity: float = 0.9, positive: Hashable | None = None
) -> float:
    """The best sensitivity of any cut with at least a target specificity, from 0 to 1; higher is better.

    Nothing is interpolated. The cut is chosen on the cases that it is scored on, which flatters it.
    NaN without positives or without negatives.
    """
    from sklearn.metrics import roc_curve

    # The margin lets 1 false positive in 10 meet a target of 0.9, though 1 − 0.9 rounds below 0.1.
    allowed = 1 - _cases.as_share(specificity, "specificity") + 1e-12

    def best(true: np.ndarray, risks: np.ndarray, sample_weight: np.ndarray) -> float:
        fpr, tpr, _ = roc_curve(true, risks, sample_weight=sample_weight, drop_intermediate=False)
        return tpr[fpr <= allowed].max()

    return _of_ranking(scores, gt, positive, best)


def _of_counts(pred: Given, gt: ArrayLike | None, positive: Hashable | None, formula: Callable[..., float]) -> float:
    cases = Predictions.of(pred, gt)

    def value(index: int) -> float:
        # Sums and not differences, so that fractional weights leave an empty count at exactly 0.
        matrix, rest = cases.confusion, np.arange(len(cases.classes)) != index
        fp, fn, tn = matrix[rest, index].sum(), matrix[index, rest].sum(), matrix[np.ix_(rest, rest)].sum()
        return formula(matrix[index, index], fp, fn, tn)

    return cases.against_rest(value, positive)


def _of_ranking(
    scores: Given,
    gt: ArrayLike | None,
    positive: Hashable | None,
    formula: Callable[..., float],
    *,
    needs_negatives: bool = True,
) -> float:
    cases = Predictions.of(scores, gt, scored=True)
    kept = cases.counted > 0
    risks = cases.probabilities()[kept]

    def value(index: int) -> float:
        true = cases.true[kept] == index
        if not true.any() or (needs_negatives and true.all()):
            return math.nan
        return formula(true, risks[:, index], sample_weight=cases.counted[kept])

    return cases.against_rest(value, positive)


def _square(values: ArrayLike, size: int, role: str) -> np.ndarray:
    table = _cases.as_numbers(values, role)
    if table.shape != (size, size):
        raise InputError(f"The {role} have shape {table.shape}. Pass {size}×{size}: true class down, predicted across.")
    return table


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan
