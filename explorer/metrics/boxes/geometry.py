"""The boxes of one image, true or detected, and boxes from a mask.

Corners are left, top, right and bottom, in pixels from the top left. With inclusive corners (PASCAL VOC,
Kvasir-SEG) a box is right − left + 1 wide; with exclusive ones (COCO), right − left.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from explorer._options import Choice, checked
from explorer.errors import InputError
from explorer.metrics.core import arguments, arrays
from explorer.metrics.core.arrays import for_numpy
from explorer.metrics.core.compiling import frozen, kernel
from explorer.metrics.core.overlaps import ObjectRule, find_objects
from explorer.metrics.counts import ratio
from explorer.metrics.objects.coco_masks import from_mask

Layout = Literal["xyxy", "xywh"]


@dataclass(frozen=True, eq=False)
class Boxes:
    """The boxes of one image. Build them with `Boxes.of`, which checks them.

    Attributes
    ----------
    corners : ndarray of shape (n, 4)
        Left, top, right, bottom. The measure decides whether the last two are inclusive.
    classes : ndarray of shape (n,)
        Each box's class name.
    scores : ndarray of shape (n,)
        Each box's confidence; 1 if none was given.
    crowd : ndarray of shape (n,)
        Whether each box is a crowd: never missed, and no detection on it is false.
    areas : ndarray of shape (n,)
        What COCO's size ranges go by; NaN where the box or mask should decide.
    segmentations : tuple or None
        Each box's COCO polygons or run-length encoding, if there are any.
    shape : tuple of int or None
        The image's height and width, which polygons need.

    Examples
    --------
    >>> from explorer import metrics
    >>> boxes = metrics.Boxes.of([[0, 0, 10, 10], [5, 5, 8, 9]], classes="polyp")
    >>> len(boxes), boxes.classes.tolist()
    (2, ['polyp', 'polyp'])
    """

    corners: np.ndarray
    classes: np.ndarray
    scores: np.ndarray
    crowd: np.ndarray
    areas: np.ndarray
    segmentations: tuple[Any, ...] | None = None
    shape: tuple[int, int] | None = None

    def __len__(self) -> int:
        return len(self.corners)

    @classmethod
    def of(
        cls,
        boxes: ArrayLike = (),
        *,
        layout: Layout = "xyxy",
        classes: str | Sequence[object] | np.ndarray = "object",
        scores: ArrayLike = 1.0,
        crowd: ArrayLike = False,
        areas: ArrayLike = np.nan,
        segmentations: Sequence[Any] | None = None,
        shape: tuple[int, int] | None = None,
    ) -> "Boxes":
        """Check rows of four numbers, and make boxes of them.

        A single class, score, flag or area applies to all the boxes.

        Parameters
        ----------
        boxes : array_like of shape (n, 4), optional
            One row for each box. Leave it out for an image without any.
        layout : {"xyxy", "xywh"}, default "xyxy"
            Whether a row ends with right and bottom, or with width and height as in COCO.
        classes : str or sequence, default "object"
            Class names or numbers, which are compared as text.
        scores : array_like, default 1.0
            Confidences, on any scale.
        crowd : array_like of bool, default False
            Whether a true box is a crowd.
        areas : array_like, optional
            Areas for COCO's size ranges, in place of the box's or mask's own.
        segmentations : sequence, optional
            Each box's COCO polygons or run-length encoding.
        shape : tuple of int, optional
            The image's height and width, which polygons need.

        Returns
        -------
        Boxes
            The boxes, as corners.

        Examples
        --------
        >>> from explorer import metrics
        >>> metrics.Boxes.of([[5, 5, 10, 20]], layout="xywh").corners.tolist()
        [[5.0, 5.0, 15.0, 25.0]]
        """
        layout = checked("layout", layout, Choice(*get_args(Layout)))
        corners = _converted(boxes, np.float64, "boxes")
        if corners.shape in ((0,), (4,)):
            corners = corners.reshape(-1, 4)
        if corners.ndim != 2 or corners.shape[1] != 4:
            raise InputError(f"The boxes have shape {corners.shape}. Pass one row of four numbers for each box.")
        _refuse(~np.isfinite(corners).all(axis=1), corners, "is not four finite numbers. Correct or remove it")
        sizes = corners[:, 2:] if layout == "xywh" else corners[:, 2:] - corners[:, :2]
        _refuse((sizes < 0).any(axis=1), corners, f"has a negative width or height. Check that the layout is {layout}")
        count = len(corners)
        confidences = _column(scores, np.float64, "scores", count)
        _refuse(~np.isfinite(confidences), corners, "has a score that is not a finite number. Correct or remove it")
        if segmentations is not None and len(segmentations) != count:
            raise InputError(f"There are {len(segmentations)} segmentations for {count} boxes. Pass one for each.")
        if layout == "xywh":
            corners[:, 2:] += corners[:, :2]
        return cls(
            corners,
            _column(classes, np.str_, "classes", count),
            confidences,
            _column(crowd, np.bool_, "crowd flags", count),
            _column(areas, np.float64, "areas", count),
            None if segmentations is None else tuple(segmentations),
            shape,
        )


def _converted(values: object, dtype: type, role: str) -> np.ndarray:
    try:
        return np.array(np.asarray(for_numpy(values)), dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"The {role} do not form an array ({error}). Pass one entry for each box.") from error


def _column(values: object, dtype: type, role: str, count: int) -> np.ndarray:
    column = _converted(values, dtype, role)
    if column.shape not in ((), (count,)):
        raise InputError(f"The {role} have shape {column.shape} for {count} boxes. Pass one for each, or one for all.")
    return np.broadcast_to(column, count).copy()


def _refuse(wrong: Any, corners: np.ndarray, cause: str) -> None:
    if wrong.any():
        raise InputError(f"Box {wrong.argmax() + 1} of {len(wrong)}, {corners[wrong.argmax()].tolist()}, {cause}.")


class ClassCodes(NamedTuple):
    """The sorted class names of two sets of boxes, and each box's position among them."""

    names: tuple[str, ...]
    pred: np.ndarray
    gt: np.ndarray


