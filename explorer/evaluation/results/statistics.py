"""Runs' intervals, paired comparisons and rank stability. Groups, where there are any, are the units."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from explorer.data.notes import plural
from explorer.evaluation.results.averaging import Average, Ranked
from explorer.evaluation.results.intervals import (
    FEWEST_FOR_INTERVAL,
    LEVEL,
    NO_SPREAD,
    allowing_for_bias,
    bootstrap_weights,
    caution_of,
    error_ratios,
    influence_of,
    interval,
    studentised,
    widened,
)
from explorer.evaluation.results.run import Run
from explorer.metrics.measure import Measure

FEWEST_FOR_VERDICT = 10


def bootstrap(averages: Sequence[Average | Ranked], seed: int) -> np.ndarray:
    """Resampled scores as (average, resample), for averages over the same units."""
    batches = bootstrap_weights(len(averages[0]), seed)
    draws = np.concatenate([[average.resampled(weights) for average in averages] for weights in batches], axis=1)
    pairs = zip(draws, averages, strict=True)
    return np.array([_centred(own, average) if isinstance(average, Ranked) else own for own, average in pairs])


def _centred(draws: np.ndarray, average: Ranked) -> np.ndarray:
    """Repeated items raise AP and calibration errors, so far that an interval could miss its own score."""
    finite, score = draws[np.isfinite(draws)], float(average.score())
    if not finite.size or not np.isfinite(score):
        return draws
    return np.clip(draws + (score - np.median(finite)), *average.measure.range)


def _error_ratios(
    averages: Sequence[Average | Ranked], influence: list[np.ndarray], seed: int
) -> list[np.ndarray | None]:
    """None for a ranked measure, whose influences may be of blocks of units. It gets the percentile interval."""
    known = [row for row, average in enumerate(averages) if isinstance(average, Average)]
    ratios = (
        dict(zip(known, error_ratios(np.array([influence[row] for row in known]), seed), strict=True)) if known else {}
    )
    return [ratios.get(row) for row in range(len(averages))]


def _bounds(score: float, draws: np.ndarray, ratios: np.ndarray | None, units: int) -> tuple[float, float]:
    finite = np.isfinite(draws)
    if ratios is None or units < FEWEST_FOR_INTERVAL or not (finite.any() and np.isfinite(score)):
        return interval(draws, units)
    low, high = studentised(np.array(score), draws[finite], ratios[finite])
    return float(low), float(high)


def _limits(
    average: Average | Ranked, possible: tuple[float, float], score: float, influence: np.ndarray
) -> tuple[float, float]:
    """How far a bound may go. Where a measure has no limit, one outlier could send it far beyond any unit's score."""
    least, most = possible
    if isinstance(average, Average) and influence.any():
        least = least if np.isfinite(least) else score + influence.min()
        most = most if np.isfinite(most) else score + influence.max()
    return min(least, score), max(most, score)  # The E-measure can pass its nominal range.


def run_intervals(run: Run, seed: int) -> list[dict[str, object]]:
    alike: dict[int, dict[str, Average | Ranked]] = {}  # Measures with as many units can share their draws.
    for entry in run.entries:
        kept = (average := run.average(entry)).defined
        alike.setdefault(int(kept.sum()), {})[entry.name] = average.of_units(kept)
    bounds, cautions = {}, {}
    for units, named in alike.items():
        averages = list(named.values())
        left_out = {name: average.leave_one_out() for name, average in named.items()}
        influence = [influence_of(each) for each in left_out.values()]
        resampled = zip(
            named, bootstrap(averages, seed), _error_ratios(averages, influence, seed), influence, strict=True
        )
        for name, draws, ratios, own in resampled:
            score = run.scores[name]
            least, most = _limits(named[name], named[name].measure.range, score, own)
            low, high = _bounds(score, draws, ratios, units)
            if isinstance(named[name], Ranked):
                low, high = allowing_for_bias(low, high, score, left_out[name])
            bounds[name] = {"low": max(low, least), "high": min(high, most)}
            caution = caution_of(units, run.unit_noun, own) or (NO_SPREAD if high - low < 1e-12 else "")
            cautions[name] = "" if np.isnan(low) else caution
    return [
        {"measure": name, "value": run.scores[name], **bounds[name]}
        | {"n": int(np.count_nonzero(~np.isnan(values))) if run.protocol._family.scores_each_image else len(run)}
        | {"caution": cautions[name]}
        for name, values in run.per_image.items()
    ]


def on_common_images(runs: Sequence[Run]) -> list[Run]:
    """The runs cut to the images that all of them scored, in one order."""
    common = set.intersection(*(set(run.images) for run in runs))
    order = [image for image in runs[0].images if image in common]
    aligned = []
    for run in runs:
        row_of = {image: row for row, image in enumerate(run.images)}
        rows = np.array([row_of[image] for image in order], dtype=np.intp)
        aligned.append(run if np.array_equal(rows, np.arange(len(run))) else run.subset(rows))
    return aligned


def on_defined_units(runs: Sequence[Run], measure: Measure) -> tuple[list[Average | Ranked], np.ndarray]:
    """The averages without units that no run has a score on, and where each has one, as (run, unit)."""
    averages = [run.average(measure) for run in runs]
    defined = np.array([average.defined for average in averages])
    return [average.of_units(defined.sum(axis=0) > 0) for average in averages], defined


