"""Noticing that a method numbers its classes otherwise than the GT does, and finding the rule that would mend it.

A pair's *label overlaps* are rows of a true label, a predicted label, and how many pixels or matched objects have
both. A rule is judged by each true class's IoU under it, over all pairs. It is only ever advised.
"""

import shlex
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from explorer.data.masks.relabelling import PRESETS, VOID, Relabelling, is_colour
from explorer.data.notes import Notice
from explorer.data.reading import Reading

LABEL_OVERLAPS = "label overlaps"
"""Their key among a record's evidence. No measure reads them, and no run keeps them."""
_PRED_PLUS_ONE, _GT_LESS_ONE = ("pred", Relabelling(shift=1)), ("gt", Relabelling(shift=-1))
_NAMED_RULES = (
    _PRED_PLUS_ONE,
    ("pred", Relabelling(shift=-1)),
    _GT_LESS_ONE,
    ("gt", PRESETS["cityscapes"]),
    ("pred", PRESETS["cityscapes"]),
    ("pred", PRESETS["coco80"]),
    ("pred", PRESETS["bgr"]),
)
# IoUs: below the first a class is not found under its number, and above the second it is under another.
_POOR, _GOOD = 0.1, 0.3
_FEWEST_IMAGES = 3
_MOST_PAIRS_SHOWN = 40


class _Advice(NamedTuple):
    side: str
    rule: Relabelling


def numbering_notices(tables: Iterable[np.ndarray | None], reading: Reading, *, prefix: str = "") -> list[Notice]:
    """A warning if another numbering fits one method's pairs far better."""
    pairs = [table for table in tables if table is not None and len(table)]
    if not pairs:
        return []
    rows = _summed(np.concatenate(pairs))
    current = _fits(rows)
    if min(current.values()) >= _POOR:
        return []
    named, paired = _named_rule(rows, current, reading), _pairs_rule(rows, current, pairs)
    advice = named or paired
    # A named rule also mends the classes that no pair shows, so it wins unless pairs fit clearly better.
    if named and paired and _total_fit(named, rows, reading) < 0.9 * _total_fit(paired, rows, reading):
        advice = paired
    if _are_instance_ids(pairs):
        text = "its regions match the GT's under other numbers in each image; for instance ids, use --protocol panoptic"
        return [Notice(f"{prefix}{text}.", warning=True)]
    if advice is None:
        return []
    before, after = (np.mean(list(fits.values())) for fits in (current, _fits(_under(advice, rows, reading))))
    return [
        Notice(
            f"{prefix}its classes fit the GT's far better under another numbering (their mean overlap rises from "
            f"{before:.2f} to {after:.2f}), and were scored as they are. {_remedy(advice, rows, reading)}",
            warning=True,
        )
    ]


def matched_overlaps(true: Iterable[int], predicted: Iterable[int]) -> np.ndarray:
    """The label overlaps of objects that lie on each other, from their classes."""
    counts = Counter(zip(true, predicted, strict=True))
    return np.array([(*both, count) for both, count in counts.items()], np.int64).reshape(-1, 3)


def _remedy(advice: _Advice, rows: np.ndarray, reading: Reading) -> str:
    side, rule = advice
    if getattr(reading, f"relabel_{side}"):
        return f"Check --relabel-{side}: its result still needs {rule}."
    if len(rule.pairs) > _MOST_PAIRS_SHOWN and rule not in PRESETS.values():
        start = Relabelling(pairs=rule.pairs[:3])
        return f"Pass --relabel-{side} with a file of the classes' colours, or of from and to: {start} and so on."
    remedy = f"If the two sides number them differently, pass --relabel-{side} {shlex.quote(str(rule))}"
    if rule.reads_colours and rule.pairs and not is_colour(rule.pairs[-1][1]):
        return f"{remedy}, or the file that lists the classes' colours."
    if rule.shift == 1 and 0 in rows[:, 0]:
        return f"{remedy}, and --ignore 0 if the GT's 0 is unlabelled."
    return f"{remedy}, which leaves the GT's 0 out." if advice == _GT_LESS_ONE else f"{remedy}."


def _summed(rows: np.ndarray) -> np.ndarray:
    """One row for each pair of labels."""
    rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]
    starts = np.flatnonzero(np.r_[True, (rows[1:, :2] != rows[:-1, :2]).any(axis=1)])
    return np.column_stack([rows[starts, :2], np.add.reduceat(rows[:, 2], starts)])


def _ious(rows: np.ndarray) -> np.ndarray:
    """Of each summed row's true label with its predicted one."""
    places = [np.unique(labels, return_inverse=True)[1] for labels in rows.T[:2]]
    true, predicted = (np.bincount(place, rows[:, 2])[place] for place in places)
    return rows[:, 2] / (true + predicted - rows[:, 2])


