"""A form for a protocol, made from the options that it declares."""

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn
import param

from explorer._options import Choice, Spec
from explorer.app import ui
from explorer.app.components import Markup
from explorer.app.data.request import Request, in_full
from explorer.app.messages import field_label
from explorer.app.workspace import Workspace
from explorer.data.formats.encodings import guess_notices, reading_text
from explorer.errors import ExplorerError
from explorer.metrics.catalogue import FAMILIES
from explorer.protocols.protocol import Protocol, named, named_protocols
from explorer.protocols.signature import get_protocol
from explorer.report import html

_WIDTHS = {"measures": 320, "classes": 200, "spacing": 130, "ratings": 200, "relabel_gt": 200, "relabel_pred": 200}


class ProtocolForm(param.Parameterized):
    """Shows the protocol of the data set in view, or of one that was just refused."""

    protocol = param.String()
    signature = param.String()

    def __init__(self, workspace: Workspace, on_applied: Callable[[], None]) -> None:
        super().__init__(protocol=workspace.protocol.name)
        self._workspace, self._on_applied, self._shown = workspace, on_applied, workspace.protocol
        self._fields: dict[str, Any] = {}
        self._about, self._row = Markup(), ui.box("row fields")
        self._owner, self._of_pending = ui.Choice(self._choose, 300, label="Data set", css_classes=["owner"]), False
        self._to_all = ui.button("Apply to all", partial(self.apply, to_all=True))
        self._heading = Markup()
        choices = {f"{each.name} · {FAMILIES[each.family]}": each.name for each in named_protocols()}
        top = ui.box(
            "row fields roomy",
            self._owner.widget,
            ui.select(self, "protocol", choices, "Protocol", width=300),
            ui.field(self, "signature", "Or a signature", "or a saved protocol's path", css_classes=["grow"]),
            ui.button("Apply", self.apply, primary=True),
            self._to_all,
            ui.button("Reset", self._reset),
        )
        self.layout = ui.box("card", self._heading, top, self._about, self._row)
        workspace.param.watch(lambda *_: self._follow(), ["datasets", "dataset", "pending"])
        self._follow()

    def apply(self, *, to_all: bool = False) -> None:
        workspace = self._workspace
        try:
            with reading_text("") as guessed:  # An option may name a file of classes.
                typed = self.signature.strip()
                protocol = get_protocol(typed) if typed else self._shown._with(self._edits())
        except ExplorerError as error:
            workspace.refuse(error, workspace.pending if self._of_pending else None)
            return
        names = self._request.protocols if to_all else [self._name]
        if workspace.apply(dict.fromkeys(names, protocol), to_pending=self._of_pending):
            workspace.problem = " ".join(map(str, guess_notices(guessed)))
            self._on_applied()

    @property
    def _request(self) -> Request:
        return self._workspace.pending if self._of_pending else self._workspace.opened

    @property
    def _name(self) -> str:
        return self._request.refused if self._of_pending else self._workspace.dataset

    def _reset(self) -> None:
        self._workspace.apply({self._name: self._request.suited[self._name]}, to_pending=self._of_pending)

    def _choose(self, name: str) -> None:
        self._workspace.param.update(problem="", pending=None)
        self._workspace.go(dataset=name)

    def _follow(self) -> None:
        workspace, pending = self._workspace, self._workspace.pending
        self._of_pending = pending is not None
        options = {name: name for name in workspace.protocols}
        if is_unopened := pending is not None and pending.source != workspace.source:
            options = {f"{pending.refused} (not opened)": ""} | options
        self._owner.show(options, "" if is_unopened else self._name)
        self._to_all.visible = len(self._request.protocols) > 1
        aside = f"of {self._name}" + (", which could not be opened" if is_unopened else "")
        self._heading.show(html.heading("Protocol and reading", aside))
        self._show(self._request.protocols[self._name])

    def _show(self, protocol: Protocol) -> None:
        is_drawn = bool(self._fields) and in_full(protocol) == in_full(self._shown) and not self._edits()
        self._shown = protocol
        self.param.update(protocol=protocol.name, signature="")
        if not is_drawn:
            self._fields = {spec.name: self._field(spec) for spec in protocol._specs() if spec.key}
            self._row.objects = list(self._fields.values())
            self._about.show(html.hint(f"{protocol.summary} Source: {protocol.source}."))

    def _edits(self) -> dict[str, str]:
        typed = ((spec, self._fields[spec.name].value) for spec in self._shown._specs() if spec.key)
        return {spec.name: text for spec, text in typed if text != self._text(spec)}

    def _text(self, spec: Spec) -> str:
        text = spec.kind.write_in_full(self._shown.option(spec.name))
        return "" if text == "none" and not isinstance(spec.kind, Choice) else text

    def _field(self, spec: Spec) -> Any:
        look = {
            "label": field_label(spec.name),
            "description": spec.help,
            "width": _WIDTHS.get(spec.name, 116),
            **ui.WIDGET,
        }
        look["css_classes"] = [f"option-{spec.name}"]
        if isinstance(spec.kind, Choice):
            return pn.widgets.Select(options=list(spec.kind.values), value=self._text(spec), **look)
        return pn.widgets.TextInput(value=self._text(spec), **look)

    @param.depends("protocol", watch=True)
    def _picked(self) -> None:
        if self.protocol != self._shown.name:
            self._show(switched(self._request.protocols[self._name], self.protocol))


def switched(protocol: Protocol, name: str) -> Protocol:
    """Another protocol, with what the user has said of how the files are read, where it takes that."""
    before, chosen = named(protocol.name), named(name)
    said = {key: value for key, value in vars(protocol.reading).items() if value != getattr(before.reading, key)}
    return chosen._with({key: value for key, value in said.items() if key in chosen.options})
