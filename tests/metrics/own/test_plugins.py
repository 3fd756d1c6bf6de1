import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pytest
import typer

import explorer
from explorer.app.audit.page import Page
from explorer.app.start import Start
from explorer.app.workspace import Workspace
from explorer.cli import app
from explorer.metrics import catalogue
from tests.support import cli, cli_table, make_root

PLUGIN = """
import explorer

print("loading")
explorer.register_measure(
    "gap", lambda pred, gt, times=1: times * abs(pred - gt).mean(), higher_is_better=False, label="Gap"
)
"""


@pytest.fixture
def root(tmp_path):
    return make_root(tmp_path / "data", 6)


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    return tmp_path / "mine.py"


def install(folder, module, text, point=""):
    (folder / f"{module}.py").write_text(text)
    (about := folder / f"{module}-1.dist-info").mkdir()
    (about / "METADATA").write_text(f"Name: {module}\nVersion: 1\n")
    (about / "entry_points.txt").write_text(f"[segmentation_explorer.measures]\n{module} = {module}{point}\n")


def test_every_command_takes_a_plugin():
    commands = typer.main.get_command(app).commands.values()
    assert all(any("--plugin" in each.opts for each in command.params) for command in commands)


def test_a_plugin_s_measure_is_scored_listed_and_saved(root, plugin, tmp_path, monkeypatch):
    saved = tmp_path / "saved.zip"
    scored = cli("score", root, "--plugin", plugin, "--measures", "gap,mae", "--format", "csv", "--save", saved)
    assert scored.stdout.startswith("dataset,method,n,gap,mae")
    assert "gap,Gap,lower" in cli("measures", "--plugin", plugin, "--format", "csv").stdout
    monkeypatch.setattr(catalogue, "_OWN", {})
    assert cli_table("compare", saved, "--measure", "gap")["wins"].tolist() == [6]
    assert not catalogue._OWN
    assert "--plugin" in cli("score", root, "--measures", "gap").stderr


def test_a_worker_process_loads_the_plugin_itself(root, plugin):
    assert explorer.load_plugin(plugin) == ("gap",)
    chosen = ["mae", "gap", partial(explorer.metrics.get_measure("gap"), times=2)]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        table = explorer.evaluate(root, measures=chosen, executor=pool).summary
    assert table["gap"].tolist() == pytest.approx(table["mae"].tolist())
    assert table["gap_times=2"].tolist() == pytest.approx((2 * table["mae"]).tolist())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\n1 / 0", "mine.py, line 3: the plugin failed with ZeroDivisionError"),
        ("def", "SyntaxError"),
        (None, "no such"),
    ],
)
def test_a_broken_plugin_is_named(root, tmp_path, text, message):
    if text:
        (tmp_path / "mine.py").write_text(text)
    refused = cli("score", root, "--plugin", tmp_path / "mine.py")
    assert (refused.exit_code, message in refused.stderr) == (2, True)


def test_a_measure_that_fails_is_a_message_with_its_line(root, plugin):
    plugin.write_text("import explorer\nexplorer.register_measure('bad', lambda p, g: p & g)")
    refused = cli("score", root, "--plugin", plugin, "--measures", "bad")
    assert refused.exit_code == 2
    assert all(part in refused.stderr for part in ("mine.py, line 2: TypeError", "float64 prediction", "`takes`"))
    workspace = Workspace(Start(explorer.get_protocol(measures="bad")))
    workspace.open({})
    assert "mine.py, line 2: TypeError" in Page(workspace)._problem.html


def test_an_installed_plugin_is_found_and_a_broken_one_only_warns(root, tmp_path, monkeypatch):
    install(tmp_path, "gap_measures", PLUGIN)
    install(tmp_path, "broken_measures", "import no_such_module")
    monkeypatch.syspath_prepend(tmp_path)
    explorer.evaluate(root, measures="mae")
    assert "gap_measures" not in sys.modules
    with pytest.warns(explorer.ExplorerWarning, match="installed plugin broken_measures"):
        assert explorer.evaluate(root, measures="gap").measures == ("gap",)


def test_an_entry_point_may_name_a_function(root, tmp_path, monkeypatch):
    install(tmp_path, "plain_measure", "def score(pred, gt): return 3", ":score")
    install(tmp_path, "hook", "import explorer\ndef add(): explorer.register_measure('hooked', lambda p, g: 4)", ":add")
    monkeypatch.syspath_prepend(tmp_path)
    assert explorer.score([[0, 1]], [[0, 1]], measures="plain_measure,hooked") == {"plain_measure": 3, "hooked": 4}


def test_nothing_is_loaded_from_a_data_folder_even_as_the_working_one(root, monkeypatch):
    install(root, "planted_measures", PLUGIN)
    monkeypatch.chdir(root)
    monkeypatch.setattr(sys, "path", [str(root), "", *sys.path])
    assert "no measure named 'gap'" in cli("score", ".", "--measures", "gap").stderr
