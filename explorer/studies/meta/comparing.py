"""Whether a measure's lead in a test is real. All measures met the same images, so they are compared in pairs."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from explorer.data.notes import plural
from explorer.evaluation.results.intervals import LEVEL
from explorer.evaluation.results.statistics import holm
from explorer.studies.meta.findings import Findings
from explorer.studies.meta.rates import difference_interval
from explorer.studies.meta.trials import Trials, units_of

CLOSE = "too close to call"
_LEVELS = 60  # Whole multiples of a half, a third, a quarter and a fifth of the largest difference stay exact.


def compare_measures(findings: Findings) -> Iterator[dict[str, object]]:
    """A row for each pair of measures, with Holm's correction over the pairs."""
    units, noun = units_of(findings.scored.cases)
    rows = [_compared(a, b, units, noun) for a, b in combinations(findings.trials, 2)]
    for row, adjusted in zip(rows, holm(np.array([row["p"] for row in rows], float)), strict=True):
        differing = row["wins"] + row["losses"]
        if np.isnan(adjusted):
            verdict = "no verdict: a measure has no value"
        elif adjusted < LEVEL and row["low"] * row["high"] > 0:
            verdict = f"{row['a'] if row['difference'] < 0 else row['b']} is better"
        elif 2 / 2**differing >= LEVEL:
            verdict = f"no verdict: they differ on {plural(differing, noun)}, and it takes 6"
        else:
            verdict = CLOSE
        yield row | {"p_adjusted": adjusted, "verdict": verdict}


def _compared(a: Trials, b: Trials, units: np.ndarray, noun: str) -> dict:
    """The difference of two rates, each the sum of its trials' values over their number."""
    totals, counts = np.stack([a.by_image(len(units)), b.by_image(len(units))], axis=1)
    # Where each measure picks its own maps to try, as in MM3, their images differ by design.
    used = (counts > 0).any(axis=0) if a.method is not None else (counts > 0).all(axis=0)
    totals, counts = (np.array([np.bincount(units, row * used) for row in each]) for each in (totals, counts))
    totals, counts = (each[:, counts.any(axis=0)] for each in (totals, counts))
    row = {"a": a.measure.name, "b": b.measure.name, "n": int(used.sum())}
    if not counts.any(axis=1).all():
        return row | dict.fromkeys(("difference", "low", "high", "p"), np.nan) | {"wins": 0, "losses": 0, "caution": ""}
    shares = np.subtract(*(totals / counts.sum(axis=1, keepdims=True))).round(12)
    first, second = a.rate(totals[0], counts[0]), b.rate(totals[1], counts[1])
    low, high = difference_interval(first, second)
    tested = {"difference": first.value - second.value, "low": low, "high": high, "p": sign_flip_p(shares)}
    tally = {"wins": int((shares < 0).sum()), "losses": int((shares > 0).sum())}
    return row | tested | tally | {"caution": first.caution(noun)}


def sign_flip_p(differences: np.ndarray) -> float:
    """Fisher's two-sided randomisation test: how often the sum is as far from 0 when each sign is a coin's toss.

    With differences of one size it is McNemar's exact test. Others are rounded up to 60 sizes, which keeps the test
    exact and lets the sum's whole distribution come from its characteristic function, with no sampling.
    """
    if not differences.any():
        return 1.0
    sizes = np.ceil(_LEVELS * np.abs(differences) / np.abs(differences).max() - 1e-6).astype(np.int64)
    total, observed = int(sizes.sum()), abs(int(sizes @ np.sign(differences)))
    turns = np.arange((total + 1) // 2 + 1) / (total + 1)
    spectrum = np.exp(-1j * np.pi * turns * total)
    for size, repeats in zip(*np.unique(sizes, return_counts=True), strict=True):
        spectrum *= np.cos(np.pi * turns * size) ** repeats
    chances = np.fft.irfft(spectrum, total + 1)  # Of each sum of the sizes whose sign is positive.
    return float(np.clip(2 * chances[: (total - observed) // 2 + 1].sum(), 0, 1))
