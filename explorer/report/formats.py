"""Tables as text, CSV, JSON, Markdown, HTML and workbooks. Names stay text in each."""

import io
import json
import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import replace
from html import escape as escape_markup
from pathlib import Path

import pandas as pd

from explorer.errors import InputError
from explorer.evaluation.results.excluded import COUNT
from explorer.evaluation.results.slices import present
from explorer.report import html
from explorer.report.latex import paragraphs_to_latex, to_latex
from explorer.report.parts import datasets_in, parts_of
from explorer.report.table import Table, show

PLACE_CLASSES = ("", "best", "second")


def to_text(table: Table) -> str:
    return _in_parts(table, _text, "{}\n".format)


def _in_parts(table: Table, write: Callable[[Table], str], heading: Callable[[str], str]) -> str:
    parts = parts_of(table)
    if len(parts) == 1:
        return write(parts[0])
    return "\n".join(heading(show(", ".join(datasets_in(part)))) + write(part) for part in parts)


def _text(table: Table) -> str:
    cells = table.text()
    columns = []
    for name in cells:
        column = [name + _qualifier(table.heading(name)) if name in table.scales else name, *cells[name]]
        width = max(map(_width, column))
        padded = [(" " * (width - _width(cell)), cell) for cell in column]
        columns.append([pad + cell if table.is_numeric(name) else cell + pad for pad, cell in padded])
    lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    return "\n".join([*lines, *([""] if table.footer else []), *table.footer, ""])


def _qualifier(heading: str) -> str:
    """A heading's arrow, after any unit or caveat that it has in brackets."""
    found = re.search(r"( \([^()]*\))? .$", heading)
    return found[0] if found else ""


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def to_csv(table: Table) -> str:
    return table.frame.to_csv(index=False, lineterminator="\n")


def to_spreadsheet_csv(table: Table) -> str:
    """CSV for a file that may be double-clicked: an apostrophe keeps `=1+1` from running as a formula."""

    return to_csv(Table(_guarded(table.frame)))


def _guarded(frame: pd.DataFrame) -> pd.DataFrame:
    def guard(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value

    return frame.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(guard))


def to_json(table: Table) -> str:
    rows = [{name: _finite(value) for name, value in row.items()} for row in table.frame.to_dict("records")]
    return json.dumps(rows, indent=1, ensure_ascii=False) + "\n"


def _finite(value: object) -> object:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def to_markdown(table: Table) -> str:
    return _in_parts(table, _markdown, lambda names: f"**{_escape_markdown(names)}**\n\n")


def _escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]|~$!])", r"\\\1", escape_markup(text, quote=False))


def _markdown(table: Table) -> str:
    cells, places = table.text().map(_escape_markdown), table.places()
    for name in places:
        marks = places[name].map({0: "", 1: "**", 2: "*"})
        cells[name] = marks + cells[name] + marks
    rows = [
        [_escape_markdown(table.heading(name)) for name in cells],
        ["--:" if table.is_numeric(name) else "---" for name in cells],
    ]
    lines = [f"| {' | '.join(row)} |" for row in rows + cells.to_numpy().tolist()]
    notes = [
        f"{head}: `{rest}`" if "|" in rest else _escape_markdown(head + colon + rest)
        for head, colon, rest in (line.partition(": ") for line in table.footer)
    ]
    return "\n\n".join(["\n".join(lines), *notes]) + "\n"


def column_heading(table: Table, column: str) -> str:
    heading = table.heading(column)
    if column in table.scales:
        return html.NBSP.join(heading.rsplit(" ", 1))  # The arrow stays with its label.
    return heading if len(heading) == 1 else heading[:1].upper() + heading[1:]


def to_html(table: Table, headings: Mapping[str, str] | None = None) -> html.Html:
    """The table and its footer. `headings` replace those of some columns."""
    cells = table.text()
    places = table.places().reindex(columns=cells.columns, fill_value=0)
    head = [(headings or {}).get(name) or column_heading(table, name) for name in cells]
    rows = (
        [html.cell(text, class_=PLACE_CLASSES[place]) for text, place in zip(texts, own, strict=True)]
        for texts, own in zip(cells.to_numpy(), places.to_numpy(), strict=True)
    )
    text_columns = [index for index, name in enumerate(cells) if not table.is_numeric(name)]
    return html.table(head, rows, text_columns=text_columns) + footer_html(table)


def footer_html(table: Table) -> html.Html:
    return html.join(html.p(line, class_="signature") for line in table.footer)


