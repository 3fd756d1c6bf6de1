"""The three pictures of matched masks, which instances and language-guided masks share."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from explorer.figures import marks, picture
from explorer.figures.marks import Drawn, Panel
from explorer.figures.picture import Picture, printed_legend
from explorer.figures.scene import Scene
from explorer.plots import colours, paper
from explorer.plots.layers.matches import HUES, UNCOUNTED, Layers


class Matched(NamedTuple):
    """`legend` is the outcome's. `counts` and `where` are for the caption."""

    shown: Picture
    photo: np.ndarray | None
    layers: Layers
    legend: Sequence[tuple[str, str]]
    counts: str
    where: str = ""


Layered = Callable[[Axes, Scene], Matched]


def panels(layered: Layered) -> dict[str, Panel]:
    return {
        "image": picture.photo,
        "truth": partial(_side, layered, "truth", "Ground truth", (colours.FN, "Missed")),
        "prediction": partial(_side, layered, "pred", "Prediction", (colours.FP, "False")),
        "errors": partial(_outcome, layered),
    }


def _side(layered: Layered, side: str, title: str, unmatched: tuple[str, str], ax: Axes, scene: Scene) -> Drawn:
    found = layered(ax, scene)
    pixels = found.shown.show(found.shown.faded(found.photo, 0.45, grey=True), getattr(found.layers, side))
    marks.legend(ax, [(HUES[0], "Partners share a colour"), unmatched])
    return Drawn(title, f"The {title.lower()}{found.where}; partners share a colour{found.shown.note}.", pixels)


def _outcome(layered: Layered, ax: Axes, scene: Scene) -> Drawn:
    found, swaps = layered(ax, scene), {colours.TP: "#bcc2cc", UNCOUNTED: paper.MUTED}
    layer = found.layers.outcome.copy()
    for before, after in colours.rgb_table(colour for pair in swaps.items() for colour in pair).reshape(-1, 2, 3):
        layer[(found.layers.outcome[..., :3] == before).all(axis=-1), :3] = after
    pixels = found.shown.show(found.shown.faded(found.photo, 0.08, grey=True), layer)
    marks.legend(ax, printed_legend(found.legend, swaps))
    return Drawn("Right and wrong", f"{found.counts}{found.where}{found.shown.note}.", pixels)
