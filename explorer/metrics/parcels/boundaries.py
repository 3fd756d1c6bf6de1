"""Parcels at the level of edges (GTPBD, arXiv 2507.14697). These are not the BSDS quantities.

Two recipes share the names ODS and OIS. `boundary_*` compare the outlines of two parcel masks at
tolerances of 1 to 5 pixels. `pixel_edge_*` compare an edge-probability map with a boundary mask,
pixel for pixel, at 100 thresholds. Neither thins, and neither matches one to one.

The reductions take an evidence's `vector`, or a weighted sum or mean of those, on the last axis.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from explorer._options import Choice, Number, checked
from explorer.metrics.core import arguments, arrays
from explorer.metrics.core.compiling import kernel
from explorer.metrics.core.overlaps import ObjectRule, as_ids
from explorer.metrics.counts import Counts, f_of_rates, ratio, step_area
from explorer.metrics.edges import pixels
from explorer.metrics.edges.bsds import EdgeMatch
from explorer.metrics.parcels.objects import Form, is_safe

TOLERANCES = (1, 2, 3, 4, 5)
PIXEL_THRESHOLDS = np.arange(100) / 100
# Places in `BoundaryEvidence.vector`, in `PixelEdgeEvidence.vector`, and in both.
_F1, _F1_AT_BEST_TOLERANCE, _NO_BOUNDARY = slice(5), 5, 6
_TP, _FP, _NO_TRUTH, _TRUE_PIXELS, _F1_AT_BEST_THRESHOLD = slice(100), slice(100, 200), 200, 201, 202
_TILES = -1


@dataclass(frozen=True, eq=False)
class BoundaryEvidence:
    """The outlines of one tile's parcels, and how near they lie to each other.

    Attributes
    ----------
    pred, gt : ndarray
        The inner boundaries, as masks.
    tp : ndarray
        At each of `TOLERANCES`, predicted boundary pixels within that Euclidean distance of a true one.
    fp : ndarray
        The other predicted boundary pixels.
    fn : ndarray
        True boundary pixels farther than that from every predicted one.
    """

    pred: np.ndarray
    gt: np.ndarray
    tp: np.ndarray
    fp: np.ndarray
    fn: np.ndarray

    @property
    def f1(self) -> np.ndarray:
        """At each tolerance; 0 when neither mask has a boundary."""
        return Counts(self.tp, self.fp, self.fn, tn=np.zeros_like(self.tp)).dice()  # F1 does not read TN.

    @property
    def vector(self) -> np.ndarray:
        """F1 at the five tolerances; the best of them; 1 if neither mask has a boundary; 1."""
        f1, no_boundary = self.f1, not (self.tp + self.fp + self.fn).any()
        return np.array([*f1, f1.max(), no_boundary, 1], np.float64)

    def at(self, tolerance: float) -> EdgeMatch:
        """Which boundary pixels are matched at any tolerance. Calls after the first only compare."""
        tolerance = checked("tolerance", tolerance, Number())
        near_pred, near_gt = np.zeros_like(self.pred), np.zeros_like(self.gt)
        near_pred[self.pred], near_gt[self.gt] = (distances <= tolerance for distances in self._distances)
        return EdgeMatch(near_pred, self.pred & ~near_pred, near_gt, self.gt & ~near_gt)

    @cached_property
    def _distances(self) -> tuple[np.ndarray, np.ndarray]:
        from scipy.spatial import KDTree

        pred, gt = np.argwhere(self.pred), np.argwhere(self.gt)
        return KDTree(gt).query(pred)[0], KDTree(pred).query(gt)[0]


def boundary_evidence(
    pred: ArrayLike, gt: ArrayLike, *, objects: ObjectRule = "auto", ignore: ArrayLike | None = None
) -> BoundaryEvidence:
    """Compare the parcels' inner 4-connected boundaries. The image border and nodata make none.

    Two ids that touch have a boundary between them, unless `objects` is "components".
    """
    found, true = _outline(pred, "prediction", objects, ignore), _outline(gt, "ground truth", objects, ignore)
    arrays.require_same_shape(found.shape, true.shape)
    reach = TOLERANCES[-1]
    steps, lengths = pixels.disc(reach, found.shape[1] + 2 * reach)
    within = np.searchsorted(lengths, TOLERANCES, side="right") - 1
    padded_pred, padded_gt = np.pad(found, reach).ravel(), np.pad(true, reach).ravel()
    tp = _first_hits(np.flatnonzero(padded_pred), padded_gt, steps).cumsum()[within]
    recalled = _first_hits(np.flatnonzero(padded_gt), padded_pred, steps).cumsum()[within]
    return BoundaryEvidence(found, true, tp, np.count_nonzero(found) - tp, np.count_nonzero(true) - recalled)


@kernel
def _first_hits(sources: np.ndarray, target: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """For each step, how many sources first meet the target there."""
    hits = np.zeros(steps.size, np.int64)
    for source in sources:
        for index in range(steps.size):
            if target[source + steps[index]]:
                hits[index] += 1
                break
    return hits


def _outline(values: ArrayLike, role: str, objects: ObjectRule, ignore: ArrayLike | None) -> np.ndarray:
    objects = checked("objects", objects, Choice(*get_args(ObjectRule)))
    array = arguments.plane(values, role)
    ignored = arguments.as_ignored(ignore, array.shape)
    array = as_ids(array, ignored, role)
    inside = array != 0
    array = inside if objects == "components" else array
    outline = np.zeros(array.shape, bool)
    for before, after in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        differs = array[before] != array[after]
        if ignored is not None:
            differs &= ~(ignored[before] | ignored[after])
        outline[before] |= differs
        outline[after] |= differs
    return outline & inside


def boundary_f1(vector: np.ndarray, *, form: Form = "safe") -> np.ndarray:
    """The tile-averaged F1 at each tolerance, (..., 5). A tile with no boundary scores 1, or 0 as "released"."""
    return _mean_f1(vector, _F1, form)


def boundary_ods(vector: np.ndarray, *, form: Form = "safe") -> np.ndarray:
    """Boundary F1 (GTPBD), in [0, 1]; higher is better. Empty tiles score as in `boundary_f1`.

    "released" is the mean over the five tolerances; "safe" takes the one best tolerance for the set.
    F1 never falls as the tolerance grows, so that is always 5 px, and the safe ODS equals the OIS.
    """
    curve = boundary_f1(vector, form=form)
    return curve.max(axis=-1) if is_safe(form) else curve.mean(axis=-1)


def boundary_ois(vector: np.ndarray, *, form: Form = "safe") -> np.ndarray:
    """The mean of each tile's best boundary F1 (GTPBD), in [0, 1]; higher is better.

    Empty tiles score as in `boundary_f1`.
    """
    return _mean_f1(vector, [_F1_AT_BEST_TOLERANCE], form).squeeze(-1)


def tiles_without_boundary(vector: np.ndarray) -> np.ndarray:
    """How many tiles have a boundary in neither mask."""
    return vector[..., _NO_BOUNDARY]


def _mean_f1(vector: np.ndarray, columns: slice | list[int], form: Form) -> np.ndarray:
    empty_scores = vector[..., _NO_BOUNDARY, None] if is_safe(form) else 0  # Such a tile is stored with an F1 of 0.
    return ratio(vector[..., columns] + empty_scores, vector[..., _TILES, None], np.nan)


def boundary_mask(
    parcels: ArrayLike, *, width: int = 1, objects: ObjectRule = "auto", ignore: ArrayLike | None = None
) -> np.ndarray:
    """Derive a boundary ground truth from parcels: the outermost pixels of each.

    Width 1 is the inner 4-connected boundary; each further pixel is one more erosion by a 3×3 cross.
    That rule is this project's own. The image border and nodata make no boundary.

    Parameters
    ----------
    parcels : array_like
        A 2-D mask, or an image with one id for each parcel. 0 is background.
    width : int, default 1
        The boundary's width in pixels, from 1 to 5.
    objects : {"auto", "components", "ids"}, default "auto"
        Two ids that touch have a boundary between them, unless this is "components".
    ignore : array_like, optional
        A mask of nodata pixels.

    Returns
    -------
    ndarray of bool
        The boundary pixels.

    Examples
    --------
    >>> from explorer import metrics
    >>> metrics.boundary_mask([[1, 1, 1, 2, 2, 2, 0]]).astype(int).tolist()
    [[0, 0, 1, 1, 0, 1, 0]]
    """
    from scipy import ndimage

    width = checked("width", width, Number(1, 5, whole=True))
    array = arguments.plane(parcels, "parcel mask")
    outline = _outline(array, "parcel mask", objects, ignore)
    inside = as_ids(array, arguments.as_ignored(ignore, array.shape), "parcel mask") != 0
    return outline if width == 1 else ndimage.binary_dilation(outline, iterations=width - 1, mask=inside)


@dataclass(frozen=True, eq=False)
class PixelEdgeEvidence:
    """One edge map against a boundary mask: the four `counts` of p ≥ t at each of `PIXEL_THRESHOLDS`."""

    counts: Counts

    @property
    def vector(self) -> np.ndarray:
        """TP at the 100 thresholds; FP likewise; 1 without a boundary; boundary pixels; the tile's best F1; 1."""
        true_pixels = self.counts.tp[0]  # Every pixel reaches the threshold 0.
        totals = [true_pixels == 0, true_pixels, self.counts.dice().max(), 1]
        return np.concatenate([self.counts.tp, self.counts.fp, totals], dtype=np.float64)


