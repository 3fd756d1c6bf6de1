"""Checks of the options that the array functions take."""

import math
from numbers import Integral, Real
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from explorer.errors import InputError
from explorer.metrics.core import arrays


def require_choice(name: str, value: object, choices: Any) -> None:
    """`choices` is a Literal type."""
    if value not in get_args(choices):
        raise InputError(f"{name} is {value!r}. Use one of: {', '.join(get_args(choices))}.")


def require_number(name: str, value: object, low: float, high: float = math.inf) -> None:
    if not isinstance(value, Real) or not math.isfinite(value) or not low <= float(value) <= high:
        raise InputError(f"{name} is {value!r}. Use a number {_span(low, high)}.")


def require_whole(name: str, value: object, low: int, high: float = math.inf) -> None:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} is {value!r}. Use a whole number {_span(low, high)}.")


def _span(low: float, high: float) -> str:
    return f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"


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