def class_codes(pred: Boxes, gt: Boxes) -> ClassCodes:
    classes = pred.classes.tolist() + gt.classes.tolist()  # Python sorts and looks up text faster than NumPy.
    names = sorted(set(classes))
    positions = dict(zip(names, range(len(names)), strict=True))
    codes = np.fromiter(map(positions.get, classes), np.intp, len(classes))
    return ClassCodes(tuple(names), codes[: len(pred)], codes[len(pred) :])


def strongest_of_each_class(scores: np.ndarray, classes: np.ndarray, limit: int | None) -> np.ndarray:
    """Whether each detection is among the `limit` best of its class. Equal scores rank in the order given."""
    within = np.ones(len(scores), bool)
    if limit is not None and len(scores) > limit and np.bincount(classes).max() > limit:
        order = np.lexsort((-scores, classes))
        within[order] = np.arange(len(order)) - np.searchsorted(classes[order], classes[order]) < limit
    return within


def box_iou(pred: Boxes, gt: Boxes, *, inclusive: bool = True) -> np.ndarray:
    """(predicted, true): each pair's IoU, whatever their classes; 0 if neither has an area.

    With `inclusive` corners a box is right − left + 1 wide, as in PASCAL VOC and Kvasir-SEG.
    """
    shared = shared_areas(pred, gt, inclusive)
    union = box_areas(pred, inclusive)[:, None] + box_areas(gt, inclusive) - shared
    return ratio(shared, union)


def shared_areas(pred: Boxes, gt: Boxes, inclusive: bool = False) -> np.ndarray:
    left, top, right, bottom = pred.corners.T[:, :, None]
    true_left, true_top, true_right, true_bottom = gt.corners.T
    width = np.minimum(right, true_right) - np.maximum(left, true_left)
    height = np.minimum(bottom, true_bottom) - np.maximum(top, true_top)
    return _area(width, height, inclusive)


def box_areas(boxes: Boxes, inclusive: bool = False) -> np.ndarray:
    corners = boxes.corners
    return _area(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1], inclusive)


def _area(width: np.ndarray, height: np.ndarray, inclusive: bool) -> np.ndarray:
    if inclusive:
        width, height = width + 1, height + 1
    return np.maximum(width, 0) * np.maximum(height, 0)


def strongest_on_each(pred: Boxes, gt: Boxes, pred_starts: ArrayLike, gt_starts: ArrayLike) -> np.ndarray:
    """For each true box, the detection of any class with the highest score at an IoU of 0.5 or more; else -1.

    The boxes of image i are those from `starts[i]` up to `starts[i + 1]`.
    """
    strongest = np.full(len(gt), -1)
    found, scores, true = (frozen(np.asarray(each, np.float64)) for each in (pred.corners, pred.scores, gt.corners))
    _find_strongest(found, scores, true, np.asarray(pred_starts), np.asarray(gt_starts), strongest)
    return strongest


