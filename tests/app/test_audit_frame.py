"""What the one frame gives every family, checked without a browser."""

import pytest

from explorer.app.audit.page import Page
from explorer.app.components import Markup
from explorer.app.start import Start
from explorer.app.workspace import Workspace
from explorer.data.datasets.bundled import SAMPLE_SETS
from explorer.protocols.signature import get_protocol

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")


def visible_html(layout):
    if not layout.visible:
        return ""
    if isinstance(layout, Markup):
        return str(layout.html)
    return "".join(map(visible_html, getattr(layout, "objects", ())))


@pytest.mark.parametrize("name", SAMPLE_SETS)
def test_a_second_method_comes_and_goes_and_leaves_no_trace(name):
    workspace = Workspace(Start())
    protocol = get_protocol(SAMPLE_SETS[name].protocol, **({"thresholds": 9} if name == "edges" else {}))
    assert workspace.open({"data": [f"samples:{name}"]}, protocol)
    page = Page(workspace)
    alone, second = visible_html(page.layout), workspace.current.methods[1]
    assert 'class="tiles"' in alone
    assert "&lt;" not in alone  # Markup that was taken for text.
    workspace.go(versus=second)
    beside = visible_html(page.layout)
    assert beside.count("<table") > alone.count("<table")
    assert "&lt;" not in beside
    workspace.go(versus="")
    assert visible_html(page.layout) == alone
