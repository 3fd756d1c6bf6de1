"""Overlap of the parts of a mask that Dice hardly sees: its centre line and its rim.

Both measures take 2-D or 3-D masks and count pixels, so they know nothing of spacing.
"""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from explorer.errors import InputError
from explorer.metrics.core.arguments import require_whole
from explorer.metrics.labels.scans import enclosing, label_boxes
from explorer.metrics.labels.surface.points import as_masks


def cldice(pred: ArrayLike, gt: ArrayLike) -> float:
    """Centre-line Dice, from 0 to 1; higher is better (Shit et al., arXiv 2003.07311).

    The harmonic mean of the share of each mask's skeleton that lies inside the other mask. As in the
    authors' code, skeletons are scikit-image's, and the result is NaN when either is empty or both
    shares are 0. In 3-D, scikit-image can thin a solid of even width away altogether.
    """
    from skimage.morphology import skeletonize

    pred, gt = _cropped(*as_masks(pred, gt))
    shares = []
    for mask, other in ((pred, gt), (gt, pred)):
        inside = other[skeletonize(mask)]
        if inside.size == 0:
            return math.nan
        shares.append(float(inside.mean()))
    return 2 * math.prod(shares) / sum(shares) if any(shares) else math.nan


def boundary_iou(pred: ArrayLike, gt: ArrayLike, *, ratio: float = 0.02, width: int | None = None) -> float:
    """IoU of the masks' inner bands, from 0 to 1; higher is better (Cheng et al., arXiv 2103.16562).

    As in the authors' code, a band holds the mask's pixels within chessboard distance `width` of the
    background or the outside. The default width is `ratio` of the array's diagonal, rounded, and at
    least 1. MetricsReloaded's Euclidean band differs. One empty mask gives 0, and two give NaN.
    """
    from scipy.ndimage import minimum_filter

    pred, gt = as_masks(pred, gt)
    if not isinstance(ratio, Real) or not 0 < ratio <= 1:
        raise InputError(f"ratio is {ratio!r}. Use a share of the diagonal, above 0 and at most 1.")
    width = band_width(gt.shape, ratio) if width is None else width
    require_whole("width", width, 1)
    size = 2 * min(int(width), max(gt.shape)) + 1
    first, second = (mask & ~minimum_filter(mask, size, mode="constant") for mask in _cropped(pred, gt))
    union = np.count_nonzero(first | second)
    return float(np.count_nonzero(first & second) / union) if union else math.nan


def band_width(shape: tuple[int, ...], ratio: float = 0.02) -> int:
    return max(1, round(ratio * math.hypot(*shape)))


def _cropped(pred: np.ndarray, gt: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both measures see the outside as background, so an empty margin only costs time."""
    box = enclosing(boxes[1] for mask in (pred, gt) if 1 in (boxes := label_boxes(mask, "mask")))
    return pred[box].copy(), gt[box].copy()
