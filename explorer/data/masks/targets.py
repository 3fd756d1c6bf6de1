"""The masks of one question: a picture, a stack along the first axis, a folder of those, or a list of arrays."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from explorer.data.datasets.listing import Listing, has_images, list_files, sub_folders, unwrapped
from explorer.data.datasets.names import natural_key
from explorer.data.formats.decode import PathLike
from explorer.data.masks.labels import read_grid
from explorer.data.masks.prediction import read_prediction
from explorer.data.masks.truth import read_truth
from explorer.data.notes import CommonNotes, FileNote
from explorer.data.reading import Reading
from explorer.errors import InputError
from explorer.metrics.maps.pair import Truth
from explorer.metrics.referring.targets import require_planes_first

Read = TypeVar("Read")
_VOID = FileNote("it holds 0, 1 and 255, so 255 was left out as unlabelled; --ignore 255 does so in every GT")
_STACK = FileNote("each plane of the stack was read as a mask")


def list_questions(source: PathLike) -> Listing:
    """Each innermost sub-folder is a question, even if it is empty, and so is each file at the top."""
    root = unwrapped(source)
    listing = list_files(root)
    files = {stem: path for stem, path in listing.files.items() if "/" not in stem}
    folders = {stem.rpartition("/")[0]: path.parent for stem, path in listing.files.items() if "/" in stem}
    for above in {root, *(folder.parent for folder in folders.values())} if root.is_dir() else ():
        folders |= {each.relative_to(root).as_posix(): each for each in sub_folders(above) if not has_images(each)}
    if both := files.keys() & folders.keys():
        raise InputError(f"{root}: both a file and a folder hold the question {min(both)}. Remove one.")
    return Listing(listing.origin, files | folders, listing.photos)


def files_in(folder: Path) -> dict[str, Path]:
    files = list_files(folder).files if has_images(folder) else {}
    return {stem: files[stem] for stem in sorted(files, key=natural_key)}


def read_targets(source: Any, reading: Reading) -> tuple[dict[str, Truth], list[FileNote]]:
    def read(plane: Any, pixels: np.ndarray) -> tuple[Truth, list[FileNote]]:
        if reading.ignore or reading.foreground or not _marks_void(pixels):
            return read_truth(plane, reading)
        truth, notes = read_truth(plane, replace(reading, ignore=(255,)))
        return truth, [_VOID if note == CommonNotes.IGNORED else note for note in notes]

    targets, notes = _read_all(source, "ground truth", reading, read)
    if len(shapes := {each.mask.shape for each in targets.values()}) > 1:
        where = source if isinstance(source, Path) else "The ground truth"
        raise InputError(f"{where}: its masks have the sizes {sorted(shapes)}. Save them all at the image's size.")
    return targets, notes


def read_maps(
    source: Any, shape: tuple[int, ...], reading: Reading, holds_masks: Callable[[], bool]
) -> tuple[dict[str, np.ndarray], list[FileNote]]:
    """A `shape` of () stands for a question without targets, whose first map then decides it."""

    def read(plane: Any, pixels: np.ndarray) -> tuple[np.ndarray, list[FileNote]]:
        nonlocal shape
        shape = shape or pixels.shape[:2]
        return read_prediction(plane, shape, reading, holds_masks)

    return ({}, [CommonNotes.ABSENT]) if source is None else _read_all(source, "prediction", reading, read)


def _marks_void(pixels: np.ndarray) -> bool:
    if pixels.max() != 255:
        return False
    ones = pixels == 1
    return bool(ones.any() and (ones | (pixels == 0) | (pixels == 255)).all())


def _read_all(
    source: Any, role: str, reading: Reading, read: Callable[[Any, np.ndarray], tuple[Read, list[FileNote]]]
) -> tuple[dict[str, Read], list[FileNote]]:
    masks, notes = {}, []
    for name, item in _items(source):
        raster = read_grid(item, role, reading)
        pixels, has_colours = raster.pixels, raster.channels or raster.pixels.shape[2:] in ((3,), (4,))
        if has_colours or raster.palette is not None or raster.lossy or raster.nodata_mask() is not None:
            masks[name or "1"], found = read(item, pixels)  # What the header says matters, so it is read whole.
            notes += found
            continue
        if is_stack := pixels.ndim == 3:
            require_planes_first(pixels.shape, raster.name)
        notes += [*raster.notes, _STACK] if is_stack else raster.notes
        for number, plane in enumerate(pixels if is_stack else [pixels], 1):
            key = f"{name}/{number}" if name and is_stack else name or str(number)
            try:
                masks[key], found = read(plane, plane)
            except InputError as error:
                where = f"{raster.name}, mask {number}" if is_stack else raster.name
                raise InputError(f"{where}: {str(error).removeprefix(f'The {role}: ')}") from error
            notes += found
    return masks, list(dict.fromkeys(notes))


def _items(source: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(source, Path) and source.is_dir():
        yield from files_in(source).items()
    elif isinstance(source, list | tuple) and (not source or not isinstance(source[0], list | tuple)):
        yield from ((str(number), each) for number, each in enumerate(source, 1))
    elif getattr(source, "shape", ())[:1] != (0,):
        yield "", source
