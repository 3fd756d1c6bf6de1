"""`seg-explorer figure`."""

import pytest

import explorer
from explorer.plots.fonts import fonts_for
from tests.support import cli, make_root


@pytest.fixture
def root(tmp_path):
    make_root(tmp_path / "set", 2)
    return tmp_path / "set"


def test_it_draws_the_chosen_panels_and_prints_their_caption(root, tmp_path):
    chosen = "--image", "01", "--method", "poor", "--method", "good", "--panels", "outcome,difference"
    done = cli("figure", root, *chosen, "--threshold", "0.25", "--zoom", "5,30,5,40", "-o", tmp_path / "a.svg")
    scores = explorer.score(root / "pred/poor/01.png", root / "gt/01.png")
    assert done.exit_code == 0
    assert done.stdout.startswith(f"poor on 01: S-measure {scores['s_measure']:.3f}")
    assert all(words in done.stdout for words in ("at threshold 0.25", "a detail", "poor gained on good"))
    svg = (tmp_path / "a.svg").read_text("utf-8")
    assert scores.signature in svg and ">good better</text>" in svg


def test_an_edge_map_is_matched_at_the_given_threshold(tmp_path):
    options = "--protocol", "gtpbd-edges", "--image", "terrace_01", "--panels", "errors", "--threshold", "0.7"
    assert "threshold 0.7:" in cli("figure", explorer.samples() / "ridges", *options, "-o", tmp_path / "a.svg").stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-o", "a.jpg"], ".pdf, .svg or .png"),
        (["-o", "a.png"], "Choose one with --image"),
        (["-o", "a.png", "--image", "01.png"], "without an extension"),
        (["-o", "a.png", "--image", "01", "--method", "best"], "good, poor"),
        (["-o", "a.png", "--image", "01", "--zoom", "near"], "top, bottom, left, right"),
        (["-o", "a.png", "--image", "01", "--dataset", "other"], "--dataset: set"),
        (["-o", "set/gt/00.png", "--image", "01"], "part of the input"),
    ],
)
def test_a_refusal_names_its_remedy_and_writes_nothing(root, arguments, words, monkeypatch):
    monkeypatch.chdir(root.parent)
    before = {file: file.read_bytes() for file in root.parent.rglob("*.*")}
    done = cli("figure", root, *arguments)
    assert (done.exit_code, words in done.stderr) == (2, True), done.stderr
    assert {file: file.read_bytes() for file in root.parent.rglob("*.*")} == before


def test_a_name_that_no_font_has_is_warned_of(root, tmp_path):
    named = "--gt", root / "gt", "--pred", f"\U00012000={root / 'pred/good'}", "--pred", root / "pred/poor"
    chosen = "--image", "00", "--method", "\U00012000", "--method", "poor", "--panels", "errors"
    if not fonts_for("\U00012000").missing:
        pytest.skip("a font for cuneiform is installed")
    assert "warning: No installed font" in cli("figure", *named, *chosen, "-o", tmp_path / "a.pdf").stderr
