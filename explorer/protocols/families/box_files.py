"""Matching many images of two box files in one pass. One by one, the steps round the matching cost ten times as much.

Only images that need no note are gathered here. The rest are left to be read alone.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from explorer.data.boxes.collection import NO_CLASS, BoxFile, is_class_number
from explorer.data.boxes.sources import box_file, is_table, may_be_doubted
from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.formats.encodings import reading_text
from explorer.metrics.boxes.geometry import Boxes, covered_share, strongest_on_each
from explorer.metrics.boxes.options import BoxOptions
from explorer.metrics.objects.coco import coco_evidence
from explorer.metrics.objects.entries import RANKED
from explorer.metrics.objects.steps import ranked_rows
from explorer.protocols.family import Gathered
from explorer.protocols.numbering import LABEL_OVERLAPS, matched_overlaps
from explorer.protocols.protocol import Protocol

_IMAGES_AT_ONCE = 200


def gather_box_files(dataset: Dataset, method: str, protocol: Protocol) -> dict[int, Gathered]:
    if not (files := _plain_files(dataset, method, protocol)):
        return {}
    return {
        start + row: gathered
        for start in range(0, len(dataset.cases), _IMAGES_AT_ONCE)
        for row, gathered in _gather(dataset.cases[start : start + _IMAGES_AT_ONCE], *files, protocol.conventions)
    }


def _gather(
    cases: Sequence[Case], file: BoxFile, truth: BoxFile, options: BoxOptions
) -> Iterator[tuple[int, Gathered]]:
    join, images = file.joined(truth), [truth.positions[case.name] for case in cases]
    names = np.array(sorted({*join.classes, *truth.classes}), object)
    pred, pred_starts = file.all_boxes(join.images.get(case.name) for case in cases)
    gt, gt_starts = truth.all_boxes(images)
    # COCO sizes a detection by its own extent.
    pred = replace(pred, classes=names.searchsorted(join.classes)[pred.classes], areas=np.full(len(pred), np.nan))
    gt = replace(gt, classes=names.searchsorted(truth.classes)[gt.classes])
    pred_rows, gt_rows = (np.arange(len(cases)).repeat(np.diff(starts)) for starts in (pred_starts, gt_starts))

    groups = pred_rows * len(names) + pred.classes, gt_rows * len(names) + gt.classes
    evidence = coco_evidence(pred, gt, *groups, "bbox", options.area, options.max_detections, options.levels)
    strongest = strongest_on_each(pred, gt, pred_starts, gt_starts)
    shapes = [truth.shapes.get(image) for image in images]
    doubted = _doubted(pred, pred_rows, shapes) | _doubted(gt, gt_rows, shapes)

    numbers = np.array(class_numbers(names, truth), object)
    for row, (case, shape) in enumerate(zip(cases, shapes, strict=True)):
        own, true = slice(*pred_starts[row : row + 2]), slice(*gt_starts[row : row + 2])
        counts = np.bincount(pred.classes[own], minlength=len(names))
        is_capped = options.max_detections is not None and counts.max() > options.max_detections
        if row in doubted or is_capped or (shape is None and (case.image is not None or file.shapes)):
            continue
        true_classes, best = gt.classes[true], strongest[true]
        counts[true_classes] = 1
        present = counts.nonzero()[0]
        totals = np.bincount(true_classes[evidence.gt_counted[true]], minlength=len(names))[present]
        places = present.searchsorted(pred.classes[own])
        found = {RANKED.key: ranked_rows(places, pred.scores[own], evidence.outcomes[own], totals)}
        if len(present) > 1 and len(places) and len(true_classes):
            met = best >= 0
            found[LABEL_OVERLAPS] = numbered_overlaps(numbers[true_classes[met]], numbers[pred.classes[best[met]]])
        yield row, Gathered(found, covered_share(gt.corners[true], shape), tuple(names[present].tolist()))


def class_numbers(names: Iterable[str], truth: BoxFile | None) -> list[int | None]:
    """Each class's number: the GT's id for it, or else its own name. None if that is a word."""
    ids = truth.class_ids if truth else {}
    return [int(key) if is_class_number(key := ids.get(name, name)) else None for name in names]


def numbered_overlaps(true: Iterable[int | None], predicted: Iterable[int | None]) -> np.ndarray:
    """The label overlaps of boxes that lie on each other, from their `class_numbers`."""
    numbered = [both for both in zip(true, predicted, strict=True) if None not in both]
    return matched_overlaps([first for first, _ in numbered], [second for _, second in numbered])  # type: ignore[misc]


def _plain_files(dataset: Dataset, method: str, protocol: Protocol) -> tuple[BoxFile, BoxFile] | None:
    """The detections and the GT, if each is one file with classes, and boxes are only ranked by COCO's rule."""
    options, pred, gt = protocol.conventions, dataset.cases[0].preds[method], dataset.cases[0].gt
    by_coco = options.by_pycocotools and options.localisation == "box" and options.classes == "match"
    if not (by_coco and all(entry._evidence is RANKED for entry in protocol._entries())):
        return None
    if pred is None or not (is_table(pred) and is_table(gt)):
        return None
    if any(case.has_arrays or case.preds[method] != pred or case.gt != gt for case in dataset.cases):
        return None
    with reading_text(protocol.reading.encoding) as guessed:
        file = box_file(pred, options, protocol.reading)
        truth = box_file(gt, options, protocol.reading, is_truth=True)
    are_plain = all(each.has_classes and not each.unread and not each.is_one_image for each in (file, truth))
    is_whole = all(case.name in truth.positions for case in dataset.cases)
    return (file, truth) if are_plain and is_whole and not guessed and truth.classes != [NO_CLASS] else None


def _doubted(boxes: Boxes, rows: np.ndarray, shapes: list[tuple[int, int] | None]) -> set[int]:
    heights, widths = np.array([shape or (np.nan, np.nan) for shape in shapes]).T
    return set(rows[may_be_doubted(boxes.corners, heights[rows], widths[rows])].tolist())
