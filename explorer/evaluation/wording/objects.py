"""The wording that instance masks and boxes share."""

from collections.abc import Iterator

from explorer.evaluation.wording.setting import Setting, empty_cases, labels

_LOCATED = {
    "box": "a box IoU {passing} {overlap:g}",
    "mask": "a mask IoU {passing} {overlap:g}",
    "boundary": "both a mask IoU and a Boundary IoU {passing} {overlap:g}",
    "ior": "an intersection over the true object's area {passing} {overlap:g}",
    "centre": "centres at most {distance:g} {unit} apart",
    "point-in-mask": "the predicted centre to lie on the true mask",
    "point-in-box": "the predicted centre to lie in the true box",
}
_ORDERS = {
    "overlap": "best-located pairs first",
    "greedy": "in order of falling score, each taking its best free object",
    "voc": "in order of falling score, each trying only its best object",
    "hungarian": "by an optimal assignment (most matches, then best total fit)",
}
_LADDERS = {"0.5-0.95": "0.50 to 0.95", "0.25-0.75": "0.25 to 0.75"}


def matching(setting: Setting, *, passing: str, unit: str = "pixels") -> Iterator[str]:
    options = setting.options
    needs = _LOCATED[options.localisation].format(
        passing=passing, overlap=options.overlap, distance=options.distance, unit=unit
    )
    has_own_overlaps = len(setting.reading("ap")) == len(setting.entries) and not options.by_position
    if has_own_overlaps:
        needs = needs.removesuffix(f"{options.overlap:g}") + "the threshold"
    yield (
        f"Predictions were matched one to one with true objects of their class, {_ORDERS[options.matching]}. A match "
        f"required {needs}; unmatched predictions, duplicates included, were false positives."
    )


def scoring(setting: Setting) -> Iterator[str]:
    options, noun = setting.options, setting.noun
    if own := setting.reading("beta"):
        yield f"{labels(own)} used β = {options.beta:g}."
    if own := setting.reading("ap"):
        form = "interpolated at 101 recalls" if options.ap == "101-point" else "interpolated at every recall"
        yield (
            f"{setting.subject(own)} computed per class from all {noun}s' detections ranked together, with precision "
            f"{form}, and then averaged over the classes that have true objects."
        )
    if setting.named("box_ap") and not options.by_position:
        if options.ap_over in _LADDERS:
            yield f"AP was averaged over thresholds of {_LADDERS[options.ap_over]}, in steps of 0.05."
        else:
            yield f"AP was taken at a threshold of {options.overlap:g}."
    if own := setting.named("box_ap25", "box_ap50", "box_ap75"):
        yield f"The number in {labels(own)} is the threshold in per cent."
    if setting.named("froc"):
        yield f"FROC is the mean recall at 1/8, 1/4, 1/2, 1, 2, 4 and 8 false positives per {noun}, all classes pooled."
    if counted := setting.where(lambda entry: not entry._weigh):
        if options.min_score is not None:
            yield f"{labels(counted)} took only predictions that scored at least {options.min_score:g}."
        how = {
            "pooled": f"per class from the objects of all {noun}s pooled, and then averaged over classes",
            "image": f"per {noun} and class, averaged over {noun}s for each class, and then averaged over classes",
            "group": f"per {noun} and class, averaged over each group's {noun}s, over classes, and over groups",
        }
        yield f"{setting.subject(counted)} computed {how[setting.protocol.average]}."
        yield from empty_cases(counted)
