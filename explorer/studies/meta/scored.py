"""What every test starts from: the images that all methods were scored on, and a way to load them again."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.masks.photo import lazy_photo
from explorer.data.masks.prediction import read_prediction
from explorer.data.notes import Notice, listed, plural
from explorer.errors import InputError
from explorer.evaluation.pairs import CaseReader, mask_check, with_contexts
from explorer.evaluation.results.statistics import on_common_images
from explorer.evaluation.running.runner import run_datasets
from explorer.evaluation.running.workers import Workers
from explorer.metrics.catalogue import FAMILIES
from explorer.metrics.maps.pair import MapPair, Truth
from explorer.metrics.maps.switching.run_lengths import RunLengthMask
from explorer.metrics.measure import Measure, score_pair
from explorer.protocols.protocol import Protocol


@dataclass(frozen=True)
class Scorer:
    """Loads and scores a case on a worker. It holds the entries, as a user's measure may be registered anew."""

    protocol: Protocol
    entries: tuple[Measure, ...]
    holds_masks: Mapping[str, bool]

    def truth(self, case: Case) -> Truth:
        return CaseReader(case, self.protocol).reference.truth

    def runs(self, case: Case) -> RunLengthMask:
        return RunLengthMask.of(self.truth(case))

    def pair(self, case: Case, method: str, truth: Truth) -> MapPair:
        """As the protocol prepares it, less the search for traps, which the first scoring has reported."""
        protocol, shape = self.protocol, truth.mask.shape
        source = with_contexts(case, protocol).preds[method]
        levels, _ = read_prediction(source, shape, protocol.reading, lambda: self.holds_masks[method])
        return MapPair.from_levels(
            levels, truth, stretch=protocol.stretch, photo=lazy_photo(case.image, shape, protocol.reading)
        )

    def pairs(self, case: Case, truth: Truth) -> dict[str, MapPair]:
        return {method: self.pair(case, method, truth) for method in self.holds_masks}

    def scores(self, pair: MapPair) -> list[float]:
        return list(score_pair(pair, list(self.entries), self.protocol.conventions).values())


@dataclass(eq=False)
class ScoredDataset:
    """One data set, cut to its readable cases. `scores` has the axes (image, method, measure)."""

    dataset: Dataset
    cases: list[Case]
    scorer: Scorer
    scores: np.ndarray
    has_unreadable: bool
    _masks: list[RunLengthMask] | None = None

    def masks(self, workers: Workers) -> list[RunLengthMask]:
        """Every case's GT, read once."""
        if self._masks is None:
            self._masks = self.each(self.scorer.runs, workers, counted=False)
        return self._masks

    def each(self, function: Callable[..., Any], workers: Workers, *arguments: Any, counted: bool = True) -> list[Any]:
        """`function(case, *arguments)` for each case, in their order. Progress is counted in maps."""
        results: list[Any] = [None] * len(self.cases)
        tasks = ((index, (case, *arguments)) for index, case in enumerate(self.cases))
        for index, result in finished(workers, function, tasks):
            results[index] = result
            workers.advance(len(self.dataset.methods) if counted else 0)
        return results


def finished(workers: Workers, function: Callable[..., Any], tasks: Iterable[tuple[Any, tuple]]) -> Iterator[Any]:
    with closing(workers.map(function, tasks)) as results:  # type: ignore[type-var]
        yield from results


def require_maps(protocol: Protocol) -> None:
    if not protocol._family.scores_grey_maps:
        raise InputError(
            f"The protocol {protocol.name} scores {FAMILIES[protocol.family]}, but meta-measures need grey maps or "
            "binary masks. Choose a protocol such as saliency or polyp."
        )


def score_dataset(dataset: Dataset, protocol: Protocol, workers: Workers) -> tuple[ScoredDataset, list[Notice]]:
    runs, notices = run_datasets([dataset], protocol, workers)
    failures: Sequence[str] = list(dict.fromkeys(message for run in runs for message in run.failures.values()))
    unreadable = {image for run in runs for image in run.failures}
    runs = on_common_images(runs)
    if not len(runs[0]):
        raise InputError(f"{dataset.name}: no image could be read for every method. {failures[0]}")
    by_name = {case.name: case for case in dataset.cases}
    cases = [by_name[image] for image in runs[0].images]
    if failures:
        lost = plural(len(unreadable), "image")
        notices.append(Notice(f"{lost} left out for every method: {listed(failures, 3)}", warning=True))
    holds_masks = {each: mask_check(dataset, each, protocol)() for each in dataset.methods}
    scores = np.array([[run.per_image[name] for name in protocol.measures] for run in runs], np.float64)
    scorer = Scorer(protocol, runs[0].entries, holds_masks)
    return ScoredDataset(dataset, cases, scorer, scores.transpose(2, 0, 1), bool(failures)), notices
