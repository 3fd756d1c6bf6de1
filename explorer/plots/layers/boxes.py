"""Detections and true boxes, each with the colour and the words of its outcome."""

from typing import NamedTuple

import numpy as np

from explorer.metrics.boxes.matching import DetectionView
from explorer.metrics.boxes.pair import BoxPair
from explorer.plots import colours
from explorer.plots.layers.matches import UNCOUNTED

MOST_CAPTIONS = 16


class Mark(NamedTuple):
    """`row` is a detection's position, and `column` a true box's. The other is -1."""

    row: int
    column: int
    colour: str
    outcome: str

    @property
    def is_stressed(self) -> bool:
        """A matched true box is told of by its detection, and a box that is not counted matters little."""
        return self.outcome in ("missed", "") or (self.row >= 0 and self.outcome != "not counted")

    def corners(self, pair: BoxPair) -> list[float]:
        return list((pair.pred.corners[self.row] if self.row >= 0 else pair.gt.corners[self.column]).tolist())

    def name(self, pair: BoxPair) -> str:
        if self.row < 0:
            return str(pair.gt.classes[self.column])
        return f"{pair.pred.classes[self.row]} {pair.pred.scores[self.row]:.2f}"


def marks_of(pair: BoxPair, view: DetectionView) -> tuple[list[Mark], list[Mark]]:
    """The true boxes and the detections, in the order to draw them."""
    (hits, found), spare = view.pairs.T, np.flatnonzero(~pair.evidence.gt_counted)
    true = (spare, UNCOUNTED, "not counted"), (found, colours.GT, "matched"), (view.missed, colours.FN, "missed")
    shown = (view.ignored, UNCOUNTED, "not counted"), (view.false, colours.FP, "false"), (hits, colours.TP, "matched")
    return (
        [Mark(-1, at, colour, outcome) for each, colour, outcome in true for at in each.tolist()],
        [Mark(at, -1, colour, outcome) for each, colour, outcome in shown for at in each.tolist()],
    )
