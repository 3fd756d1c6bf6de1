"""Running a protocol over data sets."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.masks.prediction import all_within_zero_and_one
from explorer.data.notes import CommonNotes, Notice, group_notes
from explorer.errors import InputError
from explorer.evaluation.pairs import TruthSummary, class_numbers, require_groups, require_scorable
from explorer.evaluation.results.run import Run
from explorer.evaluation.running.cache import Cache, cache_key, code_digest, decode_record, encode_record, file_state
from explorer.evaluation.running.records import Job, Outcome, Record, score_cases
from explorer.evaluation.running.stacking import stack_records, whole_runs
from explorer.evaluation.running.workers import Workers
from explorer.protocols.numbering import numbering_notices
from explorer.protocols.protocol import Protocol

_MOST_CASES_PER_TASK = 8


def run_datasets(
    datasets: Sequence[Dataset], protocol: Protocol, workers: Workers, *, fixes: bool = False
) -> tuple[list[Run], list[Notice]]:
    jobs = [Job.of(protocol._settled(dataset), fixes=fixes) for dataset in datasets]
    for dataset, job in zip(datasets, jobs, strict=True):
        require_groups(dataset, job.protocol)
    workers.expect(sum(len(dataset.cases) * len(dataset.methods) for dataset in datasets))
    runs: list[Run] = []
    notices: list[Notice] = []
    with closing(Cache(enabled=workers.cache and None not in _own_stamps(protocol))) as cache:
        for dataset, job in zip(datasets, jobs, strict=True):
            found = list(dataset.notices)
            if at_once := whole_runs(dataset, job.protocol):
                runs += at_once
                workers.advance(sum(map(len, at_once)))
            else:
                outcomes = _score_dataset(dataset, job, workers, cache)
                _rescore_faint_maps(dataset, outcomes, job, workers, cache)
                found += _notices(dataset, outcomes, job.protocol)
                runs += [_collect(dataset, method, outcomes, job.protocol) for method in dataset.methods]
            prefix = f"{dataset.name}: " if len(datasets) > 1 else ""
            notices += [Notice(prefix + notice.text, notice.warning) for notice in found]
    return runs, notices + ([Notice(cache.fault)] if cache.fault else [])


def _own_stamps(protocol: Protocol) -> list[str | None]:
    """A user's function can change between runs without the signature showing it, so only its version can tell."""
    return [entry._own.cache_stamp if entry._own else None for entry in protocol._entries() if not entry.builtin]


def _score_dataset(dataset: Dataset, job: Job, workers: Workers, cache: Cache) -> list[dict[str, Outcome]]:
    """What the family can gather at once, and then the rest case by case."""
    outcomes: list[dict[str, Outcome]] = [{} for _ in dataset.cases]
    for method in dataset.methods:
        gathered = job.protocol._family.gather_at_once(dataset, method, job.protocol)
        for row, each in gathered.items():
            outcomes[row][method] = Record(each.evidence, each.area, (), (), each.classes)
        workers.advance(len(gathered))
    rest = {row: _without(case, outcomes[row]) for row, case in enumerate(dataset.cases)}
    rest = {row: case for row, case in rest.items() if case.preds}
    for row, found in zip(rest, _score(list(rest.values()), job, workers, cache), strict=True):
        outcomes[row].update(found)
    return outcomes


def _without(case: Case, methods: Collection[str]) -> Case:
    if not methods:
        return case
    return replace(case, preds={method: path for method, path in case.preds.items() if method not in methods})


