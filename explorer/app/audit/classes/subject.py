"""A table of predicted classes under audit. It is read once for all its images."""

from explorer.app.audit.subject import Subject
from explorer.app.workspace import Workspace
from explorer.data.notes import Notice
from explorer.evaluation.running.stacking import whole_runs
from explorer.figures.scene import Scene


class TableSubject(Subject):
    """`runs[method]` covers the whole table, and there are no pixels to read."""

    def __init__(self, workspace: Workspace) -> None:
        self._dataset, self.protocol, self.shape, self.problems = workspace.current, workspace.settled, (), {}
        self.runs = {run.method: run for run in whole_runs(self._dataset, self.protocol)}
        self.scores = {method: run.scores for method, run in self.runs.items()}
        self.measures = self.all_measures = list(self.runs[workspace.method].entries)

    def notices_of(self, method: str) -> list[Notice]:
        return self._run_notices(method)

    def scene(self, workspace: Workspace, method: str) -> Scene:
        return Scene(self._dataset, workspace.case, method, self.protocol, run=self.runs[method])

    def is_of(self, workspace: Workspace) -> bool:
        return self._dataset is workspace.current and self.protocol == workspace.settled
