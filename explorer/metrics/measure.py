"""What a measure is: a description, and three steps from a pair to a score.

1. `evidence` turns one pair into a short vector, which measures share and runs store.
2. `terms` turns evidence into what a data set averages: a score, or a whole curve.
3. `reduce` turns terms, of one image or averaged, into the score.

Pooling sums the evidence before step 2; resampling reweights the terms. So one definition serves
single pairs, tables, intervals and studies. A measure that ranks all images' items together, such as box
AP, has no terms for one image to add; it gives `weigh` in place of step 2.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from explorer.errors import InputError
from explorer.metrics.core import arrays
from explorer.metrics.counts import ratio
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair

Step = Callable[[np.ndarray, Any], np.ndarray]
"""A function of arrays, on their last axis, and of the family's options."""
Weighing = Callable[[np.ndarray, int, Any], Callable[[np.ndarray], np.ndarray]]
"""From all images' evidence, the number of classes and the options, to the terms under weights (..., images)."""


@dataclass(frozen=True)
class Evidence:
    """A vector gathered from each pair. If it is `additive`, its sum describes all pixels pooled.

    Where images hold different classes, `gather` gives a table, and a run puts all on one list of classes:

    - "classes": a row for each of the pair's `classes`, then one that stands for any class that it lacks.
      Steps see the rows of all the run's classes, joined into one vector.
    - "ragged": any number of rows, each starting with a position in the pair's `classes`.
      The run keeps an array of such tables.
    """

    key: str
    gather: Callable[[Any, Any], np.ndarray]
    additive: bool = False
    layout: Literal["vector", "classes", "ragged"] = "vector"


def unchanged(values: np.ndarray, _: Any) -> np.ndarray:
    return values


def only(terms: np.ndarray, _: Any) -> np.ndarray:
    return terms[..., 0]


@dataclass(frozen=True, kw_only=True)
class Measure:
    """One entry of the catalogue. That of a grey map can be called as `measure(pred, gt, **conventions)`.

    Attributes:
        name: How code, options and columns spell it.
        label: How pages and papers spell it.
        meaning: What it tells, in one line.
        formula: Its definition, in one line of plain text.
        kind: "map" scores grey values, and "mask" needs one threshold. Otherwise the family of data that it takes.
        per_class: Whether its terms start with one value for each class.
        higher_is_better: Its direction.
        range: Its lowest and highest value.
        empty_case: What it gives when a mask is empty.
        source: Where it was defined.
        pitfalls: How it misleads.
        builtin: False for a measure that a user registered.
    """

    name: str
    label: str
    meaning: str
    formula: str = ""
    kind: str = "map"
    per_class: bool = False
    higher_is_better: bool = True
    range: tuple[float, float] = (0.0, 1.0)
    empty_case: str = ""
    source: str = ""
    pitfalls: tuple[str, ...] = ()
    builtin: bool = True
    _evidence: Evidence = field(repr=False)
    _terms: Step = field(default=unchanged, repr=False)
    _reduce: Step = field(default=only, repr=False)
    _weigh: Weighing | None = field(default=None, repr=False)

    @property
    def arrow(self) -> str:
        """↑ if higher is better, else ↓."""
        return "↑" if self.higher_is_better else "↓"

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """A built-in entry goes to another process by name, as its steps are closures."""
        from explorer.metrics.catalogue import FAMILIES, get_measure, measures

        for family in FAMILIES if self.builtin else ():
            if any(entry is self for entry in measures(family)):
                return get_measure, (self.name, family)
        return super().__reduce_ex__(protocol)

    def __call__(self, pred: ArrayLike, gt: ArrayLike, **conventions: Any) -> float:
        if self.kind not in ("map", "mask"):
            raise InputError(f"{self.name} needs a protocol. Use explorer.score, or its function in explorer.metrics.")
        unknown = conventions.keys() - {option.name for option in fields(Conventions)}
        if unknown:
            raise TypeError(f"{self.name}() has no option {min(unknown)!r}. See explorer.metrics.Conventions.")
        if self.kind == "mask":
            pred, gt = _as_rows(pred, gt, thresholded=conventions.get("threshold") is not None)
            conventions = {name: value for name, value in conventions.items() if value is not None}
        return score_pair(MapPair.of(pred, gt), [self], Conventions(**conventions))[self.name]


def _as_rows(pred: ArrayLike, gt: ArrayLike, *, thresholded: bool) -> tuple[np.ndarray, np.ndarray]:
    """Masks of any dimension as 2-D arrays, which counting does not mind."""
    values, truth = arrays.as_array(pred, "prediction"), arrays.as_array(gt, "ground truth")
    if values.squeeze().shape != truth.squeeze().shape:
        arrays.require_same_shape(values.shape, truth.shape)
    if not thresholded:
        mask = arrays.two_valued(values)
        if mask is None or (values.dtype.kind == "f" and 0 < values.max() < 1):
            raise InputError('The prediction is a grey map, not a mask. Pass threshold=0.5 or threshold="adaptive".')
        values = mask
    width = values.shape[-1] if values.ndim else 1
    return values.reshape(-1, width), truth.reshape(-1, width)


def evidence_for(measures: Iterable[Measure]) -> list[Evidence]:
    """The distinct evidence that some measures need."""
    return list({measure._evidence.key: measure._evidence for measure in measures}.values())


def gather(pair: Any, evidence: Iterable[Evidence], options: Any) -> dict[str, np.ndarray]:
    return {each.key: each.gather(pair, options) for each in evidence}


def reduce_each(gathered: dict[str, np.ndarray], measures: Iterable[Measure], options: Any) -> dict[str, np.ndarray]:
    """Each pair's own scores, from the evidence of one pair or of a stack of them."""
    terms: dict[tuple[str, Step], np.ndarray] = {}
    scores = {}
    for measure in measures:
        key = measure._evidence.key, measure._terms
        if key not in terms:
            terms[key] = measure._terms(gathered[key[0]], options)
        scores[measure.name] = measure._reduce(terms[key], options)
    return scores


def score_pair(pair: MapPair, measures: list[Measure], options: Conventions) -> dict[str, float]:
    scores = reduce_each(gather(pair, evidence_for(measures), options), measures, options)
    return {name: float(value) for name, value in scores.items()}


def class_mean(terms: np.ndarray, _: Any) -> np.ndarray:
    """The reduction of a per-class measure, whose terms are its classes' values and then one more.

    That last term is the score if it is already settled, as when classes are averaged before images, and else
    NaN. Undefined classes are left out.
    """
    defined = ~np.isnan(terms[..., :-1])
    mean = ratio(np.where(defined, terms[..., :-1], 0).sum(axis=-1), defined.sum(axis=-1), np.nan)
    return np.where(np.isnan(terms[..., -1]), mean, terms[..., -1])


def class_terms(values: np.ndarray, *, settle: bool = False) -> np.ndarray:
    """The terms for `class_mean`, from a value for each class."""
    terms = np.concatenate([values, np.full((*values.shape[:-1], 1), np.nan)], axis=-1)
    if settle:
        terms[..., -1] = class_mean(terms, None)
    return terms