def pairs_of(names: Sequence[str], baseline: str | None) -> list[tuple[str, str]]:
    """Every pair, or each other name and then the baseline. There are none if the baseline is absent."""
    if baseline is None:
        return list(combinations(names, 2))
    return [(name, baseline) for name in names if name != baseline and baseline in names]


def compare_runs(
    runs: Sequence[Run], measure: Measure, seed: int, *, baseline: str | None = None
) -> list[dict[str, object]]:
    """Pairs of aligned runs: the difference of their scores, its interval, its test and a verdict."""
    averages, defined = on_defined_units(runs, measure)
    counts, sign = defined.sum(axis=1), 1 if measure.higher_is_better else -1
    draws = bootstrap(averages, seed)
    scores = [float(average.score()) for average in averages]
    left_out = [average.leave_one_out() for average in averages]
    names = [run.method for run in runs]
    pairs = [(names.index(a), names.index(b)) for a, b in pairs_of(names, baseline)]
    sizes = [int(min(counts[a], counts[b])) for a, b in pairs]
    p_values = np.array(
        [
            _jackknife_p(scores[a] - scores[b], left_out[a] - left_out[b]) if units >= FEWEST_FOR_VERDICT else np.nan
            for (a, b), units in zip(pairs, sizes, strict=True)
        ]
    )
    influence = [influence_of(left_out[a] - left_out[b]) for a, b in pairs]
    ratios = _error_ratios([averages[a] for a, _ in pairs], influence, seed)
    rows = []
    for at, ((a, b), units, p, adjusted) in enumerate(zip(pairs, sizes, p_values, holm(p_values), strict=True)):
        images = int((defined[a] | defined[b])[runs[a].units].sum())
        difference = scores[a] - scores[b]
        widest = measure.range[1] - measure.range[0]
        limits = _limits(averages[a], (-widest, widest), difference, influence[at])
        bounds = np.clip(_bounds(difference, draws[a] - draws[b], ratios[at], units), *limits)
        if ratios[at] is not None and units >= FEWEST_FOR_INTERVAL:
            bounds = widened(bounds, np.array(difference), influence[at])
        low, high = np.clip(bounds, min(-widest, difference), max(widest, difference))
        lead = sign * (runs[a].per_image[measure.name] - runs[b].per_image[measure.name])
        if units < FEWEST_FOR_VERDICT:
            which = " with a score" if units < runs[0].unit_count else ""
            verdict = f"no verdict: too few {runs[0].unit_noun}s{which} ({units}; it takes {FEWEST_FOR_VERDICT})"
        elif np.isnan(p):
            verdict = f"no verdict: undefined on too many of the {plural(units, runs[0].unit_noun)}"
        elif adjusted < LEVEL and low * high > 0:
            verdict = f"{runs[a if sign * low > 0 else b].method} is better"
        else:
            verdict = "too close to call"
        rows.append(
            {"a": runs[a].method, "b": runs[b].method, "difference": difference, "low": low, "high": high}
            | {"p": p, "p_adjusted": adjusted, "wins": int((lead > 0).sum()), "losses": int((lead < 0).sum())}
            | {"ties": int((lead == 0).sum()), "n": images, "verdict": verdict}
            | {"caution": "" if np.isnan(low) else caution_of(units, runs[0].unit_noun, influence[at])}
        )
    return rows


def _jackknife_p(difference: float, left_out: np.ndarray) -> float:
    """A two-sided t-test with the jackknife's standard error.

    For a mean over images this is exactly the paired t-test. It also covers groups, pooled ratios and
    maxima of mean curves, whose differences are not means of per-image differences.
    """
    from scipy.special import stdtr

    units = len(left_out)
    if not np.isfinite(left_out).all():
        return np.nan
    error = np.sqrt((units - 1) * left_out.var())
    if error < 1e-12:
        return float(abs(difference) < 1e-12)
    return float(2 * stdtr(units - 1, -abs(difference) / error))


def holm(p_values: np.ndarray) -> np.ndarray:
    order = np.argsort(p_values)
    remaining = np.count_nonzero(~np.isnan(p_values)) - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * remaining), 1)
    return adjusted


def ranks_of(scores: np.ndarray, higher_is_better: bool) -> np.ndarray:
    """Ranks along the first axis: 1 is best, equal scores share the better rank, and NaN comes last."""
    merit = np.where(np.isnan(scores), -np.inf, scores if higher_is_better else -scores)
    return np.array([1 + (merit > own).sum(axis=0) for own in merit])


def rank_runs(runs: Sequence[Run], measure: Measure, seed: int) -> list[dict[str, object]]:
    """Each aligned run's rank, and how it fares when the units are drawn again."""
    averages, defined = on_defined_units(runs, measure)
    scores = np.array([float(average.score()) for average in averages])
    ranks = ranks_of(scores, measure.higher_is_better)
    drawn = ranks_of(bootstrap(averages, seed), measure.higher_is_better)
    bounds = np.quantile(drawn, [LEVEL / 2, 1 - LEVEL / 2], axis=1, method="nearest")
    stability = np.array([*bounds, (drawn == ranks[:, None]).mean(axis=1), (drawn == 1).mean(axis=1)])
    if (units := int(defined.any(axis=0).sum())) < FEWEST_FOR_INTERVAL:
        stability[:] = np.nan
    return [
        {"method": runs[index].method, "value": scores[index], "rank": int(ranks[index])}
        | dict(zip(("best_rank", "worst_rank", "share_same", "share_first"), stability[:, index], strict=True))
        | {"caution": caution_of(units, runs[0].unit_noun)}
        for index in np.argsort(ranks, kind="stable")
    ]
