"""Evidence from a function of the whole predicted mask: at the protocol's cut, the adaptive one, or a sweep."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.measure import FEW_VALUES, Evidence

MaskScore = Callable[[np.ndarray, MapPair, Conventions], ArrayLike]
"""From the predicted mask to a number, or to a few that measures share."""


@dataclass(frozen=True)
class OfMask:
    score: MaskScore
    where: Literal["cut", "adaptive", "sweep"] = "cut"

    def __call__(self, pair: MapPair, options: Conventions) -> np.ndarray:
        strict = options.compare == ">"

        def at(threshold: float) -> np.ndarray:
            return np.array(self.score(pair.predicted(threshold, strict=strict), pair, options), np.float64, ndmin=1)

        if self.where != "sweep":
            return at(pair.cut("adaptive" if self.where == "adaptive" else options.threshold))
        # The masks are nested, so thresholds that select equally many pixels give one mask.
        counts = pair.counts(options.sweep, strict=strict)
        _, first, which = np.unique(counts.tp + counts.fp, return_index=True, return_inverse=True)
        return np.stack([at(threshold) for threshold in options.sweep[first]])[which].ravel()


def at_cut(key: str, score: MaskScore, *reads: str) -> Evidence:
    return Evidence(key, OfMask(score), reads=("threshold", "compare", *reads))


def elsewhere(evidence: Evidence, where: Literal["adaptive", "sweep"]) -> Evidence:
    """Evidence from `at_cut`, taken at the adaptive threshold or over the sweep."""
    assert isinstance(evidence.gather, OfMask)
    reads = [name for name in evidence.reads if name != "threshold"] + (["thresholds"] if where == "sweep" else [])
    width = few_at_each_threshold if where == "sweep" else None
    return Evidence(f"{evidence.key}:{where}", replace(evidence.gather, where=where), reads=tuple(reads), width=width)


def few_at_each_threshold(options: Conventions, _: int) -> int:
    return FEW_VALUES * options.thresholds
