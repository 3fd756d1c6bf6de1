"""Matching the detections of one image with its true boxes, as Kvasir-SEG does (arXiv 2011.07631).

`match_coco` gives the same evidence under the COCO convention, and `box_ap` and `froc` reduce
either. There are no true negatives here, so accuracy, specificity and AUC do not exist.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from explorer._options import Number, checked
from explorer.errors import InputError
from explorer.metrics.boxes.geometry import Boxes, box_iou, require_boxes

KVASIR_THRESHOLDS = tuple(percent / 100 for percent in range(25, 80, 5))
Interpolation = Literal["all-point", "101-point"]
TRUE, FALSE, IGNORED = 1, 0, -1


@dataclass(frozen=True, eq=False)
class DetectionView:
    """What to draw at one score and IoU, as positions in the image's two `Boxes`.

    Attributes:
        pairs: (matches, 2): each true detection and its box.
        false: False detections.
        ignored: Detections that count for nothing, such as those on a crowd.
        missed: True boxes that no detection at this score has matched.
    """

    pairs: np.ndarray
    false: np.ndarray
    ignored: np.ndarray
    missed: np.ndarray


@dataclass(frozen=True, eq=False)
class DetectionEvidence:
    """One image's n detections and m true boxes, both in the order given, at T IoU thresholds.

    Attributes:
        thresholds: (T,): the IoU thresholds.
        interpolation: How this convention integrates precision over recall.
        classes, scores: (n,): those of each detection.
        outcomes: (n, T) int8: `TRUE`, `FALSE` or `IGNORED`.
        partners: (n, T): the box that a true detection matched, else -1.
        iou: (n,): each detection's highest IoU with a box of its class.
        gt_classes: (m,): each true box's class.
        gt_counted: (m,): False for a box that cannot be missed, such as a crowd.
    """

    thresholds: tuple[float, ...]
    interpolation: Interpolation
    classes: np.ndarray
    scores: np.ndarray
    outcomes: np.ndarray
    partners: np.ndarray
    iou: np.ndarray
    gt_classes: np.ndarray
    gt_counted: np.ndarray

    def at(self, score: float, *, iou: float = 0.5) -> DetectionView:
        """The matches among detections of at least some score. Weaker ones never affect stronger ones."""
        column = threshold_column(self.thresholds, iou)
        hits, false, ignored = (
            np.flatnonzero((self.scores >= score) & (self.outcomes[:, column] == outcome))
            for outcome in (TRUE, FALSE, IGNORED)
        )
        found = self.partners[hits, column]
        missed = np.setdiff1d(np.flatnonzero(self.gt_counted), found)
        return DetectionView(np.column_stack([hits, found]), false, ignored, missed)


def threshold_column(thresholds: tuple[float, ...], iou: float) -> int:
    """Where an IoU lies among the thresholds that were matched."""
    for column, threshold in enumerate(thresholds):
        if abs(threshold - iou) < 1e-9:
            return column
    listed = ", ".join(f"{threshold:g}" for threshold in thresholds)
    raise InputError(f"The detections were not matched at IoU {iou:g}. Use one of: {listed}.")


def match_boxes(
    pred: Boxes, gt: Boxes, *, thresholds: Sequence[float] = KVASIR_THRESHOLDS, inclusive: bool = True
) -> DetectionEvidence:
    """Match by the rule of the EAD2019 toolkit, which a co-author of Kvasir-SEG's benchmark released.

    By falling score, each detection looks only at its highest-IoU box of the same class. It is true
    if the IoU reaches the threshold and the box is free, and never falls back on another box. If
    that box is a crowd the detection is ignored, as on PASCAL VOC's "difficult" boxes.

    Args:
        inclusive: Whether a box is right − left + 1 wide, as in the toolkit.
    """
    require_boxes(pred, gt)
    if not len(thresholds):
        raise InputError("There are no IoU thresholds. Pass at least one.")
    thresholds = [checked("An IoU threshold", threshold, Number(1e-6, 1)) for threshold in thresholds]
    table = np.where(pred.classes[:, None] == gt.classes, box_iou(pred, gt, inclusive=inclusive), 0)
    outcomes, partners = match_nearest(table, pred.scores, gt.crowd, thresholds)
    iou = table.max(axis=1, initial=0)
    return DetectionEvidence(
        tuple(thresholds), "all-point", pred.classes, pred.scores, outcomes, partners, iou, gt.classes, ~gt.crowd
    )


def match_nearest(
    table: np.ndarray, scores: np.ndarray, crowd: np.ndarray, thresholds: Sequence[float]
) -> tuple[np.ndarray, np.ndarray]:
    """The outcomes and partners of `match_boxes`, from how well each detection fits each box."""
    best = table.max(axis=1, initial=-1)
    nearest = table.argmax(axis=1) if len(crowd) else np.zeros(len(scores), np.int64)
    order = np.argsort(-scores, kind="stable")
    outcomes = np.full((len(scores), len(thresholds)), FALSE, np.int8)
    for column, threshold in enumerate(thresholds):
        close = order[best[order] >= threshold]
        _, first_on_each_box = np.unique(nearest[close], return_index=True)
        outcomes[close[first_on_each_box], column] = TRUE
        outcomes[close[crowd[nearest[close]]], column] = IGNORED
    return outcomes, np.where(outcomes == TRUE, nearest[:, None], -1).astype(np.int32)
