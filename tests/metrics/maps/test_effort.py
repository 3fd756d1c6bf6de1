"""Human correction effort, against its definition."""

import math

import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage.morphology import skeletonize

from explorer.metrics.maps.effort import Effort, correction_effort, hce
from explorer.metrics.maps.options import DEFAULTS
from explorer.metrics.maps.pair import MapPair
from tests.metrics.maps.cases import boxes


@pytest.mark.parametrize(
    ("pred", "gt", "expected"),
    [
        pytest.param([np.s_[9:31, 9:31]], [np.s_[10:30, 10:30]], Effort(0, 0, 0, 0), id="thin rim is forgiven"),
        pytest.param([np.s_[5:25, 5:25], np.s_[35:55, 35:55]], [np.s_[5:25, 5:25]], Effort(0, 1, 0, 0), id="island"),
        pytest.param([np.s_[5:25, 5:25], np.s_[40:44, 40:44]], [np.s_[5:25, 5:25]], Effort(0, 0, 0, 0), id="speck"),
        pytest.param([np.s_[10:40, 5:55]], [np.s_[10:40, 5:30]], Effort(2, 0, 0, 0), id="one straight cut"),
        pytest.param(
            [np.s_[5:20, 5:55], np.s_[30:55, 5:55], np.s_[5:55, 5:20], np.s_[5:55, 30:55]],
            [np.s_[5:55, 5:55]],
            Effort(0, 0, 0, 1),
            id="hole",
        ),
        pytest.param([], [np.s_[30, 5:55]], Effort(0, 0, 2, 0), id="missed line is not forgiven"),
    ],
)
def test_effort_on_plain_shapes(pred, gt, expected):
    assert correction_effort(MapPair.of(boxes(*pred), boxes(*gt)), DEFAULTS) == expected


def plain_clicks(errors, neighbours):
    touching, seen, clicks = ndimage.binary_dilation(neighbours), np.zeros_like(errors), 0
    for contour in cv2.findContours(errors.astype(np.uint8), cv2.RETR_TREE, cv2.CHAIN_APPROX_NONE)[0]:
        runs = [[]]
        for x, y in contour[:, 0]:
            if touching[y, x] and not seen[y, x]:
                seen[y, x] = True
                runs[-1].append((x, y))
            else:
                runs.append([])
        runs = [run for run in runs if run]
        if len(runs) > 1 and math.dist(runs[0][0], runs[-1][-1]) < 1.5:
            runs = [*runs[1:-1], runs[-1] + runs[0][::-1]]
        clicks += sum(len(cv2.approxPolyDP(np.array(run), 2, False)) for run in runs)
    labels, count = ndimage.label(errors, np.ones((3, 3)))
    return clicks + count - len(set(labels[seen]))


@pytest.mark.parametrize("seed", range(10))
def test_hce_follows_its_definition(seed):
    fields = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(2, 70, 80)), (0, 2 + seed, 2 + seed))
    mask, gt = np.pad(fields > 0, ((0, 0), (0, 7), (seed % 2 * 9, 0)))
    core = ndimage.binary_erosion(mask | gt, iterations=5, border_value=1)
    fp = mask & ~gt & ndimage.binary_dilation(core & ~gt, iterations=5, mask=~gt)
    fn = gt & ~mask & (ndimage.binary_dilation(core & ~mask, iterations=5, mask=~mask) | skeletonize(gt))
    assert hce(mask, gt) == plain_clicks(fp, mask & gt | fn) + plain_clicks(fn, ~(mask & gt | fp | fn))
