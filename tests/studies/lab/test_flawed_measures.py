"""Each flaw is caught by the study that should catch it, and the sound measure is not accused."""

import numpy as np
import pytest

import explorer
from tests.studies.lab.flawed import centred, left_only, noisy, overlap
from tests.support import blobs

MEASURES = [overlap, left_only, centred, noisy]
GTS = [blobs(seed)[1] for seed in range(12)]
PREDS = {name: [blobs(seed, noise=noise)[0] for seed in range(12)] for name, noise in {"A": 0.3, "B": 0.5}.items()}


@pytest.fixture(scope="module")
def properties():
    study = explorer.check_properties(MEASURES, properties="flip,best_at_truth,continuity,fixing_helps", progress=False)
    return study.summary.set_index(["measure", "property"])


def test_the_sound_measure_passes(properties):
    assert properties.loc["overlap", "holds"].all()


def test_ignoring_the_right_half_is_caught_by_mirroring(properties):
    assert properties.loc[("left_only", "flip"), "violation"] > 0.5
    assert properties.loc[("left_only", "continuity"), "holds"]


def test_ignoring_the_right_half_is_caught_by_an_error_made_there():
    def wipe_right(gt, severity, rng):
        gt[:, -severity:] = False
        return gt

    study = explorer.error_response(GTS, [overlap, left_only], [wipe_right, "erode"], progress=False)
    assert study.sentences("left_only")[0] == "left_only does not respond at all to wipe_right."
    assert study.sentences("overlap")[0] == "overlap gets worse with severity for each of the 2 errors."


def test_rewarding_the_centre_is_caught_by_the_generic_map_and_the_card_says_so():
    card = explorer.report_card(
        GTS, [centred, overlap], "mm2", preds=PREDS, errors="dilate", properties="best_at_truth", progress=False
    )
    assert card.meta.compare()["verdict"].tolist() == ["overlap is better"]
    assert card.sentences()[0].startswith("centred wins 0, ties 0 and loses 1 of 1 paired test")
    assert any(text.startswith("In MM2") and "does worse than overlap" in text for text in card.sentences())
    assert "centred at times improves with more dilate." in card.sentences()


def test_noise_is_caught_by_continuity_and_by_fixes_that_hurt(properties):
    assert not properties.loc["noisy", "holds"][["continuity", "fixing_helps", "best_at_truth"]].any()
    assert properties.loc[("noisy", "continuity"), "violation"] > 0.1


def test_a_constant_is_not_praised_for_its_ties():
    measures = [{"constant": lambda pred, gt: 1.0}, overlap]
    card = explorer.report_card(
        GTS, measures, "mm2", preds=PREDS, sample=1, errors="erode", properties="flip", progress=False
    )
    text = " ".join(card.sentences())
    assert "constant ties in 100% of the trials of MM2" in text
    assert "so it orders nothing" in text and "does not respond at all to erode" in text
    assert np.isnan(card.studies["agreement"].summary["spearman"]).all()
