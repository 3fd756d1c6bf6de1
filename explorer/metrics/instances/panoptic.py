"""Matching the instances of two id masks, in 2-D or 3-D, and panoptic quality (arXiv 1801.00868).

One call covers one class, and 0 is background. The `panoptic` protocol also takes several classes.

The reductions take `InstanceEvidence.vector`, or a weighted sum or mean of those, on the last axis.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from explorer._options import Choice, Number, checked
from explorer.errors import InputError
from explorer.metrics.core import arguments
from explorer.metrics.core.assignment import Matching, assign
from explorer.metrics.core.overlaps import ObjectRule, Objects, find_objects, overlaps
from explorer.metrics.counts import ratio
from explorer.metrics.objects.localisation import by_boundary, by_box, by_centre, by_point

Localisation = Literal["mask", "box", "boundary", "ior", "centre", "point-in-mask", "point-in-box"]
BY_POSITION = ("centre", "point-in-mask", "point-in-box")
_TP, _FP, _FN, _IOU_SUM = range(4)


@dataclass(frozen=True, eq=False)
class InstanceEvidence:
    """The matches of one image, from `match_instances`.

    Instances are given by position: `pred.ids[position]` is the id.

    Attributes
    ----------
    pred, gt : Objects
        The instances with void cut away: their `labels` image, `ids` and `boxes`.
    pairs : ndarray of shape (matches, 2)
        Each match's predicted and true instance, in the order of the true ones.
    localisation : ndarray of shape (matches,)
        Each match's value of the criterion: an overlap, or a distance.
    iou : ndarray of shape (matches,)
        Each match's mask IoU, whatever the criterion.
    false : ndarray
        Unmatched predictions that count against the score.
    missed : ndarray
        Unmatched true instances, crowds apart.

    Examples
    --------
    >>> from explorer import metrics
    >>> gt = [[1, 1, 1, 1, 0, 2, 2]]
    >>> pred = [[7, 7, 7, 0, 0, 0, 0]]  # Three quarters of one instance, and none of the other.
    >>> evidence = metrics.match_instances(pred, gt)
    >>> evidence.gt.ids[evidence.missed].tolist()
    [2]
    """

    pred: Objects
    gt: Objects
    pairs: np.ndarray
    localisation: np.ndarray
    iou: np.ndarray
    false: np.ndarray
    missed: np.ndarray

    @property
    def dice(self) -> np.ndarray:
        """Each match's Dice."""
        return 2 * self.iou / (1 + self.iou)

    @property
    def ids(self) -> np.ndarray:
        """(matches, 2): each match's predicted and true id."""
        pred, gt = self.pairs.T
        return np.stack([self.pred.ids[pred], self.gt.ids[gt]], axis=1, dtype=np.uint64, casting="unsafe")

    @property
    def boxes(self) -> np.ndarray:
        """(matches, ndim, 2): the start and stop along each axis of the box around both instances."""
        pred, gt = self.pairs.T
        starts, stops = np.moveaxis(np.stack([self.pred.boxes[pred], self.gt.boxes[gt]]), -1, 0)
        return np.stack([starts.min(axis=0), stops.max(axis=0)], axis=-1)

    def crops(self, match: int) -> tuple[np.ndarray, np.ndarray]:
        """Cut out one match, to score it by any measure of masks.

        Parameters
        ----------
        match : int
            A row of `pairs`.

        Returns
        -------
        pred, gt : ndarray of bool
            The two instances' masks, within the box around both.

        Examples
        --------
        >>> from explorer import metrics
        >>> evidence = metrics.match_instances([[0, 7, 7, 0, 0]], [[0, 1, 1, 1, 0]])
        >>> [mask.tolist() for mask in evidence.crops(0)]
        [[[True, True, False]], [[True, True, True]]]
        """
        pred, gt = self.pairs[match]
        spans = np.concatenate([self.pred.boxes[pred], self.gt.boxes[gt]], axis=1)
        box = tuple(slice(span.min(), span.max()) for span in spans)
        return self.pred.labels[box] == pred + 1, self.gt.labels[box] == gt + 1

    @property
    def vector(self) -> np.ndarray:
        """TP, FP, FN, the sum of the matches' IoU, and of their Dice."""
        return np.array([len(self.pairs), len(self.false), len(self.missed), self.iou.sum(), self.dice.sum()])


