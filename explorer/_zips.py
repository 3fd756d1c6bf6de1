"""Paths that lead into a zip, such as maps.zip/ECSSD/1.png.

A zip is unpacked once, into a temporary folder that goes when the program ends.
"""

import errno
import os
import shutil
import tempfile
import threading
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import IO, TYPE_CHECKING, Any, Self

from explorer._environment import number_set
from explorer.errors import InputError

if TYPE_CHECKING:
    _SystemPath = Path
else:
    _SystemPath = type(Path())  # Before Python 3.12, Path itself cannot be subclassed.

_UTF8_NAME, _ENCRYPTED = 0x800, 0x1  # A member's flags.
# With other methods, Python does not stop at the size that a member states.
_BOUNDED = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_BLOCK_BYTES = 4096  # What a file or a folder takes on disk at the least. So the limit bounds their number too.


class ZipPath(_SystemPath):
    """A path on which zips are folders.

    `str` gives it as the user wrote it, for messages and saved results. `os.fspath`, and so `open`, gives the
    unpacked copy. Hand that to a library that takes only text.
    """

    def __fspath__(self) -> str:
        return str(_unpacked_place(Path(self)) if outermost_zip(self) else self)

    def resolve(self, strict: bool = False) -> Self:
        return type(self)(Path(self).resolve())

    def iterdir(self) -> Iterator[Self]:  # type: ignore[override]
        return (self / each.name for each in Path(os.fspath(self)).iterdir())

    def glob(self, pattern: str) -> Iterator[Self]:  # type: ignore[override]
        copy = Path(os.fspath(self))
        return (self / each.relative_to(copy) for each in copy.glob(pattern))

    def open(self, mode: str = "r", *args: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        if set(mode) - set("rbt"):  # It would be lost with the copy.
            raise OSError(errno.EROFS, "a zip is never written to")
        return super().open(mode, *args, **kwargs)


def outermost_zip(path: Path) -> Path | None:
    """The zip on disk that the path is, or leads into."""
    if ".zip" not in str(path).lower():
        return None
    steps = (*reversed(Path(path).parents), Path(path))
    return next((each for each in steps if each.suffix.lower() == ".zip" and os.path.isfile(each)), None)  # noqa: PTH113


def member_names(path: Path) -> list[str]:
    """Without unpacking it. A file that is no zip has none."""
    try:
        with zipfile.ZipFile(os.fspath(ZipPath(path.parent)) + os.sep + path.name) as archive:
            return [name.replace("\\", "/") for name in archive.namelist()]
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return []


def open_zip(source: Path | IO[bytes]) -> zipfile.ZipFile:
    """For a format that is a zip inside. Its members unpack to no more than the sizes that they state."""
    archive = zipfile.ZipFile(source)
    if any(member.compress_type not in _BOUNDED for member in archive.infolist()):
        archive.close()
        raise ValueError("it is compressed by another method than deflate")
    return archive


def is_saved_result(path: Path) -> bool:
    """Whether a path is meant as a saved result, as opposed to folders. `load_result` explains a broken one."""
    if path.suffix.lower() != ".zip" or os.path.isdir(Path(path)):  # noqa: PTH112 - Path's version raises on a long name.
        return False
    names = member_names(path)
    return not names or ("manifest.json" in names and all(name.startswith("runs/") for name in names if "/" in name))


@dataclass
class _Copy:
    """`size` includes the zips inside it that have been unpacked too, as they share its limit."""

    state: tuple[int, ...]
    folder: tempfile.TemporaryDirectory[str]
    places: dict[Path, Path]
    size: int = 0


_copies: dict[Path, _Copy] = {}
_lock = threading.Lock()


def _unpacked_place(path: Path) -> Path:
    if (outer := outermost_zip(path)) is None:
        return path
    with _lock:
        copy = _copy_of(outer.absolute())
        shown, place = outer.parent, outer.absolute().parent
        for part in path.parts[len(shown.parts) :]:
            shown, place = shown / part, place / part
            if place not in copy.places and part.lower().endswith(".zip") and place.is_file():
                copy.places[place] = _unpack(place, shown, copy)
            place = copy.places.get(place, place)
    return place


def _copy_of(archive: Path) -> _Copy:
    if archive not in _copies or _copies[archive].state != _state(archive):
        for stale in [each for each, copy in _copies.items() if copy.state != _state(each)]:
            _copies.pop(stale).folder.cleanup()
        _copies[archive] = _Copy(_state(archive), tempfile.TemporaryDirectory(prefix="seg-explorer-zip-"), {})
    return _copies[archive]


def was_read(archive: Path) -> bool:
    """Whether this process has taken input from that zip, as it now is. What we saved ourselves does not count."""
    with _lock:
        is_unpacked = (state := _state(archive)) != () and any(copy.state == state for copy in _copies.values())
    return is_unpacked and not is_saved_result(archive)


def _state(archive: Path) -> tuple[int, ...]:
    try:
        status = archive.stat()
    except OSError:
        return ()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _unpack(source: Path, shown: Path, copy: _Copy) -> Path:
    target = Path(tempfile.mkdtemp(dir=copy.folder.name))
    try:
        with zipfile.ZipFile(source) as archive:
            members = _members(archive, shown)
            size = copy.size + _size_on_disk(members)
            require_small_zip(f"{shown}: it unpacks", size, "Unpack it yourself, or")
            for parts, member in members.items():
                _extract(archive, member, target.joinpath(*parts))
    except InputError:
        target.rmdir()
        raise
    except (ValueError, NotImplementedError, zipfile.BadZipFile) as error:
        shutil.rmtree(target)
        raise InputError(
            f"{shown}: it cannot be opened as a zip ({error}). If its download was cut short, fetch it again. "
            "If it is another kind of archive, unpack it."
        ) from error
    except OSError as error:
        shutil.rmtree(target)
        raise InputError(
            f"{shown}: it cannot be unpacked ({error.strerror}). Unpack it yourself, or set TMPDIR to a roomier place."
        ) from error
    copy.size = size
    return target


def _members(archive: zipfile.ZipFile, shown: Path) -> dict[tuple[str, ...], zipfile.ZipInfo]:
    """Its files, by the parts of their paths."""
    members = {}
    for member in archive.infolist():
        name = member.filename
        if not member.flag_bits & _UTF8_NAME and not name.isascii():  # macOS writes UTF-8 without saying so.
            name = member.orig_filename.encode("cp437").decode("utf-8", "replace")
        path = PureWindowsPath(name)  # It takes both kinds of slash.
        parts = path.parts[1:] if path.anchor else path.parts
        if not parts or name.endswith(("/", "\\")) or "__MACOSX" in parts:
            continue
        if any(part == ".." or PureWindowsPath(part).drive for part in parts):
            raise InputError(f"{shown}: its member {name} points outside it. Zip the folder again.")
        if parts in members:
            raise InputError(f"{shown}: it holds {name} twice. Unpack it, and keep the right one.")
        if member.flag_bits & _ENCRYPTED:
            raise InputError(f"{shown}: it has a password. Unpack it, and name the folder.")
        if member.compress_type not in _BOUNDED:
            method = zipfile.compressor_names.get(member.compress_type, "an unusual method")  # type: ignore[attr-defined]
            raise InputError(f"{shown}: it is compressed with {method}, which is not read. Unpack it first.")
        members[parts] = member
    return members


def _size_on_disk(members: dict[tuple[str, ...], zipfile.ZipInfo]) -> int:
    folders = {parts[:-1] for parts in members}
    return sum(max(each.file_size, _BLOCK_BYTES) for each in members.values()) + _BLOCK_BYTES * sum(map(len, folders))


def require_small_zip(what_unpacks: str, size: int, remedy: str = "If you trust the file,") -> None:
    if size > (limit := number_set("EXPLORER_MAX_ZIP_MB", 2000)) * 1e6:
        raise InputError(
            f"{what_unpacks} to {size / 1e6:,.0f} MB, over the limit of {limit:,g} MB. "
            f"{remedy} raise EXPLORER_MAX_ZIP_MB."
        )


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("xb") as file:
        try:
            with archive.open(member) as packed:
                shutil.copyfileobj(packed, file)
        except (zipfile.BadZipFile, zlib.error, EOFError):
            file.truncate(0)  # Its reader then names it as damaged, and the run goes on.
