"""The threshold slider, and all that follows it in the browser while it is dragged."""

from functools import partial

import numpy as np
import param
from bokeh import models
from bokeh.plotting import figure

from explorer._static import static
from explorer.app import ui
from explorer.app.components import Markup, PanelHeader
from explorer.metrics.maps.options import DEFAULTS, Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.plots import colours
from explorer.plots.charts.look import chart
from explorer.plots.layers import maps as map_layers
from explorer.plots.stage import indexed, set_palette
from explorer.report import html

_CURVES = {"f": "F", "dice": "Dice", "iou": "IoU", "e": "E"}
_RULES: dict[str, float | str] = {"0.5": 0.5, "Adaptive": "adaptive", "Best F": "best"}
_COLUMNS = ("threshold", "tp", "fp", "fn", *_CURVES, "precision", "recall", "fpr")
_COUNTS = {
    "tp": (colours.TP, "Found"),
    "fp": (colours.FP, "Predicted, but not in the GT"),
    "fn": (colours.FN, "Missed"),
}
# A template, which Python and the browser both fill: {name} stands for that column's value at the threshold.
_READOUT = html.div(
    (
        html.span(html.swatch(colour), f"{name.upper()} ", html.b(f"{{{name}}}"), title=meaning)
        for name, (colour, meaning) in _COUNTS.items()
    ),
    class_="legend",
) + html.div(
    (html.span(f"{label} ", html.b(f"{{{name}}}")) for name, label in _CURVES.items()),
    class_="legend",
    style="margin-top:4px",
)
_FOLLOW = """
const cuts = sweeps[0].data.threshold
let index = 0
for (let i = 1; i < cuts.length; i++)
  if (Math.abs(cuts[i] - slider.value) < Math.abs(cuts[index] - slider.value)) index = i
mapper.palette = Array.from({length: 2 * stride + 1}, (_, code) =>
  code == 2 * stride ? colours[4] : colours[2 * (code >= stride) + (code % stride > index)])
marker.indices = [index]
rule.location = cuts[index]
sweeps.forEach(({data}, side) => {
  const text = (name) => ["tp", "fp", "fn"].includes(name)
    ? data[name][index].toLocaleString("en") : data[name][index].toFixed(3)
  if (!isNaN(data.tp[0])) readouts[side].text = template.replace(/{(\\w+)}/g, (_, name) => text(name))
})
"""


