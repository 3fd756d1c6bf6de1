"""A confusion matrix, of pixels or of images."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from explorer.figures import marks
from explorer.figures.marks import Drawn
from explorer.plots import colours, paper
from explorer.plots.layers.classes import brief, most_confused


def draw_matrix(ax: Axes, matrix: np.ndarray, names: Sequence[str], unit: str) -> Drawn:
    """The classes with the most errors, as many as can be read at this width."""
    em = marks.small(ax) / 72
    letters = 24 if marks.room(ax) > 3 else 12
    margin = (2.5 + 0.6 * min(max(map(len, names)), letters)) * em
    side = marks.room(ax) - margin
    kept = most_confused(matrix, max(2, int(side / (1.1 * em))))
    counts, labels = matrix[np.ix_(kept, kept)], [marks.shortened(names[place], letters) for place in kept]
    shares = counts / np.maximum(matrix[kept].sum(axis=1, keepdims=True), 1)
    hues = np.where(np.eye(len(kept), dtype=bool)[..., None], to_rgb(colours.GT), to_rgb(colours.PRED))
    strength = np.where(counts > 0, 0.12 + 0.88 * np.sqrt(shares), 0)[..., None]
    ax.pcolormesh(1 - strength * (1 - hues), edgecolors="white", linewidth=0.4)
    places, cell = np.arange(len(kept)) + 0.5, side / len(kept)
    is_upright = cell > 0.62 * em * max(map(len, labels))
    ax.set_xticks(places, labels, rotation=0 if is_upright else 90, parse_math=False)
    ax.set_yticks(places, labels, parse_math=False)
    ax.set(xlabel="Predicted", ylabel="True", xlim=(0, len(kept)), ylim=(len(kept), 0))
    ax.tick_params(length=0)
    ax.spines[:].set(visible=True, color=colours.AXIS, linewidth=0.4)
    if has_numbers := cell > 2.2 * em:
        for row, column in np.argwhere(counts):
            count = int(counts[row, column])
            words = f"{count:,}" if cell > 0.65 * em * len(f"{counts.max():,}") else brief(count)
            ax.text(column + 0.5, row + 0.5, words, ha="center", va="center", fontsize=72 * em, color=paper.INK)
    part = f", for the {len(kept)} of {len(names):,} classes with the most errors" if len(kept) < len(names) else ""
    caption = (
        f"The confusion matrix{f' in {unit}' if has_numbers else ''}{part}; a cell is shaded by its share of its row."
    )
    table = pd.DataFrame(matrix, pd.Index(names, name="true"), pd.Index(names, name="predicted"))
    return Drawn("Confusion matrix", caption, table, height=min(side, 2.6 * em * len(kept)))
