"""GeoJSON polygons, burnt by GDAL's rule into the grid of a GeoTIFF: a pixel belongs if its centre does."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from explorer.data.formats.geotiff import footprint_of
from explorer.data.formats.paired import AS_OBJECTS, context_of
from explorer.data.formats.raster import Limits, Raster, check_size
from explorer.data.notes import FileNote, applicable, listed
from explorer.errors import InputError, UnreadableFileError

ON_GRID = FileNote("its polygons were drawn on the grid of the GeoTIFF that it is paired with")
NOT_DEGREES = FileNote("it names no coordinate system and is not in degrees, so the GeoTIFF's was taken")
ELSEWHERE = FileNote("none of its polygons lies on the GeoTIFF, so it is empty; check both coordinate systems", True)
NOT_POLYGONS = FileNote("its points and lines enclose nothing, and were left out; buffer them into polygons", True)
_CLASS_PROPERTIES = ("class", "class_id", "label", "DN", "raster_val", "value")
_VAGUE = ("label", "value")
_LONGITUDE_LATITUDE = 4326


def is_geojson(content: Any) -> bool:
    kinds = ("FeatureCollection", "Feature", "Polygon", "MultiPolygon")
    return isinstance(content, dict) and content.get("type") in kinds


def draw(path: Path, content: dict[str, Any], limit: Limits) -> Raster:
    try:
        import rasterio
        from rasterio.features import rasterize
    except ImportError as error:
        raise InputError(f"{path}: GeoJSON needs rasterio. Run: pip install 'segmentation-explorer[geo]'") from error

    context = context_of(path)
    if (tiff := next(filter(footprint_of, context.others), None)) is None:
        raise InputError(
            f"{path}: GeoJSON has no pixels of its own, so it must be paired with a georeferenced GeoTIFF. "
            "Save the other side as one, or draw the polygons with gdal_rasterize."
        )
    with rasterio.open(Path(os.fspath(tiff)).absolute(), driver="GTiff") as grid:
        shape, transform, system = grid.shape, grid.transform, grid.crs
    check_size(str(tiff), shape, limit)
    features = _features(content)
    polygons = [each for each in features if _polygons(each["geometry"])]
    outlines, notes = _projected(path, content, [_polygons(each["geometry"]) for each in polygons], system, tiff)
    classes, meaning = _classes(polygons, dict(context.class_numbers))
    holds_ids = context.shapes_as == "objects"
    values = [number if label else 0 for number, label in enumerate(classes, 1)] if holds_ids else classes
    burnt = [(outline, value) for outline, value in zip(outlines, values, strict=True) if value]
    pixels = rasterize(burnt, shape, transform=transform, dtype="int32") if burnt else np.zeros(shape, np.int32)
    found = {
        ON_GRID: True,
        AS_OBJECTS: holds_ids,
        meaning: not holds_ids or 0 in classes,
        ELSEWHERE: bool(burnt) and not pixels.any(),
        NOT_POLYGONS: len(polygons) < len(features),
    }
    pixels = pixels.astype(np.min_scalar_type(pixels.max()))
    return Raster(str(path), pixels, notes=notes + applicable(found))


def _features(content: dict[str, Any]) -> list[dict[str, Any]]:
    lone = content if content["type"] == "Feature" else {"geometry": content}
    return [each for each in content.get("features", [lone]) if each.get("geometry")]


def _polygons(geometry: dict[str, Any]) -> list[Any]:
    """Each is a list of rings."""
    if geometry["type"] == "GeometryCollection":
        return [polygon for part in geometry["geometries"] for polygon in _polygons(part)]
    parts = {"Polygon": [geometry["coordinates"]], "MultiPolygon": geometry["coordinates"]}.get(geometry["type"], [])
    return [rings for rings in parts if rings]


def _projected(
    path: Path, content: dict[str, Any], features: list[list[Any]], system: Any, tiff: Path
) -> tuple[list[dict[str, Any]], list[FileNote]]:
    from rasterio.crs import CRS
    from rasterio.warp import transform_geom

    outlines = [{"type": "MultiPolygon", "coordinates": polygons} for polygons in features]
    if not outlines:
        return [], []
    points = np.array([point[:2] for polygons in features for rings in polygons for ring in rings for point in ring])
    if points.dtype.kind not in "if" or not np.isfinite(points).all():
        raise UnreadableFileError(f"{path}: some of its coordinates are not numbers. Export it again.")
    if not content.get("crs") and not (np.abs(points) <= (360, 90)).all():
        return outlines, [NOT_DEGREES]
    if not system:
        raise InputError(f"{tiff}: it names no coordinate system to put {path.name} in. Set one with gdal_edit -a_srs.")
    own = CRS.from_epsg(_epsg_code(path, content["crs"]) if content.get("crs") else _LONGITUDE_LATITUDE)
    return (outlines if own == system else transform_geom(own, system, outlines)), []


def _epsg_code(path: Path, crs: dict[str, Any]) -> int:
    """Only a code is taken from the file, as GDAL would follow any path or address in it."""
    name = str(crs.get("properties", {}).get("name", crs))
    if name.upper().endswith("CRS84"):
        return _LONGITUDE_LATITUDE
    if not (found := re.search(r"EPSG\b.*?(\d{4,6})$", name[:200], re.IGNORECASE)):
        raise InputError(f"{path}: its coordinate system has no EPSG code. Convert it with ogr2ogr -t_srs EPSG:4326.")
    return int(found[1])


def _classes(features: list[dict[str, Any]], numbers: dict[str, int]) -> tuple[list[int], FileNote]:
    """By the first usual property that numbers every polygon. Polygonising tools give the background 0 there."""
    numbers = {name.casefold(): number for name, number in numbers.items()}
    rows = [each.get("properties") or {} for each in features]
    folded = [{key.casefold(): value for key, value in row.items()} for row in rows]
    exact = {key: [row.get(key) for row in rows] for key in _CLASS_PROPERTIES if rows}
    columns = {key: [row.get(key.casefold()) for row in folded] for key in exact}
    usable = [(key, values) for key, values in exact.items() if not any(isinstance(each, str) for each in values)]
    # A "Label" or a "VALUE" is as likely a plot's number or price, unless it holds the user's names.
    usable += [(key, values) for key, values in columns.items() if key not in _VAGUE or _is_named(values[0], numbers)]
    for key, values in usable:
        if min(classes := [_number(value, numbers) for value in values]) >= 0:
            return classes, FileNote(f"each polygon's class is its {key!r}")
    for key, values in columns.items():
        if len({re.sub(r"[\d.]+", "", str(each)) if key in _VAGUE else str(each) for each in values}) > 1:
            unknown = sorted({"null" if each is None else str(each) for each in values if _number(each, numbers) < 0})
            return [1] * len(rows), FileNote(
                f"its {key!r} holds {listed(unknown, 3)}, so every polygon was taken for class 1; if they are several "
                "classes, fill in any that is null, and give each name its number, as in --classes wheat=1,maize=2",
                True,
            )
    return [1] * len(rows), FileNote("its polygons have no numeric 'class', so each is 1")


def _is_named(value: Any, numbers: dict[str, int]) -> bool:
    return str(value).strip().casefold() in numbers


def _number(value: Any, numbers: dict[str, int]) -> int:
    """Of a class, or -1. Tables often hold numbers as text."""
    with suppress(TypeError, ValueError, OverflowError):
        if 0 <= (number := float(value)) < 2**31 and number.is_integer():
            return int(number)
    return numbers.get(str(value).strip().casefold(), -1)
