"""The planes in which a volume is shown, turned as a radiologist expects where the header allows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

# For each plane: the world axis that it cuts, then the ones that run down and across. The world is RAS.
_ANATOMY = {"Axial": (2, 1, 0), "Coronal": (1, 2, 0), "Sagittal": (0, 2, 1)}
PLANE_NAMES = tuple(name.lower() for name in _ANATOMY)
"""In the order of `planes_of`. Without a header, they stand for the array's axes."""
_SIDES = ("R", "A", "S")


@dataclass(frozen=True)
class Plane:
    """Slices across `axis`, with two other array axes running down and across, perhaps backwards."""

    name: str
    axis: int
    axes: tuple[int, int]
    flips: tuple[bool, bool] = (False, False)
    sides: str = ""

    def cut(self, volume: np.ndarray, index: int) -> np.ndarray:
        plane = volume.transpose(self.axis, *self.axes)[index]
        return plane[:: -1 if self.flips[0] else 1, :: -1 if self.flips[1] else 1]

    def turned(self, side: int, position: Any, shape: tuple[int, ...]) -> Any:
        """An array index as a row (side 0) or column (side 1) of the slice, or the reverse."""
        return shape[self.axes[side]] - 1 - position if self.flips[side] else position


def planes_of(affine: np.ndarray | None) -> list[Plane]:
    if affine is not None:
        from nibabel.orientations import io_orientation

        world, signs = io_orientation(affine).T
        if not np.isnan(world).any():
            axis = [int(each) for each in np.argsort(world)]
            return [
                Plane(
                    name,
                    axis[cut],
                    (axis[down], axis[across]),
                    (bool(signs[axis[down]] > 0), bool(signs[axis[across]] > 0)),
                    f"{_SIDES[down]} up, {_SIDES[across]} left",
                )
                for name, (cut, down, across) in _ANATOMY.items()
            ]
    return [Plane(f"Axis {axis}", axis, axes) for axis, axes in enumerate(((1, 2), (0, 2), (0, 1)))]


def scan_window(scan: np.ndarray) -> tuple[float, float, float, float]:
    """A scan's least intensity and its span, and the level and width of a window that shows most of it."""
    sample = np.nan_to_num(scan[::3, ::3, ::3].astype(float), posinf=0, neginf=0)
    least, low, high, most = np.percentile(sample, [0, 1, 99.5, 100]).tolist()
    span = (most - least) or 1
    return least, span, (low + high) / 2, (high - low) or span
