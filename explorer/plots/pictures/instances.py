"""Instances as pictures. A volume's thumbnail is the slice with the most unmatched voxels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from explorer.data.datasets.dataset import Case
from explorer.data.masks.labels import LabelMap
from explorer.data.masks.resize import resize_nearest
from explorer.metrics.instances.pair import InstancePair
from explorer.plots import colours
from explorer.plots.layers.matches import UNCOUNTED, Layers, hues, outlined
from explorer.plots.layers.planes import Plane, planes_of
from explorer.plots.overlay import overlay, painted
from explorer.plots.pictures.shared_slice import SharedSlice
from explorer.plots.pictures.thumbnails import Comparison, Pictures, photo_of, pictures_from
from explorer.protocols.family import Reference
from explorer.protocols.protocol import Protocol

LEGEND = (
    (colours.TP, "Matched"),
    (UNCOUNTED, "Outline error"),
    (colours.FP, "False"),
    (colours.FN, "Missed"),
    ("#cc79a7", "False on missed"),
)
_MOST_STRETCH = 20


def instance_layers(pair: InstancePair, pred: np.ndarray, gt: np.ndarray) -> Layers:
    """Of some pixels of the pair's two label images."""
    found, (rows, columns) = pair.matches, pair.matches.pairs.T
    pred_tints, gt_tints = np.full(pair.pred.count, UNCOUNTED, object), np.full(pair.gt.count, UNCOUNTED, object)
    pred_tints[found.false], gt_tints[found.missed] = colours.FP, colours.FN
    pred_tints[rows] = gt_tints[columns] = hues(columns)
    partner = np.full(pair.pred.count + 1, -1)
    partner[rows + 1] = columns + 1
    false, missed = np.isin(pred, found.false + 1), np.isin(gt, found.missed + 1)
    cases = [false & missed, missed, false, partner[pred] == gt, (partner[pred] > 0) | (gt > 0)]
    outcome = painted(np.select(cases, [5, 4, 3, 1, 2]), [colours.CLEAR, *(colour for colour, _ in LEGEND)], 0.85)
    return Layers(outlined(gt, gt_tints), outlined(pred, pred_tints), outcome)


@dataclass(frozen=True)
class Section:
    """A volume's slices in one plane, resampled to square pixels."""

    plane: Plane
    shape: tuple[int, ...]

    def cut(self, volume: np.ndarray, index: int) -> np.ndarray:
        return resize_nearest(self.plane.cut(volume, index), self.shape)


def sections_of(labels: LabelMap) -> list[Section]:
    """The plane with the finest pixels comes first."""
    steps, sections = np.array(labels.spacing or (1, 1, 1)), []
    for plane in sorted(planes_of(labels.affine), key=lambda each: -round(steps[each.axis], 2)):
        axes = list(plane.axes)
        stretch = np.minimum(steps[axes] / steps[axes].min(), _MOST_STRETCH)
        sections.append(
            Section(plane, tuple(np.rint(np.array(labels.values.shape)[axes] * stretch).astype(int).tolist()))
        )
    return sections


def worst_slice(pair: InstancePair, plane: Plane) -> int:
    pred, gt, found = pair.pred.labels, pair.gt.labels, pair.matches
    wrong = np.count_nonzero(np.isin(pred, found.false + 1) | np.isin(gt, found.missed + 1), axis=plane.axes)
    return int((wrong if wrong.any() else np.count_nonzero(gt, axis=plane.axes)).argmax())


def pictures(case: Case, reference: Reference, pair: InstancePair, protocol: Protocol) -> Pictures:
    pred, gt = pair.pred.labels, pair.gt.labels
    if gt.ndim == 2:
        return pictures_from(instance_layers(pair, pred, gt), photo_of(case, gt.shape, protocol))
    section = sections_of(reference.truth.labels)[0]
    index = worst_slice(pair, section.plane)
    return pictures_from(instance_layers(pair, section.cut(pred, index), section.cut(gt, index)), None)


def comparison(
    case: Case, reference: Reference, pairs: Sequence[InstancePair], protocol: Protocol, classes: Mapping[str, str]
) -> Comparison:
    """Each true instance has a hue, which the predictions that match it share."""
    maps, place = [pairs[0].gt.labels, *(pair.pred.labels for pair in pairs)], ""
    if maps[0].ndim == 3:
        shown = SharedSlice.of(reference.truth.labels, maps)
        maps, place, photo = list(map(shown.cut, maps)), shown.name, shown.scan(case, protocol.reading)
    else:
        photo = photo_of(case, maps[0].shape, protocol)
    truth = overlay(outlined(maps[0], np.array(hues(np.arange(pairs[0].gt.count)), object)))
    preds = [overlay(instance_layers(pair, pred, maps[0]).pred) for pair, pred in zip(pairs, maps[1:], strict=True)]
    return Comparison(photo, truth, preds, place, [(colours.FP, "Unmatched; a match has its true instance's colour")])
