"""One method's image panels, with the tables beside them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
import param
from bokeh import models
from bokeh.plotting import figure

from explorer.app import ui
from explorer.app.audit.maps.structure import StructurePanel
from explorer.app.audit.maps.subject import MapSubject, cliff_notices
from explorer.app.audit.maps.threshold import ThresholdControl
from explorer.app.audit.maps.why import WhyTable
from explorer.app.audit.panels.chosen_row import ChosenRow
from explorer.app.audit.panels.loss_cards import LossCards
from explorer.app.audit.panels.losses import Losses
from explorer.app.audit.subject import Subject
from explorer.app.components import Markup, PanelHeader
from explorer.data.notes import Notice
from explorer.metrics.maps.breakdown import ErrorKind
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.plots import colours, stage
from explorer.plots.layers import maps as map_layers
from explorer.plots.window import Window
from explorer.report import html

_TITLES = {
    "overlay": "Overlay",
    "outcome": "Right and wrong",
    "errors": "Error map",
    "kinds": "Errors by kind",
    "split": "S-measure split",
    "cause": "Main cause",
}
_GREYS, _GLOW = colours.ramp(*colours.GREYS), colours.ramp(colours.PRED + "00", colours.PRED)
_VALUES = (
    "const truth = at(code) == 2 * stride ? 'ignored' : Number(at(code) >= stride),"
    "real = (layer) => (at(layer) / 1e4 - 1).toFixed(4);"
    "return `prediction ${real(level)}, GT ${truth}` + "
)


class Settings(param.Parameterized):
    overlay = param.Selector(objects=["Fill", "Contour", "Map"])
    opacity = param.Number(0.6, bounds=(0, 1), step=0.05)
    error_map = param.Selector(objects=list(map_layers.ERROR_MAPS))
    weighting = param.Selector(objects=["area", "foreground"])
    alpha = param.Number(0.5, bounds=(0, 1), step=0.05)
    lam = param.Number(0.5, bounds=(0, None), softbounds=(0, 2), step=0.05)

    def follow(self, options: Conventions) -> None:
        self.param.update(weighting=options.weighting, alpha=options.alpha, lam=options.lam)


class Shared(NamedTuple):
    """What all methods' panels have in common. `select` is told of a click on a row of "Why this score"."""

    stage: stage.Stage
    settings: Settings
    threshold: ThresholdControl
    losses: Losses
    truth_outline: models.ColumnDataSource
    select: Callable[["MapPanels", str], None]


