"""Instance-id masks, in 2-D or 3-D."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.formats.parsed_files import state_of
from explorer.data.masks.grids import fit_labels
from explorer.data.masks.labels import COLOURS_AS_LABELS, LabelMap, read_true_labels
from explorer.data.masks.parcels import is_grey_ramp
from explorer.data.masks.side_tables import instance_scores, table_beside
from explorer.data.notes import FileNote, applicable
from explorer.data.reading import Reading
from explorer.errors import InputError, UnreadableFileError
from explorer.metrics.core.overlaps import Objects, find_objects
from explorer.metrics.instances.entries import DISTANCES
from explorer.metrics.instances.options import InstanceOptions
from explorer.metrics.instances.pair import InstancePair
from explorer.metrics.measure import Measure
from explorer.protocols.families.label_tasks import has_soft_edges
from explorer.protocols.families.label_warnings import tolerance_notes
from explorer.protocols.families.objects import RANKING, ObjectFamily
from explorer.protocols.family import Family, MaskCheck, Prepared, Reference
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


class TrueInstances(NamedTuple):
    labels: LabelMap
    objects: Objects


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
    reads = (*Family.reads, "spacing", "layer", "max_megavoxels")
    has_one_array = True
    holds_ids = True
    shapes_as = "objects"

    def settle(self, protocol: Protocol, dataset: Dataset) -> Protocol:
        protocol = super().settle(protocol, dataset)
        if protocol.conventions.unit == "auto" and _measures_lengths(protocol):
            for case in dataset.cases:
                with suppress(UnreadableFileError):
                    spacing = read_true_labels(case.gt, protocol.reading).spacing
                    return protocol.override(unit="mm" if spacing else "voxel")
        return protocol

    def read_truth(self, case: Case, protocol: Protocol) -> Reference[TrueInstances]:
        labels = read_true_labels(case.gt, protocol.reading)
        if protocol.conventions.unit == "mm" and not labels.spacing:
            raise labels.refusal("distances are in mm, and it has no spacing. Pass --spacing, or --set unit=voxel.")
        objects, notes = _objects(labels.values, labels.notes, case.gt, protocol.conventions)
        area = np.count_nonzero(labels.values) / labels.values.size
        if not objects.count:
            notes.append(_NO_INSTANCES)
        if protocol.conventions.divisor:
            background = labels.values == 0 if labels.void is None else (labels.values == 0) & ~labels.void
            if background.any():
                notes.append(_ZERO_IS_BACKGROUND)
        return Reference(TrueInstances(labels, objects), labels.values.shape, area, notes)

    def read_pair(
        self, case: Case, method: str, reference: Reference[TrueInstances], protocol: Protocol, holds_masks: MaskCheck
    ) -> Prepared[InstancePair]:
        (labels, true), options = reference.truth, protocol.conventions
        values, notes = fit_labels(case.preds[method], labels, protocol.reading)
        if protocol.reading.ignore:
            values = np.where(np.isin(values, protocol.reading.ignore), values.dtype.type(0), values)
        found, notes = _objects(values, notes, case.preds[method], options)
        scores = _scores(case, method, found, protocol) if _needs_scores(protocol) else None
        spacing = labels.spacing if options.unit == "mm" else None
        pair = InstancePair(found, true, options, scores=scores, spacing=spacing, void=labels.void)
        if any(name.endswith("nsd") for name in protocol.measures):
            notes += tolerance_notes(options.tolerance, labels.values.shape, spacing)
        return Prepared(pair, notes)

    def cache_salt(self, case: Case, method: str, protocol: Protocol) -> str | None:
        if not _needs_scores(protocol):
            return ""
        source = protocol.conventions.scores
        table = table_beside(case, method, source) if isinstance(source, str) else None
        return f"{case.name}|{method}|{state_of(table)}" if table else None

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
