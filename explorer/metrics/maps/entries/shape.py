"""Measures of a mask's centre line and rim."""

from collections.abc import Callable
from functools import partial

import numpy as np

from explorer.metrics.labels import shape
from explorer.metrics.maps.entries.templates import entry
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.measure import Evidence

_SHAPE_EMPTY = "0 when one mask is empty or nothing is shared. Two empty masks follow the empty-case rule."
_READS = ("threshold", "compare", "empty")


def _shape_score(function: Callable[..., float], pair: MapPair, options: Conventions) -> np.ndarray:
    """A miss scores 0. Left undefined, it would drop out of the mean and raise it."""
    predicted = pair.predicted(pair.cut(options.threshold), strict=options.compare == ">")
    if not predicted.any() and not pair.truth.area:
        return np.array([{"one": 1.0, "skip": np.nan}.get(options.empty, 0.0)])
    return np.nan_to_num([function(predicted, pair.truth.mask)])


MEASURES = (
    entry(
        name="cldice",
        label="clDice",
        meaning="How much of each mask's centre line lies in the other, at one threshold.",
        formula="harmonic mean of |skeleton(P) ∩ G| / |skeleton(P)| and |skeleton(G) ∩ P| / |skeleton(G)|",
        empty_case=_SHAPE_EMPTY,
        source="Shit et al., arXiv 2003.07311",
        pitfalls=("It is meant for tubes: a blob's skeleton is unstable.", "It hardly sees a wrong thickness."),
        _evidence=Evidence("cldice_cut", partial(_shape_score, shape.cldice), reads=_READS),
    ),
    entry(
        name="boundary_iou",
        label="Boundary IoU",
        meaning="Overlap of the bands just inside the two outlines, at one threshold.",
        formula="IoU of the mask pixels within 2% of the image diagonal of their background",
        empty_case=_SHAPE_EMPTY,
        source="Cheng et al., arXiv 2103.16562",
        pitfalls=("It equals IoU on objects thinner than the band.", "A ring can match a disc perfectly."),
        _evidence=Evidence("boundary_cut", partial(_shape_score, shape.boundary_iou), reads=_READS),
    ),
)
