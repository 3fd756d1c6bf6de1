from itertools import product

import numpy as np
import pytest

from explorer import metrics
from explorer.metrics.labels.topology import betti_numbers


def by_homology(mask):
    """From the ranks, modulo 2, of the boundary maps of the union of closed cubes. Odd coordinates have extent."""
    steps = list(product(range(3), repeat=mask.ndim))
    cells = sorted({tuple((2 * voxel + step).tolist()) for voxel in np.argwhere(mask) for step in steps})
    bit = {cell: 1 << index for index, cell in enumerate(cells)}
    counts, pivots = [0] * (mask.ndim + 1), [{} for _ in range(mask.ndim + 1)]
    for cell in cells:
        axes = [axis for axis, place in enumerate(cell) if place % 2]
        faces = sum(bit[(*cell[:axis], cell[axis] + by, *cell[axis + 1 :])] for axis in axes for by in (-1, 1))
        counts[len(axes)] += 1
        while faces.bit_length() in pivots[len(axes)]:
            faces ^= pivots[len(axes)][faces.bit_length()]
        if faces:
            pivots[len(axes)][faces.bit_length()] = faces
    return tuple(counts[order] - len(pivots[order]) - len(pivots[order + 1]) for order in range(mask.ndim))


@pytest.mark.parametrize("shape", [(11, 13), (1, 9), (6, 5, 7), (1, 6, 6)])
def test_betti_numbers_are_those_of_cubical_homology(shape):
    random = np.random.default_rng(0)
    masks = [random.random(shape) < share for share in np.linspace(0, 1, 12)]
    expected = [by_homology(mask) for mask in masks]
    assert list(map(betti_numbers, masks)) == expected
    assert min(shape) == 1 or np.any(expected, axis=0).all()
    assert metrics.betti_error(masks[3], masks[8]) == np.abs(np.subtract(expected[3], expected[8])).sum()


def test_a_tunnel_does_not_make_up_for_a_cavity():
    hollow, pierced = np.ones((2, 3, 3, 3), bool)
    hollow[1, 1, 1] = pierced[:, 1, 1] = False
    assert (betti_numbers(hollow), betti_numbers(pierced)) == ((1, 0, 1), (1, 1, 0))
    assert metrics.betti_error(hollow, pierced) == 2
