"""What a measure costs: its time for one pair."""

import math
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from explorer.data.datasets.dataset import Dataset
from explorer.data.datasets.exclusion import Exclusion
from explorer.data.notes import plural
from explorer.evaluation.inputs import open_inputs
from explorer.evaluation.pairs import CaseReader
from explorer.evaluation.running.workers import Progress, Workers, open_workers
from explorer.evaluation.single import warn_of
from explorer.metrics.measure import Measure
from explorer.protocols.protocol import Protocol
from explorer.studies.lab.exhibits import Exhibit, Grid, Panel, Plot
from explorer.studies.lab.inputs import DatasetReader, checked_draws, for_arrays
from explorer.studies.lab.pairs import Example
from explorer.studies.lab.scoring import PairScorer, raised_notices
from explorer.studies.lab.study import Study, signed
from explorer.studies.meta.scored import require_pixels, study_protocol

SAMPLE = 12
_REPEATS, _LONG_ENOUGH = 3, 0.2


def time_measures(
    root: Any,
    measures: Any = None,
    seed: int = 0,
    *,
    preds: Any = None,
    images: Any = None,
    sample: int | None = SAMPLE,
    protocol: str | Protocol = "saliency",
    exclude: Exclusion = None,
    progress: bool | Progress = True,
    cancel: threading.Event | None = None,
    **options: Any,
) -> Study:
    """Time each measure alone on some of your pairs.

    A pair's time is the least of three runs, by the clock. Reading files and compiling are left out, and no work is
    shared between measures or methods, so a real run of several costs less than their sum.

    Parameters
    ----------
    root : path, array, list or mapping
        Your data, as `evaluate` takes its `gt`.
    measures : str, callable, list or mapping, optional
        As for `meta_study`.
    seed : int, default 0
        Seeds the sample.
    preds, images : optional
        The methods' predictions and the photos, if `root` is the GT alone.
    sample : int or None, default 12
        How many pairs of each data set to draw, or None for all.
    protocol, exclude, progress, cancel, **options
        As for `meta_study`.

    Returns
    -------
    Study
        Its "summary" has a row per dataset and measure: the median `milliseconds` over `n` pairs, their range from
        `low` to `high`, and the median `pixels`. "trials" has every pair's time.

    Examples
    --------
    >>> import explorer
    >>> study = explorer.time_measures(explorer.samples(), ["mae", "weighted_f"], sample=2, progress=False)
    >>> study.summary[["measure", "n"]].to_numpy().tolist()
    [['mae', 2], ['weighted_f', 2]]
    """
    protocol = study_protocol(protocol, measures, **options)
    datasets = open_inputs(root, preds, images=images, protocol=protocol, exclude=exclude)
    with open_workers("Timing", progress=progress, cancel=cancel) as workers:
        study = run_timing(datasets, protocol, workers, sample, seed)
    warn_of(study.notices)
    return study


def run_timing(
    datasets: Sequence[Dataset], protocol: Protocol, workers: Workers, sample: int | None = SAMPLE, seed: int = 0
) -> Study:
    """On the calling thread, as others would slow it."""
    require_pixels(protocol)
    sample, seed = checked_draws(sample, seed)
    readers, rows, examples = [DatasetReader(dataset, protocol) for dataset in datasets], [], []
    raised: list[tuple[str, Exception]] = []
    for reader in readers:
        size, slowest, entries = (
            len(reader.dataset.cases) * len(reader.dataset.methods),
            None,
            reader.protocol._entries(),
        )
        workers.expect(min(size, sample or size))
        for case, method in reader.pairs(sample, seed):
            times = [_milliseconds(reader, case, method, entry, raised, warm=slowest is not None) for entry in entries]
            about: dict[str, Any] = {"dataset": reader.dataset.name, "image": case.case.name, "method": method}
            about["pixels"] = math.prod(case.reference.shape)
            rows += [
                about | {"measure": each.name, "milliseconds": ms} for each, ms in zip(entries, times, strict=True)
            ]
            if slowest is None or np.nansum(times) > slowest[0]:
                slowest = float(np.nansum(times)), case, method
            workers.advance(1)
        if slowest is None:
            raise reader.nothing("pair that can be read")
        total, case, method = slowest
        plain = for_arrays(reader.protocol)
        pair, text = PairScorer(plain)(reader.pair(case, method)), f"The slowest pair: {_time(total)} for all measures."
        examples.append(Example("slowest", "", reader.dataset.name, case.case.name, text, (pair,), plain))
    trials = pd.DataFrame(rows)
    of_times = {"milliseconds": "median", "low": "min", "high": "max", "n": "count"}
    summary = trials.groupby(["dataset", "measure"], sort=False, as_index=False).agg(
        **{name: ("milliseconds", how) for name, how in of_times.items()}, pixels=("pixels", "median")
    )
    notices = [notice for reader in readers for notice in reader.notices()]
    notices += raised_notices(raised, trials.groupby("measure")["milliseconds"].count())
    protocol = readers[0].protocol
    signature = f"{protocol.signature} cost|sample:{sample or 'all'}|seed:{seed}"
    tables = signed({"summary": summary, "trials": trials}, signature, datasets)
    named = {each.name: each for each in entries}
    return Cost(
        tables, named, protocol, signature, tuple(notices), tuple(examples), any(each.failures for each in readers)
    )


