import numpy as np
import pytest

import explorer
from explorer import synthetic


def test_perturbations_are_seeded_exact_and_leave_their_input_alone():
    gt = synthetic.digit()
    kept = gt.copy()
    for remove in (synthetic.remove_bottom, synthetic.remove_rim, synthetic.remove_specks):
        assert (gt & ~remove(gt, 100)).sum() == gt.sum() - remove(gt, 100).sum() == 100
    for spoil in (synthetic.add_noise, synthetic.punch_holes, synthetic.remove_specks):
        assert np.array_equal(spoil(gt, 3, seed=1), spoil(gt, 3, seed=1))
        assert not np.array_equal(spoil(gt, 3, seed=1), spoil(gt, 3, seed=2))
    assert synthetic.erode(gt, 2).sum() < gt.sum() < synthetic.dilate(gt, 2).sum()
    assert np.array_equal(synthetic.shift(gt, down=2, right=-1)[2:, :-1], gt[:-2, 1:])
    assert synthetic.paint(np.zeros((9, 9), bool), [(4, 2), (4, 6)], 1).sum() == 17
    assert np.array_equal(gt, kept)
    with pytest.raises(explorer.InputError, match="count"):
        synthetic.remove_rim(gt, 10**6)
