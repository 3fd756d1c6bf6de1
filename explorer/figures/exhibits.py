"""The lab's plots, tables and examples as figures for a paper."""

import math
import textwrap
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from explorer.metrics.measure import Measure
from explorer.plots import paper
from explorer.plots.colours import PRED, series_colour, series_dash
from explorer.plots.pictures.examples import example_pictures
from explorer.plots.pictures.thumbnails import shrunk
from explorer.studies.lab.exhibits import Exhibit, Grid, Panel, Plot
from explorer.studies.lab.pairs import Example

_MOST_ACROSS = {"lines": 5, "dots": 4, "scatter": 4}
_GAP, _CHARACTER = 0.06, 0.056  # Inches.
_MARKERS = "os^Dv<>PX"  # For print in black and white.


@paper.styled
def exhibit_figure(exhibit: Exhibit, signature: str) -> Figure:
    figure = _grid(exhibit) if isinstance(exhibit, Grid) else _plot(exhibit)
    paper.describe(figure, [signature], f"{exhibit.title}. {exhibit.caption}")
    return figure


def _plot(plot: Plot) -> Figure:
    rows = plot.rows(_MOST_ACROSS[plot.mark])
    across, tallest = max(map(len, rows)), max(panel.points["x"].nunique() for panel in plot.panels)
    height = {"lines": 1.3, "dots": 0.55 + 0.15 * tallest, "scatter": 1.9}[plot.mark]
    width = paper.COLUMN if across == 1 else paper.PAGE
    columns = max(1, int(width / (0.55 + 0.06 * max(map(len, plot.series.values())))))
    legend = 0.1 + 0.16 * math.ceil(len(plot.series) / columns) if plot.legend else 0
    figure = paper.new_figure(width, height * len(rows) + legend)
    grid, first = figure.add_gridspec(len(rows), across), dict[str, Axes]()
    for row, panels in enumerate(rows):
        for column, panel in enumerate(panels):
            axes = figure.add_subplot(grid[row, column], sharey=None if panel.own_scale else first.get(panel.y_label))
            first.setdefault(panel.y_label, axes)
            (_dots if plot.mark == "dots" else _curves)(axes, plot, panel)
            axes.set_title(textwrap.fill(panel.title, int(15 * width / across)))
            if column > 0:
                axes.set_ylabel("")
                axes.tick_params(labelleft=panel.own_scale)
            _scale(axes, plot.log)
    if plot.legend:
        handles = [Line2D([], [], **_style(plot, name)) for name in plot.series]
        drawn = figure.legend(handles, ["x"] * len(handles), loc="outside upper center", ncols=columns)
        for text, label in zip(drawn.get_texts(), plot.series.values(), strict=True):
            text.set_text(label)  # Given at once, a name that starts with _ would be dropped.
    return figure


def _style(plot: Plot, series: str) -> dict:
    place = list(plot.series).index(series)
    line = series_dash(place) if plot.mark == "lines" else "none"
    marker = {"marker": _MARKERS[place % len(_MARKERS)], "markersize": 4 if plot.mark == "dots" else 2.5}
    return {"color": series_colour(place), "linestyle": line, "markeredgewidth": 0, **marker}


def _curves(axes: Axes, plot: Plot, panel: Panel) -> None:
    for series, points in panel.points.groupby("series", sort=False):
        style = _style(plot, str(series))
        axes.plot(points["x"], points["y"], alpha=0.55 if plot.mark == "scatter" else 1, **style)
        if "low" in points:
            axes.fill_between(points["x"], points["low"], points["high"], color=style["color"], alpha=0.13, lw=0)
    if panel.own_scale:
        axes.update_datalim([(panel.points["x"].iloc[0], 0)])
        axes.autoscale_view()
    axes.set(xlabel=panel.x_label, ylabel=panel.y_label)
    axes.grid()


