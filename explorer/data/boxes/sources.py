"""One image's boxes, from whatever holds them: a JSON file, a table, a mask, an array or `Boxes`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from explorer.data.boxes.collection import NO_CLASS, BoxFile, new_classes
from explorer.data.boxes.json_files import read_box_json
from explorer.data.boxes.tables import read_box_table
from explorer.data.datasets.dataset import Case
from explorer.data.formats.decode import decode
from explorer.data.formats.parsed_files import parsed
from explorer.data.formats.text_files import plain_text
from explorer.data.masks.prediction import read_prediction
from explorer.data.masks.relabelling import Relabelling
from explorer.data.masks.truth import read_truth
from explorer.data.notes import CommonNotes, FileNote, listed
from explorer.data.reading import Reading
from explorer.errors import InputError
from explorer.metrics.boxes.geometry import Boxes, boxes_from_mask
from explorer.metrics.boxes.options import BoxOptions
from explorer.metrics.core.arrays import for_numpy
from explorer.metrics.objects.coco_masks import encoded

TABLES = (".json", ".csv", ".tsv", ".xlsx")
_FAR_BEYOND = 1.25  # Times the size of the image.
_FROM_MASK = FileNote("each connected part of the mask became a box")
_FROM_MAP = FileNote("each connected part above the cut became a box, scored by its mean value")
_TOO_FAINT = FileNote(
    "no value is above the cut, so there is no box; if they are instance ids, use --protocol panoptic"
)
_CLASSES_DROPPED = FileNote("the GT has no classes, so those of the detections were ignored")
_FRACTIONS = FileNote("all coordinates are at most 1, like shares of the image, but were read as pixels", True)
_OUTSIDE = FileNote(
    "most boxes reach far beyond the image; check its size, and that corners are not given as width and height", True
)


class TrueBoxes(NamedTuple):
    """`file` is there if it holds many images, and `classes` are all that the GT is known to have."""

    boxes: Boxes
    classes: list[str]
    file: BoxFile | None = None


def is_table(source: object) -> bool:
    return isinstance(source, Path) and source.suffix.lower() in TABLES


def box_file(path: Path, options: BoxOptions, reading: Reading | None = None, *, is_truth: bool = False) -> BoxFile:
    """With a `reading`, its classes are renumbered by its side's rule."""
    rule = reading and (reading.relabel_gt if is_truth else reading.relabel_pred)
    outlines = options.needs_outlines and path.suffix.lower() == ".json"
    return parsed(_read_file, path, outlines, options.corners == "inclusive", rule or None, bool(rule) and is_truth)


def _read_file(path: Path, outlines: bool, inclusive: bool, rule: Relabelling | None, is_truth: bool) -> BoxFile:
    is_json = path.suffix.lower() == ".json"
    file = read_box_json(path, outlines, inclusive) if is_json else read_box_table(path, inclusive)
    if rule:  # Detections then join the GT by their new numbers, whatever they call them.
        file.relabel(rule, keep_names=is_truth)
    return file


def _relabelled(boxes: Boxes, rule: Relabelling, role: str) -> Boxes:
    if not rule:
        return boxes
    classes = np.array(new_classes(boxes.classes.tolist(), rule, f"The {role} boxes"), np.str_)
    kept = classes != ""
    columns = (each[kept] for each in (boxes.corners, classes, boxes.scores, boxes.crowd, boxes.areas))
    outlines = boxes.segmentations and tuple(compress(boxes.segmentations, kept))
    return Boxes(*columns, segmentations=outlines, shape=boxes.shape)  # type: ignore[misc]


def _unread(file: BoxFile, *, is_complete: bool) -> list[FileNote]:
    """Classes or scores under an unknown heading would be dropped without a trace."""
    text = f"nothing was read under {listed(file.unread)}; head a column of classes class, and one of scores score"
    return [FileNote(text, True)] if file.unread and file.classes and not is_complete else []


