"""`compare`, `conventions`, `report` and `suitability`."""

import math
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from explorer.cli import steps
from explorer.cli.options import Input, Output, Recipe, Running, Seed
from explorer.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

    from explorer.evaluation.results.result import Result

Chosen = Annotated[str | None, Option(metavar="NAME", help="The measure to judge by. Default: the protocol's first.")]


def compare(
    source: Input,
    recipe: Recipe,
    running: Running,
    out: Output,
    measure: Chosen = None,
    ranks: Annotated[bool, Option("--ranks", help="Give rank stability in place of the pairs.")] = False,
    across: Annotated[
        str, Option(metavar="methods|datasets", help="Or each method across settings that share their GT.")
    ] = "methods",
    runs: Annotated[bool, Option("--runs", help="Compare means over runs named as UNet_seed0, UNet_seed1.")] = False,
    baseline: Annotated[str | None, Option(metavar="NAME", help="Test each other method against this one.")] = None,
    fail_below: Annotated[
        float | None, Option(metavar="MARGIN", help="Exit with 3 if a method is more than this behind the baseline.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Test which methods really differ: paired differences, Holm-corrected tests and rank stability.

    Saved results can be named, as in before=old.zip after=new.zip.
    """
    from explorer._options import Number, checked
    from explorer.data.notes import listed

    emit = steps.Printer(out)
    if measure and not source.is_saved:
        recipe = replace(recipe, measures=measure)
    if ranks and across != "methods":
        raise InputError("--ranks ranks methods within a data set. Drop it, or --across.")
    if ranks and (runs or baseline):
        raise InputError("--ranks ranks every scored method. Drop it, or --runs and --baseline.")
    if fail_below is not None and baseline is None:
        raise InputError("--fail-below is a margin behind a baseline. Name that with --baseline.")
    margin = checked("--fail-below", fail_below, Number(words=("none",)))
    result = steps.result_of(source, recipe, running)
    if across == "methods" and source.is_saved:
        result = _on_one_dataset(result)
    if not runs:
        steps.hint_at_runs(result)
    if ranks:
        pairs = result.ranks(measure, seed=seed)
    else:
        pairs = result.compare(measure, seed=seed, across=across, baseline=baseline, runs=runs)
    if across == "methods" and (left_out := [name for name in result._datasets if name not in set(pairs["dataset"])]):
        compared = listed(dict.fromkeys(pairs["dataset"]))
        steps.note(f"Only {compared} is compared: no two methods share images of {listed(left_out)}.", warning=True)
    if emit.for_people and not (ranks or runs or baseline) and across == "methods":
        emit(pairs.drop(columns=["signature", "p"]))
        print()
        pairs = result.ranks(measure, seed=seed)
    emit(pairs)
    if margin is not None and (behind := _behind(result, pairs, margin)):
        print(*behind, sep="\n", file=sys.stderr)
        raise typer.Exit(3)
    steps.finish(result)


def _on_one_dataset(result: "Result") -> "Result":
    """Results saved from differently named folders are of one data set if their images and GT areas are the same."""
    truths = {(tuple(run.images), run.areas.tobytes()) for run in result._runs}
    if len(result.datasets) == 1 or len(truths) > 1 or len(result._runs) > len(result.datasets):
        return result
    if len(result.methods) < len(result._runs):
        return result
    steps.note(f"{' and '.join(result.datasets)} have the same images and GT areas, so they count as one data set.")
    first, *others = (result._only(name).rename(datasets=result.datasets[0]) for name in result.datasets)
    return first.combine(*others)


def _behind(result: "Result", pairs: "DataFrame", margin: float) -> list[str]:
    """Why the gate fails. What cannot be judged fails too, as a lost image or score could hide any loss."""
    from explorer.evaluation.results.caveats import other_truths

    entry, reasons = result._entry(pairs["measure"][0]), [f"failed: {text}" for text in other_truths(result._runs)]
    for row in pairs.itertuples():
        loss = -row.difference if entry.higher_is_better else row.difference
        most = max(len(run) for run in result._runs if run.dataset == row.dataset)
        common = set.intersection(*(set(run.images) for run in result._runs if run.dataset == row.dataset))
        if math.isnan(loss):
            reasons.append(f"failed: {row.a} cannot be judged on {row.dataset}, as {entry.name} is undefined.")
        elif loss > margin + 1e-12:
            reasons.append(f"failed: {row.a} is {loss:.4g} behind {row.b} in {entry.name} on {row.dataset}.")
        elif len(common) < most:
            reasons.append(f"failed: only {len(common)} of {row.dataset}'s {most} images were scored for every method.")
    return list(dict.fromkeys(reasons))


def conventions(source: Input, recipe: Recipe, running: Running, out: Output) -> None:
    """Score the same maps under each meaning of "Dice" and of "max F"."""
    from explorer.evaluation.conventions import rival_scores

    emit, protocol = steps.Printer(out), steps.protocol_of(recipe)
    with steps.workers_of(running) as workers:
        frame, result = rival_scores(steps.datasets_of(source, protocol), protocol, workers)
    steps.tell(result.notices)
    emit(frame)
    steps.finish(result)


def report(
    source: Input,
    recipe: Recipe,
    running: Running,
    output: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="An .html report, curves as .pdf, .svg or .png, or the methods paragraph as .tex, .md or .txt.",
        ),
    ] = Path("report.html"),
    grid: Annotated[Path | None, Option(metavar="FILE", help="Also draw the worst images for every method.")] = None,
    measure: Chosen = None,
    grid_images: Annotated[
        str | None, Option(metavar="ID,ID", help="The grid's images, in place of the worst.")
    ] = None,
    grid_dataset: Annotated[str | None, Option(metavar="NAME", help="The grid's data set, if not the first.")] = None,
) -> None:
    """Write an interactive report that opens offline, a paper's figures, or its methods paragraph."""
    from explorer.report.export import export, figure_format
    from explorer.report.formats import PROSE

    is_prose = output.suffix.lower() in PROSE
    if (grid_images or grid_dataset) and not grid:
        raise InputError("--grid-images and --grid-dataset choose what the grid shows. Add --grid FILE.")
    if output.suffix.lower() != ".html" and not is_prose:
        figure_format(output)
    if grid:
        figure_format(grid)
    if measure and not source.is_saved:
        own = steps.protocol_of(recipe).measures
        recipe = recipe if measure in own else replace(recipe, measures=",".join([*own, measure]))
    result = steps.result_of(source, recipe, running)
    with steps.warnings_told():
        steps.wrote(export(result, output, format="methods" if is_prose else None, measure=measure))
        if grid:
            images = [name.strip() for name in grid_images.split(",")] if grid_images else None
            steps.wrote(export(result, grid, format="grid", measure=measure, images=images, dataset=grid_dataset))
    steps.finish(result)


def suitability(
    source: Input,
    recipe: Recipe,
    running: Running,
    out: Output,
    table: Annotated[Path | None, Option(metavar="FILE", help="Your own scores: method, fold and value.")] = None,
    measure: Chosen = None,
    ddof: Annotated[int, Option(metavar="1|0", help="Standard deviations divide by n - ddof.")] = 1,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Also draw it, as .pdf, .svg or .png.")] = None,
) -> None:
    """Tell whether a data set separates methods by more than its folds do. The default protocol is nnunet."""
    from explorer._files import write_atomically
    from explorer.figures.results import suitability_figure
    from explorer.report.export import figure_format
    from explorer.studies.suitability import suitability as ratios

    emit, kind = steps.Printer(out), figure_format(plot) if plot else ""
    if table and any(vars(source).values()):
        raise InputError("--table holds the scores already. Drop it, or drop the other input.")
    frame = ratios(table or steps.result_of(source, recipe, running, "nnunet"), measure, ddof=ddof)
    emit(frame)
    if plot:
        with steps.warnings_told():
            steps.wrote(write_atomically(plot, suitability_figure(frame, kind)))
