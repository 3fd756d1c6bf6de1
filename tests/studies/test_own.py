"""Errors, properties and meta-measures that a plugin registers."""

import sys

import pytest

import explorer
from explorer.app.meta.page import Page
from explorer.app.start import Start
from explorer.app.workspace import Workspace
from explorer.evaluation.inputs import open_inputs
from explorer.studies.lab.errors import known_errors
from explorer.studies.lab.properties import known_properties
from explorer.studies.meta.settings import TESTS, StudySettings, known_tests
from tests.support import cli, cli_table, make_root

PLUGIN = '''
import explorer


def inverted(pred, gt, rng):
    """The GT should beat its inverse."""
    return gt, ~gt


explorer.register_meta_measure("inverted", inverted)
explorer.register_error("nothing", lambda gt, severity, rng: gt, severities=[1])
explorer.register_property(explorer.Property("inverse", lambda pred, gt, rng: (1 - pred, ~gt)))
'''


@pytest.fixture(autouse=True)
def plugin(tmp_path, monkeypatch):
    monkeypatch.setattr("explorer.studies.own._OWN", {})
    (tmp_path / "mine.py").write_text(PLUGIN)
    return tmp_path / "mine.py"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return make_root(tmp_path_factory.mktemp("set"), 3)


def test_they_reach_the_card_command(root, plugin, tmp_path):
    own = "--plugin", plugin, "--tests", "inverted", "--errors", "nothing", "--properties", "inverse"
    done = cli("card", root, "--measures", "dice,iou", "--sample", 1, *own, "-o", tmp_path / "c.html")
    assert done.exit_code == 0 and "registers no" not in done.stderr
    for text in (
        "No measure fails a trial of the inverted test",
        "Dice breaks inverse",
        "does not respond at all to nothing",
    ):
        assert text in done.stdout
    assert "The GT should beat its inverse." in (tmp_path / "c_files/card.tex").read_text("utf-8")


def test_they_run_only_by_name_or_as_part_of_all(root, plugin):
    options = root, "--measures", "mae", "--plugin", plugin
    assert "inverted" not in set(cli_table("meta", *options)["test"])
    assert list(cli_table("meta", *options, "--tests", "all")["test"]) == ["mm2", "mm3", "mm4", "noise", "inverted"]
    assert "Choose from: mm1, mm2, mm3, mm4, noise, inverted." in cli("meta", *options, "--tests", "invert").stderr
    every = explorer.check_properties("dice", properties="all", protocol="semantic", progress=False)
    assert {"flip", "inverse", "continuity"} & set(every.summary["property"]) == {"flip", "inverse"}


def test_they_reach_the_page_and_its_card(root, plugin):
    explorer.load_plugin(plugin)
    workspace = Workspace(Start(datasets=tuple(open_inputs(root))))
    workspace.restore("page=meta")
    page = Page(workspace)
    page._design._toggle("tests inverted")
    assert page._design.settings(workspace).tests[-1] == "inverted"
    page._lab.tab("response").left_out = frozenset({"erode"})
    chosen = page._lab.tab("card")._options()
    assert {"nothing", "erode"} & set(chosen["errors"]) == {"nothing"} and "inverse" in chosen["properties"]


def test_an_installed_package_brings_them_and_is_loaded_only_when_asked(plugin, tmp_path, monkeypatch):
    (info := tmp_path / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[segmentation_explorer.measures]\nmine = mine\n")
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    monkeypatch.setattr("explorer.metrics.own.plugins._LOADED", {})
    assert StudySettings(tests="mm2").tests == ("mm2",) and TESTS["inverted"].title == "Your own"
    assert "mine" not in sys.modules
    try:
        assert StudySettings(tests="inverted").tests == ("inverted",)
    finally:
        sys.modules.pop("mine", None)
    assert "inverted" in known_tests() and "nothing" in known_errors(greys=False)
    assert "inverse" in known_properties(greys=True)


@pytest.mark.parametrize(("name", "cause"), [("mm2", "is taken"), ("all", "is taken"), ("a b", "letters, digits")])
def test_a_bad_name_is_refused(name, cause):
    with pytest.raises(explorer.InputError, match=cause):
        explorer.register_meta_measure(name, lambda pred, gt, rng: None)
