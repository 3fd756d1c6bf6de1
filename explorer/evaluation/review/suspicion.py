"""How suspect one image's ground truth is, judged from its methods' predictions alone.

Two things count against a GT. Independent methods agree with each other, and none with it, not even along part of
its outline: a method that merely finds too much or too little still follows the true outline somewhere. Or undoing
a simple fault, such as a mirroring, makes it match.

The maps hold labels, are 2-D or 3-D, and have 0 for the background. A mask has the one label 1.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

NO_SIGN = "no clear sign"
_REDUCED_PIXELS = {2: 128**2, 3: 64**3}
_SHORTEST_SIDE = 16
_NAMING_GAIN = 0.15
"""By how much undoing a fault must improve the match before the fault is named. Chance alone seldom gives that."""
_NAMING_DISAGREEMENT = 0.05


class Suspicion(NamedTuple):
    """`value` runs from 0 to 1. `agreement` is the mean IoU of pairs of methods, and `fit` the best IoU with the GT."""

    value: float
    reason: str
    agreement: float
    fit: float


def suspicion_of(preds: Sequence[np.ndarray], gt: np.ndarray) -> Suspicion:
    agreement = float(np.mean([_iou(*two) for two in combinations(preds, 2)])) if preds[1:] else math.nan
    fit = max(_iou(pred, gt) for pred in preds)
    if not gt.any():
        # Some sets have empty GTs on purpose, so one method alone cannot settle it.
        value = (1 - fit) * (agreement if preds[1:] else 0.5)
        return Suspicion(value, "empty" if value > 0 else NO_SIGN, agreement, fit)

    steps = _steps(gt.shape)
    small_gt, *small = (each[tuple(slice(None, None, step) for step in steps)] for each in (gt, *preds))
    outlines = [_outline(pred) for pred in small]

    def match(truth: np.ndarray) -> float:
        shares = _shares_on_outline(outlines, truth)
        return max(_iou(pred, truth) * share for pred, share in zip(small, shares, strict=True))

    reason, repaired = max(
        ((fault, match(undone)) for fault, undone in _undone(small, small_gt, steps)), key=lambda each: each[1]
    )
    gain = max(repaired - match(small_gt), 0.0)
    off_outline = 1 - max(_shares_on_outline(outlines, small_gt))
    disagreement = agreement * (1 - fit) * off_outline**2 if preds[1:] else 0.0
    if gain < _NAMING_GAIN:
        reason = "no method follows its outline" if disagreement >= _NAMING_DISAGREEMENT else NO_SIGN
        reason = "the methods agree with each other, not with it" if reason != NO_SIGN and agreement > fit else reason
    return Suspicion(either(disagreement, gain), reason, agreement, fit)


def either(first: float, second: float) -> float:
    """Two grounds for suspicion together, as two independent chances combine."""
    return 1 - (1 - first) * (1 - second)


def _steps(shape: tuple[int, ...]) -> list[int]:
    """How far to step along each axis to reduce a map. A volume of few slices keeps them all."""
    step = max(1, round((math.prod(shape) / _REDUCED_PIXELS[len(shape)]) ** (1 / len(shape))))
    return [min(step, max(1, side // _SHORTEST_SIDE)) for side in shape]


def _iou(first: np.ndarray, second: np.ndarray) -> float:
    """A pixel is shared only if it has the same label in both. Two empty maps agree."""
    union = np.count_nonzero(np.logical_or(first, second))
    return np.count_nonzero(np.logical_and(first == second, first)) / union if union else 1.0


def _outline(labels: np.ndarray) -> np.ndarray:
    outline = np.zeros(labels.shape, bool)
    for axis in range(labels.ndim):
        along = np.moveaxis(labels, axis, 0)
        np.moveaxis(outline, axis, 0)[1:] |= along[1:] != along[:-1]
    return outline


def _shares_on_outline(outlines: Sequence[np.ndarray], gt: np.ndarray) -> list[float]:
    """The share of each outline that lies within one reduced pixel of the GT's."""
    near = ndimage.maximum_filter(_outline(gt), 3)
    return [float(near[outline].mean()) if outline.any() else 0.0 for outline in outlines]


def _undone(preds: Sequence[np.ndarray], gt: np.ndarray, steps: Sequence[int]) -> Iterator[tuple[str, np.ndarray]]:
    """Each fault that is cheap to test, and the GT without it."""
    yield "inverted", np.where(gt == 0, gt.max(), 0)
    ways = ["top to bottom", "left to right"] if gt.ndim == 2 else [f"along axis {axis}" for axis in range(gt.ndim)]
    for axis, way in enumerate(ways):
        yield f"mirrored {way}", np.flip(gt, axis)
    for axes in combinations(range(gt.ndim), 2):
        yield "turned by 180°", np.flip(gt, axes)
        swapped = _resized(gt.swapaxes(*axes), gt.shape)
        yield "turned by 90° and mirrored", swapped
        yield from (("turned by 90°", np.flip(swapped, axis)) for axis in axes)
    offset = _best_offset(preds, gt)
    distance = math.hypot(*np.multiply(offset, steps))
    yield f"shifted by about {distance:.0f} {'px' if gt.ndim == 2 else 'voxels'}", ndimage.shift(gt, offset, order=0)


def _resized(labels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    nearest = [(2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(labels.shape, shape, strict=True)]
    return labels[np.ix_(*nearest)]


def _best_offset(preds: Sequence[np.ndarray], gt: np.ndarray) -> list[int]:
    """The shift that puts the GT's foreground where most methods have theirs, by cross-correlation."""
    votes = np.sum([pred != 0 for pred in preds], axis=0, dtype=np.float32)
    size = [fft.next_fast_len(side + side // 2, real=True) for side in gt.shape]
    overlaps = fft.irfftn(fft.rfftn(votes, size) * fft.rfftn((gt != 0).astype(np.float32), size).conj(), size)
    peak = np.unravel_index(overlaps.argmax(), size)
    return [int((at + side // 2) % side - side // 2) for at, side in zip(peak, size, strict=True)]
