"""Masks as horizontal runs: small enough to hold thousands, and scored without visiting the background.

A table of runs has the columns (row, start, stop), in reading order.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from explorer.metrics.core.compiling import frozen, kernel
from explorer.metrics.maps.pair import Truth

# Up to here, a row's sum of squared 8-bit levels fits 32 bits.
WIDEST = 65536


class Runs(NamedTuple):
    """A ground truth. `ignored` is the table of its ignored pixels, if it has any."""

    shape: tuple[int, ...]
    table: np.ndarray
    ignored: np.ndarray | None = None

    @classmethod
    def of(cls, truth: Truth) -> "Runs":
        ignored = None if truth.ignored is None else _encode(frozen(truth.ignored).view(np.uint8))
        return cls(truth.mask.shape, _encode(truth.bytes), ignored)

    def truth(self) -> Truth:
        return Truth(self.mask(), None if self.ignored is None else _decode(self.ignored, *self.shape))

    def resized(self, shape: tuple[int, ...]) -> "Runs":
        """The mask at another size, each new pixel taking the old one under its centre."""
        return self if shape == self.shape else Runs(shape, _resize(self.table, *self.shape, *shape))

    def mask(self) -> np.ndarray:
        return _decode(self.table, *self.shape)


class Joined(NamedTuple):
    """Masks of one shape, their tables end to end, so that one call of a kernel can visit any of them.

    A row of `places` gives where a mask's runs start, where those of the S-measure's lower blocks start, where
    they stop, and then `Truth.split`.
    """

    table: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, masks: Sequence[Runs], *, half_even: bool) -> "Joined":
        table, ends = np.concatenate([each.table for each in masks]), np.cumsum([len(each.table) for each in masks])
        return cls(table, _places(table, ends, *masks[0].shape, half_even))


@kernel
def _encode(mask: np.ndarray) -> np.ndarray:
    height, width = mask.shape
    count = 0
    for row in range(height):
        count += mask[row, 0]
        for column in range(1, width):
            count += mask[row, column] > mask[row, column - 1]
    table, count = np.empty((count, 3), np.int32), 0
    for row in range(height):
        column = 0
        while column < width:
            start = column
            while column < width and mask[row, column]:
                column += 1
            if column > start:
                table[count, 0], table[count, 1], table[count, 2] = row, start, column
                count += 1
            column += 1
    return table


@kernel
def _decode(table: np.ndarray, height: int, width: int) -> np.ndarray:
    mask = np.zeros((height, width), np.bool_)
    for run in range(len(table)):
        mask[table[run, 0], table[run, 1] : table[run, 2]] = True
    return mask


@kernel
def _first_at(index: int, old: int, new: int) -> int:
    """The first new pixel whose centre lies in old pixel `index` or beyond."""
    return (2 * new * index + old - 1) // (2 * old)


@kernel
def _resize(table: np.ndarray, old_height: int, old_width: int, height: int, width: int) -> np.ndarray:
    resized = np.empty((len(table) * (height // old_height + 1), 3), np.int32)
    count = first = 0
    while first < len(table):
        source, last = table[first, 0], first
        while last < len(table) and table[last, 0] == source:
            last += 1
        for row in range(_first_at(source, old_height, height), _first_at(source + 1, old_height, height)):
            for run in range(first, last):
                resized[count, 0] = row
                resized[count, 1] = _first_at(table[run, 1], old_width, width)
                resized[count, 2] = _first_at(table[run, 2], old_width, width)
                count += resized[count, 2] > resized[count, 1]
        first = last
    return resized[:count]


@kernel
def row_sums(levels: np.ndarray) -> np.ndarray:
    """Along each row of an 8-bit map, the running sums of its levels and of their squares."""
    height, width = levels.shape
    sums = np.empty((height, width + 1, 2), np.uint32)
    for row in range(height):
        line, out = levels[row], sums[row]
        total = squares = out[0, 0] = out[0, 1] = 0
        for column in range(width):
            level = np.int64(line[column])
            total += level  # type: ignore[assignment]
            squares += level * level  # type: ignore[assignment]
            out[column + 1, 0], out[column + 1, 1] = total, squares
    return sums


@kernel
def _split(table: np.ndarray, height: int, width: int, half_even: bool) -> tuple[int, int]:
    """`Truth.split` of a table of runs."""
    area = row_sum = column_sum = 0
    for run in range(len(table)):
        length = np.int64(table[run, 2]) - table[run, 1]
        area += length
        row_sum += length * table[run, 0]
        column_sum += length * (table[run, 1] + table[run, 2] - 1) // 2
    row, column = (row_sum / area, column_sum / area) if area else ((height - 1) / 2, (width - 1) / 2)
    if half_even:
        return int(np.rint(row)) + 1, int(np.rint(column)) + 1
    return int(row + 0.5) + 1, int(column + 0.5) + 1


@kernel
def _places(table: np.ndarray, ends: np.ndarray, height: int, width: int, half_even: bool) -> np.ndarray:
    places, start = np.empty((len(ends), 5), np.int64), 0
    for index, stop in enumerate(ends):
        rows, columns = _split(table[start:stop], height, width, half_even)
        places[index] = start, start + np.searchsorted(table[start:stop, 0], rows), stop, rows, columns
        start = stop
    return places


@kernel
def _class_totals(sums: np.ndarray, table: np.ndarray, columns: int, left: np.ndarray, right: np.ndarray) -> None:
    """The count, sum and sum of squares under some runs, on either side of a column."""
    count = total = squares = left_count = left_total = left_squares = np.int64(0)
    for run in range(len(table)):
        # Unsigned indices spare Numba's check for negative ones.
        row, start, stop = np.uint64(table[run, 0]), np.uint64(table[run, 1]), np.uint64(table[run, 2])
        middle = min(max(np.uint64(columns), start), stop)
        first, first_squares = np.int64(sums[row, start, 0]), np.int64(sums[row, start, 1])
        count += np.int64(stop - start)
        total += np.int64(sums[row, stop, 0]) - first
        squares += np.int64(sums[row, stop, 1]) - first_squares
        left_count += np.int64(middle - start)
        left_total += np.int64(sums[row, middle, 0]) - first
        left_squares += np.int64(sums[row, middle, 1]) - first_squares
    left[0], left[1], left[2] = left_count, left_total, left_squares
    right[0], right[1], right[2] = count - left_count, total - left_total, squares - left_squares


@kernel
def _block_totals(sums: np.ndarray, columns: int, left: np.ndarray, right: np.ndarray) -> None:
    """The same under whole rows."""
    width, middle = np.uint64(sums.shape[1] - 1), np.uint64(columns)
    total = squares = left_total = left_squares = 0
    for row in range(np.uint64(len(sums))):
        left_total, left_squares = left_total + sums[row, middle, 0], left_squares + sums[row, middle, 1]
        total, squares = total + sums[row, width, 0], squares + sums[row, width, 1]
    left[0], left[1], left[2] = len(sums) * columns, left_total, left_squares
    right[0], right[1], right[2] = len(sums) * np.int64(width - middle), total - left_total, squares - left_squares


@kernel
def stack_moments(sums: np.ndarray, table: np.ndarray, places: np.ndarray, low: float, span: float) -> np.ndarray:
    """Moments, as `_scans` defines them, from a map's `row_sums` and some `places` of joined masks."""
    moments, totals = np.zeros((len(places), 4, 2, 3)), np.empty((4, 2, 3), np.int64)
    for index, (start, lower, stop, rows, columns) in enumerate(places):
        _block_totals(sums[:rows], columns, totals[0, 0], totals[1, 0])
        _block_totals(sums[rows:], columns, totals[2, 0], totals[3, 0])
        _class_totals(sums, table[start:lower], columns, totals[0, 1], totals[1, 1])
        _class_totals(sums, table[lower:stop], columns, totals[2, 1], totals[3, 1])
        _fill_moments(totals, low, span, moments[index])
    return moments


