"""Two data sets, with different methods or protocols, from their exports to a two-column paper."""

import io
import re
import shutil
import subprocess
from pathlib import Path

import matplotlib as mpl
import numpy as np
import openpyxl
import pandas as pd
import pytest
from matplotlib import font_manager
from playwright.sync_api import expect

import explorer
from explorer.errors import ExplorerWarning
from explorer.plots import fonts
from explorer.plots.pictures.thumbnails import comparison_of
from explorer.report.reference import reference_html
from explorer.report.sections import leaderboard
from tests.app.data.driving import BrowserTab
from tests.browser import served
from tests.support import cli, make_root, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.errors.ExplorerWarning")


def make_volumes(root):
    """Tiny structures. Each method errs most on a slice without GT, and `wild` invents class 2 in two cases."""
    for case in range(8):
        gt = np.zeros((9, 40, 40), np.uint8)
        gt[2:5, 5 : 8 + case, 5:8] = 1
        gt[3, 20:23, 20:22] = 2 * (case > 1)
        save(root / "gt" / f"c{case}.npy", gt)
        for method, shift in (("calm", 1), ("wild", 2)):
            pred = np.roll(gt, shift, axis=1)
            pred[5 + shift, 25:35, 25:35] = shift
            save(root / "pred" / method / f"c{case}.npy", pred)
    return root


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sets")
    make_root(folder / "birds", methods={"=1+1": 0.3, "Ours_v2": 0.6})
    make_root(folder / "fish", 10, methods={"Third": 0.5, "Fourth": 0.9})
    return make_volumes(folder / "scans").parent


@pytest.fixture(scope="module")
def maps(sets):
    return explorer.evaluate([sets / "birds", sets / "fish"], protocol="d3net")


@pytest.fixture(scope="module")
def volumes(sets):
    options = {"measures": "dice,recall,hd95", "spacing": "3,1,1", "classes": "tumour=1,node=2"}
    return explorer.evaluate(sets / "scans", protocol="medical", **options)


def text_of(what, folder, name, **options):
    return explorer.export(what, folder / name, **options).read_text("utf-8")


def compiled(folder, *parts):
    """The log of a two-column paper that inputs these tables and figures as they are."""
    figure = r"\begin{{figure*}}\includegraphics{{{}}}\caption{{A}}\end{{figure*}}".format
    body = "".join(figure(each) if each.endswith(".pdf") else f"\\input{{{each}}}\n" for each in parts)
    (folder / "paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\setlength{\textwidth}{6.875in}"
        f"\\begin{{document}}{body}\\end{{document}}"
    )
    for _ in range(2):
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"],
            cwd=folder,
            capture_output=True,
            check=True,
        )
    return done.stdout.decode(errors="replace")


def test_a_set_lists_only_its_methods_and_programs_keep_every_row(maps, tmp_path):
    for name in ("a.txt", "a.md", "a.tex"):
        text = text_of(maps, tmp_path, name)
        assert [text.count(method) for method in ("Third", "Fourth", "1+1")] == [1, 1, 1]
        assert "–" not in text and "& --" not in text
    assert openpyxl.load_workbook(explorer.export(maps, tmp_path / "a.xlsx")).active.max_row == 1 + 4
    assert repr(maps).count("Third") == maps._repr_html_().count("Third") == 1
    board = leaderboard(maps, "birds", maps._entry(None), maps.intervals())
    assert "Ours_v2" in board and "Third" not in board
    assert len(pd.read_csv(explorer.export(maps, tmp_path / "a.csv"))) == len(maps.summary) == 8


def test_sets_with_the_same_methods_stand_side_by_side(maps, tmp_path):
    birds = maps._only("birds")
    text = text_of(birds.combine(birds.rename(datasets="more birds")), tmp_path, "a.tex")
    assert r"\multicolumn{4}{c}{more birds}" in text and text.count("1+1") == 1


def test_each_protocol_has_a_table_with_a_caption_a_label_and_its_own_units(sets, maps, volumes, tmp_path):
    in_voxels = explorer.evaluate(sets / "scans", protocol="medical", measures="hd95").rename(datasets="raw")
    text = text_of(maps.combine(volumes, in_voxels), tmp_path, "a.tex")
    tables = re.findall(r"\\begin\{table.*?\\end\{table", text, re.DOTALL)
    assert [re.findall(r"\\label\{(.*?)\}", each) for each in tables] == [
        ["tab:scores-birds-fish-d3net"],
        ["tab:scores-scans-medical"],
        ["tab:scores-raw-medical"],
    ]
    assert r"\caption{Results on birds (n = 12) and fish (n = 10)." in tables[0]
    assert [re.findall(r"HD95 \(\w+\)|MAE", each) for each in tables] == [["MAE"], ["HD95 (mm)"], ["HD95 (voxels)"]]
    assert tables[2].startswith(r"\begin{table}") and "Warning" not in text and "& --" not in text
    own = text_of(maps, tmp_path, "a.tex", dataset="fish", caption="50% of it.", label="tab:main")
    assert r"\caption{50\% of it. Best in bold.}\label{tab:main}" in own and "birds" not in own
    with pytest.raises(explorer.InputError, match="Choose one of birds, fish"):
        explorer.export(maps, tmp_path / "a.tex", dataset="cats")


