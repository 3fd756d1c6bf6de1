"""Generated pairs, on which properties are tried beside any of the user's own."""

import numpy as np
from scipy import ndimage

from explorer.studies.lab.pairs import Pair
from explorer.synthetic import errors, shapes
from explorer.synthetic.errors import Shape

_SIDE, _ROWS, _SLICES = 64, 56, 12


def generated_pairs(seed: int, *, labels: bool, volumes: bool) -> list[Pair]:
    """Six shapes, each with a close, a poor and a patchy prediction, and for grey maps a soft one."""
    far_disc = shapes.blob(_SIDE, radius=0.1, centre=(0.7, 0.8))
    masks = {
        "disc": shapes.blob(_SIDE, radius=0.3),
        "small disc": shapes.blob(_SIDE, radius=0.08, centre=(0.25, 0.8)),
        "two discs": shapes.blob(_SIDE, radius=0.15, centre=(0.25, 0.2)) | far_disc,
        "ring": shapes.ring(_SIDE),
        "digit": shapes.digit(_SIDE),
        "vessel": shapes.vessel(_SIDE),
    }
    random, pairs = np.random.default_rng(seed), []
    for name, plane in masks.items():
        mask = _volume(plane[:_ROWS:2, ::2]) if volumes else plane[:_ROWS]
        shape = Shape(mask)
        preds = {
            "rough": errors.jitter(shape, 1.5, random),
            "shifted": errors.shift(shape, 3, random) | errors.false_object(shape, 0.3, random) & ~mask,
            "patchy": errors.holes(shape, 0.3, random),
        }
        if labels:
            pairs += [Pair(f"{name}, {how}", pred.view(np.uint8), mask.view(np.uint8)) for how, pred in preds.items()]
            continue
        preds["shifted"] = _clouded(preds["shifted"], 0.6, random)
        preds["soft"] = _clouded(mask, 0.25, random)
        pairs += [Pair(f"{name}, {how}", pred, mask) for how, pred in preds.items()]
    return pairs


def _volume(plane: np.ndarray) -> np.ndarray:
    volume = np.zeros((*plane.shape, _SLICES), bool)
    volume[..., 2:8] = plane[..., None]
    return volume


def _clouded(mask: np.ndarray, share: float, random: np.random.Generator) -> np.ndarray:
    """A soft map, with a share of smooth noise."""
    cloud = ndimage.gaussian_filter(random.random(mask.shape), 4)
    cloud = (cloud - cloud.min()) / np.ptp(cloud)
    return np.rint(255 * ((1 - share) * ndimage.gaussian_filter(mask * 1.0, 1) + share * cloud)).astype(np.uint8)
