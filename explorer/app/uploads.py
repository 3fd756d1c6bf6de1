"""Dropped files, kept in a temporary folder for as long as their session lasts."""

import atexit
import base64
import shutil
import tempfile
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from explorer._zips import outermost_zip
from explorer.data.datasets.listing import folders_and_zips, has_images, has_own_images, sub_folders, unwrapped
from explorer.data.formats.decode import EXTENSIONS, split_extension
from explorer.errors import InputError

ROLES = {"gt": "Ground truth", "pred": "Predictions", "images": "Photos"}


@cache
def uploads_folder() -> Path:
    """Holds every session's folder, and goes when the server stops."""
    folder = tempfile.mkdtemp(prefix="seg-explorer-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


class Uploads:
    """Each drop of predictions has a folder of its own, so that two models' `a.png` both survive."""

    def __init__(self, max_mb: int) -> None:
        self._max_bytes = max_mb * 1_000_000
        self._temporary = tempfile.TemporaryDirectory(dir=uploads_folder())
        self._root = Path(self._temporary.name)
        self._drops = 1

    def receive(self, role: str, name: str, offset: int, size: int, data: str) -> None:
        parts = PurePosixPath(name.replace("\\", "/")).parts
        if not parts or any(part in ("..", "/") or ":" in part for part in parts):
            raise InputError(f"{name}: that file name cannot be used. Rename the file.")
        piece = base64.b64decode(data)
        if max(size, offset + len(piece)) > self._max_bytes:
            raise InputError(
                f"{name}: it is over the limit of {self._max_bytes / 1e6:g} MB for dropped files. "
                "Open its folder instead, or start the app with --max-upload-mb."
            )
        path = self._root.joinpath(role, *([f"Drop {self._drops}"] if role == "pred" else []), *parts)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if offset and path.stat().st_size != offset:
                raise OSError("a piece was lost")
            with path.open("ab" if offset else "wb") as file:
                file.write(piece)
        except (OSError, ValueError) as error:
            raise InputError(f"{name}: it could not be stored ({error}). Open its folder instead.") from error

    def end_drop(self, role: str) -> None:
        if role == "pred":
            self._drops += 1

    def files(self, role: str) -> list[Path]:
        return sorted(path for path in (self._root / role).rglob("[!.]*") if path.is_file())

    def inputs(self) -> dict[str, Any] | None:
        """Arguments for `open_inputs`, once there are both GTs and predictions."""
        if not (self.files("gt") and self.files("pred")):
            return None
        methods: dict[str, Path] = {}
        for name, path in (each for drop in sub_folders(self._root / "pred") for each in self._methods(drop)):
            methods[name if name not in methods else f"{name} ({len(methods) + 1})"] = path
        photos = self._inside("images") if self.files("images") else None
        name = "Dropped files"
        preds = {method: {name: path} for method, path in methods.items()}
        return {"gt": {name: self._inside("gt")}, "preds": preds, "images": {name: photos}}

    def clear(self) -> None:
        for role in ROLES:
            shutil.rmtree(self._root / role, ignore_errors=True)
        self._drops = 1

    def close(self) -> None:
        self._temporary.cleanup()

    def _methods(self, drop: Path) -> list[tuple[str, Path]]:
        """A folder or zip is a method. So is each loose file if there is one GT, or else all of them together."""
        folders = [(name, folder) for name, folder in folders_and_zips(drop).items() if has_images(unwrapped(folder))]
        if len(truths := self.files("gt")) == 1 and not outermost_zip(truths[0]):
            loose = [file for file in sorted(drop.glob("[!.]*")) if file.is_file() and not outermost_zip(file)]
            named = [(*split_extension(file.name), file) for file in loose]
            masks = {stem for stem, kind, _ in named if kind in EXTENSIONS}
            # Beside a mask may lie its voxels, as a .mhd file's do, or its spacing.
            return folders + [(stem, file) for stem, kind, file in named if kind in EXTENSIONS or stem not in masks]
        return folders + ([(drop.name, drop / "*")] if has_own_images(drop) else [])

    def _inside(self, role: str) -> Path:
        """The role's folder, or the one folder that was dropped on it."""
        entries = list((self._root / role).iterdir())
        return entries[0] if len(entries) == 1 else self._root / role
