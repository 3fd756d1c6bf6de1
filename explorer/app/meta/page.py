"""The Meta-measures page: run the tests, then look at where each measure failed."""

import secrets
from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import param

from explorer.app import messages, ui
from explorer.app.address import PAGES
from explorer.app.components import Markup
from explorer.app.meta import results
from explorer.app.meta.design import Design
from explorer.app.meta.kept import Finished, identity, keep, recall
from explorer.app.meta.lab_tabs import LAB_TABS, Lab, run_label
from explorer.app.meta.pictures import ALL_TESTS, explained
from explorer.app.meta.trial_tab import TrialTab
from explorer.app.meta.voting import Voting
from explorer.app.task import Task
from explorer.app.workspace import Workspace
from explorer.errors import ExplorerError
from explorer.protocols.protocol import Protocol
from explorer.report import html
from explorer.studies.meta.result import MetaStudy
from explorer.studies.meta.scored import can_be_studied
from explorer.studies.meta.settings import TESTS, StudySettings
from explorer.studies.meta.study import joined, obstacle, run_study

_OTHER_DATA = html.empty(
    "These tests need grey maps, masks, label maps or volumes",
    "Open such data, or choose a protocol for it such as saliency, semantic or medical, under Data.",
)
_STALE = html.p("The settings have changed since these results. Run the tests again to use them.", class_="notice")


