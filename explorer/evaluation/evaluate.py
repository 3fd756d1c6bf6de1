"""Scoring data sets."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

from explorer.data.datasets.dataset import Dataset
from explorer.data.datasets.exclusion import Exclusion
from explorer.data.notes import Notice
from explorer.errors import InputError
from explorer.evaluation.carried import carried_protocol
from explorer.evaluation.inputs import Groups, Photos, Predictions, Truths, open_inputs
from explorer.evaluation.results.caveats import direction_notices
from explorer.evaluation.results.excluded import without_excluded
from explorer.evaluation.results.result import Result
from explorer.evaluation.results.run import Run
from explorer.evaluation.running.progress import Progress
from explorer.evaluation.running.runner import run_datasets
from explorer.evaluation.running.workers import Workers, open_workers
from explorer.evaluation.single import warn_of
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol


def evaluate(
    gt: Truths,
    preds: Predictions = None,
    protocol: str | Protocol | None = None,
    *,
    images: Photos = None,
    groups: Groups = None,
    exclude: Exclusion = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    progress: bool | Progress = True,
    cancel: threading.Event | None = None,
    **options: Any,
) -> Result:
    """Score methods on data sets of files or arrays.

    A path is a file, a folder, a zip or a glob. The input takes one of these forms::

        evaluate("ecssd")  # holds gt/ and pred/<method>/; or a list of such folders
        evaluate("gt", {"A": "a", "B": "b"})  # or "TestDataset", with a folder for each data set on both sides
        evaluate({"SOD": "gt1", "DUTS": "gt2"}, {"A": {"SOD": "a1", "DUTS": "a2"}, "B": {"SOD": "b1"}})
        evaluate("datasets.json", "methods.json")  # PySODEvalToolkit's files
        evaluate(gts, {"A": preds})  # in memory: lists or stacks in one order, or {name: array}

    Parameters
    ----------
    gt : path, list, array or mapping
        The ground truth, or each data set's by name. Without `preds`, folders that hold gt/ and pred/.
    preds : path, list, array or mapping, optional
        Each method's predictions, which are paired with the GT by name, or in lists and stacks by their order.
    protocol : str or Protocol, optional
        A protocol, or its name, its signature or the path of a saved one. By default "saliency", unless `gt` is a
        folder or zip that holds a ``default-protocol.json``.
    images : path, list, array or mapping, optional
        The photos, for views and reports.
    groups : path, DataFrame, mapping or list, optional
        Each image's patient or video. By default, its sub-folder.
    exclude : list of str, path, DataFrame or "flagged", optional
        Images to leave out for every method: their names, a table with an `image` column, or "flagged" for those
        flagged as having a bad GT in the app. Every table then counts them in `excluded`, and repeats its scores with
        them in columns that end in ``_with_excluded``.
    jobs : int, optional
        How many threads to use. By default one for each core, up to 8.
    executor : concurrent.futures.Executor, optional
        Runs the tasks in place of the threads.
    scheduler : str, optional
        The address of a Dask scheduler whose workers see the same paths.
    cache : bool, default True
        Whether to reuse and store each image's results.
    progress : bool or callable, default True
        False for silence, or a function of (done, total).
    cancel : threading.Event, optional
        Set it to stop the run.
    **options
        Overrides of the protocol. `get_protocol(name).options` holds all of one protocol's, and
        ``seg-explorer protocols NAME`` explains them. The commonest are:

        - ``measures``: in place of the protocol's own: names, functions of (pred, gt), partials of them, or a
          dict from names to functions. `register_measure` says more of a function.
        - ``average``: over each "image", over all pixels "pooled", or over each "group".
        - ``foreground``, ``ignore``: the GT values that are the object, and those that are not scored.
        - ``logits``, ``scale``: apply a sigmoid to predictions, or give the stored value that means 1.
        - ``resize``: "auto", "always" or "never" resize a prediction to its GT.
        - ``threshold``, ``thresholds``, ``stretch``, ``empty``: for grey maps, the single cut, the length of the
          sweep, whether to stretch each map to 0–1, and what two empty masks score.
        - ``classes``, ``spacing``, ``tolerance``: for label maps, each class's labels, a voxel's size in mm, and
          NSD's tolerance.
        - ``encoding``: that of tables and JSON files which are not Unicode, such as "gbk".
        - ``missing``: for an image that a method lacks, "refuse", "skip" it, or score it as "empty".

    Returns
    -------
    Result
        The scores, with tables by image and class, intervals and comparisons.

    Raises
    ------
    InputError
        If the files do not pair, or one is ambiguous. A damaged file is only listed, in `Result.failures`.
    CancelledError
        If `cancel` was set.

    Warns
    -----
    ExplorerWarning
        For anything that should change how the scores are read.

    See Also
    --------
    score : One pair of arrays or files.
    Accumulator : Arrays that arrive in batches.

    Examples
    --------
    >>> import explorer
    >>> result = explorer.evaluate(explorer.samples(), measures=["mae", "s_measure"])
    >>> result.measures
    ('mae', 's_measure')
    >>> result.summary.sort_values("mae")["method"].iloc[0]
    'simulated-sharp'
    """
    protocol = get_protocol((carried_protocol(gt) or "saliency") if protocol is None else protocol, **options)
    datasets = open_inputs(gt, preds, images=images, groups=groups, protocol=protocol, exclude=exclude)
    with open_workers(
        "Scoring", jobs=jobs, executor=executor, scheduler=scheduler, cache=cache, progress=progress, cancel=cancel
    ) as workers:
        result = evaluate_datasets(datasets, protocol, workers)
    warn_of(result.notices)
    return result


def evaluate_datasets(datasets: Sequence[Dataset], protocol: Protocol, workers: Workers) -> Result:
    began = time.time()
    runs, notices = _with_and_without_excluded(datasets, protocol, workers)
    notices += direction_notices(protocol._entries()) + protocol._unread_notices()
    return Result([replace(run, scored_at=began) for run in runs], datasets, notices)


def _with_and_without_excluded(
    datasets: Sequence[Dataset], protocol: Protocol, workers: Workers
) -> tuple[list[Run], list[Notice]]:
    """Excluded images are scored too, for comparison. But they may have been excluded because they are refused."""
    by_name = {dataset.name: dataset for dataset in datasets}
    try:
        wholes = [replace(each, cases=each.whole.cases, with_excluded=None) for each in datasets]
        runs, notices = run_datasets(wholes, protocol, workers)
    except InputError as error:
        if not any(dataset.with_excluded for dataset in datasets):
            raise
        runs, notices = run_datasets(datasets, protocol, workers)
        notices.append(Notice(f"There are no scores with the excluded images, as one is refused. {error}", True))
        return [replace(run, excluded=len(by_name[run.dataset].excluded)) for run in runs], notices
    return [without_excluded(run, by_name[run.dataset]) for run in runs], notices