class ThresholdControl(param.Parameterized):
    """The slider stops at k/255, and exactly at the buttons' values, so the picture always matches its counts."""

    threshold = param.String(regex=r"^(|adaptive|best|mean\+sd|0(\.\d+)?|1(\.0+)?)$", doc="Empty is the protocol's.")

    def __init__(self) -> None:
        super().__init__()
        self._options = DEFAULTS
        self._marks: dict[str, float] = {}
        self.thresholds = np.zeros(1)
        self.mapper = indexed(map_layers.outcome_palette(0))
        self._sweeps = [models.ColumnDataSource({name: [] for name in _COLUMNS}, syncable=False) for _ in range(2)]
        look = {"margin": 0, "min_height": 40, "sizing_mode": "stretch_width", "stylesheets": [static("markup.css")]}
        self.readouts = [models.Div(**look, syncable=False, disable_math=True) for _ in self._sweeps]
        self._marker = models.IndexFilter([], syncable=False)
        self._line = models.Span(dimension="height", location=0.5, line_color=colours.AXIS, syncable=False)
        self._slider = slider = models.Slider(
            name="threshold",
            title="Threshold",
            start=0,
            end=1,
            step=1 / 255,
            value=0.5,
            format="0.000",
            margin=0,
            sizing_mode="stretch_width",
            css_classes=["threshold"],
            stylesheets=[static("widgets.css")],
        )
        shown = {"slider": slider, "mapper": self.mapper, "marker": self._marker, "rule": self._line}
        fixed = {
            "stride": map_layers.STRIDE,
            "colours": [colours.TN, colours.FP, colours.FN, colours.TP, colours.IGNORED],
        }
        arguments = shown | fixed | {"sweeps": self._sweeps, "readouts": self.readouts, "template": _READOUT}
        slider.js_on_change("value", models.CustomJS(args=arguments, code=_FOLLOW))
        slider.on_change("value_throttled", lambda _, __, value: self._choose(float(value)))
        self._buttons = buttons = [
            ui.button(label, partial(self._choose, rule), css_classes=["small"]) for label, rule in _RULES.items()
        ]
        self._whose = Markup()
        series = html.legend(((colours.series_colour(i), name) for i, name in enumerate(_CURVES.values())), stroke=True)
        precision = self._trace("recall", "precision", "Recall", "Precision")
        roc = self._trace("fpr", "recall", "False-positive rate", "Recall")
        self._header = PanelHeader("sweep", "Threshold sweep")
        self.sweep = ui.box(
            "card",
            self._header,
            series,
            ui.box("plot", ui.bokeh(self._sweep_chart())),
            ui.docked(ui.bokeh(slider), ui.box("joined", *buttons)),
        )
        follow = "the dot follows the threshold"
        self.curves = ui.box(
            "halves",
            ui.box("card", PanelHeader("precision", "Precision and recall", follow), ui.bokeh(precision), self._whose),
            ui.box("card", PanelHeader("roc", "ROC", follow), ui.bokeh(roc)),
        )

    @property
    def _rule(self) -> float | str:
        rule = self.threshold or self._options.threshold
        return float(rule) if self.threshold[:1].isdigit() else rule

    @property
    def _value(self) -> float:
        return self._marks[self._rule] if isinstance(self._rule, str) else self._rule

    @property
    def has_stop(self) -> bool:
        """An address gives the slider's stops to four decimals, but may name any other threshold too."""
        return bool(self._marks) and abs(self.cut - self._value) < 1e-4

    @property
    def index(self) -> int:
        return int(np.abs(self.thresholds - self._value).argmin())

    @property
    def cut(self) -> float:
        return float(self.thresholds[self.index])

    def follow(self, options: Conventions) -> None:
        self._options, self.threshold = options, ""

    def show(self, pairs: dict[str, MapPair]) -> None:
        """A rule such as "adaptive" carries over to the next map, and is the first method's."""
        first, options = next(iter(pairs.values())), self._options
        self._marks = self._marks_of(first)
        self.thresholds = np.unique([*DEFAULTS.sweep, 0.5, min(first.cut(options.threshold), 1), *self._marks.values()])
        if not self.has_stop:
            self.thresholds = np.unique([*self.thresholds, self._value])
        columns = [map_layers.sweep_columns(pair, self.thresholds, options) for pair in pairs.values()]
        unused = np.full(map_layers.STRIDE, np.nan)  # Long enough for the marker, whatever the thresholds.
        for side, source in enumerate(self._sweeps):
            if side < len(columns):
                source.data = {name: columns[side][name] for name in _COLUMNS}
            elif len(source.data["tp"]) != len(unused):
                source.data = dict.fromkeys(_COLUMNS, unused)
        self._header.label("".join(f"dashed: {method}" for method in list(pairs)[1:]))
        styles = zip(pairs, ("solid", "dashed"), strict=False)
        self._whose.show(
            html.hint("; ".join(f"{method}: {style}" for method, style in styles) if len(pairs) > 1 else "")
        )
        self.paint()

    def cut_of(self, pair: MapPair) -> float:
        """Where the threshold would stand on another map."""
        return self._marks_of(pair)[self._rule] if isinstance(self._rule, str) else self.cut

    def _marks_of(self, pair: MapPair) -> dict[str, float]:
        options = self._options
        best = options.sweep[np.nan_to_num(map_layers.sweep_columns(pair, options.sweep, options)["f"]).argmax()]
        return {"adaptive": pair.cut("adaptive"), "mean+sd": min(pair.cut("mean+sd"), 1), "best": best}

    def _choose(self, rule: float | str) -> None:
        text = rule if isinstance(rule, str) else f"{round(rule, 4):g}"
        self.threshold = "" if rule == self._options.threshold else text

    def paint(self) -> None:
        index = self.index
        self._slider.value = self._line.location = self.cut
        set_palette(self.mapper, map_layers.outcome_palette(index))
        self._marker.indices = [index]
        for button, rule in zip(self._buttons, _RULES.values(), strict=True):
            button.css_classes = ["small", "pressed"] if rule == self._rule else ["small"]
        for source, readout in zip(self._sweeps, self.readouts, strict=True):
            if not np.isnan(source.data["tp"][0]):
                row = {
                    name: format(source.data[name][index], ",.0f" if name in _COUNTS else ".3f") for name in _COLUMNS
                }
                readout.text = _READOUT.format(**row)

    def _draw(self, plot: figure, x: str, y: str, colour: str) -> None:
        for source, dash, fill in zip(self._sweeps, ("solid", "dashed"), (1, 0), strict=True):
            plot.line(x, y, source=source, line_color=colour, line_width=2, line_dash=dash)
            view = models.CDSView(filter=self._marker)
            plot.scatter(x, y, source=source, view=view, size=8, color=colour, fill_alpha=fill)

    def _sweep_chart(self) -> figure:
        plot = chart("", "", x_range=(-0.02, 1.02), y_range=(-0.02, 1.04), name="sweep", min_border=4)
        plot.min_border_left = 30  # The slider below is laid out to match.
        plot.add_layout(self._line)
        for index, name in enumerate(_CURVES):
            self._draw(plot, "threshold", name, colours.series_colour(index))
        return plot

    def _trace(self, x: str, y: str, x_label: str, y_label: str) -> figure:
        plot = chart(x_label, y_label, x_range=(-0.02, 1.02), y_range=(-0.02, 1.04))
        self._draw(plot, x, y, colours.series_colour(0))
        return plot
