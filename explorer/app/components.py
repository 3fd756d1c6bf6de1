"""The few browser components of our own. Their scripts are in static/."""

from collections.abc import Callable
from typing import Any, ClassVar

import param
from markupsafe import escape
from panel.custom import JSComponent

from explorer._static import static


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


class Hotkeys(_Component):
    """Reports the left and right arrows as {"step": ±1, "shift": bool} while its parent is in view."""

    _esm = static("hotkeys.js")
    _stylesheets: ClassVar = [":host { position: absolute !important; }"]


class Address(_Component):
    """Writes `query` to the address bar, and reports the query when the user goes back or forward."""

    query = param.String()
    _esm = static("address.js")


class Dropzone(_Component):
    """Passes each piece of a dropped file to `on_message`, which says whether it wants the next."""

    title = param.String()
    status = param.String()
    _esm = static("dropzone.js")
    _stylesheets: ClassVar = [static("markup.css")]

    def _handle_msg(self, data: Any) -> None:
        self._send_msg({"ok": bool(self._on_message and self._on_message(data))})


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
