"""One test's trials on one data set, and the story and pixels behind each."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.metrics.core.agreement import mid_ranks
from explorer.studies.meta.annotation import EDITS
from explorer.studies.meta.application import outputs, photo_of
from explorer.studies.meta.generic import Generic
from explorer.studies.meta.labels import LabelTruth
from explorer.studies.meta.own_tests import NotSaved, made_pairs
from explorer.studies.meta.scored import ScoredDataset
from explorer.studies.meta.settings import TESTS, StudySettings
from explorer.studies.meta.trials import FAIL, Trials, merit

GT = "GT"


@dataclass(frozen=True, eq=False)
class TrialEvidence:
    """One trial, to draw or to audit. All arrays have the GT's shape, but for a user's application's outputs.

    Attributes:
        text: What happened, in a sentence.
        maps: Name to map as it was scored, in [0, 1]. A generic map comes first.
        truths: Name to mask: "GT", then any wrong or edited one.
        photo: 8-bit RGB, if there is one.
        scores: The measure's value for each `map` against each `truth`, as `score`.
        rankings: For MM1 and MM4, a row per `method`: the measure's `score` and `rank`, and the other
            order's `rival` and `rival_rank`. Rank 1 is best, and ties share their mean rank.
        outputs: For MM1, the application's output for "GT" and for each method.
        ignored: The pixels that are not scored, if there are any.
        holds_labels: Whether `maps` and `truths` are label maps or volumes. Those have their GT's `spacing` and
            `affine`, if it has any, and a volume has no `photo`.
    """

    text: str
    maps: Mapping[str, np.ndarray]
    truths: Mapping[str, np.ndarray]
    photo: np.ndarray | None
    scores: pd.DataFrame
    rankings: pd.DataFrame | None = None
    outputs: Mapping[str, np.ndarray] = field(default_factory=dict)
    ignored: np.ndarray | None = None
    holds_labels: bool = False
    spacing: tuple[float, ...] = ()
    affine: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Findings:
    """`trials` has an item per measure."""

    test: str
    scored: ScoredDataset
    trials: list[Trials]
    generic: Generic | None = None

    def __setstate__(self, state: dict[str, object]) -> None:
        """Released pickles call the scored data set `material`."""
        vars(self).update({"scored" if name == "material" else name: value for name, value in state.items()})

    def of(self, measure: str) -> Trials:
        return next(each for each in self.trials if each.measure.name == measure)

    def without_reference(self) -> int:
        """How many trials of a ranking lack the other order."""
        return int(np.isnan(self.trials[0].rival).any(axis=1).sum())

    def worst(self, measure: str, count: int | None) -> pd.DataFrame:
        """Each failing image's worst trial, so that one odd image does not fill the list."""
        trials = self.of(measure)
        rows = np.flatnonzero(trials.outcome == FAIL)
        # With few methods many orders are equally far apart, and those among unlike maps tell more.
        spread = np.zeros(len(rows)) if trials.distance is None else np.ptp(trials.rival[rows], axis=1)
        rows = rows[np.lexsort((-spread, -trials.margin[rows]))]
        _, first_of_image = np.unique(trials.image[rows], return_index=True)
        rows = rows[np.sort(first_of_image)][:count]
        failures = np.bincount(trials.image[trials.outcome == FAIL])
        frame = trials.frame(self.scored, self.test, rows).drop(columns="outcome")
        texts = [self._text(trials, row) for row in rows.tolist()]
        return frame.assign(failures=failures[trials.image[rows]], text=texts)

    def locate(self, measure: str, image: str, method: str, against: str) -> int:
        trials, names = self.of(measure), [case.name for case in self.scored.cases]
        if image in names and against in trials.names:
            for row in np.flatnonzero(trials.image == names.index(image)).tolist():
                if trials.names[trials.against[row]] == against and self._method(trials, row) in ("", method):
                    return row
        raise InputError(f"The study has no such trial on {image!r}. Pass a row of its counterexamples or trials.")

    def evidence(self, measure: str, row: int, settings: StudySettings, cache: bool) -> TrialEvidence:
        trials, scored, scorer = self.of(measure), self.scored, self.scored.scorer
        case, against = scored.cases[trials.image[row]], trials.names[trials.against[row]]
        truth, method = scorer.truth(case), self._method(trials, row)
        pairs = {method: scorer.pair(case, method, truth)} if method else scorer.pairs(case, truth)
        own = scored.scores[trials.image[row], :, self.trials.index(trials)]
        scores = [(name, GT, score) for name, score in zip(scored.dataset.methods, own, strict=True) if name in pairs]
        truths, found = {GT: truth}, {}
        if self.test not in TESTS:
            pairs = made_pairs(case, method, truth, scorer, self.test, settings) or pairs
            scores = list(zip(pairs, [GT, GT], [trials.score[row], trials.rival[row]], strict=False))
        elif self.generic is not None:
            name = f"{against} (generic)" if against in pairs else against
            pairs = {name: self.generic.pair(case, truth, scorer)} | pairs
            scores.insert(0, (name, GT, trials.rival[row]))
        elif self.test == "mm3":
            truths[f"GT of {against}"] = scorer.switched(truth, scorer.runs(scored.cases[trials.against[row]]))
            scores.append((method, f"GT of {against}", trials.rival[row]))
        elif self.test == "mm4":
            truths[against] = scorer.edited(truth, settings.radius)[EDITS.index(against)]
            scores += [(name, against, score) for name, score in zip(pairs, trials.rival[row], strict=True)]
        elif settings.ranking is None and not isinstance(settings.application, NotSaved):
            names = [GT, *(f"{name} (method)" if name == GT else name for name in pairs)]
            found = dict(zip(names, outputs(case, scorer, settings, cache), strict=False))
        evidence = TrialEvidence(
            text=self._text(trials, row),
            maps={name: scorer.predicted(pair) for name, pair in pairs.items()},
            truths={name: scorer.true(each) for name, each in truths.items()},
            photo=photo_of(next(iter(pairs.values()))) if scorer.true(truth).ndim == 2 else None,
            scores=pd.DataFrame(scores, columns=["map", "truth", "score"]),
            rankings=None if trials.distance is None else pd.DataFrame(self._rankings(trials, row)),
            outputs=found,
            ignored=truth.ignored,
        )
        if not isinstance(truth, LabelTruth):
            return evidence
        return replace(evidence, holds_labels=True, spacing=truth.spacing, affine=truth.reader.reference.truth.affine)

    def _method(self, trials: Trials, row: int) -> str:
        return "" if trials.method is None else self.scored.dataset.methods[trials.method[row]]

    def _rankings(self, trials: Trials, row: int) -> dict[str, np.ndarray]:
        score, rival = trials.score[row], trials.rival[row]
        return {
            "method": np.array(self.scored.dataset.methods, object),
            "score": score,
            "rank": mid_ranks(merit(score, trials.measure)),
            "rival": rival,
            "rival_rank": mid_ranks(merit(rival, trials.measure) if self.test == "mm4" else rival),
        }

    def _text(self, trials: Trials, row: int) -> str:
        label, against = trials.measure.label, trials.names[trials.against[row]]
        if trials.distance is not None:
            table = self._rankings(trials, row)
            first, second = (_order(table["method"], table[column]) for column in ("rank", "rival_rank"))
            other = f"with the {against} it gives" if self.test == "mm4" else f"{against} gives"
            return f"{label} gives {first}; {other} {second}."
        score, rival = f"{trials.score[row]:.4f}", f"{trials.rival[row]:.4f}"
        method = self._method(trials, row)
        if self.test not in TESTS:
            return f"Of two made from {method}’s prediction, {label} gives the worse {rival}, and the better {score}."
        if self.test == "mm3":
            return f"{label} gives {method} {rival} against the GT of {against}, and {score} against its own."
        article = "" if against.startswith("your") else "the "
        return f"{label} gives {article}{against} {rival}, and the models {score} on average."


def _order(methods: np.ndarray, ranks: np.ndarray) -> str:
    if np.isnan(ranks).any():
        return "no order"
    return " > ".join(" = ".join(methods[ranks == rank]) for rank in np.unique(ranks))
