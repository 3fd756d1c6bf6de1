"""From each pair's record to a run's arrays, with all images on one list of classes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.datasets.names import natural_key
from explorer.data.formats.encodings import reading_text
from explorer.evaluation.results.run import Run
from explorer.evaluation.running.records import Record
from explorer.metrics.catalogue import BoundName
from explorer.protocols.numbering import LABEL_OVERLAPS
from explorer.protocols.protocol import Protocol


def classes_of(records: Iterable[Record]) -> list[str]:
    """Every class that some records hold: in their order if they all agree, and else sorted."""
    lists = {record.classes for record in records}
    return list(lists.pop()) if len(lists) == 1 else sorted(set().union(*lists), key=natural_key)


def stack_records(
    scored: Sequence[tuple[Case, Record]],
    protocol: Protocol,
    *,
    dataset: str = "",
    method: str = "",
    failures: Mapping[str, str] | None = None,
) -> Run:
    records, entries = [record for _, record in scored], protocol._entries()
    if not all(entry.builtin for entry in entries):  # The run's signature must outlast a name's next registration.
        protocol = replace(
            protocol, measures=tuple(each.name if each.builtin else BoundName.of(each) for each in entries)
        )
    classes = classes_of(records)
    layouts = {entry._evidence.key: entry._evidence.layout for entry in entries}
    keys = [key for key in records[0].evidence if key != LABEL_OVERLAPS] if records else []
    return Run(
        dataset=dataset,
        method=method,
        protocol=protocol,
        entries=tuple(entries),
        images=np.array([case.name for case, _ in scored], dtype=object),
        groups=np.array([case.group for case, _ in scored], dtype=object),
        areas=np.array([record.area for record in records]),
        evidence={key: _stack(records, key, layouts.get(key, "vector"), classes) for key in keys},
        failures=dict(failures or {}),
        classes={label: protocol._family.class_name(label, protocol) for label in classes},
        notes=frozenset(note.value for record in records for note in (*record.truth_notes, *record.notes)),
    )


def whole_runs(dataset: Dataset, protocol: Protocol) -> list[Run]:
    """The runs of a family that reads a data set at once, or none. A lone case of arrays may hold many rows."""
    with reading_text(protocol.reading.encoding):  # Pairing has told of any guess.
        tables = protocol._family.read_tables(dataset, protocol)
    if tables is None:
        return []
    runs, classes = [], {label: label for label in tables.classes}
    cases = np.array([(case.name, case.group) for case in dataset.cases], dtype=object)
    for method, evidence in tables.evidence.items():
        count = len(next(iter(evidence.values())))
        images, groups = cases.T if len(cases) == count else (np.arange(count), np.full(count, ""))
        about = dataset.name, method, protocol, tuple(protocol._entries())
        runs.append(Run(*about, images, groups, np.full(count, np.nan), evidence, {}, classes))
    return runs


def _stack(records: Sequence[Record], key: str, layout: str, classes: Sequence[str]) -> np.ndarray:
    if layout == "vector":
        return np.stack([record.evidence[key] for record in records])
    position = {label: index for index, label in enumerate(classes)}
    ragged = layout == "ragged"
    width = records[0].evidence[key].shape[1]
    stack = np.empty(len(records), object) if ragged else np.empty((len(records), len(classes), width))
    for row, record in enumerate(records):
        table, places = record.evidence[key], np.array([position[label] for label in record.classes], np.intp)
        if ragged:
            stack[row] = np.column_stack([places[table[:, 0].astype(np.intp)], table[:, 1:]]).astype(np.float64)
        else:
            stack[row] = table[-1]
            stack[row, places] = table[:-1]
    return stack if ragged else stack.reshape(len(records), len(classes) * width)
