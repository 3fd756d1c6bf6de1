"""How language-guided masks are matched, judged and averaged."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

from explorer._options import Choice, Kind, Number, Options, option
from explorer.errors import InputError
from explorer.metrics.referring.targets import Judging, MeanOver

UNGATED = "ungated"
Judge = Callable[[str, str, str, str], float]
"""From the names of the method, the question, a predicted mask and its target, to a rating."""


class _RatingSource(Kind):
    @property
    def advice(self) -> str:
        return f"Use a table's file name, a function(method, question, mask, target), or {UNGATED}."

    def read(self, value: Any) -> Any:
        if callable(value):
            return value
        text = super().read(str(value) if hasattr(value, "__fspath__") else value)
        return UNGATED if text in ("", "none") else text

    def write(self, value: Any) -> str:
        return "function" if callable(value) else value


def _is_judged(options: "ReferringOptions", _: object) -> bool:
    return options.is_judged


@dataclass(frozen=True, kw_only=True)
class ReferringOptions(Options):
    matching: str = option(
        "order", Choice("order", "hungarian"), "Masks pair with targets in order, or at the least cost", stated=True
    )
    over: MeanOver = option("pairs", Choice(*get_args(MeanOver)), "What gIoU is the mean of", stated=True)
    ratings: str | Judge = option(
        UNGATED,
        _RatingSource(),
        "A judge's table: its path, or its name in each method's folder",
        stated=lambda options, _: options.matching == "hungarian",
    )
    judging: Judging = option(
        "gate",
        Choice(*get_args(Judging)),
        "Keep a match rated above half the scale, or multiply by its rating",
        stated=_is_judged,
    )
    top_rating: float = option(10.0, Number(1, 1e6), "The best rating on the judge's scale", stated=_is_judged)
    folders: str = option("groups", Choice("groups", "questions"), "What a sub-folder of masks is")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.is_judged and self.matching == "order":
            raise InputError("Ratings judge MUSE's matches. Use --protocol muse, or drop them.")

    @property
    def is_judged(self) -> bool:
        return self.ratings != UNGATED


DEFAULTS = ReferringOptions()
