import numpy as np
import pandas as pd
import pytest
from scipy import stats

import explorer
from benchmarks.generated_sets import write_boxes
from explorer.evaluation.results.statistics import holm, run_intervals
from tests.support import cli, cli_table, make_root, save


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return make_root(tmp_path_factory.mktemp("set"), 40, {"good": 0.3, "like": 0.3, "poor": 0.6})


def column(result, method, name):
    return result.per_image.query("method == @method")[name].to_numpy()


def test_tests_and_intervals_agree_with_scipy(root):
    result = explorer.evaluate(root)
    good, poor = (column(result, method, "mae") for method in ("good", "poor"))
    row = result.compare("mae").set_index(["a", "b"]).loc["good", "poor"]
    assert row["p"] == pytest.approx(stats.ttest_rel(good, poor).pvalue, rel=1e-6)
    expected = stats.ttest_rel(good, poor).confidence_interval()
    assert (row["low"], row["high"]) == pytest.approx(expected, abs=0.06 * np.ptp(expected))
    assert (row["difference"], row["wins"], row["losses"]) == pytest.approx(
        [(good - poor).mean(), (good < poor).sum(), (good > poor).sum()]
    )
    assert row["verdict"] == "good is better"


def test_equal_methods_tie(root):
    result = explorer.evaluate(root)
    row = result.compare("max_f").iloc[0]
    assert (row["difference"], row["p_adjusted"], row["ties"], row["verdict"]) == (0, 1, 40, "too close to call")
    assert result.ranks("max_f")[["rank", "share_first"]].to_numpy().tolist() == [[1, 1], [1, 1], [3, 0]]


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03, 0.005])) == pytest.approx([0.06, 0.03, 0.06, 0.02])


def test_copies_within_a_group_add_no_certainty(tmp_path):
    once, copies = make_root(tmp_path / "once"), tmp_path / "copies"
    for file in once.rglob("*.png"):
        for copy in range(4):
            target = copies / file.relative_to(once).with_suffix("") / f"{copy}.png"
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(file.read_bytes())
    single, grouped = (explorer.evaluate(each).compare("max_f").iloc[0] for each in (once, copies))
    assert list(grouped[["low", "high", "p"]]) == pytest.approx(list(single[["low", "high", "p"]]))


def test_too_few_images_get_no_verdict(tmp_path):
    row = cli_table("compare", make_root(tmp_path, 4), "--measure", "s_measure").iloc[0]
    assert "too few images" in row["verdict"]
    assert row[["low", "high", "p_adjusted"]].isna().all()


def test_settings_that_share_a_gt_compare_as_two_methods_would():
    root = explorer.samples("parcels")
    settings = {name: root / name / "pred/simulated-merger" for name in ("image", "image+dem")}
    alone = explorer.evaluate(root / "gt", settings, "parcels")
    rows = explorer.evaluate(root, protocol="parcels").compare("gtc", across="datasets").set_index("method")
    columns = ["a", "b", "difference", "low", "high", "p_adjusted", "verdict"]
    assert rows.loc["simulated-merger", columns].tolist() == alone.compare("gtc").loc[0, columns].tolist()
    with pytest.raises(explorer.InputError, match="same GT"):
        alone.compare(across="datasets")


def test_an_interval_holds_its_score_although_repeats_raise_the_measure(tmp_path):
    random = np.random.default_rng(0)
    risk = random.random(400)  # Calibrated, so that all of its calibration error is noise, which repeats add to.
    pd.DataFrame({"image": range(400), "label": 1 * (random.random(400) < risk)}).to_csv(
        tmp_path / "gt.csv", index=False
    )
    pd.DataFrame({"image": range(400), "0": 1 - risk, "1": risk}).to_csv(tmp_path / "a.csv", index=False)
    result = explorer.evaluate(tmp_path / "gt.csv", tmp_path / "a.csv", "classification", measures="ece", bins=50)
    row = result.intervals().iloc[0]
    left_out = result._runs[0].average(result._entry("ece")).leave_one_out()
    bias = (len(left_out) - 1) * (left_out.mean() - row["value"])
    assert row["value"] - row["low"] - bias == pytest.approx(row["high"] - row["value"], rel=0.3)
    assert row["value"] - row["low"] > row["high"] - row["value"]  # The true error is 0, and the bias is allowed for.


def test_an_interval_of_ap_reaches_down_to_that_of_a_larger_set(tmp_path):
    write_boxes(tmp_path, 600)
    (whole,) = explorer.evaluate(tmp_path, protocol="coco", measures="box_ap50")._runs
    parts = [run_intervals(whole.subset(np.arange(start, start + 60)), 0)[0] for start in range(0, 600, 60)]
    assert all(each["value"] > whole.scores["box_ap50"] for each in parts)
    assert sum(each["low"] <= whole.scores["box_ap50"] for each in parts) >= 6


def test_an_accumulator_takes_one_image_s_boxes_as_a_mapping():
    gt = {"boxes": np.array([[0, 0, 9, 9], [20, 20, 29, 29]]), "labels": np.array([1, 1])}
    pred = {"boxes": gt["boxes"][:1], "labels": np.array([1]), "scores": np.array([0.9])}
    assert explorer.Accumulator("kvasir-detection").update(pred, gt).compute()["box_ap50"] == 0.5


@pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
@pytest.mark.parametrize("defined", [2, 11])
def test_images_without_a_score_are_no_evidence(tmp_path, defined):
    whole = make_root(tmp_path / "whole", 30)
    for file in sorted((whole / "gt").iterdir())[defined:]:
        save(file, np.zeros((40, 56), bool))
    padded, bare = (explorer.evaluate(each, measures="auc") for each in (whole, make_root(tmp_path / "bare", defined)))
    for table in (lambda result: result.compare("auc"), lambda result: result.ranks("auc"), explorer.Result.intervals):
        pd.testing.assert_frame_equal(*(table(each).select_dtypes("number") for each in (padded, bare)))
    assert ("too few images with a score (2;" in padded.compare("auc").verdict[0]) == (defined == 2)


def test_a_data_set_that_cannot_be_compared_is_named(tmp_path):
    make_root(tmp_path / "sets/both", 3), make_root(tmp_path / "sets/lone", 3, {"good": 0.3})
    assert "no two methods share images of lone" in cli("compare", tmp_path / "sets", "--measure", "mae").stderr
