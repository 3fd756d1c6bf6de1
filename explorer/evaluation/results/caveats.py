"""What a reader of some runs' scores must be told."""

from collections.abc import Iterable, Sequence

import numpy as np

from explorer.data.notes import Notice, listed, plural
from explorer.evaluation.pairs import ON_PREDICTIONS_GRID
from explorer.evaluation.results.averaging import is_pooled
from explorer.evaluation.results.run import Run
from explorer.evaluation.results.statistics import on_common_images
from explorer.metrics.measure import Measure
from explorer.metrics.own.function import UserMeasure


def run_notices(runs: Sequence[Run]) -> list[Notice]:
    signatures = dict.fromkeys(run.protocol.signature for run in runs)
    several_sets = len({run.dataset for run in runs}) > 1
    notices = []
    if len(signatures) > 1:
        mixed = "These rows have different signatures, so values in one column may not be comparable: "
        notices.append(Notice(mixed + "; ".join(signatures), warning=True))
    notices += [Notice(text, warning=True) for text in (*other_truths(runs), *_other_images(runs))]
    owners: dict[Notice, list[str]] = {}
    for run in runs:
        owner = f"{run.dataset}: {run.method}" if several_sets else run.method
        notices += [Notice(f"{owner}, {text}", warning=True) for text in _undefined(run)]
        for notice in run.protocol._family.notices(run) if len(run) else ():
            owners.setdefault(notice, []).append(owner)
    for notice, names in owners.items():
        whose = "Every method" if len(names) == len(runs) > 1 else listed(names, 8)
        notices.append(Notice(f"{whose}: {notice.text}", notice.warning))
    messages = dict.fromkeys(message for run in runs for message in run.failures.values())
    return notices + [Notice(f"Not scored: {message}", warning=True) for message in messages]


def other_truths(runs: Sequence[Run]) -> list[str]:
    """Combined results may share their images' names, and not their GT."""
    firsts: dict[tuple[str, str], Run] = {}
    found = []
    for run in filter(len, runs):
        if any(note.value in (run.notes or ()) for note in ON_PREDICTIONS_GRID):  # Its area is a share of that grid.
            continue
        if (first := firsts.setdefault((run.dataset, run.protocol.signature), run)) is run:
            continue
        own, theirs = on_common_images([run, first])
        if count := int((~np.isclose(own.areas, theirs.areas, equal_nan=True)).sum()):
            found.append(
                f"{first.method} and {run.method} were scored against different GTs: its area differs on "
                f"{plural(count, 'image')} of {run.dataset}. Score both again, against one."
            )
    return found


def _other_images(runs: Sequence[Run]) -> list[str]:
    """A file that failed has a notice of its own."""
    tried: dict[str, dict[str, set[str]]] = {}
    for run in filter(len, runs):
        tried.setdefault(run.dataset, {})[run.method] = {*run.images, *run.failures}
    return [
        f"The methods were scored on different images of {dataset}, so their rows are not comparable. "
        f"Comparisons, and means over runs, use only those in common ({len(common)} for all)."
        for dataset, images in tried.items()
        if (common := set.intersection(*images.values())) != set.union(*images.values())
    ]


def _undefined(run: Run) -> list[str]:
    summed = {entry.name for entry in run.entries if entry._weigh or is_pooled(entry, run.protocol)}
    by_count: dict[int, list[str]] = {}
    # Ranking each image's detections alone would take longer than the whole run.
    is_needed = run.protocol._family.scores_each_image and len(summed) < len(run.entries)
    for name, values in run.per_image.items() if is_needed else ():
        if name not in summed and (count := int(np.isnan(values).sum())):
            by_count.setdefault(count, []).append(name)
    return [f"{plural(count, 'image')}: {listed(names)} undefined, and left out." for count, names in by_count.items()]


def direction_notices(entries: Iterable[Measure]) -> list[Notice]:
    """A user's error measure that is taken for a score reverses every rank and verdict, with no other sign."""
    return [
        Notice(
            f"{entry.name} counts as {'higher' if entry.higher_is_better else 'lower'}-is-better, and so prefers an "
            f"inverted map to a perfect one. If that is the wrong way round, call explorer.register_measure("
            f"{entry.name!r}, function, higher_is_better={not entry.higher_is_better}) and pass its name.",
            warning=True,
        )
        for entry in entries
        if entry._own and all(_prefers_inverse(entry._own, side) for side in range(8, 40, 3))
    ]


def _prefers_inverse(own: UserMeasure, side: int) -> bool:
    """Tried on several squares, so that a random measure is not accused."""
    mask = np.zeros((64, 64), bool)
    mask[12 : 12 + side, 20 : 20 + side] = True
    kind, truth = {"map": (float, bool), "mask": (bool, bool), "labels": (np.uint8, np.uint8)}[own.takes]
    try:
        perfect, inverse = (own.score(each.astype(kind), mask.astype(truth), None, None) for each in (mask, ~mask))
    except Exception:  # The function may suit only the user's own images.
        return False
    return bool(inverse > perfect if own.higher_is_better else inverse < perfect)
