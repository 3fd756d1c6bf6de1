"""The outcome of a meta-measure study."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from explorer._lazy import cached
from explorer._options import Number, checked
from explorer.data.formats.decode import PathLike
from explorer.data.notes import Notice, listed
from explorer.errors import InputError
from explorer.evaluation.results.excluded import counted
from explorer.evaluation.running.workers import Progress, Workers, open_workers
from explorer.evaluation.single import warn_of
from explorer.metrics.choosing import name_among
from explorer.studies.meta.comparing import compare_measures
from explorer.studies.meta.findings import Findings, TrialEvidence
from explorer.studies.meta.generic import Generic, generic_trials
from explorer.studies.meta.paper import paper_table
from explorer.studies.meta.settings import StudySettings
from explorer.studies.meta.switch import good_maps, switch_trials

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from explorer.studies.lab.pairs import Example
    from explorer.studies.lab.study import Study

_COMPARED = "dataset test a b difference low high p p_adjusted wins losses n verdict caution signature"
NO_SIZE = "The study's generic map has no size to vary."
_SIZES = (0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5)
_FRACTIONS = (0.1, 0.2, 0.3, 0.418, 0.6, 0.8, 1.0)
_SCORES = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


class MetaStudy:
    """How each measure fared in each test. Lower is better: MM1 and MM4 are 1 - ρ, the others percent.

    Get one from `explorer.meta_study`.

    Attributes
    ----------
    summary : pandas.DataFrame
        A row per data set, measure and test. `low` and `high` bound a 95% Wilson interval of `value` over
        the `n` images used; `skipped` counts the other images. Of the `trials` used, `failures` went against
        the measure. `undefined` trials are left out. `ties` are passes in MM2, MM3 and the noise test; in
        MM1 and MM4 they are trials with an order that is all tied, which are left out. `caution` marks an interval
        over fewer than 15 images or groups. If images were left out, every table counts them in `excluded`.
    measures : dict
        The catalogue's entries, by name.
    tests : tuple of str
        The tests that ran.
    signature : str
        The protocol's signature, a space, and the study's settings.
    notices : tuple of Notice
        How the files were read, and which tests were left out.
    failed : bool
        Whether some files could not be read.

    Examples
    --------
    >>> import explorer
    >>> study = explorer.meta_study(explorer.samples(), "auc", "mm2", cache=False, progress=False)
    >>> study.table().columns.tolist()
    ['dataset', 'measure', 'mm2', 'signature']

    The images on which a centred Gaussian beats the models, and the maps behind the worst:

    >>> failures = study.counterexamples("mm2")
    >>> bool((failures["rival"] > failures["score"]).all())
    True
    >>> next(iter(study.evidence(failures.iloc[0]).maps))
    'Gaussian'

    Whether that hangs on the Gaussian's width:

    >>> study.sensitivity("mm2", [0.1, 0.4], progress=False)["setting"].tolist()
    [0.1, 0.4]
    """

    def __init__(
        self,
        findings: Sequence[Findings],
        settings: StudySettings,
        signature: str,
        notices: Iterable[Notice],
        *,
        cache: bool = True,
    ) -> None:
        self._findings, self._cache = tuple(findings), cache
        self.settings, self.signature, self.notices = settings, signature, tuple(notices)
        self.protocol = findings[0].scored.scorer.protocol
        self.measures = {entry.name: entry for entry in findings[0].scored.scorer.entries}
        self.tests = tuple(test for test in settings.tests if any(each.test == test for each in findings))
        self.datasets = {each.scored.dataset.name: each.scored.dataset for each in findings}
        self.failed = any(each.scored.has_unreadable for each in findings)
        summary = pd.DataFrame(
            {"dataset": name, "measure": measure, "test": each.test}
            | each.of(measure).summary(dataset.cases)
            | {"signature": signature}
            for name, dataset in self.datasets.items()
            for measure in self.measures
            for each in findings
            if each.scored.dataset.name == name
        )
        self.summary = self._counted(summary)

    def __repr__(self) -> str:
        return f"{self.table().drop(columns='signature').to_string(index=False)}\n{self.signature}"

    def _repr_html_(self) -> str:
        table = self.table().drop(columns="signature").to_html(index=False, float_format="{:.4f}".format, na_rep="–")
        return Markup(table) + Markup("<p><small>Lower is better. Protocol: {}</small></p>").format(self.signature)

    @cached
    def trials(self) -> pd.DataFrame:
        """Every trial: dataset, measure, test, image, method, against, score, rival, margin, value, outcome.

        `score` is the models' mean (MM2, noise) or the map's own score (MM3), and `rival` is the score of, or
        against, what `against` names. `margin` is the rival's lead. `value` is 100 for a failure and else 0,
        or 1 - ρ (MM1, MM4). `outcome` is pass, fail, tie or undefined.
        """
        frames = [trials.frame(each.scored, each.test) for each in self._findings for trials in each.trials]
        return self._counted(pd.concat(frames, ignore_index=True))

    def table(self, *, wide: bool = False) -> pd.DataFrame:
        """A row per data set and measure, and a column per test.

        Parameters
        ----------
        wide : bool, default False
            Put the data sets side by side as in the paper, in columns such as "ECSSD mm1".

        Returns
        -------
        pandas.DataFrame
            The values of `summary`, and the `signature`. Exported, it marks a value only where `compare` finds that
            measure better than every other.
        """
        values = self.summary.set_index(["dataset", "measure", "test"])["value"].unstack("test")
        rows = pd.MultiIndex.from_product([list(self.datasets), list(self.measures)], names=["dataset", "measure"])
        values = values.reindex(index=rows, columns=list(self.tests)).rename_axis(columns=None)
        if wide:
            values = pd.concat([values.loc[name].add_prefix(f"{name} ") for name in self.datasets], axis=1)
        frame = counted(values.reset_index().assign(signature=self.signature), self.datasets.values(), pooled=wide)
        frame.attrs["tests"] = self.tests
        frame.attrs["labels"] = {name: entry.label for name, entry in self.measures.items()}
        frame.attrs["winners"] = [
            ("", f"{name} {test}", measure) if wide else (name, test, measure)
            for (name, test), measure in self._winners.items()
        ]
        return frame

    def compare(self) -> pd.DataFrame:
        """Test, for every pair of measures in every test, whether the lead of one is real.

        Images are the units, or groups where there are any. The p-value is that of an exact test, which flips the
        sign of each unit's share of the difference, so a verdict takes at least six units on which the two differ.

        Returns
        -------
        pandas.DataFrame
            `dataset`, `test`, the measures `a` and `b`, and the `difference` a − b of their values, with its 95%
            interval from `low` to `high`. Lower is better, so below 0 favours a. `p_adjusted` is `p` with Holm's
            correction over the test's pairs. a did better on `wins` units and worse on `losses`, of `n` images.
            `verdict` says it in words, and `caution` marks an unreliable interval.

        Examples
        --------
        >>> import explorer
        >>> measures = ["s_measure", {"coverage": lambda pred, gt: pred.mean()}]
        >>> study = explorer.meta_study(explorer.samples(), measures, "noise", cache=False, progress=False)
        >>> study.compare()["verdict"].tolist()
        ['s_measure is better']
        """
        return self._pairs.copy()

    @cached
    def _pairs(self) -> pd.DataFrame:
        rows = (
            {"dataset": each.scored.dataset.name, "test": each.test, "signature": self.signature} | row
            for each in self._findings
            for row in compare_measures(each)
        )
        return self._counted(pd.DataFrame(rows, columns=_COMPARED.split()))

    @cached
    def _winners(self) -> dict[tuple[str, str], str]:
        """By data set and test, the measure that is better than every other, where there is one."""
        return {
            key: measure
            for key, pairs in self._pairs.groupby(["dataset", "test"], sort=False)
            for measure in self.measures
            if (pairs["verdict"] == f"{measure} is better").sum() == len(self.measures) - 1
        }

    def chart(self, *, dataset: str | None = None) -> Any:
        """Draw each test's values and their 95% intervals as an interactive chart.

        Parameters
        ----------
        dataset : str, optional
            Which data set's. By default, the first.

        Returns
        -------
        holoviews.Layout
        """
        return self._as_lab_study().chart("intervals", dataset=dataset)

    def figure(self, *, dataset: str | None = None) -> "Figure":
        """Draw the same as a figure for a paper.

        Parameters
        ----------
        dataset : str, optional
            As for `chart`.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return self._as_lab_study().figure("intervals", dataset=dataset)

    @cached
    def examples(self) -> "tuple[Example, ...]":
        """Each measure's worst trial in each test that it fails, read again from the files. Each opens in Audit."""
        from explorer.studies.lab.meta_findings import meta_findings

        return meta_findings(self).examples

    def _as_lab_study(self) -> "Study":
        from explorer.studies.lab.meta_findings import MetaFindings

        tables = {"summary": self.summary, "compare": self._pairs}
        return MetaFindings(tables, self.measures, self.protocol, self.signature, self.notices)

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

    paper_table = staticmethod(paper_table)

    def counterexamples(
        self, test: str, measure: str | None = None, count: int | None = 12, *, dataset: str | None = None
    ) -> pd.DataFrame:
        """The failed trials, worst first and one per image.

        Parameters
        ----------
        test : str
            One of `tests`.
        measure : str, optional
            One of `measures`. By default, the first.
        count : int or None, default 12
            The most rows to give, or None for all.
        dataset : str, optional
            One data set's name. By default, all.

        Returns
        -------
        pandas.DataFrame
            The columns of `trials` but `outcome`, with the image's number of `failures` and a sentence, `text`.
        """
        count = checked("count", count, Number(1, whole=True, words=("none",)))
        frames = [each.worst(self._measure(measure), count) for each in self._of(test, dataset)]
        frame = pd.concat([each for each in frames if len(each)] or frames[:1])
        frame = frame.sort_values("margin", ascending=False, kind="stable").iloc[:count]
        return self._counted(frame.reset_index(drop=True))

    def evidence(self, row: Any) -> TrialEvidence:
        """The arrays behind one trial, read again from its files.

        Parameters
        ----------
        row : pandas.Series, dict or named tuple
            A row of `counterexamples` or `trials`.

        Returns
        -------
        TrialEvidence
            Its `maps` and `truths` by name, the `photo`, their `scores`, and a sentence, `text`. MM1 and MM4 also
            have `rankings`, and MM1 the application's `outputs`.
        """
        row = row._asdict() if isinstance(row, tuple) else row  # type: ignore[attr-defined]
        findings, measure = self._of(row["test"], row["dataset"])[0], self._measure(row["measure"])
        index = findings.locate(measure, row["image"], row["method"], row["against"])
        return findings.evidence(measure, index, self.settings, self._cache)

    def sensitivity(
        self,
        test: str,
        values: Iterable[float] | None = None,
        *,
        dataset: str | None = None,
        jobs: int | None = None,
        progress: bool | Progress = True,
        cancel: threading.Event | None = None,
    ) -> pd.DataFrame:
        """Run MM2 at other sizes of its generic map, or MM3 at other cuts.

        Parameters
        ----------
        test : {"mm2", "mm3"}
            MM2 varies the disc's radius if the study used the disc, and else the Gaussian's width. A mean GT or a
            map of your own has no size, so you get Gaussians, signed as such, with a warning. MM3 varies
            `good_score` if the study set it, and else `good_fraction`.
        values : list of float, optional
            The settings to try. By default, seven usual ones and the study's own.
        dataset : str, optional
            One data set's name. By default, all.
        jobs, progress, cancel
            As for `meta_study`.

        Returns
        -------
        pandas.DataFrame
            The columns dataset, test, parameter, setting, measure, value, low, high, n and each row's signature.
        """
        if test not in ("mm2", "mm3"):
            raise InputError(f"There is no sensitivity analysis of {test!r}. Choose mm2 or mm3.")
        if test == "mm2":
            option, usual = "size", _SIZES
        elif self.settings.good_score is None:
            option, usual = "good_fraction", _FRACTIONS
        else:
            option, usual = "good_score", _SCORES
        settings = replace(self.settings, tests=(test,))
        if test == "mm2" and not settings.has_size:
            warn_of([Notice(NO_SIZE + " These values are those of Gaussians.", warning=True)])
            settings = replace(settings, generic="gaussian")
        values = {*usual, getattr(settings, option)} if values is None else values
        variants = [replace(settings, **{option: value}) for value in sorted(set(values))]  # type: ignore[arg-type]
        if not variants:
            raise InputError("No values were given. Pass some, such as [0.1, 0.25, 0.5].")
        found, vary = self._of(test, dataset), self._over_sizes if test == "mm2" else self._over_cuts
        parameter = option if test == "mm3" else "radius" if self.settings.generic_kind == "disc" else "width"
        with open_workers("Testing", jobs=jobs, progress=progress, cancel=cancel) as workers:
            workers.expect(sum(each.scored.scores[..., 0].size for each in found))
            table = pd.DataFrame(
                {"dataset": each.scored.dataset.name, "test": test, "parameter": parameter}
                | {"setting": getattr(variant, option), "measure": measure}
                | {name: summary[name] for name in ("value", "low", "high", "n", "caution")}
                | {"signature": f"{self.protocol.signature} {variant.signature()}"}
                for each in found
                for variant, measure, summary in vary(each, variants, workers)
            )
        return self._counted(table)

    def _counted(self, table: pd.DataFrame) -> pd.DataFrame:
        return counted(table, self.datasets.values())

    def _over_sizes(self, findings: Findings, variants: list[StudySettings], workers: Workers) -> Iterator[tuple]:
        scored = findings.scored
        found = generic_trials(scored, [Generic(each.generic_kind, each.size) for each in variants], workers)
        for variant, per_measure in zip(variants, found, strict=True):
            for trials in per_measure:
                yield variant, trials.measure.name, trials.summary(scored.cases)

    def _over_cuts(self, findings: Findings, variants: list[StudySettings], workers: Workers) -> Iterator[tuple]:
        scored = findings.scored
        goods = [good_maps(scored, each.good_fraction, each.good_score) for each in variants]
        per_measure = switch_trials(scored, self.settings, np.logical_or.reduce(goods), workers)
        for variant, good in zip(variants, goods, strict=True):
            for index, trials in enumerate(per_measure):
                among = good[trials.image, trials.method, index]
                yield variant, trials.measure.name, trials.summary(scored.cases, among)

    def _measure(self, name: str | None) -> str:
        found = name_among(name or next(iter(self.measures)), self.measures, self.protocol.family)
        if found is None:
            raise InputError(f"The study did not test {name!r}. Choose from: {listed(self.measures, 12)}.")
        return found

    def _of(self, test: str, dataset: str | None = None) -> list[Findings]:
        found = [each for each in self._findings if each.test == test and dataset in (None, each.scored.dataset.name)]
        if not found:
            where = "" if dataset is None else f" on {dataset!r}"
            raise InputError(f"The study did not run {test!r}{where}. It ran {listed(self.tests)}.")
        return found
