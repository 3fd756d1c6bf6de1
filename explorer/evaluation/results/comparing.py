"""Which runs are set against each other: methods on one data set, or one method's settings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from explorer.data.datasets.dataset import Dataset
from explorer.errors import InputError
from explorer.evaluation.results import statistics
from explorer.evaluation.results.run import Run
from explorer.evaluation.running.cache import file_state
from explorer.metrics.measure import Measure

Analysis = Callable[[Sequence[Run], Measure, int], list[dict[str, object]]]


def across_methods(runs: Sequence[Run], analyse: Analysis, entry: Measure, seed: int) -> pd.DataFrame:
    rows = []
    for dataset in dict.fromkeys(run.dataset for run in runs):
        compared = [run for run in runs if run.dataset == dataset]
        rows += [{"dataset": dataset} | row for row in _analysed(compared, analyse, entry, seed)]
    if not rows:
        raise InputError("Comparing needs two methods scored on the same images. Add another with --pred.")
    return pd.DataFrame(rows)


def across_datasets(runs: Sequence[Run], datasets: Mapping[str, Dataset], entry: Measure, seed: int) -> pd.DataFrame:
    rows = []
    for own in on_same_truth(runs, datasets):
        compared = [replace(run, method=run.dataset) for run in own]
        rows += [{"method": own[0].method} | row for row in _analysed(compared, statistics.compare_runs, entry, seed)]
    if not rows:
        raise InputError("No method was scored twice against the same GT files. Let the settings share one gt/.")
    return pd.DataFrame(rows)


def _identity(truth: object) -> object:
    return truth.resolve() if isinstance(truth, Path) else file_state(truth)  # type: ignore[arg-type]


def on_same_truth(runs: Sequence[Run], datasets: Mapping[str, Dataset]) -> list[list[Run]]:
    """Each method's runs that were scored against the same files, wherever there are several."""
    if len(datasets) < 2:
        return []
    truths = {name: frozenset(_identity(case.gt) for case in each.cases) for name, each in datasets.items()}
    alike: dict[tuple, list[Run]] = {}
    for run in filter(len, runs):
        alike.setdefault((run.method, truths[run.dataset]), []).append(run)
    return [own for own in alike.values() if len(own) > 1]


def _analysed(compared: Sequence[Run], analyse: Analysis, entry: Measure, seed: int) -> list[dict[str, object]]:
    compared = [run for run in compared if len(run) and entry.name in run.scores]
    if len(compared) < 2 or not len((compared := statistics.on_common_images(compared))[0]):
        return []
    signature = "; ".join(dict.fromkeys(run.protocol.signature for run in compared))
    return [{"measure": entry.name} | row | {"signature": signature} for row in analyse(compared, entry, seed)]
