"""Boolean masks to teach and experiment with."""

import numpy as np
from scipy import ndimage

from explorer._options import Number, checked

_SIZE = Number(8, 4096, whole=True)


def horse() -> np.ndarray:
    """Load scikit-image's silhouette of a horse (CC0), which has a thick body and thin legs.

    Returns
    -------
    ndarray of bool, of shape (328, 400)
        The mask.

    Examples
    --------
    >>> from explorer import synthetic
    >>> synthetic.horse().shape
    (328, 400)
    """
    from skimage import data

    return ~data.horse()


def digit(size: int = 96) -> np.ndarray:
    """Draw a thick digit 3.

    Parameters
    ----------
    size : int, default 96
        The side of the image in pixels, from 8 to 4096.

    Returns
    -------
    ndarray of bool, of shape (size, size)
        The mask.

    Examples
    --------
    >>> from explorer import synthetic
    >>> synthetic.digit(64).shape
    (64, 64)
    """
    turn = np.radians(np.linspace(-150, 90, 200))
    top = np.column_stack([0.32 + 0.17 * np.sin(turn), 0.47 + 0.2 * np.cos(turn)])
    return _stroke(np.vstack([top, top * [-1, 1] + [1, 0]]), 0.095, size)


def pyramid(size: int = 160) -> np.ndarray:
    """Draw a triangle that stands on its base.

    Parameters
    ----------
    size : int, default 160
        The side of the image in pixels, from 8 to 4096.

    Returns
    -------
    ndarray of bool, of shape (size, size)
        The mask.

    Examples
    --------
    >>> from explorer import synthetic
    >>> synthetic.pyramid(8).sum(axis=1).tolist()
    [0, 0, 2, 2, 4, 6, 6, 0]
    """
    down, across = _grid(size)
    return (down < 0.85) & (np.abs(across - 0.5) < 0.6 * (down - 0.15))


def blob(size: int = 160, *, radius: float = 0.25, centre: tuple[float, float] = (0.5, 0.5)) -> np.ndarray:
    """Draw a disc anywhere in a square image.

    Parameters
    ----------
    size : int, default 160
        The side of the image in pixels, from 8 to 4096.
    radius : float, default 0.25
        As a share of the side.
    centre : tuple of float, default (0.5, 0.5)
        Down and across, as shares of the side.

    Returns
    -------
    ndarray of bool, of shape (size, size)
        The mask.

    Examples
    --------
    >>> from explorer import synthetic
    >>> round(float(synthetic.blob(radius=0.25).mean()), 2)  # π/16 of the image.
    0.2
    """
    down, across = _grid(size)
    return np.hypot(down - centre[0], across - centre[1]) <= checked("radius", radius, Number())


def ring(size: int = 160) -> np.ndarray:
    """Draw a disc with a hole.

    Parameters
    ----------
    size : int, default 160
        The side of the image in pixels, from 8 to 4096.

    Returns
    -------
    ndarray of bool, of shape (size, size)
        The mask.

    Examples
    --------
    >>> from explorer import synthetic
    >>> synthetic.ring(10)[5].astype(int).tolist()
    [0, 0, 1, 0, 0, 0, 0, 1, 0, 0]
    """
    return blob(size, radius=0.34) & ~blob(size, radius=0.2)


def vessel(size: int = 160) -> np.ndarray:
    """Draw a round organ on the left, from which one thin vessel winds to the right.

    Parameters
    ----------
    size : int, default 160
        The side of the image in pixels, from 8 to 4096.

    Returns
    -------
    ndarray of bool, of shape (size, size)
        The mask.

    Examples
    --------
    >>> from explorer import synthetic
    >>> mask = synthetic.vessel()
    >>> round(float(mask[:, 80:].sum() / mask.sum()), 1)  # The right half holds few of its pixels.
    0.1
    """
    across = np.linspace(0.3, 0.96, 600)
    path = np.column_stack([0.5 + 0.2 * np.sin((across - 0.3) * 17) * np.minimum((across - 0.3) * 4, 1), across])
    return blob(size, radius=0.21, centre=(0.5, 0.25)) | _stroke(path, 0.008, size)


def terraces(size: int = 200, *, count: int = 6) -> np.ndarray:
    """Draw curved fields, one below the other, with ridges about three pixels wide between them.

    Parameters
    ----------
    size : int, default 200
        The side of the image in pixels, from 8 to 4096.
    count : int, default 6
        How many fields, at most an eighth of `size`.

    Returns
    -------
    ndarray of bool, of shape (size, size)
        True on the fields.

    Examples
    --------
    >>> from explorer import synthetic
    >>> from scipy import ndimage
    >>> int(ndimage.label(synthetic.terraces(count=4))[1])
    4
    """
    down, across = _grid(size)
    count = checked("count", count, Number(1, max(size // 8, 1), whole=True))
    height = (down + 0.2 * down * (1 - down) * np.sin(6 * across + 0.6)) * count
    field = height.astype(int)
    return ndimage.maximum_filter(field, 3) == ndimage.minimum_filter(field, 3)


def _grid(size: int) -> tuple[np.ndarray, np.ndarray]:
    centres = (np.arange(checked("size", size, _SIZE)) + 0.5) / size
    return np.broadcast_to(centres[:, None], (size, size)), np.broadcast_to(centres, (size, size))


def _stroke(path: np.ndarray, radius: float, size: int) -> np.ndarray:
    from scipy.spatial import KDTree

    return KDTree(path).query(np.dstack(_grid(size)))[0] <= radius
