"""How the boundaries of parcels are derived."""

from dataclasses import dataclass
from typing import Literal

from explorer._options import Number, option
from explorer.metrics.parcels.options import SceneOptions


@dataclass(frozen=True, kw_only=True)
class RidgeOptions(SceneOptions):
    width: int | Literal["given"] = option(
        3,
        Number(1, 5, True, ("given",)),
        "How many pixels of each parcel are its boundary; given if the GT already is a boundary mask",
        stated=True,
    )


DEFAULTS = RidgeOptions()
