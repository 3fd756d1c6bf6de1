"""Why this score: what each measure would gain from fixing each kind of error, and the largest regions."""

import math
from collections.abc import Callable, Sequence

from explorer.app.components import Markup, PanelHeader
from explorer.metrics.maps.breakdown import Breakdown, Fix
from explorer.metrics.measure import Measure
from explorer.plots import colours
from explorer.report import html
from explorer.report.sections import gain_cell


class WhyTable:
    def __init__(self, on_row: Callable[[str], None]) -> None:
        self.header = PanelHeader("why", "Why this score", "click a row to zoom to it, and again to zoom out")
        self.cause = Markup(css_classes=["cause"])
        self.markup = Markup(on_key=on_row, css_classes=["why"])
        self._chosen = ""

    def show(self, breakdown: Breakdown, measures: Sequence[Measure], signature: str) -> None:
        self._breakdown, self._measures, self._signature, self._chosen = breakdown, measures, signature, ""
        self._fixes = {f"kind {fix.kind.value}": fix for fix in breakdown.by_kind}
        self._fixes |= {f"region {number}": fix for number, fix in enumerate(breakdown.regions, 1)}
        self._render()

    def choose(self, key: str) -> Fix | None:
        """Mark a row and return its fix. The marked row again clears the mark."""
        self._chosen = key if key != self._chosen and key in self._fixes else ""
        self._render()
        return self._fixes.get(self._chosen)

    def _render(self) -> None:
        breakdown, measures = self._breakdown, self._measures
        head = ["If this were fixed", "Pixels", *map(html.measure_label, measures)]
        rows = [html.row("Score now", "", *(_plain(breakdown.scores[each.name]) for each in measures), class_="total")]
        for key, fix in self._fixes.items():
            if key == "region 1":
                rows.append(
                    html.row(html.cell("The largest regions", header=True, colspan=len(head)), class_="section")
                )
            rows.append(self._row(key, fix))
        note = (
            f"Errors at threshold {breakdown.threshold:.3f}; the boundary is {breakdown.boundary_px:.3g} px wide. "
            "Each row is fixed alone, so gains need not add up."
        )
        self.cause.show(html.p(self._headline()))
        self.markup.show(
            html.table(head, rows, "dense", chosen=self._chosen)
            + html.hint(note, " ", html.code(self._signature), spaced=True)
        )

    def _headline(self) -> str:
        measure = self._measures[0]
        fix = self._fixes.get(self._chosen) or max(self._breakdown.by_kind, key=lambda each: _benefit(each, measure))
        if not any(each.pixels for each in self._breakdown.by_kind):
            return "Every pixel equals the ground truth."
        if not self._chosen and _benefit(fix, measure) <= 0:
            return f"No single kind of error, once fixed, would improve {measure.label}."
        now = self._breakdown.scores[measure.name]
        reason = f" {fix.kind.meaning}" if self._chosen else " costs the most."
        change = f" Fixing it would take {measure.label} from {_plain(now)} to "
        name = f"{fix.kind.label}." if self._chosen else fix.kind.label
        return html.join(html.b(name), reason, change, html.b(_plain(now + fix.gains[measure.name])), ".")

    def _row(self, key: str, fix: Fix) -> html.Row:
        label = html.swatch(colours.KINDS[fix.kind - 1]), fix.kind.label
        if not fix.pixels:
            return html.row(label, 0, *("–" for _ in self._measures), class_="none", title=fix.kind.meaning)
        top, bottom, left, right = fix.box
        where = f"{fix.kind.meaning} Rows {top}–{bottom - 1}, columns {left}–{right - 1}."
        cells = (self._cell(fix, measure) for measure in self._measures)
        return html.row(label, f"{fix.pixels:,}", *cells, key=key, title=where)

    def _cell(self, fix: Fix, measure: Measure) -> html.Cell:
        largest = max(abs(_benefit(each, measure)) for each in self._fixes.values())
        return gain_cell(fix.gains[measure.name], measure, largest)


def _benefit(fix: Fix, measure: Measure) -> float:
    gain = fix.gains[measure.name]
    return 0.0 if math.isnan(gain) else gain if measure.higher_is_better else -gain


def _plain(value: float) -> str:
    return "–" if math.isnan(value) else f"{value:.3f}"
