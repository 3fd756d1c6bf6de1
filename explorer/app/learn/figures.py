"""The pictures, tables and charts that lessons share."""

import base64
import io
from collections.abc import Mapping, Sequence

import numpy as np
from bokeh import models
from PIL import Image

from explorer.app import ui
from explorer.app.components import Markup
from explorer.app.learn.scene import Scores, large
from explorer.metrics.catalogue import get_measure
from explorer.plots import colours
from explorer.plots.charts.look import chart
from explorer.plots.pictures.thumbnails import OUTCOME_LEGEND, grey
from explorer.report import html
from explorer.report.table import show

OUTCOMES = html.legend(OUTCOME_LEGEND)
_CORNERS = colours.rgb_table((colours.TN, colours.FP, colours.FN, colours.TP)).astype(float)
_RAMPS = np.rint(np.linspace(_CORNERS[::2], _CORNERS[1::2], 256, axis=1)).astype(np.uint8)


def outcomes(pred: np.ndarray, gt: np.ndarray) -> np.ndarray:
    """Found, false and missed pixels, blended where the map is grey."""
    return _RAMPS[gt.astype(np.uint8), grey(pred)]


def source(pixels: np.ndarray) -> str:
    buffer = io.BytesIO()
    Image.fromarray(pixels if pixels.dtype == np.uint8 else grey(pixels)).save(buffer, "PNG", compress_level=1)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def plate(pixels: np.ndarray, drawn: str = "") -> html.Html:
    """A picture, under any SVG marks given in its own pixels."""
    rows, columns = pixels.shape[:2]
    marks = html.tag("svg", drawn, viewBox=f"0 0 {columns} {rows}") if drawn else None
    return html.div(html.img(alt="", class_={"blocky": rows < 250}, src=source(pixels)), marks, class_="plate")


def compared(
    pictures: Mapping[str, str], scores: Sequence[Scores], labels: Mapping[str, str] = {}, *, ranked: bool = True
) -> html.Html:
    """A column for each picture and a row for each measure. A row that tells them apart marks its best.

    `labels` heads rows that are not in the catalogue, ending in their arrow.
    """
    head = ["", *((picture, title) for title, picture in pictures.items())]
    rows = []
    for name in scores[0]:
        label = labels.get(name) or html.measure_label(get_measure(name))
        values = [round(float(each[name]), 3) for each in scores]
        best = (min if "↓" in label else max)(values) if ranked else None
        same = len(set(values)) == 1 and ranked
        cells = (html.cell(show(value, decimals=3), class_={"wins": value == best and not same}) for value in values)
        remark = (" ", html.small("no difference")) if same else None
        rows.append(html.row((label, remark), *cells, class_={"same": same}))
    return html.table(head, rows, "compared")


def tiles(scores: Scores, before: Scores | None = None) -> html.Html:
    """Scores, each with how far it has moved."""

    def moved(name: str) -> str:
        change = scores[name] - before[name] if before else np.nan
        return "" if np.isnan(change) else f"{change:+.4f}" if abs(change) >= 5e-5 else "unchanged"

    return html.tiles(
        (html.measure_label(get_measure(name)), show(value), moved(name)) for name, value in scores.items()
    )


class Lines:
    """A chart of some named lines, with a cursor at the slider's value."""

    def __init__(self, labels: Sequence[str], x_label: str, y_label: str, *, height: int = 300) -> None:
        self.plot = plot = chart(x_label, y_label, height=height, name="lines")
        for axis in plot.axis:
            axis.update(major_label_text_font_size="14px", axis_label_text_font_size="14px")
        plot.x_range.range_padding = 0.01
        self._source = models.ColumnDataSource({name: [] for name in ("x", *map(str, range(len(labels))))})
        for index in range(len(labels)):
            plot.line("x", str(index), source=self._source, color=colours.series_colour(index), line_width=3)
        self.dots = models.ColumnDataSource({"x": [], "y": [], "label": []})
        plot.scatter(source=self.dots, size=10, color=colours.AXIS)
        plot.text(
            text="label", source=self.dots, color=colours.AXIS, anchor="top_center", y_offset=8, text_font_size="14px"
        )
        self.cursor = models.Span(dimension="height", line_color=colours.AXIS, line_width=2, line_dash="dashed")
        plot.add_layout(self.cursor)
        legend = html.legend(((colours.series_colour(index), label) for index, label in enumerate(labels)), stroke=True)
        self.layout = ui.box("stack", ui.bokeh(plot), Markup(large(legend) if len(labels) > 1 else ""))

    def show(self, x: np.ndarray, lines: Sequence[Sequence[float] | np.ndarray], cursor: float) -> None:
        self._source.data = {"x": x, **{str(index): np.asarray(line) for index, line in enumerate(lines)}}
        self.cursor.location = cursor
