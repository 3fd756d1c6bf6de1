"""One method's evidence on one data set."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from explorer._lazy import cached
from explorer.evaluation.results.averaging import Average, Ranked, averages, batches, reduce_average
from explorer.metrics.measure import Measure, reduce_each
from explorer.protocols.protocol import Protocol


def number_units(images: Iterable[tuple[str, str]]) -> np.ndarray:
    """From each image's group and name, its independent unit, numbered from 0: its group, or else itself."""
    labels = [(group, "") if group else ("", name) for group, name in images]
    number = {label: index for index, label in enumerate(dict.fromkeys(labels))}
    return np.array([number[label] for label in labels], dtype=np.intp)


@dataclass(frozen=True, eq=False)
class Run:
    """Arrays with one row per scored image. `failures` has the message for each image that has none.

    `classes` has the name of each class label, in the order of the evidence. `scored_at` is when scoring began, in
    seconds since 1970. If the user left some images out, `excluded` counts them, and `with_excluded` is the run that
    has them too, unless they could not be scored. `notes` has the text of all that the readers did to its files, or is
    None if that is not known.
    """

    dataset: str
    method: str
    protocol: Protocol
    entries: tuple[Measure, ...]
    images: np.ndarray
    groups: np.ndarray
    areas: np.ndarray
    evidence: dict[str, np.ndarray]
    failures: dict[str, str]
    classes: dict[str, str] = field(default_factory=dict)
    scored_at: float | None = None
    excluded: int = 0
    with_excluded: "Run | None" = None
    notes: frozenset[str] | None = None

    def __len__(self) -> int:
        return len(self.images)

    def subset(self, rows: np.ndarray) -> "Run":
        evidence = {key: stack[rows] for key, stack in self.evidence.items()}
        return replace(
            self, images=self.images[rows], groups=self.groups[rows], areas=self.areas[rows], evidence=evidence
        )

    @cached
    def units(self) -> np.ndarray:
        return number_units(zip(self.groups, self.images, strict=True))

    @property
    def unit_count(self) -> int:
        return int(self.units.max()) + 1 if len(self) else 0

    @property
    def unit_noun(self) -> str:
        return "group" if any(self.groups) else "image"

    def average(self, measure: Measure) -> Average | Ranked:
        evidence = self.evidence[measure._evidence.key]
        if measure._weigh is None:
            return averages(evidence, self.units, measure, self.protocol)
        weigh = measure._weigh(evidence, len(self.classes), self.protocol.conventions)
        return Ranked(weigh, self.units, measure, self.protocol)

    def terms(self, measure: Measure) -> np.ndarray:
        """A measure's curve or its classes' values, averaged as the scores are."""
        run = replace(self, protocol=replace(self.protocol, average="image"))
        return (run if self.protocol.average == "score" else self).average(measure).terms()

    def class_values(self, measure: Measure) -> np.ndarray:
        """A per-class measure on each image, as (images, classes)."""
        evidence, options, count = self.evidence[measure._evidence.key], self.protocol.conventions, len(self.classes)
        if measure._weigh is None:
            return measure._terms(evidence, options)[:, :count]
        return np.array([self._alone(measure, row)[:count] for row in range(len(self))])

    def _alone(self, measure: Measure, row: int) -> np.ndarray:
        assert measure._weigh is not None
        evidence = self.evidence[measure._evidence.key][row : row + 1]
        return measure._weigh(evidence, len(self.classes), self.protocol.conventions)(np.ones(1))

    @cached
    def scores(self) -> dict[str, float]:
        """The data set's score under each measure."""
        scores = dict.fromkeys((entry.name for entry in self.entries), np.nan)
        terms = {}
        for entry in self.entries if len(self) else ():
            key = entry._evidence.key, entry._weigh or entry._terms, self.protocol.average == "score" and entry.name
            if key not in terms:
                terms[key] = self.average(entry).terms()
            scores[entry.name] = float(reduce_average(terms[key], entry, self.protocol))
        return scores

    @cached
    def per_image(self) -> dict[str, np.ndarray]:
        options, rows = self.protocol.conventions, range(len(self))
        plain = [entry for entry in self.entries if entry._weigh is None]
        width = sum(math.prod(stack.shape[1:]) for stack in self.evidence.values())
        parts = [
            reduce_each({key: stack[batch] for key, stack in self.evidence.items()}, plain, options)
            for batch in batches(len(self), width)
        ]

        def values(entry: Measure) -> np.ndarray:
            if entry._weigh is None:
                return np.concatenate([[], *(part[entry.name] for part in parts)])
            if not self.protocol._family.scores_each_image:
                return np.full(len(self), np.nan)
            return np.array([float(entry._reduce(self._alone(entry, row), options)) for row in rows])

        return {entry.name: values(entry) for entry in self.entries}
