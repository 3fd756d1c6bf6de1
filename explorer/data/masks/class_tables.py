"""Files that list classes with their numbers or colours, as annotation tools and data sets ship them."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from explorer.data.formats.tables import Row, heading, read_table
from explorer.data.formats.text_files import plain_text, read_text
from explorer.data.masks.label_text import read_label
from explorer.errors import InputError

_ENDINGS = (".txt", ".csv", ".tsv", ".xlsx", ".ctbl", ".label", ".names")
_NAME = ("name", "class_name", "label_name", "class", "label", "category")
_NUMBER = ("from", "id", "index", "idx", "number", "value", "class_id", "label_id", "pixel_value", "label", "class")
_NEW_NUMBER = ("to", "train_id", "trainid", "new_id", "new")
_COLOUR = ("colour", "color", "rgb", "hex", "color_rgb", "colour_rgb", "rgb_values")
_CHANNELS = (("r", "g", "b"), ("red", "green", "blue"))
_HEADER_SEARCH_LINES = 5

_GAP = r"[\s,;:=]+"
_RGB = rf"(?P<colour>#[0-9a-fA-F]{{6}}|[(\[]?\d+{_GAP}\d+{_GAP}\d+[)\]]?)"
_WORDS = r"(?P<name>[^\s,;:=#]*[^\W\d].*?)"
_WHOLE = r"(?P<number>-?\d+)"
# The first that fits every line of a file is that file's form.
_LINE_FORMS = (
    rf"(?P<name>[^:]+):(?:{_RGB})?:[^:]*:[^:]*",  # CVAT
    rf"{_WHOLE}\s+{_RGB}\s+[\d.]+\s+[01]\s+[01]\s+(?P<name>.+)",  # ITK-SNAP
    rf"{_RGB}{_GAP}{_WORDS}",  # CamVid
    rf"{_WHOLE}{_GAP}{_RGB}{_GAP}{_WORDS}",
    rf"{_WHOLE}{_GAP}{_WORDS}{_GAP}{_RGB}(?:{_GAP}\d+)?",  # 3D Slicer and FreeSurfer, with an opacity
    rf"{_WORDS}{_GAP}{_WHOLE}{_GAP}{_RGB}",
    rf"{_WORDS}{_GAP}{_RGB}",
    rf"{_WHOLE}{_GAP}{_WORDS}",
    rf"{_WORDS}{_GAP}{_WHOLE}",
    rf"(?P<colour>#[0-9a-fA-F]{{6}}|\d+{_GAP}\d+{_GAP}\d+)",
    r"(?P<name>(?!.*\d[\s,;]+\d).*[^\W\d].*)",
)


class ListedClass(NamedTuple):
    """`colour` is a label too. `stored` is its number in the files, where the table gives it a new one."""

    name: str
    number: int
    colour: int | None = None
    stored: int | None = None


def names_class_table(value: Any) -> bool:
    return isinstance(value, str | os.PathLike) and str(value).strip().lower().endswith(_ENDINGS)


def read_class_table(path: Path) -> list[ListedClass]:
    """A class without a number takes its place in the list, from 0."""
    classes = [_listed(row, place) for place, row in enumerate(_rows(path))]
    if not classes:
        raise InputError(f"{path}: it lists no classes. Write one on each line, as in: road 128 64 128")
    return classes


def _rows(path: Path) -> list[Row]:
    if path.suffix.lower() == ".xlsx":
        return read_table(path, {"name": _NAME})
    numbered = enumerate((line.replace('"', "").strip(" \t,;") for line in read_text(path).splitlines()), 1)
    # LabelMe's lists open with __ignore__, which has no place among the classes.
    lines = {at: line for at, line in numbered if line and line != "__ignore__" and not _is_comment(line)}
    for line in list(lines.values())[:_HEADER_SEARCH_LINES]:
        headings = set(map(heading, re.split(r"[,;\t|]", line)))
        if not re.search(r"\d", line):
            if headings.intersection(_NEW_NUMBER) and len(headings) > 1:
                return read_table(path, {"to": _NEW_NUMBER})
            if headings.intersection(_NAME):
                return read_table(path, {"name": _NAME})
    misfits = []
    for form in _LINE_FORMS:
        found = {at: re.fullmatch(form, line) for at, line in lines.items()}
        if all(found.values()):
            return [Row(f"{path}, line {at}", match.groupdict("")) for at, match in found.items() if match]
        misfits.append([at for at, match in found.items() if not match])
    at = min(misfits, key=len)[0]
    raise InputError(
        f"{path}, line {at}: {lines[at][:60]!r} is not a class in the form of the other lines. Write each as "
        "name,red,green,blue or number,name, or add a header row such as name,id,colour."
    )


def _is_comment(line: str) -> bool:
    return line.startswith("#") and not re.match(r"#[0-9a-fA-F]{6}\b", line)


def _listed(row: Row, place: int) -> ListedClass:
    name, number = plain_text(row.cells.get("name", "")), _whole(row, _NUMBER)
    if "to" not in row.cells and not any(each in row.cells for each in _NEW_NUMBER):
        return ListedClass(name, place if number is None else number, _colour(row))
    if (new := _whole(row, _NEW_NUMBER)) is None:
        raise row.refusal("its new number is missing. Give one, or write void.")
    return ListedClass(name, new, _colour(row), number)


def _whole(row: Row, headings: tuple[str, ...]) -> int | None:
    column = next((each for each in headings if row.cells.get(each)), None)
    if column is None:
        return None
    if row.cells[column].casefold() == "void":
        return -1
    if (number := row.number(column)) % 1 or abs(number) > 2**53:
        raise row.refusal(f"{column} is {row.cells[column]}, but labels are whole numbers. Correct it.")
    return int(number)


def _colour(row: Row) -> int | None:
    columns = next((each for each in (*_CHANNELS, *zip(_COLOUR)) if each[0] in row.cells), ())
    text = " ".join(row.cells.get(column, "") for column in columns).strip()
    if not text:
        return None
    if re.fullmatch("#?[0-9a-fA-F]{6}", text):
        return read_label(f"#{text[-6:]}")
    parts = [part.removesuffix(".0") for part in re.findall(r"[-\d.]+", text)]
    if len(parts) != 3 or not all(part.isdecimal() and len(part) < 4 and int(part) < 256 for part in parts):
        raise row.refusal(f"{text!r} is no colour. Write #rrggbb, or red, green and blue from 0 to 255.")
    return read_label(f"#{bytes(map(int, parts)).hex()}")
