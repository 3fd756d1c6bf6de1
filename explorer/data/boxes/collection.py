"""The boxes of many images, as one JSON file or table holds them, and finding an image or a class among them."""

from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from explorer._lazy import cached
from explorer.data.formats.tables import Names
from explorer.data.masks.relabelling import VOID, Relabelling
from explorer.data.masks.side_tables import image_stem
from explorer.errors import InputError
from explorer.metrics.boxes.geometry import Boxes

NO_CLASS = "object"
LARGEST = 1e9
"""No coordinate is larger, which keeps areas finite."""


class NotBoxesError(InputError):
    """A file is about something else. A malformed file of boxes is a plain `InputError`."""


def new_classes(classes: Iterable[str], rule: Relabelling, where: object) -> list[str]:
    """Class numbers as text, under a rule. A void one becomes ""."""
    if wrong := [each for each in classes if not is_class_number(each)]:
        cause = "its boxes have no class" if wrong[0] in ("", NO_CLASS) else f"its class {wrong[0]!r} is a name"
        raise InputError(f"{where}: {cause}, and the rule {rule} renumbers classes. Drop it, or use the GT's classes.")
    return ["" if new == VOID else str(new) for new in rule.of(map(int, classes))]


def is_class_number(text: str) -> bool:
    return text.isdecimal() and len(text) < 16


def _positions(ids: np.ndarray, known: dict[str, int]) -> np.ndarray:
    """Each id's position in `known`, which gains the new ones in the order that they appear."""
    import pandas as pd

    codes, distinct = pd.factorize(ids)
    return np.array([known.setdefault(str(each), len(known)) for each in distinct.tolist()])[codes]


class Join(NamedTuple):
    """How a file of detections meets the GT's.

    Attributes:
        images: The file's position for each of the GT's images, by its name.
        classes: The GT's name for each of the file's classes.
        way: Whether images were joined by "name" or by "id".
        is_ambiguous: Whether all of its numbers fit the other way too, as other images.
    """

    images: dict[str, int]
    classes: list[str]
    way: str
    is_ambiguous: bool


