"""One method's detections: matches, misses and false detections above a score."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import param
from bokeh import models
from bokeh.plotting import figure

from explorer.app import ui
from explorer.app.audit.panels.chosen_row import ChosenRow
from explorer.app.audit.panels.match_list import MOST_OF_A_KIND, Entry, match_table
from explorer.app.audit.panels.paired import Setting
from explorer.app.audit.subject import Subject
from explorer.app.components import Markup, PanelHeader
from explorer.metrics.boxes.matching import DetectionView
from explorer.metrics.boxes.pair import BoxPair
from explorer.metrics.objects.coco_masks import decoded
from explorer.plots import colours, stage
from explorer.plots.layers.boxes import MOST_CAPTIONS, Mark, marks_of
from explorer.plots.layers.matches import UNCOUNTED
from explorer.plots.pictures.boxes import LEGEND, shape_of
from explorer.plots.window import Window
from explorer.report import html

_SIDES = ("left", "top", "right", "bottom")
# Below this overlap, a detection is not taken to be about the object at all.
_NEAR = 0.1


class Settings(param.Parameterized):
    score = param.Number(0, softbounds=(0, 1), step=0.01)


class BoxPanels:
    """A row's key is the positions of its detection and true box; -1 is none."""

    figures: ClassVar = {"detections": "errors"}

    def __init__(self, settings: Settings) -> None:
        self._settings, self.chosen = settings, ChosenRow(self.draw)
        self._stage = stage.Stage()
        self._frame = models.BoxAnnotation(fill_color=colours.AXIS, fill_alpha=0.12, line_alpha=0, level="image")
        self._boxes = {name: models.ColumnDataSource(_columns([]), name=name) for name in ("true", "found", "chosen")}
        self._title, self._counts = PanelHeader("detections", "Detections"), Markup(css_classes=["counts"])
        self._list_title, self._table = (
            PanelHeader("matches", "Matches"),
            Markup(on_key=self._choose, css_classes=["objects"]),
        )
        legend = html.legend([*LEGEND, (colours.GT, "Matched GT, dashed"), (UNCOUNTED, "Not counted")])
        self.layout = ui.box(
            "halves",
            ui.box("card", self._title, ui.well(self._plot()), legend),
            ui.box("card", self._list_title, self._counts, self._table),
        )
        self.rows = [self.layout]

    def _plot(self) -> figure:
        plot = self._stage.panel("detections", photo=0.7)
        plot.add_layout(self._frame)
        frame = {side: side for side in _SIDES} | {"fill_color": "colour", "line_color": "colour"}
        self._drawn = [
            plot.quad(**frame, source=self._boxes["true"], fill_alpha="fill", line_width="width", line_dash="dashed"),
            plot.quad(**frame, source=self._boxes["found"], fill_alpha=0, line_width="width"),
        ]
        plot.quad(**frame, source=self._boxes["chosen"], fill_alpha=0.08, line_width=2.5)
        plot.line(source=self._stage.highlight, line_color=colours.HIGHLIGHT, line_width=1.5)
        look = {"text_font": {"value": "system-ui"}, "text_font_size": "11px", "text_color": colours.TN, "padding": 2}
        for name, side in (("true", "bottom"), ("found", "top"), ("chosen", "top")):
            look |= {"background_fill_color": "colour", "background_fill_alpha": "tag", "text_baseline": side}
            plot.text("left", side, "caption", source=self._boxes[name], **look)
        plot.add_tools(models.HoverTool(renderers=self._drawn, tooltips="@about"))
        return plot

    def show(self, subject: Subject, method: str) -> None:
        self.chosen.row = ""
        self._pair: BoxPair = subject.read(method).pair
        shape = shape_of(self._pair)
        self._title.label(method)
        self._list_title.label(f"{_rule(self._pair)}; click one to find it")
        self._frame.update(left=0, right=shape[1], top=0, bottom=shape[0], visible=subject.photo is None)
        self._stage.show(shape, subject.photo)
        self.draw()

    def place(self) -> list[Setting]:
        return [Setting(self._stage, "zoom")]

    def figure_options(self, card: str) -> dict[str, Any]:
        return {"zoom": self._stage.zoom, "min_score": self._settings.score}

    def draw(self) -> None:
        pair, view = self._pair, self._pair.at(self._settings.score)
        tp, fp, fn = len(view.pairs), len(view.false), len(view.missed)
        entries = list(_listed(pair, view))
        chosen = self.chosen.row if any(entry.key == self.chosen.row for entry in entries) else ""
        captions = tp + fp + fn <= MOST_CAPTIONS and not chosen
        headings = ["Class", "Remark", "Score", _fit_name(pair)]
        with ui.batched(self.layout):
            for name, marks in zip(("true", "found"), marks_of(pair, view), strict=True):
                self._boxes[name].data = _columns([_box(pair, mark, captions) for mark in marks])
            counts = {"Matched": tp, "False": fp, "Missed": fn}
            self._counts.show(html.tiles((html.span(name), f"{count:,}", "") for name, count in counts.items()))
            total = tp + fp + fn + len(view.ignored)
            self._table.show(match_table(headings, entries, chosen, total=total, words=2))
            self._mark(*map(int, (chosen or "-1 -1").split()))

    def _mark(self, detection: int, true: int) -> None:
        pair, sides = self._pair, [each for each in ((detection, -1), (-1, true)) if max(each) >= 0]
        self._boxes["chosen"].data = _columns(
            [_box(pair, Mark(*each, colours.HIGHLIGHT, ""), each == sides[0]) for each in sides]
        )
        for renderer in self._drawn:
            renderer.glyph.line_alpha = 0.35 if sides else 1
        lines = [np.zeros((2, 0))]
        for row, column in sides:
            if outlines := (pair.pred if row >= 0 else pair.gt).segmentations:
                mask = decoded(outlines[max(row, column)])
                window = Window.whole(mask.shape)
                lines.append(np.array(list(window.outline(mask[window.strided]).values())))
        self._stage.highlight.data = dict(zip("xy", np.concatenate(lines, axis=1), strict=True))

    def _choose(self, key: str) -> None:
        with ui.batched(self.layout):
            self.chosen.toggle(key)
            left, top, right, bottom = (self._boxes["chosen"].data[side] for side in _SIDES)
            if not left:
                return self._stage.zoom_to(None)
            room = max(max(right) - min(left), max(bottom) - min(top)) / 2
            box = min(top) - room, max(bottom) + room, min(left) - room, max(right) + room
            return self._stage.zoom_to([round(each) for each in box])


