"""Rules that renumber one side's labels, where two sides number them differently."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from explorer._options import Kind
from explorer.data.masks.class_tables import names_class_table, read_class_table
from explorer.data.masks.label_text import COLOUR, label_text, read_label
from explorer.errors import InputError

VOID = -1
"""What a rule makes of a label that is in no class."""
_LARGEST_LOOKUP = 1 << 16
# The id of each of Cityscapes' 19 evaluated classes, in the order of their train ids.
_CITYSCAPES_IDS = (7, 8, 11, 12, 13, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 31, 32, 33)
# Detectors number COCO's 80 classes from 0 without these gaps.
_UNUSED_COCO_IDS = (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)


@dataclass(frozen=True)
class Relabelling:
    """A rule, which is false if it changes nothing.

    Attributes:
        pairs: Each stored label with its new one.
        rest: The new label of all others, or None to keep them.
        names: Of the new labels, if a file gave them. They change no score.
    """

    shift: int = 0
    pairs: tuple[tuple[int, int], ...] = ()
    rest: int | None = None
    swaps_red_and_blue: bool = False
    names: tuple[tuple[int, str], ...] = field(default=(), compare=False)

    def __bool__(self) -> bool:
        return self != Relabelling()

    def __str__(self) -> str:
        if preset := next((name for name, rule in PRESETS.items() if rule == self), None):
            return preset
        if self.shift:
            return f"{self.shift:+d}"
        parts = [f"{_text(old)}={'void' if new == VOID else _text(new)}" for old, new in self.pairs]
        if self.rest is not None:
            parts.append(f"*={'void' if self.rest == VOID else _text(self.rest)}")
        return ",".join(parts) or "none"

    @property
    def reads_colours(self) -> bool:
        return self.swaps_red_and_blue or any(is_colour(old) for old, _ in self.pairs)

    def of(self, labels: Iterable[int], marks: Collection[int] = ()) -> list[int]:
        """Each label's new one. `marks` of unlabelled pixels, such as 255, change only if a pair names them."""
        named = {mark: mark for mark in marks} | dict(self.pairs)
        return [named[label] if label in named else self._of_unnamed(label) for label in labels]

    def _of_unnamed(self, label: int) -> int:
        if self.rest is not None:
            return self.rest
        if self.swaps_red_and_blue and is_colour(label):
            return COLOUR + int.from_bytes((label - COLOUR).to_bytes(3, "big"), "little")
        return max(label + self.shift, VOID) if self.shift else label

    def applied(self, values: np.ndarray, marks: Collection[int] = ()) -> np.ndarray:
        """A label map under this rule, in the smallest type that holds it."""
        is_small = values.min() >= 0 and values.max() < _LARGEST_LOOKUP
        old = np.arange(int(values.max()) + 1) if is_small else np.unique(values)
        new = self.of(old.tolist(), marks)
        kind = np.min_scalar_type(max(new) if min(new) >= 0 else min(*new, -max(new) - 1))
        return np.array(new, kind)[values if is_small else np.searchsorted(old, values)]


PRESETS = {
    "cityscapes": Relabelling(pairs=tuple((old, new) for new, old in enumerate(_CITYSCAPES_IDS)), rest=VOID),
    "coco80": Relabelling(pairs=tuple(enumerate(each for each in range(1, 91) if each not in _UNUSED_COCO_IDS))),
    "bgr": Relabelling(swaps_red_and_blue=True),
}


def is_colour(label: int) -> bool:
    return COLOUR <= label < 2 * COLOUR


def _text(label: int) -> str:
    return label_text(label) if is_colour(label) else str(label)


class Rule(Kind):
    @property
    def advice(self) -> str:
        return (
            f"Use a preset ({', '.join(PRESETS)}), a shift such as +1 or -1, pairs such as 7=0,8=1,*=void, "
            "or a .txt or .csv file that lists the classes with their colours."
        )

    def read(self, value: Any) -> Relabelling:
        if isinstance(value, Relabelling):
            return value
        if isinstance(value, Integral) and not isinstance(value, bool):
            return Relabelling(shift=int(value))
        if isinstance(value, Mapping):
            return _from_pairs((str(old), "void" if new is None else str(new)) for old, new in value.items())
        text = str(value).strip().replace("−", "-")
        file, _, rest = text.partition(",*=")
        if names_class_table(file):
            return replace(_from_table(Path(file)), rest=_new_label(rest) if rest else None)
        if re.fullmatch(r"[-+]\d{1,9}", text):
            return Relabelling(shift=int(text))
        if text.lower() in PRESETS:
            return PRESETS[text.lower()]
        parts = [] if text == "none" else [part.split("=") for part in text.split(",") if part.strip()]
        return _from_pairs((old, new) for old, new in parts)


def _new_label(text: str) -> int:
    return VOID if text.strip().lower() == "void" else max(read_label(text.strip()), VOID)


def _from_pairs(pairs: Iterable[tuple[str, str]]) -> Relabelling:
    found = [(label.strip(), _new_label(new)) for old, new in pairs for label in old.split("+")]
    rest = {new for old, new in found if old == "*"}
    if len(rest) > 1:
        raise ValueError
    named = _one_each([(read_label(old), new) for old, new in found if old != "*"], "The rule")
    return Relabelling(pairs=named, rest=next(iter(rest), None))


def _from_table(path: Path) -> Relabelling:
    classes = read_class_table(path)
    if any(each.stored is not None for each in classes):
        # Such tables write 255 for a class that is not scored.
        pairs = [(each.stored, VOID if each.number == 255 else each.number) for each in classes]
    else:
        pairs = [(each.colour, each.number) for each in classes]
    given = [(old, max(new, VOID)) for old, new in pairs if old is not None]
    if not given:
        raise InputError(
            f"{path}: it gives each class one number and no colour, so it would change no label. Add the colours, "
            "or columns headed from and to. To name the classes, pass it as --classes."
        )
    return Relabelling(pairs=_one_each(given, str(path)), names=tuple((each.number, each.name) for each in classes))


def _one_each(pairs: list[tuple[int, int]], where: str) -> tuple[tuple[int, int], ...]:
    last = dict(pairs)
    if twice := [old for old, new in pairs if last[old] != new]:
        raise InputError(f"{where}: it gives {_text(twice[0])} two different new labels. Keep one.")
    return tuple(sorted(last.items()))
