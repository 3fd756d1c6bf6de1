"""Label maps and volumes. `semantic` and `medical` do the safe thing; the others follow released code."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from explorer._files import user_path
from explorer._options import FLAG, Choice, option
from explorer.data.datasets.dataset import Case, Dataset, pair_listings
from explorer.data.datasets.groups import with_groups
from explorer.data.datasets.listing import list_files
from explorer.data.formats.decode import PathLike, is_path
from explorer.data.formats.paired import context_of
from explorer.data.formats.parsed_files import state_of
from explorer.data.formats.text_files import read_text
from explorer.data.masks import class_files
from explorer.data.masks.class_lists import Classes, ClassList, NamedClasses, read_dataset_json, region_text
from explorer.data.masks.grids import fit_scan
from explorer.data.masks.labels import LabelMap, read_true_labels
from explorer.data.masks.photo import LazyPhoto, lazy_photo
from explorer.data.masks.relabelling import VOID
from explorer.data.notes import CommonNotes, FileNote, Notice
from explorer.errors import InputError
from explorer.metrics.catalogue import get_measure
from explorer.metrics.core.arrays import as_array
from explorer.metrics.labels import steps
from explorer.metrics.labels.options import LabelConventions
from explorer.metrics.labels.pair import LabelPair
from explorer.metrics.measure import Measure
from explorer.protocols.families import label_tasks, label_warnings
from explorer.protocols.family import Family, MaskCheck, Prepared, Reference, Scored
from explorer.protocols.protocol import Protocol, names

_FOR_VOLUMES = ("medical", "transunet", "nnunet")
_WHOLE_MATRIX = {"accuracy", "ber", "kappa", "mcc"}
_ZERO_SCORED = FileNote("it tags 0 as nodata, but 0 was scored as a class; --ignore 0 leaves those pixels out", True)
_NODATA_SCORED = FileNote("it has nodata where the GT has data, and those pixels were scored as class 0", True)


@dataclass(frozen=True, kw_only=True)
class LabelOptions(LabelConventions):
    classes: ClassList = option(ClassList(), Classes(), "Each class's labels; by default, every label found")
    task: str = option("auto", Choice(*label_tasks.TASKS), "What the files' values stand for")
    void: bool = option(True, FLAG, "Whether index 255 of a palette file is void")
    class_files: bool = option(False, FLAG, "Whether a case may be a folder with a mask for each class")
    by_name: bool = option(False, FLAG, "Whether the signature names the classes, as polygons are numbered by name")

    def __post_init__(self) -> None:
        super().__post_init__()
        kind = NamedClasses if (self.class_files or self.by_name) and self.classes.regions else ClassList
        object.__setattr__(self, "classes", kind(**vars(self.classes)))


def _protocol(
    name: str, summary: str, source: str, measures: str, average: str = "image", **options: object
) -> Protocol:
    about = {"name": name, "summary": summary, "source": source, "average": average}
    return Protocol(family="labels", measures=names(measures), conventions=LabelOptions(**options), **about)  # type: ignore[arg-type]


_PROTOCOLS = (
    _protocol(
        "semantic",
        "One confusion matrix for the whole set, background included. Absent classes are left out.",
        "PASCAL VOC's convention",
        "miou macc accuracy dice",
        "pooled",
        background=True,
    ),
    _protocol(
        "medical",
        "Overlap and surface distances per case and class. A miss never improves a mean.",
        "Metrics Reloaded, arXiv 2206.01653",
        "dice iou hd95 masd nsd",
    ),
    _protocol(
        "surgical",
        "Each frame's mean over the classes in its GT, with the spread over frames.",
        "robot-surgery-segmentation, arXiv 1803.01207",
        "iou dice iou_sd dice_sd",
        empty="surgical",
        first="classes",
    ),
    _protocol(
        "transunet",
        "Dice and medpy's HD95 in voxels, with empty rules that flatter.",
        "TransUNet, arXiv 2102.04306",
        "dice hd95",
        empty="transunet",
        hd95="pooled",
        unit="voxel",
    ),
    _protocol(
        "nnunet",
        "Dice and area-weighted NSD at 2 mm, averaged over classes and then over folds.",
        "nnU-Net Revisited, arXiv 2404.09556",
        "dice nsd",
        "group",
        surface="element",
        hd95="area-weighted",
    ),
)


class Labels(Family[Protocol, LabelMap, LabelPair]):
    protocols = _PROTOCOLS
    reads = (*Family.reads, "logits", "scale", "spacing", "layer", "max_megavoxels")
    has_one_array = scores_label_maps = True
    reads += ("relabel_gt", "relabel_pred", "class_axis")
    holds_ids = groups_are_folds = True

    def pair_files(
        self, gt: PathLike, preds: Mapping[str, PathLike], images: PathLike | None, name: str, protocol: Protocol
    ) -> Dataset:
        if protocol.conventions.class_files:
            truths, *others = class_files.case_listings([list_files(side) for side in (gt, *preds.values())])
            listings = dict(zip(preds, others, strict=True))
            dataset = pair_listings(truths, listings, images, name=name, missing=protocol.reading.missing)
        else:
            with class_files.hinting(gt, *preds.values()):
                dataset = super().pair_files(gt, preds, images, name, protocol)
            dataset = replace(dataset, notices=(*dataset.notices, *class_files.likeness_notices(dataset)))
        path = _dataset_json(dataset, protocol)
        notes = [f"The classes are those of {path.parent.name}/{path.name}."] if path else []
        if (options := protocol.conventions).background and (regions := options.classes.regions):
            has_zero = 0 in protocol.reading.ignore or any(0 in region for region in regions)
            notes += [] if has_zero else ["The background is not scored, as --classes does not list 0."]
        if protocol.name == "nnunet" and (splits := _beside(dataset, "splits_final.json")):
            try:
                dataset = with_groups(dataset, splits)
                notes.append(f"The folds are those of {splits.parent.name}/{splits.name}.")
            except InputError as error:  # A test set lies beside the folds of the training set.
                notes.append(f"nnU-Net's folds were not used. {error}")
        return replace(dataset, notices=(*dataset.notices, *map(Notice, notes)))

    def settle(self, protocol: Protocol, dataset: Dataset) -> Protocol:
        options = protocol.conventions
        given = read_dataset_json(path) if (path := _dataset_json(dataset, protocol)) else options.classes
        if options.class_files and not given.regions:
            given = class_files.classes_of_files(dataset)
        ignore = (*protocol.reading.ignore, *given.ignore)
        classes = given.without(set(ignore) if options.background else {*ignore, 0})
        if given.regions and not classes.regions:
            raise InputError("Every class is ignored or is the background. Name others, or --set background=yes.")
        found: dict[str, object] = {"classes": classes, "ignore": ignore}
        if classes.regions:
            found["background"] = options.background and any(0 in region for region in classes.regions)
        sides = (dataset.cases[0].gt, *dataset.cases[0].preds.values())
        if any(classes.names) and any(is_path(side) and str(side).lower().endswith("json") for side in sides):
            found["by_name"] = True
        needs_unit = options.unit == "auto" and _has_lengths(protocol)
        if options.class_files:
            found["task"] = "labels"
        if class_files.is_case_folder(first := dataset.cases[0].gt) and options.class_files:
            if needs_unit:
                mask = read_true_labels(next(iter(class_files.masks_in(first).values())), protocol.reading)
                found["unit"] = "mm" if mask.spacing else "voxel"
        elif options.task == "auto" or needs_unit:
            reading = replace(protocol.reading, ignore=ignore)
            task, has_spacing = label_tasks.look_at(dataset, reading, surgical=options.empty == "surgical")
            if options.task == "auto" and label_tasks.yields(task, classes.regions):
                found.setdefault("task", task)
            found |= {"unit": "mm" if has_spacing else "voxel"} if needs_unit else {}
        _check(classes, protocol)
        if protocol.name == "nnunet" and protocol.average == "group" and not any(case.group for case in dataset.cases):
            found["average"] = "image"
        return protocol._with(found)

    def read_truth(self, case: Case, protocol: Protocol) -> Reference[LabelMap]:
        options = protocol.conventions
        surgical = options.empty == "surgical"
        if options.class_files and class_files.is_case_folder(case.gt):
            truth = class_files.true_class_files(case.gt, options.classes, protocol.reading)
        else:
            gt = class_files.padded_to(case.gt, context_of(case.gt).others) if options.class_files else case.gt
            truth = label_tasks.true_labels(
                gt, protocol.reading, options.task, surgical=surgical, palette_void=options.void
            )
        if truth.shared and (whole := _WHOLE_MATRIX.intersection(protocol.measures)):
            raise truth.refusal(_overlapping(whole))
        if options.unit == "mm" and not truth.spacing:
            raise truth.refusal("it has no spacing, which mm need. Pass --spacing, or --set unit=voxel.")
        area = np.count_nonzero(truth.values) / truth.values.size
        if truth.zero_is_nodata and area < 1 and _scores_zero(protocol):
            truth.notes.append(_ZERO_SCORED)
        return Reference(truth, truth.values.shape, area, truth.notes)

    def read_pair(
        self, case: Case, method: str, reference: Reference[LabelMap], protocol: Protocol, holds_masks: MaskCheck
    ) -> Prepared[LabelPair]:
        options, truth = protocol.conventions, reference.truth
        surgical = options.empty == "surgical"
        source, shared = case.preds[method], truth.shared
        name = label_tasks.source_name(source)
        if options.class_files and class_files.is_case_folder(source):
            pred, notes, shared = class_files.predicted_class_files(source, truth, options.classes, protocol.reading)
        else:
            pred, notes = label_tasks.predicted_labels(
                source, truth, protocol.reading, options.task, holds_masks, surgical=surgical
            )
        if shared and (whole := _WHOLE_MATRIX.intersection(protocol.measures)):
            raise InputError(f"{name}: {_overlapping(whole)}")
        regions, void = options.classes.regions, protocol.reading.ignore
        if not regions and options.task == "binary":
            regions = ((0,), (1,)) if options.background else ((1,),)
        if options.void and truth.palette is not None:
            void = (*void, 255)
        if protocol.reading.relabel_pred:
            void = (*void, VOID)
        pair = LabelPair(
            pred if truth.void is None else pred * ~truth.void,
            truth.values,
            truth.spacing if options.unit != "voxel" and truth.spacing else None,
            0 if truth.void is None else int(np.count_nonzero(truth.void)),
            {region_text(region): class_files.region_with(region, shared) for region in regions},
            void if options.background else (*void, 0),
            _photo(case, truth, protocol),
        )
        if CommonNotes.NODATA_IS_EMPTY in notes and _scores_zero(protocol):
            notes.append(_NODATA_SCORED)
        if "nsd" in protocol.measures:
            notes += label_warnings.tolerance_notes(max(options.tolerance), pair.gt.shape, pair.spacing)
        return Prepared(pair, notes + label_warnings.pair_notes(name, pair, void))

    def label_overlaps(self, reference: Reference[LabelMap], pair: LabelPair, protocol: Protocol) -> np.ndarray | None:
        options = protocol.conventions
        if options.class_files or options.task not in ("auto", "labels"):  # The labels are not those of the files.
            return None
        labels, matrix = np.array(pair.confusion.labels, np.int64), pair.confusion.matrix
        true, predicted = np.nonzero(matrix)
        return np.column_stack([labels[true], labels[predicted], matrix[true, predicted]])

    def truth_files(self, case: Case) -> list[Path]:
        return class_files.files_of(case.gt)

    def cache_salt(self, case: Case, method: str, protocol: Protocol) -> str:
        source = case.preds[method]
        return "|".join(map(state_of, class_files.files_of(source))) if class_files.is_case_folder(source) else ""

    def fits_any_task(self, case: Case, pair: LabelPair, protocol: Protocol) -> bool:
        if protocol.conventions.task == "auto":
            return bool(max(pair.pred.max(), pair.gt.max()) <= 1)
        sides: list[Any] = [side for side in (case.gt, *case.preds.values()) if side is not None]
        return not any(is_path(side) or as_array(side, "pair").any() for side in sides)

    def labelled(self, measure: Measure, protocol: Protocol) -> Measure:
        options = protocol.conventions
        unit = {"auto": "", "mm": "mm", "voxel": "voxels"}[options.unit]
        if measure.name == "nsd" and unit and len(options.tolerance) == 1:
            return replace(measure, label=f"NSD at {options.tolerance[0]:g} {unit}")
        if measure.name in steps.DISTANCES and unit:
            return replace(measure, label=f"{measure.label} ({unit})")
        return measure

    def class_name(self, label: str, protocol: Protocol) -> str:
        reading, classes = protocol.reading, protocol.conventions.classes
        if protocol.conventions.class_files and label.isdecimal() and class_files.is_shared(int(label), classes):
            return "several classes"
        if reading.relabel_pred and label == str(VOID):
            return "no class"
        listed = {str(number): name for number, name in (*reading.relabel_pred.names, *reading.relabel_gt.names)}
        return (not classes.regions and listed.get(label)) or classes.name_of(label)

    def dimensions(self, protocol: Protocol) -> int:
        return 3 if protocol.name in _FOR_VOLUMES or _has_lengths(protocol) else 2

    def notices(self, scored: Scored) -> list[Notice]:
        return label_warnings.run_notices(scored, lengths=_has_lengths(scored.protocol))


def _photo(case: Case, truth: LabelMap, protocol: Protocol) -> LazyPhoto | None:
    if case.image is not None and truth.values.ndim == 3:
        return LazyPhoto(fit_scan, (case.image, truth, protocol.reading))
    return lazy_photo(case.image, truth.values.shape, protocol.reading)


def _scores_zero(protocol: Protocol) -> bool:
    """Whether 0 is a class like any other, as it can be in land cover, rather than a mask's background."""
    options = protocol.conventions
    return options.background and options.task != "binary" and 0 not in protocol.reading.ignore


