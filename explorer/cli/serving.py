"""`serve`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from explorer.cli import steps
from explorer.cli.options import Input, Recipe

if TYPE_CHECKING:
    from explorer.app.start import Start
    from explorer.protocols.protocol import Protocol


def serve(
    source: Input,
    recipe: Recipe,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="If it is taken, a free one is used.")] = 5006,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. Beyond loopback, set EXPLORER_PASSWORD.")
    ] = "127.0.0.1",
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open a browser.")] = False,
    max_upload_mb: Annotated[int, Option(metavar="N", min=1, help="The largest file to accept by dropping.")] = 200,
) -> None:
    """Open the app, on the samples or on your input."""
    from explorer.app.server import run_server
    from explorer.app.start import Start

    if study := _saved_study(source):
        start = Start(steps.protocol_of(recipe), roots=(study,), study=study)
    elif saved := steps.saved_result(source, recipe):
        start = Start.from_result(saved)
    else:
        start = _start_on_files(source, recipe)
    run_server(start, host=host, port=port, browser=not no_browser, max_upload_mb=max_upload_mb)


def _saved_study(source: Input) -> Path | None:
    """The input, if it is one saved study. It is read once here, so that a damaged one is refused at the start."""
    from explorer._files import user_path
    from explorer.evaluation.results.storage import is_saved_study

    if not source.is_saved or len(paths := source.roots or []) > 1 or not is_saved_study(user_path(paths[0])):
        return None
    from explorer.studies.storage import load_study

    load_study(paths[0])
    return Path(user_path(paths[0])).resolve()


def _start_on_files(source: Input, recipe: Recipe) -> "Start":
    from explorer.app.data.sources import start_on, suited_to
    from explorer.app.start import Start

    if not any(vars(source).values()):
        return Start(steps.protocol_of(recipe))
    is_chosen = source.datasets or recipe.protocol or recipe.foreground or recipe.ignore or recipe.measures

    def suit(gt: Path) -> "Protocol":
        return steps.protocol_of(recipe, "saliency" if is_chosen else suited_to(gt).name)

    start = start_on(steps.inputs_of(source), suit, tuple(source.roots or ()), recipe.encoding or "")
    suited = list(dict.fromkeys(protocol.name for protocol in start.protocols.values()))
    if not is_chosen and suited != ["saliency"]:
        steps.note(f"These files suit the protocol {' or '.join(suited)}. --protocol chooses another.")
    return start
