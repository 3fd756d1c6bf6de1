"""Checks of the arguments that are arrays themselves: spacings, masks of ignored pixels and planes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from explorer.errors import InputError
from explorer.metrics.core import arrays


def as_spacing(spacing: Any, ndim: int) -> np.ndarray:
    """Each axis's step; 1 without a spacing."""
    try:
        steps = np.ones(ndim) if spacing is None else np.asarray(spacing, np.float64)
    except (TypeError, ValueError):
        steps = np.empty(0)
    if steps.shape != (ndim,) or not np.all(np.isfinite(steps) & (steps > 0)):
        raise InputError(f"spacing is {spacing!r}. Give {ndim} positive numbers in mm, one for each array axis.")
    return steps


def as_ignored(values: ArrayLike | None, shape: tuple[int, ...]) -> np.ndarray | None:
    """The pixels to leave out, or None if there are none."""
    if values is None:
        return None
    mask = arrays.as_mask(values, "mask of ignored pixels")
    if mask.squeeze().shape != tuple(side for side in shape if side != 1):
        raise InputError(f"The mask of ignored pixels has shape {mask.shape}, not {shape}. Pass one of that shape.")
    return mask.reshape(shape) if mask.any() else None


def plane(values: ArrayLike, role: str) -> np.ndarray:
    return arrays.as_plane(arrays.as_array(values, role), role)
