"""Scoring the data sets of one table, each under its own protocol."""

from collections.abc import Sequence
from dataclasses import replace

from explorer.data.datasets.dataset import Dataset
from explorer.errors import InputError
from explorer.evaluation.evaluate import evaluate_datasets
from explorer.evaluation.results.result import Result
from explorer.evaluation.results.run import Run
from explorer.evaluation.running.workers import Workers
from explorer.protocols.protocol import Protocol


def score_together(sets: Sequence[tuple[Dataset, Protocol]], workers: Workers) -> Result:
    """Among several, a refusal or a notice begins with its data set's name, so that its button mends that one."""
    datasets, protocols = zip(*sets, strict=True)
    if len(sets) == 1:
        return evaluate_datasets(datasets, protocols[0], workers)
    runs: list[Run] = []
    notices = []
    for dataset, protocol in sets:
        try:
            own = evaluate_datasets([dataset], protocol, workers)
        except InputError as error:
            raise InputError(f"{dataset.name}: {str(error).removeprefix(f'{dataset.name}: ')}") from error
        runs += own._runs
        notices += [replace(each, text=f"{dataset.name}: {each.text}") for each in own._reader_notices]
    return Result(runs, datasets, notices)
