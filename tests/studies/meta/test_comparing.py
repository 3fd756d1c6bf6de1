"""Paired comparisons of measures."""

import io
from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import explorer
from explorer.studies.meta.comparing import compare_measures, sign_flip_p
from explorer.studies.meta.findings import Findings
from explorer.studies.meta.trials import Trials
from tests.support import cli, make_root

MEASURES = [explorer.metrics.get_measure(name) for name in ("s_measure", "weighted_f", "auc")]


def compared(trials, images, groups=None):
    cases = [SimpleNamespace(name=str(i), group=groups[i] if groups else "") for i in range(images)]
    return list(compare_measures(Findings("", SimpleNamespace(cases=cases), trials)))


def failing(measure, failed, image=None, method=None):
    image = np.arange(len(failed)) if image is None else image
    return Trials.comparison(measure, [""], image, 0 * image, np.full(len(image), 0.5), failed * 1.0, method)


@pytest.mark.parametrize(("wins", "losses"), [(6, 0), (5, 0), (1, 1), (9, 2), (30, 12), (2600, 2400)])
def test_on_equal_differences_it_is_the_binomial_test(wins, losses):
    differences = np.repeat([0.3, -0.3, 0], [wins, losses, 50])
    assert sign_flip_p(differences) == pytest.approx(stats.binomtest(wins, wins + losses).pvalue, abs=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_it_counts_every_choice_of_signs(seed):
    differences = np.append(np.random.default_rng(seed).choice([-1.5, -0.5, 0.5, 1, 1.5], 10), 2)
    sums = np.abs(np.array(list(product([-1, 1], repeat=11))) @ differences)
    assert sign_flip_p(differences) == pytest.approx(np.mean(sums >= abs(differences.sum())))


@pytest.mark.parametrize(
    ("images", "groups", "verdict"),
    [
        (6, None, "s_measure is better"),
        (5, None, "no verdict: they differ on 5 images, and it takes 6"),
        (12, [str(i // 4) for i in range(100)], "no verdict: they differ on 3 groups, and it takes 6"),
    ],
)
def test_a_verdict_takes_six_units(images, groups, verdict):
    trials = [failing(MEASURES[0], np.zeros(100)), failing(MEASURES[1], np.arange(100) < images)]
    (row,) = compared(trials, 100, groups)
    assert (row["difference"], row["verdict"]) == (pytest.approx(-images), verdict)


def null_trials(kind, measure, hardness, random):
    """No measure is better than another, but images differ in how hard they are for all."""
    images = len(hardness)
    if kind == "generic":
        return failing(measure, random.random(images) < hardness)
    if kind == "ranking":
        truth = np.tile(np.arange(3.0), (images, 1))
        scores = truth + random.normal(0, 8 * hardness[:, None], truth.shape)
        return Trials.ranking(measure, [""], scores, truth[:, None], directed=False)
    image = np.flatnonzero(random.random(images) < 0.5).repeat(10)  # Its own good maps, each against ten GTs.
    return failing(measure, random.random(len(image)) < hardness[image], image, 0 * image)


@pytest.mark.parametrize("kind", ["generic", "ranking", "switch"])
def test_few_null_studies_get_any_verdict(kind):
    random, false = np.random.default_rng(0), 0
    for _ in range(200):
        hardness = random.beta(1, 4, 30)
        rows = compared([null_trials(kind, each, hardness, random) for each in MEASURES], 30)
        false += any(row["verdict"].endswith("is better") for row in rows)
    assert false <= 10


def test_the_command_gives_the_pairs_and_no_table_marks_a_lead_that_is_not_significant(tmp_path):
    root = make_root(tmp_path / "set", 5)
    options = ["--measures", "s_measure,mean_recall", "--tests", "mm2", "--size", "2", "--no-stretch"]
    pairs = pd.read_csv(io.StringIO(cli("meta", root, *options, "--compare", "--format", "csv").stdout))
    assert {"test", "a", "b", "difference", "low", "high", "p_adjusted", "verdict"} <= set(pairs)
    assert (pairs["difference"][0], pairs["p_adjusted"][0]) == pytest.approx((-100, 0.0625))
    table = cli("meta", root, *options, "--format", "markdown").stdout
    assert "**" not in table
    assert "No measure is better" in table
    assert "at least two" in cli("meta", root, "--measures", "mae", "--compare").stderr


def test_a_map_without_a_size_is_never_credited_with_the_gaussian_s_sensitivity(tmp_path):
    root = make_root(tmp_path, 4)
    study = explorer.meta_study(root, "mae", "mm2", generic="mean-gt")
    with pytest.warns(explorer.ExplorerWarning, match="no size to vary"):
        row = study.sensitivity("mm2", [0.4]).iloc[0]
    same = explorer.meta_study(root, "mae", "mm2", size=0.4)
    assert (row["signature"], row["value"]) == (same.signature, same.summary["value"][0])
    with pytest.raises(explorer.InputError, match=r"nowhere\.png: the generic map is missing"):
        explorer.meta_study(root, "mae", "mm2", generic=tmp_path / "nowhere.png")


def test_sod300_s_mm2(real_data):
    pairs = explorer.meta_study(real_data / "sod300", tests="mm2").compare().set_index(["a", "b"])["verdict"]
    assert pairs["s_measure", "weighted_f"] == "too close to call"
    assert pairs["s_measure", "auc"] == "s_measure is better"
