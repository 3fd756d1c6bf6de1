"""Charts of a meta-measure study. A measure keeps its colour by its place in `labels`, which maps names to labels.

HoloViews takes seconds to load, so import this module only when there is something to chart.
"""

from collections.abc import Mapping

import holoviews as hv
import holoviews.plotting.bokeh
import numpy as np
import pandas as pd
from bokeh import models
from bokeh.plotting import figure

from explorer.plots.charts.look import plain_text, styled, tooltip
from explorer.plots.colours import AXIS, series_colour, series_dash
from explorer.plots.turns import one_at_a_time

_INTERVAL = "@value{0.0000} (@low{0.0000} to @high{0.0000})"


@one_at_a_time
def bars_chart(rows: pd.DataFrame, labels: Mapping[str, str], axis: str, *, name: str = "") -> figure:
    """A bar for each measure's `value`, with its interval from `low` to `high`."""
    table = rows.set_index("measure").reindex(list(labels))[["value", "low", "high"]].astype(float)
    place = np.arange(len(table))
    table = table.assign(row=place, zero=0.0, top=place - 0.3, bottom=place + 0.3, name=list(labels.values()))
    table["colour"] = [series_colour(index) for index in range(len(table))]
    bars = hv.Rectangles(table, ["zero", "top", "value", "bottom"], ["low", "high", "name", "colour"])
    spans = hv.Segments(table.assign(same=place), ["low", "row", "high", "same"], ["colour"])
    plot = _rendered(
        bars.opts(color="colour", line_alpha=0, alpha=0.4, backend="bokeh")
        * spans.opts(color="colour", line_width=2.5, backend="bokeh"),
        (axis, ""),
        62 + 26 * len(table),
    )
    plot.update(name=name, x_range=models.Range1d(0, _top(table)), y_range=models.Range1d(len(table) - 0.5, -0.5))
    plot.yaxis.ticker = models.FixedTicker(ticks=place.tolist())
    plot.yaxis.major_label_overrides = {row: plain_text(label) for row, label in enumerate(labels.values())}
    plot.ygrid.visible, plot.xaxis.ticker.desired_num_ticks = False, 4
    plot.renderers[0].data_source.data.update({column: table[column].tolist() for column in _HOVERED})
    plot.add_tools(_hover(plot.renderers[:1], _INTERVAL))
    return plot


_HOVERED = ("name", "value", "low", "high")


@one_at_a_time
def sensitivity_chart(table: pd.DataFrame, labels: Mapping[str, str], axes: tuple[str, str], used: float) -> figure:
    """Each measure's value and interval over a `setting`, with a line at the one that the study `used`."""
    bands, lines, dots = [], [], []
    for index, (measure, label) in enumerate(labels.items()):
        rows, colour = table[table["measure"] == measure].assign(name=label), series_colour(index)
        band = hv.Area(rows, "setting", ["low", "high"])
        bands.append(band.opts(color=colour, alpha=0.1, line_alpha=0, backend="bokeh"))
        line = hv.Curve(rows, "setting", "value")
        lines.append(line.opts(color=colour, line_dash=series_dash(index), line_width=2, backend="bokeh"))
        dots.append((hv.Scatter(rows, "setting", "value").opts(color=colour, size=6, backend="bokeh"), rows))
    plot = _rendered(hv.Overlay([*bands, *lines, *(dot for dot, _ in dots)]), axes, 280)
    plot.update(name="sensitivity", x_range=models.DataRange1d(range_padding=0.03))
    plot.update(y_range=models.Range1d(-0.02 * _top(table), _top(table)))
    plot.add_layout(models.Span(location=used, dimension="height", line_color=AXIS, line_dash="dashed"))
    markers = plot.renderers[-len(dots) :]
    for marker, (_, rows) in zip(markers, dots, strict=True):
        marker.data_source.data.update({column: rows[column].tolist() for column in _HOVERED})
    plot.add_tools(_hover(markers, f"at @setting{{0.000}}: {_INTERVAL}"))
    return plot


def _top(table: pd.DataFrame) -> float:
    return 1.05 * float(table[["value", "high"]].fillna(0).to_numpy().max()) or 1.0


def _rendered(overlay: hv.Overlay, axes: tuple[str, str], height: int) -> figure:
    options = {"height": height, "responsive": True, "show_grid": True, "show_legend": False, "toolbar": None}
    plot = styled(hv.render(overlay.opts(**options, backend="bokeh"), backend="bokeh"))
    plot.update(tools=[], title=None, sizing_mode="stretch_width")
    plot.toolbar.update(active_drag=None, active_scroll=None)
    plot.xaxis.axis_label, plot.yaxis.axis_label = axes
    return plot


def _hover(renderers: list[models.GlyphRenderer], line: str) -> models.HoverTool:
    return models.HoverTool(tooltips=tooltip("@name", line), renderers=renderers, visible=False)
