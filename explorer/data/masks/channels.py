"""Reducing palettes, alpha and colour to the one plane that a mask or map means."""

from enum import Enum, auto

import numpy as np

from explorer.data.formats.raster import Raster
from explorer.data.masks.label_text import colour_labels
from explorer.data.notes import CommonNotes, FileNote

# How far apart, of 255, JPEG may push the channels of a grey pixel.
_CHROMA_NOISE = 16


class Plane(Enum):
    GREY = auto()
    INDICES = auto()
    COLOURS = auto()
    """Each pixel is its colour's label."""


def to_plane(raster: Raster) -> Plane:
    """Make the raster's pixels one plane, and say what its numbers are."""
    if raster.palette is not None:
        return _from_palette(raster, raster.palette)
    if not raster.channels:
        return Plane.GREY
    pixels, raster.channels = raster.pixels, False
    if pixels.shape[-1] in (2, 4):
        pixels, alpha = pixels[..., :-1], pixels[..., -1]
        if alpha.min() != alpha.max():
            note = CommonNotes.ALPHA_OVER_GREYS if _shows_greys(pixels, alpha) else CommonNotes.ALPHA_USED
            return _settle(raster, alpha, note)
        if not alpha.any() and (pixels == pixels.flat[: pixels.shape[-1]]).all():
            return _settle(raster, alpha, CommonNotes.TRANSPARENT)
        raster.notes.append(CommonNotes.ALPHA_DROPPED)
    if pixels.shape[-1] == 1:
        raster.pixels = pixels[..., 0]
        return Plane.GREY
    red, green, blue = (np.ascontiguousarray(pixels[..., channel]) for channel in range(3))
    if all(np.array_equal(red, other, equal_nan=red.dtype.kind == "f") for other in (green, blue)):
        return _settle(raster, red, CommonNotes.GREY_FROM_RGB)
    if pixels.dtype != np.uint8:
        pixels = to_eight_bits(pixels)
        red, green, blue = np.moveaxis(pixels, -1, 0)
    brightest = np.maximum(np.maximum(red, green), blue)
    chroma = brightest - np.minimum(np.minimum(red, green), blue)
    if chroma.max() <= _CHROMA_NOISE and chroma.mean() < 2 and (raster.lossy or brightest.max() > 64):
        greys = np.rint(pixels.mean(axis=-1, dtype=np.float32)).astype(np.uint8)
        return _settle(raster, greys, CommonNotes.GREY_FROM_RGB)
    if raster.lossy and (mask := _noisy_single_colour(pixels, brightest)) is not None:
        return _settle(raster, mask, CommonNotes.ONE_COLOUR)
    raster.pixels = colour_labels(red, green, blue)
    return Plane.COLOURS


def to_eight_bits(pixels: np.ndarray) -> np.ndarray:
    """Colours for display or comparison; never for scoring."""
    if pixels.dtype == np.uint8:
        return pixels
    values = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
    low, high = min(float(values.min()), 0), float(values.max())
    full = 1 if high <= 1 else 255 if high <= 255 else high
    return np.rint((values - low) * (255 / (full - low))).astype(np.uint8)


def _settle(raster: Raster, plane: np.ndarray, note: FileNote, kind: Plane = Plane.GREY) -> Plane:
    raster.pixels = plane
    raster.notes.append(note)
    return kind


def _shows_greys(pixels: np.ndarray, alpha: np.ndarray) -> bool:
    """Whether the opaque part is a grey picture of its own, as that of a mask with a transparent margin is."""
    opaque = pixels[alpha == alpha.max()]
    return bool((opaque == opaque[:, :1]).all() and opaque.min() != opaque.max())


def _from_palette(raster: Raster, palette: np.ndarray) -> Plane:
    used = np.flatnonzero(np.bincount(raster.pixels.ravel()))
    colours, alpha = palette[used, :3], palette[used, 3]
    is_black = colours.max(axis=1) == 0
    # A label palette can hold one grey class, as PASCAL VOC's does for cars.
    if len(used) == 2 and used[0] == 0 and (is_black[0] or not alpha[0]) and np.ptp(palette[:, :3], axis=1).any():
        return _settle(raster, raster.pixels, CommonNotes.PALETTE_INDICES, Plane.INDICES)
    if len(used) == 1 and not alpha[0]:
        return _settle(raster, palette[:, 3][raster.pixels], CommonNotes.TRANSPARENT)
    if np.ptp(alpha) and not np.ptp(colours[alpha > 0], axis=0).any():
        return _settle(raster, palette[:, 3][raster.pixels], CommonNotes.ALPHA_USED)
    if not np.ptp(colours, axis=1).any():
        return _settle(raster, palette[:, 0][raster.pixels], CommonNotes.PALETTE_GREYS)
    if len(used) == 2 and is_black[1]:  # GIF writers and PNG optimisers order a palette as they like.
        raster.pixels = colour_labels(*palette[:, :3].T)[raster.pixels]
        return Plane.COLOURS
    return _settle(raster, raster.pixels, CommonNotes.PALETTE_INDICES, Plane.INDICES)


def _noisy_single_colour(pixels: np.ndarray, brightest: np.ndarray) -> np.ndarray | None:
    """The mask in a JPEG of one flat colour on black, or None for any other picture."""
    colour = np.median(pixels[brightest > brightest.max() // 2], axis=0)
    luma = pixels @ np.array([0.299, 0.587, 0.114], np.float32)  # JPEG keeps luma sharp and blurs chroma.
    level = float(colour @ [0.299, 0.587, 0.114])
    mask = luma > level / 2
    if mask.all() or not mask.any():
        return None
    flat = np.percentile(np.abs(pixels[mask] - colour).max(axis=-1), 60) <= 24
    return mask if flat and np.median(brightest[~mask]) <= 8 and np.abs(luma - level * mask).mean() < 3 else None
