"""Telling one image's data from a batch of them."""

from collections.abc import Iterator, Mapping
from typing import Any

from explorer.data.formats.decode import ends_in_colours, is_path
from explorer.metrics.core.arrays import as_array


def items_of(batch: Any, role: str, dimensions: int) -> Iterator[Any]:
    """`dimensions` is how many axes one image has."""
    if is_path(batch) or isinstance(batch, Mapping) or _has_no_rows(batch):
        yield batch
    elif isinstance(batch, list | tuple) and _is_item(batch[0], dimensions):
        yield from batch
    else:
        array = as_array(batch, role)
        is_picture = array.ndim == 3 and (array.shape[-1] == 1 or ends_in_colours(array))
        yield from [array] if array.ndim <= dimensions or is_picture else array


def _has_no_rows(given: Any) -> bool:
    """As an image without boxes has."""
    return not given if isinstance(given, list | tuple) else tuple(getattr(given, "shape", ()))[:1] == (0,)


def _is_item(first: Any, dimensions: int) -> bool:
    """Whether a list's first element is a whole image's data, rather than its first row."""
    if not isinstance(first, list | tuple):
        return True
    return not first or (dimensions == 2 and isinstance(first[0], list | tuple))
