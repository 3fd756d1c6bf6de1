"""Each data set has its own protocol, and a saved result follows its files."""

import io
import shutil

import numpy as np
import pandas as pd
import panel as pn
import pytest
from PIL import Image

import explorer
from explorer.app.components import Markup
from explorer.app.data.sources import start_on, suited_to
from tests.app.data.driving import Tab, make_volumes
from tests.support import make_root, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")


def scores(*inputs, **options):
    return {run.method: run.scores for run in explorer.evaluate(*inputs, progress=False, **options)._runs}


def test_a_spacing_is_one_set_s_own_and_is_told_beside_its_scores(tab, tmp_path):
    first, second = make_volumes(tmp_path / "a", (1, 1, 3)), make_volumes(tmp_path / "b", (2, 2, 5))
    tab.open(tmp_path)
    tab.apply(spacing="1,1,1")
    assert tab.scores == scores(first, protocol="medical", spacing=(1, 1, 1)) != scores(first, protocol="medical")
    tab.choose("b")
    assert tab.scores == scores(second, protocol="medical")
    assert tab.text.count("header's spacing is overridden") == 1
    tab.apply(headers="ignore")
    assert "b: the grids in the files' headers are not compared" in tab.text
    tab.press("Clear Spacing")  # It is about the set that is not in view.
    tab.press("Follow the files")
    assert set(tab.workspace.protocols.values()) == {explorer.get_protocol("medical")}
    tab.apply(to_all=True, measures="dice")
    assert tab.workspace.result.measures == ("dice",)
    assert tab.workspace.result.datasets == ("a", "b")
    with pytest.warns(explorer.ExplorerWarning, match="spacing is overridden"):
        explorer.evaluate(first, protocol="medical", spacing=(1, 1, 1), progress=False)


def test_sets_of_different_kinds_open_together_and_advice_is_for_one(tab, tmp_path):
    make_root(tmp_path / "maps", 3)
    volumes = make_volumes(tmp_path / "volumes", (1, 1, 3))
    shutil.copytree(explorer.samples("classes"), tmp_path / "tables", ignore=shutil.ignore_patterns("images"))
    tab = Tab(start_on({"gt": tmp_path}, suited_to, (), ""), "page=choose&dataset=maps")
    before = dict(tab.workspace.protocols)
    assert [each.name for each in before.values()] == ["saliency", "classification", "medical"]
    adviser = tab.shell._pages["choose"]._adviser
    adviser._answer("category", "semantic")
    adviser._apply()
    assert tab.workspace.protocols == before | {"maps": adviser._advice.protocol} != before
    tab.choose("volumes")
    assert tab.scores == scores(volumes, protocol="medical")
    assert "in tables of their own" in tab.text


def test_a_list_to_leave_out_is_one_set_s_own(tab, tmp_path):
    """Both sets have an image 01, and only the second has 03."""

    def left_out():
        result = tab.shell._pages["benchmark"]._exclusion.result(tab.workspace.result)
        assert not tab.workspace.problem
        return {name: each.excluded for name, each in result._datasets.items()}

    def leave_out(names):
        exclusion = tab.shell._pages["benchmark"]._exclusion
        exclusion._choose("listed")
        exclusion.names = names

    make_root(tmp_path / "a", 3), make_root(tmp_path / "b", 4)
    tab.open(tmp_path / "a")
    leave_out("01")
    tab.open(tmp_path / "b")
    assert left_out() == {"b": []}
    tab.open(tmp_path)
    tab.choose("b")
    one = tab.query
    leave_out("03")
    tab.apply(to_all=True, measures="mae")
    tab.reload()
    assert left_out() == {"a": ["01"], "b": ["03"]}
    tab.back(tab.query.replace("exclude.a=01", ""))
    assert "a n = 3 b n = 3, 1 excluded" in tab.text and left_out() == {"a": [], "b": ["03"]}
    tab.back(one)
    assert left_out() == {"a": ["01"], "b": []}


