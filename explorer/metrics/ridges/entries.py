"""Catalogue entries for edge maps of parcels, compared pixel for pixel."""

from collections.abc import Callable
from functools import partial

import numpy as np

from explorer.metrics.measure import Evidence, Measure
from explorer.metrics.parcels import boundaries as parcel_edges
from explorer.metrics.parcels.boundaries import PIXEL_THRESHOLDS
from explorer.metrics.parcels.entries import GTPBD, terms_of
from explorer.metrics.ridges.pair import RidgePair


def _width(*_: object) -> int:
    return 2 * len(PIXEL_THRESHOLDS) + 4


COUNTS = Evidence("ridge_counts", RidgePair.vector, additive=True, width=_width)
_PITFALLS = (
    "It is not the BSDS quantity of this name: nothing is thinned, and an edge one pixel off is wrong.",
    "It depends strongly on the width of the boundary GT.",
)


def _entry(name: str, label: str, reduce: Callable[..., np.ndarray], meaning: str, formula: str) -> Measure:
    return Measure(
        name=name,
        label=label,
        meaning=meaning,
        formula=f"{formula}, for p ≥ t at t = 0, 0.01, …, 0.99",
        kind="ridges",
        empty_case="0 without a true boundary.",
        source=GTPBD,
        pitfalls=_PITFALLS,
        _evidence=COUNTS,
        _terms=partial(terms_of, reduce, ()),
    )


MEASURES = (
    _entry(
        "ods",
        "ODS",
        parcel_edges.pixel_edge_ods,
        "F1 of boundary pixels at the one best threshold for the set.",
        "the largest F1 of the pooled counts",
    ),
    _entry(
        "ois",
        "OIS",
        parcel_edges.pixel_edge_ois,
        "F1 of boundary pixels at each tile's own best threshold.",
        "the mean over tiles of each tile's largest F1",
    ),
    _entry(
        "edge_ap",
        "Edge AP",
        parcel_edges.pixel_edge_ap,
        "Area under the precision and recall curve of boundary pixels.",
        "Σ gain in pooled recall × the precision that reached it",
    ),
)
