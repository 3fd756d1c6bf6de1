"""The few browser components of our own. Their scripts are in static/."""

import base64
from collections.abc import Callable
from typing import Any, ClassVar

import param
from markupsafe import escape
from panel.custom import JSComponent

from explorer._static import static
from explorer.report import html as markup


class _Component(JSComponent):
    """Passes what the browser sends to `on_message`."""

    def __init__(self, on_message: Callable[[Any], Any] | None = None, **params: Any) -> None:
        super().__init__(**{"margin": 0} | params)
        self._on_message = on_message

    def _handle_msg(self, data: Any) -> None:
        if self._on_message:
            self._on_message(data)


class Markup(_Component):
    """Shows HTML built with `explorer.report.html`, and any other string as text.

    Activating an element with a key calls `on_key` with it.
    """

    html = param.String()
    _esm = static("markup.js")
    _stylesheets: ClassVar = [static("markup.css")]

    def __init__(self, html: str = "", on_key: Callable[[str], None] | None = None, **params: Any) -> None:
        params = {"sizing_mode": "stretch_width"} | params
        super().__init__(on_key, html=str(escape(html)), visible=bool(html), **params)

    def show(self, html: str) -> None:
        """Replace the content. Without any, it takes no room."""
        self.param.update(html=str(escape(html)), visible=bool(html))


class PanelHeader(Markup):
    """The top line of one of Audit's cards: its title, its actions, and a button that makes it fill the window.

    `panel` names the card in addresses and figures. A layout's `select(PanelHeader)` finds them all.
    """

    enlarged = param.Boolean()
    _esm = static("around.js") + static("markup.js") + static("header.js")

    def __init__(self, panel: str, title: str = "", aside: str = "") -> None:
        super().__init__(on_key=self._pressed, css_classes=[f"header-{panel}"])
        self.panel, self.title, self.aside = panel, title, aside
        self._actions: dict[str, tuple[markup.Html, Callable[[str], None]]] = {}
        self.param.watch(lambda _: self._render(), "enlarged")
        self._render()

    def label(self, aside: str, *, title: str | None = None) -> None:
        if (title or self.title, aside) != (self.title, self.aside):
            self.title, self.aside = title or self.title, aside
            self._render()

    def set_action(self, name: str, content: markup.Html, on_key: Callable[[str], None]) -> None:
        """Put buttons before the enlarging one. A key of "name" or "name rest" in them calls `on_key` with the rest."""
        self._actions[name] = content, on_key
        self._render()

    def _pressed(self, key: str) -> None:
        name, _, rest = key.partition(" ")
        self._actions[name][1](rest)

    def _render(self) -> None:
        icon, meaning = ("shrink", "Back to the page (Esc)") if self.enlarged else ("enlarge", "Fill the window")
        buttons = [content for content, _ in self._actions.values()], markup.action(icon, meaning, class_="enlarge")
        self.show(markup.div(markup.heading(self.title, self.aside), buttons, class_="titlebar"))


class Dialog(Markup):
    """A modal dialog, which is open while it has content. When the user closes it, the key "closed" is pressed."""

    _esm = static("markup.js") + static("dialog.js")
    _stylesheets: ClassVar = [static("markup.css"), static("dialog.css")]

    def show(self, html: str) -> None:
        self.param.update(html=str(escape(html)), visible=True)

    def download(self, name: str, content: bytes) -> None:
        self._send_msg({"name": name, "content": base64.b64encode(content).decode()})


class Dock(_Component):
    """Keeps its sibling of class "docks" in sight, when the box of class "dock-place" that holds both is not."""

    _esm = static("around.js") + static("dock.js")
    _stylesheets: ClassVar = [":host { position: absolute !important; }"]


class Hotkeys(_Component):
    """Reports arrows as {"step": ±1, "shift": bool}, and letters as {"letter": str}, while its parent is in view."""

    _esm = static("hotkeys.js")
    _stylesheets: ClassVar = [":host { position: absolute !important; }"]


class Address(_Component):
    """Writes `query` to the address bar, and reports the query when the user goes back or forward."""

    query = param.String()
    _esm = static("address.js")

    def _handle_msg(self, data: Any) -> None:
        try:
            super()._handle_msg(data)
        finally:
            self._send_msg({})


class Remedies(_Component):
    """Reports a press of any message's button, as its option, its value and the message."""

    _esm = static("remedies.js")


class KernelCheck(_Component):
    """In a notebook, says so when the view of class "root" that holds it is no longer driven by its kernel.

    A reloaded page draws the output as it first was, while the kernel has moved on. So only the first to ask is driven.
    """

    output = param.String(doc="Chosen by the browser, for one drawing of the output.")
    _esm = static("around.js") + static("kernel.js")
    _stylesheets: ClassVar = [static("markup.css")]
    _driven = ""

    def _handle_msg(self, data: Any) -> None:
        self._driven = self._driven or data
        self._send_msg(self._driven)


class Dropzone(_Component):
    """Passes each piece of a dropped file to `on_message`, which says whether it wants the next."""

    title = param.String()
    status = param.String()
    _esm = static("dropzone.js")
    _stylesheets: ClassVar = [static("markup.css")]

    def _handle_msg(self, data: Any) -> None:
        self._send_msg({"ok": bool(self._on_message and self._on_message(data))})


class LessonView(_Component):
    """A lesson's screen. `static/lesson.js` describes `shown`, and the [what, value] that `on_message` gets."""

    shown = param.Dict({})
    _esm = static("lesson.js") + static("lesson-app.js")
    _stylesheets: ClassVar = [static("markup.css"), static("lesson.css")]

    def __init__(self, on_message: Callable[[list], None]) -> None:
        super().__init__(on_message, sizing_mode="stretch_width")

    def _handle_msg(self, data: Any) -> None:
        try:
            super()._handle_msg(data)
        finally:
            self._send_msg({})


class Pad(_Component):
    """A picture that calls `on_drag` with "start", "move" or "end" and the (row, column) points passed since."""

    src = param.String()
    shape = param.List([1, 1])
    radius = param.Number(0, doc="Of the brush's outline, in the picture's pixels.")
    title = param.String()
    _esm = static("pad.js")
    _stylesheets: ClassVar = [static("markup.css")]

    def __init__(self, on_drag: Callable[[str, list[list[float]]], None], **params: Any) -> None:
        super().__init__(lambda data: on_drag(data["phase"], data["points"]), sizing_mode="stretch_width", **params)

    def _handle_msg(self, data: Any) -> None:
        try:
            super()._handle_msg(data)
        finally:
            self._send_msg({})
