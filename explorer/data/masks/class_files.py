"""Cases that are folders with a mask for each class, as TotalSegmentator writes them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np

from explorer.data.datasets.dataset import Dataset
from explorer.data.datasets.listing import Listing, list_files
from explorer.data.datasets.names import natural_key
from explorer.data.formats.decode import PathLike
from explorer.data.formats.paired import context_of, with_context
from explorer.data.formats.volumes.extent import WIDENED
from explorer.data.masks.class_lists import ClassList
from explorer.data.masks.grids import CUT_TO_TRUTH, PARTLY_ON_TRUTH, fit_labels
from explorer.data.masks.labels import LabelMap, read_true_labels
from explorer.data.notes import FileNote, Notice, listed
from explorer.data.reading import Reading
from explorer.errors import InputError
from explorer.metrics.core.arrays import two_valued

_HINT = "If so, give each case a folder with a file for each class, and pass --class-files."
_MERGED = FileNote("it is a folder, and each file was read as the mask of one class")
_CROPPED = FileNote(
    "its masks differ in extent, so they were placed by their headers and the rest is background; "
    "if one was cropped without its header being updated, save it whole",
    True,
)
_PREVIEWS = (".png", ".jpg", ".jpeg")
_ORGANS = re.compile(
    r"(left_|right_)?(aorta|bladder|brain|brainstem|colon|esophagus|gallbladder|heart|kidney|liver|lung|pancreas"
    r"|prostate|rectum|spinal_cord|spleen|stomach|tumou?r)(_?(l|r|left|right))?"
)
_ORGAN_WORD = re.compile(rf"(?<![a-z]){_ORGANS.pattern}(?![a-z])")
# Pixels in several masks get labels of their own, from here up: beyond any that a label map is likely to hold.
_FIRST_SHARED = 60_000


def is_case_folder(source: object) -> TypeGuard[Path]:
    return isinstance(source, Path) and source.is_dir()


def class_key(name: str) -> str:
    """The same for Left Kidney and left_kidney, and for 03 and 3."""
    return str(int(name)) if name.isdecimal() else re.sub(r"[\W_]+", "_", name.casefold()).strip("_") or name


def masks_in(folder: Path) -> dict[str, Path]:
    """A case's files by name. Pictures beside volumes are previews."""
    files = {name: file for name, file in list_files(folder).files.items() if "/" not in name}
    own = re.compile(rf"^{re.escape(folder.name)}[-_. ]+(?=.)|(?<=.)[-_. ]+{re.escape(folder.name)}$")
    # As in s1/s1_liver. A bare number may as well be part of the classes' names, as in 1/liver_1 and 2/liver_1.
    if not folder.name.isdecimal() and len({own.sub("", name) for name in files if own.search(name)}) == len(files):
        files = {own.sub("", name): file for name, file in files.items()}
    context = context_of(folder)._replace(others=())
    files = {name: with_context(file, context) for name, file in files.items()}
    return {name: file for name, file in files.items() if file.suffix.lower() not in _PREVIEWS} or files


def files_of(source: Path) -> list[Path]:
    """What a case's side is read from. A folder that has been emptied stands for itself."""
    with suppress(InputError):
        return list(masks_in(source).values()) if is_case_folder(source) else [source]
    return [source]


def padded_to(truth: Any, others: Iterable[Path]) -> Any:
    """A GT's file, to be read at the extent of these files and of the masks in these folders."""
    files = tuple(file for other in others for file in files_of(other))
    return with_context(truth, context_of(truth)._replace(others=files))


@contextmanager
def hinting(*sides: PathLike) -> Iterator[None]:
    """Adds the hint to a refusal to pair, if one side's files look like classes."""
    try:
        yield
    except InputError as error:
        try:
            is_likely = any(_like_classes(list(list_files(side).files)) for side in sides)
        except InputError:
            is_likely = False
        if is_likely:
            raise InputError(f"{error} Is each file one class? {_HINT}") from error
        raise


def case_listings(sides: list[Listing]) -> list[Listing]:
    """Each side with its cases' folders in place of their files. A side of label maps stays as it is."""
    folders = [_by_folder(side) for side in sides]
    classes = {class_key(name) for side in folders for names in side.values() if len(names) > 1 for name in names}
    any_nested = any(folder for side in folders for folder in side)
    in_folders = {class_key(name) for side in folders for folder, names in side.items() if folder for name in names}
    listings = []
    for side, own in zip(sides, folders, strict=True):
        keys = {class_key(name) for names in own.values() for name in names}
        if list(own) == [""]:
            is_one_case = bool(keys & in_folders) if any_nested else len(side.files) > 1
            folder = next(iter(side.files.values())).parent
            listings.append(Listing(side.origin, {folder.name: folder}) if is_one_case else side)
            continue
        # As in case1/seg.nii.gz, beside case1/liver.nii.gz and case1/spleen.nii.gz.
        holds_label_maps = bool(classes) and not keys & classes
        firsts = {folder: side.files[f"{folder}/{names[0]}"] for folder, names in own.items() if folder}
        cases = {folder: file if holds_label_maps else file.parent for folder, file in firsts.items()}
        listings.append(Listing(side.origin, _without_shared_ending(cases)))
    return listings


