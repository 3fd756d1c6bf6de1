"""Multiscale IoU: how much of the true outline a prediction's outline meets, on ever coarser grids.

A sweep is scored 64 thresholds at a time. Each pixel is a word with one bit per threshold, and both
the edge filter and the coarsening are bitwise, so the same code serves a plain boolean mask.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from explorer.metrics.maps.cut import released_cut
from explorer.metrics.maps.options import Conventions, Threshold
from explorer.metrics.maps.pair import MapPair, Truth
from explorer.metrics.maps.per_truth import per_truth

CELL_SIZES = tuple(2**power for power in range(10))
_WORD = 64
_LOWEST_BITS = np.array([2**count - 1 for count in range(_WORD + 1)], np.uint64)


def msiou(pred: ArrayLike, gt: ArrayLike, *, threshold: Threshold = 0.5) -> float:
    """Multiscale IoU: how much of the true outline a mask's outline meets, on grids from fine to coarse.

    Edges are the pixels with a Sobel gradient, zero-padded. On grids with cells of 1, 2, 4, …, 512 pixels, aligned at
    the bottom right, the ratio is (cells with both edges + 1) / (cells with a true edge + 1). The score is the
    trapezoid mean of the ten ratios.

    Parameters
    ----------
    pred : array_like, shape (H, W)
        The predicted map: floats in [0, 1], uint8 or uint16 at full scale, or booleans. It is not stretched.
    gt : array_like, shape (H, W)
        The ground truth: booleans, or 0 and one positive value.
    threshold : float or {"adaptive", "mean+sd"}, default 0.5
        The mask is pred > threshold for a number. It is pred ≥ twice the map's mean for "adaptive", and pred ≥ its mean
        plus its standard deviation for "mean+sd".

    Returns
    -------
    float
        From 0 to 1; higher is better. An empty ground truth gives 1.

    Notes
    -----
    Despite its name it is a recall: false edges cost nothing. PySODMetrics 1.6.2 counts the true cells in float16,
    which rounds counts above 2048 and overflows past 65504. Here they are exact.

    References
    ----------
    A. Ahmadzadeh, D. J. Kempton, Y. Chen and R. A. Angryk, "Multiscale IoU: A Metric for Evaluation of Salient Object
    Detection with Fine Structures", ICIP 2021.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer.metrics import msiou
    >>> gt = np.zeros((40, 40), bool)
    >>> gt[10:30, 10:30] = True
    >>> pred = np.roll(gt, 4, axis=1) * 0.8  # Four pixels too far right, and not quite sure.
    >>> round(msiou(pred, gt), 3)
    0.85
    """
    return multiscale_score(MapPair.of(pred, gt), Conventions(threshold=threshold))


def multiscale_score(pair: MapPair, options: Conventions) -> float:
    """Multiscale IoU of a checked pair."""
    threshold, strict = released_cut(pair, options)
    return float(_area(scale_ratios(pair.predicted(threshold, strict=strict), pair.truth)))


def scale_ratios(mask: np.ndarray, truth: Truth) -> np.ndarray:
    """The smoothed share of true edge cells that a mask's edges meet, at each of `CELL_SIZES`."""
    return np.array([(np.count_nonzero(met) + 1) / (met.size + 1) for met in _on_true_cells(mask, truth)])


def multiscale_curve(pair: MapPair, options: Conventions) -> np.ndarray:
    """The score at each threshold of the sweep."""
    passed = _thresholds_passed(pair, options)
    parts = []
    for first in range(0, options.thresholds, _WORD):
        word_of = _LOWEST_BITS[np.clip(np.arange(options.thresholds + 1) - first, 0, _WORD)]
        ratios = [(_bit_counts(met) + 1) / (met.size + 1) for met in _on_true_cells(word_of[passed], pair.truth)]
        parts.append(_area(np.array(ratios)))
    return np.concatenate(parts)[: options.thresholds]


def _thresholds_passed(pair: MapPair, options: Conventions) -> np.ndarray:
    eight_bit = pair.levels.dtype == np.uint8
    values = pair.level_values if eight_bit else pair.values()
    passed = options.sweep.searchsorted(values, "left" if options.compare == ">" else "right")
    if eight_bit:
        passed = passed[pair.levels]
    return passed if pair.truth.ignored is None else np.where(pair.truth.ignored, 0, passed)


def _on_true_cells(masks: np.ndarray, truth: Truth) -> Iterator[np.ndarray]:
    for grid, cells in zip(_grids(_edges(masks)), _true_cells(truth), strict=True):
        yield grid.ravel()[cells]


@per_truth
def _true_cells(truth: Truth) -> list[np.ndarray]:
    return [np.flatnonzero(grid) for grid in _grids(_edges(truth.mask))]


def _edges(masks: np.ndarray) -> np.ndarray:
    """Where either Sobel gradient is not 0, which is where its two sums differ in some digit."""
    padded = np.pad(masks, 1)
    edges = np.zeros_like(masks)
    for digit in _sobel_sum(padded[:, :-2], padded[:, 1:-1], padded[:, 2:]):
        edges |= digit[:-2] ^ digit[2:]
    for digit in _sobel_sum(padded[:-2], padded[1:-1], padded[2:]):
        edges |= digit[:, :-2] ^ digit[:, 2:]
    return edges


def _sobel_sum(before: np.ndarray, middle: np.ndarray, after: np.ndarray) -> Iterator[np.ndarray]:
    """The three binary digits of before + 2·middle + after. A gradient is a difference of two such sums."""
    yield before ^ after
    carry = before & after
    yield carry ^ middle
    yield carry & middle


def _grids(edges: np.ndarray) -> Iterator[np.ndarray]:
    """Which cells hold an edge, at each of `CELL_SIZES`."""
    yield edges
    for _ in CELL_SIZES[1:]:
        edges = _merge_rows(_merge_rows(edges).T).T
        yield edges


def _merge_rows(grid: np.ndarray) -> np.ndarray:
    """Rows merged in twos from the bottom, so that an odd one out is the first."""
    odd = len(grid) % 2
    merged = grid[1 - odd :: 2].copy(order="K")
    merged[odd:] |= grid[odd::2]
    return merged


def _bit_counts(words: np.ndarray) -> np.ndarray:
    bits = np.unpackbits(words.astype("<u8").view(np.uint8), bitorder="little")
    return bits.reshape(-1, _WORD).sum(axis=0, dtype=np.int64)


def _area(ratios: np.ndarray) -> np.ndarray:
    """The trapezoid area under the ratios, with the grids spaced evenly from 0 to 1."""
    return (ratios[:-1] + ratios[1:]).sum(axis=0) / (2 * (len(CELL_SIZES) - 1))
