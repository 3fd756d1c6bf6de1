"""The lab's plots and tables as HoloViews objects, which users can compose and restyle.

HoloViews takes seconds to load, so import this module only when there is something to chart.
"""

from functools import partial
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
import numpy as np
import pandas as pd
from bokeh import models
from bokeh.plotting import figure

from explorer._environment import in_notebook
from explorer.plots.charts.look import plain_text, styled, tooltip
from explorer.plots.colours import AXIS, PRED, ramp, series_colour
from explorer.plots.turns import one_at_a_time
from explorer.studies.lab.exhibits import Exhibit, Grid, Panel, Plot

_ACROSS, _WIDTH = 3, 300


@one_at_a_time
def exhibit_chart(exhibit: Exhibit) -> hv.Layout:
    if not hv.extension._loaded and in_notebook():
        hv.extension("bokeh", logo=False, inline=True)
    if isinstance(exhibit, Grid):
        return hv.Layout([_heat_map(exhibit)]).opts(toolbar=None, backend="bokeh")
    panels = [_overlay(exhibit, panel).opts(width=_WIDTH, backend="bokeh") for panel in exhibit.panels]
    layout = hv.Layout([*panels, _legend(exhibit)] if exhibit.legend else panels)
    return layout.cols(_ACROSS).opts(shared_axes=False, toolbar=None, backend="bokeh")


def _legend(plot: Plot) -> hv.Overlay:
    """A panel of its own, as there is no room in the others."""
    rows = pd.DataFrame({"x": 0.05, "y": range(len(plot.series)), "label": list(plot.series.values())})
    rows["colour"] = rows["y"].map(series_colour)
    marks = hv.Points(rows, ["x", "y"], "colour").opts(color="colour", size=9, backend="bokeh")
    text = {"text_align": "left", "text_color": AXIS, "text_font_size": "12px", "xoffset": 0.05}
    frame = {
        "width": _WIDTH,
        "frame_height": 20 + 20 * len(rows),
        "xlim": (0, 1),
        "ylim": (-1, len(rows)),
        "show_frame": False,
    }
    return (marks * hv.Labels(rows, ["x", "y"], "label").opts(**text, backend="bokeh")).opts(
        **frame, xaxis=None, yaxis=None, invert_yaxis=True, show_legend=False, toolbar=None, backend="bokeh"
    )


@one_at_a_time
def panel_chart(plot: Plot, panel: Panel) -> figure:
    """One panel for a page, which lays them out itself and has its own legend."""
    chart = hv.render(_overlay(plot, panel).opts(responsive=True, backend="bokeh"), backend="bokeh")
    chart.update(sizing_mode="stretch_width", name=plot.name)
    return chart


def _overlay(plot: Plot, panel: Panel) -> hv.Overlay:
    """All series share a layer, as each layer costs HoloViews and the browser a good deal."""
    places = {series: place for place, series in enumerate(plot.series)}
    points = panel.points.reindex(columns=["series", "x", "y", "low", "high"])
    points["colour"] = [series_colour(places[series]) for series in points["series"]]
    points["name"], layers, across = points["series"].map(plot.series), list[Any](), ["x", "y"]
    if plot.mark == "dots":
        rows, across = [plot.names.index(name) for name in points["x"]], ["y", "row"]
        points = points.assign(name=points["x"], row=rows, same=rows)
        spans = hv.Segments(points, ["low", "row", "high", "same"], ["colour"])
        layers.append(spans.opts(color="colour", line_width=2, alpha=0.6, backend="bokeh"))
    if plot.mark == "lines":
        series = [own for _, own in points.groupby("series", sort=False)]
        bands = [
            {
                "x": np.r_[own["x"], own["x"][::-1]],
                "y": np.r_[own["low"], own["high"][::-1]],
                "colour": own["colour"].iloc[0],
            }
            for own in series
            if own["low"].notna().all()
        ]
        lines = [
            {"x": own["x"].to_numpy(), "y": own["y"].to_numpy(), "colour": own["colour"].iloc[0]} for own in series
        ]
        shaded = hv.Polygons(bands, vdims="colour").opts(color="colour", alpha=0.12, line_alpha=0, backend="bokeh")
        layers += [shaded] if bands else []
        layers.append(hv.Contours(lines, vdims="colour").opts(color="colour", line_width=2, backend="bokeh"))
    look = {"size": {"dots": 9, "lines": 5, "scatter": 4}[plot.mark], "alpha": 0.5 if plot.mark == "scatter" else 1}
    hover = models.HoverTool(tooltips=tooltip("@name", "@y{0.0000}"))
    layers.append(
        hv.Points(points, across, ["name", "colour"]).opts(color="colour", **look, tools=[hover], backend="bokeh")
    )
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
        ticks = [step * 10.0**power for power in range(-3, 7) for step in (1, 2, 5)]
        chart.xaxis.ticker = models.FixedTicker(ticks=ticks)
        chart.xaxis.major_label_overrides = {tick: f"{tick:g}" for tick in ticks}
    if plot.mark == "dots":
        _name_ticks(chart.yaxis, plot.names)
        chart.y_range, chart.ygrid.visible = models.Range1d(len(plot.names) - 0.5, -0.5), False
        if panel.least_range:
            chart.x_range = models.Range1d(*panel.least_range)
        return
    alike = [panel] if panel.own_scale else [each for each in plot.panels if each.y_label == panel.y_label]
    values = pd.concat(each.points for each in alike).reindex(columns=["y", "low", "high"]).to_numpy(float)
    values = np.append(values, [0] if panel.own_scale else [])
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
        chart.grid.visible = False
        _name_ticks(chart.xaxis, list(grid.cells))
        _name_ticks(chart.yaxis, list(grid.cells.index))

    colours = {"cmap": list(ramp(f"{PRED}00", f"{PRED}99")), "clim": (0, 1)}
    size = {"frame_width": 135 * grid.cells.shape[1], "frame_height": 28 * len(grid.cells)}
    return (
        boxes.opts(color="shade", line_alpha=0, **colours, backend="bokeh")
        * texts.opts(text_color=AXIS, text_font_size="12px", backend="bokeh")
    ).opts(**size, xaxis="top", xlabel="", ylabel="", invert_yaxis=True, toolbar=None, hooks=[finish], backend="bokeh")
