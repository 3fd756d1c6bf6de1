"""Instance-id masks, in 2-D or 3-D."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.formats.decode import PathLike
from explorer.data.formats.parsed_files import state_of
from explorer.data.masks import segments
from explorer.data.masks.grids import fit_labels
from explorer.data.masks.labels import COLOURS_AS_LABELS, LabelMap, read_true_labels
from explorer.data.masks.parcels import is_grey_ramp
from explorer.data.masks.relabelling import VOID, Relabelling
from explorer.data.masks.segments import Segments
from explorer.data.masks.side_tables import instance_scores, table_beside
from explorer.data.notes import FileNote, applicable
from explorer.data.reading import Reading
from explorer.errors import InputError, UnreadableFileError
from explorer.metrics.core.overlaps import Objects, find_objects
from explorer.metrics.instances.entries import DISTANCES
from explorer.metrics.instances.options import InstanceOptions
from explorer.metrics.instances.pair import Categories, InstancePair, categories_in
from explorer.metrics.measure import Measure
from explorer.protocols.families.label_tasks import has_soft_edges
from explorer.protocols.families.label_warnings import tolerance_notes
from explorer.protocols.families.objects import RANKING, ObjectFamily
from explorer.protocols.family import Family, MaskCheck, Prepared, Reference
from explorer.protocols.numbering import matched_overlaps
from explorer.protocols.protocol import Protocol, names

_IN_PARTS = FileNote(
    "its one id has separate parts, and was read as one instance; for binary masks, set objects=components", True
)
_LIKE_GREYS = FileNote("its ids look like grey levels, and each was read as an instance; cut a grey map first", True)
_FEWEST_GREYS = 64
_NO_INSTANCES = FileNote("it has no instances")
_ZERO_IS_BACKGROUND = FileNote(
    "0 was scored as background; where it means unlabelled, as in panopticapi, pass --ignore 0"
)
_VOID_CLASSES = FileNote("the instances of the classes that --relabel-gt makes void were left out")
_FROM_JSON = FileNote("its classes and crowds are those of its segments_info; pq_things and pq_stuff split its PQ")
_ONE_CLASS = FileNote(
    f"all instances were scored as one class; COCO's panoptic JSON would give classes. {segments.WHERE}"
)
_JSON_NOT_USED = FileNote(_ONE_CLASS.value, True)
_NOT_DRAWN = FileNote("its segments_info lists segments that the picture lacks, and those were not scored", True)


class TrueInstances(NamedTuple):
    labels: LabelMap
    objects: Objects
    categories: np.ndarray | None = None
    segments: Segments | None = None


class Instances(ObjectFamily[TrueInstances, InstancePair]):
    protocols = (
        Protocol(
            name="panoptic",
            summary="Panoptic quality of instance-id masks, matched above an IoU of 0.5.",
            source="Kirillov et al., arXiv 1801.00868, and panopticapi",
            family="instances",
            measures=names("pq sq rq dice"),
            stretch=False,
            average="pooled",
            reading=Reading(interpolation="nearest"),
            conventions=InstanceOptions(),
        ),
    )
    has_one_array = True
    reads = (*Family.reads, "spacing", "layer", "max_megavoxels", "relabel_gt", "relabel_pred", "class_axis")
    holds_ids = True
    shapes_as = "objects"

    def pair_files(
        self, gt: PathLike, preds: Mapping[str, PathLike], images: PathLike | None, name: str, protocol: Protocol
    ) -> Dataset:
        pictures = {method: segments.pictures_of(path) for method, path in preds.items()}
        return super().pair_files(segments.pictures_of(gt), pictures, images, name, protocol)

    def settle(self, protocol: Protocol, dataset: Dataset) -> Protocol:
        protocol = super().settle(protocol, dataset)
        options, first = protocol.conventions, dataset.cases[0]
        may_have_json = options.segments == "auto" and not options.divisor and options.objects == "ids"
        sides = (first.gt, *first.preds.values())
        if options.segments == "json" or (may_have_json and any(map(segments.tables_of, sides))):
            protocol = protocol.override(segments="json", ignore=(*protocol.reading.ignore, 0))
        if options.divisor and (split := {"pq_things", "pq_stuff"}.intersection(protocol.measures)):
            raise InputError(f"{min(split)} needs COCO's panoptic JSON to tell stuff. Use pq with --per-class.")
        if protocol.conventions.unit == "auto" and _measures_lengths(protocol):
            for case in dataset.cases:
                with suppress(UnreadableFileError):
                    spacing = read_true_labels(case.gt, protocol.reading).spacing
                    return protocol.override(unit="mm" if spacing else "voxel")
        return protocol

    def read_truth(self, case: Case, protocol: Protocol) -> Reference[TrueInstances]:
        listed = segments.segments_of(case.gt) if protocol.conventions.segments == "json" else None
        with _ids_of(case.gt, listed, protocol) as (source, reading):
            labels = read_true_labels(source, reading)
        if protocol.conventions.unit == "mm" and not labels.spacing:
            raise labels.refusal("distances are in mm, and it has no spacing. Pass --spacing, or --set unit=voxel.")
        objects, notes = _objects(labels.values, labels.notes, case.gt, protocol.conventions)
        categories = _categories(objects, case.gt, listed, protocol.reading.relabel_gt, protocol)
        notes += [_FROM_JSON, *_undrawn(objects, listed)] if listed else _classless(case.gt, notes, protocol)
        if categories is not None and (is_void := categories == VOID).any():
            labels.notes = notes
            labels.make_void(np.isin(labels.values, objects.ids[is_void]), _VOID_CLASSES)
            objects, categories = find_objects(labels.values, objects="ids"), categories[~is_void]
        area = np.count_nonzero(labels.values) / labels.values.size
        if not objects.count:
            notes.append(_NO_INSTANCES)
        if protocol.conventions.divisor:
            background = labels.values == 0 if labels.void is None else (labels.values == 0) & ~labels.void
            if background.any():
                notes.append(_ZERO_IS_BACKGROUND)
        return Reference(TrueInstances(labels, objects, categories, listed), labels.values.shape, area, notes)

    def read_pair(
        self, case: Case, method: str, reference: Reference[TrueInstances], protocol: Protocol, holds_masks: MaskCheck
    ) -> Prepared[InstancePair]:
        truth, options, pred = reference.truth, protocol.conventions, case.preds[method]
        labels, true = truth.labels, truth.objects
        listed = segments.segments_of(pred) if truth.segments and pred is not None else None
        with _ids_of(pred, listed, protocol) as (source, reading):
            values, notes = fit_labels(source, labels, reading)
        if set(reading.ignore) - {0} or reading.relabel_pred:
            values = np.where(np.isin(values, (*reading.ignore, VOID)), values.dtype.type(0), values)
        found, notes = _objects(values, notes, pred, options)
        notes += _undrawn(found, listed) if listed else []
        categories = None
        if truth.categories is not None:
            own = _categories(found, pred, listed, protocol.reading.relabel_pred, protocol)
            own = np.zeros(0, np.int64) if own is None else own
            if (is_void := own == VOID).any():
                found = find_objects(np.where(np.isin(values, found.ids[is_void]), 0, values), objects="ids")
            categories = _described(Categories(own[~is_void], truth.categories), truth.segments, protocol)
        scores = _scores(case, method, found, protocol) if _needs_scores(protocol) else None
        spacing = labels.spacing if options.unit == "mm" else None
        pair = InstancePair(
            found, true, options, scores=scores, spacing=spacing, void=labels.void, categories=categories
        )
        if any(name.endswith("nsd") for name in protocol.measures):
            notes += tolerance_notes(options.tolerance, labels.values.shape, spacing)
        return Prepared(pair, notes)

    def label_overlaps(
        self, reference: Reference[TrueInstances], pair: InstancePair, protocol: Protocol
    ) -> np.ndarray | None:
        if pair.categories is None:
            return None
        table = pair.matcher.table
        alike = table.iou > 0.5
        return matched_overlaps(pair.categories.gt[table.gt[alike]], pair.categories.pred[table.pred[alike]])

    def truth_files(self, case: Case) -> list[Path]:
        return [case.gt, *segments.json_files_near(case.gt)]

    def cache_salt(self, case: Case, method: str, protocol: Protocol) -> str | None:
        beside = "|".join(map(state_of, segments.json_files_near(case.preds[method])))
        if not _needs_scores(protocol):
            return beside
        source = protocol.conventions.scores
        table = table_beside(case, method, source) if isinstance(source, str) else None
        return f"{case.name}|{method}|{state_of(table)}|{beside}" if table else None

    def labelled(self, measure: Measure, protocol: Protocol) -> Measure:
        unit = protocol.conventions.unit
        if measure.name in DISTANCES and unit != "auto":
            return replace(measure, label=f"{measure.label} ({'mm' if unit == 'mm' else 'voxels'})")
        return super().labelled(measure, protocol)

    def dimensions(self, protocol: Protocol) -> int:
        return 3


def _measures_lengths(protocol: Protocol) -> bool:
    return protocol.conventions.by_position or bool({"nsd", *DISTANCES} & set(protocol.measures))


def _needs_scores(protocol: Protocol) -> bool:
    options = protocol.conventions
    return options.matching == "greedy" or options.min_score is not None or bool({*RANKING} & {*protocol.measures})


@contextmanager
def _ids_of(source: Any, listed: Segments | None, protocol: Protocol) -> Iterator[tuple[Any, Reading]]:
    """What to read ids from, and how. Where instances have classes, a rule renumbers those and leaves the ids."""
    reading = protocol.reading
    if protocol.conventions.divisor or protocol.conventions.segments == "json":
        reading = replace(reading, relabel_gt=Relabelling(), relabel_pred=Relabelling())
    if listed is None:
        yield source, reading
        return
    ids = segments.segment_ids(source, reading)
    try:
        yield ids, reading
    except InputError as error:  # It speaks of an array.
        raise InputError(f"{source}: {error}") from error


def _categories(
    found: Objects, source: object, listed: Segments | None, rule: Relabelling, protocol: Protocol
) -> np.ndarray | None:
    """Each instance's class after the rule, if they have classes."""
    if listed:
        return np.array(rule.of(listed.categories_of(found.ids.tolist(), source)), np.int64)
    if divisor := protocol.conventions.divisor:
        return np.array(rule.of(categories_in(found.ids, divisor).tolist()), np.int64)
    return None


