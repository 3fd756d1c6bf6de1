"""Size-invariant measures: each object counts the same, however large (Li et al., ICML 2024).

An object is a 4-connected part of the GT with at least 50 pixels or, if there is none, each of the
largest parts. It is scored within its bounding box, with whatever else lies in that box. Ignored
pixels count as background that was predicted as 0.

For count measures, both maps are zeroed outside the box and the whole image is counted; an empty GT
gives the ordinary counts. The ROC curve is closed at the origin, which PySODMetrics' examples do not do.

The conventions are those of PySODMetrics 1.6.2, apart from three faults: it fails on a full GT and
on more than 63 objects, and its MAE is NaN when the boxes cover the image.
"""

import numpy as np
from numpy.typing import ArrayLike

from explorer.metrics.core.compiling import frozen
from explorer.metrics.counts import Counts
from explorer.metrics.maps.absolute import signed_error
from explorer.metrics.maps.cut import is_strict
from explorer.metrics.maps.options import Conventions, Threshold
from explorer.metrics.maps.pair import MapPair, Truth
from explorer.metrics.maps.per_truth import per_truth

_SMALLEST_OBJECT = 50


def si_mae(pred: ArrayLike, gt: ArrayLike) -> float:
    """Size-invariant MAE, in which each object counts the same however large it is.

    It is (Σ MAE of each object's box + α · MAE outside the boxes) / (objects + α), where α is the area outside all
    boxes over the area inside any.

    Parameters
    ----------
    pred : array_like, shape (H, W)
        The predicted map: floats in [0, 1], uint8 or uint16 at full scale, or booleans. It is not stretched.
    gt : array_like, shape (H, W)
        The ground truth: booleans, or 0 and one positive value.

    Returns
    -------
    float
        From 0 to 1; lower is better. With one object it equals the MAE, and an empty ground truth gives mean(pred).

    Notes
    -----
    As in PySODMetrics 1.6.2, an object is a 4-connected part of the ground truth with at least 50 pixels or, if
    there is none, each of the largest parts.

    References
    ----------
    F. Li et al., "Size-invariance Matters: Rethinking Metrics and Losses for Imbalanced Multi-object Salient Object
    Detection", ICML 2024.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer.metrics import mae, si_mae
    >>> pred, gt = np.zeros((2, 60, 60), bool)
    >>> pred[:40, :40] = gt[:40, :40] = gt[50:58, 50:58] = True  # The small object is missed.
    >>> round(mae(pred, gt), 3), round(si_mae(pred, gt), 3)
    (0.018, 0.316)
    """
    return size_invariant_error(MapPair.of(pred, gt))


@per_truth
def object_boxes(truth: Truth) -> list[tuple[slice, slice]]:
    """Each object's bounding box, in reading order; the whole image for an empty GT."""
    from scipy import ndimage

    if truth.area == 0:
        return [np.s_[:, :]]
    labels, _ = ndimage.label(truth.mask)
    areas = np.bincount(labels[truth.mask])[1:]
    smallest = min(_SMALLEST_OBJECT, areas.max())
    return [box for box, area in zip(ndimage.find_objects(labels), areas, strict=True) if area >= smallest]


def size_invariant_error(pair: MapPair) -> float:
    """`si_mae` of a checked pair."""
    error = np.abs(signed_error(pair))
    boxes = object_boxes(pair.truth)
    outside = np.ones(error.shape, bool)
    for box in boxes:
        outside[box] = False
    outside_area = np.count_nonzero(outside)
    inside_area = error.size - outside_area
    # The outside area cancels from α · MAE outside, so boxes that cover the image need no special case.
    total = sum(error[box].mean() for box in boxes) + error.sum(where=outside) / inside_area
    return float(total / (len(boxes) + outside_area / inside_area))


def object_sweep(pair: MapPair, options: Conventions) -> Counts:
    """The counts of each object along the sweep."""
    cuts, strict, pixels = options.sweep, options.compare == ">", pair.levels.size
    return _stacked([_counts(_cropped(pair, box), pixels, cuts, strict) for box in object_boxes(pair.truth)])


def object_counts(pair: MapPair, options: Conventions) -> Counts:
    """The counts of each object at one threshold."""
    rows, strict, pixels = [], is_strict(options), pair.levels.size
    for box in object_boxes(pair.truth):
        inside = _cropped(pair, box)
        rows.append(_counts(inside, pixels, np.array([_cut(inside, pixels, options.threshold)]), strict))
    return _stacked(rows)


def _cropped(pair: MapPair, box: tuple[slice, slice]) -> MapPair:
    """The zeros outside a box are only counted, so that an object costs its box and not the whole image."""
    return MapPair(frozen(pair.levels[box]), pair.low, pair.span, Truth(pair.truth.mask[box]))


def _counts(inside: MapPair, pixels: int, cuts: np.ndarray, strict: bool) -> Counts:
    """Of an image of so many pixels that is zero outside a box."""
    counts, outside = inside.counts(cuts, strict=strict), pixels - inside.size
    false = np.where(cuts < 0 if strict else cuts <= 0, outside, 0)
    return Counts(counts.tp, counts.fp + false, counts.fn, counts.tn + outside - false)


def _cut(inside: MapPair, pixels: int, threshold: Threshold) -> float:
    """`MapPair.cut` of such an image."""
    if not isinstance(threshold, str):
        return threshold
    values = inside.values()
    if inside.levels.dtype.kind == "f":
        mean = values.sum() / pixels
    else:  # One division of exact integers, so a pixel exactly on the threshold stays on it.
        mean = (int(inside.levels.sum(dtype=np.int64)) - inside.low * inside.size) / (inside.span * pixels)
    if threshold == "adaptive":
        return min(2 * mean, 1.0)
    squared_deviations = ((values - mean) ** 2).sum() + (pixels - inside.size) * mean**2
    return mean + np.sqrt(squared_deviations / pixels)


def _stacked(rows: list[Counts]) -> Counts:
    return Counts(*np.stack([(row.tp, row.fp, row.fn, row.tn) for row in rows], axis=1))
