"""Scoring the pairs that a study makes, by the path that files take."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from explorer.data.notes import Notice, plural
from explorer.errors import InputError
from explorer.evaluation.pairs import CaseReader
from explorer.evaluation.running.records import Job
from explorer.evaluation.running.stacking import stack_records
from explorer.protocols.family import Prepared
from explorer.protocols.protocol import Protocol
from explorer.studies.lab.pairs import Pair


class PairScorer:
    """Scores pairs, and reads a GT once for those that follow one another. Each task needs its own.

    The studies look for awkward input, so a user's measure that raises is undefined there, and listed in `raised`.
    """

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self.raised: list[tuple[str, Exception]] = []
        self._last: tuple[Pair, CaseReader] | None = None

    def __call__(self, pair: Pair) -> Pair:
        """The pair with its `scores`."""
        reader = self._reader(pair).with_array(pair.pred)
        prepared = reader.pair()
        try:
            return replace(pair, scores=scores_of(reader, prepared, self.protocol.measures))
        except Exception:
            return replace(pair, scores={name: self._alone(reader, prepared, name) for name in self.protocol.measures})

    def _reader(self, pair: Pair) -> CaseReader:
        if self._last is None or self._last[0].gt is not pair.gt or self._last[0].spacing != pair.spacing:
            self._last = pair, CaseReader(*pair.as_case(pair.name, self.protocol))
        return self._last[1]

    def _alone(self, reader: CaseReader, prepared: Prepared, name: str) -> float:
        try:
            return scores_of(reader, prepared, (name,))[name]
        except Exception as error:
            self.raised.append((name, error.with_traceback(None)))  # Its frames would keep the arrays alive.
            return np.nan


def scores_of(reader: CaseReader, prepared: Prepared, measures: tuple[str, ...]) -> dict[str, float]:
    protocol = replace(reader.protocol, measures=measures, average="image")
    with np.errstate(all="ignore"):
        run = stack_records([(reader.case, Job.of(protocol).record(reader.reference, prepared))], protocol)
        return {name: float(values[0]) for name, values in run.per_image.items()}


def raised_notices(raised: Iterable[tuple[str, Exception]], has_values: Any) -> list[Notice]:
    """`has_values` says of each measure whether it ever gave a number. One that only raises is refused."""
    by_measure: dict[str, list[Exception]] = {}
    for name, error in raised:
        by_measure.setdefault(name, []).append(error)
    notices = []
    for name, errors in by_measure.items():
        first = f"{type(errors[0]).__name__}: {errors[0]}"
        if not has_values[name]:
            raise InputError(f"{name} gave no number on any pair. It raised {first}") from errors[0]
        text = f"{name} raised an error on {plural(len(errors), 'pair')}, where it counts as undefined ({first})."
        notices.append(Notice(text, warning=True))
    return notices
