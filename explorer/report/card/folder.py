"""The report card as files for a paper: LaTeX tables, PDF figures, their data, and one document that holds them."""

import re
from collections.abc import Iterator

from explorer.figures.exhibits import example_figure, exhibit_figure
from explorer.plots import paper
from explorer.report.card import method, opening
from explorer.report.card.contents import Contents
from explorer.report.exhibits import grid_table
from explorer.report.formats import to_spreadsheet_csv
from explorer.report.latex import escape, to_latex
from explorer.report.table import Table
from explorer.studies.lab.exhibits import Grid
from explorer.studies.lab.study import Study

_PREAMBLE = r"""\documentclass{article}
\usepackage{booktabs,graphicx}
\usepackage[textwidth=6.9in,vmargin=2cm]{geometry}
\setlength{\parindent}{0pt}\setlength{\parskip}{4pt}\sloppy
% Tables and figures stay where they are written.
\makeatletter
\newenvironment{inplace}[1]{\par\bigskip\minipage{\linewidth}\centering\def\@captype{#1}}{\endminipage\par}
\renewenvironment{table*}[1][]{\inplace{table}\setlength{\belowcaptionskip}{4pt}}{\endinplace}
\renewenvironment{table}[1][]{\inplace{table}\setlength{\belowcaptionskip}{4pt}}{\endinplace}
\makeatother
\begin{document}"""
_COLOURS = "In each picture, white is found, orange a false alarm and blue missed; greys lie between."


def card_files(card: Contents) -> dict[str, str | bytes]:
    """By path within the folder."""
    files: dict[str, str | bytes] = {}
    lines = [_PREAMBLE, *_opening(card)]
    for study in card.studies.values():
        lines += [r"\clearpage", f"\\section*{{{escape(study.question)}}}", *_exhibits(study, files)]
        lines += _examples(study, files)
        files |= {
            f"data/{study.kind}-{_slug(name)}.csv": to_spreadsheet_csv(Table(table))
            for name, table in study.tables.items()
        }
    lines += [r"\clearpage", *_closing(card)]
    return files | {"card.tex": "\n".join([*lines, r"\end{document}", ""])}


def _opening(card: Contents) -> Iterator[str]:
    yield f"\\section*{{{escape(card.title)}}}\n{escape(card.scope)}\n"
    yield from _findings(card, card.subject)
    if card.notices:
        yield r"\subsection*{Notes}"
        yield from (f"{escape(notice.text)}\n" for notice in card.notices)


def _closing(card: Contents) -> Iterator[str]:
    yield r"\section*{The other measures}"
    for measure in list(card.measures)[1:]:
        yield f"\\subsection*{{{escape(card.measures[measure].label)}}}"
        yield from _findings(card, measure)
    yield f"\\section*{{{method.TITLE}}}"
    for heading, terms in method.definitions(card).items():
        yield f"\\subsection*{{{heading}}}"
        yield from _described(terms)


def _findings(card: Contents, measure: str) -> Iterator[str]:
    yield escape(opening.headline(card.studies, measure))
    yield from _described({name: " ".join(texts) for name, texts in opening.findings(card.studies, measure).items()})


def _described(terms: dict[str, str]) -> Iterator[str]:
    yield r"\begin{description}\setlength{\itemsep}{0pt}"
    yield from (f"\\item[{{{escape(term)}.}}] {escape(text)}" for term, text in terms.items())
    yield r"\end{description}"


def _exhibits(study: Study, files: dict[str, str | bytes]) -> Iterator[str]:
    for number, dataset in enumerate(study._datasets, 1):
        place = f"-{number}-{_slug(dataset)}" if len(study._datasets) > 1 else ""
        for exhibit in study._exhibits(dataset):
            name = "-".join(dict.fromkeys([study.kind, _slug(exhibit.name)])) + place
            if isinstance(exhibit, Grid):
                files[f"tables/{name}.tex"] = to_latex(grid_table(exhibit, study.signature, name))
                yield f"\\input{{tables/{name}}}"
                continue
            files[f"figures/{name}.pdf"] = paper.to_bytes(exhibit_figure(exhibit, study.signature), "pdf")
            caption = escape(f"{exhibit.title}. {exhibit.caption}")
            graphic = _graphic(f"figures/{name}")
            yield f"\\begin{{inplace}}{{figure}}{graphic}\\caption{{{caption}}}\\end{{inplace}}"


def _examples(study: Study, files: dict[str, str | bytes]) -> Iterator[str]:
    if study.examples:
        yield f"\\subsection*{{Examples}}\n{_COLOURS}\n"
    for number, example in enumerate(study.examples, 1):
        name = "examples/" + _slug(f"{study.kind} {number:02d} {example.topic} {example.measure}")
        files[f"{name}.pdf"] = paper.to_bytes(example_figure(example, study.measures, study.signature), "pdf")
        caption = f"\\textbf{{{escape(example._heading)}.}} {escape(f'{example.text} ({example._origin})')}"
        body = f"\\small\\vspace{{6pt}}{_graphic(name)}\\par {caption}\\end{{minipage}}"
        if len(example.pairs) > 2:
            yield rf"\par\begin{{minipage}}[t]{{\linewidth}}{body}\par"
        else:
            yield rf"\begin{{minipage}}[t]{{0.48\linewidth}}{body}\hfil"


def _graphic(name: str) -> str:
    """At its own size, or shrunk if the page is too small."""
    shrunk = rf"\includegraphics[width=\linewidth,height=0.85\textheight,keepaspectratio]{{{name}}}"
    return rf"\sbox0{{\includegraphics{{{name}}}}}\ifdim\wd0<0.7\linewidth\usebox0\else{shrunk}\fi"


def _slug(text: str) -> str:
    """Safe in any file system, and in LaTeX."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:60].strip("-")
