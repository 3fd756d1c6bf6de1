"""What differs between kinds of data: how their files pair, how they are read, and what to warn of.

Everything else (running, caching, averaging, statistics, tables, pages) is shared by all families.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol as Interface

import numpy as np

from explorer.data.datasets.dataset import Case, Dataset, pair_paths
from explorer.data.formats.decode import EXTENSIONS, PathLike
from explorer.data.notes import FileNote, Notice
from explorer.metrics.catalogue import FAMILIES, folder_of
from explorer.metrics.measure import Measure

if TYPE_CHECKING:
    from explorer.protocols.protocol import Protocol


@dataclass(frozen=True)
class Reference:
    """A case's ground truth, read once for all methods.

    Attributes:
        truth: In the family's own form.
        shape: Of its image or volume; () if it has none.
        area: The share of the image that it covers.
    """

    truth: Any
    shape: tuple[int, ...]
    area: float
    notes: list[FileNote] = field(default_factory=list)


class Scored(Interface):
    """One method's evidence on a data set, with a row for each image."""

    @property
    def protocol(self) -> "Protocol": ...
    @property
    def images(self) -> np.ndarray: ...
    @property
    def classes(self) -> Mapping[str, str]: ...
    @property
    def evidence(self) -> dict[str, np.ndarray]: ...
    def terms(self, measure: Measure) -> np.ndarray: ...


class Prepared(NamedTuple):
    """What the family's evidence is gathered from. If the pair has `classes`, they are a tuple of labels as text."""

    pair: Any
    notes: list[FileNote]


class Whole(NamedTuple):
    """A data set's classes, and each method's evidence with a row for each case."""

    classes: tuple[str, ...]
    evidence: dict[str, dict[str, np.ndarray]]


class Family:
    """A subclass in `protocols.<family>` is that module's `FAMILY`.

    A case's `gt` and predictions are paths, or arrays when the caller passed those. A prediction of None is
    a missing file, to be scored as empty.
    """

    protocols: tuple["Protocol", ...] = ()
    reads: ClassVar[tuple[str, ...]] = ("ignore", "resize", "missing", "max_megapixels")
    """The options of `Reading` that apply."""
    averages: ClassVar[tuple[str, ...]] = ("image", "pooled", "group")
    extensions: ClassVar[tuple[str, ...]] = EXTENSIONS
    """What makes a folder under pred/ a method's."""
    scores_each_image: ClassVar[bool] = True

    def pair_files(
        self, gt: PathLike, preds: Mapping[str, PathLike], images: PathLike | None, name: str, protocol: "Protocol"
    ) -> Dataset:
        return pair_paths(gt, preds, images, name=name, missing=protocol.reading.missing)

    def settle(self, protocol: "Protocol", dataset: Dataset) -> "Protocol":
        """The protocol with whatever only the data can tell filled in, so that the signature states it."""
        return protocol

    def whole(self, dataset: Dataset, protocol: "Protocol") -> Whole | None:
        """All evidence at once, where cases are rows of a table and a task for each would cost more than it does."""
        return None

    def read_truth(self, case: Case, protocol: "Protocol") -> Reference:
        raise NotImplementedError

    def read_pair(
        self, case: Case, method: str, reference: Reference, protocol: "Protocol", holds_masks: Callable[[], bool]
    ) -> Prepared:
        """`holds_masks` says whether the method's files that peak at 1 are masks, not faint maps."""
        raise NotImplementedError

    def truth_files(self, case: Case) -> list[Path]:
        """The files that a case's GT is read from. The cache watches each."""
        return [case.gt]

    def cache_salt(self, case: Case, method: str, protocol: "Protocol") -> str | None:
        """Whatever decides a pair's evidence beyond its two files and the signature. None forbids caching."""
        return ""

    def stated(self, protocol: "Protocol") -> set[str]:
        """Options that matter to this protocol's measures, and so are in its signature even at their defaults."""
        return set()

    def labelled(self, measure: Measure, protocol: "Protocol") -> Measure:
        """The entry as tables should head it, such as with its unit."""
        return measure

    def class_name(self, label: str, protocol: "Protocol") -> str:
        return label

    def dimensions(self, protocol: "Protocol") -> int:
        """How many axes one case's array has. An accumulator takes an array with more for a batch."""
        return 2

    def notices(self, scored: Scored) -> list[Notice]:
        """What a whole run should warn of."""
        return []

    def curves(self, scored: Scored) -> dict[str, np.ndarray]:
        """Columns that start with `threshold`, or none. `plots.curves` draws those that it knows."""
        return {}


@cache
def family_named(name: str) -> Family:
    return import_module(f"explorer.protocols.families.{folder_of(name)}").FAMILY


def named_protocols() -> Iterator["Protocol"]:
    """Every built-in protocol. A family is imported only when the search reaches it."""
    for name in FAMILIES:
        yield from family_named(name).protocols
