"""Measures of the four counts, at one threshold and along a sweep."""

import numpy as np
import pytest

from explorer import InputError, metrics
from tests.support import blobs

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")


def test_float_maps_are_not_rounded_to_eight_bits():
    gt = np.array([[True, False]])
    pred = np.array([[100 / 255, np.nextafter(100 / 255, 0)]])
    assert metrics.max_dice(pred, gt) == 1


def test_e_measure_denominator():
    gt = np.eye(4, dtype=bool)
    assert metrics.e_measure(gt, gt) == pytest.approx(16 / 15)
    assert metrics.e_measure(gt, gt, denominator="n") == pytest.approx(1)


def test_areas_under_curves_are_undefined_without_a_class():
    pred, gt = blobs(0)
    assert np.isnan(
        [metrics.auc(pred, gt & False), metrics.auc(pred, gt | True), metrics.pixel_ap(pred, gt & False)]
    ).all()


def test_masks_of_any_dimension():
    a, b = np.random.default_rng(0).random((2, 4, 5, 6)) > 0.5
    assert metrics.dice(a.astype(np.uint8), b) == pytest.approx(2 * (a & b).sum() / (a.sum() + b.sum()))
    with pytest.raises(InputError, match="shape"):
        metrics.dice(a, b.reshape(5, 4, 6))


def test_nothing_is_thresholded_or_ignored_unasked():
    with pytest.raises(InputError, match="threshold"):
        metrics.dice(*blobs(0))
    with pytest.raises(TypeError, match="no option 'beta'"):
        metrics.max_f(*blobs(0), beta=1)
