"""The shape that all the lab's studies share. It is plain data, so one way of saving or showing serves them all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd
from markupsafe import Markup

from explorer.data.datasets.dataset import Dataset
from explorer.data.formats.decode import PathLike
from explorer.data.notes import Notice, listed
from explorer.errors import InputError
from explorer.evaluation.results.excluded import COUNT, caption_ending, counted
from explorer.metrics.measure import Measure
from explorer.protocols.protocol import Protocol
from explorer.studies.lab.exhibits import Exhibit, Grid
from explorer.studies.lab.pairs import Example

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """What `error_response`, `check_properties`, `measure_agreement` and `time_measures` return.

    Attributes
    ----------
    tables : dict of str to pandas.DataFrame
        Tidy tables, of which "summary" is the first. The function that made the study describes them.
    measures : dict
        The catalogue's entries, by name.
    protocol : Protocol
        How the pairs were read and scored.
    signature : str
        The protocol's signature, a space, and the study's settings.
    notices : tuple of Notice
        How the files were read, and what was left out.
    examples : tuple of Example
        The pairs behind the findings. Each opens in Audit.
    failed : bool
        Whether some files could not be read.

    Examples
    --------
    >>> import explorer
    >>> study = explorer.check_properties(["dice", "mae"], properties="padding", progress=False)
    >>> study.summary[["measure", "holds"]]
      measure  holds
    0    dice   True
    1     mae  False
    """

    kind: ClassVar[str]
    title: ClassVar[str]
    question: ClassVar[str]

    tables: Mapping[str, pd.DataFrame]
    measures: Mapping[str, Measure]
    protocol: Protocol
    signature: str
    notices: tuple[Notice, ...] = ()
    examples: tuple[Example, ...] = ()
    failed: bool = False

    @property
    def summary(self) -> pd.DataFrame:
        """The main table."""
        return self.tables["summary"]

    def sentences(self, measure: str | None = None) -> list[str]:
        """Say what was found.

        Parameters
        ----------
        measure : str, optional
            One of `measures`. By default, each in turn.

        Returns
        -------
        list of str

        Examples
        --------
        >>> import explorer
        >>> explorer.check_properties("dice", properties="flip", progress=False).sentences()
        ['Dice showed no counterexample to flip (72 trials).']
        """
        if measure is not None and measure not in self.measures:
            raise InputError(f"The study did not test {measure!r}. Choose from: {listed(self.measures, 12)}.")
        return [text for name in self.measures if measure in (None, name) for text in self._sentences(name)]

    def chart(self, name: str | None = None, *, dataset: str | None = None) -> Any:
        """Draw an interactive chart.

        Parameters
        ----------
        name : str, optional
            Which of the study's charts. By default, the first.
        dataset : str, optional
            Which data set's. By default, the first.

        Returns
        -------
        holoviews.Layout

        Examples
        --------
        >>> import explorer
        >>> study = explorer.check_properties("dice", properties="flip", progress=False)
        >>> type(study.chart()).__name__
        'Layout'
        """
        from explorer.plots.charts.exhibits import exhibit_chart

        return exhibit_chart(self._exhibit(name, dataset))

    def figure(self, name: str | None = None, *, dataset: str | None = None) -> "Figure":
        """Draw the same as a figure for a paper.

        Parameters
        ----------
        name, dataset : str, optional
            As for `chart`.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import explorer
        >>> study = explorer.check_properties("dice", properties="flip", progress=False)
        >>> len(study.figure().axes)
        1
        """
        from explorer.figures.exhibits import exhibit_figure

        return exhibit_figure(self._exhibit(name, dataset), self.signature)

    def save(self, path: PathLike) -> Path:
        """Write the study to a versioned zip of JSON and arrays, which `load_study` and the app reopen.

        Parameters
        ----------
        path : path
            Its name ends in .zip.

        Returns
        -------
        pathlib.Path
        """
        from explorer.studies.storage import save_study

        return save_study(self, path)

    def __repr__(self) -> str:
        tables = (f"{each.title}\n{each.cells.to_string()}\n{fill(each.caption, 110)}" for each in self._grids())
        return "\n\n".join([*tables, self.signature])

    def _repr_html_(self) -> str:
        parts = (
            Markup("<p><b>{}.</b> {}</p>").format(each.title, each.caption) + Markup(each.cells.to_html())
            for each in self._grids()
        )
        return Markup().join(parts) + Markup("<p><small>Protocol: {}</small></p>").format(self.signature)

    def _sentences(self, measure: str) -> list[str]:
        raise NotImplementedError

    def _own_exhibits(self, dataset: str) -> list[Exhibit]:
        raise NotImplementedError

    def _exhibits(self, dataset: str) -> list[Exhibit]:
        """Its tables and plots of one data set. The first is the one that stands for the study."""
        rows = self._rows("summary", dataset) if dataset else self.summary
        note = caption_ending(int(rows[COUNT].max()) if COUNT in rows else 0)
        return [replace(each, caption=each.caption + note) for each in self._own_exhibits(dataset)]

    @property
    def _datasets(self) -> list[str]:
        """[""] if the study pools them."""
        return list(dict.fromkeys(self.summary["dataset"])) if "dataset" in self.summary else [""]

    @property
    def _headings(self) -> dict[str, str]:
        return {name: f"{entry.label} {entry.arrow}" for name, entry in self.measures.items()}

    def _rows(self, table: str, dataset: str) -> pd.DataFrame:
        rows = self.tables[table]
        return rows[rows["dataset"] == dataset]

    def _on(self, dataset: str) -> str:
        """The words that place a title or a sentence, if there are several data sets."""
        return f" on {dataset}" if len(self._datasets) > 1 else ""

    def _grids(self) -> list[Grid]:
        return [each for dataset in self._datasets for each in self._exhibits(dataset) if isinstance(each, Grid)]

    def _exhibit(self, name: str | None, dataset: str | None) -> Exhibit:
        if dataset is not None and dataset not in self._datasets:
            raise InputError(f"The study has no chart of {dataset!r} alone. It has: {listed(self._datasets) or 'one'}.")
        exhibits = {each.name: each for each in self._exhibits(dataset or self._datasets[0])}
        if name is not None and name not in exhibits:
            raise InputError(f"The study has no chart named {name!r}. Choose from: {listed(exhibits, 12)}.")
        return exhibits[name or next(iter(exhibits))]


def signed(
    tables: Mapping[str, pd.DataFrame], signature: str, datasets: Sequence[Dataset], *, pooled: bool = False
) -> dict[str, pd.DataFrame]:
    """With the signature, and the count of any excluded images."""
    return {
        name: counted(table.reset_index(drop=True).assign(signature=signature), datasets, pooled=pooled)
        for name, table in tables.items()
    }
