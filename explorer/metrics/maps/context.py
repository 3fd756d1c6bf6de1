"""The context measure: precision and recall that credit a pixel for its surroundings (arXiv 2512.07076)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from explorer.metrics.maps.camouflage import as_photo, camouflage_degree
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair, Truth
from explorer.metrics.maps.per_truth import per_truth

_KERNEL_TRACE = 36.0
_LEAST_VARIANCE = 1e-12


def context_measure(pred: ArrayLike, gt: ArrayLike, *, beta_squared: float = 1.0) -> float:
    """The context measure, from 0 to 1; higher is better (Wang et al., arXiv 2512.07076).

    K is a Gaussian with the covariance of the GT's pixel positions, scaled to trace 36 and cut off
    at 3σ; filtering mirrors the borders. The forward term is Σ pred·(K∗gt) / Σ pred, the reverse
    term the object's mean of (1 − exp(−K∗pred)) / (1 − 1/e), and the score their F-mean. A perfect
    mask scores below 1, the more so when thin. An empty GT or prediction gives 0.

    PySODMetrics 1.6.2 fails when the GT's pixels lie on one slanted line. Here K then lies on it too.
    """
    return context_score(MapPair.of(pred, gt), Conventions(beta_squared=beta_squared).beta_squared)


def camouflage_context_measure(pred: ArrayLike, gt: ArrayLike, image: ArrayLike, *, beta_squared: float = 1.2) -> float:
    """The context measure for camouflage, from 0 to 1; higher is better (Wang et al., arXiv 2512.07076).

    `image` is the 8-bit RGB photo. In the reverse term an object pixel counts up to twice, the
    better it can be repainted from 7×7 patches of the background nearby; if the object or that
    background holds no such patch, all count once. An empty GT or prediction gives 0.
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
    return min(float((1 + beta_squared) * forward * reverse / (beta_squared * forward + reverse)), 1.0)


@dataclass(frozen=True)
class _Context:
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
