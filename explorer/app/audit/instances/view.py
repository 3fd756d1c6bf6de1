"""The Audit view for instance masks."""

from explorer.app.audit.instances.panels import InstancePanels
from explorer.app.audit.panels.paired import PairedFrame


class View(PairedFrame[InstancePanels]):
    def new_panels(self, *, first: bool) -> InstancePanels:
        return InstancePanels()
