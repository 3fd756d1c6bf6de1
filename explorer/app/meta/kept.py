"""Finished studies, which the server keeps so that a reload, or a return to their data, finds them again."""

import threading
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from explorer.data.datasets.dataset import Dataset
from explorer.evaluation.running.cache import file_state
from explorer.protocols.protocol import Protocol
from explorer.report.card.contents import Contents
from explorer.studies.lab.study import Study
from explorer.studies.meta.result import MetaStudy
from explorer.studies.storage import load_study

_KEPT: LRUCache = LRUCache(8)
_LOCK = threading.Lock()


@dataclass(eq=False)
class Finished:
    """What the page has of some data, or of one saved study.

    Attributes:
        stages: The meta-measures, in the parts in which they ran.
        ran_with: Their settings, as `Design.values` gives them.
        lab: By tab, its result and the settings that it ran with, if those are known.
        design: The page's settings when the last of all these finished.
    """

    stages: list[MetaStudy] = field(default_factory=list)
    ran_with: dict[str, Any] = field(default_factory=dict)
    lab: dict[str, tuple[Study | Contents, dict[str, Any] | None]] = field(default_factory=dict)
    design: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of_file(cls, path: Path) -> "Finished":
        study = load_study(path)
        return cls(stages=[study]) if isinstance(study, MetaStudy) else cls(lab={study.kind: (study, None)})

    @property
    def datasets(self) -> list[str]:
        of_lab = (name for study, _ in self.lab.values() if isinstance(study, Study) for name in study._datasets)
        return list(dict.fromkeys([*(name for study in self.stages for name in study.datasets), *of_lab]))


def identity(datasets: Sequence[Dataset], protocol: Protocol) -> Hashable:
    """It changes with any of the files, so that results are never shown for data that has since been rewritten."""
    sources = (each for dataset in datasets for case in dataset.cases for each in (case.gt, *case.preds.values()))
    states = hash(tuple(None if each is None else str(file_state(each)) for each in sources))
    return tuple((each.name, each.methods) for each in datasets), protocol._settings, states


def keep(token: str, data: Hashable, finished: Finished) -> None:
    """`token` stands for one browser tab, and is in its address."""
    with _LOCK:
        _KEPT[token, data] = finished


def recall(token: str, data: Hashable) -> Finished:
    with _LOCK:
        return _KEPT.get((token, data)) or Finished()
