"""The panel of detections."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Rectangle

from explorer.figures import marks, picture
from explorer.figures.marks import Drawn, Panel
from explorer.figures.picture import Picture
from explorer.figures.scene import Scene
from explorer.plots import colours, paper
from explorer.plots.layers.boxes import MOST_CAPTIONS, marks_of
from explorer.plots.pictures.boxes import shape_of

_MATCHED = "#00795a"  # The page's white would be lost on paper.
_NAMES = {"matched": "Matched", "false": "False", "missed": "Missed", "not counted": "Not counted"}


def detections(ax: Axes, scene: Scene) -> Drawn:
    pair = scene.pair
    lowest = scene.options.min_score if scene.view.min_score is None else scene.view.min_score
    view, shown = pair.at(lowest), Picture(ax, shape_of(pair), scene.view.zoom)
    shown.show(shown.faded(scene.photo, 0.6))
    true, found = marks_of(pair, view)
    matched, false, missed = len(view.pairs), len(view.false), len(view.missed)
    # A narrow panel has room for fewer names.
    is_captioned = matched + false + missed <= min(MOST_CAPTIONS, 1.5 * marks.room(ax) ** 2)
    key, rows = {}, []
    for mark in (*true, *found):
        left, top, right, bottom = mark.corners(pair)
        colour, dashes = _MATCHED if mark.colour == colours.TP else mark.colour, "dashed" if mark.row < 0 else "solid"
        fill = to_rgba(colour, 0.2 if mark.outcome == "missed" else 0)
        look = {"facecolor": fill, "edgecolor": colour, "linestyle": dashes, "lw": 1 if mark.is_stressed else 0.7}
        ax.add_patch(Rectangle((left, top), right - left, bottom - top, **look))  # type: ignore[arg-type]
        if is_captioned and mark.is_stressed:
            _caption(shown, mark.corners(pair), marks.shortened(mark.name(pair)), colour)
        is_partner = mark.row < 0 and mark.outcome == "matched"
        key["Its GT" if is_partner else _NAMES[mark.outcome]] = marks.line(colour, dashes)
        rows.append(("GT" if mark.row < 0 else "detection", mark.name(pair), mark.outcome, left, top, right, bottom))
    marks.legend(ax, [(key[name], name) for name in ("Matched", "Its GT", *list(_NAMES.values())[1:]) if name in key])
    above = "" if not lowest else f" that score at least {lowest:g}"
    caption = (
        f"Detections{above}: {matched:,} matched and {false:,} false, with {missed:,} missed. True boxes are dashed."
    )
    table = pd.DataFrame(rows, columns=["side", "name", "outcome", "left", "top", "right", "bottom"])
    return Drawn("Detections", caption, table)


def _caption(shown: Picture, corners: list[float], name: str, colour: str) -> None:
    """In the first of the box's corners where it is whole and covers no other name."""
    ax, taken = shown.ax, [text.get_window_extent().padded(1) for text in shown.ax.texts]
    (first, last), (lowest, highest) = ax.get_xlim(), ax.get_ylim()
    left, top, right, bottom = np.clip(corners, [first, highest] * 2, [last, lowest] * 2)
    if left == right or top == bottom:
        return
    ax.apply_aspect()
    ink = picture.WHITE if colour == _MATCHED else paper.INK
    text = shown.write(left, top, name, color=ink, bbox={"facecolor": colour, "pad": 0.6})
    heights = (top, "bottom"), (top, "top"), (bottom, "top"), (bottom, "bottom")
    for (y, down), (x, across) in product(heights, ((left, "left"), (right, "right"))):
        text.set(position=(x, y), ha=across, va=down)
        box = text.get_window_extent()
        if ax.bbox.padded(1).count_contains(box.corners()) == 4 and not box.count_overlaps(taken):
            return
    text.remove()


PANELS: dict[str, Panel] = {"image": picture.photo, "errors": detections}
DEFAULT = ("errors",)
