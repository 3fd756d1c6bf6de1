"""The lab's tabs of the Meta-measures page. Each runs one study, or the report card, which fills all the others."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import panel as pn
import param

from explorer.app import messages, ui
from explorer.app.components import Markup
from explorer.app.exclusion import Exclusion
from explorer.app.meta.counterexamples import under_audit
from explorer.app.meta.design import Design
from explorer.app.meta.examples import example_workspace
from explorer.app.meta.kept import Finished
from explorer.app.meta.lab_results import card_cards, plot_parts, study_cards
from explorer.app.meta.pictures import Anchor, markup
from explorer.app.task import Task
from explorer.app.workspace import Workspace
from explorer.data.datasets.dataset import Dataset
from explorer.errors import ExplorerError
from explorer.report import html
from explorer.report.card.contents import Contents, run_card
from explorer.studies.lab import cost, response, search
from explorer.studies.lab.errors import known_errors
from explorer.studies.lab.exhibits import Plot
from explorer.studies.lab.kinds import KINDS, run_kind
from explorer.studies.lab.properties import known_properties
from explorer.studies.lab.study import Study

CARD = "card"
LAB_TABS = {kind: study.title for kind, study in KINDS.items()} | {CARD: "Report card"}
_ABOUT = {
    "response": "Each GT is spoilt in one known way at rising severity, and scored against itself.",
    "properties": "A search for counterexamples, on pairs of the open data and on generated shapes.",
    "agreement": "Where measures differ on real predictions. Twins are two that one scores alike and another apart.",
    "cost": "Each measure is timed alone on a few pairs.",
    CARD: "The tests and all four studies, summed up for the first measure, or for your own. It fills every tab.",
}
_PICKS: dict[str, tuple[str, Any]] = {
    "response": ("errors", known_errors),
    "properties": ("properties", known_properties),
}
_SAMPLES = {
    "response": ("Objects", response.SAMPLE),
    "properties": ("Pairs", search.SAMPLE),
    "cost": ("Pairs", cost.SAMPLE),
}
_STALE = html.p("The settings have changed since these results. Run the study again to use them.", class_="notice")


class Lab:
    """The tabs, each built when it is first seen. They put results in `finished`, and tell `keep` if tests ran too."""

    def __init__(self, workspace: Workspace, design: Design, keep: Callable[[bool], None]) -> None:
        self.workspace, self.design, self.keep = workspace, design, keep
        self.exclusion = Exclusion(workspace)
        self.finished = Finished()
        self._tabs: dict[str, LabTab] = {}

    @property
    def datasets(self) -> Sequence[Dataset]:
        """Those that a run takes."""
        return self.exclusion.datasets(self.workspace.alike)

    def tab(self, kind: str) -> "LabTab":
        if kind not in self._tabs:
            self._tabs[kind] = LabTab(kind, self)
        return self._tabs[kind]

    def adopt(self, finished: Finished) -> None:
        self.finished = finished
        for tab in self._tabs.values():
            tab.forget()


class LabTab(param.Parameterized):
    left_out = param.Parameter(frozenset(), doc="The errors or properties that are not wanted.")
    sample = param.Parameter()

    def __init__(self, kind: str, lab: Lab) -> None:
        super().__init__(sample=_usual_sample(kind))
        self._kind, self._lab, self._workspace = kind, lab, lab.workspace
        self._shown: tuple = ()
        self._dataset = ""
        self._running, self._drawing = Task(self.run), Task(self._draw)
        self._intro, self._problem, self._top = markup(on_key=self._toggle, css_classes=["grow"]), Markup(), Anchor()
        self._results, self._audit = ui.box("stack"), ui.box("stack", visible=False)
        intro = ui.box("row worded", self._intro)
        if kind in _SAMPLES:
            intro.append(ui.widget(pn.widgets.IntInput, self, "sample", f"{_SAMPLES[kind][0]} to draw", width=115))
        status = self._problem, self._running.layout
        self._list = ui.box("stack", ui.box("card", intro), *status, self._results, self._drawing.layout)
        self.layout = ui.box("stack", self._top.layout, self._list, self._audit)
        self.param.watch(lambda *_: self._describe(), ["left_out", "sample"])
        lab.design.param.watch(lambda *_: self._describe(), list(lab.design.values()))
        self.forget()

    def show(self, dataset: str) -> Any:
        self._dataset = dataset
        self._describe()
        if self._shown != (self._result, dataset):
            self._draw()
        return self.layout

    def forget(self) -> None:
        """Drop what was under way for other results, and take up the settings of these."""
        self._running.drop()
        self._drawing.drop()
        self._shown = ()
        if self._kind != CARD and (ran_with := self._lab.finished.lab.get(self._kind, (None, None))[1]):
            chosen = ran_with[_PICKS[self._kind][0]] if self._kind in _PICKS else ()
            self.param.update(sample=ran_with["sample"], left_out=frozenset(self._choices()).difference(chosen))

    def run(self) -> None:
        workspace, design, kind, ran_with = self._workspace, self._lab.design, self._kind, self._settings()
        work: Callable[..., Any]
        try:
            protocol = workspace.protocol.override(measures=design.measures)
            if kind == CARD:
                work = partial(run_card, self._lab.datasets, protocol, design.settings(workspace), **self._options())
            else:
                work = partial(run_kind, kind, self._lab.datasets, protocol, **self._options())
        except ExplorerError as error:
            self._problem.show(messages.error(error))
            return

        # The card draws each study's usual number, whatever its tab says.
        tabs = {each: self._lab.tab(each) for each in (KINDS if kind == CARD else ())}
        filled = {each: tab._settings() | {"sample": _usual_sample(each)} for each, tab in tabs.items()}
        of_tests = design.values()

        def finished(result: Study | Contents) -> None:
            done = self._lab.finished
            if isinstance(result, Contents):
                done.lab |= {each: (result.studies[each], settings) for each, settings in filled.items()}
                done.stages, done.ran_with = [result.meta] if result.meta else [], of_tests
            done.lab[kind] = result, ran_with
            self._lab.keep(kind == CARD)
            self.show(self._dataset)

        self._back()
        self._problem.show("")
        self._running.start("Running every study" if kind == CARD else "Running the study", work, finished)

    @property
    def _result(self) -> Study | Contents | None:
        return self._lab.finished.lab.get(self._kind, (None, None))[0]

    def _choices(self) -> list[str]:
        greys = self._workspace.protocol._family.scores_grey_maps
        return list(_PICKS[self._kind][1](greys=greys)) if self._kind in _PICKS else []

    def _options(self) -> dict[str, Any]:
        if self._kind == CARD:
            return {what: self._lab.tab(kind)._options()[what] for kind, (what, _) in _PICKS.items()}
        options = {"seed": self._lab.design.seed, "sample": self.sample}
        if self._kind in _PICKS:
            options[_PICKS[self._kind][0]] = [name for name in self._choices() if name not in self.left_out]
        return options

    def _settings(self) -> dict[str, Any]:
        design = self._lab.design
        shared = design.values() if self._kind == CARD else {"measures": design.measures, "excluded": design.excluded}
        return shared | self._options()

    def _describe(self) -> None:
        question = "How does the measure fare?" if self._kind == CARD else KINDS[self._kind].question
        chips = [html.chip(name, key=name, pressed=name not in self.left_out) for name in self._choices()]
        picks = html.div(chips, class_="picks spaced") if chips else None
        about = html.p(_ABOUT[self._kind], " Choose the measures under Settings.", class_="muted")
        self._intro.show(html.join(html.h2(question), about, picks))
        ran_with = self._lab.finished.lab.get(self._kind, (None, None))[1]
        self._problem.show(_STALE if ran_with not in (None, self._settings()) else "")

    def _toggle(self, name: str) -> None:
        self.left_out ^= {name}

    def _draw(self) -> None:
        result, workspace = self._result, self._workspace
        self._shown = result, self._dataset
        self._drawing.drop()
        self._back()
        if result is None:
            nothing = html.empty("No results yet", f"Press “{run_label(self._kind)}” to try the open data.")
            self._results.objects = [ui.box("card", nothing)]
        elif isinstance(result, Contents):
            self._results.objects = card_cards(result, workspace)
        else:
            self._results.objects, waiting = study_cards(result, self._dataset, workspace, partial(self._open, result))
            self._draw_plots(waiting)

    def _draw_plots(self, waiting: list[tuple[Plot, Any]]) -> None:
        """One by one, as a plot of many panels takes seconds, and the rest can be read meanwhile."""
        if not waiting:
            return
        (plot, box), *rest = waiting

        def drawn(parts: list[Any]) -> None:
            box.objects = [ui.box("stack", *parts)]
            self._draw_plots(rest)

        self._drawing.start("Drawing", partial(plot_parts, plot), drawn)

    def _open(self, study: Study, key: str) -> None:
        _, number, place = key.split()
        example, workspace = study.examples[int(number)], self._workspace
        method = example.pairs[int(place)].name
        is_open = any(each.name == example.dataset and method in each.methods for each in workspace.datasets)
        where = {"page": "audit", "dataset": example.dataset, "image": example.image, "method": method, "versus": ""}
        leave = partial(workspace.go, **where) if is_open and example.topic in ("twins", "slowest") else None
        own = example_workspace(example, int(place))
        self._audit.objects = under_audit(own, example._origin, example.text, ("‹ Examples", self._back), leave)
        self._list.visible, self._audit.visible = False, True
        self._top.reveal()

    def _back(self) -> None:
        self._audit.param.update(objects=[], visible=False)
        self._list.visible = True


def _usual_sample(kind: str) -> int | None:
    return _SAMPLES[kind][1] if kind in _SAMPLES else None


def run_label(tab: str) -> str:
    return "Make the card" if tab == CARD else "Run the study" if tab in KINDS else "Run the tests"
