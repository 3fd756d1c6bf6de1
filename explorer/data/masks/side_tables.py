"""Tables that say more about each predicted mask: an instance's score, or a judge's rating."""

import re
from pathlib import Path

from explorer._files import user_path
from explorer.data.datasets.dataset import Case
from explorer.data.formats.decode import EXTENSIONS, split_extension
from explorer.data.formats.parsed_files import parsed
from explorer.data.formats.tables import IMAGE_HEADINGS, Names, Row, read_table
from explorer.errors import InputError

_IMAGE = ("question", "question_id", *(each for each in IMAGE_HEADINGS if each != "id"))
_METHOD = {"method": ("model",)}
SCORE_HEADINGS = ("confidence", "conf", "probability", "prob")


def table_beside(case: Case, method: str, name: str) -> Path | None:
    """The table of that name in the method's folder, or else at that path."""
    pred = case.preds[method]
    folders = pred.parents[: case.name.count("/") + 1] if isinstance(pred, Path) else ()
    try:
        return next((path for path in (*(each / name for each in folders), user_path(name)) if path.is_file()), None)
    except (OSError, ValueError):
        return None


class _ByImage:
    def __init__(self, rows: list[Row]) -> None:
        self._rows: dict[str, list[Row]] = {}
        for row in rows:
            self._rows.setdefault(image_stem(row.text("image")), []).append(row)
        self._names = Names(self._rows)

    def of(self, case: Case, method: str) -> list[Row]:
        pred = case.preds[method]
        for name in (case.name, *([pred.name] if isinstance(pred, Path) else ())):
            if (found := self._names.find(name)) is not None:
                wanted = method.casefold()
                return [row for row in self._rows[found] if row.cells.get("method", method).casefold() == wanted]
        return []


def image_stem(text: str) -> str:
    """A cell's file name without its extension. A dot in a bare name stays."""
    stem, extension = split_extension(text.replace("\\", "/"))
    return stem if extension in EXTENSIONS else text.replace("\\", "/")


def _score_table(path: Path) -> _ByImage:
    columns = {"image": _IMAGE, "id": ("instance", "instance_id", "label"), "score": SCORE_HEADINGS}
    return _ByImage(read_table(path, columns, _METHOD))


def instance_scores(path: Path, case: Case, method: str) -> dict[int, float]:
    scores: dict[int, float] = {}
    for row in parsed(_score_table, path).of(case, method):
        number = row.number("id")
        if number % 1 or number in scores:
            cause = "is not a whole number" if number % 1 else f"of {case.name} has a score already"
            raise row.refusal(f"the id {row.text('id')} {cause}. Give one row for each instance.")
        scores[int(number)] = row.number("score")
    return scores


def _rating_table(path: Path, top: float) -> _ByImage:
    columns = {"image": _IMAGE, "mask": ("prediction", "pred"), "rating": ("score", "grade")}
    rows = read_table(path, columns, _METHOD | {"target": ("gt",)})
    if top > 1 and all(row.number("rating") <= 1 for row in rows):
        raise InputError(
            f"{path}: no rating exceeds 1, on a scale to {top:g}. If 1 is the best, pass --set top_rating=1."
        )
    return _ByImage(rows)


def rating_of(path: Path, case: Case, method: str, mask: str, target: str, top: float) -> tuple[float, str]:
    """The rating of a predicted mask, or of its match with one target, and where it stands."""
    masks, targets = Names([mask]), Names([target])
    rows = [
        row
        for row in parsed(_rating_table, path, top).of(case, method)
        if _names(masks, row.text("mask")) and _names(targets, row.cells.get("target") or target)
    ]
    what = f"{method}'s mask {mask} of {case.name}"
    if not rows:
        raise InputError(f"{path}: it has no rating for {what}, which matches the target {target}. Add a row.")
    if len(rows) > 1:
        raise rows[1].refusal(f"{what} has a rating already. Keep one row, or add a target or method column.")
    return rows[0].number("rating"), rows[0].where


def _names(names: Names, cell: str) -> bool:
    """A spreadsheet may have written a mask's number as 1.00E+00."""
    in_exponent_form = re.fullmatch(r"\d([.,]\d*)?[eE]\+?0*\d", cell)
    return bool(names.find(cell) or (in_exponent_form and names.find(f"{float(cell.replace(',', '.')):g}")))
