"""Why a map got its score: each error's kind, what it cost, and what fixing it would gain.

Objects and regions are 8-connected. The boundary is a band about the ground truth's contour, 0.5% of the image's
diagonal wide on each side and at least 2 pixels. To fix pixels is to set them to the ground truth, with the map's
stretch held as it was.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np

from explorer.metrics.core.compiling import frozen, kernel
from explorer.metrics.maps.distance import FAR, squared_distance
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import Box, MapPair, Truth
from explorer.metrics.measure import Measure, score_pair

if TYPE_CHECKING:
    import pandas as pd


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
    lost : dict of str to float
        For each measure, the sum of its `loss_map` over these pixels. NaN if it has no loss map here.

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
    lost: dict[str, float] = field(default_factory=dict)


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
    lost : dict of str to float
        The points that each measure lost in all. Those of `by_kind` add up to it.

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
    lost: dict[str, float] = field(default_factory=dict)

    def to_frame(self) -> "pd.DataFrame":
        """The breakdown as a table, with a row for each measure and each kind or region.

        Returns
        -------
        DataFrame
            ``kind``, ``region``, ``pixels``, ``measure``, ``lost`` and ``gain``. Region 0 is the whole kind, and
            a measure's rows with region 0 add up to all the points that it lost. The largest regions follow, from 1;
            each is a part of its kind.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer.metrics import error_breakdown
        >>> gt = np.zeros((40, 40), bool)
        >>> gt[5:20, 5:20] = gt[30:35, 30:35] = True
        >>> pred = gt.copy()
        >>> pred[30:, 30:] = False  # The small object is missed.
        >>> error_breakdown(pred, gt, measures=["iou"]).to_frame().query("pixels > 0").round(3)
                    kind  region  pixels measure  lost  gain
        0  Missed object       0      25     iou   0.1   0.1
        6  Missed object       1      25     iou   0.1   0.1
        """
        import pandas as pd

        numbered = [*((0, fix) for fix in self.by_kind), *enumerate(self.regions, 1)]
        rows = [
            (fix.kind.label, number, fix.pixels, name, fix.lost.get(name, math.nan), fix.gains[name])
            for name in self.scores
            for number, fix in numbered
        ]
        return pd.DataFrame(rows, columns=["kind", "region", "pixels", "measure", "lost", "gain"])


def break_down(
    pair: MapPair,
    cut: float,
    measures: list[Measure],
    options: Conventions,
    regions: int,
    losses: Mapping[str, np.ndarray] | None = None,
) -> Breakdown:
    """`error_breakdown` of a checked pair, at a threshold that is already a number.

    `losses` holds loss maps by measure. They do not depend on the cut, so a caller can keep them. A measure without
    one has NaN for its points lost.
    """

    def lost_on(mask: np.ndarray, window: tuple[slice, slice] = np.s_[:, :]) -> dict[str, float]:
        known = {name: float(loss[window].sum(where=mask)) for name, loss in (losses or {}).items()}
        return {measure.name: known.get(measure.name, math.nan) for measure in measures}

    kinds = classify(pair, cut, strict=options.compare == ">")
    scores = score_pair(pair, measures, options)

    def fix(kind: ErrorKind, mask: np.ndarray, box: Box) -> Fix:
        pixels = int(np.count_nonzero(mask))
        fixed = scores
        if pixels:
            fixed = score_pair(pair.corrected(mask, _window(box)), measures, options)
        gains = {name: fixed[name] - scores[name] for name in scores}
        return Fix(kind, pixels, box, gains, mask, lost_on(mask, _window(box)))

    by_kind = tuple(fix(kind, *_cropped(kinds == kind.value)) for kind in ErrorKind)
    largest = tuple(fix(*region) for region in largest_regions(kinds, regions))
    lost = {name: sum(each.lost[name] for each in by_kind) for name in scores}
    return Breakdown(cut, boundary_width(kinds.shape), scores, kinds, by_kind, largest, lost)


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


def largest_regions(kinds: np.ndarray, most: int) -> list[tuple[ErrorKind, np.ndarray, Box]]:
    """The largest connected regions of one kind of error. Low confidence is not a place, so it has none."""
    import cv2

    found = []
    for kind in ErrorKind if most else ():
        whole, box = _cropped(kinds == kind.value)
        if not whole.size or kind is ErrorKind.LOW_CONFIDENCE:
            continue
        rows, columns = _window(box)
        _, labels, stats, _ = cv2.connectedComponentsWithStats(whole.view(np.uint8), connectivity=8)
        for label in 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")[:most]:
            left, top, width, height, area = stats[label].tolist()
            mask = labels[top : top + height, left : left + width] == label
            top, left = top + rows.start, left + columns.start
            found.append((area, (kind, mask, (top, top + height, left, left + width))))
    return [region for _, region in sorted(found, key=lambda item: -item[0])[:most]]
