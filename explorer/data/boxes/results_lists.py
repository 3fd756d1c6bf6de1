"""Reading a plain COCO results list in bulk. It may hold millions of detections, all of the same four numbers."""

import re
from collections.abc import Iterator
from itertools import chain
from operator import attrgetter
from pathlib import Path

import msgspec
import numpy as np

from explorer.data.boxes.collection import LARGEST, BoxFile

_BETWEEN_RECORDS = re.compile(r"\}[ \t\r\n]*,(?=[ \t\r\n]*\{)")
_BATCH = 200_000  # Characters. As Python objects, the whole list would take five times the file's size.


class _Detection(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    image_id: int
    category_id: int
    bbox: tuple[float, float, float, float]
    score: float


def read_plain_results(path: Path, text: str) -> BoxFile | None:
    """None for any other content, right or wrong. That is read record by record, which can name a fault."""
    file, decoder = BoxFile(path), msgspec.json.Decoder(list[_Detection])
    file.has_ids = file.has_scores = True
    for batch in _batches(text):
        try:
            records = decoder.decode(batch)
            images, labels, scores = (
                np.fromiter(map(attrgetter(field), records), kind, len(records))
                for field, kind in (("image_id", np.int64), ("category_id", np.int64), ("score", np.float64))
            )
        except (ValueError, OverflowError, msgspec.DecodeError):
            return None
        numbers = chain.from_iterable(map(attrgetter("bbox"), records))
        boxes = np.fromiter(numbers, np.float64, 4 * len(records)).reshape(-1, 4)
        repeats_a_key = batch.count(":") != 4 * len(records)
        is_too_large = any((np.abs(each) > LARGEST).any() for each in (boxes, scores))
        if not records or repeats_a_key or is_too_large or boxes[:, 2:].min() < 0:
            return None
        boxes[:, 2:] += boxes[:, :2]
        file.add_many(images, boxes, labels, scores)
    return file


def _batches(text: str) -> Iterator[str]:
    """The list as shorter lists. A cut inside a record leaves one that is not valid."""
    start, opening = 0, ""
    while cut := _BETWEEN_RECORDS.search(text, start + _BATCH):
        yield f"{opening}{text[start : cut.start() + 1]}]"
        start, opening = cut.end(), "["
    yield opening + text[start:]
