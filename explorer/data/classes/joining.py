"""Joining a table of true classes with each method's table, on one list of classes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from explorer.data.classes.tables import TABLE_EXTENSIONS, Calls, Truths, class_key, in_order, read_calls, read_truths
from explorer.data.datasets.dataset import Case, Dataset, assemble
from explorer.data.datasets.listing import list_files, unwrapped
from explorer.data.formats.decode import PathLike
from explorer.data.formats.parsed_files import parsed, state_of
from explorer.data.formats.tables import Names
from explorer.data.notes import Notice, listed, plural
from explorer.errors import InputError
from explorer.metrics.classes.options import ClassOptions

# In these pairs, nobody would take the first for the positive class.
_PLAIN_PAIRS = (("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"), ("negative", "positive"), ("neg", "pos"))


@dataclass(frozen=True, eq=False)
class Classified:
    """Each method's rows of true class, predicted class and probabilities. `place` is each image's row."""

    classes: tuple[str, ...]
    place: dict[str, int]
    rows: dict[str, np.ndarray]
    guessed_positive: bool


def pair_tables(
    gt: PathLike, preds: Mapping[str, PathLike], images: PathLike | None, name: str, missing: str, options: ClassOptions
) -> Dataset:
    """A folder of several tables holds a method in each."""
    if missing == "empty":
        raise InputError("A classifier has no empty answer. Pass --missing skip, or complete its table.")
    if not preds:
        raise InputError("No predictions were given. Name at least one method's table.")
    truth_files = _tables_in(gt)
    if len(truth_files) > 1:
        raise InputError(f"{gt}: it holds {len(truth_files)} tables, {listed(truth_files)}. Name one with --gt.")
    (source,) = truth_files.values()
    tables: dict[str, Path] = {}
    for method, path in preds.items():
        found = _tables_in(path)
        stands_for_several = len(preds) == 1 and (len(found) > 1 or method.casefold().startswith("pred"))
        is_loose = Path(path).name == "*" or stands_for_several
        if is_loose and not unwrapped(path, TABLE_EXTENSIONS).is_file():
            tables |= found
        else:
            tables |= {f"{method}/{stem}" if len(found) > 1 else method: file for stem, file in found.items()}
    truths, notices, joined = parsed(read_truths, source), [], {}
    for method, file in tables.items():
        if truths.unnamed and not file.samefile(source):
            raise InputError(
                f"{source}: none of its columns ({listed(truths.unnamed, 9)}) is known to name the images, so "
                f"{file.name} cannot be joined to it. Head that column image."
            )
        calls = _calls(file, source, options.classes)
        joined[method] = _joined(truths, calls, file)
        if extra := len(calls.rows) - len(joined[method]):
            notices.append(Notice(f"{method}: {plural(extra, 'row')} without a GT, not scored."))
        if calls.unused:
            notices.append(Notice(f"{method}: these columns were not read: {listed(calls.unused)}."))
    photos = _photos(truths.labels, images)
    is_complete = all(len(rows) == len(truths.labels) for rows in joined.values())

    def tables_with(image: str) -> Mapping[str, Path | None]:
        return tables if is_complete else {name: tables[name] if image in joined[name] else None for name in tables}

    cases = [
        Case(image, source, tables_with(image), photos.get(image), group) for image, group in truths.groups.items()
    ]
    try:
        return assemble(name, {method: str(file) for method, file in tables.items()}, cases, notices, missing)
    except InputError as error:
        cause = str(error).partition(", and --missing empty")[0].partition(". Pass --missing empty")[0]
        raise InputError(f"{cause}.") from None


def classified(case: Case, options: ClassOptions) -> Classified:
    """The tables that a case comes from."""
    if not isinstance(case.gt, Path):
        raise InputError("A classifier is scored on all its cases at once. Use explorer.score or explorer.evaluate.")
    files = tuple((method, path) for method, path in case.preds.items() if path is not None)
    states = (state_of(case.gt), *(state_of(path) for _, path in files))
    return _classified(case.gt, files, options, states)


@lru_cache(maxsize=4)
def _classified(gt: Path, files: tuple[tuple[str, Path], ...], options: ClassOptions, _states: object) -> Classified:
    """The files' states are only there to key the cache."""
    truths = parsed(read_truths, gt)
    tables = {method: (path, _calls(path, gt, options.classes)) for method, path in files}
    spelled = {key: name for _, calls in tables.values() for key, name in calls.classes.items()} | truths.classes
    for path, calls in tables.values():
        if calls.classes and not options.classes and not calls.classes.keys() & truths.classes.keys():
            raise InputError(
                f"{path}: it predicts {listed(calls.classes.values())}, and the GT has "
                f"{listed(truths.classes.values())}. Spell the classes alike, or list them all with --classes."
            )
    keys, guessed = _ordered(spelled, options, [calls for _, calls in tables.values()], gt)
    number = {key: index for index, key in enumerate(keys)}
    true = np.array([number[label] for label in truths.labels.values()])
    rows = {}
    for method, (path, calls) in tables.items():
        scores = _scores(path, calls, keys, guessed)
        if options.threshold is not None and len(keys) == 2 and calls.scores:
            predicted = (scores[:, 1] >= options.threshold).astype(int)
        else:
            predicted = np.array([number[key] for key in calls.predicted]) if calls.predicted else scores.argmax(axis=1)
        joined = _joined(truths, calls, path)
        own = np.array([joined.get(image, 0) for image in truths.labels])
        rows[method] = np.column_stack([true, predicted[own], scores[own]])
        rows[method][[image not in joined for image in truths.labels]] = np.nan
    names = {class_key(name): name for name in options.classes} | spelled
    place = {image: row for row, image in enumerate(truths.labels)}
    return Classified(tuple(names.get(key, key) for key in keys), place, rows, guessed)


