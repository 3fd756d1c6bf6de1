"""The S-measure: how well a map keeps the structure of its ground truth (Fan et al., ICCV 2017).

In the paper's symbols, x is the map, y the ground truth and μ its share of foreground::

    ssim = 2·x̄·ȳ / (x̄² + ȳ²)  ·  2·σx·σy / (σx² + σy²)  ·  σxy / (σx·σy)      _region_term
    S_r  = Σ w_k · ssim(k), over the four blocks k about the centroid          _structure
    O    = 2·x̄ / (x̄² + 1 + 2·λ·σx), of x on the foreground, 1 − x off it       _object_term
    S_o  = μ·O_FG + (1 − μ)·O_BG                                               _structure
    S    = α·S_o + (1 − α)·S_r                                                 _structure

No formula looks at a pixel. Each needs only the count, mean and squared deviations of the map in each block's
foreground and background, which `scans` gathers in one pass. So S does not change when pixels are shuffled within
one of those eight groups.

Where the paper and the authors' code differ, the defaults follow the code, which made the published scores.
"""

from dataclasses import dataclass
from itertools import product
from math import nan, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from explorer.metrics.core.compiling import kernel, kernel_part
from explorer.metrics.maps.options import Conventions, Rounding, Weighting
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.maps.scans import BACKGROUND, COUNT, FOREGROUND, MEAN, SQUARES

_BLOCK_NAMES = ("top left", "top right", "bottom left", "bottom right")
# A block whose mean is below this looks empty to the eye.
_FAINT = 0.02


@dataclass(frozen=True)
class Block:
    """One of the S-measure's four blocks about the centroid.

    Attributes
    ----------
    name : str
        "top left", "top right", "bottom left" or "bottom right".
    rows, columns : range
        The pixels that it covers.
    weight : float
        w_k, its share of the region term.
    score : float
        ssim(k) = luminance · contrast · structure. It is 1 if the map and the ground truth are both flat here, and 0
        if only one is.
    luminance, contrast, structure : float
        How alike the two means are, how alike the two standard deviations, and the correlation. NaN if either is flat.
    pred_mean, gt_mean : float
        x̄ and ȳ.
    pred_flat, gt_flat : bool
        Whether the map, and the ground truth, has one value throughout the block.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer.metrics import s_measure_evidence
    >>> gt = np.zeros((40, 40), bool)
    >>> gt[10:30, 10:30] = True
    >>> pred = np.roll(gt, 4, axis=1) * 0.8  # Four pixels too far right, and not quite sure.
    >>> block = s_measure_evidence(pred, gt).blocks[0]
    >>> block.name, block.rows, round(block.structure, 3)
    ('top left', range(0, 21), 0.748)
    """

    name: str
    rows: range
    columns: range
    weight: float
    score: float
    luminance: float
    contrast: float
    structure: float
    pred_mean: float
    gt_mean: float
    pred_flat: bool
    gt_flat: bool


@dataclass(frozen=True)
class ObjectTerm:
    """How high and how even the map is on the foreground, or 1 − map on the background.

    Attributes
    ----------
    weight : float
        The class's share of the pixels: μ or 1 − μ. A class with no pixels has 0 in every field.
    score : float
        O_FG or O_BG = 2·mean / (mean² + 1 + 2·λ·sd).
    mean, sd : float
        The mean and the sample standard deviation of those values.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer.metrics import s_measure_evidence
    >>> gt = np.zeros((40, 40), bool)
    >>> gt[10:30, 10:30] = True
    >>> pred = np.roll(gt, 4, axis=1) * 0.8  # Four pixels too far right, and not quite sure.
    >>> term = s_measure_evidence(pred, gt).foreground
    >>> term.weight, round(term.mean, 3), round(term.score, 3)
    (0.25, 0.64, 0.74)
    """

    weight: float
    score: float
    mean: float
    sd: float


