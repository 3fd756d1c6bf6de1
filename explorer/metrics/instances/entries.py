"""Catalogue entries for instance masks."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from explorer.metrics.counts import ratio
from explorer.metrics.instances import panoptic as instances
from explorer.metrics.instances.options import InstanceOptions
from explorer.metrics.instances.pair import InstancePair
from explorer.metrics.measure import Evidence, Measure, class_mean
from explorer.metrics.objects import entries as objects
from explorer.metrics.objects.entries import RELOADED

REFUSED = objects.REFUSED
DISTANCES = ("hd95", "masd")
_ERRORS = (*DISTANCES, "volume_error")
# Label, what it is the mean of, formula, source, pitfall.
OF_MATCHES = {
    "dice": ("Dice", "Overlap relative to the mean size", "2|P∩G| / (|P| + |G|)", RELOADED, "It says the same as SQ."),
    "iou": ("IoU", "Overlap relative to the union", "|P∩G| / |P∪G|", RELOADED, "With any match, it equals SQ."),
    "f_beta": (
        "Fβ",
        "Pixel precision and recall combined",
        "(1 + β²)·|P∩G| / (β²·|G| + |P|)",
        RELOADED,
        "At β = 1 it is Dice.",
    ),
    "volume_error": (
        "volume error",
        "How far the size is off, as a share of the true one",
        "abs(|P| − |G|) / |G|",
        RELOADED,
        "Instances that are far off in size do not match.",
    ),
    "hd95": (
        "HD95",
        "How far the outlines lie apart, less the worst 5%",
        "the larger of the two directed 95th percentiles of voxel-surface distances",
        RELOADED,
        "medpy pools both directions, and gets less.",
    ),
    "masd": (
        "MASD",
        "Mean distance between the outlines",
        "the mean of the two directed mean voxel-surface distances",
        RELOADED,
        "A long, well-fitted outline hides one large error.",
    ),
    "nsd": (
        "NSD",
        "Share of the outlines within a tolerance of each other",
        "the share of both voxel surfaces at most the tolerance from the other",
        "Nikolov et al., arXiv 1809.04430",
        "It ignores how far beyond the tolerance an error lies.",
    ),
    "cldice": (
        "clDice",
        "How well the centre lines are covered",
        "the harmonic mean of the share of each skeleton inside the other mask",
        "Shit et al., arXiv 2003.07311",
        "It suits tubes: the skeleton of a round object is arbitrary.",
    ),
    "boundary_iou": (
        "Boundary IoU",
        "Overlap of the rims",
        "the IoU of the two inner bands",
        "Cheng et al., arXiv 2103.16562",
        "It equals IoU on objects thinner than two bands.",
    ),
}


def _panoptic(pair: InstancePair, _: InstanceOptions) -> np.ndarray:
    return objects.class_rows(np.column_stack([pair.counts, pair.summed(pair.iou)]))


def _panoptic_of(pair: InstancePair, options: InstanceOptions, *, stuff: bool) -> np.ndarray:
    """The classes of the other kind count as absent, which leaves them out of the mean."""
    rows = _panoptic(pair, options)
    rows[:-1][pair.is_stuff != stuff] = 0
    return rows


def _of_matches(name: str, pair: InstancePair, _: InstanceOptions) -> np.ndarray:
    values = getattr(pair, name)
    defined = ~np.isnan(values)
    return objects.class_rows(np.column_stack([pair.summed(np.where(defined, values, 0)), pair.summed(defined)]))


def _plain(formula: Callable[[np.ndarray], np.ndarray], sums: np.ndarray, _: InstanceOptions) -> np.ndarray:
    return formula(sums)


def _mean(sums: np.ndarray, _: InstanceOptions) -> np.ndarray:
    return ratio(sums[..., 0], sums[..., 1], np.nan)


def _qualities() -> Iterator[Measure]:
    quality = partial(
        Measure,
        kind="instances",
        per_class=True,
        empty_case="0 without matches. A class with no true or predicted instance is left out.",
        source="Kirillov et al., arXiv 1801.00868, and panopticapi",
        _evidence=Evidence("panoptic", _panoptic, additive=True, layout="classes"),
        _reduce=class_mean,
    )
    yield quality(
        name="pq",
        label="PQ",
        meaning="Panoptic quality: whether instances are found, and how well they are outlined.",
        formula="SQ·RQ = Σ matched IoU / (TP + FP/2 + FN/2), averaged over classes",
        pitfalls=(
            "It mixes two kinds of error: read SQ and RQ too.",
            "A pixel decides whether a small object matches.",
        ),
        _terms=objects.each_class(4, partial(_plain, instances.pq)),
    )
    yield quality(
        name="sq",
        label="SQ",
        meaning="Segmentation quality: the mean IoU of the matched instances.",
        formula="Σ matched IoU / TP, averaged over classes",
        pitfalls=("Missing the hard instances raises it.",),
        _terms=objects.each_class(4, partial(_plain, instances.sq)),
    )
    yield quality(
        name="rq",
        label="RQ",
        meaning="Recognition quality: the F1 of whole instances.",
        formula="TP / (TP + FP/2 + FN/2), averaged over classes",
        pitfalls=("A match just over the threshold counts as much as a perfect one.",),
        _terms=objects.each_class(4, partial(_plain, instances.rq)),
    )
    for kind, which in (("things", "countable classes, such as cars"), ("stuff", "classes without instances, as sky")):
        gather = partial(_panoptic_of, stuff=kind == "stuff")
        yield quality(
            name=f"pq_{kind}",
            label=f"PQ {kind}",
            meaning=f"Panoptic quality of the {which}.",
            formula=f"PQ, averaged over the classes that are {kind}",
            pitfalls=("Only COCO's panoptic JSON marks classes as stuff. Without one, all are things.",),
            _evidence=Evidence(f"panoptic:{kind}", gather, additive=True, layout="classes"),
            _terms=objects.each_class(4, partial(_plain, instances.pq)),
        )


def _means_of_matches() -> Iterator[Measure]:
    for name, (label, meaning, formula, source, pitfall) in OF_MATCHES.items():
        yield Measure(
            name=name,
            label=f"Matched {label}",
            kind="instances",
            per_class=True,
            meaning=f"{meaning}, averaged over matched instances.",
            formula=f"mean over matches, then classes, of {formula}",
            higher_is_better=name not in _ERRORS,
            range=(0.0, math.inf if name in _ERRORS else 1.0),
            empty_case="Undefined without matches.",
            source=source,
            pitfalls=("Missed and false instances cost nothing: report RQ or object_f beside it.", pitfall),
            _evidence=Evidence(f"matched:{name}", partial(_of_matches, name), additive=True, layout="classes"),
            _reads={"f_beta": ("beta",), "nsd": ("tolerance",)}.get(name, ()),
            _terms=objects.each_class(2, _mean),
            _reduce=class_mean,
        )


_AS_FOR_BOXES = (*objects.counting_measures("instances"), *objects.ranked_measures("instances"))
MEASURES = (*_qualities(), *_means_of_matches(), *_AS_FOR_BOXES)
