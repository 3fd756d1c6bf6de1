"""How detections are matched and counted."""

from dataclasses import dataclass
from typing import get_args

from explorer._options import Choice, Number, option
from explorer.errors import InputError
from explorer.metrics.instances.panoptic import BY_POSITION
from explorer.metrics.objects.coco import Size
from explorer.metrics.objects.options import LOCALISATION, MATCHING, OVERLAP, ObjectOptions, by_overlap


@dataclass(frozen=True, kw_only=True)
class BoxOptions(ObjectOptions):
    matching: str = option("greedy", Choice("greedy", "voc", "overlap", "hungarian"), MATCHING, stated=True)
    localisation: str = option("box", Choice("box", "mask", "ior", *BY_POSITION), LOCALISATION, stated=True)
    overlap: float = option(0.5, Number(1e-6, 1), OVERLAP, stated=by_overlap)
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


DEFAULTS = BoxOptions()