def _ordered(spelled: dict[str, str], options: ClassOptions, tables: list[Calls], gt: Path) -> tuple[list[str], bool]:
    """The class keys, the positive one of two last, and whether only the alphabet made it so."""
    keys = list(map(class_key, options.classes)) or (["0", "1"] if spelled.keys() <= {"0", "1"} else in_order(spelled))
    if len(set(keys)) < len(keys):
        raise InputError(f"--classes names a class twice: {listed(options.classes, 12)}. Name each once.")
    if unlisted := [name for key, name in spelled.items() if key not in keys]:
        raise InputError(f"The tables hold {listed(unlisted)}, which --classes does not list. Add them.")
    if len(keys) < 2:
        raise InputError(f"{gt}: every image is {listed(spelled.values())}. Name the other classes with --classes.")
    if not options.positive and len(keys) > 2:
        return keys, False
    if options.positive and (len(keys) > 2 or class_key(options.positive) not in keys):
        raise InputError(
            f"positive is {options.positive!r}, and the classes are {listed(spelled.values())}. It names one of two; "
            "with more, --per-class scores each against the rest."
        )
    scored = {key for calls in tables if len(calls.scores) == 1 for key in calls.scores if key}
    positive = class_key(options.positive) or (scored.pop() if len(scored) == 1 and not options.classes else "")
    guessed = not (positive or options.classes or tuple(keys) in _PLAIN_PAIRS)
    return sorted(keys, key=lambda key: key == positive), guessed


def _scores(path: Path, calls: Calls, keys: list[str], guessed: bool) -> np.ndarray:
    if not calls.scores or ("" in calls.scores and calls.predicted and len(keys) > 2):
        return np.full((len(calls.rows), len(keys)), np.nan)  # A lone score is then only the top class's.
    if len(calls.scores) == 1 and len(keys) == 2:
        ((key, column),) = calls.scores.items()
        if not key and guessed:
            raise InputError(
                f"{path}: its score may be the probability of {keys[0]} or of {keys[1]}. "
                f"Head the column p_{keys[1]}, or pass --set positive={keys[1]}, naming the right class."
            )
        names_other = keys[0] in calls.predicted if calls.predicted else "label" in calls.unused
        if not key and names_other and column.min() >= 0.5:
            raise InputError(
                f"{path}: no score is below 0.5, so it seems to be the predicted class's probability. "
                f"Give the probability of {keys[1]} in a column headed p_{keys[1]}."
            )
        return np.column_stack([column, 1 - column] if key == keys[0] else [1 - column, column])
    if absent := [key for key in keys if key not in calls.scores]:
        raise InputError(
            f"{path}: it has no probabilities for {listed(absent)}. Add a column for each class, as in p_{absent[0]}, "
            "or correct the class's spelling."
        )
    return np.column_stack([calls.scores[key] for key in keys])


def _calls(path: Path, gt: Path, named: tuple[str, ...]) -> Calls:
    seen = parsed(read_truths, gt).classes
    known = dict.fromkeys([*map(class_key, named), *seen, *(("0", "1") if seen.keys() <= {"0", "1"} else ())])
    return parsed(read_calls, path, tuple(known), path.resolve() == gt.resolve())


@lru_cache(maxsize=32)
def _joined(truths: Truths, calls: Calls, path: Path) -> dict[str, int]:
    """The row of the method's table for each image of the GT that it has."""
    if calls.rows.keys() <= truths.labels.keys():
        return calls.rows
    names, found = Names(truths.labels), {}
    stems = {Path(image).stem: image for image in truths.labels}
    stems = stems if len(stems) == len(truths.labels) else {}
    for text, row in calls.rows.items():
        if (image := names.find(text) or stems.get(text)) in found:
            raise InputError(f"{path}: {text} and another row both mean {image}. Keep one.")
        if image is not None:
            found[image] = row
    if not found:
        raise InputError(
            f"{path}: no image matches the GT's. The GT has {listed(truths.labels, 3)}, and this table has "
            f"{listed(calls.rows, 3)}. Give both an image column with the same names."
        )
    return found


def _tables_in(path: PathLike) -> dict[str, Path]:
    try:
        return list_files(path, TABLE_EXTENSIONS).files
    except InputError as error:
        raise InputError(str(error).replace("image files", "tables")) from None


def _photos(images: Iterable[str], folder: PathLike | None) -> dict[str, Path]:
    files = {} if folder is None else list_files(folder).files
    names = Names(files)
    return {image: files[found] for image in images if files and (found := names.find(image))}
