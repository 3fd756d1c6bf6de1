"""COCO's panoptic format: a PNG whose colours are segment ids, and a JSON file that gives each segment's class."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from explorer._files import user_path
from explorer.data.datasets.listing import sub_folders
from explorer.data.formats.decode import PathLike, split_extension
from explorer.data.formats.parsed_files import parsed
from explorer.data.formats.text_files import parse_json, plain_text, read_text
from explorer.data.masks.labels import read_grid
from explorer.data.notes import listed
from explorer.data.reading import Reading
from explorer.errors import InputError

WHERE = "Put it in the PNGs' folder, or beside that folder under its name, as in panoptic/ and panoptic.json"
_WITHOUT = "To score all segments as one class, pass --set segments=ignore."
# A folder with more holds a file for each image, which is not this format.
_MOST_IN_A_FOLDER = 4


class Segments(NamedTuple):
    """One image's. `categories` is by segment id, and the other two describe the whole file's categories."""

    table: Path
    categories: dict[int, int]
    crowd: tuple[int, ...]
    names: dict[int, str]
    stuff: frozenset[int]

    def categories_of(self, ids: list[int], picture: object) -> list[int]:
        if lacking := [each for each in ids if each not in self.categories]:
            raise InputError(
                f"{picture}: {self.table.name} does not list its segment {listed(lacking, 3)}. An id is "
                "R + 256·G + 65536·B: check the order of the channels, and that both files come from one run."
            )
        return [self.categories[each] for each in ids]


def pictures_of(source: PathLike) -> PathLike:
    """The folder of PNGs that a panoptic JSON file stands for. Any other path stays as it is."""
    path = user_path(source)
    if path.suffix.lower() != ".json" or not path.is_file() or parsed(_read, path) is None:
        return source
    if (folder := path.parent / path.stem).is_dir():
        return folder
    if any(path.parent.glob("*.png")):
        return path.parent / "*.png"
    if len(inside := sub_folders(path.parent)) == 1:
        return inside[0]
    raise InputError(f"{path}: its PNGs were not found. {WHERE}.")


def json_files_near(picture: object) -> list[Path]:
    """The files that may describe a picture's segments. None of them is opened."""
    if not isinstance(picture, Path) or picture.suffix.lower() != ".png":
        return []
    folder = user_path(picture).absolute().parent
    if (namesake := folder.parent / f"{folder.name}.json").is_file():
        return [namesake, *parsed(_json_files, folder)]
    is_only_folder = parsed(_holds_one_folder, folder.parent)
    return parsed(_json_files, folder) or (parsed(_json_files, folder.parent) if is_only_folder else [])


def _json_files(folder: Path) -> list[Path]:
    found = sorted(each for each in folder.glob("*.[jJ][sS][oO][nN]") if not each.name.startswith("."))
    return found if len(found) <= _MOST_IN_A_FOLDER else []


def _holds_one_folder(folder: Path) -> bool:
    try:
        return len(sub_folders(folder)) == 1
    except InputError:
        return False


def tables_of(picture: object) -> list[Path]:
    return [path for path in json_files_near(picture) if parsed(_read, path) is not None]


def segments_of(picture: object) -> Segments:
    if not (tables := tables_of(picture)) or not isinstance(picture, Path):
        raise InputError(
            f"{picture if isinstance(picture, Path) else 'An array'}: no JSON file with segments_info gives the "
            f"classes of its segments. {WHERE}. {_WITHOUT}"
        )
    stem = split_extension(picture.name)[0]
    found = [images[stem] for path in tables if stem in (images := parsed(_read, path) or {})]
    if len(found) > 1:
        raise InputError(f"{picture}: both {found[0].table.name} and {found[1].table.name} describe it. Move one away.")
    if not found:
        raise InputError(f"{picture}: no annotation in {tables[0]} has its file_name. Add one. {_WITHOUT}")
    return found[0]


def segment_ids(picture: Path, reading: Reading) -> np.ndarray:
    raster = read_grid(picture, "picture", reading)
    if raster.palette is None and not raster.channels:
        return raster.pixels
    colours = raster.pixels if raster.palette is None else raster.palette[raster.pixels]
    if colours.shape[-1] < 3 or colours.dtype != np.uint8:
        raise raster.refusal("a picture of segment ids is 8-bit RGB. Save it as that.")
    ids = colours[..., 2].astype(np.int32)
    for channel in (1, 0):  # R + 256·(G + 256·B), in place: fresh arrays would take longer than the decoding.
        ids *= 256
        ids += colours[..., channel]
    return ids


def _read(path: Path) -> dict[str, Segments] | None:
    """Each picture's segments, by its stem; None for a JSON file about something else."""
    try:
        text = read_text(path)
    except InputError as error:
        raise InputError(f"{error} It may give the classes of the PNGs near it. {_WITHOUT}") from error
    if '"segments_info"' not in text:
        return None
    content = parse_json(text, path)
    content = {"annotations": content} if isinstance(content, list) else content
    part = "its categories"
    try:
        categories = content.get("categories") or []
        names = {_whole(each["id"]): plain_text(str(each.get("name") or each["id"])) for each in categories}
        taken = list(names.values())
        names = {number: f"{name} ({number})" if taken.count(name) > 1 else name for number, name in names.items()}
        stuff = frozenset(_whole(each["id"]) for each in categories if not _flag(each.get("isthing", 1)))
        images: dict[str, Segments] = {}
        part = "its annotations"
        for place, annotation in enumerate(content["annotations"], 1):
            part, infos = f"annotation {place:,}", annotation["segments_info"]
            stem = split_extension(annotation["file_name"].replace("\\", "/").rpartition("/")[2])[0]
            own = {_whole(each["id"]): _whole(each["category_id"]) for each in infos}
            if len(own) < len(infos) or stem in images:
                raise ValueError("a segment id or the file_name appears twice")
            crowd = tuple(_whole(each["id"]) for each in infos if _flag(each.get("iscrowd") or 0))
            images[stem] = Segments(path, own, crowd, names, stuff)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path}: {part} cannot be used ({cause}). Each annotation needs a file_name and segments_info, "
            "each segment an id and a category_id, and each category an id."
        ) from error
    return images


def _whole(value: Any) -> int:
    is_whole = type(value) is int or (type(value) is float and value.is_integer()) or str(value).isdecimal()
    if not is_whole or not 0 <= int(value) < 2**53:
        raise ValueError(f"{str(value)[:40]!r} is not a whole number from 0 up")
    return int(value)


def _flag(value: Any) -> bool:
    if value not in (0, 1, "0", "1"):
        raise ValueError(f"{str(value)[:40]!r} is neither 0 nor 1")
    return value in (1, "1")
