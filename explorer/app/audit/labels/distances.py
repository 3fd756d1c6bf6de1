"""One class's surface distances: their histogram, where each HD95 falls, and NSD under a slider."""

import math

import numpy as np
import param
from bokeh import models

from explorer.app import ui
from explorer.app.components import Markup, PanelHeader
from explorer.metrics.labels.options import LabelConventions
from explorer.metrics.labels.pair import LabelPair
from explorer.plots import colours
from explorer.plots.charts.look import chart
from explorer.plots.layers.classes import HD95, ClassDistances
from explorer.report import html


class Distances(param.Parameterized):
    tolerance = param.Number(2.0, softbounds=(0, 10), step=0.1)

    def __init__(self) -> None:
        super().__init__()
        self._found: ClassDistances | None = None
        self._title = PanelHeader("distances", "Surface distances")
        self._legend, self._nsd = Markup(), Markup(sizing_mode=None, css_classes=["nsd"])
        self._bars = models.ColumnDataSource({name: [] for name in ("left", "middle", "right", "pred", "gt")})
        self._plot = plot = chart("", "Surface points", height=210, y_axis_type="log")
        plot.update(x_range=models.Range1d(0, 1), y_range=models.Range1d(0.7, 10))
        plot.yaxis.formatter = models.NumeralTickFormatter(format="0a")
        plot.quad("left", "middle", "pred", 0.7, source=self._bars, fill_color=colours.PRED, line_color=None)
        plot.quad("middle", "right", "gt", 0.7, source=self._bars, fill_color=colours.FN, line_color=None)
        self._within = models.BoxAnnotation(left=0, right=2, fill_color=colours.AXIS, fill_alpha=0.18, level="underlay")
        dashes = zip(HD95.items(), ("solid", "dashed", "dotted"), strict=True)
        self._marks = {
            name: models.Span(dimension="height", line_color=colour, line_width=2, line_dash=dash)
            for (name, (colour, _)), dash in dashes
        }
        for mark in (self._within, *self._marks.values()):
            plot.add_layout(mark)
        self._slider = ui.slider(self, "tolerance", "Tolerance")
        self._body = ui.box("stack", ui.bokeh(plot), ui.box("joined", self._slider, self._nsd))
        self.layout = ui.box("card", self._title, self._body, self._legend)

    @property
    def usual(self) -> float:
        """The protocol's tolerance for the class in view."""
        return self._found.tolerance if self._found else self.tolerance

    def show(self, pair: LabelPair, name: str, title: str, options: LabelConventions) -> None:
        self._title.label(title)
        self._found = found = ClassDistances.of(pair, name, options)
        self._body.visible = found is not None
        if found is None:
            self._legend.show(
                html.hint("One side lacks this class, so there are no distances: the empty rule scores it.")
            )
            return
        self.tolerance = found.tolerance
        self._draw_bars(found)
        end = float(math.ceil(max(found.reach, 2 * found.tolerance)))
        self._slider.param.update(end=end, label=f"Tolerance, {found.unit}")
        marks = []
        for convention, (colour, library) in HD95.items():
            value = found.hd95(convention)
            self._marks[convention].location = value
            source = f"{library}, in use" if convention == options.hd95 else library
            marks.append((colour, f"HD95 {value:.2f} {convention} ({source})"))
        sides = (colours.PRED, "From the prediction"), (colours.FN, "From the GT"), (colours.GRID, "Within tolerance")
        self._legend.show(html.legend(sides) + html.legend(marks, stroke=True))
        self._follow()

    def _draw_bars(self, found: ClassDistances) -> None:
        edges, pred, gt = found.histogram()
        sides = {
            name: edges[:-1] + share * edges[1] for name, share in (("left", 0), ("middle", 0.44), ("right", 0.88))
        }
        self._bars.data = sides | {"pred": pred.clip(0.7), "gt": gt.clip(0.7)}
        self._plot.x_range.end, self._plot.y_range.end = edges[-1], 1.5 * max(int(pred.max()), int(gt.max()), 7)
        self._plot.xaxis.axis_label = f"Distance to the other surface, {found.unit}"

    @param.depends("tolerance", watch=True)
    def _follow(self) -> None:
        if self._found is not None:
            with ui.batched(self.layout):
                self._within.right = self.tolerance
                self._nsd.show(html.p("NSD ", html.b(f"{self._found.scored.nsd(self.tolerance):.4f}"), class_="lead"))

    def legend(self) -> str:
        found = self._found
        return html.ramp_legend(colours.DISTANCE, "0", f"{found.reach:.1f} {found.unit} apart") if found else ""

    def points(self) -> tuple[np.ndarray, np.ndarray]:
        return self._found.points() if self._found else (np.empty((0, 3), int), np.empty(0))
