"""Arrays with a channel for each class (one-hot, softmax or logits), and the label maps that they stand for."""

from itertools import pairwise

import numpy as np

from explorer.data.formats.raster import Raster
from explorer.data.notes import FileNote
from explorer.data.reading import Reading
from explorer.errors import InputError

ARGMAX = FileNote("it has a channel for each class, and their argmax was taken")
_FROM_ONE = FileNote("its masks leave pixels uncovered, so those are 0 and the masks were numbered from 1")
_MAYBE_SIGMOID = FileNote(
    "its channels look like a sigmoid's, but the argmax gave each pixel a class; if no channel is the background's, "
    "cut each channel and save a label map",
    True,
)
# bfloat16 and 8-bit probabilities sum to 1 no more exactly than this.
_SUM_SLACK = 0.04
_FEWEST_IN_A_MASK = 16
_MOST_IN_A_STACK = 8
_IF_VOLUME = "If it is a volume, pass --set class_axis=none."


def take_argmax(raster: Raster, reading: Reading, shape: tuple[int, ...] | None = None) -> None:
    """Reduce a raster to labels if it has a class axis. `shape` is its GT's, if it is a prediction."""
    pixels = raster.pixels
    is_picture = raster.channels and (pixels.dtype.kind != "f" or not (pixels.min() < 0 or _sums_to_one(pixels, -1)))
    if reading.class_axis == "none" or pixels.ndim not in (3, 4) or is_picture:
        return
    if shape is not None and pixels.ndim != len(shape) + 1:
        if pixels.shape == shape and not reading.spacing and len(class_axes(pixels)) == 1:
            raise raster.refusal(
                "it has a channel for each class, and its GT, of the same shape, is not one-hot. Save the GT as a "
                f"label map, or score overlapping classes one by one. {_IF_VOLUME}"
            )
        return
    axis = _own_axis(raster, reading) if shape is None else _axis_beside(raster, reading, shape)
    if axis is not None:
        _reduce(raster, axis, reading)


def class_axes(pixels: np.ndarray) -> list[int]:
    """The axes along which every pixel is one-hot or a softmax."""
    return [axis for axis in range(pixels.ndim) if pixels.shape[axis] > 1 and _sums_to_one(pixels, axis)]


def may_hold_scores(pixels: np.ndarray) -> bool:
    """Whether the values are masks, probabilities or logits, rather than labels or 8-bit colours."""
    low = pixels.min()
    if pixels.dtype.kind == "f" and (low < 0 or not np.array_equal(pixels, np.rint(pixels))):
        return True
    return bool(low >= 0) and _is_two_valued(pixels)


