"""One method's panels for a volume: three planes, the error in each slice, and the surface distances."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from bokeh import events, models

from explorer.app import ui
from explorer.app.audit.labels import tables as label_tables
from explorer.app.audit.labels.distances import Distances
from explorer.app.audit.labels.slices import SlicePanel
from explorer.app.audit.labels.volume_focus import VolumeFocus
from explorer.app.audit.labels.why import WhyClasses
from explorer.app.audit.panels.loss_cards import ESTIMATED, share_of, signed
from explorer.app.audit.subject import Subject
from explorer.app.components import Markup, PanelHeader
from explorer.plots import colours
from explorer.plots.charts.look import chart
from explorer.plots.layers import loss as scale
from explorer.plots.layers.classes import distance_codes, present
from explorer.plots.layers.planes import PLANE_NAMES
from explorer.plots.pictures.labels import LEGEND, OUTCOMES, label_colours, outcome_codes, positions
from explorer.plots.window import packed_colours
from explorer.report import html
from explorer.report.table import show

_FOUND = colours.DISTANCE[0]  # White would be lost on a grey scan.
_OUTCOMES = packed_colours([colours.CLEAR, _FOUND + "80", *OUTCOMES[2:]])
_CLEAR, _VOID, _PICKED = packed_colours([colours.CLEAR, colours.IGNORED, colours.HIGHLIGHT])
_DISTANCES = packed_colours([colours.CLEAR, *colours.ramp(*colours.DISTANCE, steps=255)])
# The scales' palest ends are left off, for the same reason.
_STOPS = {"Loss": (*scale.REGAINED[1:], *scale.LOST[:-1]), "Gain": scale.LEAD[1:-1]}
_SHADES = {mode: packed_colours(colours.ramp(*stops, steps=255)) for mode, stops in _STOPS.items()}
_PAINTED = {"Errors": "errors", "Cell": "errors", "Loss": "loss", "Gain": "difference", "Distance": "contours"}
_PAINTED |= {"GT": "truth", "Prediction": "prediction"}


class VolumePanels:
    figures: ClassVar = {name: name for name in ("why", "confusion", "distances")} | {
        "profile": "slices",
        "plane-0": "errors",
        "plane-1": "errors",
        "plane-2": "errors",
    }

    def __init__(self, focus: VolumeFocus, *, first: bool) -> None:
        self._focus, self._first = focus, first
        self._names = models.ColumnDataSource({"name": []})
        self._planes = [
            SlicePanel(f"plane-{number}", shared, focus.greys, self._names, focus.go, focus.narrow_box, first=first)
            for number, shared in enumerate(focus.planes)
        ]
        self._legend = Markup(on_key=lambda _: focus.param.update(box=None), css_classes=["key"])
        self._why = WhyClasses(focus, "voxel", first=first)
        self._tables = label_tables.ClassTables("voxels", "inspect it", focus.choose_class, self._choose_cell)
        self.distances, self._profile_title = Distances(), PanelHeader("profile", "Error in each slice")
        self._farthest = ui.button("Farthest point", self._go_farthest)
        profile = ui.box("card", self._profile_title, ui.bokeh(self._profile_chart()), html.legend(LEGEND[1:3]))
        self._charts = ui.box("halves", profile, self.distances.layout)
        self._pictures = ui.box("thirds planes", *(panel.layout for panel in self._planes))
        controls = [focus.controls(self._farthest)] if first else []
        self.rows = [
            ui.box("stack close", *controls, self._pictures, self._legend),
            ui.box("halves", self._tables.layout, self._why.layout),
            ui.box("stack", self._charts),
        ]

    def _profile_chart(self) -> models.Plot:
        self._errors = models.ColumnDataSource({"slice": [], "fp": [], "fn": []})
        plot = chart("Slice", "Wrong voxels", height=250, name="slices" if self._first else "versus slices")
        plot.y_range.start, plot.xaxis.ticker = 0, models.AdaptiveTicker(min_interval=1)
        fills = [colours.FN, colours.FP]
        plot.vbar_stack(["fn", "fp"], x="slice", width=0.9, fill_color=fills, line_color=None, source=self._errors)
        self._cursor = models.Span(dimension="height", line_color=colours.AXIS, line_width=2)
        plot.add_layout(self._cursor)
        plot.on_event(events.Tap, lambda event: self._focus.go({self._planes[0].plane.axis: round(event.x)}))
        return plot

    def show(self, subject: Subject, method: str) -> None:
        self._subject, self._method, self._pair = subject, method, subject.read(method).pair
        self._tints, labels = label_colours(self._pair), self._pair.confusion.labels
        self._names.data = {"name": [label_tables.name_of(subject, label) for label in labels]}
        for panel in self._planes:
            panel.show(method)
        self.show_focus()

    def show_focus(self) -> None:
        subject, pair, focus = self._subject, self._pair, self._focus
        name = focus.label if focus.label in present(pair) else ""
        axial = self._planes[0].plane
        self.distances.show(pair, name, f"{focus.class_name}, {self._method}", subject.protocol.conventions)
        self._points, self._shares = self.distances.points()
        self._farthest.disabled, self._charts.visible = not len(self._shares), bool(name)
        self._profile_title.label(f"{focus.class_name}, {axial.name.lower()}, {self._method}; click a bar")
        self._errors.data = {"slice": [], "fp": [], "fn": []}
        if name:
            counts, used = pair.errors_along(name, axial.axis), pair.box(name)[axial.axis]
            self._errors.data = {"slice": np.r_[used], "fp": counts.fp[used], "fn": counts.fn[used]}
        self._tables.show(subject, self._method, self._tints, focus.label, focus.cell)
        self._why.show(self._method)
        self.draw()

    def draw(self) -> None:
        # There is one signed map for the two methods.
        self._pictures.visible = self._first or self._mode != "Gain"
        self._draw(self._planes)
        self.show_sums()
        self.restyle()

    def show_sums(self) -> None:
        self._legend.show(self._legend_html() if self._pictures.visible else "")
        self._draw_box()

    def _draw_box(self) -> None:
        for panel in self._planes:
            panel.show_box(self._focus.box_ends, sums=self._mode in _STOPS)

    def figure_options(self, card: str) -> dict[str, Any]:
        focus, number = self._focus, int(card[-1]) if card.startswith("plane") else 0
        shared = focus.planes[number]
        options = focus.figure_options(card) | {
            "label": focus.label or "all",
            "region": shared.section_of(focus.box_ends, self._planes[number].index),
            "plane": PLANE_NAMES[number],
            "slice": self._planes[number].index,
            "opacity": focus.opacity,
            "window": (focus.level, focus.window),
            "tolerance": self.distances.tolerance,
            "zoom": tuple(shared.stage.zoom / shared.steps.repeat(2)) if shared.stage.zoom else "whole",
        }
        return options | {"panel": _PAINTED[self._mode]} if card.startswith("plane") else options

    def follow_voxel(self) -> None:
        self._draw([panel for panel in self._planes if panel.index != self._focus.voxel[panel.plane.axis]])
        self._draw_box()

    def restyle(self) -> None:
        for panel in self._planes:
            panel.paint.glyph.global_alpha = self._focus.opacity

    def _choose_cell(self, cell: str) -> None:
        with ui.batched(*self.rows):
            self._focus.choose_cell(self._pair, cell)

    def _go_farthest(self) -> None:
        with ui.batched(*self.rows):
            self._focus.param.update(cell="", mode="Distance")
            self._focus.go(dict(enumerate(self._points[self._shares.argmax()].tolist())))

    @property
    def _mode(self) -> str:
        """The one chosen, or else the errors if it would have nothing to paint."""
        focus = self._focus
        paints = {
            "Distance": len(self._shares) > 0,
            "Loss": self._method in focus.class_losses,
            "Gain": len(focus.class_losses) == 2,
        }
        return "Cell" if focus.cell else focus.mode if paints.get(focus.mode, True) else "Errors"

    def _draw(self, panels: Sequence[SlicePanel]) -> None:
        labels, focus = self._pair.confusion.labels, self._focus
        for panel in panels:
            panel.move_to(focus.voxel[panel.plane.axis])
            pred, gt, loss = panel.cut(self._pair.pred), panel.cut(self._pair.gt), self._loss_in(panel)
            scan = None if focus.scan is None else panel.cut(focus.scan).astype(np.float32)
            paint = self._paint(panel, pred, gt, loss)
            if (void := self._subject.truth.void) is not None:
                paint[panel.cut(void)] = _VOID
            verb = f"{self._method} gains" if self._mode == "Gain" else "loses"
            panel.draw(verb, scan=scan, paint=paint, gt=positions(gt, labels), pred=positions(pred, labels), loss=loss)
        for panel in self._planes:
            panel.mark(focus.voxel)
        self._cursor.location = self._planes[0].index

    def _loss_in(self, panel: SlicePanel) -> np.ndarray | None:
        if self._mode not in _STOPS:
            return None
        losses, axis = self._focus.class_losses, panel.plane.axis
        if self._mode == "Gain":
            own, other = (loss.section(axis, panel.index) for loss in losses.values())
            section = other - own
        else:
            section = losses[self._method].section(axis, panel.index)
        return panel.plane.cut(np.expand_dims(section.astype(np.float32), axis), 0)

    def _paint(self, panel: SlicePanel, pred: np.ndarray, gt: np.ndarray, loss: np.ndarray | None) -> np.ndarray:
        labels, mode, focus = self._pair.confusion.labels, self._mode, self._focus
        if mode in ("GT", "Prediction"):
            tints = packed_colours([self._tints[label] if label else colours.CLEAR for label in labels])
            return tints[positions(gt if mode == "GT" else pred, labels)]
        # Without a scan, the GT's other classes show where this is.
        others = packed_colours(
            [colours.AXIS + "50" if label and focus.scan is None else colours.CLEAR for label in labels]
        )
        if mode == "Cell":
            true, predicted = map(int, focus.cell.split())
            marks = np.where((gt == true) & (pred == predicted), _PICKED, _CLEAR)
        elif mode == "Distance":
            marks = _DISTANCES[
                distance_codes(self._points, self._shares, self._subject.shape, panel.plane, panel.index)
            ]
        elif loss is not None:
            places = np.rint(127 + 127 * scale.shades(loss, focus.top).clip(-1, 1)).astype(np.uint8)
            marks = np.where(loss != 0, _SHADES[mode][places], _CLEAR)
        elif not focus.label:
            marks = _OUTCOMES[outcome_codes(pred, gt)]
        else:
            region = self._pair.regions.get(focus.label, ())
            marks = _OUTCOMES[outcome_codes(np.isin(pred, region), np.isin(gt, region))]
        return np.where(marks != 0, marks, others[positions(gt, labels)])

    def _legend_html(self) -> html.Html:
        subject, focus, mode = self._subject, self._focus, self._mode
        if mode == "Cell":
            return html.legend(label_tables.cell_legend(subject, focus.cell))
        if mode == "Distance":
            return html.join(self.distances.legend())
        if mode in _STOPS:
            return self._loss_legend(mode)
        if mode == "Errors":
            key = [(_FOUND, "Found"), *LEGEND[1 : 3 if focus.label else 4]]
            if focus.scan is None and focus.label:
                key.append((colours.GRID, "Other classes"))
        else:
            key = [(tint, label_tables.name_of(subject, label)) for label, tint in self._tints.items() if label]
        why = "One side lacks this class, so there are no distances" if focus.label else "Distances are of one class"
        lacks = why if focus.mode == "Distance" else "It has no map"
        instead = None if mode == focus.mode else html.info(f"{lacks}. The planes show its errors instead.")
        return html.join(html.legend(key if subject.truth.void is None else [*key, (colours.IGNORED, "Void")]), instead)

    def _loss_legend(self, mode: str) -> html.Html:
        focus = self._focus
        loss = focus.class_losses[self._method]
        title, top = focus.title(loss.measure), f"{focus.top:.2g} a voxel"
        if mode == "Gain":
            other, behind = list(focus.class_losses.items())[1]
            ramp = html.ramp_legend(_STOPS[mode], f"{other} gains", f"{self._method} gains, up to {top}")
            total = f"Net gain in {title} ", html.b(signed(behind.lost - loss.lost))
            inside = html.b(signed(focus.in_box(behind) - focus.in_box(loss))) if focus.box else None
        else:
            is_signed = any(shares.min(initial=0) < 0 for shares in loss.shares.values())
            ramp = html.ramp_legend(
                *((_STOPS[mode], f"−{focus.top:.2g}") if is_signed else (scale.LOST[:-1], "0")), top
            )
            total = f"{title} lost ", html.b(show(loss.lost))
            inside = share_of(focus.in_box(loss), loss.lost) if focus.box else None
        clear = html.chip("Clear the box", key="clear")
        boxed = (html.span("In the box ", inside), clear) if focus.box else html.span("drag a box to sum a region")
        return html.div(html.span(total), ESTIMATED if loss.estimated else None, ramp, boxed, class_="legend")
