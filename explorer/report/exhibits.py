"""The lab's tables and examples as HTML and LaTeX, for the Meta-measures page and the report card alike."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

from explorer.metrics.measure import Measure
from explorer.plots.colours import PRED
from explorer.plots.pictures.examples import LEGEND, example_pictures
from explorer.plots.pictures.thumbnails import data_url
from explorer.report import html
from explorer.report.table import Table
from explorer.studies.lab.exhibits import Grid
from explorer.studies.lab.pairs import Example


def grid_html(grid: Grid) -> html.Html:
    shades = pd.DataFrame(0.0, grid.cells.index, grid.cells.columns) if grid.shades is None else grid.shades.fillna(0)

    def cell(text: str, shade: float) -> html.Cell:
        tint = f"background:{PRED}{round(110 * shade):02x}" if shade else None
        return html.cell(text, style=tint)

    rows = (
        [name, *map(cell, texts, own)]
        for name, texts, own in zip(grid.cells.index, grid.cells.to_numpy(), shades.to_numpy(), strict=True)
    )
    return html.table([grid.cells.index.name, *grid.cells], rows) + html.hint(
        grid.caption, " ", grid.shading, spaced=True
    )


@dataclass(frozen=True)
class _GridTable(Table):
    """Its columns are numbered, as a measure's label could be any word."""

    headings: tuple[str, ...] = ()
    signature: str = ""

    @property
    def footer(self) -> list[str]:
        return [f"Protocol: {self.signature}"]

    def heading(self, column: str) -> str:
        return self.headings[int(column)]

    def is_numeric(self, column: str) -> bool:
        return column != "0"


def grid_table(grid: Grid, signature: str, name: str) -> Table:
    """`name` gives its LaTeX label, which a rerun keeps."""
    rows = [[name, *texts] for name, texts in zip(grid.cells.index, grid.cells.to_numpy(), strict=True)]
    frame, headings = pd.DataFrame(rows).rename(columns=str), (grid.cells.index.name, *grid.cells)
    title = f"{grid.title}. {grid.caption}"
    return _GridTable(frame, headings=headings, signature=signature, title=title, label=f"tab:{name}")


def examples_html(examples: Iterable[tuple[int, Example]], measures: Mapping[str, Measure], *, keys: bool) -> html.Html:
    """Each with its number. With `keys`, a picture carries "open", that number and its own place."""
    figures = [_example_html(number, example, measures, keys) for number, example in examples]
    return html.div(figures, class_="examples") + html.legend(LEGEND) if figures else html.Html()


def _example_html(number: int, example: Example, measures: Mapping[str, Measure], keys: bool) -> html.Html:
    parts = []
    shown = zip(example.pairs, example_pictures(example), example._score_texts(measures), strict=True)
    for place, (pair, picture, scores) in enumerate(shown):
        lines = (html.p(html.span(label), html.b(text)) for label, text in scores.items())
        image = html.img(alt=f"{pair.name}, against its GT", src=data_url(picture, 260))
        name = html.p(html.span(pair.name), class_="name", title=pair.name)
        parts.append(html.div(image, name, lines, key=f"open {number} {place}" if keys else None))
    where = example._origin
    caption = html.figcaption(html.b(example._heading), example.text, " ", html.small(where))
    return html.figure(caption, html.div(parts, class_="pairs"), class_={"long": len(parts) > 2})
