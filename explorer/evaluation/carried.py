"""The protocol that a data set carries, which applies when none is named."""

from pathlib import Path

from explorer._files import user_path
from explorer._zips import ZipPath, member_names
from explorer.data.formats.decode import is_path

CARRIED_PROTOCOL = "default-protocol.json"


def carried_protocol(roots: object) -> Path | None:
    """Its file, if the input is one folder or zip, and has one beside gt/."""
    root = roots[0] if isinstance(roots, list | tuple) and len(roots) == 1 else roots
    if not is_path(root):
        return None
    path = user_path(root)  # type: ignore[arg-type]
    if path.suffix.lower() == ".zip" and CARRIED_PROTOCOL in member_names(path):
        return ZipPath(path) / CARRIED_PROTOCOL
    try:
        return path / CARRIED_PROTOCOL if (path / CARRIED_PROTOCOL).is_file() else None
    except OSError:  # Opening the input explains what is wrong with its path.
        return None