class MapPanels:
    figures: ClassVar = {name: name for name in ("overlay", "errors", "outcome", "sweep", "split", "kinds", "roc")} | {
        "loss": "loss",
        "loss-beside": "loss",
        "lead": "difference",
        "cause": "why",
        "why": "why",
        "precision": "pr",
    }

    def __init__(self, shared: Shared, *, first: bool) -> None:
        self._shared = shared
        self._value, self._code, self._error, self._kinds = (stage.image_source() for _ in range(4))
        self._outline = stage.line_source()
        self._error_mapper = models.LinearColorMapper(colours.ramp(*colours.HEAT))
        self._headers = {name: PanelHeader(name, title) for name, title in _TITLES.items()}
        self._overlay_legend, self._error_legend = Markup(), Markup()
        self.why, self.chosen = WhyTable(lambda key: shared.select(self, key)), ChosenRow(self._mark)
        settings, prefix = shared.settings, "" if first else "versus "
        plots = {"overlay": shared.stage.panel(prefix + "overlay", photo=1)}
        plots |= {name: shared.stage.panel(prefix + name) for name in ("outcome", "error", "kinds", "structure")}
        self._draw_layers(plots)
        self._structure = StructurePanel(plots["structure"])
        overlay_controls = ui.box("joined", ui.segments(settings, "overlay"), ui.slider(settings, "opacity", "Opacity"))
        structure_controls = ui.box(
            "row roomy",
            ui.slider(settings, "alpha", "α, object weight"),
            ui.slider(settings, "lam", "λ, spread penalty"),
            ui.segments(settings, "weighting", {"By area (code)": "area", "By foreground (paper)": "foreground"}),
        )
        wells = zip(self._headers.values(), map(ui.well, plots.values()), strict=False)
        overlay, outcome, error, kinds, split = (ui.box("card", *parts) for parts in wells)
        overlay.append(self._overlay_legend)
        outcome.append(ui.bokeh(shared.threshold.readouts[0 if first else 1]))
        error.append(self._error_legend)
        kinds.append(Markup(html.legend(zip(colours.KINDS, (kind.label for kind in ErrorKind), strict=True))))
        split.append(Markup(html.ramp_legend(StructurePanel.STOPS, "block score 0", "1")))
        arithmetic = ui.box("card", self._structure.header, self._structure.markup)
        cause = ui.box("card", self._headers["cause"], self.why.cause)
        self.losses = losses = LossCards(shared.stage, shared.losses, shared.truth_outline, kinds, first=first)
        if first:
            cause.append(ui.box("joined foot", *shared.losses.controls()))
            overlay.append(overlay_controls)
            error.append(ui.segments(settings, "error_map"))
            arithmetic.append(structure_controls)
        self.rows = [
            ui.box("panels", overlay, error, outcome, losses.lead.layout if losses.lead else shared.threshold.sweep),
            ui.box("panels", split, *(card.layout for card in losses.cards), cause, kinds),
            ui.box("details", arithmetic, ui.box("card", self.why.header, self.why.markup)),
        ]

    def _draw_layers(self, plots: dict[str, figure]) -> None:
        shared, unit = self._shared, stage.fixed_range(0, 1)
        greys = models.LinearColorMapper(_GREYS, **unit)
        glow = models.LinearColorMapper(_GLOW, **unit)
        tint = stage.indexed([colours.CLEAR] * map_layers.STRIDE + [colours.FN] * map_layers.STRIDE + [colours.IGNORED])
        overlay = plots["overlay"]
        self._overlay = {
            "photo": overlay.renderers[0],
            "tint": stage.draw_image(overlay, self._code, tint),
            "glow": stage.draw_image(overlay, self._value, glow),
            "outline": overlay.line(source=self._outline, line_color=colours.PRED, line_width=2),
            "truth": overlay.line(source=shared.truth_outline, line_color=colours.GT, line_width=1.5),
        }
        hovered = {
            "overlay": (self._overlay["glow"], "''"),
            "outcome": (
                stage.draw_image(plots["outcome"], self._code, shared.threshold.mapper),
                "', ' + (names[mapper.palette[at(code)]] ?? '')",
            ),
            "error": (stage.draw_image(plots["error"], self._error, self._error_mapper), "', shown ' + real(error)"),
            "kinds": (
                stage.draw_image(plots["kinds"], self._kinds, stage.indexed(map_layers.KIND_PALETTE)),
                "', ' + labels[Math.min(at(kinds), 6)]",
            ),
            "structure": (stage.draw_image(plots["structure"], self._value, greys), "''"),
        }
        layers = {"level": self._value, "code": self._code, "error": self._error, "kinds": self._kinds}
        words = {
            "names": {colours.TP: "TP", colours.FP: "FP", colours.FN: "FN", colours.TN: "TN"},
            "labels": ["exactly right", *(kind.label.lower() for kind in ErrorKind)],
        }
        for name, (renderer, more) in hovered.items():
            stage.add_hover(
                plots[name],
                renderer,
                _VALUES + more,
                stride=map_layers.STRIDE,
                mapper=shared.threshold.mapper,
                **layers,
                **words,
            )
        plots["kinds"].line(source=shared.truth_outline, line_color="white", line_alpha=0.35)
        plots["structure"].line(source=shared.truth_outline, line_color=colours.GT)
        for name in ("overlay", "kinds"):
            plots[name].line(source=shared.stage.highlight, line_color=colours.HIGHLIGHT, line_width=1.5)

    def show(self, subject: Subject, method: str) -> None:
        assert isinstance(subject, MapSubject)
        self._method, self._subject = method, subject
        self._pair: MapPair = subject.read(method).pair
        self._options: Conventions = subject.protocol.conventions
        for header in self._headers.values():
            header.label(method)
        self._break_down()
        self.show_structure()
        self._draw_map()
        self.losses.show(method)

    def figure_options(self, card: str) -> dict[str, Any]:
        shared, settings = self._shared, self._shared.settings
        structure = {"alpha": settings.alpha, "lam": settings.lam, "weighting": settings.weighting}
        return {
            "zoom": shared.stage.zoom,
            "threshold": shared.threshold.cut,
            "style": settings.overlay.lower(),
            "opacity": settings.opacity,
            "error_map": settings.error_map.split()[0].lower(),
            **shared.losses.figure_options(card),
            **(structure if card == "split" else {}),
        }

    def follow_measures(self) -> None:
        self._break_down()
        self.losses.show(self._method)

    @property
    def cliffs(self) -> list[Notice]:
        is_scored = "s_measure" in self._subject.protocol.measures
        return cliff_notices(self._structure.evidence, self._method) if is_scored else []

    def draw(self) -> None:
        self._draw_map()
        self.losses.draw()

    def _draw_map(self) -> None:
        window = self._shared.stage.window
        self._pixels = map_layers.shown_pixels(self._pair, window)
        self._value.data = window.placed(stage.fixed_point(self._pair.values(self._pixels)))
        self._code.data = window.placed(
            map_layers.codes(self._pair, self._pixels, self._shared.threshold.thresholds, self._options)
        )
        self._draw_kinds()
        self.draw_error()
        self.style_overlay()

    def follow_threshold(self) -> None:
        self._break_down()
        self._draw_kinds()
        self.style_overlay()
        if self._shared.settings.error_map == "Alignment":
            self.draw_error()

    def draw_error(self) -> None:
        name = self._shared.settings.error_map
        look = map_layers.ERROR_MAPS[name]
        values = map_layers.error_values(name, self._pair, self._pixels, self._shared.threshold.cut, self._options)
        self._error.data = self._shared.stage.window.placed(stage.fixed_point(values))
        stage.set_palette(self._error_mapper, colours.ramp(*look.stops))
        self._error_mapper.update(**stage.fixed_range(look.low, look.high))
        self._error_legend.show(html.ramp_legend(look.stops, *look.ends))

    def style_overlay(self) -> None:
        mode, opacity, layers = self._shared.settings.overlay, self._shared.settings.opacity, self._overlay
        layers["tint"].visible, layers["outline"].visible = mode == "Fill", mode == "Contour"
        stage.set_palette(layers["glow"].glyph.color_mapper, _GREYS if mode == "Map" else _GLOW)
        # Never hidden, as it carries the hover.
        layers["glow"].glyph.global_alpha = {"Fill": opacity, "Contour": 0, "Map": 1}[mode]
        layers["tint"].glyph.global_alpha = opacity * 0.7
        layers["photo"].glyph.global_alpha = 1 - 0.6 * opacity if mode == "Fill" else 1
        layers["outline"].glyph.line_alpha = layers["truth"].glyph.line_alpha = min(1, opacity / 0.6)
        if mode == "Contour":
            passed = self._code.data["image"][0] % map_layers.STRIDE > self._shared.threshold.index
            self._outline.data = self._shared.stage.window.outline(np.asarray(passed))
        prediction = {
            "Fill": (colours.PRED, "Prediction"),
            "Contour": (colours.PRED, "Prediction at the threshold"),
            "Map": ("#ffffff", "Prediction"),
        }
        ignored = [] if self._pair.truth.ignored is None else [(colours.IGNORED, "Ignored")]
        self._overlay_legend.show(html.legend([prediction[mode], (colours.GT, "Ground truth"), *ignored]))

    def show_structure(self) -> None:
        settings = self._shared.settings
        changed = replace(self._options, alpha=settings.alpha, lam=settings.lam, weighting=settings.weighting)
        self._structure.show(self._pair, self._options, changed)

    def _break_down(self) -> None:
        measures, shown, method = self._subject.measures, self._shared.losses.shown, self._method
        explained = [each.measure for each in shown]
        losses = {each.measure.name: each.losses[method] for each in shown if method in each.losses}
        self._breakdown = self._subject.breakdown(method, self._shared.threshold.cut, explained, losses)
        self.why.show(self._breakdown, measures, explained, self._subject.protocol.signature)
        self.chosen.row = ""
        stage.clear(self._shared.stage.highlight)

    def _mark(self) -> None:
        if fix := self.why.choose(self.chosen.row):
            self._shared.stage.mark(Window(*fix.box), fix.mask)
        else:
            stage.clear(self._shared.stage.highlight)

    def _draw_kinds(self) -> None:
        self._kinds.data = self._shared.stage.window.placed(
            map_layers.kind_codes(self._breakdown.kinds, self._pair, self._pixels)
        )
