"""The `seg-explorer` command. Modules here import the library inside functions, to keep `--help` quick."""

import atexit
import gc
import logging
import os
import sys
from typing import Annotated

import typer

from explorer._version import __version__
from explorer.cli import advise, analysis, caching, copies, drawing, lab, listings, meta, scoring, serving
from explorer.cli.options import Input, expanded

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for _command in (
    serving.serve,
    scoring.check,
    scoring.score,
    analysis.compare,
    analysis.conventions,
    analysis.suitability,
    analysis.report,
    drawing.figure,
    meta.meta,
    lab.study,
    lab.card,
    advise.advise,
    listings.protocols,
    listings.measures,
    copies.samples,
    copies.notebooks,
    caching.cache,
    copies.learn,
):
    app.command()(expanded(_command))


@app.callback(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
def _root(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """Score predicted masks and maps against ground truth, and see on the pixels why.

    With no command, opens the app on the samples. Exit status: 0 done; 1 done, but some files could not
    be scored; 2 refused or wrong usage; 3 behind the baseline of compare --fail-below.
    """
    if version:
        print(__version__)
        raise typer.Exit
    if context.invoked_subcommand is None:
        expanded(serving.serve)(**vars(Input()))


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)  # Looked up each time, as a progress bar swaps it.


def main() -> None:
    # The products here are small, and BLAS threads that spin would take the cores from ours.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage. Scanning them, then and at exit, costs a third of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    for decoder in ("tifffile", "imagecodecs"):  # Their remarks name no file; our own messages do.
        logging.getLogger(decoder).setLevel(logging.CRITICAL)
    compiling = logging.getLogger("explorer.metrics.core.compiling")
    compiling.setLevel(logging.INFO)
    compiling.addHandler(_Remarks())
    compiling.propagate = False
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # Redirected output on Windows is not UTF-8 by default.
            stream.reconfigure(encoding="utf-8", errors="replace")
    # On Windows, Typer would expand a quoted glob into many arguments before we could pair its files.
    app(prog_name="seg-explorer", windows_expand_args=False)
