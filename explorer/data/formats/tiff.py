"""The decoder for TIFF. tifffile hands over samples as they are stored, so their meaning is settled here."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from explorer.data.formats.geotiff import mark_missing, nodata_value
from explorer.data.formats.raster import ORIENTATION_TAG, Limits, Raster, check_size, full_palette
from explorer.data.notes import CommonNotes
from explorer.errors import InputError

_IMAGEJ_UNITS = {"cm": 10, "mm": 1, "nm": 1e-6} | dict.fromkeys(("um", "micron", "µm", r"\u00B5m"), 1e-3)
_OTHER_COLOUR_SPACES = {5: "CMYK", 6: "YCbCr", 8: "Lab", 9: "Lab", 10: "Lab"}

# We read that tag ourselves, and tifffile would complain of its commonest value once for every file.
logging.getLogger("tifffile").addFilter(lambda record: "parsing GDAL_NODATA" not in record.getMessage())


def decode_tiff(path: Path, limit: Limits) -> Raster:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        series, *others = tiff.series
        page = series.keyframe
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
        raster = Raster(str(path), np.moveaxis(pixels, samples, -1) if coloured else pixels, coloured, lossy=is_jpeg)
        masks = (each for each in others if each.keyframe.is_mask and each.shape == extent)
        mark_missing(raster, page, next(map(_pixels, masks), None), has_alpha=has_alpha)
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None:
            raster.pixels = raster.pixels.astype(np.uint8) if pixels.dtype == np.bool_ else raster.pixels
            raster.palette = full_palette((page.colormap >> 8 if page.colormap.max() > 255 else page.colormap).T)
        elif page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
            _show_white_as_high(raster, page.bitspersample, by_tifffile=tiff.is_shaped or "tifffile" in page.software)
        raster.spacing = _imagej_spacing(tiff.imagej_metadata or {}, page.resolution, series.axes)
        if len(extent) == 2:
            raster.orient(page.tags.valueof(ORIENTATION_TAG))
    return raster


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


def _imagej_spacing(metadata: dict, resolution: tuple[float, float], axes: str) -> tuple[float, ...]:
    unit = _IMAGEJ_UNITS.get(str(metadata.get("unit")))
    if unit is None or axes not in ("YX", "ZYX") or not all(resolution):
        return ()
    steps = float(metadata.get("spacing", 1)), 1 / resolution[1], 1 / resolution[0]
    return tuple(unit * step for step in steps[-len(axes) :])
