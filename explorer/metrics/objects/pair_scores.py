"""The edge-level and object-level scores of one pair. Each takes the options of the evidence that it reduces."""

from typing import Any

from numpy.typing import ArrayLike

from explorer.metrics.edges import bsds as edges
from explorer.metrics.instances import panoptic as instances
from explorer.metrics.parcels import objects as parcels
from explorer.metrics.parcels.objects import Form, Total
from explorer.metrics.referring import targets as referring


def ods(pred: ArrayLike, gt: edges.Annotations, **options: Any) -> float:
    """The BSDS boundary F at the best threshold, interpolated. See `edge_evidence`."""
    return float(edges.ods(edges.edge_evidence(pred, gt, **options).vector))


def ois(pred: ArrayLike, gt: edges.Annotations, **options: Any) -> float:
    """The BSDS boundary F at the best of the thresholds tried. See `edge_evidence`."""
    return float(edges.ois(edges.edge_evidence(pred, gt, **options).vector))


def edge_ap(pred: ArrayLike, gt: edges.Annotations, **options: Any) -> float:
    """The area under the BSDS precision-recall curve. See `edge_evidence`."""
    return float(edges.edge_ap(edges.edge_evidence(pred, gt, **options).vector))


def goc(pred: ArrayLike, gt: ArrayLike, *, form: Form = "safe", **options: Any) -> float:
    """Over-segmentation of parcels, from 0 to 1; lower is better. See `parcel_evidence`.

    It is 1 if nothing is predicted, or 0 in GTPBD's "released" `form`.
    """
    return float(parcels.goc(parcels.parcel_evidence(pred, gt, **options).vector, form=form))


def guc(pred: ArrayLike, gt: ArrayLike, *, form: Form = "safe", **options: Any) -> float:
    """Under-segmentation of parcels, as `goc`."""
    return float(parcels.guc(parcels.parcel_evidence(pred, gt, **options).vector, form=form))


def gtc(pred: ArrayLike, gt: ArrayLike, *, form: Form = "safe", total: Total = "rms", **options: Any) -> float:
    """Both errors of parcels together, as `goc`. A `total` of "sum" gives GOC + GUC, from 0 to 2."""
    return float(parcels.gtc(parcels.parcel_evidence(pred, gt, **options).vector, form=form, total=total))


def pq(pred: ArrayLike, gt: ArrayLike, **options: Any) -> float:
    """Panoptic quality of two id masks, `sq` times `rq`; NaN without instances. See `match_instances`."""
    return float(instances.pq(instances.match_instances(pred, gt, **options).vector))


def sq(pred: ArrayLike, gt: ArrayLike, **options: Any) -> float:
    """The mean IoU of the matched instances. See `match_instances`."""
    return float(instances.sq(instances.match_instances(pred, gt, **options).vector))


def rq(pred: ArrayLike, gt: ArrayLike, **options: Any) -> float:
    """The F1 of instances. See `match_instances`."""
    return float(instances.rq(instances.match_instances(pred, gt, **options).vector))


def giou(pred: referring.Masks, gt: referring.Masks, **options: Any) -> float:
    """The mean IoU of some pairs of masks, two empty ones scoring 1. See `referring_evidence`."""
    return float(referring.giou(referring.referring_evidence(pred, gt, **options).vector))


def ciou(pred: referring.Masks, gt: referring.Masks, **options: Any) -> float:
    """Their summed intersection over their summed union. See `referring_evidence`."""
    return float(referring.ciou(referring.referring_evidence(pred, gt, **options).vector))
