"""A scene of parcels and its prediction, scored whole or tile by tile."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from explorer._lazy import cached
from explorer._options import Options
from explorer.metrics.core.overlaps import Objects, find_objects
from explorer.metrics.edges.bsds import EdgeMatch
from explorer.metrics.parcels.boundaries import (
    BoundaryEvidence,
    boundary_evidence,
)
from explorer.metrics.parcels.objects import ParcelEvidence, pair_parcels

Tile = tuple[slice, slice]


@dataclass(frozen=True, eq=False)
class Scene:
    """Two images of one shape, which are 0 wherever `void` is set."""

    pred: np.ndarray
    gt: np.ndarray
    void: np.ndarray | None
    tile: int | Literal["whole"]

    @cached
    def tiles(self) -> list[Tile]:
        """From the top left. The last ones may be smaller, and those with nothing but nodata are left out."""
        side = max(self.gt.shape) if self.tile == "whole" else self.tile
        corners = product(*(range(0, size, side) for size in self.gt.shape))
        tiles = [np.s_[top : top + side, left : left + side] for top, left in corners]
        return [tile for tile in tiles if self.void is None or not self.void[tile].all()] or tiles[:1]

    def _void_in(self, tile: Tile) -> np.ndarray | None:
        return None if self.void is None else self.void[tile]


class ParcelPair(Scene):
    """Each side is boolean, and its parcels are components, or it holds one id for each parcel."""

    def pixel_vector(self, _: Options) -> np.ndarray:
        """TP, FP, FN and TN."""
        tp, found, true = map(np.count_nonzero, (np.logical_and(self.pred, self.gt), self.pred, self.gt))
        size = self.gt.size - (0 if self.void is None else np.count_nonzero(self.void))
        return np.array([tp, found - tp, true - tp, size - found - true + tp], np.float64)

    def object_vector(self, _: Options) -> np.ndarray:
        tiles = (pair_parcels(_objects(self.pred[tile]), _objects(self.gt[tile])) for tile in self.tiles)
        return np.sum([evidence.vector for evidence in tiles], axis=0)

    def boundary_vector(self, _: Options) -> np.ndarray:
        return np.sum([evidence.vector for evidence in self._each_boundary()], axis=0)

    @cached
    def parcels(self) -> ParcelEvidence:
        """Every tile's parcels in one image, for drawing. A parcel that a tile's edge cuts is several."""
        return pair_parcels(self._numbered(self.pred), self._numbered(self.gt))

    @cached
    def boundaries(self) -> list[BoundaryEvidence]:
        return list(self._each_boundary())

    def matched_within(self, tolerance: float) -> EdgeMatch:
        images = np.zeros((4, *self.gt.shape), bool)
        for tile, evidence in zip(self.tiles, self.boundaries, strict=True):
            for image, part in zip(images, vars(evidence.at(tolerance)).values(), strict=True):
                image[tile] = part
        return EdgeMatch(*images)

    def _each_boundary(self) -> Iterator[BoundaryEvidence]:
        return (boundary_evidence(self.pred[tile], self.gt[tile], ignore=self._void_in(tile)) for tile in self.tiles)

    def _numbered(self, values: np.ndarray) -> Objects:
        labels, ids, count = np.zeros(values.shape, np.int32), [], 0
        for tile in self.tiles:
            found = _objects(values[tile])
            np.add(found.labels, count, out=labels[tile], where=found.labels > 0)
            ids.append(found.ids)
            count += found.count
        return Objects(labels, np.concatenate(ids))


def _objects(values: np.ndarray) -> Objects:
    return find_objects(values, objects="components" if values.dtype == np.bool_ else "ids")
