"""The Audit view for label maps and volumes."""

from explorer.app.audit.frame import Frame
from explorer.app.audit.labels.panels import LabelPanels
from explorer.app.audit.labels.volume_panels import VolumePanels


class View(Frame[LabelPanels | VolumePanels]):
    def new_panels(self, *, first: bool) -> LabelPanels | VolumePanels:
        return VolumePanels() if len(self.subject.shape) == 3 else LabelPanels()