@dataclass(frozen=True)
class StructureEvidence:
    """Everything that leads to an S-measure, as `s_measure_evidence` returns it.

    Attributes
    ----------
    score : float
        S = max(0, alpha · object_score + (1 − alpha) · region_score), unless `one_class`.
    alpha : float
        α, the weight of the object term.
    object_score, region_score : float
        S_o, the weighted sum of the two object terms, and S_r, that of the four blocks.
    centroid : tuple of float
        The mean (row, column) of the foreground, from zero.
    split : tuple of int
        How many rows the top blocks hold, and how many columns the left blocks.
    blocks : tuple of Block
        The four blocks, in reading order.
    foreground, background : ObjectTerm
        The two object terms.
    one_class : bool
        Whether the ground truth is empty or full. Then `score` is the `mean` of that class's term.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer.metrics import s_measure_evidence
    >>> gt = np.zeros((40, 40), bool)
    >>> gt[10:30, 10:30] = True
    >>> pred = np.roll(gt, 4, axis=1) * 0.8  # Four pixels too far right, and not quite sure.
    >>> evidence = s_measure_evidence(pred, gt)
    >>> evidence.centroid, evidence.split
    ((19.5, 19.5), (21, 21))
    """

    score: float
    alpha: float
    object_score: float
    region_score: float
    centroid: tuple[float, float]
    split: tuple[int, int]
    blocks: tuple[Block, ...]
    foreground: ObjectTerm
    background: ObjectTerm
    one_class: bool


def s_measure(
    pred: ArrayLike,
    gt: ArrayLike,
    *,
    alpha: float = 0.5,
    lam: float = 0.5,
    weighting: Weighting = "area",
    rounding: Rounding = "half-up",
) -> float:
    """The structure measure (S-measure) of a map against its ground truth.

    It blends an object term, which asks for a map that is high and even on the foreground and low and even off it,
    with a region term, which is the SSIM of four blocks about the ground truth's centroid [1]_.

    Parameters
    ----------
    pred : array_like, shape (H, W)
        The predicted map: floats in [0, 1], uint8 or uint16 at full scale, or booleans. It is not stretched.
    gt : array_like, shape (H, W)
        The ground truth: booleans, or 0 and one positive value.
    alpha : float, default 0.5
        α, the weight of the object term, from 0 to 1. The region term gets 1 − α.
    lam : float, default 0.5
        λ, the object term's penalty on a map that is uneven within a class.
    weighting : {"area", "foreground"}, default "area"
        Whether a block counts by its area, as in the authors' code, or by its share of the foreground, as in the paper.
    rounding : {"half-up", "half-even"}, default "half-up"
        How a centroid halfway between two pixels rounds: as in MATLAB, or as in PySODMetrics.

    Returns
    -------
    float
        From 0 to 1; higher is better. An empty ground truth gives 1 − mean(pred), a full one mean(pred).

    See Also
    --------
    s_measure_evidence : The terms behind the score.

    Notes
    -----
    The defaults follow the authors' code. That code first stretches each map to [0, 1], as `explorer.score` does.

    A block without foreground scores 1 if the map is flat there and 0 otherwise, so one faint pixel can cost the
    block's whole weight. Flatness is decided exactly here, where PySODMetrics 1.6.2 tests a rounded variance. A
    centroid on the last row or column leaves blocks with no pixels: they have weight 0, where the authors' code
    gives NaN.

    References
    ----------
    .. [1] D.-P. Fan, M.-M. Cheng, Y. Liu, T. Li and A. Borji, "Structure-measure: A New Way to Evaluate Foreground
       Maps", ICCV 2017. https://arxiv.org/abs/1708.00786

    Examples
    --------
    >>> import numpy as np
    >>> from explorer.metrics import s_measure
    >>> gt = np.zeros((40, 40), bool)
    >>> gt[10:30, 10:30] = True
    >>> pred = np.roll(gt, 4, axis=1) * 0.8  # Four pixels too far right, and not quite sure.
    >>> round(s_measure(pred, gt), 3)
    0.76
    >>> round(s_measure(gt, gt), 3)
    1.0
    """
    options = Conventions(alpha=alpha, lam=lam, weighting=weighting, rounding=rounding)
    return structure_score(MapPair.of(pred, gt), options)


