"""`samples`, `notebooks` and `learn`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from explorer._files import write_atomically
from explorer.cli import steps
from explorer.cli.options import Running
from explorer.data.datasets.bundled import bundled
from explorer.errors import InputError

Folder = Annotated[Path, Argument(help="Where to put them. A file that is there already is left as it is.")]


def samples(folder: Folder = Path("samples")) -> None:
    """Copy the generated samples to a folder."""
    _copy(bundled("data_samples"), folder)
    print(f'Score them with: seg-explorer score "{folder}"')


def notebooks(folder: Folder = Path("explorer-notebooks")) -> None:
    """Copy the tutorial notebooks to a folder."""
    _copy(bundled("notebooks"), folder)
    print(f'Open them with: jupyter lab "{folder}"')


def learn(
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="An .html file.")] = Path("lessons.html"),
) -> None:
    """Write the lessons as one file that needs no Python and no network."""
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{output}: the lessons are a web page. End the name in .html.")
    from explorer.lessons.offline import course_html

    with steps.workers_of(Running(), "Working out the lessons") as workers:
        steps.wrote(write_atomically(output, course_html(workers)))


def _copy(source: Path, folder: Path) -> None:
    names = [file.relative_to(source) for file in source.rglob("*") if file.is_file()]
    names = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    fresh = [name for name in names if not (folder / name).exists()]
    for name in fresh:
        write_atomically(folder / name, (source / name).read_bytes())
    kept = f" {len(names) - len(fresh)} that were there already are unchanged." if fresh != names else ""
    print(f"Wrote {len(fresh)} files to {folder}.{kept}", file=sys.stderr)
