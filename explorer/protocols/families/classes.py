"""Image-level classification, from tables in which each row is an image."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from explorer.data.classes.joining import Classified, classified, pair_tables
from explorer.data.classes.tables import MOST_CLASSES, TABLE_EXTENSIONS
from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.formats.decode import PathLike
from explorer.data.formats.text_files import plain_text
from explorer.data.notes import Notice, listed, plural
from explorer.errors import InputError
from explorer.metrics.classes import steps
from explorer.metrics.classes.cases import are_scores, as_array, as_labels
from explorer.metrics.classes.curves import class_curves
from explorer.metrics.classes.options import ClassOptions, class_name
from explorer.metrics.classes.predictions import Predictions
from explorer.protocols.family import Family, MaskCheck, Prepared, Reference, Scored, TableEvidence
from explorer.protocols.protocol import Protocol, names

_NEED_SCORES = names("sensitivity_at_specificity auroc class_ap brier root_brier nll ece class_ece kce")
_MOST_IN_SIGNATURE = 20


class Classes(Family[Protocol, Classified, steps.ClassPair]):
    protocols = (
        Protocol(
            name="classification",
            summary="One class per image, from tables: how often it is right, how it ranks, and its calibration.",
            source="Metrics Reloaded, arXiv 2206.01653",
            measures=names("balanced_accuracy accuracy mcc class_sensitivity class_f_beta auroc class_ap brier ece"),
            family="classes",
            conventions=ClassOptions(),
        ),
    )
    reads = ("missing", "encoding")
    averages = ("image",)
    extensions = TABLE_EXTENSIONS
    scores_each_image = False

    def pair_files(
        self, gt: PathLike, preds: Mapping[str, PathLike], images: PathLike | None, name: str, protocol: Protocol
    ) -> Dataset:
        options = protocol.conventions
        dataset = pair_tables(gt, preds, images, name, protocol.reading.missing, options)
        found, texts = classified(dataset.cases[0], options), []
        classes = found.classes
        if found.guessed_positive:
            texts.append(f"{classes[1]} was taken as the positive class. --set positive={classes[0]} picks the other.")
        if len(classes) > 2 and _is_ordered(options) and not options.classes and not _are_steps(classes):
            texts.append(f"The costs take the classes in the order {listed(classes, 12)}. --classes sets another.")
        return replace(dataset, notices=(*dataset.notices, *(Notice(text, warning=True) for text in texts)))

    def settle(self, protocol: Protocol, dataset: Dataset) -> Protocol:
        options, classes = protocol.conventions, self._tables(dataset.cases[0], protocol).classes
        if not isinstance(options.costs, str) and len(options.costs) != len(classes):
            raise InputError(
                f"costs has {len(options.costs)} rows, and the classes are {listed(classes, 12)}. "
                "Give a row and a column for each, in that order."
            )
        if options.threshold is not None and len(classes) > 2 and "net_benefit" not in protocol.measures:
            raise InputError(f"A risk threshold needs two classes, and there are {len(classes)}. Drop --threshold.")
        if len(classes) == 2:
            return protocol.override(positive=classes[1])
        ordered = _is_ordered(options) and len(classes) <= _MOST_IN_SIGNATURE
        return protocol.override(classes=classes) if ordered and "," not in "".join(classes) else protocol

    def read_tables(self, dataset: Dataset, protocol: Protocol) -> TableEvidence:
        case = dataset.cases[0]
        if not isinstance(case.gt, Path):
            return self._tables(case, protocol)
        found = classified(case, protocol.conventions)
        try:
            own = np.array([found.place[each.name] for each in dataset.cases])
            complete = not any(np.isnan(rows[own, 0]).any() for rows in found.rows.values())
        except KeyError:
            complete = False
        if not complete:
            raise InputError(f"{dataset.name}: a table lost rows after it was opened. Open the data again.")
        return TableEvidence(
            found.classes, {method: {steps.CASES.key: rows[own]} for method, rows in found.rows.items()}
        )

    def _tables(self, case: Case, protocol: Protocol) -> TableEvidence:
        """The classes of a case's tables; for arrays, their evidence too."""
        if isinstance(case.gt, Path):
            return TableEvidence(classified(case, protocol.conventions).classes, {})
        found = {method: _from_arrays(pred, case.gt, protocol.conventions) for method, pred in case.preds.items()}
        classes, *others = dict.fromkeys(classes for classes, _ in found.values())
        if others:
            raise InputError(f"The methods' classes differ: {listed(classes)} and {listed(others[0])}. Set classes=.")
        return TableEvidence(classes, {method: {steps.CASES.key: rows} for method, (_, rows) in found.items()})

    def read_truth(self, case: Case, protocol: Protocol) -> Reference[Classified]:
        return Reference(classified(case, protocol.conventions), (), np.nan)

    def read_pair(
        self, case: Case, method: str, reference: Reference[Classified], protocol: Protocol, holds_masks: MaskCheck
    ) -> Prepared[steps.ClassPair]:
        found = reference.truth
        return Prepared(steps.ClassPair(found.rows[method][found.place[case.name]], found.classes), [])

    def notices(self, scored: Scored) -> list[Notice]:
        rows, measures, found = scored.evidence[steps.CASES.key], scored.protocol.measures, []
        if not steps.has_scores(rows) and (lost := [name for name in measures if name in _NEED_SCORES]):
            found.append(f"it has no probability for each class, so these are undefined: {listed(lost, 9)}.")
        if "nll" in measures and (zeros := int((steps.true_probability(rows) == 0).sum())):
            found.append(f"the true class has probability 0 on {plural(zeros, 'image')}, each adding 36 to NLL's sum.")
        true, predicted, _ = steps.parts(rows)
        classes = np.array(list(scored.classes))
        if (invented := np.setdiff1d(predicted, true)).size:
            found.append(f"it predicts {listed(classes[invented])}, which the GT never has. Check the spelling.")
        if (never := np.setdiff1d(true, predicted)).size:
            found.append(f"it never predicts {listed(classes[never])}.")
        return [Notice(text, warning=True) for text in found]

    def curves(self, scored: Scored) -> dict[str, np.ndarray]:
        rows = scored.evidence[steps.CASES.key]
        return class_curves(rows, scored.protocol.conventions.bins) if steps.has_scores(rows) else {}


