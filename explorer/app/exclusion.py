"""The choice of images to leave out, which holds for every page but Audit, where they can still be looked at."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import pandas as pd
import param

from explorer.app import ui
from explorer.app.workspace import Workspace
from explorer.data.datasets.dataset import Dataset
from explorer.data.datasets.exclusion import FLAGGED, flagged_as_bad, with_exclusions
from explorer.data.notes import plural
from explorer.errors import ExplorerError
from explorer.evaluation.results.result import Result

Whole = TypeVar("Whole")
_LISTED = "listed"


class Exclusion(param.Parameterized):
    """Shows and sets the workspace's `exclude`."""

    names = param.String()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._is_listing = workspace, False
        self._owner = ""
        self._cut: tuple[object, Any] = None, None
        self.choice = ui.Choice(self._choose, css_classes=["exclude"])
        self.field = ui.field(
            self, "names", "", "Names, with commas", width=190, css_classes=["excluded"], visible=False
        )
        self.widgets = self.choice.widget, self.field
        self.param.watch(lambda _: self._is_listing and workspace.param.update(exclude=self.names), "names")

    def datasets(self, among: Sequence[Dataset]) -> list[Dataset]:
        """Some of the open data sets, without the chosen images."""
        names = {each.name for each in among}
        cut = self._applied(list(self._workspace.datasets), with_exclusions, self._workspace.protocols)
        return [each for each in cut if each.name in names]

    def result(self, whole: Result) -> Result:
        return self._applied(whole, Result._without, whole.datasets)

    def hide(self) -> None:
        self.choice.widget.visible = self.field.visible = False

    def _applied(self, whole: Whole, without: Callable[[Whole, Any], Whole], datasets: Collection[str]) -> Whole:
        """Data or scores without the chosen images. It is the same object for as long as they are the same.

        If they cannot be left out, the workspace's `problem` says why.
        """
        workspace, exclude = self._workspace, self._workspace.exclude
        if (owner := workspace.opened.key_of(workspace.dataset)) != self._owner:
            self._owner, self._is_listing = owner, False
            self.names = ""
        self._is_listing = exclude != FLAGGED and (bool(exclude) or (self._is_listing and not self.names))
        flagged = []
        with suppress(ExplorerError):  # Audit tells of a damaged file of flags, and so does choosing them here.
            flagged = [flagged_as_bad(dataset) for dataset in workspace.datasets]
        already = sum(len(dataset.excluded) for dataset in workspace.datasets)  # As a saved result may have.
        options = {
            f"As opened, without {plural(already, 'image')}" if already else "All images": "",
            f"Without {plural(sum(map(len, flagged)), 'bad GT')}": FLAGGED,
            "Without a list…": _LISTED,
        }
        self.choice.show(options, _LISTED if self._is_listing else exclude)
        self.field.visible = self._is_listing
        if self._is_listing:
            self.names = exclude
        lists = {name: text for name, text in workspace.exclusion_lists.by_name.items() if name in datasets}
        if (key := (whole, lists, exclude == FLAGGED and flagged)) != self._cut[0]:
            if self._cut[0] is not None and self._cut[1] is None:
                workspace.problem = ""
            try:
                chosen = FLAGGED if exclude == FLAGGED else self._listed(lists)
                self._cut = key, without(whole, chosen) if len(chosen) else whole
            except ExplorerError as error:
                self._cut, workspace.problem = (key, None), f"{error} No image is left out."
        return self._cut[1] or whole

    def _listed(self, lists: dict[str, str]) -> pd.DataFrame:
        """A list is never taken for a table's path, as an address may come from anyone."""
        rows = []
        for dataset in (each for each in self._workspace.datasets if each.name in lists):
            (cut,) = with_exclusions([dataset], lists[dataset.name].split(","))  # A refusal suggests its own names.
            rows += [(dataset.name, image) for image in cut.excluded]
        return pd.DataFrame(rows, columns=["dataset", "image"])

    def _choose(self, option: str) -> None:
        self._is_listing = self.field.visible = option == _LISTED
        self._workspace.exclude = self.names if self._is_listing else option
