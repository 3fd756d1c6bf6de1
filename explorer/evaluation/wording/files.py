"""What was done to the files before they were scored."""

from collections.abc import Iterator

from explorer.data.formats.volumes.extent import BOX_WIDENED, WIDENED
from explorer.data.masks import grids
from explorer.data.masks.class_axis import ARGMAX
from explorer.data.masks.label_text import label_text
from explorer.data.masks.labels import PALETTE_VOID
from explorer.data.masks.relabelling import PRESETS, VOID, Relabelling
from explorer.data.notes import CommonNotes, in_words
from explorer.evaluation.wording.setting import Setting
from explorer.protocols.families.label_tasks import CROPPED, MASK_CUT

_MOST_PAIRS = 8
_PRESETS = {
    "cityscapes": "mapped from Cityscapes' label ids to its 19 train ids, with all others ignored",
    "coco80": "mapped from the 80 contiguous class indices to COCO's category ids",
    "bgr": "read with red and blue swapped",
}
_DONE = {
    (ARGMAX,): "Files with a channel for each class were reduced to labels by the argmax over channels.",
    (grids.REORDERED,): "Predictions stored in another orientation were reoriented to the ground truth's.",
    (grids.PARTLY_ON_TRUTH, grids.BOX_PLACED): (
        "Cropped predictions were placed on the ground truth's grid by their headers, with background elsewhere."
    ),
    (
        grids.CUT_TO_TRUTH,
    ): "Predictions with a larger field of view were cropped to the ground truth's by their headers.",
    (WIDENED, BOX_WIDENED): (
        "Cropped ground truths were placed on the predictions' grid by their headers, with background elsewhere."
    ),
    (grids.BY_NAME,): "Predicted segments were matched with the ground truth's by name.",
    (CROPPED,): "Frames of 1080 × 1920 pixels were cropped to the endoscope's view of 1024 × 1280.",
    (CommonNotes.GREYS_CUT, CommonNotes.MUCH_GREY_CUT, MASK_CUT): (
        "Ground truths with grey values were binarised above 128 of 255."
    ),
    (PALETTE_VOID,): "Pixels with the void index 255 in the ground truth were ignored.",
    (CommonNotes.NODATA,): "Pixels marked as nodata in the ground truth were ignored.",
    (CommonNotes.NODATA_IS_EMPTY,): "Nodata in a prediction counted as not predicted.",
}


def reading_sentences(setting: Setting) -> Iterator[str]:
    protocol, reading = setting.protocol, setting.protocol.reading
    if reading.missing == "empty" and setting.perhaps(CommonNotes.ABSENT):
        yield "A missing prediction was scored as empty."
    if reading.missing == "skip":
        yield f"Any {setting.noun} for which a method had no prediction was left out for all methods."
    if reading.layer is not None:
        yield f"Of layered segmentations, layer {reading.layer} was scored."
    if reading.orientation == "ignore":
        yield "The pictures' orientation tags were ignored."
    if reading.headers == "ignore":
        yield "Files were compared array by array, without aligning them by their headers."
    if reading.class_axis in ("first", "last"):
        yield f"Arrays had their classes along the {reading.class_axis} axis."
    yield from (sentence for notes, sentence in _DONE.items() if setting.noted(*notes))
    for side, rule in (("Ground-truth", reading.relabel_gt), ("Predicted", reading.relabel_pred)):
        if rule:
            yield f"{side} labels were {_relabelled(rule)}."
    if reading.foreground:
        yield f"The ground truth's foreground was its {_values(reading.foreground)}."
    if reading.ignore:
        yield f"Pixels with the ground-truth {_values(reading.ignore)} were ignored."
    if reading.logits and not setting.noted(ARGMAX):
        yield "Predicted logits were passed through a sigmoid."
    if reading.scale is not None:
        yield f"Predicted values were divided by {reading.scale:g}."
    how = f"by {reading.interpolation.replace('nearest', 'nearest-neighbour')} interpolation"
    if reading.size:
        yield f"Ground truths were resized bilinearly to {reading.size} × {reading.size} pixels, and predictions {how}."
    elif reading.resize != "never" and "resize" in protocol._family.reads and setting.perhaps(CommonNotes.RESIZED):
        if "interpolation" not in protocol._family.reads:
            how = "by nearest-neighbour interpolation"
            if "scale" in protocol._family.reads and protocol.options.get("task") in (None, "auto", "binary"):
                how += ", or bilinearly if they were grey maps"
        yield f"Predictions of another size were resized to the ground truth's {how}."


def _values(values: tuple[int, ...]) -> str:
    return f"{'values' if len(values) > 1 else 'value'} {in_words(map(label_text, values))}"


def _relabelled(rule: Relabelling) -> str:
    if preset := next((name for name in _PRESETS if PRESETS[name] == rule), None):
        return _PRESETS[preset]
    if rule.shift:
        below = ", and any that fell below 0 became void" if rule.shift < 0 else ""
        return f"shifted by {rule.shift:+d}{below}"
    if len(rule.pairs) > _MOST_PAIRS:
        return "mapped by the table in the signature below"
    pairs = [(label_text(old), new) for old, new in rule.pairs]
    pairs += [] if rule.rest is None else [("all others", rule.rest)]
    return "mapped: " + in_words(f"{old} to {'void' if new == VOID else label_text(new)}" for old, new in pairs)