def to_xlsx(table: Table) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    table = replace(table, frame=present(table.frame)) if table.compared == "method" else table
    book, places = Workbook(), table.places()
    sheet = book.active
    sheet.title, sheet.freeze_panes = "Scores", "A2"
    fonts = {1: Font(bold=True), 2: Font(underline="single")}
    for column, name in enumerate(table.frame, 1):
        marks = [1, *(places[name] if name in places else [0] * len(table.frame))]
        for row, (value, mark) in enumerate(zip([name, *table.frame[name]], marks, strict=True), 1):
            cell = sheet.cell(row, column, show(value) if isinstance(value, str) else _finite(value))
            if isinstance(value, str):
                cell.data_type = "s"
            elif isinstance(value, float):
                cell.number_format = "0.0000"
            if mark:
                cell.font = fonts[mark]
        texts = [name, *(() if table.is_numeric(name) else map(show, table.frame[name].unique()))]
        sheet.column_dimensions[get_column_letter(column)].width = min(60, 2 + max(10, *map(_width, texts)))
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def to_challenger(table: Table) -> str:
    return _long(table).to_csv(index=False, na_rep="NA", lineterminator="\n")


def to_challenger_file(table: Table) -> str:
    return _guarded(_long(table)).to_csv(index=False, na_rep="NA", lineterminator="\n")


def _long(table: Table) -> pd.DataFrame:
    """The table that challengeR reads. A task is one measure on one data set.

    challengeR takes one direction for all tasks. `Merit` is therefore the value, negated where smaller is better.
    """
    if "image" not in table.frame or not table.scales:
        raise InputError("The challenger format holds per-image scores. Export the per-image table.")
    keys = [name for name in ("dataset", "image", "method", "label", "signature", COUNT) if name in table.frame]
    long = table.frame.melt(keys, list(table.scales), "measure")
    task = long["dataset"] + " " + long["measure"] + (" " + long["label"] if "label" in long else "")
    small_better = long["measure"].map(lambda name: not table.scales[name].higher_is_better).astype(bool)
    columns = {"Task": task, "Case": long["image"], "Algorithm": long["method"], "Value": long["value"]}
    columns |= {"Signature": long["signature"], **({"Excluded": long[COUNT]} if COUNT in long else {})}
    columns |= {"SmallBetter": small_better.map({True: "TRUE", False: "FALSE"})}
    frame = pd.DataFrame({**columns, "Merit": long["value"].mask(small_better, 0 - long["value"])})
    return frame[frame["Value"].notna().groupby(task).transform("any")]  # A data set may have other measures.


def challenger_call(table: Table) -> str:
    """How R reads the file."""
    directions = {scale.higher_is_better for scale in table.scales.values()}
    value, small_better = ("Merit", False) if len(directions) > 1 else ("Value", directions == {False})
    return (
        f'as.challenge(data, by = "Task", algorithm = "Algorithm", case = "Case", value = "{value}", '
        f"smallBetter = {str(small_better).upper()})"
    )


FORMATS: dict[str, Callable[[Table], str | bytes]] = {
    "table": to_text,
    "csv": to_csv,
    "json": to_json,
    "markdown": to_markdown,
    "latex": to_latex,
    "challenger": to_challenger,
    "xlsx": to_xlsx,
}
_FOR_FILES: dict[str, Callable[[Table], str | bytes]] = {"csv": to_spreadsheet_csv, "challenger": to_challenger_file}
PROSE: dict[str, Callable[[str], str]] = {
    ".tex": paragraphs_to_latex,
    ".md": lambda text: _escape_markdown(text) + "\n",
    ".txt": lambda text: text + "\n",
}
TABLE_EXTENSIONS = {
    ".txt": "table",
    ".csv": "csv",
    ".json": "json",
    ".md": "markdown",
    ".tex": "latex",
    ".xlsx": "xlsx",
}


def writer_for(path: Path | None, name: str | None) -> Callable[[Table], str | bytes]:
    """The named format, or else the one that the file's extension picks."""
    if name is None and path is not None:
        if path.suffix.lower() not in TABLE_EXTENSIONS:
            raise InputError(
                f"{path}: its extension names no format. Use {', '.join(TABLE_EXTENSIONS)}, or pass --format."
            )
        name = TABLE_EXTENSIONS[path.suffix.lower()]
    name = (name or "table").lower()
    if (name := TABLE_EXTENSIONS.get(f".{name}", name)) not in FORMATS:
        raise InputError(f"There is no format named {name!r}. Choose from: {', '.join(FORMATS)}.")
    if name == "xlsx" and path is None:
        raise InputError("A workbook cannot be printed. Add -o scores.xlsx.")
    return FORMATS[name] if path is None else _FOR_FILES.get(name, FORMATS[name])
