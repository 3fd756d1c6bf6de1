"""Reading a predicted map."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from explorer.data.datasets.listing import list_files
from explorer.data.formats.decode import Source, decode, decode_any
from explorer.data.formats.raster import Limits, Raster
from explorer.data.masks.channels import Plane, to_plane
from explorer.data.masks.resize import resize_levels
from explorer.data.notes import CommonNotes, FileNote, listed
from explorer.data.reading import Reading
from explorer.errors import InputError
from explorer.metrics.core.arrays import two_valued

_OVERSHOOT = 1e-3
_MOST_CLASSES = 32  # In one image.
_DIM = 200


def read_prediction(
    source: Source | None, shape: tuple[int, ...], reading: Reading, holds_masks: Callable[[], bool] = lambda: True
) -> tuple[np.ndarray, list[FileNote]]:
    """A map's levels (uint8, uint16 or floats in [0, 1]) at the GT's shape, and what was done.

    A file that peaks at 1 is a mask or a very faint map. `holds_masks` is asked only then, and tells
    which from the method's other files. A source of None stands for a missing file.
    """
    if source is None:
        return np.zeros(shape, np.uint8), [CommonNotes.ABSENT]
    raster = decode(source, "prediction", reading.max_megapixels)
    plane = to_plane(raster)
    if raster.clear_nodata(-np.inf if _holds_logits(raster, reading) else 0) is not None:
        raster.notes.append(CommonNotes.NODATA_IS_EMPTY)  # A method cannot excuse itself from pixels.
    if plane is not Plane.GREY:
        raster.pixels = _from_colours(raster, plane, reading, holds_masks)
    levels = _levels(raster, reading, holds_masks)
    if levels.shape != shape:
        if not reading.size:
            check_resize(raster.name, levels.shape, shape, reading)
            raster.notes.append(CommonNotes.RESIZED)
        levels = resize_levels(levels, shape, reading.interpolation)
    return levels, raster.notes


def all_within_zero_and_one(files: Iterable[Any], reading: Reading) -> bool:
    """Whether a method's readable files or arrays are all 0/1 masks. A grey method is known at its first file."""
    for path in files:
        try:
            if isinstance(path, Path) and path.is_dir():  # A question's masks.
                if not all_within_zero_and_one(list_files(path).files.values(), reading):
                    return False
                continue
            raster = decode_any(path, "prediction", Limits(reading.max_megapixels))
        except InputError:
            continue
        if to_plane(raster) is not Plane.COLOURS:
            nodata = raster.nodata_mask()
            if (raster.pixels if nodata is None else raster.pixels[~nodata]).max(initial=0) > 1:
                return False
    return True


def _from_colours(raster: Raster, plane: Plane, reading: Reading, holds_masks: Callable[[], bool]) -> np.ndarray:
    if plane is Plane.INDICES and raster.palette is not None and _is_ramp(raster.palette):
        return raster.pixels
    mask = two_valued(raster.pixels)
    if mask is not None and not reading.foreground:
        if plane is Plane.COLOURS:
            raster.notes.append(CommonNotes.ALL_ONE_COLOUR if mask.all() else CommonNotes.ONE_COLOUR)
        elif 1 < raster.pixels.max() < 255:  # A mask's palette has the object at one end.
            raster.notes.append(CommonNotes.LIKE_LABELS)
        return mask
    if mask is not None and raster.pixels.max() == 1 and holds_masks():  # Else 1 is one class among others.
        raster.notes.append(CommonNotes.BINARY_METHOD)
        return mask
    values = np.unique(raster.pixels)
    if reading.foreground and len(values) <= 64:
        mask = np.isin(raster.pixels, reading.foreground)
        raster.notes += [CommonNotes.NOTHING_PICKED] if values.any() and not mask.any() else []
        return mask
    if plane is Plane.INDICES and len(values) <= 64:
        raise raster.refusal(
            f"the prediction has a colour palette with the indices {listed(values, 8)}, so it looks like a label "
            "map. Say which are the object with --foreground."
        )
    raise raster.refusal(
        "the prediction is a colour picture, such as a heat map or an overlay, whose colours cannot be turned "
        "back into values. Save the model's raw output as a grey image or .npy."
    )


