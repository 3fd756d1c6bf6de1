"""Searching for counterexamples to properties."""

import math
import threading
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explorer.data.datasets.dataset import Dataset
from explorer.data.datasets.exclusion import Exclusion
from explorer.data.notes import Notice, in_words, plural
from explorer.errors import InputError
from explorer.evaluation.inputs import open_inputs
from explorer.evaluation.running.workers import Progress, Workers, open_workers
from explorer.evaluation.single import warn_of
from explorer.metrics.measure import Measure
from explorer.protocols.protocol import Protocol
from explorer.studies.lab.exhibits import Exhibit, Grid
from explorer.studies.lab.generated import generated_pairs
from explorer.studies.lab.inputs import (
    DatasetReader,
    checked_draws,
    cropped,
    for_arrays,
    protocol_notices,
)
from explorer.studies.lab.pairs import Example, Pair
from explorer.studies.lab.properties import PROPERTIES, Properties, Property, chosen_properties, moved_share
from explorer.studies.lab.scoring import PairScorer, raised_notices
from explorer.studies.lab.study import Study, signed
from explorer.studies.lab.wording import apart, number
from explorer.studies.meta.scored import finished, require_pixels, study_protocol

SAMPLE = 40
_MOST_PIXELS = 300_000
_EXPECTED = {
    "same": "stay the same after the change",
    "no worse": "be no worse after the change",
    "different": "differ after the change",
    "defined": "be a number after the change",
}


def check_properties(
    measures: Any = None,
    root: Any = None,
    properties: Properties | None = None,
    seed: int = 0,
    *,
    preds: Any = None,
    images: Any = None,
    sample: int | None = SAMPLE,
    protocol: str | Protocol = "saliency",
    exclude: Exclusion = None,
    jobs: int | None = None,
    progress: bool | Progress = True,
    cancel: threading.Event | None = None,
    **options: Any,
) -> Study:
    """Search for counterexamples to properties, on generated shapes and on any pairs of your own.

    Not every property is wanted of every measure, so the result reports and does not grade.

    Parameters
    ----------
    measures : str, callable, list or mapping, optional
        As for `meta_study`.
    root : path, array, list or mapping, optional
        Your data, as `evaluate` takes its `gt`.
    properties : str, Property, callable, list or mapping, optional
        Any of best_at_truth, flip, padding, resolution, fixing_helps, continuity (grey maps only), sees_position and
        defined. By default, these. Your own is a `Property`, or just its ``function(pred, gt, rng) -> (pred, gt)`` if
        the score should stay the same. "all" also takes those that `register_property` has added.
    seed : int, default 0
        Seeds the sample, the shapes and the changes.
    preds, images : optional
        The methods' predictions and the photos, if `root` is the GT alone.
    sample : int or None, default 40
        How many pairs of each data set to draw, or None for all.
    protocol : str or Protocol, default "saliency"
        How pairs are read and scored. A map is stretched before it is changed, and not again.
    exclude, jobs, progress, cancel, **options
        As for `meta_study`.

    Returns
    -------
    Study
        Its "summary" has a row per measure and property. `holds` means that none of the `trials` was among the
        `failures`, and is no proof. `violation` is the largest change for the worse that was seen, on the pair that
        `dataset` and `image` name; for sees_position, the largest share of pixels that moved unnoticed; for defined,
        1. A trial in which the score is no number is `undefined`. Each counterexample is among the `examples`.

    Examples
    --------
    >>> import explorer
    >>> study = explorer.check_properties("dice", progress=False)
    >>> study.summary.query("not holds")["property"].tolist()
    ['sees_position']
    """
    protocol = study_protocol(protocol, measures, **options)
    design = SearchDesign.of(protocol, properties, sample, seed)
    if root is None and (preds is not None or images is not None):
        raise InputError("There are predictions or photos, but no GT. Pass it as root.")
    datasets = [] if root is None else open_inputs(root, preds, images=images, protocol=protocol, exclude=exclude)
    with open_workers("Searching", jobs=jobs, progress=progress, cancel=cancel) as workers:
        study = run_search(datasets, protocol, workers, design)
    warn_of(study.notices)
    return study


@dataclass(frozen=True)
class SearchDesign:
    properties: Mapping[str, Property]
    sample: int | None
    seed: int

    @classmethod
    def of(
        cls, protocol: Protocol, properties: Properties | None = None, sample: int | None = SAMPLE, seed: int = 0
    ) -> "SearchDesign":
        require_pixels(protocol)
        return cls(chosen_properties(properties, greys=protocol._family.scores_grey_maps), *checked_draws(sample, seed))


class _Start(NamedTuple):
    """A pair that trials start from."""

    dataset: str
    image: str
    pair: Pair
    protocol: Protocol


