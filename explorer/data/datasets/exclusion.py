"""Leaving images out for every method: by name, from a table, or because they are flagged as having a bad GT."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from explorer._files import user_path
from explorer.data.datasets.dataset import Dataset
from explorer.data.datasets.flags import BAD_GT, flags_of
from explorer.data.formats.decode import is_path, split_extension
from explorer.data.formats.tables import IMAGE_HEADINGS, Names, TableSource, heading, read_table
from explorer.data.formats.text_files import plain_text, read_text
from explorer.data.notes import Notice, listed, plural
from explorer.errors import InputError

FLAGGED = "flagged"
Exclusion = TableSource | Iterable[str] | None
_TABLE_EXTENSIONS = (".csv", ".tsv", ".txt", ".xlsx")


class _Named(NamedTuple):
    """An image, in one data set or else in any."""

    image: str
    dataset: str = ""


def with_exclusions(datasets: Sequence[Dataset], exclude: Exclusion) -> list[Dataset]:
    """The data sets without some images. Each that lost any keeps its former self as `with_excluded`."""
    if exclude is None:
        return list(datasets)
    if is_flagged := isinstance(exclude, str) and exclude.strip() == FLAGGED:
        chosen = [flagged_as_bad(dataset) for dataset in datasets]
    else:
        chosen = _found(datasets, _named(exclude))
    if not any(chosen):
        cause = f"No image of this data is flagged as {BAD_GT}" if is_flagged else "The list to exclude is empty"
        notice = Notice(f"{cause}, so nothing is left out.", warning=True)
        return [replace(datasets[0], notices=(*datasets[0].notices, notice)), *datasets[1:]]
    return [without_images(dataset, names) for dataset, names in zip(datasets, chosen, strict=True)]


def flagged_as_bad(dataset: Dataset) -> set[str]:
    return {name for name, each in flags_of(dataset).items() if each.flag == BAD_GT}


def without_images(dataset: Dataset, names: set[str]) -> Dataset:
    kept = tuple(case for case in dataset.cases if case.name not in names)
    if not kept:
        raise InputError(f"{dataset.name}: every image is excluded, so nothing is left. List only those to leave out.")
    if len(kept) == len(dataset.cases):
        return dataset
    gone = [case.name for case in dataset.cases if case.name in names]
    notice = Notice(f"{plural(len(gone), 'image')} excluded for every method: {listed(gone, 20)}.")
    return replace(dataset, cases=kept, notices=(*dataset.notices, notice), with_excluded=dataset.whole)


def _named(exclude: TableSource | Iterable[str]) -> list[_Named]:
    if is_path(exclude) and _is_table(exclude):
        return _from_file(user_path(exclude))
    if hasattr(exclude, "columns"):
        return _from_table(exclude) if len(exclude) else []  # type: ignore[arg-type]
    if not isinstance(exclude, Iterable):
        raise InputError(f'exclude is {exclude!r}. Pass a list of images\' names, a table of them, or "{FLAGGED}".')
    names = exclude.split(",") if isinstance(exclude, str) else map(str, exclude)
    return [_Named(name.strip()) for name in names if name.strip()]


def _is_table(given: str | os.PathLike[str]) -> bool:
    return not isinstance(given, str) or given.lower().endswith(_TABLE_EXTENSIONS)


def _from_file(path: Path) -> list[_Named]:
    """A table with an `image` column, or a plain list with one name on each line."""
    if path.suffix.lower() == ".xlsx":
        return _from_table(path)
    lines = [plain_text(line) for line in read_text(path).splitlines()]
    has_heading = any(heading(line.strip('"')) in ("image", *IMAGE_HEADINGS) for line in lines)
    if has_heading or any(separator in line for line in lines for separator in ",;\t|"):
        return _from_table(path)
    return [_Named(line.strip('"')) for line in lines if line]


def _from_table(source: TableSource) -> list[_Named]:
    """Of exported flags, only a bad GT is a reason: leaving out a model's failures would flatter it."""
    rows = read_table(source, {"image": IMAGE_HEADINGS}, {"dataset": ("data_set", "set"), "flag": ()})
    return [
        _Named(row.text("image"), row.cells.get("dataset", ""))
        for row in rows
        if "version" not in row.cells or row.cells.get("flag", BAD_GT).casefold() == BAD_GT.casefold()
    ]


def _found(datasets: Sequence[Dataset], named: list[_Named]) -> list[set[str]]:
    """Each data set's images among those named. A name that fits none is refused, as a typo would pass unseen."""
    open_sets = {dataset.name.casefold() for dataset in datasets}
    wanted = [each for each in named if each.dataset.casefold() in ("", *open_sets)]
    if named and not wanted:
        raise InputError(
            f"The images to exclude are of {listed(dict.fromkeys(each.dataset for each in named))}, not of "
            f"{listed(dataset.name for dataset in datasets)}. Correct the table's dataset column, or delete it."
        )
    chosen: list[set[str]] = []
    used: set[_Named] = set()
    for dataset in datasets:
        cases = dataset.whole.cases
        names = Names(case.name for case in cases)
        files = {case.gt.name: case.name for case in cases if is_path(case.gt)}
        files |= {split_extension(file)[0]: name for file, name in files.items()}
        own = [each for each in wanted if each.dataset.casefold() in ("", dataset.name.casefold())]
        found = {each: name for each in own if (name := names.find(each.image) or files.get(each.image))}
        chosen.append(set(found.values()))
        used |= found.keys()
    if unknown := [each.image for each in wanted if each not in used]:
        examples = ", ".join(case.name for case in datasets[0].cases[:3])
        raise InputError(f"There is no image named {listed(unknown)} to exclude. Use names such as {examples}.")
    return chosen
