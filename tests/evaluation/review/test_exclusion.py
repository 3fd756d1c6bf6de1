import io
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.data.datasets import flags
from explorer.errors import ExplorerWarning, InputError
from explorer.evaluation.inputs import open_inputs
from tests.support import CASES, cli, cli_table, make_root, save

MEASURES = ["mae", "max_f"]


@pytest.fixture(autouse=True)
def _no_flags_yet(tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLORER_DATA_DIR", str(tmp_path / "data"))


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return make_root(tmp_path_factory.mktemp("all") / "set", 9)


@pytest.fixture(scope="module")
def results(root, tmp_path_factory):
    """With two images excluded, with all, and with those two deleted."""
    fewer = shutil.copytree(root, tmp_path_factory.mktemp("fewer") / "set")
    for file in fewer.rglob("0[15].png"):
        file.unlink()
    excluded = explorer.evaluate(root, measures=MEASURES, exclude=["01", "05"])
    return excluded, explorer.evaluate(root, measures=MEASURES), explorer.evaluate(fewer, measures=MEASURES)


TABLES = {
    "summary": (lambda result: result.summary, "max_f"),
    "intervals": (lambda result: result.intervals(), "value"),
    "compare": (lambda result: result.compare(), "p_adjusted"),
    "ranks": (lambda result: result.ranks(), "rank"),
    "curves": (lambda result: result.curves(), "precision"),
    "by_size": (lambda result: result.by_size(), "mae"),
    "by_error_kind": (lambda result: result.by_error_kind(), "mae"),
    "agreement": (lambda result: result.agreement(), "spearman"),
    "per_image": (lambda result: result.per_image, None),
}


@pytest.mark.parametrize(("table_of", "score"), TABLES.values(), ids=TABLES)
def test_every_table_is_that_of_the_rest_with_the_count_and_the_scores_of_all(results, table_of, score, tmp_path):
    table, whole, fewer = map(table_of, results)
    pd.testing.assert_frame_equal(table[list(fewer)], fewer)
    assert set(table["excluded"]) == {2}
    if score:
        np.testing.assert_array_equal(table[f"{score}_with_excluded"], whole[score])
    pd.testing.assert_frame_equal(table_of(explorer.load_result(results[0].save(tmp_path / "saved.zip"))), table)


@pytest.mark.parametrize("extension", ["txt", "md", "tex", "html"])
def test_formats_for_people_say_how_many_and_show_both_scores(results, extension, tmp_path):
    text = explorer.export(results[0], tmp_path / f"scores.{extension}").read_text(encoding="utf-8")
    digits = 3 if extension == "tex" else 4
    assert "Excluded for every method: 2 images. Values in brackets include them." in text
    assert f"{results[0].summary['mae'][0]:.{digits}f}" in text
    assert f"({results[1].summary['mae'][0]:.{digits}f})" in text


def test_every_command_says_how_many(root, results, tmp_path):
    commands = [["score"], ["score", "--per-image"], ["compare"], ["conventions"], ["meta", "--tests", "mm2"]]
    commands += [["study", "cost"], ["study", "response", "--errors", "erode"]]
    for command in commands:
        assert set(cli_table(*command, root, "--measures", "mae", "--exclude", "01,05")["excluded"]) == {2}, command
    challenger = cli("score", root, "--exclude", "01,05", "--format", "challenger").stdout
    assert set(pd.read_csv(io.StringIO(challenger))["Excluded"]) == {2}
    saved = cli_table("score", results[1].save(tmp_path / "all.zip"), "--exclude", "01,05")
    pd.testing.assert_frame_equal(saved, results[0].summary)


@pytest.mark.parametrize(
    "content",
    [
        "01\n05\n",
        "\ufeffimage\r\n1\r\n05.png\r\n",
        "To leave out\n\nimage\n01\n05\n",
        "image;why\n01;blurred\n05;\n",
        "dataset,image\nset,01\nset,05\nother,99\n",
        "image,flag,version\n01,bad GT,v1\n02,model failure,v1\n05,bad GT,v1\n",
    ],
)
def test_lists_and_tables_as_people_save_them(root, content, tmp_path):
    (tmp_path / "list.csv").write_bytes(content.encode())
    assert open_inputs(root, exclude=str(tmp_path / "list.csv"))[0].excluded == ["01", "05"]


def test_every_table_of_a_study_says_how_many(root, results, tmp_path):
    small = {"errors": "erode,specks", "properties": "padding", "sample": 2, "progress": False}
    card = explorer.report_card(root, MEASURES, "mm2", exclude="01,05", **small)
    meta = explorer.load_study(card.meta.save(tmp_path / "meta.zip"))
    tables = [table for study in card.studies.values() for table in study.tables.values()]
    tables += [meta.summary, meta.trials, meta.table(), meta.table(wide=True), meta.compare()]
    tables += [meta.sensitivity("mm2", [0.1], progress=False)]
    tables += [cli_table("meta", tmp_path / "meta.zip")]
    for table in filter(len, tables):
        assert set(table["excluded"]) == {2}
        assert "image" not in table or not table["image"].str.match("01|05").any()
    assert set(results[0].twins(within=1)["excluded"]) == {2}
    for study in card._contents.studies.values():
        assert all(
            "Excluded for every method: 2 images" in each.caption for each in study._exhibits(study._datasets[0])
        )
    assert "7 images after 2 were excluded" in repr(card)
    assert "Excluded for every method: 2" in explorer.export(meta, tmp_path / "meta.tex").read_text("utf-8")


def test_refusals(root):
    faults = {
        "no image named 99": "01,99",
        "every image is excluded": range(9),
        "cannot be read": "gone.csv",
        "Pass a list": 3,
    }
    for message, exclude in faults.items():
        with pytest.raises(InputError, match=message):
            explorer.evaluate(root, exclude=exclude)
    with pytest.warns(ExplorerWarning, match="No image of this data is flagged"):
        assert "excluded" not in explorer.evaluate(root, measures="mae", exclude="flagged").summary


def test_an_excluded_image_may_be_damaged_or_refused(tmp_path):
    root = make_root(tmp_path / "set", 3)
    (root / "gt/00.png").write_bytes((root / "gt/00.png").read_bytes()[:60])
    assert cli_table("score", root, "--exclude", "00")["failed"].tolist() == [0, 0]
    save(root / "gt/01.png", np.zeros((9, 70), bool))
    with pytest.warns(ExplorerWarning, match="no scores with the excluded"):
        summary = explorer.evaluate(root, exclude="00,01", resize="never").summary
    assert summary[["n", "excluded"]].to_numpy().tolist() == [[1, 2]] * 2


@pytest.mark.filterwarnings("ignore::explorer.errors.ExplorerWarning")
@pytest.mark.parametrize("name", ["labels", "boxes", "classes"])
def test_other_families(name):
    from explorer.data.datasets.bundled import SAMPLE_SETS

    whole = explorer.evaluate(explorer.samples(name), protocol=SAMPLE_SETS[name].protocol)
    image = whole.per_image["image"][0]
    result = explorer.evaluate(explorer.samples(name), protocol=SAMPLE_SETS[name].protocol, exclude=[image])
    assert (result.summary["n"] == whole.summary["n"] - 1).all()
    np.testing.assert_array_equal(
        result.summary[f"{whole.measures[0]}_with_excluded"], whole.summary[whole.measures[0]]
    )
    assert any(column.endswith("_with_excluded") for column in result.per_class)


def test_flags_are_kept_replaced_cleared_and_excluded(root):
    [dataset], before = open_inputs(root), sorted(root.rglob("*"))
    note = '=1+1, "naïve"; 007'
    for image, kind in [("01", "interesting"), ("01", "bad GT"), ("02", "model failure"), ("03", "bad GT"), ("03", "")]:
        flags.set_flag(dataset, image, kind, note, "good")
    assert {name: each[2:5] for name, each in flags.flags_of(dataset).items()} == {
        "01": ("bad GT", note, "good"),
        "02": ("model failure", note, "good"),
    }
    assert "'=1+1" in flags.flags_file().read_text(encoding="utf-8")
    assert sorted(root.rglob("*")) == before
    assert open_inputs(root, exclude="flagged")[0].excluded == ["01"]
    assert explorer.load_flags(root)["image"].tolist() == ["01", "02"]


def test_flags_follow_a_moved_data_set_and_no_other(root, tmp_path):
    flags.set_flag(open_inputs(root)[0], "01", "bad GT")
    moved = shutil.copytree(root, tmp_path / "elsewhere" / "set")
    assert list(flags.flags_of(open_inputs(moved)[0])) == ["01"]
    shutil.copy(moved / "gt/02.png", moved / "gt/01.png")
    assert not flags.flags_of(open_inputs(moved)[0])


def test_flags_set_at_once_are_all_kept(root):
    [dataset] = open_inputs(root)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda case: flags.set_flag(dataset, case.name, "interesting"), dataset.cases))
    assert len(flags.flags_of(dataset)) == 9


