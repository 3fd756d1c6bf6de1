"""The boundary F-measure of the DAVIS benchmark."""

import math

import numpy as np
from numpy.typing import ArrayLike

from explorer._options import Number, checked
from explorer.metrics.labels.scans import Box, enclosing, label_boxes
from explorer.metrics.labels.surface.points import as_masks


def boundary_f(pred: ArrayLike, gt: ArrayLike, *, ratio: float = 0.008, radius: float | None = None) -> float:
    """The F-measure of the two boundaries, from 0 to 1; higher is better.

    A pixel is on a mask's boundary if it differs from its right, lower or lower-right neighbour, of those that
    exist. Precision and recall are the shares of each side's boundary that lie within `radius` of the other's. No
    boundary on either side scores 1, and on one side only 0.

    The authors define it in 2-D. In 3-D we take the seven neighbours that follow a voxel, and a ball. It counts
    voxels, so on an anisotropic grid prefer `nsd`.

    Parameters
    ----------
    pred : array_like
        The predicted mask, 2-D or 3-D: boolean, or 0 and one other value.
    gt : array_like
        The true mask, of the same shape.
    ratio : float, default 0.008
        The radius as a share of the array's diagonal, which is then rounded up.
    radius : float, optional
        The radius in pixels, in place of `ratio`.

    Returns
    -------
    float
        The harmonic mean of the boundary's precision and recall.

    References
    ----------
    .. [1] Perazzi et al., "A benchmark dataset and evaluation methodology for video object segmentation", CVPR, 2016.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> gt = np.pad(np.ones((8, 8), bool), 6)
    >>> metrics.boundary_f(np.roll(gt, 1, axis=1), gt)
    1.0
    >>> metrics.boundary_f(np.roll(gt, 3, axis=1), gt)
    0.5
    """
    pred, gt = as_masks(pred, gt)
    ratio = checked("ratio", ratio, Number(0, 1, above=True))
    radius = default_radius(gt.shape, ratio) if radius is None else checked("radius", radius, Number())
    window = with_margin(enclosing(boxes[1] for mask in (pred, gt) if 1 in (boxes := label_boxes(mask, "mask"))))
    predicted, true = (np.argwhere(_boundary(mask[window])) for mask in (pred, gt))
    if len(predicted) == 0 or len(true) == 0:
        return float(len(predicted) == len(true))
    precision, recall = _share_within(predicted, true, radius), _share_within(true, predicted, radius)
    return 2 * precision * recall / (precision + recall) if precision + recall > 0 else 0.0


def default_radius(shape: tuple[int, ...], ratio: float = 0.008) -> int:
    return math.ceil(ratio * math.hypot(*shape))


def with_margin(box: Box) -> Box:
    """Wide enough to hold the boundary of whatever lies in the box."""
    return tuple(slice(max(side.start - 1, 0), side.stop + 1) for side in box)


def _boundary(mask: np.ndarray) -> np.ndarray:
    boundary = np.zeros(mask.shape, bool)
    for steps in list(np.ndindex((2,) * mask.ndim))[1:]:
        here = tuple(slice(0, side - step) for side, step in zip(mask.shape, steps, strict=True))
        boundary[here] |= mask[here] != mask[tuple(slice(step, None) for step in steps)]
    return boundary


def _share_within(points: np.ndarray, others: np.ndarray, radius: float) -> float:
    from scipy.spatial import KDTree

    distances, _ = KDTree(others, balanced_tree=False).query(points, distance_upper_bound=radius + 1)
    return float(np.mean(distances <= radius))