def _dots(axes: Axes, plot: Plot, panel: Panel) -> None:
    names = plot.names
    for series, points in panel.points.groupby("series", sort=False):
        style, places = _style(plot, str(series)), [names.index(name) for name in points["x"]]
        axes.hlines(places, points["low"], points["high"], color=style["color"], alpha=0.6)
        axes.plot(points["y"], places, **style)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel=panel.y_label, ylim=(len(names) - 0.5, -0.5))
    if not panel.points.reindex(columns=["y", "high"]).any(axis=None):  # Or the axis would run through values below 0.
        axes.set_xlim(-0.04, 1)
    elif panel.least_range:
        axes.set_xlim(panel.least_range)
    axes.grid(axis="x")


def _scale(axes: Axes, log: bool) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 4, 5, 10]))
    if log and np.isfinite(axes.dataLim.intervalx).all():
        axes.set_xscale("log")
        decades = np.ptp(np.log10(axes.get_xlim()))
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 2 else (1,)))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))  # Its own would be TeX.
        axes.xaxis.set_minor_formatter(NullFormatter())


def _grid(grid: Grid) -> Figure:
    cells = grid.cells
    longest = max(int(cells.map(len).to_numpy().max()), 12)
    width = 0.3 + 0.06 * max(map(len, cells.index)) + (0.15 + 0.06 * longest) * cells.shape[1]
    figure = paper.new_figure(max(width, paper.COLUMN), 0.45 + 0.2 * len(cells))
    axes = figure.subplots()
    shades = np.zeros(cells.shape) if grid.shades is None else grid.shades.fillna(0).to_numpy(float)
    ramp = LinearSegmentedColormap.from_list("shade", ["white", PRED])
    axes.pcolormesh(shades, cmap=ramp, vmin=0, vmax=1.4, edgecolors="white", linewidth=1)
    for (row, column), text in np.ndenumerate(cells.to_numpy()):
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", fontsize=7)
    axes.set_xticks(np.arange(cells.shape[1]) + 0.5, [textwrap.fill(name, longest + 2) for name in cells])
    axes.set_yticks(np.arange(len(cells)) + 0.5, list(cells.index))
    axes.invert_yaxis()
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    return figure


@paper.styled
def example_figure(example: Example, measures: Mapping[str, Measure], signature: str) -> Figure:
    """Its pairs in a row, each with its scores under it, and the measures' names once on the left."""
    pictures, scores = example_pictures(example), example._score_texts(measures)
    labels = [_shortened(label, 26) for label in scores[0]]
    left = _GAP + _CHARACTER * max(map(len, labels))
    step = (paper.PAGE - left) / max(len(pictures), 4) if len(pictures) > 2 else (paper.COLUMN - left / 2) / 2
    tallest = min(max(each.shape[0] / each.shape[1] for each in pictures), 1) * (step - _GAP)
    below = 0.08 + 0.125 * len(scores[0])
    size = left + step * len(pictures), below + tallest + 0.2
    figure = paper.new_figure(*size, signatures=[signature], caption=example.text)
    figure.set_layout_engine("none")  # A card draws dozens, and ticks and layout would take most of its time.
    inches: dict = {"transform": figure.dpi_scale_trans, "fontsize": 7}
    figure.text(left - _GAP / 2, below - 0.04, "\n".join(labels), ha="right", va="top", **inches)
    for place, (pair, picture, own) in enumerate(zip(example.pairs, pictures, scores, strict=True)):
        box = np.array([left + place * step + _GAP / 2, below, step - _GAP, tallest]) / np.tile(size, 2)
        axes = figure.add_axes(tuple(box))
        axes.set_axis_off()
        axes.imshow(shrunk(picture, 480), interpolation="none")
        middle = left + (place + 0.5) * step
        figure.text(
            middle, below + tallest + 0.05, _shortened(pair.name, int(step / _CHARACTER)), ha="center", **inches
        )
        figure.text(middle, below - 0.04, "\n".join(own.values()), ha="center", va="top", **inches)
    return figure


def _shortened(name: str, most: int) -> str:
    """In the middle, as names often differ only at their ends."""
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-(most // 2) :]}"
