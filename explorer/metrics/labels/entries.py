"""Catalogue entries for label maps and volumes."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from explorer.metrics.labels import steps
from explorer.metrics.labels.confusion import accuracy_from, ber_from, kappa_from, mcc_from, recall_from, volume_error
from explorer.metrics.labels.own import own_entries, taken_by
from explorer.metrics.measure import Measure, Step, class_mean

__all__ = ["MEASURES", "own_entries", "taken_by"]

_ABSENT = "A class in neither map is left out, and one in only one map scores 0, unless the empty rule differs."
_FAR = "A class in neither map is left out, and one in only one map scores the diagonal, unless the empty rule differs."
_BLIND = "It depends on pixel counts alone, so it cannot see how far off an error is."
_SMALL = "One pixel costs more on a small structure."
_RELOADED = "Maier-Hein et al., Metrics Reloaded, arXiv 2206.01653"


def _entry(name: str, label: str, meaning: str, formula: str, terms: Step, *pitfalls: str, **more: Any) -> Measure:
    usual = {"empty_case": _ABSENT, "source": _RELOADED, "_evidence": steps.COUNTS}
    about = {"name": name, "label": label, "meaning": meaning, "formula": formula, "pitfalls": pitfalls}
    return Measure(kind="labels", per_class=True, _terms=terms, _reduce=class_mean, **about, **usual | more)  # type: ignore[arg-type]


def _distance(name: str, meaning: str, formula: str, *pitfalls: str) -> Measure:
    more = {"higher_is_better": False, "range": (0.0, np.inf), "empty_case": _FAR, "_evidence": steps.SURFACES}
    more["_reads"] = ("hd95",) if name == "hd95" else ("surface",)  # HD95's convention implies its surface.
    return _entry(name, name.upper(), meaning, formula, steps.distance(name), *pitfalls, **more)


def _spread(of: Measure) -> Measure:
    return Measure(
        name=f"{of.name}_sd",
        label=f"SD of {of.label}",
        meaning=f"How much {of.label} varies from image to image.",
        formula=f"population standard deviation of the images' {of.label}",
        kind="labels",
        higher_is_better=False,
        empty_case="0 for one image.",
        source="Shvets et al., arXiv 1803.01207",
        pitfalls=("A method that always fails has none.", "Neighbouring frames are not independent."),
        _evidence=replace(steps.COUNTS, additive=False),
        _terms=steps.moments(of._terms),
        _reduce=steps.population_sd,
    )


_overall = partial(_entry, empty_case="Undefined when there is no class.")
_DICE = _entry(
    "dice", "Dice", "Overlap relative to the mean size.", "2TP / (2TP + FP + FN)",
    steps.overlap(lambda counts, _: counts.dice()), _BLIND, _SMALL, source="Dice, 1945",
)  # fmt: skip
_IOU = _entry(
    "iou", "IoU", "Overlap relative to the union.", "TP / (TP + FP + FN)",
    steps.overlap(lambda counts, _: counts.iou()), _BLIND, _SMALL, source="Jaccard, 1912",
)  # fmt: skip
_RECALL = _entry(
    "recall", "Recall", "Share of the structure that is found.", "TP / (TP + FN)", steps.rate(recall_from),
    "It rewards predicting everything.", empty_case="A class that the GT lacks is left out.",
)  # fmt: skip

MEASURES = (
    _DICE,
    _IOU,
    _RECALL,
    replace(_DICE, name="f1", label="F1"),
    replace(
        _IOU, name="miou", label="mIoU", meaning="IoU averaged over classes.", formula="mean over classes of IoU",
        source="Everingham et al., IJCV 2010", pitfalls=(_BLIND, "A rare class counts as much as a common one."),
    ),
    replace(
        _RECALL, name="macc", label="mAcc", meaning="Recall averaged over classes.",
        formula="mean over the GT's classes of recall", source="Long et al., CVPR 2015",
    ),
    _entry(
        "f_beta", "Fβ", "Precision and recall combined, weighted by β.", "(1 + β²)TP / ((1 + β²)TP + β²FN + FP)",
        steps.overlap(lambda counts, options: counts.f_beta(beta_squared=options.beta**2)), _BLIND, "State β.",
        _reads=("beta",),
    ),
    _entry(
        "f2", "F2", "Precision and recall combined, favouring recall.", "5TP / (5TP + 4FN + FP)",
        steps.overlap(lambda counts, _: counts.f_beta(beta_squared=4)), _BLIND,
    ),
    _entry(
        "precision", "Precision", "Share of the prediction that is right.", "TP / (TP + FP)",
        steps.overlap(lambda counts, _: counts.precision()), "It rewards predicting little.",
    ),
    _entry(
        "specificity", "Specificity", "Share of the rest that is left alone.", "TN / (TN + FP)",
        steps.rate(lambda counts: counts.specificity()), "It stays near 1 when the structure is small.",
        empty_case="Undefined when the class fills the image.",
    ),
    _entry(
        "volume_error", "Volume error", "How far the predicted size is off, as a share of the true one.",
        "abs(FP − FN) / (TP + FN)", steps.rate(volume_error), "The right size in the wrong place scores 0.",
        "An invented class costs nothing, and pooled errors cancel.", higher_is_better=False, range=(0.0, np.inf),
        empty_case="A missed class scores 1, and one that the GT lacks is left out.",
    ),
    _overall(
        "accuracy", "Accuracy", "Share of all pixels that are right.", "trace of the confusion matrix / N",
        steps.overall(accuracy_from), "The background dominates it.",
    ),
    _overall(
        "ber", "BER", "Error rate averaged over classes, background included.", "1 − mean over classes of recall",
        steps.overall(ber_from), "False alarms cost little for a small class.", higher_is_better=False,
    ),
    _overall(
        "kappa", "Kappa", "Agreement beyond chance.", "(accuracy − chance) / (1 − chance)",
        steps.overall(kappa_from), _BLIND, range=(-1.0, 1.0), source="Cohen, 1960",
    ),
    _overall(
        "mcc", "MCC", "Correlation of the predicted and the true class.",
        "(N·Σnᵢᵢ − Σtᵢqᵢ) / √((N² − Σtᵢ²)(N² − Σqᵢ²))", steps.overall(mcc_from), _BLIND,
        range=(-1.0, 1.0), source="Gorodkin, 2004",
    ),
    _distance(
        "hd", "The farthest that either surface lies from the other.", "max of all surface distances",
        "One stray voxel decides it.",
    ),
    _distance(
        "hd95", "How far apart the surfaces lie, less the worst 5%.",
        "larger of the two directions' 95th percentiles; or pooled; or area-weighted",
        "Three libraries define it in three ways, which one stray island sets far apart.",
        "Without a spacing it is in voxels, whatever a paper calls it.",
    ),
    _distance(
        "assd", "Mean distance between the surfaces, all points together.", "mean of all surface distances",
        "The larger surface dominates it.",
    ),
    _distance(
        "masd", "Mean distance between the surfaces, each direction counting equally.",
        "(mean distance from P to G + mean from G to P) / 2", "A distant island barely moves it.",
    ),
    _entry(
        "nsd", "NSD", "Share of both surfaces that lies within the tolerance of the other.",
        "surface within τ of the other / all surface", steps.share("surfaces", 4),
        "It ignores how far beyond the tolerance an error lies.", "Take the tolerance from how much raters differ.",
        source="Nikolov et al., arXiv 1809.04430", _evidence=steps.SURFACES, _reads=("surface", "tolerance"),
    ),
    _entry(
        "cldice", "clDice", "Whether each mask holds the other's centre line.",
        "harmonic mean of |skeleton(P) ∩ G| / |skeleton(P)| and the reverse", steps.share("cldice"),
        "It depends on the skeleton, and ignores spacing.", source="Shit et al., arXiv 2003.07311",
        _evidence=steps.CLDICE,
    ),
    _entry(
        "boundary_iou", "Boundary IoU", "IoU of the bands just inside the two outlines.",
        "IoU of the pixels within 2% of the diagonal of each mask's outline", steps.share("boundary_iou"),
        "A ring scores 1 against a disc with the same outline.", source="Cheng et al., arXiv 2103.16562",
        _evidence=steps.BOUNDARY_IOU,
    ),
    _entry(
        "boundary_f", "Boundary F", "How much of each outline lies near the other.",
        "2PR / (P + R), of the boundary pixels within ⌈0.008·diagonal⌉ of the other boundary",
        steps.share("boundary_f"), "It ignores spacing, and how far beyond the radius an error lies.",
        "It was defined in 2-D; the 3-D form is ours.", source="Perazzi et al., CVPR 2016", _evidence=steps.BOUNDARY_F,
    ),
    _entry(
        "betti_error", "Betti error", "How far the numbers of parts and holes are off.",
        "|Δ components| + |Δ holes|; in 3-D, tunnels and cavities apart", steps.as_found("betti_error"),
        "It is 0 for the same topology, wherever the features lie.", "One voxel counts as a whole object.",
        higher_is_better=False, range=(0.0, np.inf), source="Hu et al., arXiv 1906.05404",
        empty_case="A class in neither map is left out. An empty mask has no parts and no holes.",
        _evidence=steps.BETTI_ERROR,
    ),
    _spread(_DICE),
    _spread(_IOU),
)  # fmt: skip
