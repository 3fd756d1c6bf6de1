"""Detections as a run stores them, and the measures that rank them across images.

An image's table has a row for each detection: class, score, and its outcomes at the options' `levels`
as the digits of one number in base 4. Then a row for each class: class, NaN, and its true objects.
"""

from collections.abc import Callable, Sequence

import numpy as np

from explorer.metrics.boxes.matching import IGNORED
from explorer.metrics.measure import class_terms
from explorer.metrics.objects.options import ObjectOptions
from explorer.metrics.objects.ranking import Ranking, class_ap, detection_curve, froc

Weigh = Callable[[np.ndarray], np.ndarray]
_MOST_POINTS = 500
_PLACES = 4 ** np.arange(26, dtype=np.int64)  # As many digits as a float holds exactly.


def ranked_rows(classes: np.ndarray, scores: np.ndarray, outcomes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    present = totals.nonzero()[0]
    table = np.empty((len(scores) + len(present), 3))
    found, true = table[: len(scores)], table[len(scores) :]
    found[:, 0], found[:, 1], found[:, 2] = classes, scores, (outcomes - IGNORED) @ _PLACES[: outcomes.shape[1]]
    true[:, 0], true[:, 1], true[:, 2] = present, np.nan, totals[present]
    return table


def ranking_of(tables: np.ndarray, classes: int, options: ObjectOptions, levels: Sequence[float]) -> Ranking:
    labels, scores, payloads = np.concatenate(list(tables)).T
    images, labels = np.arange(len(tables)).repeat([len(each) for each in tables]), labels.astype(np.intp)
    is_total = np.isnan(scores)
    totals = np.zeros((len(tables), classes))
    totals[images[is_total], labels[is_total]] = payloads[is_total]
    order = _by_class_and_score(labels, scores, np.flatnonzero(~is_total), classes)
    codes, stored = payloads[order].astype(np.int64), options.levels
    outcomes = np.empty((len(levels), len(order)), np.int8)
    for row, level in enumerate(levels):
        outcomes[row] = ((codes >> (2 * stored.index(level))) & 0b11) + IGNORED  # One digit in base 4.
    starts = np.searchsorted(labels[order], np.arange(classes + 1))
    names = tuple(map(str, range(classes)))
    return Ranking(tuple(levels), options.ap, names, starts, scores[order], images[order], outcomes, totals)


def _by_class_and_score(labels: np.ndarray, scores: np.ndarray, rows: np.ndarray, classes: int) -> np.ndarray:
    """The rows by class, and then by falling score."""
    if len(rows) <= 100 * classes:
        return rows[np.lexsort((-scores[rows], labels[rows]))]
    # Several times as fast: narrow labels are sorted by radix, and one class's scores fit the processor's cache.
    narrow = labels[rows].astype(np.min_scalar_type(classes))
    of_each = np.split(rows[narrow.argsort(kind="stable")], np.bincount(narrow).cumsum()[:-1])
    return np.concatenate([own[(-scores[own]).argsort(kind="stable")] for own in of_each])


def weigh_ap(tables: np.ndarray, classes: int, options: ObjectOptions, *, level: float | None = None) -> Weigh:
    ranking = ranking_of(tables, classes, options, options.ladder if level is None else [level])
    return lambda weights: class_terms(class_ap(ranking, weights=weights))


def weigh_froc(tables: np.ndarray, classes: int, options: ObjectOptions) -> Weigh:
    ranking = ranking_of(tables, classes, options, [options.overlap])
    return lambda weights: froc(ranking, iou=options.overlap, weights=weights)[..., None]


def curves_of(tables: np.ndarray, classes: int, options: ObjectOptions) -> dict[str, np.ndarray]:
    """All classes pooled, at the options' `overlap`. Of a long curve, points are kept at even steps of recall."""
    curve = detection_curve(ranking_of(tables, classes, options, [options.overlap]), iou=options.overlap)
    if not len(curve.scores):
        return {}
    kept = np.arange(len(curve.scores))
    if len(kept) > _MOST_POINTS:
        steps = np.searchsorted(np.nan_to_num(curve.recall), np.linspace(0, 1, _MOST_POINTS))
        kept = np.unique(np.concatenate([steps, kept[:: len(kept) // 100], kept[-1:]]).clip(max=kept[-1]))
    columns = {"threshold": curve.scores, "precision": curve.precision, "recall": curve.recall}
    return {name: values[kept] for name, values in (columns | {"false_per_image": curve.false_per_image}).items()}
