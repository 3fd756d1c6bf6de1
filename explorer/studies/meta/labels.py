"""The tests on label maps and volumes. The papers define them for one object in 2-D, so these forms are ours.

Grids are stretched onto one another, never registered. Void pixels stay void under every wrong or edited GT.
"""

import math
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from explorer.data.datasets.dataset import Case
from explorer.data.masks.resize import nearest_indices
from explorer.errors import InputError
from explorer.evaluation.pairs import CaseReader
from explorer.evaluation.results.run import Run
from explorer.metrics.labels.pair import LabelPair
from explorer.metrics.labels.scans import Box, enclosing, label_boxes
from explorer.metrics.labels.steps import presence
from explorer.metrics.measure import Measure, evidence_for, gather, reduce_each
from explorer.protocols.protocol import Protocol

_MOST_ATLAS_CELLS = 4_000_000  # Of all its classes together.
_HALF_HEIGHT = math.sqrt(2 * math.log(2))  # How many σ from its centre a Gaussian falls to 0.5.


class LabelTruth(NamedTuple):
    """A case's own GT, or another on its grid."""

    reader: CaseReader
    values: np.ndarray

    @property
    def ignored(self) -> np.ndarray | None:
        return self.reader.reference.truth.void

    @property
    def spacing(self) -> tuple[float, ...]:
        return self.reader.reference.truth.spacing

    def swapped(self, values: np.ndarray) -> "LabelTruth":
        if self.ignored is not None:
            values[self.ignored] = 0
        return LabelTruth(self.reader, values)


def _foreground(values: np.ndarray) -> Box:
    return enclosing(box for label, box in label_boxes(values, "label map").items() if label)


@dataclass(frozen=True)
class PackedLabels:
    """A label map as the compressed box round its foreground, so that a whole data set's fit in memory."""

    shape: tuple[int, ...]
    dtype: np.dtype
    box: Box
    packed: bytes

    @classmethod
    def of(cls, values: np.ndarray) -> "PackedLabels":
        box = _foreground(values) or (np.s_[0:0],) * values.ndim
        return cls(values.shape, values.dtype, box, zlib.compress(values[box].tobytes(), 1))

    def inside(self) -> np.ndarray:
        sides = [side.stop - side.start for side in self.box]
        return np.frombuffer(zlib.decompress(self.packed), self.dtype).reshape(sides)

    def resized(self, shape: tuple[int, ...], *, like: np.ndarray | None = None) -> np.ndarray:
        """By nearest neighbour. The scans are fastest if it lies in memory `like` the other side."""
        if len(shape) != len(self.shape):
            raise InputError(
                "The GTs mix 2-D images and volumes, which cannot stand in for each other. Study each apart."
            )
        values = np.zeros(shape, self.dtype) if like is None else np.zeros_like(like, self.dtype)
        window, picks = [], []
        for old, new, side in zip(self.shape, shape, self.box, strict=True):
            sources = nearest_indices(old, new)
            start, stop = sources.searchsorted([side.start, side.stop])
            window.append(np.s_[start:stop])
            picks.append(sources[start:stop] - side.start)
        values[tuple(window)] = self.inside()[np.ix_(*picks)]
        return values


@dataclass(frozen=True)
class LabelScorer:
    """As `Scorer`. An image's score is the one that it would get alone, whatever classes the other images hold."""

    protocol: Protocol
    entries: tuple[Measure, ...]
    holds_masks: Mapping[str, bool]

    def truth(self, case: Case) -> LabelTruth:
        reader = CaseReader(case, self.protocol)
        if reader.reference.truth.shared:
            raise reader.reference.truth.refusal(
                "its classes overlap, and these tests need each voxel in one class. Choose --classes that do not."
            )
        return LabelTruth(reader, reader.reference.truth.values)

    def runs(self, case: Case) -> PackedLabels:
        return PackedLabels.of(self.truth(case).values)

    def pair(self, case: Case, method: str, truth: LabelTruth) -> LabelPair:
        return truth.reader.pair(method, lambda: self.holds_masks[method]).pair

    def pairs(self, case: Case, truth: LabelTruth) -> dict[str, LabelPair]:
        return {method: self.pair(case, method, truth) for method in self.holds_masks}

    def scores(self, pair: LabelPair, entries: Sequence[Measure] = ()) -> list[float]:
        entries, options = entries or self.entries, self.protocol.conventions
        tables = gather(pair, evidence_for(entries), options)
        found = reduce_each({key: table[:-1].ravel() for key, table in tables.items()}, entries, options)
        return [float(value) for value in found.values()]

    def scores_of(self, run: Run) -> np.ndarray:
        """As (measure, image)."""
        options, found = self.protocol.conventions, []
        held = np.logical_or(*presence(run.evidence)) | bool(options.classes.regions or options.task == "binary")
        for row, own in enumerate(held):
            kept = {key: stack[row].reshape(len(own), -1)[own].ravel() for key, stack in run.evidence.items()}
            found.append(list(reduce_each(kept, self.entries, options).values()))
        return np.array(found, np.float64).T

    def with_pred(self, pair: LabelPair, pred: ArrayLike) -> LabelPair:
        if not np.array_equal(labels := np.asarray(pred).astype(pair.pred.dtype), pred):
            raise InputError("The prediction holds values that are no labels. Give whole numbers, as the GT has.")
        return replace(pair, pred=labels)

    def against(self, pair: LabelPair, truth: LabelTruth) -> LabelPair:
        return replace(pair, gt=truth.values)

    def switched(self, truth: LabelTruth, wrong: PackedLabels) -> LabelTruth:
        return truth.swapped(wrong.resized(truth.values.shape, like=truth.values))

    def edited(self, truth: LabelTruth, radius: int) -> list[LabelTruth]:
        """Eroded, then dilated: each voxel takes the lowest, or the highest, label within a ball.

        So every border moves, also one between two classes. `radius` counts the finest steps of the grid, and the
        ball is round in mm: it does not reach the next slice if that is further away.
        """
        from scipy.ndimage import maximum_filter, minimum_filter

        steps = np.array(truth.spacing or (1.0,) * truth.values.ndim)
        steps = (steps / steps.min()).round(3)  # Headers hold rounded numbers, and equal sides must stay equal.
        reach = (radius / steps).astype(int)
        offsets = np.ogrid[tuple(np.s_[-each : each + 1] for each in reach)]
        ball = sum((offset * step) ** 2 for offset, step in zip(offsets, steps, strict=True)) <= radius**2
        box = _foreground(truth.values)
        window = tuple(
            np.s_[max(side.start - more, 0) : side.stop + more] for side, more in zip(box, reach, strict=False)
        )
        edits = []
        for edit in (minimum_filter, maximum_filter):
            values = truth.values.copy(order="K")
            if box:
                values[window] = edit(truth.values[window], footprint=ball, mode="nearest")
            edits.append(truth.swapped(values))
        return edits

    def predicted(self, pair: LabelPair) -> np.ndarray:
        return pair.pred

    def true(self, truth: LabelTruth) -> np.ndarray:
        return truth.values


