"""A label map's classes: which to show first, what to call them, and their surface distances."""

import math
from dataclasses import dataclass

import numpy as np

from explorer.metrics.labels.options import LabelConventions
from explorer.metrics.labels.pair import LabelPair
from explorer.metrics.labels.surface.distances import Hd95Convention, SurfaceDistances
from explorer.plots.layers.planes import Plane
from explorer.protocols.protocol import Protocol

HD95: dict[Hd95Convention, tuple[str, str]] = {
    "directed-max": ("#d6336c", "MONAI"),
    "pooled": ("#009e73", "medpy"),
    "area-weighted": ("#8c6bd8", "DeepMind"),
}
"""Each convention's colour, and a library that follows it."""
_BINS = 40


def present(pair: LabelPair) -> list[str]:
    counts = pair.counts
    return [name for name, size in zip(pair.classes, counts.tp + counts.fp + counts.fn, strict=True) if size]


def hardest(pair: LabelPair, *, with_surfaces: bool = False) -> str:
    """The class with the lowest Dice, or "" if there is none. One that a side lacks has no surfaces."""
    counts = pair.counts
    lacking = (counts.tp + counts.fp == 0) | (counts.tp + counts.fn == 0)
    dice = dict(zip(pair.classes, np.where(lacking & with_surfaces, 2 + counts.dice(), counts.dice()), strict=True))
    return min(present(pair), key=dice.__getitem__, default="")


def class_title(protocol: Protocol, label: object) -> str:
    name = protocol._family.class_name(str(label), protocol)
    return "background" if name == "0" else f"class {name}" if name.isdecimal() else name


def worst_index(pair: LabelPair, name: str, axis: int) -> int:
    """The slice in which a class, or "" for all, has the most errors or else is largest. Without any, the middle."""
    counts = [pair.errors_along(each, axis) for each in present(pair) if name in ("", each)]
    if not counts:
        return int(pair.gt.shape[axis] // 2)
    wrong, right = np.sum([(each.fp + each.fn, each.tp) for each in counts], axis=0)
    return int((wrong if wrong.any() else right).argmax())


def most_confused(matrix: np.ndarray, most: int) -> np.ndarray:
    """The places of the classes with the most errors, in order."""
    wrong = matrix.sum(axis=0) + matrix.sum(axis=1) - 2 * matrix.diagonal()
    return np.sort(np.argsort(-wrong, kind="stable")[:most])


def brief(count: int) -> str:
    return f"{count / 1e6:.0f}M" if count >= 1e6 else f"{count / 1e3:.0f}k" if count >= 1e3 else str(count)


@dataclass(frozen=True)
class ClassDistances:
    """One class's distances, between voxels and between surface elements. `scored` is the protocol's of the two."""

    voxels: SurfaceDistances
    elements: SurfaceDistances
    scored: SurfaceDistances
    tolerance: float
    unit: str

    @classmethod
    def of(cls, pair: LabelPair, name: str, options: LabelConventions) -> "ClassDistances | None":
        """None if a side lacks the class."""
        voxels = next(pair.surfaces("voxel", name)) if name in pair.classes else None
        if voxels is None or not math.isfinite(voxels.hd()):
            return None
        elements, tolerance = next(pair.surfaces("element", name)), options.tolerance_of(pair.classes.index(name))
        scored = elements if options.surface == "element" else voxels
        return cls(
            voxels, elements, scored, tolerance, "mm" if pair.spacing else "pixels" if pair.gt.ndim == 2 else "voxels"
        )

    @property
    def reach(self) -> float:
        """The end of the colour scale."""
        return max(self.voxels.hd(), self.tolerance, 1e-9)

    def hd95(self, convention: Hd95Convention) -> float:
        return (self.elements if convention == "area-weighted" else self.voxels).hd95(convention)

    def histogram(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The bins' edges, and the counts from the prediction and from the GT."""
        edges = np.linspace(0, self.reach * 1.05, _BINS + 1)
        pred, gt = (np.histogram(side.distances, edges)[0] for side in (self.voxels.pred_to_gt, self.voxels.gt_to_pred))
        return edges, pred, gt

    def points(self) -> tuple[np.ndarray, np.ndarray]:
        """Both surfaces' voxels, and each one's distance as a share of `reach`."""
        sides = self.voxels.pred_to_gt, self.voxels.gt_to_pred
        points = np.concatenate([side.points for side in sides]).astype(np.intp)
        return points, np.concatenate([side.distances for side in sides]) / self.reach


def distance_codes(
    points: np.ndarray, shares: np.ndarray, shape: tuple[int, ...], plane: Plane | None = None, index: int = 0
) -> np.ndarray:
    """The surfaces in an image, or in one slice of a volume, as codes from 1 to 255. Elsewhere is 0."""
    if plane is None:
        codes, place = np.zeros(shape, np.uint8), list(points.T)
    else:
        inside = points[:, plane.axis] == index
        codes, shares = np.zeros([shape[axis] for axis in plane.axes], np.uint8), shares[inside]
        place = [plane.turned(side, points[inside, axis], shape) for side, axis in enumerate(plane.axes)]
    np.maximum.at(codes, tuple(place), 1 + (254 * shares).astype(np.uint8))
    return codes