@kernel
def _fill_moments(totals: np.ndarray, low: float, span: float, out: np.ndarray) -> None:
    """From the totals of each block, and of its foreground."""
    for block in range(4):
        for part in range(3):
            totals[block, 0, part] -= totals[block, 1, part]
        for label in range(2):
            count, total, squares = totals[block, label, 0], totals[block, label, 1], totals[block, label, 2]
            if count:
                # Deviations about the whole part of the mean stay integers, so a flat group gives exactly 0.
                whole, rest = total // count, total % count
                deviations = squares - whole * (total + rest) - rest * rest / count
                out[block, label, 0] = count
                out[block, label, 1] = (total / count - low) / span
                out[block, label, 2] = deviations / (span * span)


@kernel
def stack_from_level(levels: np.ndarray, table: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For some `places` of joined masks, the pixels at or above each 8-bit level, and a last column of zeros."""
    above = np.zeros((len(places), 257), np.int64)
    for mask, out in enumerate(above):
        lanes = np.zeros((4, 256), np.int64)  # As in `block_histogram`, so that equal neighbours do not queue.
        for run in range(places[mask, 0], places[mask, 2]):
            line = levels[table[run, 0], table[run, 1] : table[run, 2]]
            for index in range(line.size):
                lanes[index & 3, line[index]] += 1
        for level in range(255, -1, -1):
            out[level] = out[level + 1] + lanes[0, level] + lanes[1, level] + lanes[2, level] + lanes[3, level]
    return above
