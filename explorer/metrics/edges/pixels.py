"""What the edge measures share: neighbourhoods in a padded image, and a map's place in a sweep."""

import math

import numpy as np


def disc(radius: float, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Flat steps to the pixels within a radius in an image of some width, nearest first, and their lengths."""
    reach = math.floor(radius)
    rows, columns = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
    lengths = np.sqrt(rows**2 + columns**2)
    order = np.argsort(lengths, kind="stable")[: np.count_nonzero(lengths <= radius)]
    return (rows * width + columns)[order], lengths[order]


def thresholds_reached(levels: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """For each pixel, how many of some rising thresholds it is at or above."""
    if levels.dtype.kind == "f":
        # In the map's own precision, so that float32(0.7) reaches 0.7.
        return np.searchsorted(thresholds.astype(levels.dtype), levels, side="right").astype(np.uint16)
    # Equal fractions round to the same double, so ties such as 51/255 = 20/100 are decided exactly.
    top = np.iinfo(levels.dtype).max
    return np.searchsorted(thresholds, np.arange(top + 1) / top, side="right").astype(np.uint16)[levels]
