"""The Benchmark page: score the open data, then answer one question at a time."""

from functools import partial
from typing import Any

import param

from explorer.app import messages, ui
from explorer.app.benchmark import answers, classes, downloads, images
from explorer.app.benchmark.answers import Question
from explorer.app.benchmark.lead import LeadCard
from explorer.app.benchmark.place import Place
from explorer.app.benchmark.scoring import score_together
from explorer.app.components import Markup
from explorer.app.exclusion import Exclusion
from explorer.app.task import Task
from explorer.app.workspace import Workspace
from explorer.data.notes import Notice, listed, plural
from explorer.evaluation.results.result import Result
from explorer.evaluation.running.freshness import Drift, drift
from explorer.report import html

_TABS = {
    "Leaderboard": answers.leaderboard,
    "Compare": answers.compare,
    "Classes": classes.classes,
    "Images": images.images,
    "Breakdowns": answers.breakdowns,
    "Conventions": answers.conventions,
    "Export": downloads.downloads,
}
_PER_METHOD = ("Images", "Breakdowns")


class Page(param.Parameterized):
    tab = param.Selector(objects=list(_TABS))
    measure = param.String()
    new_place = param.String(doc="Of a saved result's files.")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._asked: tuple = ()
        workspace.address.keep("benchmark", self, "tab", "measure")
        self._place = Place(workspace.address, self._refresh)
        self._task, self._watch = Task(self._retry), Task(self._look_at_files)
        self._lead, self._exclusion = LeadCard(workspace), Exclusion(workspace)
        self._tabs = Markup(on_key=lambda tab: self.param.update(tab=tab), css_classes=["wide", "tabs"])
        self._choices = {
            "dataset": ui.Choice(lambda name: workspace.go(dataset=name)),
            "method": ui.Choice(lambda name: workspace.go(method=name)),
            "measure": ui.Choice(self._judge_by),
        }
        self._drift, self._notices, self._body = Markup(), Markup(), ui.box("stack")
        self._apart = Markup()
        self._moved = ui.box(
            "row roomy",
            ui.field(self, "new_place", "", "The folder where its files are now", css_classes=["grow", "new-place"]),
            ui.button("Find the files", lambda: workspace.relocate(self.new_place.strip().strip("\"'"))),
            visible=False,
        )
        choices = (choice.widget for choice in self._choices.values())
        toolbar = ui.box(
            "toolbar",
            self._tabs,
            *choices,
            *self._exclusion.widgets,
            ui.button("Rescore", self._rescore),
        )
        remarks = self._drift, self._moved, self._apart, self._notices
        self.layout = ui.box("page", toolbar, self._task.layout, *remarks, self._body)
        workspace.param.watch(
            lambda *_: self._refresh(), ["page", "datasets", "dataset", "protocol", "method", "result", "exclude"]
        )
        self.param.watch(lambda *_: self._refresh(), ["tab", "measure"])
        workspace.param.watch(lambda *_: self._look_at_files(), ["page", "result"])
        self.param.watch(lambda *_: self._look_at_files(), "tab")
        self._refresh()
        self._look_at_files()

    def _judge_by(self, measure: str) -> None:
        self.measure = measure

    def _rescore(self) -> None:
        """Files that have not changed come from the cache."""
        self._asked = ()
        self._workspace.reopen()

    def _retry(self) -> None:
        if self._workspace.result is None:
            return self._rescore()
        self._asked = ()
        self._refresh()

    def _look_at_files(self) -> None:
        result = self._workspace.result
        self._watch.drop()
        found = self._workspace.opened.found
        if result is None or (found.drop is not None and found.saved is None):  # Dropped files never change.
            self._show_drift(Drift([], []))
        elif self._workspace.page == "benchmark":
            self._watch.start("", lambda _: drift(result), self._show_drift)

    def _show_drift(self, found: Drift) -> None:
        self._drift.show(_drift_html(found))
        self._moved.visible = bool(found.gone) and self._workspace.opened.found.saved is not None

    def _refresh(self) -> None:
        workspace, result = self._workspace, self._workspace.result
        if workspace.page != "benchmark":
            return
        self._exclusion.choice.widget.visible = result is not None
        protocol, result = workspace.protocol, result and self._exclusion.result(result)
        applies = {
            "Conventions": protocol._family.scores_grey_maps,
            "Classes": any(entry.per_class for entry in protocol._entries()),
            "Images": protocol._family.scores_each_image,
        }
        tabs = [tab for tab in _TABS if applies.get(tab, True)]
        tab = self.tab if self.tab in tabs else tabs[0]
        entries = result._entries if result else {entry.name: entry for entry in workspace.protocol._entries()}
        measure = entries.get(self.measure) or next(iter(entries.values()))
        self._tabs.show(html.tabs(dict(zip(tabs, tabs, strict=True)), tab, "steps"))
        self._choices["dataset"].show([each.name for each in workspace.datasets], workspace.dataset)
        self._choices["method"].show(workspace.current.methods if tab in _PER_METHOD else [], workspace.method)
        labels = {f"By {entry.label} {entry.arrow}": name for name, entry in entries.items()}
        self._choices["measure"].show({} if tab == "Conventions" else labels, measure.name)
        self._apart.show(_apart_html(workspace))
        asked: tuple = (workspace.opened, workspace.together)
        if result is not None:
            method = tab in _PER_METHOD and workspace.method
            asked = (result, tab, measure.name, workspace.dataset, method, self._place.restored)
        if asked == self._asked:
            return
        self._asked = asked
        self._notices.show(messages.notices(result.notices) if result else "")
        self._body.objects = []
        self._lead.drop()
        if result is None:
            self._task.start(
                "Scoring", partial(score_together, workspace.together), lambda done: self._scored(done, asked)
            )
        else:
            question = Question(
                workspace, result, workspace.dataset, workspace.method, measure, self._judge_by, self._place
            )
            self._task.start(
                f"Preparing {tab}", lambda workers: _TABS[tab](question, workers), partial(self._show, tab, question)
            )

    def _scored(self, result: Result, asked: tuple) -> None:
        if asked == (self._workspace.opened, self._workspace.together):
            self._workspace.result = result
        elif asked == self._asked:  # Another data set was chosen on another page. Coming back must ask again.
            self._asked = ()

    def _show(self, tab: str, question: Question, parts: list[Any]) -> None:
        if tab == "Compare" and LeadCard.applies(question):
            self._lead.ask(question)
            parts.insert(2, self._lead.layout)  # Under the verdict and its charts.
        self._body.objects = parts


def _apart_html(workspace: Workspace) -> html.Html:
    own = {dataset.name for dataset, _ in workspace.together}
    if not (others := [f"{name} ({each.name})" for name, each in workspace.protocols.items() if name not in own]):
        return html.Html()
    return html.hint(
        f"With other measures, and so in tables of their own: {listed(others)}. Choose the data set above."
    )


def _drift_html(found: Drift) -> html.Html:
    remarks = (
        (found.written, "written after this scoring", "Audit shows them as they are now. Rescore to catch up."),
        (found.gone, "no longer there", "The scores stand, but pictures and Audit need the files."),
    )
    return messages.notices(
        [
            Notice(f"{plural(len(files), 'file')} {state}, such as {files[0]}. {effect}", warning=True)
            for files, state, effect in remarks
            if files
        ]
    )