def read_true_boxes(case: Case, reading: Reading, options: BoxOptions) -> tuple[TrueBoxes, list[FileNote]]:
    file, notes = None, list[FileNote]()
    if is_table(case.gt):
        file = box_file(case.gt, options, reading, is_truth=True)
        if (image := file.find(case.name)) is None and file.images:
            raise InputError(f"{case.gt}: it has no image {case.name}. Score a table of many with explorer.evaluate.")
        boxes, notes = file.boxes(image, file.classes), _unread(file, is_complete=file.has_classes)
    elif (given := _given(case.gt, options, "true")) is not None:
        boxes = _relabelled(given, reading.relabel_gt, "true")
    else:
        truth, notes = read_truth(case.gt, reading)
        boxes = boxes_from_mask(truth.mask, inclusive=False, outlines=options.needs_outlines)
        notes.append(_FROM_MASK)
    if boxes.shape is None and case.image is not None:
        boxes = replace(boxes, shape=_photo_shape(case.image, reading))
    boxes = _with_outlines(boxes, case, case.gt, options.needs_outlines)
    classes = file.classes if file else [NO_CLASS] if _FROM_MASK in notes else np.unique(boxes.classes).tolist()
    whole = file if file and case.name in file.positions and not file.is_one_image else None
    return TrueBoxes(boxes, classes, whole), notes + _doubts(boxes, options)


def read_detections(
    case: Case, method: str, truth: TrueBoxes, reading: Reading, options: BoxOptions, holds_masks: Callable[[], bool]
) -> tuple[Boxes, list[FileNote]]:
    source: Any = case.preds[method]
    notes: list[FileNote] = []
    if source is None:
        return Boxes.of(), [CommonNotes.ABSENT]
    if is_table(source):
        file = box_file(source, options, reading)
        if truth.file:
            join = file.joined(truth.file)
            boxes = file.boxes(join.images.get(case.name), join.classes)
        else:
            boxes = file.boxes(file.find(case.name), file.classes)
        has_classes = file.has_classes
        notes = _unread(file, is_complete=file.has_scores and (has_classes or len(truth.classes) < 2))
    else:
        given = _given(source, options, "predicted")
        boxes, notes = (given, []) if given is not None else _from_map(source, truth, reading, options, holds_masks)
        boxes = _relabelled(boxes, reading.relabel_pred, "predicted")
        has_classes = bool((boxes.classes != NO_CLASS).any())
    if len(boxes) and options.classes == "match" and (not has_classes or truth.classes == [NO_CLASS]):
        # Arrays come one image at a time, so the class of this one says nothing of the next.
        is_array = not isinstance(case.gt, Path)
        if len(truth.classes) > 1 or (is_array and not has_classes and set(truth.classes) - {NO_CLASS}):
            raise lacks_classes(source if isinstance(source, Path) else method, truth.classes)
        if has_classes:
            notes.append(_CLASSES_DROPPED)
        boxes = replace(boxes, classes=np.full(len(boxes), (truth.classes or [NO_CLASS])[0]))
    # Only the GT has crowds, and COCO sizes a detection by its own extent.
    shape = truth.boxes.shape or boxes.shape
    boxes = replace(boxes, shape=shape, crowd=np.zeros(len(boxes), bool), areas=np.full(len(boxes), np.nan))
    boxes = _with_outlines(boxes, case, source, options.localisation == "mask")
    return boxes, notes + _doubts(boxes, options)


def lacks_classes(where: object, true: list[str]) -> InputError:
    return InputError(
        f"{where}: its detections have no class, and the GT has {listed(true, 3)}. "
        "Give them classes, or pass --classes ignore."
    )


def _from_map(
    source: Any, truth: TrueBoxes, reading: Reading, options: BoxOptions, holds_masks: Callable[[], bool]
) -> tuple[Boxes, list[FileNote]]:
    shape = truth.boxes.shape or decode(source, "prediction", reading.max_megapixels).pixels.shape[:2]
    levels, notes = read_prediction(source, shape, reading, holds_masks)
    mask = levels > options.threshold * (1 if levels.dtype.kind == "f" else np.iinfo(levels.dtype).max)
    boxes = boxes_from_mask(mask, probability=levels, inclusive=False, outlines=options.localisation == "mask")
    return boxes, [*notes, _TOO_FAINT if levels.any() and not len(boxes) else _FROM_MAP]


