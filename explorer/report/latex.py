"""Tables as booktabs LaTeX."""

import re
import unicodedata
from typing import NamedTuple

import pandas as pd

from explorer.report.table import DASH, Table

_DECIMALS = 3
_MOST_SCORE_COLUMNS = 12
_LINES_ON_A_PAGE = 40
_RULES = 4  # A tabular's headings and rules, in lines.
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
    cells, places = table.text(_DECIMALS).map(escape), table.places(_DECIMALS)
    for name in filter(table.is_numeric, cells):
        cells[name] = [re.sub(r"^-(?=\d)", "$-$", cell) for cell in cells[name]]
    for name in places:
        cells[name] = [
            {1: f"\\textbf{{{cell}}}", 2: f"\\underline{{{cell}}}"}.get(place, cell)
            for cell, place in zip(cells[name], places[name], strict=True)
        ]
    blocks = [name for name in table.blocks if name in cells]
    side_by_side = table.compared and len(blocks) == 1 and "protocol" not in cells
    body = _side_by_side(table, cells, blocks[0]) if side_by_side else _plain(table, cells)
    caption = ["Best in bold, second best underlined.", *table.footer] if places.to_numpy().any() else table.footer
    pages: list[list[_Tabular]] = [[]]
    for tabular in body:
        if pages[-1] and sum(each.lines for each in (*pages[-1], tabular)) > _LINES_ON_A_PAGE + _RULES:
            pages.append([])
        pages[-1].append(tabular)
    floats = "\n\\clearpage\n".join(_float(page, caption, continued=page is not pages[0]) for page in pages)
    signatures = [f"% {signature}" for signature in table.signatures]
    return _OPENING + "\n".join([*signatures, floats, r"\endofscores", ""])


def _float(tabulars: list[_Tabular], caption: list[str], *, continued: bool) -> str:
    """One page's worth, as a float cannot break and would lose the rows beyond the page."""
    lines = [r"\begin{table*}[t]", r"\centering\small\setlength{\tabcolsep}{4pt}"]
    if caption and continued:
        lines.append(r"\addtocounter{table}{-1}")
        caption = ["Continued.", *caption]
    if caption:
        lines.append(f"\\caption{{{escape(' '.join(caption))}}}")
    return "\n".join([*lines, "\n\\par\\medskip\n".join(each.code for each in tabulars), r"\end{table*}"])


def _plain(table: Table, cells: pd.DataFrame) -> list[_Tabular]:
    columns = "".join("r" if table.is_numeric(name) else "l" for name in cells)
    return _tabulars(columns, [_line([escape(table.heading(name)) for name in cells])], cells.to_numpy().tolist())


def _side_by_side(table: Table, cells: pd.DataFrame, block: str) -> list[_Tabular]:
    """A row per method and a column group per data set, as papers have it, in bands that fit a page."""
    scores, names = list(table.scales), list(dict.fromkeys(cells[block]))
    methods = table.frame[table.compared].map(escape)
    found = {(method, row[block]): row for method, (_, row) in zip(methods, cells.iterrows(), strict=True)}
    per_band = max(1, _MOST_SCORE_COLUMNS // len(scores))
    bands = []
    for start in range(0, len(names), per_band):
        band, width = names[start : start + per_band], len(scores)
        header = [
            _line(["", *(f"\\multicolumn{{{width}}}{{c}}{{{name}}}" for name in band)]),
            "".join(f"\\cmidrule(lr){{{2 + i * width}-{1 + (i + 1) * width}}}" for i in range(len(band))),
            _line([str(table.compared), *(escape(table.heading(score)) for _ in band for score in scores)]),
        ]
        rows = []
        for method in dict.fromkeys(methods):
            own = [found.get((method, name)) for name in band]
            label = max([method, *(row[table.compared] for row in own if row is not None)], key=len)  # Keeps the star.
            rows.append([label, *("--" if row is None else row[score] for row in own for score in scores)])
        bands += _tabulars("l" + "r" * width * len(band), header, rows)
    return bands


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _tabulars(columns: str, header: list[str], rows: list[list[str]]) -> list[_Tabular]:
    """The rows in parts that fit a page, each shrunk if it is wider than the text."""
    opening = [r"\sbox0{%", f"\\begin{{tabular}}{{{columns}}}", r"\toprule", *header, r"\midrule"]
    closing = [r"\bottomrule", r"\end{tabular}}", _FIT]
    parts = (rows[start : start + _LINES_ON_A_PAGE] for start in range(0, len(rows) or 1, _LINES_ON_A_PAGE))
    return [_Tabular("\n".join([*opening, *map(_line, part), *closing]), len(part) + _RULES) for part in parts]
