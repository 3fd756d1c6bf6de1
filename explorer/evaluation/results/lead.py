"""Where one method's lead over another comes from: which kinds of error, and which images.

Each method's points lost over the set are shared among its images, and each image's share among the kinds of error by
its loss map. The lead is the difference of the two. docs/loss-maps.md says where the shares are exact.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from explorer.data.datasets.dataset import Case, Dataset
from explorer.errors import InputError
from explorer.evaluation.pairs import CaseReader, mask_check
from explorer.evaluation.results.averaging import is_pooled
from explorer.evaluation.results.excluded import marked
from explorer.evaluation.results.run import Run
from explorer.evaluation.results.statistics import on_common_images
from explorer.evaluation.running.workers import Workers
from explorer.metrics.labels.options import LabelConventions
from explorer.metrics.loss import by_kind, labels, maps
from explorer.metrics.loss.by_kind import WHOLE, KindLosses
from explorer.metrics.maps.breakdown import ErrorKind
from explorer.metrics.measure import Measure

UNEXPLAINED = "Unexplained"
_Found = list[dict[str, KindLosses]]
"""For each image, its losses by class."""


@dataclass(frozen=True, eq=False, repr=False)
class Lead:
    """One method's lead over another, split up, as `Result.explain_lead` returns it.

    In both tables, `lost_a` and `lost_b` are points of the data set's score, and `lead` is `lost_b` less `lost_a`.
    It is positive where `a` does better, whatever the measure's direction.

    Attributes
    ----------
    a, b, measure : str
        The two methods, and the measure's name.
    total : float
        By how much `a` is better, on the images that both scored.
    estimated : bool
        Whether the measure's loss maps are estimates. The sums are exact either way.
    by_kind : pandas.DataFrame
        A row for each `kind` of error. Its `lead` adds up to `total`. Points that no loss map accounts for, as where
        a score is undefined, get a last row, "Unexplained". If images were excluded, the columns that end in
        ``_with_excluded`` split the lead over all of them.
    by_image : pandas.DataFrame
        A row for each `image`, from the one that adds most to the lead to the one that takes most from it. `score_a`
        and `score_b` are its own scores, and `kind` is the kind of error that makes most of its difference.

    Examples
    --------
    >>> import explorer
    >>> result = explorer.evaluate(explorer.samples(), measures=["mae"])
    >>> lead = result.explain_lead("simulated-sharp", "simulated-soft")
    >>> bool(abs(lead.by_kind["lead"].sum() - lead.total) < 1e-9)
    True
    """

    a: str
    b: str
    measure: str
    total: float
    estimated: bool
    by_kind: pd.DataFrame
    by_image: pd.DataFrame

    def __repr__(self) -> str:
        table = self.by_kind.drop(columns="signature").to_string(index=False, float_format="{:z.4f}".format)
        return f"{self.a} leads {self.b} by {self.total:z.4f} in {self.measure}\n{table}"


def can_explain(run: Run, measure: Measure) -> bool:
    scores_labels = isinstance(run.protocol.conventions, LabelConventions)
    return run.protocol._family.scores_grey_maps or (scores_labels and labels.has_loss_map(measure))


def is_estimated(run: Run, measure: Measure) -> bool:
    if run.protocol._family.scores_grey_maps:
        return maps.is_estimated(measure)
    return labels.is_estimated(measure, run.protocol.conventions)


def explain_lead(first: Run, second: Run, measure: Measure, dataset: Dataset, workers: Workers) -> Lead:
    if not can_explain(first, measure):
        raise InputError(
            f"{measure.name} has no loss maps under {first.protocol.name}, so its lead cannot be split by kind of "
            "error. Use compare, or the table per image."
        )
    runs = on_common_images([first, second])
    if not len(runs[0]):
        raise InputError(f"{first.method} and {second.method} were scored on no image in common. See `failures`.")
    if math.isnan(total := _total(runs, measure)):
        raise InputError(f"{measure.name} is undefined on these images, so there is no lead. Choose another measure.")
    with_them = [run.with_excluded for run in (first, second) if run.with_excluded is not None]
    wholes = on_common_images(with_them) if len(with_them) == 2 else []
    losses = _Losses(measure, dataset.whole, workers, [*runs, *wholes])
    kinds, images = _split(runs, measure, [losses.of(run) for run in runs])

    def kinds_of_all() -> pd.DataFrame:
        return _split(wholes, measure, [losses.of(run) for run in wholes])[0]

    counts = {dataset.name: first.excluded}
    signature = "; ".join(dict.fromkeys(run.protocol.signature for run in runs))
    tables = marked(kinds, counts, kinds_of_all if wholes else None), marked(images, counts)
    signed = (table.assign(signature=signature) for table in tables)
    return Lead(first.method, second.method, measure.name, total, is_estimated(first, measure), *signed)


def _total(runs: Sequence[Run], measure: Measure) -> float:
    return maps.points_lost(measure, runs[1].scores[measure.name], runs[0].scores[measure.name])


def _split(runs: Sequence[Run], measure: Measure, found: Sequence[_Found]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """By kind, and by image."""
    lost_a, lost_b = (_points(run, measure, own, found) for run, own in zip(runs, found, strict=True))

    names = [kind.label for kind in ErrorKind]
    kinds = pd.DataFrame({"kind": names, "lost_a": lost_a.sum(axis=0), "lost_b": lost_b.sum(axis=0)})
    kinds["lead"] = kinds["lost_b"] - kinds["lost_a"]
    if not runs[0].protocol._family.scores_grey_maps:
        kinds = kinds[kinds["kind"] != ErrorKind.LOW_CONFIDENCE.label]
    if abs(rest := _total(runs, measure) - kinds["lead"].sum()) > 1e-10:
        kinds.loc[len(kinds)] = UNEXPLAINED, math.nan, math.nan, rest
    leads = lost_b - lost_a
    main_kinds = np.array(names)[(leads * np.sign(leads.sum(axis=1, keepdims=True))).argmax(axis=1)]
    images = pd.DataFrame(
        {
            "image": runs[0].images,
            "score_a": runs[0].per_image[measure.name],
            "score_b": runs[1].per_image[measure.name],
        }
        | {"lost_a": lost_a.sum(axis=1), "lost_b": lost_b.sum(axis=1), "lead": leads.sum(axis=1)}
        | {"kind": np.where(leads.any(axis=1), main_kinds, "")}
    ).sort_values("lead", ascending=False, kind="stable", ignore_index=True)
    return kinds, images


def _is_mean_of_classes(run: Run, measure: Measure) -> bool:
    """Whether each class is averaged over the set first. The last term is the score where that is not so."""
    return measure.per_class and run.protocol.average != "score" and bool(np.isnan(run.terms(measure)[-1]))


class _Losses:
    """Reads the images of some runs. A run with the excluded images reads again only what it must take another way."""

    def __init__(self, measure: Measure, dataset: Dataset, workers: Workers, runs: Sequence[Run]) -> None:
        self._measure, self._dataset, self._workers = measure, dataset, workers
        self._found: dict[tuple, dict[str, KindLosses]] = {}
        workers.expect(len({key for run in runs for key in self._keys(run)}))

    def of(self, run: Run) -> _Found:
        protocol, (measure, options, by_class) = run.protocol, self._way(run)
        pooled, holds_masks = is_pooled(self._measure, protocol), mask_check(self._dataset, run.method, protocol)

        def read(case: Case) -> dict[str, KindLosses]:
            pair = CaseReader(case, protocol).pair(run.method, holds_masks).pair
            if protocol._family.scores_grey_maps:
                return by_kind.of_map(pair, measure, options, pooled=pooled)
            return by_kind.of_labels(pair, measure, options, pooled=pooled, by_class=by_class)

        cases, keys = {case.name: case for case in self._dataset.cases}, self._keys(run)
        for key, losses in self._workers.map(read, ((key, (cases[key[0]],)) for key in keys if key not in self._found)):
            self._found[key] = losses
            self._workers.advance(1)
        return [self._found[key] for key in keys]

    def _way(self, run: Run) -> tuple[Measure, Any, bool]:
        """The measure and options that an image's loss is taken under, and whether by class."""
        measure, options = self._measure, run.protocol.conventions
        by_class = _is_mean_of_classes(run, measure)
        if run.protocol._family.scores_grey_maps and run.protocol.average != "score":
            measure, options = by_kind.at_best_cut(measure, run.terms(measure), options)
        return measure, options, by_class

    def _keys(self, run: Run) -> list[tuple]:
        _, options, by_class = self._way(run)
        return [(image, run.method, options, by_class) for image in run.images]


