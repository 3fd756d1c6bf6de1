"""Ranking the images whose ground truth is probably wrong. It is a list to look at, never a verdict."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.datasets.exclusion import Exclusion
from explorer.data.notes import Notice
from explorer.errors import InputError, UnreadableFileError
from explorer.evaluation.inputs import Predictions, Truths, open_inputs
from explorer.evaluation.pairs import CaseReader, mask_check
from explorer.evaluation.review.suspicion import NO_SIGN, Suspicion, either, suspicion_of
from explorer.evaluation.running.progress import Progress
from explorer.evaluation.running.workers import Workers, open_workers
from explorer.evaluation.single import warn_of
from explorer.metrics.labels.options import LabelConventions
from explorer.protocols.family import MaskCheck
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol

UNREADABLE = "unreadable"


class _Look(NamedTuple):
    """`digest` is the same for two GTs with the same pixels. An empty GT has none."""

    suspicion: Suspicion
    digest: bytes | None = None
    problems: tuple[str, ...] = ()


def find_suspects(
    gt: Truths,
    preds: Predictions = None,
    protocol: str | Protocol = "saliency",
    *,
    exclude: Exclusion = None,
    jobs: int | None = None,
    progress: bool | Progress = True,
    **options: Any,
) -> pd.DataFrame:
    """Rank the images by how likely their ground truth is to be wrong, and name the reason.

    A GT is suspect where the methods agree with each other but not with it, or where it matches them once it is
    inverted, mirrored, turned or shifted. Empty GTs and duplicates count too. With one method, agreement cannot be
    tested. The list is one to look at, never a verdict: methods can be wrong together.

    Parameters
    ----------
    gt, preds : path, list of paths or mapping
        The input, in any form that `evaluate` takes: grey maps, masks, label maps or volumes.
    protocol : str or Protocol, default "saliency"
        It decides how the files are read, and where a grey map is cut.
    exclude : list of str, path or "flagged", optional
        Images to pass over, as for `evaluate`.
    jobs : int, optional
        How many threads to use.
    progress : bool or callable, default True
        False for silence, or a function of (done, total).
    **options
        Overrides of the protocol, as for `evaluate`.

    Returns
    -------
    pandas.DataFrame
        A row per image, most suspect first: `image`, `reason`, `suspicion` (from 0 to 1, and no probability),
        `agreement` (the mean IoU of pairs of methods), `best_iou` (of any method with the GT) and `dataset`.

    Examples
    --------
    >>> import explorer
    >>> suspects = explorer.find_suspects(explorer.samples())
    >>> suspects.columns.tolist()[:3], len(suspects)
    (['image', 'reason', 'suspicion'], 24)
    """
    protocol = get_protocol(protocol, **options)
    datasets = open_inputs(gt, preds, protocol=protocol, exclude=exclude)
    with open_workers("Looking for suspects", jobs=jobs, progress=progress) as workers:
        table, notices = rank_suspects(datasets, protocol, workers)
    warn_of(notices)
    return table


def can_find_suspects(protocol: Protocol) -> bool:
    return protocol._family.scores_grey_maps or isinstance(protocol.conventions, LabelConventions)


def rank_suspects(
    datasets: Sequence[Dataset], protocol: Protocol, workers: Workers
) -> tuple[pd.DataFrame, list[Notice]]:
    """The table, and a warning for each file that could not be read."""
    if not can_find_suspects(protocol):
        raise InputError(
            f"Suspects are sought among grey maps, masks, label maps and volumes, which {protocol.name} does not "
            "score. If the files are masks, pass --protocol saliency or semantic."
        )
    workers.expect(sum(len(dataset.cases) for dataset in datasets))
    rows, notices = [], []
    for dataset in datasets:
        settled = protocol._settled(dataset)
        checks = {method: mask_check(dataset, method, settled) for method in dataset.methods}
        found = {}
        for name, look in workers.map(_look, ((case.name, (case, settled, checks)) for case in dataset.cases)):
            found[name] = look
            workers.advance(1)
        looks = {case.name: found[case.name] for case in dataset.cases}
        notices += [
            Notice(f"Not read: {problem}", warning=True) for look in looks.values() for problem in look.problems
        ]
        for name, each in _with_duplicates(looks).items():
            rows.append((name, each.reason, each.value, each.agreement, each.fit, dataset.name))
    table = pd.DataFrame(rows, columns=["image", "reason", "suspicion", "agreement", "best_iou", "dataset"])
    return table.sort_values("suspicion", ascending=False, kind="stable", ignore_index=True), notices


def _look(case: Case, protocol: Protocol, checks: Mapping[str, MaskCheck]) -> _Look:
    try:
        reader = CaseReader(case, protocol)
    except UnreadableFileError as error:
        return _Look(Suspicion(1.0, UNREADABLE, math.nan, math.nan), problems=(str(error),))
    preds, problems = [], []
    for method in [] if reader.is_void else [method for method, pred in case.preds.items() if pred is not None]:
        try:
            pred, gt = _label_maps(reader.pair(method, checks[method]).pair, protocol)
            preds.append(pred)
        except UnreadableFileError as error:
            problems.append(str(error))
    if not preds:
        return _Look(Suspicion(0.0, "nothing to compare it with", math.nan, math.nan), problems=tuple(problems))
    digest = hashlib.sha256(repr(gt.shape).encode() + gt.tobytes()).digest() if gt.any() else None
    return _Look(suspicion_of(preds, gt), digest, tuple(problems))


def _label_maps(pair: Any, protocol: Protocol) -> tuple[np.ndarray, np.ndarray]:
    if not protocol._family.scores_grey_maps:
        return pair.pred, pair.gt
    options = protocol.conventions
    return pair.predicted(pair.cut(options.threshold), strict=options.compare == ">").view(np.uint8), pair.truth.bytes


def _with_duplicates(looks: Mapping[str, _Look]) -> dict[str, Suspicion]:
    """Of the images that share a GT, the one that it fits best is taken for its owner.

    Still frames of a video share theirs rightly, so a copy is suspect only as far as it fits worse.
    """
    found = {name: look.suspicion for name, look in looks.items()}
    owners: dict[bytes, str] = {}
    for name in sorted((name for name in looks if looks[name].digest), key=lambda name: -found[name].fit):
        if (owner := owners.setdefault(looks[name].digest or b"", name)) != name:
            own = found[name]
            value = either(own.value, found[owner].fit - own.fit)
            found[name] = own._replace(value=value, reason=f"a duplicate of the GT of {owner}")
    return found


def with_a_reason(suspects: pd.DataFrame) -> pd.DataFrame:
    return suspects[suspects["reason"] != NO_SIGN]
