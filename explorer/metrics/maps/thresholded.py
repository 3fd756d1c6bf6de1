"""Measures of a mask, or of a map at one threshold or along a sweep. Their formulas are in `counts` and `ranking`.

The mask measures take arrays of any dimension. They refuse a grey map unless `threshold` is given, and foreground
is then pred ≥ threshold. A sweep has 256 thresholds by default, k/255 for k = 0…255. Nothing is stretched.
"""

import numpy as np
from numpy.typing import ArrayLike

from explorer.metrics.catalogue import get_measure
from explorer.metrics.counts import Counts
from explorer.metrics.maps.options import ApRule, Conventions, Denominator, EmptyRule, Threshold
from explorer.metrics.maps.pair import MapPair


def dice(pred: ArrayLike, gt: ArrayLike, *, threshold: Threshold | None = None, empty: EmptyRule = "zero") -> float:
    """The Dice coefficient, 2·TP / (2·TP + FP + FN), which equals F1.

    Parameters
    ----------
    pred : array_like
        A mask of any dimension, or a grey map if `threshold` is given: floats in [0, 1], uint8 or uint16.
    gt : array_like
        The ground truth, of the same shape: booleans, or 0 and one positive value.
    threshold : float or {"adaptive", "mean+sd"}, optional
        Foreground is pred ≥ threshold, a number from 0 to 1. "adaptive" is twice the map's mean, at most 1, and
        "mean+sd" its mean plus its standard deviation.
    empty : {"zero", "one", "skip", "pranet", "salmetric", "kvasir", "anet"}, default "zero"
        What to score when a mask is empty. "zero" gives 0 whenever TP = 0. "one" and "skip" do too, except that two
        empty masks give 1, or NaN. The others copy a benchmark's code: see `Conventions`.

    Returns
    -------
    float
        From 0 to 1; higher is better.

    References
    ----------
    L. R. Dice, "Measures of the Amount of Ecologic Association Between Species", Ecology 26(3), 1945.

    Examples
    --------
    >>> from explorer.metrics import dice
    >>> pred, gt = [[0.9, 0.6, 0.7, 0.4, 0.2, 0.3, 0.1, 0.1]], [[1, 1, 0, 1, 1, 0, 0, 0]]
    >>> round(dice(pred, gt, threshold=0.5), 3)
    0.571
    >>> dice([[False, False]], [[False, False]], empty="one")
    1.0
    """
    return get_measure("dice")(pred, gt, threshold=threshold, empty=empty)


def iou(pred: ArrayLike, gt: ArrayLike, *, threshold: Threshold | None = None, empty: EmptyRule = "zero") -> float:
    """Intersection over union, TP / (TP + FP + FN), also called the Jaccard index.

    Parameters
    ----------
    pred : array_like
        A mask of any dimension, or a grey map if `threshold` is given: floats in [0, 1], uint8 or uint16.
    gt : array_like
        The ground truth, of the same shape: booleans, or 0 and one positive value.
    threshold : float or {"adaptive", "mean+sd"}, optional
        Foreground is pred ≥ threshold, a number from 0 to 1. "adaptive" is twice the map's mean, at most 1, and
        "mean+sd" its mean plus its standard deviation.
    empty : {"zero", "one", "skip", "pranet", "salmetric", "kvasir", "anet"}, default "zero"
        What to score when a mask is empty. "zero" gives 0 whenever TP = 0. "one" and "skip" do too, except that two
        empty masks give 1, or NaN. The others copy a benchmark's code: see `Conventions`.

    Returns
    -------
    float
        From 0 to 1; higher is better.

    References
    ----------
    P. Jaccard, "The Distribution of the Flora in the Alpine Zone", New Phytologist 11(2), 1912.

    Examples
    --------
    >>> from explorer.metrics import iou
    >>> pred, gt = [[0.9, 0.6, 0.7, 0.4, 0.2, 0.3, 0.1, 0.1]], [[1, 1, 0, 1, 1, 0, 0, 0]]
    >>> round(iou(pred, gt, threshold=0.5), 3)
    0.4
    """
    return get_measure("iou")(pred, gt, threshold=threshold, empty=empty)


