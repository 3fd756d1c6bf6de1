"""A cache of per-pair results on disk. It only ever saves time: any fault in it is a miss.

Once it outgrows its cap, the results that were stored first are dropped. Reading never writes, so it stays quick.
"""

import contextlib
import functools
import hashlib
import json
import math
import os
import sqlite3
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import platformdirs

from explorer._environment import number_set
from explorer._version import __version__
from explorer.data.formats.decode import companions_state
from explorer.data.formats.parsed_files import GONE, state_of
from explorer.data.notes import FileNote
from explorer.evaluation.running.records import Record
from explorer.metrics.core.arrays import as_array

_FORMAT = 1
_SCORING_CODE = ("metrics", "data", "protocols", "evaluation")
_KEPT_SHARE = 0.8  # Of the cap, after making room, so that not every result that follows has to.


def cache_folder() -> Path:
    return Path(os.environ.get("EXPLORER_CACHE_DIR") or platformdirs.user_cache_dir("segmentation-explorer"))


def cap_in_bytes() -> float:
    return number_set("EXPLORER_MAX_CACHE_MB", 1000) * 1e6


def file_state(path: Path | np.ndarray | None) -> str | None:
    """Text that changes whenever a file's or an array's content does, or None if the file is gone."""
    if path is None:
        return "absent"
    if not isinstance(path, Path):
        array = np.ascontiguousarray(as_array(path, "input"))
        return f"{array.dtype}|{array.shape}|{hashlib.blake2b(array.data).hexdigest()}"
    return None if (state := state_of(path)) == GONE else f"{path.absolute()}|{state}|{companions_state(path)}"


def cache_key(*parts: str | None) -> bytes | None:
    if None in parts:
        return None
    return hashlib.blake2b(repr((__version__, parts)).encode(), digest_size=16).digest()


@functools.cache
def code_digest(package: Path = Path(__file__).parents[2]) -> str:
    """A checkout changes between versions, and a corrected formula must not meet its old results."""
    digest = hashlib.blake2b(digest_size=16)
    for file in sorted(each for part in _SCORING_CODE for each in (package / part).rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()


class Cache:
    """Checksummed blobs in SQLite, which lets several runs share one file. Use it from one thread."""

    def __init__(self, *, enabled: bool = True) -> None:
        self._path = cache_folder() / f"results-{_FORMAT}.sqlite"
        self._database: sqlite3.Connection | None = None
        self._cap = cap_in_bytes()
        self.fault = ""
        if enabled and self._open() is None:
            self._open()  # The first try has removed the file, if it was damaged.

    def get(self, key: bytes | None) -> bytes | None:
        if self._database is None or key is None:
            return None
        try:
            row = self._database.execute("SELECT value, crc FROM results WHERE key = ?", (key,)).fetchone()
        except sqlite3.Error as error:
            self._give_up(error)
            return None
        return row[0] if row and isinstance(row[0], bytes) and zlib.crc32(key + row[0]) == row[1] else None

    def put(self, items: Iterable[tuple[bytes, bytes]]) -> None:
        if self._database is None:
            return
        try:
            with self._database:
                rows = [(key, value, zlib.crc32(key + value)) for key, value in items]
                self._database.executemany("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", rows)
            if _file_bytes(self._database) > self._cap:
                _shrink(self._database, self._cap)
        except sqlite3.Error as error:
            self._give_up(error)

    def usage(self) -> tuple[int, int]:
        """How many results it holds, and the size of its file in bytes."""
        if self._database is not None:
            try:
                return self._database.execute("SELECT count(*) FROM results").fetchone()[0], _file_bytes(self._database)
            except sqlite3.Error as error:
                self._give_up(error)
        return 0, 0

    def clear(self) -> None:
        """The file stays, as another run may have it open."""
        if self._database is not None:
            try:
                with self._database:
                    self._database.execute("DELETE FROM results")
                _give_back_space(self._database)
            except sqlite3.Error as error:
                self._give_up(error)

    def close(self) -> None:
        if self._database is not None:
            with contextlib.suppress(sqlite3.Error):
                self._database.close()
        self._database = None

    def _open(self) -> sqlite3.Connection | None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._path, timeout=10)
            with contextlib.suppress(sqlite3.OperationalError):  # Another run may be switching it right now.
                self._database.execute("PRAGMA journal_mode = WAL")
            self._database.execute("PRAGMA synchronous = NORMAL")
            self._database.execute("CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, value BLOB, crc INTEGER)")
            self.fault = ""
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)
        return self._database

    def _give_up(self, error: Exception) -> None:
        self.close()
        self.fault = f"The cache {self._path} was not used ({error}). Set EXPLORER_CACHE_DIR to move it."
        if type(error) is sqlite3.DatabaseError:  # Damaged, as opposed to locked or full.
            for suffix in ("", "-wal", "-shm"):
                with contextlib.suppress(OSError):
                    Path(f"{self._path}{suffix}").unlink()


def _file_bytes(database: sqlite3.Connection, *, in_use: bool = False) -> int:
    size, pages, free = (
        database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_size", "page_count", "freelist_count")
    )
    return size * (pages - free if in_use else pages)


def _shrink(database: sqlite3.Connection, cap: float) -> None:
    oldest_tenth = "SELECT rowid FROM results ORDER BY rowid LIMIT (SELECT count(*) / 10 + 1 FROM results)"
    while _file_bytes(database, in_use=True) > _KEPT_SHARE * cap:
        with database:
            if not database.execute(f"DELETE FROM results WHERE rowid IN ({oldest_tenth})").rowcount:
                break
    _give_back_space(database)


def _give_back_space(database: sqlite3.Connection) -> None:
    database.execute("VACUUM")
    database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def encode_record(record: Record) -> bytes:
    layout = [(key, array.dtype.str, array.shape) for key, array in record.evidence.items()]
    head = json.dumps([layout, record.area, record.truth_notes, record.notes, record.classes]).encode()
    return b"".join([head, b"\n", *(array.tobytes() for array in record.evidence.values())])


def decode_record(blob: bytes | None) -> Record | None:
    if blob is None:
        return None
    try:
        offset = blob.index(b"\n") + 1
        layout, area, *notes, classes = json.loads(blob[:offset])
        evidence = {}
        for key, dtype, shape in layout:
            evidence[key] = np.frombuffer(blob, dtype, math.prod(shape), offset).reshape(shape).copy()
            offset += evidence[key].nbytes
        truth_notes, own = (tuple(_note(*each) for each in side) for side in notes)
    except (ValueError, TypeError):
        return None
    return Record(evidence, area, truth_notes, own, tuple(classes))


_note = functools.lru_cache(FileNote)  # Thousands of records then share each sentence.
