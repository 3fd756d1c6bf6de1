"""Keeping a shared server to the folders that it was started with. Addresses and manifests can name any path."""

from collections.abc import Iterable
from pathlib import Path

from explorer.errors import InputError

_roots: list[Path] | None = None


def confine(roots: Iterable[Path]) -> None:
    """From now on, this process lists folders and reads tables only under these."""
    global _roots
    _roots = [root.resolve() for root in roots]


def require_inside(path: Path) -> None:
    if _roots is not None and not any(map(path.resolve().is_relative_to, _roots)):
        raise outside(path)


def outside(path: object) -> InputError:
    return InputError(f"{path}: a shared server opens only the folders that it was started with.")
