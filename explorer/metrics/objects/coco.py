"""The COCO convention for boxes and masks. pycocotools does the matching, one image at a time.

Reduce the evidence with `box_ap`, which then gives COCOeval's own figures and
also takes weights for resampling.
"""

from collections.abc import Sequence
from typing import Any, Literal, get_args

import numpy as np

from explorer._options import Choice, Number, checked
from explorer.errors import InputError
from explorer.metrics.boxes.geometry import Boxes, require_boxes
from explorer.metrics.boxes.matching import FALSE, IGNORED, TRUE, DetectionEvidence
from explorer.metrics.objects.coco_masks import encoded

IouType = Literal["bbox", "segm"]
Size = Literal["all", "small", "medium", "large"]
COCO_THRESHOLDS = tuple(percent / 100 for percent in range(50, 100, 5))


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
    from pycocotools.cocoeval import COCOeval

    require_boxes(pred, gt)
    iou_type = checked("iou_type", iou_type, Choice(*get_args(IouType)))
    size = checked("size", size, Choice(*get_args(Size)))
    max_detections = checked("max_detections", max_detections, Number(1, whole=True))
    # Most classes that a detector names are not in the image. Their boxes are false, with nothing to match.
    is_plain = iou_type == "bbox" and size == "all" and len(pred) <= max_detections
    alone = np.isin(pred.classes, gt.classes, invert=True) & is_plain
    found = _records(pred, np.flatnonzero(~alone), iou_type, "Detection", gt.shape)
    true = _records(gt, np.arange(len(gt)), iou_type, "True box", pred.shape)
    sizes = {tuple(record["segmentation"]["size"]) for record in found + true if iou_type == "segm"}
    if len(sizes) > 1:
        raise InputError(f"One image has masks of sizes {sorted(sizes)}. Encode them all at the size of the image.")

    # COCOeval.evaluate prints, and redirecting stdout is not safe on threads, so call its two steps directly.
    matcher = COCOeval(iouType=iou_type)
    matcher.params.maxDets = [max_detections]
    for records, groups in ((found, matcher._dts), (true, matcher._gts)):
        for record in records:
            groups[0, record["name"]].append(record)
    areas = matcher.params.areaRng[matcher.params.areaRngLbl.index(size)]
    # Some of its own thresholds differ from k/100 in the last bit, which decides ties.
    own = dict(zip(COCO_THRESHOLDS, matcher.params.iouThrs.tolist(), strict=True))
    matcher.params.iouThrs = [own.get(threshold, threshold) for threshold in thresholds]
    outcomes = np.full((len(pred), len(thresholds)), IGNORED, np.int8)
    partners, iou, counted = np.full(outcomes.shape, -1, np.int32), np.zeros(len(pred)), np.zeros(len(gt), bool)
    outcomes[alone] = FALSE
    for name in np.union1d(pred.classes[~alone], gt.classes).tolist():
        table = matcher.ious[0, name] = matcher.computeIoU(0, name)
        result = matcher.evaluateImg(0, name, areas, max_detections)
        rows, columns = (np.array(result[key], np.int64) - 1 for key in ("dtIds", "gtIds"))
        counted[columns] = result["gtIgnore"] == 0
        outcomes[rows] = np.where(result["dtIgnore"], IGNORED, np.where(result["dtMatches"], TRUE, FALSE)).T
        partners[rows] = np.where(outcomes[rows] == TRUE, result["dtMatches"].T - 1, -1)
        if len(table):
            iou[rows] = table.max(axis=1)
    return DetectionEvidence(
        tuple(thresholds), "101-point", pred.classes, pred.scores, outcomes, partners, iou, gt.classes, counted
    )


def _records(
    boxes: Boxes, rows: np.ndarray, iou_type: IouType, role: str, shape: tuple[int, int] | None
) -> list[dict[str, Any]]:
    from pycocotools import mask as masks

    records = []
    for index, (left, top, right, bottom) in zip(rows.tolist(), boxes.corners[rows].tolist(), strict=True):
        record = {
            "id": index + 1,  # COCOeval takes an id of 0 for "unmatched".
            "name": str(boxes.classes[index]),
            "bbox": [left, top, right - left, bottom - top],
            "area": (right - left) * (bottom - top),
            "score": float(boxes.scores[index]),
            "iscrowd": bool(boxes.crowd[index]),
            "ignore": bool(boxes.crowd[index]),
        }
        if iou_type == "segm":
            outline = boxes.segmentations[index] if boxes.segmentations else None
            record["segmentation"] = encoded(outline, boxes.shape or shape, f"{role} {index + 1} of {len(boxes)}")
            record["area"] = float(masks.area(record["segmentation"]))
        if not np.isnan(boxes.areas[index]):
            record["area"] = float(boxes.areas[index])
        records.append(record)
    return records
