"""One slice of a volume, in true proportions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from explorer.data.masks.labels import LabelMap
from explorer.errors import InputError
from explorer.figures.picture import Picture
from explorer.figures.scene import Scene
from explorer.plots.layers.planes import PLANE_NAMES, Plane, scan_window


def plane_of(scene: Scene, planes: Sequence[Plane]) -> Plane:
    return planes[PLANE_NAMES.index(scene.view.plane or "axial")]


@dataclass(frozen=True)
class Section:
    scene: Scene
    grid: LabelMap
    plane: Plane
    index: int

    @classmethod
    def of(cls, scene: Scene, grid: LabelMap, plane: Plane, worst: Callable[[], int]) -> "Section":
        index, count = scene.view.slice, grid.values.shape[plane.axis]
        if index is not None and index not in range(count):
            raise InputError(f"slice is {index!r}. The {plane.name.lower()} slices run from 0 to {count - 1}.")
        return cls(scene, grid, plane, worst() if index is None else int(index))

    @property
    def name(self) -> str:
        plane = self.plane.name.lower()
        return (
            f"{plane} slice {self.index} ({self.plane.sides})" if self.plane.sides else f"slice {self.index} of {plane}"
        )

    @property
    def steps(self) -> list[float]:
        """A pixel's height and width."""
        return [(self.grid.spacing or (1, 1, 1))[axis] for axis in self.plane.axes]

    def cut(self, volume: np.ndarray) -> np.ndarray:
        return self.plane.cut(volume, self.index)

    def scan(self) -> np.ndarray | None:
        """The intensities in the view's window, as 8-bit RGB."""
        if (scan := self.scene.scan(self.grid)) is None:
            return None
        level, width = scan_window(scan)[2:] if self.scene.view.window is None else self.scene.view.window
        shares = (np.nan_to_num(self.cut(scan).astype(float)) - level) / (width or 1) + 0.5
        return np.rint(255 * shares.clip(0, 1)).astype(np.uint8)[..., None].repeat(3, axis=-1)

    def around(self, box: tuple[slice, ...]) -> list[float] | None:
        """A square view of a box of the volume, with enough round it to tell where it is."""
        if not box:
            return None
        shape = self.grid.values.shape
        ends = [
            sorted(self.plane.turned(side, end, shape) + 0.5 for end in (box[axis].start, box[axis].stop - 1))
            for side, axis in enumerate(self.plane.axes)
        ]
        lengths = [(high - low + 1) * step for (low, high), step in zip(ends, self.steps, strict=True)]
        reach = max(0.75 * max(lengths), 28 * min(self.steps))
        return [
            round((low + high) / 2 + sign * reach / step)
            for (low, high), step in zip(ends, self.steps, strict=True)
            for sign in (-1, 1)
        ]

    def picture(self, ax: Axes, zoom: Sequence[float] | str | None) -> Picture:
        height, width = self.steps
        shown = Picture(ax, [self.grid.values.shape[axis] for axis in self.plane.axes], zoom, height / width)
        shown.slice = self.name
        if self.grid.spacing:
            shown.scale_bar(width)
        return shown
