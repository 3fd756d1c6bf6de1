"""What a message's button does, and the warning that an option overrides the files' own headers."""

import re

from explorer.app import messages
from explorer.app.data.protocol_form import switched
from explorer.app.messages import Remedy
from explorer.app.workspace import Workspace
from explorer.errors import ExplorerError
from explorer.protocols.protocol import Protocol, named
from explorer.report import html

_IGNORED = {
    "headers": "the grids in the files' headers are not compared",
    "orientation": "the files' orientation tags are not applied",
}


def mend(workspace: Workspace, option: str, value: str, message: str) -> None:
    """Change one option of the data sets that a message is about."""
    pending = workspace.pending
    to_pending = pending is not None and messages.reworded(workspace.problem).startswith(message)
    protocols = pending.protocols if to_pending else workspace.protocols
    if to_pending:
        names = [pending.refused]
    elif message.startswith("Every method: "):
        names = [dataset.name for dataset, _ in workspace.together]
    else:
        names = [name for name in protocols if re.search(rf"(^|, | and ){re.escape(name)}: ", message)]
    try:
        mended = {name: _mended(protocols[name], Remedy(option, value)) for name in names or [workspace.dataset]}
    except ExplorerError as error:
        workspace.refuse(error, pending)
    else:
        workspace.apply(mended, to_pending=to_pending)


def _mended(protocol: Protocol, remedy: Remedy) -> Protocol:
    option, value = remedy
    if option == "protocol":
        return switched(protocol, value)
    if not value:
        return protocol._with({option: named(protocol.name).options.get(option)})
    if option == "ignore":
        value = ",".join(map(str, [*protocol.reading.ignore, value]))
    return protocol._with({option: value})


def overrides_html(workspace: Workspace) -> html.Html:
    """For each data set whose scores are in view. The reader tells of a spacing, as only it sees the header's."""
    shown = workspace.together if workspace.page == "benchmark" else [(workspace.current, workspace.protocol)]
    lines = [
        (f"{dataset.name}: {effect}, as “{messages.field_label(option)}” is set to ignore.", option)
        for dataset, protocol in (shown if workspace.page in ("audit", "benchmark") else ())
        for option, effect in _IGNORED.items()
        if getattr(protocol.reading, option) == "ignore" != getattr(named(protocol.name).reading, option)
    ]
    return html.join(
        html.p(text, " ", messages.button(Remedy(option, ""), text, "Follow the files"), class_="notice")
        for text, option in lines
    )
