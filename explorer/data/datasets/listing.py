"""Listing the image files that a path means: a file, a folder, a zip or a glob."""

import glob
import os
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from explorer._files import user_path
from explorer._zips import ZipPath, is_saved_result, member_names, outermost_zip
from explorer.data.datasets.confinement import require_inside
from explorer.data.datasets.names import as_text, match_names
from explorer.data.formats.decode import EXTENSIONS, LOSSY_EXTENSIONS, PathLike, split_extension
from explorer.errors import InputError

_TABLES = (".json", ".csv", ".tsv", ".xlsx")


@dataclass
class Listing:
    """Files by name: the stem, after any sub-folders and a slash."""

    origin: str
    files: dict[str, Path]
    photos: dict[str, Path] = field(default_factory=dict)
    """JPEGs that share the folder with lossless masks."""


def list_files(source: PathLike, extensions: tuple[str, ...] = EXTENSIONS) -> Listing:
    path = unwrapped(source, extensions)
    found = _find(path, extensions)
    if not found:
        raise InputError(f"{path}: it holds no image files. These are read: {' '.join(extensions)}.")
    lossless: dict[str, Path] = {}
    lossy: dict[str, Path] = {}
    for relative, file in sorted(found):
        stem, extension = split_extension(unicodedata.normalize("NFC", as_text(relative)))
        files = lossy if extension in LOSSY_EXTENSIONS else lossless
        if stem in files:
            endings = (each.name.removeprefix(split_extension(each.name)[0]) for each in (files[stem], file))
            globs = (f"'{file.parent / '*'}{ending}'" for ending in endings)
            raise InputError(
                f"{files[stem]} and {file.name} are two candidates for {stem!r}. "
                f"Remove one, or choose with a quoted glob: {' or '.join(globs)}."
            )
        files[stem] = file
    paired = lossy.keys() & lossless.keys()
    if lossy and lossless and not paired and len(lossy) == len(lossless):
        partners = match_names(list(lossless), list(lossy)).partners
        paired = set(partners.values()) if len(partners) == len(lossy) else paired
    photos = {stem: lossy.pop(stem) for stem in paired}
    return Listing(str(path), lossless | lossy, photos)


def unwrapped(source: PathLike, extensions: tuple[str, ...] = EXTENSIONS, keep: Iterable[str] = ()) -> Path:
    """The path itself or, for a zip or a folder with nothing but a zip, the folder in it that has the content.

    Zipping a folder wraps it in one of its own name. A lone folder whose name is in `keep` is content.
    """
    path, kept = user_path(source), {name.casefold() for name in keep}
    if outermost_zip(path):
        require_inside(path)
        path = ZipPath(path)
        os.fspath(path)  # A refusal comes now, as `is_dir` would swallow it.
    while _is_listable(path) and not has_own_images(path, extensions if outermost_zip(path) else extensions + _TABLES):
        inside = folders_and_zips(path)
        if len(inside) != 1 or min(inside).casefold() in kept or not outermost_zip(only := min(inside.values())):
            break
        require_inside(only)
        os.fspath(path := only)
    return path


def _is_listable(path: Path) -> bool:
    return os.path.isdir(path) and os.access(path, os.R_OK)  # noqa: PTH112 - Path's version raises on a long name.


def sub_folders(folder: Path) -> list[Path]:
    return [folder / entry.name for entry in _entries(folder) if entry.is_dir()]


def folders_and_zips(folder: Path, holding: Iterable[str] = ()) -> dict[str, Path]:
    """By name, less .zip. A zip gives way to a folder of its name, which is taken for its unpacked self.

    With `holding`, a zip counts only if it has a folder with one of those names. None is unpacked to find out.
    """
    found, wanted = {as_text(each.name): each for each in sub_folders(folder)}, set(holding)
    for entry in _entries(folder):
        name, extension = split_extension(as_text(entry.name))
        if extension != ".zip" or name in found or not entry.is_file():
            continue
        members = member_names(path := folder / entry.name)
        has_wanted = not wanted or any(wanted.intersection(each.casefold().split("/")[:-1]) for each in members)
        if has_wanted and not (members and is_saved_result(path)):
            found[name] = ZipPath(path)
    return found


def has_images(folder: Path, extensions: tuple[str, ...] = EXTENSIONS) -> bool:
    return next(_walk(folder, "", set(), extensions), None) is not None


def has_own_images(folder: Path, extensions: tuple[str, ...] = EXTENSIONS) -> bool:
    return any(_is_image(entry.name, extensions) and not entry.is_dir() for entry in _entries(folder))


def _find(path: Path, extensions: tuple[str, ...]) -> list[tuple[str, Path]]:
    try:
        require_inside(path)
        if path.is_file():
            return [(path.name, path)]
        if path.is_dir():
            return list(_walk(path, "", set(), extensions))
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: it cannot be opened ({error}). Check the path and its access rights.") from error
    if not glob.has_magic(str(path)):
        raise InputError(f"{path}: there is no such file or folder. Check the path.")
    base = glob_base(path)
    try:
        found = list(base.glob(str(path.relative_to(base))))
    except ValueError as error:
        raise InputError(f"{path}: ** must stand alone between slashes. Write *.png, or **/*.png.") from error
    matches = [file for file in found if _is_image(file.name, extensions) and file.is_file()]
    matches = [file for file in matches if not any(map(_is_hidden, file.relative_to(base).parts))]
    if not matches:
        raise InputError(f"{path}: this pattern matches no image files. Check it, and quote it in a shell.")
    return [(_varying_part(file.relative_to(base), path.relative_to(base)), file) for file in matches]


def glob_base(pattern: Path) -> Path:
    """The folder in which a glob starts."""
    return next(parent for parent in pattern.parents if not glob.has_magic(str(parent)) or parent.is_dir())


def _varying_part(file: Path, pattern: Path) -> str:
    """A match without what the pattern spells out: */masks/*.png gives a/1.png, and */seg.nii gives a.nii."""
    folders = list(reversed(file.parent.parts))
    for part in pattern.parent.parts:
        if not glob.has_magic(part) and part in folders:
            folders.remove(part)
    if folders and not glob.has_magic(pattern.name):
        return "/".join(reversed(folders)) + split_extension(file.name)[1]
    return "/".join([*reversed(folders), file.name])


def _walk(folder: Path, prefix: str, above: set[Path], extensions: tuple[str, ...]) -> Iterator[tuple[str, Path]]:
    real = folder.resolve()
    if real in above:  # A link back to a parent.
        return
    for entry in _entries(folder):
        if entry.is_dir():
            yield from _walk(folder / entry.name, f"{prefix}{entry.name}/", above | {real}, extensions)
        elif _is_image(entry.name, extensions):
            yield prefix + entry.name, folder / entry.name


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted((entry for entry in entries if not _is_hidden(entry.name)), key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(f"{folder}: it cannot be listed ({error.strerror}). Check its access rights.") from error


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _is_image(name: str, extensions: tuple[str, ...]) -> bool:
    return split_extension(name)[1] in extensions