def precision(
    pred: ArrayLike, gt: ArrayLike, *, threshold: Threshold | None = None, empty: EmptyRule = "zero"
) -> float:
    """The share of the prediction that is right, TP / (TP + FP).

    Parameters
    ----------
    pred : array_like
        A mask of any dimension, or a grey map if `threshold` is given: floats in [0, 1], uint8 or uint16.
    gt : array_like
        The ground truth, of the same shape: booleans, or 0 and one positive value.
    threshold : float or {"adaptive", "mean+sd"}, optional
        Foreground is pred ≥ threshold, a number from 0 to 1. "adaptive" is twice the map's mean, at most 1, and
        "mean+sd" its mean plus its standard deviation.
    empty : {"zero", "one", "skip", "pranet", "salmetric", "kvasir", "anet"}, default "zero"
        What to score when a mask is empty. "zero" gives 0 whenever TP = 0. "one" and "skip" do too, except that two
        empty masks give 1, or NaN. The others copy a benchmark's code: see `Conventions`.

    Returns
    -------
    float
        From 0 to 1; higher is better. By default an empty prediction gives 0.

    References
    ----------
    T. Fawcett, "An introduction to ROC analysis", Pattern Recognition Letters 27(8), 2006.

    Examples
    --------
    >>> from explorer.metrics import precision
    >>> pred, gt = [[0.9, 0.6, 0.7, 0.4, 0.2, 0.3, 0.1, 0.1]], [[1, 1, 0, 1, 1, 0, 0, 0]]
    >>> round(precision(pred, gt, threshold=0.5), 3)
    0.667
    """
    return get_measure("precision")(pred, gt, threshold=threshold, empty=empty)


def recall(pred: ArrayLike, gt: ArrayLike, *, threshold: Threshold | None = None, empty: EmptyRule = "zero") -> float:
    """The share of the object that is found, TP / (TP + FN), also called sensitivity.

    Parameters
    ----------
    pred : array_like
        A mask of any dimension, or a grey map if `threshold` is given: floats in [0, 1], uint8 or uint16.
    gt : array_like
        The ground truth, of the same shape: booleans, or 0 and one positive value.
    threshold : float or {"adaptive", "mean+sd"}, optional
        Foreground is pred ≥ threshold, a number from 0 to 1. "adaptive" is twice the map's mean, at most 1, and
        "mean+sd" its mean plus its standard deviation.
    empty : {"zero", "one", "skip", "pranet", "salmetric", "kvasir", "anet"}, default "zero"
        What to score when a mask is empty. "zero" gives 0 whenever TP = 0. "one" and "skip" do too, except that two
        empty masks give 1, or NaN. The others copy a benchmark's code: see `Conventions`.

    Returns
    -------
    float
        From 0 to 1; higher is better. By default an empty ground truth gives 0.

    References
    ----------
    T. Fawcett, "An introduction to ROC analysis", Pattern Recognition Letters 27(8), 2006.

    Examples
    --------
    >>> from explorer.metrics import recall
    >>> pred, gt = [[0.9, 0.6, 0.7, 0.4, 0.2, 0.3, 0.1, 0.1]], [[1, 1, 0, 1, 1, 0, 0, 0]]
    >>> round(recall(pred, gt, threshold=0.5), 3)
    0.5
    """
    return get_measure("recall")(pred, gt, threshold=threshold, empty=empty)


def specificity(pred: ArrayLike, gt: ArrayLike, *, threshold: Threshold | None = None) -> float:
    """The share of the background that is left alone, TN / (TN + FP).

    Parameters
    ----------
    pred : array_like
        A mask of any dimension, or a grey map if `threshold` is given: floats in [0, 1], uint8 or uint16.
    gt : array_like
        The ground truth, of the same shape: booleans, or 0 and one positive value.
    threshold : float or {"adaptive", "mean+sd"}, optional
        Foreground is pred ≥ threshold, a number from 0 to 1. "adaptive" is twice the map's mean, at most 1, and
        "mean+sd" its mean plus its standard deviation.

    Returns
    -------
    float
        From 0 to 1; higher is better. NaN without background.

    References
    ----------
    T. Fawcett, "An introduction to ROC analysis", Pattern Recognition Letters 27(8), 2006.

    Examples
    --------
    >>> from explorer.metrics import specificity
    >>> pred, gt = [[0.9, 0.6, 0.7, 0.4, 0.2, 0.3, 0.1, 0.1]], [[1, 1, 0, 1, 1, 0, 0, 0]]
    >>> round(specificity(pred, gt, threshold=0.5), 3)
    0.75
    """
    return get_measure("specificity")(pred, gt, threshold=threshold)


def accuracy(pred: ArrayLike, gt: ArrayLike, *, threshold: Threshold | None = None) -> float:
    """The share of pixels that are right, (TP + TN) / N.

    Parameters
    ----------
    pred : array_like
        A mask of any dimension, or a grey map if `threshold` is given: floats in [0, 1], uint8 or uint16.
    gt : array_like
        The ground truth, of the same shape: booleans, or 0 and one positive value.
    threshold : float or {"adaptive", "mean+sd"}, optional
        Foreground is pred ≥ threshold, a number from 0 to 1. "adaptive" is twice the map's mean, at most 1, and
        "mean+sd" its mean plus its standard deviation.

    Returns
    -------
    float
        From 0 to 1; higher is better. It is near 1 for any small object, found or not.

    References
    ----------
    T. Fawcett, "An introduction to ROC analysis", Pattern Recognition Letters 27(8), 2006.

    Examples
    --------
    >>> from explorer.metrics import accuracy
    >>> pred, gt = [[0.9, 0.6, 0.7, 0.4, 0.2, 0.3, 0.1, 0.1]], [[1, 1, 0, 1, 1, 0, 0, 0]]
    >>> round(accuracy(pred, gt, threshold=0.5), 3)
    0.625
    """
    return get_measure("accuracy")(pred, gt, threshold=threshold)


