"""The wording for label maps and volumes."""

from collections.abc import Iterator

from explorer.data.masks.class_lists import region_text
from explorer.data.masks.label_text import label_text
from explorer.data.masks.relabelling import VOID
from explorer.data.notes import in_words
from explorer.evaluation.results.averaging import is_pooled
from explorer.evaluation.wording.setting import Entries, Setting, empty_cases, labels, numbers
from explorer.metrics.labels.steps import DISTANCES

_MOST_LISTED = 8
_TASKS = {
    "binary": "The task was binary, and grey predictions were thresholded at 0.5.",
    "parts": "Stored values were divided by 85 to give the instrument parts.",
    "instruments": "Stored values were divided by 32 to give the instrument types.",
}
SURFACES = {
    "voxel": "the centres of boundary voxels (those with a face neighbour outside the mask)",
    "element": "surface elements, weighted by their area",
}
HD95 = {
    "directed-max": "the larger of the two directed 95th percentiles",
    "pooled": "the 95th percentile of both directions' distances pooled",
    "area-weighted": "the larger of the two directed, area-weighted 95th percentiles",
}
_OF_THE_MATRIX = ("accuracy", "ber", "kappa", "mcc")
_SPREADS = ("dice_sd", "iou_sd")
_OWN_EMPTY_CASE = ("recall", "macc", "specificity", "volume_error", "betti_error")


def preparation(setting: Setting) -> Iterator[str]:
    options = setting.options
    if options.task in _TASKS:
        yield _TASKS[options.task]
    if options.class_files:
        yield "Where each class had a mask file of its own, a pixel counted for every class whose mask held it."
    if options.by_name:
        yield "Polygons were assigned to the classes by name."
    classes = setting.classes or {
        text: options.classes.name_of(text) for text in map(region_text, options.classes.regions)
    }
    names = [_class(label, name) for label, name in classes.items() if label != str(VOID)]
    background = f"label 0 {'counted as a class' if options.background else '(background) was not scored'}"
    if not names:
        yield f"Every label found was a class; {background}."
    elif len(names) > _MOST_LISTED:
        yield f"We scored {len(names)} classes; {background}."
    else:
        yield f"The {'classes were' if len(names) > 1 else 'class was'} {in_words(names)}; {background}."


def _class(label: str, name: str) -> str:
    parts = [label_text(int(part)) for part in label.split("+")]
    stored = f"{'labels' if len(parts) > 1 else 'label'} {'+'.join(parts)}"
    return stored if name == "+".join(parts) else f"{name} ({stored})"


def scoring(setting: Setting) -> Iterator[str]:
    if setting.reading("beta"):
        yield f"Fβ used β = {setting.options.beta:g}."
    yield from map(setting.in_its_elements, _distances(setting))
    yield from _averaging(setting)
    ruled = setting.where(lambda entry: entry.name not in (*_OF_THE_MATRIX, *_SPREADS, *_OWN_EMPTY_CASE))
    yield from _empty_rule(setting, [entry for entry in ruled if entry.builtin])
    yield from empty_cases(setting.named(*_OWN_EMPTY_CASE))


def unit_phrase(setting: Setting) -> str:
    unit, spacing = setting.options.unit, setting.protocol.reading.spacing
    if unit == "voxel":
        return "in voxels"
    if spacing:
        return f"in mm, with a voxel spacing of {numbers(spacing)} mm set for all files"
    return "in mm, with each ground truth's own voxel spacing" + (" (in voxels without one)" if unit == "auto" else "")


def _distances(setting: Setting) -> Iterator[str]:
    options = setting.options
    if not setting.named(*DISTANCES, "nsd"):
        return
    of_hd95 = "element" if options.hd95 == "area-weighted" else "voxel"
    surface = options.surface if setting.reading("surface") else of_hd95
    yield f"Distances were measured {unit_phrase(setting)}, between {SURFACES[surface]}."
    if setting.named("hd95"):
        yield f"HD95 is {HD95[options.hd95]}{'' if surface == of_hd95 else f', between {SURFACES[of_hd95]}'}."
    if setting.named("nsd"):
        unit = "voxels" if options.unit == "voxel" else "mm"
        if len(options.tolerance) > 1:
            yield f"NSD used tolerances of {numbers(options.tolerance, ', ')} {unit} for the classes in turn."
        else:
            yield f"NSD used a tolerance of {options.tolerance[0]:g} {unit}."


def _averaging(setting: Setting) -> Iterator[str]:
    protocol, noun = setting.protocol, setting.noun
    by_class = setting.where(lambda entry: entry.name not in (*_OF_THE_MATRIX, *_SPREADS))
    counts = (
        "volumes in mm³" if setting.options.weight == "volume" else "voxel counts" if noun == "case" else "pixel counts"
    )
    if pooled := [entry for entry in by_class if is_pooled(entry, protocol)]:
        yield (
            f"{setting.subject(pooled)} computed per class from {counts} summed over all {noun}s, and then averaged "
            "over classes."
        )
    if each := [entry for entry in by_class if entry not in pooled]:
        if setting.options.first == "classes":
            order = f"averaged over the classes of each {noun}, and then {setting.over_images}"
        elif protocol.average == "group":
            order = f"averaged over each group's {noun}s for each class, then over classes, and then over groups"
        else:
            order = f"averaged over {noun}s for each class, and then averaged over classes"
        yield f"{setting.subject(each)} computed per {noun} and class, {order}."
    if whole := setting.named(*_OF_THE_MATRIX):
        source = f"each {noun}'s confusion matrix, background included, and {setting.over_images}"
        if protocol.average == "pooled":
            source = f"one confusion matrix of {counts} over all {noun}s, background included"
        yield f"{setting.subject(whole)} computed from {source}."
    if spreads := setting.named(*_SPREADS):
        yield f"{setting.subject(spreads)} taken over the {noun}s' class means, dividing by n."


def _empty_rule(setting: Setting, entries: Entries) -> Iterator[str]:
    if not entries:
        return
    rule, noun = setting.options.empty, setting.noun
    distances = [entry for entry in entries if entry.name in DISTANCES]
    shares = [entry for entry in entries if entry not in distances]

    def scored(share: int, distance: str) -> str:
        values = ((share, shares), (distance, distances))
        return "scored " + ", and ".join(f"{value} on {labels(own)}" for value, own in values if own)

    worst = scored(0, "the length of the image diagonal")
    where = "the data set" if all(is_pooled(entry, setting.protocol) for entry in entries) else f"each {noun}"
    if rule == "transunet":
        yield (
            f"In {where}, a class absent from the prediction {scored(0, '0')}; one present only in the prediction "
            f"{scored(1, '0')}."
        )
    elif rule == "surgical":
        yield f"In {where}, a class absent from the ground truth was left out; one that was missed {worst}."
        if shares:
            yield "An empty ground truth scored 1 if nothing was predicted, and otherwise 0."
    else:
        neither = {"skip": "was left out", "one": scored(1, "0"), "zero": "scored the same"}[rule]
        yield (
            f"In {where}, a class present in only one of prediction and ground truth {worst}; one absent from both "
            f"{neither}."
        )
