"""Widening a cropped GT to its predictions' extent, so that nothing predicted is cut away."""

from collections.abc import Iterable

import numpy as np

from explorer.data.formats.lattice import differs_in_extent, place_volume
from explorer.data.formats.raster import Limits, Raster, check_size
from explorer.data.formats.volumes.voxels import Grid
from explorer.data.notes import FileNote

WIDENED = FileNote(
    "it covers only part of a prediction's grid, so it was placed by its header and the rest is background; "
    "if the rest is unlabelled, crop the prediction too",
    True,
)
BOX_WIDENED = FileNote("Slicer saved only part of the grid, so it was placed by its header and the rest is background")


def widen(truth: Raster, predictions: Iterable[Grid], limits: Limits) -> None:
    if truth.affine is None or truth.pixels.ndim not in (2, 3) or truth.channels:
        return
    shape = (*truth.pixels.shape, 1)[:3]
    start, stop = np.zeros(3, int), np.array(shape)
    for grid in predictions:
        placed = None if grid.affine is None else place_volume(grid.affine, grid.shape, truth.affine)
        if placed and (truth.is_cropped or grid.is_cropped or differs_in_extent(placed, shape)):
            start, stop = np.minimum(start, placed.start), np.maximum(stop, placed.stop)
    if (wide := tuple((stop - start).tolist())) == shape:
        return
    check_size(f"{truth.name}, at its predictions' extent", wide, limits)
    truth.pixels = np.pad(truth.pixels.reshape(shape), np.column_stack([-start, stop - shape]))
    truth.affine = np.column_stack([truth.affine[:, :3], truth.affine @ [*start, 1]])
    if len(truth.spacing) == 2:
        truth.spacing = (*truth.spacing, float(np.linalg.norm(truth.affine[:3, 2])))
    truth.notes.append(BOX_WIDENED if truth.is_cropped else WIDENED)
