"""Why this score: what each measure would gain from fixing each kind of error, and the largest regions."""

import math
from collections.abc import Callable, Sequence

from explorer.app.components import Markup
from explorer.metrics.maps.breakdown import Breakdown, Fix
from explorer.metrics.measure import Measure
from explorer.plots import colours
from explorer.report import html


class WhyTable:
    def __init__(self, on_row: Callable[[str], None]) -> None:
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
        head = '<th>If this were fixed</th><th class="number">Pixels</th>' + "".join(
            f'<th class="number">{html.measure_label(measure)}</th>' for measure in measures
        )
        now = "".join(f'<td class="number">{_plain(breakdown.scores[measure.name])}</td>' for measure in measures)
        rows = [f'<tr class="total"><td>Score now</td><td></td>{now}</tr>']
        for key, fix in self._fixes.items():
            if key == "region 1":
                rows.append(f'<tr class="section"><th colspan="{len(measures) + 2}">The largest regions</th></tr>')
            rows.append(self._row(key, fix))
        note = (
            f"Errors at threshold {breakdown.threshold:.3f}; the boundary is {breakdown.boundary_px:.3g} px wide. "
            "Each row is fixed alone, so gains need not add up."
        )
        self.markup.show(
            html.heading("Why this score", "click a row to zoom to it, and again to zoom out")
            + f"<p>{self._headline()}</p>"
            + html.table(head, rows, "dense")
            + f'<p class="hint spaced">{note} <code>{html.text(self._signature)}</code></p>'
        )

    def _headline(self) -> str:
        measure = self._measures[0]
        fix = self._fixes.get(self._chosen) or max(self._breakdown.by_kind, key=lambda each: _benefit(each, measure))
        if not any(each.pixels for each in self._breakdown.by_kind):
            return "Every pixel equals the ground truth."
        if not self._chosen and _benefit(fix, measure) <= 0:
            return f"No single kind of error, once fixed, would improve {html.text(measure.label)}."
        now = self._breakdown.scores[measure.name]
        opening = (
            f"<b>{fix.kind.label}.</b> {fix.kind.meaning}"
            if self._chosen
            else f"<b>{fix.kind.label}</b> costs the most."
        )
        change = f"from {_plain(now)} to <b>{_plain(now + fix.gains[measure.name])}</b>"
        return f"{opening} Fixing it would take {html.text(measure.label)} {change}."

    def _row(self, key: str, fix: Fix) -> str:
        label = html.swatch(colours.KINDS[fix.kind - 1]) + fix.kind.label
        if not fix.pixels:
            blanks = '<td class="number">–</td>' * len(self._measures)
            return f'<tr class="none" title="{fix.kind.meaning}"><td>{label}</td><td class="number">0</td>{blanks}</tr>'
        top, bottom, left, right = fix.box
        where = f"{fix.kind.meaning} Rows {top}–{bottom - 1}, columns {left}–{right - 1}."
        cells = "".join(self._cell(fix, measure) for measure in self._measures)
        return (
            f'<tr {html.key(key)} class="{"chosen" * (key == self._chosen)}" title="{html.text(where)}">'
            f'<td>{label}</td><td class="number">{fix.pixels:,}</td>{cells}</tr>'
        )

    def _cell(self, fix: Fix, measure: Measure) -> str:
        largest = max(abs(_benefit(each, measure)) for each in self._fixes.values())
        return gain_cell(fix.gains[measure.name], measure, largest)


def gain_cell(gain: float, measure: Measure, largest: float) -> str:
    """A change in a score, shaded by its share of the column's largest."""
    if math.isnan(gain) or abs(gain) < 5e-4:
        return f'<td class="number none">{"–" if math.isnan(gain) else "0"}</td>'
    tone = "good" if (gain > 0) == measure.higher_is_better else "bad"
    shade = f"color-mix(in srgb, var(--{tone}) {40 * abs(gain) / largest:.0f}%, transparent)"
    return f'<td class="number" style="background:{shade}">{f"{gain:+.3f}".replace("-", "−")}</td>'


def _benefit(fix: Fix, measure: Measure) -> float:
    gain = fix.gains[measure.name]
    return 0.0 if math.isnan(gain) else gain if measure.higher_is_better else -gain


def _plain(value: float) -> str:
    return "–" if math.isnan(value) else f"{value:.3f}"
