"""A user's function, what is known of it, and how it is called."""

import inspect
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from explorer._lazy import cached
from explorer.errors import InputError
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.measure import Measure, Photo

UserFunction = Callable[..., Any]
Takes = Literal["map", "mask", "labels"]
Spacing = tuple[float, ...] | None
SUPPLIED = ("photo", "spacing")
"""The arguments that come from the data, for a function that names them."""


@dataclass(frozen=True, eq=False)
class UserMeasure:
    """`register_measure` describes the fields.

    `plugin` is how another process finds the function: its file, or "" for an installed package, and the name that
    it is registered under there. `is_declared` is false for a function that was only passed to a call.
    """

    name: str
    function: UserFunction
    takes: Takes = "map"
    higher_is_better: bool = True
    label: str = ""
    parameters: tuple[tuple[str, Any], ...] = ()
    version: str | None = None
    loss_map: UserFunction | None = None
    plugin: tuple[str, str] | None = None
    is_declared: bool = False

    @property
    def key(self) -> str:
        return f"user:{self.name}"

    @cached
    def arguments(self) -> dict[str, bool]:
        """The function's arguments that `parameters` leaves open, and whether each must be given."""
        return _open_arguments(self.function, dict(self.parameters))

    @property
    def cache_stamp(self) -> str | None:
        """What tells its values from those of another function of that name. None forbids caching."""
        return None if self.version is None else repr((self.name, self.version, self.takes, self.parameters))

    def entry(self, **steps: Any) -> Measure:
        return Measure(
            name=self.name,
            label=self.label or self.name,
            meaning=(self.function.__doc__ or "").strip().partition("\n")[0] or "A measure of your own.",
            higher_is_better=self.higher_is_better,
            range=(-np.inf, np.inf),
            builtin=False,
            _own=self,
            **steps,
        )

    def __call__(self, pair: MapPair, options: Conventions) -> np.ndarray:
        return np.array([self.score(pair.values(), pair.truth.mask.copy(), pair.photo, options.spacing)])

    def of_mask(self, predicted: np.ndarray, pair: MapPair, options: Conventions) -> float:
        return self.score(predicted, pair.truth.mask.copy(), pair.photo, options.spacing)

    def score(self, pred: np.ndarray, gt: np.ndarray, photo: Photo | None, spacing: Spacing) -> float:
        result = self._call(self.function, pred, gt, self._keywords(self.arguments, photo, spacing, gt.ndim))
        try:
            return float(result)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"Your measure {self.name!r} returned {type(result).__name__}. It must return one number."
            ) from error

    def loss_of(self, pair: MapPair, options: Conventions) -> Any:
        """What the user's `loss_map` returns."""
        assert self.loss_map is not None
        pred = pair.values()
        if self.takes == "mask":
            pred = pair.predicted(pair.cut(options.threshold), strict=options.compare == ">")
        arguments = _open_arguments(self.loss_map, dict(self.parameters))
        keywords = self._keywords(arguments, pair.photo, options.spacing, pred.ndim)
        return self._call(self.loss_map, pred, pair.truth.mask.copy(), keywords)

    def _keywords(self, arguments: dict[str, bool], photo: Photo | None, spacing: Spacing, axes: int) -> dict[str, Any]:
        """Where the data has no photo or spacing, the function's own default stands."""
        keywords = dict(self.parameters)
        if "photo" in arguments and photo is not None:
            keywords["photo"] = photo().copy()
        elif arguments.get("photo"):
            raise InputError(
                f"Your measure {self.name!r} takes the photo, and there is none. Give the photos (images/, --images, "
                "images= or image=), or give its argument a default: photo=None."
            )
        if "spacing" in arguments and (spacing or arguments["spacing"]):
            keywords["spacing"] = spacing or (1.0,) * axes
        return keywords

    def _call(self, function: UserFunction, pred: np.ndarray, gt: np.ndarray, keywords: dict[str, Any]) -> Any:
        try:
            return function(pred, gt, **keywords)
        except Exception as error:
            error.add_note(
                f"Your measure {self.name!r} raised this, on a GT of {np.count_nonzero(gt):,} foreground pixels. It "
                f"was given a {pred.dtype} prediction of shape {pred.shape}; register_measure's `takes` chooses that."
            )
            raise


def failure_of(error: BaseException) -> InputError | None:
    """An error that came out of a user's measure, as a message for a page or a terminal. None for any other."""
    notes = getattr(error, "__notes__", [])
    if not any(note.startswith("Your measure ") for note in notes):
        return None
    frames = traceback.extract_tb(error.__traceback__)
    inside = next((after for frame, after in pairwise(frames) if frame.filename == __file__ != after.filename), None)
    where = f"{inside.filename}, line {inside.lineno}: " if inside else ""
    return InputError(" ".join([f"{where}{type(error).__name__}: {str(error).rstrip('.')}.", *notes]))


def _open_arguments(function: UserFunction, given: Mapping[str, Any]) -> dict[str, bool]:
    try:
        every = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # A compiled function may not state its arguments.
        return {}
    positional = [each for each in every if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
    named = [*positional[2:], *(each for each in every if each.kind is each.KEYWORD_ONLY)]
    return {each.name: each.default is each.empty for each in named if each.name not in given}


def require_callable(own: UserMeasure) -> None:
    """Refuse now what would otherwise fail on the first image."""
    if lacking := [name for name, needed in own.arguments.items() if needed and name not in SUPPLIED]:
        raise InputError(
            f"Your measure {own.name!r} needs {lacking[0]}, and only {' and '.join(SUPPLIED)} come from the data. "
            f"Give it a default, or values: register_measure(name, function, parameters={{{lacking[0]!r}: [1, 2]}})."
        )
    try:
        signature = inspect.signature(own.function)
    except (TypeError, ValueError):
        return
    try:
        signature.bind_partial(None, None, **dict(own.parameters))
    except TypeError as error:
        given = "".join(f", {name}=…" for name, _ in own.parameters)
        raise InputError(
            f"Your measure {own.name!r} cannot be called as function(pred, gt{given}): {error}. Check its arguments."
        ) from None


@dataclass(frozen=True)
class Missing:
    """A measure of your own."""

    name: str
    takes_spacing: bool = False

    @property
    def __signature__(self) -> inspect.Signature:
        """A saved result's signature still states the spacing that the function read."""
        return inspect.signature((lambda pred, gt, spacing: 0) if self.takes_spacing else (lambda pred, gt: 0))

    def __call__(self, *_: np.ndarray, **__: object) -> float:
        raise InputError(
            f"A saved file does not hold the function of {self.name!r}. Register it, or pass its --plugin, and "
            "score again."
        )
