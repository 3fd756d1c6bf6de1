"""Overlap of the parts of a mask that Dice hardly sees: its centre line and its rim.

Both measures take 2-D or 3-D masks and count pixels, so they know nothing of spacing.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from explorer._options import Number, checked
from explorer.metrics.labels.scans import enclosing, label_boxes
from explorer.metrics.labels.surface.points import as_masks


def cldice(pred: ArrayLike, gt: ArrayLike) -> float:
    """Centre-line Dice, from 0 to 1; higher is better.

    The harmonic mean of the share of each mask's skeleton that lies inside the other mask. As in the
    authors' code, skeletons are scikit-image's, and the result is NaN when either is empty or both
    shares are 0. In 3-D, scikit-image can thin a solid of even width away altogether.

    Parameters
    ----------
    pred : array_like
        The predicted mask, 2-D or 3-D: boolean, or 0 and one other value.
    gt : array_like
        The true mask, of the same shape.

    Returns
    -------
    float
        The harmonic mean of topology precision and topology sensitivity.

    References
    ----------
    .. [1] Shit et al., "clDice: a novel topology-preserving loss function for tubular structure segmentation",
       CVPR, 2021. arXiv:2003.07311.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> gt = np.zeros((3, 8), bool)
    >>> gt[1] = True
    >>> pred = gt.copy()
    >>> pred[:, 4:] = False
    >>> round(metrics.cldice(pred, gt), 3)
    0.667
    """
    from skimage.morphology import skeletonize

    pred, gt = _cropped(*as_masks(pred, gt))
    pred_in_gt, gt_in_pred = gt[skeletonize(pred)], pred[skeletonize(gt)]
    if pred_in_gt.size == 0 or gt_in_pred.size == 0:
        return math.nan
    precision, sensitivity = float(pred_in_gt.mean()), float(gt_in_pred.mean())  # The paper's Tprec and Tsens.
    return 2 * precision * sensitivity / (precision + sensitivity) if precision + sensitivity > 0 else math.nan


def boundary_iou(pred: ArrayLike, gt: ArrayLike, *, ratio: float = 0.02, width: int | None = None) -> float:
    """IoU of the masks' inner bands, from 0 to 1; higher is better.

    As in the authors' code, a band holds the mask's pixels within chessboard distance `width` of the
    background or the outside. The default width is `ratio` of the array's diagonal, rounded, and at
    least 1. MetricsReloaded's Euclidean band differs. One empty mask gives 0, and two give NaN.

    Parameters
    ----------
    pred : array_like
        The predicted mask, 2-D or 3-D: boolean, or 0 and one other value.
    gt : array_like
        The true mask, of the same shape.
    ratio : float, default 0.02
        The band's width as a share of the diagonal, above 0 and at most 1.
    width : int, optional
        The band's width in pixels, in place of `ratio`.

    Returns
    -------
    float
        The pixels in both bands over the pixels in either.

    References
    ----------
    .. [1] Cheng et al., "Boundary IoU: improving object-centric image segmentation evaluation", CVPR, 2021.
       arXiv:2103.16562.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> gt = np.pad(np.ones((4, 4), bool), 2)
    >>> round(metrics.boundary_iou(np.roll(gt, 1, axis=1), gt, width=1), 3)
    0.333
    """
    from scipy.ndimage import minimum_filter

    pred, gt = as_masks(pred, gt)
    ratio = checked("ratio", ratio, Number(0, 1, above=True))
    width = band_width(gt.shape, ratio) if width is None else checked("width", width, Number(1, whole=True))
    size = 2 * min(width, max(gt.shape)) + 1
    pred_band, gt_band = (mask & ~minimum_filter(mask, size, mode="constant") for mask in _cropped(pred, gt))
    union = np.count_nonzero(pred_band | gt_band)
    return float(np.count_nonzero(pred_band & gt_band) / union) if union else math.nan


def band_width(shape: tuple[int, ...], ratio: float = 0.02) -> int:
    return max(1, round(ratio * math.hypot(*shape)))


def _cropped(pred: np.ndarray, gt: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both measures see the outside as background, so an empty margin only costs time."""
    box = enclosing(boxes[1] for mask in (pred, gt) if 1 in (boxes := label_boxes(mask, "mask")))
    return pred[box].copy(), gt[box].copy()
