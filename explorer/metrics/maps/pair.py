"""A map and its ground truth, with the scans that all grey-map measures share.

A level is a pixel as stored, and a value is that level scaled to [0, 1]. Positions are (row, column) from zero, and
a box is (top, bottom, left, right), half-open. Each scan runs once, when a measure first needs it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from explorer._lazy import cached
from explorer.metrics.core import arrays
from explorer.metrics.core.arrays import full_scale
from explorer.metrics.core.compiling import frozen
from explorer.metrics.counts import Counts
from explorer.metrics.maps import scans
from explorer.metrics.maps.distance import squared_distance
from explorer.metrics.maps.options import Rounding, Threshold
from explorer.metrics.measure import Photo

Box = tuple[int, int, int, int]
_LEVELS = np.arange(256.0)
_LEVEL_OF_BIN = np.tile(np.arange(256), (4, 2, 1))  # In a histogram by block and class.


class Truth:
    """A binary ground truth. What is derived from it alone is computed once, for all methods.

    Ignored pixels leave the counts; measures that need a whole image see them as background.
    """

    def __init__(self, mask: np.ndarray, ignored: np.ndarray | None = None) -> None:
        self.ignored_count = 0 if ignored is None else int(np.count_nonzero(ignored))
        self.ignored = ignored if self.ignored_count else None
        self.mask = frozen(mask if self.ignored is None else mask & ~self.ignored)
        self.bytes = self.mask.view(np.uint8)
        self.area, self._row_sum, self._column_sum, top, bottom, left, right = scans.mask_extent(self.bytes)
        self.box: Box = (top, bottom, left, right) if self.area > 0 else (0, 0, 0, 0)

    @cached
    def centroid(self) -> tuple[float, float]:
        """The mean foreground (row, column), zero-based; the image centre without foreground."""
        return scans.centroid(self.area, self._row_sum, self._column_sum, *self.mask.shape)

    def split(self, rounding: Rounding = "half-up") -> tuple[int, int]:
        """How many rows the S-measure's top blocks hold, and how many columns its left blocks."""
        return scans.split_at(*self.centroid, rounding == "half-even")

    @cached
    def squared_distance(self) -> np.ndarray:
        """Each pixel's squared distance to the foreground, capped at `distance.FAR`²."""
        return frozen(squared_distance(self.bytes, self.box))


