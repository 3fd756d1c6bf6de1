"""How a measure responds to one known error at rising severity (after Cheng et al., Boundary IoU, CVPR 2021, §4)."""

import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explorer._options import Number, checked
from explorer.data.datasets.dataset import Dataset
from explorer.data.datasets.exclusion import Exclusion, with_exclusions
from explorer.data.notes import Notice, plural
from explorer.errors import InputError
from explorer.evaluation.inputs import open_truths
from explorer.evaluation.results.intervals import bootstrap_weights, caution_of, interval
from explorer.evaluation.running.workers import Progress, Workers, open_workers
from explorer.evaluation.single import warn_of
from explorer.protocols.protocol import Protocol
from explorer.studies.lab.errors import (
    EXTRA,
    LENGTH,
    MISSED,
    Error,
    Errors,
    Severities,
    chosen_errors,
    meaning_of,
    spoilt,
    tuned,
    with_sides,
)
from explorer.studies.lab.inputs import DatasetReader, checked_draws, protocol_notices
from explorer.studies.lab.objects import TrueObject, true_objects
from explorer.studies.lab.pairs import Example, Pair
from explorer.studies.lab.response_findings import ErrorResponse
from explorer.studies.lab.scoring import PairScorer, raised_notices
from explorer.studies.lab.study import Study, signed
from explorer.studies.meta.scored import finished, require_pixels, study_protocol
from explorer.synthetic.errors import Shape

SAMPLE, EQUAL_SHARE = 60, 0.1
_SIZES = ("small", "medium", "large")


def error_response(
    gts: Any,
    measures: Any = None,
    errors: Errors | None = None,
    seed: int = 0,
    *,
    severities: Severities | None = None,
    equal_counts: float | None = EQUAL_SHARE,
    sample: int | None = SAMPLE,
    images: Any = None,
    protocol: str | Protocol = "saliency",
    exclude: Exclusion = None,
    jobs: int | None = None,
    progress: bool | Progress = True,
    cancel: threading.Event | None = None,
    **options: Any,
) -> Study:
    """Spoil true masks in one known way at a time, and score each against its original.

    Parameters
    ----------
    gts : path, array, list or mapping
        The GTs: a root folder or several, a folder of GTs, or arrays. No predictions are needed.
    measures : str, callable, list or mapping, optional
        As for `meta_study`.
    errors : str, callable, list or mapping, optional
        Any of dilate, erode, shift, jitter, simplify, holes, specks, cut, miss and false_object, and for grey maps
        blur, noise and fade. By default, these. Your own is a ``function(gt, severity, rng) -> prediction`` of a
        boolean mask, or a mapping from its name to that. "all" also takes those that `register_error` has added.
    seed : int, default 0
        Seeds the sample, the errors and the intervals.
    severities : list of float or mapping, optional
        For all errors, or by error. By default, lengths of 1 to 16 (in mm where there is a spacing, else in pixels)
        and shares of 0.025 to 0.4. Your own errors get 1, 2, 4, 8 and 16.
    equal_counts : float or None, default 0.1
        Errors are also tuned to miss, add, or both miss and add, exactly this share of each object's area.
    sample : int or None, default 60
        How many objects of each data set to draw, or None for all. Each class of a label map is one object.
    images : path or arrays, optional
        The photos, if `gts` is no root folder.
    protocol : str or Protocol, default "saliency"
        How GTs are read and scored. Spoilt maps are never stretched, which would undo a fade.
    exclude, jobs, progress, cancel, **options
        As for `meta_study`.

    Returns
    -------
    Study
        Its tables are these. `score` is a mean over `n` objects, and `low` and `high` bound its 95% interval.

        - "summary": a row per dataset, measure, error and severity. Severity 0 is the GT itself.
        - "by_size": the same for each third of the objects by `size`, with their median `area`.
        - "equal_counts": a row per dataset, measure and error. Errors with the same `wrong` pixels have equal counts.
        - "trials": every object's score.

        Its charts are "severity", "size" and "equal_counts", and the table "response".

    References
    ----------
    Cheng, Girshick, Dollár, Berg and Kirillov, "Boundary IoU", CVPR 2021, §4. The errors in volumes are ours.

    Examples
    --------
    >>> import explorer
    >>> gts = [explorer.synthetic.blob(64)]
    >>> study = explorer.error_response(gts, "recall", ["erode", "specks"], progress=False)
    >>> study.summary.query("error == 'specks'")["score"].round(2).tolist()
    [1.0, 0.98, 0.95, 0.9, 0.8, 0.6]
    >>> study.tables["equal_counts"]["score"].nunique()  # Recall counts pixels, and so cannot tell the two apart.
    1
    """
    protocol = study_protocol(protocol, measures, **options)
    design = ResponseDesign.of(protocol, errors, severities, equal_counts, sample, seed)
    datasets = with_exclusions(open_truths(gts, images=images, protocol=protocol), exclude)
    with open_workers("Spoiling GTs", jobs=jobs, progress=progress, cancel=cancel) as workers:
        study = run_response(datasets, protocol, workers, design)
    warn_of(study.notices)
    return study


