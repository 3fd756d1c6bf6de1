"""The Audit view for label maps and volumes."""

from explorer.app.audit.labels.panels import LabelPanels
from explorer.app.audit.labels.volume_panels import VolumePanels
from explorer.app.audit.subject import Subject
from explorer.app.audit.view import FamilyView, Panels


class View(FamilyView):
    def panels_for(self, subject: Subject) -> type[Panels]:
        return VolumePanels if len(subject.shape) == 3 else LabelPanels