@dataclass(frozen=True, eq=False)
class MapPair:
    """A grey map against its ground truth. A pixel's value is (level - low) / span.

    Keeping the stored levels makes a stretch free, and lets 8-bit maps be scored from a histogram.
    """

    levels: np.ndarray
    low: float
    span: float
    truth: Truth
    photo: Photo | None = None

    @classmethod
    def of(cls, pred: ArrayLike, gt: ArrayLike) -> "MapPair":
        """Check two arrays and take them at face value."""
        levels = arrays.as_plane(arrays.as_levels(pred), "prediction")
        mask = arrays.as_plane(arrays.as_mask(gt), "ground truth")
        arrays.require_same_shape(levels.shape, mask.shape)
        return cls.from_levels(levels, Truth(mask))

    @classmethod
    def from_levels(
        cls, levels: np.ndarray, truth: Truth, *, stretch: bool = False, photo: Photo | None = None
    ) -> "MapPair":
        """Pair checked levels with a truth, optionally stretching them from minimum to maximum."""
        arrays.require_same_shape(levels.shape, truth.mask.shape)
        low, span = 0.0, full_scale(levels)
        scored = levels if truth.ignored is None else levels[~truth.ignored]
        if stretch and scored.size:
            lowest, highest = float(scored.min()), float(scored.max())
            if highest > lowest:
                low, span = lowest, highest - lowest
        if truth.ignored is not None:
            levels = np.where(truth.ignored, levels.dtype.type(low), levels)
        return cls(frozen(levels), low, span, truth, photo)

    def values(self, where: object = ...) -> np.ndarray:
        """The map, or the pixels that an index selects, as float64 in [0, 1]."""
        values = self.levels[where].astype(np.float64)  # type: ignore[call-overload]
        values -= self.low
        values /= self.span
        return values

    def bands(self) -> list[slice]:
        """Slices of rows, for reading `values` without a float64 copy of a whole large map."""
        return [np.s_[row : row + 256] for row in range(0, len(self.levels), 256)]

    def corrected(self, where: np.ndarray, window: tuple[slice, slice] = np.s_[:, :]) -> "MapPair":
        """The pair with some pixels of a window set to the ground truth, the stretch held fixed."""
        levels = self.levels.copy()
        inside, true = levels[window], self.truth.mask[window]
        np.putmask(inside, where & true, levels.dtype.type(self.low + self.span))
        np.putmask(inside, where & ~true, levels.dtype.type(self.low))
        return MapPair(frozen(levels), self.low, self.span, self.truth, self.photo)

    @cached
    def perfect(self) -> "MapPair":
        """The ground truth as its own prediction."""
        return MapPair(frozen(self.truth.bytes * np.uint8(255)), 0.0, 255.0, self.truth, self.photo)

    def moments(self, split: tuple[int, int]) -> np.ndarray:
        """Count, mean and sum of squared deviations per (block, class), the class 0 being background."""
        return self._moments if split == self.truth.split() else self._moments_at(split)

    @cached
    def class_sums(self) -> tuple[float, float]:
        """The sum of the map over the background, and over the foreground."""
        background, foreground = (self._moments[..., scans.COUNT] * self._moments[..., scans.MEAN]).sum(axis=0).tolist()
        return background, foreground

    @property
    def size(self) -> int:
        """How many pixels are scored."""
        return self.levels.size - self.truth.ignored_count

    @cached
    def mean(self) -> float:
        """The map's mean over the scored pixels."""
        if self.levels.dtype.kind == "f":
            return sum(self.class_sums) / max(self.size, 1)
        # One division of exact integers, so a pixel exactly on the adaptive threshold stays on it.
        eight_bit = self.levels.dtype == np.uint8
        total = np.vdot(self._histogram, _LEVEL_OF_BIN) if eight_bit else self.levels.sum(dtype=np.int64)
        return (int(total) - self.low * self.levels.size) / (self.span * max(self.size, 1))

    def cut(self, threshold: Threshold) -> float:
        """The number that a threshold rule stands for on this map."""
        if threshold == "adaptive":
            return min(2 * self.mean, 1.0)
        if threshold == "mean+sd":
            count, mean, squares = np.moveaxis(self._moments, -1, 0)
            total = (squares + count * (mean - self.mean) ** 2).sum() - self.truth.ignored_count * self.mean**2
            return self.mean + float(np.sqrt(max(total, 0) / max(self.size, 1)))
        return float(threshold)

    def predicted(self, threshold: float, *, strict: bool = False) -> np.ndarray:
        """The predicted mask at a threshold."""
        if self.levels.dtype == np.uint8:
            mask = self.levels >= int(self.lowest_passing(threshold, strict=strict))
        else:
            mask, passes = np.empty(self.levels.shape, bool), np.greater if strict else np.greater_equal
            for band in self.bands():
                mask[band] = passes(self.values(band), threshold)
        return mask if self.truth.ignored is None else mask & ~self.truth.ignored

    def counts(self, thresholds: ArrayLike, *, strict: bool = False) -> Counts:
        """The four counts at each of some rising thresholds."""
        cuts = np.array(thresholds, np.float64, ndmin=1)
        if self.levels.dtype == np.uint8:
            fp, tp = np.empty(cuts.size, np.int64), np.empty(cuts.size, np.int64)
            scans.count_passing(self._histogram, self.level_values, cuts, strict, fp, tp)
        else:
            passed = scans.threshold_histogram(self.levels, self.truth.bytes, self.low, self.span, cuts, strict)
            fp, tp = passed[:, ::-1].cumsum(axis=1)[:, -2::-1]
        if self.truth.ignored_count and not strict:
            fp = np.where(cuts <= 0, fp - self.truth.ignored_count, fp)  # Ignored pixels hold 0, which passes there.
        return Counts(tp, fp, self.truth.area - tp, self.size - self.truth.area - fp)

    def lowest_passing(self, thresholds: np.ndarray | float, *, strict: bool) -> np.ndarray:
        """For each threshold, the lowest 8-bit level that passes it; 256 if none does."""
        return np.asarray(self.level_values.searchsorted(thresholds, "right" if strict else "left"))

    def _moments_at(self, split: tuple[int, int]) -> np.ndarray:
        if self.levels.dtype != np.uint8:
            return scans.pixel_moments(self.levels, self.truth.bytes, *split, self.low, self.span)
        usual = split == self.truth.split()
        histogram = self._histogram if usual else scans.block_histogram(self.levels, self.truth.bytes, *split)
        return scans.histogram_moments(histogram, self.low, self.span)

    @cached
    def _moments(self) -> np.ndarray:
        return self._moments_at(self.truth.split())

    @cached
    def _histogram(self) -> np.ndarray:
        return scans.block_histogram(self.levels, self.truth.bytes, *self.truth.split())

    @cached
    def level_values(self) -> np.ndarray:
        """The value of each 8-bit level."""
        return (_LEVELS - self.low) / self.span
