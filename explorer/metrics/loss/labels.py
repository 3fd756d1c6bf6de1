"""Loss maps of label maps and volumes. Each class has its own, and a mean over classes has the mean of theirs."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from explorer.metrics.labels import steps
from explorer.metrics.labels.confusion import Confusion
from explorer.metrics.labels.options import LabelConventions
from explorer.metrics.labels.pair import LabelPair
from explorer.metrics.loss.class_errors import ClassErrors, class_errors
from explorer.metrics.loss.estimate import Effort, shapley_values
from explorer.metrics.loss.maps import UndefinedLossError, points_lost
from explorer.metrics.maps.breakdown import ErrorKind
from explorer.metrics.measure import Measure

_OF_WHOLE_MATRIX = ("accuracy", "kappa", "ber", "mcc")


@dataclass(frozen=True)
class LabelLoss:
    """The loss map of one class's score, or of the score over all classes, kept as a list of wrong pixels.

    `shares` gives, by class, the points lost on each of its `ClassErrors`. They sum to `lost`.
    """

    measure: Measure
    score: float
    best: float
    estimated: bool
    shares: dict[str, np.ndarray] = field(repr=False)
    errors: "LabelErrors" = field(repr=False)

    @property
    def lost(self) -> float:
        return points_lost(self.measure, self.score, self.best)

    @property
    def values(self) -> np.ndarray:
        """The whole map."""
        return self.section()

    def section(self, axis: int | None = None, index: int = 0) -> np.ndarray:
        """One slice of the map, which spares a large volume its float64 copy."""
        shape = self.errors.pair.gt.shape
        kept = [each for each in range(len(shape)) if each != axis]
        values = np.zeros([shape[each] for each in kept])
        for name, shares in self.shares.items():
            points = self.errors.of(name).points
            inside = slice(None) if axis is None else points[:, axis] == index
            values[tuple(points[inside][:, kept].T)] += shares[inside]
        return values

    def sum_in(self, box: tuple[slice, ...]) -> float:
        """The points lost in a box."""
        starts, stops = [side.start for side in box], [side.stop for side in box]
        points = {name: self.errors.of(name).points for name in self.shares}
        inside = {name: ((starts <= own) & (own < stops)).all(axis=1) for name, own in points.items()}
        return float(sum(shares[inside[name]].sum() for name, shares in self.shares.items()))


def has_loss_map(measure: Measure) -> bool:
    """The spread of a score over images, such as `dice_sd`, lies on no pixel."""
    return measure.per_class or not measure.builtin


def is_estimated(measure: Measure, options: LabelConventions) -> bool:
    return _false_positive_and_negative_costs(measure, options) is None


def _false_positive_and_negative_costs(measure: Measure, options: LabelConventions) -> tuple[float, float] | None:
    """What a class's formula charges for each, up to a common factor. None if it does not split so."""
    return {
        **dict.fromkeys(("dice", "f1", "iou", "miou", "accuracy", "kappa"), (1, 1)),
        **dict.fromkeys(("precision", "specificity"), (1, 0)),
        **dict.fromkeys(("recall", "macc"), (0, 1)),
        "f_beta": (1, options.beta**2),
        "f2": (1, 4),
    }.get(measure.name)


