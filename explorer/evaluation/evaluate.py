"""Scoring folders."""

import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

from explorer.data.datasets.dataset import Dataset
from explorer.data.formats.decode import PathLike
from explorer.evaluation.inputs import Groups, Predictions, Truths, open_inputs
from explorer.evaluation.results.caveats import direction_notices
from explorer.evaluation.results.result import Result
from explorer.evaluation.running.progress import Progress
from explorer.evaluation.running.runner import run_datasets
from explorer.evaluation.running.workers import Workers, open_workers
from explorer.evaluation.single import warn_of
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol


def evaluate(
    gt: Truths,
    preds: Predictions = None,
    protocol: str | Protocol = "saliency",
    *,
    images: PathLike | Mapping[str, PathLike] | None = None,
    groups: Groups = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    progress: bool | Progress = True,
    cancel: threading.Event | None = None,
    **options: Any,
) -> Result:
    """Score methods on data sets. A path is a file, a folder or a glob.

        evaluate("ecssd")                                    # holds gt/ and pred/<method>/; or a list of such
        evaluate("gt", {"A": "a", "B": "b"})
        evaluate({"SOD": "gt1", "DUTS": "gt2"}, {"A": {"SOD": "a1", "DUTS": "a2"}, "B": {"SOD": "b1"}})
        evaluate("datasets.json", "methods.json")            # PySODEvalToolkit's files

    Args:
        images: The photos, for views and reports.
        groups: Each image's patient or video, as a table or a mapping. By default, its sub-folder.
        jobs: How many threads to use.
        executor: Any `concurrent.futures` executor, in place of the threads.
        scheduler: The address of a Dask scheduler whose workers see the same paths.
        cache: Reuse and store per-image results.
        progress: False for silence, or a function of (done, total).
        cancel: Set this event to stop the run, which then raises `CancelledError`.
        options: Overrides of the protocol, as in `measures=[...]`, `average="pooled"` or `missing="skip"`.
    """
    protocol = get_protocol(protocol, **options)
    datasets = open_inputs(gt, preds, images=images, groups=groups, protocol=protocol)
    running = {"jobs": jobs, "executor": executor, "scheduler": scheduler, "cache": cache, "cancel": cancel}
    with open_workers("Scoring", progress=progress, **running) as workers:  # type: ignore[arg-type]
        result = evaluate_datasets(datasets, protocol, workers)
    warn_of(result.notices)
    return result


def evaluate_datasets(datasets: Sequence[Dataset], protocol: Protocol, workers: Workers) -> Result:
    began = time.time()
    runs, notices = run_datasets(datasets, protocol, workers)
    notices += direction_notices(protocol._entries()) + protocol._unread_notices()
    return Result([replace(run, scored_at=began) for run in runs], datasets, notices)
