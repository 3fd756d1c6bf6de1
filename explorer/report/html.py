"""HTML that is escaped by default: a `str` is always text, and only `Html` is markup.

Build markup from the elements here, as in `p("Dice of ", b(name), class_="hint")`. Children may be nested in lists or
generators, and None is left out. An f-string or `str.join` turns `Html` back into text: use `+` or `join`.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from markupsafe import Markup, escape

from explorer.data.notes import Notice, plural
from explorer.metrics.measure import Measure

Html = Markup
Classes = str | Mapping[str, object]
"""CSS classes: a string of them, or a mapping from each to whether it applies."""

_ICONS = {
    "enlarge": "M9.5 2.5h4v4M13.5 2.5 9.5 6.5M6.5 13.5h-4v-4M2.5 13.5l4-4",
    "shrink": "M13.5 6.5h-4v-4M9.5 6.5l4-4M2.5 9.5h4v4M6.5 9.5l-4 4",
    "close": "M4 4l8 8M12 4l-8 8",
    "save": "M8 2.5v8M4.5 7.5 8 11l3.5-3.5M3 13.5h10",
}
_VOID = {"br", "img", "input", "link", "meta"}


def join(*children: object, between: str = "") -> Html:
    """The children one after another."""
    return Html(_written(children, _written([between]) if between else ""))


def _written(children: Iterable[object], between: str = "") -> str:
    """As a plain string: making every cell of a table `Html` on the way would take longer than scoring an image."""
    parts: list[str] = []
    for child in children:
        if isinstance(child, Html):
            parts.append(child)
        elif isinstance(child, Iterable) and not isinstance(child, str):
            parts.append(_written(child, between))
        elif child is not None:
            parts.append(escape(child))
    return between.join(parts)


def tag(name: str, /, *children: object, class_: Classes = "", key: object = None, **attributes: object) -> Html:
    """An element. One with a `key` reports it to its pane when it is clicked or entered.

    `aria_label` is written `aria-label`, and an attribute that is None is left out.
    """
    attributes = {"class": _classes(class_) or None} | attributes
    if key is not None:
        attributes |= {"data_key": key, "tabindex": 0}
    written = "".join(
        f' {attribute.replace("_", "-")}="{escape(str(value).lower() if isinstance(value, bool) else str(value))}"'
        for attribute, value in attributes.items()
        if value is not None
    )
    return Html(f"<{name}{written}>" if name in _VOID else f"<{name}{written}>{_written(children)}</{name}>")


def _classes(*given: Classes) -> str:
    if len(given) == 1 and isinstance(given[0], str):
        return given[0]
    names = [each if isinstance(each, str) else " ".join(name for name in each if each[name]) for each in given]
    return " ".join(filter(None, names))


a, b, i, p = (partial(tag, name) for name in "abip")
div, span, small, code, img = (partial(tag, name) for name in ("div", "span", "small", "code", "img"))
h1, h2, h3, ul, li = (partial(tag, name) for name in ("h1", "h2", "h3", "ul", "li"))
figure, figcaption = partial(tag, "figure"), partial(tag, "figcaption")
BR = tag("br")
NBSP = "\N{NO-BREAK SPACE}"
GAP = f" {NBSP} "


class Cell(NamedTuple):
    content: Html
    classes: Classes
    header: bool
    colspan: int
    attributes: Mapping[str, object]


class Row(NamedTuple):
    cells: Sequence[object]
    classes: Classes
    key: object
    title: str | None


def cell(*children: object, class_: Classes = "", header: bool = False, colspan: int = 1, **attributes: object) -> Cell:
    """A table's cell that needs more than its content: a class, a key, a title or a style."""
    return Cell(join(*children), class_, header, colspan, attributes)


def row(*cells: object, class_: Classes = "", key: object = None, title: str | None = None) -> Row:
    """A table's row that needs more than its cells."""
    return Row(cells, class_, key, title)


def table(
    head: Sequence[object],
    rows: Iterable[Row | Sequence[object]],
    class_: Classes = "",
    *,
    chosen: object = None,
    text_columns: Collection[int] = (0,),
    over_head: Sequence[object] = (),
) -> Html:
    """Every table. A row is a `row` or a list of cells, and a cell is a `cell` or any children.

    The row whose key is `chosen` is highlighted. Columns hold numbers, set to the right, except for `text_columns`,
    which may count from the end. `over_head` is a row of headings that span those of `head`.
    """

    def written(given: Row | Sequence[object], *, header: bool = False) -> Html:
        line = given if isinstance(given, Row) else row(*given)
        cells = [each if isinstance(each, Cell) else cell(each) for each in line.cells]
        width, column, parts = sum(each.colspan for each in cells), 0, []
        for each in cells:
            is_number = column not in text_columns and column - width not in text_columns and each.colspan == 1
            classes, colspan = _classes({"number": is_number}, each.classes), each.colspan if each.colspan > 1 else None
            name = "th" if header or each.header else "td"
            parts.append(tag(name, each.content, class_=classes, colspan=colspan, **each.attributes))
            column += each.colspan
        classes = _classes({"chosen": line.key is not None and line.key == chosen}, line.classes)
        return tag("tr", parts, class_=classes, key=line.key, title=line.title)

    heads = [written(each, header=True) for each in (over_head, head) if each]
    body = tag("thead", heads), tag("tbody", map(written, rows))
    return div(tag("table", body, class_=class_), class_="scroll")


