"""From the words in an address to data sets, each with the protocol that suits it."""

import glob
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explorer._files import user_path
from explorer._zips import is_saved_result, outermost_zip
from explorer.app.data.drops import Drop, Part, drop_named
from explorer.app.start import Start
from explorer.data.datasets.bundled import SAMPLE_SETS, samples
from explorer.data.datasets.confinement import outside
from explorer.data.datasets.dataset import Dataset
from explorer.data.datasets.exclusion import Exclusion, with_exclusions
from explorer.data.datasets.layout import name_methods
from explorer.data.datasets.toolkit import is_toolkit_file
from explorer.errors import InputError
from explorer.evaluation.carried import carried_protocol
from explorer.evaluation.inputs import find_sets, open_inputs
from explorer.evaluation.suggest import suggest_protocol
from explorer.protocols.protocol import Protocol, named
from explorer.protocols.signature import get_protocol

if TYPE_CHECKING:
    from explorer.evaluation.results.result import Result

Source = dict[str, list[str]]
"""Where data comes from, as in a URL: `data`, or `gt` with `pred` and `images`. With neither, it is the start's.

For a saved result, `moved` is where its files are now, and `rescored` says that they are scored afresh.
"""

SOURCE_KEYS = ("data", "gt", "pred", "images", "groups", "moved", "rescored")
SAMPLES, DROPPED = "samples", "dropped"


@dataclass(frozen=True)
class FoundSet:
    """A data set before its files are paired. `key` tells it from others of its name. One without is not remembered."""

    name: str
    key: str
    suited: Protocol
    pair: Callable[[Protocol], Dataset]


@dataclass(frozen=True)
class Found:
    """What a source holds. `drop` is kept so that its files are."""

    sets: tuple[FoundSet, ...]
    saved: "Result | None" = None
    exclude: Exclusion = None
    drop: Drop | None = None


def find(source: Source, start: Start, encoding: str = "") -> Found:
    """A refusal here is of the paths, so no protocol can mend it."""
    kind, _, which = source.get("data", [""])[0].partition(":")
    suit = partial(_suited_under, start)
    if "gt" in source:
        return Found(sets_of(_separate_paths(source, start), suit, encoding))
    if "data" not in source:
        return _of_start(source, start)
    if kind == DROPPED:
        drop = drop_named(which)
        if saved := drop.saved_result():
            return replace(_of_saved(_loaded(saved), source, start), drop=drop)
        return Found(_numbered([each for part in drop.parts() for each in _dropped(part, suit)]), drop=drop)
    if kind == SAMPLES:
        return _of_samples(which or "maps")
    paths = [allowed(path, start) for path in source["data"]]
    if len(paths) == 1 and is_saved_result(paths[0]):
        return _of_saved(_loaded(paths[0]), source, start)
    groups = allowed(source["groups"][0], start) if "groups" in source else None
    return Found(sets_of({"gt": paths, "groups": groups}, _carried_or(suit, paths), encoding))


def sets_of(inputs: Mapping[str, Any], suit: Callable[[Path], Protocol], encoding: str = "") -> tuple[FoundSet, ...]:
    """The data sets that some arguments of `open_inputs` name."""
    truths = find_sets(**inputs, encoding=encoding)

    def pair(name: str, protocol: Protocol) -> Dataset:
        arguments = {**inputs, "exclude": None, "only": name if len(truths) > 1 else None}
        return replace(open_inputs(**arguments, protocol=protocol)[0], name=name)

    return tuple(
        FoundSet(name, f"{gt.absolute()}|{name}", suit(gt), partial(pair, name)) for name, gt in truths.items()
    )


def start_on(
    inputs: Mapping[str, Any], suit: Callable[[Path], Protocol], roots: tuple[Path, ...], encoding: str
) -> Start:
    """Pairs the files once, so that a refusal comes before the server does."""
    sets = sets_of(inputs, suit, encoding)
    datasets = with_exclusions([each.pair(each.suited) for each in sets], inputs.get("exclude"))
    return Start(sets[0].suited, tuple(datasets), roots, inputs, suit, {each.name: each.suited for each in sets})


def as_started(start: Start) -> Found:
    """The data as it was paired when the server started."""
    if start.result is not None:
        return _of_saved(start.result, {}, start)
    if not start.datasets:
        return _of_samples("maps", start.protocol)
    return Found(tuple(_paired(each, start.protocols.get(each.name, start.protocol)) for each in start.datasets))


def allowed(path: str, start: Start) -> Path:
    """The path, unless the server is shared and it lies outside the folders given at its start."""
    try:
        real = Path(path).expanduser().resolve()
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"{path}: it is not a usable path ({error}). Check it.") from error
    if start.confined and not any(real.is_relative_to(root.resolve()) for root in start.roots):
        raise outside(path)
    return real


