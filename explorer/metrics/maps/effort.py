"""Human correction effort: the clicks that it would take to turn a mask into the ground truth."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from explorer.metrics.maps.cut import released_cut
from explorer.metrics.maps.options import Conventions, Threshold
from explorer.metrics.maps.pair import MapPair, Truth
from explorer.metrics.maps.per_truth import per_truth

_RELAXATION = 5
_POLYGON_TOLERANCE = 2.0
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
    """Human correction effort in clicks, from 0 up; lower is better (Qin et al., ECCV 2022).

    The mask is pred > threshold. Errors that five erosions of the union wipe out are forgiven,
    unless they are missed pixels of the GT's skeleton. Outlines to redraw cost their vertices after
    Douglas-Peucker simplification to 2 pixels, and an error region without one costs a click. Two
    empty masks give 0; with an empty GT, each false region that is not forgiven costs 1.

    The count depends on the order in which OpenCV traces contours, as PySODMetrics' does.
    """
    return float(correction_effort(MapPair.of(pred, gt), Conventions(threshold=threshold)).clicks)


def correction_effort(pair: MapPair, options: Conventions) -> Effort:
    import cv2

    threshold, strict = released_cut(pair, options)
    mask = pair.predicted(threshold, strict=strict)
    window = _around(mask | pair.truth.mask)
    predicted, true = mask[window], pair.truth.mask[window]
    core = cv2.erode((predicted | true).view(np.uint8), _CROSS, iterations=_RELAXATION).view(bool)
    found, surplus, missed = predicted & true, predicted & ~true, true & ~predicted
    fp = surplus & _spread(surplus & core, ~true)
    fn = missed & _spread(missed & core, ~predicted)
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


def _spread(seeds: np.ndarray, allowed: np.ndarray) -> np.ndarray:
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

    vertices = start = 0
    for contour in contours:
        stop = start + len(contour)
        for stretch in _stretches(points[start:stop], redrawn[start:stop]):
            vertices += len(cv2.approxPolyDP(stretch, _POLYGON_TOLERANCE, False))
        start = stop
    count, labels = cv2.connectedComponents(errors.view(np.uint8), connectivity=8)
    return vertices, count - 1 - len(np.unique(labels.ravel()[pixels[redrawn]]))


def _stretches(points: np.ndarray, redrawn: np.ndarray) -> list[np.ndarray]:
    """The runs of redrawn points along one closed contour."""
    bounded = np.concatenate([[False], redrawn, [False]])
    runs = [points[start:stop] for start, stop in np.flatnonzero(bounded[1:] != bounded[:-1]).reshape(-1, 2)]
    if len(runs) > 1 and np.abs(runs[0][0] - runs[-1][-1]).max() == 1:
        # The first run is joined backwards, which can add vertices, because the released code does so.
        return [*runs[1:-1], np.concatenate([runs[-1], runs[0][::-1]])]
    return runs
