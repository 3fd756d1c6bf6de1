"""A file's path, together with what its decoder needs to know of the pair that it is in."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from explorer._zips import ZipPath
from explorer.data.notes import FileNote

ShapesAs = Literal["classes", "objects", "planes"]
AS_OBJECTS = FileNote("each of its shapes was read as one object")


class Context(NamedTuple):
    """The defaults read a file as it stands.

    Attributes:
        is_truth: Whether the file is the GT.
        others: The files whose headers may give it a grid or an extent.
        shapes_as: What polygons and run lengths are drawn as: their classes, an id each, or a mask each.
        class_numbers: The user's number for each name, for files that only name their classes.
        layer: The one layer to read of a Slicer segmentation that has several.
        orient: Whether to apply an orientation tag.
        align: Whether headers decide where a prediction lies on its GT.
    """

    is_truth: bool = False
    others: tuple[Path, ...] = ()
    shapes_as: ShapesAs = "classes"
    class_numbers: tuple[tuple[str, int], ...] = ()
    layer: int | None = None
    orient: bool = True
    align: bool = True


class _PairedPath(ZipPath):
    """Still a path, so every family's reader hands it to the decoder unchanged."""

    context = Context()


def with_context(source: Any, context: Context) -> Any:
    """Arrays, and missing files, stay as they are."""
    if not isinstance(source, Path):
        return source
    path = _PairedPath(source)
    path.context = context
    return path


def context_of(source: object) -> Context:
    return source.context if isinstance(source, _PairedPath) else _PairedPath.context
