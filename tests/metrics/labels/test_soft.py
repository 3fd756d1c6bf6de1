import math

import numpy as np
import pytest
from sklearn.metrics import f1_score, jaccard_score

from explorer.errors import InputError
from explorer.metrics.labels.soft import soft_dice, soft_iou


@pytest.mark.parametrize("shape", [(50,), (7, 9), (4, 5, 6), (2, 3, 4, 5)])
@pytest.mark.parametrize(("dtype", "scale"), [("f8", 1), ("f4", 1), ("u1", 255), ("u2", 65535)])
def test_random_maps_follow_the_formulas(shape, dtype, scale):
    random = np.random.default_rng(0)
    pred, gt = (random.random(shape) * scale).astype(dtype), random.random(shape) < 0.4
    p = pred.astype(float) / scale
    shared, total = (p * gt).sum(), p.sum() + gt.sum()
    assert soft_iou(pred, gt) == pytest.approx(shared / (total - shared), rel=1e-12)
    assert soft_dice(pred, gt) == pytest.approx(2 * shared / total, rel=1e-12)
    assert soft_dice(pred, gt, smooth=1) == pytest.approx((2 * shared + 1) / (total + 1), rel=1e-12)


def test_masks_give_the_hard_scores():
    pred, gt = np.random.default_rng(1).random((2, 200)) < 0.5
    assert soft_iou(pred, gt) == pytest.approx(jaccard_score(gt, pred), rel=1e-12)
    assert soft_dice(pred, gt) == pytest.approx(f1_score(gt, pred), rel=1e-12)


@pytest.mark.parametrize("measure", [soft_iou, soft_dice])
@pytest.mark.parametrize("shape", [(1,), (3, 4, 5)])
def test_empty_full_and_one_voxel_maps(measure, shape):
    empty, full = np.zeros(shape), np.ones(shape)
    assert measure(empty, empty) == measure(full, full) == 1
    assert measure(empty, full, smooth=0) == measure(full, empty, smooth=0) == 0
    assert math.isnan(measure(empty, empty, smooth=0))


@pytest.mark.parametrize(
    ("pred", "gt", "smooth", "message"),
    [
        ([-2.0, 3.0], [0, 1], 0, "sigmoid"),
        ([0.2, 0.3], [1, 2], 0, "must be boolean"),
        ([0.2], [0, 1], 0, "shape"),
        ([0.2, 0.3], [0, 1], -1, "smooth"),
    ],
)
def test_bad_input_is_refused_with_its_cause(pred, gt, smooth, message):
    with pytest.raises(InputError, match=message):
        soft_iou(pred, gt, smooth=smooth)
