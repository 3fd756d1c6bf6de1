"""The paragraph for a paper's methods section."""

import re
from collections import defaultdict

from explorer._version import __version__
from explorer.evaluation.results.intervals import RESAMPLES
from explorer.metrics.catalogue import get_measure
from explorer.protocols.protocol import Protocol

_TASKS = {
    "classification": "image-level classification",
    "semantic": "semantic segmentation",
    "instances": "instance segmentation",
    "detection": "object detection",
}
_LOCATED = {
    "box": "a box IoU of {overlap:g}",
    "mask": "a mask IoU above {overlap:g}",
    "boundary": "both mask IoU and Boundary IoU above {overlap:g}",
    "ior": "an intersection over reference above {overlap:g}",
    "centre": "centres at most {distance:g} pixels apart",
    "point-in-box": "the predicted centre inside the true box",
}
_PARAMETERS = {
    "beta": "β = {}",
    "costs": "costs of {}",
    "specificity": "a target specificity of {}",
    "bins": "{} equal calibration bins",
    "bandwidth": "a kernel bandwidth of {}",
    "ap": "{} interpolation for AP",
    "surface": "{} surfaces",
    "hd95": "the {} form of HD95",
    "thresholds": "{} thresholds",
}
_AVERAGED = {
    "image": "Scores were computed for each image and then averaged",
    "group": "Scores were computed for each image, and averaged within and then over groups",
    "pooled": "Counts were pooled over all images",
}


def methods_text(protocol: Protocol, category: str, *, grouped: bool) -> str:
    entries = [get_measure(name, protocol.family) for name in protocol.measures]  # Labels without their parameters.
    by_source, by_empty_case = defaultdict(list), defaultdict(list)
    for entry in entries:
        by_source["" if "2206.01653" in entry.source else entry.source].append(entry.label)
        by_empty_case[re.sub(r", unless the empty[^.]*", "", entry.empty_case)].append(entry.label)
    cited = [f"{_joined(labels)} ({source})" if source else _joined(labels) for source, labels in by_source.items()]
    form = "percentile" if all(entry._weigh for entry in protocol._entries()) else "studentised"
    sentences = [
        f"We treated the task as {_TASKS[category]}, and chose measures following Metrics Reloaded "
        "(Maier-Hein et al., Nature Methods 2024, arXiv 2206.01653)."
        if category in _TASKS
        else "We scored each map, stretched from its minimum to its maximum, with the usual saliency measures.",
        f"We report {'; '.join(cited)}.",
        *_parameters(protocol),
        *_matching(protocol),
        *(
            f"Empty cases for {_joined(labels)}: {rule[0].lower()}{rule[1:]}"
            for rule, labels in by_empty_case.items()
            if rule != "Always defined."
        ),
        ("Scores were computed over all images" if category == "classification" else _AVERAGED[protocol.average])
        + f", with 95% {form} intervals from {RESAMPLES:,} bootstrap draws of the "
        + ("groups." if grouped else "images."),
        f"We used Segmentation Explorer {__version__} with the protocol {protocol.signature}.",
    ]
    return " ".join(sentences)


def _matching(protocol: Protocol) -> list[str]:
    options = protocol.options
    if "matching" not in options:
        return []
    order = "in order of score" if options["matching"] == "greedy" else "best-located first"
    sentences = [
        f"Predictions were matched to objects one to one, {order}, requiring "
        f"{_LOCATED[options['localisation']].format(**options)}; duplicates counted as false positives."
    ]
    if options["min_score"] is not None:
        sentences.append(f"Counting measures took predictions that scored at least {options['min_score']:g}.")
    return sentences


def _parameters(protocol: Protocol) -> list[str]:
    options, stated = protocol.options, protocol._stated()
    written = {spec.name: spec.kind.write(options[spec.name]) for spec in protocol._specs()}
    parts = [words.format(written[name]) for name, words in _PARAMETERS.items() if name in stated]
    if "tolerance" in stated:
        unit = {"mm": "mm", "voxel": "pixels", "auto": "mm (pixels where the files give no spacing)"}[options["unit"]]
        parts.insert(0, f"a tolerance of {written['tolerance']} {unit}")
    if "positive" in options:
        if options["threshold"] is not None:
            parts.append(f"a risk threshold of {written['threshold']}")
        if options["positive"]:
            parts.append(f"{options['positive']} as the positive class")
    sentences = [f"They were computed with {_joined(parts)}."] if parts else []
    return [*sentences, "Grey predictions were cut at 0.5."] if options.get("task") == "binary" else sentences


def _joined(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
