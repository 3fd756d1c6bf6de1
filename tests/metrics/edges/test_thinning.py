import numpy as np
import pytest
from scipy import ndimage
from skimage import morphology

from explorer.metrics.edges.thinning import looks_inverted, looks_thick, suppress_non_maxima, thin


def ring(blur):
    radius = np.hypot(*(np.indices((64, 64)) - 31.7))
    return np.exp(-((radius - 20) ** 2) / (2 * blur**2)) * (np.abs(radius - 20) < 4 * blur), radius


def test_thinning_equals_scikit_image():
    rng = np.random.default_rng(0)
    masks = [ndimage.gaussian_filter(rng.normal(size=(23, 31)), rng.uniform(0, 3)) > -0.03 for _ in range(150)]
    for mask in [*masks, masks[0].T, np.ones((9, 14), bool), np.ones((1, 5), bool), np.zeros((3, 3), bool)]:
        assert np.array_equal(thin(mask), morphology.thin(mask))


@pytest.mark.parametrize("blur", [1.5, 3])
def test_suppression_leaves_an_unbroken_crest(blur):
    thick, radius = ring(blur)
    crest = suppress_non_maxima(thick)
    assert np.array_equal(crest[crest > 0], thick[crest > 0])
    assert np.abs(radius[crest > 0.01] - 20).max() < 1
    assert ndimage.label(crest < 0.5)[1] == 2
    assert looks_thick(thick)
    assert not looks_thick(crest)


def test_dark_edges_on_white_look_inverted():
    assert looks_inverted(1 - ring(1)[0])
    assert not looks_inverted(ring(1)[0])
    assert not looks_inverted(np.ones((5, 5)))
    assert not looks_thick(np.ones((5, 5)))
