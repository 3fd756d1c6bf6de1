import numpy as np
import pandas as pd
import pytest
from scipy import stats

import explorer
from explorer.evaluation.results import intervals
from explorer.report.formats import FORMATS
from explorer.report.offline import report_html
from explorer.report.table import Table
from tests.support import make_root

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RANDOM = np.random.default_rng(0)
SKEWED, STEADY = RANDOM.beta(1, 12, 60), RANDOM.uniform(0.1, 0.3, 60)


def with_errors(**errors):
    """A result in which each image's MAE is as given."""
    gt = np.array([[True, False]])
    preds = {name: [np.array([[1 - each, each]]) for each in own] for name, own in errors.items()}
    count = len(next(iter(preds.values())))
    return explorer.evaluate([gt] * count, preds, measures="mae", stretch=False, progress=False)


def t_values(values):
    """Efron and Tibshirani's, with the product's draws."""
    (weights,) = intervals.bootstrap_weights(len(values), 0)
    resamples = [np.repeat(values, row.astype(int)) for row in weights]
    return np.array([(each.mean() - values.mean()) / each.std() for each in resamples])


def test_intervals_are_the_bootstrap_t_of_the_textbook():
    result, gaps = with_errors(a=SKEWED, b=STEADY), SKEWED - STEADY
    expected = SKEWED.mean() - SKEWED.std() * np.quantile(t_values(SKEWED), [0.975, 0.025])
    assert result.intervals().loc[0, ["low", "high"]].tolist() == pytest.approx(expected, abs=1e-6)
    ends = [*gaps.mean() - gaps.std() * np.quantile(t_values(gaps), [0.975, 0.025])]
    ends += stats.ttest_rel(SKEWED, STEADY).confidence_interval()
    expected = [min(ends), max(ends)]
    assert result.compare().loc[0, ["low", "high"]].tolist() == pytest.approx(expected, abs=1e-6)


def test_a_lead_on_every_image_is_not_undone_by_its_own_outliers():
    lead = np.r_[np.linspace(0.01, 0.03, 20), 0.3, 0.5, 0.6, 0.7]
    assert with_errors(a=STEADY[:24], b=STEADY[:24] + lead).compare()["verdict"].item() == "a is better"


def test_it_holds_a_skewed_mean_more_often_than_the_percentile_interval():
    values = np.random.default_rng(1).exponential(size=(600, 15))
    (weights,) = intervals.bootstrap_weights(15, 0)
    means, draws = values.mean(axis=1), values @ weights.T / 15
    ours = intervals.studentised(means, draws, intervals.error_ratios(values - means[:, None], 0))
    held = [((low <= 1) & (high >= 1)).mean() for low, high in (ours, np.quantile(draws, [0.025, 0.975], axis=1))]
    assert held[1] < 0.92 < held[0] < 0.98


@pytest.mark.parametrize(
    ("errors", "caution"),
    [
        (STEADY, ""),
        (STEADY[:30], "few images"),
        (STEADY[:4], ""),
        ([*STEADY[:58] / 10, 0.9, 1], "outliers"),
        ([0] * 59 + [1], "outliers"),
        ([0.1] * 60, "no spread"),
    ],
)
def test_an_unreliable_interval_says_why_in_every_format(errors, caution):
    table = with_errors(a=errors).intervals()
    row = table.iloc[0]
    assert row["caution"] == caution
    assert 0 <= row["low"] <= row["value"] <= row["high"] <= 1 or (len(errors) < 5 and np.isnan(row["low"]))
    for name in ("table", "markdown", "latex"):
        text = FORMATS[name](Table.of(table))
        assert (f"Unreliable interval, {caution}" in text, "caution" in text.lower()) == (bool(caution),) * 2
    assert all(caution in FORMATS[name](Table.of(table)) for name in ("csv", "json"))


def test_comparisons_ranks_and_the_report_say_so_too():
    few = with_errors(a=SKEWED[:12], b=STEADY[:12])
    assert set(pd.concat([few.compare(), few.ranks()])["caution"]) == {"few images"}
    assert report_html(few).count("Unreliable interval, few images") == 3
    assert with_errors(a=STEADY, b=[*STEADY[:59], 1], c=STEADY).compare()["caution"].tolist() == [
        "outliers",
        "",
        "outliers",
    ]


def test_a_study_of_few_images_says_so(tmp_path):
    study = explorer.meta_study(make_root(tmp_path, 12), ["s_measure", "mae"], "mm2", progress=False)
    assert set(study.summary["caution"]) == set(study.compare()["caution"]) == {"very few images"}


@pytest.mark.parametrize("measure", ["hd95", "masd"])
def test_one_missed_organ_does_not_send_a_distance_s_bound_beyond_every_case(measure):
    result = explorer.evaluate(explorer.samples("volumes"), protocol="medical")
    table = result.intervals().query("measure == @measure").set_index("method")
    worst = result.per_image.groupby("method")[measure].max()
    assert (table["value"] < table["high"]).all()
    assert (table["high"] <= 1.3 * worst[table.index]).all()  # A mean over classes is not quite one over cases.
