"""Panoptic quality of one image. `panoptic` has the conventions and the formulas, which also pool images."""

from typing import Any

from numpy.typing import ArrayLike

from explorer.metrics.instances import panoptic


def pq(pred: ArrayLike, gt: ArrayLike, **options: Any) -> float:
    """Panoptic quality: whether instances are found, and how well they are outlined.

    PQ = Σ IoU / (TP + FP/2 + FN/2), summed over the matches, which is `sq` times `rq`.

    Parameters
    ----------
    pred, gt : array_like
        2-D or 3-D arrays with one id for each instance of one class. 0 is background.
    **options
        How instances are matched: `matching`, `localisation`, `threshold`, `scores`, `spacing`, `band`, `void`,
        `crowd` and `objects`, as in `match_instances`. By default a match needs a mask IoU above 0.5.

    Returns
    -------
    float
        In [0, 1]; higher is better; 0 without matches; NaN without any instance.

    References
    ----------
    .. [1] A. Kirillov, K. He, R. Girshick, C. Rother and P. Dollár, "Panoptic Segmentation", CVPR 2019,
       arXiv:1801.00868.

    Examples
    --------
    >>> from explorer import metrics
    >>> gt = [[1, 1, 1, 1, 0, 2, 2]]
    >>> pred = [[7, 7, 7, 0, 0, 0, 0]]  # Three quarters of one instance, and none of the other.
    >>> round(metrics.pq(pred, gt), 3)
    0.5
    """
    return float(panoptic.pq(panoptic.match_instances(pred, gt, **options).vector))


def sq(pred: ArrayLike, gt: ArrayLike, **options: Any) -> float:
    """Segmentation quality: the mean mask IoU of the matched instances.

    SQ = Σ IoU / TP. Missing the hard instances raises it, so read it beside `rq`.

    Parameters
    ----------
    pred, gt : array_like
        2-D or 3-D arrays with one id for each instance of one class. 0 is background.
    **options
        How instances are matched: `matching`, `localisation`, `threshold`, `scores`, `spacing`, `band`, `void`,
        `crowd` and `objects`, as in `match_instances`. By default a match needs a mask IoU above 0.5.

    Returns
    -------
    float
        In [0, 1]; higher is better; 0 without matches; NaN without any instance.

    References
    ----------
    .. [1] A. Kirillov, K. He, R. Girshick, C. Rother and P. Dollár, "Panoptic Segmentation", CVPR 2019,
       arXiv:1801.00868.

    Examples
    --------
    >>> from explorer import metrics
    >>> gt = [[1, 1, 1, 1, 0, 2, 2]]
    >>> pred = [[7, 7, 7, 0, 0, 0, 0]]  # Three quarters of one instance, and none of the other.
    >>> round(metrics.sq(pred, gt), 3)
    0.75
    """
    return float(panoptic.sq(panoptic.match_instances(pred, gt, **options).vector))


def rq(pred: ArrayLike, gt: ArrayLike, **options: Any) -> float:
    """Recognition quality: the F1 of whole instances.

    RQ = TP / (TP + FP/2 + FN/2).

    Parameters
    ----------
    pred, gt : array_like
        2-D or 3-D arrays with one id for each instance of one class. 0 is background.
    **options
        How instances are matched: `matching`, `localisation`, `threshold`, `scores`, `spacing`, `band`, `void`,
        `crowd` and `objects`, as in `match_instances`. By default a match needs a mask IoU above 0.5.

    Returns
    -------
    float
        In [0, 1]; higher is better; 0 without matches; NaN without any instance.

    References
    ----------
    .. [1] A. Kirillov, K. He, R. Girshick, C. Rother and P. Dollár, "Panoptic Segmentation", CVPR 2019,
       arXiv:1801.00868.

    Examples
    --------
    >>> from explorer import metrics
    >>> gt = [[1, 1, 1, 1, 0, 2, 2]]
    >>> pred = [[7, 7, 7, 0, 0, 0, 0]]  # Three quarters of one instance, and none of the other.
    >>> round(metrics.rq(pred, gt), 3)
    0.667
    """
    return float(panoptic.rq(panoptic.match_instances(pred, gt, **options).vector))
