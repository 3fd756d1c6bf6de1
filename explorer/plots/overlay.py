"""Paint over a photo, as plain arrays that any library can draw.

A layer is 8-bit RGBA. `Stage` stacks layers on the photo in the browser, and `overlay` does so in NumPy.
"""

from collections.abc import Sequence

import numpy as np

from explorer.plots import colours


def painted(codes: np.ndarray, palette: Sequence[str], opacity: float = 1) -> np.ndarray:
    """The layer in which a pixel with code i has the palette's colour i."""
    used, places = np.unique(np.array(palette), return_inverse=True)
    table = np.array([colours.channels(each) * [1, 1, 1, opacity] for each in used], np.uint8)
    return table[places][codes]


def overlay(layer: np.ndarray, photo: np.ndarray | None = None, brightness: float = 0.5) -> np.ndarray:
    """A layer over the dimmed photo, or over the panels' dark ground if there is none, as 8-bit RGB."""
    ground = colours.rgb_table([colours.TN]) if photo is None else photo * np.float32(brightness)
    alpha = layer[..., 3:] / np.float32(255)
    return np.rint(alpha * layer[..., :3] + (1 - alpha) * ground).astype(np.uint8)
