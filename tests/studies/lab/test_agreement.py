import time
from functools import partial
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import spearmanr

import explorer
from explorer import InputError
from tests.support import blobs

GTS = [blobs(seed)[1] for seed in range(10)]
NOISES = {"A": 0.5, "B": 0.55, "C": 0.6}
PREDS = {name: [blobs(seed, noise=noise)[0] for seed in range(10)] for name, noise in NOISES.items()}
PREDS["faint"] = [np.where(each > 127, 140, each // 8).astype(np.uint8) for each in PREDS["A"]]


@pytest.fixture(scope="module")
def result():
    return explorer.evaluate(GTS, PREDS, measures=["dice", "mae", "s_measure"], stretch=False, progress=False)


def test_agreement_is_as_its_definitions_say(result):
    row, table = result.agreement().iloc[0], result.per_image
    assert (row["a"], row["b"], row["n"]) == ("dice", "mae", 40)
    assert row["spearman"] == pytest.approx(spearmanr(table["dice"], -table["mae"]).statistic)
    differ = [
        not ((own["dice"] == own["dice"].max()) & (own["mae"] == own["mae"].min())).any()
        for _, own in table.groupby("image")
    ]
    assert row["different_best"] == pytest.approx(np.mean(differ))
    pairs = combinations(result.summary.itertuples(), 2)
    assert row["swaps"] == sum((a.dice - b.dice) * (a.mae - b.mae) > 0 for a, b in pairs) > 0
    assert row["order_b"] == " > ".join(result.summary.sort_values("mae")["method"])


def test_twins_are_each_images_widest_pair_and_the_better_comes_first(result):
    twins = result.twins(alike="dice", apart="mae")
    for row in twins.itertuples():
        pairs = combinations(result.per_image.query("image == @row.image").itertuples(), 2)
        assert row.gap == max(abs(a.mae - b.mae) for a, b in pairs if abs(a.dice - b.dice) <= 0.01)
    assert len(twins) == 10 and twins["gap"].is_monotonic_decreasing and (twins["apart_a"] < twins["apart_b"]).all()
    assert result.twins("s_measure", "mae", within=0).empty
    with pytest.raises(InputError, match="two measures"):
        result.twins("dice", "dice")


def test_the_studys_twins_hold_the_real_predictions():
    study = explorer.measure_agreement(GTS, ["mae", "dice"], preds=PREDS, stretch=False, progress=False)
    example = study.examples[0]
    assert example.measure == "mae" and example.pairs[1].name == "faint"
    for pair in example.pairs:
        assert np.abs(pair.values - pair.gt).mean() == pytest.approx(pair.scores["mae"])
    assert example.audit().__panel__() is not None


@pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
def test_a_measure_is_new_only_against_built_in_ones_and_by_a_wide_gap():
    def off(pred, gt, scale):
        return -scale * abs(pred - gt).mean()

    measures = [{"once": partial(off, scale=1), "twice": partial(off, scale=2)}, "dice", "iou"]
    study = explorer.measure_agreement(GTS, measures, preds=PREDS, stretch=False, progress=False)
    assert "twice" not in " ".join(study.sentences("once"))
    assert study.sentences("iou")[-1] == "It sets no two predictions far apart that Dice scores alike."


def test_one_method_gives_a_correlation_but_no_twins():
    study = explorer.measure_agreement(GTS, ["mae", "dice"], preds={"A": PREDS["A"]}, progress=False)
    assert study.tables["twins"].empty and not study.examples and len(study.sentences("mae")) == 1
    assert any("at least 2 methods" in notice.text for notice in study.notices)
    with pytest.raises(InputError, match="two or more"):
        explorer.measure_agreement(GTS, "mae", preds=PREDS)


def test_cost_is_the_measures_own_time_without_its_first_call(monkeypatch):
    clock, calls = [0.0], []

    def slow(pred, gt):
        clock[0] += 0.004 if calls else 9
        calls.append(1)
        return 0.0

    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])
    summary = explorer.time_measures(GTS, [slow, "mae"], preds=PREDS, sample=3, progress=False).summary
    np.testing.assert_allclose(summary[["milliseconds", "high", "n"]], [[4, 4, 3], [0, 0, 3]])


def test_its_sentences_say_what_they_are_among():
    own = {"flat": lambda pred, gt: 0.5, "error": lambda pred, gt: -np.abs(pred - gt).mean()}
    study = explorer.measure_agreement(GTS, ["dice", "s_measure", own], preds=PREDS, progress=False)
    assert "Of the built-in measures, Dice is closest to S-measure" in " ".join(study.sentences())
    pair = explorer.measure_agreement(GTS, ["dice", {"flat": own["flat"]}], preds=PREDS, progress=False)
    assert [each.split()[0] for each in pair.sentences() if "orders nothing" in each] == ["flat"]
