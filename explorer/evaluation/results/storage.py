"""The saved result: a zip of JSON, CSV and plain arrays. Nothing in it is pickled.

`manifest.json` names the format and its version, and lists the data sets' files and each run.
`runs/<i>/<k>.npy` is the k-th evidence of run i; ragged evidence is its images' rows joined, with their counts
in the manifest. `runs/arrays/<j>.npy` is an input that was an array in memory; the manifest names it in place of a
file. A run from which images were excluded has its full self in `runs/<i>/with_excluded/`.
The two CSV files are for readers without this package.
"""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explorer._files import user_path
from explorer._version import __version__
from explorer._zips import open_zip, require_small_zip
from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.datasets.exclusion import without_images
from explorer.data.formats.array_files import npy_header, npy_stream
from explorer.data.formats.decode import decode_any
from explorer.data.formats.raster import Limits
from explorer.data.formats.text_files import require_small_text
from explorer.data.notes import Notice
from explorer.errors import InputError
from explorer.evaluation.results.run import Run
from explorer.metrics.catalogue import BoundName, described, stored_measure
from explorer.metrics.core.arrays import as_array
from explorer.metrics.measure import FEW_VALUES, Measure, evidence_for
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol

_FORMAT, _VERSION = "segmentation-explorer-result", 1
STUDY_FORMAT = "segmentation-explorer-study"
_OPENED_BY = {
    _FORMAT: "it is a saved result, not a study. Open it with explorer.load_result, or seg-explorer serve.",
    STUDY_FORMAT: "it is a saved study, not a result. Open it with explorer.load_study, or seg-explorer serve.",
}
# Parsed JSON can take 25 times its size. A true manifest is full of distinct names, and packs far less than this.
_SMALL_MANIFEST_BYTES, _MOST_MANIFEST_PACKING = 2e6, 300
_MOST_MILLIONS_OF_VALUES = 1024
_ARRAYS = "runs/arrays/"
NOT_SAVED = Path("<an array that was not saved>")


class Contents(NamedTuple):
    """What a result is made from."""

    runs: Sequence[Run]
    datasets: Sequence[Dataset]
    notices: Sequence[Notice]


