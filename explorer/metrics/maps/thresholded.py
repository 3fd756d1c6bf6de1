"""Measures of a mask, or of a map at one threshold or along a sweep.

The mask measures take arrays of any dimension. They refuse a grey map unless `threshold` is given,
as a number, "adaptive" (twice the map's mean) or "mean+sd"; foreground is pred ≥ threshold.
All run from 0 to 1, and higher is better. See `Conventions` for the `empty` rules.
"""

import numpy as np
from numpy.typing import ArrayLike

from explorer.metrics.catalogue import get_measure
from explorer.metrics.counts import Counts
from explorer.metrics.maps.options import ApRule, Conventions, Denominator, EmptyRule, Threshold
from explorer.metrics.maps.pair import MapPair


def dice(pred: ArrayLike, gt: ArrayLike, *, threshold: Threshold | None = None, empty: EmptyRule = "zero") -> float:
    """2·TP / (2·TP + FP + FN). Two empty masks give 0, or 1 with `empty="one"`."""
    return get_measure("dice")(pred, gt, threshold=threshold, empty=empty)


def iou(pred: ArrayLike, gt: ArrayLike, *, threshold: Threshold | None = None, empty: EmptyRule = "zero") -> float:
    """TP / (TP + FP + FN). Two empty masks give 0, or 1 with `empty="one"`."""
    return get_measure("iou")(pred, gt, threshold=threshold, empty=empty)


def precision(
    pred: ArrayLike, gt: ArrayLike, *, threshold: Threshold | None = None, empty: EmptyRule = "zero"
) -> float:
    """TP / (TP + FP); 0 for an empty prediction."""
    return get_measure("precision")(pred, gt, threshold=threshold, empty=empty)


def recall(pred: ArrayLike, gt: ArrayLike, *, threshold: Threshold | None = None, empty: EmptyRule = "zero") -> float:
    """TP / (TP + FN); 0 for an empty ground truth."""
    return get_measure("recall")(pred, gt, threshold=threshold, empty=empty)


def specificity(pred: ArrayLike, gt: ArrayLike, *, threshold: Threshold | None = None) -> float:
    """TN / (TN + FP); NaN without background."""
    return get_measure("specificity")(pred, gt, threshold=threshold)


def accuracy(pred: ArrayLike, gt: ArrayLike, *, threshold: Threshold | None = None) -> float:
    """The share of pixels that are right."""
    return get_measure("accuracy")(pred, gt, threshold=threshold)


def f_beta(
    pred: ArrayLike,
    gt: ArrayLike,
    *,
    threshold: Threshold | None = None,
    beta_squared: float = 0.3,
    empty: EmptyRule = "zero",
) -> float:
    """The F-measure, with saliency's β² = 0.3 (Achanta et al., CVPR 2009); 0 when TP = 0."""
    return get_measure("f_beta")(pred, gt, threshold=threshold, beta_squared=beta_squared, empty=empty)


def e_measure(
    pred: ArrayLike, gt: ArrayLike, *, threshold: Threshold | None = None, denominator: Denominator = "n-1"
) -> float:
    """The enhanced-alignment measure (Fan et al., arXiv 1805.10421).

    The paper divides by N and the code by N - 1, so by default a perfect mask scores just above 1.
    With an empty or full ground truth it is the share of right pixels.
    """
    return get_measure("e_measure")(pred, gt, threshold=threshold, denominator=denominator)


def auc(pred: ArrayLike, gt: ArrayLike, *, thresholds: int = 256) -> float:
    """Area under the sweep's ROC curve; NaN without foreground or without background."""
    return get_measure("auc")(pred, gt, thresholds=thresholds)


def pixel_ap(pred: ArrayLike, gt: ArrayLike, *, ap: ApRule = "11-point", thresholds: int = 256) -> float:
    """Average precision over the sweep, by PASCAL VOC's 11 points or scikit-learn's "step" sum.

    NaN without foreground.
    """
    return get_measure("pixel_ap")(pred, gt, ap=ap, thresholds=thresholds)


def sweep(pred: ArrayLike, gt: ArrayLike, *, thresholds: int = 256) -> tuple[np.ndarray, Counts]:
    """Evenly spaced thresholds from 0 to 1, and the four counts at each: `counts.dice()` is a curve."""
    cuts = Conventions(thresholds=thresholds).sweep
    return cuts, MapPair.of(pred, gt).counts(cuts)
