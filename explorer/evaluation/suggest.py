"""Which protocol suits some files, judged from a few ground truths."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from explorer._files import user_path
from explorer.data.datasets.layout import truth_folders
from explorer.data.datasets.listing import list_files, sub_folders
from explorer.data.datasets.several_sets import sets_named_by
from explorer.data.datasets.toolkit import is_toolkit_file
from explorer.data.formats.decode import EXTENSIONS, is_path, split_extension
from explorer.data.formats.encodings import reading_text
from explorer.data.formats.geotiff import is_geotiff
from explorer.data.formats.shapes.json_masks import holds_shapes
from explorer.data.formats.text_files import read_text
from explorer.data.masks import segments
from explorer.data.masks.class_axis import ARGMAX
from explorer.data.masks.labels import LabelMap, read_labels
from explorer.data.masks.truth import read_truth
from explorer.data.reading import Reading
from explorer.errors import InputError
from explorer.evaluation.in_memory import holds_arrays
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol

_SAMPLED = 4
_TABLES = (".csv", ".tsv", ".xlsx")
# Words in the GT's path that tell apart what the pixels cannot.
_HINTS = {
    "instance": "panoptic",
    "panoptic": "panoptic",
    "ridge": "gtpbd-edges",
    "parcel": "parcels",
    "gtpbd": "parcels",
}


def suggest_protocol(gt: Any, preds: Any = None, **_: Any) -> Protocol:
    """For `open_inputs`' arguments. Whatever cannot be judged is taken for grey maps, whose reader then explains."""
    if holds_arrays([gt, preds]):
        return get_protocol()
    source = next(iter(gt.values() if isinstance(gt, Mapping) else [gt] if is_path(gt) else gt), "")
    with suppress(InputError), reading_text(""):  # The run itself tells of a guessed encoding.
        truths = truth_folders(source) if preds is None else [each.gt for each in sets_named_by(source).values()]
        return get_protocol(_suited(truths[0] if truths else user_path(source)))
    return get_protocol()


def _suited(source: Path) -> str:
    source = user_path(segments.pictures_of(source))
    if _has_no_masks(source):
        return _of_table(next(iter(list_files(source, (".json", *_TABLES)).files.values())))
    pictures = list(list_files(source).files.values())
    if pictures[0].suffix.lower() == ".geojson":
        return "parcels"
    if pictures[0].suffix.lower() == ".mat" and _has_annotators(pictures[0]):
        return "edges"
    if segments.tables_of(pictures[0]):
        return "panoptic"
    if _holds_questions(source):
        return "muse"
    words = re.findall("[a-z]+", "/".join(source.absolute().parts[-3:]).lower())
    hinted = next((name for hint, name in _HINTS.items() if hint in words or f"{hint}s" in words), "")
    if not hinted and is_geotiff(pictures[0]):
        hinted = "parcels"
    pixels = solid = 0
    for file in pictures[:: math.ceil(len(pictures) / _SAMPLED)]:
        with suppress(InputError):
            mask = read_truth(file, Reading())[0].mask
            pixels += int(np.count_nonzero(mask))
            solid += int(np.count_nonzero(mask[1:, 1:] & mask[:-1, 1:] & mask[1:, :-1] & mask[:-1, :-1]))
            continue
        return hinted or _of_labels(read_labels(file, "ground truth", Reading()))
    return "edges" if solid < 0.05 * pixels else hinted or "saliency"  # Lines one pixel wide hold no 2×2 square.


def _has_no_masks(source: Path) -> bool:
    with suppress(InputError):
        file = next(iter(list_files(source).files.values()))
        return split_extension(file.name)[1] not in EXTENSIONS and not holds_shapes(file)
    return True


def _holds_questions(gt: Path) -> bool:
    """Whether the GT has a folder of masks for each photo."""
    photos = gt.parent / "images"
    folders = {each.name for each in sub_folders(gt)} if gt.is_dir() and photos.is_dir() else set()
    return bool(folders) and folders <= list_files(photos).files.keys()


def _of_table(file: Path) -> str:
    if file.suffix.lower() == ".json":
        return "saliency" if is_toolkit_file(file) else "coco"
    start = "" if file.suffix.lower() == ".xlsx" else read_text(file)[:2000].lower()
    has_corners = any(word in start for word in ("xmin", "x_min", "x1", "left", "width"))
    return "kvasir-detection" if has_corners else "classification"


def _has_annotators(file: Path) -> bool:
    from scipy.io import whosmat

    with suppress(Exception):  # The reader itself names a damaged file.
        return any(name == "groundTruth" for name, *_ in whosmat(file))
    return False


def _of_labels(labels: LabelMap) -> str:
    from skimage.measure import label

    if labels.values.ndim == 3:
        return "medical"
    ids = np.unique(labels.values)
    if labels.palette is not None or labels.is_coloured or ARGMAX in labels.notes:
        return "semantic"
    if ((ids > 255) & (ids != 65535)).any():  # That is the void of 16-bit label maps.
        return "panoptic"
    # A street scene may hold all its classes too, but most of those lie in several places.
    numbered_through = len(ids) > 12 and ids[0] >= 0 and ids[-1] < len(ids) + 2
    return "panoptic" if numbered_through and label(labels.values, return_num=True)[1] < 1.5 * len(ids) else "semantic"
