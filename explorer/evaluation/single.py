"""Scoring one pair."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from explorer.data.formats.decode import Source, is_path
from explorer.data.notes import Notice
from explorer.errors import ExplorerWarning, InputError
from explorer.evaluation.pairs import (
    LONE_METHOD,
    LONE_TRUTH,
    CaseReader,
    TruthSummary,
    lone_dataset,
    notices_of,
    require_scorable,
)
from explorer.evaluation.running.records import Job
from explorer.evaluation.running.stacking import stack_records, whole_runs
from explorer.metrics.measure import score_pair
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol


class Scores(dict[str, float]):
    """Measure name to value, with the `signature` that produced them and the reader's `notices`."""

    def __init__(self, values: Mapping[str, float], protocol: Protocol, notices: Iterable[Notice] = ()) -> None:
        super().__init__(values)
        self._protocol = protocol
        self.notices = tuple(notices)

    @property
    def signature(self) -> str:
        return self._protocol.signature

    def __repr__(self) -> str:
        return f"Scores({super().__repr__()}, signature={self.signature!r})"


def score(pred: Source, gt: Source, protocol: str | Protocol = "saliency", **options: Any) -> Scores:
    """Score one prediction, given as an array or a path, under a protocol's name or signature.

    `options` override the protocol, as in `measures=["dice"]`, `logits=True` or `ignore=255`.
    Anything that should change how the score is read is raised as an `ExplorerWarning`.
    """
    protocol = get_protocol(protocol, **options)
    if protocol.family != "map" and is_path(pred) and Path(pred).suffix.lower() in (".json", ".csv", ".xlsx"):
        raise InputError(f"{pred}: a table holds many images. Score it with explorer.evaluate.")
    if pred is None:
        raise InputError(
            "The prediction is None. If it came from cv2.imread, that path is wrong: pass the path itself."
        )
    family, dataset = protocol._family, lone_dataset(pred, gt)
    protocol = family.settle(protocol, dataset)
    for run in whole_runs(dataset, protocol):
        warn_of(found := protocol._unread_notices() + family.notices(run))
        return Scores(run.scores, protocol, found)
    reader = CaseReader(dataset.cases[0], protocol)
    reference = reader.reference
    require_scorable(LONE_TRUTH, TruthSummary.of([(reference.area, reference.notes)]), protocol, is_dataset=False)
    prepared = reader.pair()
    notices = protocol._unread_notices() + reader.truth_notices() + notices_of(LONE_METHOD, prepared.notes)
    if protocol.family == "map":  # Building a run would cost as much as scoring a small map.
        values = score_pair(prepared.pair, protocol._entries(), protocol.conventions)
    else:
        record = Job.of(protocol).record(reference, prepared)
        run = stack_records([(reader.case, record)], replace(protocol, average="image"))
        values, notices = run.scores, notices + family.notices(run)
    warn_of(notices)
    return Scores(values, protocol, notices)


def warn_of(notices: Iterable[Notice]) -> None:
    for notice in notices:
        if notice.warning:
            warnings.warn(notice.text, ExplorerWarning, stacklevel=3)
