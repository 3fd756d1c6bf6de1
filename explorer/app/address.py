"""What each page keeps in the address, beside the workspace's place: a tab, a threshold, a filter.

A page calls `workspace.address.keep("benchmark", self, "tab", "measure")` once. From then on, those parameters are
written to the address whenever they differ from their defaults, and are set from it on a reload, Back or Forward.
"""

import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import param


class _Kept(NamedTuple):
    owner: param.Parameterized
    name: str
    default: Any
    watcher: param.parameterized.Watcher


class AddressState(param.Parameterized):
    """A scope is a page's name, or "page/family" for what a page shows of one family of data."""

    changed = param.Event()
    refusal = param.String(doc="What the address asked for that cannot be.")

    def __init__(self) -> None:
        super().__init__()
        self._kept: dict[tuple[str, str], _Kept] = {}
        self._waiting: dict[str, str] = {}

    def keep(self, scope: str, owner: param.Parameterized, *names: str, prefix: str = "", **defaults: Any) -> None:
        """Keep parameters that hold text, numbers, booleans or a tuple of integers. Each key is `prefix` + its name.

        A parameter given by keyword has that default in place of its own. Call again when the default changes.
        """
        for name, default in ({name: owner.param[name].default for name in names} | defaults).items():
            key = prefix + name
            if old := self._kept.get((scope, key)):
                old.owner.param.unwatch(old.watcher)
            watcher = owner.param.watch(lambda _: self.param.trigger("changed"), name)
            self._kept[scope, key] = kept = _Kept(owner, name, default, watcher)
            if key in self._waiting:
                self._set(key, kept, self._waiting.pop(key))
        self.param.trigger("changed")

    def values(self, scopes: Collection[str]) -> dict[str, str]:
        now = {key: kept for (scope, key), kept in self._kept.items() if scope in scopes}
        values = {key: getattr(kept.owner, kept.name) for key, kept in now.items()}
        return {key: _written(value) for key, value in values.items() if value != now[key].default}

    def expect(self, given: Mapping[str, str]) -> None:
        """Hold an address's values for the pages that are about to be built."""
        self._waiting, self.refusal = dict(given), ""

    def restore(self, scopes: Collection[str], given: Mapping[str, str]) -> None:
        """Set what is already kept. Whatever the address leaves out goes back to its default."""
        for scope, key in [each for each in self._kept if each[0] in scopes]:
            self._waiting.pop(key, None)
            self._set(key, self._kept[scope, key], given.get(key))

    def _set(self, key: str, kept: _Kept, text: str | None) -> None:
        spec = kept.owner.param[kept.name]
        try:
            value = kept.default if text is None else _parsed(spec, text)
            spec._validate(value)
        except ValueError:
            value, self.refusal = kept.default, f"The address has {key}={text}, which is not one of its values."
        setattr(kept.owner, kept.name, value)


def _written(value: Any) -> str:
    if value is None or isinstance(value, tuple):
        return ",".join(map(str, value or ["none"]))
    return f"{value:.6g}" if isinstance(value, float) else str(int(value) if isinstance(value, bool) else value)


def _parsed(spec: param.Parameter, text: str) -> Any:
    if isinstance(spec, param.Tuple):
        return None if text == "none" else tuple(map(int, text.split(",")))
    if isinstance(spec, param.Boolean):
        return bool(int(text))
    if isinstance(spec, param.Integer):
        return int(text)
    if isinstance(spec, param.Number):
        if not math.isfinite(float(text)):
            raise ValueError(text)
        return float(text)
    return text
