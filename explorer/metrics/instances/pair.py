"""One image's predicted and true instances, matched as a protocol says."""

import math
from collections.abc import Callable, Collection, Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from explorer._lazy import cached
from explorer.metrics.boxes.matching import FALSE, IGNORED, TRUE
from explorer.metrics.core.overlaps import Objects
from explorer.metrics.instances.options import InstanceOptions
from explorer.metrics.instances.panoptic import InstanceEvidence, InstanceMatcher, default_band
from explorer.metrics.labels.shape import boundary_iou, cldice
from explorer.metrics.labels.surface.distances import surface_distances
from explorer.metrics.objects.steps import ranked_rows


class Categories(NamedTuple):
    """The number of each predicted and of each true instance's class, and what a GT's file says of them."""

    pred: np.ndarray
    gt: np.ndarray
    names: Mapping[int, str] = MappingProxyType({})
    stuff: Collection[int] = ()
    crowd: tuple[int, ...] = ()


def categories_in(ids: np.ndarray, divisor: int) -> np.ndarray:
    """As in Cityscapes, an id below the divisor is a class without instances."""
    ids = ids.astype(np.uint64)
    return np.where(ids < divisor, ids, ids // np.uint64(divisor)).astype(np.int64)


class InstancePair:
    """`scores` has one for each predicted instance, or is None if the method gave none."""

    def __init__(
        self,
        pred: Objects,
        gt: Objects,
        options: InstanceOptions,
        *,
        scores: np.ndarray | None = None,
        spacing: tuple[float, ...] | None = None,
        void: np.ndarray | None = None,
        categories: Categories | None = None,
    ) -> None:
        self.pred, self.gt, self.options, self.void, self._spacing = pred, gt, options, void, spacing
        self.scores, self._scores = scores, np.ones(pred.count) if scores is None else scores
        self._band = options.band or default_band(gt.labels.shape)
        if categories is None and options.divisor:
            categories = Categories(categories_in(pred.ids, options.divisor), categories_in(gt.ids, options.divisor))
        self.categories = categories
        self.classes: tuple[str, ...] = ("object",)
        self.is_stuff, owners = np.zeros(1, bool), np.zeros(pred.count + gt.count, np.intp)
        if categories:
            numbers, owners = np.unique(np.concatenate([categories.pred, categories.gt]), return_inverse=True)
            self.classes = tuple(categories.names.get(number, str(number)) for number in numbers.tolist())
            self.is_stuff = np.isin(numbers, list(categories.stuff))
        self.pred_classes, self.gt_classes = owners[: pred.count], owners[pred.count :]

    @cached
    def matcher(self) -> InstanceMatcher:
        return InstanceMatcher(
            self.pred,
            self.gt,
            self.options.localisation,
            reach=self.options.distance or 0,
            spacing=self._spacing,
            band=self._band,
            void=self.void,
            crowd=self.options.crowd + (self.categories.crowd if self.categories else ()),
            classes=(self.pred_classes, self.gt_classes),
        )

    @cached
    def matches(self) -> InstanceEvidence:
        return self._match(self.options.overlap, self.options.min_score)

    def _match(self, overlap: float, min_score: float | None = None) -> InstanceEvidence:
        options = self.options
        limit = options.distance or 0 if options.localisation == "centre" else overlap
        return self.matcher.match(options.matching, limit, self._scores, -math.inf if min_score is None else min_score)

    @property
    def counts(self) -> np.ndarray:
        found = self.matches
        owners = self.gt_classes[found.pairs[:, 1]], self.pred_classes[found.false], self.gt_classes[found.missed]
        return np.column_stack([np.bincount(each, minlength=len(self.classes)) for each in owners])

    @property
    def ranked(self) -> np.ndarray:
        outcomes = np.full((self.pred.count, len(self.options.levels)), IGNORED, np.int8)
        for column, found in enumerate(map(self._match, self.options.levels)):
            outcomes[found.pairs[:, 0], column], outcomes[found.false, column] = TRUE, FALSE
        totals = np.bincount(self.gt_classes[~self.matcher.crowd], minlength=len(self.classes))
        return ranked_rows(self.pred_classes, self._scores, outcomes, totals)

    def summed(self, values: np.ndarray) -> np.ndarray:
        """Each class's sum of a value for each match."""
        return np.bincount(self.gt_classes[self.matches.pairs[:, 1]], values, len(self.classes))

    # One value for each match, under the name of its measure.

    @property
    def iou(self) -> np.ndarray:
        return self.matches.iou

    @property
    def dice(self) -> np.ndarray:
        return self.matches.dice

    @property
    def f_beta(self) -> np.ndarray:
        table, (rows, columns), weight = self.matcher.table, self.matches.pairs.T, self.options.beta**2
        shared = table.look_up(table.shared, rows, columns)
        return (1 + weight) * shared / (weight * table.gt_areas[columns] + table.pred_areas[rows])

    @property
    def volume_error(self) -> np.ndarray:
        table, (rows, columns) = self.matcher.table, self.matches.pairs.T
        return np.abs(table.pred_areas[rows] / table.gt_areas[columns] - 1)

    @cached
    def cldice(self) -> np.ndarray:
        return self._each(cldice)

    @cached
    def boundary_iou(self) -> np.ndarray:
        return self._each(lambda pred, gt: boundary_iou(pred, gt, width=self._band))

    @property
    def hd95(self) -> np.ndarray:
        return self._surfaces[:, 0]

    @property
    def masd(self) -> np.ndarray:
        return self._surfaces[:, 1]

    @property
    def nsd(self) -> np.ndarray:
        return self._surfaces[:, 2]

    @cached
    def _surfaces(self) -> np.ndarray:
        def measured(pred: np.ndarray, gt: np.ndarray) -> tuple[float, ...]:
            found = surface_distances(pred, gt, spacing=self._spacing)
            return found.hd95(), found.masd(), found.nsd(self.options.tolerance)

        return self._each(measured).reshape(-1, 3)

    def _each(self, measure: Callable[[np.ndarray, np.ndarray], object]) -> np.ndarray:
        return np.array([measure(*self.matches.crops(match)) for match in range(len(self.matches.pairs))], np.float64)
