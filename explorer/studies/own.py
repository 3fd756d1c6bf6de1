"""The errors, properties and meta-measures that users have registered, by which plugins bring them to every study."""

from collections.abc import Container
from typing import Any

from explorer.errors import InputError

ALL = "all"
"""Among names, it stands for ours and every registered one."""
_OWN: dict[tuple[str, str], Any] = {}
"""By noun and name."""


def register(noun: str, name: Any, function: Any, taken: Container[str], item: Any) -> None:
    if not isinstance(name, str) or not name.isidentifier() or not callable(function):
        raise InputError(f"Your {noun} needs a name of letters, digits and _, and a function.")
    if name in taken or name == ALL:
        raise InputError(f"The name {name!r} is taken, so your {noun} cannot have it. Choose another.")
    _OWN[noun, name] = item


def registered(noun: str) -> dict[str, Any]:
    """This loads installed plugins, so ask only for a list, or for a name that is not built in."""
    from explorer.metrics.own.plugins import load_installed

    mine = dict(_OWN)
    load_installed()
    _OWN.update(mine)  # What the user has registered comes first.
    return {name: item for (kind, name), item in list(_OWN.items()) if kind == noun}


def found(noun: str, name: str) -> Any:
    """None if there is none. It loads nothing, as the name may come from a saved file."""
    return _OWN.get((noun, name))


def everything() -> tuple[Any, ...]:
    return tuple(_OWN.values())
