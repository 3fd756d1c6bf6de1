"""How a scene is cut into tiles and parcels, and which form of the measures is taken."""

from dataclasses import dataclass
from typing import Literal

from explorer._options import Choice, Number, Options, option
from explorer.metrics.core.overlaps import ObjectRule
from explorer.metrics.parcels.objects import Form, Total


@dataclass(frozen=True, kw_only=True)
class SceneOptions(Options):
    tile: int | Literal["whole"] = option(
        "whole",
        Number(8, whole=True, words=("whole",)),
        "Score each scene whole, or in tiles of this side",
        stated=True,
    )
    objects: ObjectRule = option(
        "auto",
        Choice("auto", "components", "ids"),
        "A parcel is a connected component, or one value; auto takes ids from a file that has several",
        stated=True,
    )


@dataclass(frozen=True, kw_only=True)
class ParcelOptions(SceneOptions):
    form: Form = option(
        "safe", Choice("safe", "released"), "Follow GTPBD's released script, or avoid its traps", stated=True
    )
    total: Total = option("rms", Choice("rms", "sum"), "GTC as the script's root mean square, or as GOC + GUC")
    threshold: float = option(0.5, Number(0, 1), "Where a predicted probability map is cut into a mask")


DEFAULTS = ParcelOptions()
