"""Several training runs of one method, such as its seeds.

A lead over one run may be that run's luck, so a comparison counts both sources of noise: the runs and the images.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from explorer.data.notes import listed
from explorer.errors import InputError
from explorer.evaluation.results.intervals import LEVEL, ONE_RUN, caution_of
from explorer.evaluation.results.run import Run
from explorer.evaluation.results.statistics import (
    FEWEST_FOR_VERDICT,
    holm,
    on_common_images,
    on_defined_units,
    pairs_of,
)
from explorer.metrics.measure import Measure

SD = "_runs_sd"
"""The ending of the column that holds a measure's standard deviation over runs. `dice_sd` is a measure."""
Repeats = Mapping[str, Iterable[str]] | bool
_NUMBERED = re.compile(r"(.+?)[\s_./-]+(?:seed|run|rep)[\s_=-]?\d+", re.IGNORECASE)


def look_repeated(methods: Iterable[str]) -> bool:
    owners = list(_by_name(methods).values())
    return len(set(owners)) < len(owners)


def _by_name(methods: Iterable[str]) -> dict[str, str]:
    return {name: found[1] if (found := _NUMBERED.fullmatch(name)) else name for name in methods}


def methods_of(names: Sequence[str], given: Repeats) -> dict[str, str]:
    """From each scored name to the method of which it is a run."""
    if not isinstance(given, Mapping):
        if not look_repeated(names):
            raise InputError(
                f"No two of {listed(names, 6)} look like runs of one method. Name them as in UNet_seed0 and UNet_seed1."
            )
        return _by_name(names)
    owners = [
        (run, str(method)) for method, runs in given.items() for run in ([runs] if isinstance(runs, str) else runs)
    ]
    if unknown := [run for run, _ in owners if run not in names]:
        raise InputError(f"This result has no method {unknown[0]!r}. Choose the runs from: {listed(names, 20)}.")
    if len(dict(owners)) < len(owners):
        raise InputError("A run is listed twice. Give each to one method.")
    return {name: name for name in names} | dict(owners)


def mean_and_sd(runs: Sequence[Run], methods: Mapping[str, str]) -> pd.DataFrame:
    grouped: dict[tuple[str, str], list[Run]] = {}
    for run in filter(len, runs):
        grouped.setdefault((run.dataset, methods[run.method]), []).append(run)
    rows = []
    for (dataset, method), own in grouped.items():
        if len({run.protocol.signature for run in own}) > 1:
            raise InputError(f"The runs of {method} have different signatures. Score them under one protocol.")
        aligned = on_common_images(own)
        scores = pd.DataFrame([run.scores for run in aligned])
        row = {"dataset": dataset, "method": method, "runs": len(own), "n": len(aligned[0])}
        for name, values in scores.items():
            row |= {name: values.mean(skipna=False), f"{name}{SD}": values.std(skipna=False)}
        rows.append(row | {"failed": max(len(run.failures) for run in own), "signature": own[0].protocol.signature})
    table = pd.DataFrame(rows)
    return table[sorted(table, key=lambda name: name in ("failed", "signature"))]


def compare_repeats(
    runs: Sequence[Run], measure: Measure, _: int, *, methods: Mapping[str, str], baseline: str | None = None
) -> list[dict[str, object]]:
    """Every pair of methods: the difference of their means over aligned runs, and Welch's test of it."""
    averages, defined = on_defined_units(runs, measure)
    scores = np.array([float(average.score()) for average in averages])
    left_out = np.array([average.leave_one_out() for average in averages])
    owners, sign = np.array([methods[run.method] for run in runs]), 1 if measure.higher_is_better else -1
    rows: list[dict[str, Any]] = []
    for a, b in pairs_of(list(dict.fromkeys(owners.tolist())), baseline):
        of_a, of_b = owners == a, owners == b
        units, difference = int(defined[of_a | of_b].sum(axis=1).min()), scores[of_a].mean() - scores[of_b].mean()
        jackknife = left_out[of_a].mean(axis=0) - left_out[of_b].mean(axis=0)
        noise = [((len(jackknife) - 1) * jackknife.var(), len(jackknife) - 1)]
        noise += [(own.var(ddof=1) / len(own), len(own) - 1) for own in (scores[of_a], scores[of_b]) if len(own) > 1]
        reach, p = _welch(difference, noise) if units >= FEWEST_FOR_VERDICT else (np.nan, np.nan)
        per_image = np.array([run.per_image[measure.name] for run in runs])
        lead = sign * (per_image[of_a].mean(axis=0) - per_image[of_b].mean(axis=0))
        rows.append(
            {"a": a, "b": b, "difference": difference, "low": difference - reach, "high": difference + reach, "p": p}
            | {"p_adjusted": np.nan, "wins": int((lead > 0).sum()), "losses": int((lead < 0).sum())}
            | {"runs_a": int(of_a.sum()), "runs_b": int(of_b.sum()), "n": len(runs[0])}
            | {"verdict": f"no verdict: too few {runs[0].unit_noun}s with a score ({units})"}
            | {"caution": ONE_RUN if min(of_a.sum(), of_b.sum()) == 1 else caution_of(units, runs[0].unit_noun)}
        )
    for row, adjusted in zip(rows, holm(np.array([row["p"] for row in rows])), strict=True):
        better = row["a"] if sign * row["difference"] > 0 else row["b"]
        if not np.isnan(adjusted):
            row |= {
                "p_adjusted": adjusted,
                "verdict": f"{better} is better" if adjusted < LEVEL else "too close to call",
            }
    return rows


def _welch(difference: float, noise: list[tuple[float, int]]) -> tuple[float, float]:
    """Half the 95% interval's width, and p, from independent variances and their degrees of freedom (Satterthwaite)."""
    from scipy.special import stdtr, stdtrit

    variance = sum(each for each, _ in noise)
    if variance < 1e-24:
        return 0.0, float(abs(difference) < 1e-12)
    freedom, error = variance**2 / sum(each**2 / degrees for each, degrees in noise), np.sqrt(variance)
    return float(error * stdtrit(freedom, 1 - LEVEL / 2)), float(2 * stdtr(freedom, -abs(difference) / error))
