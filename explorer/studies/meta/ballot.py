"""MM5's questions: the images on which two measures disagree, put to each voter blind."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from explorer.data.datasets.dataset import Case, Dataset
from explorer.errors import InputError
from explorer.evaluation.running.workers import Workers
from explorer.metrics.core.agreement import mid_ranks
from explorer.protocols.protocol import Protocol
from explorer.studies.meta.application import photo_of
from explorer.studies.meta.scored import ScoredDataset, Scorer, finished, score_dataset
from explorer.studies.meta.trials import merit

# Two maps differ visibly at a pixel where their values are this far apart.
_VISIBLE = 0.25


class VotePair(NamedTuple):
    """An image on which `measure_a` puts `method_a` first, and `measure_b` puts `method_b` first."""

    dataset: str
    image: str
    measure_a: str
    method_a: str
    measure_b: str
    method_b: str
    signature: str


class Question(NamedTuple):
    """A pair as one voter sees it. To stay blind, show `Poll.view` and none of these names."""

    pair: VotePair
    a_on_left: bool


class View(NamedTuple):
    left: np.ndarray
    right: np.ndarray
    gt: np.ndarray
    photo: np.ndarray | None


@dataclass(frozen=True, eq=False)
class Poll:
    """The chosen `pairs`, out of `disagreements` images of which `visible` had maps that differ visibly."""

    pairs: tuple[VotePair, ...]
    disagreements: int
    visible: int
    _scored: ScoredDataset

    def ballot(self, voter: str, seed: int = 0, *, answered: Iterable[VotePair] = ()) -> list[Question]:
        """The pairs in this voter's own order, each measure on the left in half of them, less those `answered`."""
        digest = hashlib.blake2b(f"{seed}|{voter_name(voter)}".encode(), digest_size=16).digest()
        random, done = np.random.default_rng(int.from_bytes(digest)), set(answered)
        sides = random.permutation((np.arange(len(self.pairs)) + random.integers(2)) % 2)
        order = random.permutation(len(self.pairs))
        return [Question(self.pairs[index], bool(sides[index])) for index in order if self.pairs[index] not in done]

    def view(self, question: Question) -> View:
        pair, scorer = question.pair, self._scored.scorer
        case = next(each for each in self._scored.cases if each.name == pair.image)
        truth = scorer.truth(case)
        a, b = (scorer.pair(case, method, truth) for method in (pair.method_a, pair.method_b))
        left, right = (a, b) if question.a_on_left else (b, a)
        return View(left.values(), right.values(), truth.mask, photo_of(a))


def voter_name(voter: str) -> str:
    """The name as it is stored: on one line, with single spaces."""
    name = " ".join("".join(each if each.isprintable() else " " for each in str(voter)).split())
    if not 0 < len(name) <= 100:
        raise InputError("A voter needs a name of 1 to 100 characters. Initials will do.")
    return name


def choose_pairs(
    dataset: Dataset,
    protocol: Protocol,
    measures: Sequence[Any] = ("s_measure", "weighted_f"),
    workers: Workers | None = None,
    *,
    count: int = 50,
    min_difference: float = 0.02,
    seed: int = 0,
) -> Poll:
    """Draw up to `count` images on which two measures each have one best map, and not the same.

    The two maps must differ by more than 0.25 on at least `min_difference` of the pixels.
    """
    protocol, workers = protocol.override(measures=measures), workers or Workers()
    if len(protocol.measures) != 2:
        raise InputError("MM5 sets one measure against another. Choose exactly 2 different measures.")
    if len(dataset.methods) < 2:
        raise InputError("MM5 compares two methods' maps, so it needs at least 2 methods. Add another's maps.")
    if count < 1 or seed < 0 or not 0 <= min_difference <= 1:
        raise InputError("Use a count from 1, a seed from 0 and a min_difference from 0 to 1.")
    scored = score_dataset(dataset, protocol, workers)[0]
    entries, methods = scored.scorer.entries, dataset.methods
    first, second = (mid_ranks(merit(scored.scores[..., at], entry)) == 1 for at, entry in enumerate(entries))
    rows = np.flatnonzero(first.any(axis=1) & second.any(axis=1) & (first != second).any(axis=1)).tolist()
    best = {row: (methods[first[row].argmax()], methods[second[row].argmax()]) for row in rows}
    tasks = ((row, (scored.cases[row], scored.scorer, *best[row])) for row in rows)
    visible = sorted(row for row, share in finished(workers, _difference, tasks) if share >= min_difference)
    name_a, name_b = protocol.measures
    # Sorted, so that votes on (a, b) and on (b, a) carry one signature.
    signature = protocol.override(measures=sorted(protocol.measures))._settings
    pairs = tuple(
        VotePair(dataset.name, scored.cases[row].name, name_a, best[row][0], name_b, best[row][1], signature)
        for row in sorted(np.random.default_rng(seed).permutation(visible)[:count].tolist())
    )
    return Poll(pairs, len(rows), len(visible), scored)


def _difference(case: Case, scorer: Scorer, *methods: str) -> float:
    truth = scorer.truth(case)
    a, b = (scorer.pair(case, method, truth).values() for method in methods)
    return float(np.mean(np.abs(a - b) > _VISIBLE))
