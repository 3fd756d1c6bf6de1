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
from explorer.metrics.labels.confusion import Confusion, recall_from
from explorer.metrics.maps.options import Conventions

Given = ArrayLike | Predictions


def balanced_accuracy(pred: Given, gt: ArrayLike | None = None) -> float:
    """Mean sensitivity, from 0 to 1; higher is better. Classes that the truth lacks are left out.

    Parameters
    ----------
    pred : array_like or Predictions
        The predicted label of each of n cases, or probabilities shaped (n, K) or (n,).
    gt : array_like, optional
        The n true labels. Leave it out with a `Predictions`.

    Returns
    -------
    float
        The mean over classes of TP / (TP + FN).

    References
    ----------
    .. [1] Maier-Hein et al., "Metrics reloaded: recommendations for image analysis validation", Nature Methods,
       2024. arXiv:2206.01653.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.balanced_accuracy([0, 0, 1, 1, 1], [0, 0, 0, 1, 1]), 3)
    0.833
    """
    matrix = Predictions.of(pred, gt).confusion
    return Confusion(tuple(range(len(matrix))), matrix).macc()


def expected_cost(
    pred: Given, gt: ArrayLike | None = None, *, costs: ArrayLike | None = None, normalised: bool = False
) -> float:
    """The mean cost of a case, from 0 up; lower is better.

    `costs[i][j]` is the cost of predicting class j for class i. By default an error costs the inverse
    of its true class's share, scaled to give 1 − balanced accuracy. `normalised` divides by the cost
    of the best constant answer, so that 1 is no better than that; NaN if that answer is free.

    Parameters
    ----------
    pred : array_like or Predictions
        The predicted label of each of n cases, or probabilities shaped (n, K) or (n,).
    gt : array_like, optional
        The n true labels. Leave it out with a `Predictions`.
    costs : array_like, optional
        A K×K table of costs, none negative, with the true class down.
    normalised : bool, default False
        Whether to divide by the cost of the best constant answer.

    Returns
    -------
    float
        The mean cost, or its ratio to that of the best constant answer.

    References
    ----------
    .. [1] Maier-Hein et al., "Metrics reloaded: recommendations for image analysis validation", Nature Methods,
       2024. arXiv:2206.01653.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.expected_cost([0, 0, 1, 1, 1], [0, 0, 0, 1, 1], costs=[[0, 1], [5, 0]]), 3)
    0.2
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

    Parameters
    ----------
    pred : array_like or Predictions
        The predicted label of each of n cases, or probabilities shaped (n, K) or (n,).
    gt : array_like, optional
        The n true labels. Leave it out with a `Predictions`.
    threshold : float, default 0.5
        The risk θ from which one would act, from 0 to just below 1.
    positive : hashable, optional
        The class to score against the rest. By default the second of two, or else the mean over the classes in
        the truth.

    Returns
    -------
    float
        The net number of true positives per case.

    References
    ----------
    .. [1] Vickers and Elkin, "Decision curve analysis: a novel method for evaluating prediction models",
       Medical Decision Making, 2006.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.net_benefit([0.1, 0.4, 0.35, 0.8], [0, 0, 1, 1], threshold=0.2), 3)
    0.438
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

    Parameters
    ----------
    pred : array_like or Predictions
        The predicted label of each of n cases, or probabilities shaped (n, K) or (n,).
    gt : array_like, optional
        The n true labels. Leave it out with a `Predictions`.
    costs : array_like or {"linear", "quadratic"}, optional
        What each confusion costs.

    Returns
    -------
    float
        The share of the cost by chance that the classifier avoids.

    References
    ----------
    .. [1] Cohen, "Weighted kappa: nominal scale agreement with provision for scaled disagreement or partial
       credit", Psychological Bulletin, 1968.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.weighted_kappa([0, 1, 2, 1], [0, 1, 2, 2], costs="quadratic"), 3)
    0.8
    """
    cases = Predictions.of(pred, gt)
    if isinstance(costs, str):
        costs = formulas.named_costs(checked("costs", costs, Choice("linear", "quadratic")), len(cases.classes))
    weigh = formulas.weighted_kappa(cases.true, cases.predicted, _cost_table(costs, len(cases.classes)))
    return float(weigh(cases.counted))


