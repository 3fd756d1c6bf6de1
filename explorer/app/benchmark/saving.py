"""Benchmark's downloads: their names, and the Save button of a card that holds a table."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import panel as pn

from explorer.app import ui
from explorer.app.components import Markup
from explorer.app.workspace import Workspace
from explorer.report import html
from explorer.report.captions import slug
from explorer.report.export import render


def file_stem(kind: str, names: Iterable[str]) -> str:
    """A file is named for its data sets too, so that those of several can share a paper's folder."""
    return f"{slug(kind)}-{slug(' '.join(names))}"


def table_buttons(stem: str, table: Callable[[], Any], workspace: Workspace) -> list[Any]:
    def written(name: str) -> str | bytes:
        return render(table(), Path(name))

    names = {label: f"{stem}.{kind}" for label, kind in ui.TABLE_FORMATS.items()}
    return [ui.download(label, name, partial(written, name), workspace) for label, name in names.items()]


def table_card(title: str, aside: str, buttons: Callable[[], list[Any]], *children: Any) -> pn.Column:
    """Save unfolds a button for each format, which are made only then."""
    formats = ui.box("row formats", visible=False)

    def unfold(_: str) -> None:
        formats.param.update(objects=formats.objects or buttons(), visible=not formats.visible)

    save = html.action("save", f"Save the table “{title}”", key="save")
    heading = Markup(html.div(html.heading(title, aside), save, class_="titlebar"), unfold)
    return ui.box("card", heading, formats, *children)
