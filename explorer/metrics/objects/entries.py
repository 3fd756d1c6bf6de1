"""Catalogue entries that count or rank matched objects, for instance masks and boxes alike.

Either family's pair has `classes`, `counts` (TP, FP and FN for each class) and `ranked` (see `_ranked`).
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from explorer.metrics.counts import Counts
from explorer.metrics.labels.confusion import recall_from
from explorer.metrics.measure import Evidence, Measure, Step, class_mean, class_terms
from explorer.metrics.objects.options import NAMED_OVERLAPS, ObjectOptions
from explorer.metrics.objects.steps import weigh_ap, weigh_froc

_NO_NEGATIVES = "objects that are rightly absent cannot be counted, so there are no true negatives"
REFUSED = dict.fromkeys(("accuracy", "specificity"), _NO_NEGATIVES) | {
    "auc": f"{_NO_NEGATIVES} and no false-positive rate; froc takes its place",
    "pixel_ap": "it ranks pixels, and box_ap ranks objects",
    "precision": "it counts pixels, and object_precision counts objects",
    "recall": "it counts pixels, and object_recall counts objects",
}
RELOADED = "Maier-Hein et al., Metrics Reloaded, arXiv 2206.01653"
_HARD = "A match just over the threshold counts as much as a perfect one."


def class_rows(rows: np.ndarray) -> np.ndarray:
    """Sums for each class as "classes" evidence: an absent class adds nothing."""
    return np.concatenate([rows, np.zeros((1, rows.shape[1]))])


def each_class(width: int, formula: Callable[[np.ndarray, Any], np.ndarray]) -> Step:
    """The terms of a formula that takes one class's row of evidence on its last axis."""
    return partial(_each_class, width, formula)


def _each_class(width: int, formula: Step, sums: np.ndarray, options: Any) -> np.ndarray:
    return class_terms(formula(sums.reshape(*sums.shape[:-1], sums.shape[-1] // width, width), options))


def _counts(pair: Any, _: ObjectOptions) -> np.ndarray:
    return class_rows(pair.counts)


def _ranked(pair: Any, _: ObjectOptions) -> np.ndarray:
    return pair.ranked


def _as_counts(rows: np.ndarray) -> Counts:
    tp, fp, fn = np.moveaxis(rows, -1, 0)
    return Counts(tp, fp, fn, tn=np.zeros_like(tp))


def f_of_counts(rows: np.ndarray, options: ObjectOptions) -> np.ndarray:
    return _as_counts(rows).f_beta(beta_squared=options.beta**2, empty="skip")


def _precision(rows: np.ndarray, _: ObjectOptions) -> np.ndarray:
    return _as_counts(rows).precision(empty="skip")


def _recall(rows: np.ndarray, _: ObjectOptions) -> np.ndarray:
    return recall_from(_as_counts(rows))


COUNTS = Evidence("objects", _counts, additive=True, layout="classes")
RANKED = Evidence("ranked", _ranked, layout="ragged", class_columns=1)


def ranked_measures(kind: str) -> Iterator[Measure]:
    average_precision = partial(
        Measure,
        kind=kind,
        per_class=True,
        empty_case="0 without detections. A class without true objects is left out.",
        source="Everingham et al., IJCV 2010; Lin et al., arXiv 1405.0312",
        _evidence=RANKED,
        _reduce=class_mean,
    )
    ranks_only = "False detections that score below every true one cost nothing."
    yield average_precision(
        name="box_ap",
        label="AP",
        meaning="Precision of the ranked detections, averaged over recalls, overlaps and classes.",
        formula="mean over classes and overlaps of ∫ max{precision at recall ≥ r} dr",
        pitfalls=(ranks_only, "COCO and Kvasir-SEG average over different overlaps, so their APs do not compare."),
        _weigh=weigh_ap,
        _reads=("ap", "ap_over"),
    )
    for name, level in NAMED_OVERLAPS.items():
        yield average_precision(
            name=name,
            label=f"AP{name[-2:]}",
            meaning=f"Average precision when a match needs an overlap of {level}.",
            formula=f"mean over classes of ∫ max{{precision at recall ≥ r}} dr, at overlap {level}",
            pitfalls=(ranks_only, _HARD),
            _weigh=partial(weigh_ap, level=level),
            _reads=("ap",),
        )
    yield Measure(
        name="froc",
        label="FROC",
        kind=kind,
        meaning="Share of the objects found when few false detections an image are allowed.",
        formula="mean recall at 1/8, 1/4, 1/2, 1, 2, 4 and 8 false detections per image, classes pooled",
        empty_case="Images without objects count. Undefined if no image has any.",
        source="Setio et al., LUNA16, arXiv 1612.08012",
        pitfalls=("Its fixed rates are harsh on crowded images.", "Other tools use other rates, or an area."),
        _evidence=RANKED,
        _weigh=weigh_froc,
    )


def counting_measures(kind: str) -> Iterator[Measure]:
    counting = partial(Measure, kind=kind, per_class=True, source=RELOADED, _evidence=COUNTS, _reduce=class_mean)
    yield counting(
        name="object_f",
        label="Object F",
        meaning="Precision and recall of whole objects, combined.",
        formula="(1 + β²)·TP / ((1 + β²)·TP + β²·FN + FP), averaged over classes",
        empty_case="A class with no true or predicted object is left out.",
        pitfalls=(_HARD, "It depends on the score at which detections are cut."),
        _terms=each_class(3, f_of_counts),
        _reads=("beta",),
    )
    yield counting(
        name="object_precision",
        label="Object precision",
        meaning="Share of the predicted objects that match a true one.",
        formula="TP / (TP + FP), averaged over classes",
        empty_case="0 if there are objects and none is predicted. A class with neither is left out.",
        pitfalls=("It rewards predicting little.",),
        _terms=each_class(3, _precision),
    )
    yield counting(
        name="object_recall",
        label="Object recall",
        meaning="Share of the true objects that are matched.",
        formula="TP / (TP + FN), averaged over classes",
        empty_case="A class without true objects is left out.",
        pitfalls=("It rewards predicting objects everywhere.",),
        _terms=each_class(3, _recall),
    )
