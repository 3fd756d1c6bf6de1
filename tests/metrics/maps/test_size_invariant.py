"""The size-invariant measures, against their definitions."""

import math

import numpy as np
import pytest
from scipy import ndimage
from sklearn import metrics as sk

from explorer.metrics import adaptive_si_f, mae, max_si_f, mean_si_f, si_auc, si_f
from explorer.metrics.maps.options import DEFAULTS
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.maps.size_invariant import object_sweep, si_mae
from tests.metrics.maps.cases import boxes, close, several_objects

SWEEP = np.arange(256) / 255


def plain_boxes(gt):
    labels, count = ndimage.label(gt)
    parts = [np.argwhere(labels == label) for label in range(1, count + 1)]
    largest = max(map(len, parts))
    for part in [part for part in parts if len(part) >= 50] or [part for part in parts if len(part) == largest]:
        (top, left), (bottom, right) = part.min(axis=0), part.max(axis=0)
        yield boxes(np.s_[top : bottom + 1, left : right + 1], shape=gt.shape)


def plain_f(mask, gt):
    return 1.3 * (mask & gt).sum() / (0.3 * gt.sum() + mask.sum())


@pytest.mark.parametrize("seed", range(8))
def test_size_invariant_measures_follow_their_definitions(seed):
    pred, gt = several_objects(seed)
    values, frames = pred / 255, list(plain_boxes(gt))
    error, outside = np.abs(values - gt), ~np.any(frames, axis=0)
    weight = outside.sum() / (~outside).sum()
    total = sum(error[frame].mean() for frame in frames) + (weight and weight * error[outside].mean())
    assert si_mae(pred, gt) == close(total / (len(frames) + weight))

    alone = [(values * frame, gt & frame) for frame in frames]
    curves = np.array([[plain_f(p >= cut, g) for cut in SWEEP] for p, g in alone])
    assert max_si_f(pred, gt) == close(curves.max(axis=1).mean())
    assert mean_si_f(pred, gt) == close(curves.mean())
    assert si_f(pred, gt) == close(np.mean([plain_f(p > 0.5, g) for p, g in alone]))
    assert adaptive_si_f(pred, gt) == close(np.mean([plain_f(p >= min(2 * p.mean(), 1), g) for p, g in alone]))
    assert si_auc(pred, gt) == close(np.mean([sk.roc_auc_score(g.ravel(), p.ravel()) for p, g in alone]))


def test_a_missed_small_object_costs_as_much_as_a_large_one():
    large, small = boxes(np.s_[:40, :40]), boxes(np.s_[50:58, 50:58])
    assert si_f(large, large | small) == si_f(small, large | small) == 0.5
    assert si_mae(large, large | small) == close(si_mae(small, large | small))


def test_si_mae_of_one_object_is_the_mae_even_if_its_box_is_the_image():
    pred = np.random.default_rng(0).random((60, 60))
    for gt in (boxes(np.s_[5:20, 9:30]), boxes(np.s_[30], np.s_[:, 30]), boxes(np.s_[:]), boxes()):
        assert si_mae(pred, gt) == close(mae(pred, gt))


def test_a_hundred_equal_specks_are_a_hundred_objects():
    gt = boxes(np.s_[::6, ::6])
    assert object_sweep(MapPair.of(gt, gt), DEFAULTS).tp.shape == (100, 256)
    assert si_f(gt & boxes(np.s_[:18]), gt) == close(0.3)


@pytest.mark.parametrize(("rule", "expected"), [("zero", 0), ("one", 1), ("skip", math.nan)])
def test_si_f_follows_the_empty_rule(rule, expected):
    assert si_f(boxes(), boxes(), empty=rule) == close(expected)
