"""The drawer in which users choose their data and how it is read."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import panel as pn
import param

from explorer.app import ui
from explorer.app.components import Markup
from explorer.app.data.drop_card import DropCard
from explorer.app.data.protocol_form import ProtocolForm
from explorer.app.data.sources import SAMPLES, Source
from explorer.app.workspace import Workspace
from explorer.data.datasets.bundled import SAMPLE_SETS
from explorer.data.datasets.listing import sub_folders
from explorer.errors import ExplorerError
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
        self._folders = Markup(on_key=self._enter)
        self.drops, self.form = DropCard(workspace, on_open), ProtocolForm(workspace, on_open)
        self._list_folders()

    def layout(self) -> pn.Column:
        wide: dict[str, Any] = {"sizing_mode": "stretch_width"}
        paths = ui.widget(pn.widgets.TextAreaInput, self, "pred", "Predictions, one [NAME=]PATH a line", rows=2, **wide)
        folder = ui.card(
            "Folder",
            "holding gt/ and pred/<method>/",
            ui.box(
                "joined",
                ui.field(self, "folder", "", css_classes=["grow", "folder"]),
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
        links = html.div((html.a(each.title, key=name) for name, each in SAMPLE_SETS.items()), class_="folders")
        generated = ui.card("Samples", "generated", Markup(links, self._open_samples))
        sources = ui.box("thirds", folder, separate, self.drops.layout)
        return ui.box("page", generated, sources, self.form.layout, styles={"padding": "12px 16px 4px"})

    def _open(self, source: Source) -> None:
        if self._workspace.open(source):
            self._on_open()

    def _open_samples(self, name: str) -> None:
        self._open({"data": [SAMPLES if name == "maps" else f"{SAMPLES}:{name}"]})

    def _open_folder(self) -> None:
        self._open({"data": [self.folder.strip().strip("\"'")]})

    def _open_paths(self) -> None:
        typed = {name: getattr(self, name).splitlines() for name in ("gt", "pred", "images", "groups")}
        source = {name: [line.strip().strip("\"'") for line in lines if line.strip()] for name, lines in typed.items()}
        if not (source["gt"] and source["pred"]):
            self._workspace.refuse("Give a path for the ground truth, and at least one for predictions.")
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
