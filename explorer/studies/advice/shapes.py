"""The size and form of the structures in one label map."""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from explorer.metrics.labels.scans import label_boxes

_MOST_LABELS, _MOST_PARTS, _MOST_VOXELS = 60, 12, 500_000
# A tube is this many times longer than wide.
_SLENDER = 8
# A neck is at most this share of the width of the bodies that it joins, whose radius is at least so many pixels.
_NECK, _LEAST_BODY = 0.8, 3.5


class Structure(NamedTuple):
    """One label of one image.

    Attributes:
        size: The pixels of the connected part that a typical pixel of it lies in, so that specks do not decide.
        parts: How many of its parts reach a tenth of that size.
        tubular, clumped: The share of it that is tubes, and that is round bodies joined at a neck.
    """

    label: int
    size: int
    parts: int
    tubular: float
    clumped: float


def structures_of(values: np.ndarray, spacing: tuple[float, ...] = ()) -> list[Structure]:
    boxes = sorted((label, box) for label, box in label_boxes(values, "ground truth").items() if label)
    steps = np.array(spacing or (1.0,) * values.ndim)
    chosen = boxes[:: max(1, math.ceil(len(boxes) / _MOST_LABELS))]
    return [_structure(label, values[box] == label, steps) for label, box in chosen]


def _structure(label: int, mask: np.ndarray, steps: np.ndarray) -> Structure:
    parts, _ = ndimage.label(mask, np.ones((3,) * mask.ndim))
    sizes, boxes = np.bincount(parts[mask])[1:], ndimage.find_objects(parts)
    order = np.argsort(sizes, kind="stable")
    # Parts are drawn by area: these are the ones that hold evenly spaced pixels.
    drawn = order[sizes[order].cumsum().searchsorted(sizes.sum() * (np.arange(_MOST_PARTS) + 0.5) / _MOST_PARTS)]
    forms = {index: _form(parts[boxes[index]] == index + 1, steps) for index in set(drawn.tolist())}
    tubular, clumped = np.mean([forms[index] for index in drawn], axis=0)
    size = int(sizes[drawn[_MOST_PARTS // 2]])
    return Structure(label, size, int((sizes >= size / 10).sum()), float(tubular), float(clumped))


def _form(part: np.ndarray, steps: np.ndarray) -> tuple[bool, bool]:
    """Whether a connected part is a tube, and whether it is a clump."""
    stride = math.ceil((part.sum() / _MOST_VOXELS) ** (1 / part.ndim))
    part, steps = np.pad(part[(slice(None, None, stride),) * part.ndim], 1), steps * stride
    depth = ndimage.distance_transform_edt(part, steps)
    radius, volume = float(depth.max()) - steps.min() / 2, part.sum() * steps.prod()
    if not volume:
        return False, False
    if _is_clump(depth, steps, volume):
        return False, True
    section = 2 * radius if part.ndim == 2 else math.pi * radius**2
    is_long = volume / section > _SLENDER * 2 * radius
    return bool(is_long and (part.ndim == 2 or not _is_sheet(part, steps, depth))), False


def _is_clump(depth: np.ndarray, steps: np.ndarray, volume: float) -> bool:
    """Whether balls in the bodies that necks set apart would about fill it. In a tube they would fill little."""
    from skimage.morphology import local_maxima, reconstruction

    if depth.max() < _LEAST_BODY * steps.min() or depth.size > 4 * _MOST_VOXELS:
        return False
    cores, count = ndimage.label(local_maxima(reconstruction(_NECK * depth, depth)), np.ones((3,) * depth.ndim))
    radii = ndimage.maximum(depth, cores, np.arange(1, count + 1))
    radii = radii[radii >= max(_LEAST_BODY * steps.min(), radii.max() / 2.5)]
    balls = math.pi * (1 if depth.ndim == 2 else 4 / 3) * radii**depth.ndim
    return bool(len(radii) > 1 and volume < 1.3 * balls.sum())


def _is_sheet(part: np.ndarray, steps: np.ndarray, depth: np.ndarray) -> bool:
    """Doubling a ball about one of its points doubles what it holds of a tube, and quadruples that of a sheet."""
    points = np.argwhere(part) * steps
    reach = 2 * max(float(depth.max()), steps.max())
    distances = (np.linalg.norm(points - centre, axis=1) for centre in points[:: len(points) // 16 + 1])
    return bool(np.median([(each <= 2 * reach).sum() / (each <= reach).sum() for each in distances]) > 2.7)


def touching_share(ids: np.ndarray) -> float:
    """The share of an id map's objects that have another as a neighbour."""
    touching: set[int] = set()
    for axis in range(ids.ndim):
        first, second = np.moveaxis(ids, axis, 0)[:-1], np.moveaxis(ids, axis, 0)[1:]
        meet = (first != second) & (first != 0) & (second != 0)
        touching.update(first[meet].tolist(), second[meet].tolist())
    return len(touching) / max(len(label_boxes(ids, "ground truth").keys() - {0}), 1)
