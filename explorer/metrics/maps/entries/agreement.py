"""Measures of the whole confusion matrix, in which the background is a class too, and overlaps of grey values."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from explorer.metrics.counts import Counts
from explorer.metrics.labels import confusion
from explorer.metrics.maps import steps
from explorer.metrics.maps.entries.overlap import ACCURACY
from explorer.metrics.maps.entries.templates import BLIND, entry, in_each_mode
from explorer.metrics.measure import Step

_HAZE = "Faint haze over a large background lowers it."


def _of_both_classes(formula: Callable[[Counts], np.ndarray]) -> Step:
    return steps.of_counts(lambda counts, _: formula(confusion.both_classes(counts)))


_FPR = entry(
    name="fpr",
    label="FPR",
    meaning="Share of the background that is predicted as object, at one threshold.",
    formula="FP / (FP + TN)",
    kind="mask",
    higher_is_better=False,
    empty_case="Undefined without background, where PySODMetrics gives 0.",
    source="PySODMetrics 1.6.2",
    pitfalls=(BLIND, "It rewards predicting nothing."),
    _evidence=steps.CUT,
    _terms=steps.CURVES["fpr"],
)
_BER = entry(
    name="ber",
    label="BER",
    meaning="Mean of the miss rate and the false-positive rate, at one threshold.",
    formula="(FN / (TP + FN) + FP / (FP + TN)) / 2",
    higher_is_better=False,
    empty_case="The error rate of the one class present. PySODMetrics counts the absent class as all wrong.",
    source="PySODMetrics 1.6.2",
    pitfalls=(BLIND, "False alarms cost little when the object is small."),
    _evidence=steps.CUT,
    _terms=_of_both_classes(confusion.ber_from),
)
_KAPPA = entry(
    name="kappa",
    label="kappa",
    meaning="Agreement beyond chance, at one threshold.",
    formula="(accuracy − e) / (1 − e), with e = ((TP + FP)(TP + FN) + (TN + FN)(TN + FP)) / N²",
    range=(-1.0, 1.0),
    empty_case="0 for an empty or full GT.",
    source="Cohen, 1960",
    pitfalls=(BLIND, "PySODMetrics 1.6.2 has TP for FP in its chance term, so its values are not Cohen's."),
    _evidence=steps.CUT,
    _terms=_of_both_classes(confusion.kappa_from),
)

MEASURES = (
    *in_each_mode(replace(ACCURACY, source="PySODMetrics 1.6.2")),
    replace(_BER, kind="mask"),
    *in_each_mode(_BER),
    replace(_KAPPA, label="Kappa", kind="mask"),
    *in_each_mode(_KAPPA),
    _FPR,
    *in_each_mode(_FPR),
    entry(
        name="mcc",
        label="MCC",
        meaning="Correlation of the two masks, at one threshold.",
        formula="(TP·TN − FP·FN) / √((TP + FP)(TP + FN)(TN + FP)(TN + FN))",
        kind="mask",
        range=(-1.0, 1.0),
        empty_case="0 when either mask is empty or full, as in scikit-learn.",
        source="Matthews, 1975",
        pitfalls=(BLIND, "It changes with the amount of background."),
        _evidence=steps.CUT,
        _terms=_of_both_classes(confusion.mcc_from),
    ),
    entry(
        name="miou",
        label="mIoU",
        meaning="Mean of the object's and the background's IoU, at one threshold.",
        formula="(TP / (TP + FP + FN) + TN / (TN + FP + FN)) / 2",
        kind="mask",
        empty_case="A class in neither mask is left out, so two empty masks score 1.",
        source="Everingham et al., IJCV 2010",
        pitfalls=(BLIND, "Polyp papers say mIoU for the object's IoU alone, which is iou or mean_iou here."),
        _evidence=steps.CUT,
        _terms=_of_both_classes(confusion.miou_from),
    ),
    entry(
        name="macc",
        label="mAcc",
        meaning="Mean of recall and specificity, at one threshold.",
        formula="(TP / (TP + FN) + TN / (TN + FP)) / 2",
        kind="mask",
        empty_case="A class that the GT lacks is left out.",
        source="Long et al., CVPR 2015",
        pitfalls=(BLIND, "False alarms cost little when the object is small."),
        _evidence=steps.CUT,
        _terms=_of_both_classes(confusion.macc_from),
    ),
    entry(
        name="soft_iou",
        label="Soft IoU",
        meaning="IoU of the grey values themselves.",
        formula="Σpg / (Σp + Σg − Σpg)",
        empty_case="1 when both are empty.",
        source="Shvets et al., arXiv 1803.01207",
        pitfalls=(_HAZE, BLIND),
        _evidence=steps.SOFT,
        _terms=steps.of_counts(lambda soft, _: soft.iou(empty="one")),
    ),
    entry(
        name="soft_dice",
        label="Soft Dice",
        meaning="Dice of the grey values themselves.",
        formula="2·Σpg / (Σp + Σg)",
        empty_case="1 when both are empty.",
        source="Dice, 1945, taken on grey values",
        pitfalls=(_HAZE, "V-Net's form squares p and g below the line, and gives other values.", BLIND),
        _evidence=steps.SOFT,
        _terms=steps.of_counts(lambda soft, _: soft.dice(empty="one")),
    ),
)
