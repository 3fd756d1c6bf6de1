"""Which mean curves are drawn, and the part of each axis that they use."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.metrics.maps.ranking import iso_f


class Curve(NamedTuple):
    title: str
    x: str
    y: str
    x_label: str
    y_label: str
    fitted: bool = True
    guide: str = ""

    def limits(self, table: pd.DataFrame) -> tuple[tuple[float, float], tuple[float, float]]:
        """Ranges that fit the curves' bodies. Their ends plunge to 0 or 1 and would flatten the rest."""
        if not self.fitted:
            return (0.0, 8.0 if self.x == "false_per_image" else 1.0), (0.0, 1.02)
        body = table[table["threshold"].between(0.004, 0.996)] if len(table["threshold"].unique()) > 4 else table
        x = (0.0, 1.0) if self.x == "threshold" else _padded(body[self.x].min(), table[self.x].max())
        # A curve may peak at its very end, but precision is 1 by rule where nothing is left to predict.
        top = (table[table[self.x] > 0] if self.x == "recall" else table)[self.y].max()
        return x, _padded(body.groupby("method")[self.y].quantile(0.01).min(), top)

    def guides(self) -> list[tuple[np.ndarray, np.ndarray, str]]:
        """Faint lines to read the curves against, with their labels."""
        if self.guide == "diagonal":
            return [(np.array([0, 1]), np.array([0, 1]), "")]
        levels = np.arange(1, 10) / 10 if self.guide == "iso-F" else ()
        return [(*iso_f(level), f"F {level:g}") for level in levels]


def _padded(low: float, high: float) -> tuple[float, float]:
    if not np.isfinite([low, high]).all():
        return 0.0, 1.0
    margin = max(0.06 * (high - low), 0.005)
    return max(low - margin, -0.01), min(high + margin, max(high, 1.0) + 0.005)


_OF_MAPS = (
    Curve("Precision and recall", "recall", "precision", "Recall", "Precision"),
    Curve("F-measure", "threshold", "f", "Threshold", "F-measure"),
    Curve("E-measure", "threshold", "e", "Threshold", "E-measure"),
)
_OTHERS = (
    Curve("Precision and recall", "recall", "precision", "Recall", "Precision", False, "iso-F"),
    Curve("F-measure", "threshold", "f", "Threshold", "F-measure", False),
    Curve("FROC", "false_per_image", "recall", "False detections per image", "Recall", False),
    Curve("ROC", "fpr", "recall", "False-positive rate", "Recall", False, "diagonal"),
    Curve("Reliability", "confidence", "observed", "Confidence", "Share right", False, "diagonal"),
)


def curves_in(table: pd.DataFrame) -> list[Curve]:
    return [curve for curve in (_OF_MAPS if "e" in table else _OTHERS) if curve.x in table and curve.y in table]


def points_of(table: pd.DataFrame, curve: Curve) -> pd.DataFrame:
    """The rows that a curve has. A table may hold curves of different lengths."""
    return table.dropna(subset=[curve.x, curve.y])
