"""One method's language-guided masks: which mask went with which target, and what each pair earned."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from explorer.app import ui
from explorer.app.audit.panels.match_list import Entry, match_table
from explorer.app.audit.panels.match_pictures import FIGURES, MatchPictures
from explorer.app.audit.panels.paired import Setting
from explorer.app.audit.subject import Subject
from explorer.app.components import Markup, PanelHeader
from explorer.metrics.referring.pair import ReferringPair
from explorer.plots.pictures.referring import LEGEND, shape_of, target_layers, tints_of
from explorer.report import html
from explorer.report.table import show


class TargetPanels:
    figures: ClassVar = FIGURES

    def __init__(self) -> None:
        self._pictures = MatchPictures("targets", LEGEND[:3], self._draw, self._tapped)
        self._title = PanelHeader("pairs", "Pairs", "click one to see it alone")
        self._table = Markup(on_key=self._choose, css_classes=["objects"])
        self._rule, self._chosen = Markup(), ""
        self.layout = ui.box("stack", self._pictures.layout, ui.box("card", self._title, self._table, self._rule))
        self.rows = [self.layout]

    def show(self, subject: Subject, method: str) -> None:
        self._pair: ReferringPair = subject.read(method).pair
        pair, options = self._pair, subject.protocol.conventions
        maps, targets = [*pair.maps, "–"], [*pair.targets, "–"]
        self._names = [(targets[column], maps[row]) for row, column in pair.evidence.pairs.tolist()]
        self._pictures.label(method, "Targets", *([each[side] for each in self._names] for side in (1, 0)))
        self._pictures.explain(LEGEND if pair.evidence.judging == "gate" else LEGEND[:3])
        unrated = "There are no ratings, so each pair counts by its IoU alone."
        rules = {
            "ungated": "" if options.matching == "order" else unrated,
            "gate": f"A pair counts only if its rating exceeds {options.top_rating / 2:g}.",
            "multiply": f"A pair counts by its IoU times its rating out of {options.top_rating:g}.",
        }
        how = "in order" if options.matching == "order" else "at the least cross-entropy plus Dice loss"
        self._rule.show(html.hint(f"Masks are paired with targets {how}. {rules[pair.evidence.judging]}"))
        self._pictures.stage.show(shape_of(pair), subject.photo)
        self._choose("")

    def place(self) -> list[Setting]:
        return [Setting(self._pictures.stage, "zoom")]

    def figure_options(self, card: str) -> dict[str, Any]:
        return {"zoom": self._pictures.stage.zoom, "target": int(self._chosen) if self._chosen else None}

    def _listed(self) -> Iterator[Entry]:
        pair, found, tints = self._pair, self._pair.evidence, tints_of(self._pair)
        for match, (row, column) in enumerate(found.pairs.tolist()):
            outcome = "Matched" if found.credit[match] else "Gated out"
            if min(row, column) < 0:
                outcome = "Surplus" if row >= 0 else "Missed" if column >= 0 else "Rightly empty"
            cells = [*self._names[match], f"{found.intersection[match]:,}", f"{found.union[match]:,}"]
            cells.append(show(found.iou[match]))
            if found.judging != "ungated":
                rating = f"{pair.ratings[row]:g}" if row in pair.ratings else "–"
                cells += [rating, show(found.iou[match] * found.credit[match])]
            yield Entry(str(match), str(tints[match]), outcome, cells)

    def _tapped(self, pred: int, gt: int) -> None:
        self._choose(str((gt or pred) - 1))

    def _choose(self, key: str) -> None:
        entries = list(self._listed())
        self._chosen = key if key != self._chosen and any(entry.key == key for entry in entries) else ""
        headings = ["Target", "Predicted mask", "Intersection", "Union", "IoU", "Rating", "Counts as"]
        table = match_table(headings[: len(entries[0].cells)], entries, self._chosen, total=len(entries), words=2)
        with ui.batched(self.layout):
            self._table.show(table)
            self._draw()

    def _draw(self) -> None:
        matches = [int(self._chosen)] if self._chosen else np.arange(len(self._names))
        self._pictures.draw(*target_layers(self._pair, matches, self._pictures.stage.window.strided))