def write_archive(contents: Contents, tables: Mapping[str, pd.DataFrame], *, with_arrays: bool = False) -> bytes:
    keeps_arrays = with_arrays and all(run.protocol._family.has_one_array for run in contents.runs)
    arrays: dict[str, Any] | None = {} if keeps_arrays else None
    manifest = {
        "format": _FORMAT,
        "version": _VERSION,
        "written_by": __version__,
        "notices": [[notice.text, notice.warning] for notice in contents.notices],
        "datasets": [dataset_json(dataset, arrays) for dataset in contents.datasets],
        "runs": [_run_json(run) for run in contents.runs],
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        for name, table in tables.items():
            archive.writestr(f"{name}.csv", table.to_csv(index=False).encode(errors="replace"))
        for index, run in enumerate(contents.runs):
            _write_evidence(archive, run, str(index))
        write_arrays(archive, arrays or {})
    return buffer.getvalue()


def _write_evidence(archive: zipfile.ZipFile, run: Run, folder: str) -> None:
    for position, stack in enumerate(run.evidence.values()):
        with archive.open(f"runs/{folder}/{position}.npy", "w", force_zip64=True) as file:
            np.save(file, _joined(stack), allow_pickle=False)
    if run.with_excluded is not None:
        _write_evidence(archive, run.with_excluded, f"{folder}/with_excluded")


def read_archive(source: Path | io.BytesIO) -> Contents:
    with open_zip(source) as archive:
        manifest = read_manifest(archive, _FORMAT, _VERSION)
        # The manifest says how much its measures need, and may overstate that too.
        evidence = (each for each in archive.infolist() if each.filename.endswith(".npy"))
        size = sum(each.file_size for each in evidence if not each.filename.startswith(_ARRAYS))
        require_small_zip("its arrays unpack", size)
        runs = [_read_run(entry, archive, index) for index, entry in enumerate(manifest["runs"])]
    datasets = [read_dataset(entry, source) for entry in manifest["datasets"]]
    if not {run.dataset for run in runs} <= {dataset.name for dataset in datasets}:
        raise ValueError("a run has no data set")
    return Contents(runs, datasets, [Notice(str(text), bool(warning)) for text, warning in manifest["notices"]])


def is_saved_study(path: Path) -> bool:
    """By the start of its manifest, where the format is named. Whoever loads a damaged file explains the damage."""
    try:
        with open_zip(path) as archive, archive.open("manifest.json") as manifest:
            return STUDY_FORMAT.encode() in manifest.read(100)
    except (OSError, KeyError, ValueError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error):
        return False


def read_manifest(archive: zipfile.ZipFile, format: str, version: int) -> dict[str, Any]:
    member = archive.getinfo("manifest.json")
    require_small_text(member.filename, member.file_size)
    if member.file_size > max(_SMALL_MANIFEST_BYTES, _MOST_MANIFEST_PACKING * member.compress_size):
        raise ValueError(f"its manifest unpacks to over {_MOST_MANIFEST_PACKING} times its size")
    with archive.open(member) as file:
        manifest = json.loads(file.read(member.file_size))  # Without a size, all is unpacked before it is cut to that.
    if manifest["format"] != format:
        raise InputError(_OPENED_BY.get(manifest["format"], "it has another program's format. Check the path."))
    if manifest["version"] != version:
        raise InputError(f"it has format version {manifest['version']}. Upgrade Segmentation Explorer.")
    return manifest


@contextmanager
def naming_damage(path: str, kind: str = "result", remedy: str = "Score again with --save") -> Iterator[None]:
    """Turn whatever goes wrong while a saved file opens into a refusal that names the file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except FileNotFoundError as error:
        raise InputError(f"{path}: there is no such file. Check the path.") from error
    except Exception as error:  # Damage can surface in the zip, the JSON or an array's shape.
        raise InputError(f"{path}: it is not a saved {kind}, or it is damaged ({error}). {remedy}.") from error


def _joined(stack: np.ndarray) -> np.ndarray:
    return np.concatenate(list(stack)) if stack.dtype == object else stack


def _parted(rows: np.ndarray, counts: list[int]) -> np.ndarray:
    return np.fromiter(np.split(rows, np.cumsum(counts)[:-1]), object, len(counts))


def stored_name(source: Any, arrays: dict[str, Any] | None) -> str | None:
    """A file's path. An array gets a name in the zip, under which it is added to `arrays`."""
    if source is None:
        return None
    if is_saved_array(source) and arrays is not None:
        source = decode_any(source, "array", Limits(math.inf)).pixels  # Its own zip may be the one being replaced.
    if isinstance(source, Path):
        return str(source if source == NOT_SAVED else source.absolute())
    if arrays is None:
        return str(NOT_SAVED)
    name = f"{_ARRAYS}{len(arrays)}.npy"
    arrays[name] = source
    return name


def write_arrays(archive: zipfile.ZipFile, arrays: Mapping[str, Any]) -> None:
    for name, array in arrays.items():
        with archive.open(name, "w", force_zip64=True) as file:
            np.save(file, as_array(array, "input"), allow_pickle=False)


def is_saved_array(source: object) -> bool:
    return isinstance(source, Path) and f".zip/{_ARRAYS}" in source.as_posix()


def _path(text: str, archive: Path | io.BytesIO | None) -> Path:
    if not text.startswith(_ARRAYS):
        return user_path(text)
    return user_path(archive.absolute() / text) if isinstance(archive, Path) else NOT_SAVED


def dataset_json(dataset: Dataset, arrays: dict[str, Any] | None = None) -> dict[str, Any]:
    cases = [
        {
            "name": case.name,
            "group": case.group,
            "gt": stored_name(case.gt, arrays),
            "image": stored_name(case.image, arrays),
        }
        | {"preds": {method: stored_name(path, arrays) for method, path in case.preds.items()}}
        for case in dataset.whole.cases
    ]
    return {"name": dataset.name, "methods": dataset.methods, "cases": cases, "excluded": dataset.excluded}


def read_dataset(entry: dict[str, Any], archive: Path | io.BytesIO | None = None) -> Dataset:
    cases = (
        Case(
            str(case["name"]),
            _path(case["gt"], archive),
            {method: None if text is None else _path(text, archive) for method, text in case["preds"].items()},
            None if case["image"] is None else _path(case["image"], archive),
            str(case["group"]),
        )
        for case in entry["cases"]
    )
    whole, gone = Dataset(str(entry["name"]), tuple(map(str, entry["methods"])), tuple(cases)), entry.get("excluded")
    return without_images(whole, set(gone)) if gone else whole


def protocol_json(protocol: Protocol, entries: Iterable[Measure]) -> dict[str, Any]:
    own = {entry.name: described(entry) for entry in entries if not entry.builtin}
    return {"signature": protocol._settings, "measures": protocol.measures, "own_measures": own}


def _run_json(run: Run) -> dict[str, Any]:
    return {
        "dataset": run.dataset,
        "method": run.method,
        **protocol_json(run.protocol, run.entries),
        "images": run.images.tolist(),
        "groups": run.groups.tolist(),
        "areas": run.areas.tolist(),
        "classes": list(run.classes.items()),
        "evidence": [[key, _joined(stack).shape] for key, stack in run.evidence.items()],
        "ragged": {key: list(map(len, stack)) for key, stack in run.evidence.items() if stack.dtype == object},
        "failures": run.failures,
        "scored_at": run.scored_at,
        "excluded": run.excluded,
        "notes": None if run.notes is None else sorted(run.notes),
        "with_excluded": None if run.with_excluded is None else _run_json(run.with_excluded),
    }


def read_protocol(entry: dict[str, Any]) -> Protocol:
    own, names = entry["own_measures"], tuple(map(str, entry["measures"]))
    # The user's functions are not stored, so their names must not be looked up.
    rest = "|".join(part for part in entry["signature"].split("|") if not part.startswith("measures:"))
    protocol = get_protocol(rest)
    stored = {name: BoundName.of(stored_measure(name, *about, family=protocol.family)) for name, about in own.items()}
    return replace(protocol, measures=tuple(stored.get(name, name) for name in names))


def _read_evidence(
    entry: dict[str, Any], archive: zipfile.ZipFile, folder: str, protocol: Protocol, classes: int
) -> Iterator[tuple[str, np.ndarray]]:
    """A few kilobytes can unpack to gigabytes, so each array's header must fit its measures before it is read."""
    needed, images = {each.key: each for each in evidence_for(protocol._entries())}, len(entry["images"])
    for position, (key, _) in enumerate(entry["evidence"]):
        if (evidence := needed.pop(key, None)) is None:
            raise ValueError(f"none of its measures needs the array {key}")
        counts = entry["ragged"][key] if evidence.layout == "ragged" else None
        width = evidence.width(protocol.conventions, classes) if evidence.width else FEW_VALUES
        most = (images if counts is None else sum(counts)), width * classes if evidence.layout == "classes" else width
        with archive.open(f"{folder}/{position}.npy") as file:
            shape, dtype = npy_header(file)
            if len(shape) != 2 or shape[0] != most[0] or shape[1] > most[1] or dtype.itemsize not in (4, 8):
                raise ValueError(
                    f"the array {key} holds {'×'.join(map(str, shape))} of {dtype}, "
                    f"where its measures need {most[0]} rows of at most {most[1]} numbers"
                )
            rows = npy_stream(key, file, Limits(_MOST_MILLIONS_OF_VALUES))
        if not np.isin(rows[:, : evidence.class_columns], np.arange(classes)).all():
            raise ValueError(f"the array {key} names a class that the result does not have")
        if counts is not None and (len(counts) != images or min(counts, default=0) < 0):
            raise ValueError("an array has the wrong length")
        yield key, rows if counts is None else _parted(rows, counts)


def _read_run(entry: dict[str, Any], archive: zipfile.ZipFile, index: int | str) -> Run:
    protocol = read_protocol(entry)
    entries = tuple(protocol._entries())
    images, groups = (np.array(list(map(str, entry[key])), dtype=object) for key in ("images", "groups"))
    areas, failures = np.array(entry["areas"], float), {str(key): str(text) for key, text in entry["failures"].items()}
    if not images.shape == groups.shape == areas.shape or (np.abs(areas - 0.5) > 0.5).any():
        raise ValueError("its images, groups and areas do not agree")
    classes = {str(label): str(name) for label, name in entry.get("classes", ())}
    evidence = dict(_read_evidence(entry, archive, f"runs/{index}", protocol, len(classes)))
    owner = str(entry["dataset"]), str(entry["method"])
    scored_at = None if entry.get("scored_at") is None else float(entry["scored_at"])
    run = Run(*owner, protocol, entries, images, groups, areas, evidence, failures, classes, scored_at)
    whole = entry.get("with_excluded") and _read_run(entry["with_excluded"], archive, f"{index}/with_excluded")
    notes = None if entry.get("notes") is None else frozenset(map(str, entry["notes"]))
    return replace(run, excluded=int(entry.get("excluded", 0)), with_excluded=whole, notes=notes)
