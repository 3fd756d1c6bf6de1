"""The weighted F-measure, and the distances behind it."""

import numpy as np
import pytest
from scipy import ndimage

from explorer import metrics
from explorer.metrics.maps.pair import Truth
from tests import definitions
from tests.support import blobs

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")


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