@dataclass
class _Tally:
    """One measure's trials of one property. Of equal violations, the earliest start's is kept."""

    trials: int = 0
    failures: int = 0
    undefined: int = 0
    violation: float = 0.0
    place: int = 0
    example: Example | None = None

    def add(self, other: "_Tally") -> None:
        self.trials, self.failures = self.trials + other.trials, self.failures + other.failures
        self.undefined += other.undefined
        if other._rank > self._rank:
            self.violation, self.place, self.example = other.violation, other.place, other.example

    @property
    def _rank(self) -> tuple[bool, float, int]:
        return self.example is not None, self.violation, -self.place


def run_search(datasets: Sequence[Dataset], protocol: Protocol, workers: Workers, design: SearchDesign) -> Study:
    readers = [DatasetReader(dataset, protocol) for dataset in datasets]
    notices = protocol_notices(protocol)
    protocol = readers[0].protocol if readers else protocol
    tallies = {(measure, name): _Tally() for measure in protocol.measures for name in design.properties}
    raised, sizes = [], (len(each.cases) * len(each.methods) for each in datasets)
    workers.expect(sum(min(size, design.sample or size) for size in sizes))
    starts = enumerate(_starts(readers, protocol, design, notices, workers))
    for _, (found, errors) in finished(workers, _search, ((place, (start, place, design)) for place, start in starts)):
        for key, tally in found.items():
            tallies[key].add(tally)
        raised += errors
        workers.advance(1)
    summary = pd.DataFrame(
        {"measure": measure, "property": name, "holds": each.trials > 0 and not each.failures}
        | {"violation": each.violation if each.trials else np.nan}
        | {"failures": each.failures, "trials": each.trials, "undefined": each.undefined}
        | {part: getattr(each.example, part, "") for part in ("dataset", "image")}
        | {"meaning": design.properties[name].meaning or _EXPECTED[design.properties[name].expect]}
        for (measure, name), each in tallies.items()
    )
    has_values = (summary["trials"] - summary["failures"] * (summary["property"] == "defined")).groupby(
        summary["measure"]
    )
    notices += [notice for reader in readers for notice in reader.notices()] + raised_notices(raised, has_values.sum())
    signature = (
        f"{protocol.signature} properties|sample:{(design.sample or 'all') if readers else 0}|seed:{design.seed}"
    )
    return PropertyCheck(
        signed({"summary": summary}, signature, datasets, pooled=True),
        {entry.name: entry for entry in protocol._entries()},
        protocol,
        signature,
        tuple(dict.fromkeys(notices)),
        tuple(each.example for each in tallies.values() if each.example),
        any(reader.failures for reader in readers),
    )


def _starts(
    readers: list[DatasetReader], protocol: Protocol, design: SearchDesign, notices: list[Notice], workers: Workers
) -> Iterator[_Start]:
    """The user's pairs, then generated ones with as many axes."""
    volumes = protocol._family.dimensions(protocol) == 3
    for reader in readers:
        for case, method in reader.pairs(design.sample, design.seed):
            pair = reader.pair(case, method)
            volumes = pair.gt.ndim == 3
            if pair.gt.size > _MOST_PIXELS:
                notices.append(
                    Notice(f"Pairs were thinned to about {_MOST_PIXELS:,} pixels, and volumes cropped first.")
                )
                pair = _thinned(cropped([pair])[0] if volumes else pair)
            yield _Start(reader.dataset.name, f"{case.case.name}, {method}", pair, for_arrays(reader.protocol))
    labels, plain = not protocol._family.scores_grey_maps, for_arrays(protocol)
    if labels:  # The shapes have one class, whatever the data's are.
        plain = plain.override(classes="1", tolerance=plain.conventions.tolerance[0], task="labels")
    pairs = generated_pairs(design.seed, labels=labels, volumes=volumes)
    workers.expect(len(pairs))
    for pair in pairs:
        spacing = (1.0,) * pair.gt.ndim if getattr(plain.conventions, "unit", "") == "mm" else ()
        yield _Start("", pair.name, replace(pair, spacing=spacing), plain)


def _thinned(pair: Pair) -> Pair:
    """Every nth pixel, taken along the finest axes first."""
    spacing, steps = np.array(pair.spacing or (1.0,) * pair.gt.ndim), np.ones(pair.gt.ndim, int)
    while math.prod(pair.gt.shape / steps) > _MOST_PIXELS:
        steps[np.isclose(spacing * steps, (spacing * steps).min())] += 1
    every = tuple(np.s_[::step] for step in steps)
    return pair.moved(pair.name, lambda each: each[every], (spacing * steps).tolist() if pair.spacing else ())


