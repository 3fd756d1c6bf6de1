"""Each data set's list of images to leave out. The workspace's `exclude` is that of the set in view."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from explorer.data.datasets.exclusion import FLAGGED

if TYPE_CHECKING:
    from explorer.app.workspace import Workspace


class ExclusionLists:
    """A list is names with commas between. Two data sets often have images of the same name, so none is shared."""

    def __init__(self, workspace: "Workspace") -> None:
        self._workspace = workspace
        self._by_key: dict[str, str] = {}
        workspace.param.watch(lambda _: self._keep(workspace.dataset, workspace.exclude), "exclude")

    @property
    def by_name(self) -> dict[str, str]:
        """Of the open data sets that have one."""
        return {name: text for name in self._workspace.protocols if (text := self.of(name))}

    def of(self, dataset: str) -> str:
        return self._by_key.get(self._workspace.opened.key_of(dataset), "")

    def replace(self, in_view: str, others: Mapping[str, str]) -> None:
        """Set the list of every open data set. One that is not named has none."""
        workspace, before = self._workspace, self.by_name
        for name in workspace.protocols:
            self._keep(name, in_view if name == workspace.dataset else others.get(name, ""))
        workspace.exclude = in_view
        if self.by_name != before:
            workspace.param.trigger("exclude")

    def _keep(self, dataset: str, text: str) -> None:
        if text == FLAGGED:  # Flags are already each set's own, so this one choice is for all.
            self._by_key.clear()
        else:
            self._by_key[self._workspace.opened.key_of(dataset)] = text
