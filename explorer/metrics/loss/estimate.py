"""A loss map for any measure at all: Shapley values of a few regions of error (Shapley, 1953).

The regions are fixed one after another, and each is credited with the change in the score. Whatever the order, the
changes add up to the points lost. So the sum is exact, and only the shares depend on the orders that are tried.
"""

from collections.abc import Callable, Sequence
from itertools import permutations

import numpy as np

from explorer.metrics.core.compiling import frozen
from explorer.metrics.loss.closed_forms import absolute_error
from explorer.metrics.maps.breakdown import ErrorKind, classify, largest_regions
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair

_COMPONENTS = 18
"""With the rest of each of the six kinds, that makes at most 24 regions."""
_ORDERS = 4


def estimated_loss(pair: MapPair, options: Conventions, lost: Callable[[MapPair], float]) -> np.ndarray:
    """`lost` gives the points that a pair has lost. Within a region, its share is spread in proportion to |d|."""
    error = absolute_error(pair).ravel()
    regions = _regions(pair, options, error > 0)
    true_levels = pair.corrected(np.ones(pair.levels.shape, bool)).levels.ravel()

    def lost_after(fixed: frozenset[int]) -> float:
        levels = pair.levels.flatten()
        for index in fixed:
            levels[regions[index]] = true_levels[regions[index]]
        return lost(MapPair(frozen(levels.reshape(pair.levels.shape)), pair.low, pair.span, pair.truth))

    loss = np.zeros(error.size)
    for pixels, share in zip(regions, shapley_values(len(regions), lost_after), strict=True):
        loss[pixels] = share * (error[pixels] / error[pixels].sum())
    return loss.reshape(pair.levels.shape)


def shapley_values(count: int, lost_after: Callable[[frozenset[int]], float]) -> np.ndarray:
    """What fixing each of `count` regions wins back, on average over orders. With all fixed, nothing is lost."""
    orders, shares = _orders(count), np.zeros(count)
    known = {frozenset(range(count)): 0.0}
    for order in orders:
        stages = [frozenset(order[:done]) for done in range(count + 1)]
        known |= {fixed: lost_after(fixed) for fixed in stages if fixed not in known}
        shares[list(order)] -= np.diff([known[fixed] for fixed in stages])
    return shares / len(orders)


def _orders(count: int) -> Sequence[Sequence[int]]:
    """Every order, if that takes no more scores than sampling does. Otherwise a few, each with its reverse."""
    if 2**count <= _ORDERS * 24:
        return list(permutations(range(count)))
    random = np.random.default_rng(0)
    drawn = [random.permutation(count).tolist() for _ in range(_ORDERS // 2)]
    return drawn + [order[::-1] for order in drawn]


def _regions(pair: MapPair, options: Conventions, differs: np.ndarray) -> list[np.ndarray]:
    """The flat indices of each region: the largest components of one kind of error, and the rest of each kind."""
    kinds = classify(pair, pair.cut(options.threshold), strict=options.compare == ">")
    numbers = kinds.copy()
    for number, (_, mask, (top, bottom, left, right)) in enumerate(
        largest_regions(kinds, _COMPONENTS), len(ErrorKind) + 1
    ):
        numbers[top:bottom, left:right][mask] = number
    pixels = np.flatnonzero(differs)
    numbers = numbers.ravel()[pixels]
    return [pixels[numbers == number] for number in np.flatnonzero(np.bincount(numbers))]
