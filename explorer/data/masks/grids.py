"""Putting a predicted label map, or a scan, on its ground truth's grid."""

from dataclasses import replace
from itertools import count

import numpy as np

from explorer.data.formats.decode import Source
from explorer.data.formats.lattice import differs_in_extent, place_volume
from explorer.data.formats.shapes.labelme import OWN_NUMBERS
from explorer.data.masks.label_text import colour_labels
from explorer.data.masks.labels import LabelMap, read_grid, read_predicted_labels
from explorer.data.masks.prediction import check_resize
from explorer.data.masks.resize import resize_nearest
from explorer.data.notes import CommonNotes, FileNote, applicable
from explorer.data.reading import Reading

REORDERED = FileNote("its axes were reordered or flipped to the GT's orientation")
NO_HEADER = FileNote("it has no header to check, so its axes were taken to be the GT's")
FROM_COLOURS = FileNote("its colours were read as the indices of the GT's palette")
TO_COLOURS = FileNote("its palette's colours were read, as the GT holds colours")
OTHER_PALETTE = FileNote("its palette gives the GT's colours to other indices, and the indices were scored", True)
CUT_TO_TRUTH = FileNote("it reaches beyond the GT, where it holds nothing, and was placed by its header")
BOX_PLACED = FileNote("Slicer saved only part of the grid, so it was placed by its header and the rest is background")
PARTLY_ON_TRUTH = FileNote(
    "it covers only part of the GT's grid, so it was placed by its header and the rest is not predicted; "
    "if it was cropped without its header being updated, save it whole",
    True,
)
OTHER_UNIT = FileNote("its header gives the GT's grid in another unit; the GT's was used, or pass --spacing", True)
BY_NAME = FileNote("its labels were matched with the GT's by their names")
OTHER_NAMES = FileNote("a label has another name than the GT's of its number, and was matched by number", True)
LIKE_TRANSPOSED = FileNote(
    "it fits far better with its axes reversed (z, y, x against x, y, z), but was scored as it is; transpose it", True
)
_IF_TRANSPOSED = "Its axes seem to be in another order: transpose it, or save both as NIfTI."
_REMEDY = "Resample it onto the GT's grid by nearest neighbour. If only its header is wrong, pass --set headers=ignore."


def fit_labels(
    source: Source | None, truth: LabelMap, reading: Reading, *, classes: bool = False
) -> tuple[np.ndarray, list[FileNote]]:
    """A prediction's labels at the GT's shape, and what was done. A source of None stands for a missing file.

    Labels that are `classes`, unlike ids, must mean the same on both sides.
    """
    if source is None:
        return np.zeros_like(truth.values), [CommonNotes.ABSENT]
    labels = read_predicted_labels(source, truth, reading)
    if labels.is_coloured and truth.palette is not None:
        _to_indices(labels, truth.palette)
    elif classes and labels.names and truth.names and not (reading.relabel_gt or reading.relabel_pred):
        _match_names(labels, truth.names)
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
    _fit(scan, truth, replace(reading, resize="never"), is_scan=True)
    return scan.values


def _fit(labels: LabelMap, truth: LabelMap, reading: Reading, *, is_scan: bool = False) -> None:
    shape, checked = truth.values.shape, reading.headers == "check"
    if checked and labels.affine is not None and truth.affine is not None:
        _align(labels, labels.affine, truth.affine, shape, is_scan=is_scan)
    elif labels.values.ndim != len(shape):
        raise labels.refusal(
            f"its shape is {labels.values.shape} and the GT's {shape}. If one axis holds classes, save their argmax."
        )
    elif checked and labels.spacing and truth.spacing and not reading.spacing:
        if not any(np.allclose(np.divide(labels.spacing, truth.spacing), unit, 1e-3, 0) for unit in (1, 1e3, 1e-3)):
            remedy = _IF_TRANSPOSED if _sides(labels.spacing[::-1]) == _sides(truth.spacing) else _REMEDY
            raise labels.refusal(
                f"its grid has spacing {_sides(labels.spacing)}, the GT's {_sides(truth.spacing)}. {remedy}"
            )
    elif checked and truth.affine is not None:
        labels.notes.append(NO_HEADER)
    if checked and labels.spacing and truth.spacing and not reading.spacing:
        labels.notes += [] if 0.01 < min(labels.spacing) / min(truth.spacing) < 100 else [OTHER_UNIT]
    if labels.values.shape == shape:
        if not is_scan and (labels.affine is None or truth.affine is None) and _is_transposed(labels.values, truth):
            labels.notes.append(LIKE_TRANSPOSED)
        return
    if len(shape) == 3:
        swapped = sorted(labels.values.shape) == sorted(shape)
        remedy = _IF_TRANSPOSED if swapped else _REMEDY
        raise labels.refusal(f"its grid is {_sides(labels.values.shape)} and the GT's {_sides(shape)}. {remedy}")
    check_resize(labels.name, labels.values.shape, shape, reading)
    labels.values = resize_nearest(labels.values, shape)
    labels.notes.append(CommonNotes.RESIZED)


