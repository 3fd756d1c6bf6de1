"""The paragraph's parts in their order: data, preparation, measures, averaging, statistics and software."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module

from explorer._version import __version__
from explorer.data.datasets.dataset import Dataset
from explorer.data.notes import in_words, plural
from explorer.evaluation.results.intervals import FEWEST_FOR_INTERVAL, RESAMPLES
from explorer.evaluation.results.repeats import look_repeated, methods_of
from explorer.evaluation.results.run import Run
from explorer.evaluation.results.statistics import FEWEST_FOR_VERDICT
from explorer.evaluation.wording.files import reading_sentences
from explorer.evaluation.wording.setting import Setting, holds_pictures, labels
from explorer.metrics.catalogue import folder_of
from explorer.metrics.names import spelt_out


def methods_text(runs: Sequence[Run], datasets: Mapping[str, Dataset]) -> str:
    """A paragraph for each way of scoring. Data sets that were scored alike share one."""
    blocks: dict[tuple[str, str], list[Run]] = {}
    for run in filter(len, runs):
        blocks.setdefault((run.dataset, run.protocol.signature), []).append(run)
    alike: dict[str, list[list[Run]]] = {}
    nouns: dict[str, str] = {}
    for (dataset, signature), own in blocks.items():
        notes = [run.notes for run in runs if run.protocol.signature == signature]
        setting = Setting(
            own[0].protocol,
            grouped=any(own[0].groups),
            classes={label: name for run in own for label, name in run.classes.items()},
            notes=None if None in notes else frozenset(text for each in notes for text in each or ()),
            is_flat=holds_pictures(datasets.get(dataset)),
        )
        units = max(run.unit_count for run in own)
        compares = units >= FEWEST_FOR_VERDICT and len(own) > 1
        body = protocol_text(setting, intervals=units >= FEWEST_FOR_INTERVAL, compares=compares)
        alike.setdefault(body, []).append(own)
        nouns[body] = setting.noun
    is_split = len(blocks) > len({dataset for dataset, _ in blocks})
    paragraphs = ([*_data(sets, nouns[body], names_methods=is_split), body] for body, sets in alike.items())
    return "\n\n".join(map(" ".join, paragraphs))


def protocol_text(setting: Setting, *, intervals: bool = True, compares: bool = False) -> str:
    family = import_module(f"explorer.evaluation.wording.{folder_of(setting.protocol.family)}")
    sentences = [
        *reading_sentences(setting),
        *family.preparation(setting),
        _measures(setting),
        *family.scoring(setting),
        *(_statistics(setting, compares) if intervals else ()),
        f"We used Segmentation Explorer {__version__} with the protocol {setting.protocol.signature}.",
    ]
    return " ".join(sentences)


def _data(sets: list[list[Run]], noun: str, *, names_methods: bool) -> Iterator[str]:
    def size(runs: list[Run]) -> str:
        images = {image for run in runs for image in (*run.images, *run.failures)}
        groups = f" in {plural(max(run.unit_count for run in runs), 'group')}" if any(runs[0].groups) else ""
        whose = in_words(run.method for run in runs) if names_methods or len(runs) == 1 else plural(len(runs), "method")
        return f"{whose} on {runs[0].dataset} ({plural(len(images), noun)}{groups})"

    yield f"We evaluated {in_words(map(size, sets))}."
    for runs in sets:
        where = f" of {runs[0].dataset}" if len(sets) > 1 else ""
        if count := runs[0].excluded:
            brackets = "; scores in brackets include them" if runs[0].with_excluded is not None else ""
            yield f"We excluded a further {plural(count, noun)}{where} for every method{brackets}."
        if look_repeated(names := [run.method for run in runs]):
            counts = Counter(methods_of(names, True).values())
            repeated = in_words(f"{plural(count, 'training run')} of {name}" for name, count in counts.items())
            yield f"Those{where} are {repeated}. Over a method's runs we give the mean ± sample SD."
            if len(counts) > 1 and runs[0].unit_count >= FEWEST_FOR_VERDICT:
                yield (
                    "Such means were compared by Welch's t-test, with the variances between runs and between "
                    f"{runs[0].unit_noun}s added, and Holm's correction."
                )
        for run in runs:
            if run.failures:
                yield f"For {run.method}, {plural(len(run.failures), noun)}{where} could not be read and went unscored."


def _measures(setting: Setting) -> str:
    by_source: dict[str, list[str]] = {}
    for entry in setting.entries:
        words = spelt_out(entry)
        name = f"the {words} ({entry.label})" if words else entry.label
        by_source.setdefault(_citation(entry.source) if entry.builtin else "", []).append(name)
    cited = [_cited(names, source) for source, names in by_source.items()]
    if all(len(names) == 1 for names in by_source.values()):
        return f"We report {in_words(cited)}."
    return f"We report {'; and '.join(filter(None, ['; '.join(cited[:-1]), cited[-1]]))}."


def _cited(names: list[str], source: str) -> str:
    if not source:
        return in_words(names)
    if len(names) > 1:
        return f"{in_words(names)}, following {source}"
    name = names[0].removesuffix(f" ({source.partition(',')[0]})")  # Dice is named for its author.
    return f"{name} ({source})".replace(") (", "; ")


def _citation(source: str) -> str:
    """A paper's authors and venue. A measure of our own has none."""
    if "2206.01653" in source:
        return "Maier-Hein et al., Nature Methods 2024"
    return (
        "" if source.startswith("This project") else re.sub(r"(?<=\d{4}), arXiv [\d.]+|, and panopticapi", "", source)
    )


def _statistics(setting: Setting, compares: bool) -> Iterator[str]:
    units = "groups" if setting.grouped else f"{setting.noun}s"
    percentile = "percentile intervals, with the resampled scores shifted so that their median is the score"
    percentile += ", and extended by the jackknife's estimate of bias"
    ranked, form = setting.where(lambda entry: entry._weigh), "studentised (bootstrap-t) intervals"
    if ranked:
        rest = setting.where(lambda entry: not entry._weigh)
        form = f"{form} for {labels(rest)}, and otherwise {percentile}" if rest else percentile
    yield f"Confidence intervals (95%) come from {RESAMPLES:,} bootstrap resamples of the {units}, and are {form}."
    if compares:
        yield (
            f"Methods were compared on the same {units} by two-sided paired t-tests with jackknife standard errors, "
            "Holm-corrected over the pairs of each data set."
        )
