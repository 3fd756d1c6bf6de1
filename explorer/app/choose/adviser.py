"""The Advice tab: the fingerprint on the left, and what follows from it on the right."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import panel as pn
import param

from explorer._static import static
from explorer.app import messages, ui
from explorer.app.choose import cards
from explorer.app.components import Markup
from explorer.app.workspace import Workspace
from explorer.errors import InputError
from explorer.protocols.protocol import Protocol, protocol_json
from explorer.report import html
from explorer.studies.advice.advice import Advice, load_answers
from explorer.studies.advice.fingerprint import Fingerprint
from explorer.studies.advice.questions import QUESTIONS, read_answers

_MOST_FILE_BYTES = 100_000


class Adviser(param.Parameterized):
    answers = param.String(doc="Those that the user gave, as the address holds them: tubular:yes|beta:2.")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.pools_run: dict[str, Protocol] = {}
        self._awaited: dict[str, Any] | None = None
        """An address's answers, while its data is still being measured."""
        self._advice, self._showing = Advice(Fingerprint(), {}), False
        styled = partial(Markup, stylesheets=[static("choose.css")])
        self._about, self._refusal, self._summary, self._methods = Markup(), Markup(), Markup(), styled()
        self._questions = styled(on_key=lambda key: self._answer(*key.split("=")))
        self._rules = styled(on_key=self._follow, css_classes=["rules"])
        self._fields = {key: self._field(key) for key, question in QUESTIONS.items() if question.kind}
        self._parameters = ui.box("row fields", *self._fields.values())
        self._run = ui.button("Run this pool", self._apply, primary=True)
        self._upload = pn.widgets.FileInput(accept=".json", width=112, margin=0, stylesheets=[static("choose.css")])
        self._upload.param.watch(lambda event: self._open_answers(event.new) if event.new else None, "value")
        files = ui.box(
            "row",
            ui.download("Save answers", "answers.json", lambda: self._advice._answers_json(), workspace),
            ui.button("Clear answers", lambda: self._update({})),
            self._upload,
        )
        actions = ui.box(
            "row",
            self._run,
            ui.download("Save protocol", "protocol.json", lambda: protocol_json(self._advice.protocol), workspace),
        )
        self.layout = ui.box(
            "halves",
            ui.box("stack", ui.card("Fingerprint", "a dashed answer is assumed", self._about, self._questions, files)),
            ui.box(
                "stack",
                ui.card("Your pool", "", self._summary, self._parameters, self._refusal, actions),
                ui.card("Why", "each rule that applies", self._rules),
                ui.card("Methods paragraph", "click it to select it", self._methods),
            ),
            visible=False,
        )

    def show(self, measured: Fingerprint) -> None:
        """Answers stay, but those that overruled other data go."""
        stale = () if measured is self._advice._measured else measured.findings
        kept = {key: value for key, value in self._advice._answers.items() if key not in stale}
        answers, self._awaited = kept if self._awaited is None else self._awaited, None
        self._update(answers, measured)

    @param.depends("answers", watch=True)
    def _restore(self) -> None:
        if self._showing:
            return
        try:
            answers = read_answers(dict(each.partition(":")[::2] for each in self.answers.split("|") if each))
        except InputError as error:
            answers, self._workspace.address.refusal = {}, f"The address's answers were not used. {error}"
        if self.layout.visible:
            self._update(answers)
        else:
            self._awaited = answers

    def _field(self, key: str) -> pn.widgets.TextInput:
        field = pn.widgets.TextInput(label=QUESTIONS[key].text, width=250, css_classes=[key], **ui.WIDGET)
        field.param.watch(
            lambda event: None if self._showing else self._answer(key, event.new.strip() or None), "value"
        )
        return field

    def _answer(self, key: str, value: Any) -> None:
        answers = self._advice._answers | {key: value}
        # β and the tolerance start from what these two answers imply.
        answers.pop({"errors": "beta", "boundary": "tolerance"}.get(key, ""), None)
        self._update(answers)

    def _open_answers(self, content: bytes) -> None:
        with TemporaryDirectory() as folder:
            path = Path(folder, "answers.json")
            path.write_bytes(content[:_MOST_FILE_BYTES])
            try:
                self._update(load_answers(path))
            except InputError as error:
                self._workspace.problem = str(error).replace(str(path), str(self._upload.filename))

    def _update(self, answers: dict[str, Any], measured: Fingerprint | None = None) -> None:
        try:
            self._advice = advice = Advice(measured or self._advice._measured, answers)
        except InputError as error:
            self._refusal.show(messages.error(error))
            self._run.disabled = True
            return
        protocol, has_data = advice.protocol, advice._measured.dataset is not None
        pool = html.join((html.b(html.measure_label(entry)) for entry in protocol._entries()), between=", ")
        self._showing = True
        with ui.batched(self.layout):
            self.answers = "|".join(f"{key}:{QUESTIONS[key].write(value)}" for key, value in advice._answers.items())
            self._about.show(html.hint(advice._measured.about))
            self._questions.show(cards.questions_html(advice))
            self._rules.show(cards.rules_html(advice))
            self._summary.show(html.lead(pool) + html.signature(protocol.signature))
            self._methods.show(html.p(advice.methods, class_="methods"))
            self._refusal.show(messages.error(advice._misfit))
            for key, field in self._fields.items():
                asked = key in advice._values
                field.param.update(visible=asked, value=QUESTIONS[key].write(advice._values[key]) if asked else "")
            self._parameters.visible = any(field.visible for field in self._fields.values())
            self._run.param.update(visible=has_data, disabled=bool(advice._misfit))
            self.layout.visible = True
        self._showing = False

    def _follow(self, key: str) -> None:
        kind, name = key.split("=")
        self._workspace.go(**{"page": "learn", "lesson": name} if kind == "lesson" else {"page": name})

    def _apply(self) -> None:
        name = self._workspace.dataset
        self.pools_run[name] = self._advice.protocol
        self._workspace.apply({name: self._advice.protocol}, page="benchmark")
