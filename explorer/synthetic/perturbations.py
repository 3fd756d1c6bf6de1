"""Ways to spoil a 2-D mask or map. Each returns a new array: boolean for a mask that stays one, else floats."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from explorer._options import Number, checked
from explorer.metrics.core import arrays
from explorer.metrics.maps.pair import Truth

_WHOLE, _SIGNED, _SHARE = Number(whole=True), Number(-1e9, 1e9, whole=True), Number(0, 1)


def shift(values: ArrayLike, *, down: int = 0, right: int = 0) -> np.ndarray:
    """Move a mask or map by whole pixels, with background coming in.

    Parameters
    ----------
    values : array_like
        A 2-D boolean mask, or a map: floats in [0, 1], uint8 or uint16.
    down, right : int, default 0
        How far. Negative numbers move it up and left.

    Returns
    -------
    ndarray
        Boolean for a boolean mask, and otherwise floats in [0, 1].

    Examples
    --------
    >>> from explorer import synthetic
    >>> synthetic.shift([[1.0, 0.5, 0.2]], right=1).tolist()
    [[0.0, 1.0, 0.5]]
    """
    return ndimage.shift(_plane(values), (checked("down", down, _SIGNED), checked("right", right, _SIGNED)), order=0)


def dilate(values: ArrayLike, radius: int) -> np.ndarray:
    """Grow a mask or map: each pixel takes the highest value in a disc around it.

    Parameters
    ----------
    values : array_like
        A 2-D boolean mask, or a map: floats in [0, 1], uint8 or uint16.
    radius : int
        The disc's radius in pixels, up to 100.

    Returns
    -------
    ndarray
        Boolean for a boolean mask, and otherwise floats in [0, 1].

    Examples
    --------
    >>> from explorer import synthetic
    >>> synthetic.dilate([[0, 0, 0.8, 0, 0]], 1).tolist()
    [[0.0, 0.8, 0.8, 0.8, 0.0]]
    """
    return ndimage.maximum_filter(_plane(values), footprint=_disc(radius))


def erode(values: ArrayLike, radius: int) -> np.ndarray:
    """Shrink a mask or map: each pixel takes the lowest value in a disc around it.

    Nothing is eroded from the image's border.

    Parameters
    ----------
    values : array_like
        A 2-D boolean mask, or a map: floats in [0, 1], uint8 or uint16.
    radius : int
        The disc's radius in pixels, up to 100.

    Returns
    -------
    ndarray
        Boolean for a boolean mask, and otherwise floats in [0, 1].

    Examples
    --------
    >>> from explorer import synthetic
    >>> synthetic.erode([[0, 0.8, 0.8, 0.8, 0]], 1).tolist()
    [[0.0, 0.0, 0.8, 0.0, 0.0]]
    """
    return ndimage.minimum_filter(_plane(values), footprint=_disc(radius))


def blur(values: ArrayLike, sigma: float) -> np.ndarray:
    """Smooth a mask or map with a Gaussian.

    Parameters
    ----------
    values : array_like
        A 2-D boolean mask, or a map: floats in [0, 1], uint8 or uint16.
    sigma : float
        Its standard deviation in pixels.

    Returns
    -------
    ndarray of float
        A map in [0, 1].

    Examples
    --------
    >>> from explorer import synthetic
    >>> synthetic.blur([[False, False, True, True]], 0.5).round(2).tolist()
    [[0.0, 0.11, 0.89, 1.0]]
    """
    return ndimage.gaussian_filter(_plane(values).astype(float), checked("sigma", sigma, Number(0, 1e4))).clip(0, 1)


def add_noise(values: ArrayLike, sd: float, *, seed: int = 0) -> np.ndarray:
    """Add Gaussian noise to each pixel, and clip the result to [0, 1].

    Parameters
    ----------
    values : array_like
        A 2-D boolean mask, or a map: floats in [0, 1], uint8 or uint16.
    sd : float
        The noise's standard deviation, on the scale of 0 to 1.
    seed : int, default 0
        The same seed gives the same result.

    Returns
    -------
    ndarray of float
        A map in [0, 1].

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import synthetic
    >>> round(float(synthetic.add_noise(np.full((100, 100), 0.5), 0.1).std()), 2)
    0.1
    """
    plane = _plane(values)
    return (plane + checked("sd", sd, Number()) * _random(seed).standard_normal(plane.shape)).clip(0, 1)


def change_contrast(values: ArrayLike, gamma: float) -> np.ndarray:
    """Raise a map to a power, which keeps the order of its pixels.

    Parameters
    ----------
    values : array_like
        A 2-D boolean mask, or a map: floats in [0, 1], uint8 or uint16.
    gamma : float
        The power. Above 1 it darkens the greys, and below 1 it brightens them.

    Returns
    -------
    ndarray of float
        A map in [0, 1].

    Examples
    --------
    >>> from explorer import synthetic
    >>> synthetic.change_contrast([[0, 0.5, 1]], 2).tolist()
    [[0.0, 0.25, 1.0]]
    """
    return _plane(values).astype(float) ** checked("gamma", gamma, Number(1e-6))


def punch_holes(values: ArrayLike, count: int, *, side: int = 4, seed: int = 0) -> np.ndarray:
    """Punch square holes, centred on random pixels of at least 0.5.

    Parameters
    ----------
    values : array_like
        A 2-D boolean mask, or a map: floats in [0, 1], uint8 or uint16.
    count : int
        How many holes. They may overlap, and raising the count keeps the earlier ones.
    side : int, default 4
        A hole's side in pixels.
    seed : int, default 0
        The same seed gives the same result.

    Returns
    -------
    ndarray
        Boolean for a boolean mask, and otherwise floats in [0, 1].

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import synthetic
    >>> int(synthetic.punch_holes(np.ones((10, 10), bool), 3, side=1).sum())
    97
    """
    result = _plane(values).copy()
    centres, inside = np.zeros(result.shape, bool), np.flatnonzero(result >= 0.5)
    centres.flat[_random(seed).permutation(inside)[: checked("count", count, _WHOLE)]] = True
    result[ndimage.maximum_filter(centres, checked("side", side, Number(1, 1e4, whole=True)), mode="constant")] = 0
    return result


def remove_bottom(mask: ArrayLike, count: int) -> np.ndarray:
    """Remove a mask's lowest pixels, so that one whole part is missing.

    Parameters
    ----------
    mask : array_like
        A 2-D mask.
    count : int
        How many pixels to remove, at most all of them.

    Returns
    -------
    ndarray of bool
        What is left.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import synthetic
    >>> synthetic.remove_bottom(np.ones((3, 2), bool), 2).astype(int).tolist()
    [[1, 1], [1, 1], [0, 0]]
    """
    mask = _mask(mask)
    return _without(mask, -np.nonzero(mask)[0], count)


def remove_rim(mask: ArrayLike, count: int) -> np.ndarray:
    """Remove the pixels nearest a mask's outline, so that it keeps its shape.

    Parameters
    ----------
    mask : array_like
        A 2-D mask.
    count : int
        How many pixels to remove, at most all of them.

    Returns
    -------
    ndarray of bool
        What is left.

    Examples
    --------
    >>> from explorer import synthetic
    >>> synthetic.remove_rim([[0, 1, 1, 1, 1, 0]], 2).astype(int).tolist()
    [[0, 0, 1, 1, 0, 0]]
    """
    mask = _mask(mask)
    return _without(mask, ndimage.distance_transform_edt(mask)[mask], count)


def remove_specks(mask: ArrayLike, count: int, *, seed: int = 0) -> np.ndarray:
    """Remove pixels from all over a mask, at random.

    Parameters
    ----------
    mask : array_like
        A 2-D mask.
    count : int
        How many pixels to remove, at most all of them.
    seed : int, default 0
        The same seed gives the same result.

    Returns
    -------
    ndarray of bool
        What is left.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import synthetic
    >>> int(synthetic.remove_specks(np.ones((10, 10), bool), 30).sum())
    70
    """
    mask = _mask(mask)
    return _without(mask, _random(seed).random(np.count_nonzero(mask)), count)


def shuffle(values: ArrayLike, gt: ArrayLike, *, share: float = 1, blocks: bool = True, seed: int = 0) -> np.ndarray:
    """Swap pixels about within each class of the ground truth, which keeps every pixel count.

    Parameters
    ----------
    values : array_like
        A 2-D boolean mask, or a map: floats in [0, 1], uint8 or uint16.
    gt : array_like
        The ground-truth mask.
    share : float, default 1
        The share of the pixels that move.
    blocks : bool, default True
        Whether pixels also stay within their block of the S-measure, which keeps that score too.
    seed : int, default 0
        The same seed gives the same result.

    Returns
    -------
    ndarray
        Boolean for a boolean mask, and otherwise floats in [0, 1].

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import synthetic
    >>> from explorer import metrics
    >>> gt = synthetic.blob(32)
    >>> pred = synthetic.blur(gt, 3)
    >>> shuffled = synthetic.shuffle(pred, gt)
    >>> np.array_equal(shuffled, pred)
    False
    >>> round(abs(metrics.s_measure(shuffled, gt) - metrics.s_measure(pred, gt)), 6)
    0.0
    """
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
    """Draw a round brush along a path.

    Parameters
    ----------
    values : array_like
        A 2-D boolean mask, or a map: floats in [0, 1], uint8 or uint16.
    path : sequence of (float, float)
        The (row, column) points to join with straight lines. One point makes a dab.
    radius : float
        The brush's radius in pixels, at least 0.5.
    erase : bool, default False
        Whether to paint background.
    soft : bool, default False
        Whether the brush fades to its edge.

    Returns
    -------
    ndarray
        Boolean for a boolean mask and a hard brush, and otherwise floats in [0, 1].

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import synthetic
    >>> synthetic.paint(np.zeros((2, 5), bool), [(0, 1), (0, 3)], 0.5).astype(int).tolist()
    [[0, 1, 1, 1, 0], [0, 0, 0, 0, 0]]
    """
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
    return levels / np.float64(arrays.full_scale(levels))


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