def _milliseconds(
    reader: DatasetReader, case: CaseReader, method: str, entry: Measure, raised: list, *, warm: bool
) -> float:
    """Until it is `warm`, one slow run proves nothing, as it may have been compiling."""
    pair, options, least = reader.prepared(case, method).pair, reader.protocol.conventions, math.inf
    for run in range(_REPEATS):
        fresh = _unworked(pair)
        began = time.perf_counter()
        try:
            with np.errstate(all="ignore"):
                evidence = entry._evidence.gather(fresh, options)
                entry._reduce(entry._terms(evidence.ravel(), options), options)
        except Exception as error:
            raised.append((entry.name, error.with_traceback(None)))
            return math.nan
        least = min(least, time.perf_counter() - began)
        if least > _LONG_ENOUGH and (warm or run):
            break
    return 1000 * least


def _unworked(pair: Any) -> Any:
    """A copy without the scans that a pair and its GT keep for the next measure."""
    truth = getattr(pair, "truth", None)
    return replace(pair) if truth is None else replace(pair, truth=type(truth)(truth.mask, truth.ignored))


def _time(milliseconds: float) -> str:
    if math.isnan(milliseconds):
        return "–"
    return f"{float(f'{milliseconds:.2g}'):g} ms" if milliseconds < 995 else f"{milliseconds / 1000:.1f} s"


class Cost(Study):
    kind, title, question = "cost", "Cost", "What does it cost?"

    def _own_exhibits(self, dataset: str) -> list[Exhibit]:
        rows, on = self._rows("summary", dataset), self._on(dataset)
        labels = rows["measure"].map(lambda name: self.measures[name].label)
        caption = (
            f"The median and range over {plural(rows['n'].max(), 'pair')} of about {rows['pixels'].iloc[0]:,.0f} "
            "pixels, on the machine that ran the study. Each measure runs alone, and reading files is left out."
        )
        points = rows.assign(series=rows["measure"], x=labels, y=rows["milliseconds"])
        panels = [Panel("", "", "milliseconds a pair", points)]
        columns = {"milliseconds": "Median", "low": "Fastest", "high": "Slowest"}
        cells = rows.set_index(labels.rename("Measure"))[list(columns)].rename(columns=columns).map(_time)
        return [
            Plot("cost", f"Time for one pair{on}", caption, "dots", panels, self._headings, log=True, legend=False),
            Grid("times", f"Times{on}", "For one pair, with each measure run alone.", cells),
        ]

    def _sentences(self, measure: str) -> list[str]:
        found = []
        for dataset in self._datasets:
            rows = self._rows("summary", dataset).set_index("measure")
            own, others = rows.loc[measure], rows["milliseconds"].drop(measure).dropna()
            text = f"{self.measures[measure].label} takes {_time(own['milliseconds'])} a pair{self._on(dataset)}"
            if len(others):
                span = " to ".join(dict.fromkeys([_time(others.min()), _time(others.max())]))
                text += f"; {'the others take' if len(others) > 1 else 'the other takes'} {span}"
            found.append(f"{text}.")
        return found
