"""Matching two folders' file names by stem, allowing a constant prefix and suffix on each side."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

# An affix ends at a separator or where letters meet digits, so img1 never pairs with img11.
_TOKEN = re.compile(r"\d+|[^\W\d_]+|.", re.DOTALL)
_MOST_TOKENS = 8
_SEPARATORS = "-_. "


class Affix(NamedTuple):
    prefix: str = ""
    suffix: str = ""

    def strip(self, name: str) -> str | None:
        """The name without the affix, or None if it does not carry it."""
        folder, slash, stem = name.rpartition("/")
        core = stem[len(self.prefix) : len(stem) - len(self.suffix)]
        if stem != self.prefix + core + self.suffix or not any(map(str.isalnum, core)):
            return None
        if (self.prefix and core[0] in _SEPARATORS) or (self.suffix and core[-1] in _SEPARATORS):
            return None  # The separator belongs to the affix.
        return folder + slash + core

    @property
    def length(self) -> int:
        return len(self.prefix) + len(self.suffix)

    def __str__(self) -> str:
        return f"{self.prefix}*{self.suffix}"


@dataclass(frozen=True)
class Match:
    partners: dict[str, str]
    """The other folder's name for each reference name that has one."""
    reference: Affix
    other: Affix


def match_names(reference: list[str], other: list[str]) -> Match:
    """The affixes that pair the most names, and among those the shortest."""
    others = set(other)
    best = Match({name: name for name in reference if name in others}, Affix(), Affix())
    if len(best.partners) == min(len(reference), len(other)):
        return best
    ours = {affix: _cores(reference, affix) for affix in _candidates(reference)}
    theirs = {affix: _cores(other, affix) for affix in _candidates(other)}
    for mine, yours in sorted(product(ours, theirs), key=lambda both: both[0].length + both[1].length):
        shared = ours[mine].keys() & theirs[yours].keys()
        if len(shared) > len(best.partners) and not _numbers_differ(mine, yours):
            best = Match({ours[mine][core]: theirs[yours][core] for core in shared}, mine, yours)
    return best if best.partners else _match_across_folders(reference, other) or best


def _match_across_folders(reference: list[str], other: list[str]) -> Match | None:
    """Pair a nested folder with a flat one, provided that stems are unique."""
    nested = [any("/" in name for name in names) for names in (reference, other)]
    ours, theirs = ({name.rpartition("/")[2]: name for name in names} for names in (reference, other))
    if nested[0] == nested[1] or len(ours) < len(reference) or len(theirs) < len(other):
        return None
    flat = match_names(list(ours), list(theirs))
    return Match({ours[mine]: theirs[yours] for mine, yours in flat.partners.items()}, flat.reference, flat.other)


def _cores(names: list[str], affix: Affix) -> dict[str, str]:
    return {core: name for name in names if (core := affix.strip(name)) is not None}


def _candidates(names: list[str]) -> list[Affix]:
    """Affixes that most names carry. A majority is enough, so that a stray file hides nothing."""
    sample = names[:: max(1, len(names) // 500)]
    prefixes: Counter[str] = Counter()
    suffixes: Counter[str] = Counter()
    for name in sample:
        tokens = _TOKEN.findall(name.rpartition("/")[2])
        for count in range(min(len(tokens), _MOST_TOKENS + 1)):
            prefixes["".join(tokens[:count])] += 1
            suffixes["".join(tokens[len(tokens) - count :])] += 1
    common = ([text for text, count in seen.items() if 2 * count > len(sample)] for seen in (prefixes, suffixes))
    return [Affix(*both) for both in product(*common)]


def _numbers_differ(first: Affix, second: Affix) -> bool:
    """Different numbers on both sides name different frames or cases, not the same one twice."""
    ours, theirs = (re.findall(r"\d+", str(affix)) for affix in (first, second))
    return bool(ours and theirs and ours != theirs)


def names_around(core: str, names: list[str]) -> list[str]:
    """The names that are this stem with a prefix or suffix, set off by a separator."""
    folder, slash, stem = core.rpartition("/")
    stem = re.escape(stem)
    pattern = re.compile(rf"{re.escape(folder + slash)}(?:{stem}[-_. ][^/]+|[^/]+[-_. ]{stem})")
    return [name for name in names if pattern.fullmatch(name)]


def natural_key(name: str) -> list[tuple[int, str]]:
    """Sorts 2 before 10."""
    parts = re.split(r"(\d+)", name.casefold())
    # A number sorts by its length first: `int` refuses very long ones.
    return [(len(part.lstrip("0")), part.lstrip("0")) if part.isdecimal() else (-1, part) for part in parts]


def as_text(file_name: str) -> str:
    """A file's name as text that any table can hold. Bytes that are not UTF-8 are spelled out."""
    return os.fsencode(file_name).decode("utf-8", "backslashreplace")