def may_be_masks(volume: np.ndarray, spacing: tuple[float, ...]) -> bool:
    """Whether a volume may as well be the overlapping masks of some classes, along its first or last axis.

    Masks are few for their size, or else unlike their neighbours, which slices are not. A header gives
    such an axis a step of 1, whatever the pixels' size.
    """
    axis = 0 if len(volume) < volume.shape[-1] else -1
    if spacing and spacing[axis] != 1:
        return False
    planes = np.moveaxis(volume, axis, 0)
    side = min(planes.shape[1:])
    if len(planes) >= side or not volume.any() or not _is_two_valued(volume):
        return False
    if len(planes) <= min(_MOST_IN_A_STACK, side // 4):
        growth = np.diff([np.count_nonzero(plane) for plane in planes])
        if set(spacing) <= {1} or (growth > 0).all() or (growth < 0).all():  # A real pixel size needs nested masks.
            return True
    filled = (plane != 0 for plane in planes if plane.any())
    overlaps = [(np.count_nonzero(a & b), np.count_nonzero(a | b)) for a, b in pairwise(filled)]
    return bool(3 * sum(both for both, _ in overlaps) < sum(either for _, either in overlaps))


def _sums_to_one(pixels: np.ndarray, axis: int) -> bool:
    """Also to 255, as 8-bit files do, and after exp, as a log-softmax does."""
    lines = np.moveaxis(pixels, axis, -1)
    first = lines[(0,) * (pixels.ndim - 1)].astype(np.float64)
    is_log = pixels.dtype.kind == "f" and first.max() <= 0
    full = 255 if first.sum() > 2 else 1
    slack = _SUM_SLACK if pixels.dtype.kind == "f" or full == 255 else 0
    with np.errstate(over="ignore", invalid="ignore"):
        for part in (first, lines):  # One line is enough to tell most volumes.
            shares = np.exp(part, dtype=np.float32) if is_log else part
            if not (np.abs(shares.sum(axis=-1, dtype=np.float32) / full - 1) <= slack).all() or shares.min() < 0:
                return False
    return True


def _is_two_valued(pixels: np.ndarray) -> bool:
    top = pixels.max()
    return not top or np.count_nonzero(pixels) == np.count_nonzero(pixels == top)


def _named_axis(pixels: np.ndarray, reading: Reading) -> int | None:
    return {"first": 0, "last": pixels.ndim - 1}.get(reading.class_axis)


def _own_axis(raster: Raster, reading: Reading) -> int | None:
    """Of a GT, which has nothing to be compared with."""
    pixels, named = raster.pixels, _named_axis(raster.pixels, reading)
    if len(reading.spacing) == pixels.ndim:
        return None
    axes = class_axes(pixels)
    if named is not None and (named in axes or pixels.ndim == 4 or _are_disjoint_masks(pixels, named)):
        return named
    if len(axes) == 1:
        return axes[0]
    shortest = int(np.argmin(pixels.shape))
    if pixels.ndim == 4:
        raise _unsure(raster) if axes or not _is_two_valued(pixels) else _not_one_hot(raster)
    if not raster.spacing and shortest != 1 and _are_disjoint_masks(pixels, shortest, _FEWEST_IN_A_MASK):
        raise _not_one_hot(raster, f" {_IF_VOLUME}")
    return None


def _axis_beside(raster: Raster, reading: Reading, shape: tuple[int, ...]) -> int | None:
    """Of a prediction that has one axis more than its GT."""
    pixels = raster.pixels
    if (named := _named_axis(pixels, reading)) is not None:
        return named
    fitting = [axis for axis in range(pixels.ndim) if pixels.shape[:axis] + pixels.shape[axis + 1 :] == shape]
    summing = [axis for axis in class_axes(pixels) if axis in fitting or not fitting]
    if len(summing) == 1:
        return summing[0]
    if not may_hold_scores(pixels):
        return None
    if not fitting and raster.affine is not None and pixels.ndim == 4:
        return 3  # A header describes the first three axes, in whatever order.
    if not fitting and len(shape) == 2:  # It is yet to be resized, which keeps its proportions.
        proportions = {0: pixels.shape[1] / pixels.shape[2], 2: pixels.shape[0] / pixels.shape[1]}
        fitting = [axis for axis, own in proportions.items() if np.isclose(own, shape[0] / shape[1], rtol=0.05)]
    if len(fitting) != 1:
        raise _unsure(raster, f", and the GT's {shape}")
    if _is_two_valued(pixels) and pixels.min() >= 0:
        raise _not_one_hot(raster)
    if _within_zero_and_one(pixels) and not reading.logits:
        raise raster.refusal(
            f"its channels along axis {fitting[0]} do not sum to 1, as after a sigmoid, so an argmax would leave no "
            "pixel without a class. Cut each channel and save a label map. If one channel is the background's, "
            "pass --set class_axis=first or last."
        )
    return fitting[0]


def _within_zero_and_one(pixels: np.ndarray) -> bool:
    return bool(pixels.min() >= 0 and pixels.max() <= 1)


def _are_disjoint_masks(pixels: np.ndarray, axis: int, fewest: int = 1) -> bool:
    """The slices of a volume overlap their neighbours, and the masks of classes never do."""
    lines = np.moveaxis(pixels, axis, 0)
    for part in (lines[:, ::16, ::16], lines):  # A sample is enough to tell most volumes.
        if part.max() not in (0, 1, 255) or np.count_nonzero(part.any(axis=0)) < np.count_nonzero(part):
            return False
    sizes = np.count_nonzero(pixels, axis=tuple(each for each in range(pixels.ndim) if each != axis))
    return bool(sizes.any() if fewest == 1 else np.count_nonzero(sizes >= fewest) > 1)


def _unsure(raster: Raster, more: str = "") -> InputError:
    return raster.refusal(
        f"its shape is {raster.pixels.shape}{more}, which does not show whether an axis holds classes, or which. "
        "Pass --set class_axis=first or last, or save the argmax."
    )


def _not_one_hot(raster: Raster, more: str = "") -> InputError:
    return raster.refusal(
        f"its shape is {raster.pixels.shape}, like a stack of masks, but not every pixel is in exactly one, so it "
        "has no argmax. If the background has no channel, --set class_axis=first or last numbers the masks from 1. "
        f"Save masks that overlap in a file each, for --class-files.{more}"
    )


def _reduce(raster: Raster, axis: int, reading: Reading) -> None:
    channels = np.moveaxis(raster.pixels, axis, 0)
    # Channel by channel, as np.argmax would copy the array and give eight bytes a pixel.
    best = channels[0].copy()
    labels = np.zeros_like(best, np.min_scalar_type(len(channels)))
    for label, channel in enumerate(channels[1:], 1):
        labels[channel > best] = label
        np.maximum(best, channel, out=best)
    if np.isnan(lowest := best.min()):
        raise raster.refusal("some of its class scores are NaN. Find out why the model gave them.")
    raster.notes.append(ARGMAX)
    if not _sums_to_one(channels, 0):
        if lowest >= 0 and channels.min() >= 0 and _is_two_valued(channels):
            if np.count_nonzero(channels) > np.count_nonzero(best):
                raise raster.refusal("its masks overlap, so it has no argmax. Save a file each, for --class-files.")
            labels = np.where(best, labels + 1, 0).astype(labels.dtype)
            raster.notes.append(_FROM_ONE)
        elif np.mean(best < (0.5 if _within_zero_and_one(channels) and not reading.logits else 0)) > 0.5:
            raster.notes.append(_MAYBE_SIGMOID)
    if len(raster.spacing) == raster.pixels.ndim:
        raster.spacing = raster.spacing[:axis] + raster.spacing[axis + 1 :]
        if raster.affine is not None and axis < 3:  # The header took the classes for a direction in space.
            columns = [*sorted(range(3), key=lambda each: each == axis), 3]
            raster.affine = raster.affine[:, columns] if labels.ndim == 2 else None
    raster.pixels, raster.channels, raster.nodata = labels, False, None
