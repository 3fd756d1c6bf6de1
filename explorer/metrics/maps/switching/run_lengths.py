"""Masks as horizontal runs: small enough to hold thousands, and scored without visiting the background.

A table of runs has the columns `ROW`, `START` and `STOP`, half-open and in reading order. The sum of a map under a
run is the difference of two of its `row_sums`, so a mask costs as much as it has runs, not pixels.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from explorer.metrics.core.compiling import kernel
from explorer.metrics.maps.pair import Truth
from explorer.metrics.maps.scans import BACKGROUND, FOREGROUND, centroid, split_at

# Up to here, a row's sum of squared 8-bit levels fits 32 bits.
WIDEST = 65536
ROW, START, STOP = 0, 1, 2
_LEVELS, _SQUARES = 0, 1


class RunLengthMask(NamedTuple):
    """A ground truth. `ignored` is the table of its ignored pixels, if it has any."""

    shape: tuple[int, ...]
    table: np.ndarray
    ignored: np.ndarray | None = None

    @classmethod
    def of(cls, truth: Truth) -> "RunLengthMask":
        ignored = None if truth.ignored is None else _encode(truth.ignored)
        return cls(truth.mask.shape, _encode(truth.mask), ignored)

    def truth(self) -> Truth:
        return Truth(self.mask(), None if self.ignored is None else _decode(self.ignored, *self.shape))

    def resized(self, shape: tuple[int, ...]) -> "RunLengthMask":
        """The mask at another size, each new pixel taking the old one under its centre."""
        return self if shape == self.shape else RunLengthMask(shape, _resize(self.table, *self.shape, *shape))

    def mask(self) -> np.ndarray:
        return _decode(self.table, *self.shape)


class JoinedMasks(NamedTuple):
    """Masks of one shape, their tables end to end, so that one call of a kernel can visit any of them.

    A row of `places` gives where a mask's runs start, where those of the S-measure's lower blocks start, where
    they stop, and then `Truth.split`.
    """

    table: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, masks: Sequence[RunLengthMask], *, half_even: bool) -> "JoinedMasks":
        table, ends = np.concatenate([each.table for each in masks]), np.cumsum([len(each.table) for each in masks])
        return cls(table, _places(table, ends, *masks[0].shape, half_even))


def _encode(mask: np.ndarray) -> np.ndarray:
    """Along a row that has background at both ends, the changes are by turns a run's start and its stop."""
    changes = np.diff(mask, axis=1, prepend=False, append=False)
    rows, columns = np.divmod(np.flatnonzero(changes), changes.shape[1])
    return np.column_stack([rows[::2], columns[::2], columns[1::2]]).astype(np.int32)


@kernel
def _decode(table: np.ndarray, height: int, width: int) -> np.ndarray:
    mask = np.zeros((height, width), np.bool_)
    for run in range(len(table)):
        mask[table[run, ROW], table[run, START] : table[run, STOP]] = True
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
        source, last = table[first, ROW], first
        while last < len(table) and table[last, ROW] == source:
            last += 1
        for row in range(_first_at(source, old_height, height), _first_at(source + 1, old_height, height)):
            for run in range(first, last):
                start = _first_at(table[run, START], old_width, width)
                stop = _first_at(table[run, STOP], old_width, width)
                if stop > start:
                    resized[count, ROW], resized[count, START], resized[count, STOP] = row, start, stop
                    count += 1
        first = last
    return resized[:count]


@kernel
def row_sums(levels: np.ndarray) -> np.ndarray:
    """Along each row of an 8-bit map, the running sums of its levels and of their squares."""
    height, width = levels.shape
    sums = np.empty((height, width + 1, 2), np.uint32)
    for row in range(height):
        line, out = levels[row], sums[row]
        total = squares = out[0, _LEVELS] = out[0, _SQUARES] = 0
        for column in range(width):
            level = np.int64(line[column])
            total += level  # type: ignore[assignment]
            squares += level * level  # type: ignore[assignment]
            out[column + 1, _LEVELS], out[column + 1, _SQUARES] = total, squares
    return sums


