"""Catalogue entries for grey maps and binary masks."""

from collections.abc import Iterator
from typing import NamedTuple

from explorer.metrics.maps import absolute, ranking, steps
from explorer.metrics.measure import Measure

_BLIND = "It depends on pixel counts alone, so it cannot see where the errors lie."
_ZERO = "0 when TP = 0, unless the empty-case rule says otherwise."
_ORDER_ONLY = "It sees only the order of the values: a faint map scores like a confident one."
_BENCHMARK = "Borji et al., TIP 2015, arXiv 1501.02741"


class _Ratio(NamedTuple):
    key: str
    label: str
    meaning: str
    source: str
    pitfall: str
    empty_case: str = _ZERO


_RATIOS = {
    "f_beta": _Ratio(
        "f",
        "F",
        "Precision and recall combined, favouring precision",
        "Achanta et al., CVPR 2009",
        "β² = 0.3 forgives a map for missing parts of the object.",
    ),
    "e_measure": _Ratio(
        "e",
        "E",
        "Agreement of each pixel, relative to the image means",
        "Fan et al., IJCAI 2018, arXiv 1805.10421",
        "The authors divide by N - 1, so a perfect mask scores just above 1.",
        "The share of right pixels when the GT is empty or full.",
    ),
    "dice": _Ratio(
        "dice", "Dice", "Overlap relative to the mean size", "Dice, 1945", "One pixel costs more on a small object."
    ),
    "iou": _Ratio(
        "iou", "IoU", "Overlap relative to the union", "Jaccard, 1912", "For one pair it says the same as Dice."
    ),
    "precision": _Ratio(
        "precision", "precision", "Share of the prediction that is right", _BENCHMARK, "It rewards predicting little."
    ),
    "recall": _Ratio(
        "recall", "recall", "Share of the object that is found", _BENCHMARK, "It rewards predicting everything."
    ),
    "specificity": _Ratio(
        "specificity",
        "specificity",
        "Share of the background that is left alone",
        "Yerushalmy, 1947",
        "It stays near 1 when the object is small.",
        "Undefined without background.",
    ),
}
_SINGLE_ONLY = {
    "f1": _RATIOS["dice"]._replace(label="F1", meaning="Precision and recall combined equally, the same as Dice"),
    "f2": _Ratio(
        "f2",
        "F2",
        "Precision and recall combined, favouring recall",
        "Jha et al., IEEE Access 2021, arXiv 2011.07631",
        "Kvasir-SEG's released code computes F1 under this name.",
    ),
    "accuracy": _Ratio(
        "accuracy",
        "accuracy",
        "Share of all pixels that are right",
        "Metz, 1978",
        "The background dominates it.",
        "Always defined.",
    ),
}
_FORMULAS = {
    "f": "(1 + β²)·TP / (β²·(TP + FN) + TP + FP), with β² = 0.3",
    "e": "Σ (1 + 2uv / (u² + v²))² / (4(N − 1)), with u and v the two masks less their means",
    "dice": "2·TP / (2·TP + FP + FN)",
    "iou": "TP / (TP + FP + FN)",
    "precision": "TP / (TP + FP)",
    "recall": "TP / (TP + FN)",
    "specificity": "TN / (TN + FP)",
    "f2": "5·TP / (5·TP + 4·FN + FP)",
    "accuracy": "(TP + TN) / N",
}
_IN_MODE = {
    "max": "max over thresholds of {}",
    "min": "min over thresholds of {}",
    "mean": "mean over thresholds of {}",
    "adaptive": "{}; the cut is min(2·mean p, 1)",
}
_MODES = (
    ("max", "at the best threshold", steps.SWEEP, steps.highest, "The threshold is chosen with the GT in hand."),
    ("mean", "averaged over thresholds", steps.SWEEP, steps.average, "A perfect mask averages below 1."),
    ("adaptive", "at twice the map's mean", steps.ADAPTIVE, steps.highest, "The cut is too high for large objects."),
)


def _threshold_measures() -> Iterator[Measure]:
    for ratio in _RATIOS.values():
        for mode, where, evidence, reduce, pitfall in _MODES:
            yield Measure(
                name=f"{mode}_{ratio.key}",
                label=f"{mode.capitalize()} {ratio.label}",
                meaning=f"{ratio.meaning}, {where}.",
                formula=_IN_MODE[mode].format(_FORMULAS[ratio.key]),
                empty_case=ratio.empty_case,
                source=ratio.source,
                pitfalls=(_BLIND, ratio.pitfall, pitfall),
                _evidence=evidence,
                _terms=steps.CURVES[ratio.key],
                _reduce=reduce,
            )
    for name, ratio in (_RATIOS | _SINGLE_ONLY).items():
        yield Measure(
            name=name,
            label=ratio.label[0].upper() + ratio.label[1:],
            meaning=f"{ratio.meaning}, at one threshold.",
            formula=_FORMULAS[ratio.key],
            kind="mask",
            empty_case=ratio.empty_case,
            source=ratio.source,
            pitfalls=(_BLIND, ratio.pitfall),
            _evidence=steps.CUT,
            _terms=steps.CURVES[ratio.key],
        )


