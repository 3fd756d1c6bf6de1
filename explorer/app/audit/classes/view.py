"""The Audit view of a classifier, whose scores are over the whole table."""

from collections.abc import Sequence

import panel as pn

from explorer.app import messages
from explorer.app.audit import scores
from explorer.app.audit.classes.panels import ClassPanels
from explorer.app.audit.classes.subject import TableSubject
from explorer.app.audit.frame import Frame
from explorer.data.notes import Notice, plural
from explorer.report import html


class View(Frame[ClassPanels]):
    sides = 1

    def new_panels(self, *, first: bool) -> ClassPanels:
        return ClassPanels(self.workspace)

    def read(self) -> TableSubject:
        return TableSubject(self.workspace)

    def arrange(self, sections: Sequence[pn.Column]) -> None:
        self.layout.extend([self.top, *sections, self.notes])

    def show_text(self, tiles: html.Html, found: Sequence[Notice]) -> None:
        images = plural(len(self.subject.runs[self.workspace.method]), "image")
        about = html.hint(f"The scores at the top are over all {images}. {scores.STEPPING}")
        self.top.show(tiles)
        self.notes.show(messages.notices(found) + about + html.signature(self.subject.protocol.signature))
