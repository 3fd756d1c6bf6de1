"""The Audit view for grey maps: one or two methods' panels on a shared stage and threshold."""

from typing import Any

import param

from explorer.app import ui
from explorer.app.audit import scores
from explorer.app.audit.maps.panels import MethodPanels, Settings, Shared
from explorer.app.audit.maps.subject import MapSubject
from explorer.app.audit.maps.threshold import ThresholdControl
from explorer.app.audit.subject import Subject
from explorer.app.components import Markup
from explorer.app.workspace import Workspace
from explorer.plots.stage import Stage


class View:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._subject: Any = None
        self._settings = Settings()
        self._threshold = ThresholdControl(self._threshold_moved)
        self._shared = Shared(Stage(self._window_moved), self._settings, self._threshold, self._select)
        self._panels = [MethodPanels(self._shared, first=True)]
        self._tiles, self._notices = Markup(), Markup()
        self._table = Markup(on_key=lambda method: workspace.go(method=method))
        first = self._panels[0]
        self._sections = {name: ui.box("stack", part) for name, part in first.rows.items()}
        self.controls = self._threshold.layout
        self.layout = ui.box("stack", self._tiles, self._sections["pixels"], self._notices)
        ui.append_later(
            self.layout,
            self._sections["why"],
            self._sections["structure"],
            self._threshold.curves,
            ui.card("All scores on this image", "click a method to open it", self._table),
        )
        self._settings.param.watch(
            self._settings_changed, ["overlay", "opacity", "error_map", "alpha", "lam", "weighting"]
        )

    @property
    def _active(self) -> list[MethodPanels]:
        return [panels for panels in self._panels if panels.method]

    def show(self) -> None:
        workspace, old = self._workspace, self._subject
        if old is None or not old.is_of(workspace):
            self._subject = None
            self._subject = MapSubject(workspace)
            if old is None or old.protocol != workspace.protocol:
                self._threshold.follow(workspace.protocol.conventions)
                self._settings.follow(workspace.protocol.conventions)
            self._shared.show(self._subject)
        subject = self._subject
        versus = workspace.versus if workspace.versus in subject.scores else ""
        methods = [workspace.method, *([versus] if versus else [])]
        self._threshold.show({method: subject.read(method)[0] for method in methods})
        if versus and len(self._panels) == 1:
            self._panels.append(MethodPanels(self._shared, first=False))
            for name, row in self._panels[1].rows.items():
                self._sections[name].append(row)
        for panels, method in zip(self._panels, [workspace.method, versus], strict=False):
            panels.show(subject, method)
        self._tiles.show(scores.tiles(subject.measures, subject.scores, methods))
        self._table.show(scores.table(subject, methods))
        self._show_notices(subject)

    def _show_notices(self, subject: Subject) -> None:
        found = [notice for panels in self._active for notice in panels.notices] + [*self._workspace.current.notices]
        step = self._shared.stage.window.step
        coarse = f" Showing the worst pixel of each {step}×{step}; zoom in for all." if step > 1 else ""
        self._notices.show(scores.warnings(subject, found) + scores.remarks(subject, found, coarse))

    def _each(self, step: str) -> None:
        if self._subject is not None:
            with ui.batched(self.layout):
                for panels in self._active:
                    getattr(panels, step)()
                self._show_notices(self._subject)

    def _threshold_moved(self) -> None:
        with ui.batched(self.layout):
            self._threshold.paint()
        self._each("follow_threshold")

    def _window_moved(self) -> None:
        self._shared.draw()
        self._each("draw")

    def _settings_changed(self, *events: param.parameterized.Event) -> None:
        steps = {"overlay": "style_overlay", "opacity": "style_overlay", "error_map": "draw_error"}
        for step in dict.fromkeys(steps.get(event.name, "show_structure") for event in events):
            self._each(step)

    def _select(self, chosen: MethodPanels, key: str) -> None:
        with ui.batched(self.layout):
            for panels in self._active:
                fix: Any = panels.why.choose(key if panels is chosen else "")
                if panels is chosen:
                    self._shared.highlight(fix)