@dataclass(frozen=True)
class ResponseDesign:
    errors: Mapping[str, Error]
    equal_counts: float | None
    sample: int | None
    seed: int

    @classmethod
    def of(
        cls,
        protocol: Protocol,
        errors: Errors | None = None,
        severities: Severities | None = None,
        equal_counts: float | None = EQUAL_SHARE,
        sample: int | None = SAMPLE,
        seed: int = 0,
    ) -> "ResponseDesign":
        require_pixels(protocol)
        share = EQUAL_SHARE if equal_counts is True else equal_counts or None
        share = checked("equal_counts", share, Number(0, 1, words=("none",)))
        chosen = chosen_errors(errors, severities, greys=protocol._family.scores_grey_maps)
        return cls(chosen, share, *checked_draws(sample, seed))

    @property
    def signature(self) -> str:
        """Errors and severities are left to the rows."""
        return f"response|equal:{self.equal_counts or 'none'}|sample:{self.sample or 'all'}|seed:{self.seed}"


class _Trial(NamedTuple):
    """At equal counts, the severity is NaN."""

    error: str
    severity: float
    pair: Pair


def run_response(datasets: Sequence[Dataset], protocol: Protocol, workers: Workers, design: ResponseDesign) -> Study:
    # The errors are lengths, so these options matter even if no measure reads them.
    own_options = {name: usual for name, usual in protocol._unread_overrides().items() if name in ("spacing", "unit")}
    frames, examples, notices, raised = [], [], protocol_notices(protocol._with(own_options)), []
    readers = [DatasetReader(dataset, protocol) for dataset in datasets]
    for reader in readers:
        objects, found = true_objects(reader, design.sample, design.seed)
        notices += reader.notices() + found
        typical = int(np.argsort([each.area for each in objects])[len(objects) // 2])
        own = replace(design, errors=with_sides(design.errors, _shape(objects[typical]), design.seed))
        workers.expect(len(objects))
        tasks = ((place, (each, place, own)) for place, each in enumerate(objects))
        rows = {}
        for place, (frame, errors) in finished(workers, _respond, tasks):
            rows[place] = frame
            raised += errors
            workers.advance(1)
        shown = _shown(objects, rows)
        examples += _examples(reader.dataset.name, objects[shown], shown, own)
        frame = pd.concat([rows[place] for place in sorted(rows)], ignore_index=True)
        frame.insert(0, "dataset", reader.dataset.name)
        notices += _unmatched(reader.dataset.name, frame, own)
        frames.append(frame.assign(size=_sizes([each.area for each in objects])[frame["object"]]))
    trials = pd.concat(frames, ignore_index=True)
    notices += raised_notices(raised, trials.groupby("measure")["score"].count())
    protocol = replace(readers[0].protocol, stretch=False)
    stated = (spec for spec in protocol._specs() if spec.name in own_options)
    lengths = "".join(f"|{spec.key}:{spec.kind.write(protocol.option(spec.name))}" for spec in stated)
    signature = f"{protocol.signature} {design.signature}{lengths}"
    entries = {entry.name: entry for entry in protocol._entries()}
    tables = signed(_tables(trials, design.seed), signature, datasets)
    failed = any(reader.failures for reader in readers)
    return ErrorResponse(tables, entries, protocol, signature, tuple(dict.fromkeys(notices)), tuple(examples), failed)


def _shape(found: TrueObject) -> Shape:
    return Shape(found.pair.gt != 0, found.pair.spacing)


def _unit(error: Error, pair: Pair) -> str:
    if error.unit != LENGTH:
        return error.unit
    return "mm" if pair.spacing else "voxels" if pair.gt.ndim == 3 else "pixels"


def _respond(found: TrueObject, place: int, design: ResponseDesign) -> tuple[pd.DataFrame, list]:
    """One object's rows, and what its measures raised."""
    scorer, rows = PairScorer(found.protocol), []
    for trial in _trials(found, (design.seed, place), design, scorer):
        error = design.errors[trial.error]
        about = {"error": trial.error, "severity": trial.severity, "unit": _unit(error, found.pair)}
        wrong = error.wrong if np.isnan(trial.severity) else ""
        rows += [
            {"measure": name, **about, "wrong": wrong, "score": score} for name, score in trial.pair.scores.items()
        ]
    frame = pd.DataFrame(rows).assign(object=place, image=found.image, label=found.label, area=found.area)
    return frame, scorer.raised


def _trials(found: TrueObject, seed: tuple[int, int], design: ResponseDesign, scorer: PairScorer) -> Iterator[_Trial]:
    shape, truth = _shape(found), scorer(found.pair)

    def scored(name: str, pred: np.ndarray) -> Pair:
        if truth.holds_labels and pred.dtype != np.bool_:
            raise InputError(f"Your error gave greys ({name}), which label maps cannot hold. Return a mask.")
        return scorer(truth.with_pred(name, pred.view(np.uint8) if truth.holds_labels else pred))

    for name, error in design.errors.items():
        yield _Trial(name, 0.0, truth)
        for severity in error.severities:
            yield _Trial(name, severity, scored(f"{name} {severity:g}", spoilt(name, error, shape, severity, seed)))
    if not design.equal_counts or not shape.count(design.equal_counts):
        return
    for names in _groups(design).values():
        preds = {name: tuned(name, design.errors[name], shape, design.equal_counts, seed, truth.void) for name in names}
        if all(pred is not None for pred in preds.values()):  # Means are comparable only over the same objects.
            yield from (_Trial(name, np.nan, scored(name, pred)) for name, pred in preds.items() if pred is not None)


def _groups(design: ResponseDesign) -> dict[str, list[str]]:
    """The errors that get the same kind of pixel wrong, where there are several."""
    sizes = Counter(error.wrong for error in design.errors.values() if error.wrong)
    several = (wrong for wrong, size in sizes.items() if size > 1)
    return {wrong: [name for name, error in design.errors.items() if error.wrong == wrong] for wrong in several}


def _shown(objects: list[TrueObject], rows: Mapping[int, pd.DataFrame]) -> int:
    """The object of median size, among those on which most sets of errors reached equal counts."""
    sets = {place: frame["wrong"].nunique() for place, frame in sorted(rows.items())}
    fullest = sorted((place for place in sets if sets[place] == max(sets.values())), key=lambda at: objects[at].area)
    return fullest[len(fullest) // 2]


def _examples(dataset: str, found: TrueObject, place: int, design: ResponseDesign) -> list[Example]:
    kept = list(_trials(found, (design.seed, place), design, PairScorer(found.protocol)))

    def example(topic: str, text: str, pairs: list[Pair]) -> list[Example]:
        text += f" The class is {found.label}." if found.label else ""
        return [Example(topic, "", dataset, found.image, text, tuple(pairs), found.protocol)] if pairs else []

    examples = []
    for wrong, names in _groups(design).items():
        does = {MISSED: "misses", EXTRA: "adds"}.get(wrong, "both misses and adds")
        text = f"Each {does} {100 * (design.equal_counts or 0):g}% of the object's area."
        pairs = [each.pair for each in kept if np.isnan(each.severity) and each.error in names]
        examples += example("equal_counts", text, pairs)
    for name, error in design.errors.items():
        text = f"{meaning_of(name)} Severity: {_unit(error, found.pair)}."
        examples += example(name, text, [each.pair for each in kept if each.error == name and each.severity > 0])
    return examples


def _sizes(areas: list[float]) -> np.ndarray:
    """Thirds by area. Objects of one area stay together."""
    below = np.searchsorted(np.sort(areas), areas)
    return np.array(_SIZES)[below * len(_SIZES) // len(areas)]


def _unmatched(dataset: str, rows: pd.DataFrame, design: ResponseDesign) -> list[Notice]:
    notices = []
    for wrong, names in _groups(design).items() if design.equal_counts else ():
        if lost := rows["object"].nunique() - rows["object"][rows["wrong"] == wrong].nunique():
            text = f"{plural(lost, 'object')} left out at equal counts, as not all of {', '.join(names)} got that far"
            notices.append(Notice(f"{dataset}: {text}."))
    return notices


def _tables(trials: pd.DataFrame, seed: int) -> dict[str, pd.DataFrame]:
    weights: dict[int, np.ndarray] = {}

    def means(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
        found = []
        scores, areas = rows["score"].to_numpy(), rows["area"].to_numpy()
        for key, places in sorted(rows.groupby(keys).indices.items(), key=lambda each: each[1][0]):
            own = scores[places][np.isfinite(scores[places])]
            mean, bounds = (own.mean() if own.size else np.nan), (np.nan, np.nan)
            if own.size:
                if own.size not in weights:
                    weights[own.size] = np.concatenate(list(bootstrap_weights(own.size, seed))) / own.size
                bounds = interval(weights[own.size] @ own, own.size)
            found.append(
                (*key, mean, *bounds, own.size, np.median(areas[places]), caution_of(own.size, "object", own - mean))
            )
        table = pd.DataFrame(found, columns=[*keys, "score", "low", "high", "n", "area", "caution"])
        order = table.groupby(["dataset", "measure"], sort=False).ngroup()
        return table.iloc[np.argsort(order, kind="stable")]

    rising, keys = trials[trials["wrong"] == ""], ["dataset", "measure", "error", "severity", "unit"]
    columns = [*keys, "wrong", "object", "image", "label", "area", "size", "score"]
    return {
        "summary": means(rising, keys).drop(columns="area"),
        "by_size": means(rising, [*keys, "size"]),
        "equal_counts": means(trials[trials["wrong"] != ""], [*keys[:2], "wrong", "error"]).drop(columns="area"),
        "trials": trials[columns],
    }
