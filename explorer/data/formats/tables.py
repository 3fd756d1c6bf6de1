"""Reading tables that people write, as spreadsheets save them."""

import csv
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from operator import eq
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from explorer._files import user_path
from explorer._zips import open_zip
from explorer.data.formats.decode import EXTENSIONS, PathLike, split_extension
from explorer.data.formats.text_files import admit, plain_text, read_text
from explorer.data.notes import listed
from explorer.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

TableSource = Union[PathLike, "pd.DataFrame"]
Columns = Mapping[str, Sequence[str]]
"""Each wanted column's name, with the other headings that mean it."""

IMAGE_HEADINGS = ("name", "id", "case", "file", "filename", "file_name", "image_id", "image_name", "stem")
_HEADER_SEARCH_ROWS = 30
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]+)?")
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_Lines = Callable[[], Iterator[tuple[int, list[str]]]]
"""Gives a table's numbered lines from the top."""


@dataclass(frozen=True)
class Row:
    """One line's cells as text, by normalised heading. Text keeps the leading zeros of ids."""

    where: str
    cells: dict[str, str]

    @property
    def origin(self) -> str:
        """The name of its table."""
        return self.where.partition(", line")[0]

    def refusal(self, cause: str) -> InputError:
        return InputError(f"{self.where}: {cause}")

    def text(self, column: str) -> str:
        if not self.cells.get(column):
            raise self.refusal(f"the {column} cell is empty. Fill it in, or delete the row.")
        return self.cells[column]

    def number(self, column: str) -> float:
        if _PLAIN_NUMBER.fullmatch(self.text(column)):
            return float(self.cells[column])
        text = re.sub(r"\s", "", self.text(column)).replace("−", "-")
        percent = text.endswith("%")
        text = text.removesuffix("%")
        if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
            raise self.refusal(
                f"{column} is {text!r}, whose comma may mark decimals or thousands. Use a point or none."
            )
        try:
            value = float(text.replace(",", ".") if "_" not in text else "")
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.refusal(f"{column} is {self.cells[column]!r}, not a number. Write it like 0.75.")
        return value / 100 if percent else value


def read_table(source: TableSource, required: Columns, optional: Columns | None = None) -> list[Row]:
    """The rows under the first line that holds every required heading."""
    return list(open_table(source, required, optional))


def open_table(source: TableSource, required: Columns, optional: Columns | None = None) -> "Rows":
    """As `read_table`, for a long table: rows take dozens of times their size in the file."""
    name = str(source) if isinstance(source, str | Path) else "The table"
    meaning = {
        heading(other): column for column, others in {**(optional or {}), **required}.items() for other in others
    }
    first: list[str] = []
    for lines in _readings(source):
        for index, (_, cells) in enumerate(islice(lines(), _HEADER_SEARCH_ROWS)):
            plain = [heading(cell) for cell in cells]
            header = _resolve(plain, meaning)
            first = first or [cell for cell in cells if cell]
            if set(required) <= set(header):
                return Rows(name, header, plain, lines, index + 1)
    raise InputError(
        f"{name}: no row has the headings {listed(required, 9)} (it starts with {listed(first) or 'nothing'}). "
        "Add a header row with those names."
    )


def heading(text: str) -> str:
    """In lower case, with _ between the words. A minus sign stays, so that p_-1 is not p_1."""
    return re.sub(r"(?:[\s_]|(?<=[^\s_])-|-(?!\d))+", "_", text.strip().casefold())


def _resolve(plain: list[str], meaning: dict[str, str]) -> list[str]:
    """Give each wanted column its proper name, or else the first heading that means it."""
    header = list(plain)
    for other, column in meaning.items():
        if column not in header and other in header:
            header[header.index(other)] = column
    return header