def pixel_edge_evidence(levels: np.ndarray, truth: np.ndarray, ignored: np.ndarray | None = None) -> PixelEdgeEvidence:
    """Count an edge-probability map against a boolean boundary mask. The protocol has checked both."""
    bins = len(PIXEL_THRESHOLDS) + 1
    cells = pixels.thresholds_reached(levels, PIXEL_THRESHOLDS)
    cells += truth * np.uint16(bins)  # Row × width + column, in a histogram with a row for each class.
    histogram = np.bincount(cells.ravel() if ignored is None else cells[~ignored], minlength=2 * bins)
    fp, tp = histogram.reshape(2, bins)[:, :0:-1].cumsum(axis=1)[:, ::-1]
    return PixelEdgeEvidence(Counts(tp, fp, tp[0] - tp, fp[0] - fp))


def pixel_edge_curve(vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pooled precision and recall at each threshold; 0 where a denominator is.

    This is true precision. The released count writer makes it always 1.
    """
    tp, fp = vector[..., _TP], vector[..., _FP]
    return ratio(tp, tp + fp), ratio(tp, vector[..., _TRUE_PIXELS, None])


def pixel_edge_ods(vector: np.ndarray) -> np.ndarray:
    """The best pooled F1 over the thresholds (GTPBD), in [0, 1]; higher is better; 0 without a boundary."""
    return f_of_rates(*pixel_edge_curve(vector)).max(axis=-1)


def pixel_edge_ois(vector: np.ndarray) -> np.ndarray:
    """The mean of each tile's best F1 (GTPBD), in [0, 1]; higher is better. A tile without a boundary scores 0."""
    return ratio(vector[..., _F1_AT_BEST_THRESHOLD], vector[..., _TILES], np.nan)


def tiles_without_truth(vector: np.ndarray) -> np.ndarray:
    """How many tiles have no true boundary."""
    return vector[..., _NO_TRUTH]


def pixel_edge_ap(vector: np.ndarray) -> np.ndarray:
    """The area under the pooled curve (GTPBD), in [0, 1]; higher is better; 0 without a boundary.

    Each gain in recall counts at the precision that reached it, starting from recall 0. Trapezoids
    between the observed points would give a perfect map, whose recall never moves, no area.
    """
    return step_area(*pixel_edge_curve(vector))
