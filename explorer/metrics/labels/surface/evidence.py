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

    Attributes:
        points: (n, ndim) float32 array indices, in no set order. Elements lie at half-integers.
        distances: (n,) distances; infinite when the other mask is empty.
        weights: (n,) ones for voxels; lengths or areas for elements.
    """

    points: np.ndarray
    distances: np.ndarray
    weights: np.ndarray

    def mean(self) -> float:
        """The weighted mean distance; NaN without points."""
        return float(np.average(self.distances, weights=self.weights)) if len(self.distances) else math.nan


@dataclass(frozen=True, eq=False)
class SurfaceDistances:
    """Both directions between two surfaces.

    With one mask empty every distance is infinite and NSD is 0. With both empty all are NaN.

    Attributes:
        pred_to_gt: The prediction's surface.
        gt_to_pred: The ground truth's surface.
        surface: Whether the points are voxels or elements.
        unit: "mm" when a spacing was given, else "voxel".
    """

    pred_to_gt: DirectedDistances
    gt_to_pred: DirectedDistances
    surface: Surface
    unit: Literal["mm", "voxel"]

    def hd(self) -> float:
        """The largest distance."""
        return self._unless_empty(lambda *sides: max(side.distances.max() for side in sides))

    def hd95(self, convention: Hd95Convention = "directed-max") -> float:
        """The larger of the two directions' 95th percentiles, or that of both "pooled".

        Elements count by their area, so on them "area-weighted" is another name for "directed-max".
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
        """The mean over both surfaces together."""
        return self._unless_empty(
            lambda pred, gt: np.average([pred.mean(), gt.mean()], weights=[pred.weights.sum(), gt.weights.sum()])
        )

    def masd(self) -> float:
        """The mean of the two directions' means."""
        return self._unless_empty(lambda pred, gt: (pred.mean() + gt.mean()) / 2)

    def nsd(self, tolerance: float) -> float:
        """The share of both surfaces within `tolerance`, in `unit`, of the other."""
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