def _points(run: Run, measure: Measure, found: _Found, of_both: Sequence[_Found]) -> np.ndarray:
    """The points of the set's score that each image lost to each kind of error."""
    scores = {WHOLE: run.scores[measure.name]}
    if _is_mean_of_classes(run, measure):
        scores = {
            name: score for name, score in zip(run.classes, run.terms(measure), strict=False) if not np.isnan(score)
        }
    points = np.zeros((len(run), len(ErrorKind)))
    for name, score in scores.items():
        amounts = np.array([image[name].lost if name in image else np.zeros(len(ErrorKind)) for image in found])
        amounts *= _weights(run, found, name)[:, None]
        if amounts.sum() != 0:
            lost = maps.points_lost(measure, score, _best(run, measure, of_both, name))
            points += lost / len(scores) * amounts / amounts.sum()
    return points


def _weights(run: Run, found: _Found, name: str) -> np.ndarray:
    """How much each image counts in the set's score. One on which it is undefined does not."""
    defined = np.array([name in image for image in found])
    if run.protocol.average != "group":
        return defined.astype(float)
    sizes = Counter(run.units[defined])
    return np.array([1 / sizes[unit] if counts else 0.0 for unit, counts in zip(run.units, defined, strict=True)])


def _best(run: Run, measure: Measure, of_both: Sequence[_Found], name: str) -> float:
    """The GT's own score over the set. It is the same for both methods, and so cancels in the lead."""
    bests = np.array([image[name].best if name in image else np.nan for found in of_both for image in found])
    weights = np.concatenate([_weights(run, found, name) for found in of_both])
    if is_pooled(measure, run.protocol):  # An empty GT's own score, often 0, does not carry over to pooled pixels.
        return float(np.nanmax(bests) if measure.higher_is_better else np.nanmin(bests))
    return float(np.nansum(bests * weights) / weights.sum())
