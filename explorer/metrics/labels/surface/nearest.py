"""Exact distances from one set of grid points to the nearest of another.

The grid is walked plane by plane, remembering for each column the target just below and just above.
That makes each plane a 2-D problem, and needs no array the size of the volume. Where the surfaces
are close, a point searches its neighbouring columns. Once that has cost as much as a distance
transform of the plane, the transform answers the rest, so the time stays linear in the volume.
"""

from collections.abc import Sequence

import numpy as np

from explorer.metrics.core.compiling import kernel

_NONE = 1 << 29
# About how many columns can be searched in the time that the transform spends on one.
_SEARCHES_PER_COLUMN = 4


def nearest_distances(
    points: np.ndarray, targets: np.ndarray, spacing: Sequence[float], order: Sequence[int]
) -> np.ndarray:
    """Each point's distance to the nearest target; infinite if there is none.

    Both sets are sorted int32 coordinates, whose columns are the axes that `order` lists.
    """
    if not len(points) or not len(targets):
        return np.full(len(points), np.inf)
    steps = [spacing[axis] for axis in order]
    if len(order) == 2:
        points, targets = np.insert(points, 1, 0, axis=1), np.insert(targets, 1, 0, axis=1)
        steps.insert(1, 1.0)
    return _nearest(points, targets, *steps, list(order).index(len(order) - 1))


@kernel
def _nearest(points: np.ndarray, targets: np.ndarray, sz: float, sy: float, sx: float, last_axis: int) -> np.ndarray:
    top, left, bottom, right = _NONE, _NONE, 0, 0
    for group in (points, targets):
        for index in range(len(group)):
            top, bottom = min(top, group[index, 1]), max(bottom, group[index, 1])
            left, right = min(left, group[index, 2]), max(right, group[index, 2])
    # Odd sides keep a column of a 512-wide plane out of a single cache set.
    shape = ((bottom - top + 1) | 1, (right - left + 1) | 1)
    below, above = np.full(shape, -_NONE, np.int32), np.full(shape, _NONE, np.int32)
    following = np.empty(len(targets), np.int32)
    for index in range(len(targets) - 1, -1, -1):
        y, x = targets[index, 1] - top, targets[index, 2] - left
        following[index], above[y, x] = above[y, x], targets[index, 0]

    best_x, best_y = np.empty(shape, np.int32), np.empty(shape[::-1], np.int32)
    costs, solved = np.empty(shape[::-1]), np.zeros(shape[1], np.bool_)
    distances = np.empty(len(points))
    near_y, near_x = targets[0, 1] - top, targets[0, 2] - left
    passed, plane, budget, transformed = 0, -1, 0, False
    for index in range(len(points)):
        z, y, x = points[index, 0], points[index, 1] - top, points[index, 2] - left
        if z != plane:
            plane, budget, transformed = z, _SEARCHES_PER_COLUMN * below.size, False
            while passed < len(targets) and targets[passed, 0] <= z:
                row, column = targets[passed, 1] - top, targets[passed, 2] - left
                below[row, column], above[row, column] = targets[passed, 0], following[passed]
                passed += 1
        if below[y, x] == z:
            distances[index], near_y, near_x = 0, y, x
            continue

        if budget > 0:
            # The previous point's answer and this point's own column bound the search.
            gap = min(z - below[near_y, near_x], above[near_y, near_x] - z)
            best = (gap * sz) ** 2 + ((near_y - y) * sy) ** 2 + ((near_x - x) * sx) ** 2
            gap = min(z - below[y, x], above[y, x] - z)
            if gap < _NONE // 2 and (gap * sz) ** 2 < best:
                best, near_y, near_x = (gap * sz) ** 2, y, x
            for turn in range(2 * max(y, shape[0] - 1 - y) + 1):
                row = y + (turn + 1) // 2 if turn & 1 else y - turn // 2
                base = ((row - y) * sy) ** 2
                if base >= best:
                    break
                if not 0 <= row < shape[0]:
                    continue
                reach = int(min(np.sqrt(best - base) / sx, shape[1]))
                start, stop = max(x - reach, 0), min(x + reach + 1, shape[1])
                budget -= stop - start
                for column in range(start, stop):
                    # Unsigned indices skip Numba's test for negative ones.
                    at = np.uint64(row), np.uint64(column)
                    gap = min(z - below[at], above[at] - z)
                    cost = (gap * sz) ** 2 + base + ((column - x) * sx) ** 2
                    if cost < best and gap < _NONE // 2:
                        best, near_y, near_x = cost, row, column
        else:
            if not transformed:
                _transform_rows(below, above, z, sz, sx, best_x, costs)
                solved[:], transformed = False, True
            if not solved[x]:
                _lower_envelope(costs[x], sy, best_y[x])
                solved[x] = True
            near_y = best_y[x, y]
            near_x = best_x[near_y, x]

        gap = min(z - below[near_y, near_x], above[near_y, near_x] - z)
        a, b, c = (gap * sz) ** 2, ((near_y - y) * sy) ** 2, ((near_x - x) * sx) ** 2
        # Adding in the caller's axis order rounds as SciPy does, which decides ties with a tolerance.
        distances[index] = np.sqrt(b + c + a if last_axis == 0 else a + c + b if last_axis == 1 else a + b + c)
    return distances


@kernel
def _transform_rows(
    below: np.ndarray, above: np.ndarray, z: int, sz: float, sx: float, best_x: np.ndarray, costs: np.ndarray
) -> None:
    """For each pixel of plane z, the best column in its own row and, transposed, its squared distance."""
    heights = np.empty(below.shape[1])
    for y in range(below.shape[0]):
        for x in range(len(heights)):
            gap = min(z - below[y, x], above[y, x] - z)
            heights[x] = (gap * sz) ** 2 if gap < _NONE // 2 else np.inf
        _lower_envelope(heights, sx, best_x[y])
        for x in range(len(heights)):
            costs[x, y] = heights[best_x[y, x]] + ((best_x[y, x] - x) * sx) ** 2


@kernel
def _lower_envelope(heights: np.ndarray, step: float, best: np.ndarray) -> None:
    """For each i, the j that minimises heights[j] + ((i − j)·step)² (Felzenszwalb and Huttenlocher, 2012)."""
    sites, starts = np.zeros(len(heights), np.int64), np.empty(len(heights))
    count = 0
    for j in range(len(heights)):
        if heights[j] == np.inf:
            continue
        start = -np.inf
        while count:
            k = sites[count - 1]
            start = ((heights[j] - heights[k]) / (step * step * (j - k)) + j + k) / 2
            if count == 1 or start > starts[count - 1]:
                break
            count -= 1
        sites[count], starts[count] = j, start
        count += 1
    current = 0
    for i in range(len(heights)):
        while current + 1 < count and starts[current + 1] < i:
            current += 1
        best[i] = sites[current]
