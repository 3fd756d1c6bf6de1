"""A scene's edge-probability map and its parcels' boundaries."""

import numpy as np

from explorer._options import Options
from explorer.metrics.edges.bsds import EdgeMatch
from explorer.metrics.edges.pixels import thresholds_reached
from explorer.metrics.parcels.boundaries import (
    PIXEL_THRESHOLDS,
    pixel_edge_evidence,
)
from explorer.metrics.parcels.pair import Scene


class RidgePair(Scene):
    """An edge-probability map and a boundary mask."""

    def vector(self, _: Options) -> np.ndarray:
        tiles = (pixel_edge_evidence(self.pred[tile], self.gt[tile], self._void_in(tile)) for tile in self.tiles)
        return np.sum([evidence.vector for evidence in tiles], axis=0)

    def good_threshold(self) -> float:
        return float(PIXEL_THRESHOLDS[pixel_edge_evidence(self.pred, self.gt, self.void).counts.dice().argmax()])

    def matched_at(self, threshold: float) -> EdgeMatch:
        found = thresholds_reached(self.pred, np.array([threshold])) > 0
        if self.void is not None:
            found &= ~self.void
        hits = found & self.gt
        return EdgeMatch(hits, found & ~self.gt, hits, self.gt & ~found)
