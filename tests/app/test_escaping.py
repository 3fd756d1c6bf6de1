"""Users' names stay text on every page, and our own markup never shows as text."""

import ast
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

import explorer
from explorer.app.address import PAGES
from explorer.app.components import LessonView, Markup
from explorer.app.shell import Shell
from explorer.app.start import Start
from explorer.app.task import Task
from explorer.data.datasets.bundled import SAMPLE_SETS
from explorer.evaluation.inputs import open_inputs
from explorer.evaluation.running.progress import Meter
from explorer.evaluation.running.workers import Workers
from explorer.lessons.course import LESSONS, screens_of
from explorer.protocols.signature import get_protocol
from explorer.report.offline import report_html
from tests.support import make_root

NAME = "\"><blink>&amp;'"  # It would break out of an attribute too.
TAG = re.compile(r"</?(a|b|i|p|br|div|span|small|code|pre|h\d|t[drh]|table|img|svg|figure|button|progress|nav)[ >]")


class Parsed(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.names, self.text = set(), ""
        self.feed(str(source))

    def handle_starttag(self, tag, attrs):
        self.names.add(tag)

    def handle_data(self, data):
        self.text += "" if self.cdata_elem else data


def text_of(source):
    parsed = Parsed(source)
    assert "blink" not in parsed.names
    assert not TAG.search(parsed.text)
    assert "&lt;" not in parsed.text
    return parsed.text


def shown(shell):
    return text_of("".join(pane.html for pane in shell.layout.select(Markup)))


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sets") / f"set {NAME}"
    return make_root(folder, 6, {NAME: 1.5, "fair": 1.8, "poor": 9}, name=lambda index: f"image {NAME} {index}")


@pytest.fixture
def shell(root, monkeypatch):
    monkeypatch.setattr(Task, "start", lambda _self, _label, work, then: then(work(Workers())))
    protocol = get_protocol("saliency")
    return Shell(Start(protocol, tuple(open_inputs(root, protocol=protocol))), "")


def test_every_page(shell):
    for page in PAGES:
        shell.workspace.go(page=page)
        assert f"set {NAME}" in shown(shell)
    assert NAME in shown(shell._pages["audit"])
    shell.workspace.problem = f"problem {NAME}"
    shell._show_drawer(True)
    assert f"problem {NAME}" in shown(shell)


def test_every_benchmark_tab(shell):
    shell.workspace.go(page="benchmark")
    page = shell._pages["benchmark"]
    for page.tab in ("Leaderboard", "Compare", "Images", "Breakdowns", "Conventions"):
        assert NAME in shown(page)
    page.tab = "Export"
    assert "toprule" in shown(page)


def test_every_study_tab(shell):
    shell.workspace.go(page="meta")
    page = shell._pages["meta"]
    page._design.param.update(tests=("mm2", "mm3", "mm4", "noise"), measures=("mae", "s_measure"))
    page._toggle_settings()
    page._run()
    for page.tab in ("overview", "mm1", "mm2", "mm3", "mm4", "noise", "mm5", "export"):
        text = shown(page)
    assert f"image {NAME}" in text
    assert f"set {NAME}" in text_of(page._study._repr_html_())


@pytest.mark.parametrize("kind", SAMPLE_SETS)
def test_audit_shows_no_markup(shell, kind):
    assert shell.workspace.open({"data": [f"samples:{kind}"]}, get_protocol(SAMPLE_SETS[kind].protocol))
    assert shell.workspace.protocol.name in shown(shell)


def test_lessons_show_no_markup(shell):
    for address, screen in screens_of(*LESSONS).items():
        if address != "trust.4":  # It first runs a study of the samples.
            shell.workspace.go(page="learn", lesson=address)
            view = shell.layout.select(LessonView)[0].shown
            assert screen.question in shown(shell) + text_of(view["frame"] + view["scene"] + view["conclusion"])


def test_the_report_and_notebook_output(root):
    result = explorer.evaluate(root)
    for source in (report_html(result), result._repr_html_(), Meter(NAME).html(1, 2, 1.0)):
        assert NAME in text_of(source)


def test_a_plain_string_in_a_pane_is_text():
    pane = Markup(NAME)
    assert text_of(pane.html) == NAME
    pane.show(NAME * 2)
    assert text_of(pane.html) == NAME * 2


def test_tags_are_written_only_in_constants_marked_as_markup():
    """An f-string would put its values into the markup unescaped."""
    package, found = Path(explorer.__file__).parent, []
    for file in sorted(set(package.rglob("*.py")) - {package / "report" / "html.py"}):
        nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        marked = [call.args[0] for call in calls if ast.unparse(call.func) in ("html.Html", "Markup") and call.args]
        marked += [node.value for node in nodes if isinstance(node, ast.Expr)]  # Docstrings.
        found += [
            f"{file.relative_to(package)}:{node.lineno}"
            for node in nodes
            if isinstance(node, ast.Constant) and TAG.search(str(node.value)) and node not in marked
        ]
    assert not found
