"""Parsing a file that describes many images once, however many threads then ask for their image."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

Parsed = TypeVar("Parsed")
# Of the files on disk. A run visits every method's file for each image, so all of them must fit at once.
_MOST_BYTES = 4e9
_MOST_FILES = 512
_kept: OrderedDict[Hashable, tuple[str, int, Any]] = OrderedDict()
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
        if _kept.get(key, ("",))[0] != state:
            _kept.pop(key, None)
            _kept[key] = state, size, parse(path, *options)
            while len(_kept) > _MOST_FILES or (
                len(_kept) > 1 and sum(each[1] for each in _kept.values()) > _MOST_BYTES
            ):
                _kept.popitem(last=False)
        _kept.move_to_end(key)
        return _kept[key][2]
