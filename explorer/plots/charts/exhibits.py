"""The lab's plots and tables as HoloViews objects, which users can compose and restyle.

HoloViews takes seconds to load, so import this module only when there is something to chart.
"""

import sys
from functools import partial
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
import numpy as np
import pandas as pd
from bokeh import models
from bokeh.plotting import figure

from explorer.plots.charts.look import plain_text, styled, tooltip
from explorer.plots.colours import AXIS, PRED, ramp, series_colour, series_dash
from explorer.plots.turns import one_at_a_time
from explorer.studies.lab.exhibits import Exhibit, Grid, Panel, Plot

_ACROSS, _WIDTH = 3, 300


@one_at_a_time
def exhibit_chart(exhibit: Exhibit) -> hv.Layout:
    if not hv.extension._loaded and "ipykernel" in sys.modules:
        hv.extension("bokeh", logo=False, inline=True)
    if isinstance(exhibit, Grid):
        return hv.Layout([_heat_map(exhibit)])
    first, *others = (_overlay(exhibit, panel).opts(width=_WIDTH, backend="bokeh") for panel in exhibit.panels)
    if exhibit.legend:
        first = first.opts(show_legend=True, legend_position="bottom_left", fontsize={"legend": 7}, backend="bokeh")
    return hv.Layout([first, *others]).cols(_ACROSS).opts(shared_axes=False, toolbar=None, backend="bokeh")


@one_at_a_time
def panel_chart(plot: Plot, panel: Panel) -> figure:
    """One panel for a page, which lays them out itself and has its own legend."""
    chart = hv.render(_overlay(plot, panel).opts(responsive=True, backend="bokeh"), backend="bokeh")
    chart.update(sizing_mode="stretch_width", name=plot.name)
    return chart


def _overlay(plot: Plot, panel: Panel) -> hv.Overlay:
    layers: list[Any] = []
    for series, points in panel.points.groupby("series", sort=False):
        place, label = list(plot.series).index(str(series)), plot.series[str(series)]
        colour = {"color": series_colour(place), "backend": "bokeh"}
        points = points.reindex(columns=["x", "y", "low", "high"]).assign(name=label)
        if plot.mark == "dots":
            points = points.assign(name=points["x"], row=[plot.names.index(name) for name in points["x"]])
            spans = hv.Segments(points.assign(same=points["row"]), ["low", "row", "high", "same"], [])
            layers.append(spans.opts(line_width=2, alpha=0.6, **colour))
        if plot.mark == "lines":
            layers.append(hv.Area(points, "x", ["low", "high"]).opts(alpha=0.12, line_alpha=0, **colour))
            layers.append(hv.Curve(points, "x", "y").opts(line_dash=series_dash(place), line_width=2, **colour))
        axes = ["y", "row"] if plot.mark == "dots" else ["x", "y"]
        look = {"size": {"dots": 9, "lines": 5, "scatter": 4}[plot.mark], "alpha": 0.5 if plot.mark == "scatter" else 1}
        marks = hv.Points(points, axes, ["name"], label=label)
        layers.append(marks.opts(**look, tools=[models.HoverTool(tooltips=tooltip("@name", "@y{0.0000}"))], **colour))
    height = 95 + 22 * len(plot.names) if plot.mark == "dots" else 230
    options = {"height": height, "logx": plot.log, "show_grid": True, "show_legend": False, "toolbar": None}
    hooks = [partial(_finish, plot, panel)]
    return hv.Overlay(layers).opts(**options, default_tools=[], title="", hooks=hooks, backend="bokeh")


def _finish(plot: Plot, panel: Panel, drawn: Any, _: Any) -> None:
    """Names are set here as plain text, as HoloViews would read braces in them and Bokeh dollars."""
    chart = styled(drawn.state)
    chart.title = models.Title(
        text=plain_text(panel.title), text_color=AXIS, text_font="system-ui", text_font_size="13px"
    )
    chart.toolbar.update(active_drag=None, active_scroll=None)
    labels = (panel.y_label, "") if plot.mark == "dots" else (panel.x_label, panel.y_label)
    chart.xaxis.axis_label, chart.yaxis.axis_label = map(plain_text, labels)
    chart.xaxis.ticker.desired_num_ticks = 4
    if plot.log:
        chart.xaxis.formatter = models.BasicTickFormatter(use_scientific=False)
    if plot.mark == "dots":
        _name_ticks(chart.yaxis, plot.names)
        chart.y_range, chart.ygrid.visible = models.Range1d(len(plot.names) - 0.5, -0.5), False
        return
    alike = pd.concat(each.points for each in plot.panels if each.y_label == panel.y_label)
    values = alike.reindex(columns=["y", "low", "high"]).to_numpy(float)
    if np.isfinite(values).any():
        low, high = values[np.isfinite(values)].min(), values[np.isfinite(values)].max()
        margin = 0.04 * (high - low) or 0.5
        chart.y_range = models.Range1d(low - margin, high + margin)


def _name_ticks(axis: Any, names: list[str]) -> None:
    axis.ticker = models.FixedTicker(ticks=list(range(len(names))))
    axis.major_label_overrides = {place: plain_text(name) for place, name in enumerate(names)}


def _heat_map(grid: Grid) -> hv.Overlay:
    rows, columns = np.indices(grid.cells.shape).reshape(2, -1)
    shades = np.zeros(rows.shape) if grid.shades is None else grid.shades.fillna(0).to_numpy(float).ravel()
    boxes = hv.Rectangles((columns - 0.49, rows - 0.47, columns + 0.49, rows + 0.47, shades), vdims="shade")
    texts = hv.Labels((columns, rows, grid.cells.to_numpy().ravel()), vdims="text")

    def finish(drawn: Any, _: Any) -> None:
        chart = styled(drawn.state)
        _name_ticks(chart.xaxis, list(grid.cells))
        _name_ticks(chart.yaxis, list(grid.cells.index))

    colours = {"cmap": list(ramp(f"{PRED}00", f"{PRED}99")), "clim": (0, 1)}
    size = {"frame_width": 135 * grid.cells.shape[1], "frame_height": 28 * len(grid.cells)}
    return (
        boxes.opts(color="shade", line_alpha=0, **colours, backend="bokeh")
        * texts.opts(text_color=AXIS, text_font_size="12px", backend="bokeh")
    ).opts(**size, xaxis="top", xlabel="", ylabel="", invert_yaxis=True, toolbar=None, hooks=[finish], backend="bokeh")
