"""Objects in an image or volume, and the sparse table of how two sets of them overlap.

Everything works on runs of equal pixels, so time and memory follow the length of the outlines and
never the product of the two object counts.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from explorer._options import Choice, checked
from explorer.errors import InputError
from explorer.metrics.core import arguments, arrays

ObjectRule = Literal["auto", "components", "ids"]


@dataclass(frozen=True, eq=False)
class Objects:
    """Objects in the raster order of their first pixels.

    Parameters
    ----------
    labels : ndarray
        An int32 image: 0 is background, and object i has the value i + 1.
    ids : ndarray
        What each object was called in the input. Components are called 1, 2, ….
    """

    labels: np.ndarray
    ids: np.ndarray

    @property
    def count(self) -> int:
        return len(self.ids)

    @cached_property
    def boxes(self) -> np.ndarray:
        """(count, ndim, 2): each object's start and stop along each axis; zeros if it has no pixels."""
        owner, firsts, lasts = self._row_runs()
        low, high = np.zeros((2, self.labels.ndim, self.count + 1), np.int64)
        low[:, owner] = self.labels.size
        for axis, (first, last) in enumerate(zip(firsts, lasts, strict=True)):
            np.minimum.at(low[axis], owner, first)
            np.maximum.at(high[axis], owner, last + 1)
        return np.stack([low.T[1:], high.T[1:]], axis=-1)

    @cached_property
    def centres(self) -> np.ndarray:
        """(count, ndim): each object's mean pixel coordinate; NaN if it has no pixels."""
        owner, firsts, lasts = self._row_runs()
        lengths = lasts[-1] - firsts[-1] + 1
        totals = (lengths * (first + last) / 2 for first, last in zip(firsts, lasts, strict=True))
        sums = np.stack([np.bincount(owner, each, self.count + 1)[1:] for each in totals], axis=1)
        areas = np.bincount(owner, lengths, self.count + 1)[1:, None]
        return np.divide(sums, areas, out=np.full(sums.shape, np.nan), where=areas > 0)

    def _row_runs(self) -> tuple[np.ndarray, tuple[np.ndarray, ...], tuple[np.ndarray, ...]]:
        """Of each run of one label within a row: the label, and the coordinates of its first and last pixel."""
        flat, shape = self.labels.ravel(), self.labels.shape
        changes = flat[1:] != flat[:-1]
        changes[shape[-1] - 1 :: shape[-1]] = True
        starts, lengths = _runs(changes)
        return flat[starts], np.unravel_index(starts, shape), np.unravel_index(starts + lengths - 1, shape)

    def paint(self, values: ArrayLike, *, background: float = np.nan) -> np.ndarray:
        """An image in which each object holds its own value."""
        return np.concatenate([[background], np.asarray(values)]).astype(np.float32)[self.labels]

    def without(self, pixels: np.ndarray | None) -> "Objects":
        """The same objects with some pixels taken away."""
        return self if pixels is None else Objects(np.where(pixels, 0, self.labels), self.ids)


@dataclass(frozen=True, eq=False)
class Overlaps:
    """The non-zero cells of a contingency table, sorted by prediction, then ground truth.

    Parameters
    ----------
    pred, gt : ndarray
        For each overlapping pair, the two objects' zero-based positions.
    shared : ndarray
        The pixels that the pair shares.
    pred_areas, gt_areas : ndarray
        The pixels of every object, overlapping or not.
    """

    pred: np.ndarray
    gt: np.ndarray
    shared: np.ndarray
    pred_areas: np.ndarray
    gt_areas: np.ndarray

    @property
    def iou(self) -> np.ndarray:
        """Each listed pair's intersection over union."""
        return self.shared / (self.pred_areas[self.pred] + self.gt_areas[self.gt] - self.shared)

    def look_up(self, values: np.ndarray, pred: np.ndarray, gt: np.ndarray) -> np.ndarray:
        """From one value per listed pair, those of any pairs; 0 where they do not overlap."""
        keys, wanted = self.pred * len(self.gt_areas) + self.gt, pred * len(self.gt_areas) + gt
        at = np.searchsorted(keys, wanted)
        return np.where(np.append(keys, -1)[at] == wanted, np.append(values, 0)[at], 0)


