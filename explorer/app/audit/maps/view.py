"""The Audit view for grey maps: one or two methods' panels on a shared stage and threshold."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

import numpy as np
import panel as pn
import param

from explorer.app import ui
from explorer.app.audit import scores
from explorer.app.audit.frame import Frame
from explorer.app.audit.maps.panels import MapPanels, Settings, Shared
from explorer.app.audit.maps.subject import MapSubject
from explorer.app.audit.maps.threshold import ThresholdControl
from explorer.app.audit.panels.losses import Losses
from explorer.app.workspace import Workspace
from explorer.data.datasets.dataset import Case
from explorer.data.notes import Notice
from explorer.plots import stage
from explorer.protocols.protocol import Protocol
from explorer.report import html


class View(Frame[MapPanels]):
    losses: Losses
    subject: MapSubject

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._protocol: Protocol | None = None
        self._stage, self._settings = stage.Stage(self._window_moved), Settings()
        self._threshold, self.losses = ThresholdControl(), Losses(workspace)
        self._shared = Shared(
            self._stage, self._settings, self._threshold, self.losses, stage.line_source(), self._select
        )
        for names, step in (
            (["overlay", "opacity"], MapPanels.style_overlay),
            (["error_map"], MapPanels.draw_error),
            (["alpha", "lam", "weighting"], MapPanels.show_structure),
        ):
            self._settings.param.watch(partial(self._redraw, step), names)
        self._threshold.param.watch(self._threshold_moved, "threshold")
        self.losses.param.watch(self._beside_changed, "beside")
        self.losses.param.watch(lambda _: self.update(lambda panels: panels.losses.show_sums()), "region")
        workspace.address.keep(self.scope, self._settings, "overlay", "opacity", "error_map")
        self.shared_rows = [self._threshold.curves]
        self.keep_enlarged(self._threshold.curves)

    def new_panels(self, *, first: bool) -> MapPanels:
        return MapPanels(self._shared, first=first)

    def read(self) -> MapSubject:
        self.losses.forget()
        self.losses.region = None
        subject = cast(MapSubject | None, self.ahead.take()) or MapSubject(self.workspace)
        self._stage.show(subject.shape, subject.photo)
        if subject.protocol != self._protocol:
            self._follow(subject.protocol)
        self._outline(subject.truth.mask)
        return subject

    def reader(self) -> Callable[[Case], MapSubject]:
        workspace, wanted = self.workspace, (self.methods, self.losses.measures, self._threshold.cut_of)

        def read(case: Case) -> MapSubject:
            subject = MapSubject(workspace, case)
            subject.work_out(*wanted)
            return subject

        return read

    def _follow(self, protocol: Protocol) -> None:
        """Take the protocol's settings, unless the address has others."""
        self._protocol, options = protocol, protocol.conventions
        self._threshold.follow(options)
        self._settings.follow(options)
        keep = partial(self.workspace.address.keep, self.scope)
        keep(self._threshold, "threshold")
        keep(self._settings, weighting=options.weighting, alpha=options.alpha, lam=options.lam)
        keep(self.losses, "beside", "region")
        keep(self._stage, "zoom")

    def show_shared(self) -> None:
        self._threshold.show({method: self.subject.read(method).pair for method in self.methods})
        self._explain()

    def arrange(self, sections: Sequence[pn.Column]) -> None:
        self.layout.extend([self.top, *sections[:2], self.notes])
        ui.append_later(self.layout, *sections[2:], self._threshold.curves, self.all_scores)

    def show_text(self, tiles: html.Html, found: Sequence[Notice]) -> None:
        found = [*(notice for panels in self.shown for notice in panels.cliffs), *found]
        step = self._stage.window.step
        coarse = f" Showing the worst pixel of each {step}×{step}; zoom in for all." if step > 1 else ""
        self.top.show(tiles)
        self.notes.show(
            scores.warnings(self.subject, found) + scores.remarks(self.subject, found, coarse, explains=True)
        )

    def _explain(self) -> None:
        self.losses.choose(self.subject)
        self.losses.explain(self.methods, self.subject.loss)

    def _outline(self, truth: np.ndarray) -> None:
        window = self._stage.window
        self._shared.truth_outline.data = window.outline(truth[window.strided])

    def _redraw(self, step: Callable[[MapPanels], None], *_: param.parameterized.Event) -> None:
        if self.shown:
            with ui.batched(self.layout):
                self.update(step)
                self.refresh_text()

    def _threshold_moved(self, _: param.parameterized.Event) -> None:
        if self.shown and self._threshold.has_stop:
            with ui.batched(self.layout):
                self._threshold.paint()
            self._redraw(MapPanels.follow_threshold)
        elif self.shown:
            with ui.batched(self.layout):
                self.show()

    def _beside_changed(self, _: param.parameterized.Event) -> None:
        if self.shown:
            with ui.batched(self.layout):
                self._explain()
                self._redraw(MapPanels.follow_measures)

    def _window_moved(self) -> None:
        if self.shown:
            self._outline(self.subject.truth.mask)
            self._redraw(MapPanels.draw)

    def _select(self, clicked: MapPanels, key: str) -> None:
        with ui.batched(self.layout):
            for panels in self.shown:
                if panels is not clicked:
                    panels.chosen.row = ""
            clicked.chosen.toggle(key)
            self._stage.zoom_to(fix.box if (fix := clicked.why.fix) else None)