def match_instances(
    pred: ArrayLike,
    gt: ArrayLike,
    *,
    matching: Matching = "overlap",
    localisation: Localisation = "mask",
    threshold: float | None = None,
    scores: Mapping[int, float] | None = None,
    spacing: Sequence[float] | None = None,
    band: int | None = None,
    void: ArrayLike | None = None,
    crowd: Collection[int] = (),
    objects: ObjectRule = "ids",
) -> InstanceEvidence:
    """Match instances one to one. The defaults are panopticapi's rule, mask IoU > 0.5.

    Parameters
    ----------
    pred, gt : array_like
        2-D or 3-D arrays with one id for each instance of one class. 0 is background.
    matching : {"overlap", "greedy", "hungarian"}, default "overlap"
        "overlap" takes the best-located pairs first; above an IoU of 0.5 masks never compete. "greedy" lets
        predictions, by falling score, each take their best free instance. "hungarian" finds the most matches,
        then the best total localisation.
    localisation : str, default "mask"
        What makes a hit: "mask" or "box" IoU; "boundary", the smaller of mask IoU and Boundary IoU; "ior", the
        share of the true instance that is covered; the distance between "centre"s; or the prediction's centre
        as a "point-in-mask" or "point-in-box".
    threshold : float, optional
        An overlap must exceed it (default 0.5). A distance may reach it, and has no default.
    scores : mapping of int to float, optional
        The confidence of each predicted id, which "greedy" needs.
    spacing : sequence of float, optional
        The size of a pixel along each axis, for distances.
    band : int, optional
        The width of the boundary band in pixels. The default is 2% of the diagonal.
    void : array_like, optional
        A mask of unlabelled pixels, which are cut from both sides. An unmatched prediction that lies more than
        half on void or crowd is not a false positive.
    crowd : collection of int, optional
        True ids that neither match nor count as missed.
    objects : {"ids", "components", "auto"}, default "ids"
        One instance for each id, or for each connected component; "auto" takes components of a binary mask.

    Returns
    -------
    InstanceEvidence
        The matches that `pq`, `sq` and `rq` count.

    References
    ----------
    .. [1] A. Kirillov, K. He, R. Girshick, C. Rother and P. Dollár, "Panoptic Segmentation", CVPR 2019,
       arXiv:1801.00868.
    .. [2] B. Cheng et al., "Boundary IoU: Improving Object-Centric Image Segmentation Evaluation", CVPR 2021,
       arXiv:2103.16562.

    Examples
    --------
    >>> from explorer import metrics
    >>> gt = [[1, 1, 1, 1, 0, 2, 2]]
    >>> pred = [[7, 7, 7, 0, 0, 0, 0]]  # Three quarters of one instance, and none of the other.
    >>> evidence = metrics.match_instances(pred, gt)
    >>> evidence.ids.tolist(), evidence.iou.tolist()
    ([[7, 1]], [0.75])
    """
    matching = checked("matching", matching, Choice(*get_args(Matching)))
    localisation = checked("localisation", localisation, Choice(*get_args(Localisation)))
    if localisation == "centre" and threshold is None:
        raise InputError("Matching by centre needs a distance. Pass threshold, in the units of spacing.")
    allowed = Number() if localisation == "centre" else Number(0, 1)
    limit = 0.5 if threshold is None else checked("threshold", threshold, allowed)
    found = find_objects(pred, objects=objects, role="prediction")
    true = find_objects(gt, objects=objects, ignore=void, role="ground truth")
    matcher = InstanceMatcher(found, true, localisation, limit, spacing=spacing, band=band, void=void, crowd=crowd)
    return matcher.match(matching, limit, _confidences(found, scores) if matching == "greedy" else np.ones(found.count))


