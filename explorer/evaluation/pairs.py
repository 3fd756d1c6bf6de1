"""The one path from a case's files or arrays to a pair that can be scored, and the guards on the way.

Whatever scores, checks or draws a pair takes these steps, so all read alike and refuse alike:

1. `Family.settle` fills in the options that only the data can tell.
2. `CaseReader` reads the GT once, and then each method's prediction against it.
3. `require_scorable` refuses a data set whose GTs, taken together, show that an option is wrong.

How one kind of data is decoded belongs to its `Family`. What holds for every kind belongs here.
"""

from collections.abc import Collection, Iterable
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from explorer._files import user_path
from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.formats.decode import is_path
from explorer.data.formats.encodings import guess_notes, reading_text
from explorer.data.formats.geotiff import footprint_of
from explorer.data.formats.paired import Context, with_context
from explorer.data.formats.shapes.geojson import ON_GRID
from explorer.data.formats.volumes.extent import BOX_WIDENED, WIDENED
from explorer.data.masks.class_lists import ClassList
from explorer.data.masks.prediction import all_within_zero_and_one
from explorer.data.notes import CommonNotes, FileNote, Notice
from explorer.data.reading import Reading
from explorer.errors import InputError
from explorer.protocols.family import MaskCheck, Prepared
from explorer.protocols.protocol import Protocol

LONE_METHOD = "Prediction"
LONE_TRUTH = "The ground truth"
_NO_FOREGROUND = FileNote("it holds no --foreground value, so it was scored as empty", True)
_ONE_SIDE_TURNED = (
    "only {} has an orientation tag, which was applied; if {} was made from the pixels as stored, "
    "pass --set orientation=ignore"
)
_TRUTH_TURNED = FileNote(_ONE_SIDE_TURNED.format("its GT", "the prediction"), True)
_PREDICTION_TURNED = FileNote(_ONE_SIDE_TURNED.format("the prediction", "its GT"), True)

ON_PREDICTIONS_GRID = frozenset({WIDENED, BOX_WIDENED, ON_GRID})
"""The notes of a GT that took its grid from the predictions."""


class CaseReader:
    """A case whose GT has been read, as `reference`. The protocol must be settled."""

    def __init__(self, case: Case, protocol: Protocol) -> None:
        self.case, self.protocol = case, protocol
        with reading_text(protocol.reading.encoding) as guessed:
            self._paired = with_contexts(case, protocol)
            reference = protocol._family.read_truth(self._paired, protocol)
        notes = guess_notes(guessed, case.name)
        self.reference = replace(reference, notes=reference.notes + notes) if notes else reference

    def alone(self, method: str) -> "CaseReader":
        """A reader on which no other method's file has a bearing. Some GTs take their grid from the predictions."""
        pred = self.case.preds[method]
        if len(self.case.preds) == 1 or ON_PREDICTIONS_GRID.isdisjoint(self.reference.notes):
            return self
        if pred is None and ON_GRID in self.reference.notes:
            return self
        return CaseReader(replace(self.case, preds={method: pred}), self.protocol)

    def with_array(self, pred: Any) -> "CaseReader":
        """A reader of the same GT, which is not read again, whose lone prediction is an array."""
        reader = copy(self)
        reader.case, reader._paired = (replace(each, preds={LONE_METHOD: pred}) for each in (self.case, self._paired))
        return reader

    @property
    def is_void(self) -> bool:
        """With no pixel to score, the empty-case rules would give a free 0 or 1. A run leaves such a case out."""
        return CommonNotes.ALL_VOID in self.reference.notes

    def pair(self, method: str = LONE_METHOD, holds_masks: MaskCheck = lambda: True) -> Prepared:
        """One method's prediction beside the GT. `holds_masks` is its `mask_check`, if it has other files."""
        case, protocol = self._paired, self.protocol
        with reading_text(protocol.reading.encoding) as guessed:
            pair, notes = protocol._family.read_pair(case, method, self.reference, protocol, holds_masks)
        notes = notes + guess_notes(guessed, case.name)
        gt_turned, pred_turned = (CommonNotes.REORIENTED in each for each in (self.reference.notes, notes))
        if gt_turned != pred_turned and case.preds[method] is not None:
            notes = [*notes, _TRUTH_TURNED if gt_turned else _PREDICTION_TURNED]
        return Prepared(pair, notes)

    def truth_notices(self) -> list[Notice]:
        """For a case that is shown alone. One image may rightly lack the chosen class, so that only warns."""
        notes = self.reference.notes
        if self.protocol.reading.foreground and self.reference.area == 0:
            notes = [_NO_FOREGROUND, *notes]
        return notices_of("GT", notes)


