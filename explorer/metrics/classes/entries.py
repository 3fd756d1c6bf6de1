"""Catalogue entries for image-level classification."""

from functools import partial

import numpy as np

from explorer.metrics.classes import formulas, steps
from explorer.metrics.labels.confusion import macc_from, mcc_from, recall_from
from explorer.metrics.measure import Measure

_RELOADED = "Maier-Hein et al., Nature Methods 2024, arXiv 2206.01653"
_PREVALENCE = "It changes with the classes' shares, so it does not carry over to another population."
_UNCALIBRATED = "It sees only the order of the scores, not whether they are calibrated."
_BINNED = "It depends on the bins, and few cases in a bin bias it upwards."
_MIXED = "It mixes calibration with how well the classes are told apart."
_NO_SCORES = "Undefined without probabilities."
_ONE_SIDED = "Undefined without probabilities, positives or negatives."

_whole = partial(Measure, kind="classes", source=_RELOADED, _evidence=steps.CASES)
_loss = partial(_whole, higher_is_better=False)
_per_class = partial(_whole, per_class=True, _reduce=steps.headline)

MEASURES = (
    _whole(
        name="accuracy",
        label="Accuracy",
        meaning="Share of the images whose class is right.",
        formula="Σ nᵢᵢ / N, where nᵢⱼ counts class i predicted as j",
        empty_case="Always defined.",
        pitfalls=("The largest class dominates it.", _PREVALENCE),
        _terms=steps.is_right,
    ),
    _whole(
        name="balanced_accuracy",
        label="Balanced accuracy",
        meaning="Sensitivity averaged over the classes, so that each counts the same.",
        formula="mean over classes of TP / (TP + FN)",
        empty_case="A class that the truth lacks is left out.",
        pitfalls=("It hides poor precision on a rare class.",),
        _weigh=steps.of_counts(lambda counts, _: macc_from(counts), per_class=False),
    ),
    _whole(
        name="mcc",
        label="MCC",
        meaning="Correlation of the predicted and the true classes.",
        formula="(N·Σnᵢᵢ − Σtᵢqᵢ) / √((N² − Σtᵢ²)(N² − Σqᵢ²)), with t true and q predicted counts",
        range=(-1.0, 1.0),
        empty_case="Undefined when either side is one class throughout, where scikit-learn gives 0.",
        pitfalls=("Its values are hard to interpret.", _PREVALENCE),
        _weigh=steps.of_counts(lambda counts, _: mcc_from(counts, undefined=np.nan), per_class=False),
    ),
    _loss(
        name="expected_cost",
        label="Expected cost",
        meaning="Mean cost of an image's outcome.",
        formula="Σ cᵢⱼ·nᵢⱼ / N; the default costs give 1 − balanced accuracy",
        range=(0.0, np.inf),
        empty_case="Always defined.",
        pitfalls=("It is only as sound as the costs, which must be stated.",),
        _weigh=steps.of_costs("mean"),
        _reads=("costs",),
    ),
    _loss(
        name="normalised_cost",
        label="Normalised cost",
        meaning="Expected cost relative to the best constant answer's: 1 is no better than that.",
        formula="Σ cᵢⱼ·nᵢⱼ / minⱼ Σᵢ cᵢⱼ·tᵢ",
        range=(0.0, np.inf),
        empty_case="Undefined when a constant answer costs nothing.",
        pitfalls=("Under heavy imbalance a useful classifier can score above 1.",),
        _weigh=steps.of_costs("normalised"),
        _reads=("costs",),
    ),
    _whole(
        name="weighted_kappa",
        label="Weighted kappa",
        meaning="How much less the errors cost than they would by chance.",
        formula="1 − N·Σ cᵢⱼ·nᵢⱼ / Σ cᵢⱼ·tᵢ·qⱼ; by default every error costs 1",
        range=(-np.inf, 1.0),
        empty_case="Undefined when chance costs nothing.",
        pitfalls=("It was made for two raters of equal standing, and is hard to interpret.", _PREVALENCE),
        _weigh=steps.of_costs("kappa"),
        _reads=("costs",),
    ),
    _per_class(
        name="class_sensitivity",
        label="Sensitivity",
        meaning="Share of a class's images that are found.",
        formula="TP / (TP + FN)",
        empty_case="Undefined without positives.",
        pitfalls=("Alone, it rewards calling everything positive.",),
        _weigh=steps.of_counts(lambda counts, _: recall_from(counts)),
    ),
    _per_class(
        name="class_specificity",
        label="Specificity",
        meaning="Share of the other images that are not called this class.",
        formula="TN / (TN + FP)",
        empty_case="Undefined without negatives.",
        pitfalls=("Alone, it rewards calling nothing positive.",),
        _weigh=steps.of_counts(lambda counts, _: counts.specificity()),
    ),
    _per_class(
        name="class_precision",
        label="Precision",
        meaning="Share of the images called a class that belong to it.",
        formula="TP / (TP + FP)",
        empty_case="Undefined when the class is never predicted.",
        pitfalls=(_PREVALENCE,),
        _weigh=steps.of_counts(lambda counts, _: formulas.precision(counts)),
    ),
    _per_class(
        name="class_f_beta",
        label="Fβ",
        meaning="A class's precision and sensitivity combined.",
        formula="(1 + β²)·TP / ((1 + β²)·TP + β²·FN + FP)",
        empty_case="Undefined for a class on neither side.",
        pitfalls=("It ignores true negatives, and β must be stated.", _PREVALENCE),
        _weigh=steps.of_counts(lambda counts, options: counts.f_beta(beta_squared=options.beta**2, empty="skip")),
        _reads=("beta",),
    ),
    _per_class(
        name="lr_plus",
        label="LR+",
        meaning="How many times likelier a positive call is for a positive image than for a negative one.",
        formula="sensitivity / (1 − specificity)",
        range=(0.0, np.inf),
        empty_case="Undefined without positives, and without false positives.",
        pitfalls=("A very cautious classifier can score high while it misses most cases.",),
        _weigh=steps.of_counts(lambda counts, _: formulas.likelihood_ratio(counts)),
    ),
    _per_class(
        name="net_benefit",
        label="Net benefit",
        meaning="True positives per image, less the false ones at the exchange rate of a risk threshold.",
        formula="(TP − FP·θ / (1 − θ)) / N, calling positive where p ≥ θ",
        range=(-np.inf, 1.0),
        empty_case="0 when nothing is called positive.",
        pitfalls=("It needs calibrated probabilities.", _PREVALENCE),
        _weigh=steps.net_benefit,
    ),
    _per_class(
        name="sensitivity_at_specificity",
        label="Sensitivity at target",
        meaning="Best sensitivity of any cut that reaches the target specificity.",
        formula="max over cuts of sensitivity, subject to specificity ≥ target",
        empty_case=_ONE_SIDED,
        pitfalls=("The cut is chosen on the images that are scored, which flatters it. Set it on separate data.",),
        _weigh=steps.of_ranking(formulas.AT_TARGET),
        _reads=("specificity",),
    ),
    _per_class(
        name="auroc",
        label="AUROC",
        meaning="Chance that a positive image outscores a negative one.",
        formula="area under sensitivity against 1 − specificity; a tie counts half",
        empty_case=_ONE_SIDED,
        pitfalls=(_UNCALIBRATED, "Many easy negatives hide poor precision on a rare class."),
        _weigh=steps.of_ranking(formulas.AUROC),
    ),
    _per_class(
        name="class_ap",
        label="AP",
        meaning="Precision averaged over the positives, in order of score.",
        formula="Σ (recallₙ − recallₙ₋₁)·precisionₙ, as in scikit-learn",
        empty_case="Undefined without probabilities or positives.",
        pitfalls=(_UNCALIBRATED, _PREVALENCE),
        _weigh=steps.of_ranking(formulas.AP),
    ),
    _loss(
        name="brier",
        label="Brier",
        meaning="Mean squared distance of the probabilities from the truth.",
        formula="mean of Σₖ (pₖ − yₖ)², with y the one-hot truth",
        range=(0.0, 2.0),
        empty_case=_NO_SCORES,
        pitfalls=(_MIXED, "For two classes it is twice scikit-learn's default."),
        _terms=steps.squared_error,
    ),
    _loss(
        name="root_brier",
        label="Root Brier",
        meaning="Square root of the Brier score, an upper bound on the calibration error that needs no bins.",
        formula="√Brier",
        range=(0.0, 2**0.5),
        empty_case=_NO_SCORES,
        pitfalls=(_MIXED,),
        _terms=steps.squared_error,
        _reduce=lambda terms, _: np.sqrt(np.maximum(terms[..., 0], 0)),
    ),
    _loss(
        name="nll",
        label="NLL",
        meaning="Mean negative log-likelihood of the true class.",
        formula="mean of −ln(the true class's probability)",
        range=(0.0, np.inf),
        empty_case=f"{_NO_SCORES} A probability of 0 counts as 2⁻⁵², as in scikit-learn.",
        pitfalls=("A few confident errors dominate it.", _MIXED),
        _terms=steps.negative_log_likelihood,
    ),
    _loss(
        name="ece",
        label="ECE",
        meaning="Gap between the top probability and how often its class is right.",
        formula="Σ over bins of the bin's share × |share right − mean top probability|",
        empty_case=_NO_SCORES,
        pitfalls=(_BINNED, "Always stating the classes' shares scores near 0."),
        _weigh=steps.of_scores(steps.top_label_error, per_class=False),
        _reads=("bins",),
    ),
    _per_class(
        name="class_ece",
        label="Class-wise ECE",
        meaning="Gap between each class's probability and how often it occurs, averaged over all classes.",
        formula="mean over classes of Σ over bins of the bin's share × |frequency − mean probability|",
        higher_is_better=False,
        empty_case=_NO_SCORES,
        pitfalls=(_BINNED, "With many classes most probabilities are near 0, so it runs low."),
        _weigh=steps.of_scores(steps.class_wise_error),
        _reads=("bins",),
    ),
    _loss(
        name="kce",
        label="KCE",
        meaning="Squared calibration error of the whole probability vector, without bins.",
        formula="mean over pairs of images of exp(−‖p − q‖ / bandwidth)·(y − p)·(z − q), with y and z their truths",
        range=(-2.0, 2.0),
        empty_case="Undefined without probabilities, or with one image.",
        pitfalls=("It scatters around 0 for a calibrated classifier, and its size depends on the bandwidth.",),
        _weigh=steps.of_scores(steps.kernel_error, per_class=False),
        _reads=("bandwidth",),
    ),
)

REFUSED = {
    "auc": "it ranks pixels, and auroc ranks images",
    **{name: f"use class_{name}" for name in ("precision", "specificity", "f_beta")},
    "recall": "use class_sensitivity",
    "kappa": "use weighted_kappa, whose default is Cohen's",
}
