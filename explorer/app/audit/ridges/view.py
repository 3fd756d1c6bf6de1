"""The Audit view for parcel edge maps: that of edge maps, on a scene that may be cut into tiles."""

from explorer.app.audit.edges import view as edges
from explorer.app.audit.ridges.panels import RidgePanels


class View(edges.View):
    def new_panels(self, *, first: bool) -> RidgePanels:
        return RidgePanels(self.board, self.settings, first=first)

    def show_shared(self) -> None:
        self.board.show(self.subject, self.subject.protocol.conventions.tile)
        self.workspace.address.keep(self.scope, self.board.stage, "zoom")
