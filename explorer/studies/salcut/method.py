"""The steps of SalCut (Cheng et al., PAMI 2015, section 5), with the settings of CmCode's demo."""

import math

import cv2
import numpy as np

from explorer._options import Number, checked
from explorer.data.formats.decode import Source, decode
from explorer.data.masks.photo import read_photo
from explorer.data.masks.prediction import read_prediction
from explorer.data.reading import Reading
from explorer.metrics.core.arrays import full_scale
from explorer.studies.salcut import LONGEST_SIDE
from explorer.studies.salcut.min_cut import NEIGHBOURS, PixelGraph
from explorer.studies.salcut.mixtures import split_mixture

# Part of the cache key: raise it whenever the output changes.
REVISION = f"2|{cv2.__version__}"
# Lengths and areas below are in pixels of a photo of about this size. They shrink with one that is made smaller.
_USUAL_SIDE = 400
_BACKGROUND, _SALIENT = 0.1, 70
_SURE_OBJECT = (0.9, 0.7, 0.5, 0.3)
_ROUNDS, _CUTS, _COMPONENTS, _SMOOTHNESS = 4, 8, 5, 50
_BARRED = 1000.0  # More than all of a pixel's links can outweigh.


def salcut(photo: Source, map: Source, *, side: int = LONGEST_SIDE) -> np.ndarray:
    """Cut out the object that a saliency map points to, as MM1 does by default.

    Parameters
    ----------
    photo : array_like or path
        The picture, in colour or grey.
    map : array_like or path
        The saliency map. It is resized to the photo if need be, and its scale does not matter.
    side : int, default 500
        A photo with a longer side is shrunk to this for the work, and the mask is enlarged again.

    Returns
    -------
    numpy.ndarray
        A boolean mask of the photo's shape: one connected object, or nothing where none is found.

    References
    ----------
    Cheng, Mitra, Huang, Torr and Hu, "Global Contrast based Salient Region Detection", PAMI 2015.

    Examples
    --------
    A vague blob snaps to the red square under it:

    >>> import numpy as np
    >>> import explorer
    >>> photo = np.full((100, 100, 3), 40, np.uint8)
    >>> photo[30:70, 30:70] = (220, 30, 30)
    >>> int(explorer.salcut(photo, explorer.synthetic.gaussian((100, 100), width=0.15)).sum())
    1600
    """
    reading = Reading()
    shape = decode(photo, "image", reading.max_megapixels).pixels.shape[:2]
    levels, _ = read_prediction(map, shape, reading)
    side = checked("side", side, Number(16, whole=True))
    return cut_out(read_photo(photo, shape, reading), levels / full_scale(levels), side)


def cut_out(photo: np.ndarray, saliency: np.ndarray, side: int) -> np.ndarray:
    """`salcut` on an 8-bit RGB photo and a map in [0, 1] of its shape."""
    shape, scale = saliency.shape, 1.0
    photo, values = np.ascontiguousarray(photo), saliency.astype(np.float32)
    if max(shape) > side:
        size = [max(1, round(length * side / max(shape))) for length in shape[::-1]]
        photo, values = (cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in (photo, values))
        scale = min(1.0, side / _USUAL_SIDE)
    values, found = _seeds(values, scale), np.zeros(values.shape, np.uint8)
    salient = np.rint(255 * values)
    if (region := _heaviest(np.where(salient > _SALIENT, salient / 255, 0), 0.005)) is not None:
        window = _around(region, max(1, round(20 * scale)))
        cutter = _Cutter(photo[window], _frame(values)[window], scale)
        masks = (cutter.grow(values[window], region[window], sure) for sure in _SURE_OBJECT)
        found[window] = 255 * next((mask for mask in masks if mask is not None), 0)
    return cv2.resize(found, shape[::-1], interpolation=cv2.INTER_LINEAR) > 127


def _frame(values: np.ndarray) -> np.ndarray:
    frame = np.ones(values.shape, bool)
    frame[tuple(np.s_[round(0.02 * length) : length - round(0.02 * length)] for length in values.shape)] = False
    return frame


def _seeds(values: np.ndarray, scale: float) -> np.ndarray:
    values = cv2.GaussianBlur(values, (2 * round(4 * scale) + 1,) * 2, 0)
    span = np.ptp(values)
    # Less is the blur's rounding on a flat map.
    values = (values - values.min()) / span if span > 1e-6 else np.zeros_like(values)
    values[_frame(values) | (values <= _BACKGROUND)] = 0
    return values


