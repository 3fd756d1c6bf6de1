"""Parcels at the level of objects: over- and under-segmentation (GTPBD, arXiv 2507.14697).

Each predicted parcel s is paired with the true parcel o that it overlaps most, the first in raster
order on ties. OC = 1 − |s∩o|/|o|, UC = 1 − |s∩o|/|s| and TC = √((OC² + UC²)/2); all three are 1
without overlap. A tile's errors are their means weighted by |s|, and tiles count equally.

The released script has two traps: a tile with nothing predicted scores a perfect 0, and missed
parcels cost nothing. The "safe" form scores such a tile 1, and `missed_share` counts the misses.

The reductions take `ParcelEvidence.vector`, or a weighted sum or mean of those, on the last axis.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from explorer._options import Choice, Number, checked
from explorer.metrics.core import arguments
from explorer.metrics.core.overlaps import ObjectRule, Objects, Overlaps, find_objects, overlaps
from explorer.metrics.counts import ratio

Form = Literal["safe", "released"]
Total = Literal["rms", "sum"]
FaultKind = Literal["merged", "split", "missed", "invented"]
FAULT_KINDS: tuple[FaultKind, ...] = get_args(FaultKind)
_GOC, _GUC, _GTC, _BLANK, _MISSED, _PARCELS, _TILES = range(7)


@dataclass(frozen=True)
class ParcelFault:
    """One structural error, from `ParcelEvidence.faults`.

    Attributes
    ----------
    kind : {"merged", "split", "missed", "invented"}
        What went wrong.
    pred, gt : tuple of int
        The parcels involved, as values of the evidence's label images.
    box : tuple of int
        Top, left, bottom and right around them all; the last two are exclusive.
    area : int
        Pixels of the parcel at fault: the predicted one if merged or invented, else the true one.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> two = np.array([[1, 1, 0, 1, 1]], bool)
    >>> one = np.ones((1, 5), bool)
    >>> metrics.parcel_evidence(one, two).faults()
    [ParcelFault(kind='merged', pred=(1,), gt=(1, 2), box=(0, 0, 1, 5), area=5)]
    """

    kind: FaultKind
    pred: tuple[int, ...]
    gt: tuple[int, ...]
    box: tuple[int, int, int, int]
    area: int


@dataclass(frozen=True, eq=False)
class ParcelEvidence:
    """One tile's parcels and their errors, from `parcel_evidence`.

    Attributes
    ----------
    pred, gt : Objects
        The parcels in raster order, with their `labels` image, `ids` and `boxes`. `paint` draws a value for each.
    overlaps : Overlaps
        Their sparse contingency table.
    partner : ndarray
        For each predicted parcel, the position of its true parcel, or -1.
    oc, uc : ndarray
        Each predicted parcel's over- and under-segmentation error.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> two = np.array([[1, 1, 0, 1, 1]], bool)
    >>> one = np.ones((1, 5), bool)
    >>> evidence = metrics.parcel_evidence(two, one)
    >>> evidence.pred.paint(evidence.oc, background=0).astype(float).round(1).tolist()
    [[0.6, 0.6, 0.0, 0.6, 0.6]]
    """

    pred: Objects
    gt: Objects
    overlaps: Overlaps
    partner: np.ndarray
    oc: np.ndarray
    uc: np.ndarray

    @property
    def tc(self) -> np.ndarray:
        """Each predicted parcel's total error."""
        return np.sqrt((self.oc**2 + self.uc**2) / 2)

    @property
    def missed(self) -> np.ndarray:
        """Whether each true parcel is untouched by the prediction."""
        return np.bincount(self.overlaps.gt, minlength=self.gt.count) == 0

    @property
    def vector(self) -> np.ndarray:
        """GOC, GUC, GTC as released; 1 if there are parcels but none predicted; missed; true parcels; 1."""
        areas = self.overlaps.pred_areas
        errors = [(each * areas).sum() / max(areas.sum(), 1) for each in (self.oc, self.uc, self.tc)]
        blank = self.pred.count == 0 and self.gt.count > 0
        return np.array([*errors, blank, self.missed.sum(), self.gt.count, 1], np.float64)

    def faults(self, *, share: float = 0.5) -> list[ParcelFault]:
        """List the structural errors. The rule is this project's own.

        Missed and invented parcels touch nothing on the other side.

        Parameters
        ----------
        share : float, default 0.5
            A predicted parcel has merged the true parcels of which it covers more than this share, if there are
            several. A true parcel is split if it holds more than this share of several predicted ones.

        Returns
        -------
        list of ParcelFault
            The largest first.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer import metrics
        >>> two = np.array([[1, 1, 0, 1, 1]], bool)
        >>> one = np.ones((1, 5), bool)
        >>> [fault.kind for fault in metrics.parcel_evidence(two, one).faults()]
        ['split']
        """
        return list(Faults(self, checked("share", share, Number(0, 1))))

    def errors_of(self, fault: ParcelFault) -> tuple[float, float]:
        """Measure one fault.

        Parameters
        ----------
        fault : ParcelFault
            One of this evidence's `faults`.

        Returns
        -------
        oc, uc : float
            The errors of its predicted parcels, weighted by area. NaN for a missed parcel, which has none.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer import metrics
        >>> two = np.array([[1, 1, 0, 1, 1]], bool)
        >>> one = np.ones((1, 5), bool)
        >>> evidence = metrics.parcel_evidence(one, two)
        >>> evidence.errors_of(evidence.faults()[0])
        (0.0, 0.6)
        """
        own = np.array(fault.pred, np.int64) - 1
        areas = self.overlaps.pred_areas[own]
        over, under = ratio(np.array([self.oc[own], self.uc[own]]) @ areas, areas.sum(), np.nan)
        return float(over), float(under)