class Page(param.Parameterized):
    tab = param.String("overview")
    measure = param.String()
    studies = param.String(doc="A token by which the server finds this browser tab's finished studies again.")
    saved = param.String(doc="The path of a saved study, which is shown in place of those of the open data.")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._design = workspace, Design()
        self._design.suit(workspace.protocol)
        self._lab = Lab(workspace, self._design, self._lab_finished)
        self._finished, self._dataset = Finished(), workspace.dataset
        self._data: Hashable = None
        self._study: MetaStudy | None = None
        self._waiting: tuple[str, ...] = ()
        self._trial_tabs: dict[tuple[str, str], TrialTab] = {}
        self._voting: Voting | None = None
        self._shown: tuple = ()
        self._running, self._drawing = Task(self._run), Task(self._redraw)
        self._tabs = Markup(on_key=self._go, css_classes=["wide"])
        self._datasets = ui.Choice(self._choose_dataset)
        self._buttons = (
            ui.button("Settings", self._toggle_settings),
            ui.button("Run the tests", self._run_this_tab, primary=True),
        )
        self._settings, self._plain = ui.box("", visible=False), ui.box("stack")
        self._problem, self._notices, self._body = Markup(), Markup(), ui.box("", self._plain)
        self._toolbar = ui.box("toolbar", self._tabs, self._datasets.widget, *self._buttons)
        self._of_tests = ui.box("stack", self._problem, self._running.layout, self._notices)
        self._of_saved = Markup(on_key=lambda _: setattr(self, "saved", ""))
        self._status = ui.box("stack", self._settings, self._of_saved, self._of_tests)
        self.layout = ui.box("page", self._toolbar, self._status, self._drawing.layout, self._body)
        workspace.address.keep("meta", self, "tab", "measure", "saved")
        for page in PAGES.keys() - {"learn"}:  # A lesson's address is handed out.
            workspace.address.keep(page, self, "studies")
        self._token = self.studies or secrets.token_hex(6)
        self.param.watch(lambda *_: self._open_saved(), "saved")
        workspace.param.watch(lambda *_: self._recall(), ["datasets", "protocol"])
        workspace.param.watch(lambda *_: self._refresh(), ["page", "dataset", "exclude"])
        self.param.watch(lambda *_: self._refresh(), ["tab", "measure"])
        self._design.param.watch(lambda *_: self._say_if_stale(), list(self._design.values()))
        self._recall()
        if self.saved:
            self._open_saved()

    def _go(self, tab: str) -> None:
        self.tab = tab if tab in self._tab_labels() else "overview"

    def _tab_labels(self) -> dict[str, str]:
        """A study may hold tests of the user's own."""
        tests = ALL_TESTS | {test: TESTS[test] for test in (self._study.tests if self._study else ())}
        return {
            "overview": "Overview",
            **{name: test.label for name, test in tests.items()},
            "export": "Export",
        } | LAB_TABS

    def _choose_dataset(self, name: str) -> None:
        if not self.saved:
            self._workspace.go(dataset=name)
        self._dataset = name
        self._refresh()

    def _recall(self) -> None:
        """Show what this browser tab has finished on the open data. Other data closes a saved study."""
        workspace, is_new = self._workspace, self._data is not None
        self._data = identity(workspace.alike, workspace.protocol)
        self._design.suit(workspace.protocol)
        if self.saved:
            self.saved = "" if is_new else self.saved
            return
        finished = recall(self._token, self._data)
        self._design.param.update(finished.design)
        self._adopt(finished)

    def _open_saved(self) -> None:
        if not self.saved:
            self._recall()
            return
        try:
            finished = Finished.of_file(self._workspace.allowed(self.saved))
        except ExplorerError as error:
            self.saved, self._workspace.problem = "", str(error)
            return
        self._settings.visible, self._workspace.problem = False, ""
        self._adopt(finished)
        if finished.lab or self.tab in LAB_TABS:
            self.tab = next(iter(finished.lab), "overview")

    def _adopt(self, finished: Finished) -> None:
        self._finished = finished
        self._lab.adopt(finished)
        self._reset()

    def _keep(self) -> None:
        self._finished.design = self._design.values()
        keep(self._token, self._data, self._finished)
        self.studies = self._token

    def _lab_finished(self, has_tests: bool) -> None:
        self._keep()
        if has_tests:
            self._reset()

    def _say_if_stale(self) -> None:
        is_stale = self._study and not self.saved and self._design.values() != self._finished.ran_with
        self._problem.show(_STALE if is_stale else "")

    def _toggle_settings(self) -> None:
        if not self._settings.objects:
            path = ui.field(self, "saved", "Its file", "/path/to/study.zip", css_classes=["grow"])
            opening = ui.card("Open a saved study", "it needs none of the scored files", ui.box("row", path))
            self._settings.append(ui.box("stack", self._design.card(self._lab.exclusion.widgets), opening))
        self._settings.visible = not self._settings.visible

    def _reset(self, waiting: tuple[str, ...] = ()) -> None:
        self._running.drop()
        for tab in self._trial_tabs.values():
            tab.drop()
            self._body.remove(tab.layout)
        stages = self._finished.stages
        self._study = joined(stages) if len(stages) > 1 else next(iter(stages), None)
        self._trial_tabs, self._waiting = {}, waiting
        self._say_if_stale()
        self._redraw()

    def _run_this_tab(self) -> None:
        design = self._design.values()
        self.saved = ""  # That brings back the open data's results, and their settings.
        self._design.param.update(design)
        if self.tab in LAB_TABS:
            self._settings.visible = False
            self._lab.tab(self.tab).run()
        else:
            self._run()

    def _run(self) -> None:
        workspace = self._workspace
        try:
            settings = self._design.settings(workspace)
            protocol = workspace.protocol.override(measures=self._design.measures)
        except ExplorerError as error:
            self._problem.show(messages.error(error))
            return
        tests, why_not = settings.tests, partial(obstacle, of_labels=protocol._family.scores_label_maps)
        possible = [test for test in tests if not all(why_not(test, each, settings) for each in self._lab.datasets)]
        # SalCut takes far longer than the rest, so their results are shown first.
        stages = [tests[1:], tests[:1]] if "mm1" in possible and len(possible) > 1 else [tests]
        self._settings.visible = False
        self._finished.stages, self._finished.ran_with = [], self._design.values()
        self._reset(tests)
        self._start(protocol, settings, stages)

    def _start(self, protocol: Protocol, settings: StudySettings, stages: list[tuple[str, ...]]) -> None:
        def finished(study: MetaStudy) -> None:
            self._finished.stages.append(study)
            self._study, self._waiting = joined(self._finished.stages), sum(stages[1:], ())
            self._keep()
            if stages[1:]:
                self._start(protocol, settings, stages[1:])
            self._say_if_stale()
            self._refresh()

        work = partial(run_study, self._lab.datasets, protocol, replace(settings, tests=stages[0]))
        self._running.start(f"Running {', '.join(TESTS[test].label for test in stages[0])}", work, finished)

    def _redraw(self) -> None:
        self._shown = ()
        self._refresh()

    def _refresh(self) -> None:
        workspace, study, tab = self._workspace, self._study, self.tab
        if workspace.page != "meta":
            return
        if tab not in self._tab_labels():  # An address can name any.
            self.tab = "overview"
            return
        names = self._finished.datasets if self.saved else [each.name for each in workspace.datasets]
        if not (self.saved and self._dataset in names):
            self._dataset = workspace.dataset if workspace.dataset in names else names[0]
        back = html.a("Back to the open data", key="close")
        saved = html.p(f"This is the saved study {Path(self.saved).name}. ", back, class_="notice info")
        self._of_saved.show(saved if self.saved else "")
        usable = self._toolbar.visible = bool(self.saved) or can_be_studied(workspace.protocol)
        self._status.visible = usable and tab != "mm5"
        for button in self._buttons:
            button.visible = tab != "mm5"
        self._of_tests.visible, self._buttons[-1].label = tab not in LAB_TABS, run_label(tab)
        self._tabs.show(html.tabs(self._tab_labels(), tab, "steps"))
        self._datasets.show(names, self._dataset)
        self._design.excluded = tuple(tuple(each.excluded) for each in self._lab.datasets)
        self._notices.show(messages.notices(study.notices) if study else "")
        shown = (tab, self._dataset, self.measure, None if tab == "mm5" else study)
        if shown != self._shown:
            self._shown = shown
            self._drawing.drop()
            view = self._view() if usable else self._say(_OTHER_DATA)
            if not any(each is view for each in self._body):
                self._body.append(view)
            for each in self._body:
                each.visible = each is view

    def _view(self) -> Any:
        workspace, study, tab, dataset = self._workspace, self._study, self.tab, self._dataset
        if tab in LAB_TABS:
            return self._lab.tab(tab).show(dataset)
        if tab == "mm5" and not workspace.protocol._family.scores_grey_maps:
            return self._say(html.empty("Voting needs grey maps or binary masks", "Open such data under Data."))
        if tab == "mm5":
            self._voting = self._voting or Voting(workspace)
            self._voting.analyse()
            return self._voting.layout
        if tab == "overview":
            absent = {test: self._why_absent(test) for test in TESTS}
            return self._prepare(lambda: results.overview(study, dataset, absent, self._go))
        if study is None or (tab != "export" and results.rows_of(study, dataset, tab).empty):
            why = self._why_absent(tab) if tab in TESTS else ""
            return self._say(html.empty("No results yet", why or "Press “Run the tests” to try the open data."))
        if tab == "export":
            return self._prepare(lambda: results.downloads(study, dataset, workspace))
        if (dataset, tab) not in self._trial_tabs:
            own = next(stage for stage in self._finished.stages if tab in stage.tests)
            choose = partial(setattr, self, "measure")
            self._trial_tabs[dataset, tab] = TrialTab(own, dataset, tab, workspace, choose)
        self._trial_tabs[dataset, tab].show(self.measure)
        return self._trial_tabs[dataset, tab].layout

    def _why_absent(self, test: str) -> str:
        study = self._study
        if study is None:
            return ""
        of_labels = study.protocol._family.scores_label_maps
        if test in self._waiting:
            slow = " SalCut is slow the first time, and cached from then on."
            return "This test has not finished." + (slow if study.settings.ranking is None and not of_labels else "")
        if test not in study.settings.tests:
            return "This test was not chosen. Add it under Settings."
        return (
            obstacle(
                test, study.datasets.get(self._dataset) or self._workspace.current, study.settings, of_labels=of_labels
            )
            or "Too few images could be read."
        )

    def _say(self, message: str) -> Any:
        card = ui.box("card double", message)
        of_a_test = self.tab in ALL_TESTS and self._toolbar.visible
        self._plain.objects = [ui.box("thirds", explained(self.tab), card) if of_a_test else card]
        return self._plain

    def _prepare(self, build: Any) -> Any:
        self._plain.objects = []
        self._drawing.start("Drawing", lambda _: build(), partial(setattr, self._plain, "objects"))
        return self._plain
