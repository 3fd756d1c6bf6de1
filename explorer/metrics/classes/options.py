"""The options of the image-level classification measures."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from explorer._options import Kind, Number, Numbers, Options, option

Costs = str | tuple[tuple[float, ...], ...]


def class_name(label: Any) -> str:
    """An array's label as options spell it: True and 1.0 are "1"."""
    is_whole = isinstance(label, Real | np.bool_) and label % 1 == 0
    return str(int(label) if is_whole else label).strip()


class _ClassNames(Kind):
    @property
    def advice(self) -> str:
        return "Name two or more different classes, with commas between."

    def read(self, value: Any) -> tuple[str, ...]:
        if isinstance(value, str):
            value = value.split(",") if value.strip() not in ("", "none") else ()
        names = tuple(map(class_name, value))
        if len(names) == 1 or len({name.casefold() for name in names if name and "," not in name}) < len(names):
            raise ValueError
        return names

    def write(self, value: tuple[str, ...]) -> str:
        return ",".join(value) or "none"


class _ClassName(Kind):
    def read(self, value: Any) -> str:
        return super().read(class_name(value) if isinstance(value, Real) else value)


class CostTable(Kind):
    @property
    def advice(self) -> str:
        return "Use balanced, equal, linear, quadratic, or a row for each true class, as in 0,1/5,0."

    def read(self, value: Any) -> Costs:
        if isinstance(value, str):
            if value in ("balanced", "equal", "linear", "quadratic"):
                return value
            value = value.replace(";", "/").split("/")
        rows = tuple(map(Numbers(Number(0, 1e12)).read, value))
        if len(rows) < 2 or any(len(row) != len(rows) for row in rows) or not np.any(rows):
            raise ValueError
        return rows

    def write(self, value: Costs) -> str:
        return value if isinstance(value, str) else "/".join(map(Numbers().write, value))


@dataclass(frozen=True, kw_only=True)
class ClassOptions(Options):
    classes: tuple[str, ...] = option((), _ClassNames(), "The classes in order, if not sorted by name")
    positive: str = option("", _ClassName(), "Which of two classes is to be found")
    threshold: float | None = option(
        None, Number(0, 0.999999, words=("none",)), "The risk from which a case counts as positive", key="cut"
    )
    costs: Costs = option(
        "balanced", CostTable(), "What each confusion costs, true class down and predicted across", stated=True
    )
    beta: float = option(1.0, Number(1e-3, 1e3), "How many times more recall counts than precision in Fβ", stated=True)
    specificity: float = option(0.9, Number(0, 1), "The target at which sensitivity is read", stated=True)
    bins: int = option(10, Number(1, 1000, whole=True), "The equal bins of the calibration errors", stated=True)
    bandwidth: float = option(0.5, Number(1e-6), "The kernel's width in the kernel calibration error", stated=True)


DEFAULTS = ClassOptions()
