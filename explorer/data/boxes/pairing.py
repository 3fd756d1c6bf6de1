"""Pairing detections with their GT. Either side is one file of many images, or a file for each image."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from explorer.data.boxes.collection import NO_CLASS, BoxFile, NotBoxesError
from explorer.data.boxes.sources import TABLES, box_file, is_table, lacks_classes
from explorer.data.datasets.dataset import Dataset, pair_listings
from explorer.data.datasets.listing import Listing, has_images, list_files, unwrapped
from explorer.data.datasets.names import match_names
from explorer.data.formats.decode import EXTENSIONS, LOSSY_EXTENSIONS, PathLike
from explorer.data.notes import Notice, listed, plural
from explorer.data.reading import Reading
from explorer.errors import InputError
from explorer.metrics.boxes.options import BoxOptions

_MASKS = tuple(each for each in EXTENSIONS if each not in LOSSY_EXTENSIONS)


def pair_boxes(
    gt: PathLike,
    preds: Mapping[str, PathLike],
    images: PathLike | None,
    name: str,
    reading: Reading,
    options: BoxOptions,
) -> Dataset:
    notices: list[Notice] = []
    truths, truth = _open(gt, partial(box_file, options=options, reading=reading, is_truth=True), notices)
    read = partial(box_file, options=options, reading=reading)
    opened = {method: _open(path, read, notices) for method, path in preds.items()}
    if truth:
        truths = Listing(truths.origin, dict.fromkeys(_unique_names(truth), truth.path))
    else:
        truths = _named_as_in([file for _, file in opened.values() if file], truths)
    listings = {}
    for method, (listing, file) in opened.items():
        if file:
            notices += _check_images(method, file, truths, truth)
            notices += _check_classes(method, file, truth) if truth and options.classes == "match" else []
            if truth and truth.has_scores and file.classes and not file.has_scores:
                notices.append(Notice(f"{method}: it has no scores and the GT has, so the two may be swapped.", True))
            listing = Listing(listing.origin, dict.fromkeys(truths.files, file.path))
        elif truth:  # The GT's names must stay whole, as its images are found by them.
            partners = match_names(list(truths.files), list(listing.files)).partners
            renamed = {theirs: ours for ours, theirs in partners.items()}
            listing = Listing(listing.origin, {renamed.get(stem, stem): path for stem, path in listing.files.items()})
        listings[method] = listing
    dataset = pair_listings(truths, listings, images, name=name, missing=reading.missing)
    cases = dataset.cases
    if truth and truth.has_ids:  # Equal scores rank in the order of the images, which pycocotools sorts by id.
        ids = dict(zip(truth.names, truth.images, strict=True))
        numeric = all(key.isdecimal() and len(key) < 100 for key in truth.images)
        cases = tuple(sorted(cases, key=lambda case: ids[case.name].zfill(100) if numeric else ids[case.name]))
    return replace(dataset, cases=cases, notices=(*notices, *dataset.notices))


def is_classless(dataset: Dataset, options: BoxOptions) -> bool:
    """Whether a GT of one table an image must be scored without classes. No one of its tables can tell."""
    tables = {case.gt for case in dataset.cases if is_table(case.gt)}
    if len(tables) < 2 or options.classes == "ignore":
        return False
    true = sorted({name for path in tables for name in box_file(path, options).classes})
    if true == [NO_CLASS]:
        return True
    for path in dict.fromkeys(path for method in dataset.methods for path in dataset.files_of(method)):
        if not is_table(path) or box_file(path, options).classes == [NO_CLASS]:
            if len(true) > 1:
                raise lacks_classes(path, true)
            return True
    return False


def _open(source: PathLike, read: Callable[[Path], BoxFile], notices: list[Notice]) -> tuple[Listing, BoxFile | None]:
    """Its files, and the parsed one if that holds many images."""
    path = unwrapped(source, (*TABLES, *EXTENSIONS))
    listing = list_files(path, TABLES if path.is_dir() and has_images(path, TABLES) else (*TABLES, *EXTENSIONS))
    tables = [file for file in listing.files.values() if file.suffix.lower() in TABLES]
    try:
        first = read(tables[0]) if tables else None
    except NotBoxesError:
        # Among several tables, or beside JPEG photos, it is more likely a file of boxes gone wrong.
        if len(tables) > 1 or not (path.is_dir() and has_images(path, _MASKS)):
            raise
        notices.append(Notice(f"{tables[0]} holds no boxes, so the masks beside it were read in its place.", True))
        return list_files(path), None
    if first is None or first.is_one_image or (len(tables) > 1 and len(first.images) < 2 and not first.has_ids):
        return listing, None
    if len(listing.files) > 1:
        raise InputError(
            f"{path}: it holds {listed(file.name for file in listing.files.values())}, and one file of boxes is "
            "expected. Give each method its own folder, or name the files with --gt FILE and --pred NAME=FILE."
        )
    return listing, first


def _unique_names(truth: BoxFile) -> list[str]:
    if not truth.names:
        raise InputError(f"{truth.path}: it lists no images. Check that it is the GT.")
    name, count = Counter(truth.names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{truth.path}: {count} images are called {name}. Give each its own file_name.")
    return truth.names


def _named_as_in(files: list[BoxFile], truths: Listing) -> Listing:
    """GT files without a prefix or suffix, such as _mask, that the detections' names lack."""
    for file in files:
        affix = match_names(list(truths.files), file.names).reference
        renamed = {affix.strip(stem) or stem: path for stem, path in truths.files.items()}
        if affix.length and len(renamed) == len(truths.files):
            return replace(truths, files=renamed)
    return truths


