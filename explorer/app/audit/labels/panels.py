"""One method's panels for a 2-D label map."""

from typing import Any, ClassVar

import numpy as np
from bokeh import models
from bokeh.plotting import figure

from explorer.app import ui
from explorer.app.audit.labels import tables as label_tables
from explorer.app.audit.labels.distances import Distances
from explorer.app.audit.labels.flat_focus import FlatFocus
from explorer.app.audit.labels.why import WhyClasses
from explorer.app.audit.panels.loss_cards import LossCards
from explorer.app.audit.subject import Subject
from explorer.app.components import Markup, PanelHeader
from explorer.plots import colours, stage
from explorer.plots.layers.classes import hardest, present
from explorer.plots.pictures.labels import LEGEND, OUTCOMES, label_colours, outcome_codes, positions
from explorer.report import html

_DESCRIBE = "return `GT ${names.data.name[at(gt)]}, predicted ${names.data.name[at(pred)]}`"
_VOID, _PICKED = len(OUTCOMES), len(OUTCOMES) + 1


class LabelPanels:
    figures: ClassVar = {name: name for name in ("why", "confusion", "distances", "contours")} | {
        "gt": "truth",
        "pred": "prediction",
        "outcome": "errors",
        "loss": "loss",
        "loss-beside": "loss",
        "lead": "difference",
    }

    def __init__(self, focus: FlatFocus, *, first: bool) -> None:
        self._focus, self._stage = focus, focus.stage
        self._sources = {name: stage.image_source() for name in ("grey", "gt", "pred", "outcome")}
        self._names, self._mapper = models.ColumnDataSource({"name": []}), stage.indexed([colours.CLEAR])
        self._rim = models.ColumnDataSource({"x": [], "y": [], "share": []})
        titles = {"gt": "Ground truth", "pred": "Prediction", "outcome": "Right and wrong", "contours": "Contours"}
        self._titles, self._toggles = [PanelHeader(*each) for each in titles.items()], Markup(on_key=focus.toggle)
        self._tables = label_tables.ClassTables("pixels", "see its errors alone", self._choose_class, self._choose_cell)
        self.distances, self._rim_legend, self._legend = Distances(), Markup(), Markup()
        self._why = WhyClasses(focus, "pixel", first=first)
        plots = self._plots("labels" if first else "versus labels")
        wells = zip(self._titles, map(ui.well, plots), strict=True)
        truth, pred, outcome, contours = (ui.box("card", *parts) for parts in wells)
        outcome.append(self._legend)
        contours.append(self._rim_legend)
        if first:
            truth.append(self._toggles)
            pred.append(ui.box("row", ui.slider(focus, "opacity", "Opacity")))
        self._losses = losses = LossCards(focus.stage, focus.losses, focus.outline, outcome, first=first)
        self.distances.layout.css_classes = ["card", "triple"]
        self._surfaces = ui.box("panels", contours, self.distances.layout)
        leading = losses.lead.layout if losses.lead else truth  # The GT is in the row above.
        self.rows = [
            ui.box("panels", leading, pred, outcome, *(card.layout for card in losses.cards)),
            ui.box("halves", self._tables.layout, self._why.layout),
            ui.box("stack", self._surfaces),
        ]

    def _plots(self, prefix: str) -> list[figure]:
        brightness = {"gt": 1, "pred": 1, "outcome": 0.4, "contours": 0.4}
        plots = [self._stage.panel(f"{prefix} {name}", photo=photo) for name, photo in brightness.items()]
        sources, self._layers, self._veils = self._sources, [], []
        greys = models.LinearColorMapper(colours.ramp(*colours.GREYS), low=0, high=255)
        outcomes = stage.indexed([colours.CLEAR, *OUTCOMES[1:], colours.IGNORED, colours.HIGHLIGHT])
        for plot, name in zip(plots, ("gt", "pred", "outcome", "gt"), strict=True):
            if plot in plots[:2]:  # Over a colour photo, a class's tint passes for the object's own colour.
                self._veils.append(stage.draw_image(plot, sources["grey"], greys).glyph)
            layer = stage.draw_image(plot, sources[name], outcomes if name == "outcome" else self._mapper)
            stage.add_hover(plot, layer, _DESCRIBE, names=self._names, gt=sources["gt"], pred=sources["pred"])
            self._layers.append(layer.glyph)
        for plot in plots[1:3]:
            plot.line(source=self._stage.highlight, line_color=colours.HIGHLIGHT, line_width=1.5)
        self._layers[3].global_alpha = 0.15
        by_distance = models.LinearColorMapper(colours.ramp(*colours.DISTANCE), low=0, high=1)
        plots[3].scatter(
            source=self._rim, marker="square", size=2.5, color={"field": "share", "transform": by_distance}
        )
        return plots

    def show(self, subject: Subject, method: str) -> None:
        self._subject, self._method, self._pair = subject, method, subject.read(method).pair
        self._tints = label_colours(self._pair)
        self._names.data = {"name": [*(label_tables.name_of(subject, each) for each in self._labels), "void"]}
        for header in self._titles[1:]:
            header.label(method)
        self._surfaces.visible = any(entry._evidence.key == "surfaces" for entry in subject.measures)
        self.restyle()
        self.show_focus()

    def show_focus(self) -> None:
        subject, focus = self._subject, self._focus
        key = label_tables.cell_legend(subject, focus.cell) if focus.cell else list(LEGEND[: 3 if focus.label else 4])
        self._legend.show(html.legend(key if subject.truth.void is None else [*key, (colours.IGNORED, "Void")]))
        self._tables.show(subject, self._method, self._tints, focus.label, focus.cell)
        self._why.show(self._method)
        self._losses.show(self._method, focus.title)
        self._draw()
        self._show_surfaces()

    def figure_options(self, card: str) -> dict[str, Any]:
        focus = self._focus
        look = {"zoom": focus.stage.zoom, "opacity": focus.opacity, "hidden": sorted(focus.hidden_labels)}
        return focus.figure_options(card) | look | {"tolerance": self.distances.tolerance}

    def show_sums(self) -> None:
        self._losses.show_sums()

    def follow_window(self) -> None:
        self._draw()
        self._losses.draw()

    @property
    def _labels(self) -> tuple[int, ...]:
        return self._pair.confusion.labels

    def _draw(self) -> None:
        window, pair, subject = self._stage.window, self._pair, self._subject
        pixels = window.worst_pixels(pair.pred[window.crop] != pair.gt[window.crop])
        pred, gt = pair.pred[pixels], pair.gt[pixels]
        label, cell = self._focus.label, self._focus.cell
        outcome = outcome_codes(*(np.isin(side, pair.regions.get(label, ())) if label else side for side in (pred, gt)))
        if cell:
            true, predicted = map(int, cell.split())
            outcome = np.where((gt == true) & (pred == predicted), _PICKED, 0).astype(np.uint8)
        shown = {"gt": positions(gt, self._labels), "pred": positions(pred, self._labels), "outcome": outcome}
        for name, image in shown.items():
            if subject.truth.void is not None:
                image[subject.truth.void[pixels]] = _VOID if name == "outcome" else len(self._labels)
            self._sources[name].data = window.placed(image)
        if subject.photo is None:
            stage.clear(self._sources["grey"])
        else:
            grey = subject.photo[window.strided].mean(axis=-1).astype(np.uint8)
            self._sources["grey"].data = window.placed(grey)

    def restyle(self) -> None:
        hidden, opacity = self._focus.hidden_labels, self._focus.opacity
        palette = [colours.CLEAR if label in hidden else self._tints[label] for label in self._labels]
        stage.set_palette(self._mapper, [*palette, colours.IGNORED])
        self._mapper.high = len(palette) + 0.5
        for layer, veil in zip(self._layers, self._veils, strict=False):
            layer.global_alpha, veil.global_alpha = opacity, min(2 * opacity, 1)
        self._toggles.show(label_tables.toggles(self._subject, self._tints, hidden))

    def _show_surfaces(self) -> None:
        if self._surfaces.visible:
            name = self._focus.label or hardest(self._focus.pairs[0], with_surfaces=True)
            title = f"{label_tables.name_of(self._subject, name)}, {self._method}" if name else ""
            name = name if name in present(self._pair) else ""
            self.distances.show(self._pair, name, title, self._subject.protocol.conventions)
            points, shares = self.distances.points()
            kept = np.argsort(shares)[:: -(1 + len(shares) // 50_000)][::-1]
            self._rim.data = {"x": points[kept, 1] + 0.5, "y": points[kept, 0] + 0.5, "share": shares[kept]}
            self._rim_legend.show(self.distances.legend())

    def _choose_class(self, name: str) -> None:
        with ui.batched(*self.rows):
            self._focus.choose_class(name)

    def _choose_cell(self, cell: str) -> None:
        with ui.batched(*self.rows):
            self._focus.choose_cell(self._pair, cell)
