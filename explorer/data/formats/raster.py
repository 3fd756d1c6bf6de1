"""A decoded file, before anything is decided about its meaning."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from explorer.data.notes import CommonNotes, FileNote
from explorer.errors import InputError, UnreadableFileError

ORIENTATION_TAG = 274
# The usual nodata of floats is the largest float32, which writers round differently in the tag.
_EXTREME = 3.4e38


@dataclass
class Raster:
    """Pixels as stored. With `channels`, the last axis is grey + alpha, RGB or RGBA."""

    name: str
    pixels: np.ndarray
    channels: bool = False
    palette: np.ndarray | None = None
    """RGBA per index, as (256 or more, 4) uint8."""
    lossy: bool = False
    nodata: float | None = None
    masked: np.ndarray | None = None
    """Where a GeoTIFF's mask or alpha band says that it has no data."""
    spacing: tuple[float, ...] = ()
    """Of each axis in mm, if the header has it."""
    affine: np.ndarray | None = None
    """From the first three axes to the scanner's right, front and top, if the header has it."""
    is_cropped: bool = False
    """Whether its format keeps only a box round the labels, all else being background."""
    names: dict[int, str] = field(default_factory=dict)
    """Of its labels, if the file has them."""
    notes: list[FileNote] = field(default_factory=list)

    def refusal(self, cause: str) -> InputError:
        return InputError(f"{self.name}: {cause}")

    def orient(self, tag: int | None) -> None:
        """Apply an EXIF or TIFF orientation."""
        if tag is None or tag not in range(2, 9):
            return
        self.pixels = _turned(self.pixels, tag)
        self.masked = None if self.masked is None else _turned(self.masked, tag)
        self.notes.append(CommonNotes.REORIENTED)

    def nodata_mask(self) -> np.ndarray | None:
        """Where a GeoTIFF has no data. Masks often declare their background, 0, as nodata: that is kept."""
        if not self.nodata or self.channels:
            return self.masked
        if abs(self.nodata) > _EXTREME:
            mask = np.abs(self.pixels) > np.float32(_EXTREME)
        else:
            mask = np.isnan(self.pixels) if math.isnan(self.nodata) else self.pixels == self.nodata
        mask = mask if self.masked is None else mask | self.masked
        return mask if mask.any() else None

    def clear_nodata(self, fill: float = 0) -> np.ndarray | None:
        """Fill the pixels without data, and say where they were."""
        if (mask := self.nodata_mask()) is not None:
            if (self.nodata or 0) > 0 and not self.pixels[~mask].any():  # A copied profile can tag a mask's 255.
                self.notes.append(CommonNotes.NODATA_ONLY)
            self.pixels = np.where(mask, fill or self.pixels.dtype.type(0), self.pixels)
        return mask


def _turned(pixels: np.ndarray, tag: int) -> np.ndarray:
    pixels = pixels.swapaxes(0, 1) if tag >= 5 else pixels
    pixels = np.flipud(pixels) if tag in (3, 4, 7, 8) else pixels
    return np.fliplr(pixels) if tag in (2, 3, 6, 7) else pixels


def full_palette(colours: np.ndarray) -> np.ndarray:
    palette = np.tile(np.array([0, 0, 0, 255], np.uint8), (max(256, len(colours)), 1))
    palette[: len(colours), : colours.shape[1]] = colours
    return palette


class Limits(NamedTuple):
    """In millions. Without one for voxels, a stack counts as one large image."""

    pixels: float
    voxels: float | None = None


def check_size(name: str, shape: Sequence[int], limits: Limits) -> None:
    """Refuse from a header's shape, before any pixel is decoded."""
    if min(shape, default=0) < 0:  # A decoder would take the negative size for no limit at all.
        raise UnreadableFileError(f"{name}: its header gives the size {'×'.join(map(str, shape))}. Export it again.")
    millions, limit, unit = math.prod(shape) / 1e6, limits.pixels, "megapixels"
    if limits.voxels is not None and sum(side > 1 for side in shape) > 2:
        limit, unit = limits.voxels, "megavoxels"
    if millions > limit:
        raise InputError(
            f"{name}: {'×'.join(map(str, shape))} is {millions:,.4g} {unit}, over the limit of "
            f"{limit:,.4g}. If the file is meant to be this large, raise --max-{unit}."
        )
