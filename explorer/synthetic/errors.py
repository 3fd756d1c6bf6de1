"""The errors that a response study makes in a mask of two or three dimensions (after Cheng et al., CVPR 2021, §4).

Lengths are in the unit of the shape's spacing, and shares are of its area. Each error takes a shape, a severity
above 0 and a random generator. With the generator in the same state, a higher severity grows the same error.
"""

from itertools import product

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from explorer._lazy import cached

_HOLES = 5
_ROUGHNESS = 3  # The σ of an outline's bumps, in the smallest side of a pixel.
_SMALLEST_PIECE = 0.1


class Shape:
    """A mask that is neither empty nor full, with the distances that its errors share."""

    def __init__(self, mask: np.ndarray, spacing: tuple[float, ...] = ()) -> None:
        self.mask, self.spacing = mask, np.array(spacing or (1.0,) * mask.ndim)
        self.area = int(np.count_nonzero(mask))
        self._bumps: dict[int, np.ndarray] = {}

    @cached
    def depth(self) -> np.ndarray:
        """The distance to the other side of the outline, negative outside. The image's border is no outline."""
        inside, outside = (ndimage.distance_transform_edt(side, self.spacing) for side in (self.mask, ~self.mask))
        return inside - outside

    @cached
    def points(self) -> np.ndarray:
        """Where each foreground pixel lies, in the order of `mask[mask]`."""
        return np.argwhere(self.mask) * self.spacing

    @cached
    def object_sizes(self) -> np.ndarray:
        """For each foreground pixel, its object's area, with a fraction that tells equal objects apart."""
        labels, count = ndimage.label(self.mask, np.ones((3,) * self.mask.ndim))
        own = labels[self.mask]
        return np.bincount(own)[own] + own / (count + 1)

    @cached
    def from_neck(self) -> tuple[np.ndarray, float]:
        """Each foreground pixel's signed distance from the straight cut that severs the largest object at the least
        cost, and the width that such a cut needs. Pixels of other objects are infinitely far."""
        largest = self.object_sizes == self.object_sizes.max()
        points, cuts = self.points[largest], []
        for step in product((-1, 0, 1), repeat=self.mask.ndim):
            if step > (0,) * self.mask.ndim:  # A direction and its opposite give the same cuts.
                direction = np.array(step) / np.linalg.norm(step)
                width, along = float(np.abs(direction) @ self.spacing), np.sort(points @ direction)
                starts = np.quantile(along, np.linspace(_SMALLEST_PIECE, 1 - _SMALLEST_PIECE, 41), method="lower")
                pixels = along.searchsorted(starts + 0.999 * width) - along.searchsorted(starts - 1e-6)
                cuts.append((pixels.min() / width, starts[pixels.argmin()] + 0.499 * width, width, direction))
        _, place, width, direction = min(cuts, key=lambda each: each[0])
        return np.where(largest, self.points @ direction - place, np.inf), width

    def bumps(self, seed: int) -> np.ndarray:
        """Smooth noise from -1 to 1. It is kept, as every severity asks for the same."""
        if seed not in self._bumps:
            noise = np.random.default_rng(seed).standard_normal(self.mask.shape, np.float32)
            smooth = ndimage.gaussian_filter(noise, _ROUGHNESS * self.spacing.min() / self.spacing, truncate=2.5)
            self._bumps = {seed: np.clip(smooth / smooth.std(), -1, 1)}
        return self._bumps[seed]

    def count(self, share: float) -> int:
        return round(share * self.area)

    def without(self, order: np.ndarray, share: float) -> np.ndarray:
        """The mask less a share of its pixels: those that come first in an order."""
        kept = np.ones(self.area, bool)
        kept[_first(order, self.count(share))] = False
        result = self.mask.copy()
        result[self.mask] = kept
        return result


def dilate(shape: Shape, distance: float, _: Generator) -> np.ndarray:
    return shape.depth >= -distance


def erode(shape: Shape, distance: float, _: Generator) -> np.ndarray:
    return shape.depth > distance


def shift(shape: Shape, distance: float, random: Generator) -> np.ndarray:
    direction = random.standard_normal(shape.mask.ndim)
    steps = np.rint(distance * direction / np.linalg.norm(direction) / shape.spacing).astype(int)
    moved = np.roll(shape.mask, tuple(steps), tuple(range(len(steps))))
    for axis, step in enumerate(steps):  # Background comes in where the roll wrapped round.
        np.moveaxis(moved, axis, 0)[np.s_[:step] if step >= 0 else np.s_[step:]] = False
    return moved


