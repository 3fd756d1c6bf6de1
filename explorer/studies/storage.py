"""The saved study: a zip of JSON and plain arrays, laid out as a saved result is. Nothing in it is pickled.

`manifest.json` names the format, its version and the study's `kind`. Each array is `runs/arrays/<j>.npy`, and the
manifest holds that name in its place. `summary.csv` is for readers without this package.
"""

import io
import json
import math
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from explorer._files import user_path, write_atomically
from explorer._version import __version__
from explorer._zips import open_zip, require_small_zip
from explorer.data.formats.array_files import npy_stream
from explorer.data.formats.decode import PathLike
from explorer.data.formats.raster import Limits
from explorer.data.notes import Notice
from explorer.errors import InputError
from explorer.evaluation.results import storage
from explorer.studies.lab.kinds import KINDS
from explorer.studies.lab.meta_findings import MetaFindings
from explorer.studies.lab.pairs import Example, Pair
from explorer.studies.lab.study import Study
from explorer.studies.meta.findings import Findings
from explorer.studies.meta.generic import Generic
from explorer.studies.meta.own_tests import NotSaved
from explorer.studies.meta.result import MetaStudy
from explorer.studies.meta.scored import ScoredDataset, scorer_for
from explorer.studies.meta.settings import GENERICS, TESTS, StudySettings
from explorer.studies.meta.trials import Trials

_VERSION, _TRIALS = 1, "meta-measures"
_MOST_MEGAPIXELS = 256  # Of all the examples' arrays together.
_HEADER_BYTES = 1024
_PAIR_ARRAYS = ("pred", "gt", "void", "photo")
_TRIAL_ARRAYS = ("image", "against", "score", "rival", "outcome", "method", "distance")

Arrays = dict[str, Any]


def load_study(path: PathLike) -> MetaStudy | Study:
    """Reopen a saved study. Its tables and figures need none of the scored files, and none of your functions.

    Parameters
    ----------
    path : path
        A zip file that a study's `save`, or ``--save``, wrote.

    Returns
    -------
    MetaStudy or Study
        Whichever was saved.

    Raises
    ------
    InputError
        If the file is missing, damaged, or from a later version of the format.

    Examples
    --------
    >>> import explorer
    >>> from tempfile import TemporaryDirectory
    >>> study = explorer.meta_study(explorer.samples(), ["mae", "auc"], "mm2", progress=False)
    >>> with TemporaryDirectory() as folder:
    ...     reopened = explorer.load_study(study.save(f"{folder}/study.zip"))
    >>> reopened.compare().equals(study.compare())
    True
    """
    with storage.naming_damage(str(path), "study", "Run it again, and save it"):
        with open_zip(source := user_path(path)) as archive:
            manifest = storage.read_manifest(archive, storage.STUDY_FORMAT, _VERSION)
            notices = tuple(Notice(str(text), bool(warning)) for text, warning in manifest["notices"])
            read = _read_meta if manifest["kind"] == _TRIALS else _read_lab
            study = read(manifest, _Reader(archive, source), notices)
        repr(study)  # Parts that do not fit each other show only when they are used.
    return study


def save_study(study: MetaStudy | Study, path: PathLike) -> Path:
    if user_path(path).suffix.lower() != ".zip":
        raise InputError(f"{path}: a saved study is a zip file. End its name in .zip.")
    return write_atomically(path, study_bytes(study))


def study_bytes(study: MetaStudy | Study) -> bytes:
    arrays: Arrays = {}
    manifest = {
        "format": storage.STUDY_FORMAT,
        "version": _VERSION,
        "written_by": __version__,
        "signature": study.signature,
        "notices": [[notice.text, notice.warning] for notice in study.notices],
    } | (_meta_json(study, arrays) if isinstance(study, MetaStudy) else _lab_json(study, arrays))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", json.dumps(manifest, default=np.generic.item))
        archive.writestr("summary.csv", study.summary.to_csv(index=False).encode(errors="replace"))
        storage.write_arrays(archive, arrays)
    return buffer.getvalue()


