"""The S-measure's options, evidence and flat blocks."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import ndimage

from explorer import metrics
from tests import definitions
from tests.metrics.maps.cases import FORMS, quick, tiny_pairs
from tests.support import blobs

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")


@quick
@given(tiny_pairs(), st.floats(0, 1), st.floats(0, 2), st.sampled_from(["area", "foreground"]), st.booleans())
def test_s_measure_options(pair, alpha, lam, weighting, even):
    options = {"alpha": alpha, "lam": lam, "weighting": weighting, "rounding": "half-even" if even else "half-up"}
    expected = definitions.s_measure(pair[0] / 255, pair[1], **options)
    assert metrics.s_measure(*pair, **options) == pytest.approx(expected, abs=1e-10)


def test_evidence_adds_up_to_the_score():
    pred, gt = blobs(3)
    evidence = metrics.s_measure_evidence(pred, gt)
    assert sum(len(block.rows) * len(block.columns) for block in evidence.blocks) == gt.size
    assert sum(block.weight * block.score for block in evidence.blocks) == pytest.approx(evidence.region_score)
    terms = evidence.foreground, evidence.background
    assert sum(term.weight * term.score for term in terms) == pytest.approx(evidence.object_score)
    assert (evidence.object_score + evidence.region_score) / 2 == pytest.approx(metrics.s_measure(pred, gt))
    assert evidence.centroid == pytest.approx(ndimage.center_of_mass(gt))


@pytest.mark.parametrize("form", FORMS)
def test_a_flat_background_scores_smoothly_whatever_its_level(form):
    gt = np.zeros((60, 60), bool)
    gt[5:15, 5:15] = gt[40:50, 40:50] = True
    scores = [metrics.s_measure(FORMS[form](np.where(gt, 255, level).astype(np.uint8)), gt) for level in range(20, 32)]
    assert np.abs(np.diff(scores)).max() < 0.01
