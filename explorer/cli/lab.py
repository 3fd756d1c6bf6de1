"""`study` and `card`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from explorer.cli import steps
from explorer.cli.meta import Design, SaveStudy, figure_path, protocol_of, reopened, require_zip, write_figures
from explorer.cli.options import Input, Output, Recipe, Running, Seed
from explorer.errors import InputError

if TYPE_CHECKING:
    from explorer.data.datasets.dataset import Dataset
    from explorer.protocols.protocol import Protocol

_READS = {
    "response": {"errors", "severities", "sample"},
    "properties": {"properties", "sample"},
    "agreement": set(),
    "cost": {"sample"},
}


@dataclass
class LabDesign:
    errors: Annotated[str | None, Option(metavar="A,B", help="Such as dilate,holes. all adds plugins'.")] = None
    severities: Annotated[str | None, Option(metavar="S,S", help="For all those errors, in place of their own.")] = None
    properties: Annotated[str | None, Option(metavar="A,B", help="Such as flip,padding, or all.")] = None
    sample: Annotated[str | None, Option(metavar="N|all", help="Objects or pairs to draw from each data set.")] = None

    def given(self) -> dict[str, Any]:
        found: dict[str, Any] = {name: value for name, value in vars(self).items() if value is not None}
        if self.severities is not None:
            found["severities"] = self.severities.split(",")
        return found | ({"sample": None} if self.sample == "all" else {})


def study(
    kind: Annotated[str, Argument(metavar="response|properties|agreement|cost", help="Which study to run.")],
    source: Input,
    recipe: Recipe,
    design: LabDesign,
    running: Running,
    out: Output,
    show: Annotated[str | None, Option(metavar="NAME", help="Another table or figure, such as twins.")] = None,
    save: SaveStudy = None,
    seed: Seed = 0,
) -> None:
    """Study measures: their response to errors, their properties, their agreement or their cost.

    response needs only GTs, and properties needs no input at all. With -o FILE.pdf, .svg or .png you get its figure.
    """
    from explorer.studies.lab.kinds import KINDS, run_kind

    if kind not in _READS:
        raise InputError(f"There is no study named {kind!r}. Put one of {', '.join(_READS)} before the input.")
    if idle := design.given().keys() - _READS[kind]:
        raise InputError(f"--{min(idle)} has no effect on the {kind} study. Drop it.")
    figure = figure_path(out)
    emit, protocol = None if figure else steps.Printer(out), protocol_of(recipe)
    require_zip(save)
    found = reopened(source, recipe, design.given(), KINDS[kind])
    if found is None:
        datasets = _datasets(kind, source, protocol)
        with steps.workers_of(running, "Studying") as workers:
            found = run_kind(kind, datasets, protocol, workers, seed=seed, **design.given())
    if save:
        steps.wrote(found.save(save))
    steps.tell(found.notices)
    if figure:
        write_figures(figure, found._datasets, lambda dataset: found.figure(show, dataset=dataset))
    elif (show or "summary") not in found.tables:
        raise InputError(f"The study has no table named {show!r}. Choose from: {', '.join(found.tables)}.")
    elif emit and emit.for_people and show is None:
        print(found, "", *found.sentences(), sep="\n")
    elif emit:
        emit(found.tables[show or "summary"])
    raise typer.Exit(int(found.failed))


def card(
    source: Input,
    recipe: Recipe,
    tests: Design,
    design: LabDesign,
    running: Running,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.html", help="The page.")] = Path("card.html"),
    folder: Annotated[Path | None, Option(metavar="PATH", help="For LaTeX and PDFs. Default: FILE_files.")] = None,
    seed: Seed = 0,
) -> None:
    """Write a measure's report card: the meta-measures and every study, as one page and as files for a paper.

    It is about the first of your own --measures, or else the first. MM1 is slow; --tests mm2,mm3,mm4 leaves it out.
    """
    from explorer.report.card.card import ReportCard, folder_beside
    from explorer.report.card.contents import run_card

    beside, protocol = folder_beside(output), protocol_of(recipe)
    settings = tests.settings(protocol, seed)
    datasets = steps.datasets_of(source, protocol)
    with steps.workers_of(running, "Studying") as workers:
        made = ReportCard(run_card(datasets, protocol, settings, workers, **design.given()))
    steps.tell(made.notices)
    steps.wrote(f"{made.save(output, folder or beside)} and {folder or beside}")
    print(made)
    raise typer.Exit(int(made.failed))


def _datasets(kind: str, source: Input, protocol: "Protocol") -> list["Dataset"]:
    from explorer.data.datasets.exclusion import with_exclusions
    from explorer.evaluation.inputs import open_truths

    if kind == "properties" and not any(vars(source).values()):
        return []
    if kind == "response" and bool(source.roots) != bool(source.gt) and not source.pred:
        truths = open_truths(source.roots or source.gt, images=source.images, protocol=protocol)
        return with_exclusions(truths, source.exclude)
    return steps.datasets_of(source, protocol)
