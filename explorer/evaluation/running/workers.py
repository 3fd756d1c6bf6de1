"""Spreading tasks over threads or any executor, with progress and clean cancelling."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from explorer.errors import CancelledError, InputError
from explorer.evaluation.running.cluster import WorkerWatch, connect
from explorer.evaluation.running.progress import Progress, progress_display

Tag = TypeVar("Tag")


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, 8)  # Beyond this, threads mostly wait for the interpreter.


@dataclass
class Workers:
    """Where and how a long run executes."""

    jobs: int | None = None
    executor: Executor | None = None
    cache: bool = True
    progress: Progress | None = None
    cancel: threading.Event = field(default_factory=threading.Event)
    _done: int = 0
    _total: int = 0

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"jobs is {self.jobs}. Use 1 or more.")
        is_dask = type(self.executor).__module__.startswith("distributed.")
        self._watch = WorkerWatch(self.executor._client) if is_dask else None  # type: ignore[union-attr]

    def expect(self, amount: int) -> None:
        self._total += amount
        self.advance(0)

    def advance(self, amount: int) -> None:
        if self.cancel.is_set():
            raise CancelledError("Cancelled. What was finished is cached, so the next run resumes from there.")
        self._done += amount
        if self.progress:
            self.progress(self._done, self._total)

    def map(self, function: Callable[..., Any], tasks: Iterable[tuple[Tag, tuple]]) -> Iterator[tuple[Tag, Any]]:
        """Yield (tag, function(*arguments)) as each finishes. Few are queued, so stopping is quick."""
        jobs = self.jobs or default_jobs()
        pending: dict[Future, Tag] = {}
        with ExitStack() as stack:
            executor = self.executor or stack.enter_context(ThreadPoolExecutor(jobs, "explorer"))
            stack.callback(lambda: [future.cancel() for future in pending])
            for tag, arguments in tasks:
                pending[executor.submit(function, *arguments)] = tag
                while len(pending) >= (256 if self.executor else 3 * jobs):
                    yield from self._finished(pending)
            while pending:
                yield from self._finished(pending)

    def _finished(self, pending: dict[Future, Tag]) -> Iterator[tuple[Tag, Any]]:
        done, _ = wait(pending, timeout=0.2, return_when=FIRST_COMPLETED)
        if self._watch and done:
            self._watch.saw_work()
        elif self._watch:
            self._watch.check()
        for future in sorted(done, key=lambda each: each.cancelled() or each.exception() is not None):
            try:
                result = future.result()
            except Exception as error:
                if self._watch:
                    self._watch.explain(error)
                raise
            yield pending.pop(future), result
        self.advance(0)


@contextmanager
def open_workers(
    label: str,
    *,
    jobs: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    progress: bool | Progress = True,
    cancel: threading.Event | None = None,
) -> Iterator[Workers]:
    """Workers from the arguments that every long-running call takes."""
    with ExitStack() as stack:
        if scheduler:
            executor = stack.enter_context(connect(scheduler)).get_executor(pure=False)
        shown = stack.enter_context(progress_display(label)) if progress is True else progress
        yield Workers(jobs, executor, cache, shown if callable(shown) else None, cancel or threading.Event())
