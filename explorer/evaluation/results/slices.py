"""One run's scores cut by class, object size, group and kind of error."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from explorer.data.datasets.dataset import Dataset
from explorer.data.datasets.names import natural_key
from explorer.errors import InputError
from explorer.evaluation.results.run import Run
from explorer.evaluation.running.runner import run_datasets
from explorer.evaluation.running.workers import Workers
from explorer.metrics.maps.breakdown import ErrorKind
from explorer.metrics.measure import Measure

_SIZES = {"empty": 0, "up to 1%": 0.01, "1–5%": 0.05, "5–20%": 0.2, "20–50%": 0.5, "over 50%": 1}
_FEWEST_TO_BIN, _MOST_IN_A_BIN = 6, 0.75
OWN_N = "_n"
"""The ending of the column that counts the images behind one measure."""


def present(frame: pd.DataFrame) -> pd.DataFrame:
    """Less the rows that a summary keeps for the methods which a data set lacks."""
    if not {"dataset", "method", "n", "failed"} <= set(frame):
        return frame
    return frame[(frame["n"] > 0) | (frame["failed"] > 0)].reset_index(drop=True)


def class_column(measure: Measure) -> str:
    """One class has no mean IoU: it has an IoU."""
    return {"miou": "iou", "macc": "recall"}.get(measure.name, measure.name)


def by_class(run: Run) -> dict[str, Any]:
    """Each measure has the count of the images on which it is defined for the class. `n` is the first measure's."""
    entries = {class_column(entry): entry for entry in run.entries if entry.per_class}
    if not entries:
        return {}
    values = {name: run.terms(entry)[: len(run.classes)] for name, entry in entries.items()}
    counts, found = {}, dict[object, Any]()
    for name, entry in entries.items():
        # Ranking each image alone is slow, and such measures of one evidence are defined on the same images.
        key = (entry._evidence.key,) if entry._weigh else name
        if key not in found:
            is_counted = run.protocol._family.scores_each_image
            found[key] = (~np.isnan(run.class_values(entry))).sum(axis=0) if is_counted else len(run)
        counts[name + OWN_N] = found[key]
    classes = {"label": list(run.classes), "name": list(run.classes.values())}
    return {**classes, "n": next(iter(counts.values())), **values, **counts}


def by_image_and_class(run: Run) -> dict[str, Any]:
    values = {class_column(entry): run.class_values(entry).ravel() for entry in run.entries if entry.per_class}
    classes = {"label": list(run.classes) * len(run), "name": list(run.classes.values()) * len(run)}
    return {"image": run.images.repeat(len(run.classes)), **classes, **values} if values else {}


def size_bins(runs: Sequence[Run]) -> dict[str, float]:
    """One data set's bins, each with its largest share of the image.

    They are the usual ones, which compare across data sets, unless most objects would fall in one. Then they are the
    objects' thirds, rounded.
    """
    areas = np.array(
        list({image: area for run in runs for image, area in zip(run.images, run.areas, strict=True)}.values())
    )
    areas = areas[areas > 0]
    fullest = np.bincount(np.searchsorted(list(_SIZES.values()), areas), minlength=1).max()
    if len(areas) < _FEWEST_TO_BIN or fullest <= _MOST_IN_A_BIN * len(areas):
        return _SIZES
    for digits in (2, 3, 4):  # As few as tell the thirds apart.
        low, high = (float(f"{100 * each:.{digits}g}") for each in np.quantile(areas, [1 / 3, 2 / 3]))
        if np.bincount(np.searchsorted([low / 100, high / 100], areas)).max() <= _MOST_IN_A_BIN * len(areas):
            small, large = (np.format_float_positional(each, trim="-") for each in (low, high))
            return {"empty": 0, f"up to {small}%": low / 100, f"{small}–{large}%": high / 100, f"over {large}%": 1}
    return _SIZES


def by_size(run: Run, bins: Mapping[str, float]) -> list[dict[str, object]]:
    sizes = [*bins, "unknown"]  # An area of NaN sorts last: a table of boxes may not say how large its images are.
    return _by_label(run, "size", np.array(sizes)[np.searchsorted(list(bins.values()), run.areas)], sizes)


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
