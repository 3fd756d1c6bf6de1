"""Measures that look at each object, its outline or its surroundings."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from explorer.metrics.counts import ratio
from explorer.metrics.maps import multiscale, ranking, size_invariant
from explorer.metrics.maps.context import context_score
from explorer.metrics.maps.effort import correction_effort
from explorer.metrics.maps.entries.templates import ORDER_ONLY, ZERO, entry, in_each_mode, in_mode
from explorer.metrics.maps.of_masks import few_at_each_threshold
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.measure import Evidence, Measure

_SIZE_INVARIANCE = "Li et al., ICML 2024"
_SPECKS = "Parts under 50 pixels are no objects, and touching objects are one."
_OUTSIDE = "False alarms outside the objects' boxes cost nothing."
_AT_CUT, _SI_F_OPTIONS = ("threshold", "compare"), ("compare", "beta_squared", "empty")


def _msiou(pair: MapPair, options: Conventions) -> np.ndarray:
    return np.array([multiscale.multiscale_score(pair, options)])


def _si_sweep(pair: MapPair, options: Conventions) -> np.ndarray:
    """Max F, mean F and AUC. They are reduced here, as each object has its own best threshold."""
    counts = size_invariant.object_sweep(pair, options)
    curves = counts.f_beta(beta_squared=options.beta_squared, empty=options.empty)
    defined = ~np.isnan(curves)
    mean = ratio(np.nansum(curves), defined.sum(), np.nan)
    return np.array([np.fmax.reduce(curves, axis=1).mean(), mean, ranking.roc_area(counts).mean()])


def _si_f(pair: MapPair, options: Conventions) -> np.ndarray:
    counts = size_invariant.object_counts(pair, options)
    return counts.f_beta(beta_squared=options.beta_squared, empty=options.empty).mean(axis=0)


def _si_mae(pair: MapPair, _: Conventions) -> np.ndarray:
    return np.array([size_invariant.size_invariant_error(pair)])


def _effort(pair: MapPair, options: Conventions) -> np.ndarray:
    return np.array([correction_effort(pair, options).clicks], np.float64)


def _context(pair: MapPair, _: Conventions) -> np.ndarray:
    return np.array([context_score(pair)])


def _adaptive(gather: Callable[[MapPair, Conventions], np.ndarray], pair: MapPair, options: Conventions) -> np.ndarray:
    return gather(pair, replace(options, threshold="adaptive"))


def _column(index: int, scores: np.ndarray, _: Conventions) -> np.ndarray:
    return scores[..., [index]]


def _si_form(mode: str, where: str, evidence: Evidence, column: int, *pitfalls: str) -> Measure:
    """SI-F's thresholds are dealt with for each object, so its evidence is already reduced."""
    form = in_mode(_SI_F, mode, where, evidence, *pitfalls)
    formula = _OVER_OBJECTS + form.formula.replace(_OVER_OBJECTS, "")
    return replace(form, formula=formula, _terms=partial(_column, column))


_OVER_OBJECTS = "mean over objects of "
_SI_SWEEP = Evidence("si_sweep", _si_sweep, reads=("thresholds", *_SI_F_OPTIONS))
_MSIOU = entry(
    name="msiou",
    label="Multiscale IoU",
    meaning="Share of the true outline that the predicted one meets on ten ever coarser grids, at one threshold.",
    formula="trapezoid mean over cell sizes 1, 2, …, 512 of (shared edge cells + 1) / (GT edge cells + 1)",
    empty_case="1 for an empty GT, whatever is predicted.",
    source="Ahmadzadeh et al., ICIP 2021",
    pitfalls=(
        "It is a recall: false edges cost nothing, so noise scores near 1.",
        "The coarsest grids give credit to any prediction, even an empty one.",
    ),
    _evidence=Evidence("msiou", _msiou, reads=_AT_CUT),
)
_SI_F = entry(
    name="si_f",
    label="SI-F",
    meaning="F within each object's box, averaged over objects, at one threshold.",
    formula="mean over objects of F, with both maps zeroed outside the object's box",
    empty_case=ZERO,
    source=_SIZE_INVARIANCE,
    pitfalls=(_OUTSIDE, _SPECKS),
    _evidence=Evidence("si_cut", _si_f, reads=("threshold", *_SI_F_OPTIONS)),
)

MEASURES = (
    _MSIOU,
    *in_each_mode(
        _MSIOU,
        Evidence(
            "msiou_sweep", multiscale.multiscale_curve, reads=("thresholds", "compare"), width=few_at_each_threshold
        ),
        Evidence("msiou_adaptive", partial(_adaptive, _msiou), reads=("compare",)),
    ),
    entry(
        name="si_mae",
        label="SI-MAE",
        meaning="MAE with every object's box counting the same, however large.",
        formula="(Σ box MAEs + a·MAE outside) / (K + a), for K boxes and a = area outside / area inside",
        higher_is_better=False,
        empty_case="mean(pred) for an empty GT.",
        source=_SIZE_INVARIANCE,
        pitfalls=("With one object it is the plain MAE.", _SPECKS),
        _evidence=Evidence("si_mae", _si_mae),
    ),
    _SI_F,
    _si_form(
        "max",
        "each at its best threshold",
        _SI_SWEEP,
        0,
        "Unlike max_f, it picks a threshold for every object, with the GT in hand.",
    ),
    _si_form("mean", "and over thresholds", _SI_SWEEP, 1),
    _si_form(
        "adaptive",
        "at twice the mean of the map zeroed outside the box",
        Evidence("si_adaptive", partial(_adaptive, _si_f), reads=_SI_F_OPTIONS),
        0,
        "The smaller the object, the lower its cut.",
    ),
    entry(
        name="si_auc",
        label="SI-AUC",
        meaning="AUC of the map zeroed outside each object's box, averaged over objects.",
        formula="mean over objects of AUC, with both maps zeroed outside the object's box",
        empty_case="Undefined without foreground or without background.",
        source="PySODMetrics' examples",
        pitfalls=(ORDER_ONLY, "The zeros outside the box count as well-ranked background, so it runs high.", _SPECKS),
        _evidence=_SI_SWEEP,
        _terms=partial(_column, 2),
    ),
    entry(
        name="hce",
        label="HCE",
        meaning="Mouse clicks that a person would need to correct the mask.",
        formula="polygon vertices to redraw along the errors, plus one for each error region with none",
        higher_is_better=False,
        range=(0.0, np.inf),
        empty_case="0 when both are empty; one click per sizeable false region for an empty GT.",
        source="Qin et al., ECCV 2022",
        pitfalls=(
            "It grows with resolution and outline complexity, so data sets cannot be compared.",
            "A detached false region costs one click, however large.",
        ),
        _evidence=Evidence("effort", _effort, reads=_AT_CUT),
    ),
    entry(
        name="context_measure",
        label="Context measure",
        meaning="F1 in which a pixel is judged with its surroundings, weighted to the object's shape.",
        formula="2FR / (F + R), with F = Σp·(K∗g) / Σp, R = object mean of (1 − exp(−K∗p)) / (1 − 1/e)",
        empty_case="0 for an empty GT or an empty prediction.",
        source="Wang et al., arXiv 2512.07076",
        pitfalls=(
            "A perfect mask scores below 1, and far below for a small or thin object.",
            "The kernel's size is fixed in pixels, so the score changes with resolution.",
        ),
        _evidence=Evidence("context", _context),
    ),
)
