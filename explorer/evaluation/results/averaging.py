"""From per-image evidence to a data set's score, in a form that is cheap to resample.

Each independent unit (an image, or a group) gets one row of a table, and the score is a function of
the rows' sum. A bootstrap is then a matrix product, and a streaming total is a running sum.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from explorer._lazy import cached
from explorer.metrics.counts import ratio
from explorer.metrics.measure import Measure, class_mean
from explorer.protocols.protocol import Protocol

_VALUES_AT_ONCE = 1 << 20
_LEVELS = 10  # A ranked measure may work out each class at so many overlaps.
_MOST_LEFT_OUT = 200


def batches(rows: int, width: int) -> Iterator[slice]:
    """Slices of so many rows of so many values, which keep the steps' memory the same however wide a row is."""
    step = max(1, _VALUES_AT_ONCE // max(width, 1))
    return (slice(start, start + step) for start in range(0, rows, step))


@dataclass(frozen=True)
class Average:
    table: np.ndarray
    measure: Measure
    protocol: Protocol

    def __len__(self) -> int:
        return len(self.table)

    @property
    def defined(self) -> np.ndarray:
        """Which units have a score. The others are no evidence, and must not count as a sample."""
        if is_pooled(self.measure, self.protocol):
            return np.ones(len(self), bool)
        return np.split(self.table, 2, axis=-1)[1].sum(axis=1) > 0

    def of_units(self, kept: np.ndarray) -> "Average":
        return self if kept.all() or not kept.any() else replace(self, table=self.table[kept])

    def terms(self, total: np.ndarray | None = None) -> np.ndarray:
        """The averaged score or curve, from a sum of rows: by default all of them once."""
        total = self.table.sum(axis=0) if total is None else total
        if is_pooled(self.measure, self.protocol):
            return self.measure._terms(total, self.protocol.conventions)
        sums, counts = np.split(total, 2, axis=-1)
        return ratio(sums, counts, np.nan)

    def score(self, total: np.ndarray | None = None) -> np.ndarray:
        return reduce_average(self.terms(total), self.measure, self.protocol)

    def resampled(self, weights: np.ndarray) -> np.ndarray:
        """The score under each row of weights on the units."""
        parts = batches(len(weights), self.table.shape[1])
        return np.concatenate([self.score(weights[rows] @ self.table) for rows in parts])

    def leave_one_out(self) -> np.ndarray:
        total = self.table.sum(axis=0)
        return np.concatenate([self.score(total - self.table[rows]) for rows in batches(*self.table.shape)])


@dataclass(frozen=True)
class Ranked:
    """The same for a measure that ranks all images' items together, and so is worked out anew for each weighting."""

    weigh: Callable[[np.ndarray], np.ndarray]
    units: np.ndarray
    measure: Measure
    protocol: Protocol

    def __len__(self) -> int:
        return int(self.units.max()) + 1

    @property
    def defined(self) -> np.ndarray:
        """An image without objects still adds its false detections."""
        return np.ones(len(self), bool)

    def of_units(self, kept: np.ndarray) -> "Ranked":
        return self

    def terms(self) -> np.ndarray:
        return self.weigh(np.ones(len(self.units)))

    def score(self) -> np.ndarray:
        return self.measure._reduce(self.terms(), self.protocol.conventions)

    def resampled(self, weights: np.ndarray) -> np.ndarray:
        if not np.array_equal(self.units, np.arange(len(self.units))):  # Else the copy would cost most of the time.
            weights = weights.take(self.units, axis=1)
        parts = (self.weigh(weights[rows]) for rows in batches(len(weights), self._width))
        return np.concatenate([self.measure._reduce(terms, self.protocol.conventions) for terms in parts])

    @cached
    def _width(self) -> int:
        return _LEVELS * self.terms().size

    def leave_one_out(self) -> np.ndarray:
        """Beyond some number of units, each estimate leaves out an interleaved block of them."""
        blocks = min(len(self), _MOST_LEFT_OUT)
        return self.resampled(1.0 * (np.arange(len(self)) % blocks != np.arange(blocks)[:, None]))


def is_pooled(measure: Measure, protocol: Protocol) -> bool:
    """Measures that need a whole image, such as the S-measure, cannot pool pixels and stay image means."""
    return protocol.average == "pooled" and measure._evidence.additive


def reduce_average(terms: np.ndarray, measure: Measure, protocol: Protocol) -> np.ndarray:
    return terms[..., 0] if protocol.average == "score" else measure._reduce(terms, protocol.conventions)


def addends(evidence: np.ndarray, measure: Measure, protocol: Protocol) -> np.ndarray:
    """What each image adds: its evidence if pooled, else its defined terms and which those are."""
    if is_pooled(measure, protocol):
        return evidence.astype(np.float64)
    terms = measure._terms(evidence, protocol.conventions)
    if protocol.average == "score":
        terms = measure._reduce(terms, protocol.conventions)[..., None]
    defined = ~np.isnan(terms)
    return np.concatenate([np.where(defined, terms, 0), defined], axis=-1)


def from_unit_sums(sums: np.ndarray, measure: Measure, protocol: Protocol) -> Average:
    if protocol.average == "group":
        totals, counts = np.split(sums, 2, axis=-1)
        means = ratio(totals, counts, np.nan)
        if measure._reduce is class_mean:  # Each group has a score of its own before groups are averaged.
            means[:, -1] = class_mean(means, None)
        sums = np.concatenate([np.where(np.isnan(means), 0, means), ~np.isnan(means)], axis=-1)
    return Average(sums, measure, protocol)


def averages(evidence: np.ndarray, units: np.ndarray, measure: Measure, protocol: Protocol) -> Average:
    count = int(units.max()) + 1
    sums = np.zeros((count, addends(evidence[:1], measure, protocol).shape[-1]))
    for rows in batches(len(units), sums.shape[1]):
        if count == len(units):
            sums[units[rows]] = addends(evidence[rows], measure, protocol)
        else:
            np.add.at(sums, units[rows], addends(evidence[rows], measure, protocol))
    return from_unit_sums(sums, measure, protocol)
