"""The evidence and terms of the measures in `_extra_measures`."""

from dataclasses import replace

import numpy as np

from explorer.metrics.counts import Counts, ratio
from explorer.metrics.maps import multiscale, size_invariant
from explorer.metrics.maps.context import context_score
from explorer.metrics.maps.effort import correction_effort
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.maps.ranking import roc_area
from explorer.metrics.measure import Evidence


def _msiou(pair: MapPair, options: Conventions) -> np.ndarray:
    return np.array([multiscale.multiscale_score(pair, options)])


def _adaptive_msiou(pair: MapPair, options: Conventions) -> np.ndarray:
    return _msiou(pair, replace(options, threshold="adaptive"))


def _si_mae(pair: MapPair, _: Conventions) -> np.ndarray:
    return np.array([size_invariant.size_invariant_error(pair)])


def _si_sweep(pair: MapPair, options: Conventions) -> np.ndarray:
    """Max F, mean F and AUC. They are reduced here, as each object has its own best threshold."""
    counts = size_invariant.object_sweep(pair, options)
    curves = counts.f_beta(beta_squared=options.beta_squared, empty=options.empty)
    defined = ~np.isnan(curves)
    mean = ratio(np.nansum(curves), defined.sum(), np.nan)
    return np.array([np.fmax.reduce(curves, axis=1).mean(), mean, roc_area(counts).mean()])


def _si_f(pair: MapPair, options: Conventions) -> np.ndarray:
    counts = size_invariant.object_counts(pair, options)
    return counts.f_beta(beta_squared=options.beta_squared, empty=options.empty).mean(axis=0)


def _adaptive_si_f(pair: MapPair, options: Conventions) -> np.ndarray:
    return _si_f(pair, replace(options, threshold="adaptive"))


def _effort(pair: MapPair, options: Conventions) -> np.ndarray:
    return np.array([correction_effort(pair, options).clicks], np.float64)


def _context(pair: MapPair, _: Conventions) -> np.ndarray:
    return np.array([context_score(pair)])


MSIOU = Evidence("msiou", _msiou)
MSIOU_SWEEP = Evidence("msiou_sweep", multiscale.multiscale_curve)
MSIOU_ADAPTIVE = Evidence("msiou_adaptive", _adaptive_msiou)
SI_MAE = Evidence("si_mae", _si_mae)
SI_SWEEP = Evidence("si_sweep", _si_sweep)
SI_CUT = Evidence("si_cut", _si_f)
SI_ADAPTIVE = Evidence("si_adaptive", _adaptive_si_f)
EFFORT = Evidence("effort", _effort)
CONTEXT = Evidence("context", _context)


def si_max(evidence: np.ndarray, _: Conventions) -> np.ndarray:
    return evidence[..., 0:1]


def si_mean(evidence: np.ndarray, _: Conventions) -> np.ndarray:
    return evidence[..., 1:2]


def si_area(evidence: np.ndarray, _: Conventions) -> np.ndarray:
    return evidence[..., 2:3]


def lowest(curve: np.ndarray, _: Conventions) -> np.ndarray:
    return np.fmin.reduce(curve, axis=-1)


def balanced_error(counts: Counts, _: Conventions) -> np.ndarray:
    """The mean of the miss rate and the false-positive rate, or the one of them that is defined."""
    positives, negatives = counts.tp + counts.fn, counts.fp + counts.tn
    classes = np.sign(positives) + np.sign(negatives)
    return ratio(ratio(counts.fn, positives) + ratio(counts.fp, negatives), classes, np.nan)


def kappa(counts: Counts, _: Conventions) -> np.ndarray:
    """Cohen's kappa, as 0 where chance alone gives full agreement."""
    tp, fp, fn, tn = counts.tp, counts.fp, counts.fn, counts.tn
    return ratio(2 * (tp * tn - fp * fn), (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))
