"""Benchmark's choice of images to leave out. The scores are cut from the full result, so nothing is scored again."""

from contextlib import suppress

import param

from explorer.app import ui
from explorer.app.workspace import Workspace
from explorer.data.datasets.exclusion import FLAGGED, flagged_as_bad
from explorer.data.notes import plural
from explorer.errors import ExplorerError
from explorer.evaluation.results.result import Result

_LISTED = "listed"


class Exclusion(param.Parameterized):
    """Shows and sets the workspace's `exclude`."""

    names = param.String()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._is_listing = workspace, False
        self._cut: tuple[object, Result | None] = None, None
        self.choice = ui.Choice(self._choose, css_classes=["exclude"])
        self.field = ui.field(
            self, "names", "", "Names, with commas", width=190, css_classes=["excluded"], visible=False
        )
        self.param.watch(lambda _: setattr(workspace, "exclude", self.names), "names")

    def applied(self, result: Result) -> Result:
        """The result without the chosen images. It is the same object for as long as they are the same.

        If they cannot be left out, the workspace's `problem` says why.
        """
        workspace, exclude = self._workspace, self._workspace.exclude
        self._is_listing = exclude != FLAGGED and (self._is_listing or bool(exclude))
        flagged = []
        with suppress(ExplorerError):  # Audit tells of a damaged file of flags, and so does choosing them here.
            flagged = [flagged_as_bad(dataset) for dataset in workspace.datasets]
        options = {
            "All images": "",
            f"Without {plural(sum(map(len, flagged)), 'bad GT')}": FLAGGED,
            "Without a list…": _LISTED,
        }
        self.choice.show(options, _LISTED if self._is_listing else exclude)
        self.field.visible = self._is_listing
        if self._is_listing:
            self.names = exclude
        if (key := (result, exclude, exclude == FLAGGED and flagged)) != self._cut[0]:
            if self._cut[0] is not None and self._cut[1] is None:
                workspace.problem = ""
            try:
                # A list is never taken for a table's path, as an address may come from anyone.
                self._cut = (
                    key,
                    result._without(exclude if exclude == FLAGGED else exclude.split(",")) if exclude else result,
                )
            except ExplorerError as error:
                self._cut, workspace.problem = (key, None), f"{error} All images are shown."
        return self._cut[1] or result

    def _choose(self, option: str) -> None:
        self._is_listing = self.field.visible = option == _LISTED
        self._workspace.exclude = self.names if self._is_listing else option
