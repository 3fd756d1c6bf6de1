"""`advise`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from explorer.cli import steps
from explorer.cli.options import Input, Output, Recipe
from explorer.errors import InputError


def advise(
    source: Input,
    recipe: Recipe,
    out: Output,
    answer: Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="Answer a question. Repeat it.")] = None,
    answers: Annotated[Path | None, Option(metavar="FILE.json", help="Read answers from a file.")] = None,
    save: Annotated[Path | None, Option(metavar="FILE.json", help="Save the pool, for --protocol.")] = None,
    save_answers: Annotated[Path | None, Option(metavar="FILE.json", help="Save the fingerprint.")] = None,
    fingerprint: Annotated[
        bool, Option("--fingerprint", help="As a table, give the questions, not the advice.")
    ] = False,
) -> None:
    """Choose measures as Metrics Reloaded does. With an input, half of the questions are answered from it.

    --protocol and its options say only how the input is read.
    """
    from explorer.evaluation.running.workers import open_workers
    from explorer.studies.advice import advice as adviser
    from explorer.studies.advice.fingerprint import Fingerprint, fingerprint as measure

    emit, given = steps.Printer(out), adviser.load_answers(answers)
    for text in answer or ():
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            raise InputError(f"--answer {text}: write NAME=VALUE, as in --answer tubular=yes.")
        given |= adviser.load_answers({name.replace("-", "_"): value})
    if recipe.measures:
        raise InputError("advise chooses the measures. Drop --measures.")
    if recipe.tolerance:  # The same word as a question, and nobody would mean it for the reading.
        given |= adviser.load_answers({"tolerance": recipe.tolerance})
        recipe.tolerance = None
    measured = Fingerprint()
    if any(vars(source).values()):
        gt = source.roots or source.gt or source.datasets
        default = (
            "" if recipe.protocol else adviser.reading_protocol(gt, source.pred or source.methods, given)._settings
        )
        protocol = steps.protocol_of(recipe, default)
        with open_workers("Looking") as workers:
            measured = measure(adviser.only_one(steps.datasets_of(source, protocol)), protocol, workers)
    elif recipe != Recipe():
        raise InputError("Those options say how to read an input, and none was given. Answer with --answer NAME=VALUE.")
    advice = adviser.Advice(measured, given)
    if emit.for_people and not fingerprint:
        print(advice, flush=True)
    else:
        rules = advice.recommendations.assign(signature=advice.protocol.signature)
        emit(advice.fingerprint if fingerprint else rules)
        if advice._misfit:
            steps.note(advice._misfit, warning=True)
    if idle := [name for name in given if name not in advice._values]:
        steps.note(f"these answers do not apply here: {', '.join(idle)}.")
    if assumed := [name for name in advice._values if advice._origin(name) == "assumed"]:
        steps.note(f"assumed: {', '.join(assumed)}. Settle each with --answer NAME=VALUE.")
    if save:
        steps.wrote(advice.protocol.save(save))
    if save_answers:
        steps.wrote(advice.save_answers(save_answers))