@dataclass
class _Reader:
    """Reads an array only if it is no larger than the study can need."""

    archive: zipfile.ZipFile
    path: Path
    pixels_left: float = _MOST_MEGAPIXELS * 1e6
    taken: set[str] = field(default_factory=set)
    bytes_taken: int = 0

    def array(self, name: str | None, most: float) -> Any:
        if name is None:
            return None
        if name in self.taken:  # Or one small array could be unpacked any number of times.
            raise ValueError("it names one array twice")
        self.taken.add(name)
        if (size := self.archive.getinfo(name).file_size) > 8 * most + _HEADER_BYTES:
            raise ValueError("an array is larger than the study can need")
        self.bytes_taken += size
        require_small_zip("its arrays unpack", self.bytes_taken)
        with self.archive.open(name) as file:
            return npy_stream(name, file, Limits((most + 1) / 1e6))

    def picture(self, name: str | None) -> Any:
        pixels = self.array(name, self.pixels_left)
        self.pixels_left -= 0 if pixels is None else pixels.size
        return pixels


def _lab_json(study: Study, arrays: Arrays) -> dict[str, Any]:
    def pair(each: Pair) -> dict[str, Any]:
        stored = {part: storage.stored_name(getattr(each, part), arrays) for part in _PAIR_ARRAYS}
        return {"name": each.name, "spacing": each.spacing, "scores": dict(each.scores)} | stored

    examples = [
        {part: getattr(each, part) for part in ("topic", "measure", "dataset", "image", "text")}
        | {
            "pairs": list(map(pair, each.pairs)),
            "protocol": storage.protocol_json(each.protocol, study.measures.values()),
        }
        for each in study.examples
    ]
    return {
        "kind": study.kind,
        "protocol": storage.protocol_json(study.protocol, study.measures.values()),
        "labels": {name: entry.label for name, entry in study.measures.items()},
        "failed": study.failed,
        "tables": {
            name: {column: [str(values.dtype), values.tolist()] for column, values in table.items()}
            for name, table in study.tables.items()
        },
        "examples": examples,
    }


def _read_lab(manifest: Mapping[str, Any], reader: _Reader, notices: tuple[Notice, ...]) -> Study:
    def pair(entry: Mapping[str, Any]) -> Pair:
        scores = {str(name): float(value) for name, value in entry["scores"].items()}
        stored = {part: reader.picture(entry[part]) for part in _PAIR_ARRAYS}
        return Pair(str(entry["name"]), spacing=tuple(map(float, entry["spacing"])), scores=scores, **stored)

    def column(dtype: str, values: list[Any]) -> pd.Series:
        return pd.Series(values, dtype=dtype if dtype in ("bool", "int64", "float64", "object", "str") else None)

    examples = tuple(
        Example(
            **{part: str(entry[part]) for part in ("topic", "measure", "dataset", "image", "text")},
            pairs=tuple(map(pair, entry["pairs"])),
            protocol=storage.read_protocol(entry["protocol"]),
        )
        for entry in manifest["examples"]
    )
    tables = {
        name: pd.DataFrame({heading: column(*stored) for heading, stored in table.items()})
        for name, table in manifest["tables"].items()
    }
    protocol = storage.read_protocol(manifest["protocol"])
    measures = {entry.name: replace(entry, label=str(manifest["labels"][entry.name])) for entry in protocol._entries()}
    kind = (KINDS | {MetaFindings.kind: MetaFindings})[manifest["kind"]]
    return kind(tables, measures, protocol, str(manifest["signature"]), notices, examples, bool(manifest["failed"]))


