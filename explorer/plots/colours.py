"""One meaning per colour everywhere: orange is the prediction, blue the ground truth.

The hues come from Okabe and Ito's colour-blind-safe set. Image panels are dark in both themes, and
charts use greys that read on both.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np

from explorer.data.masks.label_text import label_text

PRED, GT = "#f5a020", "#56b4e9"
TP, FP, FN, TN, IGNORED = "#eef1f5", PRED, "#2f8fe0", "#10131a", "#4a4f5c"
HIGHLIGHT, CLEAR = "#f0e442", "#00000000"
AXIS, GRID = "#7b8494", "#7b849433"
KINDS = ("#2f6fe8", "#e0560b", "#cc79a7", "#9fdcff", "#f5c542", "#8b93a3")
"""In the order of `ErrorKind`."""

_SERIES = ("#1f83c9", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#8c6bd8", "#8a8f3a", "#a9745a", "#7b8494")
_DASHES = ("solid", "dashed", "dotted", "dashdot")


def series_colour(index: int) -> str:
    return _SERIES[index % len(_SERIES)]


def series_dash(index: int) -> str:
    """Once the colours run out, the line style tells series apart."""
    return _DASHES[index // len(_SERIES) % len(_DASHES)]


def channels(colour: str) -> np.ndarray:
    return np.array(list(bytes.fromhex(colour[1:].ljust(8, "f"))))


def rgb_table(colours: Iterable[str]) -> np.ndarray:
    """A row of 8-bit red, green and blue for each colour."""
    return np.array([channels(colour)[:3] for colour in colours], np.uint8)


@cache
def ramp(*stops: str, steps: int = 256) -> tuple[str, ...]:
    """Evenly spaced colours through some #rrggbb or #rrggbbaa stops."""
    table, at = np.array([channels(stop) for stop in stops]), np.linspace(0, len(stops) - 1, steps)
    mixed = np.column_stack([np.interp(at, np.arange(len(stops)), column) for column in table.T])
    return tuple("#" + bytes(row).hex() for row in np.rint(mixed).astype(np.uint8))


GREYS = ("#000000", "#ffffff")
HEAT = (TN, "#4a1a6b", "#b5367a", "#f8765c", "#fcfdbf")
SIGNED = ("#9fdcff", FN, TN, "#d07a10", "#ffd98a")
BLOCKS = ("#d55e00", "#9a9a9a", "#009e73")
"""An S-measure block's score, from 0 to 1."""
DISTANCE = ("#2fc4a0", "#f0e442", "#f5a020", "#e0306a")

_CLASSES = (
    *("#7b8494", "#e69f00", "#56b4e9", "#009e73", "#f0e442", "#cc79a7", "#d55e00", "#3b6fe0", "#9fe0b8", "#8c6bd8"),
    *("#ffc4a8", "#8a8f3a", "#00c8d0", "#a9745a", "#e0306a", "#c4b8ff", "#2f7a8c"),
)


def class_colours(labels: Iterable[int]) -> dict[int, str]:
    """A label keeps its colour from image to image, unless one listed earlier has taken it."""
    found: dict[int, str] = {}
    for label in labels:
        start = (label - 1) % (len(_CLASSES) - 1) + 1
        free = [colour for colour in _CLASSES[start:] + _CLASSES[1:start] if colour not in found.values()]
        own = label_text(label) if label_text(label).startswith("#") else (free or [_CLASSES[start]])[0]
        found.setdefault(label, own if label else _CLASSES[0])
    return found
