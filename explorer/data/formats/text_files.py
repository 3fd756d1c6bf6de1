"""Reading text and JSON as editors on any system save them."""

import json
import os
from pathlib import Path
from typing import Any

from explorer._files import PathLike, user_path
from explorer.data.datasets.confinement import require_inside
from explorer.errors import InputError

# With more code pages to choose from, short tables are garbled.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_END_OF_FILE = "\x1a"  # DOS tools append it.


def admit(path: Path, size: float | None = None) -> None:
    """Refuse a file that is out of bounds, or whose size, by default that on disk, is over the limit."""
    require_inside(path)
    try:
        limit = float(os.environ.get("EXPLORER_MAX_TEXT_MB", "500"))
    except ValueError as error:
        raise InputError("EXPLORER_MAX_TEXT_MB is not a number. Set it to megabytes, such as 1000.") from error
    if (path.stat().st_size if size is None else size) > limit * 1e6:
        raise InputError(f"{path}: it is over the limit of {limit:g} MB. Split it, or raise EXPLORER_MAX_TEXT_MB.")


def read_text(source: PathLike) -> str:
    try:
        path = user_path(source)
        admit(path)
        data = path.read_bytes()
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(
            f"{source}: it cannot be read ({getattr(error, 'strerror', error)}). Check the path."
        ) from error
    try:
        return data.decode(encoding_of(data)).lstrip("\ufeff").rstrip(_END_OF_FILE)
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: it is not text in a known encoding. Save it as UTF-8.") from error


def encoding_of(data: bytes) -> str:
    """The name of a codec. Only "cp1252" is a guess, as nearly any bytes are valid in it."""
    import chardet

    content = data.removesuffix(_END_OF_FILE.encode())
    # All of it is examined, as the only accent may be in the last row.
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS, compat_names=False)
    return found["encoding"] or "utf-8"  # chardet names none for a table whose cells are padded with NULs.


def read_json(source: PathLike) -> Any:
    return parse_json(read_text(source), source)


def parse_json(text: str, source: PathLike) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        entries = dict(pairs)
        if len(entries) < len(pairs):
            keys = [key for key, _ in pairs]
            twice = next(key for key in keys if keys.count(key) > 1)
            raise InputError(f"{source}: the key {twice!r} appears twice in one object. Keep one.")
        return entries

    try:
        return json.loads(text, object_pairs_hook=unique)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}, line {error.lineno}, column {error.colno}: it is not valid JSON ({error.msg}). "
            "Look for a stray comma, a comment, or a single \\ in a path."
        ) from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{source}: it is nested too deeply or holds an enormous number. Check the file.") from error
