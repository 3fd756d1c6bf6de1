"""The evidence, terms and reductions from which the grey-map measures are assembled."""

from collections.abc import Callable

import numpy as np

from explorer.metrics.counts import Counts, f_of_rates, pack, ratio, unpack
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.maps.structure import structure_score
from explorer.metrics.maps.weighted import weighted_score
from explorer.metrics.measure import Evidence, Step


def _sweep(pair: MapPair, options: Conventions) -> np.ndarray:
    return pack(pair.counts(options.sweep, strict=options.compare == ">"))


def _sweep_width(options: Conventions, _: int) -> int:
    return 2 * options.thresholds + 2


def _at_cut(pair: MapPair, options: Conventions) -> np.ndarray:
    return pack(pair.counts(pair.cut(options.threshold), strict=options.compare == ">"))


def _adaptive(pair: MapPair, options: Conventions) -> np.ndarray:
    return pack(pair.counts(pair.cut("adaptive"), strict=options.compare == ">"))


def _soft(pair: MapPair, _: Conventions) -> np.ndarray:
    """The soft counts, packed."""
    fp, tp = pair.class_sums
    return np.array([tp, fp, pair.truth.area, pair.size - pair.truth.area])


def _structure(pair: MapPair, options: Conventions) -> np.ndarray:
    return np.array([structure_score(pair, options)])


def _weighted(pair: MapPair, _: Conventions) -> np.ndarray:
    return np.array([weighted_score(pair)])


# Every step on counts reads `empty`, and a run reports the curves of F and E with any sweep.
SWEEP = Evidence(
    "sweep",
    _sweep,
    additive=True,
    reads=("thresholds", "compare", "empty", "beta_squared", "denominator"),
    width=_sweep_width,
)
CUT = Evidence("cut", _at_cut, additive=True, reads=("threshold", "compare", "empty"))
ADAPTIVE = Evidence("adaptive", _adaptive, additive=True, reads=("compare", "empty"))
SOFT = Evidence("soft", _soft, additive=True, reads=("empty",))
STRUCTURE = Evidence("structure", _structure, reads=("alpha", "lam", "weighting", "rounding"))
WEIGHTED = Evidence("weighted", _weighted)


def _for_overlap(counts: Counts, options: Conventions) -> Counts:
    """ANet's rule rewrites the counts, but only for precision, recall, F and IoU."""
    return counts._as_anet() if options.empty == "anet" else counts


def _f(counts: Counts, options: Conventions) -> np.ndarray:
    return _for_overlap(counts, options).f_beta(beta_squared=options.beta_squared, empty=options.empty)


def _f2(counts: Counts, options: Conventions) -> np.ndarray:
    empty = "one" if options.empty == "kvasir" else options.empty
    return _for_overlap(counts, options).f_beta(beta_squared=4 if options.f2 == "true" else 1, empty=empty)


RATIOS: dict[str, Callable[[Counts, Conventions], np.ndarray]] = {
    "f": _f,
    "e": lambda counts, options: counts.e_measure(denominator=options.denominator),
    "dice": lambda counts, options: _for_overlap(counts, options).dice(empty=options.empty),
    "iou": lambda counts, options: _for_overlap(counts, options).iou(empty=options.empty),
    "precision": lambda counts, options: _for_overlap(counts, options).precision(empty=options.empty),
    "recall": lambda counts, options: _for_overlap(counts, options).recall(empty=options.empty),
    "specificity": lambda counts, options: counts.specificity(empty=options.empty),
    "accuracy": lambda counts, _: counts.accuracy(),
    "f2": _f2,
    "fpr": lambda counts, _: counts.false_positive_rate(),
}


def of_counts(formula: Callable[[Counts, Conventions], np.ndarray]) -> Step:
    def step(packed: np.ndarray, options: Conventions) -> np.ndarray:
        return formula(unpack(packed), options)

    return step


CURVES = {name: of_counts(formula) for name, formula in RATIOS.items()}


def highest(curve: np.ndarray, _: Conventions) -> np.ndarray:
    return np.fmax.reduce(curve, axis=-1)


def lowest(curve: np.ndarray, _: Conventions) -> np.ndarray:
    return np.fmin.reduce(curve, axis=-1)


def average(curve: np.ndarray, _: Conventions) -> np.ndarray:
    mean = curve.sum(axis=-1) / curve.shape[-1]
    if not np.isnan(mean).any():
        return mean
    defined = ~np.isnan(curve)
    return ratio(np.where(defined, curve, 0).sum(axis=-1), defined.sum(axis=-1), np.nan)


def precision_and_recall(packed: np.ndarray, options: Conventions) -> np.ndarray:
    return np.concatenate([CURVES["precision"](packed, options), CURVES["recall"](packed, options)], axis=-1)


def best_f_of_rates(rates: np.ndarray, options: Conventions) -> np.ndarray:
    precision, recall = np.split(rates, 2, axis=-1)
    return highest(f_of_rates(precision, recall, options.beta_squared), options)
