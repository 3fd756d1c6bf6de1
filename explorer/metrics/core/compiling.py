"""How the hot loops are compiled.

The first run waits for the compiler, so kernels on the usual path are written to compile quickly. Assigning an array
or a tuple to a slice costs seconds, for the sake of its error message, and each kind of array that a kernel
allocates costs a tenth of one.
"""

import logging
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

_REORDERED_SUMS = {"reassoc", "contract"}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call, release the GIL, and cache wherever Numba can write."""
    return _compiled(function, fastmath=False)


def summing_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel whose sums may be reordered, so that they vectorise. Never compare exactly in one."""
    return _compiled(function, fastmath=_REORDERED_SUMS)


def kernel_part(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function that kernels call, and that makes no array. Called from Python, it runs as plain Python.

    A kernel in its place would be compiled anew for each constant argument, each time with an entry for Python.
    Its sums may be reordered if its caller's may.
    """
    return register_jitable(error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(function)


def _compiled(function: Callable[..., Any], fastmath: bool | set[str]) -> Callable[..., Any]:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fastmath, "no_cfunc_wrapper": True}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Neither the package folder nor the user's cache is writable.
        return numba.njit(**options)(function)


class _FirstCompilation(event.Listener):
    """Logs why a run is about to pause. Loading a kernel from the cache raises no event."""

    has_told = False

    def on_start(self, started: event.Event) -> None:
        dispatcher = started.data["dispatcher"]
        if self.has_told or not dispatcher.py_func.__module__.startswith("explorer."):
            return
        self.has_told = True
        later = (
            "Later runs skip this."
            if dispatcher.stats.cache_path
            else "To keep them for later runs, set NUMBA_CACHE_DIR to a folder that can be written."
        )
        logging.getLogger(__name__).info("Compiling the measures for this computer, which takes some seconds. " + later)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _FirstCompilation())


def frozen(array: np.ndarray) -> np.ndarray:
    """A contiguous read-only view: inputs stay untouched, and each kernel compiles once per dtype."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
