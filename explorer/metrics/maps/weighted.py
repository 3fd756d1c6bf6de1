"""The weighted F-measure: F1 on errors weighted by where they lie (Margolin et al., CVPR 2014).

In the paper's symbols, D is the map, G the ground truth and Δ a pixel's distance to the foreground::

    E    = |G − D|                                           the error
    EA   = E blurred by a Gaussian, on the foreground        dependency: right neighbours excuse an error
    B    = 2 − exp(α·Δ), α = ln(0.5) / 5, or 1 where G = 1   importance: a distant false alarm is worse
    Eʷ   = min(E, EA) · B
    FNʷ  = Σ Eʷ·G                                            _false_negatives
    FPʷ  = Σ Eʷ·(1 − G)                                      _false_positives
    TPʷ  = Σ (1 − Eʷ)·G                                      _weighted_counts
    Fʷ   = 2·TPʷ / (2·TPʷ + FPʷ + FNʷ)                       the F1 of weighted precision and recall

EA = E on the background and B = 1 on the foreground, so each sum needs only one of the two weights.

The blur is that of the authors' code, which made the published scores: 7×7 with σ = 5, zero-padded, after each
background pixel has taken the error of its nearest foreground pixel. The kernels work in the map's stored levels,
and their sums are divided by its span at the end.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from explorer.metrics.core.compiling import frozen, kernel_part, summing_kernel
from explorer.metrics.maps.distance import FAR, fill_nearest_errors
from explorer.metrics.maps.pair import MapPair

_SIGMA = 5
_RADIUS = 3  # Of the 7×7 blur.
_GAUSSIAN = np.exp(-(np.arange(_RADIUS + 1) ** 2) / (2 * _SIGMA**2))  # By distance from the centre.
_GAUSSIAN /= 2 * _GAUSSIAN.sum() - _GAUSSIAN[0]
# B·(1 − G), looked up by Δ². exp(α·Δ) is 0.5^(Δ/5), and Δ is 0 on the foreground.
_IMPORTANCE = frozen(np.concatenate([[0], 2 - 0.5 ** (np.sqrt(np.arange(1, FAR**2 + 1)) / 5)]))
_BAND = 512  # Rows blurred at a time, so that a large map is never copied.
_RUN = 32  # Pixels that are tested for errors at a time.


@dataclass(frozen=True)
class WeightedEvidence:
    """What leads to a weighted F-measure, as `weighted_f_evidence` returns it.

    Attributes
    ----------
    score : float
        2·tp / (2·tp + fp + fn).
    tp, fp, fn : float
        The weighted counts, in pixels.
    error : ndarray of float32, shape (H, W)
        Each pixel's weighted error Eʷ, from 0 to 2. It sums to fp + fn.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer.metrics import weighted_f_evidence
    >>> gt = np.zeros((40, 40), bool)
    >>> gt[10:30, 10:30] = True
    >>> pred = np.roll(gt, 4, axis=1) * 0.8  # Four pixels too far right, and not quite sure.
    >>> error = weighted_f_evidence(pred, gt).error
    >>> [round(float(error[20, column]), 2) for column in (30, 33)]  # The farther false pixel costs more.
    [0.9, 1.14]
    """

    score: float
    tp: float
    fp: float
    fn: float
    error: np.ndarray


def weighted_f(pred: ArrayLike, gt: ArrayLike) -> float:
    """The weighted F-measure of a map against its ground truth.

    It is F1 without a threshold, in which a missed pixel is partly excused by right neighbours, and a false one costs
    up to twice as much far from the object [1]_.

    Parameters
    ----------
    pred : array_like, shape (H, W)
        The predicted map: floats in [0, 1], uint8 or uint16 at full scale, or booleans. It is not stretched.
    gt : array_like, shape (H, W)
        The ground truth: booleans, or 0 and one positive value.

    Returns
    -------
    float
        From 0 to 1; higher is better. An empty ground truth gives 0.

    See Also
    --------
    weighted_f_evidence : The weighted counts and each pixel's error.

    Notes
    -----
    It follows the authors' code: β = 1, and a 7×7 Gaussian with σ = 5. That blur is zero-padded, so an empty
    prediction earns some credit where the object touches the image border. Of two equally near foreground pixels, the
    one in the lower column is taken, then the one in the lower row, as in SciPy.

    References
    ----------
    .. [1] R. Margolin, L. Zelnik-Manor and A. Tal, "How to Evaluate Foreground Maps?", CVPR 2014.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer.metrics import weighted_f
    >>> gt = np.zeros((40, 40), bool)
    >>> gt[10:30, 10:30] = True
    >>> pred = np.roll(gt, 4, axis=1) * 0.8  # Four pixels too far right, and not quite sure.
    >>> round(weighted_f(pred, gt), 3)
    0.716
    """
    return weighted_score(MapPair.of(pred, gt))


def weighted_f_evidence(pred: ArrayLike, gt: ArrayLike) -> WeightedEvidence:
    """The weighted F-measure with its weighted counts and error map.

    Parameters
    ----------
    pred : array_like, shape (H, W)
        The predicted map: floats in [0, 1], uint8 or uint16 at full scale, or booleans. It is not stretched.
    gt : array_like, shape (H, W)
        The ground truth: booleans, or 0 and one positive value.

    Returns
    -------
    WeightedEvidence
        Its `score` is what `weighted_f` returns.

    References
    ----------
    R. Margolin, L. Zelnik-Manor and A. Tal, "How to Evaluate Foreground Maps?", CVPR 2014.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer.metrics import weighted_f_evidence
    >>> gt = np.zeros((40, 40), bool)
    >>> gt[10:30, 10:30] = True
    >>> pred = np.roll(gt, 4, axis=1) * 0.8  # Four pixels too far right, and not quite sure.
    >>> evidence = weighted_f_evidence(pred, gt)
    >>> round(evidence.tp, 1), round(evidence.fp, 1), round(evidence.fn, 1)
    (269.2, 82.2, 130.8)
    """
    return weighted_evidence(MapPair.of(pred, gt))


def weighted_score(pair: MapPair) -> float:
    """The weighted F-measure of a checked pair."""
    return _weighted_counts(pair, error=np.empty((0, 0), np.float32)).score


def weighted_evidence(pair: MapPair) -> WeightedEvidence:
    """The weighted F-measure of a checked pair, with its counts and each pixel's Eʷ."""
    error = np.empty(pair.levels.shape, np.float32)
    for band in pair.bands():
        error[band] = pair.values(band) * _IMPORTANCE[pair.truth.squared_distance[band]]
    return _weighted_counts(pair, error)


