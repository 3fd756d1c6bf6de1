"""Writing a result, or any of its tables, to a file."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from explorer._files import write_atomically
from explorer.data.formats.decode import PathLike
from explorer.errors import InputError
from explorer.evaluation.results.result import Result, to_bytes
from explorer.report.formats import writer_for
from explorer.report.table import Table

_FIGURES = (".pdf", ".svg", ".png")


def export(
    what: Result | pd.DataFrame,
    path: PathLike,
    *,
    format: str | None = None,
    measure: str | None = None,
    images: Sequence[str] | None = None,
) -> Path:
    """Write a result or a table, atomically. The extension picks what is written.

    Parameters
    ----------
    what : Result or pandas.DataFrame
        A result, or a table such as `Result.per_image` or `MetaStudy.table`.
    path : str or Path
        ``.csv``, ``.json``, ``.md``, ``.tex``, ``.txt`` and ``.xlsx`` take a table, or a result's summary. For a
        result, ``.html`` is the offline report, ``.zip`` the saved result, and ``.pdf``, ``.svg`` or ``.png`` its
        mean curves.
    format : str, optional
        "challenger" for challengeR's long CSV, or "grid" for a figure of maps side by side. "table", "csv", "json",
        "markdown", "latex" or "xlsx" names a table's format where the extension does not.
    measure : str, optional
        What the report and the grid judge by. By default, the first measure.
    images : sequence of str, optional
        The grid's rows. By default, the images that are hardest on average.

    Returns
    -------
    Path
        The file that was written.

    Raises
    ------
    InputError
        If neither the extension nor `format` names a format.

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
    return write_atomically(path, render(what, Path(path), format=format, measure=measure, images=images))


def render(
    what: Result | pd.DataFrame,
    path: Path,
    *,
    format: str | None = None,
    measure: str | None = None,
    images: Sequence[str] | None = None,
) -> str | bytes:
    extension = path.suffix.lower()
    if isinstance(what, pd.DataFrame):
        from explorer.report.studies import study_table

        return writer_for(path, format)(study_table(what))
    if extension == ".html":
        from explorer.report.offline import report_html

        return report_html(what, measure)
    if extension == ".zip":
        return to_bytes(what, arrays=True)
    if extension in _FIGURES or format == "grid":
        from explorer.figures.results import curves_figure, grid_figure

        kind = figure_format(path)
        return grid_figure(what, kind, measure, images) if format == "grid" else curves_figure(what, kind)
    return writer_for(path, format)(
        Table.of(what.per_image if format == "challenger" else what.summary, what._entries.values())
    )


def figure_format(path: Path) -> str:
    if path.suffix.lower() not in _FIGURES:
        raise InputError(
            f"{path}: its extension names no figure format. Use {', '.join(_FIGURES)}, or .html for a report."
        )
    return path.suffix.lower()[1:]
