"""The decoder for ITK's MetaImage: lines of `Key = value`, then the voxels or the name of their file."""

import math
import os
from pathlib import Path
from typing import IO

import numpy as np

from explorer.data.formats.raster import Limits, Raster, check_size
from explorer.data.formats.volumes.voxels import LONGEST_HEADER, LPS, Grid, grid_from, inflated, open_data, raster_on
from explorer.errors import UnreadableFileError

_TYPES = {
    **{"MET_CHAR": "i1", "MET_SHORT": "i2", "MET_INT": "i4", "MET_LONG": "i4", "MET_LONG_LONG": "i8"},
    **{"MET_UCHAR": "u1", "MET_USHORT": "u2", "MET_UINT": "u4", "MET_ULONG": "u4", "MET_ULONG_LONG": "u8"},
    **{"MET_FLOAT": "f4", "MET_DOUBLE": "f8"},
}
_SYNONYMS = {
    "Position": "Offset",
    "Origin": "Offset",
    "Rotation": "TransformMatrix",
    "Orientation": "TransformMatrix",
    "ElementByteOrderMSB": "BinaryDataByteOrderMSB",
}


def metaimage_grid(path: Path) -> Grid:
    with path.open("rb") as file:
        return _grid(_header(file))


def metaimage_data_name(path: Path) -> str | None:
    with path.open("rb") as file:
        return _data_name(_header(file))


def read_metaimage(path: Path, limit: Limits) -> Raster:
    with path.open("rb") as file:
        header = _header(file)
        kind = _TYPES.get(header.get("ElementType", "").removesuffix("_ARRAY"))
        if kind is None or header.get("BinaryData", "True").lower() != "true":
            raise UnreadableFileError(f"{path}: it is a MetaImage, but not of binary voxels. Save it again with ITK.")
        grid, channels = _grid(header), int(header.get("ElementNumberOfChannels", 1))
        check_size(str(path), (*grid.shape, channels) if channels != 1 else grid.shape, limit)
        dtype = np.dtype(kind).newbyteorder(">" if _is_set(header, "BinaryDataByteOrderMSB") else "<")
        with open_data(path, name) if (name := _data_name(header)) else file as data:
            content = _bytes(header, data, math.prod(grid.shape) * channels * dtype.itemsize)
    voxels = np.moveaxis(np.frombuffer(bytearray(content), dtype).reshape((channels, *grid.shape), order="F"), 0, -1)
    return raster_on(path, voxels if channels > 1 else voxels[..., 0], grid)


def _header(file: IO[bytes]) -> dict[str, str]:
    header: dict[str, str] = {}
    while "ElementDataFile" not in header:  # Always the last.
        if not (line := file.readline(LONGEST_HEADER - file.tell())):
            raise ValueError("its header has no ElementDataFile")
        key, _, value = line.decode(errors="replace").partition("=")
        header[_SYNONYMS.get(key.strip(), key.strip())] = value.strip()
    return header


def _data_name(header: dict[str, str]) -> str | None:
    return None if header["ElementDataFile"].upper() == "LOCAL" else header["ElementDataFile"]


def _is_set(header: dict[str, str], key: str) -> bool:
    return header.get(key, "").lower() in ("true", "1")


def _bytes(header: dict[str, str], file: IO[bytes], size: int) -> bytes:
    skipped = int(header.get("HeaderSize", 0))
    if skipped > 0:
        file.seek(skipped)
    if _is_set(header, "CompressedData"):
        return inflated(file, size)
    if skipped == -1:  # The voxels are the end of the file.
        file.seek(-size, os.SEEK_END)
    if len(content := file.read(size)) < size:
        raise ValueError("its voxels end early")
    return content


def _grid(header: dict[str, str]) -> Grid:
    def numbers(key: str, default: np.ndarray) -> np.ndarray:
        return np.array(header[key].split(), float).reshape(default.shape) if key in header else default

    shape = tuple(map(int, header["DimSize"].split()))
    if not 0 < len(shape) < 10 or min(shape) < 1:
        raise ValueError(f"its DimSize is {header['DimSize'][:40]}")
    spacing = numbers("ElementSpacing", numbers("ElementSize", np.ones(len(shape))))
    if "Offset" not in header and "TransformMatrix" not in header:
        is_given = "ElementSpacing" in header or "ElementSize" in header
        return Grid(shape, tuple(spacing.tolist()) if is_given else (), None)
    directions = numbers("TransformMatrix", np.eye(len(shape)))
    return grid_from(shape, directions * spacing[:, None], numbers("Offset", np.zeros(len(shape))).tolist(), LPS)
