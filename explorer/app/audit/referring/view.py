"""The Audit view for language-guided masks."""

from explorer.app.audit.panels.paired import PairedFrame
from explorer.app.audit.referring.panels import TargetPanels


class View(PairedFrame[TargetPanels]):
    def new_panels(self, *, first: bool) -> TargetPanels:
        return TargetPanels()
