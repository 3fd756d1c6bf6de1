"""Catalogue entries and options for language-guided masks, and the pair that they score."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from explorer._options import Choice, Kind, Number, Options, option
from explorer.errors import InputError
from explorer.metrics.measure import Evidence, Measure
from explorer.metrics.referring import targets as referring
from explorer.metrics.referring.targets import Judging, MeanOver, ReferringEvidence

UNGATED = "ungated"
Judge = Callable[[str, str, str, str], float]
"""From the names of the method, the question, a predicted mask and its target, to a rating."""


class _RatingSource(Kind):
    @property
    def advice(self) -> str:
        return f"Use a table's file name, a function(method, question, mask, target), or {UNGATED}."

    def read(self, value: Any) -> Any:
        if callable(value):
            return value
        text = super().read(str(value) if hasattr(value, "__fspath__") else value)
        return UNGATED if text in ("", "none") else text

    def write(self, value: Any) -> str:
        return "function" if callable(value) else value


@dataclass(frozen=True, kw_only=True)
class ReferringOptions(Options):
    matching: str = option(
        "order", Choice("order", "hungarian"), "Masks pair with targets in order, or at the least cost", stated=True
    )
    over: MeanOver = option("pairs", Choice(*get_args(MeanOver)), "What gIoU is the mean of", stated=True)
    ratings: str | Judge = option(
        UNGATED, _RatingSource(), "A judge's table: its path, or its name in each method's folder"
    )
    judging: Judging = option(
        "gate", Choice(*get_args(Judging)), "Keep a match rated above half the scale, or multiply by its rating"
    )
    top_rating: float = option(10.0, Number(1, 1e6), "The best rating on the judge's scale")
    folders: str = option("groups", Choice("groups", "questions"), "What a sub-folder of masks is")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.is_judged and self.matching == "order":
            raise InputError("Ratings judge MUSE's matches. Use --protocol muse, or drop them.")

    @property
    def is_judged(self) -> bool:
        return self.ratings != UNGATED


@dataclass(frozen=True, eq=False)
class ReferringPair:
    """One question's predicted maps and targets by name, and how they matched. `ratings` go by a map's position."""

    maps: dict[str, np.ndarray]
    targets: dict[str, np.ndarray]
    ignored: list[np.ndarray] | None
    evidence: ReferringEvidence
    ratings: dict[int, float]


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
