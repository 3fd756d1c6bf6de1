"""Why this score: the points that each kind of error and region costs, and what fixing it would gain."""

import math
from collections.abc import Callable, Sequence

from explorer.app.audit.panels.causes import Cause, cause_bars
from explorer.app.components import Markup, PanelHeader
from explorer.metrics.maps.breakdown import Breakdown, Fix
from explorer.metrics.measure import Measure
from explorer.plots import colours
from explorer.report import html
from explorer.report.sections import gain_cell
from explorer.report.table import show


class WhyTable:
    """`cause` is its summary, for the first screen."""

    def __init__(self, on_row: Callable[[str], None]) -> None:
        self.header = PanelHeader("why", "Why this score", "click a row to zoom to it, and again to zoom out")
        self.markup = Markup(on_key=on_row, css_classes=["why"])
        self.cause = Markup(on_key=on_row, css_classes=["cause"])
        self._chosen = ""

    def show(
        self, breakdown: Breakdown, measures: Sequence[Measure], explained: Sequence[Measure], signature: str
    ) -> None:
        """Gains are listed for `measures`, and points lost for those `explained` that have a loss map here."""
        self._breakdown, self._measures, self._signature, self._chosen = breakdown, measures, signature, ""
        self._main = explained[0]
        self._explained = [each for each in explained if not math.isnan(breakdown.lost[each.name])]
        self._fixes = {f"kind {fix.kind.value}": fix for fix in breakdown.by_kind}
        self._fixes |= {f"region {number}": fix for number, fix in enumerate(breakdown.regions, 1)}
        self._render()

    def choose(self, key: str) -> Fix | None:
        """Mark a row and return its fix."""
        self._chosen = key if key in self._fixes and self._fixes[key].mask.size else ""
        self._render()
        return self.fix

    @property
    def fix(self) -> Fix | None:
        return self._fixes.get(self._chosen)

    def _render(self) -> None:
        breakdown, measures, explained = self._breakdown, self._measures, self._explained
        spans = {"Lost": len(explained), "Gain if this were fixed": len(measures)}
        over = ["", "", *(html.cell(name, colspan=span, class_="group") for name, span in spans.items() if span)]
        head = ["Error", "Pixels", *(each.label for each in explained), *map(html.measure_label, measures)]
        now = (show(breakdown.scores[each.name], decimals=3) for each in measures)
        rows = [html.row("Score now", "", *("" for _ in explained), *now, class_="total")]
        rows += [self._row(key, fix) for key, fix in self._fixes.items()]
        after_kinds = []
        if explained:
            pixels = f"{sum(fix.pixels for fix in breakdown.by_kind):,}"
            lost = (html.cell(show(breakdown.lost[each.name]), class_="lost") for each in explained)
            after_kinds.append(html.row("All", pixels, *lost, *("" for _ in measures), class_="total"))
        if breakdown.regions:
            title = html.cell("The largest regions", header=True, colspan=len(head))
            after_kinds.append(html.row(title, class_="section"))
        rows[1 + len(breakdown.by_kind) : 1 + len(breakdown.by_kind)] = after_kinds
        note = (
            f"Errors at threshold {breakdown.threshold:.3f}; the boundary is {breakdown.boundary_px:.3g} px wide. "
            "The kinds' points lost add up to the whole. Each row is fixed alone, so gains need not."
        )
        self.markup.show(
            html.table(head, rows, "dense", chosen=self._chosen, over_head=over)
            + html.hint(note, " ", html.code(self._signature), spaced=True)
        )
        causes = [self._cause(fix) for fix in breakdown.by_kind]
        bars = cause_bars(causes, [each.label for each in explained], self._chosen) if explained else None
        self.cause.show(html.join(html.p(self._headline(), class_="headline"), bars))

    def _headline(self) -> str:
        measure, breakdown = self._main, self._breakdown
        if not any(each.pixels for each in breakdown.by_kind):
            return "Every pixel equals the ground truth."
        if measure not in self._explained:
            return f"{measure.label} has no loss map on this image."
        whole, now = breakdown.lost[measure.name], breakdown.scores[measure.name]
        if whole <= 0 and not self._chosen:
            return f"{measure.label} loses nothing here: it scores the map as highly as the ground truth."
        fix = self.fix or max(breakdown.by_kind, key=lambda each: each.lost[measure.name])
        cost = f"{fix.lost[measure.name] / whole:z.0%} of the loss" if whole > 0 else "nothing"
        name = f"This {fix.kind.label.lower()} region" if self._chosen.startswith("region") else fix.kind.label
        reason = f" costs {cost}." if self._chosen else f" costs the most: {cost}."
        change = f" Fixing it would take {measure.label} from {show(now, decimals=3)} to "
        return html.join(html.b(name), reason, change, html.b(show(now + fix.gains[measure.name], decimals=3)), ".")

    def _cause(self, fix: Fix) -> Cause:
        key, lost = f"kind {fix.kind.value}" if fix.pixels else None, [fix.lost[each.name] for each in self._explained]
        return Cause(key, colours.KINDS[fix.kind - 1], fix.kind.label, fix.kind.meaning, lost)

    def _row(self, key: str, fix: Fix) -> html.Row:
        label = html.swatch(colours.KINDS[fix.kind - 1]), fix.kind.label
        lost = [html.cell(show(fix.lost[each.name]) if fix.pixels else "–", class_="lost") for each in self._explained]
        if not fix.pixels:
            return html.row(label, 0, *lost, *("–" for _ in self._measures), class_="none", title=fix.kind.meaning)
        top, bottom, left, right = fix.box
        where = f"{fix.kind.meaning} Rows {top}–{bottom - 1}, columns {left}–{right - 1}."
        gains = (self._gain(fix, measure) for measure in self._measures)
        return html.row(label, f"{fix.pixels:,}", *lost, *gains, key=key, title=where)

    def _gain(self, fix: Fix, measure: Measure) -> html.Cell:
        gains = (each.gains[measure.name] for each in self._fixes.values())
        largest = max((abs(gain) for gain in gains if not math.isnan(gain)), default=0)
        return gain_cell(fix.gains[measure.name], measure, largest)
