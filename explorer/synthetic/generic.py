"""Maps that know nothing about the image. All are float64 in [0, 1], centred at (n - 1) / 2."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from explorer._options import Number, checked
from explorer.errors import InputError

_SHARE_OF_SIDE = Number(1e-12)


def gaussian(shape: Sequence[int], *, width: float = 0.25) -> np.ndarray:
    """Make a centred Gaussian of height 1: the centre bias of photographs, and nothing else.

    Parameters
    ----------
    shape : tuple of int
        Rows and columns, as in `gt.shape`.
    width : float, default 0.25
        σ along each axis, as a share of that side.

    Returns
    -------
    ndarray of float
        A map in [0, 1].

    Examples
    --------
    >>> from explorer import synthetic
    >>> synthetic.gaussian((1, 5), width=0.2).round(2).tolist()
    [[0.14, 0.61, 1.0, 0.61, 0.14]]
    """
    width = checked("width", width, _SHARE_OF_SIDE)
    down, across = (np.exp(-0.5 * (_offsets(side) / (width * side)) ** 2) for side in _sides(shape))
    return np.outer(down, across)


def disc(shape: Sequence[int], *, radius: float = 0.25) -> np.ndarray:
    """Make a centred disc, as a map that ignores the image.

    Parameters
    ----------
    shape : tuple of int
        Rows and columns, as in `gt.shape`.
    radius : float, default 0.25
        As a share of the shorter side.

    Returns
    -------
    ndarray of float
        1 on the disc and 0 elsewhere.

    Examples
    --------
    >>> from explorer import synthetic
    >>> synthetic.disc((3, 3), radius=0.4).tolist()
    [[0.0, 1.0, 0.0], [1.0, 1.0, 1.0], [0.0, 1.0, 0.0]]
    """
    radius = checked("radius", radius, _SHARE_OF_SIDE)
    rows, columns = _sides(shape)
    squared = _offsets(rows)[:, None] ** 2 + _offsets(columns) ** 2
    return (squared <= (radius * min(rows, columns)) ** 2).astype(np.float64)


def noise(shape: Sequence[int], *, seed: int = 0) -> np.ndarray:
    """Make a map of independent draws from N(0.5, 0.25²), clipped to [0, 1].

    Parameters
    ----------
    shape : tuple of int
        Rows and columns, as in `gt.shape`.
    seed : int, default 0
        The same seed gives the same result.

    Returns
    -------
    ndarray of float
        A map in [0, 1].

    Examples
    --------
    >>> from explorer import synthetic
    >>> round(float(synthetic.noise((100, 100)).mean()), 1)
    0.5
    """
    return np.random.default_rng(checked("seed", seed, Number(whole=True))).normal(0.5, 0.25, _sides(shape)).clip(0, 1)


def _offsets(side: int) -> np.ndarray:
    return np.arange(side) - (side - 1) / 2


def _sides(shape: Sequence[int]) -> tuple[int, int]:
    if np.shape(shape) != (2,) or not all(isinstance(side, Integral) and side > 0 for side in shape):
        raise InputError(f"shape is {shape!r}. Use (rows, columns), as in gt.shape.")
    return int(shape[0]), int(shape[1])
