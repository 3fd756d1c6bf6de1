"""The public functions, which check two arrays and explain their score."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from explorer.errors import InputError
from explorer.metrics.catalogue import find_measure, get_measure
from explorer.metrics.choosing import MeasureLike, measure_names
from explorer.metrics.core import arrays
from explorer.metrics.core.arguments import as_spacing
from explorer.metrics.labels.confusion import Labels
from explorer.metrics.labels.options import LabelConventions
from explorer.metrics.labels.pair import LabelPair
from explorer.metrics.labels.scans import as_label_maps, as_labels
from explorer.metrics.loss.class_breakdown import ClassBreakdown
from explorer.metrics.loss.labels import LabelErrors
from explorer.metrics.loss.maps import loss_maps, loss_of
from explorer.metrics.maps.breakdown import Breakdown, break_down
from explorer.metrics.maps.on_arrays import MASK, checked_pair
from explorer.metrics.maps.options import Conventions, Threshold
from explorer.metrics.maps.pair import MapPair

_OF_LABELS_ONLY = {"label", "ignore", "background"}
# Past this many values, a GT is taken for a mask with soft edges unless the caller says otherwise.
_MOST_UNASKED_CLASSES = 160


def loss_map(pred: ArrayLike, gt: ArrayLike, measure: MeasureLike = "s_measure", **conventions: Any) -> np.ndarray:
    """Where a measure's points went: a map whose pixels sum to the points lost.

    The points lost are the score that the ground truth itself would get, less the prediction's, or the other way
    round where lower is better. So a region's loss is a plain sum, and the difference of two methods' maps sums to
    their difference in score. A pixel that equals the ground truth carries no loss.

    Parameters
    ----------
    pred : array_like
        A grey map (floats in [0, 1], uint8 or uint16 at full scale), a mask, or a label map. It is not stretched.
    gt : array_like
        The ground truth, of the same shape: a mask, or a 2-D or 3-D label map.
    measure : str, Measure or callable, default "s_measure"
        Any measure of grey maps, masks or label maps, or your own.
    **conventions
        For grey maps and masks, any attribute of `Conventions`, such as ``threshold`` or ``beta_squared``. For label
        maps, those of `class_breakdown`, and ``label`` for one class's score in place of the mean over classes.

    Returns
    -------
    ndarray of float64
        Of the ground truth's shape.

    Raises
    ------
    InputError
        If a score that the map needs is undefined, as AUC is for an empty ground truth.

    See Also
    --------
    error_breakdown, class_breakdown : The same points, by kind of error.

    Notes
    -----
    S, weighted F, MAE and the F, E, Dice and IoU families split in closed form. The S-measure's split among its six
    parts is exact, and each part is then spread in proportion to the squared error, which is a choice. For any other
    measure the shares are estimated, as Shapley values [1]_ of at most 24 regions, and can be negative. The sum is
    exact either way.

    References
    ----------
    .. [1] L. S. Shapley, "A Value for n-Person Games", Contributions to the Theory of Games II, 1953.

    Examples
    --------
    >>> from explorer.metrics import loss_map
    >>> loss_map([[0.5, 0.0, 1.0, 0.25]], [[1, 0, 1, 0]], "mae").tolist()
    [[0.125, 0.0, 0.0, 0.0625]]
    >>> loss_map([[1, 1, 1, 2]], [[1, 1, 2, 2]], "iou", label=2).tolist()
    [[0.0, 0.0, 0.5, 0.0]]
    """
    holds_labels = _holds_labels(gt, measure, conventions)
    family = "labels" if holds_labels else "map"
    entry = get_measure(measure_names([measure], family)[0], family)
    if holds_labels:
        label = conventions.pop("label", None)
        conventions.setdefault("background", entry.name in ("miou", "macc") or label == 0)
        errors = _label_errors(pred, gt, **conventions)
        if label is not None and str(label) not in errors.pair.classes:
            raise InputError(f"label is {label!r}, but the classes are {', '.join(errors.pair.classes) or 'none'}.")
        values = errors.loss(entry, None if label is None else str(label)).values
    else:
        pair, options = checked_pair(entry, pred, gt, conventions)
        values = loss_of(pair, entry, options).values
    return values.reshape(arrays.as_array(gt, "ground truth").shape)


def _holds_labels(gt: ArrayLike, measure: MeasureLike, conventions: Mapping[str, Any]) -> bool:
    """Whether the measure is one of label maps, or serves masks too and was given label maps."""
    name = measure if isinstance(measure, str) else getattr(measure, "name", getattr(measure, "__name__", ""))
    of_maps, of_labels = find_measure(name, "map"), find_measure(name, "labels")
    if (of_maps is None) != (of_labels is None):
        return of_maps is None
    if "threshold" in conventions:
        return False
    truth = arrays.as_array(gt, "ground truth")
    counts_any_shape = of_maps is not None and of_maps.kind == MASK
    is_built_in = of_maps is not None and of_maps.builtin
    if (
        conventions.keys() & _OF_LABELS_ONLY
        or (is_built_in and "spacing" in conventions)
        or (truth.squeeze().ndim == 3 and not counts_any_shape)
    ):
        return True
    return arrays.two_valued(truth) is None and len(np.unique(truth)) <= _MOST_UNASKED_CLASSES


def _label_errors(
    pred: ArrayLike,
    gt: ArrayLike,
    *,
    ignore: Labels | None = None,
    spacing: Sequence[float] | None = None,
    **conventions: Any,
) -> LabelErrors:
    if unknown := conventions.keys() - {option.name for option in fields(LabelConventions)}:
        raise TypeError(f"Label maps have no option {min(unknown)!r}. See explorer.metrics.class_breakdown.")
    options, (predicted, true) = LabelConventions(**conventions), as_label_maps(pred, gt)
    if np.bool_ in (predicted.dtype, true.dtype):
        predicted, true = (
            arrays.as_mask(*side).view(np.uint8) for side in ((predicted, "prediction"), (true, "ground truth"))
        )
    if true.ndim not in (2, 3):
        raise InputError(f"The ground truth has shape {true.shape}. Pass one 2-D label map or one volume.")
    ignored = [] if ignore is None else as_labels(ignore, "ignore")
    void = np.isin(true, ignored)
    if ignored:
        predicted, true = (np.where(void, side.dtype.type(0), side) for side in (predicted, true))
    sizes = None if spacing is None else tuple(as_spacing(spacing, true.ndim).tolist())
    excluded = tuple(ignored if options.background else [*ignored, 0])
    return LabelErrors(LabelPair(predicted, true, sizes, int(void.sum()), excluded=excluded), options)


def class_breakdown(
    pred: ArrayLike,
    gt: ArrayLike,
    *,
    measures: Iterable[str] = ("dice", "iou"),
    regions: int = 5,
    ignore: Labels | None = None,
    spacing: Sequence[float] | None = None,
    background: bool = False,
    **conventions: Any,
) -> ClassBreakdown:
    """Sort the errors of each class of a label map or a volume into kinds, with what each cost.

    Parameters
    ----------
    pred, gt : array_like
        The predicted and the true labels, 2-D or 3-D and of one shape.
    measures : iterable of str, default ("dice", "iou")
        The measures of label maps whose points to account for.
    regions : int, default 5
        How many of each class's largest regions of error to list.
    ignore : int or iterable of int, optional
        True labels whose pixels are left out.
    spacing : sequence of float, optional
        The size of a voxel along each axis, in mm, for distances and the boundary band.
    background : bool, default False
        Whether label 0 is a class. `loss_map` takes it as one for "miou" and "macc", as those functions do.
    **conventions
        Options of the label protocols, such as ``empty``, ``beta`` or ``tolerance``.

    Returns
    -------
    ClassBreakdown
        Its `to_frame` gives the points lost by kind of error, and `confusions` by the other label.

    See Also
    --------
    error_breakdown : The same for a grey map.

    References
    ----------
    M. Bernhard et al., "What's Outside the Intersection? Fine-grained Error Analysis for Semantic Segmentation Beyond
    IoU", WACV 2024.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer.metrics import class_breakdown
    >>> gt = np.zeros((40, 40), int)
    >>> gt[5:20, 5:20], gt[30:35, 30:35] = 1, 2
    >>> pred = np.minimum(gt, 1)  # The small object is taken for class 1.
    >>> table = class_breakdown(pred, gt, measures=["iou"], regions=0).to_frame()
    >>> table.query("pixels > 0")[["label", "kind", "confused_with", "lost"]].round(3)
      label           kind  confused_with  lost
    1     1   False object              2   0.1
    5     2  Missed object              1   1.0
    """
    errors = _label_errors(pred, gt, ignore=ignore, spacing=spacing, background=background, **conventions)
    return ClassBreakdown(errors, [get_measure(name, "labels") for name in measure_names(measures, "labels")], regions)


def error_breakdown(
    pred: ArrayLike,
    gt: ArrayLike,
    *,
    threshold: Threshold = 0.5,
    measures: Iterable[str] = ("s_measure", "weighted_f", "mae"),
    regions: int = 5,
) -> Breakdown:
    """Sort a map's errors into kinds at a threshold, and rescore it with each kind or region fixed.

    Parameters
    ----------
    pred : array_like, shape (H, W)
        The predicted map: floats in [0, 1], uint8 or uint16 at full scale, or booleans. It is not stretched.
    gt : array_like, shape (H, W)
        The ground truth: booleans, or 0 and one positive value.
    threshold : float or {"adaptive", "mean+sd"}, default 0.5
        Foreground is pred ≥ threshold. "adaptive" is twice the map's mean, "mean+sd" its mean plus its deviation.
    measures : iterable of str, default ("s_measure", "weighted_f", "mae")
        The grey-map measures whose gains to report.
    regions : int, default 5
        How many of the largest regions to rescore.

    Returns
    -------
    Breakdown
        Each pixel's kind and, for each kind and each region, the points lost and the gain from fixing it.

    See Also
    --------
    class_breakdown : The same for label maps and volumes.
    loss_map : The points lost, pixel by pixel.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer.metrics import error_breakdown
    >>> gt = np.zeros((40, 40), bool)
    >>> gt[5:20, 5:20] = gt[30:35, 30:35] = True
    >>> pred = gt.copy()
    >>> pred[30:, 30:] = False  # The small object is missed.
    >>> largest = error_breakdown(pred, gt).regions[0]
    >>> largest.kind.label, round(largest.gains["weighted_f"], 3)
    ('Missed object', 0.053)
    """
    if _holds_labels(gt, "dice", {}) or arrays.as_array(gt, "ground truth").squeeze().ndim == 3:
        raise InputError(
            "The ground truth is no 2-D mask. Use class_breakdown for a label map or a volume. Otherwise pick a "
            "channel, or threshold it, as in gt > 128."
        )
    pair, options = MapPair.of(pred, gt), Conventions(threshold=threshold)
    entries = [get_measure(name, "map") for name in measure_names(measures)]
    return break_down(pair, pair.cut(options.threshold), entries, options, regions, loss_maps(pair, entries, options))
