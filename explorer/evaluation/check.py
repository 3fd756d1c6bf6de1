"""A dry run: how every file pairs and decodes."""

from dataclasses import dataclass, field

from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.notes import CommonNotes, FileNote, Notice, group_notes
from explorer.errors import InputError, UnreadableFileError
from explorer.evaluation.pairs import CaseReader, TruthSummary, mask_check, require_groups, require_scorable
from explorer.evaluation.running.workers import Workers
from explorer.protocols.numbering import numbering_notices
from explorer.protocols.protocol import Protocol


@dataclass
class Checked:
    """A row per pair, the grouped notices, and every file's problem rather than only the first."""

    rows: list[dict[str, object]] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    problems: list[InputError] = field(default_factory=list)


def check_dataset(dataset: Dataset, protocol: Protocol, workers: Workers) -> Checked:
    protocol = protocol._settled(dataset)
    holds_masks = {method: mask_check(dataset, method, protocol) for method in dataset.methods}
    truths: list[tuple[float, list[FileNote]]] = []
    overlaps: dict[str, list] = {method: [] for method in dataset.methods}

    def inspect(case: Case) -> dict[str | None, list[FileNote] | InputError]:
        try:
            reader = CaseReader(case, protocol)
        except InputError as error:
            return {None: error.with_traceback(None)}
        found: dict[str | None, list[FileNote] | InputError] = {None: reader.reference.notes}
        truths.append((reader.reference.area, reader.reference.notes))
        for method in case.preds:
            try:
                pair, notes = reader.pair(method, holds_masks[method])
                overlaps[method].append(protocol._family.label_overlaps(reader.reference, pair, protocol))
                found[method] = [CommonNotes.ALL_VOID] if reader.is_void else notes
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
            checked.notices += numbering_notices(overlaps[side], protocol.reading, prefix=f"{side}: ")
    try:
        require_groups(dataset, protocol)
        if truths:
            require_scorable(dataset.name, TruthSummary.of(truths), protocol)
    except InputError as error:
        checked.problems.append(error)
    return checked


def _row(dataset: Dataset, case: Case, method: str, found: list[FileNote] | InputError) -> dict[str, object]:
    status = "ok" if isinstance(found, list) else "unreadable" if isinstance(found, UnreadableFileError) else "refused"
    notes = "; ".join(note.value for note in found) if isinstance(found, list) else str(found)
    files = {"gt": str(case.gt), "pred": str(case.preds[method] or ""), "photo": str(case.image or "")}
    return {"dataset": dataset.name, "method": method, "image": case.name, "status": status, **files, "notes": notes}
