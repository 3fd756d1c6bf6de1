"""Flags on images, kept in one CSV in the user's data folder and never among the inputs.

Each change replaces the file in one step, under a lock, so a crash loses nothing and two tabs can flag at once. A flag
belongs to an image's GT file. It also knows that file's digest, and so follows a data set that is moved or dropped in
again under the same name.
"""

import hashlib
import io
import os
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from explorer._files import data_folder, write_atomically
from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.formats.decode import is_path
from explorer.data.formats.tables import Names, as_text_cell, read_table
from explorer.data.formats.text_files import encoding_of, require_small_text
from explorer.errors import InputError

VERSION = "v1"
BAD_GT = "bad GT"
KINDS = (BAD_GT, "model failure", "interesting")
LONGEST_NOTE = 2000


class Flag(NamedTuple):
    """One line of the file. `method` is the one that was open."""

    dataset: str
    image: str
    flag: str
    note: str
    method: str
    time: str
    gt: str
    digest: str
    version: str = VERSION


def flags_file() -> Path:
    return data_folder() / "flags.csv"


def flags_of(dataset: Dataset) -> dict[str, Flag]:
    """The data set's flags by image, in the order of its images."""
    found = dict(_matches(dataset, read_flags(flags_file())))
    return {case.name: found[case.name] for case in dataset.whole.cases if case.name in found}


def set_flag(dataset: Dataset, image: str, kind: str, note: str = "", method: str = "") -> None:
    """Flag an image, in place of any flag that it has, and return once that is on the disk. A kind of "" clears it."""
    from filelock import FileLock

    if kind not in ("", *KINDS):
        raise InputError(f"The flag is {kind!r}. Use one of: {', '.join(KINDS)}.")
    if len(note) > LONGEST_NOTE:
        raise InputError(f"The note has {len(note):,} characters. Shorten it to {LONGEST_NOTE:,}.")
    path, case, now = flags_file(), dataset.whole.case(image), datetime.now(UTC).isoformat(timespec="seconds")
    new = Flag(dataset.name, image, kind, " ".join(note.split()), method, now, _place(case), _digest(case.gt))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            flags = read_flags(path)
            old = {flag for name, flag in _matches(dataset, flags) if name == image}
            _write(path, [flag for flag in (*flags, new) if flag.flag and (flag is new or flag not in old)])
    except OSError as error:
        raise InputError(
            f"{path}: the flag was not saved ({error.strerror or error}). Free some space, or set EXPLORER_DATA_DIR "
            "to a folder that can be written."
        ) from error


def read_flags(path: Path) -> list[Flag]:
    """Every flag in a file, also as a spreadsheet saves it again. One that is not understood is never written over."""
    import csv

    import pandas as pd

    advice = "Mend it, or move it away to begin afresh."
    try:
        if not path.exists():
            return []
        require_small_text(str(path), path.stat().st_size)
        content = path.read_bytes()
        if not content.strip():
            return []
        text = io.StringIO(content.decode(encoding_of(content)), newline="")
        frame = pd.read_csv(text, sep=None, engine="python", dtype=str, keep_default_na=False)
    except InputError:
        raise
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"{path}: the flags cannot be read ({error}). {advice}") from error
    try:
        rows = read_table(frame, dict.fromkeys(Flag._fields, ())) if len(frame) or "flag" not in frame else []
    except InputError as error:
        raise InputError(f"{path}: it is not a file of flags. {error} {advice}") from error
    flags = [Flag(*(row.cells[column] for column in Flag._fields)) for row in rows]
    for line, flag in enumerate(flags, 2):
        if flag.version != VERSION:
            raise InputError(f"{path}, line {line}: its version is {flag.version!r}. Upgrade Segmentation Explorer.")
        if flag.flag not in KINDS:
            raise InputError(f"{path}, line {line}: the flag is {flag.flag!r}. Use one of: {', '.join(KINDS)}.")
    return flags


def _write(path: Path, flags: Iterable[Flag]) -> None:
    import pandas as pd

    cells = pd.DataFrame([list(map(as_text_cell, flag)) for flag in flags], columns=list(Flag._fields))
    write_atomically(path, cells.to_csv(index=False, lineterminator="\n"))


def _matches(dataset: Dataset, flags: Iterable[Flag]) -> Iterable[tuple[str, Flag]]:
    """The flags that are this data set's, each with its image."""
    cases = {case.name: case for case in dataset.whole.cases}
    names, digest_of_file = Names(cases), cache(_digest)  # All images may share one file of annotations.
    for flag in flags:
        if (name := names.find(flag.image)) is None:
            continue
        gt = cases[name].gt
        digest = digest_of_file if is_path(gt) else _digest
        if flag.gt == _place(cases[name]) != "" or (flag.dataset == dataset.name and flag.digest == digest(gt) != ""):
            yield name, flag


def _place(case: Case) -> str:
    return str(case.gt.resolve()) if is_path(case.gt) else ""


def _digest(gt: object) -> str:
    """Empty for a GT that is a folder, or is gone."""
    if not is_path(gt):
        return f"sha256:{hashlib.sha256(np.asarray(gt).tobytes()).hexdigest()[:20]}"
    try:
        with Path(os.fspath(gt)).open("rb") as file:
            return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()[:20]}"
    except OSError:
        return ""
