"""Overlap of a probability map with a mask, with no threshold, in any dimension.

The sums run over the whole array, so a batch is pooled rather than averaged.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from explorer._options import Number, checked
from explorer.metrics.core import arrays


def soft_iou(pred: ArrayLike, gt: ArrayLike, *, smooth: float = 1e-15) -> float:
    """(Σpg + ε) / (Σp + Σg − Σpg + ε), from 0 to 1; higher is better.

    ε is `smooth`, by default the authors' value. Two empty maps give 1, or NaN with `smooth=0`.

    Parameters
    ----------
    pred : array_like
        Probabilities: floats from 0 to 1, or uint8 or uint16 over their whole range.
    gt : array_like
        The true mask, of the same shape.
    smooth : float, default 1e-15
        ε, from 0 up, which is added above and below the line.

    Returns
    -------
    float
        The soft intersection over the soft union.

    References
    ----------
    .. [1] Shvets et al., "Automatic instrument segmentation in robot-assisted surgery using deep learning",
       2018. arXiv:1803.01207.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.soft_iou([0.8, 0.6, 0.2], [1, 1, 0]), 3)
    0.636
    """
    shared, total = _sums(pred, gt)
    return _smoothed(shared, total - shared, smooth)


def soft_dice(pred: ArrayLike, gt: ArrayLike, *, smooth: float = 1e-15) -> float:
    """(2Σpg + ε) / (Σp + Σg + ε), from 0 to 1; higher is better.

    ε is `smooth`; HarDNet-MSEG uses 1. Σp is not squared, unlike V-Net's. Two empty maps give 1, or
    NaN with `smooth=0`.

    Parameters
    ----------
    pred : array_like
        Probabilities: floats from 0 to 1, or uint8 or uint16 over their whole range.
    gt : array_like
        The true mask, of the same shape.
    smooth : float, default 1e-15
        ε, from 0 up, which is added above and below the line.

    Returns
    -------
    float
        The soft intersection over the mean size.

    References
    ----------
    .. [1] Dice, "Measures of the amount of ecologic association between species", Ecology, 1945.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.soft_dice([0.8, 0.6, 0.2], [1, 1, 0]), 3)
    0.778
    """
    shared, total = _sums(pred, gt)
    return _smoothed(2 * shared, total, smooth)


def _sums(pred: ArrayLike, gt: ArrayLike) -> tuple[float, float]:
    """Σpg and Σp + Σg."""
    levels, mask = arrays.as_levels(pred), arrays.as_mask(gt)
    arrays.require_same_shape(levels.shape, mask.shape)
    scale = np.iinfo(levels.dtype).max if levels.dtype.kind == "u" else 1
    shared = float(levels.sum(dtype=np.float64, where=mask)) / scale
    return shared, float(levels.sum(dtype=np.float64)) / scale + int(np.count_nonzero(mask))


def _smoothed(part: float, whole: float, smooth: float) -> float:
    smooth = checked("smooth", int(smooth) if isinstance(smooth, bool) else smooth, Number(0))
    return min((part + smooth) / (whole + smooth), 1.0) if whole + smooth else math.nan


def cross_entropy(pred: ArrayLike, gt: ArrayLike) -> float:
    """The mean of −ln(the probability given to a pixel's true class), from 0 up; lower is better.

    It is infinite if a pixel is wrong with full confidence.

    Parameters
    ----------
    pred : array_like
        Probabilities: floats from 0 to 1, or uint8 or uint16 over their whole range.
    gt : array_like
        The true mask, of the same shape.

    Returns
    -------
    float
        The negative log-likelihood per pixel, in nats.

    References
    ----------
    .. [1] Good, "Rational decisions", Journal of the Royal Statistical Society B, 1952.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.cross_entropy([0.5, 0.5], [1, 0]), 3)
    0.693
    """
    levels, mask = arrays.as_levels(pred), arrays.as_mask(gt)
    arrays.require_same_shape(levels.shape, mask.shape)
    values = levels / np.float64(np.iinfo(levels.dtype).max if levels.dtype.kind == "u" else 1)
    with np.errstate(divide="ignore"):
        return float(-np.log(np.where(mask, values, 1 - values)).mean())
