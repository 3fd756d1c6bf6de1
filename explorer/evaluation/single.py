"""Scoring one pair."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from explorer._files import user_path
from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.formats.decode import Source, is_path
from explorer.data.notes import CommonNotes, FileNote, Notice
from explorer.errors import ExplorerWarning, InputError
from explorer.evaluation.running.records import Job
from explorer.evaluation.running.stacking import stack_records, whole_runs
from explorer.metrics.measure import score_pair
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol

LONE_METHOD = "Prediction"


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
    case = lone_case(pred, gt)
    family = protocol._family
    dataset = Dataset("", tuple(case.preds), (case,))
    protocol = family.settle(protocol, dataset)
    for run in whole_runs(dataset, protocol):
        warn_of(found := family.notices(run))
        return Scores(run.scores, protocol, found)
    reference = family.read_truth(case, protocol)
    if reference.area == 0 and CommonNotes.IGNORED in reference.notes:
        raise ignored_everything("The ground truth", protocol)
    if CommonNotes.ALL_VOID in reference.notes:
        raise nothing_but_void("The ground truth")
    prepared = family.prepare(case, LONE_METHOD, reference, protocol, lambda: True)
    notices = pair_notices(reference.notes, prepared.notes)
    if protocol.family == "map":  # Building a run would cost as much as scoring a small map.
        values = score_pair(prepared.pair, protocol._entries(), protocol.conventions)
    else:
        run = stack_records([(case, Job.of(protocol).record(reference, prepared))], replace(protocol, average="image"))
        values, notices = run.scores, notices + family.notices(run)
    warn_of(notices)
    return Scores(values, protocol, notices)


def lone_case(pred: Any, gt: Any, group: str = "") -> Case:
    """A case of two arrays or paths."""
    return Case("image", as_source(gt), {LONE_METHOD: as_source(pred)}, group=group)


def as_source(given: Any) -> Any:
    return user_path(given) if is_path(given) else given


def pair_notices(truth_notes: Iterable[FileNote], notes: Iterable[FileNote], method: str = LONE_METHOD) -> list[Notice]:
    sides = (("GT", truth_notes), (method, notes))
    return [Notice(f"{side}: {note.value}.", note.warns) for side, found in sides for note in found]


def warn_of(notices: Iterable[Notice]) -> None:
    for notice in notices:
        if notice.warning:
            warnings.warn(notice.text, ExplorerWarning, stacklevel=3)


def ignored_everything(where: str, protocol: Protocol) -> InputError:
    values = ",".join(map(str, protocol.reading.ignore))
    return InputError(f"{where}: --ignore {values} removes all foreground. That value is the object: drop the option.")


def nothing_but_void(where: str) -> InputError:
    return InputError(
        f"{where}: every pixel is nodata or ignored, so nothing can be scored. Check its tag, or --ignore."
    )
