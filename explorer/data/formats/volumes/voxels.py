"""What the volume formats share: a header's grid, and the voxels that follow it or lie beside it."""

import bz2
import math
import zlib
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import IO, Any, NamedTuple

import numpy as np

from explorer.data.datasets.confinement import require_inside
from explorer.data.formats.raster import Raster
from explorer.errors import UnreadableFileError

LPS = (-1, -1, 1)
"""The signs that take ITK's axes, towards the left, back and top, to NIfTI's."""
LONGEST_HEADER = 1 << 24


class Grid(NamedTuple):
    """`spacing` and `affine` are as a `Raster`'s. A tool that saves only a box round the labels sets `is_cropped`."""

    shape: tuple[int, ...]
    spacing: tuple[float, ...]
    affine: np.ndarray | None
    is_cropped: bool = False


def grid_from(shape: Sequence[int], steps: np.ndarray, origin: Sequence[float], signs: Sequence[int]) -> Grid:
    """`steps` has a row for each axis: the vector in mm from one voxel to the next."""
    axes, dimensions = min(len(steps), 3), min(steps.shape[1], 3)
    affine = np.eye(4)
    affine[:dimensions, :axes] = steps[:axes, :dimensions].T
    affine[:dimensions, 3] = origin[:dimensions]
    if axes == 2:
        normal = np.cross(affine[:3, 0], affine[:3, 1])
        affine[:3, 2] = normal / (np.linalg.norm(normal) or 1)
    return Grid(tuple(shape), tuple(np.linalg.norm(steps, axis=1).tolist()), np.diag([*signs, 1]) @ affine)


def raster_on(path: Path, voxels: np.ndarray, grid: Grid) -> Raster:
    """From voxels whose axes are x, y, perhaps z, and perhaps a last one of colours or classes."""
    spacing, affine, axes = grid.spacing, grid.affine, len(grid.shape)
    is_flat = axes >= 2 and math.prod(grid.shape[2:]) == 1
    if is_flat:  # One image is rows by columns, as it would be in a PNG.
        voxels, spacing = voxels.swapaxes(0, 1), (*spacing[1::-1], *spacing[2:])
        affine = None if affine is None else affine[:, [1, 0, 2, 3]]
    has_colours = is_flat and voxels.shape[axes:] in ((3,), (4,)) and voxels.dtype == np.uint8
    if spacing and voxels.ndim > axes and not has_colours:
        spacing = (*spacing, 1.0)
    return Raster(str(path), voxels, has_colours, spacing=spacing, affine=affine, is_cropped=grid.is_cropped)


def data_file(header: Path, name: str) -> Path:
    """The file of voxels that a detached header names. It is sought only in the header's folder or below."""
    if name.startswith("LIST") or "%" in name:
        raise UnreadableFileError(f"{header}: its voxels are spread over many files. Save it as one file.")
    given = PureWindowsPath(name)  # Takes either kind of slash.
    return header.parent.joinpath(*([given.name] if given.anchor or ".." in given.parts else given.parts))


def open_data(header: Path, name: str) -> IO[bytes]:
    require_inside(path := data_file(header, name))
    if not path.is_file():
        raise UnreadableFileError(f"{header}: its voxels are in {path.name}, which is not beside it. Copy that too.")
    return path.open("rb")


def inflated(file: IO[bytes], most: int, *, bzip2: bool = False) -> bytes:
    """The rest of a zlib, gzip or bzip2 file. It is never unpacked beyond what its header declared."""
    stream: Any = bz2.BZ2Decompressor() if bzip2 else zlib.decompressobj(zlib.MAX_WBITS | 32)
    data = stream.decompress(file.read(), most + 1)
    if len(data) > most:
        raise ValueError("it runs on far beyond its last voxel")
    if not stream.eof:
        raise ValueError("its voxels end early")
    return data