def f_beta(
    pred: ArrayLike,
    gt: ArrayLike,
    *,
    threshold: Threshold | None = None,
    beta_squared: float = 0.3,
    empty: EmptyRule = "zero",
) -> float:
    """The F-measure, (1 + β²)·TP / (β²·(TP + FN) + TP + FP).

    Parameters
    ----------
    pred : array_like
        A mask of any dimension, or a grey map if `threshold` is given: floats in [0, 1], uint8 or uint16.
    gt : array_like
        The ground truth, of the same shape: booleans, or 0 and one positive value.
    threshold : float or {"adaptive", "mean+sd"}, optional
        Foreground is pred ≥ threshold, a number from 0 to 1. "adaptive" is twice the map's mean, at most 1, and
        "mean+sd" its mean plus its standard deviation.
    beta_squared : float, default 0.3
        β². Below 1 it favours precision; saliency papers use 0.3.
    empty : {"zero", "one", "skip", "pranet", "salmetric", "kvasir", "anet"}, default "zero"
        What to score when a mask is empty. "zero" gives 0 whenever TP = 0. "one" and "skip" do too, except that two
        empty masks give 1, or NaN. The others copy a benchmark's code: see `Conventions`.

    Returns
    -------
    float
        From 0 to 1; higher is better.

    References
    ----------
    R. Achanta, S. Hemami, F. Estrada and S. Süsstrunk, "Frequency-tuned Salient Region Detection", CVPR 2009.

    Examples
    --------
    >>> from explorer.metrics import f_beta
    >>> pred, gt = [[0.9, 0.6, 0.7, 0.4, 0.2, 0.3, 0.1, 0.1]], [[1, 1, 0, 1, 1, 0, 0, 0]]
    >>> round(f_beta(pred, gt, threshold=0.5), 3)
    0.619
    """
    return get_measure("f_beta")(pred, gt, threshold=threshold, beta_squared=beta_squared, empty=empty)


def e_measure(
    pred: ArrayLike, gt: ArrayLike, *, threshold: Threshold | None = None, denominator: Denominator = "n-1"
) -> float:
    """The enhanced-alignment measure (E-measure) of a mask against its ground truth.

    Each mask has its own mean taken off, and a pixel scores by how well the two remainders agree. In the paper's
    symbols, with FM the prediction::

        ϕ_I  = I − μ_I, for I = GT and FM          bias
        ξ_FM = 2·ϕ_GT·ϕ_FM / (ϕ_GT² + ϕ_FM²)       alignment
        φ_FM = (1 + ξ_FM)² / 4                     enhanced alignment
        Q_FM = Σ φ_FM / N

    Parameters
    ----------
    pred : array_like
        A mask of any dimension, or a grey map if `threshold` is given: floats in [0, 1], uint8 or uint16.
    gt : array_like
        The ground truth, of the same shape: booleans, or 0 and one positive value.
    threshold : float or {"adaptive", "mean+sd"}, optional
        Foreground is pred ≥ threshold, a number from 0 to 1. "adaptive" is twice the map's mean, at most 1, and
        "mean+sd" its mean plus its standard deviation.
    denominator : {"n-1", "n"}, default "n-1"
        What divides the sum over the N pixels: N − 1 as in the authors' code, or N as in the paper.

    Returns
    -------
    float
        From 0 to 1; higher is better. Over N − 1, a perfect mask scores N / (N − 1), just above 1.

    Notes
    -----
    The defaults follow the authors' code. With an empty or a full ground truth, that code scores a right pixel 1 and a
    wrong one 0. The score depends only on the four counts, so it does not see where the errors lie. Papers report
    it over a sweep or at the adaptive threshold: see `max_e`, `mean_e` and `adaptive_e`.

    References
    ----------
    D.-P. Fan, C. Gong, Y. Cao, B. Ren, M.-M. Cheng and A. Borji, "Enhanced-alignment Measure for Binary Foreground
    Map Evaluation", IJCAI 2018. https://arxiv.org/abs/1805.10421

    Examples
    --------
    >>> from explorer.metrics import e_measure
    >>> pred, gt = [[0.9, 0.6, 0.7, 0.4, 0.2, 0.3, 0.1, 0.1]], [[1, 1, 0, 1, 1, 0, 0, 0]]
    >>> round(e_measure(pred, gt, threshold=0.5), 3)
    0.691
    >>> round(e_measure(pred, gt, threshold=0.5, denominator="n"), 3)
    0.604
    """
    return get_measure("e_measure")(pred, gt, threshold=threshold, denominator=denominator)