def centred_shape(gt: np.ndarray, size: float, *, is_ball: bool) -> np.ndarray:
    """Where the Gaussian reaches 0.5, or else a ball of that share of the shortest side, in the GT's largest class."""
    labels, counts = np.unique(gt[_foreground(gt)], return_counts=True)
    label = labels[np.where(labels == 0, 0, counts).argmax()] or 1
    radii = [size * min(gt.shape)] * gt.ndim if is_ball else [_HALF_HEIGHT * size * side for side in gt.shape]
    places = np.ogrid[tuple(np.s_[:side] for side in gt.shape)]
    *others, last = (
        ((at - (side - 1) / 2) / each) ** 2 for at, side, each in zip(places, gt.shape, radii, strict=True)
    )
    values = np.zeros_like(gt)
    values[last <= 1 - sum(others)] = label
    return values


def shuffled(truth: LabelTruth, seed: int) -> np.ndarray:
    """The GT's own labels at random places: the right classes in the right amounts, and no shape."""
    values, random = np.zeros_like(truth.values), np.random.default_rng(seed)
    labels = truth.values[truth.values != 0]
    if truth.ignored is None:
        places = random.choice(values.size, len(labels), replace=False)
    else:
        places = random.choice(np.flatnonzero(~truth.ignored), len(labels), replace=False)
    values[np.unravel_index(places, values.shape)] = labels
    return values


def class_counts(truths: Sequence[PackedLabels]) -> tuple[tuple[int, ...], np.ndarray]:
    """The labels, and for each how many GTs hold it at each cell of the commonest grid, coarsened if that is large."""
    labels = tuple(sorted({label for each in truths for label in np.unique(each.inside()).tolist()} - {0}))
    shape = Counter(each.shape for each in truths).most_common(1)[0][0]
    scale = min(1, (_MOST_ATLAS_CELLS / (math.prod(shape) * max(len(labels), 1))) ** (1 / len(shape)))
    counts = np.zeros((len(labels), *(math.ceil(side * scale) for side in shape)), np.int32)
    for each in truths:
        values = each.resized(counts.shape[1:])
        for own, label in zip(counts, labels, strict=True):
            own += values == label
    return labels, counts


def atlas(gt: np.ndarray, labels: Sequence[int], counts: np.ndarray, images: int) -> np.ndarray:
    """Each class at its mean size, where the other GTs hold it most often. A smaller class covers a larger one.

    A majority vote would leave out every structure that moves from case to case.
    """
    own = PackedLabels.of(gt).resized(counts.shape[1:])
    others = {label: (each - (own == label)).ravel() for label, each in zip(labels, counts, strict=True)}
    cells = np.zeros(own.size, np.result_type(gt, *map(np.min_scalar_type, labels)))
    for label, votes in sorted(others.items(), key=lambda item: -item[1].sum()):
        held = np.flatnonzero(votes)
        cells[held[np.argsort(-votes[held], kind="stable")[: round(votes.sum() / (images - 1))]]] = label
    return PackedLabels.of(cells.reshape(own.shape)).resized(gt.shape, like=gt)


def size_agreement(pair: LabelPair) -> float:
    """MM1's application, volumetry: the smaller size over the larger, averaged over the classes on either side."""
    counts = pair.counts
    sizes = np.array([counts.tp + counts.fp, counts.tp + counts.fn])
    held = sizes[:, sizes.any(axis=0)]
    return float((held.min(axis=0) / held.max(axis=0)).mean()) if sizes[1].any() else np.nan
