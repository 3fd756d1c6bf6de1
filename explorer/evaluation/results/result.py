"""The result of an evaluation, and the tables that answer questions about it."""

import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from explorer._files import user_path, write_atomically
from explorer._lazy import cached
from explorer._options import Choice, Number, checked
from explorer.data.datasets.dataset import Dataset
from explorer.data.datasets.exclusion import Exclusion, with_exclusions
from explorer.data.formats.decode import PathLike
from explorer.data.notes import Notice, listed
from explorer.errors import InputError
from explorer.evaluation.results import agreement, excluded, renaming, repeats, slices, statistics, storage
from explorer.evaluation.results.caveats import run_notices
from explorer.evaluation.results.comparing import across_datasets, across_methods
from explorer.evaluation.results.run import Run
from explorer.evaluation.running.workers import open_workers
from explorer.metrics.catalogue import find_measure
from explorer.metrics.choosing import name_among
from explorer.metrics.measure import Measure
from explorer.protocols.protocol import Protocol, named

if TYPE_CHECKING:
    from explorer.evaluation.results.lead import Lead


class Result:
    """Methods' scores on data sets. Get one from `evaluate` or `load_result`.

    Every table of scores is a DataFrame with a `signature` column. A result holds each image's evidence, so its
    tables need no files, except for `by_error_kind`.

    Parameters
    ----------
    runs, datasets, notices
        Each method's evidence, the paired files, and what the reader did. `evaluate` supplies them.

    Examples
    --------
    >>> import explorer
    >>> result = explorer.evaluate(explorer.samples(), measures=["mae"])
    >>> result.summary.columns.tolist()
    ['dataset', 'method', 'n', 'mae', 'failed', 'signature']
    >>> len(result.methods), len(result.per_image)
    (6, 144)
    """

    def __init__(self, runs: Sequence[Run], datasets: Sequence[Dataset], notices: Iterable[Notice] = ()) -> None:
        self._runs = tuple(runs)
        self._datasets = {dataset.name: dataset for dataset in datasets}
        self._entries = {entry.name: entry for run in runs for entry in run.entries}
        self._reader_notices = tuple(notices)
        self._intervals: dict[int, pd.DataFrame] = {}

    @property
    def datasets(self) -> tuple[str, ...]:
        """The data sets' names."""
        return tuple(dict.fromkeys(run.dataset for run in self._runs))

    @property
    def methods(self) -> tuple[str, ...]:
        """The methods' names."""
        return tuple(dict.fromkeys(run.method for run in self._runs))

    @property
    def measures(self) -> tuple[str, ...]:
        """The measures' names, which head the columns of scores."""
        return tuple(self._entries)

    @property
    def signatures(self) -> tuple[str, ...]:
        """One signature, unless results under different ones were combined."""
        return tuple(dict.fromkeys(run.protocol.signature for run in self._runs))

    @property
    def failures(self) -> pd.DataFrame:
        """The files that could not be read: a row per data set, method and image, with the `message`."""
        rows = [(run.dataset, run.method, *each) for run in self._runs for each in run.failures.items()]
        return pd.DataFrame(rows, columns=["dataset", "method", "image", "message"])

    @property
    def files(self) -> pd.DataFrame:
        """The files that were paired: a row per data set, method and image, with its `pred`, `gt` and `photo`.

        Each is a path, or None where there was no file.
        """
        rows = []
        for run in self._runs:
            for case in self._datasets[run.dataset].cases:
                sources = case.preds.get(run.method), case.gt, case.image
                paths = (each if isinstance(each, Path) and each != storage.NOT_SAVED else None for each in sources)
                rows.append((run.dataset, run.method, case.name, *paths))
        return pd.DataFrame(rows, columns=["dataset", "method", "image", "pred", "gt", "photo"])

    @cached
    def notices(self) -> tuple[Notice, ...]:
        """What the reader did, and what should change how the scores are read."""
        return (*self._reader_notices, *run_notices(self._runs))

    @cached
    def summary(self) -> pd.DataFrame:
        """A row per data set and method. A method that is absent from a set has n = 0 and no values."""
        rows = {
            (run.dataset, run.method): {"n": len(run), **run.scores}
            | {"failed": len(run.failures), "signature": run.protocol.signature}
            for run in self._runs
        }
        absent = {"n": 0, "failed": 0, "signature": self.signatures[0]}
        table = pd.DataFrame(
            [
                {"dataset": dataset, "method": method} | rows.get((dataset, method), absent)
                for dataset in self.datasets
                for method in self.methods
            ],
            columns=["dataset", "method", "n", *self.measures, "failed", "signature"],
        )
        return self._marked(table, lambda whole: whole.summary)

    @cached
    def per_image(self) -> pd.DataFrame:
        """A row per data set, method and image. `area` is the share of the image that the GT covers."""
        return self._table(
            lambda run: {"image": run.images, "group": run.groups, "area": run.areas, **run.per_image},
            ["image", "group", "area", *self.measures],
        )

    @cached
    def per_class(self) -> pd.DataFrame:
        """A row per data set, method and class.

        Each measure has a column such as `dice_n`, which counts the images on which it is defined for the class.
        `n` is the first measure's count.
        """
        self._require_classes()
        return self._table(slices.by_class)

    @cached
    def per_image_and_class(self) -> pd.DataFrame:
        """A row per data set, method, image and class, less those on which every measure is undefined."""
        self._require_classes()
        table = self._table(slices.by_image_and_class)
        return table.dropna(how="all", subset=table.select_dtypes("float").columns).reset_index(drop=True)

    def intervals(self, *, seed: int = 0) -> pd.DataFrame:
        """Give each score a 95% bootstrap interval.

        Groups are resampled where there are any, and else images. With fewer than five, the bounds are NaN.
        The interval is the studentised one, or for detection and classification the percentile one.

        Parameters
        ----------
        seed : int, default 0
            Seeds the bootstrap.

        Returns
        -------
        pandas.DataFrame
            A row per data set, method and measure: `value`, `low`, `high`, and the `n` on which it is defined.
            Where the interval is unreliable, `caution` says why: "few images", "outliers" or "no spread".

        Examples
        --------
        >>> import explorer
        >>> result = explorer.evaluate(explorer.samples(), measures=["mae"])
        >>> table = result.intervals()
        >>> bool(table["value"].between(table["low"], table["high"]).all())
        True
        """
        if seed not in self._intervals:
            self._intervals[seed] = self._table(lambda run: statistics.run_intervals(run, seed))
        return self._intervals[seed].copy()

    def compare(
        self,
        measure: str | None = None,
        *,
        seed: int = 0,
        across: str = "methods",
        baseline: str | None = None,
        runs: Mapping[str, Iterable[str]] | bool = False,
    ) -> pd.DataFrame:
        """Test every pair of methods on each data set, over the images that all methods scored.

        Parameters
        ----------
        measure : str, optional
            One of `measures`. By default the first.
        seed : int, default 0
            Seeds the bootstrap.
        across : {"methods", "datasets"}, default "methods"
            "datasets" sets each method against itself on data sets that share their GT files, such as two input
            settings, and corrects within the method.
        baseline : str, optional
            Test only each other method, as `a`, against this one.
        runs : bool or mapping, default False
            Compare methods' means over their training runs, found as in `over_runs`. The test is then Welch's, on the
            variance between runs and that between images together, and `runs_a` and `runs_b` count the runs.

        Returns
        -------
        pandas.DataFrame
            A row per pair `a` and `b`. `difference` is a - b, with a paired bootstrap interval from `low` to `high`.
            `p` is from a t-test with the jackknife's standard error, and `p_adjusted` is Holm-corrected within the
            data set. `wins`, `losses` and `ties` count images from a's side, whatever the measure's direction.
            `verdict` puts it in words, and `caution` marks an unreliable interval, as in `intervals`.

        Examples
        --------
        >>> import explorer
        >>> result = explorer.evaluate(explorer.samples(), measures=["mae"])
        >>> pairs = result.compare("mae").set_index(["a", "b"])
        >>> pairs.loc[("frequency-tuned", "simulated-sharp"), "verdict"]
        'simulated-sharp is better'
        """
        methods = repeats.methods_of(self.methods, runs) if runs else {name: name for name in self.methods}
        if baseline is not None and baseline not in methods.values():
            known = listed(dict.fromkeys(methods.values()), 20)
            raise InputError(f"The baseline {baseline!r} is not among the methods. Choose from: {known}.")
        if checked("across", across, Choice("methods", "datasets")) == "methods":
            analyse = partial(repeats.compare_repeats, methods=methods) if runs else statistics.compare_runs
            table = across_methods(self._runs, partial(analyse, baseline=baseline), self._entry(measure), seed)
        elif runs or baseline:
            raise InputError("A baseline and runs are for comparing methods. Drop them, or compare across methods.")
        else:
            table = across_datasets(self._runs, self._datasets, self._entry(measure), seed)
        return self._marked(
            table, lambda whole: whole.compare(measure, seed=seed, across=across, baseline=baseline, runs=runs)
        )

    def explain_lead(
        self,
        a: str,
        b: str,
        measure: str | None = None,
        *,
        dataset: str | None = None,
        jobs: int | None = None,
        progress: bool = True,
    ) -> "Lead":
        """Split one method's lead over another by kind of error, and by image.

        This reads the files again. It serves grey maps, label maps and volumes.

        Parameters
        ----------
        a, b : str
            Two of `methods`.
        measure : str, optional
            One of `measures`. By default the first.
        dataset : str, optional
            One of `datasets`. It is needed if there are several.
        jobs : int, optional
            How many threads to use.
        progress : bool, default True
            False for silence.

        Returns
        -------
        Lead
            With the tables `by_kind` and `by_image`, which each add up to the lead.

        Examples
        --------
        >>> import explorer
        >>> result = explorer.evaluate(explorer.samples(), measures=["mae"])
        >>> lead = result.explain_lead("simulated-sharp", "simulated-soft")
        >>> lead.by_kind.sort_values("lead")["kind"].iloc[-1]
        'Low confidence'
        """
        from explorer.evaluation.results.lead import explain_lead

        if dataset not in self.datasets and (dataset is not None or len(self.datasets) > 1):
            raise InputError(f"dataset is {dataset!r}. Choose one of {listed(self.datasets, 20)}.")
        dataset = dataset or self.datasets[0]
        runs = {run.method: run for run in self._runs if run.dataset == dataset}
        if unknown := [method for method in (a, b) if method not in runs]:
            raise InputError(f"{dataset} has no method {unknown[0]!r}. Choose two of {listed(runs, 20)}.")
        with open_workers("Splitting the lead", jobs=jobs, progress=progress) as workers:
            return explain_lead(runs[a], runs[b], self._entry(measure), self._datasets[dataset], workers)

    def ranks(self, measure: str | None = None, *, seed: int = 0) -> pd.DataFrame:
        """Rank the methods on each data set, and tell how firm each rank is.

        Parameters
        ----------
        measure : str, optional
            One of `measures`. By default the first.
        seed : int, default 0
            Seeds the bootstrap.

        Returns
        -------
        pandas.DataFrame
            A row per data set and method, best first. `best_rank` and `worst_rank` span 95% of the resamples;
            `share_same` and `share_first` say how often it keeps its `rank`, and how often it comes first.
            `caution` marks those that rest on few images or groups.

        Examples
        --------
        >>> import explorer
        >>> result = explorer.evaluate(explorer.samples(), measures=["mae"])
        >>> result.ranks()["method"].iloc[0]
        'simulated-sharp'
        """
        table = across_methods(self._runs, statistics.rank_runs, self._entry(measure), seed)
        return self._marked(table, lambda whole: whole.ranks(measure, seed=seed))

    def agreement(self) -> pd.DataFrame:
        """Tell how far each pair of measures agrees, over the images that all methods scored.

        Returns
        -------
        pandas.DataFrame
            A row per data set and pair of measures `a` and `b`. `spearman` is the rank correlation of their scores
            of `n` predictions, each turned so that higher is better. `different_best` is the share of the `images`
            on which no method is best by both. `order_a` and `order_b` are their leaderboards, `swaps` counts the
            pairs of methods that those reverse, and `largest_move` is the most places that a method moves.

        Examples
        --------
        >>> import explorer
        >>> result = explorer.evaluate(explorer.samples(), measures=["dice", "iou"])
        >>> result.agreement()[["spearman", "different_best"]].round(6).to_numpy().tolist()
        [[1.0, 0.0]]
        """
        table = agreement.agreement(self._runs, list(self._entries.values()))
        return self._marked(table, lambda whole: whole.agreement())

    def twins(self, alike: str | None = None, apart: str | None = None, *, within: float | None = None) -> pd.DataFrame:
        """Find two methods' predictions of one image that one measure scores alike and another far apart.

        Parameters
        ----------
        alike, apart : str, optional
            Two of `measures`. By default, the first that is not the other.
        within : float, optional
            The largest difference that counts as alike. By default 0.01, or for a measure that is not bounded
            by 0 and 1, a twentieth of the standard deviation of its scores.

        Returns
        -------
        pandas.DataFrame
            A row per image that has twins, widest first. `apart` prefers method `a` to `b` by the `gap`. Their
            scores are `alike_a`, `alike_b`, `apart_a` and `apart_b`.

        Examples
        --------
        >>> import explorer
        >>> result = explorer.evaluate(explorer.samples(), measures=["dice", "s_measure"])
        >>> widest = result.twins(alike="dice", apart="s_measure").iloc[0]
        >>> bool(abs(widest["alike_a"] - widest["alike_b"]) <= 0.01 < widest["gap"])
        True
        """
        first = self._entry(alike or next((name for name in self.measures if name != apart), None))
        second = self._entry(apart or next((name for name in self.measures if name != first.name), None))
        if within is None:
            within = agreement.usual_likeness(self.per_image[first.name].to_numpy(), first)
        return self._marked(agreement.twins(self._runs, first, second, checked("within", within, Number())), None)

    def curves(self) -> pd.DataFrame:
        """Give precision, recall and the protocol's other curves, averaged as the scores are.

        Returns
        -------
        pandas.DataFrame
            A row per data set, method and `threshold`. Grey maps need a swept measure, such as `max_f`.

        Examples
        --------
        >>> import explorer
        >>> result = explorer.evaluate(explorer.samples(), measures=["max_f"])
        >>> result.curves()["threshold"].nunique()
        256
        """
        if not self._has_curves:
            raise InputError("This result holds no threshold sweep. Add a swept measure, such as max_f, and run again.")
        return self._curves.copy()

    def worst(self, measure: str | None = None, *, count: int = 10) -> pd.DataFrame:
        """List each method's worst images on each data set.

        Parameters
        ----------
        measure : str, optional
            One of `measures`. By default the first.
        count : int, default 10
            How many for each method.

        Returns
        -------
        pandas.DataFrame
            Rows of `per_image`, worst first.

        Examples
        --------
        >>> import explorer
        >>> result = explorer.evaluate(explorer.samples(), measures=["mae"])
        >>> len(result.worst(count=2))
        12
        """
        entry = self._entry(measure)
        ordered = self.per_image.dropna(subset=entry.name).sort_values(
            entry.name, ascending=entry.higher_is_better, kind="stable"
        )
        return ordered.groupby(["dataset", "method"], sort=False).head(count).reset_index(drop=True)

    def by_size(self) -> pd.DataFrame:
        """Break the scores down by the share of the image that the GT covers.

        The bins end at 1, 5, 20 and 50%. A data set with over three quarters of its objects in one is cut in thirds.

        Returns
        -------
        pandas.DataFrame
            A row per data set, method and `size`, with its `n` images and their scores.

        Examples
        --------
        >>> import explorer
        >>> result = explorer.evaluate(explorer.samples(), measures=["mae"])
        >>> int(result.by_size().query("method == 'simulated-soft'")["n"].sum())
        24
        """
        bins = {name: slices.size_bins(self._only(name)._runs) for name in self.datasets}
        return self._table(lambda run: slices.by_size(run, bins[run.dataset]))

    def by_group(self) -> pd.DataFrame:
        """Break the scores down by group, or by COD10K super-class under `sinet`.

        Returns
        -------
        pandas.DataFrame
            A row per data set, method and `group`, with its `n` images and their scores.

        Examples
        --------
        >>> import explorer
        >>> root = explorer.samples()
        >>> groups = {file.stem: "early" if file.stem < "13" else "late" for file in (root / "gt").iterdir()}
        >>> result = explorer.evaluate(root, measures=["mae"], groups=groups)
        >>> result.by_group()["group"].unique().tolist()
        ['early', 'late']
        """
        if not self._has_groups:
            raise InputError("These images have no groups. Put them in sub-folders, or pass a table with --groups.")
        return self._table(slices.by_group)

    def by_error_kind(self, **running: Any) -> pd.DataFrame:
        """Tell how each score of grey maps would change if one kind of error were fixed in every image.

        This reads the files again.

        Parameters
        ----------
        **running
            ``jobs``, ``executor``, ``scheduler``, ``cache``, ``progress`` and ``cancel``, as for `evaluate`.

        Returns
        -------
        pandas.DataFrame
            A row per data set, method and `kind`: how many `images` have it, its `pixel_share`, and the change in
            each measure.

        Examples
        --------
        >>> import explorer
        >>> root = explorer.samples()
        >>> result = explorer.evaluate(root / "gt", root / "pred" / "simulated-soft", measures=["mae"])
        >>> result.by_error_kind()["kind"].tolist()
        ['Missed object', 'False object', 'Boundary', 'Missing part', 'Spill', 'Low confidence']
        """
        with open_workers("Fixing errors", **running) as workers:
            return self._table(lambda run: slices.by_error_kind(run, self._datasets[run.dataset], workers))

    def over_runs(self, runs: Mapping[str, Iterable[str]] | None = None) -> pd.DataFrame:
        """Give each method's mean and standard deviation over its training runs, such as its seeds.

        Parameters
        ----------
        runs : mapping, optional
            From a method to the names under which its runs were scored. By default, names such as "UNet_seed0",
            "UNet-run2" and "UNet/rep_3" are runs of "UNet". Any other name is a method with one run.

        Returns
        -------
        pandas.DataFrame
            As `summary`, with the number of `runs`, and beside each measure's mean its sample SD, as `dice_runs_sd`.
            Exported for people, a cell reads "0.812 ± 0.004".

        Examples
        --------
        >>> import explorer
        >>> result = explorer.evaluate(explorer.samples(), measures=["mae"])
        >>> result.over_runs({"simulated": ["simulated-soft", "simulated-sharp"]})["runs"].tolist()
        [1, 1, 1, 2, 1]
        """
        table = repeats.mean_and_sd(self._runs, repeats.methods_of(self.methods, runs or True))
        return self._marked(table, lambda whole: whole.over_runs(runs))

    def rename(
        self, methods: str | Mapping[str, str] | None = None, *, datasets: str | Mapping[str, str] | None = None
    ) -> "Result":
        """Give methods or data sets other names, for a paper or so that `combine` can set results side by side.

        Parameters
        ----------
        methods, datasets : str or mapping, optional
            From old names to new; or the new name, if there is only one.

        Returns
        -------
        Result
            A copy. This one keeps its names.

        Examples
        --------
        >>> import explorer
        >>> root = explorer.samples()
        >>> result = explorer.evaluate(root / "gt", root / "pred" / "simulated-soft", measures="mae")
        >>> result.rename("before").combine(result.rename("after")).methods
        ('before', 'after')
        """
        return Result(*renaming.renamed(self._runs, self._datasets, methods, datasets), self._reader_notices)

    def methods_text(self) -> str:
        """Describe how these scores were computed, for a paper's methods section.

        It is derived from the protocol and from what was done to the files: preparation, measures with their
        parameters, the order of averaging, empty cases, excluded images and the statistics.

        Returns
        -------
        str
            A paragraph; or one for each protocol, if the data sets were scored differently.

        Examples
        --------
        >>> import explorer
        >>> result = explorer.evaluate(explorer.samples(), measures=["mae"])
        >>> "MAE was computed per image and averaged over images." in result.methods_text()
        True
        """
        from explorer.evaluation.wording.paragraph import methods_text

        return methods_text(self._runs, self._datasets)

    def combine(self, *others: "Result") -> "Result":
        """Join results that hold other methods or data sets.

        Parameters
        ----------
        *others : Result
            No two may hold the same method on the same data set.

        Returns
        -------
        Result
            A new one. If the signatures differ, one of its `notices` warns of that.

        Examples
        --------
        >>> import explorer
        >>> root = explorer.samples()
        >>> result = explorer.evaluate(root / "gt", root / "pred" / "simulated-soft", measures=["mae"])
        >>> other = explorer.evaluate(root / "gt", root / "pred" / "simulated-sharp", measures=["mae"])
        >>> result.combine(other).methods
        ('simulated-soft', 'simulated-sharp')
        """
        results = (self, *others)
        runs = [run for result in results for run in result._runs]
        names = [(run.dataset, run.method) for run in runs]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError("Two results both hold {1} on {0}. Give one another name with `rename`.".format(*twice[0]))
        datasets: dict[str, Dataset] = {}
        for dataset in (each for result in results for each in result._datasets.values()):
            datasets[dataset.name] = _merged(datasets[dataset.name], dataset) if dataset.name in datasets else dataset
        notices = dict.fromkeys(notice for result in results for notice in result._reader_notices)
        return Result(runs, list(datasets.values()), notices)

    def save(self, path: PathLike, *, arrays: bool = True) -> Path:
        """Write a zip file that `load_result` and the app reopen without scoring again.

        Parameters
        ----------
        path : path
            Where to write it. The commands and the app expect the ending .zip.
        arrays : bool, default True
            Whether to include the images that were given as arrays, so that Audit can show them. Files never are.

        Returns
        -------
        pathlib.Path
            The file written.

        Examples
        --------
        >>> import explorer
        >>> result = explorer.evaluate(explorer.samples(), measures=["mae"])
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     reopened = explorer.load_result(result.save(f"{folder}/result.zip"))
        >>> reopened.summary.equals(result.summary)
        True
        """
        return write_atomically(path, to_bytes(self, arrays=arrays))

    def __reduce__(self) -> tuple[Callable[[bytes], "Result"], tuple[bytes]]:
        """It goes to another process as it is saved."""
        return from_bytes, (to_bytes(self),)

    def __repr__(self) -> str:
        table = self._present.drop(columns="signature").to_string(index=False, float_format="{:.4f}".format, na_rep="–")
        return "\n".join([table, *self.signatures])

    def _repr_html_(self) -> str:
        return self._present.to_html(index=False, float_format="{:.4f}".format, na_rep="–")

    @property
    def _present(self) -> pd.DataFrame:
        return slices.present(self.summary)

    @cached
    def _curves(self) -> pd.DataFrame:
        return self._table(lambda run: run.protocol._family.curves(run))

    @property
    def _has_curves(self) -> bool:
        return not self._curves.empty

    @property
    def _has_classes(self) -> bool:
        return any(run.classes and entry.per_class for run in self._runs for entry in run.entries)

    def _require_classes(self) -> None:
        if not self._has_classes and any(entry.per_class for entry in self._entries.values()):
            raise InputError("This result has no classes, as its files hold only background. Check the GT's path.")
        if not self._has_classes:
            raise InputError("This result has no classes. Score label maps with --protocol semantic or medical.")

    @property
    def _has_groups(self) -> bool:
        return any(any(slices.group_labels(run)) for run in self._runs)

    def _usable_protocol(self) -> Protocol:
        """The first run's protocol, less any measure of a user's that this process does not have."""
        protocol = self._runs[0].protocol
        known = [name for name in map(str, protocol.measures) if find_measure(name, protocol.family)]
        return protocol.override(measures=known or named(protocol.name).measures[:1])

    def _only(self, *datasets: str) -> "Result":
        if len(self.datasets) == len(datasets):
            return self
        return Result(
            [run for run in self._runs if run.dataset in datasets], [self._datasets[each] for each in datasets]
        )

    def _entry(self, measure: str | None) -> Measure:
        name = (
            self.measures[0] if measure is None else name_among(measure, self._entries, self._runs[0].protocol.family)
        )
        if name is None:
            raise InputError(
                f"This result has no {measure!r}. Choose from {listed(self.measures, 20)}, or score again."
            )
        return self._entries[name]

    def _table(self, rows: Callable[[Run], Any], columns: list[str] | None = None) -> pd.DataFrame:
        frames = []
        for run in filter(len, self._runs):
            frame = pd.DataFrame(rows(run)).reindex(columns=columns)
            frame.insert(0, "method", run.method)
            frame.insert(0, "dataset", run.dataset)
            frames.append(frame.assign(signature=run.protocol.signature))
        table = pd.concat(frames, ignore_index=True)
        table = table[[*table.columns.drop("signature"), "signature"]]
        return self._marked(table, None if "image" in table else lambda whole: whole._table(rows, columns))

    def _marked(self, table: pd.DataFrame, with_them: "Callable[[Result], pd.DataFrame] | None") -> pd.DataFrame:
        """A table with the count of excluded images and, from the same table of all images, the scores with them."""
        counts = {run.dataset: run.excluded for run in self._runs}
        if with_them is None or all(run.with_excluded is None for run in self._runs):
            return excluded.marked(table, counts)
        return excluded.marked(table, counts, lambda: with_them(self._whole))

    @cached
    def _whole(self) -> "Result":
        runs = [run.with_excluded if run.excluded else run for run in self._runs]
        return Result([run for run in runs if run is not None], [each.whole for each in self._datasets.values()])

    def _without(self, exclude: Exclusion) -> "Result":
        """The same scores with more images left out."""
        datasets = {each.name: each for each in with_exclusions(list(self._datasets.values()), exclude)}
        runs = [excluded.without_excluded(run, datasets[run.dataset]) for run in self._runs]
        told = [each for name, known in self._datasets.items() for each in datasets[name].notices[len(known.notices) :]]
        return Result(runs, list(datasets.values()), [*self._reader_notices, *told])


