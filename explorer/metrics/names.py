"""What the literature calls the measures: their names spelt out, and their synonyms."""

from explorer.metrics.measure import Measure

_SPELT_OUT = {
    "dice": "Dice similarity coefficient",
    "iou": "intersection over union",
    "miou": "mean intersection over union",
    "macc": "mean class accuracy",
    "mae": "mean absolute error",
    "s_measure": "structure measure",
    "weighted_f": "weighted F-measure",
    "f": "F-measure",
    "e": "E-measure",
    "e_measure": "enhanced-alignment measure",
    "ber": "balanced error rate",
    "fpr": "false positive rate",
    "mcc": "Matthews correlation coefficient",
    "auc": "area under the ROC curve",
    "auroc": "area under the ROC curve",
    "hce": "human correction efforts",
    "si_mae": "size-invariant mean absolute error",
    "hd": "Hausdorff distance",
    "hd95": "95th-percentile Hausdorff distance",
    "assd": "average symmetric surface distance",
    "masd": "mean average surface distance",
    "nsd": "normalised surface distance",
    "cldice": "centreline Dice",
    "pq": "panoptic quality",
    "sq": "segmentation quality",
    "rq": "recognition quality",
    "box_ap": "average precision",
    "class_ap": "average precision",
    "edge_ap": "average precision",
    "pixel_ap": "pixel-wise average precision",
    "froc": "free-response ROC score",
    "ods": "F-measure at the optimal data set scale",
    "ois": "F-measure at the optimal image scale",
    "goc": "global over-classification error",
    "guc": "global under-classification error",
    "gtc": "global total classification error",
    "missed_share": "share of missed parcels",
    "ciou": "cumulative intersection over union",
    "lr_plus": "positive likelihood ratio",
    "brier": "Brier score",
    "nll": "negative log-likelihood",
    "ece": "expected calibration error",
    "kce": "kernel calibration error",
}
_SYNONYMS = {
    "dice": "DSC, Sørensen, Sorensen, F1",
    "f1": "Dice, DSC, F-score",
    "f_beta": "F-measure, F-score, Fbeta",
    "e_measure": "E-measure",
    "iou": "Jaccard index",
    "miou": "Jaccard index",
    "recall": "sensitivity, true positive rate, TPR",
    "class_sensitivity": "recall, true positive rate, TPR",
    "precision": "positive predictive value, PPV",
    "class_precision": "positive predictive value, PPV",
    "specificity": "true negative rate, TNR",
    "class_specificity": "true negative rate, TNR",
    "accuracy": "pixel accuracy, overall accuracy, OA",
    "hd95": "95HD, robust Hausdorff",
    "assd": "ASD, average surface distance",
    "masd": "MSD, mean surface distance",
    "nsd": "surface Dice, surface DSC, normalized surface Dice",
    "cldice": "centerline Dice",
    "volume_error": "relative volume difference, RVD",
    "boundary_f": "contour accuracy, BF score, J&F",
    "auc": "AUROC",
    "auroc": "AUC",
    "box_ap": "mAP",
    "nll": "log loss, cross-entropy",
}
_MODES = {"max": "maximum", "min": "minimum", "mean": "mean", "adaptive": "adaptive"}


def spelt_out(entry: Measure) -> str:
    """Its name in words, or "" if its label is that already."""
    mode, _, base = entry.name.partition("_")
    mode, base = (_MODES[mode], base) if mode in _MODES else ("", entry.name)
    return f"{mode} {_SPELT_OUT[base]}".strip() if entry.builtin and base in _SPELT_OUT else ""


def synonyms(entry: Measure) -> str:
    """With commas between."""
    return _SYNONYMS.get(entry.name, "") if entry.builtin else ""
