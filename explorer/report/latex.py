"""Tables as booktabs LaTeX."""

import re
import unicodedata
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from explorer.data.notes import in_words
from explorer.report.captions import caption_of, label_of
from explorer.report.parts import parts_of
from explorer.report.table import DASH, Table, entries_under

_DECIMALS = 3
_MOST_SCORE_COLUMNS = 12
_LINES_ON_A_PAGE = 40
_RULES = 4  # A tabular's headings and rules, in lines.
_COLUMN_POINTS, _CHARACTER_POINTS = 250, 4.6  # A little over a column, as a table shrinks to fit.
_PAGE_POINTS = 500
_RULE = "\\midrule "
_HEADINGS = {
    "dataset": "Data set",
    "label": "Class",
    "p_adjusted": "p, Holm",
    "share_same": "Keeps its rank",
    "share_first": "Comes first",
    "runs_a": "Runs of a",
    "runs_b": "Runs of b",
}
_SPECIAL = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar\allowbreak{}",
    '"': "''",
    "[": "{[}",  # After a line break, a bare [ or * would be read as its argument.
    "*": "{*}",
    DASH: "--",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "×": r"$\times$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "→": r"$\rightarrow$",
    "±": r"$\pm$",
    "·": r"$\cdot$",
    "†": r"\dag{}",
    "’": "'",
    "“": "``",
    "”": "''",
    "…": r"\dots{}",
    "—": "---",
    "−": "$-$",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "ł": r"\l{}",
    "²": "$^2$",
    "³": "$^3$",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030c\u0327", "`'^~=u.\"rvc", strict=True))
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
_OPENING = (
    "% Compiles alone. In a paper, load booktabs and graphicx and \\input this file, or copy the table.\n"
    "\\ifdefined\\toprule\\def\\endofscores{}\\else\\documentclass{article}\\usepackage{booktabs,graphicx}\n"
    "\\usepackage[landscape,margin=1cm]{geometry}\\begin{document}\\def\\endofscores{\\end{document}}\\fi\n"
)
_FIT = r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0"


class _Tabular(NamedTuple):
    code: str
    lines: int
    width: float


def escape(text: str) -> str:
    """Text that pdfLaTeX sets as written. A character that it has no font for shows its code point."""
    parts = re.split("(?<=-)(?=-)", unicodedata.normalize("NFC", text))  # Two hyphens would become a dash.
    return "{}".join("".join(map(_character, part)) for part in parts)


def _character(character: str) -> str:
    base, *marks = list(unicodedata.normalize("NFD", character))
    if character in _SPECIAL or character.isascii():
        return _SPECIAL.get(character, character)
    if character in _GREEK:
        name = unicodedata.name(character).split()[-1].replace("LAMDA", "LAMBDA")
        return f"$\\{name.lower() if character.islower() else name.title()}$"
    if base.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return f"{{[}}U+{ord(character):04X}]"


def to_latex(table: Table) -> str:
    """A float for each protocol. One that fits a column of a two-column paper takes only that."""
    parts = parts_of(table)
    if table.label and len(parts) > 1:
        parts = [replace(part, label=f"{table.label}-{number}") for number, part in enumerate(parts, 1)]
    signatures = [f"% {signature}" for part in parts for signature in part.signatures]
    return _OPENING + "\n".join([*signatures, *map(_floats, parts), r"\endofscores", ""])


def paragraphs_to_latex(text: str) -> str:
    """Prose to input into a paper. A signature may break after any of its parts, and so stays in a column."""
    paragraphs = (f"{{\\emergencystretch=3em {escape(each)}\\par}}" for each in text.split("\n\n"))
    return "\n\n".join(paragraphs) + "\n"


def _floats(table: Table) -> str:
    cells, places = table.text(_DECIMALS).map(escape), table.places(_DECIMALS)
    for name in filter(table.is_numeric, cells):
        cells[name] = [re.sub(r"^-(?=\d)", "$-$", cell) for cell in cells[name]]
    for name in places:
        cells[name] = [
            {1: f"\\textbf{{{cell}}}", 2: f"\\underline{{{cell}}}"}.get(place, cell)
            for cell, place in zip(cells[name], places[name], strict=True)
        ]
    body = _body(table, cells)
    marks = {1: "Best in bold.", 2: "Best in bold, second best underlined."}.get(places.to_numpy().max(initial=0), "")
    caption, notes = caption_of(table), table.footer
    if table.compared == "measure":  # Its notes say what bold means.
        marks = ""
    if not caption:
        caption, notes = " ".join(notes) or f"{in_words(map(table.heading, cells.columns[:6]))}.", []
    pages: list[list[_Tabular]] = [[]]
    for tabular in body:
        if pages[-1] and sum(each.lines for each in (*pages[-1], tabular)) > _LINES_ON_A_PAGE + _RULES:
            pages.append([])
        pages[-1].append(tabular)
    kind = "table" if max(each.width for each in body) <= _COLUMN_POINTS else "table*"
    first = f"\\caption{{{escape(f'{caption} {marks}'.strip())}}}\\label{{{label_of(table)}}}"
    later = f"\\addtocounter{{table}}{{-1}}\\caption{{Continued. {escape(caption)}}}"
    return "\n\\clearpage\n".join(_float(kind, page, later if at else first, notes) for at, page in enumerate(pages))


def _float(kind: str, tabulars: list[_Tabular], caption: str, notes: list[str]) -> str:
    """One page's worth, as a float cannot break and would lose the rows beyond the page."""
    lines = [f"\\begin{{{kind}}}[tp]", caption, r"\centering\small\setlength{\tabcolsep}{4pt}\medskip"]
    lines.append("\n\\par\\medskip\n".join(each.code for each in tabulars))
    if notes:
        lines.append(f"\\par\\smallskip{{\\scriptsize {escape(' '.join(notes))}\\par}}")
    return "\n".join([*lines, f"\\end{{{kind}}}"])


def _body(table: Table, cells: pd.DataFrame) -> list[_Tabular]:
    if "label" in cells and "name" in cells:
        cells = cells.assign(label=cells["name"]).drop(columns="name")
    if "measure" in cells and table.compared != "measure" and "signature" in table.frame:
        labels = {(each, entry.name): escape(entry.label) for each in table.signatures for entry in entries_under(each)}
        keys = zip(table.frame["signature"], table.frame["measure"], strict=True)
        cells = cells.assign(measure=list(map(labels.get, keys, cells["measure"])))
    blocks = [name for name in table.blocks if name in cells] if table.compared else []
    is_summary = table.compared == "method" and set(table.blocks) <= {"dataset"} and "dataset" in table.frame
    if is_summary and "n" in cells and table.frame.groupby("dataset")["n"].nunique().max() == 1:
        cells = cells.drop(columns="n")  # It is the data set's size, which the caption gives.
    others = set(cells) - {*blocks, table.compared, *table.scales} - (set() if table.compared == "method" else {"n"})
    if len(blocks) == 1 and blocks != ["label"] and not others:
        alike: dict[frozenset[str], list[str]] = {}
        for name, rows in table.frame.groupby(cells[blocks[0]], sort=False):
            alike.setdefault(frozenset(rows[table.compared]), []).append(name)
        if len(alike) < cells[blocks[0]].nunique():
            return [each for names in alike.values() for each in _side_by_side(table, cells, blocks[0], names)]
    return _plain(table, cells, blocks)


def _heading(table: Table, column: str) -> str:
    heading = table.heading(column)
    is_ours = heading == column.replace("_", " ") and len(heading) > 1 and column not in table.scales
    return escape(_HEADINGS.get(column, heading.capitalize()) if is_ours and "signature" in table.frame else heading)


def _plain(table: Table, cells: pd.DataFrame, blocks: list[str]) -> list[_Tabular]:
    """A block's name stands once, with a rule above it."""
    cells = cells[[*blocks, *cells.columns.drop(blocks)]]
    columns = "".join("r" if table.is_numeric(name) else "l" for name in cells)
    if blocks:
        cells = cells.loc[cells.groupby(blocks, sort=False).ngroup().sort_values(kind="stable").index]
    rows = cells.to_numpy().tolist()
    if blocks:
        names = [row[: len(blocks)] for row in rows]
        ruled = len(blocks) if cells.duplicated(blocks).any() else len(blocks) - 1
        for at in (at for at in range(len(rows)) if at % _LINES_ON_A_PAGE):
            shared = next((depth for depth, name in enumerate(names[at]) if name != names[at - 1][depth]), len(blocks))
            rows[at][:shared] = [""] * shared
            rows[at][0] = (_RULE if shared < ruled else "") + rows[at][0]
    headings = [_heading(table, name) for name in cells]
    return _tabulars(columns, [], headings, rows)


def _side_by_side(table: Table, cells: pd.DataFrame, block: str, names: list[str]) -> list[_Tabular]:
    """A row per method and a column group for each of some data sets that have them all, in bands that fit a page."""
    scores, compared = list(table.scales), str(table.compared)
    found: dict[str, dict[str, pd.Series]] = {}
    for method, (_, row) in zip(table.frame[compared], cells.iterrows(), strict=True):
        if row[block] in names:
            found.setdefault(method, {})[row[block]] = row
    per_band = max(1, _MOST_SCORE_COLUMNS // len(scores))
    bands = []
    for start in range(0, len(names), per_band):
        band, width = names[start : start + per_band], len(scores)
        groups = [
            _line(["", *(f"\\multicolumn{{{width}}}{{c}}{{{name}}}" for name in band)]),
            "".join(f"\\cmidrule(lr){{{2 + i * width}-{1 + (i + 1) * width}}}" for i in range(len(band))),
        ]
        headings = [_heading(table, name) for name in (compared, *scores * len(band))]
        rows = []
        for own in found.values():
            label = max((own[name][compared] for name in band), key=len)  # Keeps the star.
            rows.append([label, *(own[name][score] for name in band for score in scores)])
        bands += _tabulars("l" + "r" * width * len(band), groups, headings, rows)
    return bands


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _tabulars(columns: str, over: list[str], headings: list[str], rows: list[list[str]]) -> list[_Tabular]:
    """The rows in parts that fit a page, each shrunk if it is wider than the text."""
    lengths = [max(map(_length, column)) for column in zip(headings, *rows, strict=True)]
    width = sum(8 + _CHARACTER_POINTS * length for length in lengths)
    if width > _PAGE_POINTS:  # Headings are what widens a table of scores, and shrinking it would make it illegible.
        headings = list(map(_in_two_lines, headings))
    opening = [r"\sbox0{%", f"\\begin{{tabular}}{{{columns}}}", r"\toprule", *over, _line(headings), r"\midrule"]
    closing = [r"\bottomrule", r"\end{tabular}}", _FIT]
    parts = (rows[start : start + _LINES_ON_A_PAGE] for start in range(0, len(rows) or 1, _LINES_ON_A_PAGE))
    return [_Tabular("\n".join([*opening, *map(_line, part), *closing]), len(part) + _RULES, width) for part in parts]


def _in_two_lines(heading: str) -> str:
    """Broken at the space that leaves the shortest lines. An arrow stays with its word."""
    spaces = (found.start() for found in re.finditer(r" (?!\$\\(up|down)arrow)", heading))
    splits = [(heading[:at], heading[at + 1 :]) for at in spaces]
    if not splits:
        return heading
    first, second = min(splits, key=lambda lines: max(map(_length, lines)))
    return f"\\begin{{tabular}}[b]{{@{{}}r@{{}}}}{first}\\\\{second}\\end{{tabular}}"


def _length(code: str) -> int:
    """Roughly how many characters it prints."""
    return len(re.sub(r"\\[a-z]+|[${}]", "", re.sub(r"\$\\[a-z]+\$", "x", code)))