def _box(pair: BoxPair, mark: Mark, captioned: bool) -> tuple:
    about = f"{'Detection' if mark.row >= 0 else 'GT'}: {mark.name(pair)}, {mark.outcome}"
    caption, tag = (mark.name(pair), 0.9) if captioned and mark.is_stressed else ("", 0)
    width, fill = (2.2, 0.2) if mark.is_stressed else (1.6, 0)
    return (*mark.corners(pair), mark.colour, caption, tag, about, width, fill)


def _columns(boxes: list[tuple]) -> dict[str, list]:
    names = (*_SIDES, "colour", "caption", "tag", "about", "width", "fill")
    return {name: [box[index] for box in boxes] for index, name in enumerate(names)}


def _fit_name(pair: BoxPair) -> str:
    return {"box": "IoU", "mask": "Mask IoU", "ior": "IoR"}.get(pair.options.localisation, "Distance")


def _rule(pair: BoxPair) -> str:
    options = pair.options
    if options.localisation == "centre":
        return f"centres within {options.distance:g} pixels"
    return options.localisation.replace("-", " ") if options.by_position else f"{_fit_name(pair)} ≥ {options.overlap:g}"


def _listed(pair: BoxPair, view: DetectionView) -> Iterator[Entry]:
    pred, partners = pair.pred, dict(view.pairs.tolist())
    fit = "{:.1f}" if pair.options.by_position else "{:.3f}"
    for column in view.missed[:MOST_OF_A_KIND]:
        yield Entry(f"-1 {column}", colours.FN, "Missed", [str(pair.gt.classes[column]), "", "–", "–"])
    kinds = (
        (view.false, colours.FP, "False"),
        (view.pairs[:, 0], colours.TP, "Matched"),
        (view.ignored, UNCOUNTED, "Not counted"),
    )
    for rows, colour, outcome in kinds:
        for row in rows[np.argsort(-pred.scores[rows], kind="stable")][:MOST_OF_A_KIND].tolist():
            column = partners.get(row, -1)
            remark, nearest = _why_false(pair, row) if outcome == "False" else ("", column)
            value = fit.format(pair.fits[row, nearest]) if nearest >= 0 else "–"
            yield Entry(
                f"{row} {column}", colour, outcome, [str(pred.classes[row]), remark, f"{pred.scores[row]:.3f}", value]
            )


def _why_false(pair: BoxPair, row: int) -> tuple[str, int]:
    """The likely cause, and the true box that it is about."""
    if not len(pair.gt):
        return "no object there", -1
    options, merits = pair.options, pair.merits[row]
    if merits.max() >= (0 if options.by_position else options.overlap):
        return "its object is taken", int(merits.argmax())
    if options.by_position:
        return "none of its class in reach", -1
    if pair.fits[row].max() >= options.overlap:
        return f"wrong class: it is {pair.gt.classes[pair.fits[row].argmax()]}", int(pair.fits[row].argmax())
    return ("too little overlap", int(merits.argmax())) if merits.max() >= _NEAR else ("no such object there", -1)
