"""Label maps as pictures. A volume's thumbnail is its worst axial slice."""

from collections.abc import Mapping, Sequence

import numpy as np

from explorer.data.datasets.dataset import Case
from explorer.data.masks.label_text import label_text
from explorer.data.masks.resize import resize_nearest
from explorer.metrics.labels.pair import LabelPair
from explorer.plots import colours
from explorer.plots.layers.planes import planes_of
from explorer.plots.pictures.shared_slice import SharedSlice
from explorer.plots.pictures.thumbnails import Comparison, Pictures, outcome_picture, photo_of
from explorer.protocols.family import Reference
from explorer.protocols.protocol import Protocol

LEGEND = ((colours.TP, "Right class"), (colours.FP, "False alarm"), (colours.FN, "Missed"), ("#cc79a7", "Wrong class"))
OUTCOMES = (colours.TN, *(colour for colour, _ in LEGEND))


def outcome_codes(pred: np.ndarray, gt: np.ndarray) -> np.ndarray:
    """Positions in `OUTCOMES`, taking 0 for the background."""
    return np.select([pred == gt, gt == 0, pred == 0], [gt != 0, 2, 3], 4).astype(np.uint8)


def label_colours(pair: LabelPair) -> dict[int, str]:
    labels, matrix = pair.confusion.labels, pair.confusion.matrix
    return colours.class_colours(sorted(labels, key=lambda label: not matrix[labels.index(label)].any()))


def positions(values: np.ndarray, labels: tuple[int, ...]) -> np.ndarray:
    return np.searchsorted(labels, values).astype(np.uint16)


def pictures(case: Case, reference: Reference, pair: LabelPair, protocol: Protocol) -> Pictures:
    pred, gt, photo = pair.pred, pair.gt, None
    if gt.ndim == 3:
        pred, gt = _worst_slice(pair, reference)
    else:
        photo = photo_of(case, gt.shape, protocol)
    tints = label_colours(pair) | {0: colours.TN}
    outcome = outcome_picture(outcome_codes(pred, gt), LEGEND, photo)
    return Pictures(photo, _painted(gt, tints), _painted(pred, tints), outcome)


def comparison(
    case: Case, reference: Reference, pairs: Sequence[LabelPair], protocol: Protocol, classes: Mapping[str, str]
) -> Comparison:
    maps, place = [pairs[0].gt, *(pair.pred for pair in pairs)], ""
    if maps[0].ndim == 3:
        shown = SharedSlice.of(reference.truth, maps)
        maps, place, photo = list(map(shown.cut, maps)), shown.name, shown.scan(case, protocol.reading)
    else:
        photo = photo_of(case, maps[0].shape, protocol)
    found = sorted({int(label) for each in maps for label in np.unique(each)})
    listed = sorted({int(part) for label in classes for part in label.split("+")})
    tints = colours.class_colours(dict.fromkeys([*listed, *found])) | {0: colours.TN}
    names = {label: classes.get(str(label), label_text(label)) for label in found if label}
    key = [(tints[label], f"Label {name}" if name.isdecimal() else name) for label, name in names.items()]
    truth, *preds = (_painted(each, tints) for each in maps)
    return Comparison(photo, truth, preds, place, key)


def _worst_slice(pair: LabelPair, reference: Reference) -> tuple[np.ndarray, np.ndarray]:
    plane = planes_of(reference.truth.affine)[0]
    wrong = np.count_nonzero(pair.pred != pair.gt, axis=plane.axes)
    index = int((wrong if wrong.any() else np.count_nonzero(pair.gt, axis=plane.axes)).argmax())
    pred, gt = plane.cut(pair.pred, index), plane.cut(pair.gt, index)
    if len(used := np.argwhere((pred != 0) | (gt != 0))):
        margin = max(gt.shape) // 10
        box = tuple(map(slice, np.maximum(used.min(axis=0) - margin, 0), used.max(axis=0) + margin + 1))
        pred, gt = pred[box], gt[box]
    steps = np.array(reference.truth.spacing or (1, 1, 1))[list(plane.axes)]
    shape = tuple(np.rint(gt.shape * np.minimum(steps / steps.min(), 20)).astype(int))
    return resize_nearest(pred, shape), resize_nearest(gt, shape)


def _painted(values: np.ndarray, tints: Mapping[int, str]) -> np.ndarray:
    labels = tuple(sorted(tints))
    return colours.rgb_table(tints[label] for label in labels)[positions(values, labels)]
