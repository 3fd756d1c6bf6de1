"""MM2 and the noise test: does a map that ignores the image beat the models?"""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from explorer.data.datasets.dataset import Case
from explorer.data.formats.decode import decode
from explorer.data.masks.photo import lazy_photo
from explorer.data.masks.prediction import read_prediction
from explorer.data.masks.resize import resize_levels, resize_nearest
from explorer.data.reading import Reading
from explorer.errors import InputError
from explorer.evaluation.running.workers import Workers
from explorer.metrics.maps.pair import MapPair
from explorer.studies.meta.labels import LabelScorer, LabelTruth, atlas, centred_shape, class_counts, shuffled
from explorer.studies.meta.scored import ScoredDataset, Scorer
from explorer.studies.meta.settings import StudySettings
from explorer.studies.meta.trials import Trials
from explorer.synthetic.generic import disc, gaussian, noise

_NAMES = {"gaussian": "Gaussian", "disc": "disc", "mean-gt": "mean GT", "own": "your map", "noise": "noise"}
_LABEL_NAMES = {"gaussian": "centred ellipse", "disc": "centred ball", "mean-gt": "atlas", "noise": "shuffled GT"}


@dataclass(frozen=True, eq=False)
class Generic:
    """A recipe for each image's generic map. `pixels` is the user's map, or the sum of `count` GTs.

    For label maps it holds such a sum for each of `labels`.
    """

    kind: str
    size: float = 0.25
    seed: int = 0
    pixels: np.ndarray | None = None
    count: int = 0
    labels: tuple[int, ...] = ()

    @property
    def name(self) -> str:
        return _NAMES[self.kind]

    def name_for(self, scorer: Scorer | LabelScorer) -> str:
        return _LABEL_NAMES[self.kind] if isinstance(scorer, LabelScorer) else self.name

    def pair(self, case: Case, truth: Any, scorer: Scorer | LabelScorer) -> Any:
        if isinstance(scorer, LabelScorer):
            template = scorer.pair(case, next(iter(scorer.holds_masks)), truth)
            return replace(template, pred=truth.swapped(self._labels(case, truth)).values)
        photo = lazy_photo(case.image, truth.mask.shape, scorer.protocol.reading)
        return MapPair.from_levels(self._levels(case, truth.mask), truth, stretch=scorer.protocol.stretch, photo=photo)

    def _seed(self, case: Case) -> int:
        return (int(self.seed) << 32) + zlib.crc32(case.name.encode(errors="replace"))

    def _labels(self, case: Case, truth: LabelTruth) -> np.ndarray:
        if self.kind == "noise":
            return shuffled(truth, self._seed(case))
        if self.pixels is None:
            return centred_shape(truth.values, self.size, is_ball=self.kind == "disc")
        return atlas(truth.values, self.labels, self.pixels, self.count)

    def _levels(self, case: Case, mask: np.ndarray) -> np.ndarray:
        if self.kind == "noise":
            return (noise(mask.shape, seed=self._seed(case)) >= 0.5) * np.uint8(255)
        if self.pixels is None:
            return disc(mask.shape, radius=self.size) if self.kind == "disc" else gaussian(mask.shape, width=self.size)
        levels = self.pixels
        if self.kind == "mean-gt":
            levels = (levels - resize_nearest(mask, levels.shape)) / (self.count - 1)
        return levels if levels.shape == mask.shape else resize_levels(levels, mask.shape, "bilinear")


def own_map(settings: StudySettings) -> np.ndarray | None:
    """The user's generic map. Options such as `logits` describe the models' files, so they do not apply."""
    if settings.generic_kind != "own" or "mm2" not in settings.tests:
        return None
    shape = decode(settings.generic, "generic map", Reading().max_megapixels).pixels.shape[:2]
    try:
        return read_prediction(settings.generic, shape, Reading())[0].copy()
    except InputError as error:
        cause = str(error).removeprefix("The prediction: ").partition(". ")[0]
        raise InputError(f"The generic map: {cause}. Give one grey plane: 8-bit, or floats in [0, 1].") from error


def generic_of(scored: ScoredDataset, settings: StudySettings, workers: Workers) -> Generic:
    if settings.generic_kind != "mean-gt":
        return Generic(settings.generic_kind, settings.size, pixels=own_map(settings))
    masks = scored.masks(workers)
    if isinstance(scored.scorer, LabelScorer):
        labels, counts = class_counts(masks)
        return Generic("mean-gt", pixels=counts, count=len(masks), labels=labels)
    shape = Counter(mask.shape for mask in masks).most_common(1)[0][0]
    total = np.zeros(shape, np.int32)
    for mask in masks:
        total += mask.resized(shape).mask()
    return Generic("mean-gt", pixels=total, count=len(masks))


def generic_trials(scored: ScoredDataset, generics: Sequence[Generic], workers: Workers) -> list[list[Trials]]:
    """For each generic map, each measure's trials."""
    scores = np.array(scored.each(_score, workers, scored.scorer, generics))
    with np.errstate(invalid="ignore"):
        means = scored.scores.mean(axis=1)
    images, against = np.arange(len(means)), np.zeros(len(means), int)
    return [
        [
            Trials.comparison(
                measure, [generic.name_for(scored.scorer)], images, against, means[:, index], scores[:, which, index]
            )
            for index, measure in enumerate(scored.scorer.entries)
        ]
        for which, generic in enumerate(generics)
    ]


def _score(case: Case, scorer: Scorer | LabelScorer, generics: Sequence[Generic]) -> list[list[float]]:
    truth = scorer.truth(case)
    found = []
    for generic in generics:
        pair = generic.pair(case, truth, scorer)
        # Shuffling a GT of one label gives the GT, which rightly beats the models.
        is_the_truth = (
            generic.kind == "noise" and isinstance(scorer, LabelScorer) and np.array_equal(pair.pred, pair.gt)
        )
        found.append([np.nan] * len(scorer.entries) if is_the_truth else scorer.scores(pair))
    return found
