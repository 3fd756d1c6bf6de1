"""Betti numbers: how many parts, holes and cavities a mask has.

Pixels that touch at a corner are joined (8 neighbours, or 26 in 3-D), and the background only across a face (4, or 6).
Outside the array is background.
"""

import numpy as np
from numpy.typing import ArrayLike

from explorer.metrics.labels.scans import label_boxes
from explorer.metrics.labels.surface.points import as_masks


def betti_error(pred: ArrayLike, gt: ArrayLike) -> float:
    """How far the numbers of parts and holes are off, from 0 up; lower is better.

    It is |Δ components| + |Δ holes|, with 8-connected objects and 4-connected holes. In 3-D they are 26- and
    6-connected, and tunnels and cavities are counted apart. It is 0 for the same topology, wherever the features lie.

    Parameters
    ----------
    pred : array_like
        The predicted mask, 2-D or 3-D: boolean, or 0 and one other value.
    gt : array_like
        The true mask, of the same shape.

    Returns
    -------
    float
        The sum of the absolute differences of the Betti numbers, over the whole array.

    References
    ----------
    .. [1] Hu et al., "Topology-preserving deep image segmentation", NeurIPS, 2019. arXiv:1906.05404. They average
       it over random patches.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> gt = np.pad(np.ones((5, 5), bool), 2)
    >>> pred = gt.copy()
    >>> pred[4, 4], pred[0, 0] = False, True  # A hole and a speck.
    >>> metrics.betti_error(pred, gt)
    2.0
    """
    predicted, true = map(betti_numbers, as_masks(pred, gt))
    return float(np.abs(np.subtract(predicted, true)).sum())


def betti_numbers(mask: np.ndarray) -> tuple[int, ...]:
    """Components and holes; in 3-D components, tunnels and cavities."""
    from scipy.ndimage import label

    box = label_boxes(mask, "mask").get(1)
    if box is None:
        return (0,) * mask.ndim
    mask = np.pad(mask[box], 1)
    components = label(mask, np.ones((3,) * mask.ndim))[1]
    enclosed = label(~mask)[1] - 1  # The margin is the one piece of background that is not enclosed.
    if mask.ndim == 2:
        return components, enclosed
    return components, components + enclosed - _euler_characteristic(mask), enclosed


def _euler_characteristic(mask: np.ndarray) -> int:
    """Vertices − edges + faces − cubes of the union of the voxels. The mask must have an empty margin."""
    total = 0
    for between in np.ndindex((2,) * mask.ndim):
        cells = mask
        for axis in np.flatnonzero(between):  # A cell between voxels belongs to the union if either does.
            cells = np.delete(cells, 0, axis) | np.delete(cells, -1, axis)
        dimension = mask.ndim - sum(between)
        total += (-1) ** dimension * int(np.count_nonzero(cells))
    return total