@kernel
def _places(table: np.ndarray, ends: np.ndarray, height: int, width: int, half_even: bool) -> np.ndarray:
    places, first = np.empty((len(ends), 5), np.int64), 0
    for index, end in enumerate(ends):
        area = row_sum = column_sum = 0
        for run in range(first, end):
            length = np.int64(table[run, STOP]) - table[run, START]
            area += length
            row_sum += length * table[run, ROW]
            column_sum += length * (table[run, START] + table[run, STOP] - 1) // 2
        row, column = centroid(area, row_sum, column_sum, height, width)
        rows, columns = split_at(row, column, half_even)
        places[index] = first, first + np.searchsorted(table[first:end, ROW], rows), end, rows, columns
        first = end
    return places


class _Totals(NamedTuple):
    """How many pixels there are, and the sums of their levels and of their squared levels."""

    size: int
    levels: int
    squares: int


@kernel
def _plus_row(totals: _Totals, sums: np.ndarray, row: int, stop: int) -> _Totals:
    """Some totals, with a row's pixels before the column `stop` added."""
    line, end = np.uint64(row), np.uint64(stop)  # Unsigned indices spare Numba's check for negative ones.
    levels, squares = int(sums[line, end, _LEVELS]), int(sums[line, end, _SQUARES])
    return _Totals(totals.size + stop, totals.levels + levels, totals.squares + squares)


@kernel
def _minus(whole: _Totals, part: _Totals) -> _Totals:
    return _Totals(whole.size - part.size, whole.levels - part.levels, whole.squares - part.squares)


@kernel
def _either_side(sums: np.ndarray, top: int, bottom: int, runs: np.ndarray, split: int) -> tuple:
    """For some rows, left and then right of the column `split`: the totals of all pixels, and of the runs'."""
    left = whole = to_start = to_split = to_stop = _Totals(0, 0, 0)
    for row in range(top, bottom):
        left, whole = _plus_row(left, sums, row, split), _plus_row(whole, sums, row, sums.shape[1] - 1)
    for run in range(len(runs)):
        row, start, stop = runs[run, ROW], runs[run, START], runs[run, STOP]
        to_start, to_stop = _plus_row(to_start, sums, row, start), _plus_row(to_stop, sums, row, stop)
        to_split = _plus_row(to_split, sums, row, min(max(split, start), stop))
    return (left, _minus(to_split, to_start)), (_minus(whole, left), _minus(to_stop, to_split))


@kernel
def stack_moments(sums: np.ndarray, table: np.ndarray, places: np.ndarray, low: float, span: float) -> np.ndarray:
    """Tables of moments, as `scans` defines them, from a map's `row_sums` and some `places` of joined masks."""
    moments = np.zeros((len(places), 4, 2, 3))
    for index, (first, lower, end, rows, columns) in enumerate(places):
        top = _either_side(sums, 0, rows, table[first:lower], columns)
        bottom = _either_side(sums, rows, len(sums), table[lower:end], columns)
        for block, (whole, on) in enumerate(top + bottom):
            moments[index, block, BACKGROUND] = _moments(_minus(whole, on), low, span)
            moments[index, block, FOREGROUND] = _moments(on, low, span)
    return moments


@kernel
def _moments(totals: _Totals, low: float, span: float) -> tuple[float, float, float]:
    if totals.size == 0:
        return 0.0, 0.0, 0.0
    # Deviations about the whole part of the mean stay integers, so a flat group gives exactly 0.
    whole, rest = divmod(totals.levels, totals.size)
    squares = totals.squares - whole * (totals.levels + rest) - rest**2 / totals.size
    return float(totals.size), (totals.levels / totals.size - low) / span, squares / span**2


@kernel
def stack_from_level(levels: np.ndarray, table: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For some `places` of joined masks, the pixels at or above each 8-bit level, and a last column of zeros."""
    above = np.zeros((len(places), 257), np.int64)
    for mask, (first, _, end, _, _) in enumerate(places):
        lanes = np.zeros((4, 256), np.int64)  # As in `block_histogram`, so that equal neighbours do not queue.
        for run in range(first, end):
            line = levels[table[run, ROW], table[run, START] : table[run, STOP]]
            for index in range(line.size):
                lanes[index & 3, line[index]] += 1
        for level in range(255, -1, -1):
            at_level = lanes[0, level] + lanes[1, level] + lanes[2, level] + lanes[3, level]
            above[mask, level] = above[mask, level + 1] + at_level
    return above
