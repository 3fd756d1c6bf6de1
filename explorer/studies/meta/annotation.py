"""MM4: does a slight edit of the GT reorder the maps?"""

import numpy as np

from explorer.data.datasets.dataset import Case
from explorer.evaluation.running.workers import Workers
from explorer.metrics.maps.pair import Truth
from explorer.studies.meta.scored import ScoredDataset, Scorer, eroded_and_dilated
from explorer.studies.meta.trials import Trials

EDITS = ("eroded GT", "dilated GT")


def edited(truth: Truth, radius: int) -> dict[str, Truth]:
    return dict(zip(EDITS, eroded_and_dilated(truth, radius), strict=True))


def annotation_trials(scored: ScoredDataset, radius: int, workers: Workers) -> list[Trials]:
    on_edits = np.array(scored.each(_score, workers, scored.scorer, radius))
    return [
        Trials.ranking(measure, EDITS, scored.scores[..., index], on_edits[..., index], directed=True)
        for index, measure in enumerate(scored.scorer.entries)
    ]


def _score(case: Case, scorer: Scorer, radius: int) -> list[list[list[float]]]:
    truth = scorer.truth(case)
    pairs = scorer.pairs(case, truth).values()
    return [[scorer.scores(scorer.against(pair, edit)) for pair in pairs] for edit in scorer.edited(truth, radius)]
