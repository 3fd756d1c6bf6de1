"""Reading COCO's annotation files and results lists, and Kvasir-SEG's file of boxes."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from explorer.data.boxes.collection import LARGEST, BoxFile, NotBoxesError
from explorer.data.boxes.results_lists import read_plain_results
from explorer.data.formats.text_files import parse_json, plain_text, read_text
from explorer.errors import InputError
from explorer.metrics.objects.coco_masks import encoded

_NUMBERS = (int, float)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")
_OPENING, _COMMA, _CLOSING = (re.compile(each) for each in (r"\s*\[\s*(?=\{)", r"\s*,\s*", r"\s*\]\s*"))


class _FaultError(Exception):
    """What is wrong with a record. The loop that meets it knows which record that is."""


def read_box_json(path: Path, outlines: bool, inclusive: bool) -> BoxFile:
    """Segmentations are kept only if `outlines` are wanted, as they take most of the memory."""
    text, file = read_text(path), BoxFile(path)
    opening = _OPENING.match(text)
    if opening and not outlines and (plain := read_plain_results(path, text)):
        return plain
    content = _streamed(path, text, opening.end()) if opening else parse_json(text, path)
    del text
    content = {"annotations": content} if isinstance(content, list | Iterator) else content
    if isinstance(content, dict) and "annotations" not in content and any(map(_lists_boxes, content.values())):
        return _read_kvasir(content, file, inclusive)
    if not isinstance(content, dict) or "annotations" not in content:
        raise NotBoxesError(
            f"{path}: it is not in COCO's format. Give an object with images, annotations and categories, or a list "
            "of records with image_id, category_id, bbox and score."
        )
    file.has_ids = True
    _each(content, "images", "image", file, _image)
    file.lists_images = bool(file.images)
    _each(content, "categories", "category", file, _category)
    counts = Counter(file.class_names.values())
    file.class_names = {key: f"{name} ({key})" if counts[name] > 1 else name for key, name in file.class_names.items()}
    _each(content, "annotations", "record", file, _Annotations(outlines))
    return file


def _streamed(path: Path, text: str, at: int) -> Iterator[Any]:
    """A list's items one by one. Millions of detections would take gigabytes as Python objects."""
    decode = json.JSONDecoder(object_pairs_hook=_without_repeats).raw_decode
    try:
        while True:
            record, at = decode(text, at)
            yield record
            if not (comma := _COMMA.match(text, at)):
                break
            at = comma.end()
        if _CLOSING.fullmatch(text, at):
            return
    except (ValueError, RecursionError):
        pass
    parse_json(text, path)  # It says what is wrong, and where.
    raise InputError(f"{path}: it is not valid JSON near character {at:,}. Write it again.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entries := dict(pairs)) < len(pairs):
        raise ValueError
    return entries


def _each(content: dict, part: str, noun: str, file: BoxFile, read: Callable[[dict, BoxFile], None]) -> None:
    records = content.get(part) or []
    if not isinstance(records, list | Iterator):
        raise InputError(f"{file.path}: its {part} are not a list. Put them in [ ].")
    for index, record in enumerate(records):
        try:
            if not isinstance(record, dict):
                raise _FaultError(f"it is {_shown(record)}, not an object. Correct or remove it.")
            read(record, file)
        except (_FaultError, InputError) as fault:
            keys = [key for key in ("id", "image_id") if isinstance(record, dict) and key in record]
            ids = ", ".join(f"{key} {_shown(record[key])}" for key in keys)
            which = f"{noun} {index + 1:,} ({ids})" if ids else f"{noun} {index + 1:,}"
            raise InputError(f"{file.path}, {which}: {fault}") from None


def _shown(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 60 else text[:59] + "…"


def _key(record: dict, field: str) -> str:
    value = record.get(field)
    if type(value) is int or (type(value) is float and value.is_integer()):
        return str(int(value))
    if type(value) is str and value.strip() and not _UNPRINTABLE.search(value):
        return value.strip()
    found = f"its {field} is {_shown(value)}" if field in record else f"it has no {field}"
    raise _FaultError(f"{found}. Give a whole number or a name.")


def _label(record: dict, field: str) -> str:
    return plain_text(_key(record, field))


def _number(value: Any, field: str, largest: float = LARGEST) -> float:
    if type(value) not in _NUMBERS or not -largest <= value <= largest:
        raise _FaultError(f"its {field} is {_shown(value)}. Give a finite number, without quotes.")
    return value


def _image(record: dict, file: BoxFile) -> None:
    if (key := _key(record, "id")) in file.images:
        raise _FaultError("an earlier image has that id. Give each its own.")
    image = file.image(key)
    if record.get("file_name"):
        file.file_names[image] = _key(record, "file_name")
    _size(record, file, image)


def _size(record: dict, file: BoxFile, image: int) -> None:
    if record.get("height") and record.get("width"):
        height, width = (int(_number(record[side], side)) for side in ("height", "width"))
        if min(height, width) < 1:
            raise _FaultError(f"its size is {width}×{height}. Give its width and height in pixels.")
        file.shapes[image] = height, width


def _category(record: dict, file: BoxFile) -> None:
    if (key := _label(record, "id")) in file.class_names:
        raise _FaultError("an earlier category has that id. Give each its own.")
    file.class_names[key] = _label(record, "name") if record.get("name") else key


class _Annotations:
    def __init__(self, outlines: bool) -> None:
        self._outlines, self._is_first = outlines, True

    def __call__(self, record: dict, file: BoxFile) -> None:
        key, label = _key(record, "image_id"), _label(record, "category_id") if "category_id" in record else ""
        if file.lists_images and key not in file.images:
            raise _FaultError("no entry of images has its image_id. Add the image, or remove the record.")
        if file.class_names and label not in file.class_names:
            raise _FaultError(f"no entry of categories has its category_id, {label or 'none'}. Add it, or correct it.")
        if self._is_first:
            file.has_scores, self._has_class, self._is_first = "score" in record, bool(label), False
        if file.has_scores != ("score" in record) or self._has_class != bool(label):
            field = "score" if self._has_class == bool(label) else "category_id"
            raise _FaultError(f"some records have a {field} and some have none. Give one to all.")
        crowd, area = record.get("iscrowd") or 0, record.get("area")
        if crowd not in (0, 1):
            raise _FaultError(f"its iscrowd is {_shown(crowd)}. Use 0 or 1.")
        image = file.image(key)
        if not file.lists_images and isinstance(name := record.get("file_name"), str) and name.strip():
            known = file.file_names.setdefault(image, _key(record, "file_name"))
            if known != name.strip():
                raise _FaultError(f"an earlier record gives that id the file_name {_shown(known)}. Give each its own.")
        if not file.class_names and label not in file.spelled and record.get("category_name"):
            file.spelled[label] = _label(record, "category_name")
        if not record.get("bbox") and record.get("segmentation") and isinstance(record["segmentation"], dict):
            record["segmentation"] = encoded(record["segmentation"], None, "it")  # Once, for its box and its mask.
        file.add(
            image,
            _corners(record, file.shapes.get(image)),
            label,
            _number(record.get("score", 1), "score"),
            bool(crowd),
            math.nan if area is None else _number(area, "area", LARGEST**2),
            record.get("segmentation") or () if self._outlines else None,
        )


def _corners(record: dict, shape: tuple[int, int] | None) -> tuple[float, float, float, float]:
    box, outline = record.get("bbox"), record.get("segmentation")
    if not box and outline:
        from pycocotools import mask as masks

        box = masks.toBbox(encoded(outline, shape, "it")).tolist()
    if type(box) is not list or len(box) != 4:
        found = f"its bbox is {_shown(box)}" if "bbox" in record else "it has no bbox"
        raise _FaultError(f"{found}. Give [x, y, width, height], or a segmentation.")
    for value in box:
        if type(value) not in _NUMBERS or not -LARGEST <= value <= LARGEST:
            raise _FaultError(f"its bbox is {_shown(box)}. Give four finite numbers, without quotes.")
    x, y, width, height = box
    if width < 0 or height < 0:
        raise _FaultError(f"its bbox {box} has a negative width or height. COCO's order is [x, y, width, height].")
    return x, y, x + width, y + height


def _lists_boxes(entry: Any) -> bool:
    boxes = entry.get("bbox") if isinstance(entry, dict) else None
    return isinstance(boxes, list) and all(isinstance(box, dict) for box in boxes)


def _read_kvasir(content: dict, file: BoxFile, inclusive: bool) -> BoxFile:
    """By each image's name: its height, its width, and a bbox list of label, xmin, ymin, xmax and ymax."""
    for name, entry in content.items():
        try:
            if not _lists_boxes(entry):
                raise _FaultError("its bbox is not a list of boxes. Give a list, which may be empty.")
            image = file.image(_key({"name": name}, "name"))
            _size(entry, file, image)
            for box in entry["bbox"]:
                x, y, right, bottom = (_number(box.get(side), side) for side in ("xmin", "ymin", "xmax", "ymax"))
                if right < x or bottom < y:
                    raise _FaultError(f"the box {[x, y, right, bottom]} ends before it starts. Correct it.")
                label, score = _label(box, "label") if "label" in box else "", _number(box.get("score", 1), "score")
                file.add(image, (x, y, right + inclusive, bottom + inclusive), label, score, False)
        except _FaultError as fault:
            raise InputError(f"{file.path}, image {_shown(name)}: {fault}") from None
    return file
