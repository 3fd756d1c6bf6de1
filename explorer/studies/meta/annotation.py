"""MM4: does a slight edit of the GT reorder the maps?"""

import numpy as np

from explorer.data.datasets.dataset import Case
from explorer.evaluation.running.workers import Workers
from explorer.metrics.maps.pair import Truth
from explorer.metrics.maps.switching.scoring import against
from explorer.studies.meta.scored import ScoredDataset, Scorer
from explorer.studies.meta.trials import Trials

EDITS = ("eroded GT", "dilated GT")


def edited(truth: Truth, radius: int) -> dict[str, Truth]:
    """The GT eroded and dilated by a disc. The image's border is no outline, so nothing erodes from it."""
    import cv2

    steps = np.arange(-radius, radius + 1) ** 2
    disc = (steps[:, None] + steps <= radius**2).astype(np.uint8)
    masks = (edit(truth.bytes, disc) > 0 for edit in (cv2.erode, cv2.dilate))
    return {name: Truth(mask, truth.ignored) for name, mask in zip(EDITS, masks, strict=True)}


def annotation_trials(scored: ScoredDataset, radius: int, workers: Workers) -> list[Trials]:
    on_edits = np.array(scored.each(_score, workers, scored.scorer, radius))
    return [
        Trials.ranking(measure, EDITS, scored.scores[..., index], on_edits[..., index], directed=True)
        for index, measure in enumerate(scored.scorer.entries)
    ]


def _score(case: Case, scorer: Scorer, radius: int) -> list[list[list[float]]]:
    truth = scorer.truth(case)
    pairs = scorer.pairs(case, truth).values()
    return [[scorer.scores(against(pair, edit)) for pair in pairs] for edit in edited(truth, radius).values()]
