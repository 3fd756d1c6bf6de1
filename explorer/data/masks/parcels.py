"""Reading parcels: a mask, one id for each parcel, or a probability map to cut."""

import itertools
from collections.abc import Callable

import numpy as np

from explorer.data.formats.decode import Source, decode, is_path
from explorer.data.formats.paired import AS_OBJECTS
from explorer.data.masks.grids import fit_labels
from explorer.data.masks.label_text import label_text
from explorer.data.masks.labels import COLOURS_AS_LABELS, LabelMap, read_true_labels
from explorer.data.masks.prediction import read_prediction
from explorer.data.notes import CommonNotes, FileNote, listed
from explorer.data.reading import Reading
from explorer.errors import InputError
from explorer.metrics.core.arrays import two_valued
from explorer.metrics.edges.pixels import thresholds_reached

IDS_JOINED = FileNote("it holds parcel ids, but components are scored, so parcels that touch became one", True)
NO_BLACK = FileNote("its colours were read as parcels and none is black, so it has no background; save one band", True)
_FAINT = " If it is an 8-bit probability map, pass --scale 255."
_MAY_BE_FAINT = FileNote(
    "its one low value was read as parcel; if the method saves 8-bit probabilities, pass --scale 255"
)
_MOST_CLASSES = 8
# An id is one piece, or a few. A class or a grey level is scattered over many.
_MOST_PIECES_EACH = 3
_SAMPLE_SIDE = 1024


def read_true_parcels(source: Source, reading: Reading, objects: str) -> LabelMap:
    """A label map whose values are a boolean mask, or ids."""
    labels = read_true_labels(source, reading)
    if labels.values.ndim != 2:
        raise labels.refusal(f"its shape is {labels.values.shape}, but parcels are one 2-D image. Save one band alone.")
    if reading.foreground:
        labels.values = np.isin(labels.values, reading.foreground)
    elif (parcels := _as_parcels(labels, objects)) is not None:
        labels.values = parcels
    elif _is_blurred_mask(labels.values):
        labels.values = labels.values > 128
        labels.notes.append(CommonNotes.GREYS_CUT)
    else:
        raise labels.refusal(_class_advice(_distinct(labels.values)))
    return labels


def read_parcels(
    source: Source | None,
    truth: LabelMap,
    reading: Reading,
    objects: str,
    threshold: float,
    holds_masks: Callable[[], bool],
) -> tuple[np.ndarray, list[FileNote]]:
    """A prediction on its GT's grid, as a boolean mask or as ids, and what was done."""
    parcels = None
    if source is None or reading.scale is None:
        parcels, notes = _from_labels(source, truth, reading, objects, holds_masks)
    if parcels is None:
        levels, notes = read_prediction(source, truth.values.shape, reading, holds_masks)
        parcels = thresholds_reached(levels, np.array([threshold])) > 0
        notes.append(FileNote(f"{CommonNotes.PARCEL_PROBABILITIES.value}, and cut at {threshold:g}"))
    return cleared(parcels, truth.void), notes


def cleared(values: np.ndarray, void: np.ndarray | None) -> np.ndarray:
    return values if void is None else np.where(void, values.dtype.type(0), values)


def _from_labels(
    source: Source | None, truth: LabelMap, reading: Reading, objects: str, holds_masks: Callable[[], bool]
) -> tuple[np.ndarray | None, list[FileNote]]:
    """None for a file that holds probabilities."""
    try:
        values, notes = fit_labels(source, truth, reading)
    except InputError:
        raster = decode(source, "prediction", reading.max_megapixels)  # type: ignore[arg-type]
        if raster.lossy or raster.pixels.dtype.kind == "f":
            return None, []
        raise
    is_mask = two_valued(values) is not None
    has_few = is_mask or len(_distinct(values)) <= _MOST_CLASSES
    # In a 0/255 mask, or among many ids, the value that marks void in the GT is a parcel.
    if reading.ignore and not is_mask and (has_few or values.min() < 0):
        values = cleared(values, np.isin(values, reading.ignore))
    labels = LabelMap(str(source) if is_path(source) else "The prediction", values, notes=notes)
    if reading.foreground and has_few:
        return _chosen_classes(labels, reading.foreground, holds_masks), notes
    if (
        is_mask
        and objects != "ids"
        and AS_OBJECTS not in notes
        and 0 < values.max() < 128
        and not (values.max() == 1 and holds_masks())
    ):
        notes.append(_MAY_BE_FAINT)
    parcels = _as_parcels(labels, objects, _FAINT)
    half = 32768 if values.dtype == np.uint16 else 128
    if parcels is None and not half < values.max() < 2 * half:
        raise labels.refusal(_class_advice(_distinct(values)) + _FAINT)
    return parcels, notes


