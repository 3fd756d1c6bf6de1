"""Placing one grid on another that differs from it only in extent, in the order of its axes, or by flips."""

from itertools import product
from typing import NamedTuple

import numpy as np

# Headers hold 32-bit floats, and writers round them differently. This is in voxels.
_SLACK = 0.05


class Placement(NamedTuple):
    """Where an array lies in a target's indices, once its axes are in `order` and those in `flips` are reversed."""

    order: tuple[int, ...]
    flips: tuple[int, ...]
    start: np.ndarray
    stop: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple((self.stop - self.start).tolist())

    @property
    def is_turned(self) -> bool:
        return bool(self.flips) or list(self.order) != sorted(self.order)

    def covers(self, shape: tuple[int, ...]) -> bool:
        return bool((self.start <= 0).all() and (self.stop >= shape).all())

    def overlaps(self, shape: tuple[int, ...]) -> bool:
        return bool((self.stop > 0).all() and (self.start < shape).all())

    def lay(self, values: np.ndarray, shape: tuple[int, ...], fill: float = 0) -> np.ndarray:
        """The values on a target of this shape. Any further axes, such as colours, are kept."""
        further = range(len(shape), values.ndim)
        turned = np.flip(values.transpose(*self.order, *further), self.flips)
        low, high = np.clip(self.start, 0, shape), np.clip(self.stop, 0, shape)
        shared = turned[tuple(map(slice, low - self.start, high - self.start))]
        if self.covers(shape):
            return shared
        laid = np.full((*shape, *values.shape[len(shape) :]), fill, values.dtype)
        if self.overlaps(shape):
            laid[tuple(map(slice, low, high))] = shared
        return laid


def place(affine: np.ndarray, shape: tuple[int, ...], target: np.ndarray) -> Placement | None:
    """None unless each corner voxel lies on a voxel of the target's lattice. Affines take indices to centres."""
    axes = len(shape)
    try:
        onto = np.linalg.solve(target, affine)[:axes]  # From these indices to the target's.
    except np.linalg.LinAlgError:
        return None
    order = np.abs(onto[:, :axes]).argmax(axis=1)
    if len(set(order)) < axes or not (np.abs(onto) < 2**31).all():
        return None
    signs, first = np.sign(onto[np.arange(axes), order]).astype(int), np.rint(onto[:, -1]).astype(int)
    corners = np.array(list(product(*((0, side - 1) for side in shape), [1]))).T
    landed = first[:, None] + signs[:, None] * corners[order]
    if np.abs(onto @ corners - landed).max() > _SLACK:
        return None
    flips = tuple(axis for axis in range(axes) if signs[axis] < 0 and shape[order[axis]] > 1)
    return Placement(tuple(order.tolist()), flips, landed.min(axis=1), landed.max(axis=1) + 1)


def place_volume(affine: np.ndarray, shape: tuple[int, ...], target: np.ndarray) -> Placement | None:
    """As `place`, for two or three axes, where one header may count in microns or metres and the other in mm."""
    shape = (*shape, 1)[:3]
    placements = (place(np.diag([unit, unit, unit, 1]) @ affine, shape, target) for unit in (1, 1e-3, 1e3))
    return next(filter(None, placements), None)


def differs_in_extent(placement: Placement, shape: tuple[int, ...]) -> bool:
    """Whether one volume is a crop of the other's scan. One of the same size elsewhere has lost its origin."""
    return placement.shape != shape and placement.overlaps(shape)
