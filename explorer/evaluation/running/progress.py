"""Showing how far a long call has come, in a terminal or a notebook."""

import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from markupsafe import Markup

from explorer._environment import in_notebook

Progress = Callable[[int, int], None]
"""Called with the amount done and the total."""

_NOTEBOOK_SECONDS = 0.5  # Between updates, and before the first: a quick call shows nothing.
_RECENT_SECONDS = 4


def progress_display(label: str) -> AbstractContextManager[Progress | None]:
    """Whatever suits where the call runs. A log or a pipe gets nothing."""
    if in_notebook():
        return _in_notebook(label)
    return _in_terminal(label) if sys.stderr.isatty() else nullcontext()


class Meter:
    """Progress as HTML. The time left follows the recent pace, as cached pairs and quick tests would flatter it."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._marks = deque([(0.0, 0)])

    def html(self, done: int, total: int, elapsed: float) -> Markup:
        marks = self._marks
        if done > marks[-1][1]:
            marks.append((elapsed, done))
        while len(marks) > 2 and marks[1][0] < elapsed - _RECENT_SECONDS:
            marks.popleft()
        if not total or done >= total:
            return Markup('<p role="status">{}…</p><progress></progress>').format(self._label)
        since, before = marks[0]
        seconds = (elapsed - since) * (total - done) / max(done - before, 1)
        left = f", about {seconds:.0f} s left" if seconds < 90 else f", about {seconds / 60:.0f} min left"
        status = f"{self._label}: {done:,} of {total:,}{left if done else ''}"
        return Markup('<p role="status">{}</p><progress value="{}" max="{}"></progress>').format(status, done, total)


@contextmanager
def _in_terminal(label: str) -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    columns = (label, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn(), "left")
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(label)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def _in_notebook(label: str) -> Iterator[Progress]:
    """Plain HTML, as Rich and tqdm would need ipywidgets."""
    from IPython.display import DisplayHandle

    output, meter = DisplayHandle(), Meter(label)
    began = shown = time.monotonic()

    def show(done: int, total: int) -> None:
        nonlocal shown
        if (now := time.monotonic()) - shown >= _NOTEBOOK_SECONDS:
            send = output.display if shown == began else output.update
            send({"text/html": meter.html(done, total, now - began)}, raw=True)
            shown = now

    try:
        yield show
    finally:
        if shown != began:
            output.update({"text/html": ""}, raw=True)