def _chosen_classes(labels: LabelMap, foreground: tuple[int, ...], holds_masks: Callable[[], bool]) -> np.ndarray:
    """The GT's classes, unless the method saves plain masks."""
    mask, top = two_valued(labels.values), labels.values.max()
    if mask is not None and top == 1 and 1 not in foreground and holds_masks():
        labels.notes.append(CommonNotes.BINARY_METHOD)
        return mask
    return mask if mask is not None and top == 255 else np.isin(labels.values, foreground)


def _as_parcels(labels: LabelMap, objects: str, more_advice: str = "") -> np.ndarray | None:
    """A mask or ids; None for grey levels. A map of a few classes is refused."""
    values = labels.values
    if objects == "ids" or (objects == "auto" and AS_OBJECTS in labels.notes):
        return values.view(np.uint8) if values.dtype == np.bool_ else values
    if (mask := two_valued(values)) is not None:
        return mask
    if AS_OBJECTS in labels.notes:
        labels.notes.append(IDS_JOINED)
        return values != 0
    found = _distinct(values)
    scattered = _is_scattered(values)
    if set(found.tolist()) <= {0, 1, 255} or (scattered and len(found) <= _MOST_CLASSES):
        raise labels.refusal(_class_advice(found) + more_advice)
    if scattered or is_grey_ramp(values):
        return None
    if COLOURS_AS_LABELS in labels.notes and values.all():
        labels.notes.append(NO_BLACK)
    labels.notes.append(CommonNotes.PARCEL_IDS if objects == "auto" else IDS_JOINED)
    return values if objects == "auto" else values != 0


def _distinct(values: np.ndarray) -> np.ndarray:
    flat = values.ravel()
    return np.unique(flat[np.append(True, flat[1:] != flat[:-1])])  # One pixel of each run is far less to sort.


def _is_blurred_mask(values: np.ndarray) -> bool:
    """Whether white outweighs the mid greys, as in an antialiased mask."""
    if values.dtype != np.uint8:
        return False
    return bool(np.count_nonzero(values >= 230) > np.count_nonzero((values > 25) & (values < 230)))


def is_grey_ramp(values: np.ndarray) -> bool:
    """Whether a picture runs up to white in values that are mostly slivers. An id has an inside."""
    if values.ndim != 2 or not 128 < values.max() <= 255:
        return False
    inner = values[1:, 1:]
    solid = (inner == values[:-1, 1:]) & (inner == values[1:, :-1]) & (inner == values[:-1, :-1])
    return bool(solid.any()) and 2 * len(_distinct(inner[solid])) < len(_distinct(values))


def _is_scattered(values: np.ndarray) -> bool:
    """Judged from the busiest part of a large scene."""
    from skimage.measure import label

    corners = itertools.product(*(range(0, size, _SAMPLE_SIDE) for size in values.shape))
    parts = (values[tuple(slice(at, at + _SAMPLE_SIDE) for at in corner)] for corner in corners)
    part = max(parts, key=lambda each: np.count_nonzero(each[:, 1:] != each[:, :-1]))
    return bool(label(part, connectivity=2, return_num=True)[1] > _MOST_PIECES_EACH * np.count_nonzero(_distinct(part)))


def _class_advice(values: np.ndarray) -> str:
    names = list(map(label_text, values.tolist()))
    void = "If 255 marks unlabelled pixels, pass --ignore 255. " if values[-1] == 255 else ""
    return (
        f"it holds the values {listed(names, 8)}, which look like classes, not one mask or one id for each parcel. "
        f"{void}Say which are parcel, as in --foreground '{names[min(1, len(names) - 1)]}', "
        "or pass --set objects=ids if each value is one parcel."
    )
