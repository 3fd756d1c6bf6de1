"""Run-length masks without a COCO file round them, as SAM and pycocotools give them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from explorer.data.formats.paired import AS_OBJECTS, context_of
from explorer.data.formats.raster import Limits, Raster, check_size
from explorer.data.notes import FileNote
from explorer.errors import InputError
from explorer.metrics.objects.coco_masks import decoded, encoded

JOINED = FileNote(
    "it lists several masks, which were joined into one; keep one, or use --protocol panoptic for objects", True
)
OVERLAP = FileNote("its masks overlap, and each shared pixel went to the smaller one", True)


def encodings_in(content: Any) -> list[Mapping[str, Any]] | None:
    """From an encoding, a record with one as its "segmentation", a list of either, or SA-1B's file for an image."""
    if isinstance(content, Mapping) and "image" in content:
        content = content.get("annotations")
    records = content if isinstance(content, list) else [content]
    if not all(isinstance(each, Mapping) for each in records):
        return None
    encodings = [each.get("segmentation", each) for each in records]
    is_one_image = len({str(each.get("image_id")) for each in records}) <= 1
    are_runs = all(isinstance(each, Mapping) and "counts" in each and "size" in each for each in encodings)
    return encodings if are_runs and is_one_image else None


def draw(source: Path | str, encodings: list[Mapping[str, Any]], limit: Limits) -> Raster:
    name, shapes_as = str(source), context_of(source).shapes_as
    checked = [encoded(dict(each), None, f"{name}: mask {number}") for number, each in enumerate(encodings, 1)]
    sizes = {tuple(each["size"]) for each in checked} or {_size_of_partner(source, limit)}
    if len(sizes) > 1:
        raise InputError(f"{name}: its masks have the sizes {sorted(sizes)}. Give each image its own file.")
    shape = sizes.pop()
    if shapes_as == "planes" and len(checked) > 1:
        check_size(name, (len(checked), *shape), limit)
        return Raster(name, np.stack([decoded(each) for each in checked]))
    check_size(name, shape, limit)
    areas = [np.count_nonzero(decoded(each)) for each in checked] if len(checked) > 1 else [0] * len(checked)
    ids = np.zeros(shape, np.min_scalar_type(len(checked)))
    for index in sorted(range(len(checked)), key=lambda index: -areas[index]):
        ids[decoded(checked[index])] = index + 1
    if shapes_as == "objects":
        return Raster(name, ids, notes=[AS_OBJECTS, OVERLAP] if sum(areas) > np.count_nonzero(ids) else [AS_OBJECTS])
    return Raster(name, ids > 0, notes=[JOINED] if len(checked) > 1 else [])


def _size_of_partner(source: Path | str, limit: Limits) -> tuple[int, ...]:
    """A list without a mask says that nothing was found, but not in how large an image."""
    from explorer.data.formats.decode import decode_file

    if not (others := context_of(source).others):
        raise InputError(f"{source}: it lists no mask, so its size is unknown. Save an empty mask instead.")
    return decode_file(others[0], limit).pixels.shape[:2]
