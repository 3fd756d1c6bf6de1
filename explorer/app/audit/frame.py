"""The frame of every Audit view: the scores, a family's panels for one or two methods, and notices.

A family's folder has two modules. `panels` holds one method's pictures and tables, and `view` holds `View`, the
subclass of `Frame` that makes them and owns what the methods share, such as a threshold.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import panel as pn

from explorer.app import ui
from explorer.app.audit import scores
from explorer.app.audit.ahead import ReadAhead
from explorer.app.audit.panels.chosen_row import ChosenRow
from explorer.app.audit.panels.losses import Losses
from explorer.app.audit.subject import Subject
from explorer.app.components import Markup, PanelHeader
from explorer.app.workspace import Workspace
from explorer.data.datasets.dataset import Case
from explorer.data.notes import Notice
from explorer.report import html

# Smaller images are read in no time, and a second larger one would take too much memory.
_PIXELS_READ_AHEAD = range(1 << 20, (1 << 25) + 1)


class Panels(Protocol):
    """One method's cards. They are built once, and updated in place for each image.

    Each of a second method's `rows` goes under the same row of the first, to compare. If they have a `ChosenRow`
    as `chosen`, the address holds it.
    """

    rows: list[pn.Column]
    figures: ClassVar[dict[str, str]]
    """For each card that can be saved, the panel of `explorer.figures` that draws it."""

    def show(self, subject: Subject, method: str) -> None: ...

    def figure_options(self, card: str) -> dict[str, Any]:
        """The present state of a card's controls, as a figure's options. "panel" replaces the one in `figures`."""


PanelsT = TypeVar("PanelsT", bound=Panels)


def _chosen_row(panels: Panels) -> ChosenRow | None:
    return getattr(panels, "chosen", None)


class Frame(Generic[PanelsT]):
    """A family supplies `new_panels`. The page puts `controls` in its toolbar, and `layout` below."""

    subject: Subject
    losses: Losses | None = None
    """Of a family that has loss maps."""
    is_ordered = False
    """Whether the images are ordered by the chosen measure."""
    sides = 2
    """How many methods get panels of their own."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.methods: list[str] = []
        self.shown: list[PanelsT] = []
        self.shared_rows: list[pn.Column] = []  # Cards that show every method at once.
        self.controls, self.layout = ui.box("", sizing_mode=None), ui.box("stack")
        self.top, self.notes = Markup(on_key=self._pressed), Markup()
        self._table = Markup(on_key=self._pressed)
        self.all_scores = ui.box(
            "card", PanelHeader("scores", "All scores on this image", "click a method to open it"), self._table
        )
        self._panels: dict[tuple[int, int], PanelsT] = {}
        self._sections: list[pn.Column] = []
        self.ahead = ReadAhead(workspace)
        self.keep_enlarged(self.all_scores)

    @property
    def scope(self) -> str:
        """Under which the view keeps its state in the address."""
        return f"audit/{self.workspace.protocol.family}"

    @property
    def explained(self) -> list[str]:
        """The measures whose loss is on show, or that order the images. With any, a click on a score chooses it."""
        if self.losses:
            return [each.name for each in self.losses.measures]
        return [self.workspace.chosen_measure.name] if self.is_ordered else []

    def choose_measure(self, name: str) -> None:
        self.workspace.go(measure=name)

    def new_panels(self, *, first: bool) -> PanelsT:
        """The first method's panels, or the second's."""
        raise NotImplementedError

    def read(self) -> Subject:
        return self.ahead.take() or Subject(self.workspace)

    def reader(self) -> Callable[[Case], Subject]:
        """What reads another image on a thread, with whatever else is slow to show. It must touch no widget."""
        return partial(Subject, self.workspace)

    def expect(self, case: Case) -> None:
        """Begin on the image that is likely to be asked for next."""
        if math.prod(self.subject.shape) in _PIXELS_READ_AHEAD and case is not self.subject.case:
            self.ahead.start(case, self.reader())

    def show_shared(self) -> None:
        """Bring what the methods share to `subject`, before their panels show it."""

    def arrange(self, sections: Sequence[pn.Column]) -> None:
        """Fill the layout, once. A section holds the same row of each method."""
        self.layout.extend([self.top, *sections, self.notes, self.all_scores])

    def show_text(self, tiles: html.Html, found: Sequence[Notice]) -> None:
        # The panels fill more than a screen, so warnings stand with the scores that they qualify.
        self.top.show(tiles + scores.warnings(self.subject, found))
        self.notes.show(scores.remarks(self.subject, found, explains=bool(self.losses)))

    def show(self) -> None:
        """Go to the workspace's image and methods."""
        workspace, self.shown = self.workspace, []
        if not (hasattr(self, "subject") and self.subject.is_of(workspace)):
            vars(self).pop("subject", None)  # Frees the last image before the next is read.
            self.subject = self.read()
        self.methods = [workspace.method]
        if workspace.versus in self.subject.scores:
            self.methods.append(workspace.versus)
        # This reads each method's file, so one that is refused raises before any panel changes.
        self._notices = [notice for method in self.methods for notice in self.subject.notices_of(method)]
        self.show_shared()
        self.layout.css_classes = ["stack", "paired"] if len(self.methods) > 1 else ["stack"]
        self._show_panels()
        self.refresh_text()

    def refresh_text(self) -> None:
        self._table.show(scores.table(self.subject, self.methods, self.explained))
        tiles = scores.tiles(self.subject.measures, self.subject.scores, self.methods, self.explained)
        self.show_text(tiles, [*self._notices, *self.workspace.current.notices])

    def update(self, step: Callable[[PanelsT], None]) -> None:
        """Apply a step to the panels in view, as when a shared control has moved."""
        with ui.batched(self.layout):
            for panels in self.shown:
                step(panels)

    def keep_enlarged(self, *layouts: pn.Column, prefix: str = "") -> None:
        for layout in layouts:
            for header in layout.select(PanelHeader):
                self.workspace.address.keep(self.scope, header, "enlarged", prefix=f"{prefix}{header.panel}.")

    def _pressed(self, key: str) -> None:
        what, _, name = key.partition(" ")
        if what == "method":
            self.workspace.go(method=name)
        elif what == "measure":
            self.choose_measure(name)
        elif self.losses:
            self.losses.toggle_beside(name)

    def _show_panels(self) -> None:
        for side, method in enumerate(self.methods[: self.sides]):
            key = len(self.subject.shape), side  # An image and a volume may need different panels.
            panels = self._panels.get(key) or self.new_panels(first=side == 0)
            panels.show(self.subject, method)
            self.shown.append(panels)
            if key not in self._panels:
                self._panels[key] = panels
                self._attach(panels.rows)
                self.keep_enlarged(*panels.rows, prefix=(prefix := "versus." if side else ""))
                if chosen := _chosen_row(panels):
                    self.workspace.address.keep(self.scope, chosen, "row", prefix=prefix)
        for panels in self._panels.values():
            if panels not in self.shown and (chosen := _chosen_row(panels)):
                chosen.row = ""
            for row in panels.rows:
                row.visible = panels in self.shown

    def _attach(self, rows: Sequence[pn.Column]) -> None:
        if self._sections:
            for section, row in zip(self._sections, rows, strict=True):
                section.append(row)
        else:
            self._sections = [ui.box("stack", row) for row in rows]
            self.arrange(self._sections)
