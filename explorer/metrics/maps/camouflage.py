"""How well each object pixel blends in: repaint the object from the background nearby, and compare.

Each 7×7 patch of the object takes the most similar patch of a ring around it, in Lab colour and position. A pixel's
degree of camouflage falls from 1 to 0 as the CIEDE2000 difference between the repainting and the photo rises to
100. The constants are those of PySODMetrics 1.6.2.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from explorer.errors import InputError
from explorer.metrics.core import arrays

_PATCH = 7
_STRIDE = 3
_RING = 20  # The side of the square by which the object is dilated.
_POSITION_WEIGHT = 20
_STEEPNESS = 8  # Of the exponential that turns a colour difference into a degree.
_DISTANCES_AT_ONCE = 2**21  # Bounds the memory that the search takes.


def as_photo(image: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    """An 8-bit RGB image with a map's height and width."""
    photo = arrays.as_array(image, "image")
    if photo.dtype != np.uint8 or photo.shape != (*shape, 3):
        raise InputError(
            f"The image is {photo.dtype} with shape {photo.shape}. Pass uint8 RGB with shape {(*shape, 3)}."
        )
    return np.ascontiguousarray(photo)


def camouflage_degree(photo: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A degree from 0 to 1 for each object pixel, in reading order."""
    import cv2
    from skimage.color import deltaE_ciede2000, rgb2lab

    ring = cv2.dilate(mask.view(np.uint8), np.ones((_RING, _RING), np.uint8)).view(bool) & ~mask
    targets, sources = _patch_corners(mask), _patch_corners(ring)
    if not len(targets) or not len(sources):
        return np.zeros(np.count_nonzero(mask))
    nearest = _nearest(cv2.cvtColor(photo, cv2.COLOR_RGB2LAB), targets, sources)
    repainted = _repainted(photo, targets, sources[nearest])
    difference = deltaE_ciede2000(rgb2lab(repainted[mask]), rgb2lab(photo[mask]))
    return np.expm1(_STEEPNESS * (1 - np.minimum(difference / 100, 1))) / np.expm1(_STEEPNESS)


def _patch_corners(region: np.ndarray) -> np.ndarray:
    """The top left (row, column) of the patches on the stride's grid that lie wholly in a region."""
    if min(region.shape) < _PATCH:
        return np.empty((0, 2), int)
    patches = sliding_window_view(region, (_PATCH, _PATCH))[::_STRIDE, ::_STRIDE]
    return _STRIDE * np.argwhere(patches.all(axis=(2, 3)))


def _nearest(lab: np.ndarray, targets: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """For each target patch, the source that is closest in colours and standardised position."""
    corners = np.concatenate([targets, sources])
    centre, spread = corners.mean(axis=0), corners.std(axis=0)
    scale = _POSITION_WEIGHT / np.where(spread > 0, spread, 1)
    patches = sliding_window_view(lab, (_PATCH, _PATCH), axis=(0, 1))

    def features(at: np.ndarray) -> np.ndarray:
        return np.hstack([patches[at[:, 0], at[:, 1]].reshape(len(at), -1), (at - centre) * scale])

    candidates = features(sources)
    half_norms = (candidates**2).sum(axis=1) / 2  # The c with the least |t − c|² has the least |c|²/2 − t·c.
    step = max(_DISTANCES_AT_ONCE // len(sources), 1)
    batches = (features(targets[start : start + step]) for start in range(0, len(targets), step))
    return np.concatenate([(half_norms - batch @ candidates.T).argmin(axis=1) for batch in batches])


def _repainted(photo: np.ndarray, targets: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """The mean of the patches pasted over each pixel; black where there is none, as in PySODMetrics."""
    sums, counts = np.zeros(photo.shape, np.uint16), np.zeros((*photo.shape[:2], 1), np.uint8)
    for offset in np.ndindex(_PATCH, _PATCH):
        onto = tuple((targets + offset).T)
        sums[onto] += photo[tuple((sources + offset).T)]
        counts[onto] += 1
    return np.round(sums / np.maximum(counts, 1)).astype(np.uint8)
