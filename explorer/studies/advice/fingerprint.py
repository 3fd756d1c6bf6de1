"""The half of a fingerprint that can be measured, each finding with its evidence. The cut-offs are ours."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from explorer.data.boxes.sources import TrueBoxes, box_file, is_table
from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.formats.encodings import reading_text
from explorer.data.masks.labels import LabelMap
from explorer.data.masks.side_tables import table_beside
from explorer.data.notes import listed, plural
from explorer.errors import InputError, UnreadableFileError
from explorer.evaluation.pairs import CaseReader, mask_check
from explorer.evaluation.running.stacking import whole_runs
from explorer.evaluation.running.workers import Workers
from explorer.metrics.boxes.pair import BoxPair
from explorer.metrics.catalogue import FAMILIES
from explorer.metrics.classes import steps as _classes_steps
from explorer.metrics.instances.pair import InstancePair
from explorer.metrics.labels.pair import LabelPair
from explorer.metrics.labels.scans import label_boxes
from explorer.metrics.maps.pair import MapPair, Truth
from explorer.protocols.families.instances import TrueInstances
from explorer.protocols.family import MaskCheck
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol
from explorer.studies.advice.shapes import Structure, structures_of, touching_share

_MOST_IMAGES, _MOST_VOLUMES, _MOST_METHODS = 64, 16, 4
_TINY = {2: 50, 3: 125}
_GRADED = 0.25


class Finding(NamedTuple):
    value: str
    evidence: str


@dataclass(frozen=True)
class Fingerprint:
    """`protocol` is the one that the data was read under, and `about` says what was looked at."""

    findings: dict[str, Finding] = field(default_factory=dict)
    about: str = "No data was looked at."
    protocol: Protocol | None = None
    dataset: Dataset | None = None


@dataclass
class _ImageFacts:
    """One image. `predicted` has the labels of each method, and `graded` its share of mid greys, if it has any."""

    dimensions: int
    structures: list[Structure]
    area: float
    true: set[Any]
    spacing: tuple[float, ...] = ()
    touching: float | None = None
    predicted: list[set[Any]] = field(default_factory=list)
    graded: dict[str, float] = field(default_factory=dict)


Findings = Iterator[tuple[str, Finding]]


class Survey(NamedTuple):
    """How one family's data is measured. `SURVEYS` has one for each family that Metrics Reloaded covers."""

    categories: tuple[str, ...]
    """Those whose pools can score it, the likeliest first."""
    look: Callable[..., _ImageFacts] | None = None
    """From the GT, each method's pair and the GT's area. Tables have no images to look at."""
    of_predictions: Callable[[list[_ImageFacts], Dataset, Protocol], Findings] | None = None
    options: Mapping[str, str] = MappingProxyType({})
    """Reading needs neither scores nor lengths. These keep what only scoring would refuse out of the way."""
    has_shapes: bool = True


def fingerprint(dataset: Dataset, protocol: Protocol, workers: Workers) -> Fingerprint:
    if protocol._family.may_be_masks:
        with suppress(InputError):
            as_masks = fingerprint(dataset, get_protocol("saliency"), workers)
            if as_masks.findings["category"].value == "semantic":
                return as_masks
    if (survey := SURVEYS.get(protocol.family)) is None:
        return Fingerprint(about=f"Nothing is measured on {FAMILIES[protocol.family]}.", protocol=protocol)
    settled, total = protocol._settled(dataset), len(dataset.cases)
    if survey.look and survey.of_predictions:
        sample = _facts_of_sample(dataset, settled.override(**survey.options), survey.look, workers)
        findings = dict(survey.of_predictions(sample, dataset, settled)) | dict(_of_images(sample, survey.has_shapes))
        seen = len(sample)
    else:
        findings, seen = dict(_of_table(dataset, settled)), total
    groups = len({case.group for case in dataset.cases} - {""})
    if 0 < groups < total:  # Without any, the files cannot tell: two frames may still show one patient.
        findings["groups"] = Finding("yes", f"{plural(total, 'image')} lie in {plural(groups, 'group')}.")
    share = f"{seen} evenly spaced of the {total:,} images" if seen < total else plural(total, "image")
    return Fingerprint(findings, f"Measured on {share} of {dataset.name}.", protocol, dataset)


