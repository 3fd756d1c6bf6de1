"""Catalogue entries for the BSDS boundary benchmark, with its options and its pair."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from explorer._options import FLAG, Number, Options, option
from explorer.metrics.edges import bsds as edges
from explorer.metrics.measure import Evidence, Measure
from explorer.metrics.parcels.entries import terms_of


@dataclass(frozen=True, kw_only=True)
class EdgeOptions(Options):
    thresholds: int = option(99, Number(1, 999, True), "How many thresholds, at k/(N + 1)", key="sweep", stated=True)
    max_distance: float = option(
        0.0075, Number(0, 0.1), "How far a match may reach, as a share of the image diagonal", stated=True
    )
    nms: bool = option(False, FLAG, "Suppress non-maxima first, for maps with thick edges", stated=True)
    thin: bool = option(True, FLAG, "Thin the map after each cut", stated=True)
    invert: bool = option(False, FLAG, "The predictions show dark edges on white")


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

    def vector(self, _: Any = None) -> np.ndarray:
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


COUNTS = Evidence("edge_counts", EdgePair.vector, additive=True)
_THICK = "It expects a map whose non-maxima are suppressed. Thinning a thick edge moves it and grows spurs."
_entry = partial(
    Measure,
    kind="edges",
    source="Arbeláez et al., TPAMI 2011",
    empty_case="0 if either side is empty.",
    _evidence=COUNTS,
)

MEASURES = (
    _entry(
        name="ods",
        label="ODS",
        meaning="F of matched edge pixels at the one best threshold for the set.",
        formula="the largest 2PR / (P + R) of counts summed over images, interpolated between thresholds",
        pitfalls=(_THICK, "Its threshold is chosen on the test set."),
        _terms=partial(terms_of, edges.ods, ()),
    ),
    _entry(
        name="ois",
        label="OIS",
        meaning="F of matched edge pixels at each image's own best threshold.",
        formula="2PR / (P + R) of the counts at each image's best threshold, summed over images",
        pitfalls=(_THICK, "It is not a mean of per-image scores, and is not interpolated, so it can be below ODS."),
        _terms=partial(terms_of, edges.ois, ()),
    ),
    _entry(
        name="edge_ap",
        label="Edge AP",
        meaning="Area under the precision and recall curve of matched edge pixels.",
        formula="Σ precision at recalls 0, 0.01, …, 1 / 100, with precision 0 outside the observed recalls",
        range=(0.0, 1.01),
        pitfalls=(_THICK, "Recalls that no threshold reaches count 0, so a binary map scores 0 however good it is."),
        _terms=partial(terms_of, edges.edge_ap, ()),
    ),
)
