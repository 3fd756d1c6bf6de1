"""Measures of label maps and shapes, as entries for a grey map."""

from collections.abc import Callable
from functools import partial

import numpy as np

from explorer.metrics.counts import Counts
from explorer.metrics.labels import confusion, shape
from explorer.metrics.maps import steps
from explorer.metrics.maps.entries import _BLIND
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.measure import Evidence, Measure, Step

_SHAPE_EMPTY = "0 when one mask is empty or nothing is shared. Two empty masks follow the empty-case rule."
_HAZE = "Faint haze over a large background lowers it."


def _of_matrix(formula: Callable[[np.ndarray], np.ndarray]) -> Step:
    def terms(counts: Counts, _: Conventions) -> np.ndarray:
        cells = np.stack([counts.tn, counts.fp, counts.fn, counts.tp], axis=-1)
        return formula(cells.reshape(*counts.tp.shape, 2, 2))

    return steps.of_counts(terms)


def _shape_score(function: Callable[..., float], pair: MapPair, options: Conventions) -> np.ndarray:
    """A miss scores 0. Left undefined, it would drop out of the mean and raise it."""
    predicted = pair.predicted(pair.cut(options.threshold), strict=options.compare == ">")
    if not predicted.any() and not pair.truth.area:
        return np.array([{"one": 1.0, "skip": np.nan}.get(options.empty, 0.0)])
    return np.nan_to_num([function(predicted, pair.truth.mask)])


MASK_MEASURES = (
    Measure(
        name="mcc",
        label="MCC",
        meaning="Correlation of the two masks, at one threshold.",
        formula="(TP·TN − FP·FN) / √((TP + FP)(TP + FN)(TN + FP)(TN + FN))",
        kind="mask",
        range=(-1.0, 1.0),
        empty_case="0 when either mask is empty or full, as in scikit-learn.",
        source="Matthews, 1975",
        pitfalls=(_BLIND, "It changes with the amount of background."),
        _evidence=steps.CUT,
        _terms=_of_matrix(confusion.mcc_of),
    ),
    Measure(
        name="miou",
        label="mIoU",
        meaning="Mean of the object's and the background's IoU, at one threshold.",
        formula="(TP / (TP + FP + FN) + TN / (TN + FP + FN)) / 2",
        kind="mask",
        empty_case="A class in neither mask is left out, so two empty masks score 1.",
        source="Everingham et al., IJCV 2010",
        pitfalls=(_BLIND, "Polyp papers say mIoU for the object's IoU alone, which is iou or mean_iou here."),
        _evidence=steps.CUT,
        _terms=_of_matrix(confusion.miou_of),
    ),
    Measure(
        name="macc",
        label="mAcc",
        meaning="Mean of recall and specificity, at one threshold.",
        formula="(TP / (TP + FN) + TN / (TN + FP)) / 2",
        kind="mask",
        empty_case="A class that the GT lacks is left out.",
        source="Long et al., CVPR 2015",
        pitfalls=(_BLIND, "False alarms cost little when the object is small."),
        _evidence=steps.CUT,
        _terms=_of_matrix(confusion.macc_of),
    ),
    Measure(
        name="soft_iou",
        label="Soft IoU",
        meaning="IoU of the grey values themselves.",
        formula="Σpg / (Σp + Σg − Σpg)",
        empty_case="1 when both are empty.",
        source="Shvets et al., arXiv 1803.01207",
        pitfalls=(_HAZE, _BLIND),
        _evidence=steps.SOFT,
        _terms=steps.of_counts(lambda soft, _: soft.iou(empty="one")),
    ),
    Measure(
        name="soft_dice",
        label="Soft Dice",
        meaning="Dice of the grey values themselves.",
        formula="2·Σpg / (Σp + Σg)",
        empty_case="1 when both are empty.",
        source="Dice, 1945, taken on grey values",
        pitfalls=(_HAZE, "V-Net's form squares p and g below the line, and gives other values.", _BLIND),
        _evidence=steps.SOFT,
        _terms=steps.of_counts(lambda soft, _: soft.dice(empty="one")),
    ),
    Measure(
        name="cldice",
        label="clDice",
        meaning="How much of each mask's centre line lies in the other, at one threshold.",
        formula="harmonic mean of |skeleton(P) ∩ G| / |skeleton(P)| and |skeleton(G) ∩ P| / |skeleton(G)|",
        empty_case=_SHAPE_EMPTY,
        source="Shit et al., arXiv 2003.07311",
        pitfalls=("It is meant for tubes: a blob's skeleton is unstable.", "It hardly sees a wrong thickness."),
        _evidence=Evidence("cldice_cut", partial(_shape_score, shape.cldice)),
    ),
    Measure(
        name="boundary_iou",
        label="Boundary IoU",
        meaning="Overlap of the bands just inside the two outlines, at one threshold.",
        formula="IoU of the mask pixels within 2% of the image diagonal of their background",
        empty_case=_SHAPE_EMPTY,
        source="Cheng et al., arXiv 2103.16562",
        pitfalls=("It equals IoU on objects thinner than the band.", "A ring can match a disc perfectly."),
        _evidence=Evidence("boundary_cut", partial(_shape_score, shape.boundary_iou)),
    ),
)
