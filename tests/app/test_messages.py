import ast
import re
from pathlib import Path
from types import SimpleNamespace

import ipykernel  # noqa: F401 - A plugin may import it, and no message here may change for that.
import pytest

import explorer
from explorer.app.data.mending import _mended
from explorer.app.messages import read
from explorer.protocols.protocol import named_protocols

PACKAGE = Path(explorer.__file__).parent


@pytest.mark.parametrize(
    ("message", "worded", "buttons"),
    [
        ("Pass --missing empty instead.", "Set “Missing: empty” instead.", ["Set Missing to empty"]),
        ("If void, pass --ignore=-1.", "If void, set “Ignore: -1”.", ["Set Ignore to -1"]),
        ("If logits, pass --logits; or", "If logits, set “Logits: yes”; or", ["Set Logits to yes"]),
        ("as in --foreground '#ff0000', or", "as in “Foreground: #ff0000”, or", ["Set Foreground to #ff0000"]),
        ("as in --classes cat=1,dog=2", "as in “Classes: cat=1,dog=2”", []),
        ("--spacing gives mm.", "“Spacing” gives mm.", []),
        ("--ignore 255 removes all foreground.", "“Ignore: 255” removes all foreground.", []),
        ("drop --spacing to use it", "clear “Spacing” to use it", ["Clear Spacing"]),
        ("`seg-explorer measures` lists them.", "“Measure reference”, under Choose, lists them.", []),
        ("Check --set task=.", "Check “Task”.", []),
        ("name them with --gt and --pred.", "name them with “Ground truth” and “Predictions”.", []),
        ("a--b.png and run--ignore/1.png", "a--b.png and run--ignore/1.png", []),
        (
            "Pass --set class_axis=first or last, or",
            "Set “Class axis: first” or “last”, or",
            ["Set Class axis to first", "Set Class axis to last"],
        ),
        (r"C:\Temp\seg-explorer-a_1\tmpb\Dropped files\gt\1.png: bad", r"gt\1.png: bad", []),
        (r"C:\Users\A B\Temp\seg-explorer-a\tmpb\Dropped files\1.png: bad", "1.png: bad", []),
        ("/tmp/seg-explorer-a/tmpb/Dropped files/*: bad", "the dropped files: bad", []),
    ],
)
def test_wording(message, worded, buttons):
    text, remedies = read(message)
    assert (text, [each.label for each in remedies]) == (worded, buttons)


@pytest.mark.parametrize(
    ("shell", "served", "worded"),
    [
        (None, False, "Set “Missing: skip”."),
        (SimpleNamespace(), False, "Set “Missing: skip”."),
        (SimpleNamespace(kernel=object()), True, "Set “Missing: skip”."),
        (SimpleNamespace(kernel=object()), False, "Pass missing='skip'."),
    ],
    ids=["script", "terminal", "server in a notebook", "cell"],
)
def test_only_a_notebooks_cell_is_told_of_arguments(monkeypatch, shell, served, worded):
    monkeypatch.setattr("IPython.get_ipython", lambda: shell)
    monkeypatch.setattr("explorer.app.ui.is_served", lambda: served)
    text, remedies = read("Pass --missing skip.")
    assert (text, bool(remedies)) == (worded, "“" in worded)


def messages_with_flags():
    for file in PACKAGE.rglob("*.py"):
        if file.relative_to(PACKAGE).parts[0] in ("data", "protocols", "evaluation", "metrics", "studies"):
            tree = ast.parse(file.read_text("utf-8"))
            docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
            for node in ast.walk(tree):
                if isinstance(node, ast.Constant) and node not in docstrings and " --" in f" {node.value}":
                    yield node.value


def test_no_message_of_the_library_keeps_a_flag_and_every_button_can_work():
    found = [(message, *read(message)) for message in messages_with_flags()]
    assert len(found) > 100
    assert [text for _, text, _ in found if re.search(r"--[a-z]", re.sub("`.*`", "", text))] == []

    def works(remedy, protocol):
        try:
            return _mended(protocol, remedy)
        except explorer.InputError:
            return False

    remedies = {remedy for *_, own in found for remedy in own}
    assert len(remedies) > 25
    assert [each for each in remedies if not any(works(each, protocol) for protocol in named_protocols())] == []


def test_pages_show_messages_through_that_one_place():
    files = [file for file in (PACKAGE / "app").rglob("*.py") if file.name != "messages.py"]
    pattern = r"html\.(error|notices)\(|html\.hint\(str\(error"
    assert [file.name for file in files if re.search(pattern, file.read_text("utf-8"))] == []
