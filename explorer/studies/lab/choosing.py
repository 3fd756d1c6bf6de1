"""Choosing errors and properties: by name, as functions, or as mappings from a name to a function."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from explorer.errors import InputError
from explorer.studies.own import ALL, registered

Item = TypeVar("Item")


def chosen_from(
    given: Any, built_in: Mapping[str, Item], own: Callable[[str, Callable], Item], noun: str, kind: type
) -> dict[str, Item]:
    """By name. `own` wraps a user's function as one of the `kind`. By default, the built-in ones."""
    given = list(built_in) if given is None else given
    if isinstance(given, str):
        given = [part.strip() for part in given.split(",") if part.strip()]
    found: dict[str, Any] = {}
    for item in given if isinstance(given, list | tuple | set | frozenset) else [given]:
        if isinstance(item, str):
            known = built_in if item in built_in else {**built_in, **registered(noun)}
            if item not in (*known, ALL):
                raise InputError(f"There is no {noun} named {item!r}. Choose from: {', '.join(known)}.")
            found |= known if item == ALL else {item: known[item]}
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
        raise InputError(f"No {noun} was chosen. Choose from: {', '.join(built_in)}.")
    return found


def require_no_greys(given: Any, grey_only: Iterable[str]) -> None:
    """Label maps cannot hold greys, so what needs them is refused by its name, and not as unknown."""
    names = given.split(",") if isinstance(given, str) else given if isinstance(given, list | tuple | set) else ()
    if named := [name for name in grey_only if name in (each.strip() for each in names if isinstance(each, str))]:
        raise InputError(f"{named[0]} needs greys, which label maps cannot hold. Leave it out.")
