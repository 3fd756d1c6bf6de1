"""From what a user passes to the pairs that a study works on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from explorer._options import Number, checked
from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.masks.photo import read_photo
from explorer.data.notes import FileNote, Notice, group_notes, listed, plural
from explorer.errors import InputError, UnreadableFileError
from explorer.evaluation.pairs import CaseReader, TruthSummary, mask_check, require_scorable
from explorer.evaluation.results.caveats import direction_notices
from explorer.metrics.labels.scans import label_boxes
from explorer.protocols.family import MaskCheck, Prepared
from explorer.protocols.protocol import Protocol
from explorer.studies.lab.pairs import Pair

Item = TypeVar("Item")
TRUTH = "GT"
_MARGIN = 32  # Twice the usual errors' longest reach.


def protocol_notices(protocol: Protocol) -> list[Notice]:
    return direction_notices(protocol._entries()) + protocol._unread_notices()


def checked_draws(sample: int | None, seed: int) -> tuple[int | None, int]:
    return checked("sample", sample, Number(1, whole=True, words=("none",))), checked("seed", seed, Number(whole=True))


def drawn(items: Sequence[Item], count: int | None, seed: int) -> list[Item]:
    """A seeded sample, in the items' order."""
    return [items[index] for index in np.sort(np.random.default_rng(seed).permutation(len(items))[:count])]


class DatasetReader:
    """Reads some of a data set's cases, and keeps what a user should be told of them."""

    def __init__(self, dataset: Dataset, protocol: Protocol) -> None:
        self.dataset, self.protocol = dataset, protocol._settled(dataset)
        self.failures: list[str] = []
        self._truths: dict[str, tuple[float, list[FileNote]]] = {}
        self._checks: dict[str, MaskCheck] = {name: mask_check(dataset, name, protocol) for name in dataset.methods}

    def cases(self, chosen: Sequence[Case]) -> Iterator[CaseReader]:
        """Those that can be read."""
        for case in chosen:
            try:
                reader = CaseReader(case, self.protocol)
            except UnreadableFileError as error:
                self.failures.append(str(error))
                continue
            self._truths[case.name] = reader.reference.area, reader.reference.notes
            if not reader.is_void:
                yield reader

    def pairs(self, count: int | None, seed: int) -> Iterator[tuple[CaseReader, str]]:
        """A seeded sample of the readable (case, method) pairs."""
        every = [(case, method) for case in self.dataset.cases for method in self.dataset.methods]
        methods: dict[str, list[str]] = {}
        for case, method in drawn(every, count, seed):
            methods.setdefault(case.name, []).append(method)
        for reader in self.cases([case for case in self.dataset.cases if case.name in methods]):
            for method in methods[reader.case.name]:
                try:
                    self.prepared(reader, method)
                except UnreadableFileError as error:
                    self.failures.append(str(error))
                else:
                    yield reader, method
        self.require_scorable()

    def prepared(self, reader: CaseReader, method: str) -> Prepared:
        return reader.pair(method, self._checks[method])

    def pair(self, reader: CaseReader, method: str) -> Pair:
        """A method's prediction as the protocol prepares it."""
        truth, own = self.truth(reader), self.prepared(reader, method).pair
        if truth.holds_labels:
            void = [label for label in own.excluded if label]
            return truth.with_pred(method, np.where(np.isin(own.pred, void), 0, own.pred) if void else own.pred)
        is_as_stored = own.levels.dtype == np.uint8 and (own.low, own.span) == (0, 255)
        return truth.with_pred(method, own.levels if is_as_stored else own.values())

    def truth(self, reader: CaseReader) -> Pair:
        """The GT as its own prediction."""
        truth, shape = reader.reference.truth, reader.reference.shape
        photo = None
        if reader.case.image is not None and len(shape) == 2:
            try:
                photo = read_photo(reader.case.image, shape, self.protocol.reading)
            except UnreadableFileError as error:
                self.failures.append(str(error))
        if self.protocol._family.scores_grey_maps:
            return Pair(TRUTH, truth.mask, truth.mask, self.protocol.option("spacing"), truth.ignored, photo)
        values = truth.values.view(np.uint8) if truth.values.dtype == np.bool_ else truth.values
        spacing = () if self.protocol.conventions.unit == "voxel" else truth.spacing
        return Pair(TRUTH, values, values, spacing, truth.void, photo)

    def notices(self) -> list[Notice]:
        found = group_notes(
            f"{self.dataset.name}, GT", "file", ((name, each[1]) for name, each in self._truths.items())
        )
        if failures := list(dict.fromkeys(self.failures)):
            found.append(Notice(f"{plural(len(failures), 'file')} left out: {listed(failures, 3)}", warning=True))
        return found

    def require_scorable(self) -> None:
        if self._truths:
            require_scorable(self.dataset.name, TruthSummary.of(self._truths.values()), self.protocol)

    def nothing(self, what: str) -> InputError:
        cause = self.failures[0] if self.failures else "Check the GT's path, and --foreground."
        return InputError(f"{self.dataset.name}: it has no {what}. {cause}")


def cropped(pairs: Sequence[Pair], margin: float = _MARGIN) -> list[Pair]:
    """Pairs on one grid, cut to the box round all their foreground, with a margin in the spacing's unit.

    Each keeps any scores that it had when it was whole.
    """
    first, used = pairs[0], np.zeros(pairs[0].gt.shape, bool)
    for pair in pairs:
        used |= (pair.gt != 0) | (pair.pred != 0)
    box = label_boxes(used, "mask").get(1, ())
    margins = np.ceil(margin / np.array(first.spacing or (1,) * first.gt.ndim)).astype(int)
    window = tuple(
        np.s_[max(side.start - more, 0) : side.stop + more] for side, more in zip(box, margins, strict=False)
    )
    return [replace(pair.moved(pair.name, lambda each: each[window]), scores=pair.scores) for pair in pairs]


def for_arrays(protocol: Protocol) -> Protocol:
    """For arrays that a settled protocol has read: label maps then hold plain labels."""
    if protocol._family.scores_grey_maps:
        return replace(protocol, stretch=False)
    protocol = protocol.override(class_files=False)
    return protocol if protocol.conventions.task == "binary" else protocol.override(task="labels")
