"""The Audit view for language-guided masks."""

from explorer.app.audit.frame import Frame
from explorer.app.audit.referring.panels import TargetPanels


class View(Frame[TargetPanels]):
    def new_panels(self, *, first: bool) -> TargetPanels:
        return TargetPanels()
