"""LabelMe's JSON, drawn as its own exporter draws it: by Pillow, outlines included, later shapes on top."""

import base64
import io
import math
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np
from cachetools.func import ttl_cache

from explorer.data.formats.paired import AS_OBJECTS, context_of
from explorer.data.formats.parsed_files import state_of
from explorer.data.formats.raster import Limits, Raster, check_size
from explorer.data.formats.text_files import plain_text, read_json, read_text
from explorer.data.notes import FileNote, listed
from explorer.errors import InputError, UnreadableFileError

CLASSES_UNUSED = FileNote("its shapes have several labels, but were scored as objects of one class", True)
OWN_NUMBERS = "; if the other side numbers them otherwise, give each its number, as in --classes cat=1,dog=2"
_VOID, _BACKGROUND = "__ignore__", ("_background_", "background")
_CLASS_LISTS = ("labels.txt", "class_names.txt")
_LINE_WIDTH, _POINT_RADIUS = 10, 5


class Numbering(NamedTuple):
    """The files name their classes, and every file of a folder must give a name the same number."""

    numbers: dict[str, int]
    note: FileNote


class _Summary(NamedTuple):
    labels: frozenset[str] = frozenset()
    photo: str = ""


def is_labelme(content: Any) -> bool:
    return isinstance(content, dict) and isinstance(content.get("shapes"), list)


def is_labelme_file(path: Path) -> bool:
    """Judged from its start, as COCO's files are too large to parse for this."""
    with path.open("rb") as file:
        return b'"shapes"' in file.read(1 << 16).replace(b"\0", b"")


def photo_name(path: Path) -> str:
    """Of the picture that was annotated; nothing if this is no LabelMe file."""
    return _summary(path, state_of(path)).photo


def draw(path: Path, content: dict[str, Any], limit: Limits) -> Raster:
    from PIL import Image

    size = content.get("imageHeight"), content.get("imageWidth")
    if not all(isinstance(side, int | float) and side > 0 and side % 1 == 0 for side in size):
        raise UnreadableFileError(f"{path}: it has no imageHeight and imageWidth. Save it again in LabelMe.")
    shape: Any = tuple(map(int, size))  # type: ignore[arg-type]
    check_size(str(path), shape, limit)
    shapes, holds_ids = content["shapes"], context_of(path).shapes_as == "objects"
    if not all(isinstance(each, dict) and {"label", "points"} <= each.keys() for each in shapes):
        raise UnreadableFileError(f"{path}: one of its shapes has no label or no points. Save it again in LabelMe.")
    labels = [_label(each) for each in shapes]
    classes = {label for label in labels if label not in (_VOID, *_BACKGROUND)}
    if holds_ids:
        values, names, notes = _object_ids(shapes, classes), {}, [AS_OBJECTS]
        notes += [CLASSES_UNUSED] if len(classes) > 1 else []
    else:
        numbers, note = numbering(path, classes)
        values, notes = [numbers.get(label, 0) for label in labels], [note]
        names = {number: name for name, number in numbers.items() if number}
    canvas = Image.new("I", shape[::-1])
    for number, (each, label, value) in enumerate(zip(shapes, labels, values, strict=True), 1):
        _draw_shape(canvas, each, -1 if label == _VOID else value, f"{path}: shape {number} ({label})")
    drawn = np.asarray(canvas)
    pixels, void = drawn.clip(0).astype(np.min_scalar_type(max(values, default=0))), drawn < 0
    return Raster(str(path), pixels, masked=void if void.any() else None, names=names, notes=notes)


def numbering(path: Path, own: Iterable[str] = ()) -> Numbering:
    """From a list of classes in its folder or the one above, from --classes, or else from all the folder's labels."""
    folder = path.absolute().parent
    if file := next(filter(Path.is_file, class_lists_near(path)), None):
        names = _classes(filter(None, map(plain_text, read_text(file).splitlines())))
        if unlisted := sorted(set(own).difference(names)):
            raise InputError(f"{path}: its label {listed(unlisted)} is not in {file}. Correct it, or add it there.")
        note = FileNote(f"its shapes were drawn, and their labels numbered as in {file.name}")
        return Numbering({name: number for number, name in enumerate(names, 1)}, note)
    names = _classes(sorted(_labels_in(folder, state_of(folder)).union(own)))
    given = {name.casefold(): number for name, number in context_of(path).class_numbers}
    if given and all(name.casefold() in given for name in names):
        note = FileNote("its shapes were drawn, and their labels numbered as in --classes")
        return Numbering({name: given[name.casefold()] for name in names}, note)
    if all(name.isdecimal() and len(name) < 9 for name in names):
        return Numbering({name: int(name) for name in names}, FileNote("its shapes were drawn"))
    numbers = {name: number for number, name in enumerate(names, 1)}
    text = f"its shapes were drawn as {listed(f'{name}={number}' for name, number in numbers.items())}"
    return Numbering(numbers, FileNote(text + OWN_NUMBERS, True) if len(names) > 1 else FileNote(text))


