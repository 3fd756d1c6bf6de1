"""Putting a predicted label map, or a scan, on its ground truth's grid."""

from dataclasses import replace
from itertools import product

import numpy as np

from explorer.data.formats.decode import Source
from explorer.data.masks.label_text import colour_labels
from explorer.data.masks.labels import LabelMap, read_grid, read_labels
from explorer.data.masks.prediction import check_resize
from explorer.data.masks.resize import resize_nearest
from explorer.data.notes import CommonNotes, FileNote
from explorer.data.reading import Reading

REORDERED = FileNote("its axes were reordered or flipped to the GT's orientation")
NO_HEADER = FileNote("it has no header to check, so its axes were taken to be the GT's")
FROM_COLOURS = FileNote("its colours were read as the indices of the GT's palette")
TO_COLOURS = FileNote("its palette's colours were read, as the GT holds colours")
OTHER_PALETTE = FileNote("its palette gives the GT's colours to other indices, and the indices were scored", True)
# Headers hold 32-bit floats, and writers round them differently. This is in voxels.
_SLACK = 0.05
_REMEDY = "Resample it onto the GT's grid by nearest neighbour. If only its header is wrong, pass --set headers=ignore."


def fit_labels(
    source: Source | None, truth: LabelMap, reading: Reading, *, classes: bool = False
) -> tuple[np.ndarray, list[FileNote]]:
    """A prediction's labels at the GT's shape, and what was done. A source of None stands for a missing file.

    Labels that are `classes`, unlike ids, must mean the same on both sides.
    """
    if source is None:
        return np.zeros_like(truth.values), [CommonNotes.ABSENT]
    labels = read_labels(source, "prediction", reading)
    if labels.values.dtype.kind == "i" and (low := labels.values.min()) < 0 and low not in reading.ignore:
        raise labels.refusal(f"it holds the label {low}. Save labels from 0 up, or pass --ignore={low}.")
    if labels.is_coloured and truth.palette is not None:
        _to_indices(labels, truth.palette)
    elif classes:
        _match_colours(labels, truth)
    _fit(labels, truth, reading)
    if labels.void is None or _covers(truth.void, labels.void):
        return labels.values, labels.notes
    # Only the GT's nodata is left out. A method cannot excuse itself from pixels.
    kept = [note for note in labels.notes if note not in (CommonNotes.NODATA, CommonNotes.ALL_VOID)]
    return labels.values, [*kept, CommonNotes.NODATA_IS_EMPTY]


def _covers(void: np.ndarray | None, other: np.ndarray) -> bool:
    return void is not None and void.shape == other.shape and not (other & ~void).any()


def fit_scan(source: Source, truth: LabelMap, reading: Reading) -> np.ndarray:
    """The intensities that a volume of labels was drawn on."""
    raster = read_grid(source, "scan", reading)
    scan = LabelMap(raster.name, raster.pixels, raster.spacing, raster.affine)
    _fit(scan, truth, replace(reading, resize="never"))
    return scan.values


def _fit(labels: LabelMap, truth: LabelMap, reading: Reading) -> None:
    shape = truth.values.shape
    if labels.values.ndim != len(shape):
        raise labels.refusal(
            f"its shape is {labels.values.shape} and the GT's {shape}. If one axis holds classes, save their argmax."
        )
    checked = reading.headers == "check"
    if checked and labels.affine is not None and truth.affine is not None:
        _align(labels, labels.affine, truth.affine, shape)
    elif checked and labels.spacing and truth.spacing and not reading.spacing:
        if not np.allclose(labels.spacing, truth.spacing, rtol=1e-3):
            raise labels.refusal(
                f"its grid has spacing {_sides(labels.spacing)}, the GT's {_sides(truth.spacing)}. {_REMEDY}"
            )
    elif checked and truth.affine is not None:
        labels.notes.append(NO_HEADER)
    if labels.values.shape == shape:
        return
    if len(shape) == 3:
        swapped = sorted(labels.values.shape) == sorted(shape)
        remedy = "Its axes seem to be in another order: transpose it, or save both as NIfTI." if swapped else _REMEDY
        raise labels.refusal(f"its grid is {_sides(labels.values.shape)} and the GT's {_sides(shape)}. {remedy}")
    check_resize(labels.name, labels.values.shape, shape, reading)
    labels.values = resize_nearest(labels.values, shape)
    labels.notes.append(CommonNotes.RESIZED)


