"""The least-cost split of a picture into object and background, by push and relabel (Goldberg and Tarjan, 1988).

SciPy's maximum flow would do, but it starts afresh, and SalCut cuts one graph many times with slightly different
colour costs. Here the flow is kept from one cut to the next (Kohli and Torr, 2005).
"""

import numpy as np

from explorer.metrics.core.compiling import kernel

NEIGHBOURS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))
"""As (rows, columns). The step opposite to number k is number k ^ 4."""
_UNREACHABLE = 2**30


class PixelGraph:
    """Pixels that are free to take either side, among others that are fixed.

    `links` is (rows, columns, 8): what it costs to part a pixel from each of its `NEIGHBOURS`.
    """

    def __init__(self, links: np.ndarray, fixed_object: np.ndarray, free: np.ndarray) -> None:
        numbers = np.where(fixed_object, -1, -2).astype(np.int32)
        numbers[free] = np.arange(np.count_nonzero(free))
        padded, (rows, columns) = np.pad(numbers, 1, constant_values=-2), np.nonzero(free)
        beside = np.stack([padded[rows + 1 + down, columns + 1 + right] for down, right in NEIGHBOURS], axis=1)
        links = links[free].astype(np.float64)
        # A link to a fixed pixel only pulls its other end towards that side.
        self._excess = links.sum(axis=1, where=beside == -1) - links.sum(axis=1, where=beside == -2)
        self._residual, self._beside = np.where(beside >= 0, links, 0), np.maximum(beside, 0)
        self._preference = np.zeros(len(links))

    def cut(self, preference: np.ndarray) -> np.ndarray:
        """Which free pixels are object, given how much less each costs as object than as background."""
        self._excess += preference - self._preference
        self._preference = preference
        return _saturate(self._excess, self._residual, self._beside) == _UNREACHABLE


@kernel
def _saturate(excess: np.ndarray, residual: np.ndarray, beside: np.ndarray) -> np.ndarray:
    """Move excess towards deficits until none can get there. Returns each pixel's distance from a deficit."""
    queue = np.empty(2 * len(excess) + 8, np.int32)
    while True:
        height = _distances(excess, residual, beside)
        waiting = 0
        for pixel in range(len(excess)):
            if excess[pixel] > 0 and height[pixel] < _UNREACHABLE:
                queue[waiting], waiting = pixel, waiting + 1
        if waiting == 0:
            return height
        _discharge(queue, waiting, height, excess, residual, beside)


@kernel
def _distances(excess: np.ndarray, residual: np.ndarray, beside: np.ndarray) -> np.ndarray:
    """Breadth first from the deficits, against the direction of flow."""
    height, queue = np.full(len(excess), _UNREACHABLE, np.int32), np.empty(len(excess), np.int32)
    done = found = 0
    for pixel in range(len(excess)):
        if excess[pixel] < 0:
            height[pixel], queue[found], found = 0, pixel, found + 1
    while done < found:
        pixel, done = queue[done], done + 1
        for step in range(8):
            other = beside[pixel, step]
            if height[other] == _UNREACHABLE and residual[other, step ^ 4] > 0 and beside[other, step ^ 4] == pixel:
                height[other], queue[found], found = height[pixel] + 1, other, found + 1
    return height


@kernel
def _discharge(
    queue: np.ndarray, waiting: int, height: np.ndarray, excess: np.ndarray, residual: np.ndarray, beside: np.ndarray
) -> None:
    """Push each waiting pixel's excess downhill, and raise it if some is left, until the queue is used up."""
    done = 0
    while done < waiting <= len(queue) - 9:
        pixel, done = queue[done], done + 1
        lowest = _UNREACHABLE
        for step in range(8):
            other = beside[pixel, step]
            if residual[pixel, step] > 0 and height[other] < height[pixel] and excess[pixel] > 0:
                flow = min(excess[pixel], residual[pixel, step])
                if excess[other] <= 0 < excess[other] + flow:
                    queue[waiting], waiting = other, waiting + 1
                excess[pixel] -= flow
                excess[other] += flow
                residual[pixel, step] -= flow
                residual[other, step ^ 4] += flow
            if residual[pixel, step] > 0:
                lowest = min(lowest, height[other])
        if excess[pixel] > 0:
            height[pixel] = min(lowest + 1, _UNREACHABLE)
            if lowest < _UNREACHABLE:
                queue[waiting], waiting = pixel, waiting + 1