def class_sensitivity(pred: Given, gt: ArrayLike | None = None, *, positive: Hashable | None = None) -> float:
    """TP / (TP + FN), from 0 to 1; higher is better. NaN without positives.

    Parameters
    ----------
    pred : array_like or Predictions
        The predicted label of each of n cases, or probabilities shaped (n, K) or (n,).
    gt : array_like, optional
        The n true labels. Leave it out with a `Predictions`.
    positive : hashable, optional
        The class to score against the rest. By default the second of two, or else the mean over the classes in
        the truth.

    Returns
    -------
    float
        The share of a class's cases that are found.

    References
    ----------
    .. [1] Maier-Hein et al., "Metrics reloaded: recommendations for image analysis validation", Nature Methods,
       2024. arXiv:2206.01653.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.class_sensitivity([0, 0, 1, 1, 1], [0, 0, 0, 1, 1], positive=0), 3)
    0.667
    """
    return _of_counts(pred, gt, positive, recall_from)


def class_specificity(pred: Given, gt: ArrayLike | None = None, *, positive: Hashable | None = None) -> float:
    """TN / (TN + FP), from 0 to 1; higher is better. NaN without negatives.

    Parameters
    ----------
    pred : array_like or Predictions
        The predicted label of each of n cases, or probabilities shaped (n, K) or (n,).
    gt : array_like, optional
        The n true labels. Leave it out with a `Predictions`.
    positive : hashable, optional
        The class to score against the rest. By default the second of two, or else the mean over the classes in
        the truth.

    Returns
    -------
    float
        The share of the other cases that are not called this class.

    References
    ----------
    .. [1] Maier-Hein et al., "Metrics reloaded: recommendations for image analysis validation", Nature Methods,
       2024. arXiv:2206.01653.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.class_specificity([0, 0, 1, 1, 1], [0, 0, 0, 1, 1]), 3)
    0.667
    """
    return _of_counts(pred, gt, positive, Counts.specificity)


def class_precision(pred: Given, gt: ArrayLike | None = None, *, positive: Hashable | None = None) -> float:
    """TP / (TP + FP), from 0 to 1; higher is better. NaN when the class is never predicted.

    Parameters
    ----------
    pred : array_like or Predictions
        The predicted label of each of n cases, or probabilities shaped (n, K) or (n,).
    gt : array_like, optional
        The n true labels. Leave it out with a `Predictions`.
    positive : hashable, optional
        The class to score against the rest. By default the second of two, or else the mean over the classes in
        the truth.

    Returns
    -------
    float
        The share of the cases called a class that belong to it.

    References
    ----------
    .. [1] Maier-Hein et al., "Metrics reloaded: recommendations for image analysis validation", Nature Methods,
       2024. arXiv:2206.01653.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.class_precision([0, 0, 1, 1, 1], [0, 0, 0, 1, 1]), 3)
    0.667
    """
    return _of_counts(pred, gt, positive, formulas.precision)


def class_f_beta(
    pred: Given, gt: ArrayLike | None = None, *, beta_squared: float = 1.0, positive: Hashable | None = None
) -> float:
    """The F-measure, F1 by default, from 0 to 1; higher is better. NaN for a class on neither side.

    Parameters
    ----------
    pred : array_like or Predictions
        The predicted label of each of n cases, or probabilities shaped (n, K) or (n,).
    gt : array_like, optional
        The n true labels. Leave it out with a `Predictions`.
    beta_squared : float, default 1.0
        β². Above 1 it favours sensitivity, and below 1 precision.
    positive : hashable, optional
        The class to score against the rest. By default the second of two, or else the mean over the classes in
        the truth.

    Returns
    -------
    float
        (1 + β²)·TP / ((1 + β²)·TP + β²·FN + FP).

    References
    ----------
    .. [1] van Rijsbergen, "Information Retrieval", 2nd edition, 1979.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.class_f_beta([0, 0, 1, 1, 1], [0, 0, 0, 1, 1]), 3)
    0.8
    """
    weight = Conventions(beta_squared=beta_squared).beta_squared
    return _of_counts(pred, gt, positive, lambda counts: counts.f_beta(beta_squared=weight, empty="skip"))