def with_contexts(case: Case, protocol: Protocol) -> Case:
    """The case with paths that tell their decoders of the options, and of the other side."""
    if not any(isinstance(source, Path) for source in (case.gt, *case.preds.values())):
        return case
    reading = protocol.reading
    shared = Context(
        shapes_as=protocol._family.shapes_as,
        class_numbers=class_numbers(protocol),
        layer=reading.layer,
        orient=reading.orientation == "apply",
        align=reading.headers == "check",
    )
    preds, truth, photo = (
        tuple(each for each in sources if isinstance(each, Path))
        for sources in (case.preds.values(), [case.gt], [case.image])
    )
    # Polygons have no grid: they take a prediction's or else the photo's, and so must the other predictions.
    has_no_grid = bool(truth) and truth[0].suffix.lower() == ".geojson"
    of_truth = shared._replace(is_truth=True, others=preds + photo if has_no_grid else preds)
    of_preds = shared._replace(others=tuple(filter(footprint_of, of_truth.others)) if has_no_grid else truth + photo)
    paired = {method: with_context(source, of_preds) for method, source in case.preds.items()}
    return replace(case, gt=with_context(case.gt, of_truth), preds=paired)


def class_numbers(protocol: Protocol) -> tuple[tuple[str, int], ...]:
    """Of each class that is one label. After a relabelling, they are no longer the files' numbers."""
    classes, reading = getattr(protocol.conventions, "classes", None), protocol.reading
    if not isinstance(classes, ClassList) or reading.relabel_gt or reading.relabel_pred:
        return ()
    named = zip(classes.names, classes.regions, strict=False)
    return tuple((name, region[0]) for name, region in named if name and len(region) == 1)


def mask_check(dataset: Dataset, method: str, protocol: Protocol) -> MaskCheck:
    """Whether a method's files that peak at 1 are masks, not faint maps. They are read only if a reader asks."""
    return cache(partial(all_within_zero_and_one, dataset.files_of(method), protocol.reading))


@dataclass(frozen=True)
class TruthSummary:
    """What the guards need to know of some GTs."""

    notes: Collection[FileNote]
    has_foreground: bool
    has_pixels: bool

    @classmethod
    def of(cls, truths: Collection[tuple[float, Collection[FileNote]]]) -> "TruthSummary":
        """From each GT's area and notes."""
        return cls(
            notes={note for _, notes in truths for note in notes},
            has_foreground=any(area != 0 for area, _ in truths),
            has_pixels=any(CommonNotes.ALL_VOID not in notes for _, notes in truths),
        )


def require_scorable(where: str, truths: TruthSummary, protocol: Protocol, *, is_dataset: bool = True) -> None:
    """Refuse GTs that the reading options have left without anything to score."""
    reading = protocol.reading
    if not truths.has_foreground and CommonNotes.IGNORED in truths.notes:
        values = ",".join(map(str, reading.ignore))
        raise InputError(
            f"{where}: --ignore {values} removes all foreground. That value is the object: drop the option."
        )
    if not truths.has_pixels:
        raise nothing_but_void(where, reading)
    if not truths.has_foreground and reading.foreground and is_dataset:
        values = ",".join(map(str, reading.foreground))
        raise InputError(
            f"{where}: no GT holds a --foreground value ({values}). Give the value that marks the object, "
            "or drop the option."
        )


def nothing_but_void(where: str, reading: Reading) -> InputError:
    if reading.relabel_gt:
        return InputError(
            f"{where}: no pixel is left after --relabel-gt, so nothing can be scored. Check that the rule suits "
            "these files: one for numbers makes every colour void."
        )
    return InputError(
        f"{where}: every pixel is nodata or ignored, so nothing can be scored. Check its tag, or --ignore."
    )


def require_groups(dataset: Dataset, protocol: Protocol) -> None:
    if protocol.average == "group" and not all(case.group for case in dataset.cases):
        raise InputError(f"{dataset.name}: averaging by group needs groups. Use sub-folders, or pass --groups.")


def lone_dataset(pred: Any, gt: Any, group: str = "", image: Any = None) -> Dataset:
    """A data set of one case, from two arrays or paths."""
    case = Case("image", as_source(gt), {LONE_METHOD: as_source(pred)}, as_source(image), group)
    return Dataset("", (LONE_METHOD,), (case,))


def as_source(given: Any) -> Any:
    return user_path(given) if is_path(given) else given


def notices_of(side: str, notes: Iterable[FileNote]) -> list[Notice]:
    return [Notice(f"{side}: {note.value}.", note.warns) for note in notes]
