"""A table ready to show: its data, its headings, and which cells lead."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explorer.data.notes import plural
from explorer.errors import InputError
from explorer.evaluation.results.excluded import COUNT, WITH_THEM
from explorer.evaluation.results.intervals import explained
from explorer.evaluation.results.repeats import SD
from explorer.evaluation.results.slices import OWN_N
from explorer.metrics.catalogue import measures
from explorer.metrics.measure import Measure
from explorer.protocols.signature import get_protocol

DASH = "–"
FAILED_NOTE = "* Some of its files could not be read, so it is scored on fewer images."
_WHOLE = {"best_rank", "worst_rank", "rank", "n"}
_BLOCKS = ("dataset", "size", "group", "label", "setting")


class Scale(NamedTuple):
    label: str
    higher_is_better: bool

    @property
    def heading(self) -> str:
        return f"{self.label} {'↑' if self.higher_is_better else '↓'}"


@dataclass(frozen=True)
class Table:
    """`scales` describes the score columns. If `compared` names a column, its rows are ranked within each block.

    `title` and `label` replace the caption and the label that LaTeX would get.
    """

    frame: pd.DataFrame
    scales: Mapping[str, Scale] = field(default_factory=dict)
    compared: str | None = None
    title: str = field(default="", kw_only=True)
    label: str = field(default="", kw_only=True)

    @classmethod
    def of(cls, frame: pd.DataFrame, entries: Iterable[Measure] = ()) -> "Table":
        """A result's table. Rows are methods that compete, unless they are images, thresholds or kinds."""
        known = {entry.name: entry for entry in entries}
        if not known or "label" in frame:  # Looking through the whole catalogue imports every family.
            signed = [entry for signature in cls(frame).signatures[:1] for entry in entries_under(signature)]
            known = {entry.name: entry for entry in (*measures(), *signed)} | known
        scales = {name: Scale(known[name].label, known[name].higher_is_better) for name in frame if name in known}
        compete = "method" in frame and bool(scales) and not {"image", "threshold", "kind"} & set(frame)
        return cls(frame.reset_index(drop=True), scales, "method" if compete else None)

    @property
    def signatures(self) -> list[str]:
        return list(self.frame["signature"].dropna().unique()) if "signature" in self.frame else []

    @property
    def footer(self) -> list[str]:
        """Lines that must go wherever the table goes."""
        lines = [*([FAILED_NOTE] if self._failed().any() else []), *self._excluded_note()]
        lines += explained(self.frame["caution"].dropna()) if "caution" in self.frame else []
        if len(self.signatures) == 1:
            return [*lines, f"Protocol: {self.signatures[0]}"]
        if self.signatures:
            lines.append("Warning: rows have different signatures, so values in one column may not be comparable.")
        return lines + [f"Protocol {number}: {each}" for number, each in enumerate(self.signatures, 1)]

    @property
    def blocks(self) -> list[str]:
        return [name for name in _BLOCKS if name in self.frame and name != self.compared]

    def heading(self, column: str) -> str:
        if column in self._own_counts:
            return f"n, {self.scales[column.removesuffix(OWN_N)].label}"
        return self.scales[column].heading if column in self.scales else column.replace("_", " ")

    def is_numeric(self, column: str) -> bool:
        return column in self.frame and pd.api.types.is_numeric_dtype(self.frame[column])

    def text(self, decimals: int = 4) -> pd.DataFrame:
        """The cells for people: rounded, with what is the same on every row left to the footer."""
        frame = self.frame.drop(columns=["signature", "failed"], errors="ignore")
        frame = frame.drop(columns=[name for name in frame if name == COUNT or str(name).endswith(WITH_THEM)])
        for name in self._own_counts:  # Shown beside its measure, where it says more than n does.
            counts = frame.pop(name)
            if (counts.fillna(frame["n"]) != frame["n"]).any():
                frame.insert(frame.columns.get_loc(name.removesuffix(OWN_N)) + 1, name, counts.astype("Int64"))
        if "name" in frame and "label" in frame and frame["name"].equals(frame["label"]):
            frame = frame.drop(columns="name")
        idle = [name for name in ("dataset", "group", "caution") if name in frame and frame[name].nunique() == 1]
        frame = frame.drop(columns=[name for name in idle if name == "dataset" or not frame[name].iloc[0]])
        cells = pd.DataFrame({name: [show(value, name, decimals) for value in frame[name]] for name in frame})
        for name in [name for name in cells if f"{name}{WITH_THEM}" in self.frame]:
            cells[name] = [
                beside(own, show(other, "n" if name in self._own_counts else name, decimals))
                if self.is_numeric(name) or own != other
                else own
                for own, other in zip(cells[name], self.frame[name + WITH_THEM], strict=True)
            ]
        for name in [name for name in self.scales if f"{name}{SD}" in cells]:
            spread = cells.pop(f"{name}{SD}")
            cells[name] = cells[name].where(spread == DASH, cells[name] + " ± " + spread)
        if "method" in cells and len(cells):
            cells["method"] = cells["method"] + np.where(self._failed(), "*", "")
        if len(self.signatures) > 1:
            cells["protocol"] = [str(self.signatures.index(each) + 1) for each in self.frame["signature"]]
        return cells

    def places(self, decimals: int = 4) -> pd.DataFrame:
        """1 where a cell is the best of its block as printed, 2 where second of three or more, else 0."""
        places = pd.DataFrame(0, index=self.frame.index, columns=list(self.scales))
        if self.compared is None:
            return places
        keys = [self.frame[name] for name in self.blocks] or [np.zeros(len(self.frame))]
        for name, scale in self.scales.items():
            printed = self.frame[name].map(lambda value: float(f"{value:.{decimals}f}")).groupby(keys)
            rank = printed.rank(method="min", ascending=not scale.higher_is_better)
            places[name] = rank.where((rank <= 2) & (rank < printed.transform("count")), 0).astype(int)
        return places

    @property
    def _own_counts(self) -> list[str]:
        found = (name + OWN_N for name in self.scales if "n" in self.frame)
        return [name for name in found if name in self.frame and name not in self.scales]

    def _excluded_note(self) -> list[str]:
        if COUNT not in self.frame or not self.frame[COUNT].any():
            return []
        counts = plural(int(self.frame[COUNT].max()), "image")
        if "dataset" in self.frame and self.frame["dataset"].nunique() > 1:
            each = self.frame.groupby("dataset", sort=False)[COUNT].max()
            counts = ", ".join(f"{plural(int(count), 'image')} of {name}" for name, count in each.items() if count)
        has_scores = any(str(name).endswith(WITH_THEM) for name in self.frame)
        return [f"Excluded for every method: {counts}.{' Values in brackets include them.' if has_scores else ''}"]

    def _failed(self) -> np.ndarray:
        return (self.frame["failed"] > 0).to_numpy() if "failed" in self.frame else np.zeros(len(self.frame), bool)


def entries_under(signature: str) -> list[Measure]:
    """A protocol's measures as its tables head them, with their units; none if one is a user's that is not here."""
    try:
        return get_protocol(str(signature))._entries() if "|" in str(signature) else []
    except InputError:
        return []


def beside(score: str, with_excluded: str) -> str:
    return score if score == with_excluded == DASH else f"{score} ({with_excluded})"


def show(value: Any, column: str = "", decimals: int = 4) -> str:
    """One cell as text. Every page and table formats numbers through this."""
    if value is None or value is pd.NA or (isinstance(value, float) and np.isnan(value)):
        return DASH
    if isinstance(value, float | np.floating):
        if column in ("p", "p_adjusted") and value < 10**-decimals:
            return f"<{10**-decimals:.{decimals}f}"
        return f"{value:z.{0 if column in _WHOLE else decimals}f}"
    return str(value) if isinstance(value, Real) else "".join(c if c.isprintable() else " " for c in str(value))
