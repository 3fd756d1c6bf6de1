"""Receiving dropped files, and what each drop, removal or replacement does to the list of them."""

import base64
import os
import shutil
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from explorer.app.data.drops import (
    SAVED,
    WHOLE_SET,
    Drop,
    Folder,
    Item,
    is_complete,
    is_side_table,
    loose_files,
    role_of,
    root_of,
)
from explorer.app.data.sources import DROPPED
from explorer.app.workspace import Workspace
from explorer.data.datasets.listing import folders_and_zips, has_images
from explorer.data.datasets.roles import role_folder
from explorer.errors import InputError


class Place(NamedTuple):
    """A file or folder of an item. An empty path is the whole item."""

    key: str
    path: str


class Uploads:
    """`drop` is what is listed. Each change opens as much of it as can be opened."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._arriving: dict[str, Folder] = {}
        self.drop = workspace.opened.found.drop or Drop()
        workspace.param.watch(lambda _: setattr(self, "drop", workspace.opened.found.drop or self.drop), "datasets")

    def receive(self, zone: str, name: str, offset: int, size: int, data: str) -> None:
        parts = PurePosixPath(name.replace("\\", "/")).parts
        if not parts or any(part in ("..", "/") or ":" in part for part in parts):
            raise InputError(f"{name}: that file name cannot be used. Rename the file.")
        piece, most_mb = base64.b64decode(data), self._workspace.start.max_upload_mb
        if max(size, offset + len(piece)) > most_mb * 1_000_000:
            raise InputError(
                f"{name}: it is over the limit of {most_mb:g} MB for dropped files. Open its folder instead."
            )
        if zone not in self._arriving:
            self._arriving[zone] = Folder()
        path = self._arriving[zone].path.joinpath(*parts)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if offset and path.stat().st_size != offset:
                raise OSError("a piece was lost")
            with path.open("ab" if offset else "wb") as file:
                file.write(piece)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"{name}: it could not be stored ({cause}). Open its folder instead.") from error

    def abandon(self, zone: str) -> None:
        self._arriving.pop(zone, None)

    def finish(self, zone: str, into: Place | None = None) -> None:
        """Take in what has arrived on a zone: as an item of its own, or in place of a file, or into a folder."""
        folder = self._arriving.pop(zone, None)
        if folder is None or not folder.files():
            self._workspace.refuse("That drop held no files.")
        elif into is not None:
            self._put(folder, into)
        elif owner := self._owner_of(folder, zone):
            self._put(folder, owner)
        else:
            self._add(folder, role_of(folder, zone))

    def remove(self, place: Place) -> None:
        item = self.item(place.key)
        left = _copy(item.folder, without=place.path) if place.path else None
        self._change(item, replace(item, folder=left) if left and left.files() else None)

    def rename(self, key: str, name: str) -> None:
        self._change(self.item(key), replace(self.item(key), name=" ".join(name.split())))

    def name_of(self, item: Item) -> str:
        """That of the data set or the method that it is open as, unless it holds several."""
        workspace = self._workspace
        keys = {each.key for each in self.drop.items if each.group == item.group}
        owners = {each.name: each.key.partition("|")[0] for each in workspace.opened.found.sets}
        if item.role == "pred":
            cases = (case for each in workspace.datasets if owners[each.name] in keys for case in each.cases[:20])
            preds = (pred for case in cases for pred in case.preds.items())
            names = {name for name, path in preds if path and path.is_relative_to(item.path)}
        else:
            names = {name for name, owner in owners.items() if owner == item.key}
        return names.pop() if len(names) == 1 else ""

    def retry(self, key: str) -> None:
        self._change(self.item(key), self.item(key))

    def clear(self) -> None:
        self._open([], None)

    def item(self, key: str) -> Item:
        return next(item for item in self.drop.items if item.key == key)

    def _owner_of(self, folder: Folder, zone: str) -> Place | None:
        """Where loose files belong that only complete an earlier drop, as a .raw does its .mhd."""
        if not self.drop.items or folders_and_zips(folder.path):
            return None
        group, files = self.drop.groups()[-1], loose_files(folder.path)
        own = [item for item in group if item.role == zone] or [item for item in group if item.role == WHOLE_SET]
        if not (own and files):
            return None
        item = own[-1]
        if all(map(is_side_table, files)):
            return Place(item.key, "")
        if item.role != zone:
            return None
        had_masks, has_masks = has_images(item.path), has_images(folder.path)
        if had_masks != has_masks and (had_masks or not is_complete(group) or item.problem):
            return Place(item.key, "")
        names = {PurePosixPath(name).name for name in item.folder.files()}
        is_unfinished = bool(item.problem) or (zone != "pred" and not is_complete(group))
        if has_masks and is_unfinished and names.isdisjoint(file.name for file in files):
            holders = {str(PurePosixPath(name).parent) for name in item.folder.files()}
            lacks_them = zone != "pred" or all(file.name.partition(".")[0] in item.problem for file in files[:1])
            return Place(item.key, holders.pop()) if len(holders) == 1 and lacks_them else None
        return None

    def _put(self, folder: Folder, place: Place) -> None:
        item = self.item(place.key)
        target = item.path / place.path
        if target.is_dir():
            changed = _copy(item.folder)
            names = {name: PurePosixPath(place.path, name) for name in folder.files()}
        elif len(folder.files()) == 1:  # It keeps the old name, by which it is paired.
            changed, (name,) = _copy(item.folder, without=place.path), folder.files()
            kept = PurePosixPath(place.path).name.removesuffix(_ending(place.path)) + _ending(name)
            names = {name: PurePosixPath(place.path).with_name(kept)}
        else:
            self._workspace.refuse(f"{place.path} can be replaced by one file, and {len(folder.files())} were dropped.")
            return
        try:
            for name, new in names.items():
                (changed.path / new).parent.mkdir(parents=True, exist_ok=True)
                (folder.path / name).replace(changed.path / new)
        except OSError as error:
            self._workspace.refuse(f"{name}: it could not be added ({error.strerror}). Rename it.")
            return
        self._change(item, replace(item, folder=changed))

    def _add(self, folder: Folder, role: str) -> None:
        items = [item for item in self.drop.items if item.role != SAVED]
        group = Drop(tuple(items)).groups()[-1] if items else []
        if any({role, item.role} == {"gt", "pred"} and item.folder.has_same_files(folder) for item in group):
            self._workspace.refuse(_ON_BOTH_ZONES)
            return
        for item in items if role == WHOLE_SET else group:
            if item.role == role and item.folder.has_same_files(folder):
                return self._open(items, item)
        number = group[0].group if group else 0
        truth = next((item for item in group if item.role in ("gt", WHOLE_SET)), None)
        if role == "gt" and truth is not None and truth.role == "gt" and not is_complete(group):
            items.remove(truth)  # Nothing fitted it, so this one is meant in its place.
        elif role in (WHOLE_SET, SAVED):
            number += 1
        elif truth is not None and (role == "gt" or not _takes_more(truth)):
            number += 1
            # Predictions that did not fit the last GT may have come ahead of their own.
            strays = [item for item in group if item.problem and item is not truth]
            items = [replace(item, group=number) if item in strays else item for item in items]
        new = Item(role, folder, number)
        self._open([*items, new], new)

    def _change(self, old: Item, new: Item | None) -> None:
        self._open([each for item in self.drop.items if (each := new if item is old else item)], new)

    def _open(self, items: list[Item], changed: Item | None) -> None:
        """Try them all, and leave out those at fault one by one. Only a fault of the latest change is announced."""
        workspace = self._workspace
        suspects = [item.key for item in items if item.problem and item is not changed]
        drop, refusal = Drop(tuple(replace(item, problem="") for item in items)), None
        while drop.is_complete and not workspace.open({"data": [f"{DROPPED}:{drop.token}"]}):
            culprit = _at_fault(drop, workspace.problem, [*suspects, *([changed.key] if changed else [])])
            if culprit.key not in suspects:
                refusal = workspace.problem, workspace.pending
            drop = Drop(tuple(replace(it, problem=workspace.problem) if it is culprit else it for it in drop.items))
        if drop.is_complete:
            self._show(drop, changed)
        elif refusal is None and workspace.opened.found.drop is not None:
            workspace.open_start()
        self.drop = drop
        workspace.refuse(*refusal or ("",))

    def _show(self, drop: Drop, changed: Item | None) -> None:
        workspace = self._workspace
        keys = [item.key for item in drop.items if changed and item.group == changed.group]
        if found := next((each for each in workspace.opened.found.sets if each.key.partition("|")[0] in keys), None):
            workspace.go(dataset=found.name)
        if changed is not None and changed.role == "pred":
            preds = workspace.case.preds.items()
            if own := next((name for name, path in preds if path and path.is_relative_to(changed.path)), None):
                workspace.go(method=own)


_ON_BOTH_ZONES = (
    "The same files were dropped as ground truth and as predictions, which would score them against themselves. "
    "The second drop was not taken."
)


def _takes_more(truth: Item) -> bool:
    """A folder of several data sets does not say which of them another method is for."""
    return truth.role == "gt" or all(role_folder(root_of(truth.path), role) for role in ("gt", "pred"))


def _at_fault(drop: Drop, problem: str, suspects: Collection[str]) -> Item:
    """The latest item that the message names, or else the first suspect."""
    groups = [group for group in drop.groups() if is_complete(group) or group[0].role == SAVED]
    usable = [item for group in groups for item in group if not item.problem]
    named = sorted((item for item in usable if str(item.path) in problem), key=lambda item: item.role != "gt")
    return (named[-1:] or [item for key in suspects for item in usable if item.key == key] or usable[-1:])[0]


def _ending(name: str) -> str:
    return "".join(PurePosixPath(name).suffixes[-2:]) if name.lower().endswith(".gz") else PurePosixPath(name).suffix


def _copy(folder: Folder, without: str | None = None) -> Folder:
    """Its files are links, so they take no room, and must be replaced rather than written to."""
    copy = Folder()

    def left_out(holder: str, names: list[str]) -> list[str]:
        return [name for name in names if without is not None and Path(holder, name) == folder.path / without]

    shutil.copytree(folder.path, copy.path, ignore=left_out, copy_function=os.link, dirs_exist_ok=True)
    return copy
