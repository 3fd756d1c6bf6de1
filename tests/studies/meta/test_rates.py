"""The intervals of a test's value, against SciPy and simulation."""

import numpy as np
import pytest
from scipy.stats import binomtest

from explorer.studies.meta.rates import Rate, difference_interval


def rate(failed):
    return Rate(100.0 * np.asarray(failed), np.ones(len(failed)), 100)


@pytest.mark.parametrize("failures", [0, 1, 700, 19_999, 20_000])
def test_with_one_trial_an_image_it_is_wilsons(failures):
    wilson = binomtest(failures, 20_000).proportion_ci(method="wilson")
    assert rate(np.arange(20_000) < failures).interval() == pytest.approx(100 * np.array(wilson), rel=2e-4)


def test_trials_that_only_repeat_their_image_add_no_certainty():
    once = rate(np.arange(40) < 3)
    assert Rate(50 * once.totals, 50 * once.counts, 100).interval() == pytest.approx(once.interval())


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
