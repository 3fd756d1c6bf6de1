"""One test's tab: its verdict, its counterexamples, and how the verdict moves with a setting."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from explorer.app import ui
from explorer.app.meta import results
from explorer.app.meta.counterexamples import audited, gallery
from explorer.app.meta.pictures import Anchor, explained, markup
from explorer.app.task import Task
from explorer.app.workspace import Workspace
from explorer.data.notes import plural
from explorer.errors import ExplorerError
from explorer.plots.colours import series_colour
from explorer.report import html
from explorer.report.sections import caution_notes
from explorer.report.table import Table
from explorer.studies.meta.recipes import recipe
from explorer.studies.meta.result import NO_SIZE, MetaStudy

_PAGE = 6
_PARAMETERS = {
    "width": ("size", "The Gaussian’s σ, as a share of each side"),
    "radius": ("size", "The disc’s radius, as a share of the shorter side"),
    "good_fraction": ("good_fraction", "The share of maps that count as good"),
    "good_score": ("good_score", "The score that makes a map good"),
}


class TrialTab:
    """It keeps its place and its sensitivity plot while other tabs are in view."""

    def __init__(
        self, study: MetaStudy, dataset: str, test: str, workspace: Workspace, choose: Callable[[str], None]
    ) -> None:
        self._study, self._dataset, self._test, self._workspace = study, dataset, test, workspace
        self._measure, self._first, self._rows = "", 0, pd.DataFrame()
        self._drawing, self._varying = Task(self._draw), Task(self._vary)
        self._table, self._heading = markup(on_key=choose), markup()
        self._gallery = markup(on_key=self._pressed)
        self._chart, self._sensitivity = ui.box(""), ui.box("stack")
        self._top, self._start = Anchor(), Anchor()
        aside = "with 95% intervals; click a row for its counterexamples"
        cautions = caution_notes(results.rows_of(study, dataset, test)["caution"])
        measures = ui.card("The measures", aside, ui.box("stack", self._table, self._chart), cautions, kind="double")
        pairs = markup(results.pairs_table(study, dataset, test))
        self._pairs = ui.card("Is the lead real?", "paired exact tests, corrected for the number of pairs", pairs)
        self._pairs.visible = len(study.measures) > 1
        done = recipe(test, study.settings, study.protocol)
        done += " A volume is drawn as its axial projection." if study.protocol._family.scores_label_maps else ""
        self._list = ui.box(
            "stack",
            ui.box("thirds", explained(test, html.hint(done)), measures),
            self._pairs,
            self._drawing.layout,
            ui.box("card", self._start.layout, self._heading, self._gallery),
            self._varying.layout,
            self._sensitivity,
            html.signature(study.signature),
        )
        self._audit = ui.box("stack", visible=False)
        self.layout = ui.box("stack", self._top.layout, self._list, self._audit)

    def show(self, measure: str) -> None:
        """Without a measure, the first that has counterexamples."""
        rows = results.rows_of(self._study, self._dataset, self._test)
        if measure not in self._study.measures:
            measure = rows["measure"][(rows["failures"] > 0).idxmax()]
        if measure != self._measure:
            self._measure, self._first = measure, 0
            self._table.show(results.counts_table(self._study, self._dataset, self._test, measure))
            self._back()
            self._draw()

    def drop(self) -> None:
        self._drawing.drop()
        self._varying.drop()

    def _draw(self) -> None:
        study, measure, first, fresh = self._study, self._measure, self._first, not self._chart.objects

        def work(workers: Any) -> tuple:
            rows = study.counterexamples(self._test, measure, None, dataset=self._dataset)
            chart = results.chart(study, self._dataset, self._test) if fresh else None
            return rows, gallery(study, rows[first : first + _PAGE], workers), chart

        self._drawing.start("Drawing the counterexamples", work, lambda done: self._drawn(*done))

    def _drawn(self, rows: pd.DataFrame, figures: html.Html, chart: Any) -> None:
        self._rows, first, label = rows, self._first, self._study.measures[self._measure].label
        aside = f"{plural(len(rows), 'image')}, worst first; click one to audit it" if len(rows) else ""
        self._heading.show(html.heading(f"Counterexamples for {label}", aside))
        last = min(first + _PAGE, len(rows))
        place = html.pager(
            f"{first + 1:,}–{last:,} of {len(rows):,}",
            f"from {first - _PAGE}" if first > 0 else None,
            f"from {last}" if last < len(rows) else None,
        )
        nothing = html.empty(f"{label} failed no trial", "Choose another measure above to see where it goes wrong.")
        self._gallery.show(figures + place if len(rows) else nothing)
        if chart is not None:
            self._chart.objects = [chart]
            if self._test == "mm2" and not self._study.settings.has_size:
                self._sensitivity.append(markup(html.hint(NO_SIZE + " Choose the Gaussian or the disc for that.")))
            elif self._test in ("mm2", "mm3") and self._has_lost_its_files():
                text = "Trying other settings needs the scored files, which are no longer where they were."
                self._sensitivity.append(markup(html.hint(text)))
            elif self._test in ("mm2", "mm3"):
                self._vary()

    def _pressed(self, key: str) -> None:
        action, _, number = key.partition(" ")
        if action == "from":
            self._first = int(number)
            self._start.reveal()
            self._draw()
            return
        try:
            self._audit.objects = audited(self._study, self._rows.loc[int(number)], self._workspace, self._back)
        except ExplorerError as error:
            self._workspace.problem = str(error)
            return
        self._list.visible, self._audit.visible = False, True
        self._top.reveal()

    def _back(self) -> None:
        self._audit.param.update(objects=[], visible=False)
        self._list.visible = True

    def _has_lost_its_files(self) -> bool:
        gt = self._study.datasets[self._dataset].cases[0].gt
        return isinstance(gt, Path) and not gt.exists()

    def _vary(self) -> None:
        self._varying.start("Trying other settings", self._sensitivity_card, self._sensitivity.append)

    def _sensitivity_card(self, workers: Any) -> Any:
        from explorer.plots.charts.studies import sensitivity_chart

        study, labels = self._study, results.labels_of(self._study)
        table = study.sensitivity(self._test, dataset=self._dataset, progress=workers.progress, cancel=workers.cancel)
        option, axis = _PARAMETERS[table["parameter"].iloc[0]]
        used = getattr(study.settings, option)
        chart = sensitivity_chart(table, labels, (axis, results.axis_of(self._test)), used)
        legend = html.legend(((series_colour(i), label) for i, label in enumerate(labels.values())), stroke=True)
        values = Table(table)
        button = results.download(self._workspace, "Values, CSV", f"{self._test}_sensitivity.csv", lambda: values)
        return ui.card(
            "Does the verdict depend on the setting?",
            f"bands are 95% intervals; the dashed line is at {used:g}",
            ui.bokeh(chart),
            ui.box("row", markup(legend, css_classes=["grow"]), button),
            caution_notes(table["caution"]),
        )
