"""Telling one image's data from a batch of them."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from explorer.data.formats.decode import ends_in_colours, is_path
from explorer.data.masks.class_axis import class_axes, may_hold_scores
from explorer.data.reading import Reading
from explorer.metrics.boxes.geometry import Boxes
from explorer.metrics.core.arrays import as_array
from explorer.protocols.protocol import Protocol

_FAR_FEWER = 0.8  # Wrong pixels under one reading, as a share of those under the other.


def split_batches(pred: Any, gt: Any, protocol: Protocol) -> tuple[list[Any], list[Any]]:
    """Each side's images."""
    if _may_have_classes(pred, gt, protocol):  # A tensor leaves its GPU once.
        pred, gt = as_array(pred, "prediction"), as_array(gt, "GT")
    if is_batch_of_images(pred, gt, protocol):
        return list(pred), list(gt)
    if is_one_pair(pred, gt, protocol):
        return [pred], [gt]
    dimensions = protocol._family.dimensions(protocol)
    return list(items_of(pred, "prediction", dimensions)), list(items_of(gt, "GT", dimensions))


def is_one_pair(pred: Any, gt: Any, protocol: Protocol) -> bool:
    """Whether what looks like a batch axis holds one image's classes."""
    if not _may_have_classes(pred, gt, protocol):
        return False
    pred, gt, dimensions = as_array(pred, "prediction"), as_array(gt, "GT"), protocol._family.dimensions(protocol)
    counts = {len(list(items_of(side, "pair", dimensions))) for side in (pred, gt)}
    if len(counts) == 1:
        return counts != {1} and _share_a_class_axis(pred, gt, dimensions, protocol.reading)
    fewer, more = sorted((pred.squeeze(), gt.squeeze()), key=np.ndim)
    return more.ndim == fewer.ndim + 1 and may_hold_scores(more)


def is_batch_of_images(pred: Any, gt: Any, protocol: Protocol) -> bool:
    """Whether the sides are (B, H, W) and (B, C, H, W), rather than one volume and its classes' scores."""
    if not _may_have_classes(pred, gt, protocol) or len(protocol.reading.spacing) == 3:
        return False
    labels, scores = sorted((as_array(pred, "prediction"), as_array(gt, "GT")), key=np.ndim)
    if scores.ndim != 4 or labels.shape != scores[:, 0].shape or scores.shape[1] == 1 or not may_hold_scores(scores):
        return False
    if labels.shape != scores.shape[1:]:
        return True
    # With as many images as classes, both readings fit. The wrong axis gives labels that are no better than chance.
    if len(axes := class_axes(scores)) == 1:
        return axes == [1]
    as_volume, as_batch = (np.count_nonzero(scores.argmax(axis) != labels) for axis in (0, 1))
    if min(as_volume, as_batch) < _FAR_FEWER * max(as_volume, as_batch):
        return bool(as_batch < as_volume)
    return protocol.reading.class_axis != "first" or protocol._family.dimensions(protocol) == 2


def _may_have_classes(pred: Any, gt: Any, protocol: Protocol) -> bool:
    are_arrays = all(getattr(side, "shape", None) is not None and not _has_no_rows(side) for side in (pred, gt))
    return are_arrays and "class_axis" in protocol._family.reads and protocol.reading.class_axis != "none"


def _share_a_class_axis(pred: np.ndarray, gt: np.ndarray, dimensions: int, reading: Reading) -> bool:
    """Whether two arrays of one length are one image's classes, and not a batch."""
    if pred.shape[1:] == gt.shape:  # A volume with as many slices as there are classes.
        return class_axes(pred) == [0]
    if gt.ndim != dimensions + 1 or pred.ndim != gt.ndim:
        return gt.ndim == 4 and class_axes(gt) == [0]
    if reading.class_axis != "auto":
        return may_hold_scores(gt) and dimensions == 2
    axes = class_axes(gt)
    if axes == [0] and all(plane.min() == plane.max() for plane in gt):
        # Tiles that are all object or all background also sum to 1 if just one is object.
        if class_axes(pred) == [0]:
            return len(gt) > 2 or not np.array_equal(pred, gt)
        return bool(pred.min() < 0 and not reading.logits)
    return axes in ([0], [dimensions])


def items_of(batch: Any, role: str, dimensions: int) -> Iterator[Any]:
    """`dimensions` is how many axes one image has."""
    if is_path(batch) or isinstance(batch, Mapping | Boxes) or _has_no_rows(batch):
        yield batch
    elif isinstance(batch, list | tuple) and _is_item(batch[0], dimensions):
        yield from batch
    else:
        array = as_array(batch, role)
        is_picture = array.ndim == 3 and (array.shape[-1] == 1 or ends_in_colours(array))
        yield from [array] if array.ndim <= dimensions or is_picture else array


def _has_no_rows(given: Any) -> bool:
    """As an image without boxes has."""
    return not given if isinstance(given, list | tuple) else tuple(getattr(given, "shape", None) or ())[:1] == (0,)


def _is_item(first: Any, dimensions: int) -> bool:
    """Whether a list's first element is a whole image's data, rather than its first row."""
    if not isinstance(first, list | tuple):
        return True
    return not first or (dimensions == 2 and isinstance(first[0], list | tuple))
