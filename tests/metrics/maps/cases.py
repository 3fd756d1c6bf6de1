"""Maps, masks and comparisons that the grey-map tests share."""

import numpy as np
import pytest
from hypothesis import settings, strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import integrate, ndimage

quick = settings(max_examples=120, derandomize=True, deadline=None, database=None)


FORMS = {"uint8": lambda p: p, "uint16": lambda p: p.astype(np.uint16) * 257, "float64": lambda p: p / 255}


@st.composite
def tiny_pairs(draw):
    """Small enough to hit flat blocks, one-pixel rows, ties, and empty and full truths."""
    shape = draw(array_shapes(min_dims=2, max_dims=2, max_side=9))
    return draw(arrays(np.uint8, shape)), draw(arrays(bool, shape))


def close(value):
    return pytest.approx(value, rel=0, abs=1e-12, nan_ok=True)


def several_objects(seed):
    """An 8-bit map and a GT of several objects, of any small shape."""
    random = np.random.default_rng(seed)
    shape = random.integers(12, 48, 2)
    field = ndimage.gaussian_filter(random.normal(size=shape), 2)
    field /= field.std()
    pred = np.clip(100 + 70 * field + random.normal(0, 35, shape), 0, 255).astype(np.uint8)
    return pred, field > np.quantile(field, 0.65)


def boxes(*slices, shape=(60, 60)):
    mask = np.zeros(shape, bool)
    for box in slices:
        mask[box] = True
    return mask


def plain_msiou(mask, gt):
    def cells(image, size):
        image = image.astype(float)
        edges = np.hypot(*(ndimage.sobel(image, axis, mode="constant") for axis in (0, 1))) > 0
        return set(map(tuple, (np.argwhere(edges[::-1, ::-1]) // size).tolist()))

    sizes = [2**power for power in range(10)]
    ratios = [(len(cells(mask, size) & cells(gt, size)) + 1) / (len(cells(gt, size)) + 1) for size in sizes]
    return integrate.trapezoid(ratios, dx=1 / 9)