def find_objects(
    values: ArrayLike, *, objects: ObjectRule = "auto", ignore: ArrayLike | None = None, role: str = "mask"
) -> Objects:
    """The objects of a 2-D or 3-D array in which 0 is background.

    Parameters
    ----------
    values : array_like
        A mask, or a map of object ids.
    objects : {"auto", "components", "ids"}
        "ids": one object per value. "components": the non-zero pixels' components, joined across
        corners too (8-connected in 2-D). "auto": components if there is one non-zero value.
    ignore : array_like, optional
        Pixels that are background, whatever they hold.
    role : str
        What error messages call the array.
    """
    objects = checked("objects", objects, Choice(*get_args(ObjectRule)))
    array = arrays.as_array(values, role)
    if array.ndim not in (2, 3):
        raise InputError(f"The {role} has shape {array.shape}. Pass one 2-D image or 3-D volume.")
    array = as_ids(array, arguments.as_ignored(ignore, array.shape), role)
    if objects == "components":
        return _components(array != 0)
    mask = arrays.two_valued(array) if objects == "auto" else None
    return _renumbered(array) if mask is None else _components(mask)


def as_ids(array: np.ndarray, ignored: np.ndarray | None, role: str) -> np.ndarray:
    """The array with ignored pixels cleared, once the rest are known to be whole and not negative."""
    if array.dtype == np.bool_:
        array = arrays.as_mask(array)
    if ignored is not None:
        array = np.where(ignored, array.dtype.type(0), array)
    if array.dtype.kind == "f" and not (np.isfinite(array).all() and np.array_equal(array, np.floor(array))):
        raise InputError(f"The {role} holds fractions or NaN, not object ids. Threshold it, or ignore those pixels.")
    if array.dtype.kind in "if" and array.min() < 0:
        raise InputError(f"The {role} holds the negative id {array.min()}. Set such pixels to 0, or ignore them.")
    return array


def overlaps(pred: Objects, gt: Objects) -> Overlaps:
    """How many pixels each predicted object shares with each true one."""
    arrays.require_same_shape(pred.labels.shape, gt.labels.shape)
    left, right = pred.labels.ravel(), gt.labels.ravel()
    changes = left[1:] != left[:-1]
    changes |= right[1:] != right[:-1]
    starts, lengths = _runs(changes)
    left, right = left[starts].astype(np.int64), right[starts].astype(np.int64)
    both = np.flatnonzero((left != 0) & (right != 0))
    keys, cell = np.unique((left[both] - 1) * gt.count + right[both] - 1, return_inverse=True)
    rows, columns = np.divmod(keys, max(gt.count, 1))
    areas = _totals(left, lengths, pred.count + 1)[1:], _totals(right, lengths, gt.count + 1)[1:]
    return Overlaps(rows, columns, _totals(cell, lengths[both], len(keys)), *areas)


def _totals(owner: np.ndarray, lengths: np.ndarray, size: int) -> np.ndarray:
    return np.bincount(owner, lengths, size).astype(np.int64)


def _runs(changes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The start and length of each run, from whether each pixel differs from the next."""
    ends = np.concatenate([[0], np.flatnonzero(changes) + 1, [changes.size + 1]])
    return ends[:-1], np.diff(ends)


def _components(mask: np.ndarray) -> Objects:
    if mask.ndim == 2:
        import cv2

        # SAUF numbers in raster order, which breaks ties. OpenCV's default works in blocks and does not.
        pixels = np.ascontiguousarray(mask).view(np.uint8)
        count, labels = cv2.connectedComponentsWithAlgorithm(pixels, 8, cv2.CV_32S, cv2.CCL_SAUF)
        return Objects(labels, np.arange(1, count))
    from scipy import ndimage

    labels, count = ndimage.label(mask, np.ones((3, 3, 3)), output=np.int32)
    return Objects(labels, np.arange(1, count + 1))


def _renumbered(array: np.ndarray) -> Objects:
    flat = array.ravel()
    starts, lengths = _runs(flat[1:] != flat[:-1])
    ids, first, owner = np.unique(flat[starts], return_index=True, return_inverse=True)
    order = np.argsort(first)
    order = order[ids[order] != 0]
    numbers = np.zeros(len(ids), np.int32)
    numbers[order] = np.arange(1, len(order) + 1)
    names = ids[order].astype(np.uint64 if ids.dtype == np.uint64 else np.int64)
    return Objects(np.repeat(numbers[owner], lengths).reshape(array.shape), names)
