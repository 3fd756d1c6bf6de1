"""The Compare tab's account of a lead: which kinds of error it comes from, and which images."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from explorer.app import ui
from explorer.app.benchmark.answers import Question
from explorer.app.components import Markup
from explorer.app.task import Task
from explorer.app.workspace import Workspace
from explorer.data.notes import plural
from explorer.evaluation.results.excluded import WITH_THEM
from explorer.evaluation.results.lead import Lead, can_explain, explain_lead, is_estimated
from explorer.metrics.maps.breakdown import ErrorKind
from explorer.plots import colours
from explorer.report import html
from explorer.report.export import render
from explorer.report.formats import footer_html
from explorer.report.table import Table, beside, show

_LISTED = 8
_MOST_UNASKED = 2000
"""With more images, or an estimated measure, reading every file again waits for a click."""
_COLOURS = dict(zip((kind.label for kind in ErrorKind), colours.KINDS, strict=True))


class LeadCard:
    """It reads the files again, so it works on a thread of its own while the rest of the tab is in use."""

    def __init__(self, workspace: Workspace) -> None:
        self._known: dict[tuple[str, str, str, str], Lead] = {}
        self._result: object = None
        self._task = Task(self._start)
        self._choices = [ui.Choice(partial(self._choose, side)) for side in (0, 1)]
        self._button = ui.button("Split the lead", self._start, primary=True)
        self._headline, self._kinds, self._footer = Markup(), Markup(), Markup()
        self._images = [Markup(on_key=self._audit) for _ in range(2)]
        self._downloads = [
            ui.download(f"By {name}, CSV", f"lead_by_{name}.csv", partial(self._csv, f"by_{name}"), workspace)
            for name in ("kind", "image")
        ]
        first, second = (choice.widget for choice in self._choices)
        controls = ui.box(
            "row", first, Markup(html.hint("against"), sizing_mode=None), second, self._button, *self._downloads
        )
        self._found = ui.box("stack", self._headline, self._kinds, ui.box("halves", *self._images), self._footer)
        aside = "by kind of error, and by image"
        self.layout = ui.card("Where the lead comes from", aside, controls, self._task.layout, self._found, kind="lead")

    @staticmethod
    def applies(asked: Question) -> bool:
        return len(asked.scored) > 1 and can_explain(asked.own._runs[0], asked.measure) and not asked.lacks_files

    def ask(self, asked: Question) -> None:
        """Begin with the pair that was chosen, or else with the best method against the second."""
        if asked.result is not self._result:
            self._result, self._known = asked.result, {}
        scores = asked.own.summary.set_index("method").loc[asked.scored, asked.measure.name]
        ranked = list(scores.sort_values(ascending=not asked.measure.higher_is_better, kind="stable").index)
        kept = [asked.place.lead_of, asked.place.lead_over]
        self._asked, self._pair = asked, kept if len(set(kept) & set(ranked)) == 2 else ranked[:2]
        self._refresh()

    def drop(self) -> None:
        self._task.drop()

    @property
    def _key(self) -> tuple[str, str, str, str]:
        return self._asked.dataset, self._asked.measure.name, self._pair[0], self._pair[1]

    def _choose(self, side: int, method: str) -> None:
        if method == self._pair[1 - side]:
            self._pair.reverse()
        self._pair[side] = method
        self._asked.place.note(lead_of=self._pair[0], lead_over=self._pair[1])
        self._refresh()

    def _refresh(self) -> None:
        asked, run = self._asked, self._asked.own._runs[0]
        self._task.drop()
        for choice, method in zip(self._choices, self._pair, strict=True):
            choice.show(asked.scored, method)
        lead = self._known.get(self._key)
        for part in (self._found, *self._downloads):
            part.visible = lead is not None
        self._button.visible = lead is None and (is_estimated(run, asked.measure) or len(run) > _MOST_UNASKED)
        if lead is not None:
            self._show(lead)
        elif not self._button.visible:
            self._start()

    def _start(self) -> None:
        asked, key, runs = self._asked, self._key, {run.method: run for run in self._asked.own._runs}
        a, b = (runs[method] for method in self._pair)
        work = partial(explain_lead, a, b, asked.measure, asked.own._datasets[asked.dataset])

        def done(lead: Lead) -> None:
            self._known[key] = lead
            self._refresh()

        self._button.visible = False
        self._task.start("Splitting the lead", work, done)

    def _show(self, lead: Lead) -> None:
        self._headline.show(_headline(lead, self._asked.measure.label))
        self._kinds.show(_kinds_table(lead))
        images = lead.by_image
        self._images[0].show(_images_table(lead, lead.a, images[images["lead"] > 0]))
        self._images[1].show(_images_table(lead, lead.b, images[images["lead"] < 0][::-1]))
        note = "Each column adds up, in points of the whole set's score."
        note += " The shares are estimated; their sum is exact." if lead.estimated else ""
        self._footer.show(html.hint(note) + footer_html(Table(lead.by_kind)))

    def _audit(self, image: str) -> None:
        self._asked.workspace.measure = self._asked.measure.name
        self._asked.audit(image, *self._pair)

    def _csv(self, table: str) -> str | bytes:
        lead = self._known[self._key]
        return render(getattr(lead, table).assign(a=lead.a, b=lead.b, judged_by=lead.measure), Path("lead.csv"))


def _headline(lead: Lead, label: str) -> html.Html:
    if show(abs(lead.total)) == show(0.0):
        return html.lead(f"{lead.a} and {lead.b} are level in {label}.")
    ahead, behind, sign = (lead.a, lead.b, 1) if lead.total > 0 else (lead.b, lead.a, -1)
    kinds = sign * lead.by_kind.set_index("kind")["lead"]
    gains = (sign * lead.by_image["lead"]).sort_values(ascending=False).cumsum()
    enough = min(int((gains < abs(lead.total) - 1e-12).sum()) + 1, len(gains))
    return html.lead(
        html.b(ahead),
        f" leads {behind} by {show(abs(lead.total))} in {label}. It gains most on ",
        html.b(str(kinds.idxmax()).lower()),
        f" ({_signed(kinds.max())})",
        f" and gives most back on {str(kinds.idxmin()).lower()} ({_signed(kinds.min())})"
        if kinds.min() < -5e-5
        else "",
        f". Its gains on {enough:,} of the {plural(len(gains), 'image')} cover the whole lead.",
    )


def _kinds_table(lead: Lead) -> html.Html:
    table, widest = lead.by_kind, lead.by_kind["lead"].abs().max()

    def both(row: pd.Series, name: str, shown: Callable[[float], str] = show) -> str:
        return beside(shown(row[name]), shown(row[name + WITH_THEM])) if name + WITH_THEM in row else shown(row[name])

    rows = [
        html.row(
            (html.swatch(_COLOURS.get(row["kind"], colours.AXIS)), row["kind"]),
            both(row, "lead", _signed),
            _bar(row["lead"] / widest if widest else 0.0),
            both(row, "lost_a"),
            both(row, "lost_b"),
        )
        for _, row in table.iterrows()
    ]
    sums = table.sum(numeric_only=True)
    totals = both(sums, "lead", _signed), "", both(sums, "lost_a"), both(sums, "lost_b")
    sides = html.cell(f"◂ {lead.b} better{html.GAP}·{html.GAP}{lead.a} better ▸", style="text-align:center")
    head = ["Kind of error", "Lead", sides, f"{lead.a} lost", f"{lead.b} lost"]
    return html.table(head, [*rows, html.row("All", *totals, class_="total")])


def _bar(share: float) -> html.Cell:
    """From the middle of its cell: to the right for a gain, and to the left for a loss."""
    start, tone = 50 + 50 * min(share, 0), "good" if share > 0 else "bad"
    bar = html.div(style=f"margin-left:{start:.1f}%;width:{50 * abs(share):.1f}%;height:12px;background:var(--{tone})")
    axis = "background:linear-gradient(var(--muted),var(--muted)) center/1px 100% no-repeat"
    return html.cell(bar, style=f"width:45%;min-width:120px;{axis}")


def _images_table(lead: Lead, method: str, images: pd.DataFrame) -> html.Html:
    aside = f"{plural(len(images), 'image')}, {_signed(images['lead'].sum())} in all; click one to audit it"
    if images.empty:
        return html.heading(f"{method} gains on") + html.hint("No image.")
    rows = [
        html.row(
            row.image,
            (html.swatch(_COLOURS[row.kind]), row.kind),
            *(show(score, decimals=3) for score in (row.score_a, row.score_b)),
            _signed(row.lead),
            key=row.image,
        )
        for row in images.head(_LISTED).itertuples()
    ]
    table = html.table(["Image", "Mostly", lead.a, lead.b, "Lead"], rows, "dense", text_columns=(0, 1))
    return html.heading(f"{method} gains on", aside) + table


def _signed(value: float) -> str:
    return show(value) if math.isnan(value) or show(value) == show(0.0) else f"{value:+.4f}".replace("-", "−")
