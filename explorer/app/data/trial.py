"""Trying a protocol on a data set's files before it replaces the one that they are read with."""

from explorer.app.data.sources import FoundSet
from explorer.data.datasets.dataset import Dataset
from explorer.errors import ExplorerError
from explorer.evaluation.pairs import CaseReader
from explorer.protocols.protocol import Protocol

_TRIED = 3


def newly_refused(found: FoundSet, old: Protocol, new: Protocol) -> ExplorerError | None:
    """Why the new protocol reads none of a few pairs, if the old one reads any. A set may need two steps to mend."""
    try:
        refusal = _refusal(found.pair(new), new)
        return refusal if refusal and not _refusal(found.pair(old), old) else None
    except ExplorerError:  # Opening tells of files that cannot be paired, and keeps the request for mending.
        return None


def _refusal(dataset: Dataset, protocol: Protocol) -> ExplorerError | None:
    if not protocol._family.scores_each_image:
        return None
    try:
        settled, refusals = protocol._settled(dataset), []
    except ExplorerError as error:
        return error
    for case in dataset.cases[:: -(-len(dataset.cases) // _TRIED)]:
        for method in dataset.methods[:_TRIED]:
            try:
                reader = CaseReader(case, settled)
                if not reader.is_void:
                    reader.pair(method)
            except ExplorerError as error:
                refusals.append(error)
            else:
                return None
    return refusals[0]
