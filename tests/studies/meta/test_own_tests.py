"""Meta-measures of a user's own."""

import numpy as np
import pytest

import explorer
from tests.support import make_root


def specked(pred, gt, rng):
    return gt, gt ^ (rng.random(gt.shape) < 0.1)


def coverage(pred, gt):
    return pred.mean()


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return make_root(tmp_path_factory.mktemp("set"), 6)


def test_it_is_a_test_like_ours(root, tmp_path):
    study = explorer.meta_study(root, ["dice", coverage], ["mm2", specked], jobs=2)
    assert study.table()["specked"].tolist() == [0, 100]
    assert "own:specked" in study.signature
    assert study.compare().query("test == 'specked'")["verdict"].tolist() == ["dice is better"]
    assert "**0.0000**" in explorer.export(study.table(), tmp_path / "table.md").read_text("utf-8")
    row = study.counterexamples("specked", "coverage").iloc[0]
    assert [each.mean() for each in study.evidence(row).maps.values()] == pytest.approx([row["score"], row["rival"]])
    worst = next(each for each in study.examples if each.topic == "specked")
    assert [pair.scores["coverage"] for pair in worst.pairs] == [row["score"], row["rival"]]


def test_a_skipped_trial_is_undefined(root):
    with pytest.warns(explorer.ExplorerWarning, match="none has no value"):
        study = explorer.meta_study(root, "mae", {"none": lambda *_: None})
    assert set(study.trials["outcome"]) == {"undefined"}


@pytest.mark.parametrize(
    ("tests", "cause"),
    [
        (lambda pred, gt, rng: (pred, pred), "needs a name"),
        ({"mm2": specked}, "needs a name"),
        ({"one": lambda pred, gt, rng: pred}, r"must return \(better, worse\)"),
        ({"small": lambda pred, gt, rng: (pred, np.zeros((2, 2)))}, "the GT's shape"),
    ],
)
def test_a_wrong_one_is_told_what_to_change(root, tests, cause):
    with pytest.raises(explorer.InputError, match=cause):
        explorer.meta_study(root, "mae", tests)
