"""The Audit view for instance masks."""

from explorer.app.audit.frame import Frame
from explorer.app.audit.instances.panels import InstancePanels


class View(Frame[InstancePanels]):
    def new_panels(self, *, first: bool) -> InstancePanels:
        return InstancePanels()
