"""What the entries share: common remarks, and the max, mean and adaptive forms of a single-threshold measure."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from explorer.metrics.maps import steps
from explorer.metrics.maps.of_masks import elsewhere
from explorer.metrics.maps.on_arrays import GREY
from explorer.metrics.measure import Evidence, Measure

BLIND = "It depends on pixel counts alone, so it cannot see where the errors lie."
ZERO = "0 when TP = 0, unless the empty-case rule says otherwise."
ORDER_ONLY = "It sees only the order of the values: a faint map scores like a confident one."
_FORMULAS = {
    "max": "max over thresholds of {}",
    "min": "min over thresholds of {}",
    "mean": "mean over thresholds of {}",
    "adaptive": "{}; the cut is min(2·mean p, 1)",
}

entry = partial(Measure, kind=GREY)


def in_mode(base: Measure, mode: str, where: str, evidence: Evidence, *pitfalls: str) -> Measure:
    """A single-threshold measure, taken over a sweep or at the adaptive threshold."""
    return replace(
        base,
        name=f"{mode}_{base.name}",
        label=f"{mode.capitalize()} {base.label}",
        meaning=base.meaning.replace("at one threshold", where),
        formula=_FORMULAS[mode].format(base.formula),
        kind=GREY,
        pitfalls=(*base.pitfalls, *pitfalls),
        _evidence=evidence,
        _reduce={"max": steps.highest, "min": steps.lowest, "mean": steps.average}.get(mode, base._reduce),
    )


def in_each_mode(
    base: Measure,
    sweep: Evidence = steps.SWEEP,
    adaptive: Evidence = steps.ADAPTIVE,
    mean_pitfall: str = "At threshold 0 every pixel is predicted.",
) -> Iterator[Measure]:
    best = "max" if base.higher_is_better else "min"
    yield in_mode(base, best, "at the best threshold", sweep, "The threshold is chosen with the GT in hand.")
    yield in_mode(base, "mean", "averaged over thresholds", sweep, mean_pitfall)
    yield in_mode(base, "adaptive", "at twice the map's mean", adaptive, "The cut is too high for large objects.")


def over_thresholds(base: Measure) -> Iterator[Measure]:
    """The same forms of a measure whose evidence comes from `of_masks.at_cut`."""
    return in_each_mode(base, elsewhere(base._evidence, "sweep"), elsewhere(base._evidence, "adaptive"))