@kernel
def _find_strongest(
    pred: np.ndarray,
    scores: np.ndarray,
    gt: np.ndarray,
    pred_starts: np.ndarray,
    gt_starts: np.ndarray,
    out: np.ndarray,
) -> None:
    for image in range(len(gt_starts) - 1):
        for box in range(gt_starts[image], gt_starts[image + 1]):
            left, top, right, bottom = gt[box, 0], gt[box, 1], gt[box, 2], gt[box, 3]
            for row in range(pred_starts[image], pred_starts[image + 1]):
                across = min(pred[row, 2], right) - max(pred[row, 0], left)
                down = min(pred[row, 3], bottom) - max(pred[row, 1], top)
                areas = (pred[row, 2] - pred[row, 0]) * (pred[row, 3] - pred[row, 1]) + (right - left) * (bottom - top)
                is_on_box = across > 0 and down > 0 and across * down / (areas - across * down) >= 0.5
                if is_on_box and (out[box] < 0 or scores[row] > scores[out[box]]):
                    out[box] = row


def covered_share(corners: np.ndarray, shape: tuple[int, int] | None) -> float:
    """The share of the image that lies in any box, counted on a grid of at most 256 × 256; NaN without its size."""
    if not len(corners) or shape is None:
        return np.nan if len(corners) else 0.0
    height, width = shape
    rows, columns = min(height, 256), min(width, 256)
    shares = np.minimum(np.maximum(corners / (width, height, width, height), 0), 1)
    grid = np.zeros((rows, columns), bool)
    for left, top, right, bottom in np.rint(shares * (columns, rows, columns, rows)).astype(np.int64).tolist():
        grid[top : max(bottom, top + 1), left : max(right, left + 1)] = True
    return float(np.count_nonzero(grid) / grid.size)


def boxes_from_mask(
    mask: ArrayLike,
    *,
    probability: ArrayLike | None = None,
    name: str = "object",
    inclusive: bool = True,
    objects: ObjectRule = "auto",
    outlines: bool = False,
) -> Boxes:
    """Draw one tight box around each object of a mask. Kvasir-SEG states no rule; this one is ours.

    Parameters
    ----------
    mask : array_like
        A 2-D mask, or an image with one id for each object. 0 is background.
    probability : array_like, optional
        The map that the mask was cut from. A box's score is its mean over the object, and otherwise 1.
    name : str, default "object"
        The boxes' class.
    inclusive : bool, default True
        Whether right and bottom are the last pixel (for `match_boxes`) or one past it (for `match_coco`).
    objects : {"auto", "components", "ids"}, default "auto"
        One box for each 8-connected component, or for each id. "auto" takes ids if there are several.
    outlines : bool, default False
        Whether to keep each object's pixels too, as a COCO segmentation.

    Returns
    -------
    Boxes
        In the raster order of the objects' first pixels.

    Examples
    --------
    >>> from explorer import metrics
    >>> metrics.boxes_from_mask([[1, 1, 0, 0], [1, 0, 0, 1]]).corners.tolist()
    [[0.0, 0.0, 1.0, 1.0], [3.0, 1.0, 3.0, 1.0]]
    """
    found = find_objects(arguments.plane(mask, "mask"), objects=objects)
    scores = np.ones(found.count)
    if probability is not None:
        levels = arrays.as_levels(arguments.plane(probability, "prediction"))
        arrays.require_same_shape(levels.shape, found.labels.shape)
        owner = found.labels.ravel()
        scores = np.bincount(owner, levels.ravel())[1:] / np.bincount(owner)[1:] / arrays.full_scale(levels)
    starts, stops = np.moveaxis(found.boxes[:, ::-1], -1, 0)  # As x, y.
    corners = np.hstack([starts, stops - 1 if inclusive else stops])
    height, width = found.labels.shape
    encodings = [from_mask(found.labels == index + 1) for index in range(found.count)] if outlines else None
    return Boxes.of(corners, classes=name, scores=scores, segmentations=encodings, shape=(height, width))


def require_boxes(pred: object, gt: object) -> None:
    for role, given in (("prediction", pred), ("ground truth", gt)):
        if not isinstance(given, Boxes):
            raise InputError(f"The {role} is a {type(given).__name__}. Pass Boxes.of(rows, scores=..., classes=...).")
