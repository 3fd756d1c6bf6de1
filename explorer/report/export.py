"""Writing whatever the package returns to a file."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from explorer._files import write_atomically
from explorer.data.formats.decode import PathLike
from explorer.data.notes import listed
from explorer.errors import InputError
from explorer.evaluation.accumulator import Accumulator
from explorer.evaluation.results.result import Result, to_bytes
from explorer.evaluation.single import Scores
from explorer.protocols.protocol import Protocol, protocol_json
from explorer.report.formats import (
    PROSE,
    TABLE_EXTENSIONS,
    to_challenger,
    to_challenger_file,
    to_latex,
    to_markdown,
    writer_for,
)
from explorer.report.table import Table

_FIGURES = (".pdf", ".svg", ".png")
_WHAT_EXPORTS = (
    "Export takes scores, results, breakdowns, studies, their examples, report cards, advice, protocols, figures and "
    "DataFrames. Put its numbers in a DataFrame, or save an array with numpy.save."
)


def export(
    what: Any,
    path: PathLike,
    *,
    format: str | None = None,
    measure: str | None = None,
    images: Sequence[str] | None = None,
    dataset: str | None = None,
    caption: str | None = None,
    label: str | None = None,
) -> Path:
    """Write a result, a study, a table or a figure, atomically. The extension picks what is written.

    Parameters
    ----------
    what : object
        A result, `Scores`, an accumulator, a breakdown of errors, a study, one of its examples or trials, a report
        card, advice, a protocol, a figure, or a table such as `Result.per_image`. Anything else is refused.
    path : str or Path
        ``.csv``, ``.json``, ``.md``, ``.tex``, ``.txt`` and ``.xlsx`` take a table, or a result's summary. For a
        result, ``.html`` is the offline report, ``.zip`` the saved result, and ``.pdf``, ``.svg`` or ``.png`` its
        mean curves. A study is saved as ``.zip``, and drawn as ``.pdf``, ``.svg`` or ``.png``.
    format : str, optional
        For a result: "challenger" for challengeR's long CSV, "grid" for a figure of maps side by side, or "methods"
        for `Result.methods_text` as ``.tex``, ``.md`` or ``.txt``. "table", "csv", "json", "markdown", "latex" or
        "xlsx" names a table's format where the extension does not.
    measure : str, optional
        What the report and the grid judge by. By default, the first measure. challengeR's file then holds no other.
    images : sequence of str, optional
        The grid's images. By default, those of the first data set that are hardest on average.
    dataset : str, optional
        Export only this one of a result's data sets.
    caption, label : str, optional
        Those of a LaTeX table. By default they say what it holds, as in ``tab:scores-DATASET-PROTOCOL``. The caption
        is plain text.

    Returns
    -------
    Path
        The file that was written.

    Raises
    ------
    InputError
        If it cannot be written in that form. The message lists the forms that it has.

    Examples
    --------
    >>> import tempfile
    >>> import explorer
    >>> root = explorer.samples()
    >>> result = explorer.evaluate(root / "gt", root / "pred" / "simulated-soft", measures="mae")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     print(explorer.export(result, f"{folder}/scores.md").read_text(encoding="utf-8").splitlines()[0])
    | method | n | MAE ↓ |
    """
    choices = {"format": format, "measure": measure, "dataset": dataset, "caption": caption, "label": label}
    return write_atomically(path, render(what, Path(path), images=images, **choices))


def render(
    what: Any,
    path: Path,
    *,
    format: str | None = None,
    measure: str | None = None,
    images: Sequence[str] | None = None,
    dataset: str | None = None,
    caption: str | None = None,
    label: str | None = None,
) -> str | bytes:
    if dataset is not None:
        known = what.datasets if isinstance(what, Result) else ()
        if dataset not in known:
            remedy = f"Choose one of {listed(known, 20)}." if known else "It applies only to a result."
            raise InputError(f"dataset is {dataset!r}. {remedy}")
        what = what._only(dataset)
    if label is not None and not re.fullmatch(r"[A-Za-z0-9:._/-]+", label):
        raise InputError(f"label is {label!r}. Use letters, digits and :._/-, as in tab:main.")
    forms, extension = _forms(what, measure), path.suffix.lower()
    if format == "grid" and isinstance(what, Result):
        from explorer.figures.grid import grid_figure

        return grid_figure(what, figure_format(path), measure, images)
    if format == "methods" and isinstance(what, Result):
        return _prose(what.methods_text(), path)
    if extension in forms.files:
        if format is not None and f".{format.lower()}" != extension:
            grid = ', or pass format="grid" for maps side by side' if isinstance(what, Result) else ""
            raise InputError(f"{path}: a {extension} file has no format {format!r}. Leave it out{grid}.")
        return forms.files[extension]()
    if forms.table is None or (format is None and extension not in TABLE_EXTENSIONS):
        offered = ", ".join([*(TABLE_EXTENSIONS if forms.table else ()), *forms.files])
        kind = type(what).__name__
        remedy = f"Use {offered}." if offered else _WHAT_EXPORTS
        raise InputError(
            f"{path}: this {kind} cannot be exported{f' as {extension or path.name}' if offered else ''}. {remedy}"
        )
    write = writer_for(path, format)
    return write(replace(forms.table(write), title=caption or "", label=label or ""))


def _prose(text: str, path: Path) -> str:
    if (extension := path.suffix.lower()) not in PROSE:
        raise InputError(f"{path}: the methods paragraph is text. Use {', '.join(PROSE)}.")
    return PROSE[extension](text)


class _Forms(NamedTuple):
    """What a thing can be written as: a table, laid out for a given writer, and whole files by extension."""

    table: Callable[[Callable[[Table], str | bytes]], Table] | None = None
    files: Mapping[str, Callable[[], str | bytes]] = {}


def _forms(what: Any, measure: str | None) -> _Forms:
    if isinstance(what, Result):
        return _result_forms(what, measure)
    if isinstance(what, Accumulator):
        return _forms(what.result() if what._names else what.compute(), measure)
    if isinstance(what, Scores):
        frame = pd.DataFrame([{**what, "signature": what.signature}])
        return _Forms(lambda _: Table.of(frame, what._protocol._entries()))
    if isinstance(what, Protocol):
        return _Forms(files={".json": lambda: protocol_json(what) + "\n"})
    from explorer.report.studies import study_table

    if isinstance(what, pd.Series):
        what = what.reset_index()
    if isinstance(what, pd.DataFrame):
        return _Forms(lambda _: study_table(what))
    if hasattr(what, "to_frame"):  # A breakdown of errors.
        return _forms(what.to_frame(), measure)
    if hasattr(getattr(what, "figure", None), "savefig"):  # A Matplotlib figure, or what was drawn in one.
        return _Forms(files=_figure_files(lambda: what.figure))
    return _study_forms(what)


def _result_forms(result: Result, measure: str | None) -> _Forms:
    def report() -> str:
        from explorer.report.offline import report_html

        return report_html(result, measure)

    def curves(kind: str) -> bytes:
        from explorer.figures.results import curves_figure

        return curves_figure(result, kind)

    def table(write: object) -> Table:
        if write not in (to_challenger, to_challenger_file):
            return Table.of(result.summary, result._entries.values())
        return Table.of(result.per_image, result._entries.values() if measure is None else [result._entry(measure)])

    figures = {each: partial(curves, each[1:]) for each in _FIGURES}
    return _Forms(table, {".html": report, ".zip": partial(to_bytes, result, arrays=True), **figures})


def _study_forms(what: Any) -> _Forms:
    from explorer.figures.exhibits import example_figure
    from explorer.report.card.card import ReportCard
    from explorer.report.card.page import card_html
    from explorer.report.studies import study_table
    from explorer.studies.advice.advice import Advice
    from explorer.studies.lab.pairs import Example
    from explorer.studies.lab.study import Study
    from explorer.studies.meta.findings import TrialEvidence
    from explorer.studies.meta.result import MetaStudy
    from explorer.studies.storage import study_bytes

    def table(write: object) -> Table:
        is_set_as_the_paper = isinstance(what, MetaStudy) and write in (to_latex, to_markdown)
        return study_table(what.table()) if is_set_as_the_paper else Table(what.summary)

    if isinstance(what, MetaStudy | Study):
        return _Forms(table, {".zip": partial(study_bytes, what)} | _figure_files(what.figure))
    if isinstance(what, TrialEvidence):
        return _Forms(lambda _: Table(what.scores if what.rankings is None else what.rankings))
    if isinstance(what, Example):
        scores = pd.DataFrame({"pair": pair.name, **pair.scores} for pair in what.pairs)
        entries, signature = {entry.name: entry for entry in what.protocol._entries()}, what.protocol.signature
        drawn = _figure_files(partial(example_figure, what, entries, signature))
        return _Forms(lambda _: Table.of(scores.assign(signature=signature), entries.values()), drawn)
    if isinstance(what, ReportCard):
        return _Forms(files={".html": partial(card_html, what._contents)})
    return _Forms(lambda _: Table(what.recommendations)) if isinstance(what, Advice) else _Forms()


def _figure_files(draw: Callable[[], Any]) -> dict[str, Callable[[], str | bytes]]:
    def written(kind: str) -> bytes:
        from explorer.plots import paper

        return paper.to_bytes(draw(), kind)

    return {each: partial(written, each[1:]) for each in _FIGURES}


def figure_format(path: Path) -> str:
    if path.suffix.lower() not in _FIGURES:
        raise InputError(
            f"{path}: its extension names no figure format. Use {', '.join(_FIGURES)}, or .html for a report."
        )
    return path.suffix.lower()[1:]