class Rows:
    """A table's rows, parsed anew each time that they are gone through."""

    def __init__(self, name: str, header: list[str], plain: list[str], lines: _Lines, start: int) -> None:
        if twice := [column for column, count in Counter(header).items() if column and count > 1]:
            raise InputError(f"{name}: two columns are headed {twice[0]!r}. Rename or delete one.")
        self._name, self._header, self._plain, self._lines, self._start = name, header, plain, lines, start
        if next(iter(self), None) is None:
            raise InputError(f"{name}: it has a header but no rows. Add the data.")

    def __iter__(self) -> Iterator[Row]:
        header = self._header
        for number, cells in islice(self._lines(), self._start, None):
            repeats_header = len(cells) == len(header) and all(map(eq, map(heading, cells), self._plain))
            if not any(cells) or repeats_header:
                continue
            named = {key: cell for key, cell in zip(header, cells, strict=False) if key}
            row = Row(f"{self._name}, line {number}", named)
            if any(cells[len(header) :]):
                raise row.refusal("it has more cells than the header. Quote any cell that holds the separator.")
            yield row

    @property
    def columns(self) -> set[str]:
        """The headings that some row reaches."""
        reached: set[str] = set()
        for row in self:
            reached.update(row.cells)
            if reached.issuperset(filter(None, self._header)):
                break
        return reached


def _readings(source: TableSource) -> Iterator[_Lines]:
    """The table's numbered lines, once for each separator that it might use."""
    if not isinstance(source, str | Path):
        if not hasattr(source, "columns"):
            raise InputError(f"The table is a {type(source).__name__}. Pass a DataFrame, or the path of a CSV file.")
        frame: Any = source
        in_index = [name for name in frame.index.names if name is not None and name not in frame.columns]
        frame = frame.reset_index(in_index) if in_index else frame  # As `pivot` and `groupby` leave them.
        frame = frame.astype(object).where(frame.notna(), None)
        yield partial(_numbered, [list(frame.columns), *frame.to_numpy().tolist()])
    elif Path(source).suffix.lower() == ".xlsx":
        yield partial(_numbered, _sheet(user_path(source)))
    else:
        text = read_text(source)
        for separator in ",;\t|":
            yield partial(_separated, source, text, separator)


def _separated(source: PathLike, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    lines = (line[0] for line in _LINE.finditer(text))  # StringIO would copy the text, at four bytes a character.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")
    try:
        for cells in reader:
            yield reader.line_num, [_clean(cell) for cell in cells]
    except csv.Error as error:
        raise InputError(f"{source}, line {reader.line_num}: {error}. Look for an unclosed quote.") from error


def _sheet(path: Path) -> list[Sequence[object]]:
    import openpyxl

    try:
        admit(path)
        with open_zip(path) as archive, path.open("rb") as file:
            admit(path, sum(member.file_size for member in archive.infolist()))
            sheet = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets[0]
            sheet.reset_dimensions()  # Some writers understate them, and rows would go unread.
            return list(sheet.values)
    except InputError:
        raise
    except Exception as error:  # The zip and XML layers raise errors of many types.
        raise InputError(f"{path}: it cannot be read as a workbook ({error}). Save it again, or as CSV.") from error


def _numbered(lines: Iterable[Sequence[object]]) -> Iterator[tuple[int, list[str]]]:
    return ((number, [_clean(cell) for cell in cells]) for number, cells in enumerate(lines, 1))


def _clean(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = "" if cell is None else plain_text(str(cell))
    if not text.startswith(("=", "'")):
        return text
    # Spreadsheets keep a cell as text by wrapping it as ="007" or leading it with an apostrophe.
    return text[2:-1] if re.fullmatch(r'=".*"', text) else re.sub(r"^'(?=[-=+@'0-9])", "", text)


def as_text_cell(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running =1+1 or dropping the zeros of 007."""
    return re.sub(r"^(?=[-=+@'\t0-9])", "'", re.sub(r"[\r\n]", " ", cell))


class Names:
    """Finds the name that a cell means, though it gained an extension or lost its case or leading zeros."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = set(names)
        self._loose: dict[str, list[str]] = {}
        for name in self._exact:
            self._loose.setdefault(self._key(name), []).append(name)

    def find(self, text: str) -> str | None:
        stem, extension = split_extension(text.replace("\\", "/"))
        for candidate in (text, stem if extension in EXTENSIONS else stem + extension):
            if candidate in self._exact:
                return candidate
            if len(found := self._loose.get(self._key(candidate), [])) == 1:
                return found[0]
        return None

    @staticmethod
    def _key(name: str) -> str:
        number = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", name)
        return number[1] if number else plain_text(name).casefold()