class Faults:
    """A tile's faults, largest first. They are kept as arrays, since each of a million specks is one.

    `kinds` has each fault's position in `FAULT_KINDS`. `pred` and `gt` are two rows, sorted by the first: a fault, and
    the position of a parcel that it involves.
    """

    def __init__(self, evidence: ParcelEvidence, share: float = 0.5) -> None:
        self._evidence, table = evidence, evidence.overlaps
        covered = _of_several(table.pred, table.shared > share * table.gt_areas[table.gt])
        held = _of_several(table.gt, table.shared > share * table.pred_areas[table.pred])
        merged, merger_of = np.unique(table.pred[covered], return_inverse=True)
        split, split_of = np.unique(table.gt[held], return_inverse=True)
        missed, invented = np.flatnonzero(evidence.missed), np.flatnonzero(evidence.partner < 0)
        areas = table.pred_areas[merged], table.gt_areas[split], table.gt_areas[missed], table.pred_areas[invented]
        sizes, order = list(map(len, areas)), np.argsort(-np.concatenate(areas), kind="stable")
        self.kinds, self._areas = np.arange(len(sizes)).repeat(sizes)[order], np.concatenate(areas)[order]
        mergers, splits, misses, inventions = np.split(np.argsort(order), np.cumsum(sizes)[:-1])
        self.pred = _by_fault((mergers, merged), (splits[split_of], table.pred[held]), (inventions, invented))
        self.gt = _by_fault((mergers[merger_of], table.gt[covered]), (splits, split), (misses, missed))

    def __len__(self) -> int:
        return len(self.kinds)

    def __iter__(self) -> Iterator[ParcelFault]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> ParcelFault:
        pred, gt = (side[1, slice(*side[0].searchsorted([index, index + 1]))] for side in (self.pred, self.gt))
        starts, stops = np.concatenate([self._evidence.pred.boxes[pred], self._evidence.gt.boxes[gt]]).T
        (top, left), (bottom, right) = starts.min(axis=1).tolist(), stops.max(axis=1).tolist()
        labels = tuple((pred + 1).tolist()), tuple((gt + 1).tolist())
        return ParcelFault(FAULT_KINDS[self.kinds[index]], *labels, (top, left, bottom, right), int(self._areas[index]))

    @property
    def counts(self) -> dict[str, int]:
        return dict(zip(FAULT_KINDS, np.bincount(self.kinds, minlength=len(FAULT_KINDS)).tolist(), strict=True))


