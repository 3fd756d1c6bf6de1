"""Parcel masks, scored at the levels of pixels, edges and objects."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from explorer.data.datasets.dataset import Case
from explorer.data.masks.labels import LabelMap
from explorer.data.masks.parcels import read_parcels, read_true_parcels
from explorer.data.notes import FileNote, Notice, listed, plural
from explorer.metrics.measure import Measure
from explorer.metrics.parcels import boundaries as parcel_edges, objects as parcels
from explorer.metrics.parcels.entries import BOUNDARIES, GTPBD, OBJECTS
from explorer.metrics.parcels.options import ParcelOptions
from explorer.metrics.parcels.pair import ParcelPair
from explorer.protocols.family import Family, MaskCheck, Prepared, Reference, Scored
from explorer.protocols.protocol import Protocol, names

INVERTED = FileNote(
    "the inverse of the mask fits far better; it was scored as it is, so check which value is parcel", True
)
_MOST_RELEASED = 1000
_CUT_SHORT = Notice(
    f"the released script stops after {_MOST_RELEASED:,} files, in the order that the disk lists them. "
    "All were scored here, so its figures may differ.",
    True,
)
_THREE_LEVELS = "iou f1 precision recall accuracy miou macc ods ois goc guc gtc"
_SAFE = Protocol(
    name="parcels",
    summary="Pixel, edge and object levels without GTPBD's traps. Its ODS always equals its OIS.",
    source=f"{GTPBD}, with this project's rules for empty tiles and missed parcels",
    measures=names(f"{_THREE_LEVELS} missed_share"),
    family="parcels",
    stretch=False,
    average="pooled",
    conventions=ParcelOptions(),
)
_RELEASED = replace(
    _SAFE,
    name="gtpbd",
    summary="Pixel, edge and object levels as released: an empty prediction has no object error.",
    source=f"{GTPBD}, and its released script",
    measures=names(_THREE_LEVELS),
    conventions=ParcelOptions(form="released", objects="components"),
)


class _Trap(NamedTuple):
    evidence: str
    tally: Callable[[np.ndarray], np.ndarray]
    noun: str
    state: str
    outcome: str


_TRAPS = (
    _Trap(
        OBJECTS.key,
        parcels.blank_tiles,
        "tile",
        "with parcels and no prediction",
        "gives that a perfect 0 on GOC, GUC and GTC. --protocol parcels gives it 1",
    ),
    _Trap(
        OBJECTS.key,
        parcels.missed_parcels,
        "parcel",
        "missed",
        "leaves misses out of GOC, GUC and GTC. --protocol parcels reports their share",
    ),
    _Trap(
        BOUNDARIES.key,
        parcel_edges.tiles_without_boundary,
        "tile",
        "rightly without a boundary",
        "gives that 0 on ODS and OIS. --protocol parcels gives it 1",
    ),
)


class Parcels(Family[Protocol, LabelMap, ParcelPair]):
    protocols = (_SAFE, _RELEASED)
    reads = (*Family.reads, "foreground", "logits", "scale")
    has_one_array = True
    holds_ids = True
    shapes_as = "objects"

    def read_truth(self, case: Case, protocol: Protocol) -> Reference[LabelMap]:
        truth = read_true_parcels(case.gt, protocol.reading, protocol.conventions.objects)
        return Reference(truth, truth.values.shape, np.count_nonzero(truth.values) / truth.values.size, truth.notes)

    def read_pair(
        self, case: Case, method: str, reference: Reference[LabelMap], protocol: Protocol, holds_masks: MaskCheck
    ) -> Prepared[ParcelPair]:
        truth, options = reference.truth, protocol.conventions
        pred, notes = read_parcels(
            case.preds[method], truth, protocol.reading, options.objects, options.threshold, holds_masks
        )
        pair = ParcelPair(pred, truth.values, truth.void, options.tile)
        tp, fp, fn, tn = pair.pixel_vector(options)
        return Prepared(pair, [*notes, INVERTED] if 2 * tp < fn and 2 * tn < fp else notes)

    def labelled(self, measure: Measure, protocol: Protocol) -> Measure:
        if measure.name == "ods" and protocol.conventions.form == "released":
            return replace(measure, meaning="Edge level: boundary F1 averaged over tolerances of 1 to 5 px.")
        if measure.name == "gtc" and protocol.conventions.total == "sum":
            return replace(measure, range=(0.0, 2.0))
        return measure

    def notices(self, scored: Scored) -> list[Notice]:
        if scored.protocol.conventions.form != "released":
            return []
        found = [
            Notice(f"{which}: the released script {trap.outcome}.", True)
            for trap in _TRAPS
            if trap.evidence in scored.evidence
            and (which := counted(scored, trap.tally(scored.evidence[trap.evidence]), trap.noun, trap.state))
        ]
        return [*found, _CUT_SHORT] if len(scored.images) > _MOST_RELEASED else found


def counted(scored: Scored, counts: np.ndarray, noun: str, state: str) -> str:
    """How many things are in some state, and in which images; nothing if there are none."""
    where = f" (in {listed(scored.images[counts > 0], 3)})" if len(counts) > 1 else ""
    return f"{plural(int(counts.sum()), noun)} {state}{where}" if counts.any() else ""


FAMILY = Parcels()