class InstanceMatcher:
    """Every pair that could match, found once, so that several thresholds cost little more than one.

    `classes` has the class of each predicted and of each true instance. Only equal classes match, and a crowd
    covers only predictions of its class.
    """

    def __init__(
        self,
        pred: Objects,
        true: Objects,
        localisation: Localisation,
        reach: float = 0,
        *,
        spacing: Sequence[float] | None = None,
        band: int | None = None,
        void: ArrayLike | None = None,
        crowd: Collection[int] = (),
        classes: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> None:
        table = full = overlaps(pred, true)
        unlabelled = arguments.as_ignored(void, true.labels.shape)
        found = pred.without(unlabelled)
        if unlabelled is not None:
            table = overlaps(found, true)
        if localisation == "centre":
            rows, columns, values = by_centre(found, true, reach, arguments.as_spacing(spacing, true.labels.ndim))
        elif localisation in BY_POSITION:
            steps = arguments.as_spacing(spacing, true.labels.ndim)
            rows, columns, values = by_point(found, true, steps, in_box=localisation == "point-in-box")
        elif localisation == "box":
            rows, columns, values = by_box(found, true)
        elif localisation == "boundary":
            width = default_band(true.labels.shape) if band is None else checked("band", band, Number(1, whole=True))
            rows, columns, values = by_boundary(pred, true, table, width, unlabelled)
        else:
            rows, columns = table.pred, table.gt
            values = table.iou if localisation == "mask" else table.shared / table.gt_areas[columns]
        self.pred, self.gt, self.table, self._localisation = found, true, table, localisation
        self.crowd = np.isin(true.ids, list(crowd))
        allowed, on_crowd = ~self.crowd[columns], self.crowd[table.gt]
        if classes is not None:
            pred_classes, gt_classes = classes
            allowed &= pred_classes[rows] == gt_classes[columns]
            on_crowd &= pred_classes[table.pred] == gt_classes[table.gt]
        self._candidates = rows[allowed], columns[allowed], values[allowed]
        void_areas = full.pred_areas - table.pred_areas
        crowd_areas = np.bincount(table.pred[on_crowd], table.shared[on_crowd], found.count)
        self._ignored = void_areas + crowd_areas > full.pred_areas / 2

    def match(
        self, matching: Matching, limit: float, scores: np.ndarray, min_score: float = -math.inf
    ) -> InstanceEvidence:
        """Predictions that score under `min_score` neither match nor count as false."""
        rows, columns, values = self._candidates
        if self._localisation in BY_POSITION:
            limit = limit if self._localisation == "centre" else values.max(initial=0)
            allowed, costs = values <= limit, ratio(values, limit)
        else:
            allowed, costs = values > limit, 1 - values
        sure = scores >= min_score
        kept = np.flatnonzero(allowed & sure[rows])
        kept = kept[assign(rows[kept], columns[kept], costs[kept], matching, scores)]
        kept = kept[np.argsort(columns[kept])]
        rows, columns = rows[kept], columns[kept]
        false = np.setdiff1d(np.flatnonzero(sure & ~self._ignored), rows)
        missed = np.setdiff1d(np.flatnonzero(~self.crowd), columns)
        iou = self.table.look_up(self.table.iou, rows, columns)
        return InstanceEvidence(self.pred, self.gt, np.column_stack([rows, columns]), values[kept], iou, false, missed)


def default_band(shape: tuple[int, ...]) -> int:
    return max(1, round(0.02 * math.hypot(*shape)))


def _confidences(found: Objects, scores: Mapping[int, float] | None) -> np.ndarray:
    values = np.array([(scores or {}).get(each, np.nan) for each in found.ids.tolist()], np.float64)
    if np.isnan(values).any():
        raise InputError(
            f"Greedy matching goes by score, and predicted instance {found.ids[np.isnan(values)][0]} has none. "
            'Pass a score for every id, or use matching="overlap".'
        )
    return values


def pq(vector: np.ndarray) -> np.ndarray:
    """Panoptic quality, SQ·RQ (panopticapi), in [0, 1]; higher is better; undefined without any instance."""
    return sq(vector) * rq(vector)


def sq(vector: np.ndarray) -> np.ndarray:
    """Segmentation quality, the matches' mean mask IoU (panopticapi), in [0, 1]; higher is better.

    It is 0 without matches and undefined without any instance.
    """
    return np.where(np.isnan(rq(vector)), np.nan, ratio(vector[..., _IOU_SUM], vector[..., _TP]))


def rq(vector: np.ndarray) -> np.ndarray:
    """Recognition quality, TP/(TP + FP/2 + FN/2) (panopticapi), in [0, 1]; higher is better.

    It is the F1 of instances, and undefined without any.
    """
    tp, fp, fn = vector[..., _TP], vector[..., _FP], vector[..., _FN]
    return ratio(tp, tp + fp / 2 + fn / 2, np.nan)
