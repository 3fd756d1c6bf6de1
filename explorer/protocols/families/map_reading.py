"""A protocol's steps from a file to a scorable pair, and the traps that the pair walks into."""

import numpy as np

from explorer.data.formats.decode import Source
from explorer.data.masks.photo import lazy_photo
from explorer.data.masks.prediction import read_prediction
from explorer.data.notes import CommonNotes, FileNote, applicable
from explorer.metrics.core.arrays import full_scale
from explorer.metrics.maps.pair import MapPair, Truth
from explorer.protocols.family import MaskCheck
from explorer.protocols.protocol import Protocol

_FEW_LEVELS = 10 / 255
_FAINT = 1 / 8
# How much higher the background's mean must be than the object's for a map to look inverted.
_INVERSION_MARGIN = 0.2


def prepare(
    pred: Source | None,
    truth: Truth,
    protocol: Protocol,
    holds_masks: MaskCheck = lambda: True,
    image: Source | None = None,
) -> tuple[MapPair, list[FileNote]]:
    levels, notes = read_prediction(pred, truth.mask.shape, protocol.reading, holds_masks)
    photo = lazy_photo(image, truth.mask.shape, protocol.reading)
    pair = MapPair.from_levels(levels, truth, stretch=protocol.stretch, photo=photo)
    traps = _traps(pair, protocol)
    if CommonNotes.LIKE_LABELS in notes:  # It names the cause of these.
        traps = [note for note in traps if note not in (CommonNotes.NOISE_STRETCHED, CommonNotes.FAINT)]
    return pair, notes + traps


def truth_traps(truth: Truth) -> list[FileNote]:
    return [CommonNotes.EMPTY_TRUTH] if truth.area == 0 else []


def _traps(pair: MapPair, protocol: Protocol) -> list[FileNote]:
    options, area = protocol.conventions, pair.truth.area
    (off, on), full = pair.class_sums, full_scale(pair.levels)
    cuts_at_mean = isinstance(options.threshold, str) or any("adaptive" in name for name in protocol.measures)
    found = {
        CommonNotes.NOISE_STRETCHED: pair.span <= _FEW_LEVELS * full,
        CommonNotes.INVERTED: 0 < area < pair.size and off / (pair.size - area) - on / area > _INVERSION_MARGIN,
        CommonNotes.ZERO_MAP_SELECTS_ALL: off + on == 0 and cuts_at_mean and options.compare == ">=",
        CommonNotes.STRETCHED_UNLIKE_SALMETRIC: options.empty == "salmetric" and pair.span < full,
    }
    if protocol.reading.foreground or not protocol.stretch:
        found[CommonNotes.FAINT] = 0 < pair.levels.max() <= _FAINT * full
    elif _FEW_LEVELS * full < pair.span and pair.levels.dtype == np.uint8:
        found[CommonNotes.FAINT] = pair.low + pair.span <= _FAINT * full
    if options.empty in ("salmetric", "kvasir", "pranet"):
        counts = pair.counts(0.5, strict=options.compare == ">")
        found[CommonNotes.FREE_PRECISION] = options.empty != "pranet" and bool(counts.tp + counts.fp == 0)
        found[CommonNotes.SPECIFICITY_ZEROED] = options.empty == "pranet" and bool(pair.counts(1.0).tp == 0)
    return applicable(found)
