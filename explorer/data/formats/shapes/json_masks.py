"""Telling which JSON files hold one image's masks, and drawing those."""

import re
from contextlib import suppress
from pathlib import Path

from explorer.data.formats.parsed_files import parsed
from explorer.data.formats.raster import Limits, Raster
from explorer.data.formats.shapes import geojson, labelme, run_lengths
from explorer.data.formats.text_files import read_json
from explorer.errors import InputError, UnreadableFileError

_OF_SHAPES = re.compile(rb'"(shapes|imageData|counts|geometry)"\s*:|"FeatureCollection"|^\s*\[\s*\]\s*$')
_OF_MANY_IMAGES = re.compile(rb'"category_id"|"images"\s*:')
_HEAD = 1 << 16


def holds_shapes(path: Path) -> bool:
    """Judged from its start, as folders also hold settings, logs and results for whole data sets."""
    with suppress(OSError), path.open("rb") as file:
        head = file.read(_HEAD).replace(b"\0", b"")  # Those of UTF-16.
        return bool(_OF_SHAPES.search(head)) and not _OF_MANY_IMAGES.search(head)
    return False


def read_shapes(path: Path, limit: Limits) -> Raster:
    path.stat()
    try:
        # One GeoJSON file may serve every tile.
        content = parsed(read_json, path) if path.suffix.lower() == ".geojson" else read_json(path)
    except InputError as error:
        raise UnreadableFileError(str(error)) from error
    if labelme.is_labelme(content):
        return labelme.draw(path, content, limit)
    if geojson.is_geojson(content):
        return geojson.draw(path, content, limit)
    if (encodings := run_lengths.encodings_in(content)) is not None:
        return run_lengths.draw(path, encodings, limit)
    raise UnreadableFileError(
        f"{path}: it is JSON, but not LabelMe's, GeoJSON, or one image's run lengths. Score COCO's files with "
        "--protocol coco; from any other tool, export the masks as PNG."
    )
