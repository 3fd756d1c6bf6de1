"""The Audit view for parcels."""

from explorer.app.audit.frame import Frame
from explorer.app.audit.panels.board import Board
from explorer.app.audit.parcels.panels import ParcelPanels, Settings
from explorer.app.workspace import Workspace
from explorer.plots.layers.outlines import apart


class View(Frame[ParcelPanels]):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._board, self._settings = Board(), Settings()
        self._settings.param.watch(lambda _: self.update(ParcelPanels.show_boundaries), "tolerance")
        workspace.address.keep(self.scope, self._settings, "tolerance")

    def new_panels(self, *, first: bool) -> ParcelPanels:
        return ParcelPanels(self._board, self._settings)

    def show_shared(self) -> None:
        pair = self.subject.read(self.methods[0]).pair
        self._board.show(self.subject, self.subject.protocol.conventions.tile, lambda: apart(pair.gt))
        self.workspace.address.keep(self.scope, self._board.stage, "zoom")
