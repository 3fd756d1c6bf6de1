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
from explorer.data.formats.foreign import foreign_by_name
from explorer.data.formats.shapes.json_masks import holds_shapes
from explorer.data.formats.shapes.labelme import photo_name
from explorer.errors import InputError

_TABLES = (".json", ".csv", ".tsv", ".xlsx")


@dataclass
class Listing:
    """Files by name: the stem, after any sub-folders and a slash."""

    origin: str
    files: dict[str, Path]
    photos: dict[str, Path] = field(default_factory=dict)
    """JPEGs that share the folder with lossless masks, and the pictures that LabelMe's files annotate."""
    skipped: dict[str, Path] = field(default_factory=dict)
    """Files of other types, unless a lossless mask has their name."""


def list_files(source: PathLike, extensions: tuple[str, ...] = EXTENSIONS) -> Listing:
    path = unwrapped(source, extensions)
    found = [(split_extension(unicodedata.normalize("NFC", as_text(name))), file) for name, file in sorted(_find(path))]
    is_lone = [file for _, file in found] == [path]  # A file that is named outright is left for its reader to judge.
    lossless: dict[str, Path] = {}
    lossy: dict[str, Path] = {}
    shapes: dict[str, Path] = {}
    skipped: dict[str, Path] = {}
    for (stem, extension), file in found:
        if not (is_lone or _is_image(file, extensions)):
            if stem not in skipped or foreign_by_name(file):
                skipped[stem] = file
            continue
        holds_polygons = extension == ".geojson" or (extension == ".json" and extension not in extensions)
        files = shapes if holds_polygons else lossy if extension in LOSSY_EXTENSIONS else lossless
        if stem in files:
            endings = (each.name.removeprefix(split_extension(each.name)[0]) for each in (files[stem], file))
            globs = (f"'{file.parent / '*'}{ending}'" for ending in endings)
            raise InputError(
                f"{files[stem]} and {file.name} are two candidates for {stem!r}. "
                f"Remove one, or choose with a quoted glob: {' or '.join(globs)}."
            )
        files[stem] = file
    if not (lossless or lossy or shapes):
        cause = "this pattern matches" if glob.has_magic(str(path)) and not _is_listable(path) else "it holds"
        advice = unread_advice(skipped.values()) or f"These are read: {' '.join(extensions)}."
        raise InputError(f"{path}: {cause} no image files. {advice}")
    annotated = _take_annotated(shapes, lossless, lossy)
    lossless = shapes | lossless
    paired = lossy.keys() & lossless.keys()
    if lossy and lossless and not paired and len(lossy) == len(lossless):
        partners = match_names(list(lossless), list(lossy)).partners
        paired = set(partners.values()) if len(partners) == len(lossy) else paired
    photos = {stem: lossy.pop(stem) for stem in paired}
    skipped = {stem: file for stem, file in skipped.items() if stem not in lossless}
    return Listing(str(path), lossless | lossy, annotated | photos, skipped)


def _take_annotated(shapes: dict[str, Path], lossless: dict[str, Path], lossy: dict[str, Path]) -> dict[str, Path]:
    """Remove and return the photos among LabelMe's files: those that a file names, and all others of their type."""
    pictures = [(stem, files) for files in (lossless, lossy) for stem in files] if shapes else []
    types = {
        files[stem].suffix.lower()
        for stem, files in pictures
        if stem in shapes and (files is lossy or photo_name(shapes[stem]) == files[stem].name)
    }
    return {stem: files.pop(stem) for stem, files in pictures if files[stem].suffix.lower() in types}


def unread_advice(files: Iterable[Path]) -> str:
    """What the first file of a known but unread format is, and how to convert it."""
    return next((f"{file.name} is {foreign}" for file in files if (foreign := foreign_by_name(file))), "")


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
    return any(_is_image(file, extensions) for _, file in _walk(folder, "", set()))


def has_own_images(folder: Path, extensions: tuple[str, ...] = EXTENSIONS) -> bool:
    return any(not entry.is_dir() and _is_image(folder / entry.name, extensions) for entry in _entries(folder))


def _find(path: Path) -> list[tuple[str, Path]]:
    try:
        require_inside(path)
        if path.is_file():
            return [(path.name, path)]
        if path.is_dir():
            return list(_walk(path, "", set()))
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
    matches = [file for file in found if file.is_file()]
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


def _walk(folder: Path, prefix: str, above: set[Path]) -> Iterator[tuple[str, Path]]:
    real = folder.resolve()
    if real in above:  # A link back to a parent.
        return
    for entry in _entries(folder):
        if entry.is_dir():
            yield from _walk(folder / entry.name, f"{prefix}{entry.name}/", above | {real})
        else:
            yield prefix + entry.name, folder / entry.name


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted((entry for entry in entries if not _is_hidden(entry.name)), key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(f"{folder}: it cannot be listed ({error.strerror}). Check its access rights.") from error


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _is_image(file: Path, extensions: tuple[str, ...]) -> bool:
    extension = split_extension(file.name)[1]
    return extension in extensions or (extension == ".json" and ".geojson" in extensions and holds_shapes(file))
