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
    rows, columns = _meeting(pred.boxes, gt.boxes)
    sides = np.minimum(pred_stop[rows], gt_stop[columns]) - np.maximum(pred_start[rows], gt_start[columns])
    intersection = sides.prod(axis=1)
    union = pred_sides.prod(axis=1)[rows] + gt_sides.prod(axis=1)[columns] - intersection
    return rows, columns, intersection / union


def by_centre(pred: Objects, gt: Objects, reach: float, spacing: np.ndarray) -> Candidates:
    """The distance between centroids, for pairs within reach."""
    present = np.flatnonzero(~np.isnan(pred.centres[:, 0]))
    left, right = pred.centres * spacing, gt.centres * spacing
    # The tree rounds differently, so it only proposes; the caller compares the distances returned.
    rows, columns = _within(left[present], right, reach * (1 + 1e-9) + 1e-9)
    return present[rows], columns, np.linalg.norm(left[present[rows]] - right[columns], axis=1)


def by_point(pred: Objects, gt: Objects, spacing: np.ndarray, *, in_box: bool) -> Candidates:
    """The distance between centroids, for pairs in which the prediction's lies on the true mask or in its box."""
    present = np.flatnonzero(~np.isnan(pred.centres[:, 0]))
    pixels = np.floor(pred.centres[present] + 0.5).astype(np.int64)
    if in_box:
        columns, rows = _meeting(gt.boxes, np.stack([pixels, pixels + 1], axis=-1))
    else:
        under = gt.labels[tuple(pixels.T)].astype(np.int64)
        rows, columns = np.flatnonzero(under), under[under > 0] - 1
    rows = present[rows]
    return rows, columns, np.linalg.norm((pred.centres[rows] - gt.centres[columns]) * spacing, axis=1)


def _meeting(boxes: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the pairs of boxes that share a pixel, sorted.

    The others are halved again and again into groups of neighbours, and a box follows only the groups whose joint box
    it meets. A search by distance would propose nearly every pair of long, thin boxes.
    """
    if not len(others):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    ndim, order = others.shape[1], np.arange(len(others))
    corners = np.concatenate([others[..., 0], others[..., 1]], axis=1)
    rows, groups = np.arange(len(boxes)), np.zeros(len(boxes), np.int64)
    size = 1 << (len(others) - 1).bit_length()
    while True:
        firsts = np.arange(0, len(others), size)
        low, high = (extreme.reduceat(corners[order], firsts) for extreme in (np.minimum, np.maximum))
        meets, groups = groups < len(firsts), np.minimum(groups, len(firsts) - 1)
        for axis in range(ndim):
            meets &= (boxes[rows, axis, 0] < high[groups, ndim + axis]) & (boxes[rows, axis, 1] > low[groups, axis])
        rows, groups = rows[meets], groups[meets]
        if size == 1:
            return np.divmod(np.sort(rows * len(others) + order[groups]), len(others))
        group_of = np.arange(len(others)) // size
        most_spread = (high - low).argmax(axis=1)[group_of]
        order = order[np.lexsort((corners[order, most_spread], group_of))]
        rows, groups, size = rows.repeat(2), (2 * groups[:, None] + np.arange(2)).ravel(), size // 2


def _within(points: np.ndarray, others: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    from scipy.spatial import KDTree

    near = KDTree(others).query_ball_point(points, reach, return_sorted=True)
    rows = np.repeat(np.arange(len(points)), np.array([len(each) for each in near], np.int64))
    return rows, np.array([column for each in near for column in each], np.int64)
