"""Options declared once, and from that checked, written in signatures, read back, and offered in forms."""

import math
from collections.abc import Callable, Set
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, NamedTuple

from explorer.errors import InputError


class Kind:
    """A kind of value. `read` takes it as Python holds it or as text, and raises ValueError for anything else."""

    @property
    def advice(self) -> str:
        return "Use text."

    def read(self, value: Any) -> Any:
        if not isinstance(value, str):
            raise ValueError
        return value.strip()

    def write(self, value: Any) -> str:
        return str(value)

    def write_in_full(self, value: Any) -> str:
        """With what changes no score, and so is in no signature."""
        return self.write(value)


class Choice(Kind):
    """One of some words. `spelled` gives values that a signature writes differently, by their word."""

    def __init__(self, *words: str, **spelled: Any) -> None:
        self.values = {word: word for word in words} | spelled

    @property
    def advice(self) -> str:
        return f"Use one of: {', '.join(map(str, self.values.values()))}."

    def read(self, value: Any) -> Any:
        for word, own in self.values.items():
            if isinstance(value, str | bool) and str(value).lower() in (word.lower(), str(own).lower()):
                return own
        raise ValueError

    def write(self, value: Any) -> str:
        return next(word for word, own in self.values.items() if own == value)


FLAG = Choice(yes=True, no=False)


@dataclass(frozen=True)
class Number(Kind):
    """A number within bounds, or one of some `words`. "none" among them stands for None.

    With `above`, `low` itself is refused.
    """

    low: float = 0
    high: float = math.inf
    whole: bool = False
    words: tuple[str, ...] = ()
    above: bool = False

    @property
    def advice(self) -> str:
        span = f"from {self.low:g} " + (f"to {self.high:g}" if self.high < math.inf else "up")
        if self.above:
            span = f"above {self.low:g}" + (f" and at most {self.high:g}" if self.high < math.inf else "")
        noun = "whole number" if self.whole else "number"
        kind = noun if self.low == -math.inf else f"{noun} {span}"
        return f"Use a {kind}{''.join(f', or {word}' for word in self.words)}."

    def read(self, value: Any) -> Any:
        word = "none" if value is None or (isinstance(value, str) and not value.strip()) else value
        if isinstance(word, str) and word in self.words:
            return None if word == "none" else word
        number = float(value) if isinstance(value, str | Real) and not isinstance(value, bool) else math.nan
        if not (math.isfinite(number) and self.low <= number <= self.high) or (self.whole and number % 1):
            raise ValueError
        if self.above and number == self.low:
            raise ValueError
        return int(value if isinstance(value, Integral) else number) if self.whole else number

    def write(self, value: Any) -> str:
        return "none" if value is None else value if isinstance(value, str) else repr(float(value)).removesuffix(".0")


@dataclass(frozen=True)
class Numbers(Kind):
    """Any count of numbers, as a tuple."""

    each: Number = field(default_factory=Number)

    @property
    def advice(self) -> str:
        return self.each.advice.removesuffix(".") + ", or several with commas between."

    def read(self, value: Any) -> tuple:
        if isinstance(value, str):
            value = value.replace(",", " ").split() if value != "none" else ()
        return tuple(map(self.each.read, [value] if isinstance(value, Real) else value))

    def write(self, value: tuple) -> str:
        return ",".join(map(self.each.write, value)) or "none"


Stated = bool | Callable[[Any, Set[str]], bool]
"""Yes, no, or a test of the options and of the names of those that the chosen measures read."""


class Spec(NamedTuple):
    name: str
    default: Any
    kind: Kind
    help: str
    key: str
    stated: Stated

    def read(self, value: Any) -> Any:
        try:
            return self.kind.read(value)
        except InputError:
            raise
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"{self.name} is {value!r}. {self.kind.advice}") from None


def option(default: Any, kind: Kind, help: str, *, key: str | None = None, stated: Stated = False) -> Any:
    """A field of `Options`.

    `key` is its name in a signature, if that differs; "" keeps out one that cannot change a score.
    A `stated` option is in the signature even at its default: if True, whenever it is read.
    """
    return field(default=default, metadata={"kind": kind, "help": help, "key": key, "stated": stated})


@dataclass(frozen=True, kw_only=True)
class Options:
    """Immutable options, whose fields are made with `option`."""

    def __post_init__(self) -> None:
        for spec in self._specs():
            if (value := getattr(self, spec.name)) is not spec.default:
                object.__setattr__(self, spec.name, spec.read(value))

    @classmethod
    def _specs(cls) -> list[Spec]:
        found = ((each.name, each.default, each.metadata) for each in fields(cls))
        return [
            Spec(name, default, it["kind"], it["help"], name if it["key"] is None else it["key"], it["stated"])
            for name, default, it in found
        ]


def checked(name: str, value: Any, kind: Kind) -> Any:
    """One argument's value, or an error that names it."""
    return Spec(name, None, kind, "", name, False).read(value)
