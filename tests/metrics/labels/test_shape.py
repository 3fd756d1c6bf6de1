import math

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist
from skimage.morphology import skeletonize

from explorer.errors import InputError
from explorer.metrics.labels.shape import boundary_iou, cldice


def blobs(seed):
    """Two overlapping masks that touch some sides of the array and leave a margin on others."""
    random = np.random.default_rng(seed)
    shape = (10, 11, 12) if seed % 2 else (30, 40)
    shared, margin = random.random(shape), random.integers(0, 4, (len(shape), 2))
    fields = (gaussian_filter(shared + 0.5 * random.random(shape), 2) for _ in range(2))
    return [np.pad(field > np.median(field), margin) for field in fields]


def plain_band(mask, width):
    padded = np.pad(mask, 1)
    inside = np.argwhere(padded)
    return set(map(tuple, inside[cdist(inside, np.argwhere(~padded), "chebyshev").min(axis=1) <= width]))


@pytest.mark.parametrize("seed", range(10))
def test_cldice_follows_its_definition(seed):
    pred, gt = blobs(seed)
    precision = (skeletonize(pred) & gt).sum() / skeletonize(pred).sum()
    sensitivity = (skeletonize(gt) & pred).sum() / skeletonize(gt).sum()
    expected = pytest.approx(2 / (1 / precision + 1 / sensitivity), rel=1e-12)
    assert cldice(pred, gt) == expected
    assert cldice(np.asfortranarray(gt), np.asfortranarray(pred)) == expected


def test_cldice_counts_a_missed_thin_vessel_that_dice_hardly_sees():
    pred = np.zeros((40, 100), bool)
    pred[5:36, 2:50] = True
    gt = pred.copy()
    gt[20, 50:98] = True
    assert 2 * pred.sum() / (pred.sum() + gt.sum()) > 0.98
    assert cldice(pred, gt) < 0.65


@pytest.mark.parametrize("seed", range(10))
def test_boundary_iou_matches_brute_force(seed):
    pred, gt = blobs(seed)
    width = 1 + seed % 3
    first, second = plain_band(pred, width), plain_band(gt, width)
    assert boundary_iou(pred, gt, width=width) == len(first & second) / len(first | second)
    assert boundary_iou(pred, gt, width=10**9) == (pred & gt).sum() / (pred | gt).sum()


def test_the_default_band_is_two_percent_of_the_whole_diagonal():
    pred, gt = np.zeros((2, 120, 160), bool)
    pred[10:50, 10:50], gt[12:52, 13:53] = True, True
    assert boundary_iou(pred, gt) == boundary_iou(pred, gt, width=4) != boundary_iou(pred, gt, width=3)
    assert boundary_iou(pred, gt, ratio=1e-6) == boundary_iou(pred, gt, width=1)


@pytest.mark.parametrize("shape", [(1, 1), (5, 7), (1, 1, 1), (5, 5, 7)])
def test_empty_full_and_one_voxel_masks(shape):
    empty, full, speck = np.zeros(shape, bool), np.ones(shape, bool), np.zeros(shape, bool)
    speck.flat[0] = True
    assert math.isnan(boundary_iou(empty, empty))
    assert boundary_iou(empty, full) == boundary_iou(speck, empty) == 0
    assert boundary_iou(full, full) == boundary_iou(speck, speck) == 1
    assert np.isnan([cldice(empty, empty), cldice(empty, full), cldice(speck, empty)]).all()
    assert cldice(full, full) == cldice(speck, speck) == 1


def test_cldice_of_disjoint_masks_is_undefined():
    assert math.isnan(cldice([[1, 0, 0]], [[0, 0, 1]]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cldice([0, 1], [0, 1]), "2-D or 3-D"),
        (lambda: cldice([[0.2, 0.7]], [[0, 1]]), "must be boolean"),
        (lambda: boundary_iou([[1]], [[1, 0]]), "shape"),
        (lambda: boundary_iou([[1]], [[1]], width=0), "width"),
        (lambda: boundary_iou([[1]], [[1]], ratio=2), "ratio"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()
