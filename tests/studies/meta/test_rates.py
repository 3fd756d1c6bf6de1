"""The intervals of a test's value, against SciPy and simulation."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import binomtest

from explorer.metrics import get_measure
from explorer.studies.meta.rates import Rate, difference_interval
from explorer.studies.meta.trials import Trials


def rate(failed):
    return Rate(100.0 * np.asarray(failed), np.ones(len(failed)), 100, 100)


@pytest.mark.parametrize("failures", [0, 1, 700, 19_999, 20_000])
def test_with_one_trial_an_image_it_is_wilsons(failures):
    wilson = binomtest(failures, 20_000).proportion_ci(method="wilson")
    assert rate(np.arange(20_000) < failures).interval() == pytest.approx(100 * np.array(wilson), rel=2e-4)


def test_trials_that_only_repeat_their_image_add_no_certainty():
    once = rate(np.arange(40) < 3)
    assert Rate(50 * once.totals, 50 * once.counts, 100, 100).interval() == pytest.approx(once.interval())


def test_no_failure_is_not_read_as_a_rate_of_zero():
    never = rate(np.zeros(62))
    low, high = never.interval()
    assert low == 0 and 5 < high < 7
    assert difference_interval(never, never) == pytest.approx((-high, high))
    assert np.isnan([*rate([0, 1, 0, 0]).interval(), *difference_interval(rate([0, 1]), rate([1, 1]))]).all()


@pytest.mark.parametrize(("images", "chance"), [(15, 0.1), (60, 0.02), (200, 0.01), (200, 0.4)])
def test_rare_failures_are_covered(images, chance):
    draws = np.random.default_rng(images).random((1000, images))
    held = []
    for row in draws:
        a, b = rate(row < chance), rate((row < chance / 2) | (row > 1 - chance))
        (low, high), (least, most) = a.interval(), difference_interval(a, b)
        held.append((low <= 100 * chance <= high, least <= -50 * chance <= most))
        assert 0 <= low <= a.value <= high <= 100
        assert difference_interval(b, a) == pytest.approx((-most, -least))
    assert (np.mean(held, axis=0) > 0.92).all()


def test_pairing_narrows_a_difference():
    a, b = np.arange(300) < 100, np.arange(300) < 110
    paired, shuffled = (np.ptp(difference_interval(rate(a), rate(each))) for each in (b, np.roll(b, 64)))
    assert shuffled == pytest.approx(2 * 196 * np.sqrt((a.var() + b.var()) / 300), rel=0.02)
    assert paired == pytest.approx(2 * 196 * np.sqrt((a ^ b).var() / 300), rel=0.05)


def test_one_small_failure_never_narrows_a_ranking_s_interval():
    orders = np.tile([0.1, 0.2, 0.3], (24, 1))
    edited = np.stack([orders, orders], axis=1)
    cases = [SimpleNamespace(name=str(place), group="") for place in range(24)]
    never = Trials.ranking(get_measure("iou"), ["a", "b"], orders, edited, directed=True).summary(cases)
    edited[0, 0] = 0.2, 0.1, 0.3
    once = Trials.ranking(get_measure("iou"), ["a", "b"], orders, edited, directed=True).summary(cases)
    assert never["value"] == 0 < never["high"] < once["high"] < 0.07


def test_a_value_s_units_are_the_groups():
    lost = np.repeat(np.arange(10) < 3, 6)
    trials = Trials.comparison(
        get_measure("iou"), ["a"], np.arange(60), np.zeros(60, int), 1.0 - lost, np.full(60, 0.5)
    )
    alone = trials.summary([SimpleNamespace(name=str(place), group="") for place in range(60)])
    grouped = trials.summary([SimpleNamespace(name=str(place), group=f"v{place // 6}") for place in range(60)])
    assert (grouped["low"], grouped["high"]) == pytest.approx(rate(lost[::6]).interval())
    assert (grouped["n"], grouped["value"], grouped["caution"], alone["caution"]) == (60, 30, "very few groups", "")
