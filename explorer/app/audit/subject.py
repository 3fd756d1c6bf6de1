"""One image under audit: its files, read once, and every method's scores on it."""

import math
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from explorer.app.workspace import Workspace
from explorer.data.datasets.dataset import Case
from explorer.data.formats.decode import is_path
from explorer.data.masks.grids import fit_scan
from explorer.data.masks.labels import LabelMap
from explorer.data.notes import Notice
from explorer.errors import InputError
from explorer.evaluation.pairs import CaseReader, nothing_but_void, notices_of
from explorer.evaluation.results.run import Run
from explorer.evaluation.running.records import Job
from explorer.evaluation.running.stacking import stack_records
from explorer.figures.scene import Scene
from explorer.plots.pictures.thumbnails import photo_of
from explorer.protocols.family import Prepared
from explorer.protocols.numbering import numbering_notices

_KEPT_PIXELS = 64e6


class Subject:
    """`read(method).pair` is the family's pair, and `runs[method]` a run of this one image."""

    also_shown: tuple[str, ...] = ()

    def __init__(self, workspace: Workspace, case: Case | None = None) -> None:
        self.case, self.protocol = case, protocol = case or workspace.case, workspace.settled
        widened = replace(protocol, measures=tuple(dict.fromkeys(protocol.measures + self.also_shown)), average="image")
        self.measures, self.all_measures = protocol._entries(), widened._entries()
        reader = CaseReader(case, protocol)
        self.reference = reference = reader.reference
        if reader.is_void:
            raise nothing_but_void(str(case.gt) if is_path(case.gt) else "The ground truth", protocol.reading)
        self.truth, self.shape = reference.truth, reference.shape
        self.notices = reader.truth_notices()
        self.photo: np.ndarray | None = None
        try:
            self.photo = photo_of(case, self.shape, protocol) if len(self.shape) == 2 else None
        except InputError as error:
            self.notices.append(Notice(f"The photo is not shown. {error}", warning=True))

        @lru_cache(maxsize=max(2, int(_KEPT_PIXELS / math.prod(self.shape))))
        def read(method: str) -> Prepared:
            return reader.pair(method, partial(workspace.holds_masks, method))

        self.read = read
        self.runs: dict[str, Run] = {}
        self.problems: dict[str, str] = {}
        job = Job.of(widened)
        for method in sorted(case.preds, key=lambda each: each in (workspace.method, workspace.versus)):
            try:
                self.runs[method] = stack_records([(case, job.record(reference, read(method)))], widened, method=method)
            except InputError as error:
                self.problems[method] = str(error)
        self.scores = {method: self.runs[method].scores for method in case.preds if method in self.runs}

    def read_scan(self, grid: LabelMap) -> np.ndarray | None:
        """A volume's intensities on the GT's grid. If they cannot be read, a notice says why."""
        try:
            return None if self.case.image is None else fit_scan(self.case.image, grid, self.protocol.reading)
        except InputError as error:
            self.notices.append(Notice(f"The scan is not shown. {error}", warning=True))
            return None

    def notices_of(self, method: str) -> list[Notice]:
        """Of the method's file, then of its scores. A file that is refused raises its error."""
        pair, notes = self.read(method)
        overlaps = self.protocol._family.label_overlaps(self.reference, pair, self.protocol)
        advice = numbering_notices([overlaps], self.protocol.reading, prefix=f"{method}: ")
        return notices_of(method, notes) + advice + self._run_notices(method)

    def _run_notices(self, method: str) -> list[Notice]:
        found = self.protocol._family.notices(self.runs[method]) if method in self.runs else []
        return [Notice(f"{method}: {notice.text}", notice.warning) for notice in found]

    def scene(self, workspace: Workspace, method: str) -> Scene:
        """What a figure of one method is drawn from."""
        read = self.reference, self.read(method).pair, self.photo, self.runs.get(method)
        return Scene(workspace.current, self.case, method, self.protocol, *read)

    def is_of(self, workspace: Workspace) -> bool:
        return self.case is workspace.case and self.protocol == workspace.settled
