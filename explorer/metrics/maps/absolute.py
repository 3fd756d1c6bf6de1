"""Measures that add up the map's own values, with no threshold."""

import numpy as np
from numpy.typing import ArrayLike

from explorer.metrics.counts import Counts
from explorer.metrics.maps.pair import MapPair


def mae(pred: ArrayLike, gt: ArrayLike) -> float:
    """Mean absolute error, from 0 to 1; lower is better (Perazzi et al., CVPR 2012).

    An empty ground truth gives mean(pred).
    """
    return float(mean_error(soft_counts(MapPair.of(pred, gt)))[0])


def soft_counts(pair: MapPair) -> Counts:
    """The four counts when each pixel is predicted to the degree of its value."""
    off, on = pair.class_sums
    area = pair.truth.area
    return Counts(*np.array([[on], [off], [max(area - on, 0)], [max(pair.size - area - off, 0)]]))


def mean_error(soft: Counts) -> np.ndarray:
    wrong = soft.fp + soft.fn
    with np.errstate(invalid="ignore"):
        return wrong / (wrong + soft.tp + soft.tn)


def smoothed_dice(soft: Counts) -> np.ndarray:
    """HarDNet-MSEG's Dice: 1 is added above and below, and the result rounded to four decimals."""
    return np.round((2 * soft.tp + 1) / (2 * soft.tp + soft.fp + soft.fn + 1), 4)


def signed_error(pair: MapPair, where: object = ...) -> np.ndarray:
    """Prediction minus ground truth at the pixels that an index selects."""
    return pair.values(where) - pair.truth.mask[where]  # type: ignore[call-overload]
