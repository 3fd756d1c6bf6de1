"""Points lost by cause, as bars that add up to the whole."""

from collections.abc import Sequence
from typing import NamedTuple

from explorer.report import html
from explorer.report.table import show


class Cause(NamedTuple):
    """`lost` has a value for each measure shown. A cause without a `key` has no pixels."""

    key: str | None
    colour: str
    label: str
    meaning: str
    lost: Sequence[float]


def cause_bars(causes: Sequence[Cause], measures: Sequence[str], chosen: str) -> html.Html:
    """Each measure's bars are shares of its own loss, so two measures can be compared."""
    totals = [sum(cause.lost[column] for cause in causes) for column in range(len(measures))]

    def bar(cause: Cause, lost: float, total: float) -> html.Html:
        share = min(max(lost / total, 0), 1) if total > 0 else 0
        fill = html.i(style=f"width:{share:.1%};background:{cause.colour}")
        return html.span(html.span(fill, class_="track"), show(lost) if cause.key else "–", class_="bar")

    def line(cause: Cause) -> html.Html:
        name = html.span(html.swatch(cause.colour), cause.label)
        bars = (bar(cause, *each) for each in zip(cause.lost, totals, strict=True))
        classes = {"chosen": cause.key == chosen, "none": cause.key is None}
        return html.div(name, bars, class_=classes, key=cause.key, title=cause.meaning)

    head = html.div(html.span(), (html.span(each, title=each) for each in measures), class_="head")
    total = html.div(html.span("Points lost"), (html.span(show(each)) for each in totals), class_="total")
    lines = head if len(measures) > 1 else None, map(line, causes), total
    return html.div(lines, class_={"causes": True, "paired": len(measures) > 1})
