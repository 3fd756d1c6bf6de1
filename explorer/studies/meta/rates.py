"""95% intervals of a test's value, and of a difference of two. `benchmarks.intervals` measures how often they hold.

A good measure fails rarely, and a bootstrap cannot draw failures that the sample lacks. So these are score intervals.
"""

from dataclasses import dataclass

import numpy as np

from explorer.evaluation.results.intervals import FEWEST_FOR_INTERVAL, FEWEST_TRIED, LEVEL, UNTRIED

_NO_SPREAD = 1e-20


@dataclass(frozen=True)
class Rate:
    """The mean of some trials' values, from each independent unit's total and count.

    A value lies in [0, `most`], and the smallest failure adds `least` to a total.
    """

    totals: np.ndarray
    counts: np.ndarray
    most: float
    least: float

    @property
    def value(self) -> float:
        return float(self.totals.sum() / self.counts.sum())

    @property
    def influence(self) -> np.ndarray:
        """How far each unit pulls the value. The squares sum to its variance."""
        return (self.totals - self.value * self.counts) / self.counts.sum()

    @property
    def variance(self) -> float:
        """0 where only rounding parts the units."""
        variance = float((self.influence**2).sum())
        return variance if variance > _NO_SPREAD else 0.0

    @property
    def _as_if_one_failed(self) -> float:
        """Without any spread, the number of trials that one smallest failure would stand for."""
        return float(self.counts.sum() * self.most / self.least)

    def caution(self, noun: str) -> str:
        return f"{UNTRIED} {noun}s" if FEWEST_FOR_INTERVAL <= len(self.counts) < FEWEST_TRIED else ""

    def interval(self) -> tuple[float, float]:
        """Wilson's (1927), at the number of independent trials that would vary as much (Kish, 1965)."""
        from scipy.special import stdtrit

        if len(self.counts) < FEWEST_FOR_INTERVAL:
            return np.nan, np.nan
        p, t = self.value / self.most, stdtrit(len(self.counts) - 1, 1 - LEVEL / 2)
        n = p * (1 - p) * self.most**2 / self.variance if self.variance else self._as_if_one_failed
        centre, reach = p + t**2 / (2 * n), t * np.sqrt(p * (1 - p) / n + t**2 / (4 * n**2))
        low, high = (self.most * bound / (1 + t**2 / n) for bound in (centre - reach, centre + reach))
        return float(low) if p > 0 else 0.0, float(high) if p < 1 else self.most


def difference_interval(a: Rate, b: Rate) -> tuple[float, float]:
    """Of a − b on the same units, from the two rates' own intervals (Newcombe, 1998; Zou and Donner, 2008)."""
    (a_low, a_high), (b_low, b_high) = a.interval(), b.interval()
    correlation = a.influence @ b.influence / np.sqrt(a.variance * b.variance) if a.variance and b.variance else 0

    def reach(of_a: float, of_b: float) -> float:
        return float(np.sqrt(np.maximum(of_a**2 + of_b**2 - 2 * correlation * of_a * of_b, 0)))

    difference = a.value - b.value
    return difference - reach(a.value - a_low, b_high - b.value), difference + reach(a_high - a.value, b.value - b_low)
