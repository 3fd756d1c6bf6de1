"""Parcels and edges as images of small codes, with the colour and the words for each code.

A higher code is a worse pixel, so that a large scene can be shown by its blocks' worst.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from explorer.metrics.core.overlaps import Objects
from explorer.metrics.edges.bsds import EdgeMatch
from explorer.metrics.parcels.objects import FAULT_KINDS, Faults, ParcelEvidence
from explorer.plots import colours

NODATA = (colours.IGNORED, "Nodata")


class Key(NamedTuple):
    """Code 0 is clear, and code 1 is nodata."""

    colours: tuple[str, ...]
    names: tuple[str, ...]

    @classmethod
    def of(cls, nothing: str, *entries: tuple[str, str]) -> "Key":
        return cls(*zip((colours.CLEAR, nothing), NODATA, *entries, strict=True))

    @property
    def legend(self) -> list[tuple[str, str]]:
        return list(zip(self.colours[2:], self.names[2:], strict=True))


def _scale(nothing: str, name: str, stops: Sequence[str]) -> Key:
    shades = colours.ramp(*stops, steps=101)
    return Key.of(nothing, *((shade, f"{name} {step / 100:.2f}") for step, shade in enumerate(shades)))


ERROR_STOPS = colours.HEAT[1:]
OVER, UNDER = (_scale("No predicted parcel", name, ERROR_STOPS) for name in ("OC", "UC"))
STRENGTH = _scale("", "Prediction", colours.GREYS)
AGREEMENT_STOPS = ("#2a5f8f", colours.GT, "#d9f0ff")
AGREEMENT = _scale("No true edge", "Share of annotators", AGREEMENT_STOPS)
TRUE_EDGES = Key.of("No true boundary", (colours.GT, "True boundary"))
PREDICTED = Key.of("No predicted parcel", (colours.PRED + "70", "Prediction"))
FAULT_COLOURS = {"merged": colours.KINDS[2], "split": "#2fbf91", "missed": colours.FN, "invented": colours.FP}
FAULTS = Key.of(
    "No parcel", ("#39414f", "Other"), *((colour, kind.capitalize()) for kind, colour in FAULT_COLOURS.items())
)
MATCHES = Key.of(
    "No edge", ("#66748a", "GT, matched"), (colours.TP, "Matched"), (colours.FN, "Missed"), (colours.FP, "False")
)


def coded(layers: Sequence[np.ndarray], void: np.ndarray | None) -> np.ndarray:
    """Masks as the codes 2, 3, …; a later one covers an earlier."""
    codes = np.zeros(layers[0].shape, np.uint8) if void is None else void.astype(np.uint8)
    for code, layer in enumerate(layers, 2):
        codes[layer.astype(bool, copy=False)] = code
    return codes


def scaled(values: np.ndarray) -> np.ndarray:
    """Values from 0 to 1 as the codes of a scale."""
    return (np.rint(values * np.float32(100)) + 2).astype(np.uint8)


def match_codes(match: EdgeMatch, void: np.ndarray | None) -> np.ndarray:
    codes = coded([match.matched_gt, match.matched_pred, match.unmatched_gt, match.unmatched_pred], void)
    codes[match.matched_pred] = 3  # Where annotators differ, the predicted pixel's own outcome shows.
    return codes


def apart(labels: np.ndarray) -> np.ndarray:
    """The parcels as a mask, with a gap between ids that touch."""
    mask = labels != 0
    if labels.dtype != np.bool_:
        mask[1:] &= (labels[1:] == labels[:-1]) | (labels[:-1] == 0)
        mask[:, 1:] &= (labels[:, 1:] == labels[:, :-1]) | (labels[:, :-1] == 0)
    return mask


def parcel_codes(parcels: Objects, codes: np.ndarray, void: np.ndarray | None) -> np.ndarray:
    """An image from one code for each parcel."""
    image = np.where(apart(parcels.labels), np.append(0, codes).astype(np.uint8)[parcels.labels], 0)
    return image if void is None else np.maximum(image, void)


def fault_codes(evidence: ParcelEvidence, faults: Faults, void: np.ndarray | None) -> np.ndarray:
    """A predicted parcel with two faults shows the smaller."""
    codes = np.array([FAULTS.colours.index(FAULT_COLOURS[kind]) for kind in FAULT_KINDS], np.uint8)
    last_fault = np.full(evidence.pred.count, -1)
    np.maximum.at(last_fault, faults.pred[1], faults.pred[0])
    found = np.append(codes[faults.kinds], FAULTS.names.index("Other"))[last_fault]
    true = np.where(evidence.missed, codes[FAULT_KINDS.index("missed")], 0)
    return np.maximum(parcel_codes(evidence.pred, found, void), parcel_codes(evidence.gt, true, None))
