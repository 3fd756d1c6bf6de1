"""Groups of options that several commands share."""

import functools
import glob
import inspect
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from explorer._files import user_path
from explorer._zips import is_saved_result, outermost_zip
from explorer.errors import ExplorerError, InputError


@dataclass
class Input:
    roots: Annotated[
        list[Path] | None,
        Argument(
            metavar="[INPUT]...",
            help="Folders or zips that hold gt/, pred/<method>/ and maybe images/; or saved results.",
        ),
    ] = None
    gt: Annotated[str | None, Option(metavar="PATH", help="The GT: a file, folder, zip or quoted glob.")] = None
    pred: Annotated[list[str] | None, Option(metavar="[NAME=]PATH", help="A method's predictions. Repeat it.")] = None
    images: Annotated[str | None, Option(metavar="PATH", help="The photos.")] = None
    datasets: Annotated[Path | None, Option(metavar="JSON", help="PySODEvalToolkit's data set file.")] = None
    methods: Annotated[Path | None, Option(metavar="JSON", help="PySODEvalToolkit's method file.")] = None
    groups: Annotated[Path | None, Option(metavar="TABLE", help="A table of image and group (patient, video).")] = None
    exclude: Annotated[
        str | None,
        Option(metavar="ID,ID|TABLE|flagged", help="Images to leave out; flagged means those flagged as bad GT."),
    ] = None

    def __post_init__(self) -> None:
        self.roots = self.roots and [each for root in self.roots for each in _matches(root)]

    @property
    def is_saved(self) -> bool:
        return bool(self.roots) and all(is_saved_result(user_path(root)) for root in self.roots or ())


def _matches(root: Path) -> list[Path]:
    """Windows' shells leave a pattern such as sets/* as it is."""
    if os.path.exists(user_path(root)) or not glob.has_magic(str(root)):  # noqa: PTH110 - Path's version raises on a long name.
        return [root]
    return sorted(map(Path, glob.glob(str(user_path(root))))) or [root]  # noqa: PTH207 - It may be absolute.


@dataclass
class Recipe:
    """Each field but `protocol` and `set` is the protocol's option of the same name."""

    protocol: Annotated[str | None, Option(metavar="NAME", help="A name, signature or file. Default: saliency.")] = None
    measures: Annotated[str | None, Option(metavar="A,B", help="Measures in place of the protocol's.")] = None
    thresholds: Annotated[int | None, Option(metavar="N", help="How many thresholds a sweep has.")] = None
    threshold: Annotated[str | None, Option(metavar="T", help="The single cut: 0 to 1, adaptive or mean+sd.")] = None
    empty: Annotated[str | None, Option(metavar="zero|one|skip", help="What two empty masks score.")] = None
    average: Annotated[str | None, Option(metavar="image|pooled|group|score", help="How to average.")] = None
    stretch: Annotated[bool | None, Option("--stretch/--no-stretch", help="Stretch each map to 0-1.")] = None
    f2: Annotated[str | None, Option(metavar="true|released", help="True F2, or Kvasir-SEG's slip.")] = None
    foreground: Annotated[str | None, Option(metavar="V,V", help="The GT values that are the object.")] = None
    ignore: Annotated[str | None, Option(metavar="V,V", help="GT values to leave out, such as 255.")] = None
    logits: Annotated[bool | None, Option("--logits", help="Predictions are logits.")] = None
    scale: Annotated[float | None, Option(metavar="V", help="The prediction value that means 1.")] = None
    resize: Annotated[str | None, Option(metavar="auto|always|never", help="When to resize predictions.")] = None
    missing: Annotated[str | None, Option(metavar="refuse|skip|empty", help="If a prediction is missing.")] = None
    encoding: Annotated[str | None, Option(metavar="NAME", help="Of text that is not Unicode, such as gbk.")] = None
    classes: Annotated[str | None, Option(metavar="A=1,B=1+2", help="Or a preset, or a file that lists them.")] = None
    relabel_gt: Annotated[
        str | None, Option(metavar="RULE", help="Renumber the GT: cityscapes, +1, 7=0,8=1,*=void, or a class file.")
    ] = None
    relabel_pred: Annotated[str | None, Option(metavar="RULE", help="Renumber the predictions likewise.")] = None
    class_files: Annotated[
        bool | None, Option("--class-files", help="A case is a folder with a mask for each class.")
    ] = None
    spacing: Annotated[str | None, Option(metavar="MM,MM,MM", help="Voxel size in array order, if not the file's.")] = (
        None
    )
    tolerance: Annotated[str | None, Option(metavar="D", help="NSD's tolerance, in mm or else voxels.")] = None
    tile: Annotated[str | None, Option(metavar="N", help="Score a scene of parcels in tiles of this side.")] = None
    set: Annotated[
        list[str] | None, Option(metavar="OPTION=VALUE", help="Any other option; `protocols NAME` lists them.")
    ] = None
    max_megavoxels: Annotated[float | None, Option(metavar="N", help="The largest volume. Default: 1074.")] = None
    max_megapixels: Annotated[float | None, Option(metavar="N", help="The largest image. Default: 256.")] = None


@dataclass
class Running:
    jobs: Annotated[int | None, Option(metavar="N", min=1, help="Threads. Default: the cores, up to 8.")] = None
    no_cache: Annotated[bool, Option("--no-cache", help="Neither read nor write the cache.")] = False
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None


