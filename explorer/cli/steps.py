"""Steps that commands share: from options to data sets and results, and from tables to output."""

import os
import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from explorer._files import user_path
from explorer.cli.options import Input, Output, Recipe, Running
from explorer.errors import ExplorerWarning, InputError

if TYPE_CHECKING:
    from pandas import DataFrame

    from explorer.data.datasets.dataset import Dataset
    from explorer.data.notes import Notice
    from explorer.evaluation.results.result import Result
    from explorer.evaluation.running.workers import Workers
    from explorer.protocols.protocol import Protocol
    from explorer.report.table import Table

_MOST_NOTICES = 60


def protocol_of(recipe: Recipe, default: "str | Protocol" = "saliency") -> "Protocol":
    from explorer.protocols.signature import get_protocol

    options = vars(recipe).copy()
    protocol = get_protocol(options.pop("protocol") or default)
    known = {word: spec.name for spec in protocol._specs() for word in (spec.key, spec.name) if word}
    for setting in options.pop("set") or ():
        name, equals, value = (part.strip() for part in setting.partition("="))
        if not equals or name.replace("-", "_") not in known:
            names = ", ".join(protocol.options)
            raise InputError(f"--set {setting}: write OPTION=VALUE. The options of {protocol.name} are: {names}.")
        options[known[name.replace("-", "_")]] = value
    return protocol.override(**options)


def datasets_of(source: Input, protocol: "Protocol") -> list["Dataset"]:
    from explorer.evaluation.inputs import open_inputs

    return open_inputs(**inputs_of(source), protocol=protocol)


def inputs_of(source: Input) -> dict[str, Any]:
    """Arguments for `open_inputs`."""
    forms = [(source.roots, None), (source.gt, source.pred), (source.datasets, source.methods)]
    given = [form for form in forms if any(form)]
    if len(given) != 1 or (not source.roots and not all(given[0])) or (source.images and not source.gt):
        raise InputError(
            "Name the input in one of three ways: a folder that holds gt/ and pred/; --gt PATH with --pred PATH "
            "and maybe --images PATH; or --datasets FILE with --methods FILE."
        )
    gt, preds = given[0]
    return {"gt": gt or "", "preds": preds, "images": source.images, "groups": source.groups, "exclude": source.exclude}


def workers_of(running: Running, label: str = "Scoring") -> AbstractContextManager["Workers"]:
    from explorer.evaluation.running.workers import open_workers

    return open_workers(label, jobs=running.jobs, scheduler=running.scheduler, cache=not running.no_cache)


def saved_result(source: Input, recipe: Recipe) -> "Result | None":
    """The saved results that the input names, combined; None if it names files to score."""
    if not source.is_saved:
        return None
    from explorer.data.notes import listed
    from explorer.evaluation.results.result import load_result

    options = vars(recipe) | vars(source) | {"roots": None, "exclude": None}
    if given := [name for name, value in options.items() if value not in (None, [])]:
        flag = given[0].replace("_", "-")
        raise InputError(f"A saved result is not scored again, so --{flag} has no effect. Give the folders instead.")
    named = [_named(root) for root in source.roots or ()]
    results = [load_result(path) for _, path in named]
    held = Counter((run.dataset, run.method) for result in results for run in result._runs)
    for index, ((name, path), result) in enumerate(zip(named, results, strict=True)):
        if name or any(held[run.dataset, run.method] > 1 for run in result._runs):
            name, several = name or _own_name(path, [each for _, each in named]), len(result.methods) > 1
            results[index] = result.rename({each: f"{name}/{each}" if several else name for each in result.methods})
            note(f"{path}: its {listed(result.methods)} is called {listed(results[index].methods)} here.")
    return results[0].combine(*results[1:])._without(source.exclude)


def _own_name(path: Path, paths: list[Path]) -> str:
    """The file's name, or its folder's, or its place among them: the first that tells it from the others."""
    for names in ([each.stem for each in paths], [each.absolute().parent.name for each in paths]):
        if len(set(names)) == len(names):
            return names[paths.index(path)]
    if paths.count(path) > 1:
        raise InputError(f"{path}: it is given twice. Drop one, or name each, as in before={path}.")
    return f"{path.stem} {paths.index(path) + 1}"


def _named(root: Path) -> tuple[str, Path]:
    """NAME=PATH, unless a file has that whole name."""
    name, equals, path = str(root).partition("=")
    return (name, Path(path)) if equals and not os.path.exists(user_path(root)) else ("", root)  # noqa: PTH110


def result_of(source: Input, recipe: Recipe, running: Running, default: str = "saliency") -> "Result":
    from explorer.evaluation.evaluate import evaluate_datasets

    result = saved_result(source, recipe)
    if result is None:
        protocol = protocol_of(recipe, default)
        datasets = datasets_of(source, protocol)
        with workers_of(running) as workers:
            result = evaluate_datasets(datasets, protocol, workers)
    tell(result.notices)
    return result


def hint_at_runs(result: "Result") -> None:
    from explorer.evaluation.results.repeats import look_repeated

    if look_repeated(result.methods):
        note("Some methods look like runs of one. --runs takes them together, with their mean and spread.")


def tell(notices: Iterable["Notice"], *, everything: bool = False) -> None:
    ordered = sorted(notices, key=lambda notice: notice.warning)
    unsaid = 0 if everything else max(0, len(ordered) - _MOST_NOTICES)
    if unsaid:
        note(f"{unsaid} more notices; `seg-explorer check` lists them.")
    for notice in ordered[unsaid:]:
        note(notice.text, warning=notice.warning)


class Printer:
    """Writes tables as the options ask. Made before the run, so that a wrong format costs no time."""

    def __init__(self, output: Output) -> None:
        from explorer.report.formats import to_text, writer_for

        self._path = None if str(output.output) == "-" else output.output
        self._write = writer_for(self._path, output.format)
        self.for_people = self._write is to_text and self._path is None

    def __call__(self, table: "Table | DataFrame") -> None:
        from explorer._files import write_atomically
        from explorer.report.table import Table

        content = self._write(table if isinstance(table, Table) else Table(table))
        if self._path is not None:
            return wrote(write_atomically(self._path, content))
        try:
            print(content, end="", flush=True)
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or the flush at exit fails again.
            if isinstance(error, BrokenPipeError):  # As after `| head`. The exit status must still be the true one.
                return
            raise InputError(f"The output cannot be written ({error.strerror}). Free some space.") from error


def note(text: str, *, warning: bool = False) -> None:
    print(f"{'warning' if warning else 'note'}: {text}", file=sys.stderr)


@contextmanager
def warnings_told() -> Iterator[None]:
    """Print the library's warnings as the commands print their own."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ExplorerWarning)
        yield
    for text in dict.fromkeys(str(each.message) for each in caught):
        note(text, warning=True)


def wrote(path: object) -> None:
    print(f"Wrote {path}", file=sys.stderr)


def finish(result: "Result") -> None:
    raise typer.Exit(int(any(run.failures for run in result._runs)))