def _heaviest(weights: np.ndarray, least_share: float) -> np.ndarray | None:
    """The 4-connected region with the greatest total, if that exceeds a share of the picture's area."""
    _, labels = cv2.connectedComponents((weights > 0).astype(np.uint8), connectivity=4)
    totals = np.bincount(labels.ravel(), weights.ravel())
    return labels == totals.argmax() if totals.max() > least_share * weights.size else None


def _around(region: np.ndarray, margin: int) -> tuple[slice, slice]:
    left, top, width, height = cv2.boundingRect(region.astype(np.uint8))
    return np.s_[max(top - margin, 0) : top + height + margin, max(left - margin, 0) : left + width + margin]


def _links(lab: np.ndarray) -> np.ndarray:
    """GrabCut's cost of parting neighbours: γ · exp(−β · ‖Δ colour‖²) / distance, with 1/β twice the mean ‖Δ‖²."""
    rows, columns = lab.shape[:2]
    padded = np.pad(lab, ((1, 1), (1, 1), (0, 0)), constant_values=np.nan)
    shifted = (padded[1 + down : 1 + down + rows, 1 + right : 1 + right + columns] for down, right in NEIGHBOURS)
    contrast = np.stack([cv2.transform(np.square(each - lab), np.ones((1, 3))) for each in shifted], axis=-1)
    inside = ~np.isnan(contrast)
    mean = contrast.sum(where=inside, dtype=np.float64) / max(np.count_nonzero(inside), 1)
    weights = np.array([_SMOOTHNESS / math.hypot(*step) for step in NEIGHBOURS], np.float32)
    return np.where(inside, weights * np.exp(contrast / np.float32(-2 * mean or -1)), 0)


def _barring(costs: np.ndarray) -> np.ndarray:
    """CmCode holds densities as 32-bit floats. A colour whose density rounds to 0 is barred from that side."""
    return np.where(costs > 150 * math.log(2), _BARRED, costs)


class _Cutter:
    """GrabCut on one crop of a photo: colours are modelled in RGB, and contrast is taken in Lab."""

    def __init__(self, photo: np.ndarray, frame: np.ndarray, scale: float) -> None:
        rgb = photo.astype(np.float32) / 255
        self._planes, self._links = rgb.reshape(-1, 3).T.copy(), _links(cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab))
        self._frame, self._few = frame, 50 * scale**2
        self._square = np.ones((2 * max(1, round(5 * scale)) + 1,) * 2, np.uint8)

    def grow(self, saliency: np.ndarray, mask: np.ndarray, sure: float) -> np.ndarray | None:
        """Rounds of cuts, each free to move the outline only within a band about the last."""
        belief, fixed_object = saliency, saliency > sure
        self._components = _COMPONENTS, _COMPONENTS
        for _ in range(_ROUNDS):
            before, found = mask, _heaviest(self._settle(belief, fixed_object) > 0.5, 0.02)
            if found is None:
                return None
            mask = found
            if np.count_nonzero(mask != before) < self._few / 5:
                break
            core, reach = (edit(mask.astype(np.uint8), self._square) > 0 for edit in (cv2.erode, cv2.dilate))
            fixed_object = (core if np.count_nonzero(core) >= self._few else mask) & ~self._frame
            belief = (reach & ~self._frame).astype(np.float32)
        return mask

    def _settle(self, belief: np.ndarray, fixed_object: np.ndarray) -> np.ndarray:
        """Fit colours and cut, in turn. `belief` weighs each pixel as object, and fixes it as background at 0."""
        if min(belief.sum(), (1 - belief).sum()) < self._few:
            return belief
        free = (belief > 0) & ~fixed_object
        graph, colours = PixelGraph(self._links, fixed_object, free), self._planes.compress(free.ravel(), axis=1)
        inside = split_mixture(*self._weighted(belief), self._components[0])
        for _ in range(_CUTS):
            # As in CmCode, the object's mixture is refined, and the background's is made afresh. Neither ever grows.
            inside = inside.refitted(*self._weighted(belief))
            outside = split_mixture(*self._weighted(1 - belief), self._components[1])
            self._components = len(inside.shares), len(outside.shares)
            before, belief = belief, fixed_object.astype(np.float32)
            belief[free] = graph.cut(_barring(outside.cost(colours)) - _barring(inside.cost(colours)))
            if np.count_nonzero(np.abs(belief - before) > 0.1) <= self._few or not 0 < belief.sum() < belief.size:
                break
        return belief

    def _weighted(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The colours that have any weight, as (3, colours), and their weights."""
        counted = weights.ravel() > 0
        return self._planes.compress(counted, axis=1), weights.ravel()[counted]