def test_a_wide_table_breaks_its_headings_and_each_measure_s_pairs_have_a_label(sets, maps, tmp_path):
    wide = text_of(explorer.evaluate(sets / "fish", protocol="polyp"), tmp_path, "a.tex")
    assert r"Mean\\specificity $\uparrow$" in wide and r" & MAE $\downarrow$ & " in wide
    assert r"Max F $\uparrow$" in text_of(maps, tmp_path, "a.tex")
    tables = [text_of(make(name), tmp_path, "a.tex") for make in (maps.compare, maps.ranks) for name in maps.measures]
    assert len({re.search(r"\\label\{.*?\}", each)[0] for each in tables}) == 8


def test_each_measure_has_its_own_n_in_every_format(volumes, tmp_path):
    table = volumes.per_class
    counted = volumes.per_image_and_class.groupby(["method", "label"], sort=False)[list(volumes.measures)].count()
    assert table[["dice_n", "recall_n", "hd95_n"]].to_numpy().tolist() == counted.to_numpy().tolist()
    assert table[["n", "dice_n", "recall_n"]].iloc[-1].tolist() == [8, 8, 6]
    for read, name in ((pd.read_csv, "a.csv"), (pd.read_json, "a.json"), (pd.read_excel, "a.xlsx")):
        assert read(explorer.export(table, tmp_path / name))["recall_n"].tolist() == table["recall_n"].tolist()
    dice, recall = table[["dice", "recall"]].iloc[-1]
    for name, digits in (("a.txt", 4), ("a.md", 4), ("a.tex", 3)):
        text = text_of(table, tmp_path, name)
        assert re.search(rf"wild\W+8\W+{dice:.{digits}f}\W+{recall:.{digits}f}\W+6\b", text), text
        assert "node" in text and "(mm)" in text


def test_challenger_can_rank_all_tasks_at_once(sets, maps, volumes, tmp_path):
    assert maps.combine(volumes).per_image["hd95"].dtype == float
    long = pd.read_csv(explorer.export(maps.combine(volumes), tmp_path / "c.csv", format="challenger"))
    assert "'=1+1" in set(long["Algorithm"]) and "birds hd95" not in set(long["Task"])
    means = long[long["Task"].str.startswith("birds")].groupby(["Task", "Algorithm"])["Merit"].mean().unstack()
    assert (means["'=1+1"] > means["Ours_v2"]).all() and "birds mae" in means.index
    assert set(long["Task"][long["SmallBetter"]]) == {"birds mae", "fish mae", "scans hd95"}
    one = pd.read_csv(explorer.export(maps, tmp_path / "c.csv", format="challenger", measure="mae"))
    assert set(one["Task"]) == {"birds mae", "fish mae"}
    done = cli("score", sets / "birds", "--measures", "mae", "--format", "challenger")
    assert 'value = "Value", smallBetter = TRUE' in done.stderr
    assert "=1+1" in set(pd.read_csv(io.StringIO(done.stdout))["Algorithm"])


def test_size_bins_part_tiny_objects_and_stay_the_usual_ones_otherwise(volumes):
    sizes = volumes.by_size().query("method == 'calm'")
    assert len(sizes) == 3 and sizes["n"].max() <= 3 and sizes["n"].sum() == 8
    low, high = (float(each) / 100 for each in re.findall(r"[\d.]+", sizes["size"].iloc[1]))
    own = volumes.per_image.query("method == 'calm'")
    assert sizes["n"].iloc[1] == own["area"].between(low, high, inclusive="right").sum()
    masks = [np.arange(400).reshape(20, 20) < count for count in (2, 3, 10, 15, 50, 70, 300)]
    usual = explorer.evaluate(masks, {"A": masks}, measures="mae").by_size()
    assert usual["size"].tolist() == ["up to 1%", "1–5%", "5–20%", "over 50%"]


def test_the_grid_shows_every_method_on_one_slice_that_holds_the_gt(volumes, tmp_path):
    protocols = {run.method: run.protocol for run in volumes._runs}
    drawn = comparison_of(volumes._datasets["scans"], "c5", protocols, volumes._runs[0].classes)
    assert drawn.place == "slice 3" and [name for _, name in drawn.key] == ["tumour", "node"]
    for shift, pred in enumerate(drawn.preds, 1):
        assert np.array_equal(pred, np.roll(drawn.truth, shift, axis=0))
    assert len(np.unique(drawn.truth.reshape(-1, 3), axis=0)) == 3
    svg = text_of(volumes, tmp_path, "g.svg", format="grid", images=["c5", "c0"])
    assert all(f">{text}<" in svg for text in ("c5", "c0", "slice 3", "slice 2", "tumour", "node"))


