"""Whether a data set separates methods by more than its folds do."""

import re

import numpy as np
import pandas as pd

from explorer._options import Number, checked
from explorer.data.formats.encodings import Encoding, text_encoding
from explorer.data.formats.tables import Row, TableSource, read_table
from explorer.data.notes import listed, plural
from explorer.errors import InputError
from explorer.evaluation.results.result import Result
from explorer.metrics.catalogue import measures
from explorer.metrics.core.spread import suitability_terms

ALL_METHODS = "(none)"
_METHOD = {"method": ("model", "algorithm", "architecture", "name")}
_OPTIONAL = {"dataset": ("data_set", "set", "task"), "fold": ("group", "split"), "value": ("score", "dice", "dsc")}
_NUMBERED = re.compile(r"(fold|split|run|seed|cv|f)?[\W_]*\d+")
_SUMMARY = re.compile(r"(?<![a-z])(mean|average|avg|median|sd|std|stdev|overall|total|all|rank)(?![a-z])")

Scores = dict[str, dict[str, dict[str, float]]]
"""By data set, method and fold."""


def suitability(
    source: Result | TableSource, measure: str | None = None, *, ddof: int = 1, encoding: str = ""
) -> pd.DataFrame:
    """nnU-Net Revisited's ratio of the spread between methods to that between folds. Above 1 is useful.

    Parameters
    ----------
    source : Result, path or pandas.DataFrame
        A result whose groups are folds, or a table. A table has a `method` column, maybe `dataset`, and either
        `fold` and `value` or one column for each fold.
    measure : str, optional
        The result's measure, by default its first; or the table's column of values.
    ddof : {1, 0}, default 1
        Standard deviations divide by n − ddof. The paper does not say; 1 is our choice.
    encoding : str, optional
        That of a table which is not Unicode, such as "gbk".

    Returns
    -------
    pandas.DataFrame
        For each `dataset`, a row for all methods, then one with each method `left_out`. `between_sd` is the SD
        of the methods' means, `within_sd` the mean of their SDs over folds, and `ratio` the first over the second.
        `methods` and `folds` count what was used, and `sd` names the divisor.

    References
    ----------
    Isensee et al., "nnU-Net Revisited: A Call for Rigorous Validation in 3D Medical Image Segmentation",
    MICCAI 2024.

    Examples
    --------
    >>> import pandas as pd
    >>> from explorer import suitability
    >>> dice = pd.DataFrame({"method": ["A", "B"], "fold 0": [0.80, 0.86], "fold 1": [0.82, 0.88]})
    >>> round(float(suitability(dice)["ratio"][0]), 3)
    3.0
    """
    ddof = checked("ddof", ddof, Number(0, 1, whole=True))
    if isinstance(source, Result):
        measure, origin = source._entry(measure).name, "The result"
        scores: Scores = {}
        for row in source.by_group().to_dict("records"):
            scores.setdefault(row["dataset"], {}).setdefault(row["method"], {})[row["group"]] = row[measure]
        about = {"measure": measure, "signature": "; ".join(source.signatures)}
    else:
        with text_encoding(checked("encoding", encoding, Encoding())):
            rows = read_table(source, _METHOD, _OPTIONAL | ({"value": (measure,)} if measure else {}))
        scores, origin, about = _from_rows(rows, measure), rows[0].origin, {}
    found = []
    for dataset, methods in scores.items():
        table = _table(methods, f"{origin}, {dataset}" if dataset else origin)
        subsets = [(ALL_METHODS, table), *((name, table.drop(name)) for name in table.index)]
        for left_out, kept in subsets if len(table) > 2 else subsets[:1]:
            terms = suitability_terms(kept.to_numpy(), ddof)
            found.append((dataset, left_out, *terms, *kept.shape, "n-1" if ddof else "n"))
    columns = ["dataset", "left_out", "between_sd", "within_sd", "ratio", "methods", "folds", "sd"]
    return pd.DataFrame(found, columns=columns).assign(**about)


def _from_rows(rows: list[Row], measure: str | None) -> Scores:
    scores: Scores = {}
    columns = list(dict.fromkeys(name for row in rows for name in row.cells))
    wide = _folds_among([name for name in columns if name not in ("method", "dataset")])
    names_measures = not {"value", *(entry.name for entry in measures())}.isdisjoint(wide)
    is_readable = "value" in columns if "fold" in columns else not (measure or names_measures)
    if not is_readable:
        raise InputError(
            f"{rows[0].origin}: it has the columns {listed(columns, 9)}. Give a column of folds "
            f"and one of {measure or 'values'}, or one column for each fold and no measure."
        )
    for row in rows:
        if _SUMMARY.fullmatch(row.text("method").casefold()):  # Not a search: Mean Teacher is a method.
            continue
        if "fold" not in columns:
            folds = {name: row.number(name) for name in wide}
        elif _SUMMARY.search(fold := row.text("fold").casefold()):
            continue
        else:
            folds = {fold: row.number("value")}
        dataset = row.text("dataset") if "dataset" in columns else ""
        known = scores.setdefault(dataset, {}).setdefault(row.text("method"), {})
        if known.keys() & folds.keys():
            raise row.refusal(f"{row.text('method')} has that fold already. Keep one row, or add a dataset column.")
        known |= folds
    return scores


def _folds_among(columns: list[str]) -> list[str]:
    """Published tables put a mean, an SD or a run time beside the folds."""
    numbered = [name for name in columns if _NUMBERED.fullmatch(name) or re.search(r"fold[\W_]*\d", name)]
    return numbered if len(numbered) > 1 else [name for name in columns if not _SUMMARY.search(name)]


def _table(methods: dict[str, dict[str, float]], origin: str) -> pd.DataFrame:
    table = pd.DataFrame.from_dict(methods, orient="index", dtype=float)
    if min(table.shape) < 2:
        held = f"{plural(len(methods), 'method')} and {plural(table.shape[1], 'fold')}"
        raise InputError(f"{origin}: it has {held}. The ratio needs at least two of each.")
    if lacking := [f"{table.index[row]} in {table.columns[column]}" for row, column in np.argwhere(table.isna())]:
        raise InputError(f"{origin}: there is no score for {listed(lacking)}. Every method needs every fold.")
    return table
