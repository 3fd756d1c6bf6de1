"""Why a label map or a volume got its score: each class's errors by kind, and what it was confused with."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from explorer.metrics.labels.scans import Box
from explorer.metrics.loss.class_errors import KINDS, ClassErrors, boundary_width
from explorer.metrics.loss.labels import LabelErrors
from explorer.metrics.loss.maps import UndefinedLossError
from explorer.metrics.maps.breakdown import ErrorKind
from explorer.metrics.measure import Measure

if TYPE_CHECKING:
    import pandas as pd


class ClassFix(NamedTuple):
    """Some of a class's wrong pixels, which `chosen` picks from its `ClassErrors`. Region 0 is a whole kind.

    `confused_with` is the label that most of them were confused with. `lost` and `gains` are of the class's own score.
    """

    kind: ErrorKind
    region: int
    pixels: int
    box: Box
    confused_with: int | None
    lost: dict[str, float]
    gains: dict[str, float]
    chosen: np.ndarray


def class_fixes(errors: LabelErrors, name: str, measures: Sequence[Measure], regions: int) -> list[ClassFix]:
    """One for each kind, and then one for each of the class's largest regions."""
    own, fixes = errors.of(name), []
    for kind, region, chosen in _kinds_and_regions(own, regions):
        labels, counts = np.unique(own.confused_with[chosen], return_counts=True)
        lost = {each.name: lost_on(errors, each, name, chosen) for each in measures}
        gains = {each.name: _gain(errors, each, name, chosen) for each in measures}
        commonest = int(labels[counts.argmax()]) if len(labels) else None
        fixes.append(ClassFix(kind, region, int(counts.sum()), own.box(chosen), commonest, lost, gains, chosen))
    return fixes


def lost_on(errors: LabelErrors, measure: Measure, name: str, chosen: np.ndarray, *, overall: bool = False) -> float:
    """What some of a class's errors cost its own score, or the score over all classes. NaN if that has no loss map."""
    try:
        shares = errors.loss(measure, None if overall else name).shares
    except UndefinedLossError:
        return math.nan
    return float(shares[name][chosen].sum()) if name in shares else 0.0


def _gain(errors: LabelErrors, measure: Measure, name: str, chosen: np.ndarray) -> float:
    """An invented class that is fixed is gone, and has no score. It has then won back all that it lost."""
    if not chosen.any():
        return 0.0
    after = errors.score_after(measure, name, chosen)
    if math.isnan(after) and chosen.all():
        after = errors.ideal(measure)
    return after - errors.score(measure, name)


def _kinds_and_regions(errors: ClassErrors, most: int) -> Iterator[tuple[ErrorKind, int, np.ndarray]]:
    for kind in KINDS:
        yield kind, 0, errors.kinds == kind.value
    for region in range(1, most + 1):
        if (chosen := errors.regions == region).any():
            yield ErrorKind(errors.kinds[chosen.argmax()]), region, chosen


class ClassBreakdown:
    """The errors of a label map or a volume, class by class, as `class_breakdown` returns them.

    Attributes
    ----------
    scores : dict of str to float
        Each measure's score over all classes.
    boundary : float
        How far the boundary band reaches to either side of a contour: in mm if there is a spacing, else in pixels.

    Examples
    --------
    >>> from explorer.metrics import class_breakdown
    >>> class_breakdown([[1, 1, 1, 2]], [[1, 1, 2, 2]], measures=["recall"]).scores
    {'recall': 0.75}
    """

    def __init__(self, errors: LabelErrors, measures: Sequence[Measure], regions: int) -> None:
        self._errors, self._measures, self._regions = errors, measures, regions
        self.scores = {measure.name: errors.score(measure) for measure in measures}
        self.boundary = boundary_width(errors.pair)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each class, measure, and kind of error or region.

        Returns
        -------
        DataFrame
            ``label``, ``kind``, ``region``, ``pixels``, ``confused_with``, ``measure``, ``lost``, ``gain`` and
            ``lost_overall``. Region 0 is the whole kind. Over those rows, ``lost`` adds up to what the class's own
            score lost, and ``lost_overall`` to what the score over all classes lost. ``confused_with`` is the label
            that most of the row's pixels were taken for, or really are.

        Examples
        --------
        >>> from explorer.metrics import class_breakdown
        >>> table = class_breakdown([[1, 1, 1, 2]], [[1, 1, 2, 2]], measures=["recall"], regions=0).to_frame()
        >>> table.query("lost > 0")[["label", "kind", "confused_with", "lost", "lost_overall"]]
          label      kind  confused_with  lost  lost_overall
        7     2  Boundary              1   0.5          0.25
        """
        import pandas as pd

        errors, rows = self._errors, []
        for name in errors.pair.classes:
            fixes = class_fixes(errors, name, self._measures, self._regions)
            for measure in self._measures:
                for fix in fixes:
                    where = name, fix.kind.label, fix.region, fix.pixels, fix.confused_with, measure.name
                    overall = lost_on(errors, measure, name, fix.chosen, overall=True)
                    rows.append((*where, fix.lost[measure.name], fix.gains[measure.name], overall))
        columns = ["label", "kind", "region", "pixels", "confused_with", "measure", "lost", "gain", "lost_overall"]
        return pd.DataFrame(rows, columns=columns).astype({"confused_with": "Int64"})

    def confusions(self) -> "pd.DataFrame":
        """The same points lost, by the label that each class was confused with.

        Returns
        -------
        DataFrame
            ``label``, ``confused_with``, ``missed`` (its pixels that were taken for that label), ``false`` (that
            label's pixels that were taken for it), ``measure``, ``lost`` and ``lost_overall``.

        Examples
        --------
        >>> from explorer.metrics import class_breakdown
        >>> class_breakdown([[1, 1, 1, 2]], [[1, 1, 2, 2]], measures=["recall"]).confusions()
          label  confused_with  missed  false measure  lost  lost_overall
        0     1              2       0      1  recall   0.0          0.00
        1     2              1       1      0  recall   0.5          0.25
        """
        import pandas as pd

        errors, rows = self._errors, []
        for name in errors.pair.classes:
            own = errors.of(name)
            for other in np.unique(own.confused_with):
                chosen = own.confused_with == other
                where = name, int(other), int((chosen & own.missed).sum()), int((chosen & ~own.missed).sum())
                for measure in self._measures:
                    lost = (lost_on(errors, measure, name, chosen, overall=overall) for overall in (False, True))
                    rows.append((*where, measure.name, *lost))
        return pd.DataFrame(
            rows, columns=["label", "confused_with", "missed", "false", "measure", "lost", "lost_overall"]
        )
