"""The address: the workspace's data and place, and what each page keeps beside them, such as a tab or a filter.

A page calls `workspace.address.keep("benchmark", self, "tab", "measure")` once. From then on, those parameters are
written to the address whenever they differ from their defaults, and are set from it on a reload, Back or Forward.
"""

import math
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import parse_qs, urlencode

import param

from explorer.app.data.request import each_in_full
from explorer.app.data.sources import SOURCE_KEYS
from explorer.errors import ExplorerError
from explorer.protocols.signature import get_protocol

if TYPE_CHECKING:
    from explorer.app.workspace import Workspace

PAGES = {"audit": "Audit", "benchmark": "Benchmark", "choose": "Choose", "meta": "Meta-measures", "learn": "Learn"}
_PROTOCOL_OF, _EXCLUDED_OF = "protocol.", "exclude."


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


class WorkspaceAddress(AddressState):
    """Writes a workspace as a query, and takes it to where a query points."""

    def __init__(self, workspace: "Workspace") -> None:
        super().__init__()
        self._workspace = workspace
        self._refused = ("", "")
        """A query whose data could not be opened, and why. It stays in the address, for a reload to try again."""
        self.param.watch(lambda event: setattr(workspace, "problem", event.new or workspace.problem), "refusal")

    @property
    def query(self) -> str:
        workspace, (query, refusal) = self._workspace, self._refused
        if workspace.problem == refusal != "":
            return query
        place = {name: getattr(workspace, name) for name in ("page", "image", "method", "versus")}
        place["dataset"] = workspace.dataset if len(workspace.datasets) > 1 else ""
        chosen, lists = workspace.opened.chosen, workspace.exclusion_lists.by_name
        if len(chosen) == len(workspace.datasets) and len(set(chosen.values())) == 1:
            place["protocol"] = chosen[workspace.dataset]
        else:
            place |= {_PROTOCOL_OF + name: settings for name, settings in chosen.items()}
        place |= {_EXCLUDED_OF + name: text for name, text in lists.items() if name != workspace.dataset}
        place["exclude"] = workspace.exclude
        if workspace.page == "learn":  # A lesson's address is handed out, so it says no more than it must.
            place |= {"lesson": workspace.lesson, "image": "", "method": "", "versus": ""}
        given = {name: value for name, value in (place | workspace.source).items() if value}
        return urlencode(given | self.values(self._scopes), doseq=True, safe="/:|,")

    def follow(self, query: str) -> None:
        """Go where a query points. What cannot be restored is named, and the rest still opens."""
        workspace, given = self._workspace, parse_qs(query.lstrip("?"))
        source = {name: given[name] for name in SOURCE_KEYS if name in given}
        place = {"page": "audit", "versus": "", "lesson": ""}
        place |= {name: given[name][0] for name in ("dataset", "image", "method", *place) if name in given}
        view = {name: values[0] for name, values in given.items()}
        self.expect(view)
        problem, pending = "", None
        if place["page"] not in PAGES:
            problem = f"There is no page named {place['page']!r}. Choose from: {', '.join(PAGES)}."
            place["page"] = "audit"
        try:
            for_all = get_protocol(view["protocol"]) if "protocol" in view else None
            own = {name: get_protocol(text) for name, text in _by_set(view, _PROTOCOL_OF).items()}
        except ExplorerError as error:
            problem, for_all, own = str(error), None, {}
        wanted = {name: for_all or own.get(name, suited) for name, suited in workspace.opened.suited.items()}
        is_open = (source, each_in_full(wanted)) == (workspace.source, each_in_full(workspace.protocols))
        if workspace.datasets and is_open:
            workspace.go(**place)
        elif not workspace.open_as_given(source, for_all or own, **place):
            problem, pending = workspace.problem, workspace.pending
            self._refused = query.lstrip("?"), problem
            workspace.open_start(page=place["page"])
        excluded = {} if problem and self._refused[1] == problem else view
        workspace.exclusion_lists.replace(excluded.get("exclude", ""), _by_set(excluded, _EXCLUDED_OF))
        named = ("dataset", "image", "method", "versus")
        lost = [place[name] for name in named if name in place and place[name] != getattr(workspace, name)]
        lost += [name for name in own if name not in workspace.protocols]
        self.restore(self._scopes, view)
        if workspace.page == "audit" and workspace.measure not in ("", workspace.chosen_measure.name):
            lost, workspace.measure = [*lost, workspace.measure], ""
        unknown = f"The address names {lost[0]!r}, which this data does not have." if lost else ""
        workspace.param.update(problem=problem or unknown or self.refusal, pending=pending)

    @property
    def _scopes(self) -> tuple[str, str]:
        page = self._workspace.page
        return page, f"{page}/{self._workspace.protocol.family}"


def _by_set(view: Mapping[str, str], prefix: str) -> dict[str, str]:
    return {key.removeprefix(prefix): text for key, text in view.items() if key.startswith(prefix)}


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
