"""Single passes over label maps: how often each pair of labels occurs, and where each label lies.

The kernels see values as raw bits and keep them in a hash table. So one compiled loop serves every
dtype of a width, labels may be as large and sparse as they like, and only the few distinct values
need to be checked for being whole.
"""

from collections.abc import Iterable
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from explorer.errors import InputError
from explorer.metrics.core import arrays
from explorer.metrics.core.compiling import frozen, kernel

Box = tuple[slice, ...]

# A dense matrix of this many classes takes 134 MB.
MOST_CLASSES = 4096
_INITIAL_SLOTS = 1024
# The columns of the hash table. A row whose count is 0 is free.
_FIRST, _SECOND, _COUNT = range(3)
# A box is two corners, each (z, y, x).
_START, _STOP = range(2)
_BLOCK = 128
_CHUNK = 1 << 20


def as_label_maps(pred: ArrayLike, gt: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Two numeric arrays of one shape. The passes below check their values."""
    first, second = arrays.as_array(pred, "prediction"), arrays.as_array(gt, "ground truth")
    arrays.require_same_shape(first.shape, second.shape)
    first, second = (array.astype(np.float64) if array.itemsize > 8 else array for array in (first, second))
    return first, second


def as_labels(values: int | Iterable[int], name: str) -> list[int]:
    """An option that names one label or several, as a list."""
    listed = list(values) if np.iterable(values) else [values]  # type: ignore[arg-type]
    if not all(isinstance(value, Real) and abs(value) < 2**63 and value % 1 == 0 for value in listed):
        raise InputError(f"{name} is {values!r}. Use whole numbers, as in [1, 2].")
    return [int(value) for value in listed]  # type: ignore[arg-type]


def memory_order(array: np.ndarray) -> list[int]:
    """The axes from slowest to fastest, so that the transposed array is read in sequence."""
    return sorted(range(array.ndim), key=lambda axis: -abs(array.strides[axis]))


def pair_counts(pred: np.ndarray, gt: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Predicted labels, true labels, and how many pixels hold each such pair. A pair may repeat."""
    found = []
    table = np.zeros((_INITIAL_SLOTS, 3), np.uint64)

    def collect() -> None:
        rows = table[table[:, _COUNT] > 0]
        predicted = _decoded(rows[:, _FIRST], pred.dtype, "prediction")
        true = _decoded(rows[:, _SECOND], gt.dtype, "ground truth")
        require_few_classes(len(np.union1d(predicted, true)))
        found.append((predicted, true, rows[:, _COUNT].astype(np.int64)))

    # Arrays laid out alike arrive whole and uncopied; others arrive through a small buffer.
    flags = ["external_loop", "buffered", "grow_inner"]
    for first, second in np.nditer([_bits(pred), _bits(gt)], flags, order="K", buffersize=_CHUNK):  # type: ignore
        first, second = frozen(first), frozen(second)
        while (done := _tally(first, second, table)) < len(first):
            collect()
            first, second, table = first[done:], second[done:], np.zeros((4 * len(table), 3), np.uint64)
    collect()
    predicted, true, counts = map(np.concatenate, zip(*found, strict=True))
    return predicted, true, counts


def require_few_classes(count: int, subject: str = "The maps hold") -> None:
    if count > MOST_CLASSES:
        raise InputError(
            f"{subject} over {MOST_CLASSES} different labels, too many for a confusion matrix. "
            "Pass class labels, not intensities or instance numbers."
        )


def label_boxes(labels: np.ndarray, role: str) -> dict[int, Box]:
    """The bounding box of every label in a 2-D or 3-D map."""
    order = memory_order(labels)
    volume = _bits(labels).transpose(order)
    volume = volume if labels.ndim == 3 else volume[None]
    step = max(1, _CHUNK // volume[0].size)
    boxes: dict[int, Box] = {}
    slots, start = _INITIAL_SLOTS, 0
    table, extents = np.zeros((slots, 3), np.uint64), np.empty((slots, 2, 3), np.int64)

    def collect() -> None:
        used = table[:, _COUNT] > 0
        corners = extents[used][..., -labels.ndim :][..., np.argsort(order)].tolist()
        for label, (low, high) in zip(_decoded(table[used, _FIRST], labels.dtype, role).tolist(), corners, strict=True):
            box = tuple(map(slice, low, high))
            boxes[label] = enclosing([box, boxes[label]]) if label in boxes else box

    # Slabs bound the copy that a flipped or strided view needs.
    while start < len(volume):
        if _extend_boxes(frozen(volume[start : start + step]), start, table, extents):
            start += step
        else:
            collect()
            slots *= 4
            table, extents = np.zeros((slots, 3), np.uint64), np.empty((slots, 2, 3), np.int64)
    collect()
    return boxes


def enclosing(boxes: Iterable[Box]) -> Box:
    """The smallest box round some boxes; () when there are none."""
    return tuple(
        slice(min(side.start for side in sides), max(side.stop for side in sides)) for sides in zip(*boxes, strict=True)
    )


def _bits(array: np.ndarray) -> np.ndarray:
    return array.view(f"u{array.itemsize}")


def _decoded(bits: np.ndarray, dtype: np.dtype, role: str) -> np.ndarray:
    if dtype == np.bool_:
        return (bits != 0).astype(np.int64)
    values = bits.astype(f"u{dtype.itemsize}").view(dtype)
    with np.errstate(invalid="ignore"):
        labels = values.astype(np.int64)
    wrong = (labels != values) | (values >= np.uint64(2**63))
    if wrong.any():
        raise InputError(
            f"The {role} holds {values[wrong][0]}, but labels are whole numbers below 2**63. "
            "Take the argmax of probabilities, and resample labels by nearest neighbour."
        )
    return labels


@kernel
def _slot(table: np.ndarray, first: np.uint64, second: np.uint64) -> int:
    """The row of (first, second, count) that holds this pair, or the free one where it belongs."""
    # Multiplying by large odd constants spreads every input bit into the high bits, which pick the slot.
    mixed = (first ^ (first >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    mixed += (second ^ (second >> np.uint64(32))) * np.uint64(0xC2B2AE3D27D4EB4F)
    last = len(table) - 1
    slot = int(np.int64(mixed >> np.uint64(36))) & last
    while table[slot, _COUNT] and (table[slot, _FIRST] != first or table[slot, _SECOND] != second):
        slot = (slot + 1) & last
    return slot


@kernel
def _uniform(values: np.ndarray) -> bool:
    # With no early exit, this vectorises.
    low = high = values[0]
    for index in range(len(values)):
        low, high = min(low, values[index]), max(high, values[index])
    return low == high


@kernel
def _tally(pred: np.ndarray, gt: np.ndarray, table: np.ndarray) -> int:
    """Count pairs until the table is half full, and return how many pixels were counted."""
    room = len(table) // 2 - np.count_nonzero(table[:, _COUNT])
    for start in range(0, len(gt), _BLOCK):
        if room < _BLOCK:
            return start
        first, second = pred[start : start + _BLOCK], gt[start : start + _BLOCK]
        size = len(first)
        begin, end = 0, size if _uniform(first) and _uniform(second) else 1
        while begin < size:
            while end < size and first[end] == first[begin] and second[end] == second[begin]:
                end += 1
            a, b = np.uint64(first[begin]), np.uint64(second[begin])
            slot = _slot(table, a, b)
            if not table[slot, _COUNT]:
                table[slot, _FIRST], table[slot, _SECOND] = a, b
                room -= 1
            table[slot, _COUNT] += np.uint64(end - begin)
            begin, end = end, end + 1
    return len(gt)


@kernel
def _extend_boxes(slab: np.ndarray, offset: int, table: np.ndarray, extents: np.ndarray) -> bool:
    """Grow each value's half-open box over the slab. False if the table filled up first."""
    room = len(table) // 2 - np.count_nonzero(table[:, _COUNT])
    size = slab.shape[2]
    for plane in range(slab.shape[0]):
        z = plane + offset
        for y in range(slab.shape[1]):
            row = slab[plane, y]
            begin, end = 0, size if _uniform(row) else 1
            while begin < size:
                while end < size and row[end] == row[begin]:
                    end += 1
                value = np.uint64(row[begin])
                slot = _slot(table, value, np.uint64(0))
                if not table[slot, _COUNT]:
                    if room == 0:
                        return False
                    room -= 1
                    table[slot, _FIRST], table[slot, _COUNT] = value, 1
                    extents[slot, _START], extents[slot, _STOP] = (z, y, begin), (z + 1, y + 1, end)
                for axis, (start, stop) in enumerate(((z, z + 1), (y, y + 1), (begin, end))):
                    extents[slot, _START, axis] = min(extents[slot, _START, axis], start)
                    extents[slot, _STOP, axis] = max(extents[slot, _STOP, axis], stop)
                begin, end = end, end + 1
    return True
