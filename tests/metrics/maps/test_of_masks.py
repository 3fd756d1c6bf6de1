import math

import numpy as np
import pytest

import explorer
from explorer import metrics
from tests.support import blobs

SHAPES = ["hd", "hd95", "assd", "masd", "cldice", "boundary_iou", "boundary_f", "betti_error"]


@pytest.mark.parametrize("threshold", [0.3, 0.7])
def test_mask_measures_mix_with_grey_ones_at_the_protocol_s_cut(threshold):
    grey, gt = blobs(0, (40, 56))
    scores = explorer.score(grey, gt, measures=["mae", "nsd", *SHAPES], threshold=threshold, stretch=False, tolerance=1)
    mask = grey / 255 >= threshold
    expected = {name: getattr(metrics, name)(mask, gt) for name in SHAPES}
    assert scores == pytest.approx(expected | {"mae": metrics.mae(grey, gt), "nsd": metrics.nsd(mask, gt, tolerance=1)})
    assert {f"cut:{threshold}", "tolerance:1"} <= set(scores.signature.split("|"))


def test_distances_take_a_spacing():
    grey, gt = blobs(0, (40, 56))
    scores = explorer.score(grey, gt, measures="hd95", stretch=False, spacing=(0.5, 2))
    assert scores["hd95"] == metrics.hd95(grey > 127, gt, spacing=(0.5, 2))
    assert explorer.get_protocol(scores.signature)._entries()[0].label == "HD95 (mm)"


@pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
@pytest.mark.parametrize(("empty", "expected"), [("zero", [50, 0]), ("one", [0, 1]), ("skip", [math.nan] * 2)])
def test_a_miss_never_improves_a_distance(empty, expected):
    nothing, gt = np.zeros((30, 40), bool), blobs(0, (30, 40))[1]
    assert list(explorer.score(nothing, gt, measures="hd95,nsd", empty=empty).values()) == [50, 0]
    np.testing.assert_equal(list(explorer.score(nothing, nothing, measures="hd95,nsd", empty=empty).values()), expected)


def test_a_built_in_mask_measure_has_swept_forms_by_name():
    grey, gt = blobs(0, (40, 56))
    scores = explorer.score(grey, gt, measures="min_hd95,mean_nsd", thresholds=5, stretch=False)
    masks = [grey / 255 >= cut for cut in np.linspace(0, 1, 5)]
    assert scores["min_hd95"] == min(metrics.hd95(mask, gt) for mask in masks)
    assert scores["mean_nsd"] == pytest.approx(np.mean([metrics.nsd(mask, gt, tolerance=2) for mask in masks]))