def _by_folder(side: Listing) -> dict[str, list[str]]:
    """The files of each innermost folder. Those further out are scans, as in s01/ct.nii beside s01/masks/."""
    folders: dict[str, list[str]] = {}
    for path in side.files:
        folder, _, name = path.rpartition("/")
        folders.setdefault(folder, []).append(name)
    outer = {folder.rpartition("/")[0] for folder in folders if folder}
    return {folder: names for folder, names in folders.items() if folder not in outer}


def _without_shared_ending(cases: dict[str, Path]) -> dict[str, Path]:
    if all("/" in name for name in cases) and len({name.rpartition("/")[2] for name in cases}) == 1:
        return {name.rpartition("/")[0]: path for name, path in cases.items()}
    return cases


def likeness_notices(dataset: Dataset) -> list[Notice]:
    if not (classes := _like_classes([case.name for case in dataset.cases])):
        return []
    text = f"The files {listed(classes, 3)} look like classes, but each was scored as an image. {_HINT}"
    return [Notice(text, warning=True)]


def _like_classes(names: list[str]) -> list[str]:
    """Of some images' names, those that look like the classes of one case or of several."""
    stems = Counter(name.rpartition("/")[2] for name in names)
    repeated = {stem for stem, count in stems.items() if count > 1}
    # Frames and slices repeat too, but differ only in their numbers.
    are_words = len({re.sub(r"\d+", "", stem) for stem in repeated}) > 1 and 2 * len(repeated) > len(stems)
    organs = {stem for stem in stems if _ORGANS.fullmatch(class_key(stem))}
    numbered = len(repeated) > 1 and all(re.fullmatch(r"(class|label|organ)_?\d+", class_key(it)) for it in repeated)
    if repeated and (are_words or numbered):
        return sorted(repeated)
    return sorted(organs) if len(organs) > 1 else _alike_but_for_an_organ(names)


def _alike_but_for_an_organ(names: list[str]) -> list[str]:
    """As s1_liver and s1_spleen are, or liver/s1 and spleen/s1, if most names are."""
    cases = {name: case for name in names if (case := _ORGAN_WORD.sub("*", name.casefold())) != name.casefold()}
    counts = Counter(case for case in cases.values() if not re.fullmatch(r"\*[-_]?\d+", case))  # liver_7 is a patient.
    alike = [name for name, case in cases.items() if counts[case] > 1]
    return alike if 2 * len(alike) > len(names) else []


def classes_of_files(dataset: Dataset) -> ClassList:
    """The GT's file names in order, numbered from 1. Names that are numbers keep them."""
    names = _names_in(case.gt for case in dataset.cases)
    ordered = sorted(names.keys() - {"background"}, key=natural_key)
    if all(key.isdecimal() for key in ordered):
        numbers = {int(key): names[key] for key in ordered}
    else:
        numbers = {place: names[key] for place, key in enumerate(ordered, 1)}
        sides = (side for case in dataset.cases for side in (case.gt, *case.preds.values()) if side is not None)
        if (label_map := next((side for side in sides if not is_case_folder(side)), None)) is not None:
            raise _lacks_numbers(label_map)
    if not numbers:
        raise _lacks_numbers(dataset.cases[0].gt)
    numbers = {0: "background"} | numbers
    return ClassList(tuple((number,) for number in numbers), tuple(numbers.values()))


def _names_in(sources: Iterable[object]) -> dict[str, str]:
    return {class_key(name): name for source in sources if is_case_folder(source) for name in masks_in(source)}


def _lacks_numbers(label_map: object) -> InputError:
    return InputError(
        f"{label_map if isinstance(label_map, Path) else 'An array'}: it is a label map, and nothing says which of "
        "its numbers each class's file has. Pass --classes liver=1,spleen=2, or a file that lists them."
    )


def true_class_files(folder: Path, classes: ClassList, reading: Reading) -> LabelMap:
    """A case's masks as one label map, on the lattice of the first, padded to hold the others and the predictions."""
    plain = replace(_for_masks(reading), resize="never")
    files, notes = _chosen(folder, classes)
    first, *rest = files.values()
    truth = read_true_labels(padded_to(first, (*rest, *context_of(folder).others)), plain)
    truth = replace(truth, name=str(folder), palette=None, is_coloured=False)
    truth.values, found = _merged(files, truth, classes, plain)
    found = [*truth.notes, *found, *notes]
    if PARTLY_ON_TRUTH in found:  # That note is worded for a prediction.
        own = read_true_labels(padded_to(first, rest), plain)
        worded = {WIDENED: _CROPPED} if own.values.shape == truth.values.shape else {}
        found = [worded.get(note, note) for note in found if note not in (PARTLY_ON_TRUTH, CUT_TO_TRUTH)]
        found += [] if WIDENED in found else [_CROPPED]
    truth.notes = list(dict.fromkeys(found))
    if lacking := _lacking(files, classes, classes.regions):
        truth.notes.append(FileNote(f"it has no file for {listed(lacking, 3)}, taken to be absent"))
    return truth


