"""What a GeoTIFF adds to a picture: which pixels have no data, and where on the ground it lies."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from explorer._files import user_path
from explorer.data.formats.lattice import place
from explorer.data.formats.paired import context_of
from explorer.data.formats.raster import ORIENTATION_TAG, Raster
from explorer.data.notes import FileNote, applicable

MASK_BESIDE = FileNote(
    "the .msk file beside it was not read; to leave those pixels out, store the mask inside the TIFF", True
)
OTHER_GROUND = FileNote(
    "it covers other ground than the GT, or uses other coordinates, but was laid on it corner to corner; "
    "warp it onto the GT's grid",
    True,
)
CUT_TO_TRUTH = FileNote("it reaches beyond the GT, so it was placed by its header and only the GT's ground was scored")
PREDICTS_OUTSIDE = FileNote(
    "it predicts something beyond the GT's edge, which was not scored; if that ground is background, pad the GT", True
)
PARTLY_ON_TRUTH = FileNote(
    "it covers other ground than the GT in part, so it was placed by its header and what it lacks is not predicted; "
    "if that header is wrong, pass --set headers=ignore",
    True,
)
FLIPPED = FileNote("it was flipped to the GT's orientation")
_PIXEL_SCALE, _TIEPOINT, _TRANSFORMATION, _NODATA = 33550, 33922, 34264, 42113
_PIXEL_IS_POINT, _USER_DEFINED = 2, 32767


class Footprint(NamedTuple):
    shape: tuple[int, int]
    affine: np.ndarray
    """From (row, column, 1) to the map's (x, y, 1), at pixels' centres."""
    system: int | None
    """The EPSG code of its coordinates, if it has one."""
    is_upright: bool

    @property
    def corners(self) -> np.ndarray:
        rows, columns = self.shape
        return self.affine @ [[-0.5, rows - 0.5, -0.5], [-0.5, -0.5, columns - 0.5], [1, 1, 1]]

    @property
    def pixel_size(self) -> float:
        return float(np.linalg.norm(self.affine[:2, :2], axis=0).max())


def is_geotiff(path: Path) -> bool:
    import tifffile

    with suppress(Exception), tifffile.TiffFile(path) as tiff:
        return has_geo_tags(tiff.pages.first)
    return False


def nodata_value(page: Any) -> float | None:
    text = page.tags.valueof(_NODATA)
    return None if text is None else float(text.replace(",", "."))


def mark_missing(raster: Raster, page: Any, mask: np.ndarray | None, *, has_alpha: bool) -> None:
    """GDAL marks missing data by a value, by a mask, or by an alpha band, which then is never the map itself."""
    raster.nodata = nodata_value(page)
    if has_alpha and raster.channels and raster.pixels.ndim == 3 and has_geo_tags(page):
        bands, alpha = raster.pixels[..., :-1], raster.pixels[..., -1]
        raster.channels = bands.shape[-1] > 1
        raster.pixels = bands if raster.channels else bands[..., 0]
        mask = alpha if mask is None else mask
    if mask is not None:
        raster.masked = None if mask.all() else mask == 0
    elif user_path(f"{raster.name}.msk").exists():
        raster.notes.append(MASK_BESIDE)


def lay_on_ground(raster: Raster, path: Path, page: Any) -> None:
    """Put a prediction on its GT's pixels if the two share a lattice. Otherwise warn if they cover other ground."""
    context = context_of(path)
    if context.is_truth or not context.align or not context.others or (own := _footprint(page)) is None:
        return
    if (true := footprint_of(context.others[0])) is None:
        return
    in_one_system = len({own.system, true.system} - {None}) < 2
    apart = np.linalg.norm(own.corners - true.corners, axis=0).max()
    if in_one_system and apart <= 0.51 * max(own.pixel_size, true.pixel_size):
        return
    placed = place(own.affine, own.shape, true.affine) if in_one_system and own.is_upright and true.is_upright else None
    if placed is None or not placed.overlaps(true.shape):
        raster.notes.append(OTHER_GROUND)
        return
    predicted = _count_predicted(raster)
    if raster.pixels.shape[:2] == own.shape:
        raster.pixels = placed.lay(raster.pixels, true.shape)
    else:  # Bands first.
        raster.pixels = np.moveaxis(placed.lay(np.moveaxis(raster.pixels, 0, -1), true.shape), -1, 0)
    masked = placed.lay(np.zeros(own.shape, bool) if raster.masked is None else raster.masked, true.shape, True)
    raster.masked = masked if masked.any() and raster.pixels.ndim - raster.channels == 2 else None
    covers = placed.covers(true.shape)
    found = {
        FLIPPED: placed.is_turned,
        CUT_TO_TRUTH: covers and placed.shape != true.shape,
        PREDICTS_OUTSIDE: _count_predicted(raster) < predicted,
        PARTLY_ON_TRUTH: not covers,
    }
    raster.notes += applicable(found)


def _count_predicted(raster: Raster) -> int:
    is_predicted = raster.pixels > 0
    return int(np.count_nonzero(is_predicted & (raster.pixels != raster.nodata) if raster.nodata else is_predicted))


def has_geo_tags(page: Any) -> bool:
    return page.is_geotiff or any(tag in page.tags for tag in (_TIEPOINT, _TRANSFORMATION, _NODATA))


def footprint_of(path: Path) -> Footprint | None:
    if path.suffix.lower() not in (".tif", ".tiff"):
        return None
    import tifffile

    with suppress(Exception), tifffile.TiffFile(path) as tiff:
        return _footprint(tiff.pages.first)
    return None


def _footprint(page: Any) -> Footprint | None:
    with suppress(Exception):  # Damaged tags place nothing.
        if (affine := _affine(page.tags)) is None:
            return None
        keys = page.geotiff_tags or {}
        system = keys.get("ProjectedCSTypeGeoKey", keys.get("GeographicTypeGeoKey"))
        half = 0 if keys.get("GTRasterTypeGeoKey") == _PIXEL_IS_POINT else 0.5
        to_centres = np.vstack([affine, [0, 0, 1]]) @ [[0, 1, half], [1, 0, half], [0, 0, 1]]
        shape, is_upright = (page.imagelength, page.imagewidth), page.tags.valueof(ORIENTATION_TAG, 1) == 1
        return Footprint(shape, to_centres, None if system == _USER_DEFINED else system, is_upright)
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
