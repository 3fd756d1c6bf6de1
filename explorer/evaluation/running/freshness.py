"""Whether a result still describes the files that it was computed from."""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

from explorer._zips import outermost_zip
from explorer.data.datasets.dataset import Case
from explorer.evaluation.results.result import Result
from explorer.evaluation.results.storage import is_saved_array


class Drift(NamedTuple):
    """Files that were written after they were scored, and files that are no longer there."""

    written: list[Path]
    gone: list[Path]


def drift(result: Result) -> Drift:
    written_at, linked_at = cache(_written_at), cache(_linked_at)
    written: dict[Path, None] = {}
    gone: dict[Path, None] = {}
    for run in result._runs:
        truth_files = run.protocol._family.truth_files
        for case in result._datasets[run.dataset].cases:
            for file in () if case.has_arrays else filter(None, (*truth_files(case), case.preds.get(run.method))):
                if is_saved_array(file):
                    continue
                if (moment := written_at(file)) is None:
                    gone[file] = None
                elif run.scored_at is not None and max(moment, *map(linked_at, (file, *file.parents))) > run.scored_at:
                    written[file] = None
    return Drift(list(written), list(gone))


def last_written(case: Case) -> float:
    """When any of a case's files last changed; 0 if it has none."""
    files = (each for each in (case.gt, *case.preds.values()) if isinstance(each, Path))
    return max((_written_at(file) or 0 for file in files), default=0)


def _linked_at(path: Path) -> float:
    """When a link was last pointed somewhere; 0 for anything else."""
    plain = Path(path)
    return plain.lstat().st_ctime if plain.is_symlink() else 0


def _written_at(file: Path) -> float | None:
    """The change time, as a copy can keep an old modification time. On Windows that field is the creation time."""
    try:
        status = (outermost_zip(file) or file).stat()
    except (OSError, ValueError):
        return None
    return max(status.st_mtime, status.st_ctime) if os.name == "nt" else status.st_ctime