def _finding(holds: Any, evidence: str) -> Finding:
    return Finding("yes" if holds else "no", evidence)


def _of_table(dataset: Dataset, protocol: Protocol) -> Findings:
    runs = whole_runs(dataset, protocol)
    rows = {run.method: run.evidence[_classes_steps.CASES.key] for run in runs}
    names = list(runs[0].classes)
    sizes = np.bincount(_classes_steps.parts(rows[runs[0].method])[0], minlength=len(names))
    most, least = sizes.argmax(), np.where(sizes > 0, sizes, np.inf).argmin()
    yield "category", Finding("classification", f"The GT is a table. Its classes, in order, are {listed(names, 12)}.")
    counts = f"{names[most]} has {plural(sizes[most], 'image')}, and {names[least]} has {sizes[least]:,}."
    yield "imbalance", _finding(sizes[most] >= 3 * sizes[least], counts)
    yield "scores", _scores([method for method, own in rows.items() if not _classes_steps.has_scores(own)])


def _scores(lacking: Sequence[str]) -> Finding:
    return _finding(not lacking, f"There are none for {listed(lacking, 3)}." if lacking else "Every method has them.")


def _facts_of_sample(
    dataset: Dataset, protocol: Protocol, measure: Callable[..., _ImageFacts], workers: Workers
) -> list[_ImageFacts]:
    cases, methods = dataset.cases, dataset.methods[:: math.ceil(len(dataset.methods) / _MOST_METHODS)]
    masks = {method: mask_check(dataset, method, protocol) for method in methods}
    first = next(filter(None, (_facts_of(case, masks, protocol, measure) for case in cases)), None)
    if first is None:
        raise InputError(f"{dataset.name}: none of its GT files can be scored. `seg-explorer check` says why.")
    count = min(len(cases), _MOST_IMAGES if first.dimensions == 2 else _MOST_VOLUMES)
    rows = np.linspace(0, len(cases) - 1, count).round().astype(int)[1:]
    sample = {0: first}
    workers.expect(len(rows))
    for row, facts in workers.map(_facts_of, ((row, (cases[row], masks, protocol, measure)) for row in rows)):
        sample[row] = facts
        workers.advance(1)
    return [sample[row] for row in sorted(sample) if sample[row]]


def _facts_of(
    case: Case, masks: Mapping[str, MaskCheck], protocol: Protocol, measure: Callable[..., _ImageFacts]
) -> _ImageFacts | None:
    try:
        reader = CaseReader(case, protocol)
        pairs = {method: reader.pair(method, holds_masks).pair for method, holds_masks in masks.items()}
    except UnreadableFileError:  # Scoring names it.
        return None
    return None if reader.is_void else measure(reader.reference.truth, pairs, reader.reference.area)


def _look_at_boxes(truth: TrueBoxes, pairs: Mapping[str, BoxPair], area: float) -> _ImageFacts:
    sizes = np.prod(truth.boxes.corners[:, 2:] - truth.boxes.corners[:, :2], axis=1)
    predicted = [_one(len(pair.pred)) for pair in pairs.values()]
    found = [Structure(1, int(size), 1, 0, 0) for size in sizes]
    return _ImageFacts(2, found, area, _one(found), predicted=predicted)


def _look_at_instances(truth: TrueInstances, pairs: Mapping[str, InstancePair], area: float) -> _ImageFacts:
    ids, spacing = truth.objects.labels, truth.labels.spacing
    found = [each._replace(label=1) for each in structures_of(ids, spacing)]
    predicted = [_one(pair.pred.count) for pair in pairs.values()]
    return _ImageFacts(ids.ndim, found, area, _one(found), spacing, touching_share(ids), predicted)


