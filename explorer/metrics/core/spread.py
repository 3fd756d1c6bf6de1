"""How well a data set tells methods apart (nnU-Net Revisited, arXiv 2404.09556)."""

import numpy as np

_ROUNDING = 1e-15


def suitability_terms(scores: np.ndarray, ddof: int = 1) -> tuple[float, float, float]:
    """From a methods × folds table: the SD of the methods' means, the mean SD within a method, and their ratio.

    The paper leaves the degrees of freedom open. The ratio is NaN if no method varies over the folds.
    """
    between, within = scores.mean(axis=1).std(ddof=ddof), scores.std(axis=1, ddof=ddof).mean()
    return float(between), float(within), float(between / within) if within > _ROUNDING else np.nan
