"""The evidence and terms of the measures on label maps.

Every table has a row for each class, then one for a class that the pair lacks. Its last two columns
say whether the class is in the ground truth and in the prediction.
"""

import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from explorer.metrics.counts import Counts
from explorer.metrics.labels import shape
from explorer.metrics.labels.confusion import both_classes
from explorer.metrics.labels.contour import boundary_f, default_radius, with_margin
from explorer.metrics.labels.options import LabelConventions
from explorer.metrics.labels.pair import LabelPair
from explorer.metrics.labels.topology import betti_error
from explorer.metrics.measure import Evidence, Step, class_mean, class_terms

DISTANCES = ("hd", "hd95", "assd", "masd")


def with_presence(pair: LabelPair, rows: np.ndarray) -> np.ndarray:
    counts = pair.counts
    return np.column_stack([rows, np.append(counts.tp + counts.fn, 0) > 0, np.append(counts.tp + counts.fp, 0) > 0])


def _counts(pair: LabelPair, options: LabelConventions) -> np.ndarray:
    """TP, FP, FN, then all pixels, and those that are of no class on either side."""
    confusion, counts = pair.confusion, pair.counts
    unscored = set(confusion.labels).difference(*pair.regions.values())
    rows = np.zeros((len(pair.regions) + 1, 5))
    rows[:-1, :3] = np.column_stack([counts.tp, counts.fp, counts.fn])
    rows[:, 3:] = confusion.matrix.sum(), confusion.region(unscored).tp
    return with_presence(pair, rows * (math.prod(pair.spacing or ()) if options.weight == "volume" else 1))


def _surfaces(pair: LabelPair, options: LabelConventions) -> np.ndarray:
    """`DISTANCES`, then NSD, then the diagonal."""
    rows = np.full((len(pair.regions) + 1, 6), pair.diagonal)
    own = "element" if options.hd95 == "area-weighted" else "voxel"
    others = None if own == options.surface else pair.surfaces(own)  # type: ignore[arg-type]
    for row, found in enumerate(pair.surfaces(options.surface)):
        hd95 = (found if others is None else next(others)).hd95(options.hd95)
        rows[row, :5] = found.hd(), hd95, found.assd(), found.masd(), found.nsd(options.tolerance_of(row))
    return with_presence(pair, rows)


def _of_masks(
    measure: Callable[[LabelPair, np.ndarray, np.ndarray], float], pair: LabelPair, _: LabelConventions
) -> np.ndarray:
    boxes = {name: pair.box(name) for name in pair.classes}
    values = [measure(pair, *pair.masks(name, box)) if box else 0 for name, box in boxes.items()]
    return with_presence(pair, np.array([*values, 0]))


def _cldice(_: LabelPair, pred: np.ndarray, gt: np.ndarray) -> float:
    value = shape.cldice(pred, gt)
    return float(np.array_equal(pred, gt)) if math.isnan(value) else value  # Left out, a miss would raise the mean.


def _boundary_iou(pair: LabelPair, pred: np.ndarray, gt: np.ndarray) -> float:
    return shape.boundary_iou(pred, gt, width=shape.band_width(pair.gt.shape))


def _boundary_f(pair: LabelPair, _: LabelConventions) -> np.ndarray:
    """The image's edge is no boundary, so a class's box keeps a margin."""
    radius = default_radius(pair.gt.shape)
    windows = {name: with_margin(pair.box(name)) for name in pair.classes}
    values = [boundary_f(*pair.masks(name, box), radius=radius) if box else 0 for name, box in windows.items()]
    return with_presence(pair, np.array([*values, 0]))


def _betti_error(_: LabelPair, pred: np.ndarray, gt: np.ndarray) -> float:
    return betti_error(pred, gt)


COUNTS = Evidence("counts", _counts, additive=True, layout="classes")
SURFACES = Evidence("surfaces", _surfaces, layout="classes")
CLDICE = Evidence("cldice", partial(_of_masks, _cldice), layout="classes")
BOUNDARY_IOU = Evidence("boundary_iou", partial(_of_masks, _boundary_iou), layout="classes")
BOUNDARY_F = Evidence("boundary_f", _boundary_f, layout="classes")
BETTI_ERROR = Evidence("betti_error", partial(_of_masks, _betti_error), layout="classes")
_WIDTHS = {"counts": 7, "surfaces": 8}
"""Any other table has one value, and the two columns of presence."""


