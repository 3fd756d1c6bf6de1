import math
from itertools import product

import numpy as np
import pytest
from scipy import ndimage

import explorer
from explorer import metrics


def by_definition(pred, gt):
    def boundary(mask):
        steps = list(product((0, 1), repeat=mask.ndim))
        return [
            at
            for at in np.ndindex(mask.shape)
            if any(mask[at] != mask[to] for step in steps if np.less(to := tuple(np.add(at, step)), mask.shape).all())
        ]

    def share(points, others):
        radius = math.ceil(0.08 * math.hypot(*gt.shape))
        return np.mean([min(math.dist(point, other) for other in others) <= radius for point in points])

    predicted, true = boundary(pred), boundary(gt)
    if not predicted or not true:
        return float(predicted == true)
    precision, recall = share(predicted, true), share(true, predicted)
    return 2 * precision * recall / (precision + recall) if precision else 0.0


def blob(random, shape):
    return ndimage.gaussian_filter(random.normal(size=shape), 2) > random.uniform(-0.05, 0.2)


@pytest.mark.parametrize("shape", [(17, 22), (1, 15), (5, 6, 7)])
def test_it_follows_its_definition(shape):
    random = np.random.default_rng(0)
    for _ in range(8):
        pred, gt = blob(random, shape), blob(random, shape)
        assert metrics.boundary_f(pred, gt, ratio=0.08) == pytest.approx(by_definition(pred, gt), abs=1e-12)


def test_masks_without_a_boundary():
    empty, square = np.zeros((9, 9), bool), np.pad(np.ones((3, 3), bool), 3)
    found = [metrics.boundary_f(*pair) for pair in ((empty, empty), (~empty, empty), (empty, square), (square, empty))]
    assert found == [1, 1, 0, 0]


@pytest.mark.parametrize("name", ["boundary_f", "betti_error"])
@pytest.mark.parametrize("shape", [(130, 150), (12, 20, 24)])
def test_a_protocol_gives_the_mean_of_the_function_over_classes(name, shape):
    random = np.random.default_rng(1)
    pred, gt = (blob(random, shape) * 1 + blob(random, shape) for _ in range(2))
    gt[gt == 2], gt[..., :3, :4] = 0, 2  # One class lies in a corner.
    each = [getattr(metrics, name)(pred == label, gt == label) for label in (1, 2)]
    assert explorer.score(pred, gt, "medical", measures=name)[name] == pytest.approx(np.mean(each), abs=1e-12)


@pytest.mark.parametrize("protocol", ["saliency", "medical"])
def test_davis_s_own_j_and_f(real_data, protocol):
    root = real_data / "davis2"
    table = explorer.evaluate(root, protocol=protocol, measures="iou,boundary_f").by_group().set_index("group")
    published = {"blackswan": [0.943148, 0.974591], "car-shadow": [0.923675, 0.913107]}
    for video, values in published.items():
        assert table.loc[video, ["iou", "boundary_f"]].tolist() == pytest.approx(values, abs=1e-6)
