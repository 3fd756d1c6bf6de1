"""The measures of grey values that saliency benchmarks report."""

from explorer.metrics.maps import absolute, steps
from explorer.metrics.maps.entries.templates import BLIND, entry

MEASURES = (
    entry(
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
    entry(
        name="weighted_f",
        label="Weighted F",
        meaning="F1 that forgives isolated misses and punishes distant false alarms.",
        formula="2PR / (P + R), from |p − g| smoothed within the object and weighted by distance outside it",
        empty_case="0 for an empty GT.",
        source="Margolin et al., CVPR 2014",
        pitfalls=("An empty prediction earns credit where the object touches the image border.",),
        _evidence=steps.WEIGHTED,
    ),
    entry(
        name="mae",
        label="MAE",
        meaning="Mean absolute difference between the map and the GT.",
        formula="mean of |p − g|",
        higher_is_better=False,
        empty_case="mean(pred) for an empty GT.",
        source="Perazzi et al., CVPR 2012",
        pitfalls=("An empty prediction scores well when the object is small.", BLIND),
        _evidence=steps.SOFT,
        _terms=steps.of_counts(lambda soft, _: absolute.mean_error(soft)),
    ),
)
