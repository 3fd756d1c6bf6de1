"""The Learn page and the sandbox, without a browser."""

import numpy as np
import pytest

import explorer
from explorer.app.learn.page import Page
from explorer.app.learn.sandbox import LiveSandbox
from explorer.app.start import Start
from explorer.app.workspace import Workspace
from explorer.lessons.drawing import MEASURES, as_zip
from tests.app.data.driving import Tab, run_tasks_at_once


def opened(query):
    workspace = Workspace(Start())
    workspace.restore(query)
    return workspace, Page(workspace)


def sandbox(**state):
    made = LiveSandbox(Workspace(Start()), lambda _: None)
    made.param.update(state)
    return made


def test_the_address_holds_the_screen_its_controls_and_the_answers():
    workspace, page = opened("page=learn&lesson=boundary.2")
    for message in (["control", "lost:0.5"], ["control", "thicker:1"], ["answer", "2"], ["control", "thicker:2"]):
        page._act(message)
    first = workspace.query
    assert first == "page=learn&lesson=boundary.2&controls=lost:0.5&answers=boundary.2:2"
    assert opened(first)[1]._view.shown == page._view.shown

    for message in (["step", 1], ["control", "lost:1"], ["answer", "1"]):  # The move was late, for the screen before.
        page._act(message)
    assert workspace.query == "page=learn&lesson=boundary.3&answers=boundary.2:2,boundary.3:1"
    workspace.restore(first)
    assert workspace.query == f"{first},boundary.3:1"
    assert page._view.shown["values"] == {"lost": "0.5", "thicker": "2"}
    page._act(["answer", ""])
    assert workspace.query.endswith("&answers=boundary.3:1")


@pytest.mark.parametrize(
    "place", ["size&controls=large:7", "size&controls=x", "sandbox&controls=blur:99", "sandbox&controls=start:../a"]
)
def test_a_setting_that_does_not_exist_is_named_and_the_screen_still_opens(place):
    workspace, page = opened(f"page=learn&lesson={place}")
    assert "The address has" in workspace.problem
    assert "controls" not in workspace.query
    assert page._view.shown["frame"]


def test_the_sandbox_s_start_and_sliders_are_in_the_address():
    workspace, page = opened("page=learn&lesson=sandbox")
    page._sandbox.start = "Small disc"
    page._sandbox.param.update(shift=3, noise=0.07)
    assert opened(workspace.query)[1]._sandbox.scores() == page._sandbox.scores() != sandbox().scores()


@pytest.mark.parametrize(
    ("number", "sliders"), [(1, {"noise": 0.12}), (2, {"shift": 30}), (3, {"noise": 0.35}), (4, {"holes": 200})]
)
def test_every_challenge_can_be_solved_but_not_by_editing_the_gt(number, sliders):
    scene = sandbox(start=f"challenge-{number}")
    assert not scene.solved(scene.scores())
    if "shift" in sliders:
        scene.param.update(tool="Erase", radius=30)
        scene.drag("start", [[56, 64]])
    else:
        scene.param.update(sliders)
    assert scene.solved(scene.scores()), scene.scores()
    scene.param.update(side="GT", tool="Paint", radius=1)
    scene.drag("start", [[2, 2]])
    assert not scene.solved(scene.scores())


def test_the_sandbox_undoes_and_resets():
    scene = sandbox(start="05_birds", brush="Soft")
    start = scene.scores()
    for phase, point in (("start", [200, 20]), ("move", [200, 90]), ("end", [230, 90])):
        scene.drag(phase, [point])
    painted = scene.scores()
    assert scene.pair()[0][200, 55] == 255
    scene.drawing.reset()
    assert scene.scores() == start != painted
    scene.drawing.undo()
    assert scene.scores() == painted


def test_the_sandbox_explains_an_empty_gt():
    scene = sandbox(start="Small disc", side="GT", tool="Erase", radius=60)
    scene.drag("end", [[56, 64]])
    assert "undefined" in scene._takeaway.html
    assert "nan" not in scene._chart.html


@pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
@pytest.mark.parametrize("brightness", [0.4, 1 / 255])
def test_the_download_reopens_with_the_same_scores(tmp_path, brightness):
    scene = sandbox(start="Small disc")
    scene.drawing.pred = brightness * np.roll(scene.drawing.pred, 4)
    (path := tmp_path / "sandbox.zip").write_bytes(as_zip(*scene.pair()))
    assert scene.scores()["dice"] == 0
    assert explorer.evaluate(path).summary.iloc[0][list(MEASURES)].to_dict() == pytest.approx(scene.scores())


@pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
@pytest.mark.parametrize("way", ["open", "gt", "pred"])
def test_the_app_reopens_the_download_by_its_path_or_dropped_on_either_zone(tmp_path, monkeypatch, way):
    scene = sandbox(start="Small disc")
    scene.drawing.pred = 0.4 * np.roll(scene.drawing.pred, 4)
    (path := tmp_path / "sandbox.zip").write_bytes(as_zip(*scene.pair()))
    run_tasks_at_once(monkeypatch)
    tab = Tab(Start(), "page=learn&lesson=ridge")
    tab.open(path) if way == "open" else tab.drop(way, path)
    tab.workspace.go(page="benchmark")
    assert tab.scores["painted"] == pytest.approx(scene.scores())
    tab.reload()
    assert tab.scores["painted"] == pytest.approx(scene.scores())


def test_in_a_notebook_an_example_opens_in_audit_under_the_lesson():
    column = explorer.lesson("threshold", root=explorer.samples(), questions=False)._build()
    view = column[0][0]
    assert not view.shown["questions"]
    view._handle_msg(["search", ""])
    assert "Drag the threshold" in column[1].html
    assert "audit" in column[2].css_classes
    view._handle_msg(["step", 1])
    assert "Three images" in view.shown["frame"]
