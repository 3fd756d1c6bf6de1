"""`samples` and `notebooks`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from explorer._files import write_atomically
from explorer.data.datasets.bundled import bundled

Folder = Annotated[Path, Argument(help="Where to put them. A file that is there already is left as it is.")]


def samples(folder: Folder = Path("samples")) -> None:
    """Copy the generated samples to a folder."""
    _copy(bundled("data_samples"), folder)
    print(f'Score them with: seg-explorer score "{folder}"')


def notebooks(folder: Folder = Path("explorer-notebooks")) -> None:
    """Copy the tutorial notebooks to a folder."""
    _copy(bundled("notebooks"), folder)
    print(f'Open them with: jupyter lab "{folder}"')


def _copy(source: Path, folder: Path) -> None:
    names = [file.relative_to(source) for file in source.rglob("*") if file.is_file()]
    names = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    fresh = [name for name in names if not (folder / name).exists()]
    for name in fresh:
        write_atomically(folder / name, (source / name).read_bytes())
    kept = f" {len(names) - len(fresh)} that were there already are unchanged." if fresh != names else ""
    print(f"Wrote {len(fresh)} files to {folder}.{kept}", file=sys.stderr)
