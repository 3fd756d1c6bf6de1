"""One pair's points lost, summed by kind of error, in a form that adds up over a data set."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from explorer.metrics.labels.options import LabelConventions
from explorer.metrics.labels.pair import LabelPair
from explorer.metrics.loss.closed_forms import closed_form
from explorer.metrics.loss.labels import LabelErrors
from explorer.metrics.loss.maps import UndefinedLossError, loss_of
from explorer.metrics.maps import steps
from explorer.metrics.maps.breakdown import ErrorKind, classify
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.measure import Measure

WHOLE = ""
"""In place of a class's label, for the score over all classes."""


class KindLosses(NamedTuple):
    """`lost` has an entry for each `ErrorKind`, and `best` is the GT's own score.

    If pixels are `pooled` over images, an image counts by its errors and not by its score. `lost` is then in wrong
    pixels, as the formula weighs them.
    """

    best: float
    lost: np.ndarray


def at_best_cut(measure: Measure, terms: np.ndarray, options: Conventions) -> tuple[Measure, Conventions]:
    """A measure such as max F is, over a data set, the plain one at the threshold where the mean curve peaks."""
    if measure._evidence is not steps.SWEEP or measure._reduce not in (
        steps.highest,
        steps.lowest,
        steps.best_f_of_rates,
    ):
        return measure, options
    curve = measure._reduce(terms.reshape(-1, options.thresholds).T, options)
    best = np.nanargmax(curve if measure.higher_is_better else -curve)
    return replace(measure, _evidence=steps.CUT), replace(options, threshold=float(options.sweep[best]))


def of_map(pair: MapPair, measure: Measure, options: Conventions, *, pooled: bool) -> dict[str, KindLosses]:
    try:
        loss = loss_of(pair, measure, options)
    except UndefinedLossError:
        return {}
    values, form = loss.values, closed_form(measure)
    if pooled:
        values = form(pair, options) if form and measure._evidence is not steps.SWEEP else values * pair.size
    cut = pair.cut("adaptive" if measure._evidence is steps.ADAPTIVE else options.threshold)
    return {WHOLE: KindLosses(loss.best, _by_kind(classify(pair, cut, strict=options.compare == ">"), values))}


def of_labels(
    pair: LabelPair, measure: Measure, options: LabelConventions, *, pooled: bool, by_class: bool
) -> dict[str, KindLosses]:
    errors, found = LabelErrors(pair, options), {}
    for name in pair.classes if by_class else [WHOLE]:
        try:
            loss = errors.loss(measure, name or None)
        except UndefinedLossError:
            continue
        shares = loss.shares
        if pooled and by_class:
            shares = {name: errors.costs(measure, name)}
        elif pooled:
            shares = {each: values * pair.confusion.matrix.sum() for each, values in shares.items()}
        lost = sum(
            (_by_kind(errors.of(each).kinds, values) for each, values in shares.items()), np.zeros(len(ErrorKind))
        )
        found[name] = KindLosses(loss.best, lost)
    return found


def _by_kind(kinds: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(kinds.ravel(), values.ravel(), len(ErrorKind) + 1)[1:]
