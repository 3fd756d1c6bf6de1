"""Two label maps on one grid, and the conventions under which their classes are scored."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from explorer._lazy import cached
from explorer.metrics.counts import Counts
from explorer.metrics.labels.confusion import Confusion, confusion_matrix
from explorer.metrics.labels.scans import Box, enclosing, label_boxes
from explorer.metrics.labels.surface.distances import Surface, SurfaceDistances, label_surfaces
from explorer.metrics.measure import Photo


@dataclass(eq=False)
class LabelPair:
    """Void pixels are 0 on both sides: they leave the counts, and surfaces see them as background.

    Attributes:
        spacing: In mm, or None to measure in voxels.
        chosen: Each class's labels, by its text. If empty, every label found is a class but those `excluded`.
    """

    pred: np.ndarray
    gt: np.ndarray
    spacing: tuple[float, ...] | None = None
    void_count: int = 0
    chosen: Mapping[str, tuple[int, ...]] | None = None
    excluded: tuple[int, ...] = (0,)
    photo: Photo | None = None

    @cached
    def confusion(self) -> Confusion:
        confusion = confusion_matrix(self.pred, self.gt)
        if self.void_count:
            confusion.matrix[(confusion.labels.index(0),) * 2] -= self.void_count
        return confusion

    @cached
    def regions(self) -> Mapping[str, tuple[int, ...]]:
        return self.chosen or {str(label): (label,) for label in self.confusion.labels if label not in self.excluded}

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(self.regions)

    @cached
    def counts(self) -> Counts:
        """Each class against the rest."""
        if not self.chosen:
            return self.confusion.per_class()[~np.isin(self.confusion.labels, self.excluded)]  # type: ignore[index]
        each = [vars(self.confusion.region(labels)).values() for labels in self.regions.values()]
        return Counts(*np.array(list(map(list, each))).T)

    @property
    def diagonal(self) -> float:
        return math.hypot(*np.multiply(self.gt.shape, self.spacing or 1))

    def surfaces(self, surface: Surface, *only: str) -> Iterator[SurfaceDistances]:
        regions = {name: self.regions[name] for name in only} or self.regions
        found = label_surfaces(self.pred, self.gt, regions, spacing=self.spacing, surface=surface)
        return (distances for _, distances in found)

    def box(self, name: str) -> Box:
        """Round a class in both maps; () if neither has it."""
        return enclosing(boxes[label] for boxes in self._boxes for label in self.regions[name] if label in boxes)

    def masks(self, name: str, where: tuple = ()) -> tuple[np.ndarray, np.ndarray]:
        """A class's predicted and true mask, or a part of them."""
        return np.isin(self.pred[where], self.regions[name]), np.isin(self.gt[where], self.regions[name])

    def confused(self, true: int, predicted: int) -> tuple[Box, list[int]]:
        """Round the pixels of one cell of the matrix, and the index along each axis at which it has the most."""
        where = (self.gt == true) & (self.pred == predicted)
        profiles = [where.sum(axis=tuple(np.delete(range(where.ndim), axis))) for axis in range(where.ndim)]
        return label_boxes(where, "mask").get(1, ()), [int(profile.argmax()) for profile in profiles]

    def errors_along(self, name: str, axis: int) -> Counts:
        """A class's counts in each slice. True negatives are not counted."""
        counts = np.zeros((4, self.gt.shape[axis]), np.int64)
        if box := self.box(name):
            pred, gt = self.masks(name, box)
            others = tuple(each for each in range(gt.ndim) if each != axis)
            counts[:3, box[axis]] = [mask.sum(axis=others) for mask in (pred & gt, pred & ~gt, gt & ~pred)]
        return Counts(*counts)

    @cached
    def _boxes(self) -> tuple[dict[int, Box], ...]:
        return label_boxes(self.pred, "prediction"), label_boxes(self.gt, "ground truth")