def _is_ramp(palette: np.ndarray) -> bool:
    """Whether a palette is a colour map laid over 256 grey levels, which the indices then still are."""
    steps = np.abs(np.diff(palette[:256, :3].astype(int), axis=0)).max(axis=1)
    return bool(steps.max() <= 16 and np.count_nonzero(steps) > 128)


def _levels(raster: Raster, reading: Reading, holds_masks: Callable[[], bool]) -> np.ndarray:
    pixels = raster.pixels
    if pixels.dtype == np.bool_:
        return (pixels != 0) * np.uint8(255)
    if pixels.dtype.kind == "f" and np.isnan(pixels.min()):
        count = np.count_nonzero(np.isnan(pixels))
        raise raster.refusal(f"{count:,} of its pixels are NaN. Find out why the model gave them, or replace them.")
    if _holds_logits(raster, reading):
        from scipy.special import expit

        low, high = pixels.min(), pixels.max()
        raster.notes.append(CommonNotes.SIGMOID_TWICE if 0 <= low < high <= 1 else CommonNotes.SIGMOID)
        return expit(pixels.astype(np.result_type(pixels.dtype, np.float32)))
    if reading.scale is not None:
        return _unit_floats(raster, pixels / np.float64(reading.scale))
    if pixels.dtype.kind == "f":
        return _unit_floats(raster, pixels)
    low, high = pixels.min(), pixels.max()
    if pixels.dtype not in (np.uint8, np.uint16) and (low < 0 or high > 255):
        raise raster.refusal(
            f"it holds {pixels.dtype} values from {low} to {high}, whose full scale is unknown. "
            "Pass --scale with the value that means 1, or --logits."
        )
    if high == 1 and holds_masks():
        raster.notes.append(CommonNotes.BINARY_METHOD)
        return pixels.astype(np.uint8) * np.uint8(255)
    if 1 < high < 255 and not raster.lossy and _are_like_labels(pixels, int(low), int(high)):
        raster.notes.append(CommonNotes.LIKE_LABELS)
    if pixels.dtype == np.uint16:
        raster.notes.append(CommonNotes.SIXTEEN_BIT)
        return pixels
    return pixels.astype(np.uint8, copy=False)


def _are_like_labels(pixels: np.ndarray, low: int, high: int) -> bool:
    """A faint map passes through the levels below its peak, and classes skip most.

    Two values are a mask if one is bright. Even steps are a map of few levels, unless they stop far short of white.
    """
    most = min(_MOST_CLASSES, (high - low) // 2)
    for part in (pixels[::8, ::8], pixels):  # A sample is enough to tell most maps.
        if len(values := np.flatnonzero(np.bincount(part.ravel().astype(np.intp)))) > most:
            return False
    return bool(high < 128 or np.ptp(np.diff(values)) > 1 or (len(values) > 2 and high <= _DIM))


def _holds_logits(raster: Raster, reading: Reading) -> bool:
    """Unsigned pictures are left alone, so that one run can mix both kinds of method."""
    return reading.logits and raster.pixels.dtype.kind != "u"


def _unit_floats(raster: Raster, values: np.ndarray) -> np.ndarray:
    values = values if values.dtype == np.float32 else values.astype(np.float64, copy=False)
    low, high = values.min(), values.max()
    if low <= -_OVERSHOOT or high >= 1 + _OVERSHOOT:
        raise raster.refusal(
            f"its values run from {low:.4g} to {high:.4g}, outside [0, 1]. If they are logits, pass --logits; "
            "if they have another full scale, pass --scale, as in --scale 255."
        )
    if low < 0 or high > 1:
        raster.notes.append(CommonNotes.CLIPPED)
        return values.clip(0, 1)
    return values


def check_resize(name: str, own: tuple[int, ...], shape: tuple[int, ...], reading: Reading) -> None:
    sizes = "{}: it has {}×{} pixels and the GT {}×{} (rows × columns)".format(name, *own, *shape)
    if reading.resize == "never":
        raise InputError(f"{sizes}. Save it at the GT's size, or pass --resize auto.")
    if reading.resize == "auto" and own == shape[::-1]:
        raise InputError(
            f"{sizes}, so it is probably rotated or transposed. Fix the export, or pass --resize always "
            "to squash it to fit. If an orientation tag turned one side, pass --set orientation=ignore."
        )
