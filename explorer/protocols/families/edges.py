"""Edge maps against several annotators: the BSDS benchmark."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from explorer.data.datasets.dataset import Case, Dataset, pair_paths
from explorer.data.formats.decode import PathLike
from explorer.data.masks.annotators import annotator_files, list_truths, read_annotators
from explorer.data.masks.parcels import cleared
from explorer.data.masks.prediction import read_prediction
from explorer.data.notes import CommonNotes, FileNote, Notice, applicable, plural
from explorer.metrics.catalogue import get_measure
from explorer.metrics.core.arrays import full_scale
from explorer.metrics.edges import bsds as edges, thinning
from explorer.metrics.edges.entries import COUNTS
from explorer.metrics.edges.options import EdgeOptions
from explorer.metrics.edges.pair import EdgePair
from explorer.protocols.family import Family, MaskCheck, PairT, Prepared, Reference, Scored, TruthT
from explorer.protocols.protocol import Protocol, names

THICK = FileNote("its edges look thick, and the benchmark expects thin ones; --set nms=yes suppresses non-maxima", True)
INVERTED = FileNote("it is mostly bright, so it may show dark edges on white; --set invert=yes turns it over", True)
STILL_BRIGHT = FileNote("it is mostly bright once turned over, so --set invert=yes may be wrong for it", True)
THICK_TRUTH = FileNote("it is not thin lines on black, and a GT is not thinned, so recall cannot come near 1", True)
EMPTY_TRUTH = FileNote("no annotator marked an edge, so every predicted pixel is false", True)


class Annotations(NamedTuple):
    masks: list[np.ndarray]
    void: np.ndarray | None


class SweptEdges(Family[Protocol, TruthT, PairT]):
    """What the two kinds of edge map share: a sweep, and its precision and recall curve."""

    reads = (*Family.reads, "interpolation", "foreground", "logits", "scale")
    curve: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

    def thresholds(self, protocol: Protocol) -> np.ndarray:
        raise NotImplementedError

    def curves(self, scored: Scored) -> dict[str, np.ndarray]:
        entry = get_measure("ods", scored.protocol.family)
        terms = scored.terms(replace(entry, _terms=lambda vector, _: edges.curve_terms(*self.curve(vector))))
        precision, recall, f = np.split(terms, 3)
        return {"threshold": self.thresholds(scored.protocol), "precision": precision, "recall": recall, "f": f}


class Edges(SweptEdges[Annotations, EdgePair]):
    protocols = (
        Protocol(
            name="edges",
            summary="Thinned edges matched one to one with each annotator, at 99 thresholds.",
            source="The BSDS500 benchmark, Arbeláez et al., TPAMI 2011",
            measures=names("ods ois edge_ap"),
            family="edges",
            stretch=False,
            average="pooled",
            conventions=EdgeOptions(),
        ),
    )
    may_be_masks = True
    curve = staticmethod(edges.edge_curve)

    def thresholds(self, protocol: Protocol) -> np.ndarray:
        return edges.edge_thresholds(protocol.conventions.thresholds)

    def pair_files(
        self, gt: PathLike, preds: Mapping[str, PathLike], images: PathLike | None, name: str, protocol: Protocol
    ) -> Dataset:
        return pair_paths(list_truths(gt, preds.values()), preds, images, name=name, missing=protocol.reading.missing)

    def truth_files(self, case: Case) -> list[Path]:
        return annotator_files(case.gt)

    def read_truth(self, case: Case, protocol: Protocol) -> Reference[Annotations]:
        truths, notes = read_annotators(case.gt, protocol.reading)
        ignored = [truth.ignored for truth in truths if truth.ignored is not None]
        void = np.logical_or.reduce(ignored) if ignored else None
        masks = [cleared(truth.mask, void) for truth in truths]
        area = float(np.mean([np.count_nonzero(mask) / mask.size for mask in masks]))
        notes = [note for note in notes if note != CommonNotes.LOW_FOREGROUND]
        notes += [FileNote(f"it has {plural(len(masks), 'annotator')}")]
        notes += applicable({THICK_TRUTH: any(map(thinning.looks_thick, masks)), EMPTY_TRUTH: area == 0})
        return Reference(Annotations(masks, void), masks[0].shape, area, notes)

    def read_pair(
        self, case: Case, method: str, reference: Reference[Annotations], protocol: Protocol, holds_masks: MaskCheck
    ) -> Prepared[EdgePair]:
        (masks, void), options = reference.truth, protocol.conventions
        levels, notes = read_prediction(case.preds[method], reference.shape, protocol.reading, holds_masks)
        notes = [note for note in notes if note != CommonNotes.LIKE_LABELS]  # Regions are reported as thick edges.
        if options.invert and case.preds[method] is not None:
            levels = levels.dtype.type(full_scale(levels)) - levels
        if thinning.looks_inverted(levels):
            notes.append(STILL_BRIGHT if options.invert else INVERTED)
        elif not options.nms and thinning.looks_thick(levels):
            notes.append(THICK)
        levels = thinning.suppress_non_maxima(levels) if options.nms else levels
        return Prepared(EdgePair(cleared(levels, void), masks, void, options), notes)

    def notices(self, scored: Scored) -> list[Notice]:
        recall = edges.edge_curve(scored.evidence[COUNTS.key].sum(axis=0))[1]
        if "edge_ap" not in scored.protocol.measures or np.ptp(recall) or not recall.any():
            return []
        return [Notice("every threshold has the same recall, as with a binary map, so edge AP is 0.", True)]


FAMILY = Edges()
