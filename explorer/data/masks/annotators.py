"""Edge ground truth from several annotators: BSDS's .mat files, stacks, and one picture for each."""

import glob
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from explorer._files import user_path
from explorer.data.datasets.listing import Listing, glob_base, list_files
from explorer.data.datasets.names import match_names, natural_key
from explorer.data.formats.decode import EXTENSIONS, PathLike, decode_any, decoding, is_path, split_extension
from explorer.data.formats.matlab import read_variable
from explorer.data.formats.raster import Limits
from explorer.data.masks.truth import read_truth
from explorer.data.notes import FileNote
from explorer.data.reading import Reading
from explorer.errors import InputError, UnreadableFileError
from explorer.metrics.maps.pair import Truth
from explorer.metrics.referring.targets import require_planes_first

_STACKS = (".npy", ".npz", ".mat", ".tif", ".tiff")
_NUMBERED = re.compile(r"(.+)([-_.][^\W\d_]*)\d+")
Grouping = Callable[[str, Path], tuple[str, str] | None]
"""From a file's name and path to its image's name and a glob for all of that image's annotators."""


def _numbered(name: str, file: Path) -> tuple[str, str] | None:
    folder, slash, _ = name.rpartition("/")
    stem, extension = split_extension(file.name)
    if not (parts := _NUMBERED.fullmatch(stem)):
        return None
    image = _NUMBERED.fullmatch(name.rpartition("/")[2]) or parts  # The listing's spelling of accents.
    start = glob.escape(str(file.with_name(parts[1] + parts[2])))
    return folder + slash + image[1], f"{start}[0-9]*{file.name[-len(extension) :]}"


def _folder_for_each_image(name: str, file: Path) -> tuple[str, str] | None:
    return (name.rpartition("/")[0], str(Path(glob.escape(str(file.parent)), "*"))) if "/" in name else None


def _folder_for_each_annotator(name: str, file: Path) -> tuple[str, str] | None:
    if name.count("/") != 1:
        return None
    return name.partition("/")[2], str(Path(glob.escape(str(file.parents[1])), "*", glob.escape(file.name)))


def list_truths(gt: PathLike, preds: Iterable[PathLike]) -> Listing:
    """The GT's files. Where an image has one for each annotator, its entry is a glob for them all.

    The predictions' names tell annotators from images.
    """
    listing = list_files(gt)
    predicted = max((list(list_files(path).files) for path in preds), key=len, default=[])
    paired = len(match_names(list(listing.files), predicted).partners)
    if paired == len(listing.files) or listing.files.keys() & set(predicted):
        return listing
    for grouping in (_numbered, _folder_for_each_image, _folder_for_each_annotator):
        groups = _grouped(listing, grouping)
        joins_files = 0 < len(groups) < len(listing.files)
        if joins_files and len(match_names(list(groups), predicted).partners) >= max(paired, 1):
            return replace(listing, files={image: _pattern(image, files) for image, files in groups.items()})
    return listing


def _grouped(listing: Listing, grouping: Grouping) -> dict[str, dict[Path, str]]:
    groups: dict[str, dict[Path, str]] = {}
    for name, file in listing.files.items():
        if (found := grouping(name, file.absolute())) is None:
            return {}
        groups.setdefault(found[0], {})[file.absolute()] = found[1]
    return groups


def _pattern(image: str, files: dict[Path, str]) -> Path:
    pattern = user_path(next(iter(files.values())))
    if odd := files.keys() ^ set(annotator_files(pattern)):
        raise InputError(
            f"{min(odd)}: it is unclear whether this is an annotator of {image!r}. Give the annotators' files one "
            "naming and one format, and keep other files elsewhere."
        )
    return pattern


def annotator_files(source: Path) -> list[Path]:
    """The file itself, or the files of a glob."""
    if not glob.has_magic(str(source)) or source.is_file():
        return [source]
    base = glob_base(source)
    found = glob.glob(str(source.relative_to(base)), root_dir=base)  # noqa: PTH207 - It skips hidden files.
    files = [base / each for each in found if split_extension(each)[1] in EXTENSIONS]
    return sorted(files, key=lambda file: natural_key(str(file))) or [source]


def read_annotators(source: Any, reading: Reading) -> tuple[list[Truth], list[FileNote]]:
    """Each annotator's boundary mask, from a path, a glob, an array or a list of those."""
    is_list = isinstance(source, list | tuple) and all(is_path(each) or np.ndim(each) >= 2 for each in source)
    truths: list[Truth] = []
    notes: list[FileNote] = []
    for given in source if is_list else [source]:
        for each in annotator_files(user_path(given)) if is_path(given) else [given]:
            for plane in _planes(each, reading):
                truth, found = _named(each, plane, reading)
                if truths and truth.mask.shape != truths[0].mask.shape:
                    size, first = ("×".join(map(str, one.mask.shape)) for one in (truth, truths[0]))
                    cause = f"an annotator's mask has {size} pixels and the first one's {first}. Save them at one size."
                    raise InputError(f"{each if is_path(each) else 'The ground truth'}: {cause}")
                truths.append(truth)
                notes += found
    if not truths:
        raise InputError("The ground truth has no annotators. Pass at least one boundary mask.")
    return truths, list(dict.fromkeys(notes))


def _named(source: Any, plane: Any, reading: Reading) -> tuple[Truth, list[FileNote]]:
    try:
        return read_truth(plane, reading)
    except InputError as error:
        if plane is source or not is_path(source):
            raise
        raise InputError(f"{source}: {error}") from error


def _planes(source: Any, reading: Reading) -> list[Any]:
    """The annotators' arrays in a source that holds several, and else the source."""
    extension = split_extension(source.name)[1] if is_path(source) else ".npy"  # type: ignore[union-attr]
    if extension == ".mat" and (masks := _bsds_boundaries(source, reading)):
        return masks
    if extension not in _STACKS:
        return [source]
    raster = decode_any(source, "ground truth", Limits(reading.max_megapixels))
    is_stack = raster.pixels.ndim == 3 and not raster.channels and raster.pixels.shape[-1] > 4
    if not is_stack:
        return [source]
    require_planes_first(raster.pixels.shape, raster.name)
    return list(raster.pixels)


def _bsds_boundaries(path: Path, reading: Reading) -> list[np.ndarray]:
    """Each annotator's mask, or none if the file has no `groundTruth` of cells or structs."""
    with decoding(path):
        cells = read_variable(path, "groundTruth", Limits(reading.max_megapixels))
    if not isinstance(cells, list):
        return []
    structs = [each for cell in cells for each in (cell if isinstance(cell, list) else [cell])]
    masks: list[Any] = [each.get("Boundaries") if isinstance(each, dict) else None for each in structs]
    if not masks or not all(isinstance(mask, np.ndarray) and mask.ndim == 2 for mask in masks):
        raise UnreadableFileError(
            f"{path}: its groundTruth is not as BSDS saves it. Each annotator needs a struct with a 2-D Boundaries."
        )
    return [np.ascontiguousarray(mask) for mask in masks]
