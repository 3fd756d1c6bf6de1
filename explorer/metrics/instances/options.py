"""How instance masks are read, matched and counted."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from explorer._options import Choice, Kind, Number, Numbers, option
from explorer.errors import InputError
from explorer.metrics.core.assignment import Matching
from explorer.metrics.core.overlaps import ObjectRule
from explorer.metrics.instances.panoptic import Localisation
from explorer.metrics.objects.options import LOCALISATION, MATCHING, OVERLAP, ObjectOptions, by_overlap


class _ScoreSource(Kind):
    """A table's name, or one image's scores by id, which are kept as sorted pairs."""

    @property
    def advice(self) -> str:
        return "Use a table's file name, or a mapping from instance id to score."

    def read(self, value: Any) -> Any:
        if isinstance(value, Mapping | tuple):
            return tuple(sorted((int(key), Number(-1e9).read(score)) for key, score in dict(value).items()))
        return super().read(str(value) if hasattr(value, "__fspath__") else value)

    def write(self, value: Any) -> str:
        return value if isinstance(value, str) else "given"


@dataclass(frozen=True, kw_only=True)
class InstanceOptions(ObjectOptions):
    matching: Matching = option("overlap", Choice(*get_args(Matching)), MATCHING, stated=True)
    localisation: Localisation = option("mask", Choice(*get_args(Localisation)), LOCALISATION, stated=True)
    overlap: float = option(0.5, Number(0, 1), OVERLAP, stated=by_overlap)
    tolerance: float = option(1.0, Number(), "NSD's tolerance, in the unit of distances", stated=True)
    band: int | None = option(
        None, Number(1, 1e6, True, ("none",)), "Boundary IoU's band in pixels; by default 2% of the diagonal"
    )
    unit: str = option("auto", Choice("auto", "mm", "voxel"), "Of distances; auto is mm if the GT has a spacing")
    objects: ObjectRule = option("ids", Choice("ids", "components"), "One instance for each id, or each component")
    divisor: int | None = option(
        None, Number(2, 2**53, True, ("none",)), "For several classes: an id is class × divisor + instance"
    )
    crowd: tuple[int, ...] = option(
        (), Numbers(Number(1, 2**53, True)), "GT ids that are crowds: never missed, and no prediction on one is false"
    )
    segments: str = option(
        "auto", Choice("auto", "json", "ignore"), "Whether COCO's panoptic JSON gives the classes; auto if there is one"
    )
    scores: Any = option("scores.csv", _ScoreSource(), "The table of image, id and score in each method's folder")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("divisor", "crowd"):
            if getattr(self, name) and self.objects == "components":
                raise InputError(f"{name} goes by ids, and objects=components discards them. Drop one.")
        if self.segments == "json" and (self.divisor or self.objects == "components"):
            raise InputError("segments=json gives each id its class, so divisor and objects do not apply. Drop one.")


DEFAULTS = InstanceOptions()
