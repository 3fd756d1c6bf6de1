"""One screen of a lesson: controls with a finite set of states, a question, and what follows from the numbers."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, NamedTuple, Self, TypeVar

import numpy as np

from explorer.errors import InputError
from explorer.report import html

if TYPE_CHECKING:
    from explorer.lessons.examples import Search

T = TypeVar("T")


class Control(Generic[T]):
    """Something that the student moves. Declared in a screen's class, it reads as its value there.

    A "place" is a (row, column) that is dragged on a picture. `values` may map each label to its value.
    """

    def __init__(
        self,
        label: str,
        values: Sequence[T] | Mapping[str, T],
        default: T,
        kind: Literal["slider", "buttons", "place"] = "slider",
    ) -> None:
        self.label, self.default, self.kind = label, default, kind
        self.values = {written(value): value for value in (values.values() if isinstance(values, Mapping) else values)}
        self.labels = list(values) if isinstance(values, Mapping) else list(self.values)

    def __set_name__(self, _: type, name: str) -> None:
        self.name = name

    def __get__(self, screen: "Screen", _: type) -> T:
        return screen.state[self.name]


def written(value: object) -> str:
    """A control's value as it stands in an address."""
    if isinstance(value, tuple):
        return "x".join(map(str, value))
    return f"{value:g}" if isinstance(value, float) else str(value)


def steps(first: float, last: float, step: float) -> list[float]:
    return np.arange(first, last + step / 2, step).round(6).tolist()


class Conclusion(NamedTuple):
    """The `right` choices and the takeaway of one state. It has `turned` if the screen's usual claim fails there."""

    right: Sequence[str]
    takeaway: str
    turned: bool = False


class Screen:
    """An instance is one state. Whatever `view` gives the class "score" is hidden until the question is answered."""

    title: ClassVar[str]
    question: ClassVar[str]
    choices: ClassVar[Sequence[str]] = ()
    search: ClassVar["Search | None"] = None

    def __init__(self, **state: Any) -> None:
        self.state = {name: control.default for name, control in self.controls().items()} | state

    def view(self) -> html.Html:
        raise NotImplementedError

    def conclude(self) -> Conclusion:
        raise NotImplementedError

    @classmethod
    def controls(cls) -> dict[str, Control]:
        return {name: each for name, each in vars(cls).items() if isinstance(each, Control)}

    @classmethod
    def every_state(cls) -> Iterator[Self]:
        controls = cls.controls()
        for values in product(*(control.values.values() for control in controls.values())):
            yield cls(**dict(zip(controls, values, strict=True)))

    @classmethod
    def from_texts(cls, texts: Mapping[str, str]) -> Self:
        controls = cls.controls()
        for name, text in texts.items():
            if name not in controls or text not in controls[name].values:
                raise InputError(f"The address has {name}:{text}, which is not a setting of “{cls.title}”.")
        return cls(**{name: controls[name].values[text] for name, text in texts.items()})

    @property
    def texts(self) -> dict[str, str]:
        return {name: written(value) for name, value in self.state.items()}
