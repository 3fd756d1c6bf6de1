"""How far two orders, two scores or two outputs agree."""

import numpy as np

# Scores this close differ by rounding alone, as a mean of equal scores may from each of them.
_SAME = 1e-12


def same_score(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.isclose(first, second, rtol=_SAME, atol=0)


def mid_ranks(merit: np.ndarray) -> np.ndarray:
    """Ranks along the last axis: 1 is the highest, ties share their mean rank, and one NaN voids the row."""
    own, other = merit[..., :, None], merit[..., None, :]
    tied = same_score(own, other) | same_score(other, own)
    ranks = ((other > own) & ~tied).sum(axis=-1) + (tied.sum(axis=-1) + 1) / 2
    return np.where(np.isnan(merit).any(axis=-1, keepdims=True), np.nan, ranks)


def rank_distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """1 - Spearman's ρ along the last axis, from 0 to 2; NaN if either order is undefined or all tied."""
    a, b = (mid_ranks(merit) - (merit.shape[-1] + 1) / 2 for merit in (first, second))
    with np.errstate(invalid="ignore"):
        return 1 - (a * b).sum(axis=-1) / np.sqrt((a * a).sum(axis=-1) * (b * b).sum(axis=-1))


def overlap(output: np.ndarray, reference: np.ndarray) -> float:
    """IoU, as Σ min / Σ max so that grey outputs count too; NaN if the reference is empty."""
    if not reference.any():
        return np.nan
    return float(np.minimum(output, reference).sum() / np.maximum(output, reference).sum())