def suited_to(gt: Path) -> Protocol:
    """Judging reads a few files, so it is done again only once the folder has changed."""
    try:
        changed = (outermost_zip(gt) or gt).stat().st_ctime_ns
    except (OSError, ValueError):
        return suggest_protocol(gt, gt)
    return _judged(str(gt), changed)


@lru_cache(maxsize=256)
def _judged(gt: str, _changed: int) -> Protocol:
    return suggest_protocol(gt, gt)


def _suited_under(start: Start, gt: Path) -> Protocol:
    """The options of a server that was given no data are meant for whatever is opened."""
    if not start.datasets and start.protocol != get_protocol():
        return start.protocol
    # Pixels cannot tell polyps from salient objects, so the server's choice between such protocols holds.
    suited = suited_to(gt)
    are_alike = suited._family.scores_grey_maps and start.protocol._family.scores_grey_maps
    return named(start.protocol.name) if are_alike else suited


def _carried_or(suit: Callable[[Path], Protocol], roots: object) -> Callable[[Path], Protocol]:
    file = carried_protocol(roots)
    return suit if file is None else lambda _: get_protocol(file)


def _of_start(source: Source, start: Start) -> Found:
    if start.result is not None:
        return _of_saved(start.result, source, start)
    if start.inputs is None:
        return as_started(start)
    sets = sets_of(start.inputs, start.suit or (lambda _: start.protocol), start.protocol.reading.encoding)
    return Found(sets, exclude=start.inputs.get("exclude"))


def _of_samples(name: str, protocol: Protocol | None = None) -> Found:
    sets = sets_of({"gt": samples(name)}, lambda _: protocol or named(SAMPLE_SETS[name].protocol))
    return Found((_renamed(sets[0], "Samples"),) if len(sets) == 1 else sets)


def _separate_paths(source: Source, start: Start) -> dict[str, Any]:
    def existing(text: object) -> Path:
        path = allowed(str(text), start)
        if not (glob.has_magic(str(path)) or os.path.exists(user_path(path))):  # noqa: PTH110 - Path's version raises on a long name.
            raise InputError(f"{text}: there is no such file or folder. Check the path.")
        return path

    inputs: dict[str, Any] = {name: existing(source[name][0]) for name in ("gt", "images", "groups") if name in source}
    methods = {name: existing(path) for name, path in name_methods(source.get("pred", [])).items()}
    is_toolkit = len(methods) == 1 and not start.confined and is_toolkit_file(inputs["gt"])
    return inputs | {"preds": next(iter(methods.values())) if is_toolkit else methods}


def _dropped(part: Part, suit: Callable[[Path], Protocol]) -> list[FoundSet]:
    def with_classes(gt: Path) -> Protocol:
        protocol = _carried_or(suit, part.inputs["gt"])(gt)
        return (
            protocol.override(classes=str(part.classes)) if part.classes and "classes" in protocol.options else protocol
        )

    sets = [replace(each, key=f"{part.key}|{each.name}") for each in sets_of(part.inputs, with_classes)]
    return [_renamed(sets[0], part.name)] if part.name and len(sets) == 1 else sets


def _numbered(sets: list[FoundSet]) -> tuple[FoundSet, ...]:
    if not sets:
        raise InputError("The dropped files need both ground truth and predictions.")
    names = [each.name for each in sets]
    counts = [names[: place + 1].count(name) for place, name in enumerate(names)]
    return tuple(
        each if count == 1 else _renamed(each, f"{each.name} ({count})")
        for each, count in zip(sets, counts, strict=True)
    )


def _renamed(found: FoundSet, name: str) -> FoundSet:
    return replace(found, name=name, pair=lambda protocol: replace(found.pair(protocol), name=name))


def _paired(dataset: Dataset, protocol: Protocol) -> FoundSet:
    return FoundSet(dataset.name, "", protocol, lambda _: dataset)


def _loaded(path: Path) -> "Result":
    from explorer.evaluation.results.result import load_result

    return load_result(path)


def _of_saved(result: "Result", source: Source, start: Start) -> Found:
    from explorer.evaluation.results.finding_files import moved_to, paired_again

    if "moved" in source:
        result = moved_to(result, allowed(source["moved"][0], start))
    sets = [_paired(result._datasets[name], result._only(name)._usable_protocol()) for name in result.datasets]
    if "rescored" in source:
        sets = [replace(each, pair=partial(paired_again, result._only(each.name))) for each in sets]
    return Found(tuple(sets), result)
