"""Maps that know nothing about the image. All are float64 in [0, 1], centred at (n - 1) / 2."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from explorer._options import Number, checked
from explorer.errors import InputError

_SHARE_OF_SIDE = Number(1e-12)


def gaussian(shape: Sequence[int], *, width: float = 0.25) -> np.ndarray:
    """A centred Gaussian of height 1, whose σ along each axis is `width` times that side."""
    width = checked("width", width, _SHARE_OF_SIDE)
    down, across = (np.exp(-0.5 * (_offsets(side) / (width * side)) ** 2) for side in _sides(shape))
    return np.outer(down, across)


def disc(shape: Sequence[int], *, radius: float = 0.25) -> np.ndarray:
    """1 within `radius` times the shorter side of the centre, and 0 elsewhere."""
    radius = checked("radius", radius, _SHARE_OF_SIDE)
    rows, columns = _sides(shape)
    squared = _offsets(rows)[:, None] ** 2 + _offsets(columns) ** 2
    return (squared <= (radius * min(rows, columns)) ** 2).astype(np.float64)


def noise(shape: Sequence[int], *, seed: int = 0) -> np.ndarray:
    """Independent draws from N(0.5, 0.25²), clipped."""
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed is {seed!r}. Use a whole number from 0.")
    return np.random.default_rng(seed).normal(0.5, 0.25, _sides(shape)).clip(0, 1)


def _offsets(side: int) -> np.ndarray:
    return np.arange(side) - (side - 1) / 2


def _sides(shape: Sequence[int]) -> tuple[int, int]:
    if np.shape(shape) != (2,) or not all(isinstance(side, Integral) and side > 0 for side in shape):
        raise InputError(f"shape is {shape!r}. Use (rows, columns), as in gt.shape.")
    return int(shape[0]), int(shape[1])
