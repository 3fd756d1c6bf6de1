"""`check` and `score`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from explorer.cli import steps
from explorer.cli.options import Input, Output, Recipe, Running, Seed
from explorer.errors import InputError, UnreadableFileError

_SUSPECTS_SHOWN = 20


def check(
    source: Input,
    recipe: Recipe,
    running: Running,
    out: Output,
    suspects: Annotated[bool, Option("--suspects", help="Rank the images whose GT is probably wrong.")] = False,
) -> None:
    """Show how files pair and decode, and list every problem. Scores nothing."""
    if suspects:
        return _suspects(source, recipe, running, out)
    import pandas as pd

    from explorer.evaluation.check import check_dataset
    from explorer.evaluation.running.workers import open_workers

    emit, protocol = steps.Printer(out), steps.protocol_of(recipe)
    with open_workers("Checking", jobs=running.jobs) as workers:
        datasets = steps.datasets_of(source, protocol)
        checks = [check_dataset(dataset, protocol, workers) for dataset in datasets]
    for dataset, checked in zip(datasets, checks, strict=True):
        where = f"{dataset.name}: " if len(datasets) > 1 else ""
        steps.tell((replace(notice, text=where + notice.text) for notice in checked.notices), everything=True)
    problems = [problem for checked in checks for problem in checked.problems]
    for message in dict.fromkeys(map(str, problems)):  # Data sets can share their GT.
        print(f"error: {message}", file=sys.stderr)
    pairs = pd.DataFrame([row for checked in checks for row in checked.rows])
    if emit.for_people:
        marks = {status: pairs["status"] == status for status in ("ok", "unreadable", "refused")}
        example = pairs["gt"].map(lambda gt: Path(gt).name) + " ↔ " + pairs["pred"].map(lambda pred: Path(pred).name)
        pairs = pairs.assign(pairs=1, **marks, photos=pairs["photo"] != "", example=example)
        totals = dict.fromkeys(["pairs", *marks, "photos"], "sum") | {"example": "first"}
        pairs = pairs.groupby(["dataset", "method"], sort=False).agg(totals).reset_index()
    emit(pairs)
    raise typer.Exit(max((1 if isinstance(each, UnreadableFileError) else 2 for each in problems), default=0))


def _suspects(source: Input, recipe: Recipe, running: Running, out: Output) -> None:
    from explorer.evaluation.review.suspects import rank_suspects, with_a_reason
    from explorer.evaluation.running.workers import open_workers

    emit, protocol = steps.Printer(out), steps.protocol_of(recipe)
    datasets = steps.datasets_of(source, protocol)
    with open_workers("Looking for suspects", jobs=running.jobs) as workers:
        table, unread = rank_suspects(datasets, protocol, workers)
    steps.tell([*(notice for dataset in datasets for notice in dataset.notices), *unread])
    if any(len(dataset.methods) == 1 for dataset in datasets):
        steps.note("With one method, only inverted, mirrored, turned, shifted, duplicate and empty GTs can be found.")
    if emit.for_people:
        found = with_a_reason(table)
        emit(table.head(min(max(found.index, default=4) + 1, _SUSPECTS_SHOWN)))
        steps.note(f"{len(found):,} of {len(table):,} images show a sign; -o FILE lists all. Look before you judge.")
    else:
        emit(table)
    raise typer.Exit(int(bool(unread)))


def score(
    source: Input,
    recipe: Recipe,
    running: Running,
    out: Output,
    per_image: Annotated[bool, Option("--per-image", help="A row for each image.")] = False,
    per_class: Annotated[bool, Option("--per-class", help="A row for each class.")] = False,
    intervals: Annotated[bool, Option("--intervals", help="A row for each score, with its 95% interval.")] = False,
    by: Annotated[str | None, Option(metavar="size|group|error", help="Break the scores down.")] = None,
    runs: Annotated[bool, Option("--runs", help="Mean ± SD over runs named as UNet_seed0, UNet_seed1.")] = False,
    save: Annotated[Path | None, Option(metavar="FILE.zip", help="Also save the result, to reopen later.")] = None,
    seed: Seed = 0,
) -> None:
    """Score predictions against ground truth."""
    from explorer.report.formats import challenger_call
    from explorer.report.table import Table

    emit, per_image = steps.Printer(out), per_image or out.format == "challenger"
    if by not in (None, "size", "group", "error"):
        raise InputError(f"--by is {by!r}. Use size, group or error.")
    if [per_image or per_class, intervals, bool(by), runs].count(True) > 1:
        raise InputError(
            "--per-image or --per-class, --intervals, --by and --runs are different tables. Ask for one at a time."
        )
    if save and save.suffix.lower() != ".zip":
        raise InputError(f"{save}: a saved result is a zip file. End its name in .zip.")
    result = steps.result_of(source, recipe, running)
    if save:
        steps.wrote(result.save(save))
    if not runs:
        steps.hint_at_runs(result)
    if runs:
        frame = result.over_runs()
    elif by == "error":
        frame = result.by_error_kind(jobs=running.jobs, cache=not running.no_cache, scheduler=running.scheduler)
    elif per_class:
        frame = result.per_image_and_class if per_image else result.per_class
    elif by:
        frame = result.by_size() if by == "size" else result.by_group()
    else:
        frame = result.per_image if per_image else result.intervals(seed=seed) if intervals else result.summary
    emit(table := Table.of(frame, result._entries.values()))
    if out.format == "challenger":
        steps.note(f"In R: {challenger_call(table)}")
    has_classes = result._runs[0].protocol.class_field is not None and result._has_groups
    if has_classes and emit.for_people and frame is result.summary:
        print()
        emit(Table.of(result.by_group()))
    steps.finish(result)
