"""The tests that a study can run, and every choice that the papers leave open."""

import hashlib
import inspect
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from explorer._files import user_path
from explorer._options import Number, checked
from explorer.data.formats.decode import Source, is_path
from explorer.data.formats.tables import TableSource
from explorer.errors import InputError
from explorer.protocols.protocol import Protocol
from explorer.studies.own import ALL, found, register, registered
from explorer.studies.salcut import LONGEST_SIDE

Application = Callable[[np.ndarray | None, np.ndarray], ArrayLike]
"""From a photo (8-bit RGB, or None if there is none) and a map in [0, 1] to a mask, or a map in [0, 1]."""
OwnTest = Callable[[np.ndarray, np.ndarray, np.random.Generator], tuple[ArrayLike, ArrayLike] | None]
"""From a prediction, its GT and a generator, to a better and a worse prediction."""


class MetaTest(NamedTuple):
    """One test. Lower is better in all of them."""

    label: str
    title: str
    unit: str
    meaning: str

    @property
    def heading(self) -> str:
        return f"{self.label} (%)" if self.unit == "%" else self.label


class _Tests(dict[str, MetaTest]):
    """It lists ours. Any other name is that of a user's own."""

    def __missing__(self, name: str) -> MetaTest:
        function = found(_NOUN, name)
        said = (function.__doc__ or "").strip().partition("\n")[0] if inspect.isfunction(function) else ""
        return MetaTest(name, "Your own", "%", said or "Of two predictions, a measure should not prefer the worse.")


_OURS = {
    "mm1": MetaTest(
        "MM1", "Application ranking", "1 − ρ", "A measure should order maps as an application that uses them does."
    ),
    "mm2": MetaTest("MM2", "Generic map", "%", "A map that ignores the image should not beat the models' mean score."),
    "mm3": MetaTest("MM3", "Wrong GT", "%", "A good map should not score better against another image's GT."),
    "mm4": MetaTest(
        "MM4",
        "Annotation error",
        "1 − ρ",
        "A slight edit of the GT should not reorder the maps. The S-measure's authors distrust this test, "
        "as an edit can destroy thin parts, and then the order ought to change.",
    ),
    "noise": MetaTest("Noise", "Random noise", "%", "Random noise should not beat the models' mean score."),
}
TESTS = _Tests(_OURS)
_NOUN = "meta-measure"
GENERICS = ("gaussian", "disc", "mean-gt")
_COLUMNS = ("dataset", "measure", "signature", "excluded", "mm5")  # Of a study's table, beside the tests.
_NUMBERS = dict.fromkeys(("wrong_gts", "radius"), Number(1, whole=True)) | {
    "seed": Number(whole=True),
    "salcut_side": Number(16, whole=True),
    "size": Number(above=True),
    "good_fraction": Number(high=1, above=True),
    "good_score": Number(-math.inf, words=("none",)),
}


