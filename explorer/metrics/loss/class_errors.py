"""The errors of one class of a label map or volume, which is a binary problem with the kinds of `ErrorKind`.

Objects are connected through faces, edges and corners. Only wrong pixels are kept, as most of a volume is right.
"""

from dataclasses import dataclass, field

import numpy as np

from explorer._lazy import cached
from explorer.metrics.labels.pair import LabelPair
from explorer.metrics.labels.scans import Box
from explorer.metrics.labels.surface.nearest import nearest_distances
from explorer.metrics.maps.breakdown import ErrorKind

KINDS = tuple(kind for kind in ErrorKind if kind is not ErrorKind.LOW_CONFIDENCE)
"""A label has no confidence."""


@dataclass(eq=False)
class ClassErrors:
    """A class's wrong pixels. Every array has one entry for each, and `points` has their coordinates as its rows.

    `true` and `predicted` are their labels, and `missed` tells a false negative from a false positive.
    """

    name: str
    points: np.ndarray = field(repr=False)
    true: np.ndarray = field(repr=False)
    predicted: np.ndarray = field(repr=False)
    missed: np.ndarray = field(repr=False)
    kinds: np.ndarray = field(repr=False)

    @property
    def confused_with(self) -> np.ndarray:
        """What a missed pixel was taken for, and what a false one really is."""
        return np.where(self.missed, self.predicted, self.true)

    @cached
    def regions(self) -> np.ndarray:
        """The connected region of one kind that each pixel is in. They are numbered from 1, largest first."""
        numbers = np.zeros(len(self.points), np.int64)
        for kind in np.unique(self.kinds):
            chosen = self.kinds == kind
            inside = tuple((self.points[chosen] - self.points[chosen].min(axis=0)).T)
            mask = np.zeros([axis.max() + 1 for axis in inside], bool)
            mask[inside] = True
            numbers[chosen] = numbers.max() + _components(mask)[inside]
        by_size = np.argsort(-np.bincount(numbers), kind="stable")
        return 1 + np.argsort(by_size)[numbers]

    def box(self, chosen: np.ndarray) -> Box:
        """Round some of the pixels; () if there are none."""
        points = self.points[chosen]
        return tuple(slice(int(axis.min()), int(axis.max()) + 1) for axis in points.T) if len(points) else ()


def boundary_width(pair: LabelPair) -> float:
    """How far the boundary band reaches, in the pair's unit: as for a grey map, but never less than one slice."""
    spacing = pair.spacing or (1.0,)
    return max(2 * min(spacing), max(spacing), 0.005 * pair.diagonal)


def class_errors(pair: LabelPair, name: str) -> ClassErrors:
    # The margin holds the pixels just outside the class, to which a missed pixel's distance is measured.
    box = tuple(slice(max(side.start - 1, 0), side.stop + 1) for side in pair.box(name) or [slice(0, 0)] * pair.gt.ndim)
    pred, gt = pair.masks(name, box)
    wrong = np.nonzero(pred != gt)
    points, missed = np.column_stack(wrong).astype(np.int32), gt[wrong]
    kinds, contour = np.zeros(len(points), np.uint8), _contour(gt)
    sides = (
        (missed, gt, contour & ~gt, ErrorKind.MISSED_OBJECT, ErrorKind.MISSING_PART),
        (~missed, pred, contour & gt, ErrorKind.FALSE_OBJECT, ErrorKind.SPILL),
    )
    for chosen, own, across_contour, whole, part in sides:
        if chosen.any():
            objects = _components(own)
            touched = np.bincount(objects[pred & gt], minlength=objects.max() + 1) > 0
            targets = np.ascontiguousarray(np.argwhere(across_contour), np.int32)
            distances = nearest_distances(points[chosen], targets, pair.spacing or (1.0,) * gt.ndim, range(gt.ndim))
            # The slack keeps a pixel that lies exactly on the band's edge inside it, whatever the rounding.
            partly = np.where(distances <= boundary_width(pair) + 1e-9, ErrorKind.BOUNDARY.value, part.value)
            kinds[chosen] = np.where(touched[objects[wrong][chosen]], partly, whole.value)
    points += np.array([side.start for side in box], np.int32)
    return ClassErrors(name, points, pair.gt[box][wrong], pair.pred[box][wrong], missed, kinds)


def _components(mask: np.ndarray) -> np.ndarray:
    from scipy import ndimage

    return ndimage.label(mask, np.ones((3,) * mask.ndim))[0]


def _contour(mask: np.ndarray) -> np.ndarray:
    """The pixels on either side of a mask's outline."""
    contour = np.zeros(mask.shape, bool)
    for axis in range(mask.ndim):
        along, marks = np.moveaxis(mask, axis, 0), np.moveaxis(contour, axis, 0)
        changes = along[1:] != along[:-1]
        marks[1:] |= changes
        marks[:-1] |= changes
    return contour
