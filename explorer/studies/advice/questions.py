"""The items of a problem's fingerprint. Data can answer some; the user answers the rest, or they are assumed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from explorer._options import Kind, Number, Spec
from explorer.errors import InputError
from explorer.metrics.classes.options import CostTable

Condition = Mapping[str, str]
"""It holds when every item has one of the answers listed, which spaces separate."""

MASKS, OBJECTS = "semantic instances", "detection instances"
_YES_NO = {"no": "No", "yes": "Yes"}


def holds(condition: Condition, values: Mapping[str, Any]) -> bool:
    for key, answers in condition.items():  # noqa: SIM110
        if values.get(key) not in answers.split():
            return False
    return True


@dataclass(frozen=True)
class Question:
    """It applies under `when`, which names earlier questions. Of `choices`, the first is the default.

    With a `kind`, it is instead a parameter: its answer becomes the protocol's `option`.
    """

    key: str
    text: str
    when: Condition
    choices: Mapping[str, str] = field(default_factory=_YES_NO.copy)
    kind: Kind | None = None
    option: str = ""
    value: Any = None

    @property
    def default(self) -> Any:
        return self.value if self.kind else next(iter(self.choices))

    def read(self, answer: Any) -> Any:
        if self.kind:
            return Spec(self.key, None, self.kind, "", "", False).read(answer)
        word = ("no", "yes")[answer] if isinstance(answer, bool) else str(answer).strip().casefold()
        if word not in self.choices:
            raise InputError(f"{self.key} is {answer!r}. Use one of: {', '.join(self.choices)}.")
        return word

    def write(self, answer: Any) -> str:
        return self.kind.write(answer) if self.kind else answer


def _parameter(key: str, text: str, when: Condition, kind: Kind, value: Any, option: str = "") -> Question:
    return Question(key, text, when, {}, kind, option or key, value)


_CLASSES, _MASKS, _SEMANTIC = {"category": "classification"}, {"category": MASKS}, {"category": "semantic"}
_COVERED = {"category": f"classification semantic {OBJECTS}"}
_LIST = (
    Question(
        "category",
        "What should a method give?",
        {},
        {
            "semantic": "A class per pixel",
            "instances": "An outline per object",
            "detection": "A place per object",
            "classification": "A class per image",
            "saliency": "A grey map",
        },
    ),
    Question("greys", "Are predictions stored as grey values?", _MASKS),
    Question("tiny", "Are the structures only a few pixels across?", {"category": f"semantic {OBJECTS}"}),
    Question("tubular", "Are they tubes, such as vessels or roads?", _MASKS, _YES_NO | {"some": "Some classes"}),
    Question("touching", "Do objects of one class touch?", _SEMANTIC),
    Question("several", "Does a class come as many separate objects?", _SEMANTIC),
    Question("spread", "Do sizes vary tenfold?", _MASKS),
    Question("imbalance", "Are the classes unbalanced?", {"category": "classification semantic"}),
    Question("empty", "Are some GTs or predictions empty?", {"category": f"semantic {OBJECTS}"}),
    Question("anisotropic", "Are voxels longer along one axis?", _MASKS),
    Question("scores", "Do predictions come with scores?", {"category": f"classification {OBJECTS}"}),
    Question("groups", "Do images share a patient, video or site?", _COVERED),
    Question("noisy", "Is the GT unreliable at that scale?", _MASKS | {"tiny": "yes"}),
    Question(
        "errors",
        "Which is worse, a miss or a false alarm?",
        {"category": f"semantic {OBJECTS}"},
        {"equal": "Neither", "misses": "A miss", "false-alarms": "A false alarm"},
    ),
    Question(
        "boundary",
        "How should an outline's errors count?",
        _MASKS,
        {
            "tolerate": "Forgive the GT's imprecision",
            "existence": "All the same",
            "distance": "By distance",
            "outliers": "By the worst ones",
            "ignore": "Not at all",
        },
    ),
    Question("volume", "Is the area or volume itself of interest?", _MASKS),
    Question(
        "place",
        "What must a detection get right?",
        {"category": "detection"},
        {"box": "The rough extent", "centre": "The centre", "inside": "Any point on the object"},
    ),
    Question(
        "match",
        "What makes an instance found?",
        {"category": "instances"},
        {"mask": "Its area fits", "boundary": "Its outline fits", "covered": "It is covered, even if merged"},
    ),
    Question("unequal", "Are some confusions worse, or some classes more important?", _CLASSES),
    Question("representative", "Are the classes as common here as in use?", _CLASSES, {"yes": "Yes", "no": "No"}),
    Question(
        "compensate",
        "Should a rare class count as much as a common one?",
        _CLASSES | {"unequal": "no", "representative": "yes", "imbalance": "yes"},
        {"yes": "Yes", "no": "No"},
    ),
    Question(
        "cut",
        "How does a score become a decision?",
        _CLASSES | {"scores": "yes"},
        {"argmax": "The top class wins", "target": "At a target specificity", "benefit": "At a risk threshold"},
    ),
    Question(
        "calibration",
        "Will the probabilities themselves be judged?",
        _CLASSES | {"scores": "yes"},
        {
            "no": "No",
            "interpret": "To interpret them",
            "compare": "To compare classifiers",
            "overall": "To compare recalibrations, or overall",
        },
    ),
    Question("target", "Must a set precision be reached?", {"category": OBJECTS, "scores": "yes"}),
    _parameter("tolerance", "Tolerance, in mm or else pixels", {}, Number(0, 1e6), 2.0),
    _parameter("beta", "β: how many times more a miss counts", {}, Number(1e-3, 1e3), 1.0),
    _parameter("overlap", "Overlap that a match needs", {}, Number(1e-6, 1), 0.5),
    _parameter("distance", "Distance that a match allows, in pixels", {}, Number(0, 1e6), 10.0),
    _parameter("min_score", "Score from which a prediction counts", {}, Number(-1e9), 0.5),
    _parameter("costs", "Costs, a row per true class, as in 0,1/5,0", {}, CostTable(), "balanced"),
    _parameter("specificity", "Target specificity", {}, Number(0, 1), 0.9),
    _parameter("risk", "Risk threshold", {}, Number(0, 0.999999), 0.5, "threshold"),
)
QUESTIONS = {question.key: question for question in _LIST}


def read_answers(given: Mapping[str, Any]) -> dict[str, Any]:
    if unknown := [key for key in given if key not in QUESTIONS]:
        raise InputError(f"There is no question {unknown[0]!r}. Choose from: {', '.join(QUESTIONS)}.")
    return {key: QUESTIONS[key].read(answer) for key, answer in given.items() if answer is not None}


def settle(known: Mapping[str, Any]) -> dict[str, str]:
    """The answer to every choice that applies."""
    values: dict[str, str] = {}
    for key, question in QUESTIONS.items():
        if question.choices and holds(question.when, values):
            values[key] = known.get(key, question.default)
    return values
