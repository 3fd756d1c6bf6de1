"""What a report card holds, and running the studies that fill it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from explorer.data.datasets.dataset import Dataset
from explorer.data.notes import Notice
from explorer.evaluation.running.workers import Workers
from explorer.metrics.measure import Measure
from explorer.protocols.protocol import Protocol, named
from explorer.report.card import opening
from explorer.studies.lab.kinds import KINDS, run_kind
from explorer.studies.lab.meta_findings import meta_findings
from explorer.studies.lab.pairs import Example
from explorer.studies.lab.response import ResponseDesign
from explorer.studies.lab.search import SearchDesign
from explorer.studies.lab.study import Study
from explorer.studies.meta.paper import PAPER_MEASURES
from explorer.studies.meta.result import MetaStudy
from explorer.studies.meta.scored import require_pixels
from explorer.studies.meta.settings import TESTS, StudySettings
from explorer.studies.meta.study import obstacle, run_study


@dataclass(frozen=True, eq=False)
class Contents:
    """`studies` are by kind, in the card's order. The card is about its first measure."""

    studies: Mapping[str, Study]
    meta: MetaStudy | None
    scope: str
    notices: tuple[Notice, ...]

    @property
    def measures(self) -> Mapping[str, Measure]:
        return self.studies["agreement"].measures

    @property
    def subject(self) -> str:
        return next(iter(self.measures))

    @property
    def title(self) -> str:
        return f"Report card: {self.measures[self.subject].label}"

    def examples(self, study: Study) -> tuple[list[Example], list[Example]]:
        """Those about the card's measure, and the rest."""
        own = [each for each in study.examples if each.measure == self.subject or each.topic == "equal_counts"]
        return own, [each for each in study.examples if each not in own]


def run_card(
    datasets: Sequence[Dataset], protocol: Protocol, settings: StudySettings, workers: Workers, **design: Any
) -> Contents:
    """`design` holds the lab's errors, severities, properties and sample."""
    require_pixels(protocol)
    protocol = _with_baselines(protocol)
    # Wrong settings should cost no time.
    ResponseDesign.of(protocol, design.get("errors"), design.get("severities"))
    SearchDesign.of(protocol, design.get("properties"), design.get("sample"))
    labels = protocol._family.scores_label_maps
    obstacles = [obstacle(test, each, settings, of_labels=labels) for each in datasets for test in settings.tests]
    meta = None if all(obstacles) else run_study(datasets, protocol, settings, workers)
    studies: dict[str, Study] = {} if meta is None else {"meta": meta_findings(meta)}
    studies |= {kind: run_kind(kind, datasets, protocol, workers, seed=settings.seed, **design) for kind in KINDS}
    notices = [Notice(reason, warning=True) for reason in obstacles if reason and meta is None]
    # The agreement study reads every GT and tells of them all, so the others' notes on their samples would repeat it.
    of_samples = tuple(f"{each.name}, GT, " for each in datasets)
    notices += studies["agreement"].notices
    notices += [each for study in studies.values() for each in study.notices if not each.text.startswith(of_samples)]
    scope = opening.scope(datasets, [entry.label for entry in studies["agreement"].measures.values()])
    if meta is not None:
        scope += " In the tests lower is better: a percentage is of trials failed, and any other value is 1 − ρ."
    if absent := [test.label for name, test in TESTS.items() if name != "noise" and not (meta and name in meta.tests)]:
        scope += f" Not run: {', '.join(absent)}."
    scope += " Nothing here shows which measure people agree with (MM5)."
    return Contents(studies, meta, scope, tuple(dict.fromkeys(notices)))


def _with_baselines(protocol: Protocol) -> Protocol:
    """Users' own measures come first, and a lone one gets the usual company."""
    if len(protocol.measures) == 1:
        usual = PAPER_MEASURES if protocol.name == "saliency" else named(protocol.name).measures[:4]
        protocol = replace(protocol, measures=tuple(dict.fromkeys((*protocol.measures, *usual))))
    builtin = {entry.name: entry.builtin for entry in protocol._entries()}
    return replace(protocol, measures=tuple(sorted(protocol.measures, key=builtin.__getitem__)))
