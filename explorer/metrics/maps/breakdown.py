"""Why a map got its score: each error's kind, and what fixing it would gain.

Objects and regions are 8-connected. The boundary is a band about the ground truth's contour, 0.5% of the image's
diagonal wide on each side and at least 2 pixels. To fix pixels is to set them to the ground truth, with the map's
stretch held as it was.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from explorer.metrics.catalogue import get_measure, measure_names
from explorer.metrics.core.compiling import frozen, kernel
from explorer.metrics.maps.distance import FAR, squared_distance
from explorer.metrics.maps.options import DEFAULTS, Conventions, Threshold
from explorer.metrics.maps.pair import Box, MapPair, Truth
from explorer.metrics.measure import Measure, score_pair


class ErrorKind(IntEnum):
    """The kinds of error in a map. A pixel has the first that applies, and 0 in a map of kinds means exactly right.

    Attributes
    ----------
    MISSED_OBJECT
        In a ground-truth object that the prediction does not touch.
    FALSE_OBJECT
        In a predicted object that touches no ground truth.
    BOUNDARY
        Wrong, and close to the ground truth's contour.
    MISSING_PART
        Any other false negative.
    SPILL
        Any other false positive.
    LOW_CONFIDENCE
        On the right side of the threshold, but short of 0 or 1.

    Examples
    --------
    >>> from explorer.metrics import ErrorKind
    >>> ErrorKind(1).label
    'Missed object'
    """

    MISSED_OBJECT = 1
    FALSE_OBJECT = 2
    BOUNDARY = 3
    MISSING_PART = 4
    SPILL = 5
    LOW_CONFIDENCE = 6

    @property
    def label(self) -> str:
        """The kind's name, as a legend shows it."""
        return self.name.replace("_", " ").capitalize()

    @property
    def meaning(self) -> str:
        """One sentence that explains the kind."""
        return (
            "A GT object that the prediction does not touch.",
            "A predicted object that touches no GT.",
            "Wrong pixels close to the GT's contour.",
            "The rest of an object that was only partly found.",
            "Prediction that runs on beyond a found object.",
            "On the right side of the threshold, but short of 0 or 1.",
        )[self - 1]


@dataclass(frozen=True)
class Fix:
    """Some wrong pixels, and how each measure would change if they were set to the ground truth.

    Attributes
    ----------
    kind : ErrorKind
        What is wrong with them.
    pixels : int
        How many there are.
    box : tuple of int
        Their bounding box, (top, bottom, left, right), half-open.
    gains : dict of str to float
        For each measure, the fixed score minus the actual one, so a better MAE is negative. Gains need not add up.
    mask : ndarray of bool
        Which pixels of the box are meant.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer.metrics import error_breakdown
    >>> gt = np.zeros((40, 40), bool)
    >>> gt[5:20, 5:20] = gt[30:35, 30:35] = True
    >>> pred = gt.copy()
    >>> pred[30:, 30:] = False  # The small object is missed.
    >>> fix = error_breakdown(pred, gt).regions[0]
    >>> fix.pixels, fix.box, round(fix.gains["mae"], 3)
    (25, (30, 35, 30, 35), -0.016)
    """

    kind: ErrorKind
    pixels: int
    box: Box
    gains: dict[str, float]
    mask: np.ndarray = field(repr=False, compare=False)


@dataclass(frozen=True)
class Breakdown:
    """A map's errors by kind and by region, as `error_breakdown` returns them.

    Attributes
    ----------
    threshold : float
        Where the map was cut.
    boundary_px : float
        How far the boundary band reaches to either side of the contour, in pixels.
    scores : dict of str to float
        Each measure's score as the map stands.
    kinds : ndarray of uint8, shape (H, W)
        Each pixel's `ErrorKind`, or 0 where it is exactly right.
    by_kind : tuple of Fix
        One for each kind, in the order of `ErrorKind`.
    regions : tuple of Fix
        The largest connected regions of one kind, largest first. Low confidence makes no regions.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer.metrics import error_breakdown
    >>> gt = np.zeros((40, 40), bool)
    >>> gt[5:20, 5:20] = gt[30:35, 30:35] = True
    >>> pred = gt.copy()
    >>> pred[30:, 30:] = False  # The small object is missed.
    >>> [fix.pixels for fix in error_breakdown(pred, gt).by_kind]
    [25, 0, 0, 0, 0, 0]
    """

    threshold: float
    boundary_px: float
    scores: dict[str, float]
    kinds: np.ndarray = field(repr=False)
    by_kind: tuple[Fix, ...]
    regions: tuple[Fix, ...]


