"""Paint over a photo."""

import numpy as np
import pytest
from PIL import Image

from explorer.plots import colours
from explorer.plots.overlay import overlay, painted


@pytest.mark.parametrize("brightness", [0.5, 1])
def test_it_blends_as_pillow_does(brightness):
    random = np.random.default_rng(0)
    layer = random.integers(0, 256, (9, 7, 4), np.uint8)
    photo = 2 * random.integers(0, 128, (9, 7, 3), np.uint8)
    ground = Image.fromarray((photo * brightness).astype(np.uint8)).convert("RGBA")
    expected = Image.alpha_composite(ground, Image.fromarray(layer)).convert("RGB")
    assert np.array_equal(overlay(layer, photo, brightness), np.asarray(expected))


def test_without_a_photo_clear_pixels_show_the_dark_ground():
    layer = painted(np.array([[0, 1]]), [colours.CLEAR, colours.FN])
    assert np.array_equal(overlay(layer)[0], colours.rgb_table([colours.TN, colours.FN]))