def heading(title: str, aside: str = "") -> Html:
    return h2(title, small(aside), class_="line", title=aside)


def hint(*children: object, spaced: bool = False) -> Html:
    return p(*children, class_={"hint": True, "spaced": spaced})


def lead(*children: object) -> Html:
    return p(*children, class_="lead")


def formula(*children: object) -> Html:
    return p(*children, class_="formula")


def info(message: str) -> Html:
    return p(message, class_="notice info") if message else Html()


def listing(source: str) -> Html:
    return tag("pre", code(source), class_="scroll")


def chip(*children: object, key: str, pressed: bool | None = None, class_: Classes = "", **attributes: object) -> Html:
    """A button, which is a toggle if it has `pressed`."""
    return tag("button", *children, class_=_classes("chip", class_), key=key, aria_pressed=pressed, **attributes)


def action(icon: str, meaning: str, *, key: str | None = None, class_: Classes = "") -> Html:
    """A small button in a panel's header."""
    picture = tag("svg", tag("path", d=_ICONS[icon]), viewBox="0 0 16 16", aria_hidden=True)
    return tag("button", picture, class_=_classes("action", class_), key=key, title=meaning, aria_label=meaning)


def pager(place: str, previous: str | None, following: str | None) -> Html:
    """Where a long list stands, and links with the keys of the pages that are before and after."""
    turns = {"‹ Previous": previous, "Next ›": following}
    return hint(join(place, *(a(word, key=key) for word, key in turns.items() if key), between=GAP), spaced=True)


def signature(line: str) -> Html:
    return p(f"Protocol: {line}", class_="signature")


def swatch(colour: str, *, stroke: bool = False) -> Html:
    return i(class_={"swatch": True, "stroke": stroke}, style=f"background:{colour}")


def legend(items: Iterable[tuple[str, str]], *, stroke: bool = False) -> Html:
    """From (colour, label) pairs."""
    return div((span(swatch(colour, stroke=stroke), label) for colour, label in items), class_="legend")


def ramp_legend(stops: Sequence[str], low: str, high: str) -> Html:
    bar = i(class_="ramp", style=f"background:linear-gradient(90deg,{','.join(stops)})")
    return div(span(low), bar, span(high), class_="legend")


def error(message: object) -> Html:
    return p(str(message), class_="notice error", role="alert") if message else Html()


def empty(title: str, advice: str) -> Html:
    return div(h2(title), p(advice), class_="empty")


def notices(found: Sequence[Notice], *, most_open: int = 4, written: Callable[[Notice], str] = str) -> Html:
    """The first warnings in full; the rest, and plain notes, one click away."""
    warnings = [notice for notice in found if notice.warning][:most_open]
    rest = [notice for notice in found if notice not in warnings]
    parts = [p(written(notice), class_="notice") for notice in warnings]
    if rest:
        summary = tag("summary", f"{plural(len(rest), 'note')} from the reader")
        parts.append(tag("details", summary, ul(li(written(notice)) for notice in rest[:500])))
    return div(parts, class_="notices") if parts else Html()


def measure_label(measure: Measure) -> Html:
    direction = "Higher" if measure.higher_is_better else "Lower"
    return span(measure.label, NBSP, measure.arrow, title=f"{measure.meaning} {direction} is better.")


def tiles(items: Iterable[tuple[str, str, str]]) -> Html:
    """Headline numbers, from (label, value, remark)."""
    return div((tile(*item) for item in items), class_="tiles")


def tile(label: str, value: str, remark: str, class_: Classes = "", **attributes: object) -> Html:
    return div(label, b(value), small(remark), class_=_classes("tile", class_), **attributes)


def tabs(items: dict[str, str], current: str, kind: str = "") -> Html:
    """Navigation from key to label."""
    links = (
        a(label, key=name, role="link", aria_current="page" if name == current else None)
        for name, label in items.items()
    )
    return tag("nav", links, class_=kind)
