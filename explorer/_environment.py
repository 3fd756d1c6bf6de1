"""Limits that an environment variable can change."""

import math
import os

from explorer.errors import InputError


def number_set(variable: str, default: float, unit: str = "megabytes") -> float:
    try:
        number = float(os.environ.get(variable) or default)
    except ValueError:
        number = math.nan
    if not number >= 0:
        raise InputError(f"{variable} is not a number from 0 up. Set it to {unit}, such as {2 * default:g}.")
    return number
