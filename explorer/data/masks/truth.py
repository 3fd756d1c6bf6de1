"""Reading the ground truth of a binary task."""

import numpy as np

from explorer.data.formats.decode import Source, decode
from explorer.data.formats.raster import Raster
from explorer.data.masks.channels import Plane, to_plane
from explorer.data.masks.label_text import label_text
from explorer.data.masks.resize import resize_mask
from explorer.data.notes import CommonNotes, FileNote, listed
from explorer.data.reading import Reading
from explorer.metrics.core.arrays import two_valued
from explorer.metrics.maps.pair import Truth


def read_truth(source: Source, reading: Reading) -> tuple[Truth, list[FileNote]]:
    """The mask, and what was done to get it. An ambiguous file is refused."""
    raster = decode(source, "ground truth", reading.max_megapixels)
    plane = to_plane(raster)
    ignored = raster.clear_nodata()
    if ignored is not None:
        raster.notes.append(CommonNotes.NODATA)
    if reading.ignore and (chosen := np.isin(raster.pixels, reading.ignore)).any():
        ignored = chosen if ignored is None else ignored | chosen
        raster.pixels = np.where(chosen, raster.pixels.dtype.type(0), raster.pixels)
        raster.notes.append(CommonNotes.IGNORED)
    if ignored is not None and ignored.all():
        raster.notes.append(CommonNotes.ALL_VOID)
    if raster.pixels.dtype.kind == "f" and not np.isfinite(raster.pixels).all():
        raise raster.refusal("the GT holds NaN or infinity. Store unlabelled pixels as 255 and pass --ignore 255.")
    mask = np.isin(raster.pixels, reading.foreground) if reading.foreground else _foreground(raster, plane)
    if reading.size:
        has_greys = {CommonNotes.GREYS_CUT, CommonNotes.MUCH_GREY_CUT} & set(
            raster.notes
        ) and raster.pixels.dtype == np.uint8
        mask = resize_mask(raster.pixels if has_greys else mask, reading.size)
        ignored = None if ignored is None else resize_mask(ignored, reading.size)
    return Truth(mask, ignored), raster.notes


def _foreground(raster: Raster, plane: Plane) -> np.ndarray:
    pixels = raster.pixels
    mask = two_valued(pixels)
    if mask is not None:
        if plane is Plane.COLOURS:
            raster.notes.append(CommonNotes.ONE_COLOUR)
        elif pixels.dtype != np.bool_ and pixels.max() not in (0, 255):
            raster.notes.append(CommonNotes.LOW_FOREGROUND)
        return mask
    values = np.flatnonzero(np.bincount(pixels.ravel())) if pixels.dtype == np.uint8 else np.unique(pixels)
    full = _full_scale(pixels, values)
    mask = pixels > full * 128 / 255
    if plane is not Plane.GREY or values[0] < 0 or not mask.any() or _has_void(raster, values):
        raise raster.refusal(_label_map_advice(values, plane))
    raster.notes.append(CommonNotes.MUCH_GREY_CUT if _has_much_grey(pixels, values, full) else CommonNotes.GREYS_CUT)
    return mask


def _full_scale(pixels: np.ndarray, values: np.ndarray) -> int:
    if pixels.dtype == np.uint16 or values[-1] > 255:
        return 65535
    return 1 if pixels.dtype.kind == "f" and values[-1] <= 1 else 255


def _has_much_grey(pixels: np.ndarray, values: np.ndarray, full: int) -> bool:
    """Whether greys cover more than a soft edge would. Compression noise lies at both ends, and labels at one."""
    noise = 0.1 * full if values[-2] > full / 2 else 0
    marked = pixels > noise
    most = 0.5 if noise and len(values) > 8 else 0.1
    return bool(np.count_nonzero(marked & (pixels < 0.9 * full)) > most * np.count_nonzero(marked))


def _has_void(raster: Raster, values: np.ndarray) -> bool:
    """A few small labels that outweigh the 255s. Compression noise and faint halos do not."""
    if raster.lossy or values[-1] != 255 or values[-2] > 32 or len(values) > 8:
        return False
    if set(values.tolist()) <= {0, 1, 255}:
        return True
    return bool(np.count_nonzero(raster.pixels) > 2 * np.count_nonzero(raster.pixels == 255))


def _label_map_advice(values: np.ndarray, plane: Plane) -> str:
    names = list(map(label_text, values.tolist()))
    noun = {Plane.GREY: "values", Plane.INDICES: "palette indices", Plane.COLOURS: "colours"}[plane]
    void = "If 255 marks unlabelled pixels, pass --ignore 255. " if values[-1] == 255 else ""
    ids = " If they number objects, use --protocol panoptic or parcels." if len(values) > 8 else ""
    return (
        f"the GT holds the {noun} {listed(names, 8)}, so it looks like a label map, not one mask. "
        f"{void}Say which {noun} are the object, as in --foreground '{names[min(1, len(names) - 1)]}', "
        f"or score every class with --protocol semantic or medical.{ids}"
    )