def auc(pred: ArrayLike, gt: ArrayLike, *, thresholds: int = 256) -> float:
    """The area under a map's ROC curve, by the trapezoid rule over a sweep.

    Parameters
    ----------
    pred : array_like, shape (H, W)
        The predicted map: floats in [0, 1], uint8 or uint16 at full scale, or booleans. It is not stretched.
    gt : array_like, shape (H, W)
        The ground truth: booleans, or 0 and one positive value.
    thresholds : int, default 256
        How many thresholds to space evenly from 0 to 1. Foreground is pred ≥ threshold.

    Returns
    -------
    float
        From 0 to 1; higher is better, and chance is 0.5. NaN without foreground or without background.

    Notes
    -----
    For an 8-bit map the default sweep meets every level, and this equals scikit-learn's `roc_auc_score`.

    References
    ----------
    T. Fawcett, "An introduction to ROC analysis", Pattern Recognition Letters 27(8), 2006.

    Examples
    --------
    >>> from explorer.metrics import auc
    >>> pred, gt = [[0.9, 0.6, 0.7, 0.4, 0.2, 0.3, 0.1, 0.1]], [[1, 1, 0, 1, 1, 0, 0, 0]]
    >>> round(auc(pred, gt), 3)
    0.75
    """
    return get_measure("auc")(pred, gt, thresholds=thresholds)


def pixel_ap(pred: ArrayLike, gt: ArrayLike, *, ap: ApRule = "11-point", thresholds: int = 256) -> float:
    """Average precision of a map's pixels over a sweep.

    Parameters
    ----------
    pred : array_like, shape (H, W)
        The predicted map: floats in [0, 1], uint8 or uint16 at full scale, or booleans. It is not stretched.
    gt : array_like, shape (H, W)
        The ground truth: booleans, or 0 and one positive value.
    ap : {"11-point", "step"}, default "11-point"
        "11-point" averages, over the recalls 0, 0.1, …, 1, the best precision at that recall or above, as PASCAL VOC
        2007 did. "step" sums each precision times its gain in recall, as scikit-learn does.
    thresholds : int, default 256
        How many thresholds to space evenly from 0 to 1. Foreground is pred ≥ threshold.

    Returns
    -------
    float
        From 0 to 1; higher is better. NaN without foreground.

    References
    ----------
    M. Everingham, L. Van Gool, C. K. I. Williams, J. Winn and A. Zisserman, "The PASCAL Visual Object Classes (VOC)
    Challenge", IJCV 88(2), 2010.

    Examples
    --------
    >>> from explorer.metrics import pixel_ap
    >>> pred, gt = [[0.9, 0.6, 0.7, 0.4, 0.2, 0.3, 0.1, 0.1]], [[1, 1, 0, 1, 1, 0, 0, 0]]
    >>> round(pixel_ap(pred, gt), 3), round(pixel_ap(pred, gt, ap="step"), 3)
    (0.795, 0.771)
    """
    return get_measure("pixel_ap")(pred, gt, ap=ap, thresholds=thresholds)


def sweep(pred: ArrayLike, gt: ArrayLike, *, thresholds: int = 256) -> tuple[np.ndarray, Counts]:
    """The four counts of a map at each of some evenly spaced thresholds.

    Parameters
    ----------
    pred : array_like, shape (H, W)
        The predicted map: floats in [0, 1], uint8 or uint16 at full scale, or booleans. It is not stretched.
    gt : array_like, shape (H, W)
        The ground truth: booleans, or 0 and one positive value.
    thresholds : int, default 256
        How many thresholds to space evenly from 0 to 1. Foreground is pred ≥ threshold.

    Returns
    -------
    thresholds : ndarray
        The thresholds, rising.
    counts : Counts
        The counts at each, so that each of its methods gives a curve.

    Examples
    --------
    >>> from explorer.metrics import sweep
    >>> pred, gt = [[0.9, 0.6, 0.7, 0.4, 0.2, 0.3, 0.1, 0.1]], [[1, 1, 0, 1, 1, 0, 0, 0]]
    >>> thresholds, counts = sweep(pred, gt, thresholds=5)
    >>> thresholds.tolist()
    [0.0, 0.25, 0.5, 0.75, 1.0]
    >>> counts.dice().round(2).tolist()
    [0.67, 0.67, 0.57, 0.4, 0.0]
    """
    cuts = Conventions(thresholds=thresholds).sweep
    return cuts, MapPair.of(pred, gt).counts(cuts)
