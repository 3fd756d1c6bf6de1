"""Sharing what a measure derives from a ground truth alone among all the methods scored on it."""

import functools
from collections.abc import Callable
from typing import TypeVar
from weakref import WeakKeyDictionary

from explorer.metrics.maps.pair import Truth

Value = TypeVar("Value")


def per_truth(derive: Callable[[Truth], Value]) -> Callable[[Truth], Value]:
    """Remember a function's result for as long as its truth lives. The result must not hold the truth."""
    known: WeakKeyDictionary[Truth, Value] = WeakKeyDictionary()

    @functools.wraps(derive)
    def remembered(truth: Truth) -> Value:
        if truth not in known:
            known[truth] = derive(truth)
        return known[truth]

    return remembered
