"""The list of matched, missed and false objects that the views of instances, boxes and targets share."""

from collections.abc import Sequence
from typing import NamedTuple

from explorer.report import html

MOST_OF_A_KIND = 100


class Entry(NamedTuple):
    """A row. Its `cells` are plain text, and follow the outcome."""

    key: str
    colour: str
    outcome: str
    cells: Sequence[str]


def match_table(headings: Sequence[str], entries: Sequence[Entry], chosen: str, *, total: int, words: int) -> html.Html:
    """The first `words` of the headings stand over text, and the rest over numbers."""
    if not entries:
        return html.empty("Nothing to list", "There is no true object here, and none is predicted.")
    rows = (html.row((html.swatch(each.colour), each.outcome), *each.cells, key=each.key) for each in entries)
    table = html.table(["Outcome", *headings], rows, "dense", chosen=chosen, text_columns=range(1 + words))
    more = html.hint(f"{total - len(entries):,} more are drawn but not listed.", spaced=True)
    return html.join(html.div(table, class_="matches"), more if total > len(entries) else None)
