"""Making edge maps one pixel wide, and telling when they are not.

Maps are 2-D with bright edges. Pixels are 8-connected, and what lies outside the image is background.
"""

import numpy as np
from numpy.typing import ArrayLike

from explorer.metrics.core import arguments, arrays
from explorer.metrics.core.compiling import kernel


def _deletable() -> np.ndarray:
    """Whether Guo and Hall delete a pixel, for each of their two subiterations and each neighbourhood.

    The neighbours x₁…x₈ run anticlockwise from the east, and are a code's bits. The conditions are named as in
    the documentation of MATLAB's bwmorph.
    """
    table = np.zeros((2, 256), bool)
    for code in range(256):
        x = {i: bool(code >> (i - 1) % 8 & 1) for i in range(1, 10)}  # x[9] is x[1].
        crossing_number = sum(not x[2 * k - 1] and (x[2 * k] or x[2 * k + 1]) for k in range(1, 5))
        n1 = sum(x[2 * k - 1] or x[2 * k] for k in range(1, 5))
        n2 = sum(x[2 * k] or x[2 * k + 1] for k in range(1, 5))
        if crossing_number == 1 and 2 <= min(n1, n2) <= 3:  # G1 and G2
            table[0, code] = not ((x[2] or x[3] or not x[8]) and x[1])  # G3
            table[1, code] = not ((x[6] or x[7] or not x[4]) and x[5])  # G3′
    return table


DELETABLE = _deletable()


def thin(mask: ArrayLike) -> np.ndarray:
    """Thin a mask to convergence (Guo and Hall, 1989), as MATLAB's bwmorph and scikit-image's thin do."""
    padded = np.ascontiguousarray(np.pad(arrays.as_mask(arguments.plane(mask, "edge mask"), "edge mask"), 1))
    thin_in_place(padded.ravel().view(np.uint8), np.flatnonzero(padded), padded.shape[1], DELETABLE)
    return padded[1:-1, 1:-1]


@kernel
def thin_in_place(image: np.ndarray, pixels: np.ndarray, width: int, deletable: np.ndarray) -> None:
    """Thin a flat, zero-padded 0/1 image whose foreground is `pixels`, revisiting only what changed.

    Both lists are written at every pixel and advance only on a hit, which avoids branches that cannot be predicted.
    Unsigned indices spare Numba's test for negative ones.
    """
    ring = (1, 1 - width, -width, -1 - width, -1, width - 1, width, width + 1)
    queue, deleted = np.empty(pixels.size + 1, np.int64), np.empty(pixels.size + 1, np.int64)
    queue[:-1] = pixels
    # A pixel leaves the queue once it has survived both subiterations with the same neighbours.
    due = np.zeros(image.size, np.uint8)
    due[pixels] = 2
    waiting, subiteration = pixels.size, 0
    while waiting:
        kept = lost = 0
        for index in range(waiting):
            pixel, code = queue[index], 0
            for bit in range(8):
                code |= image[np.uint64(pixel + ring[bit])] << bit
            is_deleted = deletable[subiteration, code]
            due[np.uint64(pixel)] -= 1
            deleted[np.uint64(lost)] = queue[np.uint64(kept)] = pixel
            lost += is_deleted
            kept += (not is_deleted) & (due[np.uint64(pixel)] > 0)
        for index in range(lost):
            image[deleted[index]] = 0
        for index in range(lost):
            for bit in range(8):
                pixel = deleted[index] + ring[bit]
                queue[np.uint64(kept)] = pixel
                kept += (image[np.uint64(pixel)] != 0) & (due[np.uint64(pixel)] == 0)
                due[np.uint64(pixel)] = 2
        waiting, subiteration = kept, 1 - subiteration


def suppress_non_maxima(pred: ArrayLike) -> np.ndarray:
    """Zero every pixel of an edge map that is not the crest of its ridge.

    A pixel stays if, lightly smoothed, it is above its two neighbours across the ridge or within 1%
    of them. This is the idea of Dollár's edgesNms, but the output is not identical: the direction
    comes from the structure tensor at σ = 2, and the border is not faded.

    Parameters
    ----------
    pred : array_like
        Edge strength, 2-D: floats in [0, 1], uint8 or uint16.

    Returns
    -------
    ndarray
        A new map, in which the crests keep their value and dtype.

    References
    ----------
    .. [1] P. Dollár and C. L. Zitnick, "Fast Edge Detection Using Structured Forests", IEEE TPAMI 37(8), 2015.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> thick = np.tile([0, 0.2, 0.6, 1, 0.6, 0.2, 0], (7, 1))
    >>> metrics.suppress_non_maxima(thick)[3].tolist()
    [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0]
    """
    from scipy import ndimage

    levels = arrays.as_levels(arguments.plane(pred, "prediction"))
    smooth = ndimage.gaussian_filter(levels.astype(np.float32), 0.7)
    down, across = ndimage.sobel(smooth, 0), ndimage.sobel(smooth, 1)
    where = np.nonzero(levels)
    # Doubling the gradient's angle lets a ridge's two flanks agree. Curvature would leave halos on them.
    sine, cosine = (ndimage.gaussian_filter(each, 2)[where] for each in (2 * down * across, across**2 - down**2))
    angle = np.arctan2(sine, cosine) / 2
    step = np.array([np.sin(angle), np.cos(angle)])
    sides = [ndimage.map_coordinates(smooth, where + way * step, order=1, mode="nearest") for way in (1, -1)]
    result = np.zeros_like(levels)
    result[where] = np.where(1.01 * smooth[where] >= np.maximum(*sides), levels[where], 0)
    return result


def looks_thick(pred: ArrayLike) -> bool:
    """Whether the edges, cut at a quarter of the map's range, are over two pixels wide on average."""
    strong = _above(pred, 0.25)
    return bool(strong.any() and not strong.all() and np.count_nonzero(strong) > 2 * np.count_nonzero(thin(strong)))


def looks_inverted(pred: ArrayLike) -> bool:
    """Whether most pixels are in the upper half of the map's range, as with dark edges on white."""
    bright = _above(pred, 0.5)
    return bool(2 * np.count_nonzero(bright) > bright.size)


def _above(pred: ArrayLike, share: float) -> np.ndarray:
    values = arguments.plane(pred, "prediction")
    low, high = float(values.min()), float(values.max())
    return values > low + share * (high - low)
