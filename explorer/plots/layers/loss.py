"""A loss map's colour scale, which the page and the figures share.

A pixel's shade is the square root of its loss over the scale's top, with its sign. The top is a high percentile and
not the largest loss, as a flat-block cliff would otherwise leave all else black. Pixels that hold much of the loss
alone are ringed, since one pixel is too small to see.
"""

import math

import numpy as np

from explorer.plots import colours

LOST = (colours.TN, "#6e1530", "#d1382b", "#fb9b2a", "#fff6c2")
"""From no loss to the top."""
REGAINED = ("#9fdcff", colours.FN, "#1f5c9c", "#173456")
"""Before `LOST`, for the negative shares of an estimate."""
LEAD = ("#ffc2ec", "#c23d96", colours.TN, "#12a37a", "#b5ffdf")
"""From where the second method gained, through no difference, to where the first did."""

_TOP_PERCENTILE = 99.5
_HEAVY_SHARE, _HEAVY_OVER_TOP = 0.01, 20
_CELLS_A_SIDE, _MOST_RINGS = 16, 30
_MOST_SAMPLED = 100_000
_SAMPLE_STEP = 61  # A prime, so that the sample seldom falls into columns.


def scale_top(*losses: np.ndarray) -> float:
    """The loss of one pixel at which the colours saturate. Maps that are compared share one."""
    tops = []
    for loss in losses:
        losing = _some_losing(loss.ravel())
        if losing.size:
            tops.append(np.percentile(np.abs(losing[:: math.ceil(losing.size / _MOST_SAMPLED)]), _TOP_PERCENTILE))
    return float(max(tops, default=1))


def _some_losing(loss: np.ndarray) -> np.ndarray:
    """Values other than 0: of a sample if that has enough of them, which spares copying a large map."""
    sample = loss[::_SAMPLE_STEP]
    return sample[sample != 0] if np.count_nonzero(sample) >= _MOST_SAMPLED // 2 else loss[loss != 0]


def shades(loss: np.ndarray, top: float) -> np.ndarray:
    """Between -1 and 1 up to the top, and beyond them past it, so that `top * shade * abs(shade)` is the loss."""
    return np.copysign(np.sqrt(np.abs(loss) / top), loss).astype(np.float32)


def heavy_pixels(loss: np.ndarray, top: float) -> np.ndarray:
    """The (row, column) of the pixels to ring, heaviest first, and at most one in each neighbourhood."""
    size = np.abs(loss)
    least = min(_HEAVY_SHARE * size.sum(), _HEAVY_OVER_TOP * top)
    heavy = np.flatnonzero(size > least)
    places = np.column_stack(np.unravel_index(heavy[np.argsort(-size.flat[heavy], kind="stable")], loss.shape))
    _, first = np.unique(places // math.ceil(max(loss.shape) / _CELLS_A_SIDE), axis=0, return_index=True)
    return places[np.sort(first)[:_MOST_RINGS]]