def predicted_class_files(
    folder: Path, truth: LabelMap, classes: ClassList, reading: Reading
) -> tuple[np.ndarray, list[FileNote], dict[int, frozenset]]:
    """A case's masks as one label map on its GT's grid, what was done, and both sides' `LabelMap.shared`."""
    files, notes = _chosen(folder, classes)
    grid = replace(truth, shared=dict(truth.shared))
    values, found = _merged(files, grid, classes, _for_masks(reading))
    if _lacking(files, classes, classes.regions):
        true = set(np.unique(truth.values).tolist())
        present = [region for region in classes.regions if true.intersection(region_with(region, truth.shared))]
        if lacking := _lacking(files, classes, present):
            notes.append(FileNote(f"it has no file for {listed(lacking, 3)}, which was scored as missed", True))
    return values, list(dict.fromkeys([*found, *notes])), grid.shared


def is_shared(label: int, classes: ClassList) -> bool:
    return label >= _FIRST_SHARED and not any(label in region for region in classes.regions)


def region_with(region: tuple[int, ...], shared: dict[int, frozenset]) -> tuple[int, ...]:
    """A class's own labels, and those of the pixels that it shares with others."""
    return (*region, *(label for label, regions in shared.items() if region in regions))


def _for_masks(reading: Reading) -> Reading:
    """Labels in the options are those of label maps. In a mask, 1 or 255 is the class."""
    return replace(reading, ignore=(), relabel_gt=Reading.relabel_gt, relabel_pred=Reading.relabel_pred)


def _chosen(folder: Path, classes: ClassList) -> tuple[dict[tuple[int, ...], Path], list[FileNote]]:
    """Each class's file, by the class's name or else by its number."""
    regions: dict[str, tuple[int, ...]] = {str(region[0]): region for region in classes.regions if len(region) == 1}
    regions |= {class_key(name): region for name, region in zip(classes.names, classes.regions, strict=True)}
    files: dict[tuple[int, ...], Path] = {}
    others = []
    for name, file in masks_in(folder).items():
        if (region := regions.get(class_key(name))) is None:
            others += [] if class_key(name) in ("background", "0") else [name]
        elif files.setdefault(region, file) != file:
            raise InputError(f"{files[region]} and {file.name} are two files for one class. Remove one.")
    files.pop((0,), None)
    if not files:
        raise InputError(
            f"{folder}: none of its files ({listed(others, 3)}) is named after a class "
            f"({listed(filter(None, classes.names), 3) or 'none has a name'}). Rename them, or name them in --classes."
        )
    text = f"{listed(others, 3)} went unscored, as no class has that name; --classes lists the classes"
    return files, [_MERGED, FileNote(text)] if others else [_MERGED]


def _lacking(files: Collection[tuple[int, ...]], classes: ClassList, wanted: Collection[tuple[int, ...]]) -> list[str]:
    filled = {region for own in files for region in _classes_holding(own, files, classes)}
    named = zip(classes.names, classes.regions, strict=True)
    return [name or str(region[0]) for name, region in named if region in wanted and region not in {*filled, (0,)}]


def _classes_holding(own: tuple[int, ...], files: Collection[tuple[int, ...]], classes: ClassList) -> frozenset:
    """A file's class, and any that joins it with others and has no file itself."""
    return frozenset(each for each in classes.regions if each == own or (set(own) < set(each) and each not in files))


def _merged(
    files: dict[tuple[int, ...], Path], grid: LabelMap, classes: ClassList, reading: Reading
) -> tuple[np.ndarray, list[FileNote]]:
    """Each mask's pixels under its label. Those that no one label describes are added to `grid.shared`."""
    top = max(map(max, classes.regions))
    plain = {label: frozenset(each for each in classes.regions if label in each) for (label, *_) in classes.regions}
    values, notes = np.zeros_like(grid.values, np.min_scalar_type(top)), []
    for region, file in files.items():
        stored, found = fit_labels(file, grid, reading)
        if (mask := two_valued(stored)) is None:
            raise InputError(f"{file}: it holds several values, so it is no class's mask. Leave it out of --classes.")
        notes += found
        under, holding = values[mask], _classes_holding(region, files, classes)
        olds, places = np.unique(under, return_inverse=True)
        news = []
        for old in olds.tolist():
            wanted = holding | (grid.shared.get(old) or plain[old]) if old else holding
            known = {region[0]: plain[region[0]]} | grid.shared
            new = next((label for label, regions in known.items() if regions == wanted), None)
            if new is None:
                new = max(_FIRST_SHARED - 1, top, *grid.shared) + 1
                grid.shared[new] = wanted
            news.append(new)
        values = values.astype(np.promote_types(values.dtype, np.min_scalar_type(max(news, default=0))), copy=False)
        values[mask] = np.array(news, values.dtype)[places]
    return values, notes
