"""One user's state: the open data, the protocol, and where they are. It holds no widgets."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlencode

import param

from explorer._zips import is_saved_result
from explorer.app.address import AddressState
from explorer.app.start import Start
from explorer.data.datasets.bundled import samples
from explorer.data.datasets.confinement import outside
from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.datasets.layout import name_methods
from explorer.data.datasets.toolkit import is_toolkit_file
from explorer.data.formats.encodings import text_encoding
from explorer.errors import ExplorerError, InputError
from explorer.evaluation.carried import carried_protocol
from explorer.evaluation.inputs import open_inputs
from explorer.evaluation.pairs import mask_check
from explorer.evaluation.suggest import suggest_protocol
from explorer.metrics.catalogue import get_measure
from explorer.metrics.measure import Measure
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol

Source = dict[str, list[str]]
"""Where data comes from, as in a URL: `data`, or `gt` with `pred` and `images`. Empty means the start's."""

SAMPLES, DROPPED = "samples", "dropped"
PAGES = {"audit": "Audit", "benchmark": "Benchmark", "choose": "Choose", "meta": "Meta-measures", "learn": "Learn"}
_SOURCE_KEYS = ("data", "gt", "pred", "images", "groups")


class Workspace(param.Parameterized):
    page = param.String("audit")
    datasets = param.Parameter((), doc="Every open data set.")
    dataset = param.String(doc="The name of the one in view.")
    protocol = param.Parameter()
    image = param.String()
    method = param.String()
    versus = param.String(doc="A second method to show beside the first.")
    measure = param.String(doc="The one that Audit explains, and orders images by. Empty means the first.")
    exclude = param.String(doc='The images that Benchmark leaves out: "flagged", or names with commas between.')
    result = param.Parameter(doc="The benchmark's result for the open data, once there is one.")
    lesson = param.String()
    problem = param.String(doc="Why the last request could not be met.")
    remark = param.String(doc="What to look at on this page and image. It goes when they do.")

    def __init__(self, start: Start, **params: Any) -> None:
        super().__init__(protocol=start.protocol, **params)
        self.start = start
        self.address = AddressState()
        self.address.param.watch(lambda event: setattr(self, "problem", event.new or self.problem), "refusal")
        self.address.keep("audit", self, "measure")
        self.address.keep("benchmark", self, "exclude")
        self.param.watch(lambda *_: setattr(self, "remark", ""), ["page", "datasets", "dataset", "image", "method"])
        self.source: Source = {}
        self._carried: Protocol | None = None
        self.wanted: Source = {}
        """The data last asked for. After a refusal, other options or a reload try it again."""
        self._refused_address = ("", "")
        self.dropped: dict[str, Any] = {}
        self._mask_checks: dict[tuple[str, str], Any] = {}
        self._settled: dict[str, Protocol] = {}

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

    def open(self, source: Source, protocol: Protocol | None = None, **place: str) -> bool:
        """Switch to other data or another protocol. A refusal is kept in `problem`, and nothing changes."""
        self.wanted = source
        try:
            loaded, carried = self._load(source, protocol or self.protocol), self._carried_by(source)
        except ExplorerError as error:
            self.problem = str(error)
            return False
        self._carried = carried
        self._adopt(source, *loaded, place)
        return True

    def open_start(self, **place: str) -> None:
        """Go back to the data as it was paired when the server started, which cannot be refused."""
        start, self._carried = self.start, None
        self._adopt({}, start.datasets or self._load({}, start.protocol)[0], start.protocol, start.result, place)

    def reopen(self) -> None:
        """Pair the files again and drop the scores, unless the files for new ones are not there."""
        from explorer.evaluation.running.freshness import drift

        try:
            datasets, protocol, saved = self._load(self.source, self.protocol)
            if saved is not None and (gone := drift(saved).gone):
                raise InputError(
                    f"{gone[0]} is no longer there, so the saved result cannot be scored again. "
                    "Under Data, open the folder where its files are now."
                )
        except ExplorerError as error:
            self.problem = str(error)
        else:
            # Views keep what they have read for as long as its case is the same object.
            fresh = tuple(replace(each, cases=tuple(map(replace, each.cases))) for each in datasets)
            self._adopt(self.source, fresh, protocol, None, {})

    def _adopt(
        self, source: Source, datasets: tuple[Dataset, ...], protocol: Protocol, result: Any, place: Mapping[str, str]
    ) -> None:
        self.source, self._mask_checks, self._settled = source, {}, {}
        if protocol.family != self.protocol.family:
            place = {**place, "measure": ""}
        self.param.update(
            datasets=datasets, protocol=protocol, result=result, problem="", **self._placed(datasets, place)
        )

    def suited(self, source: Source) -> Protocol:
        """A protocol that suits some data. The one in use is kept if it does, with its options."""
        if any(map(self._is_saved, source.get("data", ()))):
            return self.protocol
        if carried := self._carried_by(source):
            return carried
        suggested = suggest_protocol(**self._inputs(source))
        if self.protocol == self._carried:  # It was meant for the data that is being left.
            return suggested
        is_kept = suggested.family == self.protocol.family and self.protocol.name not in ("semantic", "medical")
        return self.protocol if is_kept or suggested.name == self.protocol.name else suggested

    def go(self, **place: str) -> None:
        """Move to another page, data set, image or method, keeping whatever is not named and still exists."""
        self.param.update(**self._placed(self.datasets, place))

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
    def _scopes(self) -> tuple[str, str]:
        return self.page, f"{self.page}/{self.protocol.family}"

    @property
    def query(self) -> str:
        address, refusal = self._refused_address
        if self.problem == refusal != "":
            return address
        place = {name: getattr(self, name) for name in ("page", "image", "method", "versus")}
        place["dataset"] = self.dataset if len(self.datasets) > 1 else ""
        place["protocol"] = self.protocol._settings if self._carried or self.protocol != self.start.protocol else ""
        if self.page == "learn":  # A lesson's address is handed out, so it says no more than it must.
            place |= {"lesson": self.lesson, "image": "", "method": "", "versus": ""}
        given = {name: value for name, value in (place | self.source).items() if value}
        return urlencode(given | self.address.values(self._scopes), doseq=True, safe="/:|,")

    def restore(self, query: str) -> None:
        """Go where an address points. What cannot be restored is named, and the rest still opens."""
        given = parse_qs(query.lstrip("?"))
        source = {name: given[name] for name in _SOURCE_KEYS if name in given}
        place = {"page": "audit", "versus": "", "lesson": ""}
        place |= {name: given[name][0] for name in ("dataset", "image", "method", *place) if name in given}
        view = {name: values[0] for name, values in given.items()}
        self.address.expect(view)
        problem, protocol = "", self.start.protocol
        if place["page"] not in PAGES:
            problem = f"There is no page named {place['page']!r}. Choose from: {', '.join(PAGES)}."
            place["page"] = "audit"
        try:
            protocol = (
                get_protocol(given["protocol"][0]) if "protocol" in given else self._carried_by(source) or protocol
            )
        except ExplorerError as error:
            problem = str(error)
        if self.datasets and (source, protocol) == (self.source, self.protocol):
            self.go(**place)
        elif not self.open(source, protocol, **place):
            problem = self.problem
            self._refused_address = query.lstrip("?"), problem
            self.open_start(page=place["page"])
        named = ("dataset", "image", "method", "versus")
        lost = [place[name] for name in named if place.get(name, getattr(self, name)) != getattr(self, name)]
        self.address.restore(self._scopes, view)
        if self.page == "audit" and self.measure not in ("", self.chosen_measure.name):
            lost, self.measure = [*lost, self.measure], ""
        unknown = f"The address names {lost[0]!r}, which this data does not have." if lost else ""
        self.problem = problem or unknown or self.address.refusal

    def allowed(self, path: str) -> Path:
        """The path, unless the server is shared and it lies outside the folders given at its start."""
        try:
            real = Path(path).expanduser().resolve()
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"{path}: it is not a usable path ({error}). Check it.") from error
        if self.start.confined and not any(real.is_relative_to(root.resolve()) for root in self.start.roots):
            raise outside(path)
        return real

    def _carried_by(self, source: Source) -> Protocol | None:
        data = source.get("data", [])
        if len(data) != 1 or data[0].partition(":")[0] in (SAMPLES, DROPPED):
            return None
        file = carried_protocol(self.allowed(data[0]))
        return get_protocol(file) if file else None

    def _is_saved(self, path: str) -> bool:
        return path.lower().endswith(".zip") and is_saved_result(self.allowed(path))

    def _load(self, source: Source, protocol: Protocol) -> tuple[tuple[Dataset, ...], Protocol, Any]:
        data = source.get("data", [])
        if not source and self.start.pair:
            return tuple(self.start.pair(protocol)), protocol, None
        if not source and self.start.datasets:
            return self.start.datasets, protocol, self.start.result if protocol == self.start.protocol else None
        if len(data) == 1 and self._is_saved(data[0]):
            from explorer.evaluation.results.result import load_result

            saved = Start.from_result(load_result(self.allowed(data[0])))
            return saved.datasets, saved.protocol, saved.result
        with text_encoding(protocol.reading.encoding):
            return tuple(open_inputs(**self._inputs(source), protocol=protocol)), protocol, None

    def _inputs(self, source: Source) -> Mapping[str, Any]:
        data = source.get("data", [SAMPLES])
        extras: dict[str, Any] = {
            name: self.allowed(source[name][0]) for name in ("images", "groups") if name in source
        }
        if "gt" in source:
            methods = {name: self.allowed(str(path)) for name, path in name_methods(source.get("pred", [])).items()}
            gt = self.allowed(source["gt"][0])
            if len(methods) == 1 and not self.start.confined and is_toolkit_file(gt):
                return {"gt": gt, "preds": next(iter(methods.values())), **extras}
            return {"gt": gt, "preds": methods, **extras}
        if data == [DROPPED]:
            if not self.dropped:
                raise InputError("Dropped files last only as long as their tab. Drop them again.")
            return self.dropped
        if data[0].partition(":")[0] == SAMPLES:
            root = samples(data[0].partition(":")[2] or "maps")
            return {"gt": {"Samples": root} if (root / "gt").is_dir() else root}
        return {"gt": [self.allowed(path) for path in data], "groups": extras.get("groups")}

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
