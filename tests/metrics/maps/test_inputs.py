"""Which arrays the grey-map functions read, and which they refuse."""

import itertools

import numpy as np
import pytest

import explorer
from explorer import InputError, metrics
from tests.support import blobs

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")


def test_an_eight_bit_gt_passes_only_with_one_value():
    for low, high in itertools.combinations_with_replacement((0, 1, 2, 3, 127, 128, 254, 255), 2):
        gt = np.array([[0, low, high] * 30], np.uint8)
        if low in (0, high):
            assert metrics.mae(gt > 0, gt) == 0
        else:
            with pytest.raises(InputError, match="one positive value"):
                metrics.mae(gt > 0, gt)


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


def test_a_zero_one_uint8_map_is_taken_at_face_value_with_a_warning():
    gt = np.eye(3, dtype=np.uint8)
    with pytest.warns(explorer.ExplorerWarning, match="0/1 mask"):
        assert metrics.mae(gt, gt) == pytest.approx(254 / 255 / 3)
