"""An edge map and its annotators' boundaries."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.metrics.edges import bsds as edges
from explorer.metrics.edges.options import EdgeOptions


@dataclass(frozen=True, eq=False)
class EdgePair:
    """An edge map as it is scored, and each annotator's boundary mask."""

    pred: np.ndarray
    annotators: list[np.ndarray]
    void: np.ndarray | None
    options: EdgeOptions

    @property
    def gt(self) -> np.ndarray:
        """The share of annotators who marked each pixel."""
        return np.asarray(np.mean(self.annotators, axis=0, dtype=np.float32))

    @property
    def reach(self) -> float:
        """How far a match may reach, in pixels."""
        return self.options.max_distance * float(np.hypot(*self.pred.shape))

    def vector(self, _: object = None) -> np.ndarray:
        return edges.edge_evidence(self.pred, self.annotators, thresholds=self.options.thresholds, **self._rule).vector

    def good_threshold(self) -> float:
        """The best of a coarse sweep, which is quick enough for thumbnails."""
        evidence = edges.edge_evidence(self.pred, self.annotators, thresholds=9, **self._rule)
        return float(evidence.thresholds[evidence.best])

    def matched_at(self, threshold: float) -> edges.EdgeMatch:
        return edges.match_edges(self.pred, self.annotators, threshold=threshold, **self._rule)

    @property
    def _rule(self) -> dict[str, Any]:
        return {"max_distance": self.options.max_distance, "thin": self.options.thin}
