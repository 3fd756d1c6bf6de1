"""The GTs that a response study spoils: each binary GT whole, and each class of a label map on its own."""

import math
from dataclasses import dataclass, replace

import numpy as np

from explorer.data.masks.class_lists import ClassList, region_text
from explorer.data.notes import Notice, plural
from explorer.protocols.protocol import Protocol
from explorer.studies.lab.inputs import DatasetReader, cropped, drawn, for_arrays
from explorer.studies.lab.pairs import Pair


@dataclass(frozen=True, eq=False)
class TrueObject:
    """`area` is the share of its image that it covers, and `label` its class's name, if it has one."""

    image: str
    label: str
    area: float
    pair: Pair
    protocol: Protocol


def true_objects(reader: DatasetReader, count: int | None, seed: int) -> tuple[list[TrueObject], list[Notice]]:
    """A seeded sample, from as many images as it can be."""
    cases, protocol = reader.dataset.cases, for_arrays(reader.protocol)
    most_per_image = None if count is None else math.ceil(count / len(cases))
    found: list[TrueObject] = []
    without = 0
    for place, case in enumerate(reader.cases([cases[i] for i in np.random.default_rng(seed).permutation(len(cases))])):
        if count is not None and len(found) >= count:
            break
        truth = reader.truth(case)
        if truth.holds_labels:
            own = _classes(case.case.name, truth, protocol, most_per_image, seed + place)
        else:
            own = [TrueObject(case.case.name, "", float(truth.gt.mean()), truth, protocol)]
        own = [each for each in own if 0 < each.area < 1]
        without += not own
        found += own
    reader.require_scorable()
    if not found:
        raise reader.nothing("GT with both an object and a background to spoil")
    notices = [Notice(f"{plural(without, 'GT')} left out, as empty or full.")] if without else []
    if found[0].pair.holds_labels:
        notices.append(Notice("Each class is spoilt and scored as a mask of its own, against the rest."))
    if found[0].pair.gt.ndim == 3:
        notices.append(Notice("Volumes are cut to a box round the object, so a measure sees less background."))
    order = {case.name: place for place, case in enumerate(cases)}
    return sorted(found[:count], key=lambda each: order[each.image]), notices


def _classes(image: str, truth: Pair, protocol: Protocol, count: int | None, seed: int) -> list[TrueObject]:
    options, present = protocol.conventions, set(np.unique(truth.gt).tolist()) - {0}
    regions = options.classes.regions or [(label,) for label in sorted(present)]
    found = []
    for place, region in drawn([each for each in enumerate(regions) if present.intersection(each[1])], count, seed):
        mask = np.isin(truth.gt, region).view(np.uint8)
        tolerance = (options.tolerance_of(place),)
        alone = replace(options, classes=ClassList(), background=False, task="labels", tolerance=tolerance)
        pair = replace(truth, pred=mask, gt=mask)
        name, area = options.classes.name_of(region_text(region)), np.count_nonzero(mask) / mask.size
        pair = cropped([pair])[0] if mask.ndim == 3 else pair
        found.append(TrueObject(image, name, area, pair, replace(protocol, conventions=alone)))
    return found
