"""The Images tab: the worst images, scatter plots and the per-image table. Each opens in Audit."""

from functools import partial
from typing import Any

import pandas as pd
import param

from explorer.app import ui
from explorer.app.benchmark.answers import Question
from explorer.app.components import Markup
from explorer.evaluation.running.workers import Workers
from explorer.plots.charts.results import scatter_chart
from explorer.report import html, sections
from explorer.report.formats import column_heading, footer_html
from explorer.report.table import Table

_WORST_SHOWN, _PAGE_ROWS = 12, 15


def images(asked: Question, _: Workers) -> list[Any]:
    worst = sections.gallery(asked.own, asked.dataset, asked.method, asked.measure, _WORST_SHOWN, keys=True)
    aside = f"by {asked.measure.label}; click one to audit it"
    gallery = ui.card(f"Worst images of {asked.method}", aside, Markup(worst, asked.audit))
    return [gallery, Scatters(asked).layout, ImageTable(asked).layout]


def _kept(choice: str, options: list[str]) -> str:
    return choice if choice in options else options[0]


class Scatters(param.Parameterized):
    other_measure = param.String()
    other_method = param.String()

    def __init__(self, asked: Question) -> None:
        entries = asked.own._entries
        measures = {f"against {entry.label}": name for name, entry in entries.items() if name != asked.measure.name}
        measures["against the object's size"] = "area"
        methods = {f"against {method}": method for method in asked.scored if method != asked.method}
        super().__init__(
            other_measure=_kept(asked.place.against_measure, list(measures.values())),
            other_method=_kept(asked.place.against_method, list(methods.values()) or [""]),
        )
        self.param.watch(lambda event: asked.place.note(against_measure=event.new), "other_measure")
        self.param.watch(lambda event: asked.place.note(against_method=event.new), "other_method")
        self._asked, self._frames = asked, [ui.box(""), ui.box("")]
        choice = ui.select(self, "other_measure", measures, width=220)
        cards = [ui.card("Measure against measure", asked.method, choice, self._frames[0])]
        if methods:
            choice = ui.select(self, "other_method", methods, width=220)
            cards.append(ui.card("Method against method", asked.axis, choice, self._frames[1]))
            self._draw_methods()
        self.layout = ui.box("halves", *cards)
        self._draw_measures()

    def _column(self, method: str, name: str) -> pd.Series:
        table = self._asked.own.per_image
        return table[table["method"] == method].set_index("image")[name]

    @param.depends("other_measure", watch=True)
    def _draw_measures(self) -> None:
        asked, other = self._asked, self._asked.own._entries.get(self.other_measure)
        x, y = (self._column(asked.method, name) for name in (self.other_measure, asked.measure.name))
        labels = f"{other.label} {other.arrow}" if other else "Share of the image that the GT covers", asked.axis
        self._frames[0].objects = [ui.bokeh(scatter_chart(x, y, labels, asked.colour(asked.method), asked.audit))]

    @param.depends("other_method", watch=True)
    def _draw_methods(self) -> None:
        asked, other = self._asked, self.other_method
        x, y = (self._column(method, asked.measure.name) for method in (other, asked.method))
        audit = partial(asked.audit, versus=other)
        chart = scatter_chart(x, y, (other, asked.method), asked.colour(other), audit, diagonal=True)
        self._frames[1].objects = [ui.bokeh(chart)]


class ImageTable(param.Parameterized):
    """Sorted, filtered and paged here, so that the browser never holds more than a page of rows."""

    search = param.String()

    def __init__(self, asked: Question) -> None:
        place = asked.place
        super().__init__(search=place.search)
        self._asked, self._page = asked, place.rows
        self._column, self._ascending = asked.measure.name, asked.measure.higher_is_better
        if place.sort in asked.own.per_image:
            self._column, self._ascending = place.sort, place.order != "falling"
        self._markup = Markup(on_key=self._pressed, css_classes=["per-image"])
        search = ui.field(self, "search", "", "Filter by image or method, then Enter", width=280)
        aside = "click a heading to sort, or a row to audit it"
        self.layout = asked.card("Every image", aside, "per-image", asked.own.per_image, search, self._markup)
        self._draw()

    @param.depends("search", watch=True)
    def _searched(self) -> None:
        self._page = 0
        self._asked.place.note(search=self.search, rows=0)
        self._draw()

    def _pressed(self, key: str) -> None:
        action, _, value = key.partition(" ")
        if action == "row":
            row = self._asked.own.per_image.loc[int(value)]
            self._asked.audit(row["image"], row["method"])
            return
        if action == "sort":
            self._ascending, self._column = value != self._column or not self._ascending, value
            self._asked.place.note(sort=value, order="rising" if self._ascending else "falling")
        self._page = int(value) if action == "page" else 0
        self._asked.place.note(rows=self._page)
        self._draw()

    def _draw(self) -> None:
        rows = self._asked.own.per_image
        for word in self.search.split():
            rows = rows[(rows["image"] + " " + rows["method"]).str.contains(word, case=False, regex=False)]
        self._page = min(self._page, max(0, len(rows) - 1) // _PAGE_ROWS)
        first = self._page * _PAGE_ROWS
        shown = rows.loc[
            rows[self._column].sort_values(ascending=self._ascending, kind="stable").index[first : first + _PAGE_ROWS]
        ]
        table = Table.of(shown.drop(columns="area"), self._asked.own._entries.values())
        cells = table.text() if len(shown) else pd.DataFrame()
        chosen = {name: {"chosen": name == self._column} for name in cells}
        head = [
            html.cell(column_heading(table, name), class_=chosen[name], key=f"sort {name}" if name in rows else None)
            for name in cells
        ]
        lines = [
            html.row(*(html.cell(text, class_=chosen[name]) for name, text in row.items()), key=f"row {index}")
            for index, row in zip(shown.index, cells.to_dict("records"), strict=True)
        ]
        order, last = "rising" if self._ascending else "falling", first + len(shown)
        pager = html.pager(
            f"Rows {first + 1:,}–{last:,} of {len(rows):,}, {order}" if lines else "No rows match",
            f"page {self._page - 1}" if first > 0 else None,
            f"page {self._page + 1}" if last < len(rows) else None,
        )
        body = html.table(head, lines, text_columns=[i for i, name in enumerate(cells) if not table.is_numeric(name)])
        self._markup.show(html.join(body, pager, footer_html(table)))
