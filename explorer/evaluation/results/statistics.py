"""Intervals, paired comparisons and rank stability. Groups, where there are any, are the units."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from explorer.data.notes import plural
from explorer.evaluation.results.averaging import Average, Ranked
from explorer.evaluation.results.run import Run
from explorer.metrics.measure import Measure

RESAMPLES = 2000
LEVEL = 0.05
# A percentile bootstrap on fewer units is far too narrow to show, and too weak for a verdict.
FEWEST_FOR_INTERVAL = 5
FEWEST_FOR_VERDICT = 10


def bootstrap_weights(units: int, seed: int, resamples: int = RESAMPLES) -> Iterator[np.ndarray]:
    """How often each unit is drawn, in batches. One seed gives every method the same draws."""
    random = np.random.default_rng(seed)
    batch = max(1, 2_000_000 // units)
    for start in range(0, resamples, batch):
        draws = random.integers(units, size=(min(batch, resamples - start), units))
        draws += units * np.arange(len(draws))[:, None]
        yield np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(np.float64)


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


def interval(draws: np.ndarray, units: int) -> tuple[float, float]:
    draws = draws[np.isfinite(draws)]
    if units < FEWEST_FOR_INTERVAL or not draws.size:
        return np.nan, np.nan
    low, high = np.quantile(draws, [LEVEL / 2, 1 - LEVEL / 2])
    return float(low), float(high)


def run_intervals(run: Run, seed: int) -> list[dict[str, object]]:
    alike: dict[int, dict[str, Average | Ranked]] = {}  # Measures with as many units can share their draws.
    for entry in run.entries:
        kept = (average := run.average(entry)).defined
        alike.setdefault(int(kept.sum()), {})[entry.name] = average.of_units(kept)
    bounds = {
        name: interval(draws, units)
        for units, averages in alike.items()
        for name, draws in zip(averages, bootstrap(list(averages.values()), seed), strict=True)
    }
    return [
        {"measure": name, "value": run.scores[name]}
        | dict(zip(("low", "high"), bounds[name], strict=True))
        | {"n": int(np.count_nonzero(~np.isnan(values))) if run.protocol._family.scores_each_image else len(run)}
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


def _on_defined_units(runs: Sequence[Run], measure: Measure) -> tuple[list[Average | Ranked], np.ndarray]:
    """The averages without units that no run has a score on, and where each has one, as (run, unit)."""
    averages = [run.average(measure) for run in runs]
    defined = np.array([average.defined for average in averages])
    return [average.of_units(defined.sum(axis=0) > 0) for average in averages], defined


def compare_runs(runs: Sequence[Run], measure: Measure, seed: int) -> list[dict[str, object]]:
    """Every pair of aligned runs: the difference of their scores, its interval, its test and a verdict."""
    averages, defined = _on_defined_units(runs, measure)
    counts, sign = defined.sum(axis=1), 1 if measure.higher_is_better else -1
    draws = bootstrap(averages, seed)
    scores = [float(average.score()) for average in averages]
    left_out = [average.leave_one_out() for average in averages]
    pairs = list(combinations(range(len(runs)), 2))
    sizes = [int(min(counts[a], counts[b])) for a, b in pairs]
    p_values = np.array(
        [
            _jackknife_p(scores[a] - scores[b], left_out[a] - left_out[b]) if units >= FEWEST_FOR_VERDICT else np.nan
            for (a, b), units in zip(pairs, sizes, strict=True)
        ]
    )
    rows = []
    for (a, b), units, p, adjusted in zip(pairs, sizes, p_values, holm(p_values), strict=True):
        images = int((defined[a] | defined[b])[runs[a].units].sum())
        low, high = interval(draws[a] - draws[b], units)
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
            {"a": runs[a].method, "b": runs[b].method, "difference": scores[a] - scores[b], "low": low, "high": high}
            | {"p": p, "p_adjusted": adjusted, "wins": int((lead > 0).sum()), "losses": int((lead < 0).sum())}
            | {"ties": int((lead == 0).sum()), "n": images, "verdict": verdict}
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
    return 1 + (merit[None] > merit[:, None]).sum(axis=1)


def rank_runs(runs: Sequence[Run], measure: Measure, seed: int) -> list[dict[str, object]]:
    """Each aligned run's rank, and how it fares when the units are drawn again."""
    averages, defined = _on_defined_units(runs, measure)
    scores = np.array([float(average.score()) for average in averages])
    ranks = ranks_of(scores, measure.higher_is_better)
    drawn = ranks_of(bootstrap(averages, seed), measure.higher_is_better)
    bounds = np.quantile(drawn, [LEVEL / 2, 1 - LEVEL / 2], axis=1, method="nearest")
    stability = np.array([*bounds, (drawn == ranks[:, None]).mean(axis=1), (drawn == 1).mean(axis=1)])
    if defined.any(axis=0).sum() < FEWEST_FOR_INTERVAL:
        stability[:] = np.nan
    return [
        {"method": runs[index].method, "value": scores[index], "rank": int(ranks[index])}
        | dict(zip(("best_rank", "worst_rank", "share_same", "share_first"), stability[:, index], strict=True))
        for index in np.argsort(ranks, kind="stable")
    ]