def _described(categories: Categories, listed: Segments | None, protocol: Protocol) -> Categories:
    """With the GT's names, stuff and crowds. Classes that a rule joins take the first one's name."""
    if listed is None:
        return categories
    rule = protocol.reading.relabel_gt
    names = dict(reversed(list(zip(rule.of(listed.names), listed.names.values(), strict=True))))
    return categories._replace(names=names, stuff=rule.of(listed.stuff), crowd=listed.crowd)


def _undrawn(found: Objects, listed: Segments) -> list[FileNote]:
    return [_NOT_DRAWN] if len(listed.categories.keys() - {0}) > found.count else []


def _classless(gt: object, notes: list[FileNote], protocol: Protocol) -> list[FileNote]:
    """Colours may be COCO's panoptic ids, whose JSON file lies elsewhere."""
    if COLOURS_AS_LABELS not in notes or protocol.conventions.segments != "auto" or not isinstance(gt, Path):
        return []
    return [_JSON_NOT_USED if any(gt.absolute().parent.parent.glob("*panoptic*.json")) else _ONE_CLASS]


def _objects(
    values: np.ndarray, notes: list[FileNote], source: object, options: InstanceOptions
) -> tuple[Objects, list[FileNote]]:
    """The instances, and the notes of their reading with any more."""
    if (options.divisor or options.crowd) and COLOURS_AS_LABELS in notes:
        raise InputError(
            f"{source if isinstance(source, Path) else 'An array'}: it holds colours, and divisor and crowd go by "
            "ids. Save the ids in one channel; panopticapi's are R + 256·G + 65536·B."
        )
    found = find_objects(values, objects=options.objects)
    if options.segments == "json":
        return found, list(notes)
    in_parts = found.count == 1 and not options.divisor and find_objects(values, objects="components").count > 1
    has_many = options.objects == "ids" and found.count > _FEWEST_GREYS
    like_greys = has_many and (has_soft_edges(values) or is_grey_ramp(values))
    return found, notes + applicable({_IN_PARTS: in_parts, _LIKE_GREYS: like_greys})


def _scores(case: Case, method: str, found: Objects, protocol: Protocol) -> np.ndarray:
    source, pred = protocol.conventions.scores, case.preds[method]
    if not found.count:
        return np.zeros(0)
    if not isinstance(source, str):
        where, given = "scores", dict(source)
    elif table := table_beside(case, method, source):
        where, given = str(table), instance_scores(table, case, method)
    else:
        remedy = (
            f"Put {source}, with the columns image, id and score, in {pred.parent}"
            if isinstance(pred, Path)
            else "Pass scores={id: score}"
        )
        raise InputError(
            f"{method}: greedy matching, min_score, AP and FROC need each instance's score. {remedy}; "
            "or match by overlap and choose other measures."
        )
    if lacking := [each for each in found.ids.tolist() if each not in given]:
        raise InputError(
            f"{where}: instance {lacking[0]} of {case.name} has no score. Give one for every predicted id."
        )
    return np.array([given[each] for each in found.ids.tolist()])


FAMILY = Instances()
