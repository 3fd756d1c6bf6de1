"""Scoring inside a training loop. Grey maps without names take constant memory."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import repeat, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.formats.decode import is_path
from explorer.data.masks.prediction import all_within_zero_and_one
from explorer.data.notes import CommonNotes, FileNote, Notice, plural, worth_telling
from explorer.errors import InputError
from explorer.evaluation.batches import split_batches
from explorer.evaluation.pairs import LONE_METHOD, LONE_TRUTH, CaseReader, TruthSummary, lone_dataset, require_scorable
from explorer.evaluation.results.averaging import addends, from_unit_sums
from explorer.evaluation.running.records import Job, Record
from explorer.evaluation.running.stacking import stack_records
from explorer.evaluation.single import Scores, warn_of
from explorer.protocols.numbering import numbering_notices
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol

if TYPE_CHECKING:
    from explorer.evaluation.results.result import Result

_FAINT_OR_MASK = FileNote(
    "it peaks at 1 and was read as a mask, though other predictions are not; if all are 8-bit maps, pass scale=255",
    True,
)


class Accumulator:
    """Running totals that give the same scores as `evaluate` on the same pairs.

    It can be pickled, so each process can keep one and the first can `merge` them all. Grey maps take constant
    memory, unless they are named for a `result`; other data takes a few numbers for each pair.

    Parameters
    ----------
    protocol : str or Protocol, default "saliency"
        A protocol, or its name, its signature or the path of a saved one.
    **options
        Overrides of the protocol, as for `evaluate`: ``measures``, ``foreground``, ``ignore``, ``logits``, ``scale``,
        ``resize``, ``threshold``, ``classes``, ``spacing`` and the rest of `get_protocol(name).options`.
        ``average`` says how the pairs' scores are combined.

    Examples
    --------
    >>> import numpy as np
    >>> import explorer
    >>> gt = np.zeros((8, 8), bool)
    >>> gt[2:6, 2:6] = True
    >>> pred = np.roll(gt, 1, axis=1)
    >>> running = explorer.Accumulator(measures=["dice"])
    >>> for batch in ([pred, gt], [pred, pred]):
    ...     _ = running.update(batch, [gt, gt])
    >>> running.n, round(running.compute()["dice"], 4)
    (4, 0.8125)
    """

    def __init__(self, protocol: str | Protocol = "saliency", **options: Any) -> None:
        self._protocol = get_protocol(protocol, **options)
        self.reset()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"_names": {}} | state)  # Released pickles hold no names.

    @property
    def n(self) -> int:
        """How many pairs have been scored."""
        return self._count

    def reset(self) -> None:
        """Forget every pair, as at the start of an epoch.

        Examples
        --------
        >>> import explorer
        >>> mask = [[0, 1], [0, 1]]
        >>> running = explorer.Accumulator().update(mask, mask)
        >>> running.reset()
        >>> running.n
        0
        """
        self._count = 0
        self._sums: dict[tuple[str, str], np.ndarray] = {}
        self._truth_notes: Counter[FileNote] = Counter()
        self._notes: Counter[FileNote] = Counter()
        self._has_foreground = self._has_greys = False
        self._records: list[tuple[str, Record]] = []
        self._names: dict[str, None] = {}  # Those of the records, in their order, if the user gave any.
        self._settled: set[Protocol] = set()
        self._open: set[Protocol] = set()  # Pairs of 0s and 1s fit whatever task the others turn out to have.

    def update(self, pred: Any, gt: Any, *, group: str = "", names: str | Iterable[Any] | None = None) -> "Accumulator":
        """Add one pair, or a batch of them. A refused pair leaves the totals as they were before the call.

        Parameters
        ----------
        pred, gt : array_like, path, or a list of either
            One image, which may be (H, W, 3), or a batch: (B, H, W), (B, 1, H, W) or a list. Under `medical`,
            `transunet`, `nnunet` and `panoptic`, and with any surface distance, a 3-D array is one volume; pass
            ``list(batch)`` for 2-D images. Label maps may have a class axis, one-hot, softmax or logits, as in
            (B, C, H, W), which is a batch of 2-D images. Tensors may be bfloat16, and on a GPU.
        group : str, optional
            The patient or video of these pairs, which ``average="group"`` needs.
        names : str or list of str, optional
            A name for each pair, by which `result` lists it. Name every pair, or none.

        Returns
        -------
        Accumulator
            This one, so that calls can be chained.

        Examples
        --------
        >>> import numpy as np
        >>> import explorer
        >>> batch = np.stack([np.eye(8, dtype=bool)] * 5)
        >>> explorer.Accumulator().update(batch, batch).n
        5
        """
        protocol = self._protocol
        if protocol.average == "group" and not group:
            raise InputError('Averaging by group needs one: update(pred, gt, group="patient 7").')
        preds, truths = split_batches(pred, gt, protocol)
        if len(preds) != len(truths):
            raise InputError(f"The batch has {len(preds)} predictions and {len(truths)} GTs. Pass one GT for each.")
        batch = Accumulator(protocol)
        batch._has_greys = self._has_greys
        for name, dataset in zip(
            self._checked(names, len(preds)), map(lone_dataset, preds, truths, repeat(group)), strict=True
        ):
            batch._add(dataset, name)
        return self.merge(batch)

    def _checked(self, names: str | Iterable[Any] | None, count: int) -> Sequence[str | None]:
        if names is None:
            return [None] * count
        names = names.tolist() if hasattr(names, "tolist") else names  # A loader turns whole numbers into a tensor.
        given = [str(names)] if is_path(names) or not isinstance(names, Iterable) else list(map(str, names))
        if len(given) != count:
            raise InputError(f"The batch has {plural(count, 'pair')} and {plural(len(given), 'name')}. Give one each.")
        if twice := [name for name, times in Counter(given).items() if times > 1 or name in self._names]:
            raise InputError(
                f"{twice[0]} is added twice. Give each pair its own name, and call reset() between epochs."
            )
        return given

    def _add(self, dataset: Dataset, name: str | None) -> None:
        family, (case,) = self._protocol._family, dataset.cases
        protocol = self._protocol._settled(dataset)
        reader = CaseReader(case, protocol)
        self._truth_notes.update(set(reader.reference.notes))
        if reader.is_void:
            return
        prepared = reader.pair()
        record = Job.of(protocol).record(reader.reference, prepared)
        self._notes.update(set(record.notes))
        self._has_foreground |= record.area != 0
        if family.scores_grey_maps and not self._has_greys and CommonNotes.BINARY_METHOD not in record.notes:
            self._has_greys = not all_within_zero_and_one([case.preds[LONE_METHOD]], protocol.reading)
        fits_any_task = family.fits_any_task(case, prepared.pair, protocol)
        (self._open if fits_any_task else self._settled).add(protocol)
        self._count += 1
        if name is not None:
            self._names[name] = None
        if (
            name is not None or not family.has_fixed_evidence
        ):  # Classes may still appear, so each pair's few numbers are kept.
            self._records.append((case.group, record))
            return
        for entry in protocol._entries():
            key = entry.name, case.group if protocol.average == "group" else ""
            self._sums[key] = self._sums.get(key, 0) + addends(record.evidence[entry._evidence.key], entry, protocol)

    def merge(self, *others: "Accumulator") -> "Accumulator":
        """Add other accumulators' pairs to this one.

        Parameters
        ----------
        *others : Accumulator
            Under the same protocol. They are left as they are. A name that this one already has counts once, as a
            distributed sampler repeats a few images to give every process as many.

        Returns
        -------
        Accumulator
            This one.

        Examples
        --------
        >>> import explorer
        >>> mask = [[0, 1], [0, 1]]
        >>> first, second = (explorer.Accumulator().update(mask, mask) for _ in range(2))
        >>> first.merge(second).n
        2
        """
        if not all(isinstance(other, Accumulator) for other in others):
            raise InputError("merge takes accumulators. Unpack a list of them: merge(*others).")
        if differing := [other._protocol._settings for other in others if other._protocol != self._protocol]:
            raise InputError(f"{differing[0]} cannot be merged into {self._protocol._settings}. Use one protocol.")
        if len({bool(each._names) for each in (self, *others) if each._count}) > 1:
            raise InputError("Some pairs have names and some have none. Pass names= to every update, or to none.")
        settled = self._settled.union(*(other._settled for other in others))
        undecided = self._open.union(*(other._open for other in others))
        _require_one(settled)
        if undecided:
            _require_one({each._with({"task": "auto"}) for each in settled | undecided})
        self._settled, self._open = settled, undecided
        for other in others:
            self._has_foreground |= other._has_foreground
            self._has_greys |= other._has_greys
            self._truth_notes += other._truth_notes
            repeated = [name in self._names for name in other._names]
            self._records += [each for each, again in zip_longest(other._records, repeated) if not again]
            self._count += other._count - sum(repeated)
            self._names |= other._names
            self._notes += other._notes
            for key, total in other._sums.items():
                self._sums[key] = self._sums.get(key, 0) + total
        return self

    def compute(self) -> Scores:
        """Score everything added so far. More pairs can be added afterwards.

        Returns
        -------
        Scores
            Each measure's value over all pairs.

        Raises
        ------
        InputError
            If nothing was added, or `ignore` or `foreground` left no object in any GT.

        Warns
        -----
        ExplorerWarning
            For anything that should change how the scores are read.

        Examples
        --------
        >>> import explorer
        >>> mask = [[0, 1], [0, 1]]
        >>> explorer.Accumulator(measures=["iou"]).update(mask, mask).compute()["iou"]
        1.0
        """
        scores = self._scores()
        warn_of(scores.notices)
        return scores

    def result(self, method: str = LONE_METHOD, dataset: str = "Validation") -> "Result":
        """Give everything added so far as a `Result`, with per-image and per-class scores, intervals and saving.

        It holds no pixels, so what draws them needs `evaluate`. Grey maps need ``names`` in `update`; other pairs
        without names are numbered from 0.

        Parameters
        ----------
        method, dataset : str, optional
            What its tables call the model and the data. Results of one data set can be combined and compared.

        Returns
        -------
        Result

        Examples
        --------
        >>> import explorer
        >>> gt = explorer.synthetic.horse()
        >>> running = explorer.Accumulator(measures=["dice"])
        >>> _ = running.update([gt, explorer.synthetic.erode(gt, 3)], [gt, gt], names=["same", "thin"])
        >>> running.result().worst("dice", count=1)["image"].tolist()
        ['thin']
        """
        from explorer.evaluation.results.result import Result
        from explorer.evaluation.results.storage import NOT_SAVED

        protocol = self._protocol_in_use()
        if not self._records:
            raise InputError("Grey maps are only summed unless they have names. Pass names=[...] to every update.")
        cases = [replace(case, gt=NOT_SAVED, preds={method: NOT_SAVED}) for case in self._cases()]
        scored = [(case, record) for case, (_, record) in zip(cases, self._records, strict=True)]
        run = stack_records(scored, protocol, dataset=dataset, method=method)
        notices = self._protocol._unread_notices() + self._notices()
        result = Result([run], [Dataset(dataset, (method,), tuple(cases))], notices)
        warn_of(result.notices)
        return result

    def _cases(self) -> list[Case]:
        names = self._names or map(str, range(len(self._records)))
        return [Case(name, Path(), {}, group=group) for name, (group, _) in zip(names, self._records, strict=True)]

    def _protocol_in_use(self) -> Protocol:
        if not self._count and not self._truth_notes:
            raise InputError("Nothing has been added yet. Call update(pred, gt) first.")
        protocol = min(self._settled or self._open or {self._protocol}, key=lambda each: each.signature)
        require_scorable(LONE_TRUTH, TruthSummary(self._truth_notes, self._has_foreground, self._count > 0), protocol)
        return protocol

    def _scores(self) -> Scores:
        protocol = self._protocol_in_use()
        notices, scores = self._protocol._unread_notices() + self._notices(), {}
        if self._records:
            scored = [(case, record) for case, (_, record) in zip(self._cases(), self._records, strict=True)]
            run = stack_records(scored, protocol)
            notices, scores = notices + protocol._family.notices(run), run.scores
        else:
            for entry in protocol._entries():
                sums = np.stack([total for (name, _), total in self._sums.items() if name == entry.name])
                scores[entry.name] = float(from_unit_sums(sums, entry, self._protocol).score())
        return Scores(scores, protocol, notices)

    def _notices(self) -> list[Notice]:
        notices = []
        for noun, counts in (("GT", self._truth_notes), ("prediction", self._notes)):
            for note, told in worth_telling(counts, self._count).items():
                told = _FAINT_OR_MASK if note == CommonNotes.BINARY_METHOD and self._has_greys else told
                notices.append(Notice(f"{plural(counts[note], noun)}: {told.value}.", told.warns))
        overlaps = (record.label_overlaps for _, record in self._records)
        return notices + numbering_notices(overlaps, self._protocol.reading, prefix=f"{LONE_METHOD}: ")


def _require_one(protocols: set[Protocol]) -> None:
    if len(protocols) > 1:
        parts = [set(each.signature.split("|")) for each in protocols]
        differing = sorted(part.replace(":", "=", 1) for part in set.union(*parts) - set.intersection(*parts))
        for_labels = " For label maps, pass task=labels, and ignore=255 if that is void."
        raise InputError(
            f"These pairs need different protocols, with and without {' and '.join(differing)}. Set that option, "
            f"or use an accumulator for each.{for_labels if 'task=binary' in differing else ''}"
        )
