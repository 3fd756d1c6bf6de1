"""One plane of a volume, in true proportions, with a slider through it."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import param
from bokeh import events, models

from explorer.app import ui
from explorer.app.components import PanelHeader
from explorer.plots import colours, stage
from explorer.plots.layers.planes import Plane
from explorer.plots.window import MOST_PIXELS_A_SIDE

_HOVER = """
const {image, dw, dh} = gt.data, [rows, columns] = image[0].shape
const row = Math.floor(special_vars.y / dh[0] * rows), column = Math.floor(special_vars.x / dw[0] * columns)
const at = (source) => names.data.name[source.data.image[0][row * columns + column]]
const voxel = about.data.base.map((base, axis) => base + about.data.down[axis] * row + about.data.across[axis] * column)
return format == "place" ? `voxel ${voxel.join(", ")}` : `GT ${at(gt)}, predicted ${at(pred)}`
"""


class SlicePanel(param.Parameterized):
    """`on_tap` gets the array indices, by axis, of a voxel that the user clicked."""

    index = param.Integer(0, softbounds=(0, 1))

    def __init__(
        self, name: str, greys: models.ColorMapper, names: models.ColumnDataSource, on_tap: Callable[[dict], None]
    ) -> None:
        super().__init__()
        self._stage = stage.Stage()
        self._sources = sources = {layer: stage.image_source() for layer in ("scan", "paint", "gt", "pred")}
        self._about = models.ColumnDataSource({"base": [], "down": [], "across": []})
        plot = self._stage.panel(name)
        stage.draw_image(plot, sources["scan"], greys)
        self.paint = stage.draw_image(plot, sources["paint"])
        carriers = [stage.draw_image(plot, sources[side], greys, global_alpha=0) for side in ("gt", "pred")]
        arguments = {"about": self._about, "names": names, "gt": sources["gt"], "pred": sources["pred"]}
        stage.add_tooltip(plot, carriers[0], _HOVER, **arguments)
        self._lines = [
            models.Span(dimension=way, line_color=colours.HIGHLIGHT, line_alpha=0.4) for way in ("width", "height")
        ]
        for line in self._lines:
            plot.add_layout(line)
        plot.on_event(events.Tap, lambda event: on_tap(self._voxel_at(event.y, event.x)))
        self._title, self._slider = PanelHeader(name), ui.slider(self, "index", "Slice", css_classes=["grow", name])
        self.layout = ui.box("card", self._title, ui.well(plot), ui.box("row", self._slider))

    def show(self, plane: Plane, shape: tuple[int, ...], spacing: Sequence[float], method: str) -> None:
        self.plane, self._shape = plane, shape
        self._sides = np.array([shape[axis] for axis in plane.axes])
        lengths = self._sides * [spacing[axis] for axis in plane.axes]
        # The stage's unit is a thousandth of the longer side, so it never asks for a closer crop.
        self._steps = 1000 * lengths / lengths.max() / self._sides
        self._stride = math.ceil(self._sides.max() / MOST_PIXELS_A_SIDE)
        self._stage.show(tuple(self._sides * self._steps))
        self._slider.end = max(shape[plane.axis] - 1, 1)
        self._title.label(" · ".join(filter(None, (method, plane.sides))), title=plane.name)

    def frame(self, box: tuple[slice, ...]) -> None:
        """Zoom to a box of the volume, with enough round it to tell where it is."""
        if not box:
            return self._stage.zoom_to(None)
        ends = []
        for side, axis in enumerate(self.plane.axes):
            low, high = sorted(self._place(side, end) for end in (box[axis].start, box[axis].stop - 1))
            reach = max((high - low + self._steps[side]) / 2, 130, 28 * self._steps.min())
            ends += [(low + high) / 2 - reach, (low + high) / 2 + reach]
        return self._stage.zoom_to([round(end) for end in ends])

    def cut(self, volume: np.ndarray) -> np.ndarray:
        return self.plane.cut(volume, self.index)

    def draw(self, **layers: np.ndarray | None) -> None:
        stride = self._stride
        for name, pixels in layers.items():
            if pixels is None:
                stage.clear(self._sources[name])
                continue
            shown = np.ascontiguousarray(pixels[::stride, ::stride])
            height, width = shown.shape * self._steps * stride
            self._sources[name].data = {"image": [shown], "x": [0], "y": [0], "dw": [width], "dh": [height]}
        base, steps = np.full(3, self.index), np.zeros((2, 3), int)
        for side, axis in enumerate(self.plane.axes):
            base[axis] = self.plane.turned(side, 0, self._shape)
            steps[side, axis] = -stride if self.plane.flips[side] else stride
        self._about.data = {"base": base.tolist(), "down": steps[0].tolist(), "across": steps[1].tolist()}

    def mark(self, voxel: Sequence[int]) -> None:
        """Show where the other two planes cut this one."""
        for side, axis in enumerate(self.plane.axes):
            self._lines[side].location = self._place(side, voxel[axis])

    def _place(self, side: int, index: int) -> float:
        return float((self.plane.turned(side, index, self._shape) + 0.5) * self._steps[side])

    def _voxel_at(self, *place: float) -> dict[int, int]:
        shown = np.clip(np.floor(np.array(place) / self._steps), 0, self._sides - 1)
        return {
            axis: int(self.plane.turned(side, shown[side], self._shape)) for side, axis in enumerate(self.plane.axes)
        }
