"""How well two objects coincide, for the pairs that could match and no others.

Each criterion returns three arrays with an entry for each such pair: the predicted object's position, the true
object's position, and an overlap or a distance. Objects are 2-D or 3-D, and their boxes' stops are exclusive.
"""

import numpy as np

from explorer.metrics.core.overlaps import Objects, Overlaps, overlaps

Candidates = tuple[np.ndarray, np.ndarray, np.ndarray]


def by_boundary(pred: Objects, gt: Objects, table: Overlaps, band: int, void: np.ndarray | None) -> Candidates:
    """The smaller of mask IoU and Boundary IoU. Bands are drawn before void is cut away."""
    bands = overlaps(_band(pred, band).without(void), _band(gt, band))
    return table.pred, table.gt, np.minimum(table.iou, bands.look_up(bands.iou, table.pred, table.gt))


def _band(objects: Objects, width: int) -> Objects:
    """Each object's pixels within a chessboard distance of anything else, the outside included."""
    from scipy import ndimage

    size = 2 * min(width, max(objects.labels.shape)) + 1
    low, high = (way(objects.labels, size, mode="constant") for way in (ndimage.minimum_filter, ndimage.maximum_filter))
    return objects.without(low == high)


def by_box(pred: Objects, gt: Objects) -> Candidates:
    """The IoU of tight boxes, which can be high where the masks do not touch."""
    (pred_start, pred_stop), (gt_start, gt_stop) = np.moveaxis(pred.boxes, -1, 0), np.moveaxis(gt.boxes, -1, 0)
    pred_sides, gt_sides = pred_stop - pred_start, gt_stop - gt_start
    # Boxes that meet have centres no farther apart, along any axis, than the longest side of the two.
    rows, columns = _within(pred.boxes.mean(axis=2), gt.boxes.mean(axis=2), pred_sides.max(axis=1), np.inf)
    more_columns, more_rows = _within(gt.boxes.mean(axis=2), pred.boxes.mean(axis=2), gt_sides.max(axis=1), np.inf)
    keys = np.union1d(rows * gt.count + columns, more_rows * gt.count + more_columns)
    rows, columns = np.divmod(keys, max(gt.count, 1))
    sides = np.minimum(pred_stop[rows], gt_stop[columns]) - np.maximum(pred_start[rows], gt_start[columns])
    intersection = sides.clip(0).prod(axis=1)
    union = pred_sides.prod(axis=1)[rows] + gt_sides.prod(axis=1)[columns] - intersection
    return rows, columns, intersection / np.maximum(union, 1)


def by_centre(pred: Objects, gt: Objects, reach: float, spacing: np.ndarray) -> Candidates:
    """The distance between centroids, for pairs within reach."""
    present = np.flatnonzero(~np.isnan(pred.centres[:, 0]))
    left, right = pred.centres * spacing, gt.centres * spacing
    # The tree rounds differently, so it only proposes; the caller compares the distances returned.
    rows, columns = _within(left[present], right, reach * (1 + 1e-9) + 1e-9, 2)
    return present[rows], columns, np.linalg.norm(left[present[rows]] - right[columns], axis=1)


def by_point(pred: Objects, gt: Objects, spacing: np.ndarray, *, in_box: bool) -> Candidates:
    """The distance between centroids, for pairs in which the prediction's lies on the true mask or in its box."""
    present = np.flatnonzero(~np.isnan(pred.centres[:, 0]))
    pixels = np.floor(pred.centres[present] + 0.5).astype(np.int64)
    if in_box:
        start, stop = np.moveaxis(gt.boxes, -1, 0)
        columns, rows = _within((start + stop) / 2, pixels, (stop - start).max(axis=1) / 2, np.inf)
        inside = ((start[columns] <= pixels[rows]) & (pixels[rows] < stop[columns])).all(axis=1)
    else:
        rows, columns = np.arange(len(present)), gt.labels[tuple(pixels.T)].astype(np.int64) - 1
        inside = columns >= 0
    rows, columns = present[rows[inside]], columns[inside]
    return rows, columns, np.linalg.norm((pred.centres[rows] - gt.centres[columns]) * spacing, axis=1)


def _within(
    points: np.ndarray, others: np.ndarray, reach: float | np.ndarray, norm: float
) -> tuple[np.ndarray, np.ndarray]:
    from scipy.spatial import KDTree

    near = KDTree(others).query_ball_point(points, reach, p=norm, return_sorted=True)
    rows = np.repeat(np.arange(len(points)), np.array([len(each) for each in near], np.int64))
    return rows, np.array([column for each in near for column in each], np.int64)
