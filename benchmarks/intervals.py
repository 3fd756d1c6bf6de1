"""How often 95% intervals hold the true score: the percentile, BCa and studentised forms.

    python -m benchmarks.intervals FOLDER     # holds sod300/ and clinicdb62/

A data set's images stand for the population, so its whole score is the truth. Samples are drawn with replacement.
"""

import sys
import warnings
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

import explorer
from explorer.evaluation.results import intervals
from explorer.evaluation.results.statistics import run_intervals

SETS, MEASURES = ("sod300", "clinicdb62"), ("dice", "s_measure", "mae")
SIZES, SAMPLES = (15, 30, 60, 200), 500
TAILS = np.array([intervals.LEVEL / 2, 1 - intervals.LEVEL / 2])


def bca(values: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Efron's bias-corrected and accelerated interval of each row's mean."""
    centred = values - (means := values.mean(axis=1, keepdims=True))
    bias = ndtri((draws < means).mean(axis=1, keepdims=True))
    acceleration = (centred**3).sum(axis=1, keepdims=True) / (6 * (centred**2).sum(axis=1, keepdims=True) ** 1.5)
    normal = bias + ndtri(TAILS)
    levels = ndtr(bias + normal / (1 - acceleration * normal))
    return np.take_along_axis(np.sort(draws), np.rint(levels * (draws.shape[1] - 1)).astype(int), axis=1).T


def trials(population: np.ndarray, size: int, seed: int) -> pd.DataFrame:
    """For each sample, whether each form holds the population's mean, and whether the sample gets a caution."""
    values = np.random.default_rng(seed).choice(population, (SAMPLES, size))
    means, influence = values.mean(axis=1), values - values.mean(axis=1, keepdims=True)
    draws = values @ np.concatenate(list(intervals.bootstrap_weights(size, seed))).T / size
    ratios = intervals.error_ratios(influence, seed)
    forms = {
        "percentile": np.quantile(draws, TAILS, axis=1),
        "BCa": bca(values, draws),
        "studentised": (bounds := intervals.studentised(means, draws, ratios)),
        "widened": intervals.widened(bounds, means, influence),
    }
    holds = {name: (low <= population.mean()) & (population.mean() <= high) for name, (low, high) in forms.items()}
    return pd.DataFrame(holds).assign(marked=[bool(intervals.caution_of(size, "image", each)) for each in influence])


def populations(result: explorer.Result) -> Iterator[tuple[dict[str, str], np.ndarray]]:
    for measure in MEASURES:
        table = result.per_image.pivot(index="image", columns="method", values=measure)
        for method in table:
            yield {"kind": "score", "what": f"{method} {measure}"}, table[method].to_numpy()
        for a, b in combinations(table, 2):
            yield {"kind": "difference", "what": f"{a} − {b} {measure}"}, (table[a] - table[b]).to_numpy()


def of_other_averages(root: Path, size: int, samples: int = 100) -> pd.Series:
    """Through the code that makes the tables, on scores that are no means over images."""
    random, rows = np.random.default_rng(size), []
    for options in ({"measures": "dice", "average": "pooled"}, {"measures": "max_f", "thresholds": 32}):
        for run in explorer.evaluate(root, progress=False, **options)._runs:
            for seed in range(samples):
                (row,) = run_intervals(run.subset(random.integers(len(run), size=size)), seed)
                rows.append((row["measure"], row["low"] <= run.scores[options["measures"]] <= row["high"]))
    return pd.DataFrame(rows).groupby(0)[1].mean().rename_axis(None)


def main(folder: Path) -> None:
    warnings.simplefilter("ignore", explorer.errors.ExplorerWarning)
    frames = []
    for name in SETS:
        for about, population in populations(explorer.evaluate(folder / name, measures=MEASURES, progress=False)):
            for size in SIZES:
                frames.append(trials(population, size, seed=len(frames)).assign(set=name, images=size, **about))
    table = pd.concat(frames)

    def show(title: str, rows: pd.DataFrame, by: list[str]) -> None:
        print(f"\n{title}\n{(100 * rows.groupby(by).mean(numeric_only=True)).round(1).to_string()}")

    numbers = table.assign(images=table["images"].astype("category"))
    show("Percent of samples", numbers, ["kind", "set", "images"])
    show("PraNet's Dice", numbers[numbers["what"] == "PraNet dice"], ["images"])
    show("Samples without a caution", numbers[~numbers["marked"]], ["kind", "set"])
    others = {(name, size): of_other_averages(folder / name, size) for name in SETS for size in (15, 60)}
    print(f"\nPooled Dice and max F, studentised\n{(100 * pd.DataFrame(others).T).round(1).to_string()}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
