"""The Learn page: one screen at a time. The screen, its controls and the student's answers are in the address."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any
from urllib.parse import parse_qs, urlencode

import param

from explorer.app import messages, ui
from explorer.app.components import LessonView, Markup
from explorer.app.learn.sandbox import LiveSandbox
from explorer.app.task import Task
from explorer.app.workspace import Workspace
from explorer.data.datasets.dataset import Dataset
from explorer.errors import InputError
from explorer.evaluation.running.workers import Workers
from explorer.lessons.course import LESSONS, conclusion, frame, screens_of
from explorer.lessons.examples import Example
from explorer.lessons.screen import Screen
from explorer.lessons.topics.sandbox import Sandbox
from explorer.lessons.topics.trust import WholeSet, run_tests, study_of_samples
from explorer.report import html
from explorer.studies.meta.result import MetaStudy


def _parsed(text: str) -> dict[str, str]:
    return dict(pair.partition(":")[::2] for pair in text.split(",") if pair)


def _written(pairs: Mapping[str, str]) -> str:
    return ",".join(f"{name}:{value}" for name, value in pairs.items() if value)


class Page(param.Parameterized):
    """With `only`, it keeps to one lesson."""

    controls = param.String(doc='Those of the screen in view that have been moved, as "name:value,name:value".')
    answers = param.String(doc='As "screen:choice,screen:choice".')
    questions = param.Boolean(True)

    def __init__(self, workspace: Workspace, only: str = "") -> None:
        super().__init__()
        self._workspace, self._only = workspace, only
        self._lessons = {only: LESSONS[only]} if only else LESSONS
        self._screens = screens_of(*self._lessons)
        # Back restores an older address, and what was answered or moved since must outlive that.
        self._answers: dict[str, str] = {}
        self._controls: dict[str, str] = {}
        self._study: MetaStudy | None = None
        self._study_of: Dataset | None = None
        self._sandbox: LiveSandbox | None = None
        self._view, self._absence, self._task = LessonView(self._act), Markup(), Task(self._retry)
        self.layout = ui.box("page learn", self._view, ui.box("status", self._task.layout, self._absence))
        workspace.address.keep("learn", self, "controls", "answers", "questions")
        workspace.param.watch(lambda *_: self._turned(), ["page", "lesson", "datasets", "dataset"])
        self.param.watch(lambda *_: self._refresh(), ["controls", "answers", "questions"])
        self._controls[self._address] = self.controls
        self._turned()

    @property
    def _address(self) -> str:
        wanted = self._workspace.lesson
        return next(each for each in (wanted, wanted.partition(".")[0], *self._screens) if each in self._screens)

    @property
    def _screen(self) -> type[Screen]:
        return self._screens[self._address]

    @property
    def _is_shown(self) -> bool:
        return bool(self._only) or self._workspace.page == "learn"

    def _act(self, message: list) -> None:
        what, value = message
        self._absence.show("")
        if what == "lesson":
            self._workspace.lesson = value
        elif what == "step":
            order = list(self._screens)
            self._workspace.lesson = order[(order.index(self._address) + int(value)) % len(order)]
        elif what == "control":
            self._move(_parsed(value))
        elif what == "answer":
            self._answers[self._address] = value
            self.answers = _written(self._answers)
        elif what == "questions":
            self.questions = not self.questions
        elif what == "search":
            self._search()

    def _move(self, texts: Mapping[str, str]) -> None:
        usual = self._screen().texts
        if texts.keys() <= usual.keys():  # Or else the move was made on the screen before.
            moved = _parsed(self.controls) | dict(texts)
            self.controls = _written({name: text for name, text in moved.items() if text != usual[name]})

    def _turned(self) -> None:
        self._task.drop()
        self._absence.show("")
        if not self._is_shown:
            return
        if self._study_of is not None and self._study_of is not self._workspace.current:
            self._study = self._study_of = None
        if self.controls == (kept := self._controls.get(self._address, "")):
            self._refresh()
        self.controls = kept
        if self._screen is WholeSet and self._study is None:
            self._run_tests(None)

    def _refresh(self) -> None:
        if not self._is_shown:
            return
        self._answers = _parsed(self.answers) | self._answers
        if self.answers != _written(self._answers):
            self.answers = _written(self._answers)
            return
        address = self._address
        try:
            shown = self._show_sandbox() if self._screen is Sandbox else self._show_screen()
        except InputError as error:
            self.controls = ""
            self._workspace.address.refusal = str(error)
            return
        self._controls[address] = self.controls
        if self._sandbox is not None:
            self._sandbox.layout.visible = self._screen is Sandbox
        asked = {"answer": self._answers.get(address, ""), "questions": self.questions}
        self._view.shown = {"frame": str(frame(address, self._lessons, self._search_button())), **shown, **asked}

    def _show_screen(self) -> dict[str, Any]:
        screen = self._screen.from_texts(_parsed(self.controls))
        if isinstance(screen, WholeSet):
            if self._study is None:
                waiting = html.empty("Running the three tests on the samples", "The results are cached for next time.")
                return {"scene": str(waiting), "conclusion": "", "values": screen.texts}
            screen = WholeSet(self._study, **screen.state)
        return {"scene": str(screen.view()), "conclusion": str(conclusion(screen)), "values": screen.texts}

    def _show_sandbox(self) -> dict[str, Any]:
        if self._sandbox is None:
            self._sandbox = LiveSandbox(self._workspace, lambda texts: setattr(self, "controls", _written(texts)))
            self.layout.insert(1, self._sandbox.layout)
        self._sandbox.restore(_parsed(self.controls))
        return {"scene": "", "conclusion": "", "values": {}}

    def _search_button(self) -> str:
        search = self._screen.search
        aim = "run the three tests" if self._screen is WholeSet else search and search.aim
        return html.chip(f"In your data: {aim}", key="search=", class_="search") if aim else ""

    def _search(self) -> None:
        workspace, search = self._workspace, self._screen.search
        if self._screen is WholeSet:
            self._run_tests(workspace.current)
        elif search:
            self._start("Searching", partial(search.find, workspace.current, workspace.protocol), self._open_in_audit)

    def _retry(self) -> None:
        if self._screen is WholeSet and self._study is None:
            self._run_tests(None)
        else:
            self._search()

    def _run_tests(self, dataset: Dataset | None) -> None:
        def show(study: MetaStudy) -> None:
            self._study, self._study_of = study, dataset
            self._refresh()

        work = partial(run_tests, dataset, self._workspace.protocol) if dataset else study_of_samples
        self._start("Running MM1, MM2 and MM3", work, show)

    def _start(self, label: str, work: Callable[[Workers], Any], then: Callable[[Any], None]) -> None:
        """That the data has no example is an answer, and no failure."""

        def attempt(workers: Workers) -> Any:
            try:
                return work(workers)
            except InputError as absence:
                return absence

        def finish(found: Any) -> None:
            if isinstance(found, InputError):
                self._absence.show(html.p(messages.reworded(found), class_="notice", role="status"))
            else:
                then(found)

        self._absence.show("")
        if ui.is_served():
            self._task.start(label, attempt, finish)
        else:
            finish(attempt(Workers()))

    def _open_in_audit(self, example: Example) -> None:
        workspace = self._workspace
        data = {name: value for name, value in parse_qs(workspace.query).items() if name not in ("lesson", *self.param)}
        with ui.batched(self.layout):
            workspace.restore(urlencode(data | {"page": "audit", **example.place}, doseq=True))
            workspace.remark = example.text
