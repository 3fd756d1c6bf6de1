"""A meta-measure study in the shape of the lab's, so that the report card shows all alike."""

from typing import Any

import numpy as np
import pandas as pd

from explorer.data.notes import in_words, plural
from explorer.evaluation.results.intervals import explained
from explorer.studies.lab.exhibits import Exhibit, Grid, Panel, Plot
from explorer.studies.lab.inputs import cropped, for_arrays
from explorer.studies.lab.pairs import Example, Pair
from explorer.studies.lab.study import Study
from explorer.studies.meta.findings import GT
from explorer.studies.meta.result import MetaStudy
from explorer.studies.meta.settings import TESTS

WINS, TIES, LOSES = "Wins", "Ties", "Loses"
_VERBS = {WINS: "does better than", LOSES: "does worse than", TIES: "does not differ significantly from"}
_OF_LABELS = "The papers define the tests for one object in 2-D, so their forms for label maps and volumes are ours."
_MOST_MAPS = 4


def meta_findings(study: MetaStudy) -> "MetaFindings":
    """With each measure's worst trial of each test as an example."""
    worst = (study.counterexamples(test, measure, 1) for measure in study.measures for test in study.tests)
    examples = tuple(_example(study, rows.iloc[0]) for rows in worst if len(rows))
    tables = {"summary": study.summary, "compare": study.compare()}
    return MetaFindings(tables, study.measures, study.protocol, study.signature, study.notices, examples, study.failed)


def _example(study: MetaStudy, row: pd.Series) -> Example:
    evidence, measure = study.evidence(row), row["measure"]
    shown, ranks = evidence.scores.assign(name=evidence.scores["map"]), evidence.rankings
    if ranks is not None:  # The maps that moved furthest, in the measure's order.
        moved = ranks.assign(moved=(ranks["rank"] - ranks["rival_rank"]).abs()).nlargest(2, "moved")
        shown = shown[shown["map"].isin(moved["method"])]
    if row["test"] == "mm3":
        shown = shown.assign(name=np.where(shown["truth"] == GT, "Against its own GT", "Against the wrong GT"))
    if row["test"] == "mm4":
        shown = shown.assign(name=shown["map"] + ", " + shown["truth"])
    pairs = []
    for each in shown.head(_MOST_MAPS).itertuples():
        arrays = evidence.maps[each.map], evidence.truths[each.truth]
        pairs.append(Pair(each.name, *arrays, evidence.spacing, evidence.ignored, scores={measure: each.score}))
    pairs = cropped(pairs) if pairs[0].gt.ndim == 3 else pairs
    about = TESTS[row["test"]].label, measure, row["dataset"], row["image"], evidence.text
    return Example(*about, tuple(pairs), for_arrays(study.protocol))


def _value(value: float, test: str) -> str:
    if np.isnan(value):
        return "–"
    if TESTS[test].unit != "%":
        return f"{value:z.3f}".replace("-", "−")
    return f"{value:z.{3 if 0 < abs(value) < 0.1 else 2 if 0 < abs(value) < 1 else 1}f}".replace("-", "−")


def _p(value: float) -> str:
    return "–" if np.isnan(value) else "< 0.001" if value < 0.001 else f"{value:.3f}"