def _is_ordered(options: ClassOptions) -> bool:
    return options.costs not in ("balanced", "equal")


def _are_steps(classes: tuple[str, ...]) -> bool:
    """Whether they are whole numbers without a gap, whose order and distances nobody would doubt."""
    return all(name.removeprefix("-").isdecimal() for name in classes) and set(np.diff([*map(int, classes)])) == {1}


def _plain(labels: Any, role: str) -> list[Any]:
    return [plain_text(each) if isinstance(each, str) else each for each in as_labels(labels, role)]


def _from_arrays(pred: Any, gt: Any, options: ClassOptions) -> tuple[tuple[str, ...], np.ndarray]:
    """A matrix's columns are `classes`. A single score is the positive class's, as in a table."""
    is_scored = are_scores(pred)
    pred, gt = pred if is_scored else _plain(pred, "predicted labels"), _plain(gt, "true labels")
    options = replace(options, classes=tuple(map(plain_text, options.classes)), positive=plain_text(options.positive))
    if options.classes:
        true = list(map(class_name, as_labels(gt, "true labels")))
        if is_scored:
            cases = Predictions.from_scores(pred, true, classes=options.classes)
        else:
            called = list(map(class_name, as_labels(pred, "predicted labels")))
            cases = Predictions.from_labels(called, true, classes=options.classes)
    else:
        cases = Predictions.of(pred, gt)
    classes = list(map(class_name, cases.classes))
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"The arrays hold {len(classes):,} classes, over the limit of {MOST_CLASSES:,}. "
            "Pass class labels, not ids or measurements."
        )
    if options.positive and (len(classes) > 2 or options.positive not in classes):
        raise InputError(
            f"positive is {options.positive!r}, and the classes are {listed(classes, 12)}. It names one of two."
        )
    order = np.argsort([name == options.positive for name in classes], kind="stable")
    predicted, scores = order[cases.predicted], np.full((len(cases.true), len(order)), np.nan)
    if cases.scores is not None:
        scores = cases.scores if as_array(pred, "scores").ndim == 1 else cases.scores[:, order]
        by_risk = options.threshold is not None and len(order) == 2
        predicted = scores[:, 1] >= options.threshold if by_risk else scores.argmax(axis=1)
    return tuple(classes[index] for index in order), np.column_stack([order[cases.true], predicted, scores])


FAMILY = Classes()
