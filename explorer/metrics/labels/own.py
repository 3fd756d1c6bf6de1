"""A user's function as a measure of label maps and volumes. It sees whole arrays, as position may matter to it."""

from collections.abc import Collection
from functools import partial

import numpy as np

from explorer.metrics.labels import steps
from explorer.metrics.labels.options import LabelConventions
from explorer.metrics.labels.pair import LabelPair
from explorer.metrics.measure import Evidence, Measure, class_mean
from explorer.metrics.own.function import Takes, UserMeasure


def own_entries(own: UserMeasure) -> list[Measure]:
    if own.takes == "labels":
        evidence = Evidence(own.key, partial(_of_labels, own), layout="classes")
        return [own.entry(kind="labels", _evidence=evidence, _terms=_of_any_class)]
    evidence = Evidence(own.key, partial(_of_classes, own), layout="classes")
    terms = steps.as_found(own.key)
    return [own.entry(kind="labels", per_class=True, _evidence=evidence, _terms=terms, _reduce=class_mean)]


def taken_by(entry: Measure, _: Collection[str]) -> Takes:
    """What the function behind an entry must be given, when a user has fixed some of its keywords."""
    return "labels" if entry.name in ("miou", "macc", "ber", "kappa", "mcc") else "mask"


def _of_labels(own: UserMeasure, pair: LabelPair, _: LabelConventions) -> np.ndarray:
    """The one value stands in every row, so that the table is like the others."""
    value = own.score(pair.pred.copy(), pair.gt.copy(), pair.photo, pair.spacing)
    return steps.with_presence(pair, np.full(len(pair.classes) + 1, value))


def _of_any_class(evidence: np.ndarray, _: LabelConventions) -> np.ndarray:
    return evidence[..., :1] if evidence.shape[-1] else np.full((*evidence.shape[:-1], 1), np.nan)


def _of_classes(own: UserMeasure, pair: LabelPair, _: LabelConventions) -> np.ndarray:
    def score(name: str) -> float:
        pred, gt = pair.masks(name)
        return own.score(pred if own.takes == "mask" else pred.astype(np.float64), gt, pair.photo, pair.spacing)

    values = [score(name) if pair.box(name) else np.nan for name in pair.classes]
    return steps.with_presence(pair, np.array([*values, np.nan]))