def _fits(rows: np.ndarray) -> dict[int, float]:
    """Each true label's IoU with the same predicted label."""
    same = rows[:, 0] == rows[:, 1]
    return dict.fromkeys(rows[:, 0].tolist(), 0.0) | dict(zip(rows[same, 0].tolist(), _ious(rows)[same], strict=True))


def _under(advice: _Advice, rows: np.ndarray, reading: Reading) -> np.ndarray:
    rows, column = rows.copy(), int(advice.side == "pred")
    rows[:, column] = advice.rule.of(rows[:, column].tolist(), reading.void_marks)
    rows = rows[rows[:, 0] != VOID]
    return _summed(rows) if len(rows) else rows


def _total_fit(advice: _Advice, rows: np.ndarray, reading: Reading) -> float:
    return sum(_fits(_under(advice, rows, reading)).values())


def _named_rule(rows: np.ndarray, current: dict[int, float], reading: Reading) -> _Advice | None:
    """The shift or preset that fits best, if that is far better. It may find a weak model's classes too."""
    found, fitting = [], [label for label, iou in current.items() if iou > 2 * _GOOD]  # As a shared background is.
    for advice in map(_Advice._make, _NAMED_RULES):
        changed = _under(advice, rows, reading)
        if 2 * changed[:, 2].sum() < rows[:, 2].sum():
            continue
        if advice.side == "pred" and advice.rule.of(fitting, reading.void_marks) != fitting:
            continue
        fits, before = _fits(changed).values(), sum(current.values())
        # Black and grey keep their labels when red and blue change places, so those fit already.
        to_beat = before + _GOOD if advice.rule.swaps_red_and_blue else 2 * before + _GOOD
        if sum(fits) > to_beat and sum(iou > _GOOD / 2 for iou in fits) > 1:
            found.append(advice)
    if _PRED_PLUS_ONE in found:  # It pairs the same classes, and leaves none of the GT out.
        found = [advice for advice in found if advice != _GT_LESS_ONE]
    return max(found, key=lambda advice: _total_fit(advice, rows, reading), default=None)


def _other_matches(rows: np.ndarray, current: dict[int, float]) -> dict[int, int]:
    """For each predicted label that fits another class than its own, that class."""
    ious = _ious(rows)
    matches: dict[int, int] = {}
    for row in sorted(np.flatnonzero(ious > _GOOD), key=lambda row: -ious[row]):
        true, label = rows[row, :2].tolist()
        if max(current[true], current.get(label, 0)) < _POOR and true not in matches.values():
            matches.setdefault(label, true)
    return matches


def _pairs_rule(rows: np.ndarray, current: dict[int, float], pairs: list[np.ndarray]) -> _Advice | None:
    """A model that takes one class for another is merely wrong. It takes more to point at the numbers."""
    matches, predicted = _other_matches(rows, current), set(rows[:, 1].tolist())
    while merging := [label for label, true in matches.items() if true in predicted and true not in matches]:
        del matches[merging[0]]
    is_wholesale = len(matches) > 1 and 2 * len(matches) >= len(current)
    if not is_wholesale:
        seen = Counter((true, label) for table in pairs for true, label, _ in table.tolist())
        exchanged = {label for label, true in matches.items() if true in matches and label in matches.values()}
        matches = {
            label: true
            for label, true in matches.items()
            if label in exchanged or is_colour(label) != is_colour(true) or seen[true, label] >= _FEWEST_IMAGES
        }
    # A mask of 255 against one of 1 is a matter of the task, and a class that is missed one of the model.
    if not matches or (len(matches) == 1 and ({0, VOID} & {*matches, *matches.values()} or len(current) < 3)):
        return None
    if any(map(is_colour, current)) and not any(map(is_colour, predicted)):
        return _Advice("gt", Relabelling(pairs=tuple(sorted((true, label) for label, true in matches.items()))))
    return _Advice("pred", Relabelling(pairs=tuple(sorted(matches.items()))))


def _are_instance_ids(pairs: list[np.ndarray]) -> bool:
    """Whether most images are renumbered, each in its own way, so that no one rule would do."""
    sample = [_summed(table) for table in pairs[:: len(pairs) // 20 + 1]]
    matches = [_other_matches(rows, _fits(rows)) for rows in sample]
    renumbered = [own for own, rows in zip(matches, sample, strict=True) if len(own) >= max(3, len(_fits(rows)) / 2)]
    if len(renumbered) < max(2, len(sample) / 2):
        return False
    links = Counter(link for own in renumbered for link in own.items())
    usual = dict(reversed([link for link, _ in links.most_common()]))
    return sum(links[link] for link in usual.items()) < 0.75 * links.total()
