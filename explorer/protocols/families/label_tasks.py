"""What the values in label files stand for: labels, one mask, or the surgical data sets' scaled classes."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
from PIL.PngImagePlugin import PngImageFile

from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.formats.decode import NIFTI_EXTENSIONS, Source, is_path, split_extension
from explorer.data.masks.class_axis import ARGMAX, may_be_masks
from explorer.data.masks.grids import fit_labels
from explorer.data.masks.labels import PALETTE_VOID, LabelMap, read_grid, read_labels, read_true_labels
from explorer.data.masks.prediction import read_prediction
from explorer.data.notes import CommonNotes, FileNote
from explorer.data.reading import Reading
from explorer.errors import InputError
from explorer.metrics.core.arrays import two_valued

TASKS = ("auto", "labels", "binary", "parts", "instruments")
CROPPED = FileNote("the 1080×1920 frame was cropped to the endoscope's 1024×1280")
MASK_CUT = FileNote("it holds greys, so it was cut at 128 of 255")
FEW_SLICES = FileNote(
    "it was read as a volume of a few slices; if those are colours or classes, save one label map", True
)
_MAYBE_MASKS = FileNote(
    "it was read as a volume of one class, but its slices may be the masks of several; if so, save a file for each "
    "and pass --class-files, and if not, pass --spacing or --set class_axis=none",
    True,
)
MERGED = FileNote("its classes were merged into one, as the task is binary; to keep them, pass --set task=labels", True)
FAINT = FileNote("its few low values were read as faint greys; if they are classes, pass --set task=labels", True)
_MOST_CHANNELS = 4
_STEPS = {"parts": 85, "instruments": 32}
_FRAME, _CROP, _VIEW = (1080, 1920), (1024, 1280), np.s_[28:1052, 320:1600]
_SAMPLED, _MOST_OPENED = 8, 128
_LOW, _FEW = 32, 8
_FEWEST_IN_A_CLASS = 10


def look_at(dataset: Dataset, reading: Reading, *, surgical: bool) -> tuple[str, bool]:
    """The task, and whether the GT has a spacing, judged from a few files spread over the data set."""
    first = dataset.cases[0].gt
    if is_path(first) and split_extension(str(first))[1] in NIFTI_EXTENSIONS:
        return "labels", True
    plain, has_spacing = True, bool(reading.spacing)
    values, predicted = set[int](), set[str]()
    for case, truth in _samples(dataset, reading):
        has_spacing |= bool(truth.spacing)
        if truth.values.ndim == 3:
            return "labels", has_spacing
        plain &= truth.palette is None and not truth.is_coloured
        values |= {255} if has_soft_edges(truth.values) else set(np.unique(truth.values).tolist()) - {0}
        if values <= {1} and "greys" not in predicted:  # Only then can the predictions change the answer.
            predicted |= {_kind(source, truth, reading) for source in case.preds.values()}
    if reading.relabel_pred:  # Its rule is about the values as they are stored.
        return "labels", has_spacing
    if values <= {1}:
        return "binary" if "greys" in predicted or (surgical and "labels" not in predicted) else "labels", has_spacing
    if plain and values in ({255}, {65535}):
        return "binary", has_spacing
    scaled = [task for task, step in _STEPS.items() if plain and surgical and not any(each % step for each in values)]
    return next(iter(scaled), "labels"), has_spacing


def yields(task: str, regions: tuple[tuple[int, ...], ...]) -> bool:
    """Whether a task renumbers the stored values into the chosen classes. A class of 255 means the value as stored."""
    return task != "labels" and all(max(region) <= 255 // _STEPS.get(task, 255) for region in regions)


def has_soft_edges(values: np.ndarray) -> bool:
    """Whether a picture runs up to white, and its greys are scattered rather than in patches, as classes are."""
    if values.ndim != 2 or not 200 <= values.max() <= 255:
        return False
    sizes = np.bincount(values.ravel().astype(np.intp).clip(0), minlength=256)
    greys = sizes[1:255]
    are_few = greys.sum() < 0.2 * sizes[255]
    if are_few and np.count_nonzero((greys > 0) & (greys < _FEWEST_IN_A_CLASS)) >= 2:
        return True
    if not are_few and not greys[128:].any():  # Classes and a void of 255, however scattered.
        return False
    inner = values[1:, 1:]
    grey = (inner > (8 if greys[8:].any() else 0)) & (inner != 255)  # JPEG leaves flat patches of faint noise.
    solid = grey & (inner == values[:-1, 1:]) & (inner == values[1:, :-1]) & (inner == values[:-1, :-1])
    return bool(np.count_nonzero(solid) < 0.3 * np.count_nonzero(grey))


def _has_low_labels(pixels: np.ndarray) -> bool:
    """Whether a picture holds a few small numbers and perhaps a void of 255. Even a faint grey map holds many."""
    top = pixels.max(initial=0, where=pixels != 255)
    return 0 < top < _LOW and pixels.max() > 1 and len(np.unique(pixels)) <= _FEW and not has_soft_edges(pixels)


def _kind(source: Source | None, truth: LabelMap, reading: Reading) -> str:
    """What a prediction holds: "greys", as probabilities and 0/255 masks do, "labels", or "" if it does not show."""
    with suppress(InputError):
        if source is not None and (raster := read_grid(source, "prediction", reading)).palette is None:
            pixels = raster.pixels
            if pixels.ndim == 3 and _has_class_axis(source, truth, reading):
                return "labels"
            if truth.palette is not None and raster.channels and pixels.min(axis=-1).max() < 255:
                return "labels"  # The palette's colours.
            if truth.void is not None and pixels.shape[:2] == truth.void.shape:
                pixels = pixels.copy()
                pixels[truth.void] = 0  # A second rater's map marks void too.
            if reading.logits or reading.scale or (pixels.dtype.kind == "f" and (pixels != np.rint(pixels)).any()):
                return "greys"
            if _has_low_labels(pixels):
                return "labels"
            return "greys" if pixels.max() >= 128 else ""
    return ""


def _samples(dataset: Dataset, reading: Reading) -> Iterator[tuple[Case, LabelMap]]:
    """An empty GT tells nothing, and most slices or frames may be empty, so their neighbours are opened too."""
    step, telling = -(-len(dataset.cases) // _SAMPLED), 0
    for case in islice((case for start in range(step) for case in dataset.cases[start::step]), _MOST_OPENED):
        with suppress(InputError):  # The run itself reports it.
            yield case, (truth := read_true_labels(case.gt, reading))
            telling += bool(truth.values.any())
        if telling == _SAMPLED:
            return


def true_labels(source: Source, reading: Reading, task: str, *, surgical: bool, palette_void: bool) -> LabelMap:
    labels = read_true_labels(source, reading)
    if labels.values.ndim == 3 and not reading.spacing and reading.class_axis != "none" and ARGMAX not in labels.notes:
        if not labels.spacing and min(labels.values.shape[::2]) <= _MOST_CHANNELS:
            labels.notes.append(FEW_SLICES)
        elif may_be_masks(labels.values, labels.spacing):
            labels.notes.append(_MAYBE_MASKS)
    if palette_void and labels.palette is not None:
        labels.make_void(labels.values == 255, PALETTE_VOID)
    if surgical and labels.values.shape == _FRAME:
        labels.values, labels.void = labels.values[_VIEW], None if labels.void is None else labels.void[_VIEW]
        labels.notes.append(CROPPED)
    if task == "binary":
        labels.values = _one_mask(labels, surgical).view(np.uint8)
    elif task in _STEPS:
        labels.values = _unscaled(labels.name, labels.values, task)
    return labels


def predicted_labels(
    source: Source | None,
    truth: LabelMap,
    reading: Reading,
    task: str,
    holds_masks: Callable[[], bool],
    *,
    surgical: bool,
) -> tuple[np.ndarray, list[FileNote]]:
    is_frame = surgical and source is not None and truth.values.shape == _CROP and _is_frame(source, reading)
    grid = replace(truth, values=np.zeros(_FRAME, np.uint8)) if is_frame else truth
    if task == "binary" and truth.values.ndim == 2 and not reading.relabel_pred:
        values, notes = _cut(source, grid, reading, holds_masks)
    elif reading.logits or reading.scale:
        values, notes = _of_class_logits(source, grid, reading)
    elif task == "binary":
        values, notes = _stored_mask(source, grid, reading)
    else:
        values, notes = fit_labels(source, grid, reading, classes=True)
    if is_frame:
        values, notes = values[_VIEW], [*notes, CROPPED]
    return _unscaled(source_name(source), values, task) if task in _STEPS else values, notes


def _of_class_logits(source: Source | None, truth: LabelMap, reading: Reading) -> tuple[np.ndarray, list[FileNote]]:
    """The argmax needs no --logits, but it is no mistake to say so."""
    if reading.logits and (source is None or _has_class_axis(source, truth, reading)):
        return fit_labels(source, truth, reading, classes=True)
    raise InputError(
        f"{source_name(source)}: --logits and --scale are for grey maps of one 2-D mask. "
        "Save labels, and drop the option."
    )


def _has_class_axis(source: Source, truth: LabelMap, reading: Reading) -> bool:
    with suppress(InputError):
        return ARGMAX in read_labels(source, "prediction", reading, truth.values.shape).notes
    return False


def source_name(source: Source | None) -> str:
    return str(source) if is_path(source) else "The prediction"


def _is_frame(source: Source, reading: Reading) -> bool:
    """Whether a prediction, at whatever size, shows the whole frame rather than the crop."""
    size = None
    if is_path(source):
        with suppress(Exception), PngImageFile(str(source)) as header:  # Spares decoding a PNG twice.
            size = header.size[::-1]
    height, width = size or read_grid(source, "prediction", reading).pixels.shape[:2]
    return abs(height / width - _FRAME[0] / _FRAME[1]) < 0.01


def _cut(
    source: Source | None, truth: LabelMap, reading: Reading, holds_masks: Callable[[], bool]
) -> tuple[np.ndarray, list[FileNote]]:
    """A grey map or a mask, cut at 0.5."""
    try:
        levels, notes = read_prediction(source, truth.values.shape, reading, holds_masks)
    except InputError:
        with suppress(InputError):  # Floats of 0 and 255 are no grey map, but they are a mask.
            return _stored_mask(source, truth, reading)
        raise
    like_greys = CommonNotes.LIKE_LABELS in notes and CommonNotes.PALETTE_INDICES not in notes
    notes = [note for note in notes if note != CommonNotes.LIKE_LABELS]  # Its remedy is for other protocols.
    if (like_greys or (levels.dtype.kind == "u" and _has_low_labels(levels))) and truth.values.any():
        notes.append(FAINT)
    return (levels >= (0.5 if levels.dtype.kind == "f" else np.iinfo(levels.dtype).max / 2)).view(np.uint8), notes


def _stored_mask(source: Source | None, truth: LabelMap, reading: Reading) -> tuple[np.ndarray, list[FileNote]]:
    values, notes = fit_labels(source, truth, reading)
    if (mask := two_valued(values.clip(0) if reading.relabel_pred else values)) is None:
        raise InputError(f"{source_name(source)}: it holds several values, where the task is binary. Save a mask.")
    return mask.view(np.uint8), notes


def _one_mask(labels: LabelMap, surgical: bool) -> np.ndarray:
    values = labels.values
    if (mask := two_valued(values)) is not None:
        return mask
    is_soft = has_soft_edges(values)
    if surgical:
        labels.notes += [] if is_soft else [MERGED]
        return values > 0
    if not is_soft:
        raise labels.refusal("it holds several classes, where the task is binary. Pass --set task=labels.")
    labels.notes.append(MASK_CUT)
    return values > 128


def _unscaled(name: str, values: np.ndarray, task: str) -> np.ndarray:
    step = _STEPS[task]
    if values.max() <= 255 // step:
        return values
    if (values % step).any():
        raise InputError(f"{name}: its values are not multiples of {step}, as {task} are stored. Check --set task=.")
    return values // step
