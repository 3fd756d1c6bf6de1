"""The wording for parcels."""

from collections.abc import Iterator

from explorer.data.notes import CommonNotes
from explorer.evaluation.wording.setting import Setting, labels
from explorer.metrics.parcels.entries import PIXELS

_PARCELS = {
    "components": "a connected component",
    "ids": "the pixels of one value",
    "auto": "a connected component or, in a file with several values, the pixels of one value",
}


def scenes(setting: Setting) -> Iterator[str]:
    side = setting.options.tile
    tiles = "Each image was one tile" if side == "whole" else f"Images were cut into tiles of {side} × {side} pixels"
    yield f"{tiles}, and a parcel was {_PARCELS[setting.options.objects]}."


def preparation(setting: Setting) -> Iterator[str]:
    if setting.perhaps(CommonNotes.PARCEL_PROBABILITIES):
        yield f"Probability maps were binarised at or above {setting.options.threshold:g}."
    yield from scenes(setting)


def scoring(setting: Setting) -> Iterator[str]:
    options, is_pooled = setting.options, setting.protocol.average == "pooled"
    is_safe, tiles = options.form == "safe", "all tiles" if is_pooled else "an image's tiles"
    if own := setting.where(lambda entry: entry._evidence.key == PIXELS.key):
        undefined = "was left out" if is_safe else "counted as 0"
        yield f"{setting.subject(own)} computed from pixel counts summed over {tiles}; a ratio of 0/0 {undefined}."
    if own := setting.named("ods", "ois"):
        yield (
            f"{labels(own)} used the F1 of the parcels' inner boundaries at tolerances of 1 to 5 pixels, averaged over "
            f"{tiles}; a tile with a boundary in neither mask scored {int(is_safe)}."
        )
    if setting.named("ods"):
        yield (
            "ODS took the best tolerance." if is_safe else "ODS took the mean over tolerances, as GTPBD's script does."
        )
    if setting.named("ois"):
        yield "OIS took each tile's best tolerance."
    if own := setting.named("goc", "guc", "gtc"):
        yield (
            f"For {labels(own)}, each predicted parcel was paired with the true parcel that it overlapped most; errors "
            f"were weighted by predicted area within a tile, and averaged over {tiles}. A tile with parcels and no "
            f"prediction scored {'1' if is_safe else '0, as in the released script'}."
        )
    if setting.named("gtc"):
        yield f"GTC combined the two errors by their {'root mean square' if options.total == 'rms' else 'sum'}."
    if setting.named("missed_share"):
        yield f"A true parcel was missed if no prediction touched it, counted over {tiles}."
    if not is_pooled:
        yield f"Scores were then {setting.over_images}."
