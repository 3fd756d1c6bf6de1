import numpy as np
import pytest

from explorer.plots.window import Window


@pytest.mark.parametrize("dtype", [np.uint8, np.float64])
def test_each_block_shows_its_first_worst_pixel(dtype):
    window = Window(3, 11, 5, 2105)  # Blocks of 3×3, whose last row is cut short.
    image = np.random.default_rng(0).integers(0 if dtype == np.uint8 else -5, 5, (12, 2110)).astype(dtype)
    rows, columns = window.worst_pixels(image[window.crop])
    assert rows.shape == image[window.strided].shape
    for row, column in np.ndindex(rows.shape):
        block = np.abs(image[window.crop][3 * row : 3 * row + 3, 3 * column : 3 * column + 3])
        down, across = np.unravel_index(block.argmax(), block.shape)
        assert (rows[row, column], columns[row, column]) == (3 + 3 * row + down, 5 + 3 * column + across)
