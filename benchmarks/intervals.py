"""How often 95% intervals hold the true score: the percentile, BCa, studentised and Wilson forms.

    python -m benchmarks.intervals FOLDER     # holds sod300/ and clinicdb62/

A data set's images stand for the population, so its whole score is the truth. Samples are drawn with replacement.
"""

import sys
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

import explorer
from benchmarks.generated_sets import write_boxes, write_classes
from explorer.evaluation.results import intervals
from explorer.evaluation.results.statistics import run_intervals
from explorer.studies.meta.rates import difference_interval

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


def of_other_scores(results: list[explorer.Result], size: int, samples: int = 200) -> pd.Series:
    """Through the code that makes the tables, on scores that are no means over images."""
    random, rows = np.random.default_rng(size), []
    for run in (run for result in results for run in result._runs):
        for seed in range(samples):
            for row in run_intervals(run.subset(random.integers(len(run), size=size)), seed):
                rows.append((row["measure"], row["low"] <= run.scores[row["measure"]] <= row["high"]))
    return pd.DataFrame(rows).groupby(0)[1].mean().rename_axis(None)


def ranked_scores(folder: Path) -> list[explorer.Result]:
    """Of 2,000 generated images with boxes of 80 classes, and of 5,000 generated rows of three classes."""
    write_boxes(folder / "boxes", 2000)
    gt, preds = write_classes(folder, 5000, "a")
    return [
        explorer.evaluate(folder / "boxes", protocol="coco", measures="box_ap", progress=False),
        explorer.evaluate(gt, preds, "classification", measures=["accuracy", "auroc", "class_ap", "ece"]),
    ]


def of_meta_tests(root: Path) -> Iterator[dict[str, object]]:
    """Whether each sample's intervals hold a test's value, and the difference of two measures' values."""
    for findings in explorer.meta_study(root, tests=["mm2", "mm3", "mm4", "noise"], progress=False)._findings:
        rates = [each.rate(*each.by_image(len(findings.scored.cases))) for each in findings.trials]
        for whole in (*combinations(rates, 1), *combinations(rates, 2)):
            if not any(each.value for each in whole):  # Any interval holds a value of 0.
                continue
            used, signs = np.flatnonzero(sum(each.counts for each in whole)), np.array([1, -1][: len(whole)])
            truth = signs @ [each.value for each in whole]
            for size in SIZES:
                weights = np.concatenate(list(intervals.bootstrap_weights(size, size)))
                for rows in np.random.default_rng(size).choice(used, (SAMPLES, size)):
                    parts = [replace(each, totals=each.totals[rows], counts=each.counts[rows]) for each in whole]
                    with np.errstate(invalid="ignore"):  # A draw may hold none of a measure's good maps.
                        draws = signs @ [weights @ each.totals / (weights @ each.counts) for each in parts]
                    wilson = difference_interval(*parts) if parts[1:] else parts[0].interval()
                    forms = {"percentile": intervals.interval(draws, size), "Wilson": wilson}
                    about = {"kind": "difference" if parts[1:] else "value", "test": findings.test, "images": size}
                    yield about | {name: low <= truth <= high for name, (low, high) in forms.items()}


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
    tests = pd.DataFrame(row for name in SETS for row in of_meta_tests(folder / name))
    show("Tests of measures", tests, ["kind", "test", "images"])
    averaged = ({"measures": "dice", "average": "pooled"}, {"measures": "max_f", "thresholds": 32})
    real = {name: [explorer.evaluate(folder / name, progress=False, **each) for each in averaged] for name in SETS}
    others = {(name, size): of_other_scores(real[name], size, samples=100) for name in SETS for size in (15, 60)}
    print(f"\nPooled Dice and max F, studentised\n{(100 * pd.DataFrame(others).T).round(1).to_string()}")
    with tempfile.TemporaryDirectory() as scratch:
        generated = ranked_scores(Path(scratch))
    ranked = {size: of_other_scores(generated, size) for size in (15, 60, 200)}
    print(f"\nDetection and classification\n{(100 * pd.DataFrame(ranked)).round(1).to_string()}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