class BoxFile:
    """A reader fills in the attributes and `add`s each box. Corners are exclusive.

    Attributes:
        images: Each image's position, by the key that records use: an id or a name.
        file_names, shapes: By position, where the file gives them.
        class_names: By the key that records use. A key that is not here is its own name.
        has_ids: Whether the keys of images and classes are ids.
        lists_images: Whether it has COCO's list of images.
        heads_ids: Whether a table's images are headed `image_id`, which some writers fill with names.
        spelled: Names that stand beside the detections' class numbers.
        is_one_image: Whether it names no image, and so stands for the one that it is named after.
        unread: A table's headings that meant nothing.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.images: dict[str, int] = {}
        self.file_names: dict[int, str] = {}
        self.shapes: dict[int, tuple[int, int]] = {}
        self.class_names: dict[str, str] = {}
        self.spelled: dict[str, str] = {}
        self.has_ids = self.lists_images = self.heads_ids = self.is_one_image = self.has_scores = False
        self.unread: list[str] = []
        self._class_keys: dict[str, int] = {}
        self._numbers, self._outlines = array("d"), list[Any]()
        self._last_names: tuple[list[str], np.ndarray] = [], np.array([], np.str_)
        self._joins: WeakKeyDictionary[BoxFile, Join] = WeakKeyDictionary()

    def image(self, key: str) -> int:
        return self.images.setdefault(key, len(self.images))

    def add(
        self, image: int, corners: Any, label: str, score: float, crowd: bool, area: float = np.nan, outline: Any = None
    ) -> None:
        """A `label` of "" is no class. Give every box an `outline`, or none."""
        self._numbers.extend(
            (*corners, score, crowd, area, image, self._class_keys.setdefault(label, len(self._class_keys)))
        )
        if outline is not None:
            self._outlines.append(outline)

    def add_many(self, images: np.ndarray, corners: np.ndarray, labels: np.ndarray, scores: np.ndarray) -> None:
        """Detections whose images and classes are keyed by whole numbers."""
        table = np.empty((len(scores), 9))
        table[:, :4], table[:, 4], table[:, 5], table[:, 6] = corners, scores, False, np.nan
        table[:, 7], table[:, 8] = _positions(images, self.images), _positions(labels, self._class_keys)
        self._numbers.frombytes(table.data.cast("B"))

    def relabel(self, rule: Relabelling, *, keep_names: bool) -> None:
        """Renumber the classes, before anything is asked of the file. The boxes of void classes are dropped."""
        keys = new_classes(self._class_keys, rule, self.path)
        named = zip(new_classes(self.class_names, rule, self.path), self.class_names.values(), strict=True)
        self.class_names = {key: name for key, name in reversed(list(named)) if key and keep_names}
        self._class_keys = {key: code for code, key in enumerate(dict.fromkeys(filter(None, keys)))}
        table = np.frombuffer(self._numbers).reshape(-1, 9).copy()
        table[:, 8] = np.array([self._class_keys.get(key, -1) for key in keys])[table[:, 8].astype(np.intp)]
        kept = table[:, 8] >= 0
        self._numbers, self._outlines = array("d", table[kept].tobytes()), list(compress(self._outlines, kept))
        self.spelled = {}

    @cached
    def class_ids(self) -> dict[str, str]:
        return {name: key for key, name in self.class_names.items()}

    @cached
    def _table(self) -> np.ndarray:
        return np.frombuffer(self._numbers).reshape(-1, 9)

    @cached
    def _rows(self) -> list[np.ndarray]:
        order = np.argsort(self._table[:, 7], kind="stable")
        return np.split(order, np.searchsorted(self._table[order, 7], np.arange(1, len(self.images))))

    def count(self, image: int) -> int:
        return len(self._rows[image])

    def boxes(self, image: int | None, classes: list[str]) -> Boxes:
        """`classes` names each of the file's own `classes`."""
        rows = np.zeros(0, np.intp) if image is None else self._rows[image]
        table = self._table.take(rows, axis=0)
        names = self._names_of(classes)[table[:, 8].astype(np.intp)]
        boxes = Boxes(table[:, :4], names, table[:, 4], table[:, 5] > 0, table[:, 6], shape=self.shapes.get(image))  # type: ignore[arg-type]
        return replace(boxes, segmentations=tuple(self._outlines[row] for row in rows)) if self._outlines else boxes

    def all_boxes(self, images: Iterable[int | None]) -> tuple[Boxes, np.ndarray]:
        """Those of some images in turn, and where each image's start. Their classes are positions in `classes`."""
        rows = [np.zeros(0, np.intp) if image is None else self._rows[image] for image in images]
        table = self._table.take(np.concatenate(rows), axis=0)
        boxes = Boxes(table[:, :4], table[:, 8].astype(np.intp), table[:, 4], table[:, 5] > 0, table[:, 6])
        return boxes, np.cumsum([0, *map(len, rows)])

    def _names_of(self, classes: list[str]) -> np.ndarray:
        """As an array, which is made once, as every image asks with the same list."""
        last = self._last_names
        if last[0] is not classes:
            last = self._last_names = classes, np.array(classes, np.str_)
        return last[1]

    @cached
    def classes(self) -> list[str]:
        """Those that have boxes."""
        return [self.class_names.get(key, key) or NO_CLASS for key in self._class_keys]

    @property
    def has_classes(self) -> bool:
        return any(self._class_keys)

    @cached
    def known_classes(self) -> list[str]:
        return list(dict.fromkeys([*self.class_names.values(), *self.classes]))

    @cached
    def names(self) -> list[str]:
        """Each image's stem, less the folders that all share."""
        parts = [image_stem(self.file_names.get(at, key)).split("/") for key, at in self.images.items()]
        shared = 0
        while parts and all(len(each) > shared + 1 and each[shared] == parts[0][shared] for each in parts):
            shared += 1
        return ["/".join(each[shared:]) for each in parts]

    @cached
    def positions(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.names)}

    @cached
    def _by_name(self) -> tuple[dict[str, int], Names]:
        stems = [name.rpartition("/")[2] for name in self.names]
        counts = Counter(stems)
        places = {stem: at for at, stem in enumerate(stems) if counts[stem] == 1}
        places |= self.positions
        return places, Names(places)

    def find(self, name: str) -> int | None:
        if self.is_one_image:
            return 0
        places, names = self._by_name
        found = names.find(name)
        if found is None and "/" in name and not self._is_nested:
            found = names.find(name.rpartition("/")[2])
        return None if found is None else places[found]

    @cached
    def _is_nested(self) -> bool:
        return any("/" in name for name in self.names)

    def joined(self, truth: "BoxFile") -> Join:
        if truth not in self._joins:
            (way, images), *others = self._ways_to_join(truth).items()
            is_ambiguous = any(len(other) == len(self.images) and other != images for _, other in others)
            self._joins[truth] = Join(images, self._join_classes(truth), way, is_ambiguous)
        return self._joins[truth]

    def _ways_to_join(self, truth: "BoxFile") -> dict[str, dict[str, int]]:
        """By "name" and by "id", the better first. Never some of each: an image called 7.jpg need not have the id 7."""
        by_name = {name: at for name in truth.names if (at := self.find(name)) is not None}
        # A results list's file names are an aside, so they count only if all its images have one and some fit.
        is_named = self.file_names if self.lists_images else by_name and len(self.file_names) == len(self.images)
        if not truth.has_ids or (is_named and truth.file_names) or self.is_one_image:
            return {"name": by_name}
        by_id = {truth.names[at]: self.images[key] for key, at in truth.images.items() if key in self.images}
        wins_tie = len(by_id) == len(by_name) and (self.has_ids or self.heads_ids)
        if len(by_id) > len(by_name) or wins_tie:
            return {"id": by_id, "name": by_name}
        return {"name": by_name, "id": by_id}

    def _join_classes(self, truth: "BoxFile") -> list[str]:
        if not (self.has_classes and truth.has_classes):
            return [(truth.classes or [NO_CLASS])[0]] * len(self.classes)
        known = Names(truth.known_classes)
        by_name = [known.find(name) for name in self.classes]
        by_id = [None if self.class_names else truth.class_names.get(key) for key in self._class_keys]
        lead = by_name.count(None) - by_id.count(None)  # How many more classes the ids find.
        chosen = by_id if any(by_id) and (lead > 0 or (lead == 0 and self.has_ids)) else by_name
        spelled = [known.find(self.spelled[key]) if key in self.spelled else None for key in self._class_keys]
        # Where names and numbers disagree, the detector numbers its classes in its own way.
        if any(found and found != other for found, other in zip(spelled, chosen, strict=True)):
            return [found or self.spelled.get(key, key) for found, key in zip(spelled, self._class_keys, strict=True)]
        return [found or name for found, name in zip(chosen, self.classes, strict=True)]
