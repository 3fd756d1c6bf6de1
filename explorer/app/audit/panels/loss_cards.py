"""Loss maps as cards: where one method lost its points, and where it gained on another."""

from collections.abc import Callable, Sequence

import numpy as np
import panel as pn
from bokeh import models

from explorer.app import ui
from explorer.app.audit.panels.losses import Losses
from explorer.app.components import Markup, PanelHeader
from explorer.metrics.measure import Measure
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
ESTIMATED = html.span(
    "estimated",
    class_="badge",
    title="This measure's loss has no closed form. The sum is exact, and each region's share is a Shapley estimate.",
)


def signed(value: float) -> str:
    return f"{value:+z.4f}".replace("-", "−")


def share_of(part: float, whole: float) -> html.Html:
    return html.join(html.b(show(part)), f", {part / whole:z.0%} of {show(whole)}" if whole else "")


class LossCard:
    """`outline` is a line to draw over the map, such as the GT's contour."""

    noun = "Loss"
    stops: Sequence[str] = (*scale.REGAINED, *scale.LOST)

    def __init__(
        self, on: stage.Stage, losses: Losses, name: str, outline: models.ColumnDataSource, *, first: bool
    ) -> None:
        self._stage, self._losses = on, losses
        self._values: np.ndarray | None = None
        self._source, self._rings, self._box = stage.image_source(), stage.line_source(), stage.line_source()
        self._about = models.ColumnDataSource({"top": [1], "whole": [0], "words": [[]]}, syncable=False)
        self.header, self._text = PanelHeader(name, "Loss map"), Markup(css_classes=[f"sum-{name}"])
        plot = on.panel(name if first else f"versus {name}", on_box=lambda box: losses.param.update(region=box))
        # An odd number of colours, so that no loss is exactly the middle one.
        mapper = models.LinearColorMapper(colours.ramp(*self.stops, steps=255), low=-1, high=1, syncable=False)
        stage.add_hover(plot, stage.draw_image(plot, self._source, mapper), _PIXEL, about=self._about)
        plot.line(source=outline, line_color=colours.GT, line_alpha=0.4)
        plot.scatter(source=self._rings, size=13, fill_color=None, line_color="white", line_width=1.3)
        plot.line(source=on.highlight, line_color=colours.HIGHLIGHT, line_width=1.5)
        plot.line(source=self._box, line_color="white", line_width=1.5, line_dash=[5, 3])
        self.layout = ui.box("card", self.header, ui.well(plot), self._text)

    def show(self, values: np.ndarray, top: float, measure: str, method: str, *, estimated: bool) -> None:
        self.header.label(method, title=f"{self.noun} in {measure}")
        self._adopt(values, top, estimated=estimated, words=("regains", "no loss", "loses"), whole=values.sum())

    def refuse(self, measure: str, reason: str) -> None:
        self._values = None
        self.header.label("no map", title=f"{self.noun} in {measure}")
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
            shown = self._values[window.worst_pixels(self._values[window.crop])]
            self._source.data = window.placed(scale.shades(shown, self._top))

    def show_sum(self) -> None:
        if self._values is None:
            return
        inside = None
        if self._losses.region:
            top, bottom, left, right = (max(end, 0) for end in self._losses.region)
            inside = float(self._values[top:bottom, left:right].sum())
            self._box.data = {"x": [left, right, right, left, left], "y": [top, top, bottom, bottom, top]}
        else:
            stage.clear(self._box)
        estimated = ESTIMATED if self._estimated else None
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
        return html.span("In the box ", share_of(inside, whole))


class LeadCard(LossCard):
    """The second method's loss less the first's, which sums to the first's lead."""

    noun, stops = "Gain", scale.LEAD

    def compare(self, values: np.ndarray, measure: str, methods: Sequence[str], *, estimated: bool) -> None:
        self._methods = first, second = methods
        self.header.label(first, title=f"{self.noun} in {measure}")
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
        if inside is None:
            return html.span("Net gain ", html.b(signed(whole)))
        return html.span("In the box ", html.b(signed(inside)), f" of {signed(whole)}")


class LossCards:
    """One method's `cards`, one for each measure. The second method also has `lead`.

    The second measure's card takes the place of `displaced`, so that the row stays whole.
    """

    def __init__(
        self, on: stage.Stage, losses: Losses, outline: models.ColumnDataSource, displaced: pn.Column, *, first: bool
    ) -> None:
        self._losses, self._displaced = losses, displaced
        self.cards = [LossCard(on, losses, name, outline, first=first) for name in ("loss", "loss-beside")]
        self.lead = None if first else LeadCard(on, losses, "lead", outline, first=True)
        close = html.action("close", "Show one measure only", key="close")
        self.cards[1].header.set_action("close", close, lambda _: losses.param.update(beside=""))

    def show(self, method: str, title: Callable[[Measure], str] = lambda measure: measure.label) -> None:
        shown = self._losses.shown
        self.cards[1].layout.visible, self._displaced.visible = len(shown) > 1, len(shown) == 1
        for card, (measure, losses, refusals, top) in zip(self.cards, shown, strict=False):
            if method in refusals:
                card.refuse(title(measure), refusals[method])
            else:
                card.show(losses[method].values, top, title(measure), method, estimated=losses[method].estimated)
        if self.lead:
            measure, losses, refusals, _ = shown[0]
            if refusals:
                self.lead.refuse(title(measure), next(iter(refusals.values())))
            else:
                own, other = losses.values()
                self.lead.compare(other.values - own.values, title(measure), list(losses), estimated=own.estimated)

    def draw(self) -> None:
        for card in self._in_view():
            card.draw()

    def show_sums(self) -> None:
        for card in self._in_view():
            card.show_sum()

    def _in_view(self) -> list[LossCard]:
        return [card for card in (*self.cards, self.lead) if card and card.layout.visible]