def _look_at_labels(truth: LabelMap, pairs: Mapping[str, LabelPair], area: float) -> _ImageFacts:
    values, predicted = truth.values, [_labels(pair.pred) for pair in pairs.values()]
    return _ImageFacts(
        values.ndim, structures_of(values, truth.spacing), area, _labels(values), truth.spacing, None, predicted
    )


def _look_at_maps(truth: Truth, pairs: Mapping[str, MapPair], area: float) -> _ImageFacts:
    facts = _ImageFacts(2, structures_of(truth.bytes), area, _one(truth.area))
    for method, pair in pairs.items():
        marked, high, sure = (int((found.tp + found.fp)[0]) for found in map(pair.counts, (0.1, 0.5, 0.9)))
        facts.predicted.append(_one(high))
        facts.graded |= {method: 1 - sure / marked} if marked > sure else {}
    return facts


def _one(present: Any) -> set[int]:
    return {1} if present else set()


def _labels(values: np.ndarray) -> set[int]:
    return label_boxes(values, "label map").keys() - {0}


def _of_images(sample: list[_ImageFacts], has_shapes: bool) -> Findings:
    classes = set().union(*(facts.true for facts in sample))
    absent = sum(bool(classes - facts.true) or not facts.true for facts in sample)
    missed = sum(any(facts.true - own for own in facts.predicted) for facts in sample)
    what = "lacks a class" if len(classes) > 1 else "is empty"
    evidence = f"On {absent} of {plural(len(sample), 'image')}, the GT {what}." if absent else f"No GT {what}."
    if missed:
        evidence += f" On {plural(missed, 'image')}, a method predicts nothing of a class that is there."
    yield "empty", _finding(absent or missed, evidence)
    if not classes:
        return
    unit = "pixels" if sample[0].dimensions == 2 else "voxels"
    by_class = defaultdict(list)
    found = [each for facts in sample for each in facts.structures]
    for each in found:
        by_class[each.label].append(each)
    size = np.median([each.size for each in found])
    yield "tiny", _finding(size <= _TINY[sample[0].dimensions], f"The median structure has {size:,.0f} {unit}.")
    common = [own for own in by_class.values() if len(own) >= 5]
    low, high = max((np.quantile([each.size for each in own], [0.1, 0.9]) for own in common or [found]), key=_times)
    within = "Within a class, the" if common and len(by_class) > 1 else "The"
    yield "spread", _finding(high >= 10 * low, f"{within} middle 80% of sizes span {low:,.0f} to {high:,.0f} {unit}.")
    if has_shapes:
        yield from _of_forms(sample, by_class)


def _times(span: np.ndarray) -> float:
    return span[1] / max(span[0], 1)


