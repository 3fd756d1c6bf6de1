"""The BSDS boundary benchmark (Arbeláez et al., TPAMI 2011), without MATLAB or a compiler.

At each threshold the map is cut at p ≥ t and thinned; the ground truth is not. Its pixels are then
matched one to one with each annotator's, within a share of the image diagonal: the most matches,
then the least total distance. The original solver is randomised and approximate; this one is exact
and repeats, so the two agree to about 0.002.

The reductions take `EdgeEvidence.vector`, or a weighted sum or mean of those, on the last axis.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from explorer._options import Number, checked
from explorer.errors import InputError
from explorer.metrics.core import arguments, arrays
from explorer.metrics.counts import f_of_rates, ratio
from explorer.metrics.edges.matching import EdgeMatcher
from explorer.metrics.edges.pixels import thresholds_reached

Annotations = ArrayLike | Sequence[ArrayLike]
_EACH_THRESHOLD, _BEST_THRESHOLD = slice(-1), slice(-1, None)  # Within each kind of count in a vector.


@dataclass(frozen=True, eq=False)
class EdgeEvidence:
    """One image's counts of matched edge pixels at each threshold, from `edge_evidence`.

    Precision is `matched_pred / pred`, and recall is `matched_gt / gt`.

    Attributes
    ----------
    thresholds : ndarray of shape (N,)
        k/(N + 1) for k = 1…N.
    matched_gt : ndarray of shape (N,)
        True pixels that found a match, summed over annotators.
    matched_pred : ndarray of shape (N,)
        Thinned predicted pixels that any annotator matched.
    pred : ndarray of shape (N,)
        Thinned predicted pixels.
    gt : int
        True pixels, summed over annotators.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> gt = np.eye(10, dtype=bool)
    >>> evidence = metrics.edge_evidence(0.6 * gt, gt, thresholds=3)
    >>> (evidence.matched_gt / evidence.gt).tolist()
    [1.0, 1.0, 0.0]
    >>> float(evidence.thresholds[evidence.best])
    0.25
    """

    thresholds: np.ndarray
    matched_gt: np.ndarray
    matched_pred: np.ndarray
    pred: np.ndarray
    gt: int

    @property
    def best(self) -> int:
        """The position of the threshold with the highest F; the lowest on ties."""
        # F/2 = PR/(P + R) as one division of exact products, so that equal scores compare equal.
        matched_pred, matched_gt = self.matched_pred.astype(np.float64), self.matched_gt.astype(np.float64)
        return int(ratio(matched_pred * matched_gt, matched_pred * self.gt + matched_gt * self.pred).argmax())

    @property
    def vector(self) -> np.ndarray:
        """3N + 4 counts: `matched_gt`, `matched_pred` and `pred`, each followed by its value at `best`; `gt`."""
        counts = np.stack([self.matched_gt, self.matched_pred, self.pred])
        return np.append(np.column_stack([counts, counts[:, self.best]]), self.gt).astype(np.float64)


@dataclass(frozen=True, eq=False)
class EdgeMatch:
    """Edge pixels to draw, as images.

    Attributes
    ----------
    matched_pred, unmatched_pred : ndarray
        Masks of the predicted pixels with and without a match.
    matched_gt, unmatched_gt : ndarray
        The same for true pixels. From `match_edges` they count annotators.
    """

    matched_pred: np.ndarray
    unmatched_pred: np.ndarray
    matched_gt: np.ndarray
    unmatched_gt: np.ndarray

    @property
    def totals(self) -> np.ndarray:
        """The sum of each of the four images."""
        return np.array([image.sum() for image in vars(self).values()], np.int64)

    @property
    def rates(self) -> tuple[float, float, float]:
        """Precision, recall and their harmonic mean."""
        matched, unmatched = self.totals.reshape(2, 2).T
        precision, recall = ratio(matched, matched + unmatched)
        return float(precision), float(recall), float(f_of_rates(precision, recall))


def edge_thresholds(count: int) -> np.ndarray:
    return np.arange(1, count + 1) / (count + 1)


def edge_evidence(
    pred: ArrayLike, gt: Annotations, *, thresholds: int = 99, max_distance: float = 0.0075, thin: bool = True
) -> EdgeEvidence:
    """Match an edge map with its annotators at every threshold, as the BSDS benchmark does.

    Parameters
    ----------
    pred : array_like
        Edge strength, 2-D: floats in [0, 1], uint8, uint16 or boolean. Its non-maxima should already be suppressed;
        see `suppress_non_maxima`.
    gt : array_like or sequence of array_like
        One boundary mask, or one for each annotator, in a list or along the first axis.
    thresholds : int, default 99
        How many thresholds N to cut the map at. They lie at k/(N + 1) for k = 1…N.
    max_distance : float, default 0.0075
        How far a match may reach, as a share of the image diagonal, up to 0.1.
    thin : bool, default True
        Whether to thin each cut to one pixel's width.

    Returns
    -------
    EdgeEvidence
        The counts that `ods`, `ois` and `edge_ap` reduce.

    References
    ----------
    .. [1] P. Arbeláez, M. Maire, C. Fowlkes and J. Malik, "Contour Detection and Hierarchical Image Segmentation",
       IEEE TPAMI 33(5), 2011.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> gt = np.zeros((100, 100), bool)
    >>> gt[50] = True
    >>> pred = np.zeros((100, 100))
    >>> pred[51, :50], pred[51, 50:], pred[10] = 0.9, 0.3, 0.6  # One pixel off, half faint, and a false line.
    >>> evidence = metrics.edge_evidence(pred, gt, thresholds=3, max_distance=0.008)
    >>> evidence.pred.tolist(), evidence.matched_pred.tolist()
    ([200, 150, 50], [100, 50, 50])
    """
    thresholds = checked("thresholds", thresholds, Number(1, 65535, whole=True))
    cuts = edge_thresholds(thresholds)
    matcher = _matcher(pred, gt, cuts, max_distance, thin)
    # A cut that no pixel falls out of gives the same mask as the next one up.
    distinct = matcher.levels()
    counts = np.array([*(matcher.count(level) for level in distinct), (0, 0, 0)])
    matched_gt, matched_pred, total = counts[np.searchsorted(distinct, np.arange(1, thresholds + 1))].T
    return EdgeEvidence(cuts, matched_gt, matched_pred, total, sum(map(len, matcher.truths)))


def match_edges(
    pred: ArrayLike, gt: Annotations, *, threshold: float = 0.5, max_distance: float = 0.0075, thin: bool = True
) -> EdgeMatch:
    """The pixels behind `edge_evidence`'s counts at one threshold. The images sum to those counts."""
    threshold = checked("threshold", threshold, Number(0, 1))
    return EdgeMatch(*_matcher(pred, gt, np.array([threshold]), max_distance, thin).draw(1))


