"""The decoder for NIfTI."""

import gzip
import os
from pathlib import Path
from typing import Any

import numpy as np

from explorer.data.formats.raster import Limits, Raster, check_size
from explorer.data.formats.volumes.voxels import Grid
from explorer.data.notes import FileNote

ROUNDED = FileNote("its header's scale left the labels just off whole numbers, so they were rounded")
_MOST_TRAILING = 1 << 20


def nifti_grid(path: Path) -> Grid:
    import nibabel

    return _grid(nibabel.load(os.fspath(path), mmap=False))


def read_nifti(path: Path, limit: Limits) -> Raster:
    import nibabel

    image: Any = nibabel.load(os.fspath(path), mmap=False)  # The header alone.
    check_size(str(path), image.shape, limit)
    is_packed = path.suffix.lower() == ".gz"
    with (gzip.open if is_packed else open)(path, "rb") as file:
        image.dataobj.file_like = file
        pixels = np.asanyarray(image.dataobj)
        # nibabel stops at the last voxel, short of the checksum that shows damage.
        if is_packed and len(file.read(_MOST_TRAILING)) == _MOST_TRAILING:
            raise ValueError("it runs on far beyond its last voxel")
    grid = _grid(image)
    raster = Raster(str(path), pixels, spacing=grid.spacing, affine=grid.affine)
    if image.get_data_dtype().kind in "ui" and _are_quantised_labels(pixels, abs(float(image.dataobj.slope))):
        np.rint(pixels, out=pixels)
        raster.notes.append(ROUNDED)
    return raster


def _grid(image: Any) -> Grid:
    unit = {1: 1000.0, 3: 0.001}.get(int(image.header["xyzt_units"]) & 7, 1.0)  # Metres or microns; else mm.
    is_placed = image.header["sform_code"] or image.header["qform_code"]
    spacing = tuple(unit * float(step) for step in image.header.get_zooms())
    return Grid(image.shape, spacing, image.affine if is_placed else None)


def _are_quantised_labels(pixels: np.ndarray, step: float) -> bool:
    """A writer that spreads floats over an integer type's range moves each by up to half a `step`."""
    if not step < 1:
        return False
    return all(np.abs(plane - np.rint(plane)).max() <= 0.51 * step for plane in pixels.T)
