"""A meta-measure study's table, laid out as the S-measure paper's."""

import pandas as pd

from explorer.metrics.catalogue import measures
from explorer.report.table import Scale, Table
from explorer.studies.meta.settings import TESTS


def study_table(frame: pd.DataFrame) -> Table:
    """A frame like `MetaStudy.table`'s, in which the measures compete. Any other frame is an ordinary table."""
    tests = {name: TESTS.get(str(name).rpartition(" ")[2]) for name in frame}
    scales = {name: Scale(name[: name.rfind(" ") + 1] + test.heading, False) for name, test in tests.items() if test}
    if "measure" not in frame or not scales:
        return Table.of(frame)
    known = {entry.name: entry.label for entry in measures("map")}
    labels = frame["measure"].map(lambda name: known.get(name, name))
    if labels.nunique() == frame["measure"].nunique():
        frame = frame.assign(measure=labels)
    return Table(frame.reset_index(drop=True), scales, "measure")
