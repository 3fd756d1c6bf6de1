"""Assigning images to patients, videos or other groups from a user's table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from explorer._files import user_path
from explorer.data.datasets.dataset import Dataset
from explorer.data.formats.decode import is_path, split_extension
from explorer.data.formats.tables import IMAGE_HEADINGS, Names, Row, TableSource, read_table
from explorer.data.formats.text_files import plain_text, read_json
from explorer.data.notes import listed
from explorer.errors import InputError

_COLUMNS = {"image": IMAGE_HEADINGS, "group": ("patient", "video", "sequence", "subject", "fold", "class")}


def with_groups(dataset: Dataset, groups: TableSource | Mapping[str, object] | Sequence[object]) -> Dataset:
    """The data set with each image's group taken from a table of `image` and `group`, a mapping or nnU-Net's folds."""
    if is_path(groups) and Path(groups).suffix.lower() == ".json":
        rows = _fold_rows(user_path(groups))
    elif isinstance(groups, Mapping):
        rows = [
            Row("The groups", {"image": str(image), "group": plain_text(str(group))}) for image, group in groups.items()
        ]
    elif isinstance(groups, list | tuple | np.ndarray):
        if len(groups) != len(dataset.cases) or any(case.name != str(row) for row, case in enumerate(dataset.cases)):
            raise InputError("A list of groups needs a list or stack of as many GTs. Otherwise pass {image: group}.")
        return with_groups(dataset, {str(row): group for row, group in enumerate(groups)})
    else:
        rows = read_table(groups, _COLUMNS, {"dataset": ("data_set", "set")})
    names = Names(case.name for case in dataset.cases)
    stems = {split_extension(case.gt.name)[0]: case.name for case in dataset.cases if is_path(case.gt)}
    found: dict[str, str] = {}
    spelling: dict[str, str] = {}
    for row in rows:
        image = names.find(row.text("image")) or stems.get(row.text("image"))
        if image is None or row.cells.get("dataset", dataset.name).casefold() != dataset.name.casefold():
            continue
        group = spelling.setdefault(row.text("group").casefold(), row.text("group"))
        if found.setdefault(image, group) != group:
            raise row.refusal(f"{image} is in both {found[image]} and {group}. Give each image one group.")
    if absent := [case.name for case in dataset.cases if case.name not in found]:
        origin = rows[0].origin if rows else "The groups"
        raise InputError(f"{origin}: there is no group for {listed(absent)}. Add a row for every image.")
    return replace(dataset, cases=tuple(replace(case, group=found[case.name]) for case in dataset.cases))


def _is_fold(entry: object) -> bool:
    return isinstance(entry, dict) and isinstance(entry.get("val"), list)


def _fold_rows(path: Path) -> list[Row]:
    folds = read_json(path)
    if not isinstance(folds, list) or not all(map(_is_fold, folds)):
        raise InputError(f'{path}: it is not a list of folds with "val" cases. Pass nnU-Net\'s splits_final.json.')
    return [
        Row(str(path), {"image": str(case), "group": f"fold {index}"})
        for index, fold in enumerate(folds)
        for case in fold["val"]
    ]
