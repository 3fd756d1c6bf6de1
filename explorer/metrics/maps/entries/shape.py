"""Measures of a mask's centre line, rim, outline and topology. Distances are in pixels, unless a spacing is set."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from explorer.metrics.core.arguments import as_spacing
from explorer.metrics.labels import shape
from explorer.metrics.labels.contour import boundary_f
from explorer.metrics.labels.topology import betti_error
from explorer.metrics.maps.entries.templates import entry
from explorer.metrics.maps.of_masks import at_cut
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.measure import Measure

_SHAPE_EMPTY = "0 when one mask is empty or nothing is shared. Two empty masks follow the empty-case rule."
_FAR = "The image's diagonal when one mask is empty. Two empty masks follow the empty-case rule, as a miss by default."
_RELOADED = "Maier-Hein et al., Metrics Reloaded, arXiv 2206.01653"
DISTANCES = ("hd", "hd95", "assd", "masd")
_OF_SURFACES = (*DISTANCES, "nsd")


def _both_empty(options: Conventions, best: Any, worst: Any) -> Any:
    return {"one": best, "skip": np.full(np.shape(best), np.nan)}.get(options.empty, worst)


def _overlap(function: Callable[..., float], predicted: np.ndarray, pair: MapPair, options: Conventions) -> float:
    """A miss scores 0. Left undefined, it would drop out of the mean and raise it."""
    if not predicted.any() and not pair.truth.area:
        return _both_empty(options, 1.0, 0.0)
    return np.nan_to_num(function(predicted, pair.truth.mask))


def _always_defined(function: Callable[..., float], predicted: np.ndarray, pair: MapPair, _: Conventions) -> float:
    return function(predicted, pair.truth.mask)


def _surfaces(predicted: np.ndarray, pair: MapPair, options: Conventions) -> list[float]:
    """`DISTANCES`, then NSD."""
    from explorer.metrics.labels.surface.distances import surface_distances

    spacing = as_spacing(options.spacing or None, predicted.ndim)
    missed = [math.hypot(*spacing * predicted.shape)] * len(DISTANCES) + [0.0]
    if not predicted.any() and not pair.truth.area:
        return _both_empty(options, [0.0] * len(DISTANCES) + [1.0], missed)
    if not predicted.any() or not pair.truth.area:
        return missed
    found = surface_distances(predicted, pair.truth.mask, spacing=spacing)
    return [found.hd(), found.hd95(), found.assd(), found.masd(), found.nsd(options.tolerance)]


def _column(name: str, evidence: np.ndarray, _: Conventions) -> np.ndarray:
    """One measure's value at each threshold."""
    return evidence[..., _OF_SURFACES.index(name) :: len(_OF_SURFACES)]


_SURFACES = at_cut("surfaces_cut", _surfaces, "empty", "spacing")


def _distance(name: str, meaning: str, formula: str, pitfall: str) -> Measure:
    return entry(
        name=name,
        label=name.upper(),
        meaning=f"{meaning}, at one threshold.",
        formula=formula,
        higher_is_better=False,
        range=(0.0, np.inf),
        empty_case=_FAR,
        source=_RELOADED,
        pitfalls=(pitfall, "Without a spacing it is in pixels, and grows with the image's size."),
        _evidence=_SURFACES,
        _terms=partial(_column, name),
    )


MEASURES = (
    entry(
        name="cldice",
        label="clDice",
        meaning="How much of each mask's centre line lies in the other, at one threshold.",
        formula="harmonic mean of |skeleton(P) ∩ G| / |skeleton(P)| and |skeleton(G) ∩ P| / |skeleton(G)|",
        empty_case=_SHAPE_EMPTY,
        source="Shit et al., arXiv 2003.07311",
        pitfalls=("It is meant for tubes: a blob's skeleton is unstable.", "It hardly sees a wrong thickness."),
        _evidence=at_cut("cldice_cut", partial(_overlap, shape.cldice), "empty"),
    ),
    entry(
        name="boundary_iou",
        label="Boundary IoU",
        meaning="Overlap of the bands just inside the two outlines, at one threshold.",
        formula="IoU of the mask pixels within 2% of the image diagonal of their background",
        empty_case=_SHAPE_EMPTY,
        source="Cheng et al., arXiv 2103.16562",
        pitfalls=("It equals IoU on objects thinner than the band.", "A ring can match a disc perfectly."),
        _evidence=at_cut("boundary_cut", partial(_overlap, shape.boundary_iou), "empty"),
    ),
    entry(
        name="boundary_f",
        label="Boundary F",
        meaning="How much of each outline lies near the other, at one threshold.",
        formula="2PR / (P + R), of the boundary pixels within ⌈0.008·diagonal⌉ of the other boundary",
        empty_case="1 when neither mask has a boundary, and 0 when only one has.",
        source="Perazzi et al., CVPR 2016",
        pitfalls=("It ignores how far beyond the radius an error lies.", "An inverted mask scores 1."),
        _evidence=at_cut("boundary_f_cut", partial(_always_defined, boundary_f)),
    ),
    entry(
        name="betti_error",
        label="Betti error",
        meaning="How far the numbers of parts and holes are off, at one threshold.",
        formula="|Δ components| + |Δ holes|, with 8-connected objects and 4-connected holes",
        higher_is_better=False,
        range=(0.0, np.inf),
        empty_case="An empty mask has no parts and no holes.",
        source="Hu et al., arXiv 1906.05404",
        pitfalls=("It is 0 for the same topology, wherever the features lie.", "One pixel counts as a whole object."),
        _evidence=at_cut("betti_cut", partial(_always_defined, betti_error)),
    ),
    _distance(
        "hd", "The farthest that either outline lies from the other", "max of all surface distances",
        "One stray pixel decides it.",
    ),
    _distance(
        "hd95", "How far apart the outlines lie, less the worst 5%", "larger of the two directions' 95th percentiles",
        "medpy pools both directions first, which one stray island sets far apart from this.",
    ),
    _distance(
        "assd", "Mean distance between the outlines, all points together", "mean of all surface distances",
        "The longer outline dominates it.",
    ),
    _distance(
        "masd", "Mean distance between the outlines, each direction counting equally",
        "(mean distance from P to G + mean from G to P) / 2", "A distant island barely moves it.",
    ),
    entry(
        name="nsd",
        label="NSD",
        meaning="Share of both outlines that lies within the tolerance of the other, at one threshold.",
        formula="outline within τ of the other / all outline",
        empty_case="0 when one mask is empty. Two empty masks follow the empty-case rule.",
        source="Nikolov et al., arXiv 1809.04430",
        pitfalls=("It ignores how far beyond the tolerance an error lies.",),
        _evidence=_SURFACES,
        _terms=partial(_column, "nsd"),
        _reads=("tolerance",),
    ),
)  # fmt: skip
