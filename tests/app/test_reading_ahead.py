"""An image that was read ahead shows just as one that was read when asked for."""

import threading

import pytest

from explorer.app.audit import frame
from explorer.app.audit.maps import subject
from explorer.app.audit.page import Page
from explorer.app.components import Markup
from explorer.app.start import Start
from explorer.app.workspace import Workspace
from tests.support import blobs, make_root, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")


class Tab:
    def __init__(self, query):
        self.workspace = Workspace(Start())
        self.workspace.restore(query)
        self.page = Page(self.workspace)

    def wait(self):
        self.page._views[self.workspace.protocol.family].ahead._reading.exception(30)

    def step(self, by=1):
        self.wait()
        self.page._step("image", by)

    @property
    def text(self):
        return [each.html for each in self.page.layout.select(Markup)]


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(frame, "_PIXELS_READ_AHEAD", range(10_000))
    return make_root(tmp_path, 4)


@pytest.mark.parametrize("query", ["", "&versus=poor&beside=mae&threshold=adaptive"])
def test_a_step_finds_its_work_done_and_follows_the_direction(root, query, monkeypatch):
    tab, waited_for, break_down = Tab(f"data={root}{query}"), [], subject.break_down

    def noting(*arguments):
        if threading.current_thread() is threading.main_thread():
            waited_for.append(tab.workspace.image)
        return break_down(*arguments)

    monkeypatch.setattr(subject, "break_down", noting)
    for by in (1, 1, -1, -1):
        tab.step(by)
    assert set(waited_for) == {"01"}  # Where the user turned round.
    assert tab.text == Tab(f"data={root}{query}").text


def test_what_has_changed_since_is_not_shown_as_it_was(root):
    tab = Tab(f"data={root}")
    tab.wait()
    save(root / "pred/good/01.png", blobs(9)[0])
    tab.step()
    assert tab.text == Tab(tab.workspace.query).text
    tab.wait()
    tab.workspace.restore(f"{tab.workspace.query}&measure=mae&threshold=0.8")
    tab.step()
    assert tab.text == Tab(tab.workspace.query).text


def test_a_damaged_file_is_named_when_it_is_reached(root):
    (root / "pred/good/01.png").write_bytes(b"no picture")
    tab = Tab(f"data={root}")
    assert "01.png" not in "".join(tab.text)
    tab.step()
    assert "01.png" in tab.page._problem.html
