"""A form for a protocol, made from the options that it declares."""

from typing import Any

import panel as pn
import param

from explorer._options import Choice, Spec
from explorer.app import ui
from explorer.app.components import Markup
from explorer.metrics.catalogue import FAMILIES
from explorer.protocols.protocol import Protocol, named_protocols
from explorer.protocols.signature import get_protocol
from explorer.report import html

_WIDTHS = {"measures": 320, "classes": 200, "spacing": 130, "ratings": 200, "relabel_gt": 200, "relabel_pred": 200}


class ProtocolForm(param.Parameterized):
    protocol = param.String()
    signature = param.String()

    def __init__(self, protocol: Protocol) -> None:
        super().__init__(protocol=protocol.name)
        self._shown = protocol
        self._fields: dict[str, Any] = {}
        self._about, self._row = Markup(), ui.box("row fields")
        self.touched = False
        """Whether the user chose the protocol, which is otherwise picked to suit the data that is opened."""
        self.show(protocol)

    def layout(self, apply: Any) -> pn.Column:
        choices = {f"{each.name} · {FAMILIES[each.family]}": each.name for each in named_protocols()}
        top = ui.box(
            "row fields",
            ui.select(self, "protocol", choices, "Protocol", width=300),
            ui.field(self, "signature", "Or a signature, or a saved protocol's path", css_classes=["grow"]),
            ui.button("Apply", apply, primary=True),
        )
        return ui.card("Protocol and reading", "the options that messages mention", top, self._about, self._row)

    def show(self, protocol: Protocol) -> None:
        self._shown = protocol
        self.param.update(protocol=protocol.name, signature="")
        self._fields = {spec.name: self._field(spec) for spec in protocol._specs() if spec.key}
        self._row.objects = list(self._fields.values())
        self._about.show(html.hint(f"{protocol.summary} Source: {protocol.source}."))

    def chosen(self) -> Protocol:
        if self.signature.strip():
            return get_protocol(self.signature.strip())
        return self._shown._with(self._edits())

    @property
    def is_edited(self) -> bool:
        return bool(self.signature or self._edits())

    def _edits(self) -> dict[str, str]:
        typed = ((spec, self._fields[spec.name].value) for spec in self._shown._specs() if spec.key)
        return {spec.name: text for spec, text in typed if text != self._text(spec)}

    def _text(self, spec: Spec) -> str:
        text = spec.kind.write(self._shown.option(spec.name))
        return "" if text == "none" and not isinstance(spec.kind, Choice) else text

    def _field(self, spec: Spec) -> Any:
        label = spec.name.replace("_", " ").capitalize()
        look = {"label": label, "description": spec.help, "width": _WIDTHS.get(spec.name, 116), **ui.WIDGET}
        if isinstance(spec.kind, Choice):
            return pn.widgets.Select(options=list(spec.kind.values), value=self._text(spec), **look)
        return pn.widgets.TextInput(value=self._text(spec), **look)

    @param.depends("protocol", watch=True)
    def _picked(self) -> None:
        if self.protocol != self._shown.name:
            self.touched = True
            self.show(get_protocol(self.protocol))
