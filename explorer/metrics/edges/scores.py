"""The BSDS scores of one edge map. `bsds` has the conventions and the formulas, which also pool images."""

from typing import Any

from numpy.typing import ArrayLike

from explorer.metrics.edges import bsds


def ods(pred: ArrayLike, gt: bsds.Annotations, **options: Any) -> float:
    """The boundary F-measure at the best threshold: BSDS's optimal dataset scale, for one image.

    F = 2PR/(P + R), with precision and recall interpolated between thresholds. A data set's ODS pools the counts
    of its images first, so it is not the mean of this: use `explorer.evaluate` with the protocol "edges".

    Parameters
    ----------
    pred : array_like
        Edge strength, 2-D: floats in [0, 1], uint8, uint16 or boolean. Its non-maxima should already be suppressed;
        see `suppress_non_maxima`.
    gt : array_like or sequence of array_like
        One boundary mask, or one for each annotator, in a list or along the first axis.
    **options
        Those of `edge_evidence`:

        thresholds : int, default 99
            How many thresholds N to cut the map at. They lie at k/(N + 1) for k = 1…N.
        max_distance : float, default 0.0075
            How far a match may reach, as a share of the image diagonal, up to 0.1.
        thin : bool, default True
            Whether to thin each cut to one pixel's width.

    Returns
    -------
    float
        In [0, 1]; higher is better; 0 if either side is empty.

    References
    ----------
    .. [1] P. Arbeláez, M. Maire, C. Fowlkes and J. Malik, "Contour Detection and Hierarchical Image Segmentation",
       IEEE TPAMI 33(5), 2011.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> gt = np.zeros((100, 100), bool)
    >>> gt[50] = True
    >>> pred = np.zeros((100, 100))
    >>> pred[51, :50], pred[51, 50:], pred[10] = 0.9, 0.3, 0.6  # One pixel off, half faint, and a false line.
    >>> round(metrics.ods(pred, gt, max_distance=0.008), 3)
    0.667
    """
    return float(bsds.ods(bsds.edge_evidence(pred, gt, **options).vector))


def ois(pred: ArrayLike, gt: bsds.Annotations, **options: Any) -> float:
    """The boundary F-measure at the best of the thresholds tried: BSDS's optimal image scale.

    It is not interpolated, so on one image it is at most `ods`.

    Parameters
    ----------
    pred : array_like
        Edge strength, 2-D: floats in [0, 1], uint8, uint16 or boolean. Its non-maxima should already be suppressed;
        see `suppress_non_maxima`.
    gt : array_like or sequence of array_like
        One boundary mask, or one for each annotator, in a list or along the first axis.
    **options
        Those of `edge_evidence`:

        thresholds : int, default 99
            How many thresholds N to cut the map at. They lie at k/(N + 1) for k = 1…N.
        max_distance : float, default 0.0075
            How far a match may reach, as a share of the image diagonal, up to 0.1.
        thin : bool, default True
            Whether to thin each cut to one pixel's width.

    Returns
    -------
    float
        In [0, 1]; higher is better; 0 if either side is empty.

    References
    ----------
    .. [1] P. Arbeláez, M. Maire, C. Fowlkes and J. Malik, "Contour Detection and Hierarchical Image Segmentation",
       IEEE TPAMI 33(5), 2011.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> gt = np.zeros((100, 100), bool)
    >>> gt[50] = True
    >>> pred = np.zeros((100, 100))
    >>> pred[51, :50], pred[51, 50:], pred[10] = 0.9, 0.3, 0.6  # One pixel off, half faint, and a false line.
    >>> round(metrics.ois(pred, gt, max_distance=0.008), 3)
    0.667
    """
    return float(bsds.ois(bsds.edge_evidence(pred, gt, **options).vector))


def edge_ap(pred: ArrayLike, gt: bsds.Annotations, **options: Any) -> float:
    """The area under the BSDS precision-recall curve.

    Precision is interpolated at recalls 0, 0.01, …, 1 and its sum is divided by 100, as in the benchmark. It is 0
    outside the recalls that the thresholds reach, so a binary map scores 0 however good it is.

    Parameters
    ----------
    pred : array_like
        Edge strength, 2-D: floats in [0, 1], uint8, uint16 or boolean. Its non-maxima should already be suppressed;
        see `suppress_non_maxima`.
    gt : array_like or sequence of array_like
        One boundary mask, or one for each annotator, in a list or along the first axis.
    **options
        Those of `edge_evidence`:

        thresholds : int, default 99
            How many thresholds N to cut the map at. They lie at k/(N + 1) for k = 1…N.
        max_distance : float, default 0.0075
            How far a match may reach, as a share of the image diagonal, up to 0.1.
        thin : bool, default True
            Whether to thin each cut to one pixel's width.

    Returns
    -------
    float
        In [0, 1.01]; higher is better.

    References
    ----------
    .. [1] P. Arbeláez, M. Maire, C. Fowlkes and J. Malik, "Contour Detection and Hierarchical Image Segmentation",
       IEEE TPAMI 33(5), 2011.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> gt = np.zeros((100, 100), bool)
    >>> gt[50] = True
    >>> pred = np.zeros((100, 100))
    >>> pred[51, :50], pred[51, 50:], pred[10] = 0.9, 0.3, 0.6  # One pixel off, half faint, and a false line.
    >>> round(metrics.edge_ap(pred, gt, max_distance=0.008), 3)
    0.294
    """
    return float(bsds.edge_ap(bsds.edge_evidence(pred, gt, **options).vector))
