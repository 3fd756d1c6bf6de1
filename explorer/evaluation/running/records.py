"""The work that a worker does: from a case's files to each method's evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from explorer.data.datasets.dataset import Case
from explorer.data.notes import CommonNotes, FileNote
from explorer.errors import ExplorerError, InputError, UnreadableFileError
from explorer.evaluation.pairs import CaseReader
from explorer.metrics.maps.breakdown import ErrorKind, classify
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.measure import Evidence, evidence_for, gather
from explorer.protocols.family import Prepared, Reference
from explorer.protocols.numbering import LABEL_OVERLAPS
from explorer.protocols.protocol import Protocol


@dataclass(frozen=True, slots=True)
class Record:
    """One pair's evidence, the share of the image that its object covers, the reader's notes, and its classes."""

    evidence: Mapping[str, np.ndarray]
    area: float
    truth_notes: tuple[FileNote, ...]
    notes: tuple[FileNote, ...]
    classes: tuple[str, ...] = ()

    @property
    def is_void(self) -> bool:
        return CommonNotes.ALL_VOID in self.truth_notes

    @property
    def label_overlaps(self) -> np.ndarray | None:
        return self.evidence.get(LABEL_OVERLAPS)


Outcome = Record | str
"""A record, or the message of a file that could not be read."""


@dataclass(frozen=True)
class Job:
    """What to gather. It carries the evidence itself, as a remote worker lacks users' measures.

    With `fixes`, the evidence is also gathered with each kind of error fixed, under `<kind>:<key>`.
    """

    protocol: Protocol
    evidence: tuple[Evidence, ...]
    holds_masks: bool = True
    fixes: bool = False

    @classmethod
    def of(cls, protocol: Protocol, *, fixes: bool = False) -> "Job":
        return cls(protocol, tuple(evidence_for(protocol._entries())), fixes=fixes)

    def record(self, reference: Reference, prepared: Prepared) -> Record:
        pair, notes = prepared
        evidence = gather(pair, self.evidence, self.protocol.conventions)
        evidence |= _with_fixes(self, pair) if self.fixes else {}
        if (overlaps := self.protocol._family.label_overlaps(reference, pair, self.protocol)) is not None:
            evidence[LABEL_OVERLAPS] = overlaps
        return Record(evidence, reference.area, tuple(reference.notes), tuple(notes), getattr(pair, "classes", ()))


def score_cases(job: Job, cases: Sequence[Case]) -> list[dict[str, Outcome]]:
    return [_score_case(job, case) for case in cases]


def _score_case(job: Job, case: Case) -> dict[str, Outcome]:
    try:
        reader = CaseReader(case, job.protocol)
    except UnreadableFileError as error:
        return dict.fromkeys(case.preds, str(error))
    except InputError as error:
        if case.has_arrays:  # An array's message has no file to name.
            raise InputError(f"Image {case.name}: {error}") from error
        raise
    outcomes: dict[str, Outcome] = {}
    for method in case.preds:
        try:
            own = reader.alone(method)
            outcomes[method] = job.record(own.reference, own.pair(method, lambda: job.holds_masks))
        except UnreadableFileError as error:
            outcomes[method] = str(error)
        except Exception as error:
            if isinstance(error, InputError) and case.has_arrays:
                raise InputError(f"{method}, image {case.name}: {error}") from error
            if not isinstance(error, ExplorerError):
                error.add_note(f"It happened on the image {case.name} of {method}.")
            raise
    return outcomes


def _with_fixes(job: Job, pair: MapPair) -> dict[str, np.ndarray]:
    options = job.protocol.conventions
    kinds = classify(pair, pair.cut(options.threshold), strict=options.compare == ">")
    evidence: dict[str, np.ndarray] = {}
    for kind in ErrorKind:
        where = kinds == kind.value
        fixed = gather(pair.corrected(where) if where.any() else pair, job.evidence, options)
        fixed["share"] = np.array([where.mean()])
        evidence |= {f"{kind.value}:{key}": vector for key, vector in fixed.items()}
    return evidence
