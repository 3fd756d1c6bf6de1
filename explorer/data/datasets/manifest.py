"""A table that says where each method's predictions are, by input setting and by source and target domain."""

from dataclasses import replace
from pathlib import Path

from explorer._files import user_path
from explorer.data.datasets.dataset import Dataset
from explorer.data.datasets.names import natural_key
from explorer.data.datasets.pairing import Pairing
from explorer.data.formats.decode import PathLike
from explorer.data.formats.tables import Row, read_table
from explorer.data.notes import listed
from explorer.errors import InputError

_REQUIRED = {"method": ("model",), "gt": ("ground_truth", "truth"), "pred": ("prediction", "predictions", "preds")}
_OPTIONAL = {
    "dataset": ("data_set",),
    "setting": ("input", "input_setting", "modality"),
    "source": ("source_domain",),
    "target": ("target_domain",),
    "images": ("image", "photos", "photo"),
}


def is_manifest(path: PathLike) -> bool:
    return Path(path).suffix.lower() in (".csv", ".tsv", ".xlsx") and not user_path(path).is_dir()


def open_manifest(path: PathLike, pairing: Pairing) -> list[Dataset]:
    """One data set for each combination of dataset, setting and domains. Paths start at the table's folder."""
    table = user_path(path)
    sets: dict[str, list[Row]] = {}
    for row in read_table(table, _REQUIRED, _OPTIONAL):
        sets.setdefault(_name(row).casefold(), []).append(row)
    return [_open(_name(rows[0]) or table.stem, rows, table.parent, pairing) for rows in sets.values()]


def manifest_truths(path: PathLike) -> list[Path]:
    table = user_path(path)
    return list(dict.fromkeys(_path(row, "gt", table.parent) for row in read_table(table, _REQUIRED, _OPTIONAL)))


def _name(row: Row) -> str:
    domains = f"{row.text('source')} → {row.text('target')}" if row.cells.get("source") else row.cells.get("target")
    return " / ".join(filter(None, [row.cells.get("dataset"), row.cells.get("setting"), domains]))


def _open(name: str, rows: list[Row], base: Path, pairing: Pairing) -> Dataset:
    """Rows may name whole folders, or one file each."""
    by_truth: dict[Path, dict[str, Row]] = {}
    for row in rows:
        methods = by_truth.setdefault(_path(row, "gt", base), {})
        if methods.setdefault(row.text("method"), row) is not row:
            raise row.refusal(
                f"{row.text('method')} already has a row for this GT in {name}. Delete one, or tell them apart in a "
                "setting, source or target column."
            )
    names = list(dict.fromkeys(row.text("method") for row in rows))
    parts, seen = [], set()
    for gt, methods in by_truth.items():
        first = next(iter(methods.values()))
        if absent := [each for each in names if each not in methods]:
            raise first.refusal(f"this GT has no row for {listed(absent)} in {name}. Give all methods the same GTs.")
        preds = {each: _path(methods[each], "pred", base) for each in names}
        photos = next((_path(row, "images", base) for row in methods.values() if row.cells.get("images")), None)
        try:
            parts.append(pairing.pair(gt, preds, photos, name))
        except InputError as error:
            at_fault = (methods[each] for each, path in preds.items() if str(error).startswith(f"{path}:"))
            raise next(at_fault, first).refusal(str(error)) from error
        if twice := [case.name for case in parts[-1].cases if case.name in seen]:
            raise first.refusal(f"{name} already has an image called {twice[0]!r}. Rename one, or give it a dataset.")
        seen |= {case.name for case in parts[-1].cases}
    if len(parts) == 1:
        return parts[0]
    cases = sorted((case for part in parts for case in part.cases), key=lambda case: natural_key(case.name))
    # A row of single files says itself which two belong together.
    notices = (notice for part in parts for notice in part.notices if notice.warning or len(part.cases) > 1)
    return replace(parts[0], cases=tuple(cases), notices=tuple(dict.fromkeys(notices)))


def _path(row: Row, column: str, base: Path) -> Path:
    return base / user_path(row.text(column).replace("\\", "/"))
