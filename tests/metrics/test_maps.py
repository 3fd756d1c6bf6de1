import itertools

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage
from sklearn import metrics as sklearn

import explorer
from explorer import InputError, metrics
from explorer.metrics.maps.pair import Truth
from tests import definitions
from tests.support import blobs

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
quick = settings(max_examples=120, derandomize=True, deadline=None, database=None)
FORMS = {"uint8": lambda p: p, "uint16": lambda p: p.astype(np.uint16) * 257, "float64": lambda p: p / 255}


@st.composite
def tiny_pairs(draw):
    """Small enough to hit flat blocks, one-pixel rows, ties, and empty and full truths."""
    shape = draw(array_shapes(min_dims=2, max_dims=2, max_side=9))
    return draw(arrays(np.uint8, shape)), draw(arrays(bool, shape))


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


@quick
@given(tiny_pairs(), st.floats(0, 1), st.floats(0, 2), st.sampled_from(["area", "foreground"]), st.booleans())
def test_s_measure_options(pair, alpha, lam, weighting, even):
    options = {"alpha": alpha, "lam": lam, "weighting": weighting, "rounding": "half-even" if even else "half-up"}
    expected = definitions.s_measure(pair[0] / 255, pair[1], **options)
    assert metrics.s_measure(*pair, **options) == pytest.approx(expected, abs=1e-10)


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


@pytest.mark.parametrize("density", [0.00005, 0.002, 0.3, 0.97])
@pytest.mark.parametrize("shape", [(300, 420), (4100, 31), (2, 70_000)])
def test_distances_are_exact_up_to_their_cap(density, shape):
    mask = np.random.default_rng(1).random(shape) < density
    expected = np.minimum(np.rint(ndimage.distance_transform_edt(~mask) ** 2), 255**2)
    np.testing.assert_array_equal(Truth(mask).squared_distance, expected)


def test_distances_are_exact_all_round_a_small_object():
    random = np.random.default_rng(2)
    for _ in range(60):
        mask = np.zeros(random.integers(30, 600, 2), bool)
        top, left = (random.integers(side) for side in mask.shape)
        window = mask[top : top + random.integers(1, 90), left : left + random.integers(1, 200)]
        window[:] = ndimage.binary_dilation(random.random(window.shape) < 0.01, iterations=random.integers(1, 6))
        window[0, 0] = True
        expected = np.minimum(np.rint(ndimage.distance_transform_edt(~mask) ** 2), 255**2)
        np.testing.assert_array_equal(Truth(mask).squared_distance, expected)


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257), np.float32(1 / 256), 1 / 255])
def test_weighted_f_has_no_seams_on_a_tall_map(scale):
    pred, gt = blobs(5, (1100, 45))
    pred = pred * scale
    values = pred / np.iinfo(pred.dtype).max if pred.dtype.kind == "u" else pred.astype(float)
    evidence = metrics.weighted_f_evidence(pred, gt)
    np.testing.assert_allclose(evidence.error, definitions.weighted_error(values, gt), atol=1e-6)
    assert evidence.score == pytest.approx(definitions.weighted_f(values, gt), abs=1e-12)


def test_an_eight_bit_gt_passes_only_with_one_value():
    for low, high in itertools.combinations_with_replacement((0, 1, 2, 3, 127, 128, 254, 255), 2):
        gt = np.array([[0, low, high] * 30], np.uint8)
        if low in (0, high):
            assert metrics.mae(gt > 0, gt) == 0
        else:
            with pytest.raises(InputError, match="one positive value"):
                metrics.mae(gt > 0, gt)


def test_float_maps_are_not_rounded_to_eight_bits():
    gt = np.array([[True, False]])
    pred = np.array([[100 / 255, np.nextafter(100 / 255, 0)]])
    assert metrics.max_dice(pred, gt) == 1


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


def test_e_measure_denominator():
    gt = np.eye(4, dtype=bool)
    assert metrics.e_measure(gt, gt) == pytest.approx(16 / 15)
    assert metrics.e_measure(gt, gt, denominator="n") == pytest.approx(1)


def test_areas_under_curves_are_undefined_without_a_class():
    pred, gt = blobs(0)
    assert np.isnan(
        [metrics.auc(pred, gt & False), metrics.auc(pred, gt | True), metrics.pixel_ap(pred, gt & False)]
    ).all()


def test_inputs_of_any_layout_are_read_and_left_alone():
    pred, gt = blobs(2)
    expected, before = metrics.weighted_f(pred, gt), pred.copy()
    true_as_255 = (gt * np.uint8(255)).view(bool)  # As Pillow gives 1-bit images.
    for p, g in [
        (np.asfortranarray(pred), np.asfortranarray(gt)),
        (pred.tolist(), gt.tolist()),
        ((pred / 255).astype(">f8")[None, None], gt * 38),
        (pred, true_as_255),
    ]:
        assert metrics.weighted_f(p, g) == pytest.approx(expected)
    explorer.score(pred, gt)
    assert pred.flags.writeable
    np.testing.assert_array_equal(pred, before)


def test_masks_of_any_dimension():
    a, b = np.random.default_rng(0).random((2, 4, 5, 6)) > 0.5
    assert metrics.dice(a.astype(np.uint8), b) == pytest.approx(2 * (a & b).sum() / (a.sum() + b.sum()))
    with pytest.raises(InputError, match="shape"):
        metrics.dice(a, b.reshape(5, 4, 6))


@pytest.mark.parametrize(
    ("pred", "gt", "message"),
    [
        ([[0.2, 3.0]], [[0, 1]], "sigmoid"),
        ([[0.2, np.nan]], [[0, 1]], "NaN"),
        ([[0.2, 0.1, 0.0]], [[0, 1, 2]], "ground truth must be boolean"),
        ([[0.2, 0.1]], [[0, np.nan]], "ground truth must be boolean"),
        ([[0.2, 0.1]], [[0], [1]], "shape"),
        ("a.png", [[0, 1]], "not numbers"),
        (np.zeros((0, 3)), np.zeros((0, 3)), "no pixels"),
        (np.zeros((4, 4, 3)), np.zeros((4, 4)), "2-D"),
    ],
)
def test_bad_arrays_are_refused(pred, gt, message):
    with pytest.raises(InputError, match=message):
        metrics.s_measure(pred, gt)


def test_nothing_is_thresholded_or_ignored_unasked():
    with pytest.raises(InputError, match="threshold"):
        metrics.dice(*blobs(0))
    with pytest.raises(TypeError, match="no option 'beta'"):
        metrics.max_f(*blobs(0), beta=1)


def test_a_zero_one_uint8_map_is_taken_at_face_value_with_a_warning():
    gt = np.eye(3, dtype=np.uint8)
    with pytest.warns(explorer.ExplorerWarning, match="0/1 mask"):
        assert metrics.mae(gt, gt) == pytest.approx(254 / 255 / 3)


def test_every_catalogue_entry_is_described():
    for measure in metrics.measures():
        assert not measure.builtin or all([measure.meaning, measure.source, measure.empty_case, measure.pitfalls])
    with pytest.raises(InputError, match="pixel_ap"):
        metrics.get_measure("ap")