def _align(labels: LabelMap, affine: np.ndarray, target: np.ndarray, shape: tuple[int, ...]) -> None:
    """Reorder and flip axes until each corner voxel lies on the GT's, or refuse."""
    values = labels.values.reshape(*labels.values.shape, 1) if len(shape) == 2 else labels.values
    try:
        onto = np.linalg.solve(target, affine)[:3]  # From this file's indices to the GT's.
    except np.linalg.LinAlgError:
        raise labels.refusal(f"the GT's header describes no grid. {_REMEDY}") from None
    order = np.abs(onto[:, :3]).argmax(axis=1)
    flips = onto[np.arange(3), order] < 0
    corners = np.array(list(product(*((0, side - 1) for side in values.shape), [1]))).T
    wanted = np.where(flips[:, None], np.array(values.shape)[order, None] - 1 - corners[order], corners[order])
    turned = values.transpose(order) if len(set(order)) == 3 else values
    if turned.shape[: len(shape)] != shape:
        raise labels.refusal(f"its grid is {_sides(labels.values.shape)} and the GT's {_sides(shape)}. {_REMEDY}")
    if len(set(order)) < 3 or not np.abs(onto @ corners - wanted).max() <= _SLACK:
        steps = [_sides(np.linalg.norm(each[:3, : len(shape)], axis=0)) for each in (affine[:, [*order, 3]], target)]
        cause = "spacing {} mm, the GT's {}".format(*steps) if steps[0] != steps[1] else "another origin or tilt"
        raise labels.refusal(f"it lies on a different grid, with {cause}. {_REMEDY}")
    if flips[: len(shape)].any() or list(order) != [0, 1, 2]:
        labels.values = np.flip(turned, tuple(np.flatnonzero(flips))).reshape(shape)
        labels.notes.append(REORDERED)


def _match_colours(labels: LabelMap, truth: LabelMap) -> None:
    """Where one side has a palette, and the other shows its colours."""
    if labels.palette is not None and truth.palette is not None:
        own, true = _colours(labels.palette), _colours(truth.palette)
        if not np.array_equal(own, true):
            used = np.unique(labels.values)
            moved = any(own[index] not in true[index : index + 1] for index in used)
            if moved and np.isin(own[used], true).all():
                labels.notes.append(OTHER_PALETTE)
    elif truth.palette is not None and _shows_greys_of(labels, truth.palette):
        _to_indices(labels, truth.palette)
    elif labels.palette is not None and (truth.is_coloured or _shows_greys_of(truth, labels.palette)):
        labels.values = _colours(labels.palette)[labels.values]
        labels.notes = [TO_COLOURS if note == CommonNotes.PALETTE_INDICES else note for note in labels.notes]


def _shows_greys_of(labels: LabelMap, palette: np.ndarray) -> bool:
    """Whether an RGB file is grey only because its classes are, as PASCAL VOC's cars are."""
    if CommonNotes.GREY_FROM_RGB not in labels.notes or not labels.values.any():
        return False
    return bool(np.isin(np.unique(labels.values), _colours(palette)).all())


def _colours(palette: np.ndarray) -> np.ndarray:
    return colour_labels(*palette.T[:3])


def _to_indices(labels: LabelMap, palette: np.ndarray) -> None:
    index = {int(colour): place for place, colour in reversed(list(enumerate(_colours(palette))))}
    colours, places = np.unique(labels.values, return_inverse=True)
    if not set(colours.tolist()) <= index.keys():
        raise labels.refusal("it has colours that the GT's palette lacks. Save the class indices, not a rendering.")
    labels.values = np.array([index[colour] for colour in colours.tolist()], np.uint16)[places]
    labels.notes.append(FROM_COLOURS)


def _sides(values: tuple[float, ...] | np.ndarray) -> str:
    return "×".join(f"{value:.5g}" for value in values)
