"""The decoder for NRRD. pynrrd parses it; the limits on size and place are ours."""

import io
import math
from pathlib import Path
from typing import IO, Any

import numpy as np

from explorer.data.formats.paired import context_of
from explorer.data.formats.raster import Limits, Raster, check_size
from explorer.data.formats.units import in_mm
from explorer.data.formats.volumes import slicer
from explorer.data.formats.volumes.voxels import LONGEST_HEADER, LPS, Grid, grid_from, inflated, open_data, raster_on
from explorer.errors import UnreadableFileError

Header = dict[str, Any]

# Any other space is taken for LPS, as ITK takes it.
_SIGNS = {
    **dict.fromkeys(("right-anterior-superior", "ras"), (1, 1, 1)),
    **dict.fromkeys(("left-anterior-superior", "las"), (-1, 1, 1)),
}
_SPATIAL_KINDS = ("domain", "space", "none", "???")
_PACKED, _TEXT = ("gzip", "gz", "bzip2", "bz2"), ("ascii", "text", "txt")
_MOST_BYTES_A_VOXEL, _MOST_CHARACTERS_A_VOXEL = 8, 32


def nrrd_grid(path: Path) -> Grid:
    with path.open("rb") as file:
        return _grid(_header(file))


def nrrd_data_name(path: Path) -> str | None:
    with path.open("rb") as file:
        return _header(file).get("datafile")


def read_nrrd(path: Path, limit: Limits) -> Raster:
    with path.open("rb") as file:
        header = _header(file)
        check_size(str(path), header["sizes"].tolist(), limit)
        with open_data(path, header.pop("datafile")) if "datafile" in header else file as data:
            voxels = _voxels(path, header, data)
    grid = _grid(header)
    voxels = np.moveaxis(voxels, np.flatnonzero(_is_spatial(header)).tolist(), range(len(grid.shape)))
    if not grid.is_cropped:
        return raster_on(path, voxels, grid)
    labels, names, notes = slicer.label_map(path, header, voxels.reshape(*grid.shape, -1), context_of(path).layer)
    raster = raster_on(path, labels, grid)
    raster.names, raster.notes = names, notes
    return raster


def _header(file: IO[bytes]) -> Header:
    import nrrd

    lines: list[str] = []
    while line := file.readline(LONGEST_HEADER - file.tell()).strip():
        lines.append(line.decode(errors="replace"))  # pynrrd would drop the accents from segments' names.
    if not lines:
        raise ValueError("it is empty")
    header = nrrd.read_header(lines)
    for field in ("data file", "line skip", "byte skip"):  # Each has two spellings.
        if field in header:
            header[field.replace(" ", "")] = header.pop(field)
    return header


def _voxels(path: Path, header: Header, file: IO[bytes]) -> np.ndarray:
    import nrrd

    encoding, count = header["encoding"].lower(), math.prod(header["sizes"].tolist())
    if encoding not in ("raw", *_PACKED, *_TEXT):
        raise UnreadableFileError(f"{path}: NRRD's {encoding} encoding is not read. Save it as raw or gzip.")
    for _ in range(min(header.pop("lineskip", 0), LONGEST_HEADER)):
        file.readline(LONGEST_HEADER)
    skipped = LONGEST_HEADER if header.get("byteskip") else 0
    if encoding in _PACKED:
        data = inflated(file, skipped + _MOST_BYTES_A_VOXEL * count, bzip2=encoding.startswith("bz"))
    else:
        data = file.read(skipped + count * (_MOST_CHARACTERS_A_VOXEL if encoding in _TEXT else _MOST_BYTES_A_VOXEL))
    return nrrd.read_data(header | {"encoding": "text" if encoding in _TEXT else "raw"}, io.BytesIO(data))


def _is_spatial(header: Header) -> np.ndarray:
    """For each axis. The others hold layers, colours or classes."""
    if "space directions" in header:
        return np.array([each is not None and not np.isnan(each).any() for each in header["space directions"]])
    return np.isin(header.get("kinds", ["domain"] * header["dimension"]), _SPATIAL_KINDS)


def _grid(header: Header) -> Grid:
    axes = np.flatnonzero(_is_spatial(header))
    shape = header["sizes"][axes].tolist()
    if "space directions" not in header:
        units = header.get("units", [""] * header["dimension"])
        steps = [header["spacings"][axis] * _unit(units[axis]) for axis in axes] if "spacings" in header else []
        return Grid(tuple(shape), tuple(abs(float(step)) for step in steps), None, slicer.is_segmentation(header))
    units = np.array([_unit(each) for each in header.get("space units", [""])])
    vectors = np.array([header["space directions"][axis] for axis in axes]) * units
    origin = header.get("space origin", np.zeros(vectors.shape[1])) * units
    grid = grid_from(shape, vectors, origin, _SIGNS.get(header.get("space", "").lower(), LPS))
    return grid._replace(is_cropped=slicer.is_segmentation(header))


def _unit(name: str) -> float:
    """Most files name none, and mean mm. One that is no length leaves the file without a spacing."""
    return (in_mm(name) or math.nan) if name else 1.0
