"""The distances between two surfaces, and their reductions. `distances` documents the conventions."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from explorer._options import Choice, Number, checked
from explorer.errors import InputError

Surface = Literal["voxel", "element"]
Hd95Convention = Literal["directed-max", "pooled", "area-weighted"]


@dataclass(frozen=True, eq=False)
class DirectedDistances:
    """One mask's surface, and how far each of its n points lies from the other mask's.

    Parameters
    ----------
    points : ndarray
        (n, ndim) float32 array indices, in no set order. Elements lie at half-integers.
    distances : ndarray
        (n,) distances; infinite when the other mask is empty.
    weights : ndarray
        (n,) ones for voxels; lengths or areas for elements.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> gt = np.pad(np.ones((4, 4), bool), 2)
    >>> pred = np.roll(gt, 1, axis=1)
    >>> found = metrics.surface_distances(pred, gt, spacing=(1, 2))
    >>> found.pred_to_gt.points.shape
    (12, 2)
    """

    points: np.ndarray
    distances: np.ndarray
    weights: np.ndarray

    def mean(self) -> float:
        """The weighted mean distance; NaN without points.

        Returns
        -------
        float
            The distance in mm, or in voxels without a spacing.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer import metrics
        >>> gt = np.pad(np.ones((4, 4), bool), 2)
        >>> pred = np.roll(gt, 1, axis=1)
        >>> found = metrics.surface_distances(pred, gt, spacing=(1, 2))
        >>> round(found.pred_to_gt.mean(), 3)
        0.833
        """
        return float(np.average(self.distances, weights=self.weights)) if len(self.distances) else math.nan


@dataclass(frozen=True, eq=False)
class SurfaceDistances:
    """Both directions between two surfaces.

    With one mask empty every distance is infinite and NSD is 0. With both empty all are NaN.

    Parameters
    ----------
    pred_to_gt : DirectedDistances
        The prediction's surface.
    gt_to_pred : DirectedDistances
        The ground truth's surface.
    surface : {"voxel", "element"}
        Whether the points are voxels or elements.
    unit : {"mm", "voxel"}
        "mm" when a spacing was given, else "voxel".

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> gt = np.pad(np.ones((4, 4), bool), 2)
    >>> pred = np.roll(gt, 1, axis=1)
    >>> found = metrics.surface_distances(pred, gt, spacing=(1, 2))
    >>> float(found.gt_to_pred.distances.max()), found.unit
    (2.0, 'mm')
    """

    pred_to_gt: DirectedDistances
    gt_to_pred: DirectedDistances
    surface: Surface
    unit: Literal["mm", "voxel"]

    def hd(self) -> float:
        """The largest distance.

        Returns
        -------
        float
            The distance in mm, or in voxels without a spacing.

        References
        ----------
        .. [1] Huttenlocher, Klanderman and Rucklidge, "Comparing images using the Hausdorff distance", IEEE TPAMI,
           1993.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer import metrics
        >>> gt = np.pad(np.ones((4, 4), bool), 2)
        >>> pred = np.roll(gt, 1, axis=1)
        >>> found = metrics.surface_distances(pred, gt, spacing=(1, 2))
        >>> round(found.hd(), 3)
        2.0
        """
        return self._unless_empty(lambda *sides: max(side.distances.max() for side in sides))

    def hd95(self, convention: Hd95Convention = "directed-max") -> float:
        """The larger of the two directions' 95th percentiles, or that of both "pooled".

        Elements count by their area, so on them "area-weighted" is another name for "directed-max".

        Parameters
        ----------
        convention : {"directed-max", "pooled", "area-weighted"}, default "directed-max"
            Which percentile to take.

        Returns
        -------
        float
            The distance in mm, or in voxels without a spacing.

        References
        ----------
        .. [1] Huttenlocher, Klanderman and Rucklidge, "Comparing images using the Hausdorff distance", IEEE TPAMI,
           1993.
        .. [2] Maier-Hein et al., "Metrics reloaded: recommendations for image analysis validation", Nature Methods,
           2024. arXiv:2206.01653.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer import metrics
        >>> gt = np.pad(np.ones((4, 4), bool), 2)
        >>> pred = np.roll(gt, 1, axis=1)
        >>> found = metrics.surface_distances(pred, gt, spacing=(1, 2))
        >>> round(found.hd95(), 3)
        2.0
        """
        convention = checked("convention", convention, Choice(*get_args(Hd95Convention)))
        if convention == "area-weighted" and self.surface != "element":
            raise InputError('Voxel surfaces have no areas. For an area-weighted HD95, pass surface="element".')
        if convention == "pooled":
            return self._unless_empty(
                lambda pred, gt: self._percentile(
                    np.append(pred.distances, gt.distances), np.append(pred.weights, gt.weights)
                )
            )
        return self._unless_empty(lambda *sides: max(self._percentile(s.distances, s.weights) for s in sides))

    def assd(self) -> float:
        """The mean over both surfaces together.

        Returns
        -------
        float
            The distance in mm, or in voxels without a spacing.

        References
        ----------
        .. [1] Maier-Hein et al., "Metrics reloaded: recommendations for image analysis validation", Nature Methods,
           2024. arXiv:2206.01653.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer import metrics
        >>> gt = np.pad(np.ones((4, 4), bool), 2)
        >>> pred = np.roll(gt, 1, axis=1)
        >>> found = metrics.surface_distances(pred, gt, spacing=(1, 2))
        >>> round(found.assd(), 3)
        0.833
        """
        return self._unless_empty(
            lambda pred, gt: np.average([pred.mean(), gt.mean()], weights=[pred.weights.sum(), gt.weights.sum()])
        )

    def masd(self) -> float:
        """The mean of the two directions' means.

        Returns
        -------
        float
            The distance in mm, or in voxels without a spacing.

        References
        ----------
        .. [1] Maier-Hein et al., "Metrics reloaded: recommendations for image analysis validation", Nature Methods,
           2024. arXiv:2206.01653.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer import metrics
        >>> gt = np.pad(np.ones((4, 4), bool), 2)
        >>> pred = np.roll(gt, 1, axis=1)
        >>> found = metrics.surface_distances(pred, gt, spacing=(1, 2))
        >>> round(found.masd(), 3)
        0.833
        """
        return self._unless_empty(lambda pred, gt: (pred.mean() + gt.mean()) / 2)

    def nsd(self, tolerance: float) -> float:
        """The share of both surfaces within `tolerance`, in `unit`, of the other.

        Parameters
        ----------
        tolerance : float
            The greatest distance that is no error, from 0 up.

        Returns
        -------
        float
            The share, from 0 to 1.

        References
        ----------
        .. [1] Nikolov et al., "Deep learning to achieve clinically applicable segmentation of head and neck anatomy
           for radiotherapy", 2018. arXiv:1809.04430.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer import metrics
        >>> gt = np.pad(np.ones((4, 4), bool), 2)
        >>> pred = np.roll(gt, 1, axis=1)
        >>> found = metrics.surface_distances(pred, gt, spacing=(1, 2))
        >>> round(found.nsd(tolerance=1), 3)
        0.667
        """
        tolerance = checked("tolerance", tolerance, Number(0))
        sides = self.pred_to_gt, self.gt_to_pred
        total = sum(side.weights.sum() for side in sides)
        within = sum(np.where(side.distances <= tolerance, side.weights, 0).sum() for side in sides)
        return float(within / total) if total else math.nan

    def _percentile(self, distances: np.ndarray, weights: np.ndarray) -> float:
        if self.surface == "voxel":
            return float(np.percentile(distances, 95))
        rising = np.argsort(distances)
        low, high = np.searchsorted(_shares(weights[rising]), [0.95 - 1e-9, 0.95 + 1e-9])
        if distances[rising[low]] != distances[rising[high]]:
            # At a share of exactly 19/20 rounding decides, so add in surface-distance's slower order.
            rising = np.lexsort((weights, distances))
            low = np.searchsorted(_shares(weights[rising]), 0.95)
        return float(distances[rising[low]])

    def _unless_empty(self, reduce: Callable[[DirectedDistances, DirectedDistances], float]) -> float:
        sizes = len(self.pred_to_gt.distances), len(self.gt_to_pred.distances)
        if all(sizes):
            return float(reduce(self.pred_to_gt, self.gt_to_pred))
        return math.inf if any(sizes) else math.nan


def _shares(weights: np.ndarray) -> np.ndarray:
    return np.cumsum(weights) / weights.sum()
