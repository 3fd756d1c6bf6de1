"""Multiscale IoU, against its definition."""

import numpy as np
import pytest

from explorer.metrics.maps.multiscale import msiou, multiscale_curve
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from tests.metrics.maps.cases import close, plain_msiou, several_objects


@pytest.mark.parametrize("seed", range(6))
def test_msiou_follows_its_definition(seed):
    pred, gt = several_objects(seed)
    assert msiou(pred, gt) == close(plain_msiou(pred / 255 > 0.5, gt))
    assert msiou(pred, gt, threshold="adaptive") == close(plain_msiou(pred >= min(2 * pred.mean(), 255), gt))


def test_msiou_counts_many_edge_cells_exactly():
    mask, gt = np.random.default_rng(0).random((2, 75, 70)) < np.reshape([0.05, 0.5], (2, 1, 1))
    assert msiou(mask, gt) == close(plain_msiou(mask, gt))


@pytest.mark.parametrize(("count", "compare"), [(256, ">="), (256, ">"), (70, ">="), (2, ">")])
def test_msiou_curve_scores_each_threshold(count, compare):
    pair, options = MapPair.of(*several_objects(count)), Conventions(thresholds=count, compare=compare)
    masks = [pair.predicted(cut, strict=compare == ">") for cut in options.sweep]
    assert multiscale_curve(pair, options) == close([msiou(mask, pair.truth.mask) for mask in masks])
