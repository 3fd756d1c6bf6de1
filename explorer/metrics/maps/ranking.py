"""Areas under a sweep's curves. They see only the order of the pixels' values.

Thresholds rise along the last axis, so recall and the false positive rate fall along it.
"""

import numpy as np

from explorer.metrics.counts import Counts, ratio, step_area
from explorer.metrics.maps.options import ApRule


def roc_area(sweep: Counts) -> np.ndarray:
    """Trapezoid area under the ROC points and the corners; NaN without foreground or background."""
    tpr = _closed(ratio(sweep.tp, sweep.tp + sweep.fn, np.nan))
    fpr = _closed(sweep.false_positive_rate())
    return ((fpr[..., :-1] - fpr[..., 1:]) * (tpr[..., :-1] + tpr[..., 1:])).sum(axis=-1) / 2


def average_precision(sweep: Counts, rule: ApRule) -> np.ndarray:
    """Area under the precision-recall curve; NaN without foreground."""
    precision, recall = sweep.precision(), sweep.recall()
    if rule == "step":
        area = step_area(precision, recall)
    else:
        # Recall falls along the sweep, so the points at or above a recall are a prefix.
        best = np.maximum.accumulate(precision, axis=-1)
        points = (recall[..., None, :] >= (np.arange(11) / 10)[:, None]).sum(axis=-1)
        area = np.where(points > 0, np.take_along_axis(best, points - 1, axis=-1), 0).mean(axis=-1)
    return np.where(sweep.tp[..., 0] + sweep.fn[..., 0] > 0, area, np.nan)


def _closed(rate: np.ndarray) -> np.ndarray:
    """A falling rate with a 1 before it and a 0 after."""
    corner = (*rate.shape[:-1], 1)
    return np.concatenate([np.ones(corner), rate, np.zeros(corner)], axis=-1)


def iso_f(level: float) -> tuple[np.ndarray, np.ndarray]:
    """The recalls and precisions whose F1 is `level`."""
    recall = np.geomspace(level / (2 - level), 1, 50)
    return recall, level * recall / (2 * recall - level)


def dice_of_iou(iou: np.ndarray | float) -> np.ndarray | float:
    """What Dice is for one pair of masks with this IoU."""
    return 2 * iou / (1 + iou)