def _search(start: _Start, place: int, design: SearchDesign) -> tuple[dict[tuple[str, str], _Tally], list]:
    scorer, entries = PairScorer(start.protocol), start.protocol._entries()
    pair = scorer(replace(start.pair, name="Before"))
    tallies = {(entry.name, name): _Tally() for entry in entries for name in design.properties}
    for name, wanted in design.properties.items():
        if name == "defined" and place and wanted is PROPERTIES[name]:  # Its masks are the same from every start.
            continue
        for first, second in wanted._trials(
            pair, np.random.default_rng([design.seed, place, zlib.crc32(name.encode())])
        ):
            before = first if first.scores else scorer(first)
            after = before if second is first else scorer(second)
            for entry in entries:
                violation, fails = _judge(wanted, entry, before, after)
                if math.isnan(violation):
                    tallies[entry.name, name].undefined += 1
                    continue
                example = _example(name, wanted, entry, start, before, after) if fails else None
                tallies[entry.name, name].add(_Tally(1, int(fails), 0, violation, place, example))
    return tallies, scorer.raised


def _judge(wanted: Property, entry: Measure, before: Pair, after: Pair) -> tuple[float, bool]:
    """The violation, or NaN if the trial cannot tell, and whether it is a counterexample."""
    first, second = before.scores[entry.name], after.scores[entry.name]
    if wanted.expect == "defined":
        return float(not math.isfinite(second)), not math.isfinite(second)
    if not (math.isfinite(first) and math.isfinite(second)):
        return math.nan, False
    slack, loss = wanted.tolerance * max(1, abs(first)), first - second if entry.higher_is_better else second - first
    if wanted.expect == "different":
        return (moved_share(before, after), True) if abs(loss) <= slack else (0.0, False)
    violation = abs(loss) if wanted.expect == "same" else max(loss, 0.0)
    return (violation if violation > 1e-12 else 0.0), violation > slack


def _example(name: str, wanted: Property, entry: Measure, start: _Start, before: Pair, after: Pair) -> Example:
    first, second = apart(before.scores[entry.name], after.scores[entry.name])
    how = after.name[0].lower() + after.name[1:]
    if wanted.expect == "defined":
        return Example(
            name, entry.name, "", "plain masks", f"{entry.label} is no number for {how}.", (after,), start.protocol
        )
    if wanted.expect == "different":
        text = f"{entry.label} stays at {number(after.scores[entry.name])} ({how})."
    else:
        text = f"{entry.label} goes from {first} to {second} ({how})."
    return Example(name, entry.name, start.dataset, start.image, text, (before, after), start.protocol)


class PropertyCheck(Study):
    kind, title, question = "properties", "Properties", "Where does it break?"

    @property
    def _datasets(self) -> list[str]:
        return [""]

    def _own_exhibits(self, dataset: str) -> list[Exhibit]:
        rows = self.summary.assign(cell=[_cell(row) for row in self.summary.itertuples()])
        rows["shade"] = np.where(rows["failures"] > 0, 0.25 + 0.75 * rows["failures"] / rows["trials"].clip(1), 0)
        order = rows["property"].unique()
        cells, shades = (
            rows.pivot(index="property", columns="measure", values=column)
            .loc[order, list(self.measures)]
            .rename(columns={name: entry.label for name, entry in self.measures.items()})
            .rename_axis(index="Property", columns=None)
            for column in ("cell", "shade")
        )
        meanings = "; ".join(f"{row.meaning} ({row.property})" for row in rows.drop_duplicates("property").itertuples())
        caption = (
            "The largest violation, and in brackets the trials that failed and those made. “Holds” means that no "
            f"counterexample was found, which is no proof. A score may be wanted to {meanings}. Not every property is "
            "wanted of every measure."
        )
        return [
            Grid(
                "properties",
                "Counterexamples to properties",
                caption,
                cells,
                shades,
                "Shading is the share that failed.",
            )
        ]

    def _sentences(self, measure: str) -> list[str]:
        rows, label = self.summary[self.summary["measure"] == measure], self.measures[measure].label
        found = []
        if len(broken := rows[rows["failures"] > 0]):
            found.append(f"{label} breaks {in_words(_broken(row) for row in broken.itertuples())}.")
        if len(kept := rows[rows["holds"]]):
            trials = plural(int(kept["trials"].sum()), "trial")
            found.append(f"{label} showed no counterexample to {in_words(kept['property'], 'or')} ({trials}).")
        if len(untried := rows[rows["trials"] == 0]):
            found.append(f"No trial could tell whether {label} has {in_words(untried['property'], 'or')}.")
        return found


def _size(row: Any) -> str:
    """The violation, where it is a change of the score."""
    return "" if row.property in ("defined", "sees_position") else number(row.violation)


def _cell(row: Any) -> str:
    if not row.trials:
        return "untried"
    return f"holds (0/{row.trials})" if row.holds else f"{_size(row) or 'fails'} ({row.failures}/{row.trials})"


def _broken(row: Any) -> str:
    extent = f"by up to {_size(row)}" if _size(row) else f"in {row.failures} of {plural(row.trials, 'trial')}"
    return f"{row.property} ({extent})"
