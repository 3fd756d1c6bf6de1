"""The Audit view for label maps and volumes. Two methods side by side share their class, slice and zoom."""

from collections.abc import Callable
from functools import partial
from typing import Any

from explorer.app import ui
from explorer.app.audit.frame import Frame
from explorer.app.audit.labels.flat_focus import FlatFocus
from explorer.app.audit.labels.panels import LabelPanels
from explorer.app.audit.labels.volume_focus import VolumeFocus
from explorer.app.audit.labels.volume_panels import VolumePanels
from explorer.app.audit.panels.losses import Losses
from explorer.app.workspace import Workspace


class View(Frame[LabelPanels | VolumePanels]):
    losses: Losses

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.losses = Losses(workspace)
        self.losses.param.watch(self._refocus, "beside")
        self._focus: Any = None
        self._focuses: dict[int, FlatFocus | VolumeFocus] = {}
        self._is_settling = False

    def new_panels(self, *, first: bool) -> LabelPanels | VolumePanels:
        return (VolumePanels if len(self.subject.shape) == 3 else LabelPanels)(self._focus, first=first)

    def choose_measure(self, name: str) -> None:
        with ui.batched(self.layout):
            super().choose_measure(name)
            self._focus.measure_chosen()

    def show(self) -> None:
        super().show()
        self._keep_tolerances()

    def show_shared(self) -> None:
        dimensions = len(self.subject.shape)
        focus = self._focuses.get(dimensions) or self._new_focus(dimensions)
        focus.show(self.subject, self.methods)
        if focus is not self._focus:
            self._focus = focus
            focus.keep(partial(self.workspace.address.keep, self.scope))
            focus.settle()
        self.losses.choose(self.subject)
        focus.explain()

    def _new_focus(self, dimensions: int) -> FlatFocus | VolumeFocus:
        focus = self._focuses[dimensions] = (VolumeFocus if dimensions == 3 else FlatFocus)(self.losses, self._update)
        focus.param.watch(self._refocus, list(focus.chooses))
        return focus

    def _update(self, step: Callable[[Any], None]) -> None:
        if not self._is_settling:
            self.update(step)

    def _refocus(self, *_: object) -> None:
        if not self.shown or self._is_settling:
            return
        with ui.batched(self.layout):
            self._is_settling = True
            try:
                self._focus.settle()
            finally:
                self._is_settling = False
            self.losses.choose(self.subject)
            self._focus.explain()
            self.update(lambda panels: panels.show_focus())
            self.refresh_text()
            self._keep_tolerances()

    def _keep_tolerances(self) -> None:
        """Each slider has just returned to its class's own tolerance, which the address need not hold."""
        for panels, prefix in zip(self.shown, ("", "versus."), strict=False):
            self.workspace.address.keep(self.scope, panels.distances, prefix=prefix, tolerance=panels.distances.usual)
