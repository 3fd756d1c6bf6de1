"""95% bootstrap intervals, and when not to trust one. `benchmarks.intervals` measures how often they hold.

A unit's *influence* is how far it pulls a score. For a mean, that is its own score less the mean.
"""

from collections.abc import Iterable, Iterator

import numpy as np

RESAMPLES = 2000
ONE_RUN = "one run"
LEVEL = 0.05
FEWEST_FOR_INTERVAL = 5
# A smaller sample often holds none of a good model's rare failures, and nothing in it shows that.
FEWEST_FOR_TRUST = 50
FEWEST_TRIED, UNTRIED = 15, "very few"  # The smallest sample in any simulation, and the caution below it.
_OUTLIERS = 3
_NO_SPREAD = 1e-12  # Of an influence, or of a resample's variance as a share of the sample's.

OUTLIERS, NO_SPREAD = "outliers", "no spread"


def bootstrap_weights(units: int, seed: int, resamples: int = RESAMPLES) -> Iterator[np.ndarray]:
    """How often each unit is drawn, in batches. One seed gives every method the same draws."""
    random = np.random.default_rng(seed)
    batch = max(1, 2_000_000 // units)
    for start in range(0, resamples, batch):
        draws = random.integers(units, size=(min(batch, resamples - start), units))
        draws += units * np.arange(len(draws))[:, None]
        yield np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(np.float64)


def interval(draws: np.ndarray, units: int) -> tuple[float, float]:
    """The percentile interval: the middle 95% of the draws."""
    draws = draws[np.isfinite(draws)]
    if units < FEWEST_FOR_INTERVAL or not draws.size:
        return np.nan, np.nan
    low, high = np.quantile(draws, [LEVEL / 2, 1 - LEVEL / 2])
    return float(low), float(high)


def influence_of(left_out: np.ndarray) -> np.ndarray:
    """From the scores without each unit in turn, along the last axis. None has any if one of those is undefined."""
    known = np.where(np.isfinite(left_out).all(axis=-1, keepdims=True), left_out, 0)
    influence = (known.shape[-1] - 1) * (known.mean(axis=-1, keepdims=True) - known)
    return np.where(np.abs(influence).max(axis=-1, keepdims=True) > _NO_SPREAD * known.shape[-1], influence, 0)


def error_ratios(influence: np.ndarray, seed: int) -> np.ndarray:
    """The sample's standard error over each resample's, as (score, resample), from influences as (score, unit).

    It is 1 for a resample whose units are all alike, which would otherwise send a bound to infinity.
    """
    units, own = influence.shape[-1], influence.var(axis=-1, keepdims=True)
    batches = (weights.T / units for weights in bootstrap_weights(units, seed))
    variances = np.concatenate([influence**2 @ shares - (influence @ shares) ** 2 for shares in batches], axis=-1)
    return np.sqrt(np.divide(own, variances, out=np.ones_like(variances), where=variances > _NO_SPREAD * own))


def studentised(score: np.ndarray, draws: np.ndarray, ratios: np.ndarray) -> np.ndarray:
    """The bootstrap-t interval (Efron and Tibshirani, 1993, ch. 12), as low and high. Draws lie along the last axis."""
    errors = (draws - np.expand_dims(score, -1)) * ratios
    under, over = np.quantile(errors, [LEVEL / 2, 1 - LEVEL / 2], axis=-1)
    return np.array([score - np.maximum(over, 0), score - np.minimum(under, 0)])  # Biased draws must not exclude it.


def widened(bounds: np.ndarray, difference: np.ndarray, influence: np.ndarray) -> np.ndarray:
    """An interval stretched to hold Student's too.

    Differences have outliers on both sides. A sample that has one side's alone looks skewed, and the studentised
    interval then falls short on the other.
    """
    from scipy.special import stdtrit

    freedom = influence.shape[-1] - 1
    reach = stdtrit(freedom, 1 - LEVEL / 2) * np.sqrt(influence.var(axis=-1) / freedom)
    return np.array([np.minimum(bounds[0], difference - reach), np.maximum(bounds[1], difference + reach)])


def allowing_for_bias(low: float, high: float, score: float, left_out: np.ndarray) -> tuple[float, float]:
    """An interval stretched to hold itself less the jackknife's estimate of bias (Efron and Tibshirani, ch. 10).

    AP runs high where a class has few objects, by more than the draws spread.
    """
    bias = float(np.nan_to_num((len(left_out) - 1) * (left_out.mean() - score)))
    return low - max(bias, 0), high - min(bias, 0)


def caution_of(units: int, noun: str, influence: np.ndarray | None = None) -> str:
    """In a word or two, why an interval over so many images, groups or voters is unreliable; "" if it is not."""
    if units < FEWEST_FOR_TRUST:
        return f"few {noun}s" if units >= FEWEST_FOR_INTERVAL else ""  # Below that there is no interval.
    if influence is None:
        return ""
    squares = np.sort(influence**2)
    return OUTLIERS if 2 * squares[-_OUTLIERS:].sum() > squares.sum() else ""


def explained(cautions: Iterable[str]) -> list[str]:
    """A sentence for each kind of caution among these."""
    reasons = {
        OUTLIERS: f"{_OUTLIERS} extreme cases or fewer make up most of the spread, so the interval hangs on them",
        NO_SPREAD: "every case scored the same, so the interval has no width, though other cases might differ",
    }
    few = f"with fewer than {FEWEST_FOR_TRUST}, rare failures go unseen, so it can hold far less often than 95%"
    reasons[ONE_RUN] = "a method was trained once, so the luck of its seed is not counted"
    cautions = dict.fromkeys(filter(None, cautions))
    untried = f"how often it holds with fewer than {FEWEST_TRIED} is not known"
    reasons |= {each: untried for each in cautions if each.startswith(UNTRIED)}
    return [f"Unreliable interval, {each}: {reasons.get(each, few)}." for each in cautions]
