"""Reading PySODEvalToolkit's two configuration files as they are."""

import os
from pathlib import Path
from typing import Any

from explorer._files import user_path
from explorer.data.datasets.dataset import Case, Dataset, assemble
from explorer.data.datasets.listing import unwrapped
from explorer.data.formats.decode import PathLike
from explorer.data.formats.encodings import reading_text
from explorer.data.formats.text_files import read_json, read_text
from explorer.data.notes import Notice, listed
from explorer.errors import InputError


def open_toolkit(datasets: PathLike, methods: PathLike, *, missing: str = "refuse") -> list[Dataset]:
    """Every data set for which some method has an entry. A file's name is prefix + id + suffix."""
    sets = _entries(read_json(datasets), f"{datasets}")
    models = {
        method: _entries(entry, f"{methods}: {method}")
        for method, entry in _entries(read_json(methods), f"{methods}").items()
    }
    found = []
    for name, entry in sets.items():
        preds = {
            method: _folder(entries[name], user_path(methods), f"{method} → {name}")
            for method, entries in models.items()
            if name in entries
        }
        if preds:
            found.append(_open_set(name, _entries(entry, f"{datasets}: {name}"), user_path(datasets), preds, missing))
    if not found:
        raise InputError(
            f"{methods}: no method has an entry for a data set of {datasets} ({listed(sets)}). "
            "Check that the names agree, and that the two files are not swapped."
        )
    if unknown := sorted({name for entries in models.values() for name in entries} - sets.keys()):
        notice = Notice(f"{listed(unknown)} in {methods} but not in {datasets}: not scored.", warning=True)
        found[0] = Dataset(found[0].name, found[0].methods, found[0].cases, (*found[0].notices, notice))
    return found


def _open_set(
    name: str, entry: dict[str, Any], config: Path, preds: dict[str, tuple[Path, dict[str, Path]]], missing: str
) -> Dataset:
    folder, truths = _folder(entry.get("mask"), config, f"{name} → mask")
    notices = []
    try:
        photos = _folder(entry["image"], config, f"{name} → image")[1] if "image" in entry else {}
    except InputError as error:  # Scoring needs no photos, and these entries are often stale.
        photos = {}
        notices.append(Notice(str(error)))
    if index := entry.get("index_file"):
        wanted = [line.strip() for line in read_text(_locate(str(index), config)).splitlines() if line.strip()]
        if absent := [each for each in wanted if each not in truths]:
            raise InputError(f"{index}: {folder} has no mask for {listed(absent)}. Correct the index or the suffix.")
        if not wanted:
            raise InputError(f"{index}: it lists no ids. Write one a line, or drop index_file.")
        truths = {each: truths[each] for each in wanted}
    cases = [
        Case(each, file, {method: files.get(each) for method, (_, files) in preds.items()}, photos.get(each))
        for each, file in truths.items()
    ]
    return assemble(name, {method: str(origin) for method, (origin, _) in preds.items()}, cases, notices, missing)


def _entries(value: object, where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{where}: expected an object in braces, found {type(value).__name__}. Check the layout.")
    return {key: entry for key, entry in value.items() if entry is not None}


def _folder(entry: object, config: Path, where: str) -> tuple[Path, dict[str, Path]]:
    fields = _entries(entry, f"{config}: {where}")
    path, prefix, suffix = fields.get("path"), fields.get("prefix", ""), fields.get("suffix")
    if not (isinstance(path, str) and isinstance(prefix, str) and isinstance(suffix, str)):
        raise InputError(
            f'{config}: {where} needs text for "path" and "suffix", as in {{"path": "gt", "suffix": ".png"}}.'
        )
    folder = unwrapped(_locate(path, config))
    try:
        names = [file.name for file in folder.iterdir() if not file.name.startswith(".")]
    except (OSError, ValueError) as error:
        raise InputError(f"{config}: {where} points at {folder}, which cannot be listed. Correct the path.") from error
    files = {
        name[len(prefix) : len(name) - len(suffix)]: folder / name
        for name in names
        if name.startswith(prefix) and name.lower().endswith(suffix.lower()) and len(name) > len(prefix + suffix)
    }
    if not files:
        raise InputError(
            f"{config}: {where} matches no file named {prefix}*{suffix} in {folder}. The suffix includes the extension."
        )
    return folder, files


def _locate(text: str, config: Path) -> Path:
    """A path as the toolkit reads it, from the working folder, or else from beside the configuration."""
    path = user_path(text.replace("\\", "/"))
    return path if os.path.exists(path) else config.parent / path  # noqa: PTH110 - Path's version raises on a long name.


def is_toolkit_file(path: PathLike) -> bool:
    """Whether this is the toolkit's data set file, as opposed to another JSON file such as COCO's."""
    if Path(path).suffix.lower() != ".json":
        return False
    with reading_text(""):  # Its reader tells of a guessed encoding.
        entries = read_json(path)
    return isinstance(entries, dict) and any(isinstance(each, dict) and "mask" in each for each in entries.values())
