"""Scores as a screen shows them, and sentences about them. Both read the same rounded numbers, so they agree."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from explorer.data.notes import in_words
from explorer.metrics.catalogue import get_measure
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.measure import score_pair
from explorer.report import html
from explorer.report.table import show

Scores = dict[str, float]
NONE, TIE = "None of them", "They tie"
_COUNTS = ("betti_error",)


def scored(pred: np.ndarray, gt: np.ndarray, names: Iterable[str], **options: Any) -> Scores:
    """At face value, with masks cut at 0.5."""
    return score_pair(MapPair.of(pred, gt), [get_measure(name, "map") for name in names], Conventions(**options))


def labels_of(names: Iterable[str]) -> list[str]:
    return [get_measure(name).label for name in names]


def quoted(titles: Iterable[str]) -> str:
    return in_words(f"“{title}”" for title in titles)


def clause(subjects: Sequence[str], one: str, several: str) -> str:
    """A sentence whose verb agrees with its subjects, or nothing if there are none."""
    return f"{in_words(subjects)} {one if len(subjects) == 1 else several}. " if subjects else ""


def value(score: float | str, decimals: int = 3, class_: str = "") -> html.Html:
    """A question mark stands in its place until the student has answered."""
    return html.span(show(score, decimals=decimals), class_=f"score value {class_}".strip())


class Comparison:
    """Some predictions' scores, by title. `labels` heads rows that are not in the catalogue, ending in their arrow."""

    def __init__(self, scores: Mapping[str, Scores], labels: Mapping[str, str] = {}) -> None:
        self.scores, self._labels = scores, labels
        self.names = list(next(iter(scores.values())))

    def shown(self, name: str) -> dict[str, float]:
        return {title: round(float(each[name]), 3) for title, each in self.scores.items()}

    def label(self, name: str) -> str:
        return self._labels[name].rstrip(" ↑↓") if name in self._labels else get_measure(name).label

    def spread(self, name: str) -> float:
        return round(float(np.ptp(list(self.shown(name).values()))), 3)

    def best(self, name: str) -> list[str]:
        """The titles that lead, or none if all tie."""
        return self._extreme(name, max if self._rises(name) else min)

    def worst(self, name: str) -> list[str]:
        return self._extreme(name, min if self._rises(name) else max)

    def noticing(self) -> list[str]:
        return [self.label(name) for name in self.names if self.spread(name)]

    def blind(self) -> list[str]:
        return [self.label(name) for name in self.names if not self.spread(name)]

    def preferences(self, *names: str) -> str:
        """Which measures prefer what."""
        return self._sentences(names, self.best, "prefers {}", "prefer {}")

    def last_places(self, *names: str) -> str:
        return self._sentences(names, self.worst, "puts {} last", "put {} last")

    def table(self, pictures: Mapping[str, str], *, ranked: bool = True, corner: object = None) -> html.Html:
        """A column for each picture and a row for each measure. A row that tells them apart marks its best.

        `corner` stands above the measures' names.
        """
        rows = []
        for name in self.names:
            best = self.best(name) if ranked else []
            decimals = 0 if name in _COUNTS else 3
            cells = (
                html.cell(value(each, decimals), class_={"wins": title in best})
                for title, each in self.shown(name).items()
            )
            same = ranked and not best
            remark = (" ", html.small("no difference", class_="score")) if same else None
            label = self._labels.get(name) or html.measure_label(get_measure(name))
            rows.append(html.row((label, remark), *cells, class_={"same": same}))
        head = [corner, *((pictures.get(title), title) for title in self.scores)]
        return html.table(head, rows, {"compared": True, "even": corner}) + surprises(*self.scores.values(), decimals=3)

    def _rises(self, name: str) -> bool:
        return "↓" not in self._labels[name] if name in self._labels else get_measure(name).higher_is_better

    def _extreme(self, name: str, pick: Callable[..., float]) -> list[str]:
        shown = self.shown(name)
        return [title for title in shown if shown[title] == pick(shown.values())] if self.spread(name) else []

    def _sentences(self, names: Sequence[str], pick: Callable[[str], list[str]], one: str, several: str) -> str:
        camps: dict[str, list[str]] = {}
        for name in names or self.names:
            camps.setdefault(quoted(pick(name)) if pick(name) else "", []).append(self.label(name))
        return "".join(
            clause(labels, one.format(titles), several.format(titles))
            if titles
            else clause(labels, "scores them alike", "score them alike")
            for titles, labels in camps.items()
        )


def tiles(scores: Scores, before: Scores | None = None, *, explain: bool = True) -> html.Html:
    """Scores, each with how far it has moved."""

    def moved(name: str) -> str:
        if before is None:
            return ""
        change = round(scores[name] - before[name], 4)
        return html.span(f"{change:+.4f}" if change else "unchanged", class_="score")

    items = ((html.measure_label(get_measure(name)), value(each, 4), moved(name)) for name, each in scores.items())
    return html.tiles(items) + (surprises(scores, decimals=4) if explain else "")


def surprises(*shown: Scores, decimals: int) -> html.Html:
    """Why a number on the screen is not what a newcomer expects."""
    remarks = []
    for scores in shown:
        if round(scores.get("e_measure", 0), decimals) > 1:
            remarks.append("E is above 1 because its authors' code sums n pixels and divides by n − 1.")
        if scores.get("auc", 0) > 0.99 and scores.get("dice") == 0:
            remarks.append("Dice is 0 because no object pixel reaches the cut of 0.5. AUC needs no cut.")
        if any(np.isnan(each) for each in scores.values()):
            remarks.append("A dash is a score that is undefined, as it would divide by a count of 0.")
    return html.span(" ".join(dict.fromkeys(remarks)), class_="hint surprise score") if remarks else html.Html()
