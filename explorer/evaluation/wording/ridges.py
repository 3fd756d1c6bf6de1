"""The wording for edge maps of parcels."""

from collections.abc import Iterator

from explorer.data.notes import plural
from explorer.evaluation.wording.edges import pooling
from explorer.evaluation.wording.parcels import scenes
from explorer.evaluation.wording.setting import Setting


def preparation(setting: Setting) -> Iterator[str]:
    width = setting.options.width
    yield from scenes(setting)
    if width == "given":
        yield "The ground truth was a boundary mask."
    else:
        yield (
            f"The true boundary was the outermost {plural(width, 'pixel')} of each parcel, by erosion with a 3 × 3 "
            "cross; the image's border made none."
        )
    yield (
        "Each map was binarised at or above the thresholds 0, 0.01, …, 0.99, and compared with that boundary "
        "pixel for pixel, without thinning or tolerance."
    )


def scoring(setting: Setting) -> Iterator[str]:
    yield pooling(setting)
    if setting.named("ods"):
        yield "ODS is the best F1 on that curve."
    if setting.named("ois"):
        yield "OIS is the mean over tiles of each tile's best F1, which is 0 without a true boundary."
    if setting.named("edge_ap"):
        yield "Edge AP sums each gain in recall times the precision that reached it."
