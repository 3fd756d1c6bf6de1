"""A result's table as people read it: no rows for absent methods, and a table of its own for each protocol."""

from dataclasses import replace

import pandas as pd

from explorer.evaluation.results.excluded import WITH_THEM
from explorer.evaluation.results.slices import present
from explorer.report.table import Table, entries_under


def parts_of(table: Table) -> list[Table]:
    """Data sets that have different protocols come apart, each with its own measures and their units."""
    if "method" not in table.frame or "dataset" not in table.frame:
        return [table]
    frame = by_class(present(table.frame))
    table = replace(table, frame=frame)
    if table.compared is None or len(table.signatures) < 2:
        return [table]
    if frame.groupby("dataset")["signature"].nunique().max() > 1:  # Rivals under different protocols get a warning.
        return [table]
    return [_part(table, rows, str(signature)) for signature, rows in frame.groupby("signature", sort=False)]


def by_class(frame: pd.DataFrame) -> pd.DataFrame:
    """A table of classes with each one's methods side by side. Any other stays as it is."""
    if not {"label", "name"} <= set(frame) or "image" in frame:
        return frame
    order = frame.groupby(["dataset", "label"], sort=False).ngroup().sort_values(kind="stable").index
    columns = ["dataset", "label", "name"]
    return frame.loc[order, [*columns, *frame.columns.drop(columns)]].reset_index(drop=True)


def _part(table: Table, rows: pd.DataFrame, signature: str) -> Table:
    entries = entries_under(signature)
    foreign = [name for name in table.scales if rows[name].isna().all() and name not in {e.name for e in entries}]
    idle = [name for name in rows if rows[name].isna().all() and name.removesuffix(WITH_THEM) not in table.scales]
    rows = rows.drop(columns=[*foreign, *idle]).drop(columns=[name + WITH_THEM for name in foreign], errors="ignore")
    scales = {name: scale for name, scale in table.scales.items() if name in rows}
    own = Table.of(rows[[name for name in scales if name in {entry.name for entry in entries}]], entries).scales
    return replace(table, frame=rows.reset_index(drop=True), scales={**scales, **own})


def datasets_in(table: Table) -> list[str]:
    return list(map(str, table.frame["dataset"].unique())) if "dataset" in table.frame else []
