"""Finding the surface of a region inside its bounding box."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from explorer.errors import InputError
from explorer.metrics.core import arrays
from explorer.metrics.core.compiling import kernel
from explorer.metrics.labels.scans import Box


def as_masks(pred: ArrayLike, gt: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Two boolean arrays of one 2-D or 3-D shape."""
    first, second = arrays.as_mask(pred, "prediction"), arrays.as_mask(gt)
    arrays.require_same_shape(first.shape, second.shape)
    require_plane_or_volume(second)
    return first, second


def require_plane_or_volume(array: np.ndarray) -> None:
    if array.ndim not in (2, 3):
        raise InputError(f"The masks have shape {array.shape}. Pass 2-D or 3-D masks: pick a channel or a case.")


def surface_points(
    labels: np.ndarray, members: Sequence[int], box: Box, order: Sequence[int], *, elements: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The surface of the pixels that hold one of `members`, all of which lie in `box`.

    Returns sorted int32 coordinates with their axes in `order`, and each element's window code
    (0 for a voxel). An element's coordinates are those of its window's last corner.
    """
    if not members:
        return np.empty((0, labels.ndim), np.int32), np.empty(0, np.uint8)
    crop = labels[box].transpose(order)
    mask = np.zeros([side + 2 for side in crop.shape], np.bool_)
    inner = (slice(1, -1),) * crop.ndim
    np.equal(crop, crop.dtype.type(members[0]), out=mask[inner])
    for label in members[1:]:
        mask[inner] |= crop == crop.dtype.type(label)

    # On the flat array a neighbour is a fixed step away, so each operation is one long vector loop.
    # Steps that wrap round a row meet only padding.
    flat, shape, steps = mask.ravel(), np.array(mask.shape), mask.strides
    corner = np.array([box[axis].start for axis in order])
    if elements:
        # Each axis doubles the window: the far half's code is shifted above the near half's bits.
        codes, all_inside = flat.view(np.uint8), 2 ** (2**crop.ndim) - 1
        for axis, step in zip(order, steps, strict=True):
            shifted = codes[step:] * np.uint8(2 ** (2 ** (crop.ndim - 1 - axis)))
            codes = np.add(shifted, codes[:-step], out=shifted)
        found = np.flatnonzero((codes != 0) & (codes != all_inside))
        return _unravel(found, shape, corner), codes[found]
    # A voxel is buried if all its face-neighbours are foreground. The rest of the mask is its surface.
    first, last = steps[0], len(flat) - steps[0]
    buried = flat[first:last].copy()
    for step in steps:
        buried &= flat[first - step : last - step]
        buried &= flat[first + step : last + step]
    found = np.flatnonzero(np.not_equal(flat[first:last], buried, out=buried))
    corner[1:] -= 1  # The first plane of padding is already skipped.
    return _unravel(found, shape, corner), np.zeros(len(found), np.uint8)


@kernel
def _unravel(found: np.ndarray, shape: np.ndarray, corner: np.ndarray) -> np.ndarray:
    """Rising flat indices as coordinates, dividing only when the row changes."""
    last = len(shape) - 1
    points = np.empty((len(found), len(shape)), np.int32)
    row_start, outer, middle = -shape[last], 0, 0
    for index in range(len(found)):
        if found[index] >= row_start + shape[last]:
            row = found[index] // shape[last]
            row_start = row * shape[last]
            outer, middle = divmod(row, shape[last - 1])
        points[index, 0] = outer + corner[0]
        points[index, last - 1] = middle + corner[last - 1]
        points[index, last] = found[index] - row_start + corner[last]
    return points
