"""The public functions, which check two arrays and explain their score."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from explorer.metrics.catalogue import MeasureLike, get_measure, measure_names
from explorer.metrics.core import arrays
from explorer.metrics.loss.maps import loss_maps, loss_of
from explorer.metrics.maps.breakdown import Breakdown, break_down
from explorer.metrics.maps.on_arrays import checked_pair
from explorer.metrics.maps.options import Conventions, Threshold
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.measure import Measure


def loss_map(pred: ArrayLike, gt: ArrayLike, measure: MeasureLike = "s_measure", **conventions: Any) -> np.ndarray:
    """Where a measure's points went: a map whose pixels sum to the points lost.

    Parameters
    ----------
    pred : array_like
        The predicted map: floats in [0, 1], uint8 or uint16 at full scale, or booleans. It is not stretched.
    gt : array_like
        The ground truth: booleans, or 0 and one positive value.
    measure : str, Measure or callable, default "s_measure"
        Any measure of grey maps or masks, or your own.
    **conventions
        Any attribute of `Conventions`, such as ``threshold`` or ``beta_squared``.

    Returns
    -------
    ndarray of float64
        Of the ground truth's shape.

    Examples
    --------
    >>> from explorer.metrics import loss_map
    >>> loss_map([[0.5, 0.0, 1.0, 0.25]], [[1, 0, 1, 0]], "mae").tolist()
    [[0.125, 0.0, 0.0, 0.0625]]
    """
    entry = measure if isinstance(measure, Measure) else get_measure(*measure_names([measure]))
    pair, options = checked_pair(entry, pred, gt, conventions)
    return loss_of(pair, entry, options).values.reshape(arrays.as_array(gt, "ground truth").shape)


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
        Each pixel's kind, and the gain from fixing each kind and each region.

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
    pair, options = MapPair.of(pred, gt), Conventions(threshold=threshold)
    entries = [get_measure(name) for name in measure_names(measures)]
    return break_down(pair, pair.cut(options.threshold), entries, options, regions, loss_maps(pair, entries, options))
