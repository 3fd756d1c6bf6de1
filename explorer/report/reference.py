"""The measure reference, from the catalogue. `python -m explorer.report.reference` rewrites docs/measures.md."""

import re
import sys

from explorer._files import write_atomically
from explorer.metrics.catalogue import FAMILIES, measures
from explorer.metrics.measure import Measure
from explorer.metrics.names import spelt_out, synonyms
from explorer.protocols.protocol import named_protocols
from explorer.report import html

NOTATION = (
    "p is the predicted value and g the true one; P and G are the masks. TP, FP, FN and TN count true and false "
    "positives and negatives, and N all of them. ↑ means that higher is better."
)
_HEADINGS = ("Measure", "What it tells", "When a side is empty", "Pitfalls", "Source")
_BREAK = str(html.BR)  # Markdown has no line break of its own inside a table.


def span(entry: Measure) -> str:
    return " to ".join(f"{end:.3g}".replace("inf", "∞").replace("-", "−") for end in entry.range)


def protocols_of(family: str) -> list[str]:
    return [each.name for each in named_protocols() if each.family == family]


def reference_html(family: str, search: str = "") -> html.Html:
    """One family's measures; or those of all families that have every word of a search."""
    rows = []
    for each in FAMILIES if search.strip() else [family]:
        found = [entry for entry in measures(each) if _matches(entry, search)]
        found.sort(key=lambda entry: _remoteness(entry, search))
        if found and search.strip():
            rows.append(html.row(html.cell(FAMILIES[each].capitalize(), header=True, colspan=4), class_="section"))
        rows += map(_row_html, found)
    if not rows:
        return html.empty("No measure matches", "Try fewer words, such as dice or boundary.")
    return html.table(_HEADINGS[:-1], rows, text_columns=range(4)) + html.hint(NOTATION, spaced=True)


def _matches(entry: Measure, search: str) -> bool:
    names = entry.name, entry.label, spelt_out(entry), synonyms(entry)
    text = " ".join((*names, entry.meaning, entry.source)).casefold()
    return all(word in text for word in search.casefold().split())


def _remoteness(entry: Measure, search: str) -> int:
    """0 if the search is one of its names, 1 if it is part of one, and 2 if the words are only mentioned."""
    names = [each.casefold() for each in (entry.name, entry.label, spelt_out(entry), *synonyms(entry).split(", "))]
    wanted = search.strip().casefold()
    return 0 if not wanted or wanted in names else 1 if any(wanted in each for each in names) else 2


def _row_html(entry: Measure) -> html.Row:
    def lines(*parts: str, class_: str = "") -> html.Cell:
        return html.cell(html.join(parts, between=html.BR), class_=class_, style="vertical-align:top")

    others = ", ".join(filter(None, (spelt_out(entry), synonyms(entry))))
    small_print = others and f"Also: {others}", entry.source
    return html.row(
        lines(html.b(html.measure_label(entry)), html.code(entry.name), html.small(span(entry))),
        lines(
            entry.meaning, html.code(entry.formula), *map(html.small, filter(None, small_print)), class_="wrap plain"
        ),
        lines(entry.empty_case, class_="wrap"),
        lines(*entry.pitfalls, class_="wrap"),
    )


def reference_markdown() -> str:
    families = {family: [entry for entry in measures(family) if entry.builtin] for family in FAMILIES}
    titles = {family: FAMILIES[family].capitalize() for family, entries in families.items() if entries}
    lines = [
        "# Measures",
        "",
        "Every name that `--measures` takes, by the kind of data that it scores. [Choosing measures](choosing.md) says",
        "which to use. This page is generated: `python -m explorer.report.reference docs/measures.md` rewrites it.",
        "",
        NOTATION,
        "",
        *(f"- [{title}](#{title.lower().replace(' ', '-')})" for title in titles.values()),
    ]
    for family, title in titles.items():
        protocols = ", ".join(f"`{name}`" for name in protocols_of(family))
        lines += ["", f"## {title}", "", f"Protocols: {protocols}.", "", _line(*_HEADINGS), _line(*["---"] * 5)]
        for entry in families[family]:
            pitfalls = " ".join(entry.pitfalls)
            texts = entry.label, entry.meaning, entry.formula, entry.empty_case, pitfalls, entry.source
            label, meaning, formula, *rest = (re.sub(r"([|*_<])", r"\\\1", each) for each in texts)
            name = _BREAK.join((f"`{entry.name}`", f"{label} {entry.arrow}", span(entry)))
            lines.append(_line(name, meaning + _BREAK + formula, *rest))
    return "\n".join(lines) + "\n"


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    write_atomically(sys.argv[1] if len(sys.argv) > 1 else "docs/measures.md", reference_markdown())
