"""One method's panels for a volume: three planes, the error in each slice, and the surface distances."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import param
from bokeh import events, models

from explorer.app import ui
from explorer.app.audit.labels import tables as label_tables
from explorer.app.audit.labels.distances import Distances
from explorer.app.audit.labels.slices import SlicePanel
from explorer.app.audit.subject import Subject
from explorer.app.components import Markup, PanelHeader
from explorer.plots import colours
from explorer.plots.charts.look import chart
from explorer.plots.layers.planes import planes_of
from explorer.plots.pictures.labels import LEGEND, OUTCOMES, label_colours, outcome_codes, positions
from explorer.plots.window import packed_colours
from explorer.report import html

_FOUND = colours.DISTANCE[0]  # White would be lost on a grey scan.
_OUTCOMES = packed_colours([colours.CLEAR, _FOUND + "80", *OUTCOMES[2:]])
_CLEAR, _VOID, _PICKED = packed_colours([colours.CLEAR, colours.IGNORED, colours.HIGHLIGHT])
_DISTANCES = packed_colours([colours.CLEAR, *colours.ramp(*colours.DISTANCE, steps=255)])


class VolumePanels(param.Parameterized):
    mode = param.Selector(objects=["Errors", "Distance", "GT", "Prediction"])
    opacity = param.Number(0.75, bounds=(0, 1), step=0.05)
    level = param.Number(0.5, softbounds=(0, 1), step=0.01)
    window = param.Number(1.0, softbounds=(0, 1), step=0.01)

    def __init__(self) -> None:
        super().__init__()
        self._subject: Subject
        self._class, self._cell, self._is_moving = "", "", False
        self._greys = models.LinearColorMapper(colours.ramp(*colours.GREYS), low=0, high=1)
        self._names = models.ColumnDataSource({"name": []})
        self._planes = [SlicePanel(f"plane-{number}", self._greys, self._names, self._go) for number in range(3)]
        for panel in self._planes:
            panel.param.watch(partial(self._slid, panel), "index")
        self._choice, self._legend = ui.Choice(self._choose_class), Markup()
        self._tables = label_tables.ClassTables("voxels", "inspect it", self._choose_class, self._choose_cell)
        self._distances, self._profile_title = Distances(), PanelHeader("profile", "Error in each slice")
        self._windowing = [ui.slider(self, "level", "Level"), ui.slider(self, "window", "Window")]
        self._farthest = ui.button("Farthest point", self._go_farthest)
        controls = ui.box(
            "row",
            self._choice.widget,
            ui.segments(self, "mode"),
            ui.button("Worst slice", self._go_worst),
            self._farthest,
            ui.slider(self, "opacity", "Opacity", max_width=260),
            *self._windowing,
        )
        profile = ui.box("card", self._profile_title, ui.bokeh(self._profile_chart()), html.legend(LEGEND[1:3]))
        self._charts = ui.box("halves", profile, self._distances.layout)
        planes = ui.box("thirds", *(panel.layout for panel in self._planes))
        self.layout = ui.box("stack", planes, ui.box("card", controls, self._legend), self._charts, self._tables.layout)
        self.rows = [self.layout]

    def _profile_chart(self) -> models.Plot:
        self._errors = models.ColumnDataSource({"slice": [], "fp": [], "fn": []})
        plot = chart("Slice", "Wrong voxels", height=250, name="slices")
        plot.y_range.start, plot.xaxis.ticker = 0, models.AdaptiveTicker(min_interval=1)
        fills = [colours.FN, colours.FP]
        plot.vbar_stack(["fn", "fp"], x="slice", width=0.9, fill_color=fills, line_color=None, source=self._errors)
        self._cursor = models.Span(dimension="height", line_color=colours.AXIS, line_width=2)
        plot.add_layout(self._cursor)
        plot.on_event(events.Tap, lambda event: self._go({self._planes[0].plane.axis: round(event.x)}))
        return plot

    def show(self, subject: Subject, method: str) -> None:
        is_new = subject is not getattr(self, "_subject", None)
        self._subject, self._method, self._pair = subject, method, subject.read(method).pair
        if is_new:
            self._read_scan()
        self._tints, labels = label_colours(self._pair), self._pair.confusion.labels
        self._names.data = {"name": [label_tables.name_of(subject, label) for label in labels]}
        for panel, plane in zip(self._planes, planes_of(subject.truth.affine), strict=True):
            panel.show(plane, subject.shape, subject.truth.spacing or (1, 1, 1), method)
        keeps = not is_new and self._class in label_tables.present(self._pair)
        self._choose_class(self._class if keeps else label_tables.hardest(self._pair), stay=keeps)

    def _read_scan(self) -> None:
        self._scan = self._subject.read_scan(self._subject.truth)
        for slider in self._windowing:
            slider.visible = self._scan is not None
        if self._scan is not None:
            sample = np.nan_to_num(self._scan[::3, ::3, ::3].astype(float), posinf=0, neginf=0)
            least, low, high, most = np.percentile(sample, [0, 1, 99.5, 100]).tolist()
            span = (most - least) or 1
            self._windowing[0].param.update(start=least, end=least + span, step=span / 500)
            self._windowing[1].param.update(start=span / 500, end=span, step=span / 500)
            self.param.update(level=(low + high) / 2, window=(high - low) or span)

    def _choose_class(self, name: str, *, stay: bool = False) -> None:
        subject, pair = self._subject, self._pair
        self._class, self._cell = name, ""
        title, axial = label_tables.name_of(subject, name) if name else "", self._planes[0].plane
        with ui.batched(self.layout):
            self._choice.show(
                {label_tables.name_of(subject, each): each for each in label_tables.present(pair)}, name or None
            )
            self._distances.show(pair, name, title, subject.protocol.conventions)
            self._points, self._shares = self._distances.points()
            self._farthest.disabled, self._charts.visible = not len(self._shares), bool(name)
            self._profile_title.label(f"{title}, {axial.name.lower()}; click a bar")
            self._errors.data = {"slice": [], "fp": [], "fn": []}
            box = pair.box(name) if name else ()
            if box:
                counts, used = pair.errors_along(name, axial.axis), box[axial.axis]
                self._errors.data = {"slice": np.r_[used], "fp": counts.fp[used], "fn": counts.fn[used]}
            for panel in self._planes:
                panel.frame(box)
            self._show_tables()
            if stay:
                self._go({})
            else:
                self._go_worst()

    def _choose_cell(self, cell: str) -> None:
        self._cell = "" if cell == self._cell else cell
        box, voxel = self._pair.confused(*map(int, cell.split()))
        with ui.batched(self.layout):
            for panel in self._planes:
                panel.frame(box)
            self._show_tables()
            self._go(dict(enumerate(voxel)))

    def _show_tables(self) -> None:
        self._tables.show(self._subject, self._method, self._tints, self._class, self._cell)

    def _go_worst(self) -> None:
        voxel = {axis: side // 2 for axis, side in enumerate(self._subject.shape)}
        for axis in voxel if self._class else ():
            counts = self._pair.errors_along(self._class, axis)
            wrong = counts.fp + counts.fn
            voxel[axis] = int((wrong if wrong.any() else counts.tp).argmax())
        self._go(voxel)

    def _go_farthest(self) -> None:
        self._cell, self.mode = "", "Distance"
        self._go(dict(enumerate(self._points[self._shares.argmax()].tolist())))

    def _go(self, voxel: Mapping[int, int]) -> None:
        self._is_moving = True
        with ui.batched(self.layout):
            for panel in self._planes:
                axis = panel.plane.axis
                panel.index = min(max(voxel.get(axis, panel.index), 0), self._subject.shape[axis] - 1)
            self._is_moving = False
            self._draw(self._planes)

    def _slid(self, panel: SlicePanel, _: object) -> None:
        if not self._is_moving:
            with ui.batched(self.layout):
                self._draw([panel])

    @param.depends("mode", watch=True)
    def _switched(self) -> None:
        self._cell = ""
        self._go({})

    @param.depends("opacity", "level", "window", watch=True)
    def _restyle(self) -> None:
        with ui.batched(self.layout):
            self._greys.update(low=self.level - self.window / 2, high=self.level + self.window / 2)
            for panel in self._planes:
                panel.paint.glyph.global_alpha = self.opacity

    def _draw(self, panels: Sequence[SlicePanel]) -> None:
        labels, voxel = self._pair.confusion.labels, {panel.plane.axis: panel.index for panel in self._planes}
        for panel in panels:
            pred, gt = panel.cut(self._pair.pred), panel.cut(self._pair.gt)
            scan = None if self._scan is None else panel.cut(self._scan).astype(np.float32)
            paint = self._paint(panel, pred, gt)
            if (void := self._subject.truth.void) is not None:
                paint[panel.cut(void)] = _VOID
            panel.draw(scan=scan, paint=paint, gt=positions(gt, labels), pred=positions(pred, labels))
        for panel in self._planes:
            panel.mark([voxel[axis] for axis in range(3)])
        self._cursor.location = self._planes[0].index
        self._legend.show(self._legend_html())
        self._restyle()

    def _paint(self, panel: SlicePanel, pred: np.ndarray, gt: np.ndarray) -> np.ndarray:
        labels = self._pair.confusion.labels
        tints = packed_colours([self._tints[label] if label else colours.CLEAR for label in labels])
        if self.mode in ("GT", "Prediction") and not self._cell:
            return tints[positions(gt if self.mode == "GT" else pred, labels)]
        # Without a scan, the GT's other classes show where this is.
        others = packed_colours(
            [colours.AXIS + "50" if label and self._scan is None else colours.CLEAR for label in labels]
        )
        if self._cell:
            true, predicted = map(int, self._cell.split())
            marks = np.where((gt == true) & (pred == predicted), _PICKED, _CLEAR)
        elif self.mode == "Distance":
            marks = _DISTANCES[self._distance_codes(panel, gt.shape)]
        else:
            region = self._pair.regions.get(self._class, ())
            marks = _OUTCOMES[outcome_codes(np.isin(pred, region), np.isin(gt, region))]
        return np.where(marks != 0, marks, others[positions(gt, labels)])

    def _distance_codes(self, panel: SlicePanel, shape: tuple[int, ...]) -> np.ndarray:
        plane, codes = panel.plane, np.zeros(shape, np.uint8)
        inside = self._points[:, plane.axis] == panel.index
        place = [
            plane.turned(side, self._points[inside, axis], self._subject.shape) for side, axis in enumerate(plane.axes)
        ]
        np.maximum.at(codes, tuple(place), 1 + (254 * self._shares[inside]).astype(np.uint8))
        return codes

    def _legend_html(self) -> str:
        subject = self._subject
        if self._cell:
            return html.legend(label_tables.cell_legend(subject, self._cell))
        if self.mode == "Distance":
            return self._distances.legend() or html.hint("One side lacks this class, so there are no distances.")
        if self.mode == "Errors":
            key = [(_FOUND, "Found"), *LEGEND[1:3]]
            if self._scan is None:
                key.append((colours.GRID, "Other classes"))
        else:
            key = [(tint, label_tables.name_of(subject, label)) for label, tint in self._tints.items() if label]
        return html.legend(key if subject.truth.void is None else [*key, (colours.IGNORED, "Void")])