class MetaFindings(Study):
    kind, title, question = "meta", "Meta-measures", "Is the lead real?"

    def _own_exhibits(self, dataset: str) -> list[Exhibit]:
        rows, on = self._rows("summary", dataset), self._on(dataset)
        labels = {name: entry.label for name, entry in self.measures.items()}
        rows = rows.assign(series=rows["measure"], x=rows["measure"].map(labels), y=rows["value"])
        by_test, idle = dict(list(rows.groupby("test", sort=False))), self._idle(dataset)
        telling = [test for test in by_test if test not in idle] or list(by_test)
        panels = [
            Panel(_named(test), "", "% of trials failed ↓" if TESTS[test].unit == "%" else "1 − ρ ↓", own)
            for test, own in by_test.items()
            if test in telling
        ]
        ours = f" {_OF_LABELS}" if self.protocol._family.scores_label_maps else ""
        left_out = f" {_no_failure(idle)}" if len(telling) < len(by_test) else ""
        meanings = " ".join(f"{TESTS[test].label}: {TESTS[test].meaning}" for test in telling) + left_out + ours
        cells = pd.DataFrame(
            {f"{TESTS[test].heading} ↓": list(map(self._cell, own.itertuples())) for test, own in by_test.items()},
            index=pd.Index(labels.values(), name="Measure"),
        )
        caption = (
            f"Lower is better. In brackets: the 95% interval, from up to {plural(rows['n'].max(), 'image')}. "
            f"A star marks a measure that is significantly better than every other.{ours}"
        )
        cautions = explained(rows["caution"][rows["low"] < rows["high"]].dropna())
        caption = " ".join([caption, *(f"† {each}" for each in cautions)])
        return [
            Grid("tests", f"The meta-measures{on}", caption, cells),
            Plot("intervals", f"Values and 95% intervals{on}", meanings, "dots", panels, labels, legend=False),
            *([self._paired(dataset, telling, left_out)] if len(self.measures) > 1 else []),
        ]

    def _idle(self, dataset: str) -> list[str]:
        """The tests in which every measure has a value, and none fails a trial."""
        tests = self._rows("summary", dataset).groupby("test", sort=False)
        return [str(test) for test, rows in tests if rows["value"].notna().all() and not rows["failures"].any()]

    def idle_ties(self, measure: str) -> int:
        """How many of its ties say nothing, as they are in such tests."""
        return sum(row.test in self._idle(row.dataset) for row in self._against(measure).itertuples())

    def _cell(self, row: Any) -> str:
        value, low, high = (_value(each, row.test) for each in (row.value, row.low, row.high))
        outcomes = self._against(row.measure).query("dataset == @row.dataset and test == @row.test")["outcome"]
        star = "*" if len(outcomes) and (outcomes == WINS).all() else ""
        return f"{value}{star} ({low}–{high}){'†' if row.caution else ''}" if row.low < row.high else f"{value}{star}"

    def _against(self, measure: str) -> pd.DataFrame:
        """The paired tests from one measure's side. The outcome is "" where either has no value."""
        pairs = self.tables["compare"]
        turned = {"a": pairs["b"], "b": pairs["a"], "difference": -pairs["difference"]}
        both = pd.concat([pairs, pairs.assign(**turned, low=-pairs["high"], high=-pairs["low"])])
        own = both[both["a"] == measure].sort_index(kind="stable")
        won, lost = (own["verdict"] == own[side] + " is better" for side in "ab")
        return own.assign(outcome=np.select([won, lost, own["difference"].notna()], [WINS, LOSES, TIES], ""))

    def _paired(self, dataset: str, tests: list[str], left_out: str) -> Grid:
        first = next(iter(self.measures))
        rows, label = self._against(first), self.measures[first].label
        rows = rows[(rows["dataset"] == dataset) & rows["test"].isin(tests)]
        words = {WINS: "wins", LOSES: "loses", TIES: "ties", "": "no value"}
        cells = pd.DataFrame(
            {
                "Difference": [_value(row.difference, row.test) for row in rows.itertuples()],
                "95% interval": [
                    f"{_value(row.low, row.test)} to {_value(row.high, row.test)}" for row in rows.itertuples()
                ],
                "Holm's p": list(map(_p, rows["p_adjusted"])),
                "Verdict": list(map(words.get, rows["outcome"])),
            },
            index=pd.Index([f"{TESTS[row.test].label}, {self.measures[row.b].label}" for row in rows.itertuples()]),
        ).rename_axis(index="Test, other measure")
        caption = (
            f"Differences are in each test's unit, and below 0 favours {label}. "
            "Measures meet the same images, so each pair gets an exact sign-flip test, with "
            "Holm's correction over all pairs in that test, but not over tests or data sets. The intervals are not "
            "corrected. A win or a loss needs p below 0.05 and an interval clear of 0, and a tie is no proof that two "
            f"measures are equal.{left_out}"
        )
        return Grid("paired", f"{label} against each other measure{self._on(dataset)}", caption, cells)

    def verdicts(self, measure: str) -> dict[str, list[str]]:
        """Sentences on where a measure wins, ties and loses."""
        values = self.summary.set_index(["dataset", "test", "measure"])["value"]
        rows = self._against(measure)
        found: dict[str, list[str]] = {WINS: [], TIES: [], LOSES: []}
        for (dataset, test, outcome), own in rows.groupby(["dataset", "test", "outcome"], sort=False):
            if not outcome or test in self._idle(dataset):
                continue
            unit = "%" if TESTS[test].unit == "%" else ""
            others = (
                f"{self.measures[row.b].label} at {_value(values[dataset, test, row.b], test)}{unit}"
                + ("" if outcome == TIES else f" (p = {_p(row.p_adjusted)})".replace("= <", "<"))
                for row in own.itertuples()
            )
            named = in_words(others, "or" if outcome == TIES else "and")
            value = f"{_value(values[dataset, test, measure], test)}{unit}"
            found[outcome].append(f"In {_in_prose(test)}{self._on(dataset)}, at {value}, it {_VERBS[outcome]} {named}.")
        found[TIES] += [_no_failure(idle, self._on(each)) for each in self._datasets if (idle := self._idle(each))]
        return found

    def _sentences(self, measure: str) -> list[str]:
        """What keeps its results from meaning what they seem to."""
        found, label = [], self.measures[measure].label
        for row in self.summary[self.summary["measure"] == measure].itertuples():
            where = f"{_in_prose(row.test)}{self._on(row.dataset)}"
            if np.isnan(row.value):
                found.append(f"{label} has no value in {where}.")
            elif TESTS[row.test].unit == "%" and 2 * row.ties > row.trials:
                found.append(
                    f"{label} ties in {row.ties / row.trials:.0%} of the trials of {where}, and a tie is a pass."
                )
            elif row.undefined > row.trials:
                found.append(f"{label} is undefined in most trials of {where}, which are left out.")
        return found


def _no_failure(tests: list[str], on: str = "") -> str:
    named, they = in_words(map(_in_prose, tests), "or"), "they" if len(tests) > 1 else "it"
    return f"No measure fails a trial of {named}{on}, so here {they} cannot tell the measures apart."


def _named(test: str) -> str:
    about = TESTS[test]
    return f"{about.label} ({about.title[0].lower()}{about.title[1:]})" if about.label.startswith("MM") else about.label


def _in_prose(test: str) -> str:
    label = TESTS[test].label
    return _named(test) if label.startswith("MM") else f"the {label.lower()} test"
