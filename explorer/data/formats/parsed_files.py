"""Parsing a file that describes many images once, however many threads then ask for their image."""

import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from cachetools import LRUCache

Parsed = TypeVar("Parsed")
# Of the files on disk. A run visits every method's file for each image, so all of them must fit at once.
_MOST_BYTES = 4e9
_LEAST_BYTES = _MOST_BYTES / 512  # What a small file counts as, which limits their number.


class _Entry(NamedTuple):
    state: str
    size: float
    content: Any


_kept = LRUCache[Hashable, _Entry](_MOST_BYTES, getsizeof=lambda entry: entry.size)
_lock = threading.RLock()


def state_of(path: Path) -> str:
    """Text that changes whenever the file does."""
    return _status(path)[0]


def _status(path: Path) -> tuple[str, int]:
    try:
        status = path.stat()
    except OSError:
        return "gone", 0
    return f"{path.name}|{status.st_ino}|{status.st_size}|{status.st_mtime_ns}|{status.st_ctime_ns}", status.st_size


def parsed(parse: Callable[..., Parsed], path: Path, *options: Hashable) -> Parsed:
    """`parse(path, *options)`, remembered until the file changes. The result is shared, so leave it as it is."""
    key, (state, size) = (parse, path, options), _status(path)
    with _lock:
        if key not in _kept or _kept[key].state != state:
            _kept.pop(key, None)  # The stale one is freed first, as both may not fit in memory.
            _kept[key] = _Entry(state, min(max(size, _LEAST_BYTES), _MOST_BYTES), parse(path, *options))
        return _kept[key].content
