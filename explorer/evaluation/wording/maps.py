"""The wording for grey maps and binary masks."""

import re
from collections.abc import Iterator
from dataclasses import replace

from explorer.data.notes import CommonNotes
from explorer.evaluation.results.averaging import is_pooled
from explorer.evaluation.wording.labels import HD95, SURFACES
from explorer.evaluation.wording.setting import Setting, empty_cases, in_pixels, labels, numbers
from explorer.metrics.maps.entries.shape import DISTANCES
from explorer.metrics.measure import Measure

_CUTS = {"adaptive": "twice the map's mean (at most 1)", "mean+sd": "the map's mean plus one standard deviation"}
_NO_OVERLAP = "scored 0 without a true positive"
_EMPTY = {
    "zero": f"{_NO_OVERLAP}, even if both masks were empty",
    "pranet": f"{_NO_OVERLAP}, even if both masks were empty",
    "one": f"{_NO_OVERLAP}, but 1 if both masks were empty",
    "skip": f"{_NO_OVERLAP}, but two empty masks were left out",
    "salmetric": f"{_NO_OVERLAP}, but an empty prediction's precision and an empty ground truth's recall were 1",
    "kvasir": f"{_NO_OVERLAP}, except that precision and F2 were 1 where their denominator was 0",
    "anet": f"{_NO_OVERLAP}; an empty ground truth inverted both masks, and an empty prediction was then filled",
}
_OF_MEANS = ("max_f_of_means", "f_of_means")


def preparation(setting: Setting) -> Iterator[str]:
    if setting.protocol.stretch:
        yield "Each predicted map was min-max normalised to [0, 1], unless it was constant."
    else:
        yield "Predicted maps were taken as values in [0, 1], without normalisation."


def scoring(setting: Setting) -> Iterator[str]:
    yield from _thresholds(setting)
    yield from _parameters(setting)
    yield from _averaging(setting)
    yield from _empty_cases(setting)


def _thresholds(setting: Setting) -> Iterator[str]:
    options = setting.options
    passes = "at or above" if options.compare == ">=" else "above"
    cuts = {
        f"each of {options.thresholds:,} evenly spaced thresholds from 0 to 1": setting.reading("thresholds"),
        _CUTS["adaptive"]: setting.where(lambda entry: entry.builtin and entry.name.startswith("adaptive_")),
    }
    fixed = _CUTS.get(options.threshold) or f"{options.threshold:g}"
    cuts[fixed] = cuts.get(fixed, []) + setting.reading("threshold")
    if used := [f"{cut} for {labels(entries)}" for cut, entries in cuts.items() if entries]:
        yield f"Pixels counted as foreground {passes} the threshold, which was {'; and '.join(used)}."


def _parameters(setting: Setting) -> Iterator[str]:
    options = setting.options

    def declaring(option: str) -> list[Measure]:
        """Unlike `reading`, not those that merely share a sweep with such a measure."""
        return setting.where(lambda entry: option in entry._reads)

    if setting.named("s_measure"):
        blocks = "area" if options.weighting == "area" else "share of the foreground"
        rounded = ", with the centroid rounded half to even" if options.rounding == "half-even" else ""
        weights = f"α = {options.alpha:g} and λ = {options.lam:g}"
        yield f"The S-measure used {weights}, and weighted its blocks by {blocks}{rounded}."
    if own := setting.where(lambda entry: entry in declaring("beta_squared") or re.search("(^|_)si_f$", entry.name)):
        weighted = ", and Weighted F β² = 1" if setting.named("weighted_f") else ""
        yield f"{labels(own)} used β² = {options.beta_squared:g}{weighted}."
    if own := declaring("denominator"):
        yield f"{labels(own)} divided the sum over n pixels by {options.denominator.replace('-', ' − ')}."
    if setting.named("f2") and options.f2 == "released":
        yield "F2 used β = 1, as Kvasir-SEG's code does."
    if setting.named("pixel_ap"):
        yield f"Pixel AP was {'interpolated at 11 recalls' if options.ap == '11-point' else 'not interpolated'}."
    unit = "mm" if options.spacing else "pixels"
    if setting.named(*DISTANCES, "nsd"):
        spacing = f", with a pixel spacing of {numbers(options.spacing)} mm" if options.spacing else ""
        yield f"Distances were measured in {unit}{spacing}, between {in_pixels(SURFACES['voxel'])}."
    if setting.named("hd95"):
        yield f"HD95 is {HD95['directed-max']}."
    if setting.named("nsd"):
        yield f"NSD used a tolerance of {options.tolerance:g} {unit}."


def _averaging(setting: Setting) -> Iterator[str]:
    protocol = setting.protocol
    if pooled := setting.where(lambda entry: is_pooled(entry, protocol)):
        yield f"{setting.subject(pooled)} computed once, from the pixels of all images pooled."
    each = [entry for entry in setting.entries if entry not in pooled]
    of_means = [entry for entry in each if entry.name in _OF_MEANS and protocol.average != "score"]
    if own := [entry for entry in each if entry not in of_means]:
        yield f"{setting.subject(own)} computed per image and {setting.over_images}."
    if of_means:
        yield f"{setting.subject(of_means)} computed from precision and recall that were first {setting.over_images}."
    if means := setting.where(lambda entry: entry.builtin and entry.name.startswith("mean_")):
        yield f"{labels(means)} took the mean over the thresholds."
    if best := [entry for entry in each if entry.builtin and entry.name.startswith(("max_", "min_"))]:
        if protocol.average == "score":
            yield f"{labels(best)} took each image's own best threshold."
        else:
            yield f"{labels(best)} took the best threshold of the averaged curve, one for the whole data set."


def _empty_cases(setting: Setting) -> Iterator[str]:
    rule = setting.options.empty
    ratios = setting.where(lambda entry: entry.builtin and entry.empty_case.startswith("0 when TP = 0"))
    if ratios:
        yield f"{labels(ratios)} {_EMPTY[rule]}."
    if rule == "pranet" and setting.where(lambda entry: entry.builtin and entry.name.endswith("specificity")):
        yield "Specificity too scored 0 without a true positive."
    has_empty_truth = setting.perhaps(CommonNotes.EMPTY_TRUTH)
    others = setting.where(lambda entry: entry not in ratios and (has_empty_truth or "GT" not in entry.empty_case))
    yield from empty_cases([_under(rule, entry) for entry in others])


def _under(rule: str, entry: Measure) -> Measure:
    """With what the rule makes of two empty masks in place of a reference to it."""
    both = {"one": "count as a perfect match", "skip": "are left out"}.get(rule, "count as a miss")
    return replace(entry, empty_case=re.sub(r"follow the empty-case rule[^.]*", both, entry.empty_case))
