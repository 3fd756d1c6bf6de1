import io

import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from explorer.cli.meta import meta
from explorer.cli.options import expanded
from explorer.studies.meta.ballot import Question, VotePair
from explorer.studies.meta.study import meta_study
from explorer.studies.meta.votes import record_vote
from tests.support import make_root


def run(*arguments, status=0):
    app = typer.Typer()
    app.command()(expanded(meta))
    done = CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False)
    assert done.exit_code == status, done.stderr
    return done


def table(*arguments):
    return pd.read_csv(io.StringIO(run(*arguments, "--format", "csv").stdout), float_precision="round_trip")


@pytest.fixture
def root(tmp_path):
    return make_root(tmp_path / "first", 6)


def test_csv_is_the_summary_or_the_trials(root):
    options = root, "--tests", "mm2,mm3", "--measures", "mae,mean_recall", "--seed", 2, "--wrong-gts", 3
    study = meta_study(root, ["mae", "mean_recall"], ["mm2", "mm3"], 2, wrong_gts=3)
    pd.testing.assert_frame_equal(table(*options).fillna({"caution": ""}), study.summary)
    assert table(*options, "--trials")["rival"].tolist() == study.trials["rival"].tolist()
    assert study.signature.endswith(" meta|generic:gaussian,0.25|wrong:3|good:top,0.418|seed:2")


def test_latex_and_markdown_have_the_papers_layout(root, tmp_path):
    done = run(root, make_root(tmp_path / "second", 5), "--format", "latex")
    assert r"\multicolumn{4}{c}{first} & \multicolumn{4}{c}{second}" in done.stdout
    assert done.stdout.count("\nS-measure & ") == 1
    assert "warning: first: MM1 runs SalCut on the photos" in done.stderr
    assert run(root, "--tests", "mm2", "--format", "markdown").stdout.startswith("| measure | MM2 (%) ↓ |")


def test_the_figure_is_written_by_its_extension(root, tmp_path):
    run(root, "--tests", "mm2", "-o", tmp_path / "meta.svg")
    assert "% of trials failed" in (tmp_path / "meta.svg").read_text("utf-8")
    assert "to a table" in run(root, "--compare", "-o", tmp_path / "meta.pdf", status=2).stderr


def test_votes_are_analysed_alone(root, tmp_path):
    path = tmp_path / "votes.csv"
    record_vote(path, "Ann", Question(VotePair("set", "a", "mae", "A", "auc", "B", "saliency"), False), "right")
    assert table("--votes", path)[["measure", "test", "value", "n"]].iloc[0].tolist() == ["mae", "mm5", 100, 1]
    assert "alone" in run(root, "--votes", path, status=2).stderr
    assert "Drop one" in run(root, "--good-score", 0.5, "--good-fraction", 0.3, status=2).stderr
    assert "--votes" in run(root, "--tests", "mm5", status=2).stderr
