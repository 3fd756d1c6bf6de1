"""Image panels that share their photo, pan, zoom and crosshair, and keep pixels square."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import param
from bokeh import events, models
from bokeh.core.properties import validate
from bokeh.plotting import figure

from explorer.plots.charts.look import tooltip
from explorer.plots.window import MOST_PIXELS_A_SIDE, Window, packed_rgba

# Fits a box into the frame with one scale on both axes. Only the browser knows the frame's size. The panels share
# their ranges, so the largest in view decides: they are all of one size unless one is enlarged.
# `room` tells the app whether half the side of a large image's overview would fill them.
_FIT = """
if (cause == "asked") goal._box = goal.data.box
if (cause == "whole") {
  clearTimeout(moved._timer)
  moved.data = {box: goal._box = [0, goal.data.shape[0], 0, goal.data.shape[1]], when: Array(4).fill(Date.now())}
}
if (cause == "resized") {
  const area = (each) => each.properties.inner_width.is_unset || each.properties.inner_height.is_unset
    ? 0 : each.inner_width * each.inner_height
  const plots = [...(goal._plots ??= new Set()).add(cb_obj)].sort((a, b) => area(b) - area(a))
  const isShown = (each) => area(each) > 1 && cb_context.index.find_one(each)?.el.checkVisibility()
  goal._plot = plots.find(isShown) ?? goal._plot
}
const plot = goal._plot
if (!plot || !(plot.inner_width > 1 && plot.inner_height > 1)) return
const width = plot.inner_width, height = plot.inner_height
const small = Math.max(width, height) * devicePixelRatio <= most / 2
if (Math.max(...goal.data.shape.slice(0, 2)) > most && small != room.data.small[0]) room.data = {small: [small]}
const [top, bottom, left, right] = goal._box ?? goal.data.box
const scale = Math.max((right - left) / width, (bottom - top) / height)
const x = (left + right) / 2, y = (top + bottom) / 2
plot.x_range.setv({start: x - scale * width / 2, end: x + scale * width / 2})
plot.y_range.setv({start: y + scale * height / 2, end: y - scale * height / 2})
"""
_REPORT_MOVE = """
const box = goal._box = [cb_obj.y1, cb_obj.y0, cb_obj.x0, cb_obj.x1], {data} = goal
clearTimeout(moved._timer)
moved._timer = setTimeout(() => { if (goal.data === data) moved.data = {box, when: Array(4).fill(Date.now())} }, 200)
"""
_HOVER = """
const row = Math.floor(special_vars.y), column = Math.floor(special_vars.x)
const at = (source) => {
  const {image, x, y, dw} = source.data, step = dw[0] / image[0].shape[1]
  return image[0][Math.floor((row - y[0]) / step) * image[0].shape[1] + Math.floor((column - x[0]) / step)]
}
const step = anchor.data.dw[0] / anchor.data.image[0].shape[1]
const place = `row ${row}, column ${column}` + (step > 1 ? ` (worst of ${step}×${step})` : "")
return format == "place" ? place : (() => { %s })()
"""
_AS_TEXT = "return Object.assign(document.createElement('p'), {textContent: (() => { %s })()}).innerHTML"


def image_source() -> models.ColumnDataSource:
    return models.ColumnDataSource({name: [] for name in ("image", "x", "y", "dw", "dh")}, syncable=False)


def line_source() -> models.ColumnDataSource:
    return models.ColumnDataSource({"x": [], "y": []}, syncable=False)


def clear(*sources: models.ColumnDataSource) -> None:
    for source in sources:
        source.data = {name: [] for name in source.data}


class Stage(param.Parameterized):
    """Makes linked panels, which must all be laid out at one size, except for one that is enlarged.

    `on_window` is called when the user has moved over a large image, and other pixels are needed.
    """

    zoom = param.NumericTuple(None, length=4, doc="The (top, bottom, left, right) zoomed to, or None for the whole.")

    def __init__(self, on_window: Callable[[], None] = lambda: None) -> None:
        super().__init__()
        self.shape: tuple[int, ...] = (0, 0)
        self.window = Window(0, 1, 0, 1)
        self.highlight = line_source()
        self._redraw = on_window
        self._photo: np.ndarray | None = None
        self._photo_source = image_source()
        self._x, self._y = models.Range1d(0, 1, syncable=False), models.Range1d(1, 0, syncable=False)
        self._goal = models.ColumnDataSource({"box": [0, 1, 0, 1], "shape": [1, 1, 0, 0]})
        self._spans = [models.Span(dimension=way, line_color="white", line_alpha=0.55) for way in ("width", "height")]
        moved = models.ColumnDataSource({"box": [0, 1, 0, 1], "when": [0] * 4})
        moved.on_change("data", lambda _, __, data: self._take(data["box"]))
        self._report = models.CustomJS(args={"goal": self._goal, "moved": moved}, code=_REPORT_MOVE)
        self._room = models.ColumnDataSource({"small": [False]})
        self._room.on_change("data", lambda _, __, ___: self._follow_room())
        shared = {"goal": self._goal, "moved": moved, "room": self._room, "most": MOST_PIXELS_A_SIDE}
        self._refit, self._fit_whole, fit = (
            models.CustomJS(args=shared | {"cause": cause}, code=_FIT) for cause in ("resized", "whole", "asked")
        )
        self._goal.js_on_change("data", fit)
        self._zooms, self._taken = 0, self.zoom

    def panel(
        self,
        name: str,
        *,
        photo: float | None = None,
        movable: bool = True,
        on_box: Callable[[tuple[int, ...] | None], object] | None = None,
    ) -> figure:
        """With `photo`, its first renderer is the photo at that brightness.

        With `on_box`, a drag marks a box instead of panning, and reports its (top, bottom, left, right). A click
        reports None.
        """
        drag = models.BoxSelectTool(renderers=[]) if on_box else models.PanTool()
        wheel = models.WheelZoomTool(modifiers="ctrl", maintain_focus=False, speed=1 / 400)
        plot = figure(
            name=name,
            x_range=self._x,
            y_range=self._y,
            tools=[drag, wheel, models.CrosshairTool(overlay=tuple(self._spans))] if movable else [],
            toolbar_location=None,
            sizing_mode="stretch_width",  # Its height comes from the frame's CSS.
            min_border=0,
            x_axis_type=None,
            y_axis_type=None,
            outline_line_color=None,
            background_fill_color=None,
            border_fill_color=None,
        )
        if movable:
            plot.toolbar.active_scroll = wheel
        for changed in ("inner_width", "inner_height"):
            plot.js_on_change(changed, self._refit)
        plot.js_on_event(events.RangesUpdate, self._report)
        plot.js_on_event(events.DoubleTap, self._fit_whole)
        if on_box:
            plot.on_event(events.SelectionGeometry, lambda event: on_box(self._pixels_in(event.geometry)))
            plot.on_event(events.Tap, lambda _: on_box(None))
        if photo is not None:
            draw_image(plot, self._photo_source, global_alpha=photo)
        return plot

    def show(self, shape: tuple[int, ...], photo: np.ndarray | None = None) -> None:
        """Move to another image, and fit it in view."""
        self.shape = shape
        self.window = self._overview()
        self.show_photo(photo)
        clear(self.highlight)
        self.zoom_to(None)

    def show_photo(self, photo: np.ndarray | None) -> None:
        self._photo = photo
        if photo is None:
            clear(self._photo_source)
        else:
            self._photo_source.data = self.window.placed(packed_rgba(photo[self.window.strided]))

    def mark(self, crop: Window, mask: np.ndarray) -> None:
        """Highlight a mask of a crop."""
        self.highlight.data = crop.outline(mask[:: crop.step, :: crop.step])

    def zoom_to(self, box: Sequence[int] | None) -> None:
        """Bring (top, bottom, left, right) into view with some context, or the whole image."""
        if box is not None:
            margin = max(8, round(0.15 * max(box[1] - box[0], box[3] - box[2])))
            top, bottom = max(box[0] - margin, 0), min(box[1] + margin, self.shape[0])
            left, right = max(box[2] - margin, 0), min(box[3] + margin, self.shape[1])
            box = top, bottom, left, right
        self._ask(box)

    @param.depends("zoom", watch=True)
    def _follow_zoom(self) -> None:
        if self.zoom != self._taken:
            top, bottom, left, right = self.zoom or (0, 0, 0, 0)
            overlaps = max(top, 0) < min(bottom, self.shape[0]) and max(left, 0) < min(right, self.shape[1])
            self._ask(self.zoom if overlaps else None)

    def _overview(self) -> Window:
        """Most of a large image's time goes into sending and colouring pixels, which small panels cannot show."""
        is_halved = self._room.data["small"][0] and max(self.shape[:2]) > MOST_PIXELS_A_SIDE
        return Window.whole(self.shape, MOST_PIXELS_A_SIDE // 2 if is_halved else MOST_PIXELS_A_SIDE)

    def _follow_room(self) -> None:
        if self._overview().side > self.window.side:  # What is finer than needed can stay.
            self._take((0, self.shape[0], 0, self.shape[1]))

    def _ask(self, box: Sequence[float] | None) -> None:
        self._zooms += 1  # Asking for the same box again must still reach the browser.
        box = box or (0, self.shape[0], 0, self.shape[1])
        self._goal.data = {"box": list(box), "shape": [*self.shape[:2], self._zooms, 0]}
        self._take(box)

    def _pixels_in(self, dragged: dict[str, float]) -> tuple[int, ...] | None:
        rows, columns = (
            np.clip(np.rint(sorted([dragged[f"{axis}0"], dragged[f"{axis}1"]])), 0, size).astype(int).tolist()
            for axis, size in zip("yx", self.shape, strict=False)
        )
        return (*rows, *columns) if rows[0] < rows[1] and columns[0] < columns[1] else None

    def _take(self, box: Sequence[float]) -> None:
        """Note what is in view, and send the pixels that it needs."""
        (height, width), (top, bottom, left, right) = self.shape[:2], box
        top, bottom, left, right = max(top, 0), min(bottom, height), max(left, 0), min(right, width)
        is_part = top < bottom and left < right and (bottom - top, right - left) != (height, width)
        inside = math.floor(top), math.ceil(bottom), math.floor(left), math.ceil(right)
        self._taken = self.zoom = inside if is_part else None
        is_large = max(height, width) > MOST_PIXELS_A_SIDE
        window = Window.around(self.shape, *box) if is_part and is_large else self._overview()
        if window != self.window:
            self.window = window
            self.show_photo(self._photo)
            self._redraw()


def draw_image(
    plot: figure, source: models.ColumnDataSource, mapper: models.ColorMapper | None = None, **style: object
) -> models.GlyphRenderer:
    """Mapped values, or packed RGBA without a mapper."""
    place = {name: name for name in ("image", "x", "y", "dw", "dh")}
    if mapper is None:
        return plot.image_rgba(**place, source=source, **style)
    return plot.image(**place, source=source, color_mapper=mapper, **style)


def indexed(palette: Sequence[str]) -> models.LinearColorMapper:
    """A mapper under which the value i has the palette's colour i."""
    return models.LinearColorMapper(list(palette), low=-0.5, high=len(palette) - 0.5, syncable=False)


def set_palette(mapper: models.ColorMapper, palette: Sequence[str]) -> None:
    with validate(False):  # Checking every colour would take longer than scoring the image.
        mapper.palette = palette


def add_hover(plot: figure, renderer: models.GlyphRenderer, describe: str, **sources: object) -> None:
    """Row, column, and the text that the script `describe` returns. In it, `at(source)` is a layer's value."""
    add_tooltip(plot, renderer, _HOVER % describe, anchor=renderer.data_source, **sources)


def add_tooltip(plot: figure, renderer: models.GlyphRenderer, script: str, **sources: object) -> None:
    """The script is asked for the formats "place" and "values". What it returns is shown as text."""
    formatters = {"$x": models.CustomJSHover(args=sources, code=_AS_TEXT % script)}
    tip = tooltip("$x{place}", "$x{values}", style="font:12px system-ui")
    plot.add_tools(models.HoverTool(renderers=[renderer], tooltips=tip, formatters=formatters, attachment="vertical"))


def fixed_point(values: np.ndarray) -> np.ndarray:
    """Values from -1 to 2 at four decimals, in half the bytes of floats. `fixed_range` bounds a mapper."""
    return np.rint((values + 1) * 10_000).astype(np.uint16)


def fixed_range(low: float, high: float) -> dict[str, float]:
    return {"low": (low + 1) * 10_000, "high": (high + 1) * 10_000}
