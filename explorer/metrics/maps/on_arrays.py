"""Between entries and plain functions of two arrays: calling an entry, and wrapping a user's function as one."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from explorer.errors import InputError
from explorer.metrics.core import arrays
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.measure import ARRAY_SCORERS, Measure, score_pair

GREY, MASK = "map", "mask"
"""The kinds of this family's measures."""
UserFunction = Callable[[np.ndarray, np.ndarray], float]


def checked_pair(
    measure: Measure, pred: ArrayLike, gt: ArrayLike, options: dict[str, Any]
) -> tuple[MapPair, Conventions]:
    """Two arrays and some keywords, as a measure of this family takes them."""
    if unknown := options.keys() - {option.name for option in fields(Conventions)}:
        raise TypeError(f"{measure.name}() has no option {min(unknown)!r}. See explorer.metrics.Conventions.")
    if measure.kind == MASK:
        pred, gt = _as_rows(pred, gt, thresholded=options.get("threshold") is not None)
        options = {name: value for name, value in options.items() if value is not None}
    return MapPair.of(pred, gt), Conventions(**options)


def _score(measure: Measure, pred: ArrayLike, gt: ArrayLike, options: dict[str, Any]) -> float:
    pair, conventions = checked_pair(measure, pred, gt, options)
    return score_pair(pair, [measure], conventions)[measure.name]


ARRAY_SCORERS.update({GREY: _score, MASK: _score})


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


@dataclass(frozen=True)
class _UserGather:
    name: str
    function: UserFunction

    def __call__(self, pair: MapPair, _: Conventions) -> np.ndarray:
        try:
            result = self.function(pair.values(), pair.truth.mask.copy())
        except Exception as error:
            error.add_note(f"Your measure {self.name!r} raised this, on a GT of {pair.truth.area:,} foreground pixels.")
            raise
        try:
            return np.array([float(result)])
        except (TypeError, ValueError) as error:
            raise InputError(
                f"Your measure {self.name!r} returned {type(result).__name__}. It must return one number."
            ) from error
