"""A user's meta-measure: from a real prediction it makes two, and says which any good measure should prefer."""

import zlib
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from explorer.data.datasets.dataset import Case
from explorer.errors import InputError
from explorer.evaluation.running.workers import Workers
from explorer.studies.meta.scored import ScoredDataset
from explorer.studies.meta.settings import StudySettings
from explorer.studies.meta.trials import Trials

BETTER, WORSE = "the better", "the worse"


@dataclass(frozen=True)
class NotSaved:
    """Stands for a user's function in a reopened study."""

    __name__: str

    def __call__(self, *_: object) -> NoReturn:
        raise InputError(f"A saved study does not hold your function {self.__name__}. Run the study again to use it.")


def own_trials(test: str, scored: ScoredDataset, settings: StudySettings, workers: Workers) -> list[Trials]:
    scores = np.array(scored.each(_scores, workers, scored.scorer, test, settings))
    image, method = np.indices(scores.shape[:2]).reshape(2, -1)
    better, worse = scores.reshape(len(image), 2, -1).transpose(1, 2, 0)
    return [
        Trials.comparison(measure, [WORSE], image, np.zeros_like(image), better[index], worse[index], method)
        for index, measure in enumerate(scored.scorer.entries)
    ]


def _scores(case: Case, scorer: Any, test: str, settings: StudySettings) -> list[list[list[float]]]:
    """As (method, better or worse, measure)."""
    truth, skipped = scorer.truth(case), [[np.nan] * len(scorer.entries)] * 2
    made = (made_pairs(case, method, truth, scorer, test, settings) for method in scorer.holds_masks)
    return [[scorer.scores(pair) for pair in pairs.values()] or skipped for pairs in made]


def made_pairs(case: Case, method: str, truth: Any, scorer: Any, test: str, settings: StudySettings) -> dict[str, Any]:
    """The two pairs of one trial, by name; none if the function skips it."""
    pair, function = scorer.pair(case, method, truth), dict(settings.own_tests)[test]
    random = np.random.default_rng([settings.seed, zlib.crc32(f"{case.name}/{method}".encode(errors="replace"))])
    try:
        made = function(scorer.predicted(pair).copy(), scorer.true(truth).copy(), random)
        if made is None:
            return {}
        shape = scorer.true(truth).shape
        if not (isinstance(made, tuple | list) and [np.shape(each) for each in made] == [shape] * 2):
            raise InputError(f"{test} must return (better, worse), two predictions of the GT's shape {shape}, or None.")
        return {name: scorer.with_pred(pair, each) for name, each in zip((BETTER, WORSE), made, strict=True)}
    except Exception as error:
        error.add_note(f"This came from your meta-measure {test}, on {method}'s prediction of {case.name}.")
        raise
