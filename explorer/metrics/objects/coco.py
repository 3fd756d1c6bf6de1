"""The COCO convention for boxes and masks. It follows pycocotools to the last bit, and takes masks' overlaps from it.

Reduce the evidence with `box_ap`, which then gives COCOeval's own figures and
also takes weights for resampling.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from explorer._options import Choice, Number, checked
from explorer.errors import InputError
from explorer.metrics.boxes.geometry import Boxes, class_codes, require_boxes, strongest_of_each_class
from explorer.metrics.boxes.matching import FALSE, IGNORED, TRUE, DetectionEvidence
from explorer.metrics.core.compiling import kernel, kernel_part
from explorer.metrics.objects.coco_masks import encoded

IouType = Literal["bbox", "segm"]
Size = Literal["all", "small", "medium", "large"]
COCO_THRESHOLDS = tuple(percent / 100 for percent in range(50, 100, 5))
# Some of pycocotools' thresholds differ from k/100 in the last bit, which decides ties.
_AS_IN_PYCOCOTOOLS = dict(zip(COCO_THRESHOLDS, np.linspace(0.5, 0.95, 10).tolist(), strict=True))
_HIGHEST_THRESHOLD = 1 - 1e-10  # So that equal boxes match at 1, whatever the rounding.
_AREAS = {"all": (0, 1e10), "small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, 1e10)}


def match_coco(
    pred: Boxes,
    gt: Boxes,
    *,
    iou_type: IouType = "bbox",
    size: Size = "all",
    max_detections: int = 100,
    thresholds: Sequence[float] = COCO_THRESHOLDS,
) -> DetectionEvidence:
    """Match detections by COCO's rule. Corners are exclusive: a box is right − left wide.

    By falling score, each detection takes the best free box of its class, and failing that a crowd.

    Parameters
    ----------
    pred, gt : Boxes
        One image's detections, with their scores, and its true boxes.
    iou_type : {"bbox", "segm"}, default "bbox"
        Whether to compare boxes or their segmentations.
    size : {"all", "small", "medium", "large"}, default "all"
        Count only objects of one of COCO's size ranges, which part at areas of 32² and 96² pixels.
    max_detections : int, default 100
        How many detections of each class an image may have. Weaker ones are ignored.
    thresholds : sequence of float, default 0.5, 0.55, …, 0.95
        The IoUs to match at.

    Returns
    -------
    DetectionEvidence
        For `box_ap`, which then gives COCOeval's figures, and for `froc`.

    References
    ----------
    .. [1] T.-Y. Lin et al., "Microsoft COCO: Common Objects in Context", ECCV 2014, arXiv:1405.0312.

    Examples
    --------
    >>> from explorer import metrics
    >>> gt = metrics.Boxes.of([[0, 0, 10, 10], [20, 20, 30, 30]])
    >>> pred = metrics.Boxes.of([[0, 0, 10, 8], [50, 50, 60, 60]], scores=[0.9, 0.4])
    >>> metrics.match_coco(pred, gt).iou.round(3).tolist()  # 10 × 8 of 10 × 10 pixels.
    [0.8, 0.0]
    """
    require_boxes(pred, gt)
    iou_type = checked("iou_type", iou_type, Choice(*get_args(IouType)))
    size = checked("size", size, Choice(*get_args(Size)))
    max_detections = checked("max_detections", max_detections, Number(1, whole=True))
    codes = class_codes(pred, gt)
    return coco_evidence(pred, gt, codes.pred, codes.gt, iou_type, size, max_detections, tuple(thresholds))


def coco_evidence(
    pred: Boxes,
    gt: Boxes,
    pred_groups: np.ndarray,
    gt_groups: np.ndarray,
    iou_type: IouType,
    size: Size,
    max_detections: int | None,
    thresholds: tuple[float, ...],
) -> DetectionEvidence:
    """`match_coco`, for checked arguments. Boxes meet only within a group: a class, or one image's class."""
    found, true = _regions(pred, iou_type, "Detection", gt.shape), _regions(gt, iou_type, "True box", pred.shape)
    if iou_type == "segm" and len(sizes := {tuple(each["size"]) for each in found.shapes + true.shapes}) > 1:
        raise InputError(f"One image has masks of sizes {sorted(sizes)}. Encode them all at the size of the image.")
    counted, crowd = true.is_of(size) & ~gt.crowd, gt.crowd.copy()
    kept = strongest_of_each_class(pred.scores, pred_groups, max_detections)
    outcomes = np.full((len(pred), len(thresholds)), IGNORED, np.int8)
    outcomes[kept & found.is_of(size)] = FALSE  # Unless they find a match.
    partners, iou = np.full(outcomes.shape, -1, np.int32), np.zeros(len(pred))

    taken = np.zeros((len(thresholds), len(gt)), bool)
    state = _Matching(_limits(thresholds), counted, crowd, taken, outcomes, partners, iou)
    pairs = _candidates(pred.scores, kept, pred_groups, gt_groups)
    if iou_type == "bbox":
        _match_boxes(state, pairs, found.shapes, true.shapes, np.empty(len(gt)))
    else:
        _match_masks(state, pairs, found.shapes, true.shapes)
    return DetectionEvidence(
        thresholds, "101-point", pred.classes, pred.scores, outcomes, partners, iou, gt.classes, counted
    )


