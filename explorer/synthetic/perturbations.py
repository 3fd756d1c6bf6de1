"""Ways to spoil a 2-D mask or map. Each returns a new array: boolean for a mask that stays one, else floats."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from explorer._options import Number, checked
from explorer.metrics.core import arrays
from explorer.metrics.maps.pair import Truth, full_scale

_WHOLE, _SIGNED, _SHARE = Number(whole=True), Number(-1e9, 1e9, whole=True), Number(0, 1)


def shift(values: ArrayLike, *, down: int = 0, right: int = 0) -> np.ndarray:
    """Moved by whole pixels, with background coming in."""
    return ndimage.shift(_plane(values), (checked("down", down, _SIGNED), checked("right", right, _SIGNED)), order=0)


def dilate(values: ArrayLike, radius: int) -> np.ndarray:
    """Grown by a disc."""
    return ndimage.maximum_filter(_plane(values), footprint=_disc(radius))


def erode(values: ArrayLike, radius: int) -> np.ndarray:
    """Shrunk by a disc."""
    return ndimage.minimum_filter(_plane(values), footprint=_disc(radius))


def blur(values: ArrayLike, sigma: float) -> np.ndarray:
    """Smoothed by a Gaussian of `sigma` pixels."""
    return ndimage.gaussian_filter(_plane(values).astype(float), checked("sigma", sigma, Number(0, 1e4))).clip(0, 1)


def add_noise(values: ArrayLike, sd: float, *, seed: int = 0) -> np.ndarray:
    """With Gaussian noise added to each pixel, then clipped."""
    plane = _plane(values)
    return (plane + checked("sd", sd, Number()) * _random(seed).standard_normal(plane.shape)).clip(0, 1)


def change_contrast(values: ArrayLike, gamma: float) -> np.ndarray:
    """Raised to a power, which keeps the order of the pixels."""
    return _plane(values).astype(float) ** checked("gamma", gamma, Number(1e-6))


def punch_holes(values: ArrayLike, count: int, *, side: int = 4, seed: int = 0) -> np.ndarray:
    """With square holes centred on random pixels of the object. Raising `count` keeps the earlier holes."""
    result = _plane(values).copy()
    centres, inside = np.zeros(result.shape, bool), np.flatnonzero(result >= 0.5)
    centres.flat[_random(seed).permutation(inside)[: checked("count", count, _WHOLE)]] = True
    result[ndimage.maximum_filter(centres, checked("side", side, Number(1, 1e4, whole=True)), mode="constant")] = 0
    return result


def remove_bottom(mask: ArrayLike, count: int) -> np.ndarray:
    """Less its `count` lowest pixels."""
    mask = _mask(mask)
    return _without(mask, -np.nonzero(mask)[0], count)


def remove_rim(mask: ArrayLike, count: int) -> np.ndarray:
    """Less the `count` pixels nearest its outline."""
    mask = _mask(mask)
    return _without(mask, ndimage.distance_transform_edt(mask)[mask], count)


def remove_specks(mask: ArrayLike, count: int, *, seed: int = 0) -> np.ndarray:
    """Less `count` random pixels."""
    mask = _mask(mask)
    return _without(mask, _random(seed).random(np.count_nonzero(mask)), count)


def shuffle(values: ArrayLike, gt: ArrayLike, *, share: float = 1, blocks: bool = True, seed: int = 0) -> np.ndarray:
    """With a `share` of the pixels swapped about within each class of the GT, and within each S-measure block."""
    result, truth, random = _plane(values).copy(), _mask(gt), _random(seed)
    arrays.require_same_shape(result.shape, truth.shape)
    (rows, columns), (down, across) = np.indices(truth.shape), Truth(truth).split()
    cells = np.ravel_multi_index((columns >= across, rows >= down, truth), (2, 2, 2)) if blocks else truth
    for cell in np.unique(cells):
        pixels = random.permutation(np.flatnonzero(cells == cell))
        pixels = pixels[: round(checked("share", share, _SHARE) * len(pixels))]
        result.flat[pixels] = np.roll(result.flat[pixels], 1)
    return result


def paint(
    values: ArrayLike, path: Sequence[Sequence[float]], radius: float, *, erase: bool = False, soft: bool = False
) -> np.ndarray:
    """With a round brush drawn along a path of (row, column) points. A soft brush fades to its edge."""
    plane, radius = _plane(values), checked("radius", radius, Number(0.5))
    points = np.asarray(path, float).reshape(-1, 2)
    rows, columns = np.ogrid[: plane.shape[0], : plane.shape[1]]
    nearest = np.full(plane.shape, np.inf)
    for start, end in zip([*points[:1], *points[:-1]], points, strict=True):
        (down, across), step = (rows - start[0], columns - start[1]), end - start
        along = ((down * step[0] + across * step[1]) / max(step @ step, 1e-12)).clip(0, 1)
        np.minimum(nearest, (down - along * step[0]) ** 2 + (across - along * step[1]) ** 2, out=nearest)
    cover = (1 - nearest / radius**2).clip(0) ** 2 if soft else nearest <= radius**2
    if erase:
        return np.minimum(plane, 1 - cover if soft else ~cover)
    return np.maximum(plane, cover)


def _plane(values: ArrayLike) -> np.ndarray:
    array = arrays.as_plane(arrays.as_array(values, "map"), "map")
    if array.dtype == np.bool_:
        return array
    levels = arrays.as_levels(array)
    return levels / np.float64(full_scale(levels))


def _mask(values: ArrayLike) -> np.ndarray:
    return arrays.as_plane(arrays.as_mask(values, "mask"), "mask")


def _without(mask: np.ndarray, order: np.ndarray, count: int) -> np.ndarray:
    result, count = mask.copy(), checked("count", count, Number(0, len(order), whole=True))
    result.flat[np.flatnonzero(mask)[np.argsort(order, kind="stable")[:count]]] = False
    return result


def _disc(radius: int) -> np.ndarray:
    radius = checked("radius", radius, Number(0, 100, whole=True))
    steps = np.arange(-radius, radius + 1)
    return np.hypot(steps[:, None], steps) <= radius


def _random(seed: int) -> np.random.Generator:
    return np.random.default_rng(checked("seed", seed, _WHOLE))
