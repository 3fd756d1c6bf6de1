"""The usual grey-map measures, against plain transcriptions and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from sklearn import metrics as sklearn

from explorer import metrics
from tests import definitions
from tests.metrics.maps.cases import FORMS, quick, tiny_pairs
from tests.support import blobs

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")


@quick
@given(tiny_pairs(), st.sampled_from(list(FORMS)))
def test_measures_follow_their_definitions(pair, form):
    levels, gt = pair
    pred, p = FORMS[form](levels), levels / 255
    assert metrics.s_measure(pred, gt) == pytest.approx(definitions.s_measure(p, gt), abs=1e-10)
    assert metrics.weighted_f(pred, gt) == pytest.approx(definitions.weighted_f(p, gt), abs=1e-10)
    assert metrics.mae(pred, gt) == pytest.approx(np.abs(p - gt).mean(), abs=1e-12)
    _, counts = metrics.sweep(pred, gt)
    np.testing.assert_allclose(counts.f_beta(), definitions.swept(definitions.f_beta, p, gt), atol=1e-12)
    np.testing.assert_allclose(counts.e_measure(), definitions.swept(definitions.e_measure, p, gt), atol=1e-12)


@quick
@given(tiny_pairs())
def test_adaptive_threshold_is_decided_in_integers(pair):
    levels, gt = pair
    chosen = levels.astype(int) * levels.size >= min(2 * int(levels.sum()), 255 * levels.size)
    for form in ("uint8", "uint16"):
        assert metrics.adaptive_f(FORMS[form](levels), gt) == pytest.approx(definitions.f_beta(chosen, gt))


@pytest.mark.parametrize("seed", range(4))
def test_larger_pairs_match_definitions_and_scikit_learn(seed):
    pred, gt = blobs(seed, (90, 330))
    gt[:, 40:] &= seed % 2 == 0  # Leaves background beyond the distance at which weights saturate.
    p = pred / 255
    evidence = metrics.weighted_f_evidence(pred, gt)
    np.testing.assert_allclose(evidence.error, definitions.weighted_error(p, gt), atol=1e-6)
    assert evidence.score == pytest.approx(definitions.weighted_f(p, gt), abs=1e-12)
    assert metrics.pixel_ap(pred, gt) == pytest.approx(definitions.pixel_ap(p, gt))
    assert metrics.pixel_ap(pred, gt, ap="step") == pytest.approx(
        sklearn.average_precision_score(gt.ravel(), p.ravel())
    )
    assert metrics.auc(pred, gt) == pytest.approx(sklearn.roc_auc_score(gt.ravel(), p.ravel()))
    flat = gt.ravel(), p.ravel() >= 0.4
    peers = {
        "dice": sklearn.f1_score(*flat),
        "iou": sklearn.jaccard_score(*flat),
        "precision": sklearn.precision_score(*flat),
        "recall": sklearn.recall_score(*flat),
        "specificity": sklearn.recall_score(*flat, pos_label=0),
        "accuracy": sklearn.accuracy_score(*flat),
        "f2": sklearn.fbeta_score(*flat, beta=2),
        "f_beta": sklearn.fbeta_score(*flat, beta=0.3**0.5),
    }
    assert {name: getattr(metrics, name)(pred, gt, threshold=0.4) for name in peers} == pytest.approx(peers)
