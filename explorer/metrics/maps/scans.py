"""Single passes over a map and its ground truth.

A map's value is (level - low) / span. One correctly rounded division keeps ties between exact
fractions, so comparing such values with k/255 decides as integer arithmetic would.

Moments have shape (4 blocks, 2 classes, 3): the count, the mean and the sum of squared deviations.
A constant group has exactly its value as the mean and exactly 0 as that sum.
"""

import numpy as np

from explorer.metrics.core.compiling import kernel


@kernel
def mask_extent(mask: np.ndarray) -> tuple[int, int, int, int, int, int, int]:
    """Foreground count, sums of its rows and columns, and its half-open bounding box."""
    height, width = mask.shape
    per_column = np.zeros(width, np.int32)
    count = row_sum = column_sum = bottom = right = 0
    top, left = height, width
    for row in range(height):
        line = mask[row]
        in_row = 0
        for column in range(width):
            per_column[column] += line[column]
            in_row += line[column]
        if in_row:
            count += in_row
            row_sum += row * in_row
            top = min(top, row)
            bottom = row + 1
    for column in range(width):
        if per_column[column]:
            column_sum += column * per_column[column]
            left = min(left, column)
            right = column + 1
    return count, row_sum, column_sum, top, bottom, left, right


@kernel
def block_histogram(levels: np.ndarray, mask: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """Pixels per (block, class, 8-bit level)."""
    # Neighbours often share a bin, so each bin has four lanes: their increments need not wait on each other.
    height, width = levels.shape
    lanes = np.zeros((2, 2 * 2 * 256 * 4), np.uint32)
    starts, places = np.empty(width, np.uint16), np.empty(width, np.uint16)
    for column in range(width):
        starts[column] = 2048 * (column >= columns) + (column & 3)
    for row in range(height):
        bins, line, classes = lanes[int(row >= rows)], levels[row], mask[row]
        for column in range(width):  # Apart from the counting, so that it vectorises.
            places[column] = starts[column] + 1024 * classes[column] + 4 * line[column]
        for column in range(width):
            bins[places[column]] += 1
    by_bin, histogram = lanes.reshape(-1, 4), np.empty(4 * 2 * 256, np.int64)
    for index in range(histogram.size):
        histogram[index] = by_bin[index, 0] + by_bin[index, 1] + by_bin[index, 2] + by_bin[index, 3]
    return histogram.reshape(4, 2, 256)


@kernel
def histogram_moments(histogram: np.ndarray, low: float, span: float) -> np.ndarray:
    moments = np.zeros((4, 2, 3))
    for block in range(4):
        for label in range(2):
            bins = histogram[block, label]
            count = total = 0
            for level in range(256):
                count += bins[level]
                total += bins[level] * level
            if count:
                mean = total / count
                squares = 0.0
                for level in range(256):
                    squares += bins[level] * (level - mean) ** 2
                moments[block, label, 0] = count
                moments[block, label, 1] = (mean - low) / span
                moments[block, label, 2] = squares / (span * span)
    return moments


@kernel
def pixel_moments(levels: np.ndarray, mask: np.ndarray, rows: int, columns: int, low: float, span: float) -> np.ndarray:
    # Sums are taken about each group's first value, which is exact for a constant group.
    sums = np.zeros((4, 2, 4))
    for row in range(levels.shape[0]):
        for column in range(levels.shape[1]):
            block, label = 2 * (row >= rows) + (column >= columns), mask[row, column]
            level = np.float64(levels[row, column])
            if sums[block, label, 0] == 0:
                sums[block, label, 1] = level
            offset = (level - sums[block, label, 1]) / span
            sums[block, label, 0] += 1
            sums[block, label, 2] += offset
            sums[block, label, 3] += offset * offset
    moments = np.zeros((4, 2, 3))
    for block in range(4):
        for label in range(2):
            count, first, total, squares = sums[block, label]
            if count:
                moments[block, label, 0] = count
                moments[block, label, 1] = (first - low) / span + total / count
                moments[block, label, 2] = max(squares - total * total / count, 0.0)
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
