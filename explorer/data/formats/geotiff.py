"""What a GeoTIFF adds to a picture: which pixels have no data, and where on the ground it lies."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from explorer._files import user_path
from explorer.data.formats.raster import Raster
from explorer.data.notes import FileNote

MASK_BESIDE = FileNote(
    "the .msk file beside it was not read; to leave those pixels out, store the mask inside the TIFF", True
)
OTHER_GROUND = FileNote(
    "it covers other ground than the GT, or uses other coordinates, but was laid on it corner to corner; "
    "warp it onto the GT's grid",
    True,
)
_PIXEL_SCALE, _TIEPOINT, _TRANSFORMATION, _NODATA = 33550, 33922, 34264, 42113
_PIXEL_IS_POINT, _USER_DEFINED = 2, 32767


class _Footprint(NamedTuple):
    corners: np.ndarray
    pixel_size: float
    system: int | None
    """The EPSG code of its coordinates, if it has one."""


def is_geotiff(path: Path) -> bool:
    import tifffile

    with suppress(Exception), tifffile.TiffFile(path) as tiff:
        return _has_geo_tags(tiff.pages.first)
    return False


def nodata_value(page: Any) -> float | None:
    text = page.tags.valueof(_NODATA)
    return None if text is None else float(text.replace(",", "."))


def mark_missing(raster: Raster, page: Any, mask: np.ndarray | None, *, has_alpha: bool) -> None:
    """GDAL marks missing data by a value, by a mask, or by an alpha band, which then is never the map itself."""
    raster.nodata = nodata_value(page)
    if has_alpha and raster.channels and raster.pixels.ndim == 3 and _has_geo_tags(page):
        bands, alpha = raster.pixels[..., :-1], raster.pixels[..., -1]
        raster.channels = bands.shape[-1] > 1
        raster.pixels = bands if raster.channels else bands[..., 0]
        mask = alpha if mask is None else mask
    if mask is not None:
        raster.masked = None if mask.all() else mask == 0
    elif user_path(f"{raster.name}.msk").exists():
        raster.notes.append(MASK_BESIDE)


def placement_notes(pred: object, gt: object) -> list[FileNote]:
    """A warning if both are georeferenced files, and their systems differ or a corner is over half a pixel off."""
    if (own := _footprint(pred)) is None or (true := _footprint(gt)) is None:
        return []
    systems = {own.system, true.system} - {None}
    apart = np.linalg.norm(own.corners - true.corners, axis=0).max()
    return [OTHER_GROUND] if apart > 0.51 * max(own.pixel_size, true.pixel_size) or len(systems) > 1 else []


def _has_geo_tags(page: Any) -> bool:
    return page.is_geotiff or any(tag in page.tags for tag in (_TIEPOINT, _TRANSFORMATION, _NODATA))


def _footprint(source: object) -> _Footprint | None:
    if not isinstance(source, Path) or source.suffix.lower() not in (".tif", ".tiff"):
        return None
    import tifffile

    with suppress(Exception), tifffile.TiffFile(source) as tiff:  # Damaged tags place nothing.
        page = tiff.pages.first
        if (affine := _affine(page.tags)) is None:
            return None
        corners = np.array([[0, page.imagewidth, 0], [0, 0, page.imagelength], [1, 1, 1]], float)
        keys = page.geotiff_tags or {}
        system = keys.get("ProjectedCSTypeGeoKey", keys.get("GeographicTypeGeoKey"))
        if keys.get("GTRasterTypeGeoKey") == _PIXEL_IS_POINT:
            corners[:2] -= 0.5
        size = float(np.linalg.norm(affine[:, :2], axis=0).max())
        return _Footprint(affine @ corners, size, None if system == _USER_DEFINED else system)
    return None


def _affine(tags: Any) -> np.ndarray | None:
    """From (column, row, 1) to the map's (x, y)."""
    if _TRANSFORMATION in tags:
        affine = np.reshape(tags.valueof(_TRANSFORMATION), (4, 4))[:2, [0, 1, 3]]
    elif _PIXEL_SCALE in tags and _TIEPOINT in tags:
        (across, down, _), (column, row, _, x, y, _) = tags.valueof(_PIXEL_SCALE), tags.valueof(_TIEPOINT)
        affine = np.array([[across, 0, x - column * across], [0, -down, y + row * down]])
    else:
        return None
    is_placeholder = np.array_equal(np.abs(affine), np.eye(2, 3))  # What writers store for "unknown".
    return None if is_placeholder else affine
