"""Why a label map or volume got its score: the points lost by class, by kind of error, and by what was confused."""

import math

import numpy as np

from explorer.app import messages, ui
from explorer.app.audit.labels.focus import Focus
from explorer.app.audit.labels.tables import class_measure, name_of
from explorer.app.audit.panels.loss_cards import ESTIMATED
from explorer.app.components import Markup, PanelHeader
from explorer.metrics.loss.class_breakdown import ClassFix, class_fixes, lost_on
from explorer.metrics.loss.class_errors import KINDS
from explorer.metrics.loss.labels import LabelErrors, LabelLoss, is_estimated
from explorer.metrics.loss.maps import UndefinedLossError
from explorer.metrics.maps.breakdown import ErrorKind
from explorer.metrics.measure import Measure
from explorer.plots import colours
from explorer.report import html
from explorer.report.sections import gain_cell
from explorer.report.table import show

_REGIONS, _MOST_CONFUSED = 3, 3


class WhyClasses:
    """With a class in view, its kinds and regions. Otherwise a row for each class."""

    def __init__(self, focus: Focus, unit: str, *, first: bool) -> None:
        self._focus, self._unit, self._chosen = focus, unit, ""
        self._fixes: dict[str, ClassFix] = {}
        self._header = PanelHeader("why", "Why this score")
        self._markup = Markup(on_key=self._pressed, css_classes=["why"])
        controls = [ui.box("joined", *focus.losses.controls())] if first else []
        self.layout = ui.box("card", self._header, *controls, self._markup)

    def show(self, method: str) -> None:
        focus = self._focus
        self._method, self._errors, self._chosen, self._fixes = method, focus.errors[method], "", {}
        self._header.label(f"{method}; click a {'row to find it' if focus.label else 'class for its own'}")
        try:
            self._loss = focus.loss(method, focus.losses.measures[0])
        except UndefinedLossError as error:
            self._markup.show(html.hint(messages.reworded(error)))
            return
        if not focus.label:
            self._markup.show(self._all_classes(self._loss))
            return
        errors, explained = self._errors, [each for each in focus.losses.measures if each.per_class]
        # Rescoring a surface measure for every row would take seconds, so only a chosen one is.
        quick = [
            each for each in self._focus.subject.measures if each.per_class and not is_estimated(each, errors.options)
        ]
        self._explained, self._measures = explained, list({each.name: each for each in quick + explained}.values())
        fixes = class_fixes(errors, focus.label, self._measures, _REGIONS)
        self._fixes = {f"region {fix.region}" if fix.region else f"kind {fix.kind.value}": fix for fix in fixes}
        self._markup.show(self._one_class())

    def _pressed(self, key: str) -> None:
        what, _, name = key.partition(" ")
        with ui.batched(self.layout):
            if what == "class":
                self._focus.choose_class(name)
            elif key in self._fixes:
                self._chosen, fix = "" if key == self._chosen else key, self._fixes[key]
                points = self._errors.of(self._focus.label).points[fix.chosen]
                self._focus.frame(*((fix.box, points) if self._chosen else (self._focus.class_box(),)))
                self._markup.show(self._one_class())

    def _one_class(self) -> html.Html:
        explained, measures, fixes = self._explained, self._measures, self._fixes
        kinds = [fix for fix in fixes.values() if not fix.region]
        if not any(fix.pixels for fix in kinds):
            return html.p(f"Every {self._unit} of {self._focus.class_name} is right.")
        spans = {"Lost": len(explained), "Gain if fixed": len(measures)}
        over = ["", "", "", *(html.cell(name, colspan=span, class_="group") for name, span in spans.items())]
        head = [
            "Error",
            "Confused with",
            f"{self._unit.capitalize()}s",
            *(class_measure(each).label for each in explained),
        ]
        head += [html.measure_label(class_measure(each)) for each in measures]
        rows = [self._fix_row(key, fix) for key, fix in fixes.items()]
        totals = (_lost_cell(sum(fix.lost[each.name] for fix in kinds)) for each in explained)
        pixels, blanks = f"{sum(fix.pixels for fix in kinds):,}", [""] * len(measures)
        rows[len(kinds) : len(kinds)] = [
            html.row("All", "", pixels, *totals, *blanks, class_="total"),
            html.row(html.cell("The largest regions", header=True, colspan=len(head)), class_="section"),
        ]
        table = html.table(head, rows, "dense", chosen=self._chosen, text_columns=(0, 1), over_head=over)
        lost = {fix.kind: fix.lost[self._loss.measure.name] for fix in kinds}
        confused = self._confusions(self._loss, self._focus.label)
        return html.join(self._headline(lost, (" Confused with ", confused, ".") if confused else None), table)

    def _fix_row(self, key: str, fix: ClassFix) -> html.Row:
        if not fix.pixels:
            lost = [_lost_cell(math.nan) for _ in self._explained]
            return html.row(_kind_label(fix.kind), "", 0, *lost, *("–" for _ in self._measures), class_="none")

        def gain(measure: Measure) -> html.Cell:
            gains = [abs(each.gains[measure.name]) for each in self._fixes.values()]
            return gain_cell(fix.gains[measure.name], measure, max(filter(math.isfinite, gains), default=1) or 1)

        cells = *(_lost_cell(fix.lost[each.name]) for each in self._explained), *map(gain, self._measures)
        other = name_of(self._focus.subject, fix.confused_with)
        return html.row(_kind_label(fix.kind), other, f"{fix.pixels:,}", *cells, key=key, title=fix.kind.meaning)

    def _all_classes(self, loss: LabelLoss) -> html.Html:
        errors = self._errors
        lost = {name: _by_kind(errors, loss.measure, name) for name in loss.shares if len(errors.of(name).points)}
        if not lost:
            return html.p(f"Every {self._unit} equals the ground truth.")
        totals, largest = np.sum(list(lost.values()), axis=0), np.abs(list(lost.values())).max() or 1

        def cell(value: float) -> html.Cell:
            shade = f"background:color-mix(in srgb, var(--bad) {35 * abs(value) / largest:.0f}%, transparent)"
            return html.cell(show(value), style=shade) if value else html.cell("–", class_="none")

        def line(name: str) -> html.Row:
            confused = html.cell(self._confusions(loss, name, most=1))
            cells = *map(cell, lost[name]), _lost_cell(lost[name].sum()), confused
            return html.row(name_of(self._focus.subject, name), *cells, key=f"class {name}")

        rows = [line(name) for name in sorted(lost, key=lambda name: -lost[name].sum())]
        rows.append(html.row("All", *map(show, totals), _lost_cell(totals.sum()), "", class_="total"))
        head = ["Class", *(kind.label for kind in KINDS), "Lost", "Confused with"]
        table = html.table(head, rows, "dense", text_columns=(0, -1))
        return self._headline(dict(zip(KINDS, totals, strict=True))) + table

    def _headline(self, lost: dict[ErrorKind, float], more: object = None) -> html.Html:
        loss, kind = self._loss, max(lost, key=lost.__getitem__)
        title = self._focus.title(loss.measure)
        if not loss.lost > 0:
            return html.p(f"{title} loses nothing on these errors.", class_="verdict")
        share = f" costs the most: {lost[kind] / loss.lost:z.0%} of the {show(loss.lost)} that {title} lost."
        estimated = (" ", ESTIMATED) if loss.estimated else None
        return html.p(html.b(kind.label), share, more, estimated, class_="verdict")

    def _confusions(self, loss: LabelLoss, name: str, most: int = _MOST_CONFUSED) -> html.Html:
        """The labels on which a class lost most, each with its share."""
        shares = loss.shares[name]
        labels, places = np.unique(self._errors.of(name).confused_with, return_inverse=True)
        lost = np.bincount(places, shares)
        first = [place for place in np.argsort(-lost)[:most] if lost[place] > 0 and shares.sum() > 0]
        named = (f"{name_of(self._focus.subject, labels[at])} ({lost[at] / shares.sum():.0%})" for at in first)
        return html.join(named, between=", ")


def _by_kind(errors: LabelErrors, measure: Measure, name: str) -> np.ndarray:
    kinds = errors.of(name).kinds
    return np.array([lost_on(errors, measure, name, kinds == kind.value, overall=True) for kind in KINDS])


def _kind_label(kind: ErrorKind) -> html.Html:
    return html.join(html.swatch(colours.KINDS[kind - 1]), kind.label)


def _lost_cell(lost: float) -> html.Cell:
    return html.cell(show(float(lost)), class_="lost")
