"""The half of a fingerprint that can be measured, each finding with its evidence. The cut-offs are ours."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from explorer.data.boxes.sources import box_file, is_table
from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.masks.side_tables import table_beside
from explorer.data.notes import listed, plural
from explorer.errors import InputError, UnreadableFileError
from explorer.evaluation.pairs import CaseReader, mask_check
from explorer.evaluation.running.stacking import whole_runs
from explorer.evaluation.running.workers import Workers
from explorer.metrics.catalogue import FAMILIES
from explorer.metrics.classes import steps as _classes_steps
from explorer.metrics.labels.scans import label_boxes
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol
from explorer.studies.advice.shapes import Structure, structures_of, touching_share

_MOST_IMAGES, _MOST_VOLUMES, _MOST_METHODS = 64, 16, 4
_TINY = {2: 50, 3: 125}
_GRADED = 0.25
CATEGORIES = {
    "map": ("saliency", "semantic", "instances", "detection"),
    "labels": ("semantic", "instances"),
    "instances": ("instances", "semantic"),
    "boxes": ("detection",),
    "classes": ("classification",),
}
"""Those whose pools can score each family of data, the likeliest first."""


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
class _Look:
    """One image. `predicted` has the labels of each method, and `graded` its share of mid greys, if it has any."""

    dimensions: int
    structures: list[Structure]
    area: float
    true: set[Any]
    spacing: tuple[float, ...] = ()
    touching: float | None = None
    predicted: list[set[Any]] = field(default_factory=list)
    graded: dict[str, float] = field(default_factory=dict)


def fingerprint(dataset: Dataset, protocol: Protocol, workers: Workers) -> Fingerprint:
    if protocol.family == "edges":  # Thin vessels and specks look like edge maps, but their predictions are masks.
        with suppress(InputError):
            as_masks = fingerprint(dataset, get_protocol("saliency"), workers)
            if as_masks.findings["category"].value == "semantic":
                return as_masks
    if protocol.family not in CATEGORIES:
        return Fingerprint(about=f"Nothing is measured on {FAMILIES[protocol.family]}.", protocol=protocol)
    settled, total = protocol._family.settle(protocol, dataset), len(dataset.cases)
    if protocol.family == "classes":
        findings, seen = dict(_of_table(dataset, settled)), total
    else:
        looks = _looks(dataset, settled, workers)
        findings, seen = dict(_of_images(looks, dataset, settled)), len(looks)
    groups = len({case.group for case in dataset.cases} - {""})
    if 0 < groups < total:  # Without any, the files cannot tell: two frames may still show one patient.
        findings["groups"] = Finding("yes", f"{plural(total, 'image')} lie in {plural(groups, 'group')}.")
    share = f"{seen} evenly spaced of the {total:,} images" if seen < total else plural(total, "image")
    return Fingerprint(findings, f"Measured on {share} of {dataset.name}.", protocol, dataset)


def _finding(holds: Any, evidence: str) -> Finding:
    return Finding("yes" if holds else "no", evidence)


def _of_table(dataset: Dataset, protocol: Protocol) -> Iterator[tuple[str, Finding]]:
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


def _looks(dataset: Dataset, protocol: Protocol, workers: Workers) -> list[_Look]:
    cases, methods = dataset.cases, dataset.methods[:: math.ceil(len(dataset.methods) / _MOST_METHODS)]
    # Reading needs neither scores nor lengths, so nothing that only scoring would refuse gets in the way.
    if protocol.family == "instances":
        protocol = protocol.override(measures="pq", matching="overlap", min_score="none")
    masks = {method: mask_check(dataset, method, protocol) for method in methods}
    first = next(filter(None, (_look(case, masks, protocol) for case in cases)), None)
    if first is None:
        raise InputError(f"{dataset.name}: none of its GT files can be scored. `seg-explorer check` says why.")
    count = min(len(cases), _MOST_IMAGES if first.dimensions == 2 else _MOST_VOLUMES)
    rows = np.linspace(0, len(cases) - 1, count).round().astype(int)[1:]
    looks = {0: first}
    workers.expect(len(rows))
    for row, look in workers.map(_look, ((row, (cases[row], masks, protocol)) for row in rows)):
        looks[row] = look
        workers.advance(1)
    return [looks[row] for row in sorted(looks) if looks[row]]


def _look(case: Case, masks: Mapping[str, Callable[[], bool]], protocol: Protocol) -> _Look | None:
    try:
        reader = CaseReader(case, protocol)
        pairs = {method: reader.pair(method, holds_masks).pair for method, holds_masks in masks.items()}
    except UnreadableFileError:  # Scoring names it.
        return None
    if reader.is_void:
        return None
    truth, area = reader.reference.truth, reader.reference.area
    if protocol.family == "boxes":
        sizes = np.prod(truth.boxes.corners[:, 2:] - truth.boxes.corners[:, :2], axis=1)
        look = _Look(2, [Structure(1, int(size), 1, 0, 0) for size in sizes], area, _one(sizes.size))
        look.predicted = [_one(len(pair.pred)) for pair in pairs.values()]
    elif protocol.family == "instances":
        ids, spacing = truth.objects.labels, truth.labels.spacing
        found = [each._replace(label=1) for each in structures_of(ids, spacing)]
        look = _Look(ids.ndim, found, area, _one(found), spacing, touching_share(ids))
        look.predicted = [_one(pair.pred.count) for pair in pairs.values()]
    elif protocol.family == "labels":
        values = truth.values
        look = _Look(values.ndim, structures_of(values, truth.spacing), area, _labels(values), truth.spacing)
        look.predicted = [_labels(pair.pred) for pair in pairs.values()]
    else:
        look = _Look(2, structures_of(truth.bytes), area, _one(truth.area))
        for method, pair in pairs.items():
            marked, high, sure = (int((found.tp + found.fp)[0]) for found in map(pair.counts, (0.1, 0.5, 0.9)))
            look.predicted.append(_one(high))
            look.graded |= {method: 1 - sure / marked} if marked > sure else {}
    return look


def _one(present: Any) -> set[int]:
    return {1} if present else set()


def _labels(values: np.ndarray) -> set[int]:
    return label_boxes(values, "label map").keys() - {0}


def _of_images(looks: list[_Look], dataset: Dataset, protocol: Protocol) -> Iterator[tuple[str, Finding]]:
    yield from _of_predictions(looks, dataset, protocol)
    classes = set().union(*(look.true for look in looks))
    absent = sum(bool(classes - look.true) or not look.true for look in looks)
    missed = sum(any(look.true - own for own in look.predicted) for look in looks)
    what = "lacks a class" if len(classes) > 1 else "is empty"
    evidence = f"On {absent} of {plural(len(looks), 'image')}, the GT {what}." if absent else f"No GT {what}."
    evidence += f" On {plural(missed, 'image')}, a method predicts nothing of a class that is there." * bool(missed)
    yield "empty", _finding(absent or missed, evidence)
    if not classes:
        return
    unit = "pixels" if looks[0].dimensions == 2 else "voxels"
    by_class = defaultdict(list)
    for each in (found := [each for look in looks for each in look.structures]):
        by_class[each.label].append(each)
    size = np.median([each.size for each in found])
    yield "tiny", _finding(size <= _TINY[looks[0].dimensions], f"The median structure has {size:,.0f} {unit}.")
    common = [own for own in by_class.values() if len(own) >= 5]
    low, high = max((np.quantile([each.size for each in own], [0.1, 0.9]) for own in common or [found]), key=_times)
    within = "Within a class, the" if common and len(by_class) > 1 else "The"
    yield "spread", _finding(high >= 10 * low, f"{within} middle 80% of sizes span {low:,.0f} to {high:,.0f} {unit}.")
    if protocol.family != "boxes":
        yield from _of_forms(looks, by_class)


def _times(span: np.ndarray) -> float:
    return span[1] / max(span[0], 1)


def _of_forms(looks: list[_Look], by_class: dict[int, list[Structure]]) -> Iterator[tuple[str, Finding]]:
    def means(name: str) -> dict[int, float]:
        return {label: float(np.mean([getattr(each, name) for each in own])) for label, own in by_class.items()}

    tubular = means("tubular")
    tubes = [label for label, share in tubular.items() if share >= 0.5]
    evidence = f"{max(tubular.values()):.0%} of the foreground is over 8 times longer than wide."
    if len(tubular) > 1:
        which = f"Label{'s' * (len(tubes) > 1)} {listed(tubes)}" if tubes else "No class"
        evidence = f"{which} {'are' if len(tubes) > 1 else 'is'} mostly over 8 times longer than wide."
    yield "tubular", Finding("no" if not tubes else "yes" if len(tubes) == len(tubular) else "some", evidence)
    if shares := [look.touching for look in looks if look.touching is not None and look.true]:
        yield "touching", _finding(np.mean(shares) >= 0.2, f"{np.mean(shares):.0%} of the objects touch another.")
    else:
        clumped, parts = max(means("clumped").values()), means("parts")
        where = "At most {:.0%} of a class" if len(by_class) > 1 else "{:.0%} of the foreground"
        evidence = f"{where.format(clumped) if clumped else 'Nothing'} looks like round bodies joined at a neck."
        yield "touching", _finding(clumped >= 0.2, evidence)
        count = np.median(list(parts.values()))
        yield "several", _finding(count >= 3, f"A class has {count:.1f} parts in a typical image.")
    area = np.median([look.area for look in looks if look.true])
    yield "imbalance", _finding(area < 0.1, f"The foreground covers {area * 100:.2g}% of the median image.")
    if spacings := [look.spacing for look in looks if look.spacing]:
        spacing = max(spacings, key=lambda each: max(each) / min(each))
        steps = " × ".join(f"{step:.3g}" for step in spacing)
        yield "anisotropic", _finding(max(spacing) >= 1.5 * min(spacing), f"The spacing is {steps} mm.")
    else:
        yield "anisotropic", Finding("no", "The files give no spacing, so lengths are in pixels.")


def _of_predictions(looks: list[_Look], dataset: Dataset, protocol: Protocol) -> Iterator[tuple[str, Finding]]:
    case, family = dataset.cases[0], protocol.family
    graded = {
        method: float(np.median([look.graded.get(method, 0) for look in looks]))
        for method in dataset.methods
        if any(method in look.graded for look in looks)
    }
    if family == "map":
        share = max(graded.values(), default=0)
        evidence = f"Mid greys make up as much as {share:.0%} of what a method marks"
        verdict = "so the maps are graded" if share >= _GRADED else "so the maps are nearly masks"
        evidence = f"{evidence}, {verdict}." if graded else "The GT and the predictions are masks."
        yield "category", Finding("saliency" if share >= _GRADED else "semantic", evidence)
        yield (
            "greys",
            _finding(graded, f"There are mid greys in {listed(graded, 3)}." if graded else "None has mid greys."),
        )
    else:
        yield "category", Finding(CATEGORIES[family][0], f"The files are open as {FAMILIES[family]}.")
        if family != "boxes" and getattr(protocol.conventions, "task", "") != "binary":
            yield "greys", Finding("no", "They hold labels.")
    if family == "boxes":
        tables = {method: path for method, path in case.preds.items() if path and is_table(path)}
        if tables:
            yield (
                "scores",
                _scores([m for m, path in tables.items() if not box_file(path, protocol.conventions).has_scores]),
            )
    elif graded:
        yield "scores", Finding("yes", "A detection can be scored by its mean grey value.")
    else:
        table = getattr(protocol.conventions, "scores", "scores.csv")
        yield "scores", _scores([method for method in dataset.methods if not table_beside(case, method, table)])
