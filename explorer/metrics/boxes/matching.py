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
_IOU = Number(1e-6, 1)


@dataclass(frozen=True, eq=False)
class DetectionView:
    """What to draw at one score and IoU, as positions in the image's two `Boxes`.

    Attributes
    ----------
    pairs : ndarray of shape (matches, 2)
        Each true detection and its box.
    false : ndarray
        False detections.
    ignored : ndarray
        Detections that count for nothing, such as those on a crowd.
    missed : ndarray
        True boxes that no detection at this score has matched.
    """

    pairs: np.ndarray
    false: np.ndarray
    ignored: np.ndarray
    missed: np.ndarray


@dataclass(frozen=True, eq=False)
class DetectionEvidence:
    """One image's n detections and m true boxes, both in the order given, matched at T IoU thresholds.

    It comes from `match_boxes` or `match_coco`. `box_ap` and `froc` take a list with one for each image.

    Attributes
    ----------
    thresholds : tuple of float
        The T IoU thresholds.
    interpolation : {"all-point", "101-point"}
        How this convention integrates precision over recall.
    classes, scores : ndarray of shape (n,)
        Those of each detection.
    outcomes : ndarray of shape (n, T)
        1 for a true detection, 0 for a false one, and -1 for one that is ignored.
    partners : ndarray of shape (n, T)
        The box that a true detection matched, else -1.
    iou : ndarray of shape (n,)
        Each detection's highest IoU with a box of its class.
    gt_classes : ndarray of shape (m,)
        Each true box's class.
    gt_counted : ndarray of shape (m,)
        False for a box that cannot be missed, such as a crowd.

    Examples
    --------
    >>> from explorer import metrics
    >>> gt = metrics.Boxes.of([[0, 0, 10, 10], [20, 20, 30, 30]])
    >>> pred = metrics.Boxes.of([[0, 0, 10, 8], [50, 50, 60, 60]], scores=[0.9, 0.4])
    >>> metrics.match_boxes(pred, gt, thresholds=[0.5, 0.9]).outcomes.tolist()
    [[1, 0], [0, 0]]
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
        """Find the matches among the detections of at least some score. Weaker ones never affect stronger ones.

        Parameters
        ----------
        score : float
            The lowest score to keep.
        iou : float, default 0.5
            One of `thresholds`.

        Returns
        -------
        DetectionView
            The matched `pairs`, the `false` and `ignored` detections and the `missed` boxes, by position.

        Examples
        --------
        >>> from explorer import metrics
        >>> gt = metrics.Boxes.of([[0, 0, 10, 10], [20, 20, 30, 30]])
        >>> pred = metrics.Boxes.of([[0, 0, 10, 8], [50, 50, 60, 60]], scores=[0.9, 0.4])
        >>> view = metrics.match_boxes(pred, gt).at(0.5)
        >>> view.pairs.tolist(), view.false.tolist(), view.missed.tolist()
        ([[0, 0]], [], [1])
        """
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
    """Match detections by the rule of the EAD2019 toolkit, which a co-author of Kvasir-SEG's benchmark released.

    By falling score, each detection looks only at its highest-IoU box of the same class. It is true
    if the IoU reaches the threshold and the box is free, and never falls back on another box. If
    that box is a crowd the detection is ignored, as on PASCAL VOC's "difficult" boxes.

    Parameters
    ----------
    pred, gt : Boxes
        One image's detections, with their scores, and its true boxes.
    thresholds : sequence of float, default 0.25, 0.3, …, 0.75
        The IoUs to match at.
    inclusive : bool, default True
        Whether a box is right − left + 1 wide, as in the toolkit.

    Returns
    -------
    DetectionEvidence
        For `box_ap` and `froc`.

    References
    ----------
    .. [1] D. Jha et al., "Real-Time Polyp Detection, Localization and Segmentation in Colonoscopy Using Deep
       Learning", IEEE Access 9, 2021, arXiv:2011.07631.
    .. [2] M. Everingham et al., "The PASCAL Visual Object Classes (VOC) Challenge", IJCV 88, 2010.

    Examples
    --------
    >>> from explorer import metrics
    >>> gt = metrics.Boxes.of([[0, 0, 10, 10], [20, 20, 30, 30]])
    >>> pred = metrics.Boxes.of([[0, 0, 10, 8], [50, 50, 60, 60]], scores=[0.9, 0.4])
    >>> metrics.match_boxes(pred, gt).iou.round(3).tolist()  # 11 × 9 of 11 × 11 pixels.
    [0.818, 0.0]
    """
    require_boxes(pred, gt)
    if not len(thresholds):
        raise InputError("There are no IoU thresholds. Pass at least one.")
    thresholds = [checked("An IoU threshold", threshold, _IOU) for threshold in thresholds]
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
