"""Calling an entry on two bare arrays."""

from dataclasses import fields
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
