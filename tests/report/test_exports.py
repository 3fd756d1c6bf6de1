import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import explorer
from explorer.plots.charts.curves import curves_in
from explorer.report.sections import across
from tests.support import cli, make_root

NAMES = ["=1+1", "UNet++", "a_b", "[x] 50% & $y$ #{^~\\}", "café 图 α", "<img src=x onerror=window.ran=1>|", "_first"]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    root = make_root(
        tmp_path_factory.mktemp("set"), methods={str(index): 0.2 * index + 0.2 for index in range(len(NAMES))}
    )
    sets = ["set_1", "</script>"]
    preds = {name: dict.fromkeys(sets[: 1 + bool(index)], root / f"pred/{index}") for index, name in enumerate(NAMES)}
    return explorer.evaluate(dict.fromkeys(sets, root / "gt"), preds, "d3net")


def test_latex_compiles_alone_and_in_a_paper(result, tmp_path, need):
    need(shutil.which("pdflatex"), "pdflatex")
    text = explorer.export(result, tmp_path / "table.tex").read_text()
    best, second = result.summary["s_measure"][:2]
    assert f"=1+1 & \\textbf{{{best:.3f}}}" in text
    assert f"UNet++ & \\underline{{{second:.3f}}}" in text
    assert "& --" not in text
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}x\end{document}"
    )
    explorer.export(result.compare(), tmp_path / "pairs.tex")
    for name in ("table", "paper", "pairs"):
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", name], cwd=tmp_path, capture_output=True
        )
        assert done.returncode == 0, done.stdout[-800:]


def test_latex_keeps_long_and_wide_tables_on_the_page(tmp_path, need):
    need(shutil.which("pdflatex"), "pdflatex")
    frame = pd.DataFrame({"name": "South → North--Δ", **{f"column {i}": [-0.5] * 90 for i in range(30)}})
    text = explorer.export(frame, tmp_path / "a.tex").read_text()
    assert text.count(r"South $\rightarrow$ North-{}-$\Delta$ & $-$0.500") == 90
    done = subprocess.run(["pdflatex", "-halt-on-error", "a"], cwd=tmp_path, capture_output=True, check=True)
    assert b"3 pages" in done.stdout
    assert not any(fault in done.stdout for fault in (b"Overfull", b"too large"))


def test_names_stay_text(result, tmp_path):
    def exactly(cell):
        return float(cell or "nan")

    cells = list(openpyxl.load_workbook(explorer.export(result, tmp_path / "a.xlsx")).active["B"])[1 : len(NAMES) + 1]
    assert [(cell.value, cell.data_type) for cell in cells] == [(name, "s") for name in NAMES]
    assert cells[0].parent.column_dimensions["B"].width > max(map(len, NAMES))
    table = pd.read_csv(explorer.export(result, tmp_path / "a.csv"), engine="python", converters={"mae": exactly})
    assert list(table["method"][: len(NAMES)]) == ["'=1+1", *NAMES[1:]]
    assert table["mae"].equals(result.summary["mae"])
    rows = json.loads(explorer.export(result, tmp_path / "a.json").read_text())
    assert (rows[0]["method"], rows[len(NAMES)]["mae"]) == ("=1+1", None)
    markdown = explorer.export(result, tmp_path / "a.md").read_text()
    assert "a\\_b" in markdown
    assert "&lt;img src=x onerror=window.ran=1&gt;\\|" in markdown


def test_the_long_table_for_challenger(result, tmp_path):
    long = pd.read_csv(explorer.export(result, tmp_path / "c.csv", format="challenger"))
    assert list(long)[:4] == ["Task", "Case", "Algorithm", "Value"]
    assert not long.duplicated(["Task", "Case", "Algorithm"]).any()
    assert long.query("Task == 'set_1 mae' and Algorithm == 'a_b'")["Value"].mean() == pytest.approx(
        result.summary["mae"][2]
    )


def test_figures(result, tmp_path):
    assert explorer.export(result, tmp_path / "c.pdf").read_bytes().startswith(b"%PDF")
    for svg in (
        explorer.export(result, tmp_path / "c.svg"),
        explorer.export(result, tmp_path / "g.svg", format="grid"),
    ):
        assert all(text in svg.read_text() for text in ("_first", "$y$", result.signatures[0]))


def test_an_axis_holds_a_curve_that_peaks_at_its_end():
    table = pd.DataFrame({"method": "a", "threshold": np.linspace(0, 1, 11), "f": [0.5] * 10 + [0.9], "e": 0.5})
    assert curves_in(table)[0].limits(table)[1][1] > 0.9


def test_a_method_with_unread_files_is_marked_across_data_sets(result):
    table = result.summary.assign(failed=(result.summary["method"] == "a_b").astype(int))
    assert ">a_b*<" in across(table, "dataset", result._entry(None))


@pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")
def test_a_replaced_file_keeps_its_mode(result, tmp_path):
    (tmp_path / "a.csv").touch(0o600)
    assert explorer.export(result, tmp_path / "a.csv").stat().st_mode & 0o777 == 0o600


def test_a_failed_write_leaves_the_old_file(result, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "a.csv").write_text("old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(explorer.InputError, match="No space"):
        explorer.export(result, tmp_path / "a.csv")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.csv", "old")]


@pytest.mark.browser
def test_the_report_works_offline(result, tmp_path, page):
    assert cli("report", result.save(tmp_path / "r.zip"), "-o", tmp_path / "r.html").exit_code == 0
    page.goto(Path(tmp_path / "r.html").as_uri())
    page.wait_for_function("window.Bokeh?.documents.length == 2 && Bokeh.documents.every(d => d.is_idle)")
    page.locator("#filter").fill("unet++ set_1")
    page.locator("#per-image th", has_text="MAE").click()
    assert page.locator("#shown").inner_text() == "12 of 12 rows"
    lowest = result.per_image.query("method == 'UNet++'")["mae"].min()
    assert page.locator("#per-image tbody td.chosen").first.inner_text() == f"{lowest:.4f}"
    assert page.evaluate("window.ran") is None


def test_after_a_tie_for_first_nothing_is_second(tmp_path):
    gt = np.eye(2, dtype=bool)
    preds = {name: [np.abs(gt - error)] for name, error in {"a": 0.1, "b": 0.1, "c": 0.2, "d": 0.3}.items()}
    result = explorer.evaluate([gt], preds, measures="mae", stretch=False)
    text = explorer.export(result, tmp_path / "t.tex").read_text(encoding="utf-8")
    assert (text.count(r"\textbf{0.100}"), "underline" in text) == (2, False)