def lr_plus(pred: Given, gt: ArrayLike | None = None, *, positive: Hashable | None = None) -> float:
    """The positive likelihood ratio, sensitivity / (1 − specificity), from 0 up; higher is better.

    1 is chance. NaN without positives, and without false positives.

    Parameters
    ----------
    pred : array_like or Predictions
        The predicted label of each of n cases, or probabilities shaped (n, K) or (n,).
    gt : array_like, optional
        The n true labels. Leave it out with a `Predictions`.
    positive : hashable, optional
        The class to score against the rest. By default the second of two, or else the mean over the classes in
        the truth.

    Returns
    -------
    float
        How many times likelier a positive call is for a positive case than for a negative one.

    References
    ----------
    .. [1] Maier-Hein et al., "Metrics reloaded: recommendations for image analysis validation", Nature Methods,
       2024. arXiv:2206.01653.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.lr_plus([0, 0, 1, 1, 1], [0, 0, 0, 1, 1]), 3)
    3.0
    """
    return _of_counts(pred, gt, positive, formulas.likelihood_ratio)


def auroc(scores: Given, gt: ArrayLike | None = None, *, positive: Hashable | None = None) -> float:
    """The chance that a positive outscores a negative, a tie counting half; higher is better.

    It runs from 0 to 1, and is NaN without positives or without negatives.

    Parameters
    ----------
    scores : array_like or Predictions
        Probabilities shaped (n, K), or the n probabilities of the second of two classes.
    gt : array_like, optional
        The n true labels. Leave it out with a `Predictions`.
    positive : hashable, optional
        The class to score against the rest. By default the second of two, or else the mean over the classes in
        the truth.

    Returns
    -------
    float
        The area under the ROC curve; 0.5 is chance.

    References
    ----------
    .. [1] Hanley and McNeil, "The meaning and use of the area under a receiver operating characteristic (ROC)
       curve", Radiology, 1982.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.auroc([0.1, 0.4, 0.35, 0.8], [0, 0, 1, 1]), 3)
    0.75
    """
    return _of_ranking(scores, gt, positive, formulas.AUROC)


def class_ap(scores: Given, gt: ArrayLike | None = None, *, positive: Hashable | None = None) -> float:
    """Average precision as scikit-learn's step sum, from 0 to 1; higher is better.

    Chance is the prevalence. NaN without positives. The MetricsReloaded package sums trapezoids.

    Parameters
    ----------
    scores : array_like or Predictions
        Probabilities shaped (n, K), or the n probabilities of the second of two classes.
    gt : array_like, optional
        The n true labels. Leave it out with a `Predictions`.
    positive : hashable, optional
        The class to score against the rest. By default the second of two, or else the mean over the classes in
        the truth.

    Returns
    -------
    float
        The sum over cuts of the step in recall times the precision.

    References
    ----------
    .. [1] Maier-Hein et al., "Metrics reloaded: recommendations for image analysis validation", Nature Methods,
       2024. arXiv:2206.01653.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.class_ap([0.1, 0.4, 0.35, 0.8], [0, 0, 1, 1]), 3)
    0.833
    """
    return _of_ranking(scores, gt, positive, formulas.AP)


def sensitivity_at_specificity(
    scores: Given, gt: ArrayLike | None = None, *, specificity: float = 0.9, positive: Hashable | None = None
) -> float:
    """The best sensitivity of any cut with at least a target specificity, from 0 to 1; higher is better.

    Nothing is interpolated. The cut is chosen on the cases that it is scored on, which flatters it.
    NaN without positives or without negatives.

    Parameters
    ----------
    scores : array_like or Predictions
        Probabilities shaped (n, K), or the n probabilities of the second of two classes.
    gt : array_like, optional
        The n true labels. Leave it out with a `Predictions`.
    specificity : float, default 0.9
        The least specificity that a cut must reach, from 0 to 1.
    positive : hashable, optional
        The class to score against the rest. By default the second of two, or else the mean over the classes in
        the truth.

    Returns
    -------
    float
        The sensitivity at the best such cut.

    References
    ----------
    .. [1] Maier-Hein et al., "Metrics reloaded: recommendations for image analysis validation", Nature Methods,
       2024. arXiv:2206.01653.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.sensitivity_at_specificity([0.1, 0.4, 0.35, 0.8], [0, 0, 1, 1], specificity=0.9), 3)
    0.5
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
