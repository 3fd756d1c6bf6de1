"""Choosing errors and properties: by name, as functions, or as mappings from a name to a function."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from explorer.errors import InputError

Item = TypeVar("Item")


def chosen_from(
    given: Any, known: Mapping[str, Item], own: Callable[[str, Callable], Item], noun: str, kind: type
) -> dict[str, Item]:
    """By name. `own` wraps a user's function as one of the `kind`."""
    if isinstance(given, str):
        given = [part.strip() for part in given.split(",") if part.strip()]
    found: dict[str, Any] = {}
    for item in given if isinstance(given, list | tuple | set | frozenset) else [given]:
        if isinstance(item, str):
            if item not in known:
                raise InputError(f"There is no {noun} named {item!r}. Choose from: {', '.join(known)}.")
            found[item] = known[item]
            continue
        named = item if isinstance(item, Mapping) else {getattr(item, "name", getattr(item, "__name__", "")): item}
        for name, each in named.items():
            is_wrapped = isinstance(each, kind)
            if not (is_wrapped or callable(each)):
                raise InputError(f"{each!r} is no {noun}. Pass a name, a function, or {{'name': function}}.")
            if not isinstance(name, str) or name in ("", "<lambda>") or name in found:
                raise InputError(f"Each {noun} needs a name of its own. Pass yours as {{'name': function}}.")
            found[name] = each if is_wrapped else own(name, each)
    if not found:
        raise InputError(f"No {noun} was chosen. Choose from: {', '.join(known)}.")
    return found


def require_free(name: Any, function: Any, built_in: Mapping[str, Any], noun: str) -> None:
    if not isinstance(name, str) or not name.isidentifier() or not callable(function):
        raise InputError(f"Your {noun} needs a name of letters, digits and _, and a function.")
    if name in built_in:
        raise InputError(f"The name {name!r} is taken by a built-in {noun}. Choose another.")
