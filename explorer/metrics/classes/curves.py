"""The curves of a classifier: ROC, precision against recall, and the reliability diagram."""

import numpy as np

from explorer.metrics.classes.calibration import Reliability, reliability
from explorer.metrics.classes.predictions import Predictions
from explorer.metrics.classes.steps import parts
from explorer.metrics.counts import ratio

_MOST_THRESHOLDS = 256


def top_label_bins(rows: np.ndarray, bins: int) -> Reliability:
    true, predicted, scores = parts(rows)
    return reliability(Predictions(tuple(range(scores.shape[1])), true, predicted, scores), bins=bins)


def class_curves(rows: np.ndarray, bins: int) -> dict[str, np.ndarray]:
    """Rates at each threshold, and then a row for each reliability bin, under its upper bound.

    The rates are the second of two classes', or else the mean over the classes in the truth.
    """
    true, _, scores = parts(rows)
    classes = [1] if scores.shape[1] == 2 else np.unique(true).tolist()
    cuts = np.unique(scores[:, classes])
    if len(cuts) > _MOST_THRESHOLDS:
        cuts = np.unique(np.quantile(cuts, np.linspace(0, 1, _MOST_THRESHOLDS), method="nearest"))
    cuts = np.append(cuts, np.nextafter(cuts[-1], 2))
    sides = [[np.sort(scores[(true == k) == own, k]) for k in classes] for own in (True, False)]
    tp, fp = (np.array([len(each) - each.searchsorted(cuts) for each in side]) for side in sides)
    rates = {
        "recall": ratio(tp, tp[:, :1], np.nan),
        "precision": ratio(tp, tp + fp, 1.0),
        "fpr": ratio(fp, fp[:, :1], np.nan),
    }
    found = top_label_bins(rows, bins)
    return {
        "threshold": np.append(cuts, found.edges[1:]),
        **{name: np.append(values.mean(axis=0), np.full(bins, np.nan)) for name, values in rates.items()},
        "confidence": np.append(np.full(len(cuts), np.nan), found.confidence),
        "observed": np.append(np.full(len(cuts), np.nan), found.frequency),
    }
