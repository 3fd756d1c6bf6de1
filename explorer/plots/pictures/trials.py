"""A meta-measure's trial on label maps or volumes, as flat pictures."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from explorer.data.masks.resize import resize_nearest
from explorer.plots import colours
from explorer.plots.layers.planes import planes_of
from explorer.plots.pictures.labels import positions
from explorer.studies.meta.findings import TrialEvidence


def drawable(evidence: TrialEvidence) -> TrialEvidence:
    """With label maps as 8-bit RGB. A volume is projected, as no one slice need hold both its GTs."""
    if not evidence.holds_labels:
        return evidence
    flat = [
        {name: _projected(each, evidence) for name, each in side.items()} for side in (evidence.truths, evidence.maps)
    ]
    planes = [each for side in flat for each in side.values()]
    window = _window(planes) if is_volume(evidence) else np.s_[:, :]
    found = dict.fromkeys(label for each in planes for label in np.unique(each).tolist())
    tints = colours.class_colours(found) | {0: "#000000"}
    labels = tuple(sorted(tints))
    table = colours.rgb_table(tints[label] for label in labels)

    def painted(side: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {name: table[positions(each[window], labels)] for name, each in side.items()}

    return replace(evidence, truths=painted(flat[0]), maps=painted(flat[1]), outputs={})


def is_volume(evidence: TrialEvidence) -> bool:
    return next(iter(evidence.truths.values())).ndim == 3 and evidence.holds_labels


def _projected(values: np.ndarray, evidence: TrialEvidence) -> np.ndarray:
    """The highest label along each line through the axial slices, on square pixels."""
    if values.ndim == 2:
        return values
    plane = planes_of(evidence.affine)[0]
    flat = plane.cut(values.max(axis=plane.axis, keepdims=True), 0)
    steps = np.array(evidence.spacing or (1, 1, 1))[list(plane.axes)]
    return resize_nearest(flat, tuple(np.rint(flat.shape * np.minimum(steps / steps.min(), 20)).astype(int)))


def _window(planes: list[np.ndarray]) -> tuple[slice, ...]:
    """A square round all that they hold."""
    used = np.argwhere(np.any(planes, axis=0))
    if not len(used):
        return np.s_[:, :]
    centre, reach = (used.min(axis=0) + used.max(axis=0)) // 2, int(0.6 * np.ptp(used, axis=0).max()) + 4
    return tuple(np.s_[max(each - reach, 0) : each + reach + 1] for each in centre)
