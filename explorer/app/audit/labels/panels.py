"""One method's panels for a 2-D label map."""

import numpy as np
import param
from bokeh import models
from bokeh.plotting import figure

from explorer.app import ui
from explorer.app.audit.labels import tables as label_tables
from explorer.app.audit.labels.distances import Distances
from explorer.app.audit.subject import Subject
from explorer.app.components import Markup, PanelHeader
from explorer.plots import colours, stage
from explorer.plots.pictures.labels import LEGEND, OUTCOMES, label_colours, outcome_codes, positions
from explorer.report import html

_DESCRIBE = "return `GT ${names.data.name[at(gt)]}, predicted ${names.data.name[at(pred)]}`"
_VOID, _PICKED = len(OUTCOMES), len(OUTCOMES) + 1


class LabelPanels(param.Parameterized):
    opacity = param.Number(0.6, bounds=(0, 1), step=0.05)

    def __init__(self) -> None:
        super().__init__()
        self._stage = stage.Stage(self._window_moved)
        self._sources = {name: stage.image_source() for name in ("grey", "gt", "pred", "outcome")}
        self._names, self._mapper = models.ColumnDataSource({"name": []}), stage.indexed([colours.CLEAR])
        self._rim = models.ColumnDataSource({"x": [], "y": [], "share": []})
        self._hidden, self._class, self._cell = {0}, "", ""
        titles = {"gt": "Ground truth", "pred": "Prediction", "outcome": "Right and wrong"}
        self._titles, self._toggles = [PanelHeader(*each) for each in titles.items()], Markup(on_key=self._toggle)
        self._tables = label_tables.ClassTables("pixels", "see its errors alone", self._choose_class, self._choose_cell)
        self._distances, self._rim_legend, self._legend = Distances(), Markup(), Markup()
        plots = self._plots()
        under = self._toggles, ui.box("row", ui.slider(self, "opacity", "Opacity")), self._legend
        cards = [ui.box("card", *parts) for parts in zip(self._titles, map(ui.well, plots), under, strict=False)]
        self._distances.layout.css_classes = ["card", "double"]
        self._surfaces = ui.box(
            "thirds",
            ui.box("card", PanelHeader("contours", "Contours", "by distance"), ui.well(plots[3]), self._rim_legend),
            self._distances.layout,
        )
        self.layout = ui.box("stack", ui.box("thirds", *cards), self._tables.layout, self._surfaces)
        self.rows = [self.layout]

    def _plots(self) -> list[figure]:
        brightness = {"gt": 1, "pred": 1, "outcome": 0.4, "contours": 0.4}
        plots = [self._stage.panel(f"labels {name}", photo=photo) for name, photo in brightness.items()]
        sources, self._layers, self._veils = self._sources, [], []
        greys = models.LinearColorMapper(colours.ramp(*colours.GREYS), low=0, high=255)
        outcomes = stage.indexed([colours.CLEAR, *OUTCOMES[1:], colours.IGNORED, colours.HIGHLIGHT])
        for plot, name in zip(plots, ("gt", "pred", "outcome", "gt"), strict=True):
            if plot in plots[:2]:  # Over a colour photo, a class's tint passes for the object's own colour.
                self._veils.append(stage.draw_image(plot, sources["grey"], greys).glyph)
            layer = stage.draw_image(plot, sources[name], outcomes if name == "outcome" else self._mapper)
            stage.add_hover(plot, layer, _DESCRIBE, names=self._names, gt=sources["gt"], pred=sources["pred"])
            self._layers.append(layer.glyph)
        self._layers[3].global_alpha = 0.15
        by_distance = models.LinearColorMapper(colours.ramp(*colours.DISTANCE), low=0, high=1)
        plots[3].scatter(
            source=self._rim, marker="square", size=2.5, color={"field": "share", "transform": by_distance}
        )
        return plots

    def show(self, subject: Subject, method: str) -> None:
        self._subject, self._method, self._pair = subject, method, subject.read(method).pair
        self._tints, self._cell = label_colours(self._pair), ""
        self._class = self._class if self._class in label_tables.present(self._pair) else ""
        self._names.data = {"name": [*(label_tables.name_of(subject, each) for each in self._labels), "void"]}
        for header in self._titles[1:]:
            header.label(method)
        self._surfaces.visible = any(entry._evidence.key == "surfaces" for entry in subject.measures)
        self._stage.show(subject.shape, subject.photo)
        self._restyle()
        self._show_choice()
        self._show_surfaces()

    @property
    def _labels(self) -> tuple[int, ...]:
        return self._pair.confusion.labels

    def _window_moved(self) -> None:
        with ui.batched(self.layout):
            self._draw()

    def _draw(self) -> None:
        window, pair, subject = self._stage.window, self._pair, self._subject
        pixels = window.worst_pixels(pair.pred[window.crop] != pair.gt[window.crop])
        pred, gt = pair.pred[pixels], pair.gt[pixels]
        outcome = outcome_codes(*(pair.masks(self._class, pixels) if self._class else (pred, gt)))
        if self._cell:
            true, predicted = map(int, self._cell.split())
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

    @param.depends("opacity", watch=True)
    def _restyle(self) -> None:
        with ui.batched(self.layout):
            palette = [colours.CLEAR if label in self._hidden else self._tints[label] for label in self._labels]
            stage.set_palette(self._mapper, [*palette, colours.IGNORED])
            self._mapper.high = len(palette) + 0.5
            for layer, veil in zip(self._layers, self._veils, strict=False):
                layer.global_alpha, veil.global_alpha = self.opacity, min(2 * self.opacity, 1)
            self._toggles.show(label_tables.toggles(self._subject, self._tints, self._hidden))

    def _show_choice(self) -> None:
        subject, key = self._subject, list(LEGEND[: 3 if self._class else 4])
        self._tables.show(subject, self._method, self._tints, self._class, self._cell)
        if self._cell:
            key = label_tables.cell_legend(subject, self._cell)
        self._legend.show(html.legend(key if subject.truth.void is None else [*key, (colours.IGNORED, "Void")]))
        self._draw()

    def _show_surfaces(self) -> None:
        if self._surfaces.visible:
            name = self._class or label_tables.hardest(self._pair, with_surfaces=True)
            title = label_tables.name_of(self._subject, name) if name else ""
            self._distances.show(self._pair, name, title, self._subject.protocol.conventions)
            points, shares = self._distances.points()
            kept = np.argsort(shares)[:: -(1 + len(shares) // 50_000)][::-1]
            self._rim.data = {"x": points[kept, 1] + 0.5, "y": points[kept, 0] + 0.5, "share": shares[kept]}
            self._rim_legend.show(self._distances.legend())

    def _toggle(self, label: str) -> None:
        self._hidden ^= {int(label)}
        self._restyle()

    def _choose_class(self, name: str) -> None:
        self._class, self._cell = "" if name == self._class else name, ""
        with ui.batched(self.layout):
            self._zoom(self._pair.box(name) if self._class else ())
            self._show_choice()
            self._show_surfaces()

    def _choose_cell(self, cell: str) -> None:
        self._cell = "" if cell == self._cell else cell
        with ui.batched(self.layout):
            self._zoom(self._pair.confused(*map(int, cell.split()))[0] if self._cell else ())
            self._show_choice()

    def _zoom(self, box: tuple[slice, ...]) -> None:
        self._stage.zoom_to([int(end) for side in box for end in (side.start, side.stop)] if box else None)
