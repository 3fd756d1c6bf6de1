"""What has been dropped, read as data sets.

Nothing here is ever changed: removing a file makes a new `Item` and a new `Drop`. So a refused change leaves the open
data whole, and Back and a reload find the files that an address names.
"""

import atexit
import filecmp
import re
import secrets
import shutil
import tempfile
import weakref
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from explorer._zips import is_saved_result, member_names
from explorer.data.datasets.listing import folders_and_zips, has_images, has_own_images, unwrapped
from explorer.data.datasets.roles import ROLE_FOLDERS, role_folder
from explorer.data.datasets.several_sets import sets_named_by
from explorer.data.formats.decode import EXTENSIONS, split_extension
from explorer.errors import InputError
from explorer.evaluation.inputs import find_sets

ROLES = {"gt": "Ground truth", "pred": "Predictions", "images": "Photos"}
WHOLE_SET, SAVED = "set", "saved"
_HOLDER = "Dropped files"
_ABOVE = r"(?:[A-Z]:\\[^:]*?|/[^\s'\"(]*)"  # A Windows user's name may have spaces.
TEMPORARY = re.compile(rf"{_ABOVE}seg-explorer-\w+[\\/]\w+[\\/]{_HOLDER}(?:[\\/]\*(?!\S*\w))?([\\/]?)")
"""The part of a dropped file's path that is not the user's own. A saved result may hold that of an earlier server."""
_SIDE_TABLES = {
    "classes": re.compile(
        r"(class(es|_?names|_?list)?|label_?(map|names|numbers)|labels(?=\.txt))\.\w+", re.IGNORECASE
    ),
    "groups": re.compile(r"(groups?|splits_final)\.\w+", re.IGNORECASE),
}
_TABLES = (".json", ".csv", ".tsv", ".xlsx")
_drops: "weakref.WeakValueDictionary[str, Drop]" = weakref.WeakValueDictionary()


