"""`meta`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from typer import Option

from explorer.cli import steps
from explorer.cli.options import Input, Output, Recipe, Running, Seed
from explorer.errors import InputError

if TYPE_CHECKING:
    from explorer.protocols.protocol import Protocol
    from explorer.studies.meta.settings import StudySettings

StudyT = TypeVar("StudyT")
SaveStudy = Annotated[Path | None, Option(metavar="FILE.zip", help="Also save the study, to reopen later.")]


@dataclass
class Design:
    """Each field is the study's setting of the same name."""

    tests: Annotated[str | None, Option(metavar="A,B", help="Default: mm1 to mm4, noise. all adds plugins'.")] = None
    generic: Annotated[str | None, Option(metavar="gaussian|disc|mean-gt|FILE", help="MM2's map.")] = None
    size: Annotated[float | None, Option(metavar="S", help="Its σ or radius, of the side. Default: 0.25.")] = None
    wrong_gts: Annotated[int | None, Option(metavar="N", help="MM3's wrong GTs an image. Default: 100.")] = None
    good_fraction: Annotated[float | None, Option(metavar="F", help="MM3's share of maps. Default: 0.418.")] = None
    good_score: Annotated[float | None, Option(metavar="V", help="MM3 takes maps that score this, instead.")] = None
    radius: Annotated[int | None, Option(metavar="N", help="MM4's edit, in pixels. Default: 2.")] = None
    ranking: Annotated[Path | None, Option(metavar="TABLE", help="MM1's order: image, method, rank.")] = None
    salcut_side: Annotated[int | None, Option(metavar="N", help="SalCut's longer side. Default: 500.")] = None

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def settings(self, protocol: "Protocol", seed: int) -> "StudySettings":
        from explorer.studies.meta.settings import StudySettings, usual_generic

        if self.good_fraction is not None and self.good_score is not None:
            raise InputError("--good-score takes the place of --good-fraction. Drop one.")
        given: dict[str, Any] = {"generic": usual_generic(protocol), **self.given()}
        return StudySettings(seed=seed, **given)


def meta(
    source: Input,
    recipe: Recipe,
    design: Design,
    running: Running,
    out: Output,
    trials: Annotated[bool, Option("--trials", help="Give every trial in place of the summary.")] = False,
    compare: Annotated[bool, Option("--compare", help="Test each pair of measures: is the lead real?")] = False,
    votes: Annotated[Path | None, Option(metavar="FILE", help="Analyse MM5's votes, and run no test.")] = None,
    save: SaveStudy = None,
    seed: Seed = 0,
) -> None:
    """Test the measures themselves. Lower is better: MM1 and MM4 are 1 - ρ; MM2, MM3 and noise are percent.

    The default measures are the S-measure paper's four, or those of --protocol. INPUT may be a saved study.
    With -o FILE.pdf, .svg or .png you get its figure.
    """
    from explorer.evaluation.results.excluded import marked
    from explorer.report.formats import to_latex, to_markdown, writer_for
    from explorer.report.studies import study_table
    from explorer.studies.meta.result import MetaStudy
    from explorer.studies.meta.study import run_study

    figure = figure_path(out)
    emit = steps.Printer(Output() if figure else out)
    given = design.given()
    if votes:
        if given or figure or trials or compare or any(vars(source).values()) or recipe != Recipe():
            raise InputError("--votes analyses that file alone. Drop the input and the study's options.")
        return _analyse_votes(votes, seed, emit)
    if figure and (trials or compare):
        raise InputError(f"{figure}: the figure shows the summary. Write --trials or --compare to a table, as .csv.")
    if trials and compare:
        raise InputError("--trials and --compare are different tables. Ask for one at a time.")
    require_zip(save)
    study = reopened(source, recipe, given, MetaStudy)
    if study is None:
        protocol = protocol_of(recipe)
        settings = design.settings(protocol, seed)
        if compare and len(protocol.measures) < 2:
            raise InputError("--compare sets measures against each other. Give at least two with --measures.")
        datasets = steps.datasets_of(source, protocol)
        with steps.workers_of(running, "Testing") as workers:
            study = run_study(datasets, protocol, settings, workers)
    else:
        datasets = []  # A saved study is not run again, so it has only the count of any excluded images.
    if save:
        steps.wrote(study.save(save))
    steps.tell(study.notices)
    excluded = {dataset.name: len(dataset.excluded) for dataset in datasets}

    def with_excluded() -> MetaStudy:
        with steps.workers_of(running, "Testing with the excluded images") as workers:
            return run_study([dataset.whole for dataset in datasets], protocol, settings, workers)

    if figure:
        write_figures(figure, list(study.datasets), lambda dataset: study.figure(dataset=dataset))
    elif trials:
        emit(study.trials.assign(signature=study.signature))
    elif compare:
        emit(marked(study.compare(), excluded, lambda: with_excluded().compare()))
    elif writer_for(out.output, out.format) in (to_latex, to_markdown):
        emit(study_table(marked(study.table(), excluded, lambda: with_excluded().table())))
    else:
        emit(marked(study.summary, excluded, lambda: with_excluded().summary))
    raise typer.Exit(int(study.failed))


def protocol_of(recipe: Recipe) -> "Protocol":
    from explorer.studies.meta.scored import study_protocol

    usual = study_protocol(recipe.protocol or "saliency", recipe.measures)
    return steps.protocol_of(replace(recipe, protocol=None, measures=None), usual)


def figure_path(out: Output) -> Path | None:
    return out.output if out.output and out.output.suffix.lower() in (".pdf", ".svg", ".png") else None


def write_figures(path: Path, datasets: list[str], draw: Callable[[str], Any]) -> None:
    """One for each data set, numbered if there are several."""
    from explorer._files import write_atomically
    from explorer.plots import paper

    for number, dataset in enumerate(datasets, 1):
        own = path.with_stem(f"{path.stem}-{number}") if len(datasets) > 1 else path
        steps.wrote(write_atomically(own, paper.to_bytes(draw(dataset), paper.format_of(path))))


def require_zip(path: Path | None) -> None:
    """Before the work, so that none is lost."""
    if path and path.suffix.lower() != ".zip":
        raise InputError(f"{path}: a saved study is a zip file. End its name in .zip.")


def reopened(source: Input, recipe: Recipe, settings: dict[str, Any], kind: type[StudyT]) -> StudyT | None:
    """The saved study that is the input, if it is one."""
    if not (source.roots and source.is_saved):
        return None
    from explorer.studies.storage import load_study

    path = source.roots[0]
    if len(source.roots) > 1 or source.exclude or settings or recipe != Recipe():
        raise InputError(f"{path}: a saved study is shown as it was run. Drop the other inputs and the options.")
    if not isinstance(study := load_study(path), kind):
        command = f"study {study.kind}" if hasattr(study, "kind") else "meta"
        raise InputError(f"{path}: it holds another kind of study. Open it with seg-explorer {command}.")
    return study


def _analyse_votes(path: Path, seed: int, emit: steps.Printer) -> None:
    from explorer.data.notes import listed
    from explorer.studies.meta.votes import read_votes, summarise_votes

    votes = read_votes(path)
    if votes.empty:
        raise InputError(f"{path}: it holds no votes yet. Collect some on the app's Meta-measures page.")
    if damaged := votes.attrs["damaged"]:
        steps.note(f"{path}: damaged lines were left out: {listed(damaged)}.", warning=True)
    emit(summarise_votes(votes, seed=seed))
