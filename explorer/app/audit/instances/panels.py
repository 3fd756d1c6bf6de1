"""One method's instance masks, in 2-D or slice by slice."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar

import numpy as np
import param

from explorer.app import ui
from explorer.app.audit.panels.chosen_row import ChosenRow
from explorer.app.audit.panels.match_list import MOST_OF_A_KIND, Entry, match_table
from explorer.app.audit.panels.match_pictures import FIGURES, MatchPictures
from explorer.app.audit.panels.paired import Setting
from explorer.app.audit.subject import Subject
from explorer.app.components import Markup, PanelHeader
from explorer.metrics.instances.entries import OF_MATCHES
from explorer.plots import colours
from explorer.plots.layers.matches import hues
from explorer.plots.layers.planes import PLANE_NAMES, planes_of
from explorer.plots.pictures.instances import LEGEND, Section, instance_layers, sections_of, worst_slice
from explorer.report import html
from explorer.report.table import show


class InstancePanels(param.Parameterized):
    """A row's key is the numbers of its predicted and true instance in the label images; 0 is none."""

    plane = param.Integer(0, bounds=(0, 2), doc="Which of a volume's three sections is in view.")
    slice = param.Integer(0, softbounds=(0, 1))

    figures: ClassVar = FIGURES

    def __init__(self) -> None:
        super().__init__()
        self._subject: Subject
        self._section: Section | None = None
        self.chosen, self._is_moving, self._worst = ChosenRow(self._refresh), False, 0
        self._pictures = MatchPictures("instances", LEGEND, self._draw, self._tapped)
        self._title, self._table = (
            PanelHeader("instances", "Instances"),
            Markup(on_key=self._choose, css_classes=["objects"]),
        )
        self._planes = ui.Choice(lambda plane: self.param.update(plane=plane))
        self._slider = ui.slider(self, "slice", "Slice")
        self._slices = ui.box("card", ui.box("row", self._planes.widget, self._slider))
        self.layout = ui.box("stack", self._pictures.layout, self._slices, ui.box("card", self._title, self._table))
        self.rows = [self.layout]

    def show(self, subject: Subject, method: str) -> None:
        is_new, self.chosen.row = subject is not getattr(self, "_subject", None), ""
        self._subject, self._pair = subject, subject.read(method).pair
        found = self._pair.matches
        counts = f"{len(found.pairs):,} matched, {len(found.missed):,} missed, {len(found.false):,} false"
        self._title.label(f"{counts}; click one, here or in a picture, to find it")
        self._pictures.label(method, "Ground truth", self._pair.pred.ids, self._pair.gt.ids)
        self._entries = list(self._listed())
        self._slices.visible = len(subject.shape) == 3
        if not self._slices.visible:
            self._section, self._worst = None, 0
            with param.discard_events(self):
                self.param.update(plane=0, slice=0)
            self._pictures.stage.show(subject.shape, subject.photo)
        elif is_new:
            self._sections = sections_of(subject.truth.labels)
            self._scan = _scan_of(subject)
            with param.discard_events(self):
                self.plane = 0
            self._turn()
        elif self._section:
            self._worst = worst_slice(self._pair, self._section.plane)
        self._refresh()

    def place(self) -> list[Setting]:
        zoom = Setting(self._pictures.stage, "zoom")
        return [Setting(self, "plane", 0), Setting(self, "slice", self._worst), zoom]

    def figure_options(self, card: str) -> dict[str, Any]:
        zoom, section = self._pictures.stage.zoom, self._section
        if section is None:
            return {"zoom": zoom}
        voxels_a_pixel = np.take(self._subject.shape, section.plane.axes) / section.shape
        place = planes_of(self._subject.truth.labels.affine).index(section.plane)
        zoom = zoom and tuple(zoom * voxels_a_pixel.repeat(2))
        return {"zoom": zoom, "plane": PLANE_NAMES[place], "slice": self.slice}

    def _listed(self) -> Iterator[Entry]:
        pair, found, table = self._pair, self._pair.matches, self._pair.matcher.table
        measures = [each for each in self._subject.measures if each.name in OF_MATCHES and each.name != "iou"]
        unit = "Pixels" if len(self._subject.shape) == 2 else "Voxels"
        self._headings = ["GT id", "Predicted id", "Remark", unit, *([] if pair.scores is None else ["Score"]), "IoU"]
        self._headings = ["Class", *self._headings] if pair.categories else self._headings
        self._headings += map(html.measure_label, measures)
        values = [pair.iou, *(getattr(pair, each.name) for each in measures)]

        def entry(row: int, column: int, colour: str, outcome: str, remark: str, numbers: list[float]) -> Entry:
            ids = [pair.gt.ids[column] if column >= 0 else "–", pair.pred.ids[row] if row >= 0 else "–"]
            size = table.gt_areas[column] if column >= 0 else table.pred_areas[row]
            score = [] if pair.scores is None else [f"{pair.scores[row]:.3f}" if row >= 0 else "–"]
            cells = [*map(str, ids), remark, f"{size:,}", *score, *map(show, numbers)]
            if pair.categories:
                cells.insert(0, pair.classes[pair.gt_classes[column] if column >= 0 else pair.pred_classes[row]])
            return Entry(f"{row + 1} {column + 1}", colour, outcome, cells)

        blanks, differs = [np.nan] * len(values), pair.pred_classes[table.pred] != pair.gt_classes[table.gt]
        for column in found.missed[np.argsort(-table.gt_areas[found.missed], kind="stable")][:MOST_OF_A_KIND]:
            remark = _nearest("predicted", pair.pred.ids[table.pred], table.iou, differs, table.gt == column)
            yield entry(-1, column, colours.FN, "Missed", remark, blanks)
        for row in found.false[np.argsort(-table.pred_areas[found.false], kind="stable")][:MOST_OF_A_KIND]:
            remark = _nearest("GT", pair.gt.ids[table.gt], table.iou, differs, table.pred == row)
            yield entry(row, -1, colours.FP, "False", remark, blanks)
        tints = hues(found.pairs[:, 1])
        for match in np.argsort(pair.iou, kind="stable")[:MOST_OF_A_KIND]:
            row, column = found.pairs[match]
            yield entry(row, column, tints[match], "Matched", "", [each[match] for each in values])

    @param.depends("plane", watch=True)
    def _turn(self) -> None:
        if len(self._subject.shape) == 2:
            return
        self._section = section = self._sections[self.plane]
        with ui.batched(self.layout):
            self._planes.show({each.plane.name: place for place, each in enumerate(self._sections)}, self.plane)
            self._slider.end = self._subject.shape[section.plane.axis] - 1
            self.param.slice.bounds, self._worst = (0, self._slider.end), worst_slice(self._pair, section.plane)
            self._go(self._worst)
            self._pictures.stage.show(section.shape)
            self._go_to_chosen()

    def _go(self, index: int) -> None:
        self._is_moving, self.slice = True, index
        self._is_moving = False

    def _tapped(self, pred: int, gt: int) -> None:
        pairs = (self._pair.matches.pairs + 1).tolist()
        if gt:
            pred = next((row for row, column in pairs if column == gt), 0)
        else:
            gt = next((column for row, column in pairs if row == pred), 0)
        self.chosen.row = f"{pred} {gt}" if pred or gt else ""

    def _choose(self, key: str) -> None:
        with ui.batched(self.layout):
            self.chosen.toggle(key)
            self._go_to_chosen()

    def _go_to_chosen(self) -> None:
        mask = self._chosen_in(self._pair.pred.labels, self._pair.gt.labels)
        with ui.batched(self.layout):
            if mask is not None and self._section:
                self._go(int(np.count_nonzero(mask, axis=self._section.plane.axes).argmax()))
                mask = self._flat(mask.view(np.uint8))
            self._pictures.zoom_to(mask)
            self._draw()

    def _chosen_in(self, pred: np.ndarray, gt: np.ndarray) -> np.ndarray | None:
        with suppress(ValueError):
            row, column = map(int, self.chosen.row.split())
            if 0 <= row <= len(self._pair.pred.ids) and 0 <= column <= len(self._pair.gt.ids) and row + column:
                return (pred == (row or -1)) | (gt == (column or -1))
        return None

    def _flat(self, array: np.ndarray) -> np.ndarray:
        return self._section.cut(array, self.slice) if self._section else array

    def _refresh(self) -> None:
        found = self._pair.matches
        total = len(found.pairs) + len(found.false) + len(found.missed)
        words = self._headings.index("Remark") + 1
        self._table.show(match_table(self._headings, self._entries, self.chosen.row, total=total, words=words))
        self._draw()

    @param.depends("slice", watch=True)
    def _draw(self) -> None:
        if self._is_moving:
            return
        window = self._pictures.stage.window
        pred, gt = self._flat(self._pair.pred.labels), self._flat(self._pair.gt.labels)
        pixels = window.worst_pixels((pred[window.crop] > 0) != (gt[window.crop] > 0))
        pred, gt = pred[pixels], gt[pixels]
        with ui.batched(self.layout):
            if self._section and self._scan is not None:
                self._pictures.stage.show_photo(self._flat(self._scan)[..., None].repeat(3, axis=-1))
            self._pictures.draw(instance_layers(self._pair, pred, gt), pred, gt, self._chosen_in(pred, gt))


def _nearest(side: str, ids: np.ndarray, iou: np.ndarray, of_two_classes: np.ndarray, touching: np.ndarray) -> str:
    if not touching.any():
        return f"touches no {side} instance"
    best = np.where(touching, iou, 0).argmax()
    remark = f"closest is {side} {ids[best]}, at IoU {iou[best]:.2f}"
    return f"{remark}, of another class" if of_two_classes[best] else remark


def _scan_of(subject: Subject) -> np.ndarray | None:
    """The intensities as 8-bit greys."""
    if (scan := subject.read_scan(subject.truth.labels)) is None:
        return None
    scan = np.nan_to_num(scan.astype("f4"))
    low, high = np.percentile(scan[::2, ::2, ::2], [1, 99.5]).tolist()
    return ((scan.clip(low, high) - low) * (255 / (high - low or 1))).astype(np.uint8)
