"""One method's parcels: their errors, their structural faults, and their boundaries under a tolerance."""

from typing import Any, ClassVar

import numpy as np
import param

from explorer.app import ui
from explorer.app.audit.panels.board import Board, Picture, match_legend
from explorer.app.audit.panels.chosen_row import ChosenRow
from explorer.app.audit.subject import Subject
from explorer.app.components import Markup, PanelHeader
from explorer.data.notes import plural
from explorer.metrics.parcels.boundaries import TOLERANCES, boundary_f1
from explorer.metrics.parcels.objects import FAULT_KINDS, Faults, ParcelEvidence
from explorer.metrics.parcels.pair import ParcelPair
from explorer.plots import colours, stage
from explorer.plots.layers import outlines as layers
from explorer.plots.window import Window
from explorer.report import html
from explorer.report.table import show

_ROWS_A_PAGE = 8
_RULE = (
    "Merged: one prediction covers over half of several true parcels. Split: one true parcel holds over half of "
    "several predictions. Missed and invented parcels touch nothing on the other side. This rule is ours, not GTPBD's."
)
_FORMS = {
    "safe": "ODS and OIS take the best F1. It never falls as the tolerance grows, so both are the F1 at 5 px.",
    "released": "As released, ODS is the mean of the five F1 values and OIS the largest.",
}


class Settings(param.Parameterized):
    tolerance = param.Integer(2, bounds=(0, 10))


class FaultList:
    """The faults, largest first, a page at a time."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self.header = PanelHeader("fault-list", "Faults")
        self.markup = Markup(on_key=self._pressed, css_classes=["faults"])
        self.chosen = ChosenRow(self._mark)

    def show(self, evidence: ParcelEvidence, faults: Faults) -> None:
        self._evidence, self._faults = evidence, faults
        self._kind, self._start, self.chosen.row = "all", 0, ""
        self._render()

    def _pressed(self, key: str) -> None:
        action, _, value = key.partition(" ")
        with ui.batched(self.markup):
            if action == "kind":
                self._kind, self._start = value, 0
            elif action == "from":
                self._start = int(value)
            else:
                self.chosen.toggle(key)
                self._board.stage.zoom_to(None if self._index is None else self._box(self._index))
                return  # Marking it has drawn the list.
            self._render()

    @property
    def _index(self) -> int | None:
        """Of the chosen fault. A click may be on the last image's list."""
        number = self.chosen.row.removeprefix("fault ")
        return int(number) if number.isdecimal() and int(number) < len(self._faults) else None

    def _box(self, index: int) -> tuple[int, int, int, int]:
        top, left, bottom, right = self._faults[index].box
        return top, bottom, left, right

    def _mark(self) -> None:
        if (index := self._index) is None:
            stage.clear(self._board.stage.highlight)
        else:
            fault, window = self._faults[index], Window(*self._box(index))
            side, labels = (self._evidence.pred, fault.pred) if fault.pred else (self._evidence.gt, fault.gt)
            crop = side.labels[window.crop]
            self._board.stage.mark(window, np.isin(crop, labels) & layers.apart(crop))
            if self._kind == "all":
                self._start = index - index % _ROWS_A_PAGE
        self._render()

    def _render(self) -> None:
        counts = {"all": len(self._faults)} | self._faults.counts
        tabs = {f"kind {kind}": f"{kind.capitalize()} {count:,}" for kind, count in counts.items()}
        is_wanted = np.array([self._kind in ("all", kind) for kind in FAULT_KINDS])
        listed = np.flatnonzero(is_wanted[self._faults.kinds])
        parcels = f"{self._evidence.pred.count:,} predicted and {plural(self._evidence.gt.count, 'true parcel')}"
        head = ["Fault", "What happened", "Pixels", "OC", "UC", "Row, column"]
        rows = [self._row(index) for index in listed[self._start : self._start + _ROWS_A_PAGE]]
        kinds = "merged, split, missed or invented" if self._kind == "all" else self._kind
        table = html.table(head, rows, "dense", chosen=self.chosen.row, text_columns=(0, 1))
        self.header.label(f"{parcels}; click a row to zoom to it, and again to zoom out")
        self.markup.show(
            html.tabs(tabs, f"kind {self._kind}", "steps")
            + (table if rows else html.p(f"No parcel is {kinds}.", class_="empty"))
            + self._pages(len(listed))
            + html.hint(_RULE, spaced=True)
        )

    def _pages(self, count: int) -> html.Html:
        if count <= _ROWS_A_PAGE:
            return html.Html()
        steps = {"‹ Larger": self._start - _ROWS_A_PAGE, "Smaller ›": self._start + _ROWS_A_PAGE}
        links = (html.a(label, key=f"from {at}") for label, at in steps.items() if 0 <= at < count)
        place = html.span(f"{self._start + 1:,}–{min(self._start + _ROWS_A_PAGE, count):,} of {count:,}")
        return html.div(place, links, class_="legend spaced")

    def _row(self, index: int) -> html.Row:
        fault = self._faults[index]
        story = {
            "merged": f"{len(fault.gt):,} true parcels became one",
            "split": f"One true parcel became {len(fault.pred):,}",
            "missed": "No prediction touches it",
            "invented": "It touches no true parcel",
        }[fault.kind]
        errors = [show(error, decimals=3) for error in self._evidence.errors_of(fault)]
        top, left, bottom, right = fault.box
        numbers = [f"{fault.area:,}", *errors, f"{(top + bottom) // 2}, {(left + right) // 2}"]
        kind = html.swatch(layers.FAULT_COLOURS[fault.kind]), fault.kind.capitalize()
        return html.row(kind, story, *numbers, key=f"fault {index}")