def class_lists_near(path: Path) -> list[Path]:
    return [folder / name for folder in path.absolute().parents[:2] for name in _CLASS_LISTS]


def _classes(labels: Iterable[str]) -> list[str]:
    return [label for label in labels if label not in (_VOID, *_BACKGROUND)]


@ttl_cache(maxsize=64, ttl=2)  # Each of a folder's files asks, and an edit leaves the folder's own state as it was.
def _labels_in(folder: Path, state: str) -> frozenset[str]:
    files = (file for file in folder.glob("[!.]*.[jJ][sS][oO][nN]"))
    return frozenset().union(*(_summary(file, state_of(file)).labels for file in files))


@lru_cache(maxsize=1 << 17)
def _summary(path: Path, state: str) -> _Summary:
    with suppress(InputError, KeyError, TypeError):  # A faulty file is named when it is itself read.
        if is_labelme(content := read_json(path)):
            photo = PureWindowsPath(str(content.get("imagePath"))).name
            return _Summary(frozenset(map(_label, content["shapes"])), photo)
    return _Summary()


def _label(shape: dict[str, Any]) -> str:
    return " ".join(plain_text(str(shape["label"])).split())


def _object_ids(shapes: list[dict[str, Any]], classes: set[str]) -> list[int]:
    """Shapes of one label and one group are the parts of one object."""
    ids: dict[object, int] = {}
    keys = (
        index if each.get("group_id") is None else (_label(each), each["group_id"]) for index, each in enumerate(shapes)
    )
    return [
        ids.setdefault(key, len(ids) + 1) if _label(each) in classes else 0
        for key, each in zip(keys, shapes, strict=True)
    ]


def _draw_shape(canvas: Any, shape: dict[str, Any], value: int, where: str) -> None:
    from PIL import ImageDraw

    pen, kind = ImageDraw.Draw(canvas), shape.get("shape_type") or "polygon"
    points = [(float(x), float(y)) for x, y in shape["points"]]
    if not (np.abs(points) <= 100 * max(canvas.size)).all():
        raise UnreadableFileError(f"{where} lies far outside the image. Correct its points.")
    if kind in ("polygon", "rectangle", "oriented_rectangle", "rotation") and len(points) > 2:
        pen.polygon(points, fill=value, outline=value)
    elif kind == "rectangle" and len(points) == 2:
        pen.rectangle([*np.min(points, axis=0), *np.max(points, axis=0)], fill=value, outline=value)
    elif (kind, len(points)) in (("circle", 2), ("point", 1)):
        (x, y), radius = points[0], math.dist(*points) if kind == "circle" else _POINT_RADIUS
        pen.ellipse([x - radius, y - radius, x + radius, y + radius], fill=value, outline=value)
    elif kind in ("line", "linestrip"):
        pen.line(points, fill=value, width=_LINE_WIDTH)
    elif kind == "mask" and points:
        canvas.paste(value, tuple(map(int, points[0])), _patch(shape["mask"], canvas.size))
    else:
        raise UnreadableFileError(f"{where} is a {kind} of {len(points)} points, which cannot be drawn. Redraw it.")


def _patch(text: str, size: tuple[int, int]) -> Any:
    """A mask that LabelMe's model made, kept as a PNG of its box."""
    from PIL import Image
    from PIL.PngImagePlugin import PngImageFile

    with PngImageFile(io.BytesIO(base64.b64decode(text))) as image:
        if math.prod(image.size) > 2 * math.prod(size):
            raise ValueError("one of its masks is larger than the image")
        return Image.fromarray(np.asarray(image.convert("L")) > 0)
