"""One method's edge map: what is matched at a threshold, and the curve that the threshold moves along."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
import param
from bokeh import models

from explorer.app import ui
from explorer.app.audit.panels.board import Board, Picture, match_legend
from explorer.app.audit.subject import Subject
from explorer.app.components import Markup, PanelHeader
from explorer.data.notes import plural
from explorer.metrics.core.arrays import full_scale
from explorer.metrics.edges.pair import EdgePair
from explorer.plots import colours
from explorer.plots.charts.curves import curves_in
from explorer.plots.charts.results import curve_chart
from explorer.plots.layers import outlines as layers
from explorer.report import html
from explorer.report.table import show

_LISTED = 9
_COLUMNS = ("threshold", "precision", "recall", "f")


class Settings(param.Parameterized):
    rule = param.Selector(objects=["Best F", "Fixed"])
    threshold = param.Number(0.5, bounds=(0, 1), step=0.01)

    def fix(self, threshold: float) -> None:
        self.param.update(rule="Fixed", threshold=threshold)


class Curve:
    """Precision against recall over iso-F lines, with a dot at the threshold in view."""

    def __init__(self) -> None:
        self.line, self.dot = (
            models.ColumnDataSource({name: [] for name in _COLUMNS}, syncable=False) for _ in range(2)
        )
        blank = pd.DataFrame(columns=["method", *_COLUMNS])
        self.plot = curve_chart(blank, curves_in(blank)[0], [])
        self.plot.toolbar_location = None
        self.plot.tools = []
        drawn = self.plot.line("recall", "precision", source=self.line, color=colours.PRED, line_width=2)
        self.plot.scatter("recall", "precision", source=self.dot, size=10, color=colours.PRED, line_color=colours.AXIS)
        tips = [(name.capitalize(), f"@{name}{{0.000}}") for name in self.line.data]
        self.plot.add_tools(models.HoverTool(renderers=[drawn], tooltips=tips))


class Description(NamedTuple):
    """The GT's picture, a few words on each side, and how the sides are matched."""

    truth_codes: np.ndarray
    truth: str
    pred: str
    rule: str


class EdgePanels:
    truth_key, truth_photo, pixelwise = layers.AGREEMENT, 0.55, False
    truth_legend = html.ramp_legend(layers.AGREEMENT_STOPS, "one annotator", "all")

    figures: ClassVar = {
        "ground-truth": "truth",
        "edge-map": "prediction",
        "matches": "errors",
        "curve": "pr",
        "thresholds": "sweep",
    }

    def __init__(self, board: Board, settings: Settings, *, first: bool) -> None:
        self._board, self._settings, self._first = board, settings, first
        self._truth = Picture(board, "Ground truth", self.truth_key, "", photo=self.truth_photo)
        self._map = Picture(board, "Edge map", layers.STRENGTH, html.ramp_legend(colours.GREYS, "0", "1"), photo=0)
        self._matches = Picture(board, "Matches", layers.MATCHES, "", photo=0.25)
        self._curve, self._title = Curve(), PanelHeader("curve", "Precision and recall")
        self._table = Markup(on_key=lambda key: settings.fix(float(key)), css_classes=["thresholds"])
        curve = ui.box("card", self._title, ui.bokeh(self._curve.plot))
        header = PanelHeader("thresholds", "This image by threshold", "click a row to see its matches")
        self.rows = [
            ui.box("thirds", self._truth.card, self._map.card, self._matches.card),
            ui.box("thirds", curve, ui.box("card double", header, self._table)),
        ]
        self._shown_at: float | None = None

    def describe(self, subject: Subject, method: str) -> Description:
        pair: EdgePair = subject.read(method).pair
        options, truth = subject.protocol.conventions, layers.coded([pair.gt], pair.void)
        return Description(
            np.where(truth > 1, layers.scaled(pair.gt), truth),
            plural(len(pair.annotators), "annotator"),
            f"{method}, non-maxima suppressed" if options.nms else method,
            f"The map is cut at the threshold{', thinned' if options.thin else ''}, and matched one to one with "
            f"each annotator within {pair.reach:.2f} px. GT pixels are summed over annotators.",
        )

    def show(self, subject: Subject, method: str) -> None:
        self._pair = pair = subject.read(method).pair
        about = self.describe(subject, method)
        self._method, self._rule = method, about.rule
        self._truth.show(about.truth_codes, about.truth)
        self._truth.legend.show(
            html.join(self.truth_legend, None if pair.void is None else html.legend([layers.NODATA]))
        )
        self._map.show(layers.scaled(pair.pred / np.float32(full_scale(pair.pred))), about.pred)
        self._curve.line.data = self._sweep = subject.protocol._family.curves(subject.runs[method])
        self._title.label(method)
        self._shown_at = None
        self.show_matches()

    def figure_options(self, card: str) -> dict[str, Any]:
        return {"zoom": self._board.stage.zoom, "threshold": self._shown_at}

    def show_matches(self) -> None:
        settings, best = self._settings, int(self._sweep["f"].argmax())
        threshold = float(self._sweep["threshold"][best]) if settings.rule == "Best F" else settings.threshold
        if threshold == self._shown_at:
            return
        self._shown_at = threshold
        if self._first:
            settings.threshold = threshold
        match = self._pair.matched_at(threshold)
        self._matches.show(layers.match_codes(match, self._pair.void), f"at {threshold:.3g}, {self._method}")
        self._matches.legend.show(match_legend(match.totals, pixelwise=self.pixelwise))
        self._curve.dot.data = {
            name: [value] for name, value in zip(self._sweep, (threshold, *match.rates), strict=True)
        }
        self._show_table(best, threshold, match.rates)

    def _show_table(self, best: int, threshold: float, rates: tuple[float, ...]) -> None:
        cuts, *curves = self._sweep.values()
        near = {int(np.abs(cuts - aim).argmin()) for aim in np.arange(1, _LISTED + 1) / (_LISTED + 1)}
        points = {threshold: rates} | {float(cuts[at]): tuple(each[at] for each in curves) for at in {*near, best}}
        rows = []
        for cut, values in sorted(points.items()):
            label, is_best = f"{cut:.{2 if round(cut, 2) == cut else 3}f} ", cut == cuts[best]
            cells = (label, html.small("best") if is_best else None), *(show(float(value)) for value in values)
            rows.append(html.row(*cells, class_={"best": is_best}, key=cut))
        self._table.show(
            html.table(["Threshold", "Precision", "Recall", "F"], rows, "dense", chosen=threshold)
            + html.hint(self._rule, spaced=True)
        )
