"""Which pixels of an image go to the browser."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.metrics.core.compiling import frozen, kernel
from explorer.plots.colours import channels

MOST_PIXELS_A_SIDE = 1024
_MOST_CONTOUR_POINTS = 60_000

Pixels = tuple[slice, slice] | tuple[np.ndarray, np.ndarray]
"""An index of an image's rows and columns."""


@dataclass(frozen=True)
class Window:
    """A half-open crop, shown at one pixel for each block of step × step, and so at `side` pixels at most."""

    top: int
    bottom: int
    left: int
    right: int
    side: int = MOST_PIXELS_A_SIDE

    @classmethod
    def whole(cls, shape: tuple[int, ...], side: int = MOST_PIXELS_A_SIDE) -> "Window":
        return cls(0, shape[0], 0, shape[1], side)

    @classmethod
    def around(cls, shape: tuple[int, ...], top: float, bottom: float, left: float, right: float) -> "Window":
        """What is in view, and a margin to pan into if that costs no resolution."""
        side = max(bottom - top, right - left, 1)
        margin = max(0, MOST_PIXELS_A_SIDE * math.ceil(side / MOST_PIXELS_A_SIDE) - side - 2) / 2

        def span(start: float, stop: float, size: int) -> tuple[int, int]:
            first = min(max(int(start - margin), 0), size - 1)
            return first, min(max(math.ceil(stop + margin), first + 1), size)

        return cls(*span(top, bottom, shape[0]), *span(left, right, shape[1]))

    @property
    def step(self) -> int:
        return math.ceil(max(self.bottom - self.top, self.right - self.left) / self.side)

    @property
    def crop(self) -> tuple[slice, slice]:
        return np.s_[self.top : self.bottom, self.left : self.right]

    @property
    def strided(self) -> tuple[slice, slice]:
        return np.s_[self.top : self.bottom : self.step, self.left : self.right : self.step]

    def worst_pixels(self, badness: np.ndarray) -> Pixels:
        """An index of each block's worst pixel, given the crop's badness, whose sign does not count.

        Striding would hide thin errors.
        """
        if self.step == 1:
            return self.crop
        rows, columns = np.empty((2, *badness[:: self.step, :: self.step].shape), np.intp)
        _find_worst(frozen(badness), self.step, self.top, self.left, np.empty(rows.shape[1]), rows, columns)
        return rows, columns

    def placed(self, image: np.ndarray) -> dict[str, list]:
        """The columns of an image glyph's data source."""
        height, width = image.shape[:2]
        place = {"x": self.left, "y": self.top, "dw": width * self.step, "dh": height * self.step}
        return {"image": [np.ascontiguousarray(image)]} | {name: [value] for name, value in place.items()}

    def outline(self, mask: np.ndarray) -> dict[str, np.ndarray]:
        """The columns of a line glyph that runs round a mask sampled at this window."""
        import contourpy

        lines: Any = contourpy.contour_generator(z=np.pad(mask, 1), line_type="ChunkCombinedOffset").lines(0.5)
        points, starts = lines[0][0], lines[1][0]
        if points is None or starts is None:
            return {"x": np.empty(0), "y": np.empty(0)}
        lengths = np.diff(starts).astype(np.int64)
        longest = np.argsort(-lengths, kind="stable")
        kept = longest[: max(1, int(np.searchsorted(lengths[longest].cumsum(), _MOST_CONTOUR_POINTS)))]
        gap = np.full((1, 2), np.nan)
        joined = np.concatenate([part for i in kept for part in (points[starts[i] : starts[i + 1]], gap)])
        x, y = ((joined - 0.5) * self.step + [self.left, self.top]).astype(np.float32).T
        return {"x": x.copy(), "y": y.copy()}


@kernel
def _find_worst(
    badness: np.ndarray, step: int, top: int, left: int, worst: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> None:
    """Of equally bad pixels, the first in reading order. `worst` holds each block's so far, in one row of blocks."""
    for row in range(badness.shape[0]):
        line, own_rows, own_columns = badness[row], rows[row // step], columns[row // step]
        is_first_row = row % step == 0
        for block in range(worst.size):
            most, at = -1.0 if is_first_row else worst[block], -1
            for column in range(block * step, min(block * step + step, line.size)):
                size = abs(np.float64(line[np.uint64(column)]))
                at, most = column if size > most else at, max(size, most)
            if at >= 0 or is_first_row:
                worst[block], own_rows[block], own_columns[block] = most, top + row, left + max(at, block * step)


def packed_rgba(rgb: np.ndarray) -> np.ndarray:
    """8-bit RGB as the 32-bit pixels that Bokeh draws."""
    rgba = np.full((*rgb.shape[:2], 4), 255, np.uint8)
    rgba[..., : rgb.shape[2]] = rgb
    return rgba.view(np.uint32)[..., 0]


def packed_colours(colours: Sequence[str]) -> np.ndarray:
    """The same for a table of #rrggbb or #rrggbbaa colours."""
    return np.array(list(map(channels, colours)), np.uint8).view(np.uint32)[:, 0]
