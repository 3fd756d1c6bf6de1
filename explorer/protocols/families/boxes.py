"""Detections: boxes with classes and scores, from JSON, tables or masks."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from explorer.data.boxes.pairing import is_classless, pair_boxes
from explorer.data.boxes.sources import TABLES, TrueBoxes, read_detections, read_true_boxes
from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.formats.decode import EXTENSIONS, PathLike
from explorer.data.formats.parsed_files import state_of
from explorer.data.notes import FileNote
from explorer.metrics.boxes.geometry import covered_share, strongest_on_each
from explorer.metrics.boxes.options import BoxOptions
from explorer.metrics.boxes.pair import BoxPair
from explorer.protocols.families.box_files import class_numbers, gather_box_files, numbered_overlaps
from explorer.protocols.families.objects import ObjectFamily
from explorer.protocols.family import Family, Gathered, MaskCheck, Prepared, Reference
from explorer.protocols.protocol import Protocol, names


def _capped(limit: int) -> FileNote:
    return FileNote(
        f"a class has over {limit:,} detections, and the weaker ones were dropped, which lowers recall and AP where "
        "objects are that many; --set max_detections=none scores them all",
        True,
    )


class Detections(ObjectFamily[TrueBoxes, BoxPair]):
    protocols = (
        Protocol(
            name="kvasir-detection",
            summary="All-point AP over IoU 0.25 to 0.75, with inclusive corners.",
            source="Kvasir-SEG benchmark, arXiv 2011.07631, and the EAD2019 toolkit",
            family="boxes",
            measures=names("box_ap box_ap25 box_ap50 box_ap75"),
            stretch=False,
            average="pooled",
            conventions=BoxOptions(matching="voc", ap_over="0.25-0.75", corners="inclusive"),
        ),
        Protocol(
            name="coco",
            summary="101-point AP over IoU 0.5 to 0.95, with crowds and at most 100 detections of a class.",
            source="Lin et al., arXiv 1405.0312, and pycocotools",
            family="boxes",
            measures=names("box_ap box_ap50 box_ap75"),
            stretch=False,
            average="pooled",
            conventions=BoxOptions(ap_over="0.5-0.95", ap="101-point", max_detections=100),
        ),
    )
    reads = (*Family.reads, "foreground", "logits", "scale", "relabel_gt", "relabel_pred")
    extensions = (*TABLES, *EXTENSIONS)

    def pair_files(
        self, gt: PathLike, preds: Mapping[str, PathLike], images: PathLike | None, name: str, protocol: Protocol
    ) -> Dataset:
        return pair_boxes(gt, preds, images, name, protocol.reading, protocol.conventions)

    def settle(self, protocol: Protocol, dataset: Dataset) -> Protocol:
        protocol = super().settle(protocol, dataset)
        return protocol.override(classes="ignore") if is_classless(dataset, protocol.conventions) else protocol

    def read_truth(self, case: Case, protocol: Protocol) -> Reference[TrueBoxes]:
        truth, notes = read_true_boxes(case, protocol.reading, protocol.conventions)
        return Reference(truth, truth.boxes.shape or (), covered_share(truth.boxes.corners, truth.boxes.shape), notes)

    def read_pair(
        self, case: Case, method: str, reference: Reference[TrueBoxes], protocol: Protocol, holds_masks: MaskCheck
    ) -> Prepared[BoxPair]:
        options, true = protocol.conventions, reference.truth.boxes
        found, notes = read_detections(case, method, reference.truth, protocol.reading, options, holds_masks)
        if options.classes == "ignore":
            found, true = (replace(each, classes=np.full(len(each), "object")) for each in (found, true))
        pair = BoxPair(found, true, options)
        return Prepared(pair, [*notes, _capped(options.max_detections)] if pair.is_capped else notes)

    def label_overlaps(self, reference: Reference[TrueBoxes], pair: BoxPair, protocol: Protocol) -> np.ndarray | None:
        """Each true box with the strongest detection on it, whatever its class."""
        if len(pair.classes) < 2 or not (len(pair.pred) and len(pair.gt)):
            return None
        strongest = strongest_on_each(pair.pred, pair.gt, [0, len(pair.pred)], [0, len(pair.gt)])
        true, own = pair.gt.classes[strongest >= 0], pair.pred.classes[strongest[strongest >= 0]]
        return numbered_overlaps(*(class_numbers(each.tolist(), reference.truth.file) for each in (true, own)))

    def gather_at_once(self, dataset: Dataset, method: str, protocol: Protocol) -> dict[int, Gathered]:
        return gather_box_files(dataset, method, protocol)

    def cache_salt(self, case: Case, method: str, protocol: Protocol) -> str:
        # Many images share a file, and a photo may give the size.
        return f"{case.name}|{case.image}|{case.image and state_of(case.image)}"


FAMILY = Detections()
