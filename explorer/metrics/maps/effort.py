"""Human correction effort: the clicks that it would take to turn a mask into the ground truth (Qin et al., 2022).

Thin errors are forgiven first, by γ erosions with a 4-connected cross. Each error that is left costs the vertices of
the outline that must be redrawn, or one click if it has none. Error regions are 8-connected.
"""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import ArrayLike

from explorer.metrics.maps.cut import released_cut
from explorer.metrics.maps.options import Conventions, Threshold
from explorer.metrics.maps.pair import MapPair, Truth
from explorer.metrics.maps.per_truth import per_truth

_RELAXATION = 5  # γ
_POLYGON_TOLERANCE_PX = 2.0
_CROSS = np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]], np.uint8)


@dataclass(frozen=True)
class Effort:
    """Clicks by purpose: vertices that redraw an outline, and regions that one click removes or fills."""

    fp_vertices: int
    fp_regions: int
    fn_vertices: int
    fn_regions: int

    @property
    def clicks(self) -> int:
        return self.fp_vertices + self.fp_regions + self.fn_vertices + self.fn_regions


def hce(pred: ArrayLike, gt: ArrayLike, *, threshold: Threshold = 0.5) -> float:
    """Human correction effort (HCE): about how many clicks would turn a mask into the ground truth.

    Errors that five erosions of the union wipe out are forgiven, unless they are missed pixels of the ground truth's
    skeleton. Outlines to redraw cost their vertices after Douglas-Peucker simplification to 2 pixels, and an error
    region without one costs a click.

    Parameters
    ----------
    pred : array_like, shape (H, W)
        The predicted map: floats in [0, 1], uint8 or uint16 at full scale, or booleans. It is not stretched.
    gt : array_like, shape (H, W)
        The ground truth: booleans, or 0 and one positive value.
    threshold : float or {"adaptive", "mean+sd"}, default 0.5
        The mask is pred > threshold for a number. It is pred ≥ twice the map's mean for "adaptive", and pred ≥ its mean
        plus its standard deviation for "mean+sd".

    Returns
    -------
    float
        Clicks, from 0 up; lower is better. Two empty masks give 0. With an empty ground truth, each false region that
        is not forgiven costs 1.

    Notes
    -----
    The count depends on the order in which OpenCV traces contours, as PySODMetrics' does.

    References
    ----------
    X. Qin, H. Dai, X. Hu, D.-P. Fan, L. Shao and L. Van Gool, "Highly Accurate Dichotomous Image Segmentation",
    ECCV 2022. https://arxiv.org/abs/2203.03041

    Examples
    --------
    >>> import numpy as np
    >>> from explorer.metrics import hce
    >>> pred, gt = np.zeros((2, 60, 60), bool)
    >>> gt[10:40, 5:30] = pred[10:40, 5:55] = True
    >>> hce(pred, gt)  # One straight cut, which has two ends.
    2.0
    """
    return float(correction_effort(MapPair.of(pred, gt), Conventions(threshold=threshold)).clicks)


def correction_effort(pair: MapPair, options: Conventions) -> Effort:
    """The clicks behind `hce`, by purpose."""
    import cv2

    threshold, strict = released_cut(pair, options)
    mask = pair.predicted(threshold, strict=strict)
    window = _around(mask | pair.truth.mask)
    predicted, true = mask[window], pair.truth.mask[window]
    core = cv2.erode((predicted | true).view(np.uint8), _CROSS, iterations=_RELAXATION).view(bool)
    found, surplus, missed = predicted & true, predicted & ~true, true & ~predicted
    fp = surplus & _regrown(surplus & core, ~true)
    fn = missed & _regrown(missed & core, ~predicted)
    if missed.any():
        fn |= missed & _skeleton(pair.truth)[window]
    return Effort(*_clicks(fp, found | fn), *_clicks(fn, ~(found | fp | fn)))


@per_truth
def _skeleton(truth: Truth) -> np.ndarray:
    from skimage.morphology import skeletonize

    window = _around(truth.mask)
    skeleton = np.zeros_like(truth.mask)
    skeleton[window] = skeletonize(truth.mask[window].copy())
    return skeleton


def _around(mask: np.ndarray) -> tuple[slice, slice]:
    """The bounding box and one pixel more, because erosion spares what touches the array's border."""
    import cv2

    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return np.s_[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]


def _dilated(mask: np.ndarray) -> np.ndarray:
    import cv2

    return cv2.dilate(mask.view(np.uint8), _CROSS).view(bool)


def _regrown(seeds: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """What survived the erosions, dilated as often within the allowed pixels."""
    for _ in range(_RELAXATION):
        seeds = _dilated(seeds) & allowed
    return seeds


def _clicks(errors: np.ndarray, neighbours: np.ndarray) -> tuple[int, int]:
    """The vertices of the outline where errors touch some neighbours, and the regions that touch none."""
    import cv2

    contours, _ = cv2.findContours(errors.view(np.uint8), cv2.RETR_TREE, cv2.CHAIN_APPROX_NONE)
    if not contours:
        return 0, 0
    points = np.concatenate(contours)[:, 0]
    pixels = np.ravel_multi_index((points[:, 1], points[:, 0]), errors.shape)
    # A thin region's contour passes a pixel twice, and it is redrawn only the first time.
    redrawn = np.zeros(len(points), bool)
    redrawn[np.unique(pixels, return_index=True)[1]] = True
    redrawn &= _dilated(neighbours).ravel()[pixels]

    vertices = 0
    for start, stop in pairwise(accumulate(map(len, contours), initial=0)):
        for arc in _arcs(points[start:stop], redrawn[start:stop]):
            vertices += len(cv2.approxPolyDP(arc, _POLYGON_TOLERANCE_PX, False))
    count, labels = cv2.connectedComponents(errors.view(np.uint8), connectivity=8)
    return vertices, count - 1 - len(np.unique(labels.ravel()[pixels[redrawn]]))


def _arcs(points: np.ndarray, redrawn: np.ndarray) -> list[np.ndarray]:
    """The runs of redrawn points along one closed contour."""
    bounded = np.concatenate([[False], redrawn, [False]])
    runs = [points[start:stop] for start, stop in np.flatnonzero(bounded[1:] != bounded[:-1]).reshape(-1, 2)]
    if len(runs) > 1 and np.abs(runs[0][0] - runs[-1][-1]).max() == 1:
        # The first run is joined backwards, which can add vertices, because the released code does so.
        return [*runs[1:-1], np.concatenate([runs[-1], runs[0][::-1]])]
    return runs
