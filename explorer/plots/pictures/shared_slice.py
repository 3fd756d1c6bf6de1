"""The one view of a volume on which several methods are compared."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explorer.data.datasets.dataset import Case
from explorer.data.masks.grids import fit_scan
from explorer.data.masks.labels import LabelMap
from explorer.data.masks.resize import resize_nearest
from explorer.data.reading import Reading
from explorer.plots.layers.planes import Plane, planes_of, scan_window

_MARGIN, _LEAST_SIDE, _MOST_STRETCH = 1.5, 48, 20


@dataclass(frozen=True)
class SharedSlice:
    """A square round the structures of one slice, in true proportions."""

    grid: LabelMap
    plane: Plane
    index: int
    box: tuple[slice, ...]
    shape: tuple[int, ...]
    holds_truth: bool

    @classmethod
    def of(cls, grid: LabelMap, volumes: Sequence[np.ndarray]) -> "SharedSlice":
        """Across the coarsest axis, where the first volume, the GT, has the most labels and then the most voxels."""
        spacing = np.array(grid.spacing or (1, 1, 1))
        plane = min(planes_of(grid.affine), key=lambda each: -round(spacing[each.axis], 1))
        sizes = np.count_nonzero(volumes[0], axis=plane.axes)
        if holding := np.flatnonzero(sizes).tolist():
            index = max(holding, key=lambda at: (len(np.unique(plane.cut(volumes[0], at))), sizes[at]))
        else:
            index = sum(np.count_nonzero(each, axis=plane.axes) for each in volumes).argmax()  # type: ignore[union-attr]
        used = np.logical_or.reduce([plane.cut(each, index) != 0 for each in volumes])
        steps = spacing[list(plane.axes)]
        steps, extent = np.minimum(steps / steps.min(), _MOST_STRETCH), np.array(used.shape)
        points = np.argwhere(used) if used.any() else np.array([(0, 0), extent - 1])
        low, high = points.min(axis=0), points.max(axis=0) + 1
        sides = np.minimum(np.ceil(max(_MARGIN * ((high - low) * steps).max(), _LEAST_SIDE) / steps), extent).astype(
            int
        )
        start = np.clip((low + high - sides) // 2, 0, extent - sides)
        shape = tuple(np.rint(sides * steps).astype(int).tolist())
        return cls(grid, plane, int(index), tuple(map(slice, start, start + sides)), shape, bool(holding))

    @property
    def name(self) -> str:
        """With the number that Audit shows, from 0."""
        plane = f"{self.plane.name.lower()} " if self.plane.sides else ""
        return f"{plane}slice {self.index}{'' if self.holds_truth else ', no GT'}"

    def cut(self, volume: np.ndarray) -> np.ndarray:
        return resize_nearest(self.plane.cut(volume, self.index)[self.box], self.shape)

    def scan(self, case: Case, reading: Reading) -> np.ndarray | None:
        if case.image is None:
            return None
        scan = fit_scan(case.image, self.grid, reading)
        level, width = scan_window(scan)[2:]
        shares = (np.nan_to_num(self.cut(scan).astype(float)) - level) / width + 0.5
        return np.rint(255 * shares.clip(0, 1)).astype(np.uint8)
