"""Parcels at the level of objects: over- and under-segmentation (GTPBD, arXiv 2507.14697).

Each predicted parcel s is paired with the true parcel o that it overlaps most, the first in raster
order on ties. OC = 1 − |s∩o|/|o|, UC = 1 − |s∩o|/|s| and TC = √((OC² + UC²)/2); all three are 1
without overlap. A tile's errors are their means weighted by |s|, and tiles count equally.

The released script has two traps: a tile with nothing predicted scores a perfect 0, and missed
parcels cost nothing. The "safe" form scores such a tile 1, and `missed_share` counts the misses.

The reductions take `ParcelEvidence.vector`, or a weighted sum or mean of those, on the last axis.
"""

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
        share = checked("share", share, Number(0, 1))
        table, nothing = self.overlaps, np.zeros(0, np.int64)
        covered = table.shared > share * table.gt_areas[table.gt]
        held = table.shared > share * table.pred_areas[table.pred]
        found = [self._fault("merged", one, many) for one, many in _several(table.pred[covered], table.gt[covered])]
        found += [self._fault("split", many, one) for one, many in _several(table.gt[held], table.pred[held])]
        found += [self._fault("missed", nothing, one) for one in np.argwhere(self.missed)]
        found += [self._fault("invented", one, nothing) for one in np.argwhere(self.partner < 0)]
        return sorted(found, key=lambda fault: -fault.area)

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

    def _fault(self, kind: FaultKind, pred: np.ndarray, gt: np.ndarray) -> ParcelFault:
        starts, stops = np.concatenate([self.pred.boxes[pred], self.gt.boxes[gt]]).T
        (top, left), (bottom, right) = starts.min(axis=1).tolist(), stops.max(axis=1).tolist()
        area = self.overlaps.pred_areas[pred[0]] if kind in ("merged", "invented") else self.overlaps.gt_areas[gt[0]]
        labels = tuple((pred + 1).tolist()), tuple((gt + 1).tolist())
        return ParcelFault(kind, *labels, (top, left, bottom, right), int(area))


def _several(owners: np.ndarray, members: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each owner that has more than one member, with its members."""
    order = np.argsort(owners, kind="stable")
    _, starts, sizes = np.unique(owners[order], return_index=True, return_counts=True)
    groups = [order[start : start + size] for start, size in zip(starts[sizes > 1], sizes[sizes > 1], strict=True)]
    return [(owners[group[:1]], members[group]) for group in groups]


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
