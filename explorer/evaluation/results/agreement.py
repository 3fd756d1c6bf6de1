"""Whether two measures say the same of real predictions, and the pairs of predictions on which they do not."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.evaluation.results.run import Run
from explorer.evaluation.results.statistics import on_common_images, ranks_of
from explorer.metrics.core.agreement import same_score
from explorer.metrics.measure import Measure

_TWINS = [
    "dataset",
    "image",
    "a",
    "b",
    "alike",
    "alike_a",
    "alike_b",
    "apart",
    "apart_a",
    "apart_b",
    "gap",
    "signature",
]


def agreement(runs: Sequence[Run], measures: Sequence[Measure]) -> pd.DataFrame:
    if len(measures) < 2:
        raise InputError("Agreement is between measures, and this result has one. Score again with two or more.")
    rows = []
    for aligned in _by_dataset(runs):
        methods = np.array([run.method for run in aligned], object)
        for a, b in combinations(measures, 2):
            first, second = _merit(aligned, a), _merit(aligned, b)
            differ, images = _different_best(first, second)
            ranks = [leaderboard(aligned, each) for each in (a, b)]
            before = [own[:, None] < own for own in ranks]
            rows.append(
                {"dataset": aligned[0].dataset, "a": a.name, "b": b.name, "spearman": _spearman(first, second)}
                | {"n": int(np.count_nonzero(~np.isnan(first + second))), "different_best": differ, "images": images}
                | {"swaps": int(np.count_nonzero(before[0] & before[1].T))}
                | {"largest_move": int(np.abs(ranks[0] - ranks[1]).max())}
                | {"order_a": _order(methods, ranks[0]), "order_b": _order(methods, ranks[1])}
                | {"signature": aligned[0].protocol.signature}
            )
    return pd.DataFrame(rows)


def leaderboard(runs: Sequence[Run], measure: Measure) -> np.ndarray:
    """Each run's rank by its score on the whole data set."""
    return ranks_of(np.array([run.scores[measure.name] for run in runs]), measure.higher_is_better)


def usual_likeness(scores: np.ndarray, measure: Measure) -> float:
    finite = scores[np.isfinite(scores)]
    return 0.01 if measure.range == (0, 1) or not finite.size else float(finite.std()) / 20


def twins(runs: Sequence[Run], alike: Measure, apart: Measure, within: float) -> pd.DataFrame:
    """Each image's pair of methods that `apart` separates most, among those that `alike` scores `within` each other."""
    if alike.name == apart.name:
        raise InputError(f"Twins need two measures, and both are {alike.name}. Choose another for one of them.")
    rows = []
    for aligned in _by_dataset(runs):
        close, far = (np.column_stack([run.per_image[each.name] for run in aligned]) for each in (alike, apart))
        for row, (near, merit) in enumerate(zip(close, _merit(aligned, apart), strict=True)):
            with np.errstate(invalid="ignore"):  # A user's measure may be infinite.
                leads = np.where(np.abs(near[:, None] - near) <= within, merit[:, None] - merit, 0)
            a, b = np.unravel_index(np.nan_to_num(leads, posinf=0).argmax(), leads.shape)
            if leads[a, b] > 0 and not same_score(merit[a], merit[b]):
                where = aligned[0].dataset, aligned[0].images[row], aligned[a].method, aligned[b].method
                scores = alike.name, near[a], near[b], apart.name, far[row, a], far[row, b]
                rows.append((*where, *scores, leads[a, b], aligned[0].protocol.signature))
    return pd.DataFrame(rows, columns=_TWINS).sort_values("gap", ascending=False, kind="stable", ignore_index=True)


def _by_dataset(runs: Sequence[Run]) -> Iterator[list[Run]]:
    for dataset in dict.fromkeys(run.dataset for run in runs):
        if own := [run for run in runs if run.dataset == dataset and len(run)]:
            if lacking := [run.method for run in own if run.protocol.measures != own[0].protocol.measures]:
                raise InputError(f"{lacking[0]} was scored by other measures than {own[0].method}. Score both alike.")
            yield on_common_images(own)


def _merit(runs: Sequence[Run], measure: Measure) -> np.ndarray:
    """Scores as (image, method), turned so that higher is better."""
    scores = np.column_stack([run.per_image[measure.name] for run in runs])
    return scores if measure.higher_is_better else -scores


def _spearman(first: np.ndarray, second: np.ndarray) -> float:
    ranks = pd.DataFrame({"first": first.ravel(), "second": second.ravel()}).dropna().rank()
    return float(ranks["first"].corr(ranks["second"])) if ranks.nunique().min() > 1 else np.nan


def _different_best(first: np.ndarray, second: np.ndarray) -> tuple[float, int]:
    """The share of images on which no method is best by both, and how many images have all their scores."""
    whole = ~(np.isnan(first) | np.isnan(second)).any(axis=1)
    if first.shape[1] < 2 or not whole.any():
        return np.nan, 0
    best = [same_score(merit[whole], merit[whole].max(axis=1, keepdims=True)) for merit in (first, second)]
    return float(np.mean(~(best[0] & best[1]).any(axis=1))), int(whole.sum())


def _order(methods: np.ndarray, ranks: np.ndarray) -> str:
    return " > ".join(" = ".join(methods[ranks == rank]) for rank in np.unique(ranks))
