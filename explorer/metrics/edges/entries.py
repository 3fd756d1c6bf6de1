"""Catalogue entries for the BSDS boundary benchmark."""

from functools import partial

from explorer.metrics.edges import bsds as edges
from explorer.metrics.edges.options import EdgeOptions
from explorer.metrics.edges.pair import EdgePair
from explorer.metrics.measure import Evidence, Measure
from explorer.metrics.parcels.entries import terms_of


def _width(options: EdgeOptions, _: int) -> int:
    return 3 * options.thresholds + 4


COUNTS = Evidence("edge_counts", EdgePair.vector, additive=True, width=_width)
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
