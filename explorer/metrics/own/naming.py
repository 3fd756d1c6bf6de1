"""The names of measures that differ only in their parameters."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from numbers import Real
from typing import Any

import numpy as np

from explorer.errors import InputError
from explorer.metrics.own.function import UserMeasure


def is_plain(value: Any) -> bool:
    """Whether a value's text tells it from every other."""
    if isinstance(value, tuple | list):
        return all(map(is_plain, value))
    return value is None or isinstance(value, str | Real | np.bool_)


def _text(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")
    if isinstance(value, tuple | list) and is_plain(value):
        return "x".join(map(_text, value))
    return str(value) if is_plain(value) else getattr(value, "__name__", type(value).__name__)


def named_by(own: UserMeasure, values: Mapping[str, Any]) -> UserMeasure:
    """As `near_sigma=2`, which needs no quotes in a shell, a list of names or a signature."""
    if not values:
        return own
    parts = [f"{name}={_text(value)}" for name, value in values.items()]
    name = re.sub(r"[^\w.=+-]", "", "_".join([own.name, *parts]))
    return replace(own, name=name, label=f"{own.label or own.name} ({', '.join(parts)})")


def on_grid(own: UserMeasure, parameters: Mapping[str, Any]) -> tuple[UserMeasure, ...]:
    """A measure for each combination of the parameters that have several values."""
    axes = {
        name: list(each) for name, each in parameters.items() if isinstance(each, list | tuple | range | np.ndarray)
    }
    found = tuple(
        named_by(replace(own, parameters=tuple((dict(own.parameters) | {**parameters, **point}).items())), point)
        for point in _points(axes)
    )
    if not found or len({each.name for each in found}) < len(found):
        raise InputError(f"The parameters of {own.name} need at least one value each, and no two alike.")
    return found


def _points(axes: Mapping[str, list[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
