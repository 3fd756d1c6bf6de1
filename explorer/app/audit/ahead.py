"""Reading the image that the next step leads to, while the user looks at this one."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from explorer.app.audit.subject import Subject
from explorer.app.workspace import Workspace
from explorer.data.datasets.dataset import Case
from explorer.evaluation.running.cache import file_state

_READER = ThreadPoolExecutor(1, "explorer-ahead")  # For all tabs, so that guesses never take more than one core.


class ReadAhead:
    """Holds one image at most. It only ever saves time: what fails, or is out of date, is read again when asked for."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._case: Case | None = None
        self._reading: Future[Subject] = Future()
        self._files: list[str | None] = []

    def start(self, case: Case, read: Callable[[Case], Subject]) -> None:
        if case is not self._case:
            self._reading.cancel()
            self._case, self._files, self._reading = case, _files_of(case), _READER.submit(read, case)

    def take(self) -> Subject | None:
        """The workspace's image, if it is the one that was read. Any other is dropped."""
        case, reading, self._case, self._reading = self._case, self._reading, None, Future()
        if reading.cancel() or case is not self._workspace.case or reading.exception():
            return None
        subject = reading.result()
        return subject if subject.is_of(self._workspace) and self._files == _files_of(subject.case) else None


def _files_of(case: Case) -> list[str | None]:
    return [file_state(each) for each in (case.gt, case.image, *case.preds.values()) if isinstance(each, Path)]
