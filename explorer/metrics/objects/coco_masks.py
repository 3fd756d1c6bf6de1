"""COCO segmentations, checked before they reach pycocotools, whose C code trusts them."""

from numbers import Integral
from typing import Any

import numpy as np

from explorer.errors import InputError
from explorer.metrics.core.compiling import kernel

_BITS_READ_RIGHTLY = 30  # pycocotools shifts a C int. Longer numbers may be padded ones, and are encoded again.
_CHECKED = object()  # No file can hold it. Reading and matching each ask for a check, and one is enough.


def encoded(segmentation: Any, shape: tuple[int, int] | None, record: str) -> dict[str, Any]:
    """Polygons or run lengths as one compressed encoding. `record` names the annotation in errors."""
    if isinstance(segmentation, dict) and segmentation.get("mark") is _CHECKED:
        return segmentation
    if isinstance(segmentation, dict):
        return _from_runs(segmentation.get("counts"), segmentation.get("size"), record) | {"mark": _CHECKED}
    if not isinstance(segmentation, list | tuple) or not segmentation:
        raise InputError(f"{record} has no segmentation. Give it polygons or run lengths, or score boxes instead.")
    if not _is_size(shape):
        raise InputError(f"{record} has polygons, but the image's size is {shape}. Give its height and width.")
    _require_few_pixels(shape, record)
    return _from_polygons(segmentation, shape, record) | {"mark": _CHECKED}


def from_mask(mask: np.ndarray) -> dict[str, Any]:
    from pycocotools import mask as masks

    return masks.encode(np.asfortranarray(mask, np.uint8))


def decoded(encoding: dict[str, Any]) -> np.ndarray:
    """The mask of a checked encoding."""
    runs, _ = _unpacked(encoding["counts"])
    return (np.arange(len(runs)) % 2 == 1).repeat(runs).reshape(encoding["size"], order="F")


def covers(encoding: dict[str, Any], points: np.ndarray) -> np.ndarray:
    """Whether each (x, y) lies on the mask of a checked encoding."""
    height, width = encoding["size"]
    x, y = np.floor(points).T
    run = np.searchsorted(np.cumsum(_unpacked(encoding["counts"])[0]), x * height + y, side="right")
    return (run % 2 == 1) & (x >= 0) & (x < width) & (y >= 0) & (y < height)


def _is_size(size: Any) -> bool:
    if not isinstance(size, list | tuple) or len(size) != 2:
        return False
    return all((type(side) is int or isinstance(side, Integral)) and int(side) > 0 for side in size)


def _require_few_pixels(size: Any, record: str) -> None:
    if int(size[0]) * int(size[1]) >= 2**32:
        raise InputError(
            f"{record} is {size[0]}×{size[1]} pixels, over the limit of 2³² that COCO's run lengths can count. "
            "Cut the image into tiles."
        )


def _from_runs(counts: Any, size: Any, record: str) -> dict[str, Any]:
    if not _is_size(size):
        raise InputError(f"{record} has run lengths, but its size is {size}. Give it as [height, width].")
    _require_few_pixels(size, record)
    counts = counts.encode(errors="replace") if isinstance(counts, str) else counts
    pixels = size[0] * size[1]
    if isinstance(counts, bytes):
        runs, longest = _unpacked(counts)
        is_whole = longest >= 0 and runs.sum() == pixels
    else:
        are_counts = isinstance(counts, list | tuple) and all(isinstance(run, int | np.integer) for run in counts)
        runs, is_whole = counts, are_counts and min(counts, default=0) >= 0 and sum(counts) == pixels
    if not is_whole:  # Comparing masks whose runs add up differently never ends.
        raise InputError(f"{record} has run lengths that do not fill its size, {size}. Encode the mask again.")
    if isinstance(counts, bytes) and longest <= _BITS_READ_RIGHTLY:
        return {"size": [int(side) for side in size], "counts": counts}
    from pycocotools import mask as masks

    return masks.frPyObjects({"size": list(size), "counts": list(runs)}, *size)


def _unpacked(text: bytes) -> tuple[np.ndarray, int]:
    """The runs in a compressed string, and the bits that the longest number takes: -1 if the string is not valid."""
    runs = np.empty(len(text), np.int64)
    count, longest = _unpack(np.frombuffer(text, np.uint8), runs)
    return runs[:count], longest


@kernel
def _unpack(text: np.ndarray, runs: np.ndarray) -> tuple[int, int]:
    """The string holds signed numbers in groups of five bits, later ones as differences."""
    count = longest = value = shift = 0
    for byte in text:
        if not 48 <= byte < 112 or shift > 35:
            return 0, -1
        group = int(np.int64(byte)) - 48
        value, shift = value | (group & 31) << shift, shift + 5
        if group < 32:
            runs[count] = value - (group >> 4 << shift) + (runs[count - 2] if count > 2 else 0)
            if not 0 <= runs[count] < 2**32:
                return 0, -1
            count, longest = count + 1, max(longest, shift)
            value = shift = 0
    return count, -1 if shift else longest


def _from_polygons(outlines: Any, shape: Any, record: str) -> dict[str, Any]:
    from pycocotools import mask as masks

    try:
        polygons = [np.array(outline, np.float64) for outline in outlines]
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{record} has a polygon that is not numbers. List x and y in turn.") from error
    if any(polygon.ndim != 1 or polygon.size % 2 for polygon in polygons):
        raise InputError(f"{record} has a polygon that is not a flat list of pairs. Use [[x1, y1, x2, y2, …]].")
    # Drawing takes memory in proportion to the perimeter, on the image or not.
    if not all((np.abs(polygon) <= 100 * max(shape)).all() for polygon in polygons):
        raise InputError(f"{record} has a polygon far outside the image, or with NaN. Correct its coordinates.")
    # Fewer than three points enclose nothing, and pycocotools would take two for a box.
    closed = [polygon.tolist() for polygon in polygons if polygon.size >= 6]
    if not closed:
        return _from_runs([shape[0] * shape[1]], shape, record)
    return masks.merge(masks.frPyObjects(closed, *shape))
