"""Whether a measure says anything that the others do not."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from explorer.data.datasets.dataset import Dataset
from explorer.data.datasets.exclusion import Exclusion
from explorer.data.notes import Notice, in_words, plural
from explorer.errors import InputError
from explorer.evaluation.evaluate import evaluate_datasets
from explorer.evaluation.inputs import open_inputs
from explorer.evaluation.pairs import CaseReader
from explorer.evaluation.results.agreement import usual_likeness
from explorer.evaluation.results.result import Result
from explorer.evaluation.results.statistics import ranks_of
from explorer.evaluation.running.workers import Progress, Workers, open_workers
from explorer.evaluation.single import warn_of
from explorer.metrics.measure import Measure
from explorer.protocols.protocol import Protocol
from explorer.studies.lab.exhibits import Exhibit, Grid, Panel, Plot
from explorer.studies.lab.inputs import DatasetReader, cropped, for_arrays
from explorer.studies.lab.pairs import Example
from explorer.studies.lab.study import Study, signed
from explorer.studies.lab.wording import number
from explorer.studies.meta.scored import require_pixels, study_protocol

_MOST_POINTS = 1500
_MOST_TWINS = 3
_FAR = 3  # An example's gap is at least so many times what counts as alike.


def measure_agreement(
    root: Any,
    measures: Any = None,
    *,
    preds: Any = None,
    images: Any = None,
    protocol: str | Protocol = "saliency",
    exclude: Exclusion = None,
    jobs: int | None = None,
    cache: bool = True,
    progress: bool | Progress = True,
    cancel: threading.Event | None = None,
    **options: Any,
) -> Study:
    """Find where measures agree and differ on real predictions, with charts and with twins as examples.

    For the tables alone, of any kind of data, use `Result.agreement` and `Result.twins`.

    Parameters
    ----------
    root : path, array, list or mapping
        Your data, as `evaluate` takes its `gt`.
    measures : str, callable, list or mapping, optional
        Two or more, as for `meta_study`. The first is charted against each other.
    preds, images, protocol, exclude, jobs, cache, progress, cancel, **options
        As for `meta_study`.

    Returns
    -------
    Study
        Its "summary" is `Result.agreement`. "twins" has `Result.twins` for every ordered pair of measures,
        "leaderboard" each method's `score` and `rank` by each measure, and "scores" every prediction's.
        Its charts are "scores", "correlation", "best" and "leaderboard".

    Examples
    --------
    >>> import explorer
    >>> study = explorer.measure_agreement(explorer.samples(), ["dice", "iou"], progress=False)
    >>> round(float(study.summary["spearman"][0]), 6)  # One rises with the other.
    1.0
    """
    protocol = study_protocol(protocol, measures, **options)
    datasets = open_inputs(root, preds, images=images, protocol=protocol, exclude=exclude)
    with open_workers("Scoring", jobs=jobs, cache=cache, progress=progress, cancel=cancel) as workers:
        study = run_agreement(datasets, protocol, workers)
    warn_of(study.notices)
    return study


def run_agreement(datasets: Sequence[Dataset], protocol: Protocol, workers: Workers) -> Study:
    require_pixels(protocol)
    if len(protocol.measures) < 2:
        raise InputError("Agreement is between measures, and there is only one. Choose two or more.")
    result = evaluate_datasets([replace(each, with_excluded=None) for each in datasets], protocol, workers)
    entries, notices = result._entries, list(result.notices)
    found = [result.twins(alike, apart) for alike, apart in permutations(entries, 2)]
    twins = pd.concat([each for each in found if len(each)] or found[:1], ignore_index=True)
    if lone := [dataset.name for dataset in datasets if len(dataset.methods) < 2]:
        notices.append(Notice(f"{in_words(lone)}: twins and leaderboards need at least 2 methods."))
    tables = {
        "summary": result.agreement(),
        "twins": twins,
        "leaderboard": _leaderboard(result),
        "scores": result.per_image.melt(["dataset", "image", "method"], list(entries), "measure", "score"),
    }
    protocol, readers = result._runs[0].protocol, {each.name: DatasetReader(each, protocol) for each in datasets}
    signature = f"{protocol.signature} agreement"
    rows = [row for name in entries for each in result.datasets for row in _telling(tables, entries, name, each)]
    examples = tuple(_example(row, readers[row.dataset], result) for row in rows)
    tables, failed = signed(tables, signature, datasets), bool(len(result.failures))
    return Agreement(tables, entries, protocol, signature, tuple(notices), examples, failed)


def _established(entries: Mapping[str, Measure], measure: str) -> list[str]:
    """What it has to differ from to be new: the built-in measures if there are any, and not its own variants."""
    others = [name for name in entries if name != measure]
    return [name for name in others if entries[name].builtin] or others


def _telling(tables: dict[str, pd.DataFrame], entries: Mapping[str, Measure], measure: str, dataset: str) -> list[Any]:
    """Its widest twins under the measures most like it, as those show best what it adds."""
    pairs = tables["summary"].query("dataset == @dataset and (a == @measure or b == @measure)")
    pairs = pairs.sort_values("spearman", ascending=False, kind="stable")
    twins = tables["twins"].query("dataset == @dataset and apart == @measure")
    likeness = usual_likeness(tables["scores"].query("measure == @measure")["score"].to_numpy(), entries[measure])
    twins = twins[twins["alike"].isin(_established(entries, measure)) & (twins["gap"] >= _FAR * likeness)]
    widest = (twins[twins["alike"] == other].head(1) for other in pairs["a"].where(pairs["a"] != measure, pairs["b"]))
    return [row for each in widest for row in each.itertuples()][:_MOST_TWINS]


def _leaderboard(result: Result) -> pd.DataFrame:
    return pd.concat(
        rows[["dataset", "method"]].assign(
            measure=name, score=rows[name], rank=ranks_of(rows[name].to_numpy(), entry.higher_is_better)
        )
        for _, rows in result.summary[result.summary["n"] > 0].groupby("dataset", sort=False)
        for name, entry in result._entries.items()
    )


def _example(row: Any, reader: DatasetReader, result: Result) -> Example:
    case, entries = CaseReader(reader.dataset.case(row.image), reader.protocol), result._entries
    scores = result.per_image.set_index(["dataset", "image", "method"])[list(entries)]
    pairs = [reader.pair(case, method) for method in (row.a, row.b)]
    pairs = cropped(pairs) if pairs[0].gt.ndim == 3 else pairs
    pairs = [replace(each, scores=scores.loc[(row.dataset, row.image, each.name)].to_dict()) for each in pairs]
    text = (
        f"{entries[row.alike].label} scores {row.a} and {row.b} alike ({number(row.alike_a)}, {number(row.alike_b)}), "
        f"and {entries[row.apart].label} apart ({number(row.apart_a)}, {number(row.apart_b)})."
    )
    return Example("twins", row.apart, row.dataset, row.image, text, tuple(pairs), for_arrays(reader.protocol))


class Agreement(Study):
    kind, title, question = "agreement", "Agreement", "Does it say anything new?"

    def _own_exhibits(self, dataset: str) -> list[Exhibit]:
        rows, on = self._both_ways(dataset), self._on(dataset)
        correlation, best = self._square(rows, "spearman"), self._square(rows, "different_best")
        exhibits: list[Exhibit] = [
            self._scatter(dataset),
            Grid(
                "correlation",
                f"Rank correlation{on}",
                f"Spearman's ρ over {plural(rows['n'].max(), 'prediction')}, with each measure turned so that higher "
                "is better.",
                correlation.map(lambda value: "–" if np.isnan(value) else f"{value:z.2f}"),
                (1 - correlation).clip(0, 1),
                "Shading marks disagreement.",
            ),
        ]
        if rows["images"].any():
            caption = f"The share of {plural(rows['images'].max(), 'image')} whose best method differs."
            cells = best.map(lambda value: "–" if np.isnan(value) else f"{value:.0%}")
            exhibits += [Grid("best", f"Another best method{on}", caption, cells, best), self._leaderboard(dataset)]
        return exhibits

    def _both_ways(self, dataset: str) -> pd.DataFrame:
        rows = self._rows("summary", dataset)
        return pd.concat([rows, rows.rename(columns={"a": "b", "b": "a", "order_a": "order_b", "order_b": "order_a"})])

    def _square(self, rows: pd.DataFrame, column: str) -> pd.DataFrame:
        labels = {name: entry.label for name, entry in self.measures.items()}
        square = rows.pivot(index="a", columns="b", values=column).reindex(index=list(labels), columns=list(labels))
        return square.rename(index=labels, columns=labels).rename_axis(index="Measure", columns=None)

    def _scatter(self, dataset: str) -> Plot:
        scores = self._rows("scores", dataset).pivot(index=["method", "image"], columns="measure", values="score")
        shown = scores.sample(min(len(scores), _MOST_POINTS), random_state=0).reset_index("method")
        (first, y_label), *others = self._headings.items()
        panels = [
            Panel("", label, y_label, pd.DataFrame({"series": shown["method"], "x": shown[name], "y": shown[first]}))
            for name, label in others
        ]
        some = f" ({len(shown):,} of {len(scores):,}, drawn at random)" if len(shown) < len(scores) else ""
        caption = f"Each point is one prediction{some}. Those above one another look alike to the other measure."
        methods = self._rows("leaderboard", dataset)["method"].unique()
        title = f"{self.measures[first].label} against the others{self._on(dataset)}"
        return Plot("scores", title, caption, "scatter", panels, dict(zip(methods, methods, strict=True)))

    def _leaderboard(self, dataset: str) -> Grid:
        rows = self._rows("leaderboard", dataset)
        rows = rows.assign(cell=[f"{number(row.score)} ({row.rank})" for row in rows.itertuples()])
        cells, ranks = (
            rows.pivot(index="method", columns="measure", values=column)[list(self.measures)]
            .rename(columns=self._headings)
            .rename_axis(index="Method", columns=None)
            for column in ("cell", "rank")
        )
        ranks = ranks.sort_values(ranks.columns[0], kind="stable")
        moves = ranks.sub(ranks.iloc[:, 0], axis=0).abs() / max(len(ranks) - 1, 1)
        caption = "Each method's score and rank. A change of rank is not tested, and close scores may swap by chance."
        return Grid(
            "leaderboard",
            f"The leaderboard by each measure{self._on(dataset)}",
            caption,
            cells.loc[ranks.index],
            moves,
            "Shading marks a rank other than in the first column.",
        )

    def _sentences(self, measure: str) -> list[str]:
        found, label = [], self.measures[measure].label
        for dataset in self._datasets:
            rows, on = self._both_ways(dataset).query("a == @measure").dropna(subset="spearman"), self._on(dataset)
            if rows.empty:
                if self._rows("scores", dataset).query("measure == @measure")["score"].nunique() < 2:
                    found.append(f"{label} gives every prediction{on} one score or none, so it orders nothing.")
                continue
            rivals = rows[rows["b"].isin(_established(self.measures, measure))]
            near = (rivals if len(rivals) else rows).sort_values("spearman", ascending=False, kind="stable").iloc[0]
            other = self.measures[near["b"]].label
            if near["spearman"] > 1 - 1e-9:
                found.append(f"{label} orders all {near['n']:,} predictions{on} exactly as {other} does.")
            else:
                among = "Of the built-in measures, " if 0 < len(rivals) < len(rows) else ""
                text = f"{among}{label} is closest{on} to {other} (ρ = {near['spearman']:z.2f})"
                share = f", and chooses another best method on {near['different_best']:.0%} of the images"
                found.append(f"{text}{share if near['images'] else ''}.")
            if rows["images"].any():
                moved = [self.measures[name].label for name in rows["b"][rows["swaps"] > 0]]
                differs = (
                    f"differs from that of {in_words(moved)}" if moved else "reverses no pair of methods in another's"
                )
                found.append(f"Its leaderboard{on} {differs}.")
            if twins := [each for each in self.examples if (each.measure, each.dataset) == (measure, dataset)]:
                found.append(f"On the image {twins[0].image}, {twins[0].text}")
            elif rows["images"].any():
                found.append(f"It sets no two predictions{on} far apart that {other} scores alike.")
        return found
