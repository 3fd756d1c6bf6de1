"""One run's scores cut by class, object size, group and kind of error."""

from dataclasses import replace
from typing import Any

import numpy as np

from explorer.data.datasets.dataset import Dataset
from explorer.data.datasets.names import natural_key
from explorer.errors import InputError
from explorer.evaluation.results.run import Run
from explorer.evaluation.running.runner import run_datasets
from explorer.evaluation.running.workers import Workers
from explorer.metrics.maps.breakdown import ErrorKind
from explorer.metrics.measure import Measure

_SIZES = {"empty": 0, "up to 1%": 0.01, "1–5%": 0.05, "5–20%": 0.2, "20–50%": 0.5, "over 50%": 1}


def class_column(measure: Measure) -> str:
    """One class has no mean IoU: it has an IoU."""
    return {"miou": "iou", "macc": "recall"}.get(measure.name, measure.name)


def by_class(run: Run) -> dict[str, Any]:
    """`n` counts the images on which a class's first measure is defined."""
    entries = [entry for entry in run.entries if entry.per_class]
    if not entries:
        return {}
    counted = run.protocol._family.scores_each_image
    n = (~np.isnan(run.class_values(entries[0]))).sum(axis=0) if counted else len(run)
    values = {class_column(entry): run.terms(entry)[: len(run.classes)] for entry in entries}
    return {"label": list(run.classes), "name": list(run.classes.values()), "n": n, **values}


def by_image_and_class(run: Run) -> dict[str, Any]:
    values = {class_column(entry): run.class_values(entry).ravel() for entry in run.entries if entry.per_class}
    classes = {"label": list(run.classes) * len(run), "name": list(run.classes.values()) * len(run)}
    return {"image": run.images.repeat(len(run.classes)), **classes, **values} if values else {}


def by_size(run: Run) -> list[dict[str, object]]:
    sizes = [*_SIZES, "unknown"]  # An area of NaN sorts last: a table of boxes may not say how large its images are.
    return _by_label(run, "size", np.array(sizes)[np.searchsorted(list(_SIZES.values()), run.areas)], sizes)


def group_labels(run: Run) -> np.ndarray:
    field = run.protocol.class_field
    if field is not None and len(run):
        parts = [name.rpartition("/")[2].split("-") for name in run.images]
        if any(len(each) > field + 1 for each in parts):
            return np.array([each[field] if len(each) > field + 1 else "other" for each in parts])
    return run.groups


def by_group(run: Run) -> list[dict[str, object]]:
    labels = group_labels(run)
    return _by_label(run, "group", labels, sorted(set(map(str, labels)) - {""}, key=natural_key))


def _by_label(run: Run, column: str, labels: np.ndarray, order: list[str]) -> list[dict[str, object]]:
    parts = ((label, run.subset(np.flatnonzero(labels == label))) for label in order)
    return [{column: label, "n": len(part), **part.scores} for label, part in parts if len(part)]


def by_error_kind(run: Run, dataset: Dataset, workers: Workers) -> list[dict[str, object]]:
    if not run.protocol._family.scores_grey_maps:
        raise InputError(f"The kinds of error are those of grey maps, not of {run.protocol.name}. Use size or group.")
    scored = set(run.images)
    cases = [
        replace(case, preds={run.method: case.preds[run.method]}) for case in dataset.whole.cases if case.name in scored
    ]
    (both,), _ = run_datasets([Dataset(dataset.name, (run.method,), tuple(cases))], run.protocol, workers, fixes=True)
    rows = []
    for kind in ErrorKind:
        prefix = f"{kind.value}:"
        evidence = {key.removeprefix(prefix): stack for key, stack in both.evidence.items() if key.startswith(prefix)}
        gains = {name: value - both.scores[name] for name, value in replace(both, evidence=evidence).scores.items()}
        share = evidence["share"]
        rows.append({"kind": kind.label, "images": int(np.count_nonzero(share)), "pixel_share": share.mean(), **gains})
    return rows
