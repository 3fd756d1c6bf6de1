"""Reading text and JSON as editors on any system save them."""

import codecs
import json
import os
from pathlib import Path
from typing import Any

from explorer._files import user_path
from explorer.data.datasets.confinement import require_inside
from explorer.data.formats.decode import PathLike
from explorer.errors import InputError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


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
    marked = [encoding for mark, encoding in _MARKS.items() if data.startswith(mark)]
    unmarked = ["utf-16-le"] if data[1:2] == b"\0" else ["utf-16-be"] if data[:1] == b"\0" else ["utf-8-sig", "cp1252"]
    for encoding in marked[:1] or unmarked:
        try:
            return data.decode(encoding).lstrip("\ufeff").rstrip("\x1a")
        except UnicodeDecodeError:
            continue
    raise InputError(f"{path}: it is not text in a known encoding. Save it as UTF-8.")


def read_json(source: PathLike) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        entries = dict(pairs)
        if len(entries) < len(pairs):
            keys = [key for key, _ in pairs]
            twice = next(key for key in keys if keys.count(key) > 1)
            raise InputError(f"{source}: the key {twice!r} appears twice in one object. Keep one.")
        return entries

    try:
        return json.loads(read_text(source), object_pairs_hook=unique)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}, line {error.lineno}, column {error.colno}: it is not valid JSON ({error.msg}). "
            "Look for a stray comma, a comment, or a single \\ in a path."
        ) from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{source}: it is nested too deeply or holds an enormous number. Check the file.") from error
