"""What a response study shows and says."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
import pandas as pd

from explorer.data.notes import in_words, plural
from explorer.evaluation.results.intervals import FEWEST_FOR_INTERVAL, LEVEL, explained
from explorer.evaluation.results.statistics import holm
from explorer.studies.lab.exhibits import Exhibit, Grid, Panel, Plot
from explorer.studies.lab.study import Study
from explorer.studies.lab.wording import number
from explorer.studies.meta.comparing import sign_flip_p

_OF_LABELS = " Each class is spoilt and scored as a mask of its own. This form for label maps and volumes is ours."
_SAME = 1e-9
_BARELY = 0.02  # Of the measure's largest response to any error.
_RECOVERY = 0.1  # Of its largest response to that error.
_BY_SIZE = 1.5


class ErrorResponse(Study):
    kind, title, question = "response", "Response", "How does it respond?"

    def _own_exhibits(self, dataset: str) -> list[Exhibit]:
        rows, on = self._rows("summary", dataset), self._on(dataset)
        objects = plural(self._rows("trials", dataset)["object"].nunique(), "object")
        means = f"Means over up to {objects}; bands and bars are 95% intervals."
        means = " ".join([means, *explained(rows["caution"].dropna())])
        ours = _OF_LABELS if self.protocol._family.scores_label_maps else ""
        exhibits: list[Exhibit] = [
            Plot(
                "severity",
                f"Score against severity{on}",
                f"Each GT is spoilt in one way and scored against itself. {means}{ours}",
                "lines",
                self._panels(rows.assign(x=rows["severity"]), lambda error, own: (error, own["unit"].iloc[0])),
                self._headings,
            )
        ]
        middle = self._at_middle(self._rows("by_size", dataset))
        if middle["size"].nunique() > 1:
            panels = self._panels(
                middle.assign(x=100 * middle["area"]).sort_values("x", kind="stable"),
                lambda error, own: (
                    f"{error}, {_amount(own['severity'].iloc[0], own['unit'].iloc[0])}",
                    "object, % of image",
                ),
            )
            caption = f"The same {objects} in thirds by area, at each error's middle severity."
            exhibits.append(
                Plot(
                    "size",
                    f"Score against object size{on}",
                    caption,
                    "lines",
                    panels,
                    self._headings,
                    log=bool(middle["area"].max() > 10 * middle["area"].min()),
                )
            )
        if len(equal := self._rows("equal_counts", dataset)):
            points = equal.assign(series=equal["wrong"], x=equal["error"], y=equal["score"])
            points = points.sort_values("wrong", kind="stable")
            panels = [
                Panel(label, "", "score", points[points["measure"] == name]) for name, label in self._headings.items()
            ]
            caption = (
                "Errors of one colour have the same false positives and false negatives on each object, so a measure "
                f"that only counts pixels puts them in line. {means}"
            )
            counts = points.groupby("wrong", sort=False)["n"].max()
            series = {wrong: f"{wrong}, on {plural(n, 'object')}" for wrong, n in counts.items()}
            exhibits.append(Plot("equal_counts", f"At equal pixel counts{on}", caption, "dots", panels, series))
        return [*exhibits, self._grid(rows, on, objects)]

    def _grid(self, rows: pd.DataFrame, on: str, objects: str) -> Grid:
        middle = self._at_middle(rows)
        middle = middle.assign(error=[f"{row.error}, {_amount(row.severity, row.unit)}" for row in middle.itertuples()])
        perfect = rows[rows["severity"] == 0].drop_duplicates("measure").assign(error="none")
        both = pd.concat([perfect, middle])
        scores = both.pivot(index="error", columns="measure", values="score")
        scores = scores.loc[both["error"].unique(), list(self.measures)].rename(columns=self._headings)
        scores = scores.rename_axis(index="Error", columns=None)
        change = (scores - scores.iloc[0]).abs()
        caption = f"Means over {objects}, at each error's middle severity."
        return Grid(
            "response",
            f"Scores of spoilt GTs{on}",
            caption,
            scores.map(number),
            change / change.max(),
            "Shading is the change within a column.",
        )

    def _panels(self, rows: pd.DataFrame, named: Callable[[str, pd.DataFrame], tuple[str, str]]) -> list[Panel]:
        """A panel for each error. Measures that stay near 0 to 1 share them, and each other has its own.

        An unbounded measure's largest response would flatten all its others, so those panels share no scale.
        """
        largest = self.summary.groupby("measure", sort=False)["score"].agg(lambda scores: scores.abs().max())
        wide = list(largest.index[largest > 1.5])
        scales = [("score", [name for name in self.measures if name not in wide])]
        scales += [(self._headings[name], [name]) for name in wide]
        points = rows.assign(series=rows["measure"], y=rows["score"])
        return [
            Panel(*named(error, own), y_label, own, own_scale=y_label != "score")
            for y_label, names in scales
            for error in self.summary["error"].unique()
            if len(own := points[(points["error"] == error) & points["measure"].isin(names)])
        ]

    @staticmethod
    def _at_middle(rows: pd.DataFrame) -> pd.DataFrame:
        spoilt = rows[rows["severity"] > 0]
        middle = spoilt.groupby("error")["severity"].transform(lambda each: np.unique(each)[each.nunique() // 2])
        return spoilt[spoilt["severity"] == middle]

    def _sentences(self, measure: str) -> list[str]:
        found = []
        for dataset in self._datasets:
            subject = f"{self.measures[measure].label}{self._on(dataset)}"
            tables = {name: self._rows(name, dataset) for name in ("summary", "by_size", "trials")}
            own = {name: rows[rows["measure"] == measure] for name, rows in tables.items()}
            found += self._of_severity(subject, self._lost(own["summary"], ["error"], measure))
            found += _of_size(subject, self._at_middle(self._lost(own["by_size"], ["error", "size"], measure)))
            found += self._of_equal_counts(subject, own["trials"])
        return found

    def _lost(self, rows: pd.DataFrame, keys: list[str], measure: str) -> pd.DataFrame:
        """With how much worse each score is than the GT's own."""
        change = rows["score"] - rows.groupby(keys)["score"].transform(lambda scores: scores.iloc[0])
        return rows.assign(lost=-change if self.measures[measure].higher_is_better else change)

    @staticmethod
    def _of_severity(subject: str, rows: pd.DataFrame) -> list[str]:
        by_error, scale = rows.groupby("error", sort=False)["lost"], rows["lost"].abs().max()
        if not np.isfinite(rows["score"].iloc[0]) or np.isnan(scale):
            return [f"{subject} has no finite score for a perfect prediction, so only its curves show its response."]
        moves = by_error.agg(lambda lost: lost.abs().max())
        # An unbounded measure's largest response would hide what it does under the others.
        noticeable = (_RECOVERY * moves).clip(_SAME, max(_BARELY * scale, _SAME))
        is_slight = moves < _BARELY * moves.median()
        recovers = (by_error.agg(lambda lost: (lost.cummax() - lost).max()) > noticeable) & ~is_slight
        kinds = {
            "does not respond at all to": moves <= _SAME,
            "barely responds (under 2% of its median response) to": (moves > _SAME) & is_slight,
            "at times improves with more": recovers,
        }
        clauses = [f"{words} {in_words(which.index[which])}" for words, which in kinds.items() if which.any()]
        steady = (
            f"gets worse with severity for {'each of the ' if len(moves) > 1 else 'the '}{plural(len(moves), 'error')}"
        )
        return [f"{subject} {'; it '.join(clauses) or steady}."]

    def _of_equal_counts(self, subject: str, rows: pd.DataFrame) -> list[str]:
        """From each object's own scores, as means can agree where no object's do."""
        pairs = []
        for _, own in rows[rows["wrong"] != ""].groupby("wrong", sort=False):
            scores = (
                own.pivot(index="object", columns="error", values="score").replace([np.inf, -np.inf], np.nan).dropna()
            )
            pairs += [scores[list(names)] for names in combinations(scores, 2) if len(scores)]
        if not pairs:
            return []
        differences = [(each.iloc[:, 0] - each.iloc[:, 1]).to_numpy().round(9) for each in pairs]
        if not any(each.any() for each in differences):
            return [f"At equal pixel counts, {subject} cannot tell the errors apart."]
        is_real = holm(np.array([sign_flip_p(each) for each in differences])) < LEVEL
        if all(len(pairs) * 2.0 ** (1 - len(each)) >= LEVEL for each in differences):  # The least that p can be.
            return [f"At equal pixel counts, {subject} scores the errors differently, on too few objects for a test."]
        if not is_real.any():
            return [f"At equal pixel counts, {subject} scores the errors differently, but favours none significantly."]
        widest = pairs[int(np.argmax(is_real * np.abs([each.mean() for each in differences])))].mean()
        first, second = (f"{error} ({number(score)})" for error, score in widest.items())
        return [f"At equal pixel counts, {subject} still tells errors apart, most of all {first} from {second}."]


def _of_size(subject: str, rows: pd.DataFrame) -> list[str]:
    """From errors that take the same share of every object, where a measure has no cause to mind the size."""
    lost = rows[rows["unit"] == "share of the object"].groupby("size")["lost"].mean()
    if not {"small", "large"} <= set(lost.index) or not lost.min() > _SAME or rows["n"].min() < FEWEST_FOR_INTERVAL:
        return []
    ratio = lost["large"] / lost["small"]
    if 1 / _BY_SIZE < ratio < _BY_SIZE:
        return [f"When the same share of an object is wrong, {subject} treats small and large objects much alike."]
    more, less = ("largest", "smallest") if ratio > 1 else ("smallest", "largest")
    return [
        f"When the same share of an object is wrong, {subject} changes {max(ratio, 1 / ratio):.1f} times as much on "
        f"the {more} third of the objects as on the {less}."
    ]


def _amount(severity: float, unit: str) -> str:
    if unit.startswith("share"):
        return f"{100 * severity:g}%"
    return f"{severity:g} {unit}" if unit in ("mm", "pixels", "voxels") else f"{severity:g}"
