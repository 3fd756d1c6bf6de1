import math
import os
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics as sk

from explorer.errors import InputError
from explorer.metrics.labels import confusion as formulas
from explorer.metrics.labels.confusion import Confusion, ber, confusion_matrix, kappa, macc, mcc, miou

REAL_DATA = os.environ.get("EXPLORER_REAL_DATA")
MEASURES = ("miou", "macc", "ber", "accuracy", "kappa", "mcc")
pytestmark = pytest.mark.filterwarnings("ignore:y_pred contains classes not in y_true")


def random_maps(seed, shape=(9, 11, 13), classes=5):
    """Runs of one label, short and long, of which the prediction gets most right."""
    random = np.random.default_rng(seed)
    size = math.prod(shape)
    gt, other = (np.repeat(random.integers(0, classes, size), random.choice([1, 1, 3, 150], size)) for _ in range(2))
    return np.where(np.arange(size) % 500 < 300, gt[:size], other[:size]).reshape(shape), gt[:size].reshape(shape)


def scores(confusion):
    return [getattr(confusion, name)() for name in MEASURES]


def assert_agrees_with_sklearn(confusion, pred, gt):
    np.testing.assert_array_equal(confusion.matrix, sk.confusion_matrix(gt, pred))
    balanced = sk.balanced_accuracy_score(gt, pred)
    expected = [sk.jaccard_score(gt, pred, average="macro"), balanced, 1 - balanced, sk.accuracy_score(gt, pred)]
    expected += [sk.cohen_kappa_score(gt, pred), sk.matthews_corrcoef(gt, pred)]
    assert scores(confusion) == pytest.approx(expected, abs=1e-12)
    counts = confusion.per_class()
    expected = sk.precision_recall_fscore_support(gt, pred, average=None, zero_division=0)[:3]
    np.testing.assert_allclose([counts.precision(), counts.recall(), counts.dice()], expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_random_maps_agree_with_sklearn(seed):
    pred, gt = random_maps(seed, [(2000,), (40, 50), (9, 11, 13), (3, 5, 7, 19)][seed % 4], classes=2 + 3 * seed)
    confusion = confusion_matrix(pred, gt)
    assert_agrees_with_sklearn(confusion, pred.ravel(), gt.ravel())
    direct = [measure(pred, gt) for measure in (miou, macc, ber, kappa, mcc)]
    assert direct == [confusion.miou(), confusion.macc(), confusion.ber(), confusion.kappa(), confusion.mcc()]


def test_noise_with_hundreds_of_classes_is_counted_exactly():
    pred, gt = np.random.default_rng(0).integers(0, 300, (2, 100_000))
    np.testing.assert_array_equal(confusion_matrix(pred, gt).matrix, sk.confusion_matrix(gt, pred))


@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        ("u1", [0, 1, 255]),
        ("i1", [-128, 0, 127]),
        (">i2", [-300, 0, 300]),
        ("u4", [0, 70_000, 2**32 - 1]),
        ("i8", [-(2**63), 2**62, 2**63 - 1]),
        ("u8", [0, 2**63 - 2, 2**63 - 1]),
        ("f2", [-1, 0, 2048]),
        ("f4", [0, 1, 2**24]),
        ("f8", [0, 3, 10**15]),
        ("g", [0, 1, 2]),
    ],
)
def test_any_dtype_and_sparse_labels(dtype, values):
    pred, gt = random_maps(0, classes=3)
    confusion = confusion_matrix(np.array(values, dtype)[pred], np.array(values, dtype)[gt])
    assert confusion.labels == tuple(values)
    np.testing.assert_array_equal(confusion.matrix, sk.confusion_matrix(gt.ravel(), pred.ravel()))


def test_negative_zero_is_label_zero():
    assert confusion_matrix([-0.0, 0.0, 1.0], [0, 0, 1]).matrix.tolist() == [[2, 0], [0, 1]]


def test_a_boolean_mask_pairs_with_any_two_valued_one():
    mask = np.array([0, 255, 255], np.uint8)
    for pred, gt in ((mask > 0, mask), (mask, mask > 0), (mask.view(bool), mask > 0)):
        assert confusion_matrix(pred, gt).matrix.tolist() == [[1, 0], [0, 2]]


@pytest.mark.parametrize("orders", ["CC", "FF", "CF", "FC"])
def test_no_layout_is_copied_whole(orders):
    maps = np.random.default_rng(0).integers(0, 3, (2, 200, 200, 25), np.uint8).repeat(8, axis=3)
    pred, gt = (labels.copy(order) for labels, order in zip(maps, orders, strict=True))
    expected = np.bincount((3 * maps[1] + maps[0]).ravel()).reshape(3, 3)
    np.testing.assert_array_equal(confusion_matrix(pred[::-1], gt[::-1]).matrix, expected)
    tracemalloc.start()
    confusion = confusion_matrix(pred, gt)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(confusion.matrix, expected)
    assert peak < gt.nbytes / (50 if orders[0] == orders[1] else 2)


