"""What the families of instance masks and of boxes have in common."""

from dataclasses import replace

import numpy as np

from explorer.data.datasets.dataset import Dataset
from explorer.data.notes import Notice, listed
from explorer.errors import InputError
from explorer.metrics.measure import Measure
from explorer.metrics.objects.entries import RANKED
from explorer.metrics.objects.options import NAMED_OVERLAPS
from explorer.metrics.objects.steps import curves_of
from explorer.protocols.family import Family, PairT, Scored, TruthT
from explorer.protocols.protocol import Protocol

RANKING = ("box_ap", *NAMED_OVERLAPS, "froc")


class ObjectFamily(Family[Protocol, TruthT, PairT]):
    def settle(self, protocol: Protocol, dataset: Dataset) -> Protocol:
        options = protocol.conventions
        if options.localisation == "centre" and options.distance is None:
            raise InputError("Matching by centre needs to know how far is near. Pass it, as in --set distance=10.")
        if options.by_position and (named := [name for name in protocol.measures if name in NAMED_OVERLAPS]):
            raise InputError(
                f"{named[0]} is AP at an overlap, and localisation={options.localisation} measures none. "
                "Choose others, as in --measures box_ap,froc,object_f."
            )
        return protocol

    def labelled(self, measure: Measure, protocol: Protocol) -> Measure:
        if measure.name not in ("object_f", "f_beta"):
            return measure
        return replace(measure, label=f"{measure.label.removesuffix('β')}{protocol.conventions.beta:g}")

    def notices(self, scored: Scored) -> list[Notice]:
        ranking = listed(name for name in scored.protocol.measures if name in RANKING)
        if not ranking or len(scored.images) < 2:
            return []
        found = []
        scores = np.concatenate([table[:, 1] for table in scored.evidence[RANKED.key]])
        scores = scores[~np.isnan(scores)]
        if len(scores) > 1 and scores.min() == scores.max():
            text = f"all detections have the same score, so they cannot be ranked. Prefer object_f to {ranking}."
            found.append(Notice(text, warning=True))
        if scored.protocol.average != "pooled":
            found.append(Notice(f"for {ranking}, all images' detections are ranked together, whatever the average."))
        return found

    def curves(self, scored: Scored) -> dict[str, np.ndarray]:
        if RANKED.key not in scored.evidence:
            return {}
        return curves_of(scored.evidence[RANKED.key], len(scored.classes), scored.protocol.conventions)
