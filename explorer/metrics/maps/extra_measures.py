"""Catalogue entries for the less common grey-map measures, which PySODMetrics also has."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from explorer.metrics.maps import extra_steps, steps
from explorer.metrics.maps.entries import _BLIND, _IN_MODE, _ORDER_ONLY, _ZERO
from explorer.metrics.maps.extra_masks import MASK_MEASURES
from explorer.metrics.measure import Evidence, Measure, Step

_SIZE_INVARIANCE = "Li et al., ICML 2024"
_SPECKS = "Parts under 50 pixels are no objects, and touching objects are one."
_OUTSIDE = "False alarms outside the objects' boxes cost nothing."
_HINDSIGHT = "The threshold is chosen with the GT in hand."
_FIRST_CUT = "At threshold 0 every pixel is predicted."
_HIGH_CUT = "The cut is too high for large objects."

_MSIOU = Measure(
    name="msiou",
    label="Multiscale IoU",
    meaning="Share of the true outline that the predicted one meets on ten ever coarser grids, at one threshold.",
    formula="trapezoid mean over cell sizes 1, 2, …, 512 of (shared edge cells + 1) / (GT edge cells + 1)",
    empty_case="1 for an empty GT, whatever is predicted.",
    source="Ahmadzadeh et al., ICIP 2021",
    pitfalls=(
        "It is a recall: false edges cost nothing, so noise scores near 1.",
        "The coarsest grids give credit to any prediction, even an empty one.",
    ),
    _evidence=extra_steps.MSIOU,
)
_SI_F = Measure(
    name="si_f",
    label="SI-F",
    meaning="F within each object's box, averaged over objects, at one threshold.",
    formula="mean over objects of F, with both maps zeroed outside the object's box",
    empty_case=_ZERO,
    source=_SIZE_INVARIANCE,
    pitfalls=(_OUTSIDE, _SPECKS),
    _evidence=extra_steps.SI_CUT,
)
_FPR = Measure(
    name="fpr",
    label="FPR",
    meaning="Share of the background that is predicted as object, at one threshold.",
    formula="FP / (FP + TN)",
    kind="mask",
    higher_is_better=False,
    empty_case="Undefined without background, where PySODMetrics gives 0.",
    source="PySODMetrics 1.6.2",
    pitfalls=(_BLIND, "It rewards predicting nothing."),
    _evidence=steps.CUT,
    _terms=steps.CURVES["fpr"],
)
# A template: at one threshold it is catalogued with the other ratios.
_ACCURACY = Measure(
    name="accuracy",
    label="accuracy",
    meaning="Share of all pixels that are right, at one threshold.",
    formula="(TP + TN) / N",
    empty_case="Always defined.",
    source="PySODMetrics 1.6.2",
    pitfalls=(_BLIND, "The background dominates it."),
    _evidence=steps.CUT,
    _terms=steps.CURVES["accuracy"],
)
_BER = Measure(
    name="ber",
    label="BER",
    meaning="Mean of the miss rate and the false-positive rate, at one threshold.",
    formula="(FN / (TP + FN) + FP / (FP + TN)) / 2",
    higher_is_better=False,
    empty_case="The error rate of the one class present. PySODMetrics counts the absent class as all wrong.",
    source="PySODMetrics 1.6.2",
    pitfalls=(_BLIND, "False alarms cost little when the object is small."),
    _evidence=steps.CUT,
    _terms=steps.of_counts(extra_steps.balanced_error),
)
_KAPPA = Measure(
    name="kappa",
    label="kappa",
    meaning="Agreement beyond chance, at one threshold.",
    formula="(accuracy − e) / (1 − e), with e = ((TP + FP)(TP + FN) + (TN + FN)(TN + FP)) / N²",
    range=(-1.0, 1.0),
    empty_case="0 for an empty or full GT.",
    source="Cohen, 1960",
    pitfalls=(_BLIND, "PySODMetrics 1.6.2 has TP for FP in its chance term, so its values are not Cohen's."),
    _evidence=steps.CUT,
    _terms=steps.of_counts(extra_steps.kappa),
)


def _in_mode(
    base: Measure, mode: str, where: str, evidence: Evidence, reduce: Step, *pitfalls: str, terms: Step | None = None
) -> Measure:
    """A single-threshold measure, taken over a sweep or at the adaptive threshold."""
    over = "mean over objects of " * (base is _SI_F)
    return replace(
        base,
        name=f"{mode}_{base.name}",
        label=f"{mode.capitalize()} {base.label}",
        meaning=base.meaning.replace("at one threshold", where),
        formula=over + _IN_MODE[mode].format(base.formula.removeprefix(over)),
        kind="map",
        pitfalls=(*base.pitfalls, *pitfalls),
        _evidence=evidence,
        _terms=terms or base._terms,
        _reduce=reduce,
    )


def _modes(base: Measure, sweep: Evidence = steps.SWEEP, adaptive: Evidence = steps.ADAPTIVE) -> Iterator[Measure]:
    best, pick = ("max", steps.highest) if base.higher_is_better else ("min", extra_steps.lowest)
    yield _in_mode(base, best, "at the best threshold", sweep, pick, _HINDSIGHT)
    yield _in_mode(base, "mean", "averaged over thresholds", sweep, steps.average, _FIRST_CUT)
    yield _in_mode(base, "adaptive", "at twice the map's mean", adaptive, base._reduce, _HIGH_CUT)


EXTRA_MEASURES = (
    _MSIOU,
    *_modes(_MSIOU, extra_steps.MSIOU_SWEEP, extra_steps.MSIOU_ADAPTIVE),
    Measure(
        name="si_mae",
        label="SI-MAE",
        meaning="MAE with every object's box counting the same, however large.",
        formula="(Σ box MAEs + a·MAE outside) / (K + a), for K boxes and a = area outside / area inside",
        higher_is_better=False,
        empty_case="mean(pred) for an empty GT.",
        source=_SIZE_INVARIANCE,
        pitfalls=("With one object it is the plain MAE.", _SPECKS),
        _evidence=extra_steps.SI_MAE,
    ),
    _SI_F,
    _in_mode(
        _SI_F,
        "max",
        "each at its best threshold",
        extra_steps.SI_SWEEP,
        _SI_F._reduce,
        "Unlike max_f, it picks a threshold for every object, with the GT in hand.",
        terms=extra_steps.si_max,
    ),
    _in_mode(_SI_F, "mean", "and over thresholds", extra_steps.SI_SWEEP, _SI_F._reduce, terms=extra_steps.si_mean),
    _in_mode(
        _SI_F,
        "adaptive",
        "at twice the mean of the map zeroed outside the box",
        extra_steps.SI_ADAPTIVE,
        _SI_F._reduce,
        "The smaller the object, the lower its cut.",
    ),
    Measure(
        name="si_auc",
        label="SI-AUC",
        meaning="AUC of the map zeroed outside each object's box, averaged over objects.",
        formula="mean over objects of AUC, with both maps zeroed outside the object's box",
        empty_case="Undefined without foreground or without background.",
        source="PySODMetrics' examples",
        pitfalls=(_ORDER_ONLY, "The zeros outside the box count as well-ranked background, so it runs high.", _SPECKS),
        _evidence=extra_steps.SI_SWEEP,
        _terms=extra_steps.si_area,
    ),
    Measure(
        name="hce",
        label="HCE",
        meaning="Mouse clicks that a person would need to correct the mask.",
        formula="polygon vertices to redraw along the errors, plus one for each error region with none",
        higher_is_better=False,
        range=(0.0, np.inf),
        empty_case="0 when both are empty; one click per sizeable false region for an empty GT.",
        source="Qin et al., ECCV 2022",
        pitfalls=(
            "It grows with resolution and outline complexity, so data sets cannot be compared.",
            "A detached false region costs one click, however large.",
        ),
        _evidence=extra_steps.EFFORT,
    ),
    Measure(
        name="context_measure",
        label="Context measure",
        meaning="F1 in which a pixel is judged with its surroundings, weighted to the object's shape.",
        formula="2FR / (F + R), with F = Σp·(K∗g) / Σp, R = object mean of (1 − exp(−K∗p)) / (1 − 1/e)",
        empty_case="0 for an empty GT or an empty prediction.",
        source="Wang et al., arXiv 2512.07076",
        pitfalls=(
            "A perfect mask scores below 1, and far below for a small or thin object.",
            "The kernel's size is fixed in pixels, so the score changes with resolution.",
        ),
        _evidence=extra_steps.CONTEXT,
    ),
    *_modes(_ACCURACY),
    replace(_BER, kind="mask"),
    *_modes(_BER),
    replace(_KAPPA, label="Kappa", kind="mask"),
    *_modes(_KAPPA),
    _FPR,
    *_modes(_FPR),
    *MASK_MEASURES,
)