def _matcher(pred: ArrayLike, gt: Annotations, cuts: np.ndarray, max_distance: float, thin: bool) -> EdgeMatcher:
    max_distance = checked("max_distance", max_distance, Number(0, 0.1))
    levels = arrays.as_levels(arguments.plane(pred, "prediction"))
    if isinstance(gt, list | tuple) and not gt:
        raise InputError("The ground truth has no annotators. Pass at least one boundary mask.")
    if not (isinstance(gt, list | tuple) and np.ndim(gt[0]) >= 2):
        stack = arrays.as_array(gt, "ground truth")  # type: ignore[arg-type]
        gt = list(stack) if stack.ndim == 3 and stack.shape != (*levels.shape, 1) else [stack]
    truths = [arrays.as_mask(arguments.plane(each, "ground truth")) for each in gt]
    for truth in truths:
        arrays.require_same_shape(levels.shape, truth.shape)
    return EdgeMatcher(thresholds_reached(levels, cuts), truths, max_distance * math.hypot(*levels.shape), thin)


def edge_curve(vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pooled precision and recall at each threshold, (..., N) each; 0 where a denominator is."""
    return _precision_recall(vector, _EACH_THRESHOLD)


def ods_point(vector: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The threshold, precision and recall at which `ods` is reached."""
    precision, recall = edge_curve(vector)
    curve = np.stack(np.broadcast_arrays(edge_thresholds(precision.shape[-1]), precision, recall))
    _, precision_rise, recall_rise = rise = np.diff(curve, axis=-1, append=curve[..., -1:])
    # One step towards the next threshold at a time, so that a stack of resamples never grows a hundredfold.
    best_f, best_step = f_of_rates(precision, recall), np.zeros(precision.shape)
    for step in np.linspace(0, 1, 100)[1:-1]:
        f = f_of_rates(precision + step * precision_rise, recall + step * recall_rise)
        best_step[f > best_f] = step
        best_f = np.maximum(best_f, f)
    peak = best_f.argmax(axis=-1)[None, ..., None]
    threshold, precision, recall = np.take_along_axis(curve + best_step * rise, peak, axis=-1).squeeze(-1)
    return threshold, precision, recall


def ods(vector: np.ndarray) -> np.ndarray:
    """F at the one best threshold for the set (BSDS), in [0, 1]; higher is better; 0 if either side is empty.

    Pooled precision and recall are interpolated at 100 points between neighbouring thresholds.
    """
    _, precision, recall = ods_point(vector)
    return f_of_rates(precision, recall)


def ois(vector: np.ndarray) -> np.ndarray:
    """F at each image's best threshold (BSDS), in [0, 1]; higher is better; 0 if either side is empty.

    It is one F of the summed counts, not a mean of per-image scores, and can fall just below `ods`.
    """
    return f_of_rates(*_precision_recall(vector, _BEST_THRESHOLD)).squeeze(-1)


def edge_ap(vector: np.ndarray) -> np.ndarray:
    """The area under the pooled curve (BSDS), in [0, 1.01]; higher is better.

    Precision is interpolated at recalls 0, 0.01, …, 1, is 0 outside the observed recalls, and its sum
    is divided by 100, as in the benchmark. Of thresholds with equal recall the lowest counts. Fewer
    than two distinct recalls give 0, so a binary map scores 0 however good it is.
    """
    precision, recall = edge_curve(vector)
    areas = np.zeros(precision.shape[:-1])
    for index in np.ndindex(areas.shape):
        recalls, first = np.unique(recall[index], return_index=True)
        if len(recalls) > 1:
            areas[index] = np.interp(np.arange(101) / 100, recalls, precision[index][first], 0, 0).sum() / 100
    return areas


def _precision_recall(vector: np.ndarray, at: slice) -> tuple[np.ndarray, np.ndarray]:
    counts, gt = vector[..., :-1], vector[..., -1:]
    matched_gt, matched_pred, pred = (each[..., at] for each in np.split(counts, 3, axis=-1))
    return ratio(matched_pred, pred), ratio(matched_gt, gt)


def curve_terms(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    """Precision, recall and F in one vector. Precision is left undefined where nothing is found, to end the line."""
    return np.concatenate([np.where(recall > 0, precision, np.nan), recall, f_of_rates(precision, recall)], axis=-1)
