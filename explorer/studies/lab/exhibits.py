"""What a study shows, as data. Charts, paper figures, pages and the report card all draw from these."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import pandas as pd


@dataclass(frozen=True, eq=False)
class Panel:
    """`points` has the columns series, x and y, and may have low and high, which bound y.

    Panels with one `y_label` have one scale, unless they have their `own_scale`, which starts from 0.
    """

    title: str
    x_label: str
    y_label: str
    points: pd.DataFrame
    own_scale: bool = False

    @property
    def least_range(self) -> tuple[float, float] | None:
        """The range to show y over, if its values are so close that their own would blow up rounding noise."""
        values = self.points.reindex(columns=["y", "low", "high"]).astype(float)
        low, high = values.min().min(), values.max().max()
        reach = 0.01 * abs(high)
        return (low - reach, high + reach) if math.isfinite(reach) and high - low < reach else None


@dataclass(frozen=True, eq=False)
class Plot:
    """Small panels with one legend. `series` maps each to its label, and its place there picks its colour.

    With the mark "dots", x holds names, which run down the side while y runs across. `log` is of the axis across.
    """

    name: str
    title: str
    caption: str
    mark: Literal["lines", "dots", "scatter"]
    panels: Sequence[Panel]
    series: Mapping[str, str]
    log: bool = False
    legend: bool = True

    @property
    def names(self) -> list[str]:
        """Those down the side of "dots"."""
        return list(dict.fromkeys(name for panel in self.panels for name in panel.points["x"]))

    def rows(self, most: int) -> list[list[Panel]]:
        """The panels in rows of about equal length. Those in a row have one `y_label`."""
        rows = []
        for _, alike in groupby(self.panels, lambda panel: self.mark == "dots" or panel.y_label):
            panels = list(alike)
            across = math.ceil(len(panels) / math.ceil(len(panels) / most))
            rows += [panels[start : start + across] for start in range(0, len(panels), across)]
        return rows


@dataclass(frozen=True, eq=False)
class Grid:
    """A table of finished text, whose index names its rows.

    `shades`, from 0 to 1, marks cells to look at, and `shading` says how, for where it can be shown.
    """

    name: str
    title: str
    caption: str
    cells: pd.DataFrame
    shades: pd.DataFrame | None = None
    shading: str = ""


Exhibit = Plot | Grid