def test_the_names_of_classes_outlast_a_reload_and_follow_back(tab, tmp_path):
    def names():
        assert tab.workspace.protocol.conventions.classes.names[0] in tab.chooser.form._fields["classes"].value
        return list(tab.workspace.result.per_class["name"].unique())

    root = make_volumes(tmp_path / "scans", (1, 1, 3))
    tab.open(root)
    tab.apply(classes="liver=1,a|b=2")
    first = tab.query
    tab.apply(classes="organ=1,node=2")
    tab.reload()
    assert names() == ["organ", "node"]
    tab.back(first)
    assert names() == ["liver", "a|b"]
    (tmp_path / "dataset.json").write_text('{"labels": {"background": 0, "organ": 1, "ignore": 2}}')
    tab.apply(classes=str(tmp_path / "dataset.json"))
    tab.reload()
    assert (
        tab.workspace.result.signatures[0]
        == explorer.evaluate(root, None, "medical", classes=1, ignore=2).signatures[0]
    )


def test_every_table_is_saved_from_its_card_with_the_count_of_what_is_left_out(tab, tmp_path):
    runs = {"A_seed0": 0.3, "A_seed1": 0.4, "B_seed0": 0.8, "B_seed1": 0.9}
    tab.back(f"page=benchmark&data={make_root(tmp_path / 'set', 4, runs)}&protocol=saliency|measures:mae&exclude=01")
    page, files = tab.shell._pages["benchmark"], {}
    for page.tab in ("Leaderboard", "Compare", "Images", "Breakdowns", "Conventions"):
        for heading in page._body.select(lambda each: isinstance(each, Markup) and 'data-key="save"' in each.html):
            heading._handle_msg("save")
        for button in page._body.select(pn.widgets.FileDownload):
            if button.label in ("CSV", "LaTeX"):
                files[button.filename] = button.callback().read()
    kinds = "scores runs pairs-over-runs-mae ranks-mae pairs-mae per-image errors-a-seed0 sizes conventions-dice"
    for kind in kinds.split():
        assert set(pd.read_csv(io.BytesIO(files[f"{kind}-set.csv"]))["excluded"]) == {1}
        assert b"Excluded for every method: 1 image" in files[f"{kind}-set.tex"]
    spread = pd.read_csv(io.BytesIO(files["runs-set.csv"]))["mae_runs_sd"]
    expected = explorer.evaluate(tmp_path / "set", measures="mae", exclude="01", progress=False).over_runs()
    assert list(spread) == pytest.approx(list(expected["mae_runs_sd"]))


def test_the_two_sets_of_spine_mri(tab, real_data):
    assert tab.workspace.open({"data": [str(real_data / "spine_mri")]}, page="learn")
    assert [each.name for each in tab.workspace.protocols.values()] == ["medical", "panoptic"]


def test_apply_goes_to_a_refused_set_until_another_is_chosen(tab, tmp_path):
    (make_root(tmp_path / "gappy", 3) / "pred/poor/01.png").unlink()
    tab.open(make_root(tmp_path / "whole", 2))
    tab.open(tmp_path / "gappy")
    assert "of gappy, which could not be opened" in tab.text
    tab.choose("whole")
    tab.apply(measures="mae")
    assert tab.scores == scores(tmp_path / "whole", measures="mae")
    tab.open(tmp_path / "gappy")
    tab.apply(missing="empty")
    assert tab.scores == scores(tmp_path / "gappy", missing="empty")


def test_a_saved_result_takes_apply_and_advice_and_finds_a_new_method(tab, tmp_path):
    root = make_root(tmp_path / "set", 4)
    saved = explorer.evaluate(root, measures="mae", exclude=["02"], progress=False).save(tmp_path / "saved.zip")
    shutil.copytree(root / "pred/good", root / "pred/newer")
    tab.open(saved)
    as_saved = tab.query
    assert list(tab.scores) == ["good", "poor"]
    tab.shell._pages["benchmark"]._rescore()
    tab.reload()
    assert tab.scores == scores(root, measures="mae", exclude=["02"])
    tab.back(as_saved)
    assert list(tab.scores) == ["good", "poor"]
    tab.apply(measures="dice")
    assert tab.scores == scores(root, measures="dice", exclude=["02"])
    tab.back(as_saved.replace("benchmark", "choose"))
    tab.shell._pages["choose"]._adviser._apply()
    assert tab.workspace.result.measures == tab.shell._pages["choose"]._adviser._advice.protocol.measures != ("mae",)