def _meta_json(study: MetaStudy, arrays: Arrays) -> dict[str, Any]:
    def of_dataset(scored: ScoredDataset) -> dict[str, Any]:
        return storage.dataset_json(scored.dataset, arrays) | {
            "protocol": storage.protocol_json(scored.scorer.protocol, scored.scorer.entries),
            "scored": [case.name for case in scored.cases],
            "holds_masks": dict(scored.scorer.holds_masks),
            "has_unreadable": scored.has_unreadable,
            "scores": storage.stored_name(scored.scores, arrays),
        }

    def of_findings(each: Findings) -> dict[str, Any]:
        generic = each.generic and vars(each.generic) | {"pixels": storage.stored_name(each.generic.pixels, arrays)}
        trials = [
            {"names": list(own.names)}
            | {part: storage.stored_name(getattr(own, part), arrays) for part in _TRIAL_ARRAYS}
            for own in each.trials
        ]
        return {"test": each.test, "dataset": scored.index(each.scored), "generic": generic, "trials": trials}

    given, scored = study.settings, list(dict.fromkeys(each.scored for each in study._findings))
    own = next((each.generic.pixels for each in study._findings if each.generic and each.generic.kind == "own"), None)
    settings = {each.name: getattr(given, each.name) for each in fields(given) if each.name != "own_tests"} | {
        "generic": storage.stored_name(own, arrays)
        or (given.generic_kind if given.generic_kind in GENERICS else GENERICS[0]),
        "application": None if given.application is None else getattr(given.application, "__name__", "function"),
        "ranking": given.ranking is not None,
    }
    return {
        "kind": _TRIALS,
        "settings": settings,
        "datasets": list(map(of_dataset, scored)),
        "findings": list(map(of_findings, study._findings)),
    }


def _read_meta(manifest: Mapping[str, Any], reader: _Reader, notices: tuple[Notice, ...]) -> MetaStudy:
    def of_dataset(entry: dict[str, Any]) -> ScoredDataset:
        dataset, protocol = storage.read_dataset(entry, reader.path), storage.read_protocol(entry["protocol"])
        by_name = {case.name: case for case in dataset.cases}
        cases, entries = [by_name[name] for name in entry["scored"]], tuple(protocol._entries())
        shape = len(cases), len(dataset.methods), len(entries)
        scorer = scorer_for(protocol, entries, {name: bool(entry["holds_masks"][name]) for name in dataset.methods})
        scores = reader.array(entry["scores"], math.prod(shape)).reshape(shape)
        return ScoredDataset(dataset, cases, scorer, scores, bool(entry["has_unreadable"]))

    def of_findings(entry: Mapping[str, Any]) -> Findings:
        own, generic = scored[entry["dataset"]], entry["generic"]
        most = own.scores[..., 0].size * max(min(settings.wrong_gts, len(own.cases)), 2)
        trials = [
            Trials(
                measure=measure,
                names=list(map(str, stored["names"])),
                **{part: reader.array(stored[part], most) for part in _TRIAL_ARRAYS},
            )
            for measure, stored in zip(own.scorer.entries, entry["trials"], strict=True)
        ]
        for each in trials:
            each.frame(own, "")  # It fails if an index points at nothing.
        if generic is not None:
            generic = Generic(
                **generic | {"pixels": reader.picture(generic["pixels"]), "labels": tuple(generic["labels"])}
            )
        return Findings(str(entry["test"]), own, trials, generic)

    given = manifest["settings"]
    stood_in = {
        "generic": given["generic"] if given["generic"] in GENERICS else reader.picture(given["generic"]),
        "application": given["application"] and NotSaved(str(given["application"])),
        "ranking": pd.DataFrame() if given["ranking"] else None,  # Its orders are in the trials.
        "tests": [{name: NotSaved(name)} if name not in TESTS else name for name in given["tests"]],
    }
    settings = StudySettings(**given | stood_in)
    scored = list(map(of_dataset, manifest["datasets"]))
    return MetaStudy(list(map(of_findings, manifest["findings"])), settings, str(manifest["signature"]), notices)
