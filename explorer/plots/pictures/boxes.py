"""Detections as pictures."""

import math
from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageDraw

from explorer.data.datasets.dataset import Case
from explorer.metrics.boxes.pair import BoxPair
from explorer.plots import colours
from explorer.plots.overlay import overlay
from explorer.plots.pictures.thumbnails import Pictures, photo_of
from explorer.protocols.family import Reference
from explorer.protocols.protocol import Protocol

LEGEND = ((colours.TP, "Matched detection"), (colours.FP, "False detection"), (colours.FN, "Missed"))
_SIDE = 480


def shape_of(pair: BoxPair) -> tuple[int, ...]:
    """The image's, or else one that holds every box."""
    reach = np.concatenate([pair.pred.corners[:, 2:], pair.gt.corners[:, 2:]]).max(axis=0, initial=1)
    return pair.gt.shape or pair.pred.shape or (math.ceil(1.05 * reach[1]), math.ceil(1.05 * reach[0]))


def pictures(case: Case, reference: Reference, pair: BoxPair, protocol: Protocol) -> Pictures:
    shape, view = shape_of(pair), pair.at(pair.options.min_score)
    scale = _SIDE / max(shape)
    height, width = (max(1, round(side * scale)) for side in shape)
    photo = photo_of(case, (height, width), protocol)

    def drawn(*layers: tuple[Iterable, str]) -> np.ndarray:
        image = Image.new("RGBA", (width, height))
        for corners, colour in layers:
            for box in corners:
                ImageDraw.Draw(image).rectangle((box * scale).clip(-9, 2 * _SIDE).tolist(), outline=colour, width=4)
        return overlay(np.asarray(image), photo)

    pred, gt = pair.pred.corners, pair.gt.corners
    hits, false = pred[view.pairs[:, 0]], pred[view.false]
    outcome = drawn((false, colours.FP), (hits, colours.TP), (gt[view.missed], colours.FN))
    return Pictures(photo, drawn((gt, colours.GT)), drawn((hits, colours.PRED), (false, colours.PRED)), outcome)