def _is_transposed(values: np.ndarray, truth: LabelMap) -> bool:
    """TIFF and SimpleITK put z first, and NIfTI x. Where those sides are equal, only the voxels can tell."""
    if values.ndim != 3 or len(values) != values.shape[2]:
        return False
    wrong, wrong_if_turned = (np.count_nonzero(each != truth.values) for each in (values, values.T))
    return bool(wrong_if_turned < 0.6 * wrong)


def _align(labels: LabelMap, affine: np.ndarray, target: np.ndarray, shape: tuple[int, ...], *, is_scan: bool) -> None:
    """Reorder, flip, pad and cut until each voxel lies on the GT's, or refuse."""
    values, grid = np.atleast_3d(labels.values), (*shape, 1)[:3]
    if labels.is_cropped and values.size == 1 and not values.any():  # How Slicer saves an empty segmentation.
        labels.values = np.zeros(shape, values.dtype)
        return
    placed = place_volume(affine, values.shape, target)
    is_whole = placed is not None and placed.shape == grid and placed.covers(grid)
    if placed is None or not (is_whole or labels.is_cropped or differs_in_extent(placed, grid)):
        raise labels.refusal(f"{_other_grid(labels.values.shape, affine, shape, target)}. {_REMEDY}")
    labels.values = placed.lay(values, grid).reshape(shape)
    labels.void = None if labels.void is None else placed.lay(np.atleast_3d(labels.void), grid).reshape(shape)
    if not is_whole and not is_scan and np.count_nonzero(labels.values) < np.count_nonzero(values):
        raise labels.refusal("it has labels outside the GT's grid, which would go unscored. Pad the GT, or crop it.")
    found = {
        REORDERED: placed.is_turned,
        CUT_TO_TRUTH: not is_whole and placed.covers(grid),
        BOX_PLACED if labels.is_cropped else PARTLY_ON_TRUTH: not placed.covers(grid),
    }
    labels.notes += applicable(found)


def _other_grid(own: tuple[int, ...], affine: np.ndarray, shape: tuple[int, ...], target: np.ndarray) -> str:
    steps = [np.linalg.norm(each[:3, : len(shape)], axis=0) for each in (affine, target)]
    if not steps[1].all():
        return "the GT's header describes no grid"
    cause = "another origin or tilt"
    if _sides(np.sort(steps[0])) != _sides(np.sort(steps[1])):
        cause = f"spacing {_sides(steps[0])} mm, the GT's {_sides(steps[1])}"
    if sorted(own) == sorted(shape):
        return f"it lies on a different grid, with {cause}"
    return f"its grid is {_sides(own)} and the GT's {_sides(shape)}, with {cause}"


def _match_names(labels: LabelMap, true_names: dict[int, str]) -> None:
    """Slicer numbers segments in the order of drawing, and LabelMe not at all, so only their names are shared."""
    true = {name.casefold(): label for label, name in true_names.items()}
    shared = {label: true[name.casefold()] for label, name in labels.names.items() if name.casefold() in true}
    if len(true) < len(true_names) or all(own == theirs for own, theirs in shared.items()):
        renamed = (name.casefold() != true_names.get(label, name).casefold() for label, name in labels.names.items())
        labels.notes += [OTHER_NAMES] if any(renamed) else []
        return
    unused = count(max(*true_names, *labels.names) + 1)
    renumbered = np.zeros(labels.values.shape, np.min_scalar_type(max(*true_names, *labels.names) + len(labels.names)))
    for label in labels.names:
        renumbered[labels.values == label] = shared.get(label) or (next(unused) if label in true_names else label)
    labels.values = renumbered
    labels.notes = [*(note for note in labels.notes if not note.value.endswith(OWN_NUMBERS)), BY_NAME]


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
    colours = np.unique(labels.values)
    if not set(colours.tolist()) <= index.keys():
        raise labels.refusal("it has colours that the GT's palette lacks. Save the class indices, not a rendering.")
    indices = np.array([index[colour] for colour in colours.tolist()], np.uint16)
    labels.values = indices[np.searchsorted(colours, labels.values)]
    labels.notes.append(FROM_COLOURS)


def _sides(values: tuple[float, ...] | np.ndarray) -> str:
    return "×".join(f"{value:.5g}" for value in values)
