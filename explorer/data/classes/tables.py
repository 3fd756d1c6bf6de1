"""Reading tables of true classes, and of predicted classes and their probabilities."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from explorer.data.datasets.names import natural_key
from explorer.data.formats.tables import IMAGE_HEADINGS, Row, heading, read_table
from explorer.data.formats.text_files import plain_text
from explorer.data.notes import listed
from explorer.errors import InputError
from explorer.metrics.classes.cases import SCORE_PREFIX, SUM_TOLERANCE

TABLE_EXTENSIONS = (".csv", ".tsv", ".xlsx")
MOST_CLASSES = 2000
_IMAGE = {"image": (*IMAGE_HEADINGS, "image_path", "path", "filepath", "file_path", "fname", "img", "sample_id")}
_LABEL = {"label": ("true", "truth", "gt", "true_label", "true_class", "ground_truth", "y_true", "target", "class")}
_GROUP = {"group": ("patient", "patient_id", "video", "sequence", "subject")}
_PRED_HEADINGS = ("prediction", "pred", "predicted_label", "predicted_class", "y_pred", "pred_label", "pred_class")
_PREDICTED = {"predicted": (*_PRED_HEADINGS, "preds", "predictions", "y_hat")}
# Challenges head their predictions so. The other headings of `label` can only mean the truth.
_SUBMITTED = {"label": ("target", "class")}
_HARMLESS = ("image", "label", "index", "unnamed:_0", "group", *_GROUP["group"])
_LONE_SCORES = ("score", "probability", "prob", "p", "risk", "y_score", "y_prob")
_MISSING = ("na", "n/a", "#n/a", "nan", "null", "?")


@dataclass(frozen=True, eq=False)
class Truths:
    """Each image's class and group. `classes` has each class's first spelling, by its key.

    Without a column of images the rows are numbered, and `unnamed` has the table's columns.
    """

    labels: dict[str, str]
    groups: dict[str, str]
    classes: dict[str, str]
    unnamed: list[str]


@dataclass(frozen=True, eq=False)
class Calls:
    """One method's table. `scores` has a column for each class key; "" is one that names no class."""

    rows: dict[str, int]
    predicted: list[str] | None
    scores: dict[str, np.ndarray]
    classes: dict[str, str]
    unused: list[str] = field(default_factory=list)


def class_key(text: str) -> str:
    """What stays the same when a class is spelled in another case, or as 1.0 for 1."""
    text = plain_text(text)
    number = re.fullmatch(r"(-?)0*(\d+)(?:[.,]0*)?", text)
    return number[1] + number[2] if number else heading(text)


def read_truths(path: Path) -> Truths:
    rows = read_table(path, _LABEL, _IMAGE | _GROUP)
    images, classes = _images(rows), dict[str, str]()
    labels = dict(zip(images, _labels(rows, "label", classes), strict=True))
    spelling: dict[str, str] = {}
    grouped = any(row.cells.get("group") for row in rows)
    groups = [spelling.setdefault(row.text("group").casefold(), row.text("group")) if grouped else "" for row in rows]
    unnamed = [] if any("image" in row.cells for row in rows) else list(rows[0].cells)
    return Truths(labels, dict(zip(images, groups, strict=True)), classes, unnamed)


