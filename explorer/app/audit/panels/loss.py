"""Loss maps as cards: where one method lost its points, and where it gained on another."""

from collections.abc import Sequence

import numpy as np
import param
from bokeh import models

from explorer.app import ui
from explorer.app.components import Markup, PanelHeader
from explorer.plots import colours, stage
from explorer.plots.layers import loss as scale
from explorer.report import html
from explorer.report.table import show

_PIXEL = """
const shade = at(anchor), loss = shade * Math.abs(shade) * about.data.top[0], [whole] = about.data.whole
const size = (value) => Math.abs(value) < 1e-3 ? Math.abs(value).toExponential(2) : Math.abs(value).toPrecision(3)
const [below, none, above] = about.data.words[0]
const share = whole ? `, ${+Math.abs(100 * loss / whole).toPrecision(2)}% of the loss` : ""
return loss ? `${loss > 0 ? above : below} ${size(loss)}${share}` : none
"""
_ESTIMATED = (
    "This measure has no formula for its loss. The sum is exact, and each region's share is a Shapley estimate."
)


class Region(param.Parameterized):
    """The box that the user has dragged. Every loss map on a stage sums the same one."""

    region = param.NumericTuple(None, length=4, doc="(top, bottom, left, right), half-open.")


class LossCard:
    """`outline` is a line to draw over the map, such as the GT's contour."""

    stops: Sequence[str] = (*scale.REGAINED, *scale.LOST)

    def __init__(
        self, on: stage.Stage, region: Region, name: str, outline: models.ColumnDataSource | None = None, *, first: bool
    ) -> None:
        self._stage, self._region = on, region
        self._values: np.ndarray | None = None
        self._source, self._rings, self._box = stage.image_source(), stage.line_source(), stage.line_source()
        self._about = models.ColumnDataSource({"top": [1], "whole": [0], "words": [[]]}, syncable=False)
        self.header, self._text = PanelHeader(name, "Loss map"), Markup(css_classes=[f"sum-{name}"])
        plot = on.panel(name if first else f"versus {name}", on_box=lambda box: region.param.update(region=box))
        # An odd number of colours, so that no loss is exactly the middle one.
        mapper = models.LinearColorMapper(colours.ramp(*self.stops, steps=255), low=-1, high=1, syncable=False)
        stage.add_hover(plot, stage.draw_image(plot, self._source, mapper), _PIXEL, about=self._about)
        if outline is not None:
            plot.line(source=outline, line_color=colours.GT, line_alpha=0.4)
        plot.scatter(source=self._rings, size=13, fill_color=None, line_color="white", line_width=1.3)
        plot.line(source=on.highlight, line_color=colours.HIGHLIGHT, line_width=1.5)
        plot.line(source=self._box, line_color="white", line_width=1.5, line_dash=[5, 3])
        self.layout = ui.box("card", self.header, ui.well(plot), self._text)

    def show(self, values: np.ndarray, top: float, measure: str, method: str, *, estimated: bool) -> None:
        self.header.label(method, title=f"{measure} loss")
        self._adopt(values, top, estimated=estimated, words=("regains", "no loss", "loses"), whole=values.sum())

    def refuse(self, measure: str, reason: str) -> None:
        self._values = None
        self.header.label("no map", title=measure)
        stage.clear(self._source, self._rings, self._box)
        self._text.show(html.hint(reason))

    def _adopt(self, values: np.ndarray, top: float, *, estimated: bool, words: Sequence[str], whole: float) -> None:
        self._values, self._top, self._estimated = values, top, estimated
        self._about.data = {"top": [top], "whole": [float(whole)], "words": [list(words)]}
        rows, columns = scale.heavy_pixels(values, top).T
        self._rings.data = {"x": columns + 0.5, "y": rows + 0.5}
        self.draw()
        self.show_sum()

    def draw(self) -> None:
        if self._values is not None:
            window = self._stage.window
            shown = self._values[window.worst_pixels(np.abs(self._values[window.crop]))]
            self._source.data = window.placed(scale.shades(shown, self._top))

    def show_sum(self) -> None:
        if self._values is None:
            return
        inside = None
        if self._region.region:
            top, bottom, left, right = (max(end, 0) for end in self._region.region)
            inside = float(self._values[top:bottom, left:right].sum())
            self._box.data = {"x": [left, right, right, left, left], "y": [top, top, bottom, bottom, top]}
        else:
            stage.clear(self._box)
        estimated = html.span("estimated", class_="badge", title=_ESTIMATED) if self._estimated else None
        sentence = self._sentence(float(self._values.sum()), inside)
        self._text.show(self._legend(self._values) + html.div(sentence, estimated, class_="legend sum"))

    def _legend(self, values: np.ndarray) -> html.Html:
        if not values.any():
            return html.div("No pixel loses anything.", class_="legend")
        top, rings = f"{self._top:.2g}", " ○ much more" if len(self._rings.data["x"]) else ""
        if self._estimated and values.min() < 0:
            return html.ramp_legend(self.stops, f"−{top}", f"{top} a pixel{rings}")
        return html.ramp_legend(scale.LOST, "0", f"{top} a pixel{rings}")

    def _sentence(self, whole: float, inside: float | None) -> html.Html:
        if inside is None:
            hint = None if self._estimated else html.span("drag a box to sum a region")
            return html.join(html.span("Lost ", html.b(show(whole))), hint)
        share = f", {inside / whole:z.0%} of {show(whole)}" if whole else ""
        return html.span("In the box ", html.b(show(inside)), share)


class LeadCard(LossCard):
    """The second method's loss less the first's, which sums to the first's lead."""

    stops = scale.LEAD

    def compare(self, values: np.ndarray, measure: str, methods: Sequence[str], *, estimated: bool) -> None:
        self._methods = first, second = methods
        self.header.label(f"{first} on {second}", title=f"Gain in {measure}")
        words = f"{second} gains", "no difference", f"{first} gains"
        self._adopt(values, scale.scale_top(values), estimated=estimated, words=words, whole=0)

    def _legend(self, values: np.ndarray) -> html.Html:
        sides = zip(self._methods, (scale.LEAD[3], scale.LEAD[1]), (values > 0, values < 0), strict=True)
        gains = (
            html.span(html.swatch(colour), html.span(method, title=method), html.b(f"+{show(abs(values[own].sum()))}"))
            for method, colour, own in sides
        )
        return html.div(gains, class_="legend gains")

    def _sentence(self, whole: float, inside: float | None) -> html.Html:
        def signed(value: float) -> str:
            return f"{value:+z.4f}".replace("-", "−")

        if inside is None:
            return html.span("Net gain ", html.b(signed(whole)))
        return html.span("In the box ", html.b(signed(inside)), f" of {signed(whole)}")
