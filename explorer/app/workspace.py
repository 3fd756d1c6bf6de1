"""One user's state: the open data sets, the protocol of each, and where they are. It holds no widgets.

Every change of data or protocol is a `Request`, which `_meet` carries out whole or not at all.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import param

from explorer.app.address import WorkspaceAddress
from explorer.app.data import sources
from explorer.app.data.request import Request, in_full
from explorer.app.data.sources import Found, Source
from explorer.app.data.trial import newly_refused
from explorer.app.exclusion_lists import ExclusionLists
from explorer.app.start import Start
from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.datasets.exclusion import FLAGGED, with_exclusions
from explorer.errors import ExplorerError, InputError
from explorer.evaluation.pairs import mask_check
from explorer.metrics.catalogue import get_measure
from explorer.metrics.measure import Measure
from explorer.protocols.protocol import Protocol


class _Choice(NamedTuple):
    """The protocol that a data set had, and the one that suited it then."""

    protocol: Protocol
    suited: Protocol

    def over(self, suited: Protocol) -> Protocol:
        """What suits a set can change, as when a list of classes is dropped beside it."""
        if in_full(self.protocol) == in_full(self.suited):
            return suited
        if not self.protocol.family == self.suited.family == suited.family:
            return self.protocol
        return self.protocol._with({key: new for key, new in suited.options.items() if new != self.suited.option(key)})


class Workspace(param.Parameterized):
    page = param.String("audit")
    datasets = param.Parameter((), doc="Every open data set.")
    dataset = param.String(doc="The name of the one in view.")
    protocol = param.Parameter(doc="That of the data set in view.")
    image = param.String()
    method = param.String()
    versus = param.String(doc="A second method to show beside the first.")
    measure = param.String(doc="The one that Audit explains, and orders images by. Empty means the first.")
    exclude = param.String(doc='What is left out: "flagged", or some images of the data set in view.')
    result = param.Parameter(doc="The benchmark's result for the data sets in `together`, once there is one.")
    lesson = param.String()
    problem = param.String(doc="Why the last request could not be met.")
    remark = param.String(doc="What to look at on this page and image. It goes when they do.")
    pending = param.Parameter(doc="The request that `problem` is about, if another protocol could mend it.")

    def __init__(self, start: Start, **params: Any) -> None:
        super().__init__(protocol=start.protocol, **params)
        self.start = start
        self.address = WorkspaceAddress(self)
        self.exclusion_lists = ExclusionLists(self)
        self.address.keep("audit", self, "measure")
        self.param.watch(lambda *_: setattr(self, "remark", ""), ["page", "datasets", "dataset", "image", "method"])
        self.opened = Request({}, Found(()), {})
        self._results: dict[tuple[str, ...], Any] = {}
        self._chosen: dict[str, _Choice] = {}
        """By a data set's key, so that it has its own protocol again when it is opened again."""
        self._drops: set[object] = set()
        """Their files stay for as long as Back can lead to them."""
        self._mask_checks: dict[tuple[str, str], Any] = {}
        self._settled: dict[str, Protocol] = {}
        self.param.watch(lambda _: self._results.update({self._together(self.dataset): self.result}), "result")
        self.param.watch(lambda _: self.problem or self.param.update(pending=None), "problem")

    @property
    def source(self) -> Source:
        return self.opened.source

    @property
    def protocols(self) -> Mapping[str, Protocol]:
        return self.opened.protocols

    @property
    def alike(self) -> tuple[Dataset, ...]:
        """The data sets that have the very protocol of the one in view."""
        return tuple(each for each in self.datasets if self.protocols[each.name] == self.protocol)

    @property
    def together(self) -> tuple[tuple[Dataset, Protocol], ...]:
        """The data sets that share a table with the one in view, as they have its measures; each with its protocol."""
        names = self._together(self.dataset)
        return tuple((each, self.protocols[each.name]) for each in self.datasets if each.name in names)

    @property
    def current(self) -> Dataset:
        return next(each for each in self.datasets if each.name == self.dataset)

    @property
    def case(self) -> Case:
        return self.current.case(self.image)

    @property
    def settled(self) -> Protocol:
        """The protocol, with what the data set in view decides filled in."""
        if self.dataset not in self._settled:
            self._settled[self.dataset] = self.protocol._settled(self.current)
        return self._settled[self.dataset]

    @property
    def chosen_measure(self) -> Measure:
        with suppress(ExplorerError):  # It is empty, or an address named one that there is not.
            return get_measure(self.measure, self.protocol.family)
        return self.protocol._entries()[0]

    def holds_masks(self, method: str) -> bool:
        check = mask_check(self.current, method, self.protocol)
        return self._mask_checks.setdefault((self.dataset, method), check)()

    def open(self, source: Source, protocol: Protocol | Mapping[str, Protocol] | None = None, **place: str) -> bool:
        """Switch to other data. A set without a protocol here gets the one that it last had, or one that suits it.

        A refusal is kept in `problem`, and nothing changes.
        """
        return self._open(source, protocol, self._chosen, place)

    def open_as_given(self, source: Source, protocol: Protocol | Mapping[str, Protocol], **place: str) -> bool:
        """As `open`, but a set without a protocol here gets the one that suits it, whatever it last had."""
        return self._open(source, protocol, {}, place)

    def apply(self, protocols: Mapping[str, Protocol], *, to_pending: bool = False, **place: str) -> bool:
        """Give some data sets other protocols. A saved result is then scored afresh."""
        request = self.pending if to_pending else self.opened
        wanted = {**request.protocols, **protocols}
        for each in request.found.sets if request.source == self.source else ():
            old, new = self.protocols.get(each.name), wanted[each.name]
            if old is not None and old != new and (error := newly_refused(each, old, new)):
                return self.refuse(error, replace(request, protocols=wanted, refused=each.name))
        return self.open(request.source, wanted, **place)

    def reopen(self) -> bool:
        """Pair the files again, and drop the scores."""
        rescored = {} if self.opened.found.saved is None else {"rescored": ["1"]}
        return self.open(self.source | rescored, self.protocols)

    def relocate(self, folder: str) -> bool:
        """Point a saved result at its files' new place."""
        return self.open(self.source | {"moved": [folder]}, self.protocols)

    def open_start(self, **place: str) -> None:
        """Go back to the data as it was paired when the server started, which cannot be refused."""
        found = sources.as_started(self.start)
        self._meet(Request({}, found, {each.name: each.suited for each in found.sets}), place)

    def refuse(self, problem: object, pending: Request | None = None) -> bool:
        self.param.update(problem=str(problem), pending=pending)
        return False

    def _open(
        self,
        source: Source,
        given: Protocol | Mapping[str, Protocol] | None,
        chosen: Mapping[str, _Choice],
        place: Mapping[str, str],
    ) -> bool:
        protocols: Iterable[Protocol] = [given] if isinstance(given, Protocol) else (given or {}).values()
        try:
            found = sources.find(source, self.start, max((each.reading.encoding for each in protocols), default=""))
        except ExplorerError as error:
            return self.refuse(error)
        named = {each.name: given for each in found.sets} if isinstance(given, Protocol) else given or {}
        earlier = {each.key: chosen[each.key].over(each.suited) for each in found.sets if each.key in chosen}
        own = {each.name: named.get(each.name) or earlier.get(each.key, each.suited) for each in found.sets}
        request = Request(source, found, own)
        if found.saved is not None and "rescored" not in source and request.chosen:
            return self._open(source | {"rescored": ["1"]}, own, chosen, place)
        return self._meet(request, place)

    def _meet(self, request: Request, place: Mapping[str, str]) -> bool:
        found, paired = request.found, []
        for each in found.sets:
            try:
                paired.append(each.pair(request.protocols[each.name]))
            except ExplorerError as error:
                return self.refuse(error, replace(request, refused=each.name))
        try:
            datasets = tuple(with_exclusions(paired, found.exclude))
        except InputError as error:
            return self.refuse(error)
        if request.source == self.source:  # Views keep what they have read for as long as its case is the same object.
            datasets = tuple(replace(each, cases=tuple(map(replace, each.cases))) for each in datasets)
        self.opened, self._results, self._mask_checks, self._settled = request, {}, {}, {}
        self._drops.add(found.drop)
        if found.saved is None:
            self._chosen |= {
                each.key: _Choice(request.protocols[each.name], each.suited) for each in found.sets if each.key
            }
        elif "rescored" not in request.source:
            groups = {self._together(name) for name in request.protocols}
            self._results = {names: found.saved._only(*names) for names in groups}
        self.param.update(datasets=datasets, problem="", pending=None, **self._viewed(datasets, place))
        return True

    def go(self, **place: str) -> None:
        """Move to another page, data set, image or method, keeping whatever is not named and still exists."""
        self.param.update(**self._viewed(self.datasets, place))

    def step(self, what: str, by: int, among: Sequence[str] | None = None) -> None:
        """To another image or method. The compared method is passed over, unless it is the only other."""
        if among is None and what == "image":
            among = [case.name for case in self.current.cases]
        elif among is None:
            methods = self.current.methods
            among = [each for each in methods if each != self.versus or len(methods) == 2]
        if (now := getattr(self, what)) in among:
            self.go(**{what: among[(among.index(now) + by) % len(among)]})
        elif among:
            self.go(**{what: among[0 if by > 0 else -1]})

    @property
    def query(self) -> str:
        return self.address.query

    def restore(self, query: str) -> None:
        self.address.follow(query)

    def allowed(self, path: str) -> Path:
        """The path, unless the server is shared and it lies outside the folders given at its start."""
        return sources.allowed(path, self.start)

    def _together(self, dataset: str) -> tuple[str, ...]:
        columns = {name: (protocol.family, protocol.measures) for name, protocol in self.protocols.items()}
        return tuple(name for name in columns if columns[name] == columns[dataset])

    def _viewed(self, datasets: Sequence[Dataset], place: Mapping[str, str]) -> dict[str, Any]:
        """A place, with the protocol and the result that go with its data set."""
        values: dict[str, Any] = self._placed(datasets, place)
        protocol, result = self.protocols[values["dataset"]], self._results.get(self._together(values["dataset"]))
        # Setting either to the value that it has would still redraw every page.
        if protocol is not self.protocol and (protocol != self.protocol or in_full(protocol) != in_full(self.protocol)):
            values["protocol"] = protocol
        if result is not self.result:
            values["result"] = result
        if protocol.family != self.protocol.family:
            values["measure"] = ""
        if self.exclude != FLAGGED:
            values.setdefault("exclude", self.exclusion_lists.of(values["dataset"]))
        return values

    def _placed(self, datasets: Sequence[Dataset], place: Mapping[str, str]) -> dict[str, str]:
        def choose(name: str, names: Sequence[str]) -> str:
            wanted = place.get(name, getattr(self, name))
            return wanted if wanted in names else names[0]

        name = choose("dataset", [each.name for each in datasets])
        dataset = next(each for each in datasets if each.name == name)
        method = choose("method", dataset.methods)
        if method == self.versus and "versus" not in place:  # Opening the compared method swaps the two.
            place = {**place, "versus": self.method}
        return dict(place) | {
            "dataset": name,
            "image": choose("image", [case.name for case in dataset.cases]),
            "method": method,
            "versus": choose("versus", ["", *(each for each in dataset.methods if each != method)]),
        }
