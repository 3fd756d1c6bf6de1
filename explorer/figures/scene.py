"""What a panel is drawn from: one method's prediction for one image, and how it is viewed."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.masks.grids import fit_scan
from explorer.data.masks.labels import LabelMap
from explorer.data.notes import Notice, listed
from explorer.errors import InputError
from explorer.evaluation.pairs import LONE_TRUTH, CaseReader, mask_check, nothing_but_void, notices_of
from explorer.evaluation.results.run import Run
from explorer.evaluation.running.records import Job
from explorer.evaluation.running.stacking import stack_records, whole_runs
from explorer.plots.layers.planes import PLANE_NAMES
from explorer.plots.pictures.thumbnails import photo_of
from explorer.protocols.family import Prepared, Reference
from explorer.protocols.protocol import Protocol

CHOICES = {
    "style": ("fill", "contour", "map"),
    "error_map": ("absolute", "signed", "weighted", "alignment"),
    "plane": PLANE_NAMES,
}
_RANGES = {"threshold": (0, 1), "opacity": (0, 1), "tolerance": (0, 10_000)}
_BOX = "top, bottom, left, right"
_TUPLES = {"zoom": _BOX, "region": _BOX, "window": "level, width", "confused": "true, predicted"}

_NO_PIXELS = Reference(None, (), math.nan)
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class View:
    """The state of Audit's controls, as `figures.audit` describes them. None leaves the choice to the panel."""

    zoom: Sequence[float] | str | None = None
    region: Sequence[int] | None = None
    min_score: float | None = None
    threshold: float | None = None
    tolerance: float | None = None
    opacity: float | None = None
    measure: str | None = None
    style: str = "fill"
    error_map: str = "absolute"
    label: str | int | None = None
    confused: Sequence[int] | None = None
    hidden: Sequence[int] = (0,)
    target: int | None = None
    plane: str | None = None
    slice: int | None = None
    window: Sequence[float] | None = None

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) is not None and value not in choices:
                raise InputError(f"{name} is {value!r}. Use one of: {', '.join(choices)}.")
        for name, (low, high) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not (_is_number(value) and low <= value <= high):
                raise InputError(f"{name} is {value!r}. Use a number from {low} to {high}.")
        for name, parts in _TUPLES.items():
            value, count = getattr(self, name), len(parts.split())
            if name == "zoom" and isinstance(value, str) and value == "whole":
                continue
            if value is not None and not (np.shape(value) == (count,) and all(map(_is_number, value))):
                raise InputError(f"{name} is {value!r}. Give {count} numbers: {parts}.")


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def sorted_options(protocol: Protocol, options: Mapping[str, Any]) -> tuple[Protocol, dict[str, Any]]:
    """The protocol with its own options, and the view's. One that both have is the protocol's, so it is signed."""
    given = {name: value for name, value in options.items() if value is not None}
    of_view = {each.name for each in fields(View)} - protocol.options.keys()
    view = {name: given.pop(name) for name in of_view & given.keys()}
    return protocol.override(**given), view


@dataclass(frozen=True, eq=False)
class Scene:
    """`run` is given where the image has been scored already. A classifier has that alone, over its whole table.

    `compared` has the scene of every method in the figure. They share colour scales, and the first's class and slice.
    """

    dataset: Dataset
    case: Case
    method: str
    protocol: Protocol
    reference: Reference = _NO_PIXELS
    pair: Any = None
    photo: np.ndarray | None = None
    run: Run | None = None
    view: View = field(default_factory=View)
    compared: tuple["Scene", ...] = ()
    _computed: dict[tuple, Any] = field(default_factory=dict, repr=False)

    @property
    def options(self) -> Any:
        return self.protocol.conventions

    @property
    def shape(self) -> tuple[int, ...]:
        return self.reference.shape

    @property
    def truth(self) -> Any:
        return self.reference.truth

    @property
    def methods(self) -> list["Scene"]:
        """Every method in the figure, viewed as this one is."""
        return [replace(each, protocol=self.protocol, view=self.view) for each in self.compared] or [self]

    @property
    def scored(self) -> Run:
        return self.once("run", self._score) if self.run is None else self.run

    def once(self, what: Hashable, compute: Callable[[], _Value]) -> _Value:
        """Evidence that several panels need."""
        if (key := (what, self.protocol.signature)) not in self._computed:
            self._computed[key] = compute()
        return self._computed[key]

    def _score(self) -> Run:
        record = Job.of(self.protocol).record(self.reference, Prepared(self.pair, []))
        return stack_records([(self.case, record)], replace(self.protocol, average="image"), method=self.method)

    def scan(self, grid: LabelMap) -> np.ndarray | None:
        path = self.case.image
        return (
            None if path is None else self.methods[0].once("scan", lambda: fit_scan(path, grid, self.protocol.reading))
        )

    def viewed(self, **options: Any) -> "Scene":
        """With other options of the view, or else of the measures. The files are not read again."""
        view = {each.name: options.pop(each.name) for each in fields(View) if each.name in options}
        protocol = self.protocol.override(**options) if options else self.protocol
        run = self.run if protocol == self.protocol else None
        return replace(self, protocol=protocol, view=replace(self.view, **view), run=run)


def together(scenes: Sequence[Scene]) -> list[Scene]:
    return [replace(scene, compared=tuple(scenes)) for scene in scenes]


def read_scenes(
    dataset: Dataset, image: str | None, methods: Sequence[str], protocol: Protocol, view: View
) -> tuple[list[Scene], list[Notice]]:
    """A scene for each method, and what the reader has to say."""
    if unknown := [method for method in methods if method not in dataset.methods]:
        raise InputError(f"There is no method named {unknown[0]!r}. Choose from: {listed(dataset.methods, 20)}.")
    protocol = protocol._settled(dataset)
    if runs := {run.method: run for run in whole_runs(dataset, protocol)}:
        case = dataset.cases[0] if image is None else _case(dataset, image)
        return together([Scene(dataset, case, each, protocol, run=runs[each], view=view) for each in methods]), []
    reader = CaseReader(_case(dataset, image), protocol)
    if reader.is_void:
        raise nothing_but_void(LONE_TRUTH, protocol.reading)
    case, reference, notices, photo = reader.case, reader.reference, reader.truth_notices(), None
    try:
        photo = photo_of(case, reference.shape, protocol) if len(reference.shape) == 2 else None
    except InputError as error:
        notices.append(Notice(f"The photo is not shown. {error}", warning=True))
    scenes = []
    for method in methods:
        pair, notes = reader.pair(method, mask_check(dataset, method, protocol))
        scenes.append(Scene(dataset, case, method, protocol, reference, pair, photo, view=view))
        notices += notices_of(method, notes)
    return together(scenes), notices


def _case(dataset: Dataset, image: str | None) -> Case:
    names = [case.name for case in dataset.cases]
    if image is None and len(names) > 1:
        raise InputError(
            f"There are {len(names):,} images. Choose one with --image (name= in Python): {listed(names)}."
        )
    if image is not None and str(image) not in names:
        from difflib import get_close_matches

        near = get_close_matches(str(image), names) or names
        raise InputError(f"There is no image named {image!r}. Give its name without an extension, as {listed(near)}.")
    return dataset.case(names[0] if image is None else str(image))
