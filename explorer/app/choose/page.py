"""The Choose page."""

from functools import partial

import panel as pn
import param

from explorer.app import ui
from explorer.app.choose.adviser import Adviser
from explorer.app.components import Markup
from explorer.app.exclusion import Exclusion
from explorer.app.task import Task
from explorer.app.workspace import Workspace
from explorer.metrics.catalogue import FAMILIES
from explorer.report import html
from explorer.report.reference import protocols_of, reference_html
from explorer.studies.advice.fingerprint import Fingerprint, fingerprint

_TABS = ("Advice", "Measure reference")


class Page(param.Parameterized):
    tab = param.Selector(objects=list(_TABS))
    uses_data = param.Boolean(True)
    family = param.Selector(objects=list(FAMILIES))
    search = param.String()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(family=workspace.protocol.family)
        self._workspace = workspace
        self._asked: tuple = ()
        self._measured: dict[str, Fingerprint] = {}
        self._task, self._adviser = Task(self._look), Adviser(workspace)
        self._exclusion = Exclusion(workspace)
        workspace.address.keep("choose", self, "tab", "uses_data", "search", family=self.family)
        workspace.address.keep("choose", self._adviser, "answers")
        self._tabs = Markup(on_key=lambda tab: self.param.update(tab=tab), css_classes=["wide"])
        self._dataset = ui.Choice(lambda name: workspace.go(dataset=name))
        self._table = Markup(css_classes=["reference"])
        search = pn.widgets.TextInput(value=self.search, placeholder="Search all measures", width=200, **ui.WIDGET)
        search.param.watch(lambda event: self.param.update(search=event.new), "value_input")
        self.param.watch(
            lambda event: event.new == search.value_input or search.param.update(value=event.new), "search"
        )
        kinds = {noun.capitalize(): family for family, noun in FAMILIES.items()}
        source = ui.segments(self, "uses_data", {"From the open data": True, "Without data": False})
        self._parts = {
            "Advice": (
                ui.box("row", source, self._dataset.widget, *self._exclusion.widgets, sizing_mode=None),
                ui.box("stack", self._task.layout, self._adviser.layout),
            ),
            "Measure reference": (
                ui.box("row", ui.select(self, "family", kinds, width=210), search, sizing_mode=None),
                ui.box("card", self._table),
            ),
        }
        controls, bodies = zip(*self._parts.values(), strict=True)
        self.layout = ui.box("page", ui.box("toolbar", self._tabs, *controls), *bodies)
        workspace.param.watch(lambda *_: self._refresh(), ["page", "datasets", "dataset", "protocol", "exclude"])
        self.param.watch(lambda *_: self._refresh(), ["tab", "uses_data", "family", "search"])
        self._refresh()

    def _refresh(self) -> None:
        workspace = self._workspace
        if workspace.page != "choose":
            return
        self._tabs.show(html.tabs(dict(zip(_TABS, _TABS, strict=True)), self.tab, "steps"))
        self._dataset.show([each.name for each in workspace.datasets] if self.uses_data else [], workspace.dataset)
        [self._current] = self._exclusion.datasets([workspace.current])
        if not self.uses_data:
            self._exclusion.hide()
        for tab, parts in self._parts.items():
            for part in parts:
                part.visible = tab == self.tab
        if self.tab != "Advice":
            about = FAMILIES[self.family].capitalize(), f"protocols: {', '.join(protocols_of(self.family))}"
            heading = html.heading("Every kind of data") if self.search.strip() else html.heading(*about)
            self._table.show(heading + reference_html(self.family, self.search))
        elif (asked := (self.uses_data, self._current, workspace.protocol)) != self._asked:
            self._asked = asked
            self._look()

    def _look(self) -> None:
        workspace = self._workspace
        self._task.drop()
        if not self.uses_data:
            self._adviser.show(Fingerprint())
        elif (known := self._measured.get(workspace.dataset)) and self._still_holds(known):
            self._adviser.show(known)
        else:
            self._adviser.layout.visible = False
            self._task.start("Measuring the data", partial(fingerprint, self._current, workspace.protocol), self._found)

    def _still_holds(self, known: Fingerprint) -> bool:
        workspace = self._workspace
        # Running the pool must not change the findings that led to it.
        pool = self._adviser.pools_run.get(workspace.dataset)
        return self._current == known.dataset and workspace.protocol in (known.protocol, pool)

    def _found(self, measured: Fingerprint) -> None:
        self._measured[self._workspace.dataset] = measured
        self._adviser.show(measured)
