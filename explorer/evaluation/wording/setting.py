"""What a methods paragraph is derived from, and the phrases that all families share."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from explorer._lazy import cached
from explorer.data.datasets.dataset import Dataset
from explorer.data.formats.decode import FLAT_EXTENSIONS
from explorer.data.notes import FileNote, in_words
from explorer.metrics.catalogue import get_measure
from explorer.metrics.measure import Measure
from explorer.protocols.protocol import Protocol

Entries = Sequence[Measure]


@dataclass(frozen=True)
class Setting:
    """A settled protocol, and what a run under it found. Before a run, `notes` is None and there are no `classes`."""

    protocol: Protocol
    grouped: bool = False
    classes: Mapping[str, str] = field(default_factory=dict)
    notes: frozenset[str] | None = None
    is_flat: bool = False
    """Whether the files are known to be pictures, though the protocol may be one for volumes."""

    @property
    def options(self) -> Any:
        return self.protocol.conventions

    @cached
    def entries(self) -> list[Measure]:
        """With their plain labels, which hold no unit or parameter."""
        return [get_measure(name, self.protocol.family) for name in self.protocol.measures]

    @property
    def noun(self) -> str:
        """What one pair is called."""
        family = self.protocol._family
        are_volumes = family.scores_label_maps and family.dimensions(self.protocol) == 3
        return "case" if (are_volumes or self.protocol.options.get("unit") == "mm") and not self.is_flat else "image"

    def in_its_elements(self, words: str) -> str:
        return in_pixels(words) if self.is_flat else words

    def where(self, holds: Callable[[Measure], object]) -> list[Measure]:
        return [entry for entry in self.entries if holds(entry)]

    def named(self, *names: str) -> list[Measure]:
        return self.where(lambda entry: entry.builtin and entry.name in names)

    def reading(self, option: str) -> list[Measure]:
        """The measures that depend on an option."""
        return self.where(lambda entry: option in entry._options)

    def noted(self, *notes: FileNote) -> bool:
        """Whether a reader did one of these things to some file."""
        return any(text.startswith(note.value) for note in notes for text in self.notes or ())

    def perhaps(self, note: FileNote) -> bool:
        return self.notes is None or self.noted(note)

    def subject(self, entries: Entries) -> str:
        """Some measures with their verb, at the start of a sentence."""
        if len(entries) == len(self.entries) > 1:
            return "Each measure was"
        return f"{labels(entries)} {'were' if len(entries) > 1 else 'was'}"

    @property
    def over_images(self) -> str:
        if self.protocol.average == "group":
            return f"averaged within and then over groups of {self.noun}s"
        return f"averaged over {self.noun}s"


def holds_pictures(dataset: Dataset | None) -> bool:
    return dataset is not None and all(str(case.gt).lower().endswith(FLAT_EXTENSIONS) for case in dataset.cases)


def in_pixels(words: str) -> str:
    return words.replace("voxel", "pixel").replace("a face neighbour", "one of their four neighbours")


def labels(entries: Entries) -> str:
    return in_words(entry.label for entry in entries)


def numbers(values: Iterable[float], between: str = " × ") -> str:
    return between.join(f"{value:g}" for value in values)


def empty_cases(entries: Entries) -> Iterator[str]:
    """In the catalogue's words, for measures on which no option bears."""
    alike: dict[str, list[Measure]] = {}
    for entry in entries:
        if entry.builtin and entry.empty_case != "Always defined.":
            alike.setdefault(entry.empty_case, []).append(entry)
    for rule, own in alike.items():
        rule = rule.replace("GT", "ground truth").replace("mean(pred)", "the map's mean")
        first, *rest = rule.removesuffix(".").split(". ")
        clauses = [each if each[1:2].isupper() else each[0].lower() + each[1:] for each in (first, *rest)]
        yield f"Empty cases for {labels(own)}: {'; '.join(clauses)}."
