"""Ratios of pixel counts, at one threshold and over a sweep."""

from dataclasses import replace

from explorer.metrics.maps import absolute, ranking, steps
from explorer.metrics.maps.entries.templates import BLIND, ORDER_ONLY, ZERO, entry, in_each_mode
from explorer.metrics.measure import Measure

_BENCHMARK = "Borji et al., TIP 2015, arXiv 1501.02741"


def _ratio(name: str, label: str, meaning: str, formula: str, source: str, pitfall: str, empty: str = ZERO) -> Measure:
    return Measure(
        name=name,
        label=label,
        meaning=f"{meaning}, at one threshold.",
        formula=formula,
        kind="mask",
        empty_case=empty,
        source=source,
        pitfalls=(BLIND, pitfall),
        _evidence=steps.CUT,
        _terms=steps.CURVES[name],
        _reads={"f": ("beta_squared",), "e": ("denominator",), "f2": ("f2",)}.get(name, ()),
    )


_F = _ratio(
    "f", "F", "Precision and recall combined, favouring precision",
    "(1 + β²)·TP / (β²·(TP + FN) + TP + FP), with β² = 0.3",
    "Achanta et al., CVPR 2009", "β² = 0.3 forgives a map for missing parts of the object.",
)  # fmt: skip
_E = _ratio(
    "e", "E", "Agreement of each pixel, relative to the image means",
    "Σ (1 + 2uv / (u² + v²))² / (4(N − 1)), with u and v the two masks less their means",
    "Fan et al., IJCAI 2018, arXiv 1805.10421", "The authors divide by N - 1, so a perfect mask scores just above 1.",
    "The share of right pixels when the GT is empty or full.",
)  # fmt: skip
_DICE = _ratio(
    "dice", "Dice", "Overlap relative to the mean size", "2·TP / (2·TP + FP + FN)",
    "Dice, 1945", "One pixel costs more on a small object.",
)  # fmt: skip
_IOU = _ratio(
    "iou", "IoU", "Overlap relative to the union", "TP / (TP + FP + FN)",
    "Jaccard, 1912", "For one pair it says the same as Dice.",
)  # fmt: skip
_PRECISION = _ratio(
    "precision", "precision", "Share of the prediction that is right", "TP / (TP + FP)",
    _BENCHMARK, "It rewards predicting little.",
)  # fmt: skip
_RECALL = _ratio(
    "recall", "recall", "Share of the object that is found", "TP / (TP + FN)",
    _BENCHMARK, "It rewards predicting everything.",
)  # fmt: skip
_SPECIFICITY = _ratio(
    "specificity", "specificity", "Share of the background that is left alone", "TN / (TN + FP)",
    "Yerushalmy, 1947", "It stays near 1 when the object is small.", "Undefined without background.",
)  # fmt: skip
_F2 = _ratio(
    "f2", "F2", "Precision and recall combined, favouring recall", "5·TP / (5·TP + 4·FN + FP)",
    "Jha et al., IEEE Access 2021, arXiv 2011.07631", "Kvasir-SEG's released code computes F1 under this name.",
)  # fmt: skip
ACCURACY = _ratio(
    "accuracy", "accuracy", "Share of all pixels that are right", "(TP + TN) / N",
    "Metz, 1978", "The background dominates it.", "Always defined.",
)  # fmt: skip
_SWEPT = (_F, _E, _DICE, _IOU, _PRECISION, _RECALL, _SPECIFICITY)

MEASURES = (
    *(each for base in _SWEPT for each in in_each_mode(base, mean_pitfall="A perfect mask averages below 1.")),
    replace(_F, name="f_beta"),
    replace(_E, name="e_measure"),
    _DICE,
    _IOU,
    *(replace(each, label=each.label.capitalize()) for each in (_PRECISION, _RECALL, _SPECIFICITY)),
    replace(
        _DICE,
        name="f1",
        label="F1",
        meaning="Precision and recall combined equally, the same as Dice, at one threshold.",
    ),
    _F2,
    replace(ACCURACY, label="Accuracy"),
    entry(
        name="max_f_of_means",
        label="Max F of means",
        meaning="Best F of the precision and recall averaged over images.",
        formula="max over thresholds of (1 + β²)·PR / (β²·P + R), with P and R averaged over images first",
        empty_case=ZERO,
        source=_BENCHMARK,
        pitfalls=("Papers also call it max F, but over a data set it runs higher than max_f.", BLIND),
        _evidence=steps.SWEEP,
        _terms=steps.precision_and_recall,
        _reduce=steps.best_f_of_rates,
    ),
    entry(
        name="f_of_means",
        label="F of means",
        meaning="F of the precision and recall averaged over images, at one threshold.",
        formula="(1 + β²)·PR / (β²·P + R), with P and R averaged over images first",
        empty_case=ZERO,
        source="ANet's evaluation code, arXiv 2105.09451",
        pitfalls=("Papers also call it F, but over a data set it runs higher than f_beta.", BLIND),
        _evidence=steps.CUT,
        _reads=("beta_squared",),
        _terms=steps.precision_and_recall,
        _reduce=steps.best_f_of_rates,
    ),
    entry(
        name="auc",
        label="AUC",
        meaning="Chance that an object pixel has a higher value than a background pixel.",
        formula="area under recall against FP / (FP + TN) over the sweep, by trapezoids",
        empty_case="Undefined without foreground or without background.",
        source=_BENCHMARK,
        pitfalls=(ORDER_ONLY, "A large background hides false alarms."),
        _evidence=steps.SWEEP,
        _terms=steps.of_counts(lambda sweep, _: ranking.roc_area(sweep)[..., None]),
    ),
    entry(
        name="pixel_ap",
        label="Pixel AP",
        meaning="Precision averaged over levels of recall.",
        formula="mean over recalls r = 0, 0.1, …, 1 of the best precision at recall ≥ r",
        empty_case="Undefined without foreground.",
        source="Everingham et al., IJCV 2010",
        pitfalls=(ORDER_ONLY, "The 11-point form and scikit-learn's step sum differ."),
        _evidence=steps.SWEEP,
        _reads=("ap",),
        _terms=steps.of_counts(lambda sweep, options: ranking.average_precision(sweep, options.ap)[..., None]),
    ),
    entry(
        name="smoothed_dice",
        label="Smoothed Dice",
        meaning="Dice of the grey values themselves, with 1 added above and below.",
        formula="(2·Σpg + 1) / (Σp + Σg + 1)",
        empty_case="1 when both are empty.",
        source="HarDNet-MSEG's Python scripts, arXiv 2101.07172",
        pitfalls=("Faint haze over a large background lowers it.", BLIND),
        _evidence=steps.SOFT,
        _terms=steps.of_counts(lambda soft, _: absolute.smoothed_dice(soft)),
    ),
)
