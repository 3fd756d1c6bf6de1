"""MM3: does a good map score better against another image's GT?"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np

from explorer.data.datasets.dataset import Case
from explorer.evaluation.running.workers import Workers
from explorer.metrics.core.agreement import same_score
from explorer.metrics.maps.switching.run_lengths import RunLengthMask
from explorer.metrics.maps.switching.scoring import Switch, score_switched
from explorer.studies.meta.labels import LabelScorer, PackedLabels
from explorer.studies.meta.scored import ScoredDataset, Scorer, finished
from explorer.studies.meta.settings import StudySettings
from explorer.studies.meta.trials import Trials, merit

# A task's images share each wrong GT's distance transform. These bound its memory, and the wait after Cancel.
_MOST_MAPS, _MOST_PIXELS = 48, 8_000_000


def wrong_gts(images: int, count: int, seed: int) -> np.ndarray:
    """For each image, the indices of up to `count` others, drawn without replacement."""
    random, count = np.random.default_rng(seed), min(count, images - 1)
    drawn = np.array([random.choice(images - 1, count, replace=False) for _ in range(images)], np.int32)
    return drawn + (drawn >= np.arange(images)[:, None])


def good_maps(scored: ScoredDataset, fraction: float, score: float | None) -> np.ndarray:
    """Which scores are good: those that reach `score`, or else each measure's top fraction with its ties."""
    good = np.zeros(scored.scores.shape, bool)
    for index, measure in enumerate(scored.scorer.entries):
        merits = merit(scored.scores[..., index], measure)
        ordered = np.sort(merits[~np.isnan(merits)])
        if ordered.size:
            top = ordered[-max(1, round(fraction * ordered.size))]
            cut = top if score is None else merit(np.array(score), measure)
            good[..., index] = (merits > cut) | same_score(merits, cut)
    return good


def switch_trials(scored: ScoredDataset, settings: StudySettings, good: np.ndarray, workers: Workers) -> list[Trials]:
    masks, entries = scored.masks(workers), scored.scorer.entries
    drawn = wrong_gts(len(masks), settings.wrong_gts, settings.seed)
    count = drawn.shape[1]
    on_wrong_gts = [np.empty((total, count)) for total in good.sum(axis=(0, 1))]
    slots = good.reshape(-1, len(entries)).cumsum(axis=0).reshape(good.shape) - 1
    of_labels = isinstance(scored.scorer, LabelScorer)

    def tasks() -> Iterator[tuple[list[int], tuple]]:
        for batch in _batches(masks, good, together=not of_labels and all(entry.builtin for entry in entries)):
            needed = {key: masks[key] for key in np.unique(drawn[batch]).tolist()}
            cases = [(scored.cases[row], masks[row]) for row in batch]
            yield batch, (cases, scored.scorer, good[batch], drawn[batch], needed)

    workers.advance(int((~good.any(axis=(1, 2))).sum()) * good.shape[1])
    for batch, found in finished(workers, _score_labels if of_labels else _score, tasks()):
        for (row, method, index), scores in found.items():
            on_wrong_gts[index][slots[batch[row], method, index]] = scores
        workers.advance(len(batch) * good.shape[1])
    names, trials = [case.name for case in scored.cases], []
    for index, measure in enumerate(entries):
        rows, methods = (each.astype(np.int32) for each in np.nonzero(good[..., index]))
        own = scored.scores[rows, methods, index].repeat(count)
        wrong, rival = drawn[rows].ravel(), on_wrong_gts[index].ravel()
        trials.append(Trials.comparison(measure, names, rows.repeat(count), wrong, own, rival, methods.repeat(count)))
    return trials


def _batches(masks: Sequence[RunLengthMask], good: np.ndarray, *, together: bool) -> Iterator[list[int]]:
    """Images of one shape that have a good map. Under a user's measure, and for label maps, each goes singly."""
    rows = sorted(np.flatnonzero(good.any(axis=(1, 2))).tolist(), key=lambda row: masks[row].shape)
    for shape, alike in groupby(rows, lambda row: masks[row].shape):
        most = min(_MOST_MAPS, _MOST_PIXELS / math.prod(shape)) if together else 1
        batch, maps = [], 0
        for row in alike:
            batch.append(row)
            if (maps := maps + int(good[row].any(axis=1).sum())) >= most:
                yield batch
                batch, maps = [], 0
        if batch:
            yield batch


def _score(
    cases: Sequence[tuple[Case, RunLengthMask]],
    scorer: Scorer,
    good: np.ndarray,
    drawn: np.ndarray,
    masks: Mapping[int, RunLengthMask],
) -> dict[tuple[int, int, int], np.ndarray]:
    """The wrong GTs' scores by (case, method, measure)."""
    switches = {}
    for row, (case, own) in enumerate(cases):
        truth = own.truth()
        for column, method in enumerate(scorer.holds_masks):
            if measures := [scorer.entries[index] for index in np.flatnonzero(good[row, column])]:
                switches[row, column] = Switch(scorer.pair(case, method, truth), drawn[row], measures)
    switched = score_switched(list(switches.values()), masks, scorer.protocol.conventions)
    return {
        (*place, index): scores[entry.name]
        for place, scores in zip(switches, switched, strict=True)
        for index, entry in enumerate(scorer.entries)
        if entry.name in scores
    }


def _score_labels(
    cases: Sequence[tuple[Case, PackedLabels]],
    scorer: LabelScorer,
    good: np.ndarray,
    drawn: np.ndarray,
    others: Mapping[int, PackedLabels],
) -> dict[tuple[int, int, int], np.ndarray]:
    found: dict[tuple[int, int, int], np.ndarray] = {}
    for row, (case, _) in enumerate(cases):
        truth = scorer.truth(case)
        for column, method in enumerate(scorer.holds_masks):
            if chosen := np.flatnonzero(good[row, column]).tolist():
                pair, entries = scorer.pair(case, method, truth), [scorer.entries[index] for index in chosen]
                wrong = (scorer.switched(truth, others[key]) for key in drawn[row].tolist())
                scores = np.array([scorer.scores(scorer.against(pair, each), entries) for each in wrong])
                found |= {(row, column, index): each for index, each in zip(chosen, scores.T, strict=True)}
    return found
