"""Measures that add up the map's own values, with no threshold.

A pixel of value p counts as p of a positive and 1 − p of a negative. These soft counts add up over images.
"""

import numpy as np
from numpy.typing import ArrayLike

from explorer.metrics.counts import Counts, ratio
from explorer.metrics.maps.pair import MapPair


def mae(pred: ArrayLike, gt: ArrayLike) -> float:
    """The mean absolute error of a map, mean |pred − gt|.

    Parameters
    ----------
    pred : array_like, shape (H, W)
        The predicted map: floats in [0, 1], uint8 or uint16 at full scale, or booleans. It is not stretched.
    gt : array_like, shape (H, W)
        The ground truth: booleans, or 0 and one positive value.

    Returns
    -------
    float
        From 0 to 1; lower is better. An empty ground truth gives mean(pred).

    Notes
    -----
    Saliency papers stretch each map to [0, 1] first, as `explorer.score` does.

    References
    ----------
    F. Perazzi, P. Krähenbühl, Y. Pritch and A. Hornung, "Saliency Filters: Contrast Based Filtering for Salient
    Region Detection", CVPR 2012.

    Examples
    --------
    >>> from explorer.metrics import mae
    >>> round(mae([[0.9, 0.3]], [[1, 0]]), 3)
    0.2
    """
    return float(mean_error(soft_counts(MapPair.of(pred, gt)))[0])


def soft_counts(pair: MapPair) -> Counts:
    """The four counts when each pixel is predicted to the degree of its value."""
    (fp, tp), area = pair.class_sums, pair.truth.area
    return Counts(*np.array([[tp], [fp], [max(area - tp, 0)], [max(pair.size - area - fp, 0)]]))


def mean_error(soft: Counts) -> np.ndarray:
    """The MAE from soft counts; NaN if no pixel is scored."""
    wrong = soft.fp + soft.fn
    return ratio(wrong, wrong + soft.tp + soft.tn, np.nan)


def smoothed_dice(soft: Counts) -> np.ndarray:
    """HarDNet-MSEG's Dice: 1 is added above and below, and the result rounded to four decimals."""
    return np.round((2 * soft.tp + 1) / (2 * soft.tp + soft.fp + soft.fn + 1), 4)


def signed_error(pair: MapPair, where: object = ...) -> np.ndarray:
    """Prediction minus ground truth at the pixels that an index selects."""
    return pair.values(where) - pair.truth.mask[where]  # type: ignore[call-overload]