@dataclass(frozen=True, kw_only=True, eq=False)
class StudySettings:
    """What a study runs. `meta_study` describes the fields."""

    tests: tuple[str, ...] = tuple(TESTS)
    seed: int = 0
    generic: Source = "gaussian"
    size: float = 0.25
    wrong_gts: int = 100
    good_fraction: float = 0.418
    good_score: float | None = None
    radius: int = 2
    application: Application | None = None
    ranking: TableSource | None = None
    salcut_side: int = LONGEST_SIDE
    own_tests: tuple[tuple[str, OwnTest], ...] = ()
    """Filled from the functions among `tests`, which then holds their names."""

    def __post_init__(self) -> None:
        tests, own = _tests(self.tests, dict(self.own_tests))
        object.__setattr__(self, "tests", tests)
        object.__setattr__(self, "own_tests", tuple(own.items()))
        for name, kind in _NUMBERS.items():
            object.__setattr__(self, name, checked(name, getattr(self, name), kind))
        if self.generic_kind == "own" and is_path(self.generic) and not user_path(str(self.generic)).is_file():
            raise InputError(
                f"{self.generic}: the generic map is missing, as there is no such file. "
                f"Check the path, or use {', '.join(GENERICS)}."
            )
        if self.application is not None and not callable(self.application):
            raise InputError("application must be a function of (photo, map) that returns a mask.")
        if self.application is not None and self.ranking is not None:
            raise InputError("application and ranking are both set, but MM1 follows one order. Drop one.")

    @property
    def generic_kind(self) -> str:
        """One of `GENERICS`, or "own"."""
        return self.generic if isinstance(self.generic, str) and self.generic in GENERICS else "own"

    @property
    def has_size(self) -> bool:
        """Whether the generic map is drawn at `size`."""
        return self.generic_kind in ("gaussian", "disc")

    def signature(self, own_map: np.ndarray | None = None, *, of_labels: bool = False) -> str:
        """The settings that decide the chosen tests' values."""
        generic = self.generic_kind
        if own_map is not None:
            generic += "," + hashlib.blake2b(own_map.tobytes(), digest_size=4).hexdigest()
        elif generic != "mean-gt":
            generic += f",{self.size:g}"
        usual = "volumetry" if of_labels else f"salcut,{self.salcut_side}"
        application = usual if self.ranking is None else "table"
        if self.application is not None:
            application = "own," + re.sub(r"\W", "", getattr(self.application, "__name__", "function"))
        good = f"top,{self.good_fraction:g}" if self.good_score is None else f"score,{self.good_score:g}"
        parts = {
            "mm1": f"application:{application}",
            "mm2": f"generic:{generic}",
            "mm3": f"wrong:{self.wrong_gts}|good:{good}",
            "mm4": f"radius:{self.radius}",
        } | {name: f"own:{name}" for name, _ in self.own_tests}
        return "|".join(["meta", *(parts[test] for test in self.tests if test in parts), f"seed:{self.seed}"])


def register_meta_measure(name: str, function: OwnTest) -> None:
    """Add your own meta-measure, for use by name. From a plugin, that brings it to the commands and the app.

    Parameters
    ----------
    name : str
        Registering a name again replaces your earlier function.
    function : callable
        ``function(pred, gt, rng) -> (better, worse)``. From a real prediction it makes two, or returns None to skip
        it. A measure fails where it prefers the worse. The first line of its docstring explains it on the page.

    Examples
    --------
    >>> import explorer
    >>> explorer.register_meta_measure("inverted", lambda pred, gt, rng: (gt, ~gt))
    >>> explorer.meta_study(explorer.samples(), "mae", "inverted", progress=False).summary["value"].tolist()
    [0.0]
    """
    register(_NOUN, name, function, (*TESTS, *_COLUMNS), function)


def known_tests() -> dict[str, MetaTest]:
    return {name: TESTS[name] for name in (*TESTS, *registered(_NOUN))}


def usual_generic(protocol: Protocol) -> str:
    """Anatomy lies where it lies, and a centred shape would be too easy to beat."""
    return "mean-gt" if protocol._family.scores_label_maps else "gaussian"


def _tests(chosen: Any, own: dict[str, OwnTest]) -> tuple[tuple[str, ...], dict[str, OwnTest]]:
    """The tests' names, ours first, and the functions of those that are a user's."""
    if isinstance(chosen, str):
        chosen = chosen.split(",")
    names = set()
    for item in [chosen] if isinstance(chosen, Mapping) or callable(chosen) else chosen:
        given = {getattr(item, "__name__", ""): item} if callable(item) else item
        if not isinstance(given, Mapping):
            text = str(given).strip()
            if text in own or text.lower() in (*TESTS, ""):
                names.add(text if text in own else text.lower())
                continue
            meant = {name: each for name, each in registered(_NOUN).items() if text in (name, ALL)}
            names |= {*TESTS, *meant} if text == ALL else {text if meant else text.lower()}
            own = meant | own
            continue
        for name, function in given.items():
            if not (str(name).isidentifier() and callable(function)) or name in (*TESTS, *own, *_COLUMNS):
                raise InputError(f"Your test {name!r} needs a name of its own, as in tests=[{{'blurred': function}}].")
            own[name] = function
            names.add(name)
    if "mm5" in names:
        raise InputError("MM5 needs people. Collect votes in the app, then run `seg-explorer meta --votes FILE`.")
    if (unknown := names - {"", *TESTS, *own}) or not names - {""}:
        problem = f"There is no test named {min(unknown)!r}" if unknown else "No test was chosen"
        raise InputError(f"{problem}. Choose from: {', '.join(known_tests())}.")
    return tuple(name for name in (*TESTS, *own) if name in names), own
