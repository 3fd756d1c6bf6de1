"""The drawer in which users choose their data and how it is read."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import panel as pn
import param

from explorer.app import ui
from explorer.app.components import Dropzone, Markup
from explorer.app.protocol_form import ProtocolForm
from explorer.app.uploads import ROLES, Uploads
from explorer.app.workspace import DROPPED, SAMPLES, Source, Workspace
from explorer.data.datasets.bundled import SAMPLE_SETS
from explorer.data.datasets.listing import sub_folders
from explorer.data.formats.encodings import guess_notices, reading_text
from explorer.data.notes import plural
from explorer.errors import ExplorerError
from explorer.protocols.signature import get_protocol
from explorer.report import html


class Chooser(param.Parameterized):
    folder = param.String()
    gt = param.String()
    pred = param.String()
    images = param.String()
    groups = param.String()

    def __init__(self, workspace: Workspace, on_open: Callable[[], None]) -> None:
        start = workspace.start
        folders = start.roots if start.roots or start.confined else [Path.cwd()]
        super().__init__(folder=str(folders[0].resolve()) if folders else "")
        self._workspace, self._on_open = workspace, on_open
        self._folders, self._about = Markup(on_key=self._enter), Markup()
        self._uploads = Uploads(start.max_upload_mb)
        self._refused = ""
        self._zones = {
            role: Dropzone(partial(self._receive, role), title=title, sizing_mode="stretch_width")
            for role, title in ROLES.items()
        }
        pn.state.on_session_destroyed(lambda _, uploads=self._uploads: uploads.close())
        self._form = ProtocolForm(workspace.protocol)
        workspace.param.watch(lambda event: self._form.show(event.new), "protocol")
        self._count_files()
        self._list_folders()

    def layout(self) -> pn.Column:
        wide: dict[str, Any] = {"sizing_mode": "stretch_width"}
        paths = ui.widget(pn.widgets.TextAreaInput, self, "pred", "Predictions, one [NAME=]PATH a line", rows=2, **wide)
        folder = ui.card(
            "Folder",
            "holding gt/ and pred/<method>/",
            ui.box(
                "joined",
                ui.field(self, "folder", "", css_classes=["grow"]),
                ui.button("Open", self._open_folder, primary=True),
            ),
            self._folders,
            html.hint("A zip of it opens too, as do a folder of data sets and a saved result."),
        )
        separate = ui.card(
            "Separate paths",
            "files, folders, zips or globs",
            ui.field(self, "gt", "Ground truth", **wide),
            paths,
            ui.box(
                "row fields",
                ui.field(self, "images", "Photos", "optional", css_classes=["grow"]),
                ui.field(self, "groups", "Groups table", "optional", css_classes=["grow"]),
                ui.button("Open paths", self._open_paths),
            ),
        )
        dropped = ui.card(
            "Dropped files",
            "or folders or zips, one a method",
            *self._zones.values(),
            ui.box("row", ui.button("Clear", self._clear), ui.button("Done", self._on_open)),
        )
        options = self._form.layout(lambda: self._open(self._workspace.wanted, applied=True))
        links = html.div((html.a(each.title, key=name) for name, each in SAMPLE_SETS.items()), class_="folders")
        generated = ui.card("Samples", "generated", Markup(links, self._open_samples))
        sources = ui.box("thirds", folder, separate, dropped)
        return ui.box("page", generated, sources, options, styles={"padding": "12px 16px 4px"})

    def _open(self, source: Source, *, applied: bool = False, close: bool = True) -> None:
        self._workspace.wanted, form = source, self._form
        try:
            with reading_text("") as guessed:  # An option may name a file of classes.
                is_chosen = applied or form.touched or form.is_edited
                protocol = form.chosen() if is_chosen else self._workspace.suited(source)
        except ExplorerError as error:
            self._workspace.problem = str(error)
            return
        if self._workspace.open(source, protocol):
            form.touched = False
            self._workspace.problem = " ".join(map(str, guess_notices(guessed)))
            if close:
                self._on_open()
        elif protocol.name != form.protocol:
            form.show(protocol)

    def _open_samples(self, name: str) -> None:
        source = {"data": [SAMPLES if name == "maps" else f"{SAMPLES}:{name}"]}
        if self._workspace.open(source, get_protocol(SAMPLE_SETS[name].protocol)):
            self._on_open()

    def _open_folder(self) -> None:
        self._open({"data": [self.folder.strip().strip("\"'")]})

    def _open_paths(self) -> None:
        typed = {name: getattr(self, name).splitlines() for name in ("gt", "pred", "images", "groups")}
        source = {name: [line.strip().strip("\"'") for line in lines if line.strip()] for name, lines in typed.items()}
        if not (source["gt"] and source["pred"]):
            self._workspace.problem = "Give a path for the ground truth, and at least one for predictions."
        else:
            self._open({name: paths for name, paths in source.items() if paths})

    def _enter(self, path: str) -> None:
        self.folder = path

    @param.depends("folder", watch=True)
    def _list_folders(self) -> None:
        try:
            folder = self._workspace.allowed(self.folder)
            links = {"↑ up": folder.parent} | {f"{each.name}/": each for each in sub_folders(folder)[:200]}
        except ExplorerError:
            links = {f"{root.name}/": root.resolve() for root in self._workspace.start.roots}
        self._folders.show(html.div((html.a(label, key=path) for label, path in links.items()), class_="folders"))

    def _receive(self, role: str, message: dict[str, Any]) -> bool:
        try:
            if not message.get("done"):
                self._uploads.receive(role, **message)
                return True
        except ExplorerError as error:
            self._refused = str(error)
            return False
        self._uploads.end_drop(role)
        self._count_files()
        try:
            inputs = self._uploads.inputs()
        except ExplorerError as error:
            inputs, self._refused = None, str(error)
        if inputs:
            self._workspace.dropped = inputs
            self._open({"data": [DROPPED]}, close=False)
        self._workspace.problem, self._refused = self._refused or self._workspace.problem, ""
        return True

    def _clear(self) -> None:
        workspace = self._workspace
        if workspace.source == {"data": [DROPPED]}:
            workspace.open_start()
        workspace.wanted, workspace.dropped, workspace.problem = workspace.source, {}, ""
        self._uploads.clear()
        self._count_files()

    def _count_files(self) -> None:
        for role, zone in self._zones.items():
            count = len(self._uploads.files(role))
            invitation = "drop here, or click (optional)" if role == "images" else "drop here, or click"
            zone.status = plural(count, "file") if count else invitation
