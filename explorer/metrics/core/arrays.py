"""Checks that turn what a caller passes into arrays the kernels accept, at face value."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from explorer.errors import ExplorerWarning, InputError
from explorer.metrics.core.compiling import frozen, kernel


def for_numpy(values: Any) -> Any:
    """A tensor off its GPU, without its gradient, and in a type that NumPy has. Anything else is left as it is."""
    if isinstance(values, np.ndarray) and values.dtype.isbuiltin != 2:  # 2 marks a type from another library.
        return values
    is_short_float = any(name in str(getattr(values, "dtype", "")) for name in ("bfloat16", "float8"))
    if hasattr(values, "detach"):  # PyTorch
        values = values.detach().cpu()
        return values.float() if is_short_float else values
    if hasattr(values, "__cuda_array_interface__") and hasattr(values, "get"):  # CuPy
        values = values.get()
    return np.asarray(values).astype(np.float32) if is_short_float else values


def as_array(values: ArrayLike, role: str) -> np.ndarray:
    """A non-empty numeric array in native byte order."""
    if hasattr(values, "filled") and np.ma.is_masked(values):
        raise InputError(
            f"The {role} is a masked array, whose hidden values would be scored. Use .filled(0) or, for a GT, "
            ".filled(255) with ignore=255."
        )
    try:
        array = np.asarray(for_numpy(values))
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(
            f"The {role} is not an array ({error}). Pass rows of equal length, of a type that NumPy has."
        ) from error
    if array.dtype.kind not in "buif":
        raise InputError(
            f"The {role} holds {array.dtype}, not numbers. Pass an array; explorer.score also takes paths."
        )
    if array.size == 0:
        raise InputError(f"The {role} has shape {array.shape} and no pixels. Pass a non-empty array.")
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def as_plane(array: np.ndarray, role: str) -> np.ndarray:
    """The array as rows and columns, dropping surplus axes of length one."""
    while array.ndim > 2 and 1 in array.shape:
        array = array.squeeze(array.shape.index(1))
    if array.ndim != 2:
        raise InputError(f"The {role} has shape {array.shape}. Pass one 2-D map: pick a channel or a slice.")
    return array


def as_levels(values: ArrayLike) -> np.ndarray:
    """A prediction as uint8, uint16, float32 or float64."""
    array = as_array(values, "prediction")
    if array.dtype == np.bool_:
        return (array != 0) * np.uint8(255)
    if array.dtype in (np.uint8, np.uint16):
        if array.max() == 1:
            warnings.warn(
                f"The {array.dtype} prediction peaks at 1, which is nearly black. "
                "If it is a 0/1 mask, pass pred.astype(bool).",
                ExplorerWarning,
                stacklevel=4,
            )
        return array
    low, high = array.min(), array.max()
    if array.dtype.kind != "f":
        if low < 0 or high > 255:
            raise InputError(f"The prediction holds integers from {low} to {high}. Scale it to floats in [0, 1].")
        return array.astype(np.uint8) * np.uint8(255 if high == 1 else 1)
    if np.isnan(low):
        raise InputError("The prediction holds NaN. Replace those pixels before scoring.")
    if low < 0 or high > 1:
        raise InputError(
            f"The prediction runs from {low:.4g} to {high:.4g}, outside [0, 1]. "
            "Apply a sigmoid to logits, or divide by the map's full scale."
        )
    return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)


def full_scale(levels: np.ndarray) -> float:
    """The level that means 1."""
    return 1.0 if levels.dtype.kind == "f" else float(256**levels.dtype.itemsize - 1)


def two_valued(array: np.ndarray) -> np.ndarray | None:
    """The non-zero pixels of an array that holds 0 and at most one positive value, else None."""
    if array.dtype == np.bool_:
        # Pillow stores True as 255, and the kernels index by the byte.
        return array if array.view(np.uint8).max() <= 1 else array.view(np.uint8) != 0
    if array.dtype == np.uint8 and array.flags.c_contiguous:
        mask = np.empty(array.shape, bool)
        return mask if _mark_nonzero(frozen(array.reshape(-1)), mask.reshape(-1)) else None
    top = array.max()
    mask = array != 0
    if top > 0:
        return mask if np.count_nonzero(array == top) == np.count_nonzero(mask) else None
    return None if mask.any() else mask


@kernel
def _mark_nonzero(values: np.ndarray, mask: np.ndarray) -> bool:
    """Whether the marked values are all the same. One pass, where NumPy needs five."""
    in_all, in_any = np.uint8(255), np.uint8(0)
    for i in range(values.size):
        mask[i] = values[i] != 0
        in_all = np.uint8(in_all & (values[i] if values[i] else np.uint8(255)))
        in_any = np.uint8(in_any | values[i])
    return bool(in_any <= in_all)


def as_mask(values: ArrayLike, role: str = "ground truth") -> np.ndarray:
    """A boolean array from one that is boolean or holds 0 and one other value."""
    mask = two_valued(as_array(values, role))
    if mask is None:
        raise InputError(
            f"The {role} must be boolean, or hold only 0 and one positive value. "
            "Threshold it or pick a label, as in gt > 128 or gt == 1."
        )
    return mask


def require_same_shape(pred: tuple[int, ...], gt: tuple[int, ...]) -> None:
    if pred != gt:
        raise InputError(
            f"The prediction has shape {pred} and the ground truth {gt}. "
            "Resize the prediction, or use explorer.score, which does."
        )
