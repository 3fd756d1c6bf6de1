"""Checks on the labels, scores and weights of classified cases."""

import re
from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from explorer.errors import InputError
from explorer.metrics.core.arrays import for_numpy
from explorer.metrics.labels.scans import MOST_CLASSES

# Tables round their probabilities, so a row may miss 1 by this much.
SUM_TOLERANCE = 0.02
SCORE_PREFIX = re.compile(r"^(?:p|prob|proba|probability|score)_(?=.)")


def as_numbers(values: ArrayLike, role: str) -> np.ndarray:
    """A float64 copy of finite numbers, none negative."""
    array = as_array(values, role)
    try:
        array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {role} are not numbers ({error}). Pass numbers.") from error
    if not np.isfinite(array).all():
        raise InputError(f"The {role} hold NaN or infinity. Drop or replace those values.")
    if array.min() < 0:
        advice = "Apply a softmax or sigmoid to logits." if role == "scores" else "Pass none below 0."
        raise InputError(f"The {role} go down to {array.min():.4g}. {advice}")
    return array


def as_array(values: Any, role: str, dtype: type | None = None) -> np.ndarray:
    try:
        array = np.asarray(for_numpy(values), dtype)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"The {role} are not an array ({error}). Pass rows of equal length.") from error
    if array.size == 0 or array.ndim == 0:
        raise InputError(f"The {role} have shape {array.shape}. Pass an array with at least one entry.")
    return array[:, 0] if array.shape[1:] == (1,) else array


def are_scores(pred: ArrayLike) -> bool:
    """A matrix or fractions are scores; anything else is labels."""
    array = as_array(pred, "predictions")
    return array.ndim > 1 or (array.dtype.kind == "f" and bool((np.round(array) != array).any()))


def column_order(scores: Any, classes: tuple[Hashable, ...]) -> list[int]:
    """Each class's column: the one that a DataFrame heads with its name, or else the one in its place."""
    names = [str(name).casefold() for name in classes]
    headings = [SCORE_PREFIX.sub("", str(each).casefold()) for each in getattr(scores, "columns", ())]
    is_named = len(set(names)) == len(names) and sorted(headings) == sorted(names)
    return [headings.index(name) for name in names] if is_named else list(range(len(names)))


def as_scores(scores: ArrayLike) -> np.ndarray:
    matrix = as_numbers(scores, "scores")
    if matrix.ndim > 2:
        raise InputError(f"The scores have shape {matrix.shape}. Pass one row per case and one column per class.")
    if matrix.max() > 1:
        raise InputError(f"The scores go up to {matrix.max():.4g}. Apply a softmax or sigmoid to logits.")
    if matrix.ndim == 1:
        return np.column_stack([1 - matrix, matrix])
    sums = matrix.sum(axis=1)
    worst = np.abs(sums - 1).argmax()
    if abs(sums[worst] - 1) > SUM_TOLERANCE:
        raise InputError(f"Row {worst} of the scores sums to {sums[worst]:.4g}. Pass probabilities that sum to 1.")
    return matrix


def as_weights(weights: ArrayLike) -> np.ndarray:
    array = as_numbers(weights, "weights")
    if array.ndim != 1 or not array.any():
        raise InputError("The weights must be one number per case, and not all 0.")
    return array


def as_labels(labels: ArrayLike, role: str) -> list[Hashable]:
    # As objects, since NumPy would turn a NaN among strings into the class "nan".
    array = as_array(labels, role, object)
    if array.ndim != 1 or not all(isinstance(label, Hashable) for label in array):
        raise InputError(f"The {role} have shape {array.shape}. Pass one label per case, not one-hot rows.")
    for label in set(array):
        if not isinstance(label, str | Real | np.bool_) or (isinstance(label, float | np.floating) and label % 1 != 0):
            raise InputError(f"The {role} hold {label!r}. Use text or whole numbers, and drop cases without a label.")
    return array.tolist()


def as_indices(values: ArrayLike, count: int, role: str) -> np.ndarray:
    array = as_array(values, role)
    if array.ndim != 1 or array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= count:
        raise InputError(f"The {role} must be indices from 0 to {count - 1}. For labels, use Predictions.from_labels.")
    return array.astype(np.intp)


def as_classes(classes: Iterable[Hashable]) -> tuple[Hashable, ...]:
    names = tuple(name.item() if isinstance(name, np.generic) else name for name in classes)
    if len(set(names)) < max(len(names), 2):
        raise InputError(f"The classes are {names}. Name at least two with classes=, each once.")
    return names


def require_small_matrix(count: int) -> None:
    if count > MOST_CLASSES:
        raise InputError(
            f"There are {count:,} classes, over the limit of {MOST_CLASSES:,} for a matrix of counts or costs. "
            "Pass class labels, not ids or measurements."
        )


def require_columns(scores: np.ndarray, classes: tuple[Hashable, ...]) -> None:
    if scores.shape[1] != len(classes):
        raise InputError(
            f"The scores cover {scores.shape[1]} classes and the labels {len(classes)}. Name each column with classes=."
        )


def in_order(labels: set[Any]) -> list[Hashable]:
    try:
        return sorted(labels)
    except TypeError as error:
        raise InputError("The labels mix text and numbers. Use one kind for predictions and truth.") from error


def indices(labels: list[Hashable], classes: tuple[Hashable, ...]) -> np.ndarray:
    places = {name: index for index, name in enumerate(classes)}
    try:
        return np.array([places[label] for label in labels], np.intp)
    except KeyError as error:
        raise InputError(f"{error.args[0]!r} is not one of the classes {classes}. Check its spelling.") from error