def test_a_result_of_globs_is_scored_again_on_its_own_files(tab, tmp_path):
    root = make_root(tmp_path / "set", 3)
    for method in ("good", "poor"):
        for file in (root / "pred" / method).iterdir():
            file.rename(root / "pred" / f"{file.stem}_{method}.png")
    inputs = root / "gt", {method: root / "pred" / f"*_{method}.png" for method in ("good", "poor")}
    tab.open(explorer.evaluate(*inputs, measures="mae", progress=False).save(tmp_path / "saved.zip"))
    tab.apply(measures="dice")
    assert tab.scores == scores(*inputs, measures="dice")


def test_a_saved_result_whose_files_have_moved(tab, tmp_path):
    saved = explorer.evaluate(make_root(tmp_path / "set", 3), progress=False).save(tmp_path / "saved.zip")
    moved = (tmp_path / "set").rename(tmp_path / "moved")
    tab.open(saved)
    page, before = tab.shell._pages["benchmark"], tab.query
    shown = {"Compare": "Every pair", "Images": "Every image", "Breakdowns": "By object size", "Export": "toprule"}
    for page.tab, text in (shown | {"Conventions": "needs the files", "Leaderboard": "Mean curves"}).items():
        assert text in tab.text
        assert 'role="alert"' not in tab.html
    tab.apply(measures="dice")
    assert "cannot be scored again" in tab.workspace.problem
    assert not tab.workspace.relocate(str(moved / "gt"))  # It has every name, but only as GTs.
    assert (tab.query, tab.scores) == (before, scores(moved))
    assert tab.workspace.relocate(str(moved))
    tab.reload()
    assert "no longer there" not in tab.text
    tab.apply(measures="dice")
    assert tab.scores == scores(moved, measures="dice")


def test_settings_that_read_no_pair_change_nothing(tab, tmp_path):
    tab.open(make_volumes(tmp_path / "a", (1, 1, 3)))
    before = tab.query, tab.scores
    tab.apply(spacing="1,1")
    assert (tab.query, tab.scores) == before and "Give one step for each" in tab.text
    tab.apply(spacing="1,1,1")
    assert not tab.workspace.problem and tab.scores == scores(tmp_path / "a", protocol="medical", spacing=(1, 1, 1))


def test_a_saved_result_s_exclusion_is_not_called_all_images(tab, tmp_path):
    result = explorer.evaluate(make_root(tmp_path / "a", 3), exclude="01", progress=False)
    tab.open(result.save(tmp_path / "result.zip"))
    assert next(iter(tab.shell._pages["benchmark"]._exclusion.choice.widget.options)) == "As opened, without 1 image"


def test_audit_s_lists_follow_a_mended_gt_and_stay_with_their_set(tab, tmp_path):
    root, other = make_root(tmp_path / "a", 6), make_root(tmp_path / "b", 3)
    right = np.asarray(Image.open(file := root / "gt/02.png").convert("L"))
    save(file, 255 - right)
    tab.load(f"data={root}&image=02&order=worst&review=1")
    page = tab.shell._pages["audit"]
    page._review._search()
    wrong = page.images._values()["02"]
    assert "Inverted" in tab.text and page.images.names()[0] == "02"
    save(file, right)
    tab.workspace.go(image="01"), tab.workspace.go(image="02")
    assert (
        page.images._values()["02"] == explorer.score(tab.workspace.case.preds[tab.workspace.method], file)["s_measure"]
    )
    assert page.images._values()["02"] > wrong and "Inverted" not in tab.text and page._review._find.visible
    page._review.flag("interesting")
    page._review.only = "flagged"
    assert page.images.names() == ["02"] and page._selects["image"].widget.visible
    tab.open(other)
    assert page._review.only == "all"
