"""A Dask cluster: connecting to it, and noticing that it has no worker left."""

import logging
import time
from concurrent.futures import CancelledError
from typing import Any

from explorer._environment import number_set
from explorer.errors import ExplorerError, InputError

_KEPT = "What was finished is cached, unless the cache is off, so the next run resumes from there."


def connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('--scheduler needs Dask. Install it with: pip install "dask[distributed]"') from error
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}). Check the address.") from error


def _is_not_of_a_cancelled_task(record: logging.LogRecord) -> bool:
    """Dask's executor logs a traceback for each task that a stopping run cancels, and they would bury our message."""
    return not (record.exc_info and type(record.exc_info[1]).__name__ == "FutureCancelledError")


class WorkerWatch:
    """Dask holds tasks for ever when no worker is left to take them.

    A cluster that has had none yet may be waiting in a batch queue, so that is only told.
    """

    def __init__(self, client: Any) -> None:
        self._client, self._patience = client, number_set("EXPLORER_WORKER_WAIT_S", 120, "seconds")
        self._seen_at: float | None = None
        self._asked_at, self._has_told = time.monotonic(), False
        logging.getLogger("tornado.application").addFilter(_is_not_of_a_cancelled_task)

    def saw_work(self) -> None:
        self._seen_at = self._asked_at = time.monotonic()
        self._has_told = False

    def check(self) -> None:
        """For when nothing has finished. The scheduler is asked once a second at most."""
        if (now := time.monotonic()) < self._asked_at + 1:
            return
        self._asked_at = now
        if self._has_workers():
            self.saw_work()
        elif self._seen_at is None:
            self._tell("The Dask cluster has no worker yet. Waiting for one; Ctrl-C stops.")
        elif now - self._seen_at < self._patience:
            self._tell(f"The last Dask worker is gone. Waiting up to {self._patience:g} s for another.")
        else:
            raise ExplorerError(
                f"The Dask cluster has had no worker for {self._patience:g} s. {_KEPT} "
                "Start a worker, or raise EXPLORER_WORKER_WAIT_S."
            )

    def explain(self, error: BaseException) -> None:
        """Raise our own error in place of Dask's, if a task failed because of the cluster."""
        from distributed import KilledWorker

        if isinstance(error, KilledWorker):
            raise ExplorerError(f"Dask's workers keep dying on one task, as when they lack memory. {_KEPT}") from error
        if isinstance(error, CancelledError):
            raise ExplorerError(f"The Dask scheduler has gone, or has cancelled the run. {_KEPT}") from error

    def _has_workers(self) -> bool:
        try:
            return bool(self._client.nthreads())
        except (OSError, RuntimeError, AttributeError):  # The scheduler has gone too, and the client may have closed.
            return False

    def _tell(self, text: str) -> None:
        if not self._has_told:
            logging.getLogger("explorer").warning(text)  # At once, whereas commands tell warnings at the end.
        self._has_told = True
