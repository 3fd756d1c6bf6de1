"""Matched masks as translucent layers. Partners share a hue; what has no partner is orange or blue."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from explorer.plots import colours
from explorer.plots.overlay import painted

HUES = ("#2fbf8f", "#a78bfa", "#f291c0", "#b5d95a", "#7fe3d8", "#d066d6", "#6f9e57")
UNCOUNTED = "#8b93a3"
_FILL = 0.55


class Layers(NamedTuple):
    """RGBA images of one size."""

    truth: np.ndarray
    pred: np.ndarray
    outcome: np.ndarray


def hues(numbers: np.ndarray) -> np.ndarray:
    return np.array(HUES, object)[numbers % len(HUES)]


def outlined(labels: np.ndarray, tints: Sequence[str] | np.ndarray) -> np.ndarray:
    """Object i + 1 in tint i, with a solid rim that sets touching objects apart."""
    layer, rim = painted(labels, [colours.CLEAR, *tints], _FILL), np.zeros(labels.shape, bool)
    for own, marks in ((labels, rim), (labels.T, rim.T)):
        differs = own[1:] != own[:-1]
        marks[1:] |= differs
        marks[:-1] |= differs
    layer[rim & (labels > 0), 3] = 255
    return layer
