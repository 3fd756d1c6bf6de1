"""A loss map for any measure at all: Shapley values of a few regions of error (Shapley, 1953).

The regions are fixed one after another, and each is credited with the change in the score. Whatever the order, the
changes add up to the points lost. So the sum is exact, and only the shares depend on the orders that are tried.
"""

from collections.abc import Callable, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from explorer.metrics.core.compiling import frozen
from explorer.metrics.loss.closed_forms import absolute_error
from explorer.metrics.maps.breakdown import ErrorKind, classify, largest_regions
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.measure import Measure

# Skeletons, 256 sets of outlines and surface distances cost ten to a hundred times what counting does.
_DEAR_EVIDENCE = {"cldice_cut", "msiou_sweep", "cldice", "surfaces", "boundary_iou"}
_MANY_PIXELS = 300_000


class Effort(NamedTuple):
    """How many components are regions of their own, and how many orders are tried.

    It follows from the measure and the size alone, never from a clock, so a map is the same on every machine.
    """

    components: int = 18  # With the rest of each of the six kinds, that makes 24 regions.
    orders: int = 4

    @classmethod
    def of(cls, measure: Measure, pixels: int) -> "Effort":
        if measure._evidence.key in _DEAR_EVIDENCE:
            return cls(components=1, orders=2)
        return cls(components=6, orders=2) if pixels > _MANY_PIXELS else cls()


def estimated_loss(pair: MapPair, options: Conventions, lost: Callable[[MapPair], float], effort: Effort) -> np.ndarray:
    """`lost` gives the points that a pair has lost. Within a region, its share is spread in proportion to |d|."""
    error = absolute_error(pair).ravel()
    regions = _regions(pair, options, error > 0, effort.components)
    true_levels = pair.corrected(np.ones(pair.levels.shape, bool)).levels.ravel()

    def lost_after(fixed: frozenset[int]) -> float:
        levels = pair.levels.flatten()
        for index in fixed:
            levels[regions[index]] = true_levels[regions[index]]
        return lost(MapPair(frozen(levels.reshape(pair.levels.shape)), pair.low, pair.span, pair.truth, pair.photo))

    loss = np.zeros(error.size)
    for pixels, share in zip(regions, shapley_values(len(regions), lost_after, effort.orders), strict=True):
        loss[pixels] = share * (error[pixels] / error[pixels].sum())
    return loss.reshape(pair.levels.shape)


def shapley_values(count: int, lost_after: Callable[[frozenset[int]], float], tries: int) -> np.ndarray:
    """What fixing each of `count` regions wins back, on average over orders. With all fixed, nothing is lost."""
    orders, shares = _orders(count, tries), np.zeros(count)
    known = {frozenset(range(count)): 0.0}
    for order in orders:
        stages = [frozenset(order[:done]) for done in range(count + 1)]
        known |= {fixed: lost_after(fixed) for fixed in stages if fixed not in known}
        shares[list(order)] -= np.diff([known[fixed] for fixed in stages])
    return shares / len(orders)


def _orders(count: int, tries: int) -> Sequence[Sequence[int]]:
    """Every order, if that takes no more scores than sampling does. Otherwise a few, each with its reverse."""
    if 2**count <= tries * count + 1:
        return list(permutations(range(count)))
    random = np.random.default_rng(0)
    drawn = [random.permutation(count).tolist() for _ in range(tries // 2)]
    return drawn + [order[::-1] for order in drawn]


def _regions(pair: MapPair, options: Conventions, differs: np.ndarray, components: int) -> list[np.ndarray]:
    """The flat indices of each region: the largest components of one kind of error, and the rest of each kind."""
    kinds = classify(pair, pair.cut(options.threshold), strict=options.compare == ">")
    numbers = kinds.copy()
    for number, (_, mask, (top, bottom, left, right)) in enumerate(
        largest_regions(kinds, components), len(ErrorKind) + 1
    ):
        numbers[top:bottom, left:right][mask] = number
    pixels = np.flatnonzero(differs)
    numbers = numbers.ravel()[pixels]
    return [pixels[numbers == number] for number in np.flatnonzero(np.bincount(numbers))]
