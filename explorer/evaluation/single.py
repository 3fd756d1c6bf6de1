"""Scoring one pair."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from explorer._files import user_path
from explorer.data.formats.decode import Source, is_path
from explorer.data.formats.shapes.json_masks import holds_shapes
from explorer.data.notes import Notice
from explorer.errors import ExplorerWarning, InputError
from explorer.evaluation.pairs import (
    LONE_METHOD,
    LONE_TRUTH,
    CaseReader,
    TruthSummary,
    lone_dataset,
    notices_of,
    require_scorable,
)
from explorer.evaluation.running.records import Job
from explorer.evaluation.running.stacking import stack_records, whole_runs
from explorer.metrics.measure import score_pair
from explorer.protocols.numbering import numbering_notices
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol


class Scores(dict[str, float]):
    """A dict from each measure's name to its value, as `score` and `Accumulator.compute` return it.

    Parameters
    ----------
    values : mapping of str to float
        The scores.
    protocol : Protocol
        The protocol that produced them.
    notices : iterable of Notice, optional
        What the reader did, and what should change how the scores are read. Kept as the tuple `notices`.

    Examples
    --------
    >>> import numpy as np
    >>> import explorer
    >>> gt = np.zeros((8, 8), bool)
    >>> gt[2:6, 2:6] = True
    >>> pred = np.roll(gt, 1, axis=1)
    >>> scores = explorer.score(pred, gt, measures=["mae"])
    >>> dict(scores)
    {'mae': 0.125}
    >>> explorer.get_protocol(scores.signature).measures
    ('mae',)
    """

    def __init__(self, values: Mapping[str, float], protocol: Protocol, notices: Iterable[Notice] = ()) -> None:
        super().__init__(values)
        self._protocol = protocol
        self.notices = tuple(notices)

    @property
    def signature(self) -> str:
        """One line that states how the scores were computed. `get_protocol` accepts it back."""
        return self._protocol.signature

    def __repr__(self) -> str:
        return f"Scores({super().__repr__()}, signature={self.signature!r})"


def score(
    pred: Source, gt: Source, protocol: str | Protocol = "saliency", *, image: Source | None = None, **options: Any
) -> Scores:
    """Score one prediction against its ground truth.

    Parameters
    ----------
    pred : array_like or path
        The prediction: a grey map, a mask, a label map or whatever else the protocol scores.
    gt : array_like or path
        The ground truth.
    protocol : str or Protocol, default "saliency"
        A protocol, or its name, its signature or the path of a saved one.
    image : array_like or path, optional
        The photo, for a measure of your own that takes it.
    **options
        Overrides of the protocol, as for `evaluate`: ``measures``, ``foreground``, ``ignore``, ``logits``, ``scale``,
        ``resize``, ``threshold``, ``classes``, ``spacing`` and the rest of `get_protocol(name).options`.

    Returns
    -------
    Scores
        Each measure's value, by name.

    Raises
    ------
    InputError
        If either side is unreadable or ambiguous, or nothing is left to score.

    Warns
    -----
    ExplorerWarning
        For anything that should change how the scores are read, such as a map that looks inverted.

    See Also
    --------
    evaluate : Folders of files.

    Examples
    --------
    >>> import numpy as np
    >>> import explorer
    >>> gt = np.zeros((8, 8), bool)
    >>> gt[2:6, 2:6] = True
    >>> pred = np.roll(gt, 1, axis=1)
    >>> scores = explorer.score(pred, gt, measures=["dice", "iou"])
    >>> round(scores["dice"], 3), round(scores["iou"], 3)
    (0.75, 0.6)
    """
    protocol = get_protocol(protocol, **options)
    family = protocol._family
    if not family.scores_grey_maps and is_path(pred) and _is_table(user_path(pred)):
        raise InputError(f"{pred}: a table holds many images. Score it with explorer.evaluate.")
    if pred is None:
        raise InputError(
            "The prediction is None. If it came from cv2.imread, that path is wrong: pass the path itself."
        )
    dataset = lone_dataset(pred, gt, image=image)
    protocol = protocol._settled(dataset)
    for run in whole_runs(dataset, protocol):
        warn_of(found := protocol._unread_notices() + family.notices(run))
        return Scores(run.scores, protocol, found)
    reader = CaseReader(dataset.cases[0], protocol)
    reference = reader.reference
    truths = TruthSummary.of([(reference.area, reference.notes)])
    require_scorable(str(gt) if is_path(gt) else LONE_TRUTH, truths, protocol, is_dataset=False)
    prepared = reader.pair()
    notices = protocol._unread_notices() + reader.truth_notices() + notices_of(LONE_METHOD, prepared.notes)
    if family.has_fixed_evidence:  # Building a run would cost as much as scoring a small map.
        values = score_pair(prepared.pair, protocol._entries(), protocol.conventions)
    else:
        record = Job.of(protocol).record(reference, prepared)
        run = stack_records([(reader.case, record)], replace(protocol, average="image"))
        values, notices = run.scores, notices + family.notices(run)
        notices += numbering_notices([record.label_overlaps], protocol.reading, prefix=f"{LONE_METHOD}: ")
    warn_of(notices)
    return Scores(values, protocol, notices)


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in (".json", ".csv", ".xlsx") and not holds_shapes(path)


def warn_of(notices: Iterable[Notice]) -> None:
    for notice in notices:
        if notice.warning:
            warnings.warn(notice.text, ExplorerWarning, stacklevel=3)