def _given(source: Any, options: BoxOptions, role: str) -> Boxes | None:
    """`Boxes`, or rows of x1, y1, x2, y2, then a score if predicted, then a class. None for a mask.

    Also a mapping of boxes, scores and labels, as torchvision's detectors return.
    """
    if isinstance(source, Path):
        return None
    if isinstance(source, Mapping):
        if "boxes" not in source:
            raise InputError(f"The {role} boxes are a mapping without 'boxes'. Pass boxes, scores and labels.")
        labels = _class_names(source.get("labels", NO_CLASS))
        source = Boxes.of(
            source["boxes"], classes=labels, scores=source.get("scores", 1.0), crowd=source.get("iscrowd", False)
        )
    elif not isinstance(source, Boxes):
        try:
            rows = np.asarray(for_numpy(source))
        except (TypeError, ValueError) as error:
            raise InputError(f"The {role} boxes do not form an array ({error}). Pass one row for each.") from error
        if rows.size and (rows.ndim > 2 or not rows.ndim or rows.shape[-1] > 6):
            return None
        rows = rows.reshape(-1, rows.shape[-1]) if rows.size else np.zeros((0, 4))
        if role == "true" and rows.shape[1] > 5:
            raise InputError("The true boxes have six columns, as detections do. Pass the prediction first.")
        more = dict(zip(["classes"] if role == "true" else ["scores", "classes"], rows.T[4:], strict=False))
        if "classes" in more:
            more["classes"] = _class_names(more["classes"])
        source = Boxes.of(rows[:, :4], **more)
    else:
        source = replace(source, classes=_class_names(source.classes))
    return (
        replace(source, corners=source.corners + np.array([0, 0, 1, 1])) if options.corners == "inclusive" else source
    )


def _class_names(labels: Any) -> np.ndarray:
    """The class 1.0 is the class 1, and a no-break space is a space."""
    names = np.asarray(for_numpy(labels)).astype(np.str_)
    return np.array([plain_text(each).removesuffix(".0") for each in names.ravel().tolist()], np.str_).reshape(
        names.shape
    )


def _with_outlines(boxes: Boxes, case: Case, source: object, needed: bool) -> Boxes:
    """Checked and encoded here, where the file and the image can be named, or else dropped."""
    if not needed:
        return boxes if boxes.segmentations is None else replace(boxes, segmentations=None)
    where = f"{source}, image {case.name}: " if isinstance(source, Path) else ""
    outlines = tuple(
        encoded(outline, boxes.shape, f"{where}object {at} of {len(boxes)}")
        for at, outline in enumerate(boxes.segmentations or [None] * len(boxes), 1)
    )
    if wrong := [each["size"] for each in outlines if boxes.shape and tuple(each["size"]) != boxes.shape]:
        raise InputError(f"{where}a mask has the size {wrong[0]}, and the image {boxes.shape}. Encode it at that size.")
    return replace(boxes, segmentations=outlines)


def _photo_shape(photo: Any, reading: Reading) -> tuple[int, int] | None:
    from PIL import Image

    try:
        with Image.open(photo) as opened:  # The header is enough.
            turned = opened.getexif().get(0x0112) in range(5, 9)
            return opened.size if turned else opened.size[::-1]
    except Exception:  # Whatever Pillow cannot open may be an array.
        try:
            return decode(photo, "image", reading.max_megapixels).pixels.shape[:2]
        except InputError:
            return None


def may_be_doubted(corners: np.ndarray, heights: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """For each box, whether it could add to a note on its image. A size that is unknown is NaN."""
    right, bottom = corners[:, 2], corners[:, 3]
    return (np.maximum(right, bottom) <= 2) | (right > _FAR_BEYOND * widths) | (bottom > _FAR_BEYOND * heights)


def _doubts(boxes: Boxes, options: BoxOptions) -> list[FileNote]:
    if not len(boxes):
        return []
    if boxes.corners.max() <= (2 if options.corners == "inclusive" else 1) and (boxes.corners % 1).any():
        return [_FRACTIONS]
    if boxes.shape is None:
        return []
    height, width = boxes.shape
    beyond = (boxes.corners[:, 2] > _FAR_BEYOND * width) | (boxes.corners[:, 3] > _FAR_BEYOND * height)
    return [_OUTSIDE] if 2 * np.count_nonzero(beyond) > len(boxes) else []
