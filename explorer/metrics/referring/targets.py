"""Masks that answer a question: gIoU and cIoU (LISA, arXiv 2308.00692) and MUSE (PixelLM, arXiv 2312.02228).

Each side is one mask, or several in a list or along the first axis. A prediction may hold
probabilities, and foreground is p > 0.5; with `logits` it is logit > 0. Pass the pixels that the
data sets mark 255 as `ignore`: one mask for all targets, or one for each.

The reductions take `ReferringEvidence.vector`, or a weighted sum or mean of those, on the last axis.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from explorer._options import Choice, Number, checked
from explorer.errors import InputError
from explorer.metrics.core import arguments, arrays
from explorer.metrics.counts import ratio

Masks = ArrayLike | Sequence[ArrayLike]
Ratings = Sequence[float] | np.ndarray | Callable[[int, int], float]
Judging = Literal["gate", "multiply"]
MeanOver = Literal["pairs", "questions"]
_Planes = list[np.ndarray]
_IOU, _PAIRS, _INTERSECTION, _UNION, _QUESTION_MEAN, _QUESTIONS = range(6)
# Keeps the cross-entropy of a hard mask finite.
_LEAST_PROBABILITY = 1e-7
_FEW_MASKS = 16


@dataclass(frozen=True, eq=False)
class ReferringEvidence:
    """The mask pairs of one question, from `referring_evidence` or `muse_evidence`.

    Attributes
    ----------
    pairs : ndarray of shape (n, 2)
        The positions of the prediction and the target; -1 stands for an empty mask.
    intersection, union : ndarray of shape (n,)
        Each pair's pixels.
    credit : ndarray of shape (n,)
        What the ratings multiply each pair's IoU and intersection by.
    judging : {"gate", "multiply", "ungated"}
        How the ratings were applied; "ungated" if there were none.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> large, small = np.array([[1, 1, 1, 0]], bool), np.array([[0, 0, 0, 1]], bool)
    >>> metrics.referring_evidence(large | small, large).iou.round(3).tolist()
    [0.75]
    """

    pairs: np.ndarray
    intersection: np.ndarray
    union: np.ndarray
    credit: np.ndarray
    judging: Judging | Literal["ungated"]

    @property
    def iou(self) -> np.ndarray:
        """Each pair's I/(U + 10⁻⁵) before any rating, as released; 1 for two empty masks."""
        return np.where(self.union == 0, 1.0, self.intersection / (self.union + 1e-5))

    @property
    def vector(self) -> np.ndarray:
        """The sum of credited IoU; pairs; credited intersection; union; the mean credited IoU; 1."""
        total, count = self.iou @ self.credit, len(self.pairs)
        return np.array([total, count, self.intersection @ self.credit, self.union.sum(), total / count, 1])


def referring_evidence(
    pred: Masks, gt: Masks, *, ignore: Masks | None = None, logits: bool = False
) -> ReferringEvidence:
    """Pair each prediction with the target in the same position, and count their overlap.

    Parameters
    ----------
    pred : array_like or sequence of array_like
        One 2-D mask or probability map, or several in a list or along the first axis. Foreground is p > 0.5.
    gt : array_like or sequence of array_like
        The target masks, likewise.
    ignore : array_like or sequence of array_like, optional
        The pixels to leave out, which the data sets mark 255: one mask for all targets, or one for each.
    logits : bool, default False
        Whether the predictions are logits, whose foreground is logit > 0.

    Returns
    -------
    ReferringEvidence
        The counts that `giou` and `ciou` reduce.

    References
    ----------
    .. [1] X. Lai et al., "LISA: Reasoning Segmentation via Large Language Model", CVPR 2024, arXiv:2308.00692.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> large, small = np.array([[1, 1, 1, 0]], bool), np.array([[0, 0, 0, 1]], bool)
    >>> evidence = metrics.referring_evidence([large, large], [large, small])
    >>> evidence.intersection.tolist(), evidence.union.tolist()
    ([3, 0], [3, 4])
    """
    maps, targets, valid = _inputs(pred, gt, ignore, logits)
    if len(maps) != len(targets):
        raise InputError(
            f"There are {len(maps)} predicted masks and {len(targets)} targets. "
            "Pass one prediction for each target, or use MUSE matching."
        )
    pairs = [(index, index) for index in range(len(maps))] or [(-1, -1)]
    return _counted(pairs, maps, targets, valid, logits)