def load_result(path: PathLike) -> Result:
    """Reopen a saved result. The scored files need not exist any more.

    Parameters
    ----------
    path : path
        A zip file that `Result.save` or ``--save`` wrote.

    Returns
    -------
    Result
        With the same tables as when it was saved.

    Raises
    ------
    InputError
        If the file is missing, damaged, or from a later version of the format.

    Examples
    --------
    >>> import explorer
    >>> result = explorer.evaluate(explorer.samples(), measures=["mae"])
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     reopened = explorer.load_result(result.save(f"{folder}/result.zip"))
    >>> reopened.summary.equals(result.summary)
    True
    """
    return _load(user_path(path), str(path))


def to_bytes(result: Result, *, arrays: bool = False) -> bytes:
    contents = storage.Contents(result._runs, list(result._datasets.values()), result._reader_notices)
    return storage.write_archive(
        contents, {"summary": result.summary, "per_image": result.per_image}, with_arrays=arrays
    )


def from_bytes(saved: bytes) -> Result:
    return _load(io.BytesIO(saved), "The result")


def _load(source: Path | io.BytesIO, name: str) -> Result:
    with storage.naming_damage(name):
        result = Result(*storage.read_archive(source))
        _ = result.summary, result.per_image  # Evidence of the wrong shape shows only when it is reduced.
    return result


def _merged(first: Dataset, second: Dataset) -> Dataset:
    cases = {case.name: case for case in first.cases}
    for case in second.cases:
        known = cases.get(case.name, case)
        cases[case.name] = replace(known, preds={**known.preds, **case.preds})
    whole = _merged(first.whole, second.whole) if first.with_excluded or second.with_excluded else None
    return replace(first, methods=first.methods + second.methods, cases=tuple(cases.values()), with_excluded=whole)
