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


def match_table(headings: Sequence[str], entries: Sequence[Entry], chosen: str, *, total: int, words: int) -> str:
    """`headings` are HTML. The first `words` of them stand over text, and the rest over numbers."""
    if not entries:
        return html.empty("Nothing to list", "There is no true object here, and none is predicted.")
    kinds = [""] * words + ["number"] * len(headings)
    head = "".join(f'<th class="{kind}">{heading}</th>' for kind, heading in zip(kinds, headings, strict=False))
    rows = [
        f'<tr {html.key(entry.key)} class="{"chosen" * (entry.key == chosen)}">'
        f"<td>{html.swatch(entry.colour)}{entry.outcome}</td>"
        + "".join(f'<td class="{kind}">{html.text(cell)}</td>' for kind, cell in zip(kinds, entry.cells, strict=False))
        + "</tr>"
        for entry in entries
    ]
    more = f'<p class="hint spaced">{total - len(entries):,} more are drawn but not listed.</p>' * (
        total > len(entries)
    )
    return f'<div class="matches">{html.table(f"<th>Outcome</th>{head}", rows, "dense")}</div>{more}'
