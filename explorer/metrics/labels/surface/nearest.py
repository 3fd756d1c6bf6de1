"""Exact distances from one set of grid points to the nearest of another.

The grid is walked plane by plane, remembering for each column the target just below and just above.
That makes each plane a 2-D problem, and needs no array the size of the volume. Where the surfaces
are close, a point searches its neighbouring columns. Once that has cost as much as a distance
transform of the plane, the transform answers the rest, so the time stays linear in the volume.

Points are (z, y, x) in memory order: z numbers the planes, and a column is one (y, x) through all of
them. `z_mm`, `y_mm` and `x_mm` are the spacing, and names in `_mm2` are squared distances.
"""

from collections.abc import Sequence

import numpy as np

from explorer.metrics.core.compiling import kernel

_Z, _Y, _X = range(3)
# The plane of a target that does not exist, and a gap so wide that it can only lead to one.
_NONE = 1 << 29
_NO_GAP = _NONE // 2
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
def _gap(z: int, below: int, above: int) -> int:
    """How many planes lie between plane z and the nearer of a column's two targets."""
    return min(z - below, above - z)


@kernel
def _nearest(
    points: np.ndarray, targets: np.ndarray, z_mm: float, y_mm: float, x_mm: float, last_axis: int
) -> np.ndarray:
    top, left, bottom, right = _NONE, _NONE, 0, 0
    for group in (points, targets):
        for index in range(len(group)):
            top, bottom = min(top, group[index, _Y]), max(bottom, group[index, _Y])
            left, right = min(left, group[index, _X]), max(right, group[index, _X])
    # Odd sides keep a column of a 512-wide plane out of a single cache set.
    height, width = shape = (bottom - top + 1) | 1, (right - left + 1) | 1
    below, above = np.full(shape, -_NONE, np.int32), np.full(shape, _NONE, np.int32)
    following = np.empty(len(targets), np.int32)  # The plane of the next target up the same column.
    for index in range(len(targets) - 1, -1, -1):
        y, x = targets[index, _Y] - top, targets[index, _X] - left
        following[index], above[y, x] = above[y, x], targets[index, _Z]

    best_x, best_y = np.empty(shape, np.int32), np.empty(shape[::-1], np.int32)
    row_best_mm2, solved = np.empty(shape[::-1]), np.zeros(width, np.bool_)
    distances = np.empty(len(points))
    near_y, near_x = targets[0, _Y] - top, targets[0, _X] - left
    passed, plane, budget, transformed = 0, -1, 0, False
    for index in range(len(points)):
        z, y, x = points[index, _Z], points[index, _Y] - top, points[index, _X] - left
        if z != plane:
            plane, budget, transformed = z, _SEARCHES_PER_COLUMN * below.size, False
            while passed < len(targets) and targets[passed, _Z] <= z:
                row, column = targets[passed, _Y] - top, targets[passed, _X] - left
                below[row, column], above[row, column] = targets[passed, _Z], following[passed]
                passed += 1
        if below[y, x] == z:
            distances[index], near_y, near_x = 0, y, x
            continue

        if budget > 0:
            # The previous point's answer and this point's own column bound the search.
            gap = _gap(z, below[near_y, near_x], above[near_y, near_x])
            least_mm2 = (gap * z_mm) ** 2 + ((near_y - y) * y_mm) ** 2 + ((near_x - x) * x_mm) ** 2
            gap = _gap(z, below[y, x], above[y, x])
            if gap < _NO_GAP and (gap * z_mm) ** 2 < least_mm2:
                least_mm2, near_y, near_x = (gap * z_mm) ** 2, y, x
            # Rows in order of distance: y, y + 1, y − 1, y + 2, …
            for turn in range(2 * max(y, height - 1 - y) + 1):
                row = y + (turn + 1) // 2 if turn & 1 else y - turn // 2
                row_mm2 = ((row - y) * y_mm) ** 2
                if row_mm2 >= least_mm2:
                    break
                if not 0 <= row < height:
                    continue
                reach = int(min(np.sqrt(least_mm2 - row_mm2) / x_mm, width))
                start, stop = max(x - reach, 0), min(x + reach + 1, width)
                budget -= stop - start
                for column in range(start, stop):
                    # Unsigned indices skip Numba's test for negative ones.
                    at = np.uint64(row), np.uint64(column)
                    gap = _gap(z, below[at], above[at])
                    candidate_mm2 = (gap * z_mm) ** 2 + row_mm2 + ((column - x) * x_mm) ** 2
                    if candidate_mm2 < least_mm2 and gap < _NO_GAP:
                        least_mm2, near_y, near_x = candidate_mm2, row, column
        else:
            if not transformed:
                _transform_rows(below, above, z, z_mm, x_mm, best_x, row_best_mm2)
                solved[:], transformed = False, True
            if not solved[x]:
                _lower_envelope(row_best_mm2[x], y_mm, best_y[x])
                solved[x] = True
            near_y = best_y[x, y]
            near_x = best_x[near_y, x]

        gap = _gap(z, below[near_y, near_x], above[near_y, near_x])
        z_mm2, y_mm2, x_mm2 = (gap * z_mm) ** 2, ((near_y - y) * y_mm) ** 2, ((near_x - x) * x_mm) ** 2
        # Adding the caller's last axis last rounds as SciPy does, which decides ties with a tolerance.
        if last_axis == _Z:
            distances[index] = np.sqrt(y_mm2 + x_mm2 + z_mm2)
        elif last_axis == _Y:
            distances[index] = np.sqrt(z_mm2 + x_mm2 + y_mm2)
        else:
            distances[index] = np.sqrt(z_mm2 + y_mm2 + x_mm2)
    return distances


@kernel
def _transform_rows(
    below: np.ndarray, above: np.ndarray, z: int, z_mm: float, x_mm: float, best_x: np.ndarray, row_best_mm2: np.ndarray
) -> None:
    """For each pixel of plane z, the best column in its own row and, transposed, its squared distance."""
    heights = np.empty(below.shape[1])
    for y in range(below.shape[0]):
        for x in range(len(heights)):
            gap = _gap(z, below[y, x], above[y, x])
            heights[x] = (gap * z_mm) ** 2 if gap < _NO_GAP else np.inf
        _lower_envelope(heights, x_mm, best_x[y])
        for x in range(len(heights)):
            row_best_mm2[x, y] = heights[best_x[y, x]] + ((best_x[y, x] - x) * x_mm) ** 2


@kernel
def _lower_envelope(heights: np.ndarray, step: float, best: np.ndarray) -> None:
    """For each i, the j that minimises heights[j] + ((i − j)·step)² (Felzenszwalb and Huttenlocher, 2012)."""
    # The envelope is made of the parabolas centred on `sites`, each lowest from its entry of `starts` onwards.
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