MEASURES = (
    Measure(
        name="s_measure",
        label="S-measure",
        meaning="Structural likeness of four blocks, and evenness of object and background.",
        formula="α·object term + (1 − α)·area-weighted SSIM of four blocks split at the GT's centroid, with α = 0.5",
        empty_case="1 - mean(pred) for an empty GT, mean(pred) for a full one.",
        source="Fan et al., ICCV 2017, arXiv 1708.00786",
        pitfalls=(
            "A block without foreground scores 1 if the map is flat there, and 0 if one pixel differs.",
            "Shuffling pixels within a block and class leaves it unchanged.",
        ),
        _evidence=steps.STRUCTURE,
    ),
    Measure(
        name="weighted_f",
        label="Weighted F",
        meaning="F1 that forgives isolated misses and punishes distant false alarms.",
        formula="2PR / (P + R), from |p − g| smoothed within the object and weighted by distance outside it",
        empty_case="0 for an empty GT.",
        source="Margolin et al., CVPR 2014",
        pitfalls=("An empty prediction earns credit where the object touches the image border.",),
        _evidence=steps.WEIGHTED,
    ),
    Measure(
        name="mae",
        label="MAE",
        meaning="Mean absolute difference between the map and the GT.",
        formula="mean of |p − g|",
        higher_is_better=False,
        empty_case="mean(pred) for an empty GT.",
        source="Perazzi et al., CVPR 2012",
        pitfalls=("An empty prediction scores well when the object is small.", _BLIND),
        _evidence=steps.SOFT,
        _terms=steps.of_counts(lambda soft, _: absolute.mean_error(soft)),
    ),
    *_threshold_measures(),
    Measure(
        name="max_f_of_means",
        label="Max F of means",
        meaning="Best F of the precision and recall averaged over images.",
        formula="max over thresholds of (1 + β²)·PR / (β²·P + R), with P and R averaged over images first",
        empty_case=_ZERO,
        source=_BENCHMARK,
        pitfalls=("Papers also call it max F, but over a data set it runs higher than max_f.", _BLIND),
        _evidence=steps.SWEEP,
        _terms=steps.precision_and_recall,
        _reduce=steps.best_f_of_rates,
    ),
    Measure(
        name="f_of_means",
        label="F of means",
        meaning="F of the precision and recall averaged over images, at one threshold.",
        formula="(1 + β²)·PR / (β²·P + R), with P and R averaged over images first",
        empty_case=_ZERO,
        source="ANet's evaluation code, arXiv 2105.09451",
        pitfalls=("Papers also call it F, but over a data set it runs higher than f_beta.", _BLIND),
        _evidence=steps.CUT,
        _terms=steps.precision_and_recall,
        _reduce=steps.best_f_of_rates,
    ),
    Measure(
        name="auc",
        label="AUC",
        meaning="Chance that an object pixel has a higher value than a background pixel.",
        formula="area under recall against FP / (FP + TN) over the sweep, by trapezoids",
        empty_case="Undefined without foreground or without background.",
        source=_BENCHMARK,
        pitfalls=(_ORDER_ONLY, "A large background hides false alarms."),
        _evidence=steps.SWEEP,
        _terms=steps.of_counts(lambda sweep, _: ranking.roc_area(sweep)[..., None]),
    ),
    Measure(
        name="pixel_ap",
        label="Pixel AP",
        meaning="Precision averaged over levels of recall.",
        formula="mean over recalls r = 0, 0.1, …, 1 of the best precision at recall ≥ r",
        empty_case="Undefined without foreground.",
        source="Everingham et al., IJCV 2010",
        pitfalls=(_ORDER_ONLY, "The 11-point form and scikit-learn's step sum differ."),
        _evidence=steps.SWEEP,
        _terms=steps.of_counts(lambda sweep, options: ranking.average_precision(sweep, options.ap)[..., None]),
    ),
    Measure(
        name="smoothed_dice",
        label="Smoothed Dice",
        meaning="Dice of the grey values themselves, with 1 added above and below.",
        formula="(2·Σpg + 1) / (Σp + Σg + 1)",
        empty_case="1 when both are empty.",
        source="HarDNet-MSEG's Python scripts, arXiv 2101.07172",
        pitfalls=("Faint haze over a large background lowers it.", _BLIND),
        _evidence=steps.SOFT,
        _terms=steps.of_counts(lambda soft, _: absolute.smoothed_dice(soft)),
    ),
)
