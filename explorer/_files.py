"""Paths as users type them, and writing a file whole or not at all."""

import contextlib
import os
import shutil
import uuid
from pathlib import Path

from explorer._zips import ZipPath, outermost_zip, was_read
from explorer.errors import InputError

PathLike = str | os.PathLike[str]


def user_path(path: str | os.PathLike[str]) -> Path:
    """With ~ expanded, and able to lead into a zip.

    A mistyped ~name stays as it is, and so is reported like any other wrong path.
    """
    if isinstance(path, ZipPath):
        return path
    try:
        plain = Path(path).expanduser()
    except (RuntimeError, ValueError):
        plain = Path(path)
    return plain if outermost_zip(plain) in (None, plain) else ZipPath(plain)


def data_folder() -> Path:
    """Where votes and flags are kept. Unlike the cache, they cannot be made again."""
    import platformdirs

    return Path(os.environ.get("EXPLORER_DATA_DIR") or platformdirs.user_data_dir("segmentation-explorer"))


def write_atomically(path: str | os.PathLike[str], content: bytes | str) -> Path:
    """Replace the file in one step, so that a crash or a full disk leaves the old one."""
    target = Path(user_path(path))  # Never a zip's unpacked copy.
    if was_read(target):  # A method's maps and its saved result are both called after it.
        raise InputError(f"{target}: it is part of the input, which is never written to. Choose another name.")
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    try:
        if target.exists() and not target.is_file():  # A pipe or /dev/stdout must not be replaced.
            target.write_bytes(data)
            return target
        target.parent.mkdir(parents=True, exist_ok=True)
        _replace(target.resolve(), data)
    except OSError as error:
        raise InputError(
            f"{target}: it cannot be written ({error.strerror or error}). Choose another place, or free some space."
        ) from error
    return target


def _replace(target: Path, data: bytes) -> None:
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            with contextlib.suppress(OSError):  # Some network drives have no modes.
                shutil.copymode(target, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