def muse_evidence(
    pred: Masks,
    gt: Masks,
    *,
    ratings: Ratings | None = None,
    judging: Judging = "gate",
    ignore: Masks | None = None,
    logits: bool = False,
) -> ReferringEvidence:
    """Assign predictions to targets at the least cross-entropy plus Dice loss; the rest pair with empty masks.

    The cost uses every pixel where PixelLM's code samples. Unlike that code, surplus predictions
    are thresholded and pairs are counted for each question. No masks at all are one empty pair.

    Parameters
    ----------
    pred : array_like or sequence of array_like
        One 2-D mask or probability map, or several in a list or along the first axis. Foreground is p > 0.5.
    gt : array_like or sequence of array_like
        The target masks, likewise.
    ratings : sequence of float or callable, optional
        A judge's verdicts in [0, 1]; divide the paper's 1 to 10 by 10. One for each prediction, or a function
        of a prediction's and a target's position, called once for each match.
    judging : {"gate", "multiply"}, default "gate"
        "gate" keeps a pair only if its rating exceeds 0.5; "multiply" scales it by the rating.
    ignore : array_like or sequence of array_like, optional
        The pixels to leave out, which the data sets mark 255: one mask for all targets, or one for each.
    logits : bool, default False
        Whether the predictions are logits, whose foreground is logit > 0.

    Returns
    -------
    ReferringEvidence
        The matches, then the surplus predictions, then the missed targets.

    References
    ----------
    .. [1] Z. Ren et al., "PixelLM: Pixel Reasoning with Large Multimodal Model", CVPR 2024, arXiv:2312.02228.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> large, small = np.array([[1, 1, 1, 0]], bool), np.array([[0, 0, 0, 1]], bool)
    >>> evidence = metrics.muse_evidence([small, large], [large, small], ratings=[0.9, 0.2])
    >>> evidence.pairs.tolist(), evidence.credit.tolist()
    ([[0, 1], [1, 0]], [1.0, 0.0])
    """
    from scipy.optimize import linear_sum_assignment

    judging = checked("judging", judging, Choice(*get_args(Judging)))
    maps, targets, valid = _inputs(pred, gt, ignore, logits)
    has_choice = len(maps) * len(targets) > 1
    costs = _costs(maps, targets, valid, logits) if has_choice else np.zeros((len(maps), len(targets)))
    rows, columns = (side.tolist() for side in linear_sum_assignment(costs))
    pairs = list(zip(rows, columns, strict=True))
    pairs += [(row, -1) for row in range(len(maps)) if row not in rows]
    pairs += [(-1, column) for column in range(len(targets)) if column not in columns]
    pairs = pairs or [(-1, -1)]
    evidence = _counted(pairs, maps, targets, valid, logits)
    if ratings is None:
        return evidence
    rated = _rated(pairs, ratings, len(maps))
    return replace(evidence, credit=np.where(rated > 0.5, 1.0, 0.0) if judging == "gate" else rated, judging=judging)


def _costs(maps: _Planes, targets: _Planes, valid: _Planes, logits: bool) -> np.ndarray:
    costs = np.zeros((len(maps), len(targets)))
    places = [(np.flatnonzero(target), np.flatnonzero(~kept)) for target, kept in zip(targets, valid, strict=False)]
    for row, values in enumerate(map(np.ravel, maps)):
        everywhere = _sums(values, logits)
        for column, (inside, holes) in enumerate(places):
            pred_area, _, loss_if_all_false = everywhere - _sums(values[holes], logits)
            intersection, inside_loss, inside_loss_if_false = _sums(values[inside], logits)
            cross_entropy = (loss_if_all_false - inside_loss_if_false + inside_loss) / max(values.size - holes.size, 1)
            dice = (2 * intersection + 1) / (pred_area + inside.size + 1)
            costs[row, column] = cross_entropy + 1 - dice
    return costs


def _sums(values: np.ndarray, logits: bool) -> np.ndarray:
    """Of some pixels' probabilities, and of their cross-entropy if all are true and if all are false."""
    counts = None
    if values.dtype == np.uint8:  # Logarithms of 256 levels, and not of every pixel.
        counts, values = np.bincount(values, minlength=256), np.arange(256, dtype=np.uint8)
    if logits:
        logit = values.astype(np.float64).clip(-1e4, 1e4)
        if_true, if_false = np.logaddexp(0, -logit), np.logaddexp(0, logit)
        soft = np.exp(-if_true)
    else:
        soft = values / np.float64(arrays.full_scale(values))
        if_true, if_false = (-np.log(each.clip(_LEAST_PROBABILITY)) for each in (soft, 1 - soft))
    return np.array([each.sum() if counts is None else each @ counts for each in (soft, if_true, if_false)])


