"""Cutting, thinning and matching one edge map, in flat padded images so that no step checks a border."""

import numpy as np

from explorer.metrics.core.assignment import augment, best_pairs
from explorer.metrics.core.compiling import kernel
from explorer.metrics.edges.pixels import disc
from explorer.metrics.edges.thinning import DELETABLE, thin_in_place

_COST_SCALE = 2**24
_Costed = tuple[np.ndarray, np.ndarray]  # Steps or pixels, and the cost of each.


class EdgeMatcher:
    """Matches the cuts of a map, given as how many thresholds each pixel reaches, with each annotator."""

    def __init__(self, reached: np.ndarray, truths: list[np.ndarray], radius: float, thin: bool) -> None:
        self.margin, self.thin = max(int(radius), 1), thin
        padded = np.pad(reached, self.margin)
        self.shape, self.reached = padded.shape, padded.ravel()
        self.truths = [np.flatnonzero(np.pad(truth, self.margin)) for truth in truths]
        self.steps, lengths = disc(radius, self.shape[1])
        self.costs = np.rint(lengths / max(radius, 1) * _COST_SCALE).astype(np.int64)

    def levels(self) -> np.ndarray:
        """The levels above 0 that some pixel has."""
        return np.flatnonzero(np.bincount(self.reached)[1:]) + 1

    def count(self, level: int) -> tuple[int, int, int]:
        """Matched true pixels, matched predicted pixels and predicted pixels."""
        pixels, numbers = self._cut(level)
        matched = np.array([self._matched(truth, numbers, len(pixels)) for truth in self.truths])
        return int(matched.sum()), int(matched.any(axis=0).sum()), len(pixels)

    def draw(self, level: int) -> list[np.ndarray]:
        """Matched and unmatched predicted pixels, then how many annotators' pixels are matched and unmatched."""
        pixels, numbers = self._cut(level)
        matched, (found, missed) = np.zeros(numbers.size, bool), np.zeros((2, numbers.size), np.uint16)
        for truth in self.truths:
            # The very pixels that `count` finds, even where several matchings tie.
            matched[pixels[self._matched(truth, numbers, len(pixels))]] = True
            starts, columns, costs = _candidates(truth, numbers, self.steps, self.costs)
            rows = np.repeat(np.arange(len(truth)), np.diff(starts))
            kept = rows[best_pairs(rows, columns, costs / _COST_SCALE)]
            found[truth[kept]] += 1
            missed[np.delete(truth, kept)] += 1
        inner = np.s_[self.margin : -self.margin, self.margin : -self.margin]
        return [image.reshape(self.shape)[inner] for image in (matched, (numbers > 0) & ~matched, found, missed)]

    def _cut(self, level: int) -> tuple[np.ndarray, np.ndarray]:
        """The edge pixels at a level, and an image that numbers them from 1."""
        mask = self.reached >= int(level)
        if self.thin:
            thin_in_place(mask.view(np.uint8), np.flatnonzero(mask), self.shape[1], DELETABLE)
        pixels, numbers = np.flatnonzero(mask), np.zeros(mask.size, np.uint32)
        numbers[pixels] = np.arange(1, len(pixels) + 1)
        return pixels, numbers

    def _matched(self, truth: np.ndarray, numbers: np.ndarray, count: int) -> np.ndarray:
        return augment(*_candidates(truth, numbers, self.steps, self.costs), count)[0] >= 0


@kernel
def _candidates(
    truth: np.ndarray, numbers: np.ndarray, steps: np.ndarray, step_costs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each true pixel, the predicted pixels in reach and their costs, nearest first, as sparse rows."""
    starts = np.zeros(truth.size + 1, np.int64)
    room = 16 * truth.size + steps.size
    columns, costs = np.empty(room, np.uint32), np.empty(room, np.int64)
    for row in range(truth.size):
        if starts[row] + steps.size > columns.size:
            columns, costs = np.concatenate((columns, columns)), np.concatenate((costs, costs))
        starts[row + 1] = _gather(truth[row], numbers, (steps, step_costs), (columns, costs), starts[row])
    return starts, columns[: starts[-1]], costs[: starts[-1]]


@kernel
def _gather(pixel: int, numbers: np.ndarray, reach: _Costed, found: _Costed, filled: int) -> int:
    """Append one true pixel's candidates to those `found`, and return how many there then are."""
    (steps, step_costs), (columns, costs) = reach, found
    for index in range(steps.size):
        # Writing every time and advancing only on a hit avoids a branch that cannot be predicted.
        number = numbers[np.uint64(pixel + steps[index])]
        columns[np.uint64(filled)], costs[np.uint64(filled)] = number - 1, step_costs[index]
        filled += number != 0
    return filled
