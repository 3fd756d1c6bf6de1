"""`compare`, `conventions`, `report` and `suitability`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from explorer.cli import steps
from explorer.cli.options import Input, Output, Recipe, Running, Seed
from explorer.errors import InputError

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
    seed: Seed = 0,
) -> None:
    """Test which methods really differ: paired differences, Holm-corrected tests and rank stability."""
    from explorer.data.notes import listed

    emit = steps.Printer(out)
    if measure and not source.is_saved:
        recipe = replace(recipe, measures=measure)
    if ranks and across != "methods":
        raise InputError("--ranks ranks methods within a data set. Drop it, or --across.")
    result = steps.result_of(source, recipe, running)
    pairs = result.ranks(measure, seed=seed) if ranks else result.compare(measure, seed=seed, across=across)
    if across == "methods" and (left_out := [name for name in result._datasets if name not in set(pairs["dataset"])]):
        compared = listed(dict.fromkeys(pairs["dataset"]))
        steps.note(f"Only {compared} is compared: no two methods share images of {listed(left_out)}.", warning=True)
    if emit.for_people and not ranks and across == "methods":
        emit(pairs.drop(columns=["signature", "p"]))
        print()
        pairs = result.ranks(measure, seed=seed)
    emit(pairs)
    steps.finish(result)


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
        Path, Option("--output", "-o", metavar="FILE", help="An .html report, or curves as .pdf, .svg or .png.")
    ] = Path("report.html"),
    grid: Annotated[Path | None, Option(metavar="FILE", help="Also draw the worst images for every method.")] = None,
    measure: Chosen = None,
) -> None:
    """Write an interactive report that opens offline, or a paper's figures."""
    from explorer.report.export import export, figure_format

    if output.suffix.lower() != ".html":
        figure_format(output)
    if grid:
        figure_format(grid)
    if measure and not source.is_saved:
        own = steps.protocol_of(recipe).measures
        recipe = recipe if measure in own else replace(recipe, measures=",".join([*own, measure]))
    result = steps.result_of(source, recipe, running)
    with steps.warnings_told():
        steps.wrote(export(result, output, measure=measure))
        if grid:
            steps.wrote(export(result, grid, format="grid", measure=measure))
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
