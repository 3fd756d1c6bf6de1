"""The Audit view for detections, with the score slider that the methods share."""

import math

import numpy as np

from explorer.app import ui
from explorer.app.audit.boxes.panels import BoxPanels, Settings
from explorer.app.audit.panels.paired import PairedFrame
from explorer.app.workspace import Workspace


class View(PairedFrame[BoxPanels]):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._settings, self._options = Settings(), None
        self._settings.param.watch(lambda _: self.update(BoxPanels.draw), "score")
        self._slider = ui.slider(self._settings, "score", "Lowest score shown")
        self.controls = ui.box("joined wide", self._slider)

    def new_panels(self, *, first: bool) -> BoxPanels:
        return BoxPanels(self._settings)

    def show_shared(self) -> None:
        subject = self.subject
        if subject.protocol.conventions != self._options:
            self._options = subject.protocol.conventions
            self._settings.score = subject.protocol.conventions.min_score or 0
            self.workspace.address.keep(self.scope, self._settings, score=self._settings.score)
        stated = np.concatenate([[0, 1], *(subject.read(method).pair.pred.scores for method in subject.scores)])
        low, high, old = math.floor(stated.min()), math.ceil(stated.max()), self._slider.start
        self._slider.param.update(start=low, end=high, step=(high - low) / 100)
        score = self._settings.score
        self._settings.score = low if score == old else min(max(score, low), high)
