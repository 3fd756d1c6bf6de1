"""What differs between kinds of data: how their files pair, how they are read, and what to warn of.

Everything else (running, caching, averaging, statistics, tables, pages) is shared by all families.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, Protocol as Interface, TypeVar

import numpy as np

from explorer._options import Spec
from explorer.data.datasets.dataset import Case, Dataset, pair_paths
from explorer.data.formats.decode import EXTENSIONS, PathLike
from explorer.data.formats.paired import ShapesAs
from explorer.data.notes import FileNote, Notice
from explorer.data.reading import Reading
from explorer.metrics.catalogue import FAMILIES, folder_of
from explorer.metrics.measure import Measure


class _Reads(Interface):
    @property
    def reading(self) -> Reading: ...


# A protocol asks its family, so this module lies below `Protocol`, and subclasses supply that type.
ProtocolT = TypeVar("ProtocolT", bound=_Reads)
TruthT = TypeVar("TruthT")
PairT = TypeVar("PairT")
ProtocolT_co = TypeVar("ProtocolT_co", covariant=True)

MaskCheck = Callable[[], bool]
"""Says whether a method's files that peak at 1 are masks, not faint maps."""


@dataclass(frozen=True)
class Reference(Generic[TruthT]):
    """A case's ground truth, read once for all methods.

    Attributes:
        truth: In the family's own form.
        shape: Of its image or volume; () if it has none.
        area: The share of the image that it covers.
    """

    truth: TruthT
    shape: tuple[int, ...]
    area: float
    notes: list[FileNote] = field(default_factory=list)


class Scored(Interface[ProtocolT_co]):
    """One method's evidence on a data set, with a row for each image."""

    @property
    def protocol(self) -> ProtocolT_co: ...
    @property
    def images(self) -> np.ndarray: ...
    @property
    def classes(self) -> Mapping[str, str]: ...
    @property
    def evidence(self) -> dict[str, np.ndarray]: ...
    def terms(self, measure: Measure) -> np.ndarray: ...


class Prepared(NamedTuple, Generic[PairT]):
    """What the family's evidence is gathered from. If the pair has `classes`, they are a tuple of labels as text."""

    pair: PairT
    notes: list[FileNote]


class Gathered(NamedTuple):
    """One pair's evidence, the share of the image that its object covers, and its classes."""

    evidence: dict[str, np.ndarray]
    area: float
    classes: tuple[str, ...]


class TableEvidence(NamedTuple):
    """A data set's classes, and each method's evidence with a row for each case."""

    classes: tuple[str, ...]
    evidence: dict[str, dict[str, np.ndarray]]


class Family(Generic[ProtocolT, TruthT, PairT]):
    """A subclass in `protocols.families.<family>` is that module's `FAMILY`.

    A case's `gt` and predictions are paths, or arrays when the caller passed those. A prediction of None is
    a missing file, to be scored as empty. Only `evaluation.pairs` calls `read_truth` and `read_pair`.
    """

    protocols: tuple[ProtocolT, ...] = ()
    reads: ClassVar[tuple[str, ...]] = (
        "ignore",
        "resize",
        "headers",
        "orientation",
        "missing",
        "encoding",
        "max_megapixels",
    )
    """The options of `Reading` that apply."""
    preparation: ClassVar[tuple[Spec, ...]] = ()
    """Its options among the protocol's own fields, which lead its signature."""
    averages: ClassVar[tuple[str, ...]] = ("image", "pooled", "group")
    extensions: ClassVar[tuple[str, ...]] = EXTENSIONS
    """What makes a folder under pred/ a method's."""
    scores_each_image: ClassVar[bool] = True
    scores_grey_maps: ClassVar[bool] = False
    """Whether its pairs are `MapPair`s, which kinds of error, conventions and the sandbox need."""
    scores_label_maps: ClassVar[bool] = False
    """Whether its pairs are `LabelPair`s, on which studies of measures run too."""
    has_fixed_evidence: ClassVar[bool] = False
    """Whether evidence has one length, whatever the classes, and no `notices`. Running sums then replace a run."""
    has_one_array: ClassVar[bool] = False
    """Whether a side is one array of pixels. A list of them is then many images, and each can be saved as .npy."""
    holds_ids: ClassVar[bool] = False
    """Whether its files hold whole numbers, which could as well stand for classes as for objects."""
    shapes_as: ClassVar[ShapesAs] = "classes"
    """What polygons and run lengths are drawn as."""
    may_be_masks: ClassVar[bool] = False
    """Whether masks of thin structures, such as vessels, are easily taken for its data."""
    groups_are_folds: ClassVar[bool] = False
    """Whether its groups are commonly the folds of a cross-validation."""

    def pair_files(
        self, gt: PathLike, preds: Mapping[str, PathLike], images: PathLike | None, name: str, protocol: ProtocolT
    ) -> Dataset:
        return pair_paths(gt, preds, images, name=name, missing=protocol.reading.missing)

    def settle(self, protocol: ProtocolT, dataset: Dataset) -> ProtocolT:
        """The protocol with whatever only the data can tell filled in, so that the signature states it."""
        return protocol

    def read_tables(self, dataset: Dataset, protocol: ProtocolT) -> TableEvidence | None:
        """All evidence at once, where cases are rows of a table and a task for each would cost more than it does."""
        return None

    def gather_at_once(self, dataset: Dataset, method: str, protocol: ProtocolT) -> dict[int, Gathered]:
        """By position, any cases that are scored far faster together. They must be as if read alone, with no note."""
        return {}

    def read_truth(self, case: Case, protocol: ProtocolT) -> Reference[TruthT]:
        raise NotImplementedError

    def read_pair(
        self, case: Case, method: str, reference: Reference[TruthT], protocol: ProtocolT, holds_masks: MaskCheck
    ) -> Prepared[PairT]:
        raise NotImplementedError

    def label_overlaps(self, reference: Reference[TruthT], pair: PairT, protocol: ProtocolT) -> np.ndarray | None:
        """What `numbering` judges the two sides' numbers by, if their classes have numbers."""
        return None

    def fits_any_task(self, case: Case, pair: PairT, protocol: ProtocolT) -> bool:
        """Whether a lone pair says too little to settle `task`, so that an accumulator's other pairs may."""
        return False

    def truth_files(self, case: Case) -> list[Path]:
        """The files that a case's GT is read from. The cache watches each."""
        return [case.gt]

    def cache_salt(self, case: Case, method: str, protocol: ProtocolT) -> str | None:
        """Whatever decides a pair's evidence beyond its two files and the signature. None forbids caching."""
        return ""

    def labelled(self, measure: Measure, protocol: ProtocolT) -> Measure:
        """The entry as tables should head it, such as with its unit."""
        return measure

    def class_name(self, label: str, protocol: ProtocolT) -> str:
        return label

    def dimensions(self, protocol: ProtocolT) -> int:
        """How many axes one case's array has. An accumulator takes an array with more for a batch."""
        return 2

    def notices(self, scored: Scored[ProtocolT]) -> list[Notice]:
        """What a whole run should warn of."""
        return []

    def curves(self, scored: Scored[ProtocolT]) -> dict[str, np.ndarray]:
        """Columns that start with `threshold`, or none. `plots.curves` draws those that it knows."""
        return {}


@cache
def family_named(name: str) -> Family:
    return import_module(f"explorer.protocols.families.{folder_of(name)}").FAMILY


def named_protocols() -> list[Any]:
    return [each for name in FAMILIES for each in family_named(name).protocols]
