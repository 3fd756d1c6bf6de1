"""Reading text and JSON as editors on any system save them."""

import json
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

from explorer._environment import number_set
from explorer._files import PathLike, user_path
from explorer.data.datasets.confinement import require_inside
from explorer.data.formats.encodings import GUESS, chosen_encoding, encoding_of, note_guess
from explorer.errors import InputError

_END_OF_FILE = "\x1a"  # DOS tools append it.
_ODD_SPACES = (0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000)
# NUL, the soft hyphen, spaces without width, and marks of direction. Joiners stay, as some scripts spell with them.
_NO_WIDTH = (0, 0xAD, 0x200B, 0x2060, 0xFEFF, 0x200E, 0x200F, *range(0x202A, 0x202F))
_UNSEEN = dict.fromkeys(_ODD_SPACES, " ") | dict.fromkeys(_NO_WIDTH, "")


def admit(path: Path, size: float | None = None) -> None:
    """Refuse a file that is out of bounds, or whose size, by default that on disk, is over the limit."""
    require_inside(path)
    require_small_text(str(path), path.stat().st_size if size is None else size)


def require_small_text(name: str, size: float) -> None:
    if size > (limit := number_set("EXPLORER_MAX_TEXT_MB", 500)) * 1e6:
        raise InputError(f"{name}: it is over the limit of {limit:g} MB. Split it, or raise EXPLORER_MAX_TEXT_MB.")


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
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path}: it is not text in a known encoding (UTF-8, UTF-16 or {chosen_encoding() or GUESS}). "
            "Name its own with --encoding, as in gbk or cp1251, or save it as UTF-8."
        ) from error
    if encoding == GUESS and not chosen_encoding() and not text.isascii():
        note_guess(path)
    return text.lstrip("\ufeff").rstrip(_END_OF_FILE)


def plain_text(text: str) -> str:
    """A name as it looks. Pasted and exported ones carry unseen characters, which would split a class in two."""
    if text.isascii():
        return text.replace("\0", "").strip()
    return unicodedata.normalize("NFC", text.translate(_UNSEEN)).strip()


def read_json(source: PathLike) -> Any:
    return parse_json(read_text(source), source)


def parse_json(text: str, source: PathLike) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        entries = dict(pairs)
        if len(entries) < len(pairs):
            twice = next(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)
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
