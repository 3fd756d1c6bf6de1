"""Every example in the manual runs, and every link in it leads somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import explorer
from tests.support import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(set((ROOT / "docs").glob("*.md")) - {ROOT / "docs/index.md"})]


def examples(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def needs_torch(code):
    """Such an example is run by test_recipes.py."""
    return bool(re.search("^import torch", code, re.MULTILINE))


@pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.stem)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("explorer.metrics.catalogue._OWN", {})
    if "seg-explorer samples" not in page.read_text("utf-8"):
        (tmp_path / "samples").symlink_to(explorer.samples())
    names = {}
    for language, code in examples(page):
        if needs_torch(code):
            continue
        if language == "python":
            exec(code, names)
            continue
        for program, *arguments in filter(
            None, (shlex.split(line, comments=True) for line in code.replace("\\\n", " ").splitlines())
        ):
            done = cli(*arguments)
            assert (program, done.exit_code) == ("seg-explorer", 0), (arguments, done.stderr)


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in [*PAGES, ROOT / "CONTRIBUTING.md"]:
        targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
        assert [target for target in targets if not (page.parent / target).exists()] == [], page
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text("utf-8")] == []


def test_the_site_builds_with_no_warning(tmp_path):
    command = [sys.executable, "-m", "sphinx", "-q", "-W", ROOT / "docs", tmp_path]
    built = subprocess.run(command, capture_output=True, text=True, check=False)
    assert built.returncode == 0, built.stderr
    assert "mean |pred − gt|" in (tmp_path / "reference/metrics.html").read_text("utf-8")
    assert "s_measure" in (tmp_path / "searchindex.js").read_text("utf-8")
