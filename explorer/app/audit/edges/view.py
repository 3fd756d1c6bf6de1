"""The Audit view for edge maps, with the threshold that the methods share."""

import panel as pn

from explorer.app import ui
from explorer.app.audit.edges.panels import EdgePanels, Settings
from explorer.app.audit.frame import Frame
from explorer.app.audit.panels.board import Board
from explorer.app.workspace import Workspace


class View(Frame[EdgePanels]):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.board, self.settings = Board(), Settings()
        settings = self.settings
        settings.param.watch(lambda *_: self.update(EdgePanels.show_matches), ["rule", "threshold"])
        slider = pn.widgets.FloatSlider(label="Threshold", start=0, end=1, step=0.01, css_classes=["grow"], **ui.WIDGET)
        # Only a release by the user fixes the threshold. Following the best one moves the handle too.
        slider.param.watch(
            lambda event: None if event.new == settings.threshold else settings.fix(round(event.new, 2)),
            "value_throttled",
        )
        settings.param.watch(lambda event: slider.param.update(value=event.new), "threshold")
        workspace.address.keep(self.scope, settings, "rule", "threshold")
        slider.value = settings.threshold
        self.controls = ui.box("joined wide", ui.segments(settings, "rule"), slider)

    def new_panels(self, *, first: bool) -> EdgePanels:
        return EdgePanels(self.board, self.settings, first=first)

    def show_shared(self) -> None:
        self.board.show(self.subject)
        self.workspace.address.keep(self.scope, self.board.stage, "zoom")