def _check_images(method: str, file: BoxFile, truths: Listing, truth: BoxFile | None) -> list[Notice]:
    if not file.images:
        return [Notice(f"{method}: {file.path.name} holds no detections.", warning=True)]
    if file.file_names:
        _unique_names(file)
    join = file.joined(truth) if truth else None
    joined = join.images if join else {name: at for name in truths.files if (at := file.find(name)) is not None}
    if not joined:
        raise InputError(
            f"{file.path}: none of its images is in the GT. It has {listed(file.names, 3)}, and the GT has "
            f"{listed(truths.files, 3)}. Use the GT's ids or file names."
        )
    if twice := [at for at, count in Counter(joined.values()).items() if count > 1]:
        raise InputError(
            f"{file.path}: {file.names[twice[0]]} could be several of the GT's images. Give its folder too."
        )
    notices = [_ambiguity(method, join.way)] if join and join.is_ambiguous else []
    if truth and join and join.way == "name" and _ids_differ(file, truth):
        notices.append(Notice(f"{method}: its image ids differ from the GT's, so images were joined by file name."))
    if absent := [name for name in truths.files if name not in joined]:
        notices.append(Notice(f"{method}: no detections on {plural(len(absent), 'image')}: {listed(absent, 3)}."))
    taken = set(joined.values())
    if extra := [name for at, name in enumerate(file.names) if at not in taken and file.count(at)]:
        text = f"detections on {plural(len(extra), 'image')} that the GT lacks were not scored: {listed(extra, 3)}"
        notices.append(Notice(f"{method}: {text}. If those images have no objects, list them in the GT.", warning=True))
    return notices


def _ids_differ(file: BoxFile, truth: BoxFile) -> bool:
    if not (file.has_ids and file.file_names):
        return False
    return any(truth.images.get(key) != truth.find(file.names[at]) for key, at in file.images.items())


def _ambiguity(method: str, way: str) -> Notice:
    other = "name" if way == "id" else "id"
    remedy = "give each a file_name, as in 7.jpg" if way == "id" else "head their column image_id"
    text = f"its numbers were joined to the GT's image {way}s, but all fit its {other}s too, as other images"
    return Notice(f"{method}: {text}. If they are {other}s, {remedy}.", warning=True)


def _check_classes(method: str, file: BoxFile, truth: BoxFile) -> list[Notice]:
    if not (file.has_classes and truth.has_classes):
        return []
    named, known = file.joined(truth).classes, set(truth.known_classes)
    unknown = [name for name in named if name not in known]
    if len(unknown) == len(named):
        raise InputError(
            f"{file.path}: none of its classes is in the GT. It has {listed(unknown, 3)}, and the GT has "
            f"{listed(truth.known_classes, 3)}. Use the GT's names or ids, renumber them as in --relabel-pred +1, "
            "or pass --classes ignore."
        )
    if unknown:
        text = f"{method}: the GT has no class {listed(unknown)}, and AP leaves such detections out."
        return [Notice(f"{text} If the two number their classes differently, pass --relabel-pred.", warning=True)]
    if any(truth.class_names.get(key, name) != name for key, name in file.class_names.items()):
        return [Notice(f"{method}: its category ids differ from the GT's, so classes were joined by name.")]
    return []
