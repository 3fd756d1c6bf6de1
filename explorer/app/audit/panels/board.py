"""Linked pictures of coded pixels over a photo, which the parcel and edge views are made of."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from bokeh import models
from scipy import ndimage

from explorer.app import ui
from explorer.app.audit.subject import Subject
from explorer.app.audit.view import FamilyView
from explorer.app.components import Markup
from explorer.app.workspace import Workspace
from explorer.metrics.parcels.boundaries import boundary_mask
from explorer.plots import colours, stage
from explorer.plots.layers.outlines import CLEAR, MATCHES, Key
from explorer.plots.window import Window, packed_rgba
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
        self.photo, self.truth_pixels = stage.image_source(), stage.image_source()
        self.truth, self.tiles, self.chosen = (stage.line_source() for _ in range(3))
        self._sections: list[Any] = []
        self.pictures: list[Picture] = []
        self.subject: Subject | None = None
        self._outlined: np.ndarray | None = None

    def show(self, subject: Subject, outlined: Callable[[], np.ndarray] | None = None) -> None:
        """Move to an image, unless it is the one in view. `outlined` gives the mask to draw round."""
        if subject is self.subject:
            return
        self.subject, self._outlined = subject, outlined() if outlined else None
        for picture in self.pictures:
            picture.codes = None
        self.stage.show(subject.shape)
        stage.clear(self.chosen)
        self.tiles.data = _tile_lines(subject.shape, getattr(subject.protocol.conventions, "tile", "whole"))
        self.draw()

    def draw(self) -> None:
        window, photo = self.stage.window, self.subject.photo if self.subject else None
        if photo is None:
            stage.clear(self.photo)
        else:
            self.photo.data = window.placed(packed_rgba(photo[window.strided]))
        self._draw_truth(window)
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

    def arrange(self, *rows: list[Any]) -> Any:
        """Lay out a method's cards. A second method's rows go each under the first one's, to compare."""
        own = [ui.box("stack", ui.box("thirds", *cards)) for cards in rows]  # A grid itself cannot be hidden.
        if not self._sections:
            self._sections = [ui.box("stack", row) for row in own]
            return ui.box("stack", *self._sections)
        switch = ui.box("", styles={"position": "absolute"})
        for section, row in zip(self._sections, own, strict=True):
            section.append(row)
            switch.link(row, visible="visible")
        return switch

    def point_at(self, window: Window | None, mask: np.ndarray | None = None) -> None:
        """Zoom to a crop and draw round a mask of it, or zoom out."""
        before = self.stage.window
        self.stage.zoom_to(None if window is None else (window.top, window.bottom, window.left, window.right))
        if window is None or mask is None:
            stage.clear(self.chosen)
        else:
            self.chosen.data = window.outline(mask[:: window.step, :: window.step])
        if self.stage.window != before:
            self.draw()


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
        self.heading, self.legend = Markup(), Markup(legend)
        is_second = any(each._title == title for each in board.pictures)
        plot = board.stage.panel("versus " * is_second + title.lower())
        stage.draw_image(plot, board.photo, global_alpha=photo)
        layer = stage.draw_image(plot, self._source, stage.indexed(key.colours))
        stage.add_hover(plot, layer, "return names[at(anchor)] ?? ''", names=list(key.names))
        if self._thick is None:
            stage.draw_image(plot, board.truth_pixels, stage.indexed([CLEAR, colours.GT]), global_alpha=truth)
            plot.line(source=board.truth, line_color=colours.GT, line_alpha=truth, line_width=1.2)
            plot.line(source=board.chosen, line_color=colours.HIGHLIGHT, line_width=1.5)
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
            coarse = f"; worst of each {window.step}×{window.step}, zoom in for all" * (window.step > 1)
            self.heading.show(html.heading(self._title, self._aside + coarse))
            shown = self.codes[window.worst_pixels(self.codes[window.crop])]
            self._source.data = window.placed(shown)
            if self._thick is not None:
                width = math.ceil(max(shown.shape) / _NARROWEST_PANEL)
                self._thick.data = window.placed(ndimage.maximum_filter(shown, width))


def match_legend(totals: np.ndarray, *, pixelwise: bool = False) -> str:
    """The colours of matches, with `EdgeMatch.totals`. Pixel for pixel, a matched GT pixel is a matched one."""
    matched, false, found, missed = totals
    counts = zip(MATCHES.legend, (found, matched, missed, false), strict=True)
    parts = [f"<span>{html.swatch(colour)}{name} <b>{count:,}</b></span>" for (colour, name), count in counts]
    return f'<div class="legend">{"".join([*parts[1:], *parts[:1] * (not pixelwise)])}</div>'


class BoardView(FamilyView):
    """A view whose methods' panels share one board and one set of controls."""

    def __init__(self, workspace: Workspace, panels: Callable[..., Any], settings: Any) -> None:
        super().__init__(workspace)
        self._make: Any = partial(panels, Board(), settings)

    def panels_for(self, subject: Subject) -> Any:
        return self._make