def s_measure_evidence(
    pred: ArrayLike,
    gt: ArrayLike,
    *,
    alpha: float = 0.5,
    lam: float = 0.5,
    weighting: Weighting = "area",
    rounding: Rounding = "half-up",
) -> StructureEvidence:
    """The S-measure with every term that leads to it.

    Parameters
    ----------
    pred : array_like, shape (H, W)
        The predicted map: floats in [0, 1], uint8 or uint16 at full scale, or booleans. It is not stretched.
    gt : array_like, shape (H, W)
        The ground truth: booleans, or 0 and one positive value.
    alpha : float, default 0.5
        α, the weight of the object term, from 0 to 1. The region term gets 1 − α.
    lam : float, default 0.5
        λ, the object term's penalty on a map that is uneven within a class.
    weighting : {"area", "foreground"}, default "area"
        Whether a block counts by its area, as in the authors' code, or by its share of the foreground, as in the paper.
    rounding : {"half-up", "half-even"}, default "half-up"
        How a centroid halfway between two pixels rounds: as in MATLAB, or as in PySODMetrics.

    Returns
    -------
    StructureEvidence
        The centroid, the four blocks and the two object terms. Its `score` is what `s_measure` returns.

    References
    ----------
    D.-P. Fan, M.-M. Cheng, Y. Liu, T. Li and A. Borji, "Structure-measure: A New Way to Evaluate Foreground
    Maps", ICCV 2017. https://arxiv.org/abs/1708.00786

    Examples
    --------
    >>> import numpy as np
    >>> from explorer.metrics import s_measure_evidence
    >>> gt = np.zeros((40, 40), bool)
    >>> gt[10:30, 10:30] = True
    >>> pred = np.roll(gt, 4, axis=1) * 0.8  # Four pixels too far right, and not quite sure.
    >>> evidence = s_measure_evidence(pred, gt)
    >>> round(evidence.object_score, 3), round(evidence.region_score, 3)
    (0.863, 0.657)
    >>> [round(block.score, 2) for block in evidence.blocks]
    [0.56, 0.76, 0.57, 0.76]
    """
    options = Conventions(alpha=alpha, lam=lam, weighting=weighting, rounding=rounding)
    return structure_evidence(MapPair.of(pred, gt), options)


def structure_score(pair: MapPair, options: Conventions) -> float:
    """The S-measure of a checked pair."""
    score, _, _ = _structure(pair.moments(pair.truth.split(options.rounding)), *_parameters(options))
    return score


def structure_scores(stack: np.ndarray, options: Conventions) -> np.ndarray:
    """The S-measure of each table of moments in a stack."""
    return _structure_of_each(stack, *_parameters(options))


def structure_evidence(pair: MapPair, options: Conventions) -> StructureEvidence:
    """The S-measure of a checked pair, with every term that leads to it."""
    (height, width), pixels, area = pair.levels.shape, pair.levels.size, pair.truth.area
    rows, columns = split = pair.truth.split(options.rounding)
    moments, (alpha, lam, by_foreground) = pair.moments(split), _parameters(options)
    extents = product((range(rows), range(rows, height)), (range(columns), range(columns, width)))
    blocks = tuple(
        Block(_BLOCK_NAMES[block], *extent, **_region_term(moments, block, pixels, area, by_foreground)._asdict())
        for block, extent in enumerate(extents)
    )
    score, object_score, region_score = _structure(moments, alpha, lam, by_foreground)
    on, off = (ObjectTerm(*_object_term(moments, label, pixels, lam)) for label in (FOREGROUND, BACKGROUND))
    centroid, one_class = pair.truth.centroid, area in (0, pixels)
    return StructureEvidence(score, alpha, object_score, region_score, centroid, split, blocks, on, off, one_class)


def cliff_blocks(evidence: StructureEvidence, *, flat: bool) -> list[Block]:
    """Blocks without foreground in which the map is `flat` and scores 1, or else looks empty and yet scores 0."""
    bare = [block for block in evidence.blocks if block.weight and block.gt_mean == 0 and not evidence.one_class]
    return [block for block in bare if block.pred_flat == flat and (flat or block.pred_mean < _FAINT)]


def _parameters(options: Conventions) -> tuple[float, float, bool]:
    """α, λ and whether blocks count by foreground, as the kernels take them."""
    return float(options.alpha), float(options.lam), options.weighting == "foreground"


class _Moments(NamedTuple):
    """The map's values in one group of pixels. `squares` is the sum of their squared deviations from `mean`."""

    size: float
    mean: float
    squares: float


class _Object(NamedTuple):
    """An `ObjectTerm` that a kernel can return."""

    weight: float
    score: float
    mean: float
    sd: float


class _Region(NamedTuple):
    """The numbers of a `Block`, which a kernel can return."""

    weight: float
    score: float
    pred_mean: float
    gt_mean: float
    pred_flat: bool
    gt_flat: bool
    luminance: float
    contrast: float
    structure: float