class ParcelPanels:
    figures: ClassVar = {
        "overlay": "overlay",
        "over-segmentation": "over",
        "under-segmentation": "under",
        "parcels-by-fault": "errors",
        "boundaries": "boundaries",
    }

    def __init__(self, board: Board, settings: Settings) -> None:
        self._board, self._settings = board, settings
        over, under = (
            html.ramp_legend(layers.ERROR_STOPS, f"{name} 0", f"1  {worst}")
            for name, worst in (("OC", "a sliver of its true parcel"), ("UC", "far beyond its true parcel"))
        )
        self._overlay = Picture(board, "Overlay", layers.PREDICTED, "", photo=0.8, truth=1)
        self._over = Picture(board, "Over-segmentation", layers.OVER, over, photo=0.15, truth=0.4)
        self._under = Picture(board, "Under-segmentation", layers.UNDER, under, photo=0.15, truth=0.4)
        kinds = html.legend(layers.FAULTS.legend[1:])
        self._kinds = Picture(board, "Parcels by fault", layers.FAULTS, kinds, photo=0.15, truth=0.4)
        self._matches = Picture(board, "Boundaries", layers.MATCHES, "", photo=0.25)
        self._faults = FaultList(board)
        self.chosen = self._faults.chosen
        self._table = Markup(on_key=lambda key: settings.param.update(tolerance=int(key)), css_classes=["tolerances"])
        slider = ui.slider(settings, "tolerance", "Tolerance in pixels", drags=False)
        header = PanelHeader("tolerances", "Boundary pixels by tolerance", "click a row, or move the slider")
        self.rows = [
            ui.box("thirds", self._overlay.card, self._over.card, self._under.card),
            ui.box("thirds", self._kinds.card, ui.box("card double", self._faults.header, self._faults.markup)),
            ui.box("thirds", self._matches.card, ui.box("card double", header, self._table, ui.box("row", slider))),
        ]

    def show(self, subject: Subject, method: str) -> None:
        pair: ParcelPair = subject.read(method).pair
        self._pair = pair
        self._method, self._form = method, subject.protocol.conventions.form
        evidence, faults = pair.parcels, Faults(pair.parcels)
        self._overlay.show(layers.coded([layers.apart(pair.pred)], pair.void), method)
        sides = [(colours.PRED, "Prediction"), (colours.GT, "Ground truth")]
        self._overlay.legend.show(html.legend(sides if pair.void is None else [*sides, layers.NODATA]))
        for picture, errors in ((self._over, evidence.oc), (self._under, evidence.uc)):
            picture.show(layers.parcel_codes(evidence.pred, layers.scaled(errors), pair.void), method)
        self._kinds.show(layers.fault_codes(evidence, faults, pair.void), method)
        self._faults.show(evidence, faults)
        stage.clear(self._board.stage.highlight)
        self.show_boundaries()

    def figure_options(self, card: str) -> dict[str, Any]:
        return {"zoom": self._board.stage.zoom, "tolerance": self._settings.tolerance}

    def show_boundaries(self) -> None:
        tolerance, tiles = self._settings.tolerance, self._pair.boundaries
        match = self._pair.matched_within(tolerance)
        self._matches.show(layers.match_codes(match, self._pair.void), f"within {tolerance} px, {self._method}")
        self._matches.legend.show(match_legend(match.totals))
        counts = np.sum([(tile.tp, tile.fp, tile.fn) for tile in tiles], axis=0).T
        scores = boundary_f1(np.sum([tile.vector for tile in tiles], axis=0), form=self._form)
        rows = [
            html.row(f"{reach} px", *(f"{count:,}" for count in own), show(score), key=reach)
            for reach, own, score in zip(TOLERANCES, counts, scores, strict=True)
        ]
        score = "F1" if len(tiles) == 1 else f"Mean F1 of {len(tiles):,} tiles"
        self._table.show(
            html.table(["Tolerance", "Matched", "False", "Missed", score], rows, chosen=tolerance)
            + html.hint(_FORMS[self._form], " They are not the BSDS quantities of those names.", spaced=True)
        )
