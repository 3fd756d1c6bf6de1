"""Other names for a result's methods and data sets."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from explorer.data.datasets.dataset import Dataset
from explorer.data.notes import listed
from explorer.errors import InputError
from explorer.evaluation.results.run import Run

Names = str | Mapping[str, str] | None


def renamed(
    runs: Sequence[Run], datasets: Mapping[str, Dataset], methods: Names, sets: Names
) -> tuple[list[Run], list[Dataset]]:
    method = _new_names(methods, (name for each in datasets.values() for name in each.methods), "method")
    dataset = _new_names(sets, datasets, "data set")

    def of_run(run: Run) -> Run:
        whole = None if run.with_excluded is None else of_run(run.with_excluded)
        return replace(run, method=method[run.method], dataset=dataset[run.dataset], with_excluded=whole)

    def of_dataset(old: Dataset) -> Dataset:
        cases = (replace(case, preds={method[name]: each for name, each in case.preds.items()}) for case in old.cases)
        return replace(
            old,
            name=dataset[old.name],
            methods=tuple(method[name] for name in old.methods),
            cases=tuple(cases),
            with_excluded=old.with_excluded and of_dataset(old.with_excluded),
        )

    return list(map(of_run, runs)), list(map(of_dataset, datasets.values()))


def _new_names(given: Names, known: Iterable[str], noun: str) -> dict[str, str]:
    names = {name: name for name in known}
    if isinstance(given, str):
        if len(names) > 1:
            raise InputError(f"This result has several {noun}s: {listed(names, 8)}. Map each old name to its new one.")
        given = dict.fromkeys(names, given)
    for old, new in (given or {}).items():
        if old not in names:
            raise InputError(f"This result has no {noun} {old!r}. Choose from: {listed(names, 20)}.")
        if not (isinstance(new, str) and new.strip()):
            raise InputError(f"The {noun} {old!r} cannot be named {new!r}. Give some text.")
        names[old] = new
    if len(set(names.values())) < len(names):
        raise InputError(f"Two {noun}s would have one name. Give each its own.")
    return names
