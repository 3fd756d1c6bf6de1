"""The decoder for TIFF. tifffile hands over samples as they are stored, so their meaning is settled here."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from explorer.data.formats.geotiff import has_geo_tags, lay_on_ground, mark_missing, nodata_value
from explorer.data.formats.paired import context_of
from explorer.data.formats.raster import ORIENTATION_TAG, Limits, Raster, check_size, full_palette
from explorer.data.formats.tiff_spacing import set_spacing
from explorer.data.notes import CommonNotes, FileNote
from explorer.errors import InputError, UnreadableFileError

SMALLER_PASSED_OVER = FileNote("a smaller picture before the image was taken for a thumbnail, and not scored")
PLANES_AS_COLOURS = FileNote(
    "its planes were read as colours; if they are slices, save it with photometric='minisblack'", True
)
_DARK = 32
_OTHER_COLOUR_SPACES = {5: "CMYK", 6: "YCbCr", 8: "Lab", 9: "Lab", 10: "Lab"}

# We read that tag ourselves, and tifffile would complain of its commonest value once for every file.
logging.getLogger("tifffile").addFilter(lambda record: "parsing GDAL_NODATA" not in record.getMessage())


def decode_tiff(path: Path, limit: Limits) -> Raster:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        series = max(tiff.series, key=_prominence)
        page, others = series.keyframe, [each for each in tiff.series if each is not series]
        if page.compression not in tifffile.TIFF.DECOMPRESSORS:
            raise UnreadableFileError(
                f"{path}: it is a TIFF with the compression {getattr(page.compression, 'name', page.compression)}, "
                "which is not read. Save it with LZW or Deflate."
            )
        samples = series.axes.find("S")
        coloured = samples >= 0 and series.shape[samples] in (2, 3, 4)
        extent = tuple(size for axis, size in enumerate(series.shape) if not (coloured and axis == samples))
        check_size(str(path), extent, limit)
        if alike := [each for each in others if each.shape == series.shape and not each.keyframe.is_mask]:
            raise InputError(f"{path}: it holds {1 + len(alike)} separate images. Save each as a file of its own.")
        is_jpeg = page.compression in (tifffile.COMPRESSION.JPEG, tifffile.COMPRESSION.OJPEG)
        if (space := _OTHER_COLOUR_SPACES.get(page.photometric)) and not (is_jpeg and space == "YCbCr"):
            raise InputError(f"{path}: its colours are {space}. Save it as grey or RGB.")
        has_alpha = any(kind in (1, 2) for kind in page.extrasamples)
        if coloured and page.photometric == tifffile.PHOTOMETRIC.MINISBLACK and not has_alpha:
            coloured = series.shape[samples] == 3
        if series.dtype.kind == "f" and (nodata := nodata_value(page)) is not None:
            with np.errstate(over="ignore"):
                page.nodata = series.dtype.type(nodata)  # What tiles that were left out are filled with.
        pixels = _pixels(series)
        by_tifffile = tiff.is_shaped or "tifffile" in page.software
        is_bare_array = coloured and by_tifffile and not is_jpeg and not has_geo_tags(page)
        coloured = coloured and not (is_bare_array and _are_slices(pixels, samples))
        raster = Raster(str(path), np.moveaxis(pixels, samples, -1) if coloured else pixels, coloured, lossy=is_jpeg)
        masks = (each for each in others if each.keyframe.is_mask and each.shape == extent)
        mark_missing(raster, page, next(map(_pixels, masks), None), has_alpha=has_alpha)
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None:
            raster.pixels = raster.pixels.astype(np.uint8) if pixels.dtype == np.bool_ else raster.pixels
            raster.palette = full_palette((page.colormap >> 8 if page.colormap.max() > 255 else page.colormap).T)
        elif page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
            _show_white_as_high(raster, page.bitspersample, by_tifffile=by_tifffile)
        set_spacing(raster, path, tiff, series)
        if coloured and is_bare_array and (samples != pixels.ndim - 1 or _may_be_masks(pixels)):
            raster.notes.append(PLANES_AS_COLOURS)
        if series is not tiff.series[0]:
            raster.notes.append(SMALLER_PASSED_OVER)
        lay_on_ground(raster, path, page)
        if raster.pixels.ndim - raster.channels == 2 and context_of(path).orient:
            raster.orient(page.tags.valueof(ORIENTATION_TAG))
    return raster


def _prominence(series: Any) -> tuple[bool, int]:
    page = series.keyframe
    return not page.is_mask, page.imagewidth * page.imagelength


def _are_slices(pixels: np.ndarray, samples: int) -> bool:
    """tifffile tags an array as RGB if its first or last axis has three or four entries, whatever they hold."""
    if samples != pixels.ndim - 1:
        # Labels count from 1 and masks are 0 and 255. A palette's colours are neither.
        is_bright = pixels.dtype == np.uint8 and ((pixels >= 2 * _DARK) & (pixels < 255)).any()
        return not (pixels.shape[samples] == 3 and is_bright and not (pixels == 1).any())
    if pixels.dtype.kind not in "ui":
        return False
    is_dark = bool(pixels.max() < _DARK)  # As colours, all but black and transparent.
    if pixels.shape[-1] != 3:
        return is_dark and pixels.shape[-1] == 4
    return (is_dark or pixels.dtype != np.uint8) and _is_not_grey(pixels)


def _is_not_grey(pixels: np.ndarray) -> bool:
    return bool(np.ptp(pixels[..., :3], axis=-1).any())


def _may_be_masks(pixels: np.ndarray) -> bool:
    """Pure colours are also what a few slices of 0 and 255 look like."""
    return bool(((pixels == 0) | (pixels == 255)).all()) and _is_not_grey(pixels)


def _pixels(series: Any) -> np.ndarray:
    last = series.pages[-1] or series.keyframe
    if max(map(sum, zip(last.dataoffsets, last.databytecounts, strict=True))) > series.parent.filehandle.size:
        raise ValueError("its pixels run past its end")  # Later versions of tifffile would pad them with zeros.
    return series.asarray(maxworkers=1)


def _show_white_as_high(raster: Raster, bits: int, *, by_tifffile: bool) -> None:
    kind = raster.pixels.dtype.kind
    if kind not in "bu":
        raise InputError(f"{raster.name}: it stores white as 0, but has no value for black. Save it with black as 0.")
    if kind == "b" and by_tifffile:  # It tags every boolean array so, without meaning to invert it.
        return
    raster.pixels = ~raster.pixels if kind == "b" else 2**bits - 1 - raster.pixels
    raster.notes.append(CommonNotes.WHITE_IS_ZERO)
