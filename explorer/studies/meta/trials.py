"""One measure's trials in one test, and their reduction to a value with an interval."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from explorer.data.datasets.dataset import Case
from explorer.evaluation.results.run import number_units
from explorer.metrics.core.agreement import rank_distance, same_score
from explorer.metrics.counts import ratio
from explorer.metrics.measure import Measure
from explorer.studies.meta.rates import Rate
from explorer.studies.meta.scored import ScoredDataset

OUTCOMES = ("pass", "fail", "tie", "undefined")
PASS, FAIL, TIE, UNDEFINED = range(4)


def merit(scores: np.ndarray, measure: Measure) -> np.ndarray:
    """Scores turned so that higher is better."""
    return scores if measure.higher_is_better else -scores


def units_of(cases: Sequence[Case]) -> tuple[np.ndarray, str]:
    """Each case's independent unit, numbered from 0, and what a unit is."""
    noun = "group" if any(case.group for case in cases) else "image"
    return number_units((case.group, case.name) for case in cases), noun


@dataclass(frozen=True, eq=False)
class Trials:
    """Arrays with an item per trial. `image`, `method` and `against` are indices, the last into `names`.

    In a comparison, `score` should beat `rival`. In a ranking, both have a column per method, and
    `distance` is 1 - ρ between their orders.
    """

    measure: Measure
    names: Sequence[str]
    image: np.ndarray
    against: np.ndarray
    score: np.ndarray
    rival: np.ndarray
    outcome: np.ndarray
    method: np.ndarray | None = None
    distance: np.ndarray | None = None

    @classmethod
    def comparison(
        cls,
        measure: Measure,
        names: Sequence[str],
        image: np.ndarray,
        against: np.ndarray,
        score: np.ndarray,
        rival: np.ndarray,
        method: np.ndarray | None = None,
    ) -> "Trials":
        cases = [
            np.isnan(score) | np.isnan(rival),
            same_score(score, rival),
            merit(rival, measure) > merit(score, measure),
        ]
        outcome = np.select(cases, [UNDEFINED, TIE, FAIL], PASS).astype(np.int8)
        return cls(measure, names, image, against, score, rival, outcome, method)

    @classmethod
    def ranking(
        cls, measure: Measure, names: Sequence[str], scores: np.ndarray, others: np.ndarray, *, directed: bool
    ) -> "Trials":
        """From scores as (image, method) and others as (image, name, method), `directed` like the measure or upward."""
        image, against = np.divmod(np.arange(len(scores) * len(names)), len(names))
        score, rival = scores[image], others[image, against]
        distance = rank_distance(merit(score, measure), merit(rival, measure) if directed else rival)
        cases = [(np.isnan(score) | np.isnan(rival)).any(axis=1), np.isnan(distance), distance > 0]
        outcome = np.select(cases, [UNDEFINED, TIE, FAIL], PASS).astype(np.int8)
        return cls(measure, names, image, against, score, rival, outcome, distance=distance)

    @property
    def value(self) -> np.ndarray:
        """What each trial adds to the test's mean; NaN if it is left out."""
        if self.distance is not None:
            return self.distance
        return np.select([self.outcome == UNDEFINED, self.outcome == FAIL], [np.nan, 100.0], 0.0)

    def rate(self, totals: np.ndarray, counts: np.ndarray) -> Rate:
        """Of some units' sums of `by_image`. A ranking fails least when two neighbours swap in one of its trials."""
        if self.distance is None:
            return Rate(totals, counts, most=100, least=100)
        methods = max(self.score.shape[1], 2)
        return Rate(totals, counts, most=2, least=12 / (methods * (methods**2 - 1)) / len(self.names))

    @property
    def usable(self) -> bool:
        return not np.isnan(self.value).all()

    @property
    def margin(self) -> np.ndarray:
        """How badly each trial went: the rival's lead, or 1 - ρ."""
        if self.distance is not None:
            return self.distance
        with np.errstate(invalid="ignore"):  # A user's measure may be infinite on both sides.
            return merit(self.rival - self.score, self.measure)

    def by_image(self, images: int, among: np.ndarray | bool = True) -> np.ndarray:
        """Each image's total over its usable trials, and their number. A ranking's trials count as one."""
        value = self.value
        used = ~np.isnan(value) & among
        totals, counts = (np.bincount(self.image[used], each, images).astype(float) for each in (value[used], None))
        return np.array([totals, counts] if self.distance is None else [ratio(totals, counts), counts > 0])

    def summary(self, cases: Sequence[Case], among: np.ndarray | bool = True) -> dict[str, Any]:
        """The mean over trials, or over those `among`, with groups or else images as the units."""
        images, (units, noun) = len(cases), units_of(cases)
        value, (totals, counts) = self.value, self.by_image(images, among)
        used = ~np.isnan(value) & among
        n, mean, low, high, caution = int(np.count_nonzero(counts)), np.nan, np.nan, np.nan, ""
        if n:
            totals, counts = np.bincount(units, totals), np.bincount(units, counts)
            rate = self.rate(totals[counts > 0], counts[counts > 0])
            mean, (low, high), caution = rate.value, rate.interval(), rate.caution(noun)
        tally = np.bincount(self.outcome[np.broadcast_to(among, value.shape)], minlength=len(OUTCOMES)).tolist()
        estimate = {"value": mean, "low": low, "high": high, "n": n}
        left_out = {"ties": tally[TIE], "undefined": tally[UNDEFINED], "skipped": images - n}
        return estimate | left_out | {"trials": int(used.sum()), "failures": tally[FAIL], "caution": caution}

    def frame(self, scored: ScoredDataset, test: str, rows: np.ndarray | slice = np.s_[:]) -> pd.DataFrame:
        def named(names: Sequence[str], indices: np.ndarray) -> np.ndarray:
            return np.array(names, object)[indices[rows]]

        is_comparison = self.distance is None
        return pd.DataFrame(
            {
                "dataset": scored.dataset.name,
                "measure": self.measure.name,
                "test": test,
                "image": named([case.name for case in scored.cases], self.image),
                "method": "" if self.method is None else named(scored.dataset.methods, self.method),
                "against": named(self.names, self.against),
                "score": self.score[rows] if is_comparison else np.nan,
                "rival": self.rival[rows] if is_comparison else np.nan,
                "margin": self.margin[rows],
                "value": self.value[rows],
                "outcome": named(OUTCOMES, self.outcome),
            }
        )
