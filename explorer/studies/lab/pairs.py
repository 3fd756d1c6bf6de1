"""Pairs of arrays that a study makes or picks, and the examples that it keeps of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.reading import Reading
from explorer.metrics.measure import Measure
from explorer.protocols.protocol import Protocol
from explorer.studies.lab.wording import apart, number


@dataclass(frozen=True, eq=False)
class Pair:
    """A prediction and its GT, already read, resized and stretched.

    A grey map is boolean, 8-bit or floats in [0, 1], against a boolean GT. Label maps are whole numbers.
    """

    name: str
    pred: np.ndarray
    gt: np.ndarray
    spacing: tuple[float, ...] = ()
    void: np.ndarray | None = None
    photo: np.ndarray | None = None
    scores: Mapping[str, float] = field(default_factory=dict)

    @property
    def holds_labels(self) -> bool:
        return self.gt.dtype != np.bool_

    @property
    def values(self) -> np.ndarray:
        """A copy of the prediction as users' functions get it: labels, or floats in [0, 1]."""
        if self.holds_labels:
            return self.pred.copy()
        return self.pred / np.float64(255 if self.pred.dtype == np.uint8 else 1)

    def with_pred(self, name: str, pred: np.ndarray) -> "Pair":
        return replace(self, name=name, pred=pred, scores={})

    def moved(self, name: str, move: Callable[[np.ndarray], np.ndarray], spacing: Any = None) -> "Pair":
        """With every array's pixels rearranged alike. A photo has one more axis than the others."""
        arrays = {part: getattr(self, part) for part in ("pred", "gt", "void", "photo")}
        moved: dict[str, Any] = {part: move(each).copy() for part, each in arrays.items() if each is not None}
        spacing = self.spacing if spacing is None else tuple(spacing)
        return replace(self, name=name, spacing=spacing, scores={}, **moved)

    def as_case(self, name: str, protocol: Protocol) -> tuple[Case, Protocol]:
        """A case without predictions, and the protocol that takes its arrays as they are."""
        gt, reading = self.gt, Reading(class_axis="none")
        if self.void is not None:
            unused = int(max(gt.max(), self.pred.max())) + 1 if self.holds_labels else 2
            gt = np.where(self.void, unused, gt.astype(np.int32 if self.holds_labels else np.uint8))
            reading = replace(reading, ignore=(unused,), foreground=() if self.holds_labels else (1,))
        protocol = replace(protocol, reading=reading, stretch=False)
        if self.spacing and getattr(protocol.conventions, "unit", "") == "voxel":  # A study gave it one, to be used.
            protocol = protocol.override(unit="mm")
        return Case(name, gt, {}, self.photo), protocol.override(spacing=self.spacing or None)  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False, repr=False)
class Example:
    """A few pairs that show one finding. Get them from a study's `examples`.

    Attributes
    ----------
    topic : str
        The error, property or kind of finding.
    measure : str
        The measure that it is about, or "" for all.
    dataset, image : str
        Where its pixels came from. `dataset` is "" for a generated shape.
    text : str
        What happened, in a sentence.
    pairs : tuple
        Each has a `name`, the arrays `pred` and `gt`, their `spacing`, and their `scores` by measure.
    protocol : Protocol
        What scored them.

    Examples
    --------
    >>> import explorer
    >>> example = explorer.check_properties("mae", properties="padding", progress=False).examples[0]
    >>> [pair.name for pair in example.pairs]
    ['Before', 'Padded']
    """

    topic: str
    measure: str
    dataset: str
    image: str
    text: str
    pairs: tuple[Pair, ...]
    protocol: Protocol

    def __repr__(self) -> str:
        return f"<{self.topic}: {self.text} ({self._origin})>"

    def audit(self, pair: int = -1) -> Any:
        """Open one of the pairs in the Audit view, with any others that share its GT.

        Parameters
        ----------
        pair : int, default -1
            Its place in `pairs`.

        Returns
        -------
        panel.viewable.Viewer
            It shows itself as the last line of a notebook's cell.

        Examples
        --------
        >>> import explorer
        >>> study = explorer.check_properties("mae", properties="padding", progress=False)
        >>> study.examples[0].audit()  # doctest: +SKIP
        """
        from explorer.app.meta.examples import example_view

        return example_view(self, pair)

    @property
    def _heading(self) -> str:
        return {"equal_counts": "Equal counts", "twins": "Twins", "slowest": "Cost"}.get(self.topic, self.topic)

    @property
    def _origin(self) -> str:
        return f"{self.dataset or 'Generated'}: {self.image}"

    def _score_texts(self, measures: Mapping[str, Measure]) -> list[dict[str, str]]:
        """For each pair, the scores to print under it, by label."""
        shown = [name for name in measures if self.measure in ("", name) or self.topic == "twins"]
        if len(self.pairs) == 2 and len(shown) == 1:
            texts = apart(*(pair.scores[self.measure or shown[0]] for pair in self.pairs))
            return [{measures[shown[0]].label: text} for text in texts]
        return [{measures[name].label: number(pair.scores[name]) for name in shown} for pair in self.pairs]

    def _as_dataset(self, index: int) -> tuple[Dataset, Protocol]:
        """The chosen pair is its first method."""
        chosen = self.pairs[index]
        alike = (each for each in self.pairs if each.spacing == chosen.spacing and np.array_equal(each.gt, chosen.gt))
        preds: dict[str, Any] = {each.name: each.pred for each in (chosen, *alike)}
        case, protocol = chosen.as_case(self.image, self.protocol)
        return Dataset(self.dataset or "Generated", tuple(preds), (replace(case, preds=preds),)), protocol
