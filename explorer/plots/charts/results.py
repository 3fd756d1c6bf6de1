"""Interactive charts of a result. `methods` is always the result's full list, so colours stay put."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from bokeh import models
from bokeh.plotting import figure

from explorer.plots.charts.curves import Curve, points_of
from explorer.plots.charts.look import chart, plain_text, tooltip
from explorer.plots.colours import AXIS, series_colour, series_dash


def curve_chart(table: pd.DataFrame, curve: Curve, methods: Sequence[str]) -> figure:
    x_range, y_range = curve.limits(table)
    plot = chart(curve.x_label, curve.y_label, height=300, x_range=x_range, y_range=y_range, **_ZOOMABLE)
    for x, y, label in curve.guides():
        plot.line(x, y, color=AXIS, alpha=0.3)
        plot.text([x[-1]], [y[-1]], [label], color=AXIS, anchor="top_right", text_font_size="9px", padding=2)
    lines = []
    for method, rows in points_of(table, curve).groupby("method", sort=False):
        index = methods.index(method)
        columns = {name: rows[name].to_numpy() for name in {"threshold", curve.x, curve.y}} | {
            "method": list(rows["method"])
        }
        line = plot.line(
            curve.x,
            curve.y,
            source=models.ColumnDataSource(columns),
            color=series_colour(index),
            line_dash=series_dash(index),
            line_width=2,
        )
        lines.append(line)
    values = {"threshold": "threshold", curve.x_label.lower(): curve.x, curve.y_label: curve.y}
    hover = _hover("@method", *(f"{label} @{name}{{0.000}}" for label, name in values.items()))
    hover.renderers = lines
    plot.add_tools(hover)
    return plot


_ZOOMABLE: dict[str, Any] = {"tools": "box_zoom,reset", "toolbar_location": "above"}


def _hover(title: str, *lines: str) -> models.HoverTool:
    return models.HoverTool(tooltips=tooltip(title, *lines), visible=False)


def _rows_chart(labels: Sequence[str], x_label: str) -> figure:
    """A chart with one labelled row each, from the top down."""
    plot = chart(plain_text(x_label), "", height=70 + 28 * len(labels), y_range=(len(labels) - 0.5, -0.5))
    plot.yaxis.ticker = plot.ygrid.ticker = models.FixedTicker(ticks=list(range(len(labels))))
    plot.yaxis.major_label_overrides = {row: plain_text(label[:60]) for row, label in enumerate(labels)}
    return plot


def interval_chart(
    labels: Sequence[str], table: pd.DataFrame, value: str, colours: Sequence[str], x_label: str, *, zero: bool = False
) -> figure:
    """A dot and its interval from `low` to `high` on each row."""
    plot = _rows_chart(labels, x_label)
    columns = {name: table[name].to_numpy(float) for name in (value, "low", "high")}
    source = models.ColumnDataSource(
        columns | {"row": np.arange(len(table)), "colour": list(colours), "label": list(labels)}
    )
    if zero:
        plot.line([0, 0], [-1, len(labels)], color=AXIS)
    plot.segment("low", "row", "high", "row", source=source, color="colour", line_width=2.5)
    hover = _hover("@label", f"@{value}{{0.0000}} (@low{{0.0000}} to @high{{0.0000}})")
    hover.renderers = [plot.scatter(value, "row", source=source, color="colour", size=9)]
    plot.add_tools(hover)
    return plot


def slope_chart(
    table: pd.DataFrame, rows: str, value: str, methods: Sequence[str], x_label: str, *, joined: bool = True
) -> figure:
    """Each method's value on each row, joined up: where lines cross, the ranking changes."""
    labels = list(dict.fromkeys(table[rows]))
    plot, dots = _rows_chart(labels, x_label), []
    for method, own in table.groupby("method", sort=False):
        columns = {
            "x": own[value].to_numpy(),
            "y": [labels.index(each) for each in own[rows]],
            "method": list(own["method"]),
        }
        source, index = models.ColumnDataSource(columns), methods.index(method)
        if joined:
            plot.line(source=source, color=series_colour(index), line_dash=series_dash(index), line_width=1.5)
        dots.append(plot.scatter(source=source, color=series_colour(index), size=8))
    hover = _hover("@method", "@x{0.0000}")
    hover.renderers = dots
    plot.add_tools(hover)
    return plot


def suitability_chart(table: pd.DataFrame) -> figure:
    """The ratio with each method left out, against its value with all (dashed) and against 1."""
    plot = _rows_chart([f"without {name}" for name in table["left_out"][1:]], "Spread between methods / between folds")
    plot.x_range.start = 0
    plot.hbar(y=np.arange(len(table) - 1), right=table["ratio"][1:].to_numpy(), height=0.6, color=series_colour(0))
    for value, dash in ((1, "solid"), (table["ratio"].iloc[0], "dashed")):
        plot.line([value, value], [-1, len(table)], color=AXIS, line_dash=dash, line_width=1.5)
    return plot


def scatter_chart(
    x: pd.Series,
    y: pd.Series,
    labels: tuple[str, str],
    colour: str,
    on_image: Callable[[str], None],
    *,
    diagonal: bool = False,
) -> figure:
    """A point for each image that both series have. Tapping one calls `on_image` with its name."""
    both = pd.concat([x, y], axis=1, keys=["x", "y"]).dropna()
    source = models.ColumnDataSource({"x": both["x"].to_numpy(), "y": both["y"].to_numpy(), "image": list(both.index)})
    plot = chart(*map(plain_text, labels), height=340, name="methods" if diagonal else "measures", **_ZOOMABLE)
    if diagonal:
        plot.add_layout(models.Slope(gradient=1, y_intercept=0, line_color=AXIS, line_dash="dashed"))
    crowded = len(both) > 2000
    plot.scatter(
        source=source,
        size=4 if crowded else 8,
        fill_color=colour,
        fill_alpha=0.25 if crowded else 0.65,
        line_color=None,
    )
    hover = _hover("@image", "@x{0.0000}, @y{0.0000}")
    hover.limit = 3
    plot.add_tools(hover, models.TapTool(visible=False))

    def tapped(_: str, __: list[int], indices: list[int]) -> None:
        if indices:
            source.selected.indices = []
            on_image(both.index[indices[0]])

    source.selected.on_change("indices", tapped)
    return plot
