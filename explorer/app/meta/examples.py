"""A study's example under audit. Its arrays are in no file, so it has a workspace of its own."""

from typing import Any

from explorer.app.audit.page import Page as AuditPage
from explorer.app.start import Start
from explorer.app.workspace import Workspace
from explorer.errors import InputError
from explorer.studies.lab.pairs import Example


def example_workspace(example: Example, pair: int) -> Workspace:
    if not -len(example.pairs) <= pair < len(example.pairs):
        raise InputError(f"pair is {pair}. Use 0 to {len(example.pairs) - 1}.")
    dataset, protocol = example._as_dataset(pair)
    workspace = Workspace(Start(protocol, (dataset,)))
    workspace.open({}, method=dataset.methods[0], versus=[*dataset.methods, ""][1])
    return workspace


def example_view(example: Example, pair: int) -> Any:
    from explorer.app.notebook import View

    workspace = example_workspace(example, pair)
    return View(lambda: AuditPage(workspace).layout)
