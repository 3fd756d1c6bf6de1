"""What the methods side by side share of a 2-D label map: the class, the zoom, and how classes are painted."""

from collections.abc import Callable
from typing import Any

import numpy as np
import param

from explorer.app.audit.labels.focus import Focus
from explorer.app.audit.panels.losses import Losses
from explorer.app.audit.subject import Subject
from explorer.metrics.labels.pair import LabelPair
from explorer.metrics.loss.maps import Loss
from explorer.metrics.measure import Measure
from explorer.plots import stage
from explorer.plots.window import Window


class FlatFocus(Focus):
    opacity = param.Number(0.6, bounds=(0, 1), step=0.05)
    hidden = param.String("0", regex=r"^-?\d+(,-?\d+)*$", doc="The labels that are not painted, between commas.")

    def __init__(self, losses: Losses, update: Callable[[Callable[[Any], None]], None]) -> None:
        super().__init__(losses, update)
        self.stage, self.outline = stage.Stage(self._window_moved), stage.line_source()
        self._explained: tuple = ()
        self.param.watch(lambda *_: update(lambda panels: panels.restyle()), ["opacity", "hidden"])
        losses.param.watch(lambda _: update(lambda panels: panels.show_sums()), "region")

    @property
    def hidden_labels(self) -> set[int]:
        return {int(label) for label in self.hidden.split(",") if label}

    def toggle(self, label: str) -> None:
        self.hidden = ",".join(map(str, sorted(self.hidden_labels ^ {int(label)}))) or "-1"

    def keep(self, keep: Callable[..., None]) -> None:
        keep(self, "label", "cell", "opacity", "hidden")
        keep(self.losses, "beside", "region")
        keep(self.stage, "zoom")

    def open(self, subject: Subject) -> None:
        self.stage.show(subject.shape, subject.photo)

    def settle(self) -> None:
        if self.label not in self.classes:
            self.label = ""

    def explain(self) -> None:
        if self._explained != (self.subject, self.label):
            self._explained = self.subject, self.label
            self.losses.forget()
            stage.clear(self.stage.highlight)
        self.losses.explain(list(self.errors), self._loss_map)
        self._draw_outline()

    def choose_class(self, name: str) -> None:
        self.param.update(label="" if name == self.label else name, cell="")
        self.frame(self.class_box())

    def choose_cell(self, pair: LabelPair, cell: str) -> None:
        self.cell = "" if cell == self.cell else cell
        self.frame(pair.confused(*map(int, cell.split()))[0] if self.cell else ())

    def frame(self, box: tuple[slice, ...], points: np.ndarray | None = None) -> None:
        ends = [int(end) for side in box for end in (side.start, side.stop)]
        self.stage.zoom_to(ends or None)
        if points is None:
            stage.clear(self.stage.highlight)
        else:
            mask = np.zeros(self.subject.shape, bool)
            mask[tuple(points.T)] = True
            self.stage.mark(Window(*ends), mask[box])

    def _loss_map(self, method: str, measure: Measure) -> Loss:
        loss = self.loss(method, measure)
        return Loss(measure, loss.score, loss.best, loss.estimated, loss.values)

    def _draw_outline(self) -> None:
        window, pair = self.stage.window, self.pairs[0]
        gt = pair.gt[window.strided]
        self.outline.data = window.outline(np.isin(gt, pair.regions.get(self.label, ())) if self.label else gt != 0)

    def _window_moved(self) -> None:
        self._draw_outline()
        self.update(lambda panels: panels.follow_window())