class LabelErrors:
    """The errors of a pair, found class by class when first asked for, and what each measure loses on them."""

    def __init__(self, pair: LabelPair, options: LabelConventions) -> None:
        self.pair, self.options = pair, options
        self._perfect = replace(pair, pred=pair.gt)
        self._errors: dict[str, ClassErrors] = {}
        self._evidence: dict[tuple[bool, str], np.ndarray] = {}
        self._losses: dict[tuple[str, str | None], LabelLoss] = {}

    def of(self, name: str) -> ClassErrors:
        if name not in self._errors:
            self._errors[name] = class_errors(self.pair, name)
        return self._errors[name]

    def loss(self, measure: Measure, name: str | None = None) -> LabelLoss:
        """Of one class's score, or without a name of the whole score. `UndefinedLossError` says why there is none."""
        if not has_loss_map(measure):
            raise UndefinedLossError(f"{measure.label} describes a set of images, so one image has no loss map.")
        if name is not None and not measure.per_class:
            raise UndefinedLossError(f"{measure.label} has no score for a single class. Ask for the whole map.")
        if (key := (measure.name, name)) not in self._losses:
            self._losses[key] = self._whole_loss(measure) if name is None else self._class_loss(measure, name)
        return self._losses[key]

    def costs(self, measure: Measure, name: str) -> np.ndarray:
        """How the measure's formula weighs each of a class's wrong pixels. All count alike if it does not split."""
        false_positive, false_negative = _false_positive_and_negative_costs(measure, self.options) or (1, 1)
        return np.where(self.of(name).missed, float(false_negative), float(false_positive))

    def score(self, measure: Measure, name: str | None = None) -> float:
        """One class's score, or the whole score."""
        return self._score(measure, name, self.pair)

    def score_after(self, measure: Measure, name: str, fixed: np.ndarray) -> float:
        """A class's score once some of its errors are set to the ground truth."""
        errors, options = self.of(name), self.options
        if measure._evidence is steps.COUNTS:
            pair = self._recounted(errors.true[fixed], errors.predicted[fixed])
        else:
            pair = self._corrected(errors.points[fixed])
            options = replace(options, tolerance=(options.tolerance_of(self.pair.classes.index(name)),))
        pair.chosen = {name: self.pair.regions[name]}
        return float(_terms(measure, measure._evidence.gather(pair, options), options)[0])

    def _score(self, measure: Measure, name: str | None, pair: LabelPair) -> float:
        if (key := (pair is self.pair, measure._evidence.key)) not in self._evidence:
            self._evidence[key] = measure._evidence.gather(pair, self.options)
        terms = _terms(measure, self._evidence[key], self.options)
        if name is None:
            return float(measure._reduce(terms, self.options))
        return float(terms[pair.classes.index(name)]) if measure.per_class and name in pair.classes else math.nan

    def _score_and_best(self, measure: Measure, name: str | None) -> tuple[float, float]:
        """A class that the GT lacks has no score of its own, but an invented one still loses points: from the ideal."""
        score, best = self.score(measure, name), self._score(measure, name, self._perfect)
        best = self.ideal(measure) if math.isnan(best) else best
        if not math.isfinite(score - best):
            subject = "this case" if name is None else f"class {name}"
            raise UndefinedLossError(f"{measure.label} is undefined for {subject}, so it has no loss map here.")
        return score, best

    def ideal(self, measure: Measure) -> float:
        """The end of the measure's range. A user's own has none, so the GT's score over all classes stands for it."""
        return measure.range[measure.higher_is_better] if measure.builtin else self._score(measure, None, self._perfect)

    def _class_loss(self, measure: Measure, name: str) -> LabelLoss:
        errors, (score, best) = self.of(name), self._score_and_best(measure, name)
        if not (estimated := is_estimated(measure, self.options)):
            shares = _summing_to(points_lost(measure, score, best), self.costs(measure, name))
        else:
            effort = Effort.of(measure, self.pair.gt.size)
            groups = np.where(errors.regions <= effort.components, len(ErrorKind) + errors.regions, errors.kinds)
            shares = _estimated(measure, best, groups, lambda fixed: self.score_after(measure, name, fixed), effort)
        return LabelLoss(measure, score, best, estimated, {name: shares}, self)

    def _whole_loss(self, measure: Measure) -> LabelLoss:
        score, best = self._score_and_best(measure, None)
        scored = [name for name in self.pair.classes if not math.isnan(self.score(measure, name))]
        if scored and measure.name not in _OF_WHOLE_MATRIX:
            shares = {name: self.loss(measure, name).shares[name] / len(scored) for name in scored}
        else:
            shares = self._matrix_shares(measure, score, best)
        return LabelLoss(measure, score, best, is_estimated(measure, self.options), shares, self)

    def _matrix_shares(self, measure: Measure, score: float, best: float) -> dict[str, np.ndarray]:
        """For a score that is no mean over classes. A pixel counts once: for its true class, or else the predicted."""
        errors = [self.of(name) for name in self.pair.classes]
        if not errors:
            return {}
        scored_labels = [label for labels in self.pair.regions.values() for label in labels]
        counted = np.concatenate([each.missed | ~np.isin(each.true, scored_labels) for each in errors])
        points = np.concatenate([each.points for each in errors])[counted]
        true = np.concatenate([each.true for each in errors])[counted]
        predicted = np.concatenate([each.predicted for each in errors])[counted]

        def score_after(fixed: np.ndarray) -> float:
            if measure._evidence is steps.COUNTS:
                return self._whole_score(measure, self._recounted(true[fixed], predicted[fixed]))
            return self._whole_score(measure, self._corrected(points[fixed]))

        shares = np.zeros(len(counted))
        if is_estimated(measure, self.options):
            _, cells, sizes = np.unique(np.stack([true, predicted]), axis=1, return_inverse=True, return_counts=True)
            rank = np.argsort(np.argsort(-sizes, kind="stable"))[cells.ravel()]
            effort = Effort.of(measure, self.pair.gt.size)
            shares[counted] = _estimated(measure, best, np.minimum(rank, effort.components), score_after, effort)
        else:
            shares[counted] = _summing_to(points_lost(measure, score, best), np.ones(len(true)))
        ends = np.cumsum([len(each.points) for each in errors])[:-1]
        return dict(zip(self.pair.classes, np.split(shares, ends), strict=True))

    def _corrected(self, points: np.ndarray) -> LabelPair:
        pred, where = self.pair.pred.astype(np.result_type(self.pair.pred, self.pair.gt)), tuple(points.T)
        pred[where] = self.pair.gt[where]
        return replace(self.pair, pred=pred, chosen=self.pair.regions)

    def _whole_score(self, measure: Measure, pair: LabelPair) -> float:
        terms = _terms(measure, measure._evidence.gather(pair, self.options), self.options)
        return float(measure._reduce(terms, self.options))

    def _recounted(self, true: np.ndarray, predicted: np.ndarray) -> LabelPair:
        """The pair with some wrong pixels moved to the diagonal of its matrix. Only its counts may be read."""
        labels = self.pair.confusion.labels
        rows, columns = np.searchsorted(labels, true), np.searchsorted(labels, predicted)
        moved = np.bincount(rows * len(labels) + columns, minlength=len(labels) ** 2).reshape(len(labels), -1)
        pair = replace(self.pair, chosen=self.pair.regions)
        pair.confusion = Confusion(labels, self.pair.confusion.matrix - moved + np.diag(moved.sum(axis=1)))
        return pair


def _terms(measure: Measure, evidence: np.ndarray, options: LabelConventions) -> np.ndarray:
    """Each class's score, and one more term. The evidence's last row stands for classes that the pair lacks."""
    return measure._terms(evidence[:-1].ravel(), options)


def _summing_to(lost: float, weights: np.ndarray) -> np.ndarray:
    """Where the formula charges for no wrong pixel, as for an empty mask's precision, all count alike."""
    weights = weights if weights.any() else np.ones(len(weights))
    return lost * weights / max(weights.sum(), np.finfo(float).tiny)


def _estimated(
    measure: Measure, best: float, groups: np.ndarray, score_after: Callable[[np.ndarray], float], effort: Effort
) -> np.ndarray:
    """Each group of pixels gets its Shapley value, which they share equally."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)

    def lost_after(fixed: Iterable[int]) -> float:
        score = score_after(np.isin(groups, list(fixed)))
        if math.isnan(score):
            raise UndefinedLossError(f"{measure.label} is undefined once partly fixed, so it has no loss map here.")
        return points_lost(measure, score, best)

    return (shapley_values(len(sizes), lost_after, effort.orders) / sizes)[groups]