def _columns(evidence: np.ndarray, key: str) -> np.ndarray:
    width = _WIDTHS.get(key, 3)
    return np.moveaxis(evidence.reshape(*evidence.shape[:-1], evidence.shape[-1] // width, width), -1, 0)


def presence(evidence: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Whether each image's GT, and its prediction, holds each class."""
    key = next(iter(evidence))
    in_gt, in_pred = _columns(evidence[key], key)[-2:] > 0
    return in_gt, in_pred


def _ruled(
    values: np.ndarray, columns: np.ndarray, options: LabelConventions, best: float = 1, worst: np.ndarray | float = 0
) -> np.ndarray:
    """Terms, with the empty rule's value wherever a side lacks the class."""
    in_gt, in_pred = columns[-2:] > 0
    missed, invented, neither = {
        "skip": (worst, worst, np.nan),
        "one": (worst, worst, best),
        "zero": (worst, worst, worst),
        "transunet": (0, best, 0),
        "surgical": (worst, np.nan, np.nan),
    }[options.empty]
    values = np.where(in_gt, np.where(in_pred, values, missed), np.where(in_pred, invented, neither))
    terms = class_terms(values, settle=options.first == "classes")
    if options.empty == "surgical" and best == 1:
        terms[..., -1] = np.where(in_gt.any(axis=-1), terms[..., -1], ~in_pred.any(axis=-1))
    return terms


def _as_counts(columns: np.ndarray) -> Counts:
    tp, fp, fn, total = columns[:4]
    return Counts(tp, fp, fn, total - tp - fp - fn)


def overlap(formula: Callable[[Counts, LabelConventions], np.ndarray]) -> Step:
    def terms(evidence: np.ndarray, options: LabelConventions) -> np.ndarray:
        columns = _columns(evidence, "counts")
        return _ruled(formula(_as_counts(columns), options), columns, options)

    return terms


def rate(formula: Callable[[Counts], np.ndarray]) -> Step:
    """A share of the GT's own pixels, to which the empty rules do not apply."""

    def terms(evidence: np.ndarray, options: LabelConventions) -> np.ndarray:
        return class_terms(formula(_as_counts(_columns(evidence, "counts"))), settle=options.first == "classes")

    return terms


def overall(formula: Callable[[Counts], np.ndarray]) -> Step:
    """A measure of the whole matrix, with all unscored labels as one more class. A class is set against the rest."""

    def terms(evidence: np.ndarray, _: LabelConventions) -> np.ndarray:
        columns = _columns(evidence, "counts")
        own, (total, neither) = _as_counts(columns), columns[3:5].max(axis=-1, initial=0, keepdims=True)
        true, predicted = (total - (own.tp + wrong).sum(axis=-1, keepdims=True) for wrong in (own.fn, own.fp))
        rest = neither, predicted - neither, true - neither, total - true - predicted + neither
        whole = Counts(*(np.concatenate(both, axis=-1) for both in zip(vars(own).values(), rest, strict=True)))
        each = formula(both_classes(own))
        return np.concatenate([np.where(columns[-2:].any(axis=0), each, np.nan), formula(whole)[..., None]], axis=-1)

    return terms


def distance(name: str) -> Step:
    def terms(evidence: np.ndarray, options: LabelConventions) -> np.ndarray:
        columns = _columns(evidence, "surfaces")
        return _ruled(columns[DISTANCES.index(name)], columns, options, 0, columns[5])

    return terms


def share(key: str, column: int = 0) -> Step:
    def terms(evidence: np.ndarray, options: LabelConventions) -> np.ndarray:
        columns = _columns(evidence, key)
        return _ruled(columns[column], columns, options)

    return terms


def as_found(key: str) -> Step:
    """For a measure that has its own value for a missed or invented class. One on neither side is left out."""
    return partial(_as_found, key)


def _as_found(key: str, evidence: np.ndarray, options: LabelConventions) -> np.ndarray:
    values, in_gt, in_pred = _columns(evidence, key)
    counted = in_gt > 0 if options.empty == "surgical" else in_gt + in_pred > 0
    return class_terms(np.where(counted, values, np.nan), settle=options.first == "classes")


def moments(terms: Step) -> Step:
    def powers(evidence: np.ndarray, options: LabelConventions) -> np.ndarray:
        score = class_mean(terms(evidence, options), options)
        return np.stack([score, np.square(score)], axis=-1)  # A general power may round otherwise, and leave an SD.

    return powers


def population_sd(powers: np.ndarray, _: LabelConventions) -> np.ndarray:
    return np.sqrt(np.maximum(powers[..., 1] - powers[..., 0] ** 2, 0))
