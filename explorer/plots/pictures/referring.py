"""A question's targets and predicted masks as pictures."""

from collections.abc import Iterable

import numpy as np

from explorer.data.datasets.dataset import Case
from explorer.metrics.referring.pair import ReferringPair
from explorer.metrics.referring.targets import foreground
from explorer.plots import colours
from explorer.plots.layers.matches import UNCOUNTED, Layers, hues, outlined
from explorer.plots.overlay import painted
from explorer.plots.pictures.thumbnails import OUTCOME_LEGEND, Pictures, photo_of, pictures_from
from explorer.plots.window import Pixels
from explorer.protocols.family import Reference
from explorer.protocols.protocol import Protocol

LEGEND = (*OUTCOME_LEGEND, (UNCOUNTED, "Found, but gated out"))


def shape_of(pair: ReferringPair) -> tuple[int, ...]:
    return next((each.shape for each in (*pair.targets.values(), *pair.maps.values())), (1, 1))


def tints_of(pair: ReferringPair) -> np.ndarray:
    """One for each of the evidence's pairs."""
    rows, columns = pair.evidence.pairs.T
    return np.where(rows < 0, colours.FN, np.where(columns < 0, colours.FP, hues(columns)))


def masks_of(pair: ReferringPair, match: int, pixels: Pixels = np.s_[:, :]) -> tuple[np.ndarray, np.ndarray]:
    """A pair's predicted mask and target, as they are counted."""
    (row, column), blank = pair.evidence.pairs[match], np.broadcast_to(False, shape_of(pair))[pixels]
    pred = foreground(list(pair.maps.values())[row][pixels]) if row >= 0 else blank
    for ignored in [pair.ignored[column] if column >= 0 else np.all(pair.ignored, axis=0)] if pair.ignored else ():
        pred = pred & ~ignored[pixels]
    return pred, list(pair.targets.values())[column][pixels] if column >= 0 else blank


def target_layers(
    pair: ReferringPair, matches: Iterable[int], pixels: Pixels = np.s_[:, :]
) -> tuple[Layers, np.ndarray, np.ndarray]:
    """The layers, and each pixel's predicted and true pair from 1. Where masks overlap, errors lie on top."""
    preds, gts, outcome = np.zeros((3, *np.broadcast_to(False, shape_of(pair))[pixels].shape), np.int32)
    for match in sorted(matches, key=lambda each: -pair.evidence.union[each]):
        pred, gt = masks_of(pair, match, pixels)
        preds[pred] = gts[gt] = match + 1
        outcome[pred & gt & (outcome == 0)] = 1 if pair.evidence.credit[match] else 4
        outcome[pred & ~gt], outcome[gt & ~pred] = 2, 3
    tints, marks = tints_of(pair), painted(outcome, [colours.CLEAR, *(colour for colour, _ in LEGEND)], 0.85)
    return Layers(outlined(gts, tints), outlined(preds, tints), marks), preds, gts


def pictures(case: Case, reference: Reference, pair: ReferringPair, protocol: Protocol) -> Pictures:
    layers = target_layers(pair, range(len(pair.evidence.pairs)))[0]
    return pictures_from(layers, photo_of(case, shape_of(pair), protocol))
