"""Distances between the surfaces of two 2-D or 3-D masks.

Distances are Euclidean. `spacing` gives each array axis's step in mm; without it they are in voxels.
Outside the array is background. There are two kinds of surface:

- "voxel" (medpy, MONAI, MetricsReloaded): the foreground voxels with a background face-neighbour,
  all of equal weight. Percentiles interpolate linearly.
- "element" (DeepMind's surface-distance): the centres of the 2×2 or 2×2×2 windows that hold both
  values, weighted by their marching-cubes length or area. A percentile is the first distance whose
  cumulative weight reaches the share.

Each function here finds the surfaces anew. For several measures, reduce one `surface_distances`.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from explorer._options import Choice, checked
from explorer.errors import InputError
from explorer.metrics.core.arguments import as_spacing
from explorer.metrics.labels.scans import Box, as_label_maps, as_labels, enclosing, label_boxes, memory_order
from explorer.metrics.labels.surface.areas import element_sizes
from explorer.metrics.labels.surface.evidence import DirectedDistances, Hd95Convention, Surface, SurfaceDistances
from explorer.metrics.labels.surface.nearest import nearest_distances
from explorer.metrics.labels.surface.points import as_masks, require_plane_or_volume, surface_points

Spacing = Sequence[float] | np.ndarray | None


def surface_distances(
    pred: ArrayLike, gt: ArrayLike, *, spacing: Spacing = None, surface: Surface = "voxel"
) -> SurfaceDistances:
    """Every surface point of two masks, with its distance to the other surface.

    Parameters
    ----------
    pred : array_like
        The predicted mask, 2-D or 3-D: boolean, or 0 and one other value.
    gt : array_like
        The true mask, of the same shape.
    spacing : sequence of float, optional
        Each array axis's step in mm. Without it, distances are in voxels.
    surface : {"voxel", "element"}, default "voxel"
        Boundary voxels of equal weight, or marching-cubes elements weighted by their area.

    Returns
    -------
    SurfaceDistances
        Both directions, from which every surface measure follows without another search.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> gt = np.pad(np.ones((4, 4), bool), 2)
    >>> pred = np.roll(gt, 1, axis=1)
    >>> found = metrics.surface_distances(pred, gt, spacing=(1, 2))
    >>> found.hd(), found.unit
    (2.0, 'mm')
    """
    return next(label_surfaces(*as_masks(pred, gt), {"mask": [1]}, spacing=spacing, surface=surface))[1]


def label_surfaces(
    pred: ArrayLike,
    gt: ArrayLike,
    regions: Mapping[str, Sequence[int]],
    *,
    spacing: Spacing = None,
    surface: Surface = "voxel",
) -> Iterator[tuple[str, SurfaceDistances]]:
    """The name and surface distances of each region, a union of labels, of two label maps.

    One pass over each map checks it and finds every label's bounding box. A region is then measured
    from its crops only when the iterator reaches it, so do not change the maps meanwhile.
    """
    pred, gt = as_label_maps(pred, gt)
    require_plane_or_volume(gt)
    surface = checked("surface", surface, Choice(*get_args(Surface)))
    spacing_mm = as_spacing(spacing, gt.ndim).tolist()
    if not isinstance(regions, Mapping):
        raise InputError(f"regions is {regions!r}. Map each name to its labels, as in {{'kidney': [1, 2]}}.")
    members = {name: as_labels(labels, f"The region {name!r}") for name, labels in regions.items()}
    pred_boxes, gt_boxes = label_boxes(pred, "prediction"), label_boxes(gt, "ground truth")
    order, elements = memory_order(gt), surface == "element"
    sizes = element_sizes(spacing_mm) if elements else np.ones(1)

    def find(labels: np.ndarray, boxes: dict[int, Box], region: list[int]) -> tuple[np.ndarray, np.ndarray]:
        present = [label for label in region if label in boxes]
        return surface_points(labels, present, enclosing(boxes[label] for label in present), order, elements=elements)

    def directed(points: np.ndarray, codes: np.ndarray, targets: np.ndarray) -> DirectedDistances:
        distances = nearest_distances(points, targets, spacing_mm, order)
        indices = np.empty(points.shape, np.float32)
        for column, axis in enumerate(order):
            indices[:, axis] = points[:, column]
        if elements:
            indices -= 0.5
        return DirectedDistances(indices, distances, sizes[codes])

    def measure(region: list[int]) -> SurfaceDistances:
        pred_points, pred_codes = find(pred, pred_boxes, region)
        gt_points, gt_codes = find(gt, gt_boxes, region)
        sides = directed(pred_points, pred_codes, gt_points), directed(gt_points, gt_codes, pred_points)
        return SurfaceDistances(*sides, surface, "voxel" if spacing is None else "mm")

    return ((name, measure(region)) for name, region in members.items())


def hd(pred: ArrayLike, gt: ArrayLike, *, spacing: Spacing = None, surface: Surface = "voxel") -> float:
    """The Hausdorff distance: the farthest that either surface lies from the other, as in medpy.

    0 or more; lower is better. One empty mask gives infinity, and two give NaN.

    Parameters
    ----------
    pred : array_like
        The predicted mask, 2-D or 3-D: boolean, or 0 and one other value.
    gt : array_like
        The true mask, of the same shape.
    spacing : sequence of float, optional
        Each array axis's step in mm. Without it, distances are in voxels.
    surface : {"voxel", "element"}, default "voxel"
        Boundary voxels of equal weight, or marching-cubes elements weighted by their area.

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
    >>> round(metrics.hd(pred, gt, spacing=(1, 2)), 3)
    2.0
    """
    return surface_distances(pred, gt, spacing=spacing, surface=surface).hd()


def hd95(
    pred: ArrayLike, gt: ArrayLike, *, spacing: Spacing = None, convention: Hd95Convention = "directed-max"
) -> float:
    """The 95th percentile of the surface distances: 0 or more; lower is better.

    Libraries disagree on which percentile, and a stray island can decide one and not another:

    - "directed-max" (MONAI, MetricsReloaded): the larger of the two directions', on voxels.
    - "pooled" (medpy): that of both directions together, on voxels.
    - "area-weighted" (surface-distance): the larger of the two directions', on elements.

    One empty mask gives infinity, and two give NaN.

    Parameters
    ----------
    pred : array_like
        The predicted mask, 2-D or 3-D: boolean, or 0 and one other value.
    gt : array_like
        The true mask, of the same shape.
    spacing : sequence of float, optional
        Each array axis's step in mm. Without it, distances are in voxels.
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
    >>> round(metrics.hd95(pred, gt, spacing=(1, 2)), 3)
    2.0
    """
    convention = checked("convention", convention, Choice(*get_args(Hd95Convention)))
    surface: Surface = "element" if convention == "area-weighted" else "voxel"
    return surface_distances(pred, gt, spacing=spacing, surface=surface).hd95(convention)


def assd(pred: ArrayLike, gt: ArrayLike, *, spacing: Spacing = None, surface: Surface = "voxel") -> float:
    """The average symmetric surface distance: one mean over both surfaces, as in medpy 0.5.2.

    0 or more; lower is better. The larger surface dominates it. One empty mask gives infinity, and
    two give NaN.

    Parameters
    ----------
    pred : array_like
        The predicted mask, 2-D or 3-D: boolean, or 0 and one other value.
    gt : array_like
        The true mask, of the same shape.
    spacing : sequence of float, optional
        Each array axis's step in mm. Without it, distances are in voxels.
    surface : {"voxel", "element"}, default "voxel"
        Boundary voxels of equal weight, or marching-cubes elements weighted by their area.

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
    >>> round(metrics.assd(pred, gt, spacing=(1, 2)), 3)
    0.833
    """
    return surface_distances(pred, gt, spacing=spacing, surface=surface).assd()


def masd(pred: ArrayLike, gt: ArrayLike, *, spacing: Spacing = None, surface: Surface = "voxel") -> float:
    """The mean of the two directions' average surface distances.

    0 or more; lower is better. One empty mask gives infinity, and two give NaN.

    Parameters
    ----------
    pred : array_like
        The predicted mask, 2-D or 3-D: boolean, or 0 and one other value.
    gt : array_like
        The true mask, of the same shape.
    spacing : sequence of float, optional
        Each array axis's step in mm. Without it, distances are in voxels.
    surface : {"voxel", "element"}, default "voxel"
        Boundary voxels of equal weight, or marching-cubes elements weighted by their area.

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
    >>> round(metrics.masd(pred, gt, spacing=(1, 2)), 3)
    0.833
    """
    return surface_distances(pred, gt, spacing=spacing, surface=surface).masd()


def nsd(
    pred: ArrayLike, gt: ArrayLike, *, tolerance: float, spacing: Spacing = None, surface: Surface = "voxel"
) -> float:
    """Normalised surface Dice: the share of both surfaces at most `tolerance` from the other.

    From 0 to 1; higher is better. The authors weight by area, which
    is `surface="element"`; MONAI and MetricsReloaded count voxels. The tolerance is in mm, or in voxels
    without a spacing. One empty mask gives 0, and two give NaN.

    Parameters
    ----------
    pred : array_like
        The predicted mask, 2-D or 3-D: boolean, or 0 and one other value.
    gt : array_like
        The true mask, of the same shape.
    tolerance : float
        The greatest distance that is no error, from 0 up.
    spacing : sequence of float, optional
        Each array axis's step in mm. Without it, distances are in voxels.
    surface : {"voxel", "element"}, default "voxel"
        Boundary voxels of equal weight, or marching-cubes elements weighted by their area.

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
    >>> round(metrics.nsd(pred, gt, tolerance=1, spacing=(1, 2)), 3)
    0.667
    """
    return surface_distances(pred, gt, spacing=spacing, surface=surface).nsd(tolerance)
