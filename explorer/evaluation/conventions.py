"""The same maps under each meaning of "Dice" and of "max F"."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explorer.data.datasets.dataset import Dataset
from explorer.evaluation.evaluate import evaluate_datasets
from explorer.evaluation.inputs import Predictions, Truths, open_inputs
from explorer.evaluation.results.result import Result
from explorer.evaluation.results.run import Run
from explorer.evaluation.results.statistics import ranks_of
from explorer.evaluation.running.workers import Workers, open_workers
from explorer.evaluation.single import warn_of
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol


class _Meaning(NamedTuple):
    called: str
    convention: str
    measure: str
    protocol: str = "saliency"
    average: str = "image"


_MEANINGS = (
    _Meaning("Dice", "Mean over the sweep (PraNet)", "mean_dice"),
    _Meaning("Dice", "At 0.5", "dice"),
    _Meaning("Dice", "Adaptive threshold", "adaptive_dice"),
    _Meaning("Dice", "Maximum of the mean curve", "max_dice"),
    _Meaning("Dice", "Mean of per-image maxima", "max_dice", average="score"),
    _Meaning("Dice", "Pooled at 0.5", "dice", average="pooled"),
    _Meaning("Dice", "Grey values, smoothed (HarDNet-MSEG)", "smoothed_dice"),
    _Meaning("max F", "Maximum of the mean F curve", "max_f"),
    _Meaning("max F", "F of mean precision and recall", "max_f_of_means"),
    _Meaning("max F", "The same, as SalMetric counts it", "max_f_of_means", protocol="egnet"),
    _Meaning("max F", "Mean of per-image maxima", "max_f", average="score"),
    _Meaning("max F", "Pooled over all pixels", "max_f", average="pooled"),
)


def compare_conventions(
    gt: Truths, preds: Predictions = None, *, jobs: int | None = None, cache: bool = True, **options: Any
) -> pd.DataFrame:
    """Score the same grey maps under each meaning of "Dice" and of "max F".

    Papers use each name for several numbers, which can rank methods differently.

    Parameters
    ----------
    gt, preds : path, list of paths or mapping
        The input, in any form that `evaluate` takes.
    jobs : int, optional
        How many threads to use.
    cache : bool, default True
        Whether to reuse and store each image's results.
    **options
        How the files are read: ``foreground``, ``ignore``, ``logits``, ``scale``, ``resize``, ``interpolation``,
        ``missing`` and ``max_megapixels``. Each meaning sets the rest.

    Returns
    -------
    pandas.DataFrame
        A row per data set, meaning and method, with the columns dataset, called, convention, method, value, rank and
        signature.

    Examples
    --------
    >>> import explorer
    >>> root = explorer.samples()
    >>> table = explorer.compare_conventions(root / "gt", root / "pred" / "simulated-soft")
    >>> table["called"].unique().tolist()
    ['Dice', 'max F']
    """
    protocol = get_protocol(**options)
    with open_workers("Scoring", jobs=jobs, cache=cache) as workers:
        frame, result = rival_scores(open_inputs(gt, preds, protocol=protocol), protocol, workers)
    warn_of(result.notices)
    return frame


def rival_scores(datasets: Sequence[Dataset], reading_as: Protocol, workers: Workers) -> tuple[pd.DataFrame, Result]:
    """The table, and one underlying result for its notices and failures."""
    results = {}
    for name in dict.fromkeys(meaning.protocol for meaning in _MEANINGS):
        measures = [meaning.measure for meaning in _MEANINGS if meaning.protocol == name]
        protocol = replace(get_protocol(name, measures=measures), reading=replace(reading_as.reading, size=None))
        results[name] = evaluate_datasets(datasets, protocol, workers)
    table, result = _table(results), results["saliency"]
    return result._marked(table, lambda _: _table({name: each._whole for name, each in results.items()})), result


def _table(results: Mapping[str, Result]) -> pd.DataFrame:
    rows = []
    for dataset in results["saliency"].datasets:
        for meaning in _MEANINGS:
            scored = [_under(run, meaning) for run in results[meaning.protocol]._runs if run.dataset == dataset]
            values = np.array([run.scores[meaning.measure] for run in scored])
            rows += [
                {"dataset": dataset, "called": meaning.called, "convention": meaning.convention}
                | {"method": run.method, "value": value, "rank": rank, "signature": run.protocol.signature}
                for run, value, rank in zip(scored, values, ranks_of(values, True), strict=True)
            ]
    return pd.DataFrame(rows)


def _under(run: Run, meaning: _Meaning) -> Run:
    protocol = run.protocol.override(measures=[meaning.measure], average=meaning.average)
    return replace(run, protocol=protocol, entries=tuple(protocol._entries()))
