"""Catalogue entries for parcels, at the levels of pixels, edges and objects."""

from collections.abc import Callable
from functools import partial

import numpy as np

from explorer._options import Options
from explorer.metrics.counts import Counts
from explorer.metrics.maps.options import EmptyRule
from explorer.metrics.measure import Evidence, Measure, class_mean, class_terms
from explorer.metrics.parcels import boundaries as parcel_edges, objects as parcels
from explorer.metrics.parcels.options import ParcelOptions
from explorer.metrics.parcels.pair import ParcelPair

PIXELS = Evidence("parcel_pixels", ParcelPair.pixel_vector, additive=True)
BOUNDARIES = Evidence("parcel_boundaries", ParcelPair.boundary_vector, additive=True)
OBJECTS = Evidence("parcel_objects", ParcelPair.object_vector, additive=True)
GTPBD = "GTPBD, arXiv 2507.14697"

_BLIND = "It counts pixels, so two fields merged across a thin ridge cost almost nothing."
_NOT_BSDS = "It is not the BSDS quantity of this name: it sweeps tolerances, not thresholds, and matches many to one."
_SAME = "F1 never falls as the tolerance grows, so the best one is always 5 px, and the safe ODS equals the OIS."
_NO_BOUNDARY = "A tile with a boundary in neither mask scores 1, or 0 as released."
_BLANK = "A tile with parcels and no prediction scores 1, or a perfect 0 as released. Two empty masks score 0."
_MISSES = "Only predicted parcels are averaged, so a missed parcel costs nothing. Read it beside missed_share."
_PAIRED = (
    "each predicted parcel s paired with the true parcel o that it overlaps most, weighted by |s|, then over tiles"
)


def _pixel_terms(name: str, vector: np.ndarray, options: ParcelOptions) -> np.ndarray:
    tp, fp, fn, tn = np.moveaxis(vector, -1, 0)
    parcel, background = Counts(tp, fp, fn, tn), Counts(tn, fn, fp, tp)
    if name in ("miou", "macc"):
        sides = ((parcel, background), (background, parcel))
        # A class's recall is the other's specificity, which is undefined where the class is absent.
        each = np.stack([own.iou(empty="skip") if name == "miou" else other.specificity() for own, other in sides], -1)
        return class_mean(class_terms(each if options.form == "safe" else np.nan_to_num(each)), None)[..., None]
    empty: EmptyRule = "skip" if options.form == "safe" else "zero"
    return (parcel.accuracy() if name == "accuracy" else getattr(parcel, name)(empty=empty))[..., None]


def terms_of(
    reduce: Callable[..., np.ndarray], keywords: tuple[str, ...], vector: np.ndarray, options: Options
) -> np.ndarray:
    """The step for a measure that is one function of additive evidence, and of some of the options."""
    return np.asarray(reduce(vector, **{name: getattr(options, name) for name in keywords}))[..., None]


def _pixel(name: str, label: str, meaning: str, formula: str, empty_case: str = "") -> Measure:
    return Measure(
        name=name,
        label=label,
        meaning=f"Pixel level: {meaning}.",
        formula=f"{formula}, with counts pooled over tiles",
        kind="parcels",
        empty_case=empty_case or "0 when TP = 0. Undefined if both masks are empty, or 0 as released.",
        source=GTPBD,
        pitfalls=(_BLIND,),
        _evidence=PIXELS,
        _terms=partial(_pixel_terms, "dice" if name == "f1" else name),
    )


def _edge(name: str, reduce: Callable[..., np.ndarray], meaning: str, formula: str) -> Measure:
    return Measure(
        name=name,
        label=name.upper(),
        meaning=f"Edge level: {meaning}.",
        formula=f"F1 = 2·TP / (2·TP + FP + FN) on inner boundaries within 1, …, 5 px; {formula}",
        kind="parcels",
        empty_case=_NO_BOUNDARY,
        source=GTPBD,
        pitfalls=(_NOT_BSDS, _SAME),
        _evidence=BOUNDARIES,
        _terms=partial(terms_of, reduce, ("form",)),
    )


def _error(reduce: Callable[..., np.ndarray], meaning: str, formula: str, *keywords: str) -> Measure:
    return Measure(
        name=reduce.__name__,
        label=reduce.__name__.upper(),
        meaning=f"Object level: {meaning}.",
        formula=f"mean of {formula}, {_PAIRED}",
        kind="parcels",
        higher_is_better=False,
        empty_case=_BLANK,
        source=GTPBD,
        pitfalls=(_MISSES, "A tile's edge cuts parcels, so tiled and whole scores differ."),
        _evidence=OBJECTS,
        _terms=partial(terms_of, reduce, ("form", *keywords)),
        _reads=keywords,
    )


_ABSENT_CLASS = "A class on which it is undefined is left out of the mean, or counts 0 as released."
MEASURES = (
    _pixel("iou", "IoU", "overlap of the parcel area, relative to the union", "TP / (TP + FP + FN)"),
    _pixel("f1", "F1", "precision and recall combined", "2·TP / (2·TP + FP + FN)"),
    _pixel("precision", "Precision", "share of the predicted area that is parcel", "TP / (TP + FP)"),
    _pixel("recall", "Recall", "share of the parcel area that is found", "TP / (TP + FN)"),
    _pixel("accuracy", "Accuracy", "share of pixels that are right", "(TP + TN) / N", "1 if both masks are empty."),
    _pixel("miou", "mIoU", "IoU averaged over parcel and background", "mean of the two IoUs", _ABSENT_CLASS),
    _pixel("macc", "mAcc", "recall averaged over parcel and background", "mean of the two recalls", _ABSENT_CLASS),
    _edge(
        "ods",
        parcel_edges.boundary_ods,
        "boundary F1 at the set's best tolerance, which is always 5 px, so it equals OIS",
        "the largest of their five means over tiles, or as released the mean of all",
    ),
    _edge(
        "ois",
        parcel_edges.boundary_ois,
        "boundary F1 at each tile's best tolerance, which is always 5 px",
        "each tile's largest, averaged over tiles",
    ),
    _error(parcels.goc, "over-segmentation, which split parcels raise", "OC = 1 − |s∩o|/|o|"),
    _error(parcels.guc, "under-segmentation, which merged parcels raise", "UC = 1 − |s∩o|/|s|"),
    _error(parcels.gtc, "over- and under-segmentation combined", "√((OC² + UC²)/2)", "total"),
    Measure(
        name="missed_share",
        label="Missed",
        meaning="Object level: share of true parcels that no prediction touches.",
        formula="untouched true parcels / true parcels, pooled over tiles",
        kind="parcels",
        higher_is_better=False,
        empty_case="Undefined without true parcels.",
        source="This project's addition to GTPBD's errors",
        pitfalls=("One shared pixel makes a parcel count as found.",),
        _evidence=OBJECTS,
        _terms=partial(terms_of, parcels.missed_share, ()),
    ),
)
REFUSED = {"edge_ap": "masks have no threshold to sweep; gtpbd-edges scores edge-probability maps"}
