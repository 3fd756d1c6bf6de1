"""Which encoding text files are read in, and which of them were read in one that is only a guess.

Tables and JSON are read in many places, so the choice holds for a `with` block rather than being passed to each.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from explorer._options import Kind
from explorer.data.notes import FileNote, Notice, listed
from explorer.errors import ExplorerWarning, InputError

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Nearly any bytes are valid in it. With more code pages to choose from, short tables are garbled.
GUESS = "cp1252"
_REMEDY = "pass --encoding, as in gbk or cp1251, or cp1252 if that is right"

_chosen: ContextVar[str] = ContextVar("encoding", default="")
_guessed: ContextVar[list[Path] | None] = ContextVar("guessed", default=None)


class Encoding(Kind):
    @property
    def advice(self) -> str:
        return "Use the name of an encoding, such as gbk, cp1251 or shift_jis."

    def read(self, value: Any) -> str:
        name = super().read(value).lower()
        if name in ("", "none"):
            return ""
        from chardet.registry import lookup_encoding

        if lookup_encoding(name) is None:
            raise ValueError
        return name

    def write(self, value: str) -> str:
        return value or "none"


def chosen_encoding() -> str:
    return _chosen.get()


def encoding_of(data: bytes) -> str:
    """The name of a codec: a form of Unicode, or else the chosen one, or else `GUESS`."""
    import chardet

    other = chosen_encoding() or GUESS
    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,  # The only accent may be in the last row.
        include_encodings=(*_UNICODE, other),
        no_match_encoding=other,
        compat_names=False,
    )
    return found["encoding"] or other  # chardet calls a table binary, and names none, if NULs pad its cells.


@contextmanager
def text_encoding(name: str) -> Iterator[None]:
    """Within the block, on this thread, text that is not Unicode is in this encoding. "" changes nothing."""
    token = _chosen.set(name or chosen_encoding())
    try:
        yield
    finally:
        _chosen.reset(token)


@contextmanager
def reading_text(encoding: str) -> Iterator[list[Path]]:
    """As `text_encoding`. It also lists the files whose encoding was guessed, which the caller must then tell.

    A refusal may well come of a garbled name, so it names them too.
    """
    guessed: list[Path] = []
    token, chosen = _guessed.set(guessed), _chosen.set(encoding or chosen_encoding())
    try:
        yield guessed
    except InputError as error:
        if guessed and _REMEDY not in str(error):
            error.args = (f"{error} {guess_notices(guessed)[0]}",)
        raise
    finally:
        _guessed.reset(token)
        _chosen.reset(chosen)


def note_guess(path: Path) -> None:
    """Outside any `reading_text`, it is a Python warning."""
    if (guessed := _guessed.get()) is None:
        warnings.warn(str(guess_notices([path])[0]), ExplorerWarning, stacklevel=2)
    elif path not in guessed:
        guessed.append(path)


def guess_notices(guessed: list[Path]) -> list[Notice]:
    return [Notice(f"{listed(guessed, 3)}: {_cause('the text')}.", warning=True)] if guessed else []


def guess_notes(guessed: list[Path], image: str) -> list[FileNote]:
    """An image's own file goes unnamed, so that those of many images make one notice."""
    stem = image.rpartition("/")[2]
    return [FileNote(_cause("the text" if stem in path.stem else path.name), True) for path in guessed]


def _cause(subject: str) -> str:
    return f"{subject} is not UTF-8, so it was read as Windows-1252 (cp1252), which garbles other scripts; {_REMEDY}"
