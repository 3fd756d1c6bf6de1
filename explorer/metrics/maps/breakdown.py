"""Why a map got its score: each error's kind, and what fixing it would gain."""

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
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.measure import Measure, score_pair


class ErrorKind(IntEnum):
    """A wrong pixel has the first kind that applies. 0 in a map of kinds means exactly right."""

    MISSED_OBJECT = 1
    FALSE_OBJECT = 2
    BOUNDARY = 3
    MISSING_PART = 4
    SPILL = 5
    LOW_CONFIDENCE = 6

    @property
    def label(self) -> str:
        return self.name.replace("_", " ").capitalize()

    @property
    def meaning(self) -> str:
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

    `gains` holds fixed minus actual, so a better MAE is negative. Gains need not add up.
    `box` is (top, bottom, left, right), half-open.
    """

    kind: ErrorKind
    pixels: int
    box: tuple[int, int, int, int]
    gains: dict[str, float]
    mask: np.ndarray = field(repr=False, compare=False)
    """Which pixels of the box belong to it."""


@dataclass(frozen=True)
class Breakdown:
    """A map of `ErrorKind` values, one `Fix` per kind, and one for each of the largest regions."""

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
    """Sort a map's errors into kinds at a threshold, and rescore it with each kind or region fixed."""
    pair = MapPair.of(pred, gt)
    cut = pair.cut(Conventions(threshold=threshold).threshold)
    return break_down(pair, cut, [get_measure(name) for name in measure_names(measures)], DEFAULTS, regions)


def break_down(pair: MapPair, cut: float, measures: list[Measure], options: Conventions, regions: int) -> Breakdown:
    kinds = classify(pair, cut, strict=options.compare == ">")
    scores = score_pair(pair, measures, options)

    def fix(kind: ErrorKind, mask: np.ndarray, box: tuple[int, int, int, int]) -> Fix:
        pixels = int(np.count_nonzero(mask))
        fixed = scores
        if pixels:
            fixed = score_pair(pair.corrected(mask, np.s_[box[0] : box[1], box[2] : box[3]]), measures, options)
        return Fix(kind, pixels, box, {name: fixed[name] - scores[name] for name in scores}, mask)

    by_kind = tuple(fix(kind, *_cropped(kinds == kind.value)) for kind in ErrorKind)
    largest = tuple(fix(*region) for region in _largest_regions(by_kind, regions))
    return Breakdown(cut, boundary_width(kinds.shape), scores, kinds, by_kind, largest)


def boundary_width(shape: tuple[int, ...]) -> float:
    return max(2.0, 0.005 * math.hypot(*shape))


def classify(pair: MapPair, cut: float, *, strict: bool = False) -> np.ndarray:
    """Each pixel's kind. The boundary band is measured to the nearest pixel of the other class."""
    import cv2

    truth, predicted = pair.truth, pair.predicted(cut, strict=strict)
    top, bottom = (pair.levels.dtype.type(level) for level in (pair.low + pair.span, pair.low))
    unsure = np.where(truth.mask, pair.levels != top, pair.levels != bottom)
    kinds = unsure * np.uint8(ErrorKind.LOW_CONFIDENCE)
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


_BOUNDARY = ErrorKind.BOUNDARY.value


@kernel
def _mark(
    kinds: np.ndarray, labels: np.ndarray, count: int, other: np.ndarray, near: np.ndarray, whole: int, part: int
) -> None:
    """Name the pixels of one side's components that the other side lacks."""
    touched = np.zeros(count, np.bool_)
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            if other[row, column]:
                touched[labels[row, column]] = True
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            label = labels[row, column]
            if label and not other[row, column]:
                kinds[row, column] = whole if not touched[label] else _BOUNDARY if near[row, column] else part


def _cropped(mask: np.ndarray) -> tuple[np.ndarray, tuple[int, int, int, int]]:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    box = (int(rows[0]), int(rows[-1]) + 1, int(columns[0]), int(columns[-1]) + 1) if rows.size else (0, 0, 0, 0)
    return np.ascontiguousarray(mask[box[0] : box[1], box[2] : box[3]]), box


def _largest_regions(
    by_kind: tuple[Fix, ...], most: int
) -> list[tuple[ErrorKind, np.ndarray, tuple[int, int, int, int]]]:
    """The largest connected regions of wrong pixels. Low confidence is not a place, so it has none."""
    import cv2

    found = []
    for each in by_kind:
        if not most or not each.pixels or each.kind is ErrorKind.LOW_CONFIDENCE:
            continue
        _, labels, stats, _ = cv2.connectedComponentsWithStats(each.mask.view(np.uint8), connectivity=8)
        for label in 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")[:most]:
            left, top, width, height, area = stats[label].tolist()
            mask = labels[top : top + height, left : left + width] == label
            top, left = top + each.box[0], left + each.box[2]
            found.append((area, (each.kind, mask, (top, top + height, left, left + width))))
    return [region for _, region in sorted(found, key=lambda item: -item[0])[:most]]
