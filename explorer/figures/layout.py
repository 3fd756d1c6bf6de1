"""Panels in rows, on a figure of an exact width, with no more height than they need.

Matplotlib's own layouts share out a given height, and leave gaps round pictures of a fixed shape.
"""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

_GAP, _EDGE, _NARROWEST = 0.09, 0.025, 1.25
_TALLEST, _TALLEST_CHART, _FLATTEST_CHART = 1.3, 0.85, 0.62
"""Heights, as shares of a panel's width."""


def columns_for(count: int, width: float) -> int:
    """As many as fit. Over several rows, panels are a little wider, and the rows about equally full."""
    fitting = max(1, int(width / (_NARROWEST + _GAP)))
    if count <= fitting:
        return count
    return math.ceil(count / math.ceil(count / min(fitting, max(2, fitting - 1))))


def add_axes(figure: Figure, column: int, columns: int) -> Axes:
    """At its final width, which its legend is fitted to. `stack` gives it its height and its row."""
    width = figure.get_figwidth()
    own = (width - 2 * _EDGE - _GAP * (columns - 1)) / columns
    ax = figure.add_axes(((_EDGE + column * (own + _GAP)) / width, 0, own / width, 1))
    ax.set_anchor("N")
    return ax


def stack(figure: Figure, rows: Sequence[Sequence[Axes]], heights: Sequence[float]) -> None:
    """Set the rows one under another. `heights` are the least that each row's panels ask for."""
    boxes, used = {}, _EDGE
    for row, least in zip(rows, heights, strict=True):
        cells = [_inches(ax.get_position(original=True), figure) for ax in row]
        height = max(least, *(_height(ax, cell.width) for ax, cell in zip(row, cells, strict=True)))
        fitted = []
        for ax, cell in zip(row, cells, strict=True):
            own = min(height, max(least, _TALLEST_CHART * cell.width)) if ax.get_aspect() == "auto" else height
            fitted.append(_within(ax, Bbox.from_bounds(cell.x0, height - own, cell.width, own)))
        reach = Bbox.union([_reach(ax) for ax in row])
        for ax, box in zip(row, fitted, strict=True):
            boxes[ax] = box.translated(0, -used - reach.y1)
        used += reach.height + _GAP
    figure.set_figheight(used - _GAP + _EDGE)
    for ax, box in boxes.items():
        _move(ax, box.translated(0, figure.get_figheight()))


def _height(ax: Axes, width: float) -> float:
    aspect = ax.get_aspect()
    return width * (_FLATTEST_CHART if aspect == "auto" else min(aspect * ax.get_data_ratio(), _TALLEST))


def _within(ax: Axes, cell: Bbox) -> Bbox:
    """A chart shrinks until its axis and labels lie inside its cell."""
    _move(ax, cell)
    if ax.get_aspect() != "auto" or not ax.axison:
        return cell
    box = cell
    for _ in range(2):  # Ticks move as it shrinks.
        reach = _reach(ax, ticks_only=True)
        left, right = box.x0 + max(cell.x0 - reach.x0, 0), box.x1 - max(reach.x1 - cell.x1, 0)
        box = Bbox.from_extents(min(left, right - 0.25 * cell.width), cell.y0, right, cell.y1)
        _move(ax, box)
    # The title was fitted to the cell, so it is centred on the cell.
    ax.title.set_x((cell.x0 + cell.width / 2 - box.x0) / box.width)
    return box


def _reach(ax: Axes, *, ticks_only: bool = False) -> Bbox:
    box = ax.get_tightbbox(bbox_extra_artists=[], for_layout_only=True) if ticks_only else ax.get_tightbbox()
    assert box is not None
    return Bbox(box.get_points() / ax.figure.dpi)


def _inches(box: Bbox, figure: Figure) -> Bbox:
    return Bbox(box.get_points() * figure.get_size_inches())


def _move(ax: Axes, inches: Bbox) -> None:
    ax.set_position(Bbox(inches.get_points() * ax.figure.dpi / ax.figure.bbox.size))
    ax.set_in_layout(True)  # Moving it took it out, and a tight crop would then lose it.
