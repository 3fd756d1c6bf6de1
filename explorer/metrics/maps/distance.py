"""Exact Euclidean distances to a mask, as far out as weighted F can tell them apart.

The method is that of Felzenszwalb and Huttenlocher, "Distance Transforms of Sampled Functions" (2012). First each
pixel gets its `gap`, the distance to the foreground within its column. Along a row, each column then gives a
parabola (x − column)² + gap², and the squared distance is their lower envelope.

A parabola is held as its `apex` column and its `intercept`, apex² + gap², its value at x = 0. Distances are
squared and capped at FAR², so that they fit 16 bits and the loops vectorise.
"""

import itertools

import numpy as np

from explorer.metrics.core.compiling import kernel, kernel_part

# Weighted F's decay, 0.5^(d/5), is under 1e-15 here, so farther pixels may share this distance.
FAR = 255
# The 7x7 blur reads background up to 3 rows and 3 columns from the foreground.
_BLUR_REACH_SQUARED = 18
_CHUNK = 32  # Columns that one or two vector instructions fill.
_MARGIN = 48  # The farthest that a column is compared with another.


def squared_distance(mask: np.ndarray, box: tuple[int, int, int, int]) -> np.ndarray:
    """Squared distance to the foreground, which the box holds, capped at FAR²."""
    top, bottom, left, right = box
    (height, width), across = mask.shape, right - left
    result, gap = np.empty((height, width), np.uint16), np.full(across, FAR, np.uint16)
    every_column, lowest = np.arange(across, dtype=np.uint32), np.empty(width + _CHUNK, np.uint16)
    apexes, intercepts = np.empty(across, np.int64), np.empty(across, np.int64)
    kept = np.empty(-(-across // _CHUNK) * _CHUNK, np.bool_)
    squares = np.full(kept.size + 2 * _MARGIN, FAR * FAR, np.uint16)

    _fill_gaps_from_above(result, mask, top, bottom, left, gap)
    _fill_beyond(result, bottom, height, left, gap, every_column.copy(), apexes, intercepts, lowest)
    _fill_within(result, mask, top, bottom, left, gap, every_column.copy(), apexes, intercepts, lowest, squares, kept)
    _fill_beyond(result, top - 1, -1, left, gap, every_column, apexes, intercepts, lowest)
    return result


@kernel
def _fill_gaps_from_above(
    result: np.ndarray, mask: np.ndarray, top: int, bottom: int, left: int, gap: np.ndarray
) -> None:
    """In the box, each pixel's distance to the foreground above it. `gap` ends as that of the last row."""
    start = np.uint64(left)
    for row in range(top, bottom):
        line, out = mask[row], result[row]
        for i in range(np.uint64(gap.size)):  # It keeps to 16 bits, so that it vectorises.
            value = min(np.uint16(gap[i] + 1), np.uint16(FAR))
            gap[i] = out[start + i] = np.uint16(0) if line[start + i] else value


@kernel
def _fill_within(
    result: np.ndarray,
    mask: np.ndarray,
    top: int,
    bottom: int,
    left: int,
    gap: np.ndarray,
    columns: np.ndarray,
    apexes: np.ndarray,
    intercepts: np.ndarray,
    lowest: np.ndarray,
    squares: np.ndarray,
    kept: np.ndarray,
) -> None:
    """The rows that cross the box, from the last up. `gap` ends as that of the first row."""
    start = np.uint64(left)
    for row in range(bottom - 1, top - 1, -1):
        line, out = mask[row], result[row]
        for i in range(np.uint64(gap.size)):
            gap[i] = min(np.uint16(gap[i] + 1), out[start + i])
        count = _lower_envelope(columns, _candidates(gap, squares, kept, columns), gap, 0, left, apexes, intercepts)
        _draw_envelope(apexes, intercepts, count, lowest)
        for column in range(out.size):
            out[column] = np.uint16(0) if line[column] else lowest[column]


@kernel
def _fill_beyond(
    result: np.ndarray,
    first: int,
    end: int,
    left: int,
    gap: np.ndarray,
    columns: np.ndarray,
    apexes: np.ndarray,
    intercepts: np.ndarray,
    lowest: np.ndarray,
) -> None:
    """The rows that lead away from the box. A column that is nearest to no pixel of one never is again."""
    count = gap.size
    for step in range(abs(end - first)):
        count = _lower_envelope(columns, count, gap, step + 1, left, apexes, intercepts)
        _draw_envelope(apexes, intercepts, count, lowest)
        for index in range(count):
            columns[index] = apexes[index] - left
        line = result[first + step if first < end else first - step]
        for column in range(line.size):
            line[column] = lowest[column]


@kernel_part
def _candidates(gap: np.ndarray, squares: np.ndarray, kept: np.ndarray, columns: np.ndarray) -> int:
    """List the columns that may be nearest to some background pixel of this row.

    The test vectorises, and spares the envelope most of its unpredictable branches.
    """
    for i in range(gap.size):
        squares[np.uint64(i + _MARGIN)] = gap[i] * gap[i]
    for i in range(kept.size):
        at = np.uint64(i + _MARGIN)
        own, beside = squares[at], squares[at - np.uint64(1)] | squares[at + np.uint64(1)]
        near = _unhidden(squares, at, 1) & _unhidden(squares, at, 2) & _unhidden(squares, at, 3)
        mid = _unhidden(squares, at, 5) & _unhidden(squares, at, 8) & _unhidden(squares, at, 13)
        far = _unhidden(squares, at, 24) & _unhidden(squares, at, _MARGIN)
        kept[i] = (own != FAR * FAR) & (beside != 0) & near & mid & far
    count = 0
    for i in range(gap.size):
        columns[np.uint64(count)] = i
        count += kept[i]  # Keeps the entry just written, without a branch.
    return count


@kernel_part
def _unhidden(squares: np.ndarray, at: np.uint64, reach: int) -> bool:
    """A parabola is hidden if it lies on or above the mean of two at equal distances on either side."""
    mean = np.uint16((np.uint32(squares[at - np.uint64(reach)]) + squares[at + np.uint64(reach)] + 1) >> 1)
    return bool(np.uint16(squares[at] - min(squares[at], mean)) < np.uint16(reach * reach))


@kernel_part
def _lower_envelope(
    columns: np.ndarray,
    listed: int,
    gap: np.ndarray,
    further: int,
    left: int,
    apexes: np.ndarray,
    intercepts: np.ndarray,
) -> int:
    """Of the `listed` columns, keep those whose parabola (x - column)² + (gap + further)² is lowest somewhere."""
    # Indices are unsigned throughout, which spares Numba's check for negative ones.
    count, one, two = np.uint64(0), np.uint64(1), np.uint64(2)
    for index in range(listed):
        column = columns[index]
        apex, rise = left + np.int64(column), np.int64(gap[column]) + further
        if rise >= FAR:
            continue
        intercept = apex * apex + rise * rise
        while count > one:
            last_apex, last_intercept = apexes[count - one], intercepts[count - one]
            # The last parabola stays if it takes over before the new one does. Crossings are compared multiplied out.
            before = (last_intercept - intercepts[count - two]) * (apex - last_apex)
            if before < (intercept - last_intercept) * (last_apex - apexes[count - two]):
                break
            count -= one
        apexes[count], intercepts[count] = apex, intercept
        count += one
    return np.int64(count)  # type: ignore[return-value]


@kernel_part
def _draw_envelope(apexes: np.ndarray, intercepts: np.ndarray, count: int, lowest: np.ndarray) -> None:
    """Each parabola from where it takes over. It is drawn in whole chunks, and the next covers what overshoots."""
    start, width, one = 0, lowest.size - _CHUNK, np.uint64(1)
    if count == 0:
        for column in range(width):
            lowest[column] = FAR * FAR
    for index in range(np.uint64(count)):
        apex, stop = apexes[index], width
        if index + one < np.uint64(count):
            crossing = (intercepts[index + one] - intercepts[index]) / (2 * (apexes[index + one] - apex))
            stop = min(max(int(crossing + 1), 0), width)
        while True:
            offset = min(max(start - apex, -FAR - _CHUNK), FAR)
            _draw_chunk(lowest, np.uint64(start), offset, intercepts[index] - apex * apex)
            start += _CHUNK
            if start >= stop:
                break
        start = stop


@kernel_part
def _draw_chunk(lowest: np.ndarray, start: np.uint64, offset: int, squared_gap: int) -> None:
    """(x − apex)² + gap², capped, from the column `start`, which lies `offset` beyond the apex."""
    room = np.uint16(FAR * FAR - squared_gap)
    for i in range(_CHUNK):
        across = np.uint16(min(abs(np.int16(np.int16(offset) + np.int16(i))), np.int16(FAR)))
        lowest[start + np.uint64(i)] = np.uint16(min(np.uint16(across * across), room) + np.uint16(squared_gap))


def _steps_by_distance() -> np.ndarray:
    """The row steps and the column steps that cover each squared distance in the blur's reach.

    Ties for the nearest pixel go to the lowest column, then the lowest row, as in SciPy.
    """
    steps, listed = np.zeros((2, _BLUR_REACH_SQUARED + 1, 8), np.int64), [0] * (_BLUR_REACH_SQUARED + 1)
    for column, row in itertools.product(range(-4, 5), repeat=2):
        if (squared := row**2 + column**2) <= _BLUR_REACH_SQUARED:
            steps[:, squared, listed[squared]] = row, column
            listed[squared] += 1
    return steps


_ROW_STEPS, _COLUMN_STEPS = _steps_by_distance()


def fill_nearest_errors(
    out: np.ndarray, top: int, left: int, levels: np.ndarray, high: float, distance: np.ndarray
) -> None:
    """Fill a window at (top, left) with `high` − level of each pixel's nearest foreground pixel.

    Only background within the blur's reach is looked up: the rest is never read. `distance` is `squared_distance`.
    """
    rows = max(top, 0), min(top + out.shape[0], levels.shape[0])
    start, stop = max(left, 0), min(left + out.shape[1], levels.shape[1])
    is_near = np.zeros((stop - start + 7) // 8 * 8, np.uint8)
    scratch = is_near, is_near.view(np.uint64), np.empty(is_near.size, np.uint32)
    _fill_nearest_errors(out, top, left, levels, high, distance, rows, (start, stop), scratch)


@kernel
def _fill_nearest_errors(
    out: np.ndarray,
    top: int,
    left: int,
    levels: np.ndarray,
    high: float,
    distance: np.ndarray,
    rows: tuple[int, int],
    columns: tuple[int, int],
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """`rows` and `columns` bound the part of the window that lies in the image."""
    height, width = np.uint64(levels.shape[0]), np.uint64(levels.shape[1])
    (start, stop), (is_near, eights, near) = columns, scratch
    for row in range(rows[0], rows[1]):
        line, squared, inside = levels[row, start:stop], distance[row, start:stop], out[row - top, start - left :]
        for i in range(line.size):
            inside[i] = high - line[i]
            is_near[i] = np.uint16(squared[i] - 1) < np.uint16(_BLUR_REACH_SQUARED)  # The foreground's 0 wraps round.
        count = np.uint64(0)
        for eight in range(eights.size):
            if eights[eight]:  # Most lie wholly on or off the object.
                for bit in range(8):
                    near[count] = 8 * eight + bit
                    count += is_near[np.uint64(8 * eight + bit)]  # Keeps the entry just written, without a branch.
        for index in range(count):
            at = near[index]
            for step in range(8):
                # A step off the top or left wraps round to a huge number, so one test covers both ends.
                to_row = np.uint64(row + _ROW_STEPS[squared[at], step])
                to_column = np.uint64(start + np.int64(at) + _COLUMN_STEPS[squared[at], step])
                if to_row < height and to_column < width and distance[to_row, to_column] == 0:
                    inside[at] = high - levels[to_row, to_column]
                    break