class _Matching(NamedTuple):
    """What `_take_best` reads and fills in. `taken` is by threshold and true box."""

    thresholds: np.ndarray
    counted: np.ndarray
    crowd: np.ndarray
    taken: np.ndarray
    outcomes: np.ndarray
    partners: np.ndarray
    highest_overlaps: np.ndarray


class _Candidates(NamedTuple):
    """The detection `rows[i]` may match `boxes[starts[i]:stops[i]]`."""

    rows: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    boxes: np.ndarray


def _candidates(scores: np.ndarray, kept: np.ndarray, pred_groups: np.ndarray, gt_groups: np.ndarray) -> _Candidates:
    """By group and then by falling score. Most classes that a detector names are not in the image, and drop out."""
    boxes = gt_groups.argsort(kind="stable")
    ordered = gt_groups[boxes]
    starts, stops = ordered.searchsorted(pred_groups, "left"), ordered.searchsorted(pred_groups, "right")
    rows = (kept & (starts < stops)).nonzero()[0]
    rows = rows[np.lexsort((-scores[rows], starts[rows]))]
    return _Candidates(rows, starts[rows], stops[rows], boxes)


@kernel
def _match_boxes(
    state: _Matching, pairs: _Candidates, found: np.ndarray, true: np.ndarray, overlaps: np.ndarray
) -> None:
    """An overlap is the IoU; with a crowd, it is the share of the detection that lies on it."""
    for index, row in enumerate(pairs.rows):
        x, y, width, height = found[row, 0], found[row, 1], found[row, 2], found[row, 3]
        boxes = pairs.boxes[pairs.starts[index] : pairs.stops[index]]
        for at, box in enumerate(boxes):
            true_x, true_y, true_width, true_height = true[box, 0], true[box, 1], true[box, 2], true[box, 3]
            across = min(x + width, true_x + true_width) - max(x, true_x)
            down = min(y + height, true_y + true_height) - max(y, true_y)
            whole = width * height if state.crowd[box] else width * height + true_width * true_height - across * down
            overlaps[at] = across * down / whole if across > 0 and down > 0 else 0.0
        _take_best(state, row, boxes, overlaps)


def _match_masks(state: _Matching, pairs: _Candidates, found: list, true: list) -> None:
    from pycocotools import mask as masks

    for start in np.unique(pairs.starts):
        group = pairs.starts == start
        rows, boxes = pairs.rows[group], pairs.boxes[start : pairs.stops[group][0]]
        table = masks.iou([found[row] for row in rows], [true[box] for box in boxes], state.crowd[boxes])
        _match_table(state, rows, boxes, np.ascontiguousarray(table))


@kernel
def _match_table(state: _Matching, rows: np.ndarray, boxes: np.ndarray, table: np.ndarray) -> None:
    for index, row in enumerate(rows):
        _take_best(state, row, boxes, table[index])


@kernel_part
def _take_best(state: _Matching, row: int, boxes: np.ndarray, overlaps: np.ndarray) -> None:
    """At each threshold, a detection takes the best free box that counts, or else the best that does not.

    Of equally good boxes it takes the last. A crowd stays free.
    """
    counted = state.counted
    for at in range(len(boxes)):
        state.highest_overlaps[row] = max(state.highest_overlaps[row], overlaps[at])
    for level, threshold in enumerate(state.thresholds):
        best, best_overlap = -1, 0.0
        for at, box in enumerate(boxes):
            if overlaps[at] < threshold or (state.taken[level, box] and not state.crowd[box]):
                continue
            if best < 0 or (overlaps[at] >= best_overlap if counted[box] == counted[best] else counted[box]):
                best, best_overlap = box, overlaps[at]
        if best >= 0:
            state.taken[level, best] = True
            state.outcomes[row, level] = TRUE if counted[best] else IGNORED
            state.partners[row, level] = best if counted[best] else -1


@lru_cache(16)
def _limits(thresholds: tuple[float, ...]) -> np.ndarray:
    return np.minimum([_AS_IN_PYCOCOTOOLS.get(each, each) for each in thresholds], _HIGHEST_THRESHOLD)


class _Regions(NamedTuple):
    """`shapes` are as pycocotools takes them: rows of x, y, width and height, or a list of encoded masks."""

    shapes: Any
    areas: np.ndarray

    def is_of(self, size: Size) -> np.ndarray:
        least, most = _AREAS[size]
        return (least <= self.areas) & (self.areas <= most)


def _regions(boxes: Boxes, iou_type: IouType, role: str, shape: tuple[int, int] | None) -> _Regions:
    from pycocotools import mask as masks

    shapes: Any
    if iou_type == "bbox":
        shapes = boxes.corners.astype(np.float64, order="C")
        shapes[:, 2:] -= boxes.corners[:, :2]
        areas = shapes[:, 2] * shapes[:, 3]
    else:
        outlines = enumerate(boxes.segmentations or [None] * len(boxes), 1)
        shapes = [encoded(each, boxes.shape or shape, f"{role} {at} of {len(boxes)}") for at, each in outlines]
        batches = (shapes[start : start + 255] for start in range(0, len(shapes), 255))  # More overflow in it.
        areas = np.concatenate([np.zeros(0), *map(masks.area, batches)])
    return _Regions(shapes, np.where(np.isnan(boxes.areas), areas, boxes.areas))
