"""Long work on a thread, with a progress bar and a Cancel button, while the page stays alive."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import panel as pn
from bokeh.document import Document
from panel.io.state import set_curdoc

from explorer.app import messages, ui
from explorer.app.components import Markup
from explorer.errors import CancelledError, ExplorerError
from explorer.evaluation.running.progress import Meter
from explorer.evaluation.running.workers import Workers
from explorer.metrics.own.function import failure_of
from explorer.report import html

_POLL_MS = 120


class Task:
    """One piece of work at a time: starting another cancels it. `retry` is offered after a cancel or an error."""

    def __init__(self, retry: Callable[[], None]) -> None:
        self._status = Markup(css_classes=["grow"])
        self._stop, self._again = ui.button("Cancel", self.cancel), ui.button("Run again", retry, primary=True)
        self.layout = ui.box("card", ui.box("row", self._status, self._stop, self._again), visible=False)
        self._cancel, self._poll = threading.Event(), None
        if ui.is_served():
            pn.state.on_session_destroyed(lambda _: self.cancel())

    def cancel(self) -> None:
        self._cancel.set()

    def start(self, label: str, work: Callable[[Workers], Any], then: Callable[[Any], None]) -> None:
        self.drop()
        self._cancel = cancel = threading.Event()
        future: Future = Future()
        progress, meter, began = [0, 0], Meter(label), time.monotonic()

        def note(done: int, total: int) -> None:
            progress[:] = done, total

        def run() -> None:
            try:
                # Or Panel would look at whichever tab the server is answering, which changes under its feet.
                with set_curdoc(Document()):
                    future.set_result(work(Workers(progress=note, cancel=cancel)))
            except Exception as error:
                future.set_exception(error)

        def check() -> None:
            if self._cancel is not cancel or self._poll is None:
                return
            if not pn.state.loaded:  # Panel drops what changes between sending a page and hearing that it is ready.
                return
            if future.done() or cancel.is_set():
                self._finish(future, then)
            elif (elapsed := time.monotonic() - began) > 0.3:
                self._show(meter.html(progress[0], progress[1], elapsed), running=True)

        threading.Thread(target=run, daemon=True).start()
        self._poll = pn.state.add_periodic_callback(check, _POLL_MS)

    def drop(self) -> None:
        """Forget the work in hand, and hide."""
        self.cancel()
        if self._poll is not None:
            self._poll.stop()
        self._poll, self.layout.visible = None, False

    def _finish(self, future: Future, then: Callable[[Any], None]) -> None:
        error = future.exception() if future.done() else CancelledError()
        error = error and (failure_of(error) or error)
        self.drop()
        if error is None:
            then(future.result())
        elif isinstance(error, CancelledError):
            self._show(html.p("Cancelled. What was cached is not computed again."), running=False)
        elif isinstance(error, ExplorerError):
            self._show(messages.error(error), running=False)
        else:
            logging.getLogger(__name__).error("A task failed", exc_info=error)
            self._show(messages.error(f"Something went wrong: {error!r}. The terminal has the details."), running=False)

    def _show(self, content: str, *, running: bool) -> None:
        self._status.show(content)
        self._stop.visible, self._again.visible, self.layout.visible = running, not running, True
