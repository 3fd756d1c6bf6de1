"""One image's detections and true boxes, matched as a protocol says. Corners are exclusive here."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from explorer._lazy import cached
from explorer.errors import InputError
from explorer.metrics.boxes.geometry import (
    Boxes,
    box_areas,
    box_iou,
    class_codes,
    shared_areas,
    strongest_of_each_class,
)
from explorer.metrics.boxes.matching import FALSE, IGNORED, TRUE, DetectionEvidence, DetectionView, match_nearest
from explorer.metrics.boxes.options import BoxOptions
from explorer.metrics.core.assignment import assign
from explorer.metrics.counts import ratio
from explorer.metrics.objects.coco import IouType, coco_evidence
from explorer.metrics.objects.coco_masks import covers, encoded
from explorer.metrics.objects.steps import ranked_rows


class BoxPair:
    def __init__(self, pred: Boxes, gt: Boxes, options: BoxOptions) -> None:
        self.pred, self.gt, self.options = pred, gt, options
        self.classes, self._pred_classes, self._gt_classes = class_codes(pred, gt)

    @cached
    def evidence(self) -> DetectionEvidence:
        options = self.options
        if not options.by_pycocotools:
            return self._matched(options.levels, -math.inf)
        iou_type: IouType = "segm" if options.localisation == "mask" else "bbox"
        groups = self._pred_classes, self._gt_classes
        return coco_evidence(
            self.pred, self.gt, *groups, iou_type, options.area, options.max_detections, options.levels
        )

    def at(self, min_score: float | None) -> DetectionView:
        """The matches at the options' `overlap`. Unless they go by score, weak detections may have held a box."""
        options, least = self.options, -math.inf if min_score is None else min_score
        evidence = self.evidence if options.matching in ("greedy", "voc") else self._matched([options.overlap], least)
        return evidence.at(least, iou=options.overlap)

    @property
    def counts(self) -> np.ndarray:
        view = self.at(self.options.min_score)
        owners = self._pred_classes[view.pairs[:, 0]], self._pred_classes[view.false], self._gt_classes[view.missed]
        return np.column_stack([np.bincount(each, minlength=len(self.classes)) for each in owners])

    @property
    def ranked(self) -> np.ndarray:
        totals = np.bincount(self._gt_classes[self.evidence.gt_counted], minlength=len(self.classes))
        return ranked_rows(self._pred_classes, self.pred.scores, self.evidence.outcomes, totals)

    @cached
    def fits(self) -> np.ndarray:
        """(predicted, true): the criterion's overlap, or the distance between centres, whatever their classes."""
        pred, gt, kind = self.pred, self.gt, self.options.localisation
        if kind == "box" or not (len(pred) and len(gt)):
            return box_iou(pred, gt, inclusive=False)
        if kind == "ior":
            return ratio(shared_areas(pred, gt), box_areas(gt))
        if kind != "mask":
            return np.linalg.norm(_centres(pred)[:, None] - _centres(gt), axis=-1)
        from pycocotools import mask as masks

        found, true = self._outlines(pred, "Detection"), self._outlines(gt, "True box")
        if len(sizes := {tuple(each["size"]) for each in found + true}) > 1:
            raise InputError(f"One image has masks of sizes {sorted(sizes)}. Encode them all at the size of the image.")
        return masks.iou(found, true, [0] * len(true))

    def _outlines(self, boxes: Boxes, role: str) -> list[Any]:
        given = boxes.segmentations or [None] * len(boxes)
        return [encoded(each, self.gt.shape, f"{role} {at} of {len(boxes)}") for at, each in enumerate(given, 1)]

    @cached
    def merits(self) -> np.ndarray:
        """`fits` from 0 to 1, higher being better. A pair that is out of reach, or of two classes, has -1."""
        options, allowed = self.options, self._pred_classes[:, None] == self._gt_classes
        if not (options.by_position and allowed.size):
            return np.where(allowed, self.fits, -1)
        points = _centres(self.pred)
        if options.localisation == "centre":
            allowed &= self.fits <= options.distance
        elif options.localisation == "point-in-box":
            corners = self.gt.corners
            allowed &= ((corners[:, :2] <= points[:, None]) & (points[:, None] <= corners[:, 2:])).all(axis=-1)
        else:
            allowed &= np.column_stack([covers(each, points) for each in self._outlines(self.gt, "True box")])
        return np.where(allowed, 1 - self.fits / (self.fits.max() + 1), -1)

    def _matched(self, levels: Sequence[float], min_score: float) -> DetectionEvidence:
        pred, gt, options = self.pred, self.gt, self.options
        counted = (pred.scores >= min_score) & self._within_limit()
        merits = np.where(counted[:, None], self.merits, -1)
        limits = [0.0] if options.by_position else levels
        if options.matching == "voc":
            outcomes, partners = match_nearest(merits, pred.scores, gt.crowd, limits)
        else:
            outcomes = np.full((len(pred), len(limits)), FALSE, np.int8)
            partners = np.full(outcomes.shape, -1, np.int32)
            for column, limit in enumerate(limits):
                close = merits >= limit
                rows, columns = np.nonzero(close & ~gt.crowd)
                kept = assign(rows, columns, 1 - merits[rows, columns], options.matching, pred.scores)  # type: ignore[arg-type]
                outcomes[close[:, gt.crowd].any(axis=1), column] = IGNORED
                outcomes[rows[kept], column], partners[rows[kept], column] = TRUE, columns[kept]
        outcomes[~counted] = IGNORED
        best = merits.max(axis=1, initial=0)
        return DetectionEvidence(
            tuple(levels), options.ap, pred.classes, pred.scores, outcomes, partners, best, gt.classes, ~gt.crowd
        )

    @property
    def is_capped(self) -> bool:
        """Whether `max_detections` leaves out any detection."""
        limit = self.options.max_detections
        return limit is not None and len(self.pred) > limit and not self._within_limit().all()

    def _within_limit(self) -> np.ndarray:
        return strongest_of_each_class(self.pred.scores, self._pred_classes, self.options.max_detections)


def _centres(boxes: Boxes) -> np.ndarray:
    return (boxes.corners[:, :2] + boxes.corners[:, 2:]) / 2
