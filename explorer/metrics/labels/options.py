"""The conventions of the measures on label maps and volumes."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Literal, get_args

from explorer._options import FLAG, Choice, Number, Numbers, Options, option
from explorer.metrics.labels.surface.distances import Hd95Convention, Surface


def _has_lengths(options: "LabelConventions", read: Set[str]) -> bool:
    return options.weight == "volume" or "hd95" in read or "surface" in read


@dataclass(frozen=True, kw_only=True)
class LabelConventions(Options):
    """The `empty` rules. Under all but the last two, a missed or invented class scores 0 and the diagonal.

    - "skip": a class that is empty on both sides is undefined. "one": it is perfect. "zero": it is a miss.
    - "transunet": an invented class scores Dice 1, an empty prediction Dice 0, and both a distance of 0.
    - "surgical": only the GT's classes count, and an empty GT scores 1 if nothing is predicted, else 0.
    """

    background: bool = option(False, FLAG, "Whether label 0 is a class", stated=True)
    empty: str = option(
        "skip", Choice("skip", "one", "zero", "transunet", "surgical"), "What an absent class scores", stated=True
    )
    first: Literal["images", "classes"] = option("images", Choice("images", "classes"), "What is averaged first")
    weight: Literal["voxel", "volume"] = option("voxel", Choice("voxel", "volume"), "Pool voxels, or their mm³")
    beta: float = option(1.0, Number(1e-3, 1e3), "β of f_beta; above 1 it favours recall", stated=True)
    hd95: Hd95Convention = option(
        "directed-max", Choice(*get_args(Hd95Convention)), "Which library's HD95", stated=True
    )
    surface: Surface = option(
        "voxel", Choice(*get_args(Surface)), "Count surface voxels, or weigh elements by area", stated=True
    )
    tolerance: tuple[float, ...] = option((2.0,), Numbers(), "NSD's tolerance: one, or one for each class", stated=True)
    unit: Literal["auto", "mm", "voxel"] = option(
        "auto",
        Choice("auto", "mm", "voxel"),
        "Of distances; auto is mm where the GT has a spacing",
        stated=_has_lengths,
    )

    def tolerance_of(self, position: int) -> float:
        return self.tolerance[position % len(self.tolerance)]


DEFAULTS = LabelConventions()
