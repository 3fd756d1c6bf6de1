"""The Audit view for edge maps: what is matched at a threshold, and the curve that the threshold moves along."""

from functools import partial

import numpy as np
import pandas as pd
import panel as pn
import param
from bokeh import models

from explorer.app import ui
from explorer.app.audit.panels.board import Board, BoardView, Picture, match_legend
from explorer.app.audit.subject import Subject
from explorer.app.components import Markup
from explorer.app.workspace import Workspace
from explorer.data.notes import plural
from explorer.metrics.maps.pair import full_scale
from explorer.plots import colours
from explorer.plots.charts.curves import curves_in
from explorer.plots.charts.results import curve_chart
from explorer.plots.layers import outlines as layers
from explorer.report import html
from explorer.report.table import show

_LISTED = 9
_COLUMNS = ("threshold", "precision", "recall", "f")
_MATCHED = (
    "The map is cut at the threshold{thinned}, and matched one to one with each annotator within {reach:.2f} px. "
    "GT pixels are summed over annotators."
)
_PIXELWISE = "The map is cut at the threshold and compared pixel for pixel, without thinning or tolerance."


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


class EdgePanels:
    """`pixelwise` is for one boundary mask that is compared pixel for pixel."""

    def __init__(self, board: Board, settings: Settings, *, pixelwise: bool) -> None:
        self._board, self._settings, self._pixelwise = board, settings, pixelwise
        self._leads = not board.pictures
        if pixelwise:
            key, legend = layers.TRUE_EDGES, html.legend(layers.TRUE_EDGES.legend)
        else:
            key, legend = layers.AGREEMENT, html.ramp_legend(layers.AGREEMENT_STOPS, "one annotator", "all")
        self._legend = legend
        self._truth = Picture(board, "Ground truth", key, "", photo=0.8 if pixelwise else 0.55)
        self._map = Picture(board, "Edge map", layers.STRENGTH, html.ramp_legend(colours.GREYS, "0", "1"), photo=0)
        self._matches = Picture(board, "Matches", layers.MATCHES, "", photo=0.25)
        self._curve, self._title = Curve(), Markup()
        self._table = Markup(on_key=lambda key: settings.fix(float(key)), css_classes=["thresholds"])
        self.layout = board.arrange(
            [self._truth.card, self._map.card, self._matches.card],
            [ui.box("card", self._title, ui.bokeh(self._curve.plot)), ui.box("card double", self._table)],
        )
        settings.param.watch(lambda *_: self._threshold_moved(), ["rule", "threshold"])
        self._shown_at: float | None = None

    def show(self, subject: Subject, method: str) -> None:
        self._pair = pair = subject.read(method).pair
        self._method, options = method, subject.protocol.conventions
        self._board.show(subject)
        truth = layers.coded([pair.gt], pair.void)
        if self._pixelwise:
            about = "as given" if options.width == "given" else f"the outer {options.width} px of each parcel"
            self._rule = _PIXELWISE
        else:
            truth = np.where(truth > 1, layers.scaled(pair.gt), truth)
            about = plural(len(pair.annotators), "annotator")
            self._rule = _MATCHED.format(thinned=", thinned" * options.thin, reach=pair.reach)
        self._truth.show(truth, about)
        self._truth.legend.show(self._legend + html.legend([layers.NODATA]) * (pair.void is not None))
        suppressed = ", non-maxima suppressed" * getattr(options, "nms", False)
        self._map.show(layers.scaled(pair.pred / np.float32(full_scale(pair.pred))), method + suppressed)
        self._curve.line.data = self._sweep = subject.protocol._family.curves(subject.runs[method])
        self._title.show(html.heading("Precision and recall", method))
        self._shown_at = None
        self._show_matches()

    def _threshold_moved(self) -> None:
        if self.layout.visible:
            with ui.batched(self.layout):
                self._show_matches()

    def _show_matches(self) -> None:
        settings, best = self._settings, int(self._sweep["f"].argmax())
        threshold = float(self._sweep["threshold"][best]) if settings.rule == "Best F" else settings.threshold
        if threshold == self._shown_at:
            return
        self._shown_at = threshold
        if self._leads:
            settings.threshold = threshold
        match = self._pair.matched_at(threshold)
        self._matches.show(layers.match_codes(match, self._pair.void), f"at {threshold:.3g}, {self._method}")
        self._matches.legend.show(match_legend(match.totals, pixelwise=self._pixelwise))
        self._curve.dot.data = {
            name: [value] for name, value in zip(self._sweep, (threshold, *match.rates), strict=True)
        }
        self._show_table(best, threshold, match.rates)

    def _show_table(self, best: int, threshold: float, rates: tuple[float, ...]) -> None:
        cuts, *curves = self._sweep.values()
        near = {int(np.abs(cuts - aim).argmin()) for aim in np.arange(1, _LISTED + 1) / (_LISTED + 1)}
        points = {threshold: rates} | {float(cuts[at]): tuple(each[at] for each in curves) for at in {*near, best}}
        rows = [
            f'<tr {html.key(cut)} class="{"chosen" * (cut == threshold)}{" best" * bool(cut == cuts[best])}">'
            f"<td>{cut:.{2 if round(cut, 2) == cut else 3}f}{' <small>best</small>' * bool(cut == cuts[best])}</td>"
            + "".join(f'<td class="number">{show(float(value))}</td>' for value in values)
            + "</tr>"
            for cut, values in sorted(points.items())
        ]
        head = "".join(f'<th class="number">{name}</th>' for name in ("Precision", "Recall", "F"))
        self._table.show(
            html.heading("This image by threshold", "click a row to see its matches")
            + html.table(f"<th>Threshold</th>{head}", rows, "dense")
            + f'<p class="hint spaced">{self._rule}</p>'
        )


class View(BoardView):
    pixelwise = False

    def __init__(self, workspace: Workspace) -> None:
        settings = Settings()
        super().__init__(workspace, partial(EdgePanels, pixelwise=self.pixelwise), settings)
        slider = pn.widgets.FloatSlider(label="Threshold", start=0, end=1, step=0.01, css_classes=["grow"], **ui.WIDGET)
        # Only a release by the user fixes the threshold. Following the best one moves the handle too.
        slider.param.watch(
            lambda event: None if event.new == settings.threshold else settings.fix(round(event.new, 2)),
            "value_throttled",
        )
        settings.param.watch(lambda event: slider.param.update(value=event.new), "threshold")
        slider.value = settings.threshold
        self.controls = ui.box("joined wide", ui.segments(settings, "rule"), slider)
