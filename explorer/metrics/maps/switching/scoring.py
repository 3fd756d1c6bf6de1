"""Scoring maps against many ground truths each, for the ground-truth switch meta-measure.

The scores are those of scoring each pair on its own. An 8-bit map yields its moments and counts from the masks'
runs alone. Other evidence, and any other map, needs each mask decoded to pixels.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from explorer._lazy import cached
from explorer.metrics.counts import Counts, pack
from explorer.metrics.maps import steps
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair, Truth
from explorer.metrics.maps.scans import COUNT, MEAN
from explorer.metrics.maps.structure import structure_scores
from explorer.metrics.maps.switching import run_lengths
from explorer.metrics.maps.switching.run_lengths import JoinedMasks, RunLengthMask
from explorer.metrics.measure import Evidence, Measure, evidence_for, reduce_each


class Switch(NamedTuple):
    """A map, the keys of the masks to score it against, and the measures to take."""

    pair: MapPair
    keys: np.ndarray
    measures: Sequence[Measure]


def against(pair: MapPair, truth: Truth) -> MapPair:
    """The same prepared map with another ground truth."""
    return MapPair(pair.levels, pair.low, pair.span, truth, pair.photo)


def score_switched(
    switches: Sequence[Switch], masks: Mapping[int, RunLengthMask], options: Conventions
) -> list[dict[str, np.ndarray]]:
    """For each switch, each measure's score per key. The maps are of one shape.

    Masks are resized to it, and a map's ignored pixels stay so.
    """
    shape = switches[0].pair.levels.shape
    resized = {key: mask.resized(shape) for key, mask in sorted(masks.items())}
    joined, known = (
        JoinedMasks.of(list(resized.values()), half_even=options.rounding == "half-even"),
        np.array([*resized]),
    )
    gathered: list[dict[str, np.ndarray]] = []
    by_pixels: list[list[Evidence]] = []
    for pair, keys, measures in switches:
        stack = _Stack(pair, joined._replace(places=joined.places[known.searchsorted(keys)]), options)
        evidence = evidence_for(measures)
        gathered.append({each.key: found for each in evidence if (found := stack.gather(each)) is not None})
        by_pixels.append([each for each in evidence if each.key not in gathered[-1]])

    # Mask by mask, so that one distance transform serves every map that meets it.
    meetings = defaultdict(list)
    for index, (pair, keys, _) in enumerate(switches):
        for row, key in enumerate(keys.tolist() if by_pixels[index] else ()):
            meetings[key, id(pair.truth.ignored)].append((index, row))
    for (key, _), met in meetings.items():
        truth = Truth(resized[key].mask(), switches[met[0][0]].pair.truth.ignored)
        for index, row in met:
            pair = against(switches[index].pair, truth)
            for each in by_pixels[index]:
                vector = each.gather(pair, options)
                if each.key not in gathered[index]:
                    gathered[index][each.key] = np.empty((len(switches[index].keys), vector.size))
                gathered[index][each.key][row] = vector
    return [reduce_each(found, each.measures, options) for found, each in zip(gathered, switches, strict=True)]


class _Stack:
    """The evidence that an 8-bit map yields from runs alone, a row per mask."""

    def __init__(self, pair: MapPair, masks: JoinedMasks, options: Conventions) -> None:
        self.pair, self.masks, self.options = pair, masks, options

    def gather(self, evidence: Evidence) -> np.ndarray | None:
        pair, options = self.pair, self.options
        if pair.levels.dtype != np.uint8 or pair.truth.ignored is not None or pair.levels.shape[1] > run_lengths.WIDEST:
            return None
        match evidence:
            case steps.STRUCTURE:
                return structure_scores(self._moments, options)[:, None]
            case steps.SOFT:
                sizes = self._moments[..., COUNT]
                (fp, tp), (off, on) = (sizes * self._moments[..., MEAN]).sum(axis=1).T, sizes.sum(axis=1).T
                return np.column_stack([tp, fp, on, off])
            case steps.SWEEP:
                return self._counts(options.sweep)
            case steps.CUT:
                return self._counts(np.array([pair.cut(options.threshold)]))
            case steps.ADAPTIVE:
                return self._counts(np.array([pair.cut("adaptive")]))
        return None

    def _counts(self, cuts: np.ndarray) -> np.ndarray:
        pair, strict = self.pair, self.options.compare == ">"
        own = pair.counts(cuts, strict=strict)
        tp, area = self._from_level[:, pair.lowest_passing(cuts, strict=strict)], self._from_level[:, :1]
        fp = own.tp + own.fp - tp
        return pack(Counts(tp, fp, area - tp, pair.size - area - fp))

    @cached
    def _moments(self) -> np.ndarray:
        sums = run_lengths.row_sums(self.pair.levels)
        return run_lengths.stack_moments(sums, *self.masks, self.pair.low, self.pair.span)

    @cached
    def _from_level(self) -> np.ndarray:
        return run_lengths.stack_from_level(self.pair.levels, *self.masks)
