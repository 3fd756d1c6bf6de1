"""Overlap of a probability map with a mask, with no threshold, in any dimension.

The sums run over the whole array, so a batch is pooled rather than averaged.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from explorer._options import Number, checked
from explorer.metrics.core import arrays


def soft_iou(pred: ArrayLike, gt: ArrayLike, *, smooth: float = 1e-15) -> float:
    """(Σpg + ε) / (Σp + Σg − Σpg + ε), from 0 to 1; higher is better (Shvets et al., arXiv 1803.01207).

    ε is `smooth`, by default the authors' value. Two empty maps give 1, or NaN with `smooth=0`.
    """
    shared, total = _sums(pred, gt)
    return _smoothed(shared, total - shared, smooth)


def soft_dice(pred: ArrayLike, gt: ArrayLike, *, smooth: float = 1e-15) -> float:
    """(2Σpg + ε) / (Σp + Σg + ε), from 0 to 1; higher is better.

    ε is `smooth`; HarDNet-MSEG uses 1. Σp is not squared, unlike V-Net's. Two empty maps give 1, or
    NaN with `smooth=0`.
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
    """
    levels, mask = arrays.as_levels(pred), arrays.as_mask(gt)
    arrays.require_same_shape(levels.shape, mask.shape)
    values = levels / np.float64(np.iinfo(levels.dtype).max if levels.dtype.kind == "u" else 1)
    with np.errstate(divide="ignore"):
        return float(-np.log(np.where(mask, values, 1 - values)).mean())
