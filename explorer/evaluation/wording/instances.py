"""The wording for instance masks."""

from collections.abc import Iterator

from explorer.data.notes import in_words
from explorer.evaluation.wording import objects
from explorer.evaluation.wording.labels import HD95, SURFACES, unit_phrase
from explorer.evaluation.wording.setting import Setting, labels


def preparation(setting: Setting) -> Iterator[str]:
    options = setting.options
    if options.segments == "json":
        yield "Each segment's class, and which were crowds, came from COCO's panoptic annotations."
    elif options.divisor:
        yield f"Each id was one instance, and encoded class × {options.divisor} + instance."
    elif options.objects == "components":
        yield "Each connected component (diagonal neighbours included) was one instance, all of one class."
    else:
        yield "Each non-zero id was one instance, all of one class."
    unit = {"mm": "mm", "voxel": "pixels", "auto": "mm (pixels without a spacing)"}[options.unit]
    yield from objects.matching(setting, passing="above", unit=unit)
    if options.crowd:
        yield f"Ground-truth ids {in_words(options.crowd)} were crowds."
    if options.crowd or options.segments == "json" or setting.protocol.reading.ignore:
        yield "Crowds were never missed, and predictions mostly on crowds or ignored pixels were not false positives."


def scoring(setting: Setting) -> Iterator[str]:
    options = setting.options
    if own := setting.where(lambda entry: entry._evidence.key.startswith("matched:")):
        yield f"{labels(own)} took the mean over matched instances only."
    if setting.named("hd95", "masd", "nsd"):
        yield setting.in_its_elements(f"Distances were measured {unit_phrase(setting)}, between {SURFACES['voxel']}.")
    if setting.named("hd95"):
        yield f"HD95 is {HD95['directed-max']}."
    if setting.named("nsd"):
        unit = setting.in_its_elements("voxels" if options.unit == "voxel" else "mm")
        yield f"NSD used a tolerance of {options.tolerance:g} {unit}."
    if setting.named("boundary_iou") or options.localisation == "boundary":
        yield f"Boundary IoU used a band of {f'{options.band} pixels' if options.band else '2% of the image diagonal'}."
    yield from objects.scoring(setting)