def _of_several(owners: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The positions of the chosen pairs whose owner has more than one such."""
    own = owners[chosen]
    return np.flatnonzero(chosen)[np.bincount(own)[own] > 1]


def _by_fault(*parts: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    rows = np.concatenate(parts, axis=1)
    return rows.take(np.argsort(rows[0], kind="stable"), axis=1)


def parcel_evidence(
    pred: ArrayLike, gt: ArrayLike, *, objects: ObjectRule = "auto", ignore: ArrayLike | None = None
) -> ParcelEvidence:
    """Pair each predicted parcel with the true parcel that it overlaps most.

    Parameters
    ----------
    pred, gt : array_like
        2-D masks, or images with one id for each parcel. 0 is background.
    objects : {"auto", "components", "ids"}, default "auto"
        "components" takes 8-connected components, as GTPBD's script does, and "ids" one parcel for each value.
        "auto" takes ids from an array that holds several non-zero values.
    ignore : array_like, optional
        A mask of nodata pixels, which are cleared on both sides before parcels are found.

    Returns
    -------
    ParcelEvidence
        The errors that `goc`, `guc` and `gtc` average.

    References
    ----------
    .. [1] "GTPBD: A Fine-Grained Global Terraced Parcel and Boundary Dataset", arXiv:2507.14697.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> two = np.array([[1, 1, 0, 1, 1]], bool)
    >>> one = np.ones((1, 5), bool)
    >>> evidence = metrics.parcel_evidence(two, one)
    >>> evidence.partner.tolist(), evidence.oc.tolist()
    ([0, 0], [0.6, 0.6])
    """
    found, true = (
        find_objects(arguments.plane(values, role), objects=objects, ignore=ignore, role=role)
        for values, role in ((pred, "prediction"), (gt, "ground truth"))
    )
    return pair_parcels(found, true)


def pair_parcels(found: Objects, true: Objects) -> ParcelEvidence:
    """The same from parcels that are already numbered."""
    table = overlaps(found, true)
    order = np.lexsort((-table.shared, table.pred))  # Stable, so ties keep their raster order.
    best = order[np.diff(table.pred[order], prepend=-1) > 0]
    rows, columns, shared = table.pred[best], table.gt[best], table.shared[best]
    partner, oc, uc = np.full(found.count, -1), np.ones(found.count), np.ones(found.count)
    partner[rows] = columns
    oc[rows] = 1 - shared / table.gt_areas[columns]
    uc[rows] = 1 - shared / table.pred_areas[rows]
    return ParcelEvidence(found, true, table, partner, oc, uc)


def goc(vector: np.ndarray, *, form: Form = "safe") -> np.ndarray:
    """Global over-segmentation error (GTPBD), in [0, 1]; lower is better. Split parcels raise it.

    A tile with parcels and no prediction scores 1, or 0 as "released". Two empty masks score 0.
    """
    return _mean_error(vector, _GOC, form)


def guc(vector: np.ndarray, *, form: Form = "safe") -> np.ndarray:
    """Global under-segmentation error (GTPBD), in [0, 1]; lower is better. Merged parcels raise it.

    A tile with parcels and no prediction scores 1, or 0 as "released". Two empty masks score 0.
    """
    return _mean_error(vector, _GUC, form)


def gtc(vector: np.ndarray, *, form: Form = "safe", total: Total = "rms") -> np.ndarray:
    """Global total error (GTPBD), in [0, 1]; lower is better. Empty tiles score as in `goc`.

    "rms" follows the released script. "sum" is GOC + GUC, in [0, 2], as one summary of the paper has it.
    """
    if checked("total", total, Choice(*get_args(Total))) == "sum":
        return goc(vector, form=form) + guc(vector, form=form)
    return _mean_error(vector, _GTC, form)


def missed_share(vector: np.ndarray) -> np.ndarray:
    """The share of true parcels that no prediction touches, in [0, 1]; lower is better.

    Pooled over tiles, and undefined without parcels. It is this project's addition to GTPBD's errors.
    """
    return ratio(vector[..., _MISSED], vector[..., _PARCELS], np.nan)


def blank_tiles(vector: np.ndarray) -> np.ndarray:
    """How many tiles have parcels and no prediction."""
    return vector[..., _BLANK]


def missed_parcels(vector: np.ndarray) -> np.ndarray:
    """How many true parcels no prediction touches."""
    return vector[..., _MISSED]


def _mean_error(vector: np.ndarray, column: int, form: Form) -> np.ndarray:
    blank_errors = blank_tiles(vector) if is_safe(form) else 0  # Such a tile is stored as released, with errors of 0.
    return ratio(vector[..., column] + blank_errors, vector[..., _TILES], np.nan)


def is_safe(form: Form) -> bool:
    return checked("form", form, Choice(*get_args(Form))) == "safe"
