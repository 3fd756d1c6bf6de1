"""The context measure and its camouflage form."""

import math

import numpy as np
import pytest

from explorer import InputError
from explorer.metrics.maps.context import camouflage_context_measure, context_measure
from tests.metrics.maps.cases import boxes, close, several_objects


def plain_context(values, gt, beta_squared=1.0):
    covariance = np.cov(np.argwhere(gt).T)
    covariance *= 36 / np.trace(covariance)
    down, across = (round(3 * math.sqrt(variance)) for variance in np.diag(covariance))
    padded = np.pad([values, gt], ((0, 0), (down, down), (across, across)), "reflect")
    filtered, total, inverse = np.zeros((2, *gt.shape)), 0, np.linalg.inv(covariance)
    for row, column in np.ndindex(2 * down + 1, 2 * across + 1):
        offset = np.array([row - down, column - across])
        weight = math.exp(-offset @ inverse @ offset / 2)
        filtered += weight * padded[:, row : row + gt.shape[0], column : column + gt.shape[1]]
        total += weight
    forward = (values * filtered[1] / total).sum() / values.sum()
    reverse = math.e / (math.e - 1) * (1 - np.exp(-filtered[0] / total))[gt].mean()
    return (1 + beta_squared) * forward * reverse / (beta_squared * forward + reverse)


@pytest.mark.parametrize("margin", [0, (0, 30), 30])
@pytest.mark.parametrize("seed", range(3))
def test_context_measure_follows_its_definition(seed, margin):
    pred, gt = several_objects(seed)
    pred, gt = np.pad(pred, margin, constant_values=40), np.pad(gt, margin)
    assert context_measure(pred, gt, beta_squared=2) == close(plain_context(pred / 255, gt, 2))


def test_context_kernel_of_a_line_lies_along_it():
    for line in (np.eye(60, dtype=bool), boxes(np.s_[30])):
        assert context_measure(line, line) > 0.8
        assert context_measure(np.roll(line, 5, axis=0) & boxes(np.s_[20:40, 20:40]), line) == close(0)


def test_context_kernel_of_one_pixel_is_three_by_three():
    dot = boxes(np.s_[30, 30])
    forward = 1 / (1 + 2 * math.exp(-2)) ** 2
    reverse = math.expm1(-forward) / math.expm1(-1)
    assert context_measure(dot, dot) == close(2 * forward * reverse / (forward + reverse))


def test_camouflage_favours_finding_the_hidden_half():
    hidden, plain = boxes(np.s_[15:45, 12:30]), boxes(np.s_[15:45, 30:48])
    photo = np.full((60, 60, 3), 90, np.uint8)
    photo[plain] = 255, 0, 0
    gt = hidden | plain
    assert context_measure(hidden, gt) == close(context_measure(plain, gt))
    assert camouflage_context_measure(hidden, gt, photo) > camouflage_context_measure(plain, gt, photo) + 0.1


@pytest.mark.parametrize("gt", [boxes(), boxes(np.s_[:]), boxes(np.s_[20:24]), np.eye(4, dtype=bool)])
def test_camouflage_without_patches_weights_all_pixels_alike(gt):
    pred, photo = np.full(gt.shape, 0.7), np.zeros((*gt.shape, 3), np.uint8)
    assert camouflage_context_measure(pred, gt, photo) == close(context_measure(pred, gt, beta_squared=1.2))


@pytest.mark.parametrize("image", [np.zeros((60, 60), np.uint8), np.zeros((60, 60, 3)), np.zeros((9, 9, 3), np.uint8)])
def test_camouflage_refuses_other_images(image):
    with pytest.raises(InputError, match="uint8 RGB"):
        camouflage_context_measure(boxes(), boxes(), image)
