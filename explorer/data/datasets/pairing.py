"""How a kind of data pairs its files."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from explorer.data.datasets.dataset import Dataset
from explorer.data.formats.decode import PathLike


class Pairing(NamedTuple):
    """`pair` takes the GT, each method's path, the photos and the data set's name."""

    pair: Callable[[PathLike, Mapping[str, PathLike], PathLike | None, str], Dataset]
    extensions: tuple[str, ...]
