"""Single passes over a map and its ground truth, from which the measures are then computed.

A map's value is (level − low) / span. One correctly rounded division keeps ties between exact fractions, so
comparing such values with k/255 decides as integer arithmetic would.

A block is one of the S-measure's four, numbered in reading order. A label is `BACKGROUND` or `FOREGROUND`.
A table of moments has shape (4 blocks, 2 labels, 3): the `COUNT`, the `MEAN` and the sum of `SQUARES` of deviations
from it. A constant group has exactly its value as the mean and exactly 0 as that sum; an empty one is all zeros.
"""

import numpy as np

from explorer.metrics.core.compiling import kernel, kernel_part

BACKGROUND, FOREGROUND = 0, 1
COUNT, MEAN, SQUARES = 0, 1, 2


def mask_extent(mask: np.ndarray) -> tuple[int, int, int, int, int, int, int]:
    """Foreground count, sums of its rows and columns, and its half-open bounding box."""
    return _mask_extent(mask, np.zeros(mask.shape[1], np.int32))


@kernel
def _mask_extent(mask: np.ndarray, per_column: np.ndarray) -> tuple[int, int, int, int, int, int, int]:
    height, width = mask.shape
    count = row_sum = column_sum = bottom = right = 0
    top, left = height, width
    for row in range(height):
        line = mask[row]
        in_row = np.int32(0)
        for column in range(width):
            per_column[column] += line[column]
            in_row = np.int32(in_row + line[column])  # Narrow, so that more columns fit a vector.
        if in_row:
            count += int(in_row)
            row_sum += row * int(in_row)
            top = min(top, row)
            bottom = row + 1
    for column in range(width):
        if per_column[column]:
            column_sum += column * per_column[column]
            left = min(left, column)
            right = column + 1
    return count, row_sum, column_sum, top, bottom, left, right


@kernel_part
def centroid(area: int, row_sum: int, column_sum: int, height: int, width: int) -> tuple[float, float]:
    """The mean (row, column) of a mask's pixels; the image centre if it has none."""
    return (row_sum / area, column_sum / area) if area > 0 else ((height - 1) / 2, (width - 1) / 2)


@kernel_part
def split_at(row: float, column: float, half_even: bool) -> tuple[int, int]:
    """The size of the S-measure's top left block, which ends with the pixel nearest to a centroid."""
    if half_even:
        return int(np.rint(row)) + 1, int(np.rint(column)) + 1
    return int(row + 0.5) + 1, int(column + 0.5) + 1


def block_histogram(levels: np.ndarray, mask: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """Pixels per (block, class, 8-bit level)."""
    # Neighbours often share a bin, so each bin has four lanes: their increments need not wait on each other.
    lanes = np.zeros(4 * 2 * 256 * 4, np.uint32)  # By block, label, level and lane.
    histogram, scratch = np.empty(4 * 2 * 256, np.int64), np.empty((2, levels.shape[1]), np.uint16)
    _count_levels(levels, mask, rows, columns, lanes, scratch[0], scratch[1], histogram)
    return histogram.reshape(4, 2, 256)


@kernel
def _count_levels(
    levels: np.ndarray,
    mask: np.ndarray,
    rows: int,
    columns: int,
    lanes: np.ndarray,
    starts: np.ndarray,
    places: np.ndarray,
    histogram: np.ndarray,
) -> None:
    height, width = levels.shape
    per_label, per_block = 256 * 4, 2 * 256 * 4
    for column in range(width):
        starts[column] = (per_block if column >= columns else 0) + column % 4
    for row in range(height):
        first, line, classes = 2 * per_block if row >= rows else 0, levels[row], mask[row]
        for column in range(width):  # Apart from the counting, so that it vectorises.
            places[column] = first + starts[column] + per_label * classes[column] + 4 * line[column]
        for column in range(width):
            lanes[places[column]] += 1
    for index in range(histogram.size):
        histogram[index] = lanes[4 * index] + lanes[4 * index + 1] + lanes[4 * index + 2] + lanes[4 * index + 3]


@kernel
def count_passing(
    histogram: np.ndarray, values: np.ndarray, thresholds: np.ndarray, strict: bool, fp: np.ndarray, tp: np.ndarray
) -> None:
    """FP and TP at some rising thresholds, from a `block_histogram` and the value of each of its levels."""
    level, background, foreground = 255, 0, 0
    for index in range(thresholds.size - 1, -1, -1):
        while level >= 0 and (values[level] > thresholds[index] if strict else values[level] >= thresholds[index]):
            for block in range(4):
                background += histogram[block, BACKGROUND, level]
                foreground += histogram[block, FOREGROUND, level]
            level -= 1
        fp[index], tp[index] = background, foreground


def histogram_moments(histogram: np.ndarray, low: float, span: float) -> np.ndarray:
    """The table of moments of an 8-bit map, from its `block_histogram`."""
    moments = np.zeros((4, 2, 3))
    _fill_moments(histogram, low, span, moments)
    return moments


@kernel
def _fill_moments(histogram: np.ndarray, low: float, span: float, moments: np.ndarray) -> None:
    for block in range(4):
        for label in range(2):
            bins = histogram[block, label]
            count = total = 0
            for level in range(bins.size):
                count += bins[level]
                total += bins[level] * level
            if count:
                mean = total / count
                squares = 0.0
                for level in range(bins.size):
                    squares += bins[level] * (level - mean) ** 2
                moments[block, label, COUNT] = count
                moments[block, label, MEAN] = (mean - low) / span
                moments[block, label, SQUARES] = squares / span**2


@kernel
def pixel_moments(levels: np.ndarray, mask: np.ndarray, rows: int, columns: int, low: float, span: float) -> np.ndarray:
    """The table of moments of a map of any type, whose top left block is `rows` by `columns`."""
    # Sums are taken about each group's first level, which is exact for a constant group.
    counts, firsts, totals, squares = np.zeros((4, 4, 2))
    for row in range(levels.shape[0]):
        for column in range(levels.shape[1]):
            group = (2 if row >= rows else 0) + (1 if column >= columns else 0), mask[row, column]
            level = np.float64(levels[row, column])
            if counts[group] == 0:
                firsts[group] = level
            offset = (level - firsts[group]) / span
            counts[group] += 1
            totals[group] += offset
            squares[group] += offset**2
    moments = np.zeros((4, 2, 3))
    for group, count in np.ndenumerate(counts):
        if count:
            moments[group][COUNT] = count
            moments[group][MEAN] = (firsts[group] - low) / span + totals[group] / count
            moments[group][SQUARES] = max(squares[group] - totals[group] ** 2 / count, 0.0)
    return moments


@kernel
def threshold_histogram(
    levels: np.ndarray, mask: np.ndarray, low: float, span: float, thresholds: np.ndarray, strict: bool
) -> np.ndarray:
    """Pixels per (class, number of rising thresholds that the pixel passes)."""
    size = thresholds.size
    histogram = np.zeros((2, size + 1), np.int64)
    for row in range(levels.shape[0]):
        for column in range(levels.shape[1]):
            value = (np.float64(levels[row, column]) - low) / span
            passed = min(int(value * (size - 1)) + 1, size)  # Right at once for an even sweep.
            while passed < size and thresholds[passed] <= value:
                passed += 1
            while passed > 0 and (thresholds[passed - 1] > value or (strict and thresholds[passed - 1] == value)):
                passed -= 1
            histogram[mask[row, column], passed] += 1
    return histogram
