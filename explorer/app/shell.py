"""The frame around the pages: header, data drawer, messages and the address."""

from importlib import import_module
from typing import Any
from urllib.parse import urlencode

import panel as pn
from panel.io.resources import LOCAL_DIST

from explorer._static import static
from explorer.app import messages, ui
from explorer.app.address import PAGES
from explorer.app.components import Address, Markup, Remedies
from explorer.app.data.mending import mend, overrides_html
from explorer.app.start import Start
from explorer.app.workspace import Workspace
from explorer.data.notes import plural
from explorer.report import html

_LOGO = html.Html(
    '<svg xmlns="http://www.w3.org/2000/svg" width="24" height="24" viewBox="0 0 24 24">'
    '<circle cx="9" cy="12" r="8" fill="#2f8fe0"/><circle cx="15" cy="12" r="8" fill="#f5a020"/>'
    '<path d="M12 4.6a8 8 0 0 1 0 14.8a8 8 0 0 1 0-14.8" fill="#eef1f5"/></svg>'
)
_STAYS_IN_VIEW = {"padding": "12px 16px 0", "position": "sticky", "top": "0", "z-index": "60"}


class Shell:
    def __init__(self, start: Start, query: str) -> None:
        self.workspace = workspace = Workspace(start)
        workspace.restore(query)
        self._pages: dict[str, Any] = {}
        self._is_building = False
        self._header, self._problem = Markup(on_key=self._pressed), Markup(on_key=self._dismiss, styles=_STAYS_IN_VIEW)
        self._drawer, self._body = ui.box("", visible=False), ui.box("")
        self._address = Address(self._restore, query=workspace.query)
        self._remarks, remedies = Markup(styles={"padding": "12px 16px 0"}), Remedies(self._mend)
        parts = self._header, self._problem, self._drawer, self._remarks, self._body
        self.layout = ui.box("root", *parts, self._address, remedies)
        workspace.param.watch(lambda *_: self._refresh(), [name for name in workspace.param if name != "name"])
        workspace.address.param.watch(lambda _: setattr(self._address, "query", workspace.query), "changed")
        self._refresh()

    def _refresh(self) -> None:
        workspace, page = self.workspace, self.workspace.page
        self._header.show(self._header_html(page))
        self._problem.show(_dismissible(workspace.problem))
        self._remarks.show(overrides_html(workspace) + html.info(workspace.remark))
        self._address.query = workspace.query
        # A page is imported and built when first opened. Building it may change the workspace, and lead back here.
        if page not in self._pages and not self._is_building:
            self._is_building = True
            try:
                self._pages[page] = import_module(f"explorer.app.{page}.page").Page(workspace)
            finally:
                self._is_building = False
            self._body.append(self._pages[page].layout)
        for name, view in self._pages.items():
            view.layout.visible = name == page

    def _restore(self, query: str) -> None:
        with ui.batched(self.layout):
            self.workspace.restore(query)

    def _dismiss(self, _: str) -> None:
        self.workspace.problem = ""

    def _mend(self, pressed: list[str]) -> None:
        with ui.batched(self.layout):
            mend(self.workspace, *pressed)

    def _header_html(self, page: str) -> html.Html:
        datasets = self.workspace.datasets
        name, images = self.workspace.dataset, plural(len(self.workspace.current.cases), "image")
        among = f"of {len(datasets)} sets " if len(datasets) > 1 else ""
        facts = html.span(f"{among}· {images} · {self.workspace.protocol.name}", class_="muted")
        return html.tag(
            "header",
            html.div(_LOGO, html.span("Segmentation Explorer"), class_="brand"),
            html.tabs(PAGES, page),
            html.chip("Data: ", html.b(name), " ", facts, " ▾", key=":data", aria_expanded=self._drawer.visible),
            html.chip("◐", key=":theme", title="Light or dark", aria_label="Light or dark"),
        )

    def _pressed(self, key: str) -> None:
        if key == ":data":
            self._show_drawer(not self._drawer.visible)
        else:
            self.workspace.param.update(page=key, problem="")

    def _show_drawer(self, visible: bool) -> None:
        if not self._drawer.objects:
            from explorer.app.data.chooser import Chooser

            self._drawer.append(Chooser(self.workspace, lambda: self._show_drawer(False)).layout())
        self._drawer.visible = visible
        self._refresh()


def _dismissible(problem: str) -> html.Html:
    close = html.action("close", "Dismiss", key="dismiss")
    return html.div(messages.error(problem), close, class_="dismissible") if problem else html.Html()


def session(start: Start) -> pn.Template:
    """One browser tab's app."""
    # Panel sets this as it serves the page. A slow browser gets a fresh session later, which would call a CDN.
    pn.state.curdoc.template_variables["dist_url"] = LOCAL_DIST
    opening = {"page": "meta", "saved": start.study} if start.study else {}
    query = urlencode(pn.state.session_args or opening, doseq=True)
    page = pn.Template(static("page.html"), items={"app": Shell(start, query).layout})
    page.add_variable("tokens", static("tokens.css"))
    page.add_variable("logo", _LOGO)
    return page
