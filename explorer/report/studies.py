"""A meta-measure study's table, laid out as the S-measure paper's."""

from dataclasses import dataclass

import pandas as pd

from explorer.metrics.catalogue import measures
from explorer.report.table import Scale, Table
from explorer.studies.meta.settings import TESTS

WINNER_NOTE = "Bold: better than every other measure, in paired exact tests with Holm's correction (p < 0.05)."
NO_WINNER_NOTE = "No measure is better than every other, in paired exact tests with Holm's correction (p < 0.05)."


@dataclass(frozen=True)
class StudyTable(Table):
    """`winners` holds the (row, column) of each significant lead, or is None if leads were not tested."""

    winners: frozenset[tuple[int, str]] | None = None

    @property
    def footer(self) -> list[str]:
        is_tested = self.winners is not None and self.frame["measure"].nunique() > 1
        return [WINNER_NOTE if self.winners else NO_WINNER_NOTE, *super().footer] if is_tested else super().footer

    def places(self, decimals: int = 4) -> pd.DataFrame:
        places = pd.DataFrame(0, index=self.frame.index, columns=list(self.scales))
        for row, column in self.winners or ():
            places.loc[row, column] = 1
        return places


def study_table(frame: pd.DataFrame) -> Table:
    """A frame like `MetaStudy.table`'s, in which the measures compete. Any other frame is an ordinary table."""
    known_tests = {name: TESTS[name] for name in frame.attrs.get("tests", TESTS)}
    tests = {name: known_tests.get(str(name).rpartition(" ")[2]) for name in frame}
    scales = {name: Scale(name[: name.rfind(" ") + 1] + test.heading, False) for name, test in tests.items() if test}
    if "measure" not in frame or not scales:
        return Table.of(frame)
    won, named, frame = frame.attrs.get("winners"), frame.attrs.get("labels", {}), frame.reset_index(drop=True)
    rows = zip(frame.get("dataset", [""] * len(frame)), frame["measure"], strict=True)
    cells = {
        (dataset, column, measure): (row, column) for row, (dataset, measure) in enumerate(rows) for column in scales
    }
    winners = None if won is None else frozenset(cells[each] for each in won if each in cells)
    known = {entry.name: entry.label for entry in measures()} | named
    labels = frame["measure"].map(lambda name: known.get(name, name))
    if labels.nunique() == frame["measure"].nunique():
        frame = frame.assign(measure=labels)
    return StudyTable(frame, scales, "measure", winners=winners)
