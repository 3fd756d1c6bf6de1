"""The weighted F-measure (Margolin, Zelnik-Manor and Tal, CVPR 2014)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from explorer.metrics.core.compiling import frozen, kernel, summing_kernel
from explorer.metrics.maps.distance import BLUR_REACH_SQUARED, FAR, OFFSETS
from explorer.metrics.maps.pair import MapPair

_BAND = 512
_GAUSSIAN = np.exp(-(np.arange(4) ** 2) / (2 * 5**2))
_GAUSSIAN /= 2 * _GAUSSIAN.sum() - _GAUSSIAN[0]
# A background error's weight by squared distance. The 0 in front leaves the foreground out.
_IMPORTANCE = np.concatenate([[0], 2 - 0.5 ** (np.sqrt(np.arange(1, FAR * FAR + 1)) / 5)])


@dataclass(frozen=True)
class WeightedEvidence:
    """The weighted counts, and the per-pixel error (0 to 2) that sums to FP + FN."""

    score: float
    tp: float
    fp: float
    fn: float
    error: np.ndarray


def weighted_f(pred: ArrayLike, gt: ArrayLike) -> float:
    """F1 on errors weighted by their neighbours and their distance from the object.

    From 0 to 1; higher is better; 0 for an empty ground truth. As in the authors' code the blur is
    zero-padded, so an empty prediction earns some credit where the object touches the image border.
    """
    return weighted_score(MapPair.of(pred, gt))


def weighted_f_evidence(pred: ArrayLike, gt: ArrayLike) -> WeightedEvidence:
    """The weighted counts and error map behind `weighted_f`."""
    return weighted_evidence(MapPair.of(pred, gt))


def weighted_score(pair: MapPair) -> float:
    return _weighted_counts(pair, np.empty((0, 0), np.float32))[0]


def weighted_evidence(pair: MapPair) -> WeightedEvidence:
    error = np.empty(pair.levels.shape, np.float32)
    for row in range(0, len(error), 256):
        band = np.s_[row : row + 256]
        error[band] = pair.values(band) * _IMPORTANCE[pair.truth.squared_distance[band]]
    return WeightedEvidence(*_weighted_counts(pair, error), error)


def _weighted_counts(pair: MapPair, error: np.ndarray) -> tuple[float, float, float, float]:
    truth = pair.truth
    fp = _background_error(pair.levels, truth.squared_distance, pair.low, frozen(_IMPORTANCE)) / pair.span
    if truth.area == 0:
        return 0.0, 0.0, fp, 0.0
    fn = _foreground_error(pair, error)
    tp = max(truth.area - fn, 0.0)
    return 2 * tp / (2 * tp + fp + fn), tp, fp, fn


@summing_kernel
def _background_error(levels: np.ndarray, distance: np.ndarray, low: float, importance: np.ndarray) -> float:
    total = 0.0
    for row in range(levels.shape[0]):
        line, squared = levels[row], distance[row]
        for column in range(line.size):
            total += (np.float64(line[column]) - low) * importance[squared[column]]
    return total


def _foreground_error(pair: MapPair, error: np.ndarray) -> float:
    """Sum of min(error, blurred error) on the foreground, in bands so that a large map is never copied."""
    top, bottom, left, right = pair.truth.box
    distance, total = pair.truth.squared_distance, 0.0
    exact = np.float64 if pair.levels.dtype.kind == "f" else pair.levels.dtype.type
    for row in range(top, bottom, _BAND):
        spread = np.zeros((min(_BAND, bottom - row) + 6, right - left + 6), exact)
        _spread_errors(pair.levels, distance, row - 3, left - 3, exact(pair.low + pair.span), OFFSETS, spread)
        total += _blurred_minimum(spread, distance, row, left, _GAUSSIAN, pair.span, error)
    return total


@kernel
def _spread_errors(
    levels: np.ndarray, distance: np.ndarray, top: int, left: int, high: float, offsets: np.ndarray, out: np.ndarray
) -> None:
    """A window's errors in levels, nearby background taking its nearest foreground pixel's."""
    height, width = np.uint64(levels.shape[0]), np.uint64(levels.shape[1])
    start, stop = max(left, 0), min(left + out.shape[1], levels.shape[1])
    is_near = np.zeros((stop - start + 7) // 8 * 8, np.uint8)
    eights, near = is_near.view(np.uint64), np.empty(is_near.size, np.uint32)
    for row in range(max(top, 0), min(top + out.shape[0], levels.shape[0])):
        line, squared, inside = levels[row, start:stop], distance[row, start:stop], out[row - top, start - left :]
        for i in range(line.size):
            inside[i] = high - line[i]
            is_near[i] = np.uint16(squared[i] - 1) < np.uint16(BLUR_REACH_SQUARED)  # The foreground's 0 wraps round.
        count = np.uint64(0)
        for eight in range(eights.size):
            if eights[eight]:  # Most lie wholly on or off the object.
                for bit in range(8):
                    near[count] = 8 * eight + bit
                    count += is_near[np.uint64(8 * eight + bit)]
        for index in range(count):
            at = near[index]
            for step in range(8):
                # A step off the top or left wraps round to a huge number, so one test covers both ends.
                to_row = np.uint64(row + offsets[squared[at], step, 0])
                to_column = np.uint64(start + np.int64(at) + offsets[squared[at], step, 1])
                if to_row < height and to_column < width and distance[to_row, to_column] == 0:
                    inside[at] = high - levels[to_row, to_column]
                    break


@summing_kernel
def _blurred_minimum(
    spread: np.ndarray, distance: np.ndarray, top: int, left: int, taps: np.ndarray, span: float, error: np.ndarray
) -> float:
    """`spread` reaches three pixels beyond the window at (top, left) on every side."""
    centre, near, mid, far = taps[0], taps[1], taps[2], taps[3]
    down, smaller = np.empty(spread.shape[1]), np.empty(spread.shape[1])
    total = 0.0
    for row in range(spread.shape[0] - 6):
        start, stop = _foreground_span(distance[top + row, left : left + spread.shape[1] - 6])
        a, b, c, d = spread[row, start:], spread[row + 1, start:], spread[row + 2, start:], spread[row + 3, start:]
        e, f, g = spread[row + 4, start:], spread[row + 5, start:], spread[row + 6, start:]
        for i in range(stop - start + 6):
            down[i] = centre * d[i] + near * (c[i] + e[i]) + mid * (b[i] + f[i]) + far * (a[i] + g[i])
        squared = distance[top + row, left + start :]
        for i in range(stop - start):
            blurred = (
                centre * down[i + 3]
                + near * (down[i + 2] + down[i + 4])
                + mid * (down[i + 1] + down[i + 5])
                + far * (down[i] + down[i + 6])
            )
            smaller[i] = kept = min(np.float64(d[i + 3]), blurred) if squared[i] == 0 else 0.0
            total += kept
        if error.size:
            for i in range(stop - start):
                error[top + row, left + start + i] += smaller[i] / span
    return total / span


@kernel
def _foreground_span(squared: np.ndarray) -> tuple[int, int]:
    """Columns that hold all of a row's foreground. Where it is eight away, eight can be passed at once."""
    start, stop = 0, squared.size
    while start + 8 <= stop and squared[start] >= 64:
        start += 8
    while start + 8 <= stop and squared[stop - 1] >= 64:
        stop -= 8
    return start, stop