def jitter(shape: Shape, distance: float, random: Generator) -> np.ndarray:
    """The outline moves in and out by a smooth random amount, of at most the distance."""
    offset = distance * shape.bumps(int(random.integers(2**32)))
    return np.where(shape.mask, shape.depth > offset, shape.depth >= offset)


def simplify(shape: Shape, distance: float, _: Generator) -> np.ndarray:
    """Douglas and Peucker's polygon within the distance of each outline; in a volume, slice by slice."""
    import cv2

    volume = np.atleast_3d(shape.mask)
    axis = 2 if shape.mask.ndim == 2 else 2 - int(shape.spacing[::-1].argmax())
    slices = np.moveaxis(volume, axis, 0)
    drawn = np.zeros(slices.shape, np.uint8)
    for plane, target in zip(slices, drawn, strict=True):
        outlines, _hierarchy = cv2.findContours(plane.astype(np.uint8, "C"), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        polygons = [cv2.approxPolyDP(each, distance / shape.spacing.min(), closed=True) for each in outlines]
        cv2.drawContours(target, polygons, -1, 1, cv2.FILLED)
    return np.moveaxis(drawn, 0, axis).reshape(shape.mask.shape) > 0


def holes(shape: Shape, share: float, random: Generator) -> np.ndarray:
    """A few round holes, well inside. The rim goes last, so that they stay holes."""
    ends = np.array(shape.mask.shape) * shape.spacing
    to_border = np.minimum(shape.points + shape.spacing, ends - shape.points).min(axis=1)
    depth = np.minimum(shape.depth[shape.mask], to_border)
    centres = random.choice(shape.points[depth >= depth.max() / 2], _HOLES)
    nearest = np.min([_squared_distance(shape.points, centre) for centre in centres], axis=0)
    on_rim = depth < 1.5 * shape.spacing.max()
    return shape.without(np.where(on_rim, nearest + nearest.max() + 1, nearest), share)


def specks(shape: Shape, share: float, random: Generator) -> np.ndarray:
    return shape.without(random.random(shape.area), share)


def cut(shape: Shape, width: float, _: Generator) -> np.ndarray:
    distance, severing = shape.from_neck
    result = shape.mask.copy()
    result[shape.mask] = np.abs(distance) > max(width, severing) / 2
    return result


def miss(shape: Shape, share: float, random: Generator) -> np.ndarray:
    """The smallest objects go first. One that is too large to go whole loses an end."""
    along = shape.points @ random.standard_normal(shape.mask.ndim)
    _, place = np.unique(shape.object_sizes, return_inverse=True)
    return shape.without(place + (along - along.min()) / (np.ptp(along) + 1), share)


def false_object(shape: Shape, share: float, random: Generator) -> np.ndarray:
    """A round object in the background, well away from the true one."""
    background, away = np.flatnonzero(~shape.mask), -shape.depth[~shape.mask]
    centre = np.unravel_index(random.choice(background[away >= away.max() / 2]), shape.mask.shape)
    offsets = np.ogrid[tuple(np.s_[-at : side - at] for at, side in zip(centre, shape.mask.shape, strict=True))]
    distance = np.asarray(sum((offset * step) ** 2 for offset, step in zip(offsets, shape.spacing, strict=True)))
    result = shape.mask.copy()
    result.flat[background[_first(distance[~shape.mask], shape.count(share))]] = True
    return result


def blur(shape: Shape, sigma: float, _: Generator) -> np.ndarray:
    return _eight_bits(ndimage.gaussian_filter(shape.mask.astype(np.float32), sigma / shape.spacing, truncate=3))


def noise(shape: Shape, sd: float, random: Generator) -> np.ndarray:
    return _eight_bits(shape.mask + sd * random.standard_normal(shape.mask.shape, np.float32))


def fade(shape: Shape, share: float, _: Generator) -> np.ndarray:
    return _eight_bits(shape.mask * (1 - share))


def _eight_bits(values: np.ndarray) -> np.ndarray:
    """As a model's map is saved."""
    return np.rint(255 * values.clip(0, 1)).astype(np.uint8)


def _first(order: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(order, min(count, len(order) - 1))[:count]


def _squared_distance(points: np.ndarray, centre: np.ndarray) -> np.ndarray:
    offsets = points - centre
    return np.einsum("ij,ij->i", offsets, offsets)