@kernel
def _structure(moments: np.ndarray, alpha: float, lam: float, by_foreground: bool) -> tuple[float, float, float]:
    """S, S_o and S_r."""
    area = int(_pooled(moments, FOREGROUND).size)
    pixels = int(_pooled(moments, BACKGROUND).size) + area

    # A kernel is compiled anew for each bare constant.
    foreground = _object_term(moments, np.int64(FOREGROUND), pixels, lam)
    background = _object_term(moments, np.int64(BACKGROUND), pixels, lam)
    object_score = foreground.weight * foreground.score + background.weight * background.score  # S_o

    region_score = 0.0
    for block in range(4):
        region = _region_term(moments, block, pixels, area, by_foreground)
        region_score += region.weight * region.score  # S_r

    # The two one-class cases and the floor at 0 come from the authors' code.
    if area == 0:
        score = background.mean
    elif area == pixels:
        score = foreground.mean
    else:
        score = max(0.0, alpha * object_score + (1 - alpha) * region_score)  # S
    return score, object_score, region_score


@kernel
def _object_term(moments: np.ndarray, label: int, pixels: int, lam: float) -> _Object:
    """O_FG or O_BG: high where the map is sure of a class, and evenly so."""
    values = _pooled(moments, label)
    if values.size == 0:
        return _Object(weight=0.0, score=0.0, mean=0.0, sd=0.0)
    mean = values.mean if label == FOREGROUND else 1 - values.mean  # The background is judged on 1 − x.
    sd = sqrt(values.squares / (values.size - 1)) if values.size > 1 else 0.0
    score = 2 * mean / (mean**2 + 1 + 2 * lam * sd)  # O
    return _Object(values.size / pixels, score, mean, sd)


@kernel
def _region_term(moments: np.ndarray, block: int, pixels: int, area: int, by_foreground: bool) -> _Region:
    """w_k and ssim(k) of one block, which is a single window with no stabilising constants."""
    on, off = _group(moments, block, FOREGROUND), _group(moments, block, BACKGROUND)
    size = off.size + on.size
    if size == 0:  # The centroid is on the last row or column, and the block counts for nothing.
        return _Region(0.0, 0.0, 0.0, 0.0, False, False, nan, nan, nan)
    weight = on.size / area if by_foreground and area > 0 else size / pixels  # w_k

    pred_mean = (off.size * off.mean + on.size * on.mean) / size  # x̄
    gt_mean = on.size / size  # ȳ
    # σy², σxy and σx² of a y that is 0 or 1. Each lacks its division by size − 1, which cancels in every ratio below.
    gt_variance = off.size * on.size / size
    covariance = gt_variance * (on.mean - off.mean)
    pred_variance = off.squares + on.squares + covariance * (on.mean - off.mean)

    pred_flat, gt_flat = pred_variance == 0, gt_variance == 0
    if pred_flat or gt_flat:  # ssim is 0/0 here, and the authors' code settles it so.
        ssim = 1.0 if pred_flat and gt_flat else 0.0
        return _Region(weight, ssim, pred_mean, gt_mean, pred_flat, gt_flat, nan, nan, nan)

    pred_sd, gt_sd = sqrt(pred_variance), sqrt(gt_variance)
    luminance = 2 * pred_mean * gt_mean / (pred_mean**2 + gt_mean**2)
    contrast = 2 * pred_sd * gt_sd / (pred_variance + gt_variance)
    structure = covariance / (pred_sd * gt_sd)
    ssim = luminance * contrast * structure  # Fan et al., eq. 3
    return _Region(weight, ssim, pred_mean, gt_mean, pred_flat, gt_flat, luminance, contrast, structure)


@kernel_part
def _group(moments: np.ndarray, block: int, label: int) -> _Moments:
    """One class of one block."""
    return _Moments(moments[block, label, COUNT], moments[block, label, MEAN], moments[block, label, SQUARES])


@kernel_part
def _pooled(moments: np.ndarray, label: int) -> _Moments:
    """One class of the whole image. Its squares are those within the blocks plus those between them."""
    groups = _group(moments, 0, label), _group(moments, 1, label), _group(moments, 2, label), _group(moments, 3, label)
    size = total = squares = 0.0
    for group in groups:
        size += group.size
        total += group.size * group.mean
    mean = total / max(size, 1.0)
    for group in groups:
        squares += group.squares + group.size * (group.mean - mean) ** 2
    return _Moments(size, mean, squares)


@kernel
def _structure_of_each(stack: np.ndarray, alpha: float, lam: float, by_foreground: bool) -> np.ndarray:
    """The loop is compiled because a call from Python costs more than a score does."""
    scores = np.empty(len(stack))
    for index, moments in enumerate(stack):
        scores[index], _, _ = _structure(moments, alpha, lam, by_foreground)
    return scores
