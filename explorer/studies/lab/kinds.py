"""The lab's studies by kind, each with its usual settings, for whatever runs or reopens any of them."""

from collections.abc import Sequence
from typing import Any

from explorer.data.datasets.dataset import Dataset
from explorer.evaluation.running.workers import Workers
from explorer.protocols.protocol import Protocol
from explorer.studies.lab.agreement import Agreement, run_agreement
from explorer.studies.lab.cost import Cost, run_timing
from explorer.studies.lab.response import ResponseDesign, run_response
from explorer.studies.lab.response_findings import ErrorResponse
from explorer.studies.lab.search import PropertyCheck, SearchDesign, run_search
from explorer.studies.lab.study import Study

KINDS: dict[str, type[Study]] = {each.kind: each for each in (ErrorResponse, PropertyCheck, Agreement, Cost)}


def run_kind(kind: str, datasets: Sequence[Dataset], protocol: Protocol, workers: Workers, **settings: Any) -> Study:
    """Of the `settings`, each study takes those that it has: seed, sample, errors, severities and properties."""

    def own(*names: str) -> dict[str, Any]:
        return {name: settings[name] for name in ("seed", "sample", *names) if name in settings}

    if kind == ErrorResponse.kind:
        design = ResponseDesign.of(protocol, **own("errors", "severities", "equal_counts"))
        return run_response(datasets, protocol, workers, design)
    if kind == PropertyCheck.kind:
        return run_search(datasets, protocol, workers, SearchDesign.of(protocol, **own("properties")))
    if kind == Cost.kind:
        return run_timing(datasets, protocol, workers, **own())
    return run_agreement(datasets, protocol, workers)