def read_calls(path: Path, known: tuple[str, ...], holds_truth: bool) -> Calls:
    """`known` are the class keys so far. A table that also `holds_truth` needs no image column."""
    required, optional = (_LABEL, _IMAGE | _PREDICTED) if holds_truth else (_IMAGE, _PREDICTED | _SUBMITTED)
    rows = read_table(path, required, optional)
    columns = list(max(rows, key=lambda row: len(row.cells)).cells)
    classes: dict[str, str] = {}
    named = _score_columns(path, [each for each in columns if each not in ("image", "label", "predicted")], known)
    scores = {key: _probabilities(rows, column) for key, column in named.items()}
    # Beside scores, a label column is as likely a copy of the truth, which would score perfectly.
    candidates = ("predicted",) if scores else ("predicted", "label")
    called = next((column for column in candidates if column in columns), "")
    if not scores and (not called or (holds_truth and called == "label")):
        raise InputError(
            f"{path}: it has no predictions (its columns are {listed(columns, 9)}). Add a column headed predicted, "
            f"or one of probabilities for each class, such as p_{known[-1]}."
        )
    if called == "label" and (others := [each for each in columns if each not in _HARMLESS]):
        raise InputError(
            f"{path}: its labels may be a copy of the truth, with the predictions under {listed(others)}. Head the "
            f"predicted classes predicted, or give each class a column of probabilities, such as p_{known[-1]}."
        )
    if len(scores) > 1:
        sums = np.sum(list(scores.values()), axis=0)
        if (wrong := np.flatnonzero(np.abs(sums - 1) > SUM_TOLERANCE)).size:
            raise rows[wrong[0]].refusal(
                f"{listed(named.values())} sum to {sums[wrong[0]]:.4g}. Give each class a column, and probabilities "
                "that sum to 1: an image has one class."
            )
    predicted = _labels(rows, called, classes) if called else None
    classes |= {key: key for key in scores if key and key not in classes}
    used = {"image", called, *named.values(), *(columns if holds_truth else ())}
    images = {image: index for index, image in enumerate(_images(rows))}
    return Calls(images, predicted, scores, classes, [each for each in columns if each not in used])


def in_order(classes: dict[str, str]) -> list[str]:
    """The keys, as numbers if they all are, and else by name."""
    if all(re.fullmatch(r"-?\d{1,18}", key) for key in classes):
        return sorted(classes, key=int)
    return sorted(classes, key=natural_key)


def _score_columns(path: Path, columns: list[str], known: Sequence[str]) -> dict[str, str]:
    prefixed = {column: SCORE_PREFIX.sub("", column) for column in columns if SCORE_PREFIX.match(column)}
    names = prefixed if any(class_key(name) in known for name in prefixed.values()) else {}
    names = names or {column: column for column in columns if class_key(column) in known}
    if prefixed and not names:
        raise InputError(
            f"{path}: its columns {listed(prefixed)} name none of the GT's classes, {listed(known)}. Rename them."
        )
    found = {class_key(name): column for column, name in names.items()}
    if len(found) < len(names):
        raise InputError(f"{path}: two of the columns {listed(names, 9)} are of one class. Delete one.")
    return found or next(({"": column} for column in _LONE_SCORES if column in columns), {})


def _images(rows: list[Row]) -> list[str]:
    if not any("image" in row.cells for row in rows):
        return [str(number) for number in range(1, len(rows) + 1)]
    seen: dict[str, None] = {}
    for row in rows:
        if (image := row.text("image")) in seen:
            raise row.refusal(f"{image} has a second row. Give each image one.")
        seen[image] = None
    return list(seen)


def _labels(rows: list[Row], column: str, classes: dict[str, str]) -> list[str]:
    """Each row's class key. New classes are added to `classes`."""
    keys: dict[str, str] = {}
    for row in rows:
        if (text := row.text(column)) not in keys:
            keys[text] = key = class_key(text)
            if key in _MISSING or re.fullmatch(r"0[.,]\d+(e_?\d+)?", key):
                raise row.refusal(
                    f"{column} is {text!r}, which is no class. Give one, or head a column of probabilities score."
                )
            classes.setdefault(key, key if key.isdecimal() else text)
            if len(classes) > MOST_CLASSES:
                raise row.refusal(f"the {column} column has over {MOST_CLASSES:,} classes. Check the headings.")
    return [keys[row.cells[column]] for row in rows]


def _probabilities(rows: list[Row], column: str) -> np.ndarray:
    try:  # A probability has no thousands, so its comma marks decimals.
        values = np.array([row.cells[column].replace(",", ".").replace("_", "?") for row in rows], float)
    except (KeyError, ValueError):
        values = np.array([row.number(column) for row in rows])
    if (wrong := np.flatnonzero(~((values >= 0) & (values <= 1)))).size:
        raise rows[wrong[0]].refusal(
            f"{column} is {rows[wrong[0]].cells[column]!r}, not a probability from 0 to 1. "
            "Apply a softmax or sigmoid to logits, and write percentages with %."
        )
    return values
