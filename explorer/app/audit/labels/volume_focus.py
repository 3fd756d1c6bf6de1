"""What the methods side by side share of a volume: the class, the three slices, the scan and how it is shown."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, ClassVar

import numpy as np
import panel as pn
import param
from bokeh import models

from explorer.app import ui
from explorer.app.audit.labels import tables as label_tables
from explorer.app.audit.labels.focus import Focus
from explorer.app.audit.labels.slices import PlaneStage
from explorer.app.audit.panels.losses import Losses
from explorer.app.audit.subject import Subject
from explorer.metrics.labels.pair import LabelPair
from explorer.metrics.loss.labels import LabelLoss
from explorer.metrics.loss.maps import UndefinedLossError
from explorer.plots import colours
from explorer.plots.layers.classes import hardest, present, worst_index
from explorer.plots.layers.loss import scale_top
from explorer.plots.layers.planes import planes_of, scan_window

MODES = ["Errors", "Loss", "Gain", "Distance", "GT", "Prediction"]


class VolumeFocus(Focus):
    voxel = param.NumericTuple(None, length=3, doc="Where the three planes meet.")
    all_classes = param.Boolean(doc="Whether all are in view. Otherwise no `label` stands for the hardest.")
    box = param.NumericTuple(None, length=6, doc="Where a loss map is summed: the start and stop along each axis.")
    mode = param.Selector(objects=MODES)
    opacity = param.Number(0.75, bounds=(0, 1), step=0.05)
    level = param.Number(0.5, softbounds=(0, 1), step=0.01)
    window = param.Number(1.0, softbounds=(0, 1), step=0.01)

    chooses: ClassVar = (*Focus.chooses, "all_classes")

    def __init__(self, losses: Losses, update: Callable[[Callable[[Any], None]], None]) -> None:
        super().__init__(losses, update)
        self.planes = [PlaneStage() for _ in range(3)]
        self.greys = models.LinearColorMapper(colours.ramp(*colours.GREYS), low=0, high=1)
        self.scan: np.ndarray | None = None
        self.class_losses: dict[str, LabelLoss] = {}
        self.top = 1.0
        self._keep: Callable[..., None] = lambda *_, **__: None
        self._placed_for: str | None = None
        self._choice, self._modes = ui.Choice(self.choose_class, css_classes=["label"]), ui.segments(self, "mode")
        self._windowing = [ui.slider(self, "level", "Level"), ui.slider(self, "window", "Window")]
        self.param.watch(self._moved, "voxel")
        self.param.watch(lambda _: update(lambda panels: panels.show_sums()), "box")
        self.param.watch(self._switched, "mode")
        self.param.watch(self._restyle, ["opacity", "level", "window"])

    def controls(self, farthest: pn.widgets.Button) -> pn.Column:
        worst, opacity = ui.button("Worst slice", self._go_worst), ui.slider(self, "opacity", "Opacity", max_width=260)
        return ui.box("row", self._choice.widget, self._modes, worst, farthest, opacity, *self._windowing)

    def keep(self, keep: Callable[..., None]) -> None:
        self._keep = keep
        keep(self, "all_classes", "label", "cell")
        self.settle()
        keep(self, "voxel", "box", "mode", "opacity", **self._window_defaults)
        keep(self.losses, "beside")
        self._keep_zooms()

    def _keep_zooms(self) -> None:
        for number, (plane, zoom) in enumerate(zip(self.planes, self._class_zooms, strict=True)):
            self._keep(plane.stage, prefix=f"plane-{number}.", zoom=zoom)

    def open(self, subject: Subject) -> None:
        for shared, plane in zip(self.planes, planes_of(subject.truth.affine), strict=True):
            shared.show(plane, subject.shape, subject.truth.spacing or (1, 1, 1))
        self._read_scan(subject)
        self._placed_for, self.label, self.voxel, self.box = None, "", None, None

    def settle(self) -> None:
        classes = self.classes
        if self.all_classes:
            self.label = ""
        elif self.label not in classes:
            self.label = hardest(self.pairs[0]) or next(iter(classes), "")
        if self.label != self._placed_for or self.voxel is None:
            self._placed_for = self.label
            self.frame(self.class_box())
            self._class_zooms = [plane.stage.zoom for plane in self.planes]
            self._keep_zooms()
            self._go_worst()
        self.go({})
        named = {label_tables.name_of(self.subject, each): each for each in classes}
        # Panel takes a choice of "" for the first option, so it must be that.
        self._choice.show({"All classes": ""} | named if len(named) > 1 or not self.label else named, self.label)
        if self.mode == "Gain" and len(self.errors) == 1:
            self.mode = "Loss"
        self._modes.options = [mode for mode in MODES if mode != "Gain" or len(self.errors) > 1]

    def explain(self) -> None:
        """Only wrong voxels' losses are kept, and a slice is filled in when it is drawn."""
        self.class_losses = {}
        for method in self.errors:
            with suppress(UndefinedLossError):  # "Why this score" gives the reason.
                self.class_losses[method] = self.loss(method, self.losses.measures[0])
        self.top = scale_top(*(each for loss in self.class_losses.values() for each in loss.shares.values()))

    def measure_chosen(self) -> None:
        self.mode = "Gain" if self.mode == "Gain" else "Loss"

    def choose_class(self, name: str) -> None:
        self.param.update(label=name, cell="", all_classes=not name)

    def narrow_box(self, ends: Mapping[int, tuple[int, int]]) -> None:
        """Set the box along some axes. A new one runs through the whole volume along the others."""
        now = self.box_ends or [(0, side) for side in self.subject.shape]
        self.box = tuple(end for axis, own in enumerate(now) for end in ends.get(axis, own))

    @property
    def box_ends(self) -> list[tuple[int, int]]:
        return list(zip(self.box[::2], self.box[1::2], strict=True)) if self.box else []

    def in_box(self, loss: LabelLoss) -> float:
        return loss.sum_in(tuple(slice(*ends) for ends in self.box_ends))

    def choose_cell(self, pair: LabelPair, cell: str) -> None:
        self.cell = "" if cell == self.cell else cell
        box, voxel = pair.confused(*map(int, cell.split()))
        self.frame(box)
        self.go(dict(enumerate(voxel)))

    def frame(self, box: tuple[slice, ...], points: np.ndarray | None = None) -> None:
        for plane in self.planes:
            plane.frame(box)
        if points is not None:
            for axis in range(3):  # The fullest slice each way, within those before, meets at one of the points.
                points = points[points[:, axis] == np.bincount(points[:, axis]).argmax()]
            self.go(dict(enumerate(points[0].tolist())))

    def go(self, indices: Mapping[int, int]) -> None:
        """Move along some axes."""
        now = self.voxel or [side // 2 for side in self.subject.shape]
        sides = enumerate(self.subject.shape)
        self.voxel = tuple(min(max(int(indices.get(axis, now[axis])), 0), side - 1) for axis, side in sides)

    def _go_worst(self) -> None:
        pair = next((each for each in self.pairs if self.label in present(each)), self.pairs[0])
        self.go({axis: worst_index(pair, self.label, axis) for axis in range(3)})

    def _moved(self, _: object) -> None:
        if self.voxel is None and self._placed_for is not None:  # An address that names no voxel.
            self._go_worst()
        elif self.voxel and not all(0 <= at < side for at, side in zip(self.voxel, self.subject.shape, strict=True)):
            self.go({})
        elif self.voxel:
            self.update(lambda panels: panels.follow_voxel())

    def _switched(self, _: object) -> None:
        self.cell = ""
        self.update(lambda panels: panels.draw())

    def _restyle(self, *_: object) -> None:
        self.greys.update(low=self.level - self.window / 2, high=self.level + self.window / 2)
        self.update(lambda panels: panels.restyle())

    def _read_scan(self, subject: Subject) -> None:
        self.scan = subject.read_scan(subject.truth)
        for slider in self._windowing:
            slider.visible = self.scan is not None
        if self.scan is not None:
            least, span, level, width = scan_window(self.scan)
            self._windowing[0].param.update(start=least, end=least + span, step=span / 500)
            self._windowing[1].param.update(start=span / 500, end=span, step=span / 500)
            self.param.update(level=level, window=width)
        self._window_defaults = {"level": self.level, "window": self.window}
        self._keep(self, **self._window_defaults)
