"""Save buttons for Audit's cards and for the whole view, and the dialog that they open.

The figure is drawn by `explorer.figures`, from the files that the page has read and the state of its controls.
"""

import base64
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

import panel as pn

from explorer.app import messages, ui
from explorer.app.audit.frame import Frame
from explorer.app.components import Dialog, PanelHeader
from explorer.errors import ExplorerError
from explorer.report import html

if TYPE_CHECKING:
    from explorer.figures.compose import Cell

_BUTTON = html.action("save", "Save as a figure", key="save", class_="save")
_WIDTHS = {"column": "One column", "page": "Full page"}
_PREVIEW_PIXELS = 1400
_PAGE_HEIGHT = 8.875  # Of CVPR's text, in inches.


class Saver:
    """The page holds `button` and `dialog`, and calls `follow` whenever a view has been shown."""

    def __init__(self) -> None:
        self.dialog = Dialog(on_key=self._pressed, css_classes=["saving"])
        self.dialog.show("")
        self.button = ui.button("Save view", self._open_view, css_classes=["save-view"])
        self._view: Frame | None = None
        self._equipped: WeakSet[Any] = WeakSet()
        self._grid: list[list[Cell]] = []
        self._left_out: set[int] = set()
        self._width: str | None = None
        self._figure: Any = None

    def follow(self, view: Frame | None) -> None:
        """Give the cards of the view that is now shown their buttons. None is a pair that cannot be shown."""
        self._view, self.button.disabled = view, view is None
        if view is None:
            return
        for side, panels in enumerate(view.shown):
            if panels not in self._equipped:
                self._equipped.add(panels)
                for header in (each for row in _rows(view, side) for each in row.select(PanelHeader)):
                    if header.panel in panels.figures:
                        header.set_action("save", _BUTTON, partial(self._open_card, view, header.panel, side))

    def _open_view(self) -> None:
        """Every picture and chart that is on the page."""
        if (view := self._view) is None:
            return
        sides = range(len(view.shown))
        cards = dict.fromkeys(card for side in sides for card in _cards(view, side))
        grid = {}
        for cells in _cells(view, list(cards), sides):  # Two cards may show the same in different ways.
            grid[cells[0].panel, repr(cells[0].scene.view)] = cells
        self._open(view, list(grid.values()), "audit")

    def _open_card(self, view: Frame, card: str, side: int, _: str) -> None:
        if side < len(view.shown):
            # A card that the other method has none of, such as the sweep, shows both.
            sides = [each for each in range(len(view.shown)) if each == side or card not in _cards(view, each)]
            self._open(view, _cells(view, [card], sides), card)

    def _open(self, view: Frame, grid: list[list["Cell"]], name: str) -> None:
        methods = dict.fromkeys(cell.scene.method for cell in grid[0])
        self._grid, self._stem = grid, "_".join([view.workspace.case.name, *methods, name])
        self._left_out = set()
        self._draw(None)

    def _draw(self, width: str | None) -> None:
        from explorer.figures.compose import compose, in_grid
        from explorer.plots import fonts, paper

        self._figure, self._width = None, width
        grid = [cells for place, cells in enumerate(self._grid) if place not in self._left_out]
        self._show(html.p("Drawing…", class_="empty", role="status"))
        try:
            self._figure = figure = compose(*in_grid(grid, width))[0]
        except ExplorerError as error:
            return self._show(messages.error(error))
        inches = float(figure.get_figwidth())
        preview = paper.to_bytes(figure, "png", dpi=min(_PREVIEW_PIXELS / inches, 260))
        source = f"data:image/png;base64,{base64.b64encode(preview).decode()}"
        picture = html.img(src=source, alt="The figure", style=f"width:{130 * inches:.0f}px")
        widths = (
            html.chip(label, key=f"width {name}", pressed=inches == paper.WIDTHS[name])
            for name, label in _WIDTHS.items()
        )
        files = (html.chip(kind.upper(), key=f"file {kind}", class_="primary") for kind in paper.FORMATS)
        size = html.span(f"{inches:g} × {figure.get_figheight():.2f} in", class_="hint")
        panels = [
            html.chip(cells[0].panel, key=f"panel {place}", pressed=place not in self._left_out)
            for place, cells in enumerate(self._grid)
        ]
        too_tall = "It is taller than a page. Leave some panels out." if figure.get_figheight() > _PAGE_HEIGHT else ""
        lacking = " ".join(filter(None, [too_tall, fonts.choose_fonts(figure).warning]))
        caption = html.tag("textarea", figure.caption, readonly=True, rows=4, aria_label="Caption")
        return self._show(
            html.div(picture, class_="sheet"),
            html.div(html.div(html.span("Panels", class_="hint"), panels), class_="choices") if panels[1:] else None,
            html.div(html.div(widths, size), html.div(html.span("Save as", class_="hint"), files), class_="choices"),
            html.p(lacking, class_="notice") if lacking else None,
            html.div(caption, html.tag("button", "Copy caption", class_="chip copy"), class_="caption"),
        )

    def _show(self, *parts: object) -> None:
        close = html.action("close", "Close (Esc)", class_="close")
        self.dialog.show(html.join(html.div(html.heading("Save a figure"), close, class_="titlebar"), *parts))

    def _pressed(self, key: str) -> None:
        action, _, value = key.partition(" ")
        if action == "closed":
            self._grid, self._figure = [], None
            self.dialog.show("")
        elif action == "width" and self._grid:
            self._draw(value)
        elif action == "panel" and value in map(str, range(len(self._grid))):
            if len(left_out := self._left_out ^ {int(value)}) < len(self._grid):
                self._left_out = left_out
                self._draw(self._width)
        elif self._figure is not None:
            from explorer.plots import paper

            if value in paper.FORMATS:
                self.dialog.download(f"{self._stem}.{value}", paper.to_bytes(self._figure, value))


def _rows(view: Frame, side: int) -> list[pn.Column]:
    return [*view.shown[side].rows, *(() if side else view.shared_rows)]


def _cards(view: Frame, side: int) -> list[str]:
    """The names of a method's cards that are in view and can be drawn, in the page's order."""

    def names(part: Any) -> Iterator[str]:
        if isinstance(part, PanelHeader):
            yield part.panel
        elif isinstance(part, pn.Column) and part.visible:
            for child in part:
                yield from names(child)

    return [name for row in _rows(view, side) for name in names(row) if name in view.shown[side].figures]


def _cells(view: Frame, cards: list[str], sides: range | list[int]) -> list[list["Cell"]]:
    from explorer.figures.compose import Cell
    from explorer.figures.scene import together

    scenes = together([view.subject.scene(view.workspace, method) for method in view.methods])

    def cell(card: str, side: int) -> Cell:
        options = view.shown[side].figure_options(card)
        return Cell(options.pop("panel", view.shown[side].figures[card]), scenes[side].viewed(**options))

    return [[cell(card, side) for side in sides] for card in cards]
