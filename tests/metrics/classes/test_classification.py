"""The classification measures, against their definitions and against scikit-learn."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import explorer
from explorer.errors import InputError
from explorer.metrics.classes import calibration
from explorer.metrics.classes.calibration import brier, class_ece, ece, kce, nll, reliability, root_brier
from explorer.metrics.classes.classification import (
    auroc,
    balanced_accuracy,
    class_ap,
    class_f_beta,
    class_precision,
    class_sensitivity,
    class_specificity,
    expected_cost,
    lr_plus,
    net_benefit,
    sensitivity_at_specificity,
    weighted_kappa,
)
from explorer.metrics.classes.predictions import Predictions

pytestmark = pytest.mark.filterwarnings("error")

OF_LABELS = (balanced_accuracy, expected_cost, weighted_kappa, lr_plus)
OF_LABELS += (class_sensitivity, class_specificity, class_precision, class_f_beta)
OF_SCORES = (auroc, class_ap, sensitivity_at_specificity, brier, root_brier, nll, ece, class_ece, kce)
ALL = (*OF_LABELS, net_benefit, *OF_SCORES)
samples = pytest.mark.parametrize(("seed", "classes"), [(0, 2), (1, 2), (2, 3), (3, 5)])


def close(value):
    return pytest.approx(value, rel=0, abs=1e-12, nan_ok=True)


def calibrated(seed, classes, size=80):
    """Scores, and labels drawn from them."""
    random = np.random.default_rng(seed)
    scores = random.dirichlet(np.linspace(0.5, 1.5, classes), size)
    return scores, (random.random((size, 1)) > scores.cumsum(axis=1)).sum(axis=1)


@samples
def test_agrees_with_scikit_learn(seed, classes):
    scores, gt = calibrated(seed, classes)
    pred, average = scores.argmax(axis=1), "binary" if classes == 2 else "macro"
    risks = scores[:, 1] if classes == 2 else scores
    assert explorer.score(pred, gt, "classification", measures="accuracy")["accuracy"] == close(
        sk.accuracy_score(gt, pred)
    )
    assert balanced_accuracy(pred, gt) == close(sk.balanced_accuracy_score(gt, pred))
    assert expected_cost(pred, gt) == close(1 - sk.balanced_accuracy_score(gt, pred))
    assert class_sensitivity(pred, gt) == close(sk.recall_score(gt, pred, average=average))
    assert class_precision(pred, gt) == close(sk.precision_score(gt, pred, average=average))
    assert class_f_beta(pred, gt, beta_squared=4) == close(sk.fbeta_score(gt, pred, beta=2, average=average))
    for costs in (None, "linear", "quadratic"):
        assert weighted_kappa(pred, gt, costs=costs) == close(sk.cohen_kappa_score(gt, pred, weights=costs))
    assert auroc(risks, gt) == close(sk.roc_auc_score(gt, risks, multi_class="ovr"))
    assert class_ap(risks, gt) == close(sk.average_precision_score(gt, risks))
    by_class = risks.T if risks.ndim == 2 else (1 - risks, risks)
    assert brier(risks, gt) == close(sum(sk.brier_score_loss(gt == k, each) for k, each in enumerate(by_class)))
    assert root_brier(risks, gt) ** 2 == close(brier(risks, gt))
    assert nll(risks, gt) == close(sk.log_loss(gt, risks))
    assert lr_plus(pred, gt, positive=1) == close(sk.class_likelihood_ratios(gt == 1, pred == 1)[0])
    assert class_specificity(pred, gt, positive=1) == close(sk.recall_score(gt != 1, pred != 1))


@samples
def test_agrees_with_scikit_learn_under_weights_and_ties(seed, classes):
    scores, gt = calibrated(seed, classes, 200)
    random = np.random.default_rng(seed)
    scores = np.array([random.multinomial(10, row) for row in scores]) / 10
    weights = random.poisson(1, len(gt)) * random.random(len(gt))
    cases, weighted = Predictions.from_scores(scores, gt, weights=weights), {"sample_weight": weights}
    pred = cases.predicted
    assert cases.confusion == close(sk.confusion_matrix(gt, pred, **weighted))
    assert balanced_accuracy(cases) == close(sk.balanced_accuracy_score(gt, pred, **weighted))
    assert expected_cost(cases) == close(1 - sk.balanced_accuracy_score(gt, pred, **weighted))
    assert weighted_kappa(cases, costs="linear") == close(sk.cohen_kappa_score(gt, pred, weights="linear", **weighted))
    for k in range(classes):
        true, called, risks = gt == k, pred == k, scores[:, k]
        assert class_sensitivity(cases, positive=k) == close(sk.recall_score(true, called, **weighted))
        assert class_specificity(cases, positive=k) == close(sk.recall_score(~true, ~called, **weighted))
        assert class_precision(cases, positive=k) == close(sk.precision_score(true, called, **weighted))
        assert class_f_beta(cases, positive=k) == close(sk.f1_score(true, called, **weighted))
        assert auroc(cases, positive=k) == close(sk.roc_auc_score(true, risks, **weighted))
        assert class_ap(cases, positive=k) == close(sk.average_precision_score(true, risks, **weighted))
        fpr, tpr, _ = sk.roc_curve(true, risks, drop_intermediate=False, **weighted)
        assert sensitivity_at_specificity(cases, specificity=0.7, positive=k) == close(tpr[fpr <= 0.3].max())


@samples
def test_costs_kappa_and_mcc_follow_their_definitions(seed, classes):
    scores, gt = calibrated(seed, classes)
    pred, costs = scores.argmax(axis=1), np.random.default_rng(seed).random((classes, classes))
    paid = np.mean([costs[true, said] for true, said in zip(gt, pred, strict=True)])
    constant = min(np.mean([costs[true, said] for true in gt]) for said in range(classes))
    chance = np.mean([costs[true, said] for true in gt for said in pred])
    assert expected_cost(pred, gt, costs=costs) == close(paid)
    assert expected_cost(pred, gt, costs=costs, normalised=True) == close(paid / constant)
    assert weighted_kappa(pred, gt, costs=costs) == close(1 - paid / chance)
    x, y = (hot - hot.mean(axis=0) for hot in np.eye(classes)[[pred, gt]])
    mcc = explorer.score(pred, gt, "classification", measures="mcc")["mcc"]
    assert mcc == close((x * y).sum() / math.sqrt((x * x).sum() * (y * y).sum()))


@pytest.mark.parametrize("seed", range(4))
def test_cuts_on_tied_scores_follow_their_definitions(seed):
    scores, gt = calibrated(seed, 2)
    risks = scores[:, 1].round(1)
    sick, healthy = risks[gt == 1], risks[gt == 0]
    assert auroc(risks, gt) == close(np.mean([(a > b) + (a == b) / 2 for a in sick for b in healthy]))
    for target in (0, 0.5, 0.8, 1):
        best = max((sick >= cut).mean() for cut in [*risks, 2] if (healthy < cut).mean() >= target)
        assert sensitivity_at_specificity(risks, gt, specificity=target) == close(best)
    expected = ((sick >= 0.2).sum() - (healthy >= 0.2).sum() / 4) / len(gt)
    assert net_benefit(risks, gt, threshold=0.2) == close(expected)
    assert net_benefit(risks >= 0.2, gt, threshold=0.2) == close(expected)


def test_a_specificity_exactly_on_target_meets_it():
    assert sensitivity_at_specificity([0.9] + [0.1] * 9 + [0.5], [0] * 10 + [1], specificity=0.9) == 1


def plain_ece(stated, happened, bins):
    total = 0
    for index in range(bins):
        inside = (stated <= (index + 1) / bins) & ((stated > index / bins) | (index == 0))
        if inside.any():
            total += inside.mean() * abs(happened[inside].mean() - stated[inside].mean())
    return total


@samples
@pytest.mark.parametrize("bins", [1, 10, 15])
def test_calibration_errors_follow_their_definitions(seed, classes, bins):
    scores, gt = calibrated(seed, classes)
    each = [plain_ece(scores[:, index], gt == index, bins) for index in range(classes)]
    assert ece(scores, gt, bins=bins) == close(plain_ece(scores.max(axis=1), scores.argmax(axis=1) == gt, bins))
    assert class_ece(scores, gt, bins=bins) == close(np.mean(each))
    assert class_ece(scores, gt, bins=bins, positive=0) == close(each[0])


def test_bins_hold_their_upper_bound_and_the_first_holds_zero():
    found = reliability([0, 0.1, 0.3, 0.7, 1], [1, 0, 0, 1, 1], positive=1)
    assert found.count.tolist() == [2, 0, 1, 0, 0, 0, 1, 0, 0, 1]
    assert found.confidence[:3] == close([0.05, math.nan, 0.3])
    assert found.frequency[:3] == close([0.5, math.nan, 0])


@samples
def test_kce_follows_its_definition(seed, classes, monkeypatch):
    monkeypatch.setattr(calibration, "_PAIRS_AT_ONCE", 200)
    scores, gt = calibrated(seed, classes, 30)
    weights, residuals = np.random.default_rng(seed).integers(0, 3, 30), np.eye(classes)[gt] - scores
    pairs = list(itertools.combinations(range(30), 2))
    distances = [math.dist(scores[i], scores[j]) for i, j in pairs]
    terms = np.exp(-np.array(distances) / 0.5) * [residuals[i] @ residuals[j] for i, j in pairs]
    assert kce(scores, gt) == close(terms.mean())
    weighted = np.average(terms, weights=[weights[i] * weights[j] for i, j in pairs])
    assert kce(Predictions.from_scores(scores, gt, weights=weights)) == close(weighted)


def test_overconfidence_shows_in_calibration_and_not_in_ranking():
    scores, gt = calibrated(0, 2, 1500)
    sharp = scores**3 / (scores**3).sum(axis=1, keepdims=True)
    assert auroc(sharp, gt) == close(auroc(scores, gt))
    for measure in (ece, class_ece, kce):
        assert measure(sharp, gt) > 2 * abs(measure(scores, gt))


@samples
def test_whole_weights_repeat_cases(seed, classes):
    scores, gt = calibrated(seed, classes)
    times = np.random.default_rng(seed).multinomial(80, np.full(80, 1 / 80))
    weighted = Predictions.from_scores(scores, gt).reweighted(times)
    repeated = Predictions.from_scores(scores.repeat(times, axis=0), gt.repeat(times))
    for measure in set(ALL) - {kce}:
        assert measure(weighted) == close(measure(repeated)), measure.__name__


def test_names_order_and_containers_change_nothing():
    scores, gt = calibrated(0, 3)
    order, names = np.random.default_rng(0).permutation(80), pd.Series(np.array(["ant", "bee", "cat"])[gt])
    named = Predictions.from_scores(pd.DataFrame(scores).iloc[order], names.iloc[order])
    assert named.classes == ("ant", "bee", "cat")
    for measure in ALL:
        assert measure(named) == close(measure(scores.tolist(), gt.astype(float))), measure.__name__
    assert auroc(named, positive="cat") == close(auroc(scores[:, 2], gt == 2))


def test_a_risk_threshold_sets_the_predicted_class():
    cases = Predictions.from_scores([0.1, 0.2, 0.6], ["well", "ill", "ill"], classes=["well", "ill"], threshold=0.2)
    assert cases.predicted.tolist() == [0, 1, 1]
    assert [class_sensitivity(cases, positive=name) for name in ("well", "ill")] == [1, 1]
    assert Predictions.from_scores([0.5, 0.51], [0, 1]).predicted.tolist() == [0, 1]


def test_a_listed_grade_that_never_occurs_keeps_its_distance():
    pred, gt = [0, 1, 3, 3, 0], [0, 3, 3, 1, 1]
    listed = weighted_kappa(Predictions.from_labels(pred, gt, classes=range(4)), costs="quadratic")
    assert listed == close(sk.cohen_kappa_score(gt, pred, labels=range(4), weights="quadratic"))
    assert listed != close(weighted_kappa(pred, gt, costs="quadratic"))


def test_undefined_cases_are_nan_and_silent():
    def undefined(cases):
        return {measure for measure in ALL if math.isnan(measure(cases))}

    one_class = {weighted_kappa, lr_plus, auroc, sensitivity_at_specificity}
    no_positives = one_class | {class_sensitivity, class_precision, class_f_beta, class_ap}
    assert undefined(Predictions.from_scores([0.1, 0.2], [0, 0])) == no_positives
    assert undefined(Predictions.from_scores([0.1, 0.2, 1], [0, 0, 1], weights=[0.1, 0.7, 0])) == no_positives
    assert undefined(Predictions.from_scores([0.9], [1])) == one_class | {class_specificity, kce}
    assert undefined(Predictions.from_scores([0.1, 0.9], [0, 1])) == {lr_plus}
    assert math.isnan(expected_cost([0, 1], [0, 0], normalised=True))


def test_a_class_that_the_truth_lacks_leaves_the_mean():
    assert balanced_accuracy([0, 2, 1, 1], [0, 0, 1, 1]) == class_sensitivity([0, 2, 1, 1], [0, 0, 1, 1]) == 0.75
    assert expected_cost([0, 2, 1, 1], [0, 0, 1, 1]) == 0.25


def test_a_sure_mistake_has_infinite_nll_unless_it_has_no_weight():
    cases = Predictions.from_scores([0, 1], [1, 1])
    assert (nll(cases), nll(cases.reweighted([0, 1])), brier(cases)) == (math.inf, 0, 1)


def test_predictions_are_frozen_copies():
    scores, gt = calibrated(0, 3)
    cases = Predictions.from_scores(scores, gt)
    before = brier(cases)
    scores[:] = 0
    assert brier(cases) == before
    with pytest.raises(ValueError, match="read-only"):
        cases.scores[0] = 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: balanced_accuracy([0, 1], [0, 1, 1]), "2 predictions for 3 true labels"),
        (lambda: balanced_accuracy([], []), "at least one entry"),
        (lambda: balanced_accuracy([0, 1]), "true labels are missing"),
        (lambda: balanced_accuracy(Predictions.of([0], [1]), [1]), "already hold"),
        (lambda: balanced_accuracy(["0", "1"], [0, 1]), "mix text and numbers"),
        (lambda: balanced_accuracy(["a", "b"], ["a", math.nan]), "without a label"),
        (lambda: balanced_accuracy(["a", None], ["a", "b"]), "without a label"),
        (lambda: balanced_accuracy(["a"], ["a"]), "at least two"),
        (lambda: balanced_accuracy([0, 1], [0.2, 0.9]), "whole numbers"),
        (lambda: brier(np.eye(2), np.eye(2)), "not one-hot"),
        (lambda: brier([-1.5, 0.2], [0, 1]), "softmax or sigmoid"),
        (lambda: brier([1.5, 0.2], [0, 1]), "softmax or sigmoid"),
        (lambda: brier([math.nan, 0.2], [0, 1]), "NaN"),
        (lambda: brier(["a", "b"], [0, 1]), "not numbers"),
        (lambda: brier([[0.5, 0.5], [1.0]], [0, 1]), "equal length"),
        (lambda: brier([[0.5, 0.5], [0.9, 0.9]], [0, 1]), "Row 1"),
        (lambda: brier(np.eye(3), ["a", "b", "a"]), "cover 3 classes and the labels 2"),
        (lambda: brier(Predictions.of([0], [1])), "needs class probabilities"),
        (lambda: auroc([0.1, 0.9], [0, 1], positive="ill"), "not one of the classes"),
        (lambda: ece([0.1], [0], bins=0), "bins is 0"),
        (lambda: kce([0.1], [0], bandwidth=0), "bandwidth is 0. Use a number above 0"),
        (lambda: net_benefit([0.1], [0], threshold=1), "below 1"),
        (lambda: sensitivity_at_specificity([0.1], [0], specificity=90), "from 0 to 1"),
        (lambda: expected_cost([0, 1], [0, 1], costs=np.ones((3, 3))), "Pass 2×2"),
        (lambda: weighted_kappa([0, 1], [0, 1], costs="cubic"), "linear, quadratic"),
        (lambda: Predictions.from_scores(np.eye(3), [0, 1, 2], threshold=0.5), "needs two classes"),
        (lambda: Predictions.from_labels([0], [1], weights=[0]), "not all 0"),
        (lambda: Predictions.from_labels([0], [1], weights=[1, 1]), "2 weights"),
        (lambda: Predictions(("a", "b"), [0, 2], [0, 1]), "indices from 0 to 1"),
    ],
)
def test_bad_input_is_refused_with_a_remedy(call, message):
    with pytest.raises(InputError, match=message):
        call()
