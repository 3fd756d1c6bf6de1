"""Edge-probability maps of parcels, against boundaries derived from the parcel masks."""

from dataclasses import replace

import numpy as np

from explorer.data.datasets.dataset import Case
from explorer.data.masks.labels import LabelMap
from explorer.data.masks.parcels import cleared, read_true_parcels
from explorer.data.masks.prediction import read_prediction
from explorer.data.notes import FileNote, Notice
from explorer.metrics.core.arrays import full_scale
from explorer.metrics.parcels import boundaries as parcel_edges
from explorer.metrics.parcels.entries import GTPBD
from explorer.metrics.ridges.entries import COUNTS
from explorer.metrics.ridges.options import RidgeOptions
from explorer.metrics.ridges.pair import RidgePair
from explorer.protocols.families.edges import SweptEdges
from explorer.protocols.families.parcels import counted
from explorer.protocols.family import MaskCheck, Prepared, Reference, Scored
from explorer.protocols.protocol import Protocol, names

LINES = FileNote("it looks like lines, not parcels; if it already is a boundary mask, pass --set width=given", True)
AREAS = FileNote("it covers most of the image, so it looks like parcels; --set width=3 derives their boundaries", True)
INVERTED = FileNote("it is bright away from the boundaries, so it may be inverted or show parcels", True)
_INVERSION_MARGIN = 0.2


class Ridges(SweptEdges[LabelMap, RidgePair]):
    has_one_array = True
    protocols = (
        Protocol(
            name="gtpbd-edges",
            summary="Edge maps against parcel boundaries, pixel for pixel, with true precision.",
            source=GTPBD,
            measures=names("ods ois edge_ap"),
            family="ridges",
            stretch=False,
            average="pooled",
            conventions=RidgeOptions(),
        ),
    )
    shapes_as = "objects"
    curve = staticmethod(parcel_edges.pixel_edge_curve)

    def thresholds(self, protocol: Protocol) -> np.ndarray:
        return parcel_edges.PIXEL_THRESHOLDS

    def read_truth(self, case: Case, protocol: Protocol) -> Reference[LabelMap]:
        options = protocol.conventions
        truth = read_true_parcels(case.gt, protocol.reading, options.objects)
        area = np.count_nonzero(truth.values)
        if options.width == "given":
            edges, notes = truth.values != 0, [AREAS] if 2 * area > truth.values.size else []
        else:
            outline = parcel_edges.boundary_mask(truth.values, ignore=truth.void)
            edges = parcel_edges.boundary_mask(truth.values, width=options.width, ignore=truth.void)
            notes = [LINES] if 2 * np.count_nonzero(outline) > area else []
        return Reference(replace(truth, values=edges), edges.shape, float(edges.mean()), truth.notes + notes)

    def read_pair(
        self, case: Case, method: str, reference: Reference[LabelMap], protocol: Protocol, holds_masks: MaskCheck
    ) -> Prepared[RidgePair]:
        truth = reference.truth
        levels, notes = read_prediction(case.preds[method], reference.shape, protocol.reading, holds_masks)
        pair = RidgePair(cleared(levels, truth.void), truth.values, truth.void, protocol.conventions.tile)
        return Prepared(pair, [*notes, INVERTED] if _looks_inverted(pair) else notes)

    def notices(self, scored: Scored) -> list[Notice]:
        bare = parcel_edges.tiles_without_truth(scored.evidence[COUNTS.key])
        which = counted(scored, bare, "tile", "without a true boundary") if "ois" in scored.protocol.measures else ""
        return [Notice(f"{which}, which OIS counts as 0 whatever is predicted.", True)] if which else []


def _looks_inverted(pair: RidgePair) -> bool:
    off = ~pair.gt if pair.void is None else ~(pair.gt | pair.void)
    if not (pair.gt.any() and off.any()):
        return False
    away, along = (pair.pred[where].mean() / full_scale(pair.pred) for where in (off, pair.gt))
    return bool(away > 0.75 or away - along > _INVERSION_MARGIN)


FAMILY = Ridges()