def _rated(pairs: list[tuple[int, int]], ratings: Ratings, predictions: int) -> np.ndarray:
    if callable(ratings):
        values = [ratings(row, column) if min(row, column) >= 0 else 1 for row, column in pairs]
    elif len(ratings) == predictions:
        values = [ratings[row] if row >= 0 else 1 for row, _ in pairs]
    else:
        raise InputError(f"There are {len(ratings)} ratings for {predictions} predicted masks. Pass one for each.")
    names = (f"The rating of prediction {row + 1}" for row, _ in pairs)
    numbers = (int(value) if isinstance(value, bool) else value for value in values)  # A verdict may be yes or no.
    return np.array([checked(name, number, Number(0, 1)) for name, number in zip(names, numbers, strict=True)])


def _counted(
    pairs: list[tuple[int, int]], maps: _Planes, targets: _Planes, valid: _Planes, logits: bool
) -> ReferringEvidence:
    """The evidence of some pairs, before any rating."""
    counts = []
    for row, column in pairs:
        found = foreground(maps[row], logits=logits) if row >= 0 else np.False_
        # A surplus prediction has no target of its own, so a pixel is ignored only if every target ignores it.
        kept = valid[column] if column >= 0 else np.logical_or.reduce(valid or [np.array(True)])
        target = targets[column] if column >= 0 else np.False_
        counts.append((np.count_nonzero(found & target), np.count_nonzero(found & kept | target)))
    intersection, union = np.array(counts).T
    return ReferringEvidence(np.array(pairs), intersection, union, np.ones(len(pairs)), "ungated")


def foreground(levels: np.ndarray, *, logits: bool = False) -> np.ndarray:
    return levels > (0 if logits else arrays.full_scale(levels) / 2)


def _inputs(pred: Masks, gt: Masks, ignore: Masks | None, logits: bool) -> tuple[_Planes, _Planes, _Planes]:
    """The predictions, the targets less their ignored pixels, and the pixels that count for each target."""
    maps, targets = _planes(pred, "prediction"), _planes(gt, "ground truth")
    if not logits:
        maps = [arrays.as_levels(each) for each in maps]
    elif any(np.isnan(each).any() for each in maps):
        raise InputError("The prediction holds NaN. Replace those pixels before scoring.")
    planes = maps + targets
    for each in planes:
        arrays.require_same_shape(planes[0].shape, each.shape)
    ignored = [] if ignore is None else _planes(ignore, "mask of ignored pixels")
    if len(ignored) not in (0, 1, len(targets)):
        raise InputError(f"There are {len(ignored)} ignore masks for {len(targets)} targets. Pass one, or one each.")
    if not planes:
        return [], [], []
    holes = [arguments.as_ignored(each, planes[0].shape) for each in ignored] or [None]
    valid = [np.ones(planes[0].shape, bool) if each is None else ~each for each in holes]
    if len(valid) < len(targets):
        valid *= len(targets)
    return maps, [arrays.as_mask(np.where(valid[i], each, False)) for i, each in enumerate(targets)], valid


def _planes(masks: Any, role: str) -> _Planes:
    if isinstance(masks, list | tuple) and (not masks or np.ndim(masks[0]) >= 2):
        return [arguments.plane(each, role) for each in masks]
    if isinstance(masks, np.ndarray) and masks.ndim == 3 and not len(masks):
        return []
    array = arrays.as_array(masks, role)
    if array.ndim != 3 or array.shape[2] == 1:
        return [arrays.as_plane(array, role)]
    require_planes_first(array.shape, f"The {role}")
    return list(array)


def require_planes_first(shape: tuple[int, ...], name: str) -> None:
    """MATLAB and image libraries stack along the last axis. Read along the first, each row would be a mask."""
    if shape[0] > max(shape[2], _FEW_MASKS):
        raise InputError(f"{name}: its shape is {shape}, so its masks seem to lie along the last axis. Put them first.")


def giou(vector: np.ndarray, *, over: MeanOver = "pairs") -> np.ndarray:
    """The mean IoU (LISA), in [0, 1]; higher is better; two empty masks score 1. Not the generalised IoU of boxes.

    LISA's and PixelLM's code average over mask "pairs". "questions" averages each question's own mean.
    """
    over = checked("over", over, Choice(*get_args(MeanOver)))
    total, count = (_IOU, _PAIRS) if over == "pairs" else (_QUESTION_MEAN, _QUESTIONS)
    return ratio(vector[..., total], vector[..., count], np.nan)


def ciou(vector: np.ndarray) -> np.ndarray:
    """All intersections over all unions (LISA), in [0, 1]; higher is better. Large objects dominate it.

    It is 0 if every mask is empty, as released.
    """
    return ratio(vector[..., _INTERSECTION], vector[..., _UNION])
