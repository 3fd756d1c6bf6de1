"""One plane of a volume, in true proportions, with a slider through it."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import panel as pn
from bokeh import events, models

from explorer.app import ui
from explorer.app.components import PanelHeader
from explorer.plots import colours, stage
from explorer.plots.layers.planes import Plane
from explorer.plots.window import MOST_PIXELS_A_SIDE

_HOVER = """
const {image, dw, dh} = gt.data, [rows, columns] = image[0].shape
const row = Math.floor(special_vars.y / dh[0] * rows), column = Math.floor(special_vars.x / dw[0] * columns)
const at = (source) => source.data.image[0]?.[row * columns + column], name = (source) => names.data.name[at(source)]
const voxel = about.data.base.map((base, axis) => base + about.data.down[axis] * row + about.data.across[axis] * column)
const lost = at(loss) ? `; ${about.data.word[0]} ${at(loss).toExponential(2)}` : ""
return format == "place" ? `voxel ${voxel.join(", ")}` : `GT ${name(gt)}, predicted ${name(pred)}${lost}`
"""


class PlaneStage:
    """A plane's proportions, pan and zoom, which every method's panel of it shares."""

    def __init__(self) -> None:
        self.stage = stage.Stage()

    def show(self, plane: Plane, shape: tuple[int, ...], spacing: Sequence[float]) -> None:
        self.plane, self.shape = plane, shape
        self.sides = np.array([shape[axis] for axis in plane.axes])
        lengths = self.sides * [spacing[axis] for axis in plane.axes]
        # The stage's unit is a thousandth of the longer side, so it never asks for a closer crop.
        self.steps = 1000 * lengths / lengths.max() / self.sides
        self.stage.show(tuple(self.sides * self.steps))

    def frame(self, box: tuple[slice, ...]) -> None:
        """Zoom to a box of the volume, with enough round it to tell where it is."""
        if not box:
            return self.stage.zoom_to(None)
        ends = []
        for side, axis in enumerate(self.plane.axes):
            low, high = sorted(self.place(side, end) for end in (box[axis].start, box[axis].stop - 1))
            reach = max((high - low + self.steps[side]) / 2, 130, 28 * self.steps.min())
            ends += [(low + high) / 2 - reach, (low + high) / 2 + reach]
        return self.stage.zoom_to([round(end) for end in ends])

    def place(self, side: int, index: int) -> float:
        return float((self.plane.turned(side, index, self.shape) + 0.5) * self.steps[side])

    def voxels_in(self, dragged: Mapping[str, float]) -> dict[int, tuple[int, int]]:
        """The start and stop, by axis, of the voxels that a dragged box touches."""
        one, other = (self.voxel_at(dragged[f"y{end}"], dragged[f"x{end}"]) for end in "01")
        return {axis: (min(one[axis], other[axis]), max(one[axis], other[axis]) + 1) for axis in one}

    def section_of(self, ends: Sequence[tuple[int, int]], index: int) -> tuple[int, ...] | None:
        """The (top, bottom, left, right) of a box of the volume in a slice, if it reaches that slice."""
        if not ends or index not in range(*ends[self.plane.axis]):
            return None
        spans = []
        for side, axis in enumerate(self.plane.axes):
            start, stop = np.clip(ends[axis], 0, self.shape[axis]).tolist()
            spans += [self.shape[axis] - stop, self.shape[axis] - start] if self.plane.flips[side] else [start, stop]
        return tuple(spans)

    def voxel_at(self, *place: float) -> dict[int, int]:
        shown = np.clip(np.floor(np.array(place) / self.steps), 0, self.sides - 1)
        return {
            axis: int(self.plane.turned(side, shown[side], self.shape)) for side, axis in enumerate(self.plane.axes)
        }


class SlicePanel:
    """`go` gets the array indices, by axis, that the user clicked or slid to, and `on_box` the ends of a box."""

    def __init__(
        self,
        name: str,
        shared: PlaneStage,
        greys: models.ColorMapper,
        names: models.ColumnDataSource,
        go: Callable[[dict], None],
        on_box: Callable[[dict], None],
        *,
        first: bool,
    ) -> None:
        self._shared, self.index = shared, 0
        self._sources = sources = {layer: stage.image_source() for layer in ("scan", "paint", "gt", "pred", "loss")}
        self._about = models.ColumnDataSource({"base": [], "down": [], "across": [], "word": []})
        plot = shared.stage.panel(name if first else f"versus {name}")
        stage.draw_image(plot, sources["scan"], greys)
        self.paint = stage.draw_image(plot, sources["paint"])
        carriers = [stage.draw_image(plot, sources[side], greys, global_alpha=0) for side in ("gt", "pred")]
        layers = {layer: sources[layer] for layer in ("gt", "pred", "loss")}
        stage.add_tooltip(plot, carriers[0], _HOVER, about=self._about, names=names, **layers)
        self._lines = [
            models.Span(dimension=way, line_color=colours.HIGHLIGHT, line_alpha=0.4) for way in ("width", "height")
        ]
        for line in self._lines:
            plot.add_layout(line)
        plot.on_event(events.Tap, lambda event: go(shared.voxel_at(event.y, event.x)))
        self._box, self._toolbar = stage.line_source(), plot.toolbar
        self._drags = plot.select_one({"type": models.PanTool}), models.BoxSelectTool(renderers=[])
        plot.add_tools(self._drags[1])
        plot.line(source=self._box, line_color="white", line_width=1.5, line_dash=[5, 3])
        plot.on_event(events.SelectionGeometry, lambda event: on_box(shared.voxels_in(event.geometry)))
        self._title = PanelHeader(name)
        self._slider = pn.widgets.IntSlider(label="Slice", css_classes=["grow", name], **ui.WIDGET)
        self._slider.param.watch(
            lambda event: None if event.new == self.index else go({self.plane.axis: event.new}), "value"
        )
        self.layout = ui.box("card", self._title, ui.well(plot), ui.box("row", self._slider))

    @property
    def plane(self) -> Plane:
        return self._shared.plane

    def show(self, method: str) -> None:
        self._slider.end = max(self._shared.shape[self.plane.axis] - 1, 1)
        self._title.label(" · ".join(filter(None, (method, self.plane.sides))), title=self.plane.name)

    def move_to(self, index: int) -> None:
        self.index = self._slider.value = index

    def cut(self, volume: np.ndarray) -> np.ndarray:
        return self.plane.cut(volume, self.index)

    def draw(self, verb: str, **layers: np.ndarray | None) -> None:
        """The hover gives a voxel's `loss` after the `verb`."""
        shared = self._shared
        stride = math.ceil(shared.sides.max() / MOST_PIXELS_A_SIDE)
        for name, pixels in layers.items():
            if pixels is None:
                stage.clear(self._sources[name])
                continue
            shown = np.ascontiguousarray(pixels[::stride, ::stride])
            height, width = shown.shape * shared.steps * stride
            self._sources[name].data = {"image": [shown], "x": [0], "y": [0], "dw": [width], "dh": [height]}
        base, steps = np.full(3, self.index), np.zeros((2, 3), int)
        for side, axis in enumerate(self.plane.axes):
            base[axis] = self.plane.turned(side, 0, shared.shape)
            steps[side, axis] = -stride if self.plane.flips[side] else stride
        down, across = steps.tolist()
        self._about.data = {"base": base.tolist(), "down": down, "across": across, "word": [verb] * 3}

    def show_box(self, ends: Sequence[tuple[int, int]], *, sums: bool) -> None:
        """Where a loss map is in view to be summed, a drag marks a box. Elsewhere it pans."""
        self._toolbar.active_drag = self._drags[sums]
        if sums and (section := self._shared.section_of(ends, self.index)):
            top, bottom, left, right = section * self._shared.steps.repeat(2)
            self._box.data = {"x": [left, right, right, left, left], "y": [top, top, bottom, bottom, top]}
        elif self._box.data["x"]:
            stage.clear(self._box)

    def mark(self, voxel: Sequence[int]) -> None:
        """Show where the other two planes cut this one."""
        for side, axis in enumerate(self.plane.axes):
            self._lines[side].location = self._shared.place(side, voxel[axis])
