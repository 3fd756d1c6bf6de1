"""Box AP and FROC over a set of images.

Every function takes the images' evidence, or a `Ranking` of it, which saves sorting again. Optional
`weights` of shape (..., images) say how often each image counts, and give a result of shape (...).
Equal scores rank in the order of the images, then of their detections; pycocotools orders images by id.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from explorer._lazy import cached
from explorer.errors import InputError
from explorer.metrics.boxes.matching import FALSE, IGNORED, TRUE, DetectionEvidence, Interpolation, threshold_column
from explorer.metrics.core.compiling import kernel
from explorer.metrics.counts import ratio

FROC_RATES = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
# Resamples are worked out side by side, which vectorises.
_LANES = 64


@dataclass(frozen=True, eq=False)
class Ranking:
    """The detections of many images, sorted by class and then by falling score.

    Attributes
    ----------
    thresholds, interpolation
        As in the evidence.
    classes : tuple of str
        The sorted names on either side.
    starts : ndarray
        Class c's detections are starts[c]:starts[c + 1].
    scores, images : ndarray
        Each detection's score and the position of its image.
    outcomes : ndarray of shape (thresholds, detections)
        `TRUE`, `FALSE` or `IGNORED`.
    gt_counts : ndarray of shape (images, classes)
        The true boxes that count.
    """

    thresholds: tuple[float, ...]
    interpolation: Interpolation
    classes: tuple[str, ...]
    starts: np.ndarray
    scores: np.ndarray
    images: np.ndarray
    outcomes: np.ndarray
    gt_counts: np.ndarray

    @cached
    def _pooled(self) -> np.ndarray:
        """The detections by falling score, whatever their class."""
        return np.argsort(-self.scores, kind="stable")


Detections = Sequence[DetectionEvidence] | Ranking


def rank(evidence: Detections) -> Ranking:
    """Pool and sort the detections of some images."""
    if isinstance(evidence, Ranking):
        return evidence
    conventions = {(each.thresholds, each.interpolation) for each in evidence}
    if not conventions:
        raise InputError("There are no images to score. Pass the evidence of at least one.")
    if len(conventions) > 1:
        raise InputError("The images were matched under different conventions. Match them all in the same way.")
    found = np.concatenate([each.classes for each in evidence])
    true = [each.gt_classes[each.gt_counted] for each in evidence]
    names = np.unique(np.concatenate([found, *true]))
    classes, scores = np.searchsorted(names, found), np.concatenate([each.scores for each in evidence])
    order = np.lexsort((-scores, classes))
    return Ranking(
        *conventions.pop(),
        classes=tuple(names.tolist()),
        starts=np.searchsorted(classes[order], np.arange(len(names) + 1)),
        scores=scores[order],
        images=np.repeat(np.arange(len(evidence)), [len(each.scores) for each in evidence])[order],
        outcomes=np.ascontiguousarray(np.concatenate([each.outcomes for each in evidence])[order].T),
        gt_counts=np.array([np.bincount(np.searchsorted(names, each), minlength=len(names)) for each in true], float),
    )


def class_ap(evidence: Detections, *, iou: float | None = None, weights: ArrayLike | None = None) -> np.ndarray:
    """(..., classes): `box_ap` for each of `rank(evidence).classes`; NaN for a class without true boxes."""
    ranking = rank(evidence)
    outcomes = ranking.outcomes if iou is None else ranking.outcomes[[threshold_column(ranking.thresholds, iou)]]
    counts, sampled = _weights(weights, ranking), ranking.interpolation == "101-point"
    rows = counts.reshape(-1, counts.shape[-1])
    totals = rows @ ranking.gt_counts
    # Most detections are false at every threshold, and only add their weight.
    events = np.flatnonzero((outcomes != FALSE).any(axis=0))
    ranked = ranking.images, ranking.starts, events, np.ascontiguousarray(outcomes[:, events])
    areas = np.zeros(totals.shape)
    for lanes in (np.s_[start : start + _LANES] for start in range(0, len(rows), _LANES)):
        areas[lanes] = _areas(rows[lanes].T.copy(), totals[lanes].T.copy(), ranked, sampled).T
    return np.where(totals > 0, areas, np.nan).reshape(*counts.shape[:-1], len(ranking.classes))


def box_ap(evidence: Detections, *, iou: float | None = None, weights: ArrayLike | None = None) -> np.ndarray:
    """The average precision of detections, as a mean over the classes that have true boxes.

    The precision at a recall is the best at that recall or above. From `match_boxes` it is integrated
    exactly, over IoU 0.25 to 0.75 (Kvasir-SEG); from `match_coco` it is sampled at 101 recalls, over
    IoU 0.5 to 0.95 (COCO). Equal scores rank in the order of the images.

    Parameters
    ----------
    evidence : sequence of DetectionEvidence
        One for each image, all from `match_boxes` or all from `match_coco`.
    iou : float, optional
        One of the thresholds that were matched. The default is the mean over them all.
    weights : array_like of shape (..., images), optional
        How often each image counts, as in a bootstrap's resamples.

    Returns
    -------
    ndarray of shape (...)
        0-D without `weights`. In [0, 1]; higher is better; 0 without detections; NaN without true boxes.

    References
    ----------
    .. [1] M. Everingham et al., "The PASCAL Visual Object Classes (VOC) Challenge", IJCV 88, 2010.
    .. [2] T.-Y. Lin et al., "Microsoft COCO: Common Objects in Context", ECCV 2014, arXiv:1405.0312.

    Examples
    --------
    >>> from explorer import metrics
    >>> gt = metrics.Boxes.of([[0, 0, 10, 10], [20, 20, 30, 30]])
    >>> pred = metrics.Boxes.of([[0, 0, 10, 8], [50, 50, 60, 60]], scores=[0.9, 0.4])
    >>> float(metrics.box_ap([metrics.match_boxes(pred, gt)], iou=0.5))
    0.5
    >>> round(float(metrics.box_ap([metrics.match_coco(pred, gt)], iou=0.5)), 3)  # 51 of the 101 recalls.
    0.505
    """
    scores = class_ap(evidence, iou=iou, weights=weights)
    return ratio(np.nansum(scores, axis=-1), (~np.isnan(scores)).sum(axis=-1), np.nan)


@kernel
def _areas(weights: np.ndarray, gt_counts: np.ndarray, ranked: tuple[np.ndarray, ...], sampled: bool) -> np.ndarray:
    """Each class's AP under each column of weights, averaged over thresholds: at 101 recalls, or exact.

    AP = Σ (rₖ − rₖ₋₁) · max{precision at recall ≥ rₖ}, over the true detections k. A lane is one column of weights,
    that is, one resample. `events` are the detections that are not always false, and `outcomes` is theirs, as
    (thresholds, events). For each class, one pass counts what is `detected` up to each event. Then, for each
    threshold, one pass totals the true and the ignored, and another walks back from the weakest.
    """
    images, starts, events, outcomes = ranked
    # The loops over lanes are spelled out, as a view of one row costs more than its sum.
    lanes, bounds = weights.shape[1], np.searchsorted(events, starts)
    areas, detected = np.zeros(gt_counts.shape), np.empty((np.append(np.diff(bounds), 0).max(), lanes))
    running, tp, ignored, envelope = np.empty(lanes), np.empty(lanes), np.empty(lanes), np.empty(lanes)
    for label in range(len(gt_counts)):
        first, count, done = bounds[label], bounds[label + 1] - bounds[label], starts[label]
        gt_count, area, own = gt_counts[label], areas[label], images[events[first : first + count]]
        running[:] = 0
        for at in range(count):
            for index in range(done, events[first + at] + 1):
                image = images[index]
                for lane in range(lanes):
                    running[lane] += weights[image, lane]
            for lane in range(lanes):
                detected[at, lane] = running[lane]
            done = events[first + at] + 1
        for outcome in outcomes[:, first:]:
            tp[:], ignored[:], envelope[:] = 0, 0, 0
            for at in range(count):
                image = own[at]
                if outcome[at] == TRUE:
                    for lane in range(lanes):
                        tp[lane] += weights[image, lane]
                elif outcome[at] == IGNORED:
                    for lane in range(lanes):
                        ignored[lane] += weights[image, lane]
            for at in range(count - 1, -1, -1):  # From the weakest up, as the best precision is a running maximum.
                image = own[at]
                if outcome[at] == TRUE:
                    for lane in range(lanes):
                        tp_after, weight = tp[lane], weights[image, lane]
                        tp_before = max(tp_after - weight, 0.0)
                        precision = tp_after / max(detected[at, lane] - ignored[lane], tp_after)
                        interpolated = max(envelope[lane], precision if weight > 0 else 0.0)
                        envelope[lane], tp[lane] = interpolated, tp_before
                        recall, last_recall = tp_after / gt_count[lane], tp_before / gt_count[lane]
                        area[lane] += interpolated * (_reach(recall, sampled) - _reach(last_recall, sampled))
                elif outcome[at] == IGNORED:
                    for lane in range(lanes):
                        ignored[lane] -= weights[image, lane]
            area += envelope * _reach(0.0, sampled)
    return areas / (len(outcomes) * _reach(1.0, sampled))


@kernel
def _reach(recall: float, sampled: bool) -> float:
    """The recall itself, or how many of the 101 sampled ones it reaches."""
    # As in pycocotools they are k × 0.01, which differs from k/100 in the last bit, and that decides ties.
    nearest = np.floor(100 * recall + 0.5)
    reached = nearest + 1 if nearest * 0.01 <= recall else nearest
    return reached if sampled else recall


@dataclass(frozen=True, eq=False)
class DetectionCurve:
    """What keeping the detections of at least each distinct score gives, from the highest score down."""

    scores: np.ndarray
    precision: np.ndarray
    recall: np.ndarray
    false_per_image: np.ndarray


def detection_curve(evidence: Detections, *, iou: float = 0.5) -> DetectionCurve:
    """The precision-recall and FROC curves of all classes pooled."""
    ranking = rank(evidence)
    order = ranking._pooled
    scores, outcomes = ranking.scores[order], ranking.outcomes[threshold_column(ranking.thresholds, iou), order]
    last = np.flatnonzero(np.diff(scores, append=-np.inf))
    tp, fp = (np.cumsum(outcomes == outcome)[last] for outcome in (TRUE, FALSE))
    recall = ratio(tp, ranking.gt_counts.sum(), np.nan)
    return DetectionCurve(scores[last], ratio(tp, tp + fp), recall, fp / len(ranking.gt_counts))


def froc(evidence: Detections, *, iou: float = 0.5, weights: ArrayLike | None = None) -> np.ndarray:
    """The FROC score: the mean sensitivity at 1/8, 1/4, …, 8 false detections per image.

    As in LUNA16, the curve is interpolated linearly and holds its last value. It starts at (0, 0),
    classes are pooled, and images without boxes count. A second detection of an object is false here,
    where LUNA16 leaves it out.

    Parameters
    ----------
    evidence : sequence of DetectionEvidence
        One for each image, all from `match_boxes` or all from `match_coco`.
    iou : float, default 0.5
        One of the thresholds that were matched.
    weights : array_like of shape (..., images), optional
        How often each image counts, as in a bootstrap's resamples.

    Returns
    -------
    ndarray of shape (...)
        0-D without `weights`. In [0, 1]; higher is better; 0 without detections; NaN without true boxes.

    References
    ----------
    .. [1] A. A. A. Setio et al., "Validation, comparison, and combination of algorithms for automatic detection of
       pulmonary nodules in computed tomography images: the LUNA16 challenge", Medical Image Analysis 42, 2017,
       arXiv:1612.08012.

    Examples
    --------
    >>> from explorer import metrics
    >>> gt = metrics.Boxes.of([[0, 0, 10, 10], [20, 20, 30, 30]])
    >>> pred = metrics.Boxes.of([[0, 0, 10, 8], [50, 50, 60, 60]], scores=[0.9, 0.4])
    >>> float(metrics.froc([metrics.match_boxes(pred, gt)]))
    0.5
    """
    ranking = rank(evidence)
    counts = _weights(weights, ranking)
    order, rows = ranking._pooled, counts.reshape(-1, counts.shape[-1])
    outcomes = ranking.outcomes[threshold_column(ranking.thresholds, iou), order]
    found = _mean_tp(rows, ranking.images[order], ranking.scores[order], outcomes)
    return ratio(found, rows @ ranking.gt_counts.sum(axis=1), np.nan).reshape(counts.shape[:-1])


@kernel
def _mean_tp(weights: np.ndarray, images: np.ndarray, scores: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """The true detections at each rate of false ones, averaged. Where the curve rises vertically, its top counts."""
    rates, result = np.array(FROC_RATES), np.zeros(len(weights))
    for resample in range(len(weights)):
        allowed_fp = rates * weights[resample].sum()
        done, tp, fp, last_tp, last_fp = 0, 0.0, 0.0, 0.0, 0.0
        for index in range(images.size):
            weight = weights[resample, images[index]]
            tp += weight if outcomes[index] == TRUE else 0.0
            fp += weight if outcomes[index] == FALSE else 0.0
            if index + 1 < images.size and scores[index + 1] == scores[index]:
                continue
            while done < rates.size and allowed_fp[done] < fp:
                result[resample] += last_tp + (tp - last_tp) * (allowed_fp[done] - last_fp) / (fp - last_fp)
                done += 1
            if done == rates.size:
                break
            last_tp, last_fp = tp, fp
        result[resample] += last_tp * (rates.size - done)
    return result / rates.size


def _weights(weights: ArrayLike | None, ranking: Ranking) -> np.ndarray:
    images = len(ranking.gt_counts)
    counts = np.ones(images) if weights is None else np.asarray(weights, np.float64)
    if counts.shape[-1:] != (images,) or not (np.isfinite(counts) & (counts >= 0)).all():
        raise InputError(f"The weights have shape {counts.shape}. Pass {images} on the last axis, none negative.")
    return counts
