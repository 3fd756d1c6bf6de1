"""Linked pictures of coded pixels over a photo, which the parcel and edge views are made of."""

import math
from collections.abc import Callable

import numpy as np
from bokeh import models
from scipy import ndimage

from explorer.app import ui
from explorer.app.audit.subject import Subject
from explorer.app.components import Markup, PanelHeader
from explorer.metrics.parcels.boundaries import boundary_mask
from explorer.plots import colours, stage
from explorer.plots.layers.outlines import MATCHES, Key
from explorer.plots.window import Window
from explorer.report import html

_MOST_LINE_PIXELS = 30_000
_NARROWEST_PANEL = 280
_THICKEN = """
const {image, dw} = source.data, span = plot.x_range.end - plot.x_range.start
if (!image.length || plot.properties.inner_width.is_unset) return
thick.visible = span / plot.inner_width > 1.1 * dw[0] / image[0].shape[1]
"""


class Board:
    """What all methods' pictures share: the pan and zoom, the photo, and lines drawn over them."""

    def __init__(self) -> None:
        self.stage = stage.Stage(self.draw)
        self.truth_pixels, self.truth, self.tiles = stage.image_source(), stage.line_source(), stage.line_source()
        self.pictures: list[Picture] = []
        self.subject: Subject | None = None
        self._outlined: np.ndarray | None = None

    def show(
        self, subject: Subject, tile: int | str = "whole", outlined: Callable[[], np.ndarray] | None = None
    ) -> None:
        """Move to an image, unless it is the one in view. `outlined` gives the mask to draw round."""
        if subject is self.subject:
            return
        self.subject, self._outlined = subject, outlined() if outlined else None
        for picture in self.pictures:
            picture.codes = None
        self.stage.show(subject.shape, subject.photo)
        self.tiles.data = _tile_lines(subject.shape, tile)
        self.draw()

    def draw(self) -> None:
        self._draw_truth(self.stage.window)
        for picture in self.pictures:
            picture.draw()

    def _draw_truth(self, window: Window) -> None:
        """As lines, or as pixels where lines would be too many to send."""
        stage.clear(self.truth, self.truth_pixels)
        if self._outlined is not None:
            outline = boundary_mask(self._outlined[window.crop])[:: window.step, :: window.step]
            if window.step == 1 and np.count_nonzero(outline) < _MOST_LINE_PIXELS:
                self.truth.data = window.outline(self._outlined[window.crop])
            else:
                self.truth_pixels.data = window.placed(outline.view(np.uint8))


def _tile_lines(shape: tuple[int, ...], tile: int | str) -> dict[str, np.ndarray]:
    side = tile if isinstance(tile, int) else max(shape)
    lines = [[(0, row), (shape[1], row), (np.nan, np.nan)] for row in range(side, shape[0], side)]
    lines += [[(column, 0), (column, shape[0]), (np.nan, np.nan)] for column in range(side, shape[1], side)]
    x, y = np.reshape(lines, (-1, 2)).T
    return {"x": x.copy(), "y": y.copy()}


class Picture:
    """A card with one image of codes. `photo` and `truth` are how brightly the photo and the GT's outline show.

    Without that outline, the codes are themselves thin lines. A panel smaller than the image would drop some of
    their pixels, so it shows them thickened until the user zooms in.
    """

    def __init__(self, board: Board, title: str, key: Key, legend: str, *, photo: float, truth: float = 0) -> None:
        self._board, self._title, self._source = board, title, stage.image_source()
        self._thick = None if truth else stage.image_source()
        self.codes: np.ndarray | None = None
        self.heading, self.legend = PanelHeader(title.lower().replace(" ", "-"), title), Markup(legend)
        is_second = any(each._title == title for each in board.pictures)
        plot = board.stage.panel(f"versus {title.lower()}" if is_second else title.lower(), photo=photo)
        layer = stage.draw_image(plot, self._source, stage.indexed(key.colours))
        stage.add_hover(plot, layer, "return names[at(anchor)] ?? ''", names=list(key.names))
        if self._thick is None:
            stage.draw_image(plot, board.truth_pixels, stage.indexed([colours.CLEAR, colours.GT]), global_alpha=truth)
            plot.line(source=board.truth, line_color=colours.GT, line_alpha=truth, line_width=1.2)
            plot.line(source=board.stage.highlight, line_color=colours.HIGHLIGHT, line_width=1.5)
        else:
            thick = stage.draw_image(plot, self._thick, layer.glyph.color_mapper)
            follow = models.CustomJS(args={"plot": plot, "thick": thick, "source": self._source}, code=_THICKEN)
            for model, changed in ((plot.x_range, "end"), (plot, "inner_width"), (self._source, "data")):
                model.js_on_change(changed, follow)
        plot.line(source=board.tiles, line_color="white", line_alpha=0.6, line_dash="dashed")
        self.card = ui.box("card", self.heading, ui.well(plot), self.legend)
        board.pictures.append(self)

    def show(self, codes: np.ndarray, aside: str) -> None:
        self.codes, self._aside = codes, aside
        self.draw()

    def draw(self) -> None:
        if self.codes is not None:
            window = self._board.stage.window
            coarse = f"; worst of each {window.step}×{window.step}, zoom in for all" if window.step > 1 else ""
            self.heading.label(self._aside + coarse)
            shown = self.codes[window.worst_pixels(self.codes[window.crop])]
            self._source.data = window.placed(shown)
            if self._thick is not None:
                width = math.ceil(max(shown.shape) / _NARROWEST_PANEL)
                self._thick.data = window.placed(ndimage.maximum_filter(shown, width))


def match_legend(totals: np.ndarray, *, pixelwise: bool = False) -> html.Html:
    """The colours of matches, with `EdgeMatch.totals`. Pixel for pixel, a matched GT pixel is a matched one."""
    matched, false, found, missed = totals
    counts = zip(MATCHES.legend, (found, matched, missed, false), strict=True)
    true, *parts = (
        html.span(html.swatch(colour), f"{name} ", html.b(f"{count:,}")) for (colour, name), count in counts
    )
    return html.div(parts, None if pixelwise else true, class_="legend")