def _has_lengths(protocol: Protocol) -> bool:
    entries = [get_measure(name, "labels") for name in protocol.measures]
    takes_spacing = any(entry._own and "spacing" in entry._own.arguments for entry in entries)
    has_surfaces = any(entry._evidence.key == "surfaces" for entry in entries)
    return has_surfaces or takes_spacing or protocol.conventions.weight == "volume"


def _dataset_json(dataset: Dataset, protocol: Protocol) -> Path | None:
    """nnU-Net's list of classes, unless the user gave one. Other tools use that file name too."""
    path = None if protocol.conventions.classes.regions else _beside(dataset, "dataset.json")
    return path if path and re.search(r'"labels"\s*:\s*\{', read_text(path)) else None


def _beside(dataset: Dataset, name: str) -> Path | None:
    """nnU-Net keeps its JSON files in the folder above the GT's."""
    file = dataset.cases[0].gt
    folders = user_path(file).absolute().parents[:2] if is_path(file) else ()
    return next((folder / name for folder in folders if (folder / name).is_file()), None)


def _overlapping(measures: set[str]) -> str:
    return f"{min(measures)} needs each pixel in one class, and these overlap. Choose others with --measures."


def _check(classes: ClassList, protocol: Protocol) -> None:
    if classes.overlap and (whole := _WHOLE_MATRIX.intersection(protocol.measures)):
        raise InputError(_overlapping(whole))
    if len(protocol.conventions.tolerance) not in {1, len(classes.regions) or 1}:
        raise InputError("Give one tolerance, or one for each of the --classes, in their order.")


FAMILY = Labels()
