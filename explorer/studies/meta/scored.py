"""What every test starts from: the images that all methods were scored on, and a way to load them again."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.masks.photo import lazy_photo
from explorer.data.masks.prediction import read_prediction
from explorer.data.notes import Notice, listed, plural
from explorer.errors import InputError
from explorer.evaluation.pairs import CaseReader, mask_check, with_contexts
from explorer.evaluation.results.run import Run
from explorer.evaluation.results.statistics import on_common_images
from explorer.evaluation.running.runner import run_datasets
from explorer.evaluation.running.workers import Workers
from explorer.metrics.catalogue import FAMILIES
from explorer.metrics.core.arrays import as_levels
from explorer.metrics.maps.pair import MapPair, Truth
from explorer.metrics.maps.switching.run_lengths import RunLengthMask
from explorer.metrics.maps.switching.scoring import against
from explorer.metrics.measure import Measure, score_pair
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol
from explorer.studies.meta.labels import LabelScorer
from explorer.studies.meta.paper import PAPER_MEASURES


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

    def scores_of(self, run: Run) -> np.ndarray:
        """As (measure, image)."""
        return np.array([run.per_image[entry.name] for entry in self.entries], np.float64)

    def with_pred(self, pair: MapPair, pred: ArrayLike) -> MapPair:
        """Taken at face value, and never stretched."""
        return MapPair.from_levels(as_levels(pred), pair.truth, photo=pair.photo)

    def against(self, pair: MapPair, truth: Truth) -> MapPair:
        return against(pair, truth)

    def switched(self, truth: Truth, wrong: RunLengthMask) -> Truth:
        return Truth(wrong.resized(truth.mask.shape).mask(), truth.ignored)

    def edited(self, truth: Truth, radius: int) -> list[Truth]:
        return eroded_and_dilated(truth, radius)

    def predicted(self, pair: MapPair) -> np.ndarray:
        return pair.values()

    def true(self, truth: Truth) -> np.ndarray:
        return truth.mask


def eroded_and_dilated(truth: Truth, radius: int) -> list[Truth]:
    """By a disc. The image's border is no outline, so nothing erodes from it."""
    import cv2

    steps = np.arange(-radius, radius + 1) ** 2
    disc = (steps[:, None] + steps <= radius**2).astype(np.uint8)
    return [Truth(edit(truth.bytes, disc) > 0, truth.ignored) for edit in (cv2.erode, cv2.dilate)]


def scorer_for(protocol: Protocol, entries: tuple[Measure, ...], holds_masks: Mapping[str, bool]) -> Any:
    """A `Scorer` or a `LabelScorer`, which take the same steps on their own kinds of pair. The protocol is settled."""
    return (LabelScorer if protocol._family.scores_label_maps else Scorer)(protocol, entries, holds_masks)


@dataclass(eq=False)
class ScoredDataset:
    """One data set, cut to its readable cases. `scores` has the axes (image, method, measure)."""

    dataset: Dataset
    cases: list[Case]
    scorer: Any
    scores: np.ndarray
    has_unreadable: bool
    _masks: list[Any] | None = None

    def masks(self, workers: Workers) -> list[Any]:
        """Every case's GT, read once, as a `RunLengthMask` or as `PackedLabels`."""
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


def can_be_studied(protocol: Protocol) -> bool:
    return protocol._family.scores_grey_maps or protocol._family.scores_label_maps


def require_pixels(protocol: Protocol) -> None:
    if not can_be_studied(protocol):
        raise InputError(
            f"The protocol {protocol.name} scores {FAMILIES[protocol.family]}, but meta-measures need grey maps, "
            "masks, label maps or volumes. Choose a protocol such as saliency, semantic or medical."
        )


def study_protocol(protocol: str | Protocol, measures: Any = None, **options: Any) -> Protocol:
    """Every study's protocol. With the default one and no measures, those are the S-measure paper's four."""
    require_pixels(get_protocol(protocol))
    usual = PAPER_MEASURES if protocol == "saliency" else None
    return get_protocol(protocol, measures=usual if measures is None else measures, **options)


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
    if protocol._family.scores_label_maps and not all(run.classes for run in runs):
        raise InputError(
            f"{dataset.name}: its files hold only background, so nothing can be tested. Check the GT's path."
        )
    holds_masks = {each: mask_check(dataset, each, protocol)() for each in dataset.methods}
    scorer = scorer_for(runs[0].protocol, runs[0].entries, holds_masks)
    scores = np.array([scorer.scores_of(run) for run in runs])
    return ScoredDataset(dataset, cases, scorer, scores.transpose(2, 0, 1), bool(failures)), notices
