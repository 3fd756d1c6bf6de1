"""The wording for detections."""

from collections.abc import Iterator

from explorer.evaluation.wording.objects import matching, scoring
from explorer.evaluation.wording.setting import Setting
from explorer.metrics.boxes.options import DEFAULTS

__all__ = ["preparation", "scoring"]


def preparation(setting: Setting) -> Iterator[str]:
    options = setting.options
    if options.threshold != DEFAULTS.threshold:
        yield f"Predicted maps were thresholded above {options.threshold:g} to find their boxes."
    if options.corners == "inclusive":
        yield "Both corners of a box counted as pixels inside it."
    if options.classes == "ignore":
        yield "All objects were treated as one class."
    if options.max_detections:
        yield f"At most {options.max_detections:,} detections per image and class were kept, by score."
    if options.area != "all":
        yield f"Only objects in COCO's {options.area} size range counted."
    yield from matching(setting, passing="of at least")
    if options.by_pycocotools:
        yield "As in COCO, crowd regions were never missed, and detections on them were ignored."
