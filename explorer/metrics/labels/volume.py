"""The size of a predicted structure against the true one's."""

import numpy as np

from explorer.metrics.counts import Counts, ratio


def volume_error(counts: Counts) -> np.ndarray:
    """The difference in size over the true size, from 0 up; NaN for an empty ground truth. Spacing cancels."""
    return ratio(np.abs(counts.fp - counts.fn), counts.tp + counts.fn, np.nan)
