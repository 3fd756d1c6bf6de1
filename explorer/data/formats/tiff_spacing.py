"""A TIFF's spacing in mm, from ImageJ's or OME's description or from nnU-Net's file beside it."""

from numbers import Real
from pathlib import Path
from typing import Any

from explorer.data.formats.raster import Raster
from explorer.data.formats.text_files import parse_json, read_text
from explorer.data.formats.units import in_mm
from explorer.data.notes import FileNote
from explorer.errors import InputError

FROM_SIDECAR = FileNote("its spacing is that in the JSON file beside it, taken as mm")


def set_spacing(raster: Raster, path: Path, tiff: Any, series: Any) -> None:
    axes = series.axes.replace("S", "") if raster.channels else series.axes
    if spacing := _beside(path, len(axes)):
        raster.spacing = spacing
        raster.notes.append(FROM_SIDECAR)
        return
    steps = _ome_steps(tiff, series) if tiff.is_ome else _imagej_steps(tiff.imagej_metadata or {}, series)
    if len(axes) == 3 and axes[0] != "T":  # Unless told, tifffile calls a stack's slices channels.
        axes = f"Z{axes[1:]}"
    if {"X", "Y", *{"Z"}.intersection(axes)} <= steps.keys() and "T" not in axes:
        raster.spacing = tuple(steps.get(axis, 1.0) for axis in axes)


def sidecar_of(path: Path) -> Path:
    return path.with_suffix(".json")


def _beside(path: Path, axes: int) -> tuple[float, ...]:
    """nnU-Net's {"spacing": [z, y, x]}. Other tools keep other things in a file of that name."""
    sidecar = sidecar_of(path)
    if not sidecar.is_file() or '"spacing"' not in (text := read_text(sidecar)):
        return ()
    content = parse_json(text, sidecar)
    if not isinstance(content, dict) or (spacing := content.get("spacing")) is None:
        return ()
    steps = spacing[-axes:] if isinstance(spacing, list) else []  # nnU-Net gives an image a third, nominal step.
    if len(steps) != axes or not all(isinstance(step, Real) and 0 < float(step) < 1e9 for step in steps):
        raise InputError(f'{sidecar}: its "spacing" must be {axes} positive numbers, one for each axis of {path.name}.')
    return tuple(map(float, steps))


def _imagej_steps(metadata: dict[str, Any], series: Any) -> dict[str, float]:
    sizes = {axis: 1 / each for axis, each in zip("XY", series.keyframe.resolution, strict=True) if each}
    if "spacing" in metadata or "Z" in series.axes:  # ImageJ leaves out a spacing of 1.
        sizes["Z"] = abs(float(metadata.get("spacing", 1)))
    units = {axis: in_mm(metadata.get(f"{axis.lower()}unit", metadata.get("unit"))) for axis in sizes}
    return {axis: size * unit for axis, size in sizes.items() if (unit := units[axis])}


def _ome_steps(tiff: Any, series: Any) -> dict[str, float]:
    from xml.etree import ElementTree

    images = ElementTree.fromstring(tiff.ome_metadata).findall(".//{*}Pixels")
    pixels = next((each.attrib for each in images if each.get("SizeX") == str(series.keyframe.imagewidth)), {})
    units = {axis: in_mm(pixels.get(f"PhysicalSize{axis}Unit", "um")) for axis in "XYZ"}
    return {
        axis: float(pixels[f"PhysicalSize{axis}"]) * unit
        for axis, unit in units.items()
        if unit and f"PhysicalSize{axis}" in pixels
    }