def test_a_crash_while_saving_loses_no_earlier_flag(root):
    script = f"""
import os, pathlib
from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.datasets.flags import set_flag
dataset = Dataset("set", (), tuple(Case(file.stem, file, {{}}) for file in pathlib.Path({str(root)!r}, "gt").iterdir()))
set_flag(dataset, "01", "bad GT")
os.fsync = lambda _: os._exit(9)
set_flag(dataset, "02", "bad GT")
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    flags.set_flag(dataset := open_inputs(root)[0], "03", "bad GT")
    assert list(flags.flags_of(dataset)) == ["01", "03"]


@pytest.mark.parametrize(
    "content",
    [b"\x00\x01\x02", b"a,b\n1,2\n", b"dataset,image,flag,note,method,time,gt,digest,version\ns,1,bad GT,,,,,,v2\n"],
)
def test_a_file_that_is_not_understood_is_left_alone(root, content):
    flags.flags_file().parent.mkdir()
    flags.flags_file().write_bytes(content)
    with pytest.raises(InputError, match=r"flags\.csv"):
        flags.set_flag(open_inputs(root)[0], "01", "bad GT")
    assert flags.flags_file().read_bytes() == content


def test_stored_flags_and_exclusions_always_open(tmp_path):
    stored = flags.read_flags(CASES / "stored/flags-1.csv")
    assert [(each.image, each.flag) for each in stored] == [("007", "bad GT"), ("cat", "interesting")]
    resaved = pd.read_csv(CASES / "stored/flags-1.csv").to_csv(sep=";", index=False, lineterminator="\r\n")
    (tmp_path / "flags.csv").write_bytes(resaved.encode("cp1252"))
    assert flags.read_flags(tmp_path / "flags.csv") == stored
    summary = explorer.load_result(CASES / "stored/result-1-excluded.zip").summary
    assert summary[["n", "excluded", "n_with_excluded"]].to_numpy().tolist() == [[2, 1, 3]] * 2
