"""Pictures of coded pixels over a photo, which the panels of parcels and edges are made of."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from explorer.figures import marks
from explorer.figures.marks import Drawn
from explorer.figures.picture import LINES_ON_PAPER, Picture, printed, printed_legend
from explorer.figures.scene import Scene
from explorer.metrics.edges.bsds import EdgeMatch
from explorer.plots import colours, paper
from explorer.plots.layers import outlines as layers
from explorer.plots.overlay import painted


def show(
    ax: Axes, scene: Scene, codes: np.ndarray, palette: Sequence[str], *, photo: float, thin: bool = False
) -> Picture:
    """`photo` is how strongly the photo shows. With `thin`, the codes make lines."""
    shown = Picture.of(ax, scene)
    pixels = codes[shown.worst(codes)]
    layer = painted(shown.thickened(pixels) if thin else pixels, printed(palette, LINES_ON_PAPER))
    shown.show(shown.faded(scene.photo, photo), layer)
    if isinstance(tile := scene.protocol.options.get("tile"), int):
        for draw, size in zip((ax.axhline, ax.axvline), scene.shape, strict=True):
            for place in range(tile, size, tile):
                draw(place, color=paper.INK, linewidth=0.5, linestyle="dashed")
    return shown


def scale(stops: Sequence[str]) -> list[str]:
    """The palette of `layers.scaled`."""
    return [colours.CLEAR, colours.IGNORED, *colours.ramp(*stops, steps=101)]


def nodata(scene: Scene) -> list[tuple[str, str]]:
    return [] if scene.pair.void is None else [layers.NODATA]


def matches(ax: Axes, scene: Scene, match: EdgeMatch, title: str, about: str) -> Drawn:
    codes = layers.match_codes(match, scene.pair.void)
    shown = show(ax, scene, codes, layers.MATCHES.colours, photo=0.12, thin=True)
    key = printed_legend(layers.MATCHES.legend, LINES_ON_PAPER)
    # Pixel for pixel, every matched true pixel lies under a predicted one.
    marks.legend(ax, [*key[1:], *(key[:1] if (codes == 2).any() else ()), *nodata(scene)])
    matched, false, _, missed = match.totals
    return Drawn(title, f"{about}: {matched:,} matched, {false:,} false and {missed:,} missed{shown.note}.", codes)