def _weighted_counts(pair: MapPair, error: np.ndarray) -> WeightedEvidence:
    """The foreground's Eʷ is added to `error`, unless that is empty."""
    truth = pair.truth
    levels, low = pair.levels.ravel(), pair.levels.dtype.type(pair.low)
    fp = _false_positives(levels, low, truth.squared_distance.ravel(), _IMPORTANCE) / pair.span  # FPʷ
    fn = _false_negatives(pair, error)  # FNʷ
    tp = max(truth.area - fn, 0.0)  # TPʷ
    score = 2 * tp / (2 * tp + fp + fn) if truth.area > 0 else 0.0  # Fʷ, with β = 1
    return WeightedEvidence(score, tp, fp, fn, error)


@summing_kernel
def _false_positives(levels: np.ndarray, low: float, squared_distance: np.ndarray, importance: np.ndarray) -> float:
    """Σ E·B over the background, where the error is the map itself."""
    total = 0.0
    for start in range(0, levels.size, _RUN):
        run, squared = levels[start : start + _RUN], squared_distance[start : start + _RUN]
        has_error = False
        for i in range(run.size):  # Most runs have none, which is far quicker to see than B is to look up.
            has_error |= (run[i] != low) & (squared[i] != 0)
        if has_error:
            for i in range(run.size):
                total += (np.float64(run[i]) - low) * importance[squared[i]]
    return total


def _false_negatives(pair: MapPair, error: np.ndarray) -> float:
    """Σ min(E, EA) over the foreground, one band of its bounding box at a time."""
    top, bottom, left, right = pair.truth.box
    distance, total = pair.truth.squared_distance, 0.0
    exact = np.float64 if pair.levels.dtype.kind == "f" else pair.levels.dtype.type
    tall, weighted = np.empty(right - left + 2 * _RADIUS), np.empty(right - left)
    for row in range(top, bottom, _BAND):
        # E of the band and a margin for the blur. What lies outside the image stays 0.
        padded = np.zeros((min(_BAND, bottom - row) + 2 * _RADIUS, right - left + 2 * _RADIUS), exact)
        fill_nearest_errors(padded, row - _RADIUS, left - _RADIUS, pair.levels, exact(pair.low + pair.span), distance)
        total += _dependent_errors(padded, row, left, distance, pair.span, error, tall, weighted)
    return total


@summing_kernel
def _dependent_errors(
    padded: np.ndarray,
    top: int,
    left: int,
    squared_distance: np.ndarray,
    span: float,
    error: np.ndarray,
    tall: np.ndarray,
    weighted: np.ndarray,
) -> float:
    """Σ min(E, EA) over the foreground of a band that starts at (top, left). The blur runs down, then across.

    `tall` takes a row of E, blurred downwards, and `weighted` a row of Eʷ·G.
    """
    height, width = padded.shape[0] - 2 * _RADIUS, padded.shape[1] - 2 * _RADIUS
    total = 0.0
    for row in range(height):
        start, stop = _foreground_span(squared_distance[top + row, left : left + width])
        # The seven rows of E that the blur reads, each on its own so that the loops vectorise.
        up3, up2, up1 = padded[row, start:], padded[row + 1, start:], padded[row + 2, start:]
        own, squared = padded[row + 3, start:], squared_distance[top + row, left + start :]
        down1, down2, down3 = padded[row + 4, start:], padded[row + 5, start:], padded[row + 6, start:]
        for i in range(stop - start + 2 * _RADIUS):
            tall[i] = _blur(up3[i], up2[i], up1[i], own[i], down1[i], down2[i], down3[i])
        for i in range(stop - start):
            plain = np.float64(own[i + _RADIUS])  # E
            blurred = _blur(tall[i], tall[i + 1], tall[i + 2], tall[i + 3], tall[i + 4], tall[i + 5], tall[i + 6])  # EA
            weighted[i] = smaller = min(plain, blurred) if squared[i] == 0 else 0.0  # Eʷ·G
            total += smaller
        if error.size:
            for i in range(stop - start):
                error[top + row, left + start + i] += weighted[i] / span
    return total / span


@kernel_part
def _blur(back3: float, back2: float, back1: float, own: float, on1: float, on2: float, on3: float) -> float:
    """The Gaussian mean of seven pixels in a line."""
    centre, near, mid, far = _GAUSSIAN[0], _GAUSSIAN[1], _GAUSSIAN[2], _GAUSSIAN[3]
    return centre * own + near * (back1 + on1) + mid * (back2 + on2) + far * (back3 + on3)


@kernel_part
def _foreground_span(squared: np.ndarray) -> tuple[int, int]:
    """Columns that hold all of a row's foreground. Where it is eight away, eight can be passed at once."""
    start, stop = 0, squared.size
    while start + 8 <= stop and squared[start] >= 64:
        start += 8
    while start + 8 <= stop and squared[stop - 1] >= 64:
        stop -= 8
    return start, stop
