# The public names. Each is imported on first use.
from .boxes.geometry import Boxes as Boxes, boxes_from_mask as boxes_from_mask
from .boxes.matching import DetectionEvidence as DetectionEvidence, match_boxes as match_boxes
from .catalogue import get_measure as get_measure, measures as measures, register_measure as register_measure
from .classes.calibration import (
    Reliability as Reliability,
    brier as brier,
    class_ece as class_ece,
    ece as ece,
    kce as kce,
    nll as nll,
    reliability as reliability,
    root_brier as root_brier,
)
from .classes.classification import (
    auroc as auroc,
    balanced_accuracy as balanced_accuracy,
    class_ap as class_ap,
    class_f_beta as class_f_beta,
    class_precision as class_precision,
    class_sensitivity as class_sensitivity,
    class_specificity as class_specificity,
    expected_cost as expected_cost,
    lr_plus as lr_plus,
    net_benefit as net_benefit,
    sensitivity_at_specificity as sensitivity_at_specificity,
    weighted_kappa as weighted_kappa,
)
from .classes.predictions import Predictions as Predictions
from .counts import Counts as Counts
from .edges.bsds import EdgeEvidence as EdgeEvidence, edge_evidence as edge_evidence
from .edges.scores import edge_ap as edge_ap, ods as ods, ois as ois
from .edges.thinning import suppress_non_maxima as suppress_non_maxima
from .instances.panoptic import InstanceEvidence as InstanceEvidence, match_instances as match_instances
from .instances.scores import pq as pq, rq as rq, sq as sq
from .labels.confusion import (
    Confusion as Confusion,
    ber as ber,
    confusion_matrix as confusion_matrix,
    kappa as kappa,
    macc as macc,
    mcc as mcc,
    miou as miou,
)
from .labels.contour import boundary_f as boundary_f
from .labels.shape import boundary_iou as boundary_iou, cldice as cldice
from .labels.soft import cross_entropy as cross_entropy, soft_dice as soft_dice, soft_iou as soft_iou
from .labels.surface.distances import (
    DirectedDistances as DirectedDistances,
    SurfaceDistances as SurfaceDistances,
    assd as assd,
    hd as hd,
    hd95 as hd95,
    masd as masd,
    nsd as nsd,
    surface_distances as surface_distances,
)
from .labels.topology import betti_error as betti_error
from .maps.absolute import mae as mae
from .maps.breakdown import (
    Breakdown as Breakdown,
    ErrorKind as ErrorKind,
    Fix as Fix,
)
from .maps.context import camouflage_context_measure as camouflage_context_measure, context_measure as context_measure
from .maps.effort import hce as hce
from .maps.multiscale import msiou as msiou
from .maps.options import Conventions as Conventions
from .maps.size_invariant import si_mae as si_mae
from .maps.structure import (
    Block as Block,
    ObjectTerm as ObjectTerm,
    StructureEvidence as StructureEvidence,
    s_measure as s_measure,
    s_measure_evidence as s_measure_evidence,
)
from .maps.thresholded import (
    accuracy as accuracy,
    auc as auc,
    dice as dice,
    e_measure as e_measure,
    f_beta as f_beta,
    iou as iou,
    pixel_ap as pixel_ap,
    precision as precision,
    recall as recall,
    specificity as specificity,
    sweep as sweep,
)
from .maps.weighted import (
    WeightedEvidence as WeightedEvidence,
    weighted_f as weighted_f,
    weighted_f_evidence as weighted_f_evidence,
)
from .measure import Measure as Measure
from .objects.coco import match_coco as match_coco
from .objects.ranking import box_ap as box_ap, froc as froc
from .parcels.boundaries import boundary_mask as boundary_mask
from .parcels.objects import (
    ParcelEvidence as ParcelEvidence,
    ParcelFault as ParcelFault,
    parcel_evidence as parcel_evidence,
)
from .parcels.scores import goc as goc, gtc as gtc, guc as guc
from .referring.scores import ciou as ciou, giou as giou
from .referring.targets import (
    ReferringEvidence as ReferringEvidence,
    muse_evidence as muse_evidence,
    referring_evidence as referring_evidence,
)

# isort: off
# Entries of the catalogue, each called as `max_f(pred, gt, **conventions)`. See `Measure` and `Conventions`.
from .maps.by_name import (
    adaptive_accuracy as adaptive_accuracy, adaptive_ber as adaptive_ber, adaptive_dice as adaptive_dice,
    adaptive_e as adaptive_e, adaptive_f as adaptive_f, adaptive_fpr as adaptive_fpr, adaptive_iou as adaptive_iou,
    adaptive_kappa as adaptive_kappa, adaptive_msiou as adaptive_msiou, adaptive_precision as adaptive_precision,
    adaptive_recall as adaptive_recall, adaptive_si_f as adaptive_si_f, adaptive_specificity as adaptive_specificity,
    f1 as f1, f2 as f2, f_of_means as f_of_means, fpr as fpr, max_accuracy as max_accuracy, max_dice as max_dice,
    max_e as max_e, max_f as max_f, max_f_of_means as max_f_of_means, max_iou as max_iou, max_kappa as max_kappa,
    max_msiou as max_msiou, max_precision as max_precision, max_recall as max_recall, max_si_f as max_si_f,
    max_specificity as max_specificity, mean_accuracy as mean_accuracy, mean_ber as mean_ber, mean_dice as mean_dice,
    mean_e as mean_e, mean_f as mean_f, mean_fpr as mean_fpr, mean_iou as mean_iou, mean_kappa as mean_kappa,
    mean_msiou as mean_msiou, mean_precision as mean_precision, mean_recall as mean_recall, mean_si_f as mean_si_f,
    mean_specificity as mean_specificity, min_ber as min_ber, min_fpr as min_fpr, si_auc as si_auc, si_f as si_f,
    smoothed_dice as smoothed_dice,
)  # fmt: skip
from .loss.class_breakdown import ClassBreakdown as ClassBreakdown
from .loss.on_arrays import class_breakdown as class_breakdown, error_breakdown as error_breakdown, loss_map as loss_map