def _of_forms(sample: list[_ImageFacts], by_class: dict[int, list[Structure]]) -> Findings:
    def means(name: str) -> dict[int, float]:
        return {label: float(np.mean([getattr(each, name) for each in own])) for label, own in by_class.items()}

    tubular = means("tubular")
    tubes = [label for label, share in tubular.items() if share >= 0.5]
    evidence = f"{max(tubular.values()):.0%} of the foreground is over 8 times longer than wide."
    if len(tubular) > 1:
        which = f"{'Labels' if len(tubes) > 1 else 'Label'} {listed(tubes)}" if tubes else "No class"
        evidence = f"{which} {'are' if len(tubes) > 1 else 'is'} mostly over 8 times longer than wide."
    yield "tubular", Finding("no" if not tubes else "yes" if len(tubes) == len(tubular) else "some", evidence)
    if shares := [facts.touching for facts in sample if facts.touching is not None and facts.true]:
        yield "touching", _finding(np.mean(shares) >= 0.2, f"{np.mean(shares):.0%} of the objects touch another.")
    else:
        clumped, parts = max(means("clumped").values()), means("parts")
        where = "At most {:.0%} of a class" if len(by_class) > 1 else "{:.0%} of the foreground"
        evidence = f"{where.format(clumped) if clumped else 'Nothing'} looks like round bodies joined at a neck."
        yield "touching", _finding(clumped >= 0.2, evidence)
        count = np.median(list(parts.values()))
        yield "several", _finding(count >= 3, f"A class has {count:.1f} parts in a typical image.")
    area = np.median([facts.area for facts in sample if facts.true])
    yield "imbalance", _finding(area < 0.1, f"The foreground covers {area * 100:.2g}% of the median image.")
    if spacings := [facts.spacing for facts in sample if facts.spacing]:
        spacing = max(spacings, key=lambda each: max(each) / min(each))
        steps = " × ".join(f"{step:.3g}" for step in spacing)
        yield "anisotropic", _finding(max(spacing) >= 1.5 * min(spacing), f"The spacing is {steps} mm.")
    else:
        yield "anisotropic", Finding("no", "The files give no spacing, so lengths are in pixels.")


def _of_maps(sample: list[_ImageFacts], dataset: Dataset, protocol: Protocol) -> Findings:
    graded = {
        method: float(np.median([facts.graded.get(method, 0) for facts in sample]))
        for method in dataset.methods
        if any(method in facts.graded for facts in sample)
    }
    if not graded:
        yield "category", Finding("semantic", "The GT and the predictions are masks.")
        yield "greys", Finding("no", "None has mid greys.")
        yield "scores", _scores_beside(dataset, protocol)
        return
    share = max(graded.values())
    category, verdict = ("saliency", "graded") if share >= _GRADED else ("semantic", "nearly masks")
    evidence = f"Mid greys make up as much as {share:.0%} of what a method marks, so the maps are {verdict}."
    yield "category", Finding(category, evidence)
    yield "greys", Finding("yes", f"There are mid greys in {listed(graded, 3)}.")
    yield "scores", Finding("yes", "A detection can be scored by its mean grey value.")


def _of_ids(sample: list[_ImageFacts], dataset: Dataset, protocol: Protocol) -> Findings:
    yield "category", _as_opened(protocol)
    if protocol.options.get("task") != "binary":
        yield "greys", Finding("no", "They hold labels.")
    yield "scores", _scores_beside(dataset, protocol)


def _of_boxes(sample: list[_ImageFacts], dataset: Dataset, protocol: Protocol) -> Findings:
    yield "category", _as_opened(protocol)
    if tables := {method: path for method, path in dataset.cases[0].preds.items() if path and is_table(path)}:
        with reading_text(protocol.reading.encoding):
            lacking = [name for name, path in tables.items() if not box_file(path, protocol.conventions).has_scores]
        yield "scores", _scores(lacking)


def _as_opened(protocol: Protocol) -> Finding:
    return Finding(SURVEYS[protocol.family].categories[0], f"The files are open as {FAMILIES[protocol.family]}.")


def _scores_beside(dataset: Dataset, protocol: Protocol) -> Finding:
    table = protocol.options.get("scores", "scores.csv")
    return _scores([method for method in dataset.methods if not table_beside(dataset.cases[0], method, table)])


_BY_OVERLAP = {"measures": "pq", "matching": "overlap", "min_score": "none"}
SURVEYS = {
    "map": Survey(("saliency", "semantic", "instances", "detection"), _look_at_maps, _of_maps),
    "labels": Survey(("semantic", "instances"), _look_at_labels, _of_ids),
    "instances": Survey(("instances", "semantic"), _look_at_instances, _of_ids, _BY_OVERLAP),
    "boxes": Survey(("detection",), _look_at_boxes, _of_boxes, has_shapes=False),
    "classes": Survey(("classification",)),
}
