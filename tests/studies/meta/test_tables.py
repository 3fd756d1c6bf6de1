"""A study's frames as files."""

import pandas as pd
import pytest

import explorer
from explorer.report.formats import to_latex, to_markdown
from explorer.report.studies import study_table
from tests.support import make_root


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    roots = {name: make_root(tmp_path_factory.mktemp("set"), count) for name, count in (("one", 6), ("set two", 7))}
    return explorer.meta_study(roots, ["s_measure", "mean_recall"], ["mm2", "mm3"], size=2, stretch=False)


def test_every_frame_exports_in_every_format(study, tmp_path):
    frames = study.table(), study.table(wide=True), study.summary, study.trials, study.paper_table(), study.compare()
    for frame in (*frames, study.counterexamples("mm2", "mean_recall"), study.sensitivity("mm2", [0.2, 2])):
        for kind in ("tex", "md", "txt", "json", "xlsx", "csv"):
            written = explorer.export(frame, tmp_path / f"t.{kind}")
            if kind in ("md", "txt") and "signature" in frame:
                assert all(each in written.read_text("utf-8") for each in frame["signature"])
        numbers = frame.select_dtypes("number")
        pd.testing.assert_frame_equal(pd.read_csv(written)[numbers.columns], numbers, check_dtype=False)


def test_a_significant_lead_is_bold(study):
    table = study.table().set_index(["measure", "dataset"])
    assert (table.loc["s_measure", "mm2"] < table.loc["mean_recall", "mm2"]).all()
    row = next(line for line in to_latex(study_table(study.table())).splitlines() if line.startswith("S-measure"))
    assert row.split(" & ")[1::2] == [f"\\textbf{{{value:.3f}}}" for value in table.loc["s_measure", "mm2"]]
    head, _, first, *_ = to_markdown(study_table(study.table(wide=True))).splitlines()
    assert head == "| measure | one MM2 (%) ↓ | one MM3 (%) ↓ | set two MM2 (%) ↓ | set two MM3 (%) ↓ |"
    assert first.split(" | ")[3] == f"**{table.loc[('s_measure', 'set two'), 'mm2']:.4f}**"


def test_export_knows_a_studys_table_and_an_empty_one(study, tmp_path):
    assert explorer.export(study.table(), tmp_path / "t.tex").read_text("utf-8") == to_latex(study_table(study.table()))
    assert explorer.export(study.trials[:0], tmp_path / "t.md").read_text("utf-8").count("\n") == 2