@dataclass
class Output:
    format: Annotated[
        str | None, Option(metavar="table|csv|json|markdown|latex|challenger", help="Default: table, or by -o.")
    ] = None
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write to .txt, .csv, .json, .md, .tex or .xlsx.")
    ] = None


Plugins = Annotated[
    list[Path] | None, Option(metavar="FILE.py", help="Run this file, which registers your measures or tests.")
]
Seed = Annotated[int, Option(metavar="N", min=0, help="Seeds every random draw.")]


def expanded(command: Callable[..., None]) -> Callable[..., None]:
    """The command with each dataclass parameter spelled out for Typer, and our errors turned into status 2."""
    own = inspect.signature(command).parameters.values()
    groups = {each.name: inspect.signature(each.annotation) for each in own if is_dataclass(each.annotation)}  # type: ignore[arg-type]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        for each in own:
            if each.name in groups:
                names = groups[each.name].parameters.keys() & values.keys()
                values[each.name] = each.annotation(**{name: values.pop(name) for name in names})
        try:
            _load_plugins(values.pop("plugin", None) or ())
            _protect_inputs(values)
            _adopt_carried_protocol(values.get("source"), values.get("recipe"))
            with _reading_text(values.get("recipe")), _flushed():
                command(**values)
        except BrokenPipeError:  # The reader has had enough, as `head` does. That is no failure of ours.
            _discard_output()
            raise typer.Exit from None
        except ExplorerError as error:
            print(f"error: {error}{_other_protocol(error, values)}", file=sys.stderr)
            raise typer.Exit(2) from error
        except MemoryError as error:
            print("error: There is not enough memory. Try --jobs 1; finished images are cached.", file=sys.stderr)
            raise typer.Exit(2) from error
        except Exception as error:
            if hasattr(error, "__notes__"):
                _refuse_a_failed_measure(error)
            raise

    flat = [
        part.replace(kind=part.KEYWORD_ONLY)
        for each in own
        for part in (groups[each.name].parameters.values() if each.name in groups else [each])
    ]
    flat.append(inspect.Parameter("plugin", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Plugins))
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in flat}
    return run


@contextmanager
def _flushed() -> Iterator[None]:
    try:
        yield
    finally:
        sys.stdout.flush()


def _discard_output() -> None:
    """Or Python would try the closed pipe again at exit, and complain."""
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _load_plugins(files: Iterable[Path]) -> None:
    for file in files:
        from explorer.metrics.own.plugins import load_plugin
        from explorer.studies import own

        before = own.everything()
        with redirect_stdout(sys.stderr):  # What it prints must not end up in a table.
            names = load_plugin(file)
        if not names and own.everything() == before:
            print(f"note: {file} registers no measure. Call explorer.register_measure in it.", file=sys.stderr)


@contextmanager
def _reading_text(recipe: Recipe | None) -> Iterator[None]:
    """For the tables that a command reads beside its data sets."""
    from explorer._options import checked
    from explorer.data.formats.encodings import Encoding, guess_notices, reading_text

    with reading_text(checked("encoding", (recipe and recipe.encoding) or "", Encoding())) as guessed:
        try:
            yield
        finally:
            for notice in () if isinstance(sys.exception(), InputError) else guess_notices(guessed):
                print(f"warning: {notice}", file=sys.stderr)


def _refuse_a_failed_measure(error: Exception) -> None:
    from explorer.metrics.own.function import failure_of

    if failure := failure_of(error):
        print(f"error: {failure}", file=sys.stderr)
        raise typer.Exit(2) from error


def _protect_inputs(values: dict[str, Any]) -> None:
    """Tables and zips are both input and output, and one mistyped name would replace the user's own."""
    if (source := values.get("source")) is None:
        return
    targets = {"-o": values["out"].output if "out" in values else values.get("output")}
    targets |= {f"--{name}": values.get(name) for name in ("save", "plot", "grid")}
    if source.is_saved:  # A saved result or study may be saved over itself.
        del targets["--save"]
    preds = [part for spec in source.pred or () for part in (spec, spec.partition("=")[2])]
    paths = (*(source.roots or ()), *preds, source.gt, source.datasets, source.methods, source.groups, source.exclude)
    given = [user_path(path) for path in (*paths, source.images, values.get("table")) if path]
    inputs = {os.path.realpath(Path(outermost_zip(path) or path)) for path in given}
    for flag, target in targets.items():
        if target and os.path.realpath(Path(user_path(target))) in inputs:
            raise InputError(f"{target}: it is part of the input, which is never written to. Choose another {flag}.")


def _adopt_carried_protocol(source: Input | None, recipe: Recipe | None) -> None:
    if source and source.roots and recipe and not recipe.protocol:
        from explorer.evaluation.carried import carried_protocol

        if file := carried_protocol(source.roots):
            from explorer.protocols.signature import get_protocol

            recipe.protocol = get_protocol(file)._settings
            print(f"note: scoring as {file} says. --protocol chooses another way.", file=sys.stderr)


def _other_protocol(error: ExplorerError, values: dict[str, Any]) -> str:
    """The commonest cause of a refusal is data of another kind under the default protocol."""
    source, recipe = values.get("source"), values.get("recipe")
    if not (source and recipe and (source.roots or source.gt)) or recipe.protocol or "--protocol" in str(error):
        return ""
    from explorer.evaluation.suggest import suggest_protocol

    suited = suggest_protocol(source.roots or source.gt, source.pred).name
    return "" if suited == "saliency" else f"\nnote: these files may suit --protocol {suited}."