def test_the_grid_follows_the_data_set_and_the_images(maps, tmp_path):
    saved = maps.save(tmp_path / "r.zip")
    choices = ["--grid", tmp_path / "g.svg", "--grid-dataset", "fish", "--grid-images", "07,02"]
    assert cli("report", saved, "-o", tmp_path / "m.md", *choices).exit_code == 0
    svg = (tmp_path / "g.svg").read_text("utf-8")
    assert re.findall(r">(\d\d)<", svg) == ["07", "02"] and "Third" in svg and "Ours" not in svg
    with pytest.raises(explorer.InputError, match="not in the result: 11"):
        explorer.export(maps, tmp_path / "g.svg", format="grid", dataset="fish", images=["11"])


@pytest.mark.parametrize("options", [{}, {"format": "grid"}], ids=["curves", "grid"])
def test_a_name_without_a_font_warns(maps, tmp_path, monkeypatch, options):
    own = [each for each in font_manager.fontManager.ttflist if each.fname.startswith(mpl.get_data_path())]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own)
    monkeypatch.setattr(fonts, "_search", fonts._search.__wrapped__)
    with pytest.warns(ExplorerWarning, match="型模.*fonts-noto-cjk") as caught:
        explorer.export(maps.rename({"Third": "模型"}), tmp_path / "a.pdf", dataset="fish", **options)
    assert len(caught) == 1


def test_every_figure_is_made_and_saved_where_fonts_are_chosen():
    package = Path(explorer.__file__).parent
    making = re.compile(r"^(?!.*(>>>|#|``)).*(\bFigure\(|\.savefig\(|import.*pyplot|print_figure)", re.MULTILINE)
    assert [file.name for file in package.rglob("*.py") if making.search(file.read_text("utf-8"))] == ["paper.py"]


@pytest.mark.parametrize(
    ("search", "first"),
    [("Hausdorff", "hd"), ("hausdorff 95", "hd95"), ("DSC", "dice"), ("surface dice", "nsd"), ("Jaccard", "iou")],
)
def test_the_search_knows_the_fields_words(search, first):
    found = re.findall(r"<code>(\w+)</code>", reference_html("map", search))
    assert first in found[:2]


@pytest.mark.browser
def test_from_dropped_folders_to_a_paper(sets, page, tmp_path, need):
    need(shutil.which("pdflatex"), "pdflatex")

    def download(label, nth=0):
        with page.expect_download() as started:
            page.get_by_text(label, exact=True).nth(nth).click()
        started.value.save_as(tmp_path / started.value.suggested_filename)
        return started.value.suggested_filename

    def shows(words):
        expect(page.locator(".methods")).to_contain_text(words)
        page.locator('[data-key=":data"]').click()

    tab = BrowserTab(page)
    with served(sets / "birds") as url:
        page.goto(f"{url}?page=benchmark&tab=Export")
        tab.drop("gt", sets / "fish/gt", sets / "fish/pred")
        tab.rename("Dropped files", "Fish & co")
        shows("2 methods on Fish & co (10 images)")
        parts = list(map(download, ("Paragraph, LaTeX", "LaTeX", "Grid, PDF", "Curves, PDF")))
        tab.drop("gt", sets / "scans")
        shows("and then averaged over classes")
        chips = page.locator(".grid-images .chip")
        for left in (5, 4, 3, 2, 1):
            chips.first.click()
            expect(chips).to_have_count(left)
        added = page.locator(".add-image option").last.inner_text()
        page.locator(".add-image select").select_option(label=added)
        expect(chips.last).to_have_text(f"{added} ×")
        images = [text.removesuffix(" ×") for text in chips.all_inner_texts()]
        page.wait_for_url(re.compile(added))
        page.reload()
        expect(chips).to_have_text([f"{image} ×" for image in images])
        parts += [download("Paragraph, LaTeX"), download("LaTeX"), download("LaTeX", 1), download("Grid, PDF")]
        long, result = pd.read_csv(tmp_path / download("challengeR, CSV")), download("Saved result, ZIP")
        page.locator('[data-key="Breakdowns"]').click()
        tab.press("Save the table “By object size”")
        parts.append(download("LaTeX"))
        page.goto(f"{url}?page=choose&tab=Measure reference")
        page.get_by_placeholder("Search all measures").fill("surface dice")
        expect(page.locator(".reference tbody code").first).to_have_text("nsd")
    assert len(set(parts)) == 9 and set(long["Task"]) == {"scans dice"}
    library = explorer.evaluate(sets / "scans", protocol=explorer.load_result(tmp_path / result).signatures[0])
    same = explorer.export(library, tmp_path / "same.pdf", format="grid", images=images)
    assert (tmp_path / "grid-scans.pdf").read_bytes() == same.read_bytes()
    assert not re.findall(r"Overfull.*|.*Warning.*", compiled(tmp_path, *parts))
