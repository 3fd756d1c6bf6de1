"""How the hot loops are compiled."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call, release the GIL, and cache wherever Numba can write."""
    return _compiled(function, fastmath=False)


def summing_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel whose sums may be reordered, so that they vectorise. Never compare exactly in one."""
    return _compiled(function, fastmath={"reassoc", "contract"})


def _compiled(function: Callable[..., Any], fastmath: bool | set[str]) -> Callable[..., Any]:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Neither the package folder nor the user's cache is writable.
        return numba.njit(**options)(function)


def frozen(array: np.ndarray) -> np.ndarray:
    """A contiguous read-only view: inputs stay untouched, and each kernel compiles once per dtype."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
