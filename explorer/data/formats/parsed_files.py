"""Parsing a file that describes many images once, however many threads then ask for their image."""

import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from cachetools import LRUCache

from explorer._zips import outermost_zip
from explorer.data.formats.encodings import chosen_encoding, note_guess, reading_text

Parsed = TypeVar("Parsed")
GONE = "gone"
# Of the files on disk. A run visits every method's file for each image, so all of them must fit at once.
_MOST_BYTES = 4e9
_LEAST_BYTES = _MOST_BYTES / 512  # What a small file counts as, which limits their number.


class _Entry(NamedTuple):
    state: str
    size: float
    content: Any
    guessed: list[Path]


_kept = LRUCache[Hashable, _Entry](_MOST_BYTES, getsizeof=lambda entry: entry.size)
_lock = threading.RLock()


def state_of(path: Path) -> str:
    """Text that changes with the file, with the encoding, and when a link on its path is pointed elsewhere.

    It is GONE if the file is.
    """
    state = _status(path)[0]
    return state if state == GONE else state + chosen_encoding()


def _status(path: Path) -> tuple[str, int]:
    try:
        status = (outermost_zip(path) or path).stat()
    except OSError:
        return GONE, 0
    which = (status.st_dev, status.st_ino or path.resolve())  # Some network drives number no files.
    # The change time catches a copy that keeps its size and modification time.
    return f"{path.name}|{which}|{status.st_size}|{status.st_mtime_ns}|{status.st_ctime_ns}", status.st_size


def parsed(parse: Callable[..., Parsed], path: Path, *options: Hashable) -> Parsed:
    """`parse(path, *options)`, remembered until the file changes. The result is shared, so leave it as it is."""
    key, (state, size) = (parse, path, options, chosen_encoding()), _status(path)
    with _lock:
        if key not in _kept or _kept[key].state != state:
            _kept.pop(key, None)  # The stale one is freed first, as both may not fit in memory.
            with reading_text("") as guessed:
                _kept[key] = _Entry(state, min(max(size, _LEAST_BYTES), _MOST_BYTES), parse(path, *options), guessed)
        entry = _kept[key]
    for file in entry.guessed:  # Each caller is told, as if it had read the file itself.
        note_guess(file)
    return entry.content
