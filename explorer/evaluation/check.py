"""A dry run: how every file pairs and decodes."""

from dataclasses import dataclass, field
from functools import cache, partial

from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.masks.prediction import all_within_zero_and_one
from explorer.data.notes import CommonNotes, FileNote, Notice, group_notes
from explorer.errors import InputError, UnreadableFileError
from explorer.evaluation.running.workers import Workers
from explorer.evaluation.single import ignored_everything, nothing_but_void
from explorer.protocols.protocol import Protocol


@dataclass
class Checked:
    """A row per pair, the grouped notices, and every file's problem rather than only the first."""

    rows: list[dict[str, object]] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    problems: list[InputError] = field(default_factory=list)


def check_dataset(dataset: Dataset, protocol: Protocol, workers: Workers) -> Checked:
    family = protocol._family
    protocol = family.settle(protocol, dataset)
    holds_masks = {
        method: cache(partial(all_within_zero_and_one, dataset.files_of(method), protocol.reading))
        for method in dataset.methods
    }

    areas: list[float] = []

    def inspect(case: Case) -> dict[str | None, list[FileNote] | InputError]:
        found: dict[str | None, list[FileNote] | InputError] = {}
        try:
            reference = family.read_truth(case, protocol)
        except InputError as error:
            return {None: error.with_traceback(None)}
        found[None] = reference.notes
        areas.append(reference.area)
        for method in case.preds:
            try:
                notes = family.prepare(case, method, reference, protocol, holds_masks[method]).notes
                found[method] = [CommonNotes.ALL_VOID] if CommonNotes.ALL_VOID in reference.notes else notes
            except InputError as error:
                found[method] = error.with_traceback(None)
        return found

    workers.expect(len(dataset.cases))
    outcomes = {}
    for name, found in workers.map(inspect, ((case.name, (case,)) for case in dataset.cases)):
        outcomes[name] = found
        workers.advance(1)
    checked = Checked(notices=list(dataset.notices))
    for side in (None, *dataset.methods):
        own = [(case, outcomes[case.name].get(side, outcomes[case.name][None])) for case in dataset.cases]
        notes = [(case.name, found) for case, found in own if isinstance(found, list)]
        told = [(name, found) for name, found in notes if side is None or CommonNotes.ALL_VOID not in found]
        checked.notices += group_notes(side or "GT", "prediction" if side else "file", told)
        known = set(checked.problems)  # A GT's problem stands for each method too.
        checked.problems += [found for _, found in own if isinstance(found, InputError) and found not in known]
        if side is not None:
            checked.rows += [_row(dataset, case, side, found) for case, found in own]
        elif not any(areas) and any(CommonNotes.IGNORED in each for _, each in notes):
            checked.problems.append(ignored_everything(dataset.name, protocol))
        elif notes and all(CommonNotes.ALL_VOID in each for _, each in notes):
            checked.problems.append(nothing_but_void(dataset.name))
    return checked


def _row(dataset: Dataset, case: Case, method: str, found: list[FileNote] | InputError) -> dict[str, object]:
    status = "ok" if isinstance(found, list) else "unreadable" if isinstance(found, UnreadableFileError) else "refused"
    notes = "; ".join(note.value for note in found) if isinstance(found, list) else str(found)
    files = {"gt": str(case.gt), "pred": str(case.preds[method] or ""), "photo": str(case.image or "")}
    return {"dataset": dataset.name, "method": method, "image": case.name, "status": status, **files, "notes": notes}