def test_void_pixels_are_dropped_and_predicting_void_is_a_miss():
    confusion = confusion_matrix([0, 1, 255, 7, 255], [0, 1, 1, 255, 255], ignore=255)
    assert confusion.labels == (0, 1, 255)
    assert confusion.matrix.tolist() == [[1, 0, 0], [0, 1, 1], [0, 0, 0]]
    assert (confusion.miou(), confusion.macc()) == (0.75, 0.75)


def test_absent_classes_and_the_background_are_left_out_of_means():
    pred, gt = [0, 0, 1, 1, 2], [0, 1, 1, 1, 1]
    confusion = confusion_matrix(pred, gt, labels=[9, 2, 1, 0])
    assert confusion.labels == (9, 2, 1, 0)
    np.testing.assert_array_equal(confusion.per_class().iou(empty="skip"), [np.nan, 0, 0.5, 0.5])
    assert (confusion.miou(), confusion.macc()) == (1 / 3, 0.75)
    assert [measure(pred, gt, background=False) for measure in (miou, macc, ber)] == [0.25, 0.5, 0.5]


@pytest.mark.parametrize("region", [[1], [1, 3], [2, 99], [99], []])
def test_a_region_counts_as_its_mask_does(region):
    pred, gt = random_maps(1)
    counts = confusion_matrix(pred, gt).region(region)
    p, g = np.isin(pred, region), np.isin(gt, region)
    assert [counts.tp, counts.fp, counts.fn, counts.tn] == [m.sum() for m in (p & g, p & ~g, ~p & g, ~p & ~g)]


def test_adding_pools_maps_with_different_labels():
    (a, b), (c, d) = random_maps(2), np.multiply(random_maps(3), 3)
    pooled = confusion_matrix(a, b) + confusion_matrix(c, d)
    assert_agrees_with_sklearn(pooled, np.append(a, c), np.append(b, d))


@pytest.mark.parametrize("name", ["miou", "macc", "ber", "kappa", "mcc"])
def test_a_stack_reduces_like_its_matrices_at_any_scale(name):
    random = np.random.default_rng(0)
    stack = random.integers(0, 50, (4, 6, 3, 3)) * (random.random((4, 6, 3, 3)) < 0.4)
    stack[0, 0] = 0
    expected = [[getattr(Confusion((0, 1, 2), matrix), name)() for matrix in row] for row in stack]
    for scale in (1, 10**12, 0.37):
        scaled = stack * scale
        counts = formulas.against_rest(np.einsum("...ii->...i", scaled), scaled.sum(axis=-1), scaled.sum(axis=-2))
        np.testing.assert_allclose(getattr(formulas, f"{name}_from")(counts), expected, atol=1e-12)


def test_constant_one_pixel_and_wholly_void_maps():
    assert scores(confusion_matrix(np.zeros((3, 3)), np.zeros((3, 3)))) == [1, 1, 0, 1, 0, 0]
    assert scores(confusion_matrix([[1]], [[0]])) == [0, 0, 1, 0, 0, 0]
    assert scores(confusion_matrix([0, 1], [1, 0])) == [0, 0, 1, 0, -1, -1]
    assert math.isnan(miou([0], [0], background=False))
    void = confusion_matrix([1, 2], [255, 254], ignore=[254, 255])
    assert np.isnan(scores(void)).all()
    assert (void + confusion_matrix([1], [1])).matrix.tolist() == [[1]]


@pytest.mark.parametrize(
    ("pred", "options", "message"),
    [
        ([0, 0.5], {}, "prediction holds 0.5"),
        ([0, math.nan], {}, "prediction holds nan"),
        ([0, math.inf], {}, "prediction holds inf"),
        (np.array([0, 2**63], np.uint64), {}, "below 2"),
        ([0, 1, 1], {}, "shape"),
        ([0, 5], {"labels": [0, 1]}, r"hold \[5\]"),
        ([0, 1], {"labels": [0, 1, 1]}, "once"),
        ([0, 1], {"ignore": "void"}, "ignore is 'void'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(pred, options, message):
    with pytest.raises(InputError, match=message):
        confusion_matrix(pred, [0, 1], **options)


def test_intensities_are_refused_before_they_fill_the_memory():
    with pytest.raises(InputError, match="different labels"):
        confusion_matrix(np.arange(100_000), np.zeros(100_000))


@pytest.mark.skipif(not REAL_DATA, reason="EXPLORER_REAL_DATA is not set")
def test_pooled_voc_maps_agree_with_sklearn():
    from PIL import Image

    root = Path(REAL_DATA) / "voc10"
    pooled, kept = Confusion((), np.zeros((0, 0), int)), []
    for path in sorted((root / "gt").glob("*.png")):
        with Image.open(path) as truth, Image.open(root / "pred" / "segnet-skip" / path.name) as guess:
            pred, gt = np.asarray(guess.resize(truth.size, Image.Resampling.NEAREST)), np.asarray(truth)
        pooled += confusion_matrix(pred, gt, ignore=255)
        kept.append([pred[gt != 255], gt[gt != 255]])
    assert len(kept) == 10
    assert_agrees_with_sklearn(pooled, *np.concatenate(kept, axis=1))
