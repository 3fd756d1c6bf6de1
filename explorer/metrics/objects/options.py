"""How objects are matched and counted: the options of instance masks and of boxes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from explorer._options import Choice, Kind, Number, Numbers, Options, option
from explorer.errors import InputError
from explorer.metrics.boxes.matching import KVASIR_THRESHOLDS, Interpolation
from explorer.metrics.core.assignment import Matching
from explorer.metrics.core.overlaps import ObjectRule
from explorer.metrics.instances.panoptic import BY_POSITION, Localisation
from explorer.metrics.objects.coco import COCO_THRESHOLDS, Size

_LADDERS = {"0.5-0.95": COCO_THRESHOLDS, "0.25-0.75": KVASIR_THRESHOLDS}
NAMED_OVERLAPS = {"box_ap25": 0.25, "box_ap50": 0.5, "box_ap75": 0.75}
_MATCHING, _LOCALISATION = "How competing pairs are settled", "What makes a prediction a hit"
_OVERLAP = "The overlap that a match needs"


@dataclass(frozen=True, kw_only=True)
class ObjectOptions(Options):
    """What both families have. Each declares the first three again, with its own choices."""

    matching: Any = None
    localisation: Any = None
    overlap: float = 0.5
    distance: float | None = option(None, Number(words=("none",)), "How far apart centres may be, under centre")
    min_score: float | None = option(
        None, Number(-1e9, words=("none",)), "Counting measures leave out predictions that score less"
    )
    beta: float = option(1.0, Number(1e-3, 1e3), "How many times more a miss matters than a false alarm, in Fβ")
    ap_over: str = option("overlap", Choice("overlap", *_LADDERS), "The overlaps that AP is averaged over")
    ap: Interpolation = option("all-point", Choice(*get_args(Interpolation)), "How AP integrates precision")

    @property
    def by_position(self) -> bool:
        return self.localisation in BY_POSITION

    @property
    def ladder(self) -> tuple[float, ...]:
        return (self.overlap,) if self.by_position else _LADDERS.get(self.ap_over, (self.overlap,))

    @property
    def levels(self) -> tuple[float, ...]:
        """Every overlap at which ranked detections are matched. A match by position has one, in name only."""
        return tuple(sorted({self.overlap, *self.ladder, *(() if self.by_position else NAMED_OVERLAPS.values())}))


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
    matching: Matching = option("overlap", Choice(*get_args(Matching)), _MATCHING, stated=True)
    localisation: Localisation = option("mask", Choice(*get_args(Localisation)), _LOCALISATION, stated=True)
    overlap: float = option(0.5, Number(0, 1), _OVERLAP)
    tolerance: float = option(1.0, Number(), "NSD's tolerance, in the unit of distances")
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
    scores: Any = option("scores.csv", _ScoreSource(), "The table of image, id and score in each method's folder")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("divisor", "crowd"):
            if getattr(self, name) and self.objects == "components":
                raise InputError(f"{name} goes by ids, and objects=components discards them. Drop one.")


@dataclass(frozen=True, kw_only=True)
class BoxOptions(ObjectOptions):
    matching: str = option("greedy", Choice("greedy", "voc", "overlap", "hungarian"), _MATCHING, stated=True)
    localisation: str = option("box", Choice("box", "mask", "ior", *BY_POSITION), _LOCALISATION, stated=True)
    overlap: float = option(0.5, Number(1e-6, 1), _OVERLAP)
    max_detections: int | None = option(
        None, Number(1, 1e9, True, ("none",)), "How many detections of a class an image may have"
    )
    area: Size = option("all", Choice(*get_args(Size)), "Count only objects of one of COCO's size ranges")
    corners: str = option(
        "exclusive", Choice("exclusive", "inclusive"), "Whether x2 and y2 are the last pixel inside", stated=True
    )
    classes: str = option("match", Choice("match", "ignore"), "Whether a detection must have the right class")
    threshold: float = option(0.5, Number(0, 1), "A predicted map is cut above this to find its boxes", key="cut")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.area != "all" and not self.by_pycocotools:
            raise InputError("area is COCO's rule. Use it with matching=greedy and localisation=box or mask.")

    @property
    def by_pycocotools(self) -> bool:
        return self.matching == "greedy" and self.localisation in ("box", "mask")

    @property
    def needs_outlines(self) -> bool:
        return self.localisation in ("mask", "point-in-mask")
