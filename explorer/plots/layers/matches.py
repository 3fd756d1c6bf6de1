"""Matched masks as translucent layers. Partners share a hue; what has no partner is orange or blue."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from explorer.plots import colours
from explorer.plots.pictures.thumbnails import Pictures

HUES = ("#2fbf8f", "#a78bfa", "#f291c0", "#b5d95a", "#7fe3d8", "#d066d6", "#6f9e57")
CLEAR, UNCOUNTED = "#00000000", "#8b93a3"
_FILL = 0.55


class Layers(NamedTuple):
    """RGBA images of one size."""

    truth: np.ndarray
    pred: np.ndarray
    outcome: np.ndarray


def hues(numbers: np.ndarray) -> np.ndarray:
    return np.array(HUES, object)[numbers % len(HUES)]


def painted(codes: np.ndarray, palette: Sequence[str], opacity: float) -> np.ndarray:
    used, places = np.unique(np.array(palette), return_inverse=True)
    table = np.array([colours.channels(each) * [1, 1, 1, opacity] for each in used], np.uint8)
    return table[places][codes]


def outlined(labels: np.ndarray, tints: Sequence[str] | np.ndarray) -> np.ndarray:
    """Object i + 1 in tint i, with a solid rim that sets touching objects apart."""
    layer, rim = painted(labels, [CLEAR, *tints], _FILL), np.zeros(labels.shape, bool)
    for own, marks in ((labels, rim), (labels.T, rim.T)):
        differs = own[1:] != own[:-1]
        marks[1:] |= differs
        marks[:-1] |= differs
    layer[rim & (labels > 0), 3] = 255
    return layer


def as_pictures(layers: Layers, photo: np.ndarray | None) -> Pictures:
    dark = colours.channels(colours.TN)[:3]

    def over(layer: np.ndarray, below: np.ndarray) -> np.ndarray:
        return (below + layer[..., 3:] / np.float32(255) * (layer[..., :3] - below.astype(np.float32))).astype(np.uint8)

    outcome = over(layers.outcome, dark if photo is None else photo // 2)
    return Pictures(photo, over(layers.truth, dark), over(layers.pred, dark), outcome)