@cache
def uploads_folder() -> Path:
    """Holds every dropped file, and goes when the server stops."""
    folder = tempfile.mkdtemp(prefix="seg-explorer-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


class Folder:
    """A temporary folder, which goes once no tab has a use for it."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(dir=uploads_folder()), _HOLDER)
        self.path.mkdir()
        weakref.finalize(self, shutil.rmtree, self.path.parent, ignore_errors=True)

    def files(self, below: str = "") -> list[str]:
        found = (each.relative_to(self.path) for each in (self.path / below).rglob("[!.]*") if each.is_file())
        return sorted(each.as_posix() for each in found)

    def has_same_files(self, other: "Folder") -> bool:
        names = self.files()
        return names == other.files() and all(filecmp.cmp(self.path / each, other.path / each, False) for each in names)


@dataclass(frozen=True)
class Item:
    """What one drop brought. Items of one `group` make a data set. One with a `problem` is left out."""

    role: str
    folder: Folder
    group: int
    key: str = field(default_factory=lambda: secrets.token_hex(4))
    """It outlasts changes to the item's files."""
    problem: str = ""
    name: str = ""
    """What the user calls its one data set or method. A browser does not tell which folder held a gt/."""

    @property
    def path(self) -> Path:
        return self.folder.path


class Part(NamedTuple):
    """Arguments for `open_inputs`, and any dropped list of classes."""

    key: str
    inputs: dict[str, Any]
    classes: Path | None
    name: str


@dataclass(frozen=True, eq=False)
class Drop:
    """Everything that is listed at one moment. `token` names it in an address."""

    items: tuple[Item, ...] = ()
    token: str = field(default_factory=lambda: secrets.token_urlsafe(9))

    def __post_init__(self) -> None:
        _drops[self.token] = self

    def saved_result(self) -> Path | None:
        """The latest item, if it is one."""
        usable = [item for item in self.items if not item.problem]
        return next(usable[-1].path.iterdir()) if usable and usable[-1].role == SAVED else None

    def groups(self) -> list[list[Item]]:
        numbers = dict.fromkeys(item.group for item in self.items)
        return [[item for item in self.items if item.group == number] for number in sorted(numbers)]

    @property
    def is_complete(self) -> bool:
        return bool(self.saved_result()) or any(map(is_complete, self.groups()))

    def parts(self) -> list[Part]:
        return [_part([item for item in group if not item.problem]) for group in self.groups() if is_complete(group)]


def drop_named(token: str) -> Drop:
    if (drop := _drops.get(token)) is None:
        raise InputError("Dropped files last only as long as their tab. Drop them again.")
    return drop


def is_complete(group: list[Item]) -> bool:
    roles = {item.role for item in group if not item.problem}
    return WHOLE_SET in roles or {"gt", "pred"} <= roles


def role_of(folder: Folder, zone: str) -> str:
    """A whole data set and a saved result are that on any zone."""
    files = [folder.path / name for name in folder.files()]
    if len(files) == 1 and member_names(files[0]) and is_saved_result(files[0]):
        return SAVED
    with suppress(InputError):
        if folders_and_zips(folder.path) and find_sets(root_of(folder.path)):
            return WHOLE_SET
    return zone


def root_of(holder: Path) -> Path:
    """The one folder or zip that was dropped, unless its name says that it is a part of a data set."""
    inside, roles = folders_and_zips(holder), {name for names in ROLE_FOLDERS.values() for name in names}
    if len(inside) != 1 or min(inside).casefold() in roles or has_own_images(holder):
        return holder
    return unwrapped(min(inside.values()), keep=roles)


def loose_files(holder: Path) -> list[Path]:
    return [each for each in sorted(holder.glob("[!.]*")) if each.is_file() and each.suffix.lower() != ".zip"]


def is_side_table(file: Path) -> bool:
    return any(pattern.fullmatch(file.name) for pattern in _SIDE_TABLES.values())


def _part(items: list[Item]) -> Part:
    first = next(item for item in items if item.role in ("gt", WHOLE_SET))
    beside = [file for item in items for file in loose_files(item.path)]
    classes, groups = (
        next((file for file in beside if pattern.fullmatch(file.name)), None) for pattern in _SIDE_TABLES.values()
    )
    root = root_of(first.path)
    if items == [first]:
        return Part(first.key, {"gt": root, "groups": groups}, classes, first.name)
    gt = role_folder(root, "gt") or _content(root)
    own = role_folder(root, "pred") if first.role == WHOLE_SET else None
    found = _methods(own, own.stem, gt) if own else []
    for number, item in enumerate((item for item in items if item.role == "pred"), 1):
        inside = _methods(item.path, f"Drop {number}", gt)
        found += [(item.name, inside[0][1])] if item.name and len(inside) == 1 else inside
    methods: dict[str, Path] = {}
    for name, path in found:
        methods[name if name not in methods else f"{name} ({len(methods) + 1})"] = path
    dropped_photos = (_content(root_of(item.path)) for item in reversed(items) if item.role == "images")
    photos = next(dropped_photos, None) or role_folder(root, "images")
    return Part(first.key, {"gt": gt, "preds": methods, "images": photos, "groups": groups}, classes, first.name)


def _data_files(folder: Path) -> list[Path]:
    """Its own masks or, without any, its tables. Beside a mask may lie its voxels, its spacing or its segments."""
    files = [(split_extension(file.name)[1], file) for file in loose_files(folder) if not is_side_table(file)]
    masks = [file for extension, file in files if extension in EXTENSIONS]
    return masks or ([] if folders_and_zips(folder) else [file for _, file in files])


def _content(folder: Path) -> Path:
    """The one file or folder that it holds, or else itself."""
    entries = [*_data_files(folder), *folders_and_zips(folder).values()]
    return entries[0] if len(entries) == 1 and (folder.name == _HOLDER or entries[0].is_dir()) else folder


def _methods(holder: Path, name: str, gt: Path) -> list[tuple[str, Path]]:
    """Each folder is a method, or holds some. Loose files are one together, unless each is whole by itself."""
    holder = unwrapped(holder) if holder.suffix.lower() == ".zip" else holder
    inside, files = folders_and_zips(holder), _data_files(holder)
    of_gt = folders_and_zips(unwrapped(gt)) if gt.is_dir() else {}
    if inside and inside.keys() <= of_gt.keys():  # They are its groups, or its data sets.
        return [(name, holder)]
    found = []
    for inner, folder in inside.items():
        content = unwrapped(folder)
        holds_methods = inner.casefold() in ROLE_FOLDERS["pred"] or (
            len(folders_and_zips(content)) > 1 and not (of_gt or has_own_images(content))
        )
        if holds_methods and not sets_named_by(gt):
            found += _methods(content, inner, gt)
        elif has_images(content, (*EXTENSIONS, *_TABLES)) or not (files or len(inside) > 1):
            found.append((inner, folder))
    are_tables = not has_own_images(holder) and all(file.suffix.lower() in _TABLES for file in files)
    if are_tables or (gt.is_file() and gt.suffix.lower() not in (*_TABLES, ".geojson")):
        return found + [(split_extension(file.name)[0], file) for file in files]
    return found + ([(name, holder / "*" if inside else holder)] if files else [])
