"""What a measure is: a description, and three steps from a pair to a score.

1. `evidence` turns one pair into a short vector, which measures share and runs store.
2. `terms` turns evidence into what a data set averages: a score, or a whole curve.
3. `reduce` turns terms, of one image or averaged, into the score.

Pooling sums the evidence before step 2; resampling reweights the terms. So one definition serves
single pairs, tables, intervals and studies. A measure that ranks all images' items together, such as box
AP, has no terms for one image to add; it gives `weigh` in place of step 2.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from explorer._options import Options
from explorer.errors import InputError
from explorer.metrics.counts import ratio

if TYPE_CHECKING:
    from explorer.metrics.own.function import UserMeasure

PairT = TypeVar("PairT")
OptionsT = TypeVar("OptionsT", bound=Options)

Step = Callable[[np.ndarray, OptionsT], np.ndarray]
"""A function of arrays, on their last axis, and of the family's options."""
Photo = Callable[[], np.ndarray]
"""Reads a pair's photo or scan, which few measures need."""
Weighing = Callable[[np.ndarray, int, OptionsT], Callable[[np.ndarray], np.ndarray]]
"""From all images' evidence, the number of classes and the options, to the terms under weights (..., images)."""
FEW_VALUES = 8


@dataclass(frozen=True)
class Evidence(Generic[PairT, OptionsT]):
    """A vector gathered from each pair. If it is `additive`, its sum describes all pixels pooled.

    Where images hold different classes, `gather` gives a table, and a run puts all on one list of classes:

    - "classes": a row for each of the pair's `classes`, then one that stands for any class that it lacks.
      Steps see the rows of all the run's classes, joined into one vector.
    - "ragged": any number of rows, each starting with a position in the pair's `classes`.
      The run keeps an array of such tables.

    `reads` names the options on which every score from it depends; a measure names any others in `_reads`.
    Signatures leave out an option that some measure of the family names and no chosen one does. Options that
    none names are those that make the pair, and always count.

    `width` gives the most values that a vector or a table's row holds, from the options and the number of classes. A
    saved result that holds more is refused unread. Evidence of up to `FEW_VALUES` needs none.

    The first `class_columns` of a row are positions among the classes. Kernels trust them, so saved ones are checked.
    """

    key: str
    gather: Callable[[PairT, OptionsT], np.ndarray]
    additive: bool = False
    layout: Literal["vector", "classes", "ragged"] = "vector"
    reads: tuple[str, ...] = ()
    width: Callable[[OptionsT, int], int] | None = None
    class_columns: int = 0


def unchanged(values: np.ndarray, _: object) -> np.ndarray:
    return values


def only(terms: np.ndarray, _: object) -> np.ndarray:
    return terms[..., 0]


@dataclass(frozen=True, kw_only=True)
class Measure:
    """One entry of the catalogue. Get one from `get_measure` or `measures`.

    An entry for grey maps or binary masks can be called, as ``measure(pred, gt, **conventions)``.

    Attributes
    ----------
    name : str
        How code, options and columns spell it.
    label : str
        How pages and papers spell it.
    meaning, formula : str
        What it tells and its definition, each in one line of plain text.
    kind : str
        "map" scores grey values, and "mask" needs one threshold. Otherwise the family of data that it takes.
    per_class : bool
        Whether it has a value for each class.
    higher_is_better : bool
        Its direction.
    range : tuple of float
        Its lowest and highest value.
    empty_case : str
        What it gives when a mask is empty.
    source : str
        Where it was defined.
    pitfalls : tuple of str
        How it misleads.
    builtin : bool
        False for a measure that a user registered.

    Examples
    --------
    >>> from explorer import metrics
    >>> dice = metrics.get_measure("dice")
    >>> dice.formula
    '2·TP / (2·TP + FP + FN)'
    >>> dice([[0.9, 0.6, 0.7, 0.1]], [[1, 0, 1, 0]], threshold=0.5)
    0.8
    """

    name: str
    label: str
    meaning: str
    formula: str = ""
    kind: str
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
    _reads: tuple[str, ...] = field(default=(), repr=False)
    _own: "UserMeasure | None" = field(default=None, repr=False)

    @property
    def arrow(self) -> str:
        """↑ if higher is better, else ↓."""
        return "↑" if self.higher_is_better else "↓"

    @property
    def _options(self) -> set[str]:
        """The options that its score depends on, beyond those that make the pair."""
        return {*self._evidence.reads, *self._reads}

    def __call__(self, pred: ArrayLike, gt: ArrayLike, **conventions: object) -> float:
        """Score one pair of arrays.

        Parameters
        ----------
        pred, gt : array_like
            The prediction and the ground truth, taken at face value.
        **conventions
            Any attribute of `Conventions`, such as ``threshold`` or ``beta_squared``.

        Returns
        -------
        float
        """
        if self.kind not in ARRAY_SCORERS:
            raise InputError(f"{self.name} needs a protocol. Use explorer.score, or its function in explorer.metrics.")
        return ARRAY_SCORERS[self.kind](self, pred, gt, conventions)


ARRAY_SCORERS: dict[str, Callable[[Measure, ArrayLike, ArrayLike, dict[str, object]], float]] = {}
"""By `Measure.kind`, how to score two bare arrays. A family whose pair needs no protocol adds its kinds."""


def evidence_for(measures: Iterable[Measure]) -> list[Evidence]:
    """The distinct evidence that some measures need."""
    return list({measure._evidence.key: measure._evidence for measure in measures}.values())


def gather(pair: PairT, evidence: Iterable[Evidence[PairT, OptionsT]], options: OptionsT) -> dict[str, np.ndarray]:
    return {each.key: each.gather(pair, options) for each in evidence}


def reduce_each(
    gathered: dict[str, np.ndarray], measures: Iterable[Measure], options: Options
) -> dict[str, np.ndarray]:
    """Each pair's own scores, from the evidence of one pair or of a stack of them."""
    terms: dict[tuple[str, Step], np.ndarray] = {}
    scores = {}
    for measure in measures:
        key = measure._evidence.key, measure._terms
        if key not in terms:
            terms[key] = measure._terms(gathered[key[0]], options)
        scores[measure.name] = measure._reduce(terms[key], options)
    return scores


def score_pair(pair: object, measures: list[Measure], options: Options) -> dict[str, float]:
    scores = reduce_each(gather(pair, evidence_for(measures), options), measures, options)
    return {name: float(value) for name, value in scores.items()}


def class_mean(terms: np.ndarray, _: object) -> np.ndarray:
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
