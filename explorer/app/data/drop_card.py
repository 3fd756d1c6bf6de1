"""The drawer's card for dropping files, with the list of what was dropped."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import panel as pn

from explorer.app import ui
from explorer.app.components import Dropzone, Markup
from explorer.app.data.drops import ROLES, SAVED, WHOLE_SET, Item, is_complete
from explorer.app.data.uploads import Place, Uploads
from explorer.app.messages import reworded
from explorer.app.workspace import Workspace
from explorer.data.datasets.names import natural_key
from explorer.data.notes import listed, plural
from explorer.errors import ExplorerError
from explorer.report import html

_LABELS = ROLES | {WHOLE_SET: "Data set", SAVED: "Saved result"}
_PAGE_ROWS = 200


class DropCard:
    def __init__(self, workspace: Workspace, on_done: Callable[[], None]) -> None:
        self._workspace, self.uploads = workspace, Uploads(workspace)
        self._unfolded: dict[Place, int] = {}
        """How many of each one's entries are listed."""
        self._target: Place | None = None
        self._refused: dict[str, str] = {}
        self.zones = {
            role: Dropzone(partial(self._receive, role), title=title, sizing_mode="stretch_width")
            for role, title in ROLES.items()
        }
        self._list = Markup(on_key=self._pressed, css_classes=["dropped"])
        self._renamed = ""
        """The key of the item that is being renamed."""
        self._name = pn.widgets.TextInput(css_classes=["new-name"], sizing_mode="stretch_width", **ui.WIDGET)
        self._name.param.watch(lambda event: self._rename(event.new) if event.new.strip() else None, "value")
        self._buttons = ui.box("row", ui.button("Clear", self._clear), ui.button("Done", on_done))
        aside = "or folders or zips; a whole data set goes on any"
        self.layout = ui.card("Dropped files", aside, *self.zones.values(), self._list, self._name, self._buttons)
        workspace.param.watch(lambda _: self._draw(), "datasets")
        self._draw()

    def _receive(self, zone: str, message: dict[str, Any]) -> bool:
        if not message.get("done"):
            try:
                for piece in message["pieces"]:
                    self.uploads.receive(zone, **piece)
            except ExplorerError as error:
                self._refused[zone] = str(error)
            return zone not in self._refused
        target, self._target = self._target, None
        if refusal := self._refused.pop(zone, "") or message.get("failure"):
            self.uploads.abandon(zone)
            self._workspace.refuse(f"{refusal} Nothing of that drop was taken.")
        else:
            with ui.batched(self.layout):
                self.uploads.finish(zone, target)
        self._draw()
        return True

    def _pressed(self, key: str) -> None:
        action, *where = json.loads(key)
        place = Place(*where)
        if not self._exists(place):  # A second click, on a row that the first has removed.
            return
        target, self._target = self._target, None
        with ui.batched(self.layout):
            if action == "remove":
                self.uploads.remove(place)
            elif action == "retry":
                self.uploads.retry(place.key)
            elif action == "name":
                self._renamed = "" if self._renamed == place.key else place.key
                name = self.uploads.name_of(self.uploads.item(place.key))
                self._name.param.update(label=f"A new name for “{name}”, then Enter", value="")
            elif action == "aim":
                self._target = None if place == target else place
            elif action == "more" or place not in self._unfolded:
                self._unfolded[place] = self._unfolded.get(place, 0) + _PAGE_ROWS
            else:
                del self._unfolded[place]
            self._draw()

    def _rename(self, name: str) -> None:
        key, self._renamed = self._renamed, ""
        with ui.batched(self.layout):
            if self._exists(Place(key, "")):
                self.uploads.rename(key, name)
            self._draw()

    def _clear(self) -> None:
        self.uploads.clear()
        self._draw()

    def _exists(self, place: Place) -> bool:
        return any(item.key == place.key and (item.path / place.path).exists() for item in self.uploads.drop.items)

    def _draw(self) -> None:
        if self._target and not self._exists(self._target):
            self._target = None
        groups = self.uploads.drop.groups()
        self._list.show(html.join(html.div([map(self._item, each), _lacking(each)], class_="group") for each in groups))
        self._buttons.visible, self._name.visible = bool(groups), self._exists(Place(self._renamed, ""))
        for role, zone in self.zones.items():
            zone.status = "drop here, or click (optional)" if role == "images" else "drop here, or click"
            if self._target:
                item = self.uploads.item(self._target.key)
                is_folder = (item.path / self._target.path).is_dir()
                zone.status = (
                    f"{'add to' if is_folder else 'replace'} {self._target.path or 'that drop'}: {zone.status}"
                )
                zone.visible = role == (item.role if item.role in ROLES else "gt")
            else:
                zone.visible = True
            zone.title = "New file" if self._target else ROLES[role]

    def _item(self, item: Item) -> html.Html:
        entries = _entries(item, "")
        label = html.b(_LABELS[item.role])
        if len(entries) == 1:
            rows = self._rows(item, entries[0], 0, (label, " ", _name(item, entries[0])))
        else:
            rows = self._rows(item, "", 0, (label, " ", listed([_name(item, each) for each in entries], 2)))
        retry = html.a("Try again", key=_key("retry", Place(item.key, "")), role="button")
        problem = html.p("Left out. ", reworded(item.problem), " ", retry, class_="left-out") if item.problem else None
        if problem or not (name := self.uploads.name_of(item)):
            return html.join(rows, problem)
        verb = "Keep" if item.key == self._renamed else "Rename"
        rename = html.a(verb, key=_key("name", Place(item.key, "")), role="button", aria_label=f"{verb} {name}")
        return html.join(rows, html.p(f"In tables, “{name}”. ", rename, class_="hint", style="margin:0 0 4px 14px"))

    def _rows(self, item: Item, path: str, depth: int, label: object) -> Iterator[html.Html]:
        place, is_folder = Place(item.key, path), (item.path / path).is_dir()
        shown, about = self._unfolded.get(place, 0), path or _LABELS[item.role]
        if is_folder:
            count = html.small(" ", plural(len(item.folder.files(path)), "file"))
            name = html.span("▾ " if shown else "▸ ", label, count, key=_key("fold", place), aria_expanded=bool(shown))
        else:
            name = html.span(label)
        verb = "Cancel" if place == self._target else "Add" if is_folder else "Replace"
        aim = html.a(verb, key=_key("aim", place), role="button", aria_label=f"{verb} {about}")
        remove = html.action("close", f"Remove {about}", key=_key("remove", place))
        yield html.div(name, aim, remove, class_="entry", style=f"padding-left:{14 * depth}px", title=about)
        entries = _entries(item, path) if shown and is_folder else []
        for each in entries[:shown]:
            yield from self._rows(item, each, depth + 1, _name(item, each))
        if len(entries) > shown:
            yield html.hint(html.a(f"{len(entries) - shown:,} more…", key=_key("more", place), role="button"))


def _entries(item: Item, path: str) -> list[str]:
    names = sorted((each.name for each in (item.path / path).glob("[!.]*")), key=natural_key)
    return [PurePosixPath(path, name).as_posix() for name in names]


def _name(item: Item, path: str) -> str:
    return PurePosixPath(path).name + ("/" if (item.path / path).is_dir() else "")


def _key(action: str, place: Place) -> str:
    return json.dumps([action, *place])


def _lacking(group: list[Item]) -> html.Html | None:
    roles = {item.role for item in group}
    if is_complete(group) or roles & {SAVED, WHOLE_SET}:
        return None
    needed = " and ".join(ROLES[role].lower() for role in ("gt", "pred") if role not in roles)
    return html.hint(f"Now drop its {needed}.") if needed else None
