"""Reading boxes from a CSV file or a workbook, one to a row."""

import re
from functools import lru_cache, partial
from pathlib import Path

from explorer.data.boxes.collection import LARGEST, BoxFile, NotBoxesError
from explorer.data.formats.tables import Row, open_table
from explorer.data.masks.side_tables import SCORE_HEADINGS, image_stem
from explorer.errors import InputError

_REQUIRED = {"x1": ("xmin", "x_min", "left", "bbox_x", "x"), "y1": ("ymin", "y_min", "top", "bbox_y", "y")}
_OPTIONAL = {
    "image": ("file_name", "filename", "file", "image_name"),
    "image_id": ("imageid",),
    "image_path": ("image_file", "file_path", "path", "img", "stem", "case", "frame"),
    "x2": ("xmax", "x_max", "right"),
    "y2": ("ymax", "y_max", "bottom"),
    "width": ("w", "bbox_width"),
    "height": ("h", "bbox_height"),
    "class": ("class_name", "category", "category_name", "label", "label_name", "category_id", "class_id", "cls"),
    "score": SCORE_HEADINGS,
    "crowd": ("iscrowd", "is_crowd", "difficult"),
}
_CLASS_NAMES = ("class_name", "category_name", "label_name", "category", "label", "name")
_FLAGS = {"": False, "0": False, "no": False, "false": False, "1": True, "yes": True, "true": True}


def read_box_table(path: Path, inclusive: bool) -> BoxFile:
    """With `inclusive`, x2 and y2 are the last pixel inside. A width is a width under either rule."""
    file = BoxFile(path)
    try:
        rows = open_table(path, _REQUIRED, _OPTIONAL)
    except InputError as error:
        if "a header but no rows" in str(error):
            return file  # A detector may find nothing.
        raise (NotBoxesError if "no row has the headings" in str(error) else InputError)(str(error)) from None
    columns = rows.columns
    ends = next((both for both in (("x2", "y2"), ("width", "height")) if columns.issuperset(both)), None)
    if ends is None:
        raise InputError(f"{path}: it has x1 and y1, but neither x2 and y2 nor width and height. Add those columns.")
    images = next((column for column in ("image", "image_id", "image_path") if column in columns), "")
    named = (each for each in _CLASS_NAMES if each in columns)
    names = next((each for each in named if any(_is_word(row.cells.get(each, "")) for row in rows)), "")
    file.is_one_image, file.heads_ids, file.has_scores = not images, images == "image_id", "score" in columns
    file.unread = sorted(columns - {*_REQUIRED, *_OPTIONAL})
    if file.is_one_image:
        file.image(path.stem)
    image_of, whole = lru_cache(4096)(partial(_image, file)), lru_cache(4096)(_whole)  # Most rows repeat these cells.
    for row in rows:
        image = image_of(row.text(images)) if images else 0
        if not any(row.cells.get(column) for column in ("x1", "y1", *ends)):
            continue  # An image without boxes.
        crowd = _FLAGS.get(row.cells.get("crowd", "").casefold())
        if crowd is None:
            raise row.refusal(f"crowd is {row.cells['crowd']!r}. Use 0 or 1.")
        label = whole(row.text("class")) if "class" in columns else ""
        if label.isdecimal() and row.cells.get(names):
            file.spelled.setdefault(label, row.cells[names])
        file.add(image, _corners(row, ends, inclusive), label, row.number("score") if file.has_scores else 1, crowd)
    return file


def _image(file: BoxFile, text: str) -> int:
    stem = image_stem(text)
    image = file.image(_whole(stem) if file.heads_ids else stem)
    if len(stem) < len(text):  # With an extension it is no id, however numeric.
        file.file_names[image] = text
    return image


def _is_word(text: str) -> bool:
    return bool(text) and not _whole(text).isdecimal()


def _whole(text: str) -> str:
    """Ids that passed through an array of floats are written as 1.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text)


def _corners(row: Row, ends: tuple[str, str], inclusive: bool) -> tuple[float, ...]:
    x, y, right, bottom = numbers = [row.number(column) for column in ("x1", "y1", *ends)]
    if max(map(abs, numbers)) > LARGEST:
        raise row.refusal("a coordinate is too large to be one. Give it in pixels.")
    if ends[0] == "width":
        right, bottom, inclusive = x + right, y + bottom, False
    if right < x or bottom < y:
        raise row.refusal(
            "the box has a negative width or height. Head its columns x1, y1, x2, y2 if they are corners, "
            "and x, y, width, height if they are a corner and a size."
        )
    return x, y, right + inclusive, bottom + inclusive
