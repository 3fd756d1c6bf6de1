"""The length or area of surface that passes through each 2×2 or 2×2×2 window.

A window's code has one bit a corner, set for foreground; the corners are numbered in C order.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np


def element_sizes(spacing: Sequence[float]) -> np.ndarray:
    """The size of the element with each code: 16 lengths in 2-D, 256 areas in 3-D."""
    steps = np.asarray(spacing, np.float64)
    normals = _segment_normals() if len(steps) == 2 else _triangle_normals()
    # Stretching one axis scales every component of a facet's normal but that axis's own.
    scales = [np.delete(steps, axis).prod() for axis in range(len(steps))]
    return np.linalg.norm(normals * scales, axis=-1).sum(axis=-1)


def _window(code: int, ndim: int) -> np.ndarray:
    corners = (code >> np.arange(2**ndim) & 1).reshape((2,) * ndim)
    # Ambiguous windows are cut round their minority, as in DeepMind's surface-distance.
    return 1 - corners if corners.mean() > 0.5 else corners


@cache
def _segment_normals() -> np.ndarray:
    """Each code's marching-squares segments, as normals as long as the segment."""
    normals = np.zeros((16, 2, 2))
    for code in range(1, 15):
        corners = np.argwhere(_window(code, 2))
        shared_axis = corners[0] == corners[-1]
        if shared_axis.sum() == 1:
            normals[code, 0] = shared_axis
        else:
            normals[code, : len(corners)] = 0.5
    return normals


@cache
def _triangle_normals() -> np.ndarray:
    """Each code's marching-cubes triangles, as normals as long as the triangle's area."""
    from skimage.measure import marching_cubes

    normals = np.zeros((256, 4, 3))
    for code in range(1, 255):
        # The default method, Lewiner's, resolves ambiguous windows differently.
        vertices, faces, *_ = marching_cubes(_window(code, 3), 0.5, method="lorensen")
        a, b, c = vertices[faces.T].astype(np.float64)
        normals[code, : len(faces)] = np.cross(b - a, c - a) / 2
    return normals
