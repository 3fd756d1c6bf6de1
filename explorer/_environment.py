"""Where the program runs: in a notebook or not, and under which limits."""

import math
import os
import sys

from explorer.errors import InputError


def in_notebook() -> bool:
    """Whether a kernel is running this. That ipykernel is imported says nothing, as many libraries import it."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def number_set(variable: str, default: float, unit: str = "megabytes") -> float:
    try:
        number = float(os.environ.get(variable) or default)
    except ValueError:
        number = math.nan
    if not number >= 0:
        raise InputError(f"{variable} is not a number from 0 up. Set it to {unit}, such as {2 * default:g}.")
    return number
