"""The context measure: precision and recall that credit a pixel for its surroundings (arXiv 2512.07076).

K is a Gaussian with the covariance of the ground truth's pixel positions, scaled to trace 36 and cut off at 3σ.
Filtering by it, K∗, mirrors the borders::

    forward = Σ pred·(K∗gt) / Σ pred
    reverse = the object's mean of (1 − exp(−K∗pred)) / (1 − 1/e)
    score   = (1 + β²)·forward·reverse / (β²·forward + reverse)
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from explorer.metrics.counts import f_of_rates
from explorer.metrics.maps.camouflage import as_photo, camouflage_degree
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair, Truth
from explorer.metrics.maps.per_truth import per_truth

_KERNEL_TRACE = 36.0
_LEAST_VARIANCE = 1e-12


def context_measure(pred: ArrayLike, gt: ArrayLike, *, beta_squared: float = 1.0) -> float:
    """The context measure of a map against its ground truth.

    It is the F-mean of a forward term, like precision, and a reverse term, like recall. Each blurs the other map by a
    Gaussian K shaped like the object: forward is Σ pred·(K∗gt) / Σ pred, and reverse the object's mean of
    (1 − exp(−K∗pred)) / (1 − 1/e).

    Parameters
    ----------
    pred : array_like, shape (H, W)
        The predicted map: floats in [0, 1], uint8 or uint16 at full scale, or booleans. It is not stretched.
    gt : array_like, shape (H, W)
        The ground truth: booleans, or 0 and one positive value.
    beta_squared : float, default 1.0
        β². Above 1 it favours the reverse term.

    Returns
    -------
    float
        From 0 to 1; higher is better. An empty ground truth or prediction gives 0.

    Notes
    -----
    A perfect mask scores below 1, the more so when thin. PySODMetrics 1.6.2 fails when the ground truth's pixels lie on
    one slanted line. Here K then lies on it too.

    References
    ----------
    Wang et al., arXiv 2512.07076. https://arxiv.org/abs/2512.07076

    Examples
    --------
    >>> import numpy as np
    >>> from explorer.metrics import context_measure
    >>> gt = np.zeros((40, 40), bool)
    >>> gt[10:30, 10:30] = True
    >>> pred = np.roll(gt, 4, axis=1) * 0.8  # Four pixels too far right, and not quite sure.
    >>> round(context_measure(pred, gt), 3), round(context_measure(gt, gt), 3)
    (0.623, 0.733)
    """
    return context_score(MapPair.of(pred, gt), Conventions(beta_squared=beta_squared).beta_squared)


def camouflage_context_measure(pred: ArrayLike, gt: ArrayLike, image: ArrayLike, *, beta_squared: float = 1.2) -> float:
    """The context measure for camouflage, in which well-hidden pixels count for more.

    In the reverse term of `context_measure` an object pixel counts up to twice, the better it can be repainted from
    7×7 patches of the background nearby. If the object or that background holds no such patch, all count once.

    Parameters
    ----------
    pred : array_like, shape (H, W)
        The predicted map: floats in [0, 1], uint8 or uint16 at full scale, or booleans. It is not stretched.
    gt : array_like, shape (H, W)
        The ground truth: booleans, or 0 and one positive value.
    image : array_like of uint8, shape (H, W, 3)
        The RGB photo.
    beta_squared : float, default 1.2
        β². Above 1 it favours the reverse term.

    Returns
    -------
    float
        From 0 to 1; higher is better. An empty ground truth or prediction gives 0.

    References
    ----------
    Wang et al., arXiv 2512.07076. https://arxiv.org/abs/2512.07076

    Examples
    --------
    >>> import numpy as np
    >>> from explorer.metrics import camouflage_context_measure
    >>> gt = np.zeros((40, 40), bool)
    >>> gt[10:30, 10:30] = True
    >>> pred = np.roll(gt, 4, axis=1) * 0.8  # Four pixels too far right, and not quite sure.
    >>> photo = np.full((40, 40, 3), 90, np.uint8)
    >>> round(camouflage_context_measure(pred, gt, photo), 3)
    0.635
    """
    pair = MapPair.of(pred, gt)
    weights = 1 + camouflage_degree(as_photo(image, pair.levels.shape), pair.truth.mask)
    return context_score(pair, Conventions(beta_squared=beta_squared).beta_squared, weights)


def context_score(pair: MapPair, beta_squared: float = 1.0, weights: np.ndarray | None = None) -> float:
    """The score of a pair, optionally with a weight for each object pixel in reading order."""
    total = sum(pair.class_sums)
    if pair.truth.area == 0 or total == 0:
        return 0.0
    context = _context(pair.truth)
    values = pair.values(context.window)
    forward = (values * context.relevance).sum() / total
    covered = _filtered(values, context.kernel)[pair.truth.mask[context.window]]
    reverse = np.average(np.expm1(-covered), weights=weights) / math.expm1(-1)
    # The Fourier transform behind the filter leaves rounding noise of either sign where 0 belongs.
    if forward <= 0 or reverse <= 0:
        return 0.0
    return min(float(f_of_rates(forward, reverse, beta_squared)), 1.0)


class _Context(NamedTuple):
    """The kernel, the window beyond which it reaches no object pixel, and the filtered GT there."""

    kernel: np.ndarray
    window: tuple[slice, slice]
    relevance: np.ndarray


@per_truth
def _context(truth: Truth) -> _Context:
    top, bottom, left, right = truth.box
    kernel = _kernel(truth.mask[top:bottom, left:right])
    # One pixel beyond the kernel's reach, so that mirroring the window's border brings in no object.
    rows, columns = (side // 2 + 1 for side in kernel.shape)
    window = np.s_[max(top - rows, 0) : bottom + rows, max(left - columns, 0) : right + columns]
    return _Context(kernel, window, _filtered(truth.mask[window].astype(np.float64), kernel))


def _kernel(mask: np.ndarray) -> np.ndarray:
    """K. A single pixel has no covariance, and gets a 3×3 Gaussian with σ = 0.5."""
    positions = np.nonzero(mask)
    if len(positions[0]) == 1:
        covariance, reach = np.eye(2) / 4, np.ones(2, int)
    else:
        covariance = np.cov(positions)
        covariance *= _KERNEL_TRACE / np.trace(covariance)
        reach = np.round(3 * np.sqrt(np.diag(covariance))).astype(int)
    variances, axes = np.linalg.eigh(covariance)
    offsets = np.moveaxis(np.indices(2 * reach + 1), 0, -1) - reach
    kernel = np.exp(-((offsets @ axes) ** 2 / np.maximum(variances, _LEAST_VARIANCE)).sum(axis=-1) / 2)
    return kernel / kernel.sum()


def _filtered(values: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    import cv2

    return cv2.filter2D(values, -1, kernel, borderType=cv2.BORDER_REFLECT_101)
