"""The S-measure (Fan et al., ICCV 2017, arXiv 1708.00786)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from explorer.metrics.core.compiling import kernel
from explorer.metrics.maps.options import Conventions, Rounding, Weighting
from explorer.metrics.maps.pair import MapPair

_BLOCK_NAMES = ("top left", "top right", "bottom left", "bottom right")


@dataclass(frozen=True)
class Block:
    """One of the four blocks about the centroid.

    The score is luminance · contrast · structure. Where the map or the ground truth is flat these
    factors are NaN, and the score is 1 if both are flat and 0 if only one is.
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
    """How high and how even the map is on the foreground, or its complement on the background."""

    weight: float
    score: float
    mean: float
    sd: float


@dataclass(frozen=True)
class StructureEvidence:
    """Everything that leads to an S-measure.

    `score` is max(0, alpha · object_score + (1 - alpha) · region_score), unless the ground truth has
    `one_class`: then it is the mean of that class's term, and the blocks play no part.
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
    """Structural similarity of a map to its ground truth, from 0 to 1; higher is better.

    An empty ground truth gives 1 - mean(pred), a full one mean(pred). The authors' code weights
    blocks by area, while their paper says by foreground. See `Conventions` for the options.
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
    """The split, blocks and object terms behind `s_measure`."""
    options = Conventions(alpha=alpha, lam=lam, weighting=weighting, rounding=rounding)
    return structure_evidence(MapPair.of(pred, gt), options)


def structure_score(pair: MapPair, options: Conventions) -> float:
    return score_moments(pair.moments(pair.truth.split(options.rounding)), options)


def score_moments(moments: np.ndarray, options: Conventions) -> float:
    return _reduce(moments, options)[0]


def structure_evidence(pair: MapPair, options: Conventions) -> StructureEvidence:
    rows, columns = split = pair.truth.split(options.rounding)
    height, width = pair.levels.shape
    score, object_score, region_score, terms, blocks = _reduce(pair.moments(split), options)
    row_ranges, column_ranges = (range(rows), range(rows, height)), (range(columns), range(columns, width))
    return StructureEvidence(
        score=score,
        alpha=options.alpha,
        object_score=object_score,
        region_score=region_score,
        centroid=pair.truth.centroid,
        split=split,
        blocks=tuple(
            Block(
                _BLOCK_NAMES[index],
                row_ranges[index // 2],
                column_ranges[index % 2],
                *row[:7],
                *(bool(flat) for flat in row[7:]),  # type: ignore[call-arg]
            )
            for index, row in enumerate(blocks.tolist())
        ),
        foreground=ObjectTerm(*terms[1].tolist()),
        background=ObjectTerm(*terms[0].tolist()),
        one_class=pair.truth.area in (0, pair.levels.size),
    )


def _reduce(moments: np.ndarray, options: Conventions) -> tuple[float, float, float, np.ndarray, np.ndarray]:
    return _structure(moments, float(options.alpha), float(options.lam), options.weighting == "foreground")


@kernel
def _structure(
    moments: np.ndarray, alpha: float, lam: float, by_foreground: bool
) -> tuple[float, float, float, np.ndarray, np.ndarray]:
    """S, its two halves, and rows in the field order of ObjectTerm and Block."""
    pixels = area = object_score = region_score = 0.0
    for block in range(4):
        pixels += moments[block, 0, 0] + moments[block, 1, 0]
        area += moments[block, 1, 0]
    terms, blocks = np.zeros((2, 4)), np.zeros((4, 9))
    for label in range(2):
        _object_term(moments, label, pixels, lam, terms[label])
        object_score += terms[label, 0] * terms[label, 1]
    for block in range(4):
        off, on = moments[block, 0, 0], moments[block, 1, 0]
        blocks[block, 0] = on / area if by_foreground and area else (off + on) / pixels
        _block_score(moments[block], blocks[block])
        region_score += blocks[block, 0] * blocks[block, 1]
    if area * (pixels - area) == 0:
        score = terms[int(area > 0), 2]
    else:
        score = max(0.0, alpha * object_score + (1 - alpha) * region_score)
    return score, object_score, region_score, terms, blocks


@kernel
def _object_term(moments: np.ndarray, label: int, pixels: float, lam: float, out: np.ndarray) -> None:
    count = total = squares = 0.0
    for block in range(4):
        count += moments[block, label, 0]
        total += moments[block, label, 0] * moments[block, label, 1]
    if count == 0:
        return
    mean = total / count
    for block in range(4):
        squares += moments[block, label, 2] + moments[block, label, 0] * (moments[block, label, 1] - mean) ** 2
    sd = math.sqrt(squares / (count - 1)) if count > 1 else 0.0
    level = mean if label else 1 - mean
    out[0], out[1], out[2], out[3] = count / pixels, 2 * level / (level * level + 1 + 2 * lam * sd), level, sd


@kernel
def _block_score(classes: np.ndarray, out: np.ndarray) -> None:
    off, on = classes[0, 0], classes[1, 0]
    out[2] = out[3] = out[4] = np.nan
    if off + on == 0:
        return
    x, y = (off * classes[0, 1] + on * classes[1, 1]) / (off + on), on / (off + on)
    # Sums of squares: the n - 1 that would make them variances cancels.
    gap, squares_y = classes[1, 1] - classes[0, 1], off * on / (off + on)
    squares_x = classes[0, 2] + classes[1, 2] + squares_y * gap * gap
    out[5], out[6], out[7], out[8] = x, y, squares_x == 0, squares_y == 0
    if squares_x == 0 or squares_y == 0:
        out[1] = squares_x == squares_y
        return
    spread = math.sqrt(squares_x) * math.sqrt(squares_y)
    out[2] = 2 * x * y / (x * x + y * y)
    out[3] = 2 * spread / (squares_x + squares_y)
    out[4] = squares_y * gap / spread
    out[1] = out[2] * out[3] * out[4]
