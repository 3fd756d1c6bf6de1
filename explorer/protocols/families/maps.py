"""Grey maps and binary masks. A protocol named after a paper follows that paper's released code, traps and all."""

from dataclasses import replace

import numpy as np

from explorer._options import Choice, Spec
from explorer.data.datasets.dataset import Case
from explorer.data.masks.truth import read_truth
from explorer.data.reading import Reading
from explorer.metrics.catalogue import get_measure
from explorer.metrics.maps import steps
from explorer.metrics.maps.entries.shape import DISTANCES
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair, Truth
from explorer.metrics.measure import Measure
from explorer.protocols.families.map_reading import prepare, truth_traps
from explorer.protocols.family import Family, MaskCheck, Prepared, Reference, Scored
from explorer.protocols.protocol import Protocol, names

_PROTOCOLS: tuple[Protocol, ...] = (
    Protocol(
        name="saliency",
        summary="The nine usual measures for salient and camouflaged objects.",
        source="CODToolbox, comparing with ≥ throughout",
        measures=names("s_measure weighted_f mae max_f mean_f adaptive_f max_e mean_e adaptive_e"),
    ),
    Protocol(
        name="egnet",
        summary="Max F from averaged precision and recall; an empty prediction has precision 1.",
        source="EGNet, arXiv 1908.08297, and its tool SalMetric",
        measures=names("max_f_of_means mae s_measure"),
        conventions=Conventions(compare=">", empty="salmetric"),
    ),
    Protocol(
        name="d3net",
        summary="The four measures of RGB-D saliency benchmarks.",
        source="D3Net, arXiv 1907.06781",
        measures=names("s_measure max_f max_e mae"),
    ),
    Protocol(
        name="sinet",
        summary="The four measures of camouflage benchmarks, also per COD10K super-class.",
        source="SINet, arXiv 2102.10274",
        measures=names("s_measure mean_e weighted_f mae"),
        class_field=3,
    ),
    Protocol(
        name="anet",
        summary="Raw maps, cut at their mean plus one standard deviation. F is per image, unlike in its code.",
        source="ANet, arXiv 2105.09451",
        measures=names("f_beta iou mae"),
        stretch=False,
        conventions=Conventions(threshold="mean+sd"),
    ),
    Protocol(
        name="anet-fixed",
        summary="Raw maps cut at 0.5, for sets with empty GTs. Two empty masks score 1.",
        source="ANet, arXiv 2105.09451",
        measures=names("f_beta iou mae"),
        stretch=False,
        conventions=Conventions(empty="one"),
    ),
    Protocol(
        name="polyp",
        summary="Dice and IoU averaged over 256 thresholds; all ratios are 0 when TP = 0.",
        source="PraNet's MATLAB code, which HarDNet-MSEG also ships",
        measures=names(
            "mean_dice mean_iou weighted_f s_measure mean_e mae max_e max_dice max_iou "
            "mean_recall max_recall mean_specificity max_specificity"
        ),
        reading=Reading(interpolation="bicubic"),
        conventions=Conventions(empty="pranet"),
    ),
    Protocol(
        name="kvasir",
        summary="Masks at 512×512, cut above 0.5, with the true F2.",
        source="Kvasir-SEG benchmark, arXiv 2011.07631",
        measures=names("iou dice recall precision accuracy f2"),
        stretch=False,
        reading=Reading(size=512),
        conventions=Conventions(compare=">", empty="kvasir"),
    ),
)
_CURVES = ("precision", "recall", "f", "e", "dice", "iou", "fpr")


class Maps(Family[Protocol, Truth, MapPair]):
    protocols = _PROTOCOLS
    reads = (*Family.reads, "interpolation", "size", "foreground", "logits", "scale")
    has_one_array = True
    preparation = (Spec("stretch", True, Choice(minmax=True, none=False), "Stretch each map to 0–1", "stretch", True),)
    averages = (*Family.averages, "score")
    scores_grey_maps = has_fixed_evidence = True

    def read_truth(self, case: Case, protocol: Protocol) -> Reference[Truth]:
        truth, notes = read_truth(case.gt, protocol.reading)
        return Reference(truth, truth.mask.shape, truth.area / truth.mask.size, notes + truth_traps(truth))

    def read_pair(
        self, case: Case, method: str, reference: Reference[Truth], protocol: Protocol, holds_masks: MaskCheck
    ) -> Prepared[MapPair]:
        return Prepared(*prepare(case.preds[method], reference.truth, protocol, holds_masks, case.image))

    def labelled(self, measure: Measure, protocol: Protocol) -> Measure:
        unit = "mm" if protocol.conventions.spacing else "px"
        if measure.name == "nsd":
            return replace(measure, label=f"NSD at {protocol.conventions.tolerance:g} {unit}")
        return replace(measure, label=f"{measure.label} ({unit})") if measure.name in DISTANCES else measure

    def curves(self, scored: Scored) -> dict[str, np.ndarray]:
        if "sweep" not in scored.evidence:
            return {}
        swept = get_measure("max_f")
        curves = {name: scored.terms(replace(swept, _terms=steps.CURVES[name])) for name in _CURVES}
        return {"threshold": scored.protocol.conventions.sweep, **curves}


FAMILY = Maps()
