"""Catalogue entries for language-guided masks."""

import numpy as np

from explorer.metrics.measure import Evidence, Measure
from explorer.metrics.referring import targets as referring
from explorer.metrics.referring.options import ReferringOptions
from explorer.metrics.referring.pair import ReferringPair


def _vector(pair: ReferringPair, _: ReferringOptions) -> np.ndarray:
    return pair.evidence.vector


def _giou(sums: np.ndarray, options: ReferringOptions) -> np.ndarray:
    return referring.giou(sums, over=options.over)[..., None]


def _ciou(sums: np.ndarray, _: ReferringOptions) -> np.ndarray:
    return referring.ciou(sums)[..., None]


_EVIDENCE = Evidence("targets", _vector, additive=True)
_SOURCE = "Lai et al., LISA, arXiv 2308.00692; Ren et al., PixelLM, arXiv 2312.02228"
_UNJUDGED = "Without ratings, MUSE's score says nothing of the text, and is above the paper's gated one."

MEASURES = (
    Measure(
        name="giou",
        label="gIoU",
        kind="referring",
        meaning="The mean IoU of the masks and their targets, large and small alike.",
        formula="mean over mask pairs, or over questions, of I / (U + 1e-5)",
        empty_case="1 for two empty masks. A missing or surplus mask pairs with an empty one.",
        source=_SOURCE,
        pitfalls=("It is not the generalised IoU of boxes.", _UNJUDGED),
        _evidence=_EVIDENCE,
        _terms=_giou,
    ),
    Measure(
        name="ciou",
        label="cIoU",
        kind="referring",
        meaning="All intersections over all unions, so that large targets weigh most.",
        formula="Σ I / Σ U over all mask pairs",
        empty_case="0 if every mask is empty, as released.",
        source=_SOURCE,
        pitfalls=("A few large targets decide it.", _UNJUDGED),
        _evidence=_EVIDENCE,
        _terms=_ciou,
    ),
)