def _score(cases: Sequence[Case], job: Job, workers: Workers, cache: Cache) -> list[dict[str, Outcome]]:
    outcomes: list[dict[str, Outcome]] = [{} for _ in cases]
    recipe = f"{job.protocol._settings}|{job.holds_masks}|{job.fixes}|{workers.cache and code_digest()}"
    recipe += repr(class_numbers(job.protocol))  # They number the labels of LabelMe's files.
    recipe += repr(stamps := _own_stamps(job.protocol))
    takes_photo = any(entry._own and "photo" in entry._own.arguments for entry in job.protocol._entries())
    size = max(1, min(_MOST_CASES_PER_TASK, len(cases) // 32))

    def tasks() -> Iterator[tuple[list[tuple[int, dict[str, bytes | None]]], tuple]]:
        for start in range(0, len(cases), size):
            tags, todo = [], []
            for index, case in enumerate(cases[start : start + size], start):
                # Hashing an array costs as much as scoring it, unless a measure is slow enough to have a version.
                is_cached = workers.cache and all(stamps) and (bool(stamps) or not case.has_arrays)
                keys = _keys(case, recipe, job.protocol, takes_photo) if is_cached else dict.fromkeys(case.preds)
                hits = {method: hit for method, key in keys.items() if (hit := decode_record(cache.get(key)))}
                outcomes[index].update(hits)
                workers.advance(len(hits))
                if lacking := {method: path for method, path in case.preds.items() if method not in hits}:
                    tags.append((index, keys))
                    wanted = replace(case, preds=lacking)
                    todo.append(_absolute(wanted) if workers.executor else wanted)
            if todo:
                yield tags, (job, todo)

    with closing(workers.map(score_cases, tasks())) as finished:  # type: ignore[type-var]
        for tags, scored in finished:
            fresh = []
            for (index, keys), found in zip(tags, scored, strict=True):
                outcomes[index].update(found)
                fresh += [(keys[method], record) for method, record in found.items() if isinstance(record, Record)]
            cache.put((key, encode_record(record)) for key, record in fresh if key)
            workers.advance(sum(map(len, scored)))
    return outcomes


def _absolute(case: Case) -> Case:
    """A worker in another process may have another working folder."""

    def absolute(source: Any) -> Any:
        return source.absolute() if isinstance(source, Path) else source

    preds = {method: absolute(path) for method, path in case.preds.items()}
    return replace(case, gt=absolute(case.gt), preds=preds, image=absolute(case.image))


def _keys(case: Case, recipe: str, protocol: Protocol, takes_photo: bool) -> dict[str, bytes | None]:
    truth = [file_state(file) for file in protocol._family.truth_files(case)]
    truth += [file_state(case.image)] if takes_photo else []
    return {
        method: cache_key(recipe, *truth, file_state(path), protocol._family.cache_salt(case, method, protocol))
        for method, path in case.preds.items()
    }


def _rescore_faint_maps(
    dataset: Dataset, outcomes: list[dict[str, Outcome]], job: Job, workers: Workers, cache: Cache
) -> None:
    """Files that peak at 1 were read as masks. Undo that for a method whose other files are grey."""
    for method in dataset.methods:
        rows = {
            row
            for row, found in enumerate(outcomes)
            if CommonNotes.BINARY_METHOD in getattr(found[method], "notes", ())
        }
        sources = (case.preds[method] for row, case in enumerate(dataset.cases) if row not in rows)
        others = (each for each in sources if each is not None)
        if rows and not all_within_zero_and_one(others, job.protocol.reading):
            cases = [replace(dataset.cases[row], preds={method: dataset.cases[row].preds[method]}) for row in rows]
            workers.expect(len(cases))
            for row, found in zip(rows, _score(cases, replace(job, holds_masks=False), workers, cache), strict=True):
                outcomes[row].update(found)


def _notices(dataset: Dataset, outcomes: list[dict[str, Outcome]], protocol: Protocol) -> list[Notice]:
    records = {
        method: {
            case.name: record
            for case, found in zip(dataset.cases, outcomes, strict=True)
            if isinstance(record := found[method], Record)
        }
        for method in dataset.methods
    }
    truths = {name: record for found in records.values() for name, record in found.items()}
    if not truths:
        raise InputError(f"Nothing could be scored. {next(iter(outcomes[0].values()))}")
    require_scorable(
        dataset.name, TruthSummary.of([(each.area, each.truth_notes) for each in truths.values()]), protocol
    )
    notices = group_notes("GT", "file", ((name, record.truth_notes) for name, record in truths.items()))
    for method, found in records.items():
        notices += group_notes(
            method, "prediction", ((name, each.notes) for name, each in found.items() if not each.is_void)
        )
        overlaps = (each.label_overlaps for each in found.values())
        notices += numbering_notices(overlaps, protocol.reading, prefix=f"{method}: ")
    return notices


def _collect(dataset: Dataset, method: str, outcomes: list[dict[str, Outcome]], protocol: Protocol) -> Run:
    found = [(case, each.pop(method)) for case, each in zip(dataset.cases, outcomes, strict=True)]
    scored = [(case, record) for case, record in found if isinstance(record, Record) and not record.is_void]
    failures = {case.name: message for case, message in found if isinstance(message, str)}
    return stack_records(scored, protocol, dataset=dataset.name, method=method, failures=failures)
