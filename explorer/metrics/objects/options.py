"""How objects are matched and counted: the options of instance masks and of boxes."""

from dataclasses import dataclass
from typing import Any, get_args

from explorer._options import Choice, Number, Options, option
from explorer.metrics.boxes.matching import KVASIR_THRESHOLDS, Interpolation
from explorer.metrics.instances.panoptic import BY_POSITION
from explorer.metrics.objects.coco import COCO_THRESHOLDS

_LADDERS = {"0.5-0.95": COCO_THRESHOLDS, "0.25-0.75": KVASIR_THRESHOLDS}
NAMED_OVERLAPS = {"box_ap25": 0.25, "box_ap50": 0.5, "box_ap75": 0.75}
MATCHING, LOCALISATION = "How competing pairs are settled", "What makes a prediction a hit"
OVERLAP = "The overlap that a match needs"


def by_overlap(options: "ObjectOptions", _: object) -> bool:
    return not options.by_position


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
    beta: float = option(
        1.0, Number(1e-3, 1e3), "How many times more a miss matters than a false alarm, in Fβ", stated=True
    )
    ap_over: str = option(
        "overlap",
        Choice("overlap", *_LADDERS),
        "The overlaps that AP is averaged over",
        stated=lambda options, read: "ap_over" in read and not options.by_position,
    )
    ap: Interpolation = option(
        "all-point", Choice(*get_args(Interpolation)), "How AP integrates precision", stated=True
    )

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