def error_breakdown(
    pred: ArrayLike,
    gt: ArrayLike,
    *,
    threshold: Threshold = 0.5,
    measures: Iterable[str] = ("s_measure", "weighted_f", "mae"),
    regions: int = 5,
) -> Breakdown:
    """Sort a map's errors into kinds at a threshold, and rescore it with each kind or region fixed.

    Parameters
    ----------
    pred : array_like, shape (H, W)
        The predicted map: floats in [0, 1], uint8 or uint16 at full scale, or booleans. It is not stretched.
    gt : array_like, shape (H, W)
        The ground truth: booleans, or 0 and one positive value.
    threshold : float or {"adaptive", "mean+sd"}, default 0.5
        Foreground is pred ≥ threshold. "adaptive" is twice the map's mean, "mean+sd" its mean plus its deviation.
    measures : iterable of str, default ("s_measure", "weighted_f", "mae")
        The grey-map measures whose gains to report.
    regions : int, default 5
        How many of the largest regions to rescore.

    Returns
    -------
    Breakdown
        Each pixel's kind, and the gain from fixing each kind and each region.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer.metrics import error_breakdown
    >>> gt = np.zeros((40, 40), bool)
    >>> gt[5:20, 5:20] = gt[30:35, 30:35] = True
    >>> pred = gt.copy()
    >>> pred[30:, 30:] = False  # The small object is missed.
    >>> largest = error_breakdown(pred, gt).regions[0]
    >>> largest.kind.label, round(largest.gains["weighted_f"], 3)
    ('Missed object', 0.053)
    """
    pair = MapPair.of(pred, gt)
    cut = pair.cut(Conventions(threshold=threshold).threshold)
    return break_down(pair, cut, [get_measure(name) for name in measure_names(measures)], DEFAULTS, regions)


def break_down(pair: MapPair, cut: float, measures: list[Measure], options: Conventions, regions: int) -> Breakdown:
    """`error_breakdown` of a checked pair, at a threshold that is already a number."""
    kinds = classify(pair, cut, strict=options.compare == ">")
    scores = score_pair(pair, measures, options)

    def fix(kind: ErrorKind, mask: np.ndarray, box: Box) -> Fix:
        pixels = int(np.count_nonzero(mask))
        fixed = scores
        if pixels:
            fixed = score_pair(pair.corrected(mask, _window(box)), measures, options)
        return Fix(kind, pixels, box, {name: fixed[name] - scores[name] for name in scores}, mask)

    by_kind = tuple(fix(kind, *_cropped(kinds == kind.value)) for kind in ErrorKind)
    largest = tuple(fix(*region) for region in _largest_regions(by_kind, regions))
    return Breakdown(cut, boundary_width(kinds.shape), scores, kinds, by_kind, largest)


def boundary_width(shape: tuple[int, ...]) -> float:
    """How many pixels the boundary band reaches to either side of the contour."""
    return max(2.0, 0.005 * math.hypot(*shape))


def classify(pair: MapPair, cut: float, *, strict: bool = False) -> np.ndarray:
    """Each pixel's kind. The boundary band is measured to the nearest pixel of the other class."""
    import cv2

    truth, predicted = pair.truth, pair.predicted(cut, strict=strict)
    top, bottom = (pair.levels.dtype.type(level) for level in (pair.low + pair.span, pair.low))
    kinds = np.where(truth.mask, pair.levels != top, pair.levels != bottom).view(np.uint8)
    kinds *= np.uint8(ErrorKind.LOW_CONFIDENCE)  # Scaling the 0s and 1s is several times faster than np.where.
    # Distances stop at FAR, which the band reaches only when the diagonal is over 50,000 pixels.
    reach = int(min(boundary_width(kinds.shape), FAR - 1) ** 2)
    to_background = squared_distance(frozen((~truth.mask).view(np.uint8)), (0, len(kinds), 0, kinds.shape[1]))
    sides = (
        (truth.mask, predicted, to_background, ErrorKind.MISSED_OBJECT, ErrorKind.MISSING_PART),
        (predicted, truth.mask, truth.squared_distance, ErrorKind.FALSE_OBJECT, ErrorKind.SPILL),
    )
    for own, other, distance, whole, part in sides:
        count, labels = cv2.connectedComponents(own.view(np.uint8), connectivity=8)
        _mark(kinds, frozen(labels), count, frozen(other), frozen(distance <= reach), whole.value, part.value)
    return kinds


@kernel
def _mark(
    kinds: np.ndarray, labels: np.ndarray, count: int, other: np.ndarray, near: np.ndarray, whole: int, part: int
) -> None:
    """Name the pixels of one mask's components that the `other` mask lacks.

    They get the kind `whole` if it misses their component altogether, and otherwise the boundary's or `part`.
    """
    touched = np.zeros(count, np.bool_)
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            if other[row, column]:
                touched[labels[row, column]] = True
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            label = labels[row, column]
            if label == 0 or other[row, column]:
                continue
            if touched[label]:
                kinds[row, column] = ErrorKind.BOUNDARY.value if near[row, column] else part
            else:
                kinds[row, column] = whole


def _cropped(mask: np.ndarray) -> tuple[np.ndarray, Box]:
    box = Truth(mask).box
    return np.ascontiguousarray(mask[_window(box)]), box


def _window(box: Box) -> tuple[slice, slice]:
    top, bottom, left, right = box
    return np.s_[top:bottom, left:right]


def _largest_regions(by_kind: tuple[Fix, ...], most: int) -> list[tuple[ErrorKind, np.ndarray, Box]]:
    """The largest connected regions of wrong pixels. Low confidence is not a place, so it has none."""
    import cv2

    found = []
    for each in by_kind:
        if not most or not each.pixels or each.kind is ErrorKind.LOW_CONFIDENCE:
            continue
        rows, columns = _window(each.box)
        _, labels, stats, _ = cv2.connectedComponentsWithStats(each.mask.view(np.uint8), connectivity=8)
        for label in 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")[:most]:
            left, top, width, height, area = stats[label].tolist()
            mask = labels[top : top + height, left : left + width] == label
            top, left = top + rows.start, left + columns.start
            found.append((area, (each.kind, mask, (top, top + height, left, left + width))))
    return [region for _, region in sorted(found, key=lambda item: -item[0])[:most]]
